//! Whose mistake a diagnostic is, and which mistakes are reported.
//!
//! Some functions are checked only to see whether they can exist, such as a method for each type that a `var` might
//! hold. So a mistake belongs to its function, and is reported only if the script really *needs* that function.
//! Whatever uses a function or a class that has been worked out records that it needs it.
//!
//! A *trial* asks whether something would work, as each overload of a call does. What it finds and needs is kept apart,
//! and counts only if the trial is adopted. It leaves the function that it is made in as it was.

use hashbrown::HashSet;

use super::bodies::dropped::DroppedCall;
use super::{Checker, unknown};
use crate::diagnostic::{Code, Diagnostic};
use crate::id::{FuncId, Table};
use crate::source::Span;
use crate::typed::{DispatchKind, Expr};
use crate::types::TypeId;

#[derive(Default)]
pub struct Findings {
    /// Each with the function that it was found in. Those of declarations belong to the top level.
    pub diagnostics: Vec<(FuncId, Diagnostic)>,
    // The rest can be judged only once every class and body is complete.
    pub map_keys: Vec<(FuncId, TypeId, Span)>,
    pub dropped_calls: Vec<DroppedCall>,
    pub steps_in_place: Vec<StepInPlace>,
    /// The casts that make a copy of a place.
    pub copying_casts: HashSet<Span>,
}

/// The step of a fold that takes its accumulator as a `T&`, and gives a value too.
pub struct StepInPlace {
    pub user: FuncId,
    pub span: Span,
    pub step: FuncId,
    /// Which of its parameters is the accumulator.
    pub position: usize,
}

/// What a trial would have added to its function.
#[derive(Default)]
pub struct Trial {
    diagnostics: Vec<Diagnostic>,
    needs: Vec<FuncId>,
    map_keys: Vec<(TypeId, Span)>,
}

impl Checker<'_> {
    /// Records a diagnostic, and gives an expression to go on with.
    pub fn report(&mut self, diagnostic: Diagnostic) -> Expr {
        let span = diagnostic.span;
        match &mut self.frame.trial {
            Some(trial) => trial.diagnostics.push(diagnostic),
            None => self.findings.diagnostics.push((self.frame.id, diagnostic)),
        }
        unknown(span)
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Expr {
        self.report(code.error(span, message))
    }

    pub fn error_with_hint(
        &mut self,
        code: Code,
        span: Span,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Expr {
        self.report(code.error(span, message).hint(hint))
    }

    /// For the few warnings that depend on how something was spelled. The others are lints.
    pub fn warn(&mut self, code: Code, span: Span, message: &str, hint: &str) {
        if !self.sources.is_library(span) {
            self.report(code.warning(span, message).hint(hint));
        }
    }

    /// Records that the function being checked depends on another.
    pub fn need(&mut self, function: FuncId) -> FuncId {
        let needs = match &mut self.frame.trial {
            Some(trial) => &mut trial.needs,
            None => &mut self.instances[self.frame.id].needs,
        };
        if needs.last() != Some(&function) {
            needs.push(function);
        }
        function
    }

    /// Records that the function being checked has a map with keys of this type.
    pub fn need_key(&mut self, key: TypeId, span: Span) {
        match &mut self.frame.trial {
            Some(trial) => trial.map_keys.push((key, span)),
            None => self.findings.map_keys.push((self.frame.id, key, span)),
        }
    }

    /// `check` must not give an expression, since the locals that it makes are gone afterwards.
    pub fn trial<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Trial) {
        let (outer, locals) = (self.frame.trial.replace(Trial::default()), self.frame.locals.len());
        let result = check(self);
        self.frame.locals.truncate(locals);
        (result, std::mem::replace(&mut self.frame.trial, outer).unwrap_or_default())
    }

    pub fn adopt(&mut self, trial: Trial) {
        for diagnostic in trial.diagnostics {
            self.report(diagnostic);
        }
        for function in trial.needs {
            self.need(function);
        }
        for (key, span) in trial.map_keys {
            self.need_key(key, span);
        }
    }

    /// Works out part of a declaration. Its mistakes belong to `owner`, whoever happens to ask first.
    pub fn on_behalf_of<T>(&mut self, owner: FuncId, check: impl FnOnce(&mut Self) -> T) -> T {
        let asker = (std::mem::replace(&mut self.frame.id, owner), self.frame.trial.take());
        let result = check(self);
        (self.frame.id, self.frame.trial) = asker;
        result
    }

    /// The functions that have a mistake, or need one that has.
    pub fn broken_functions(&self) -> Table<FuncId, bool> {
        let mut needed_by = Table::filled(self.instances.all.len(), Vec::new());
        for (id, instance) in self.instances.all.entries() {
            instance.needs.iter().for_each(|&needed| needed_by[needed].push(id));
        }
        let errors = self.findings.diagnostics.iter().filter(|diagnostic| diagnostic.1.is_error());
        spread(errors.map(|diagnostic| diagnostic.0).collect(), self.instances.all.len(), |id| &needed_by[id])
    }

    /// Takes the functions that were only tried, and failed, out of their tables, and drops those that nothing needs.
    pub fn prune(&mut self, is_broken: &Table<FuncId, bool>) {
        let mut roots = self.prune_tables(is_broken);
        roots.extend(self.prune_classes(is_broken));
        roots.extend(self.roots());
        let is_needed = self.needed_by(roots);
        for id in self.out.functions.ids().filter(|&id| !is_needed[id] || is_broken[id]) {
            self.out.functions[id].body = None;
        }
    }

    /// Gives the functions that are left to be called through a table.
    fn prune_tables(&mut self, is_broken: &Table<FuncId, bool>) -> Vec<FuncId> {
        let mut indirect = Vec::new();
        for table in self.out.dispatches.iter_mut() {
            let is_of_overrides = table.kind == DispatchKind::Override;
            table.targets.retain(|&(_, function)| is_of_overrides || !is_broken[function]);
            table.targets.sort_unstable();
            // A method that nothing overrides is called directly.
            let functions: Vec<_> = table.targets.iter().map(|&(_, function)| function).collect();
            if !is_of_overrides || functions.iter().any(|&function| function != functions[0]) {
                indirect.extend(functions);
            }
        }
        for &function in &indirect {
            self.out.functions[function].is_indirect = true;
        }
        indirect
    }

    /// Takes the hooks and the initializers of fields that have a mistake from their classes, and gives the others.
    fn prune_classes(&mut self, is_broken: &Table<FuncId, bool>) -> Vec<FuncId> {
        let mut kept = Vec::new();
        for class in self.out.types.classes.iter_mut() {
            let hooks = [&mut class.hooks.display, &mut class.hooks.equals, &mut class.hooks.destructor];
            for function in hooks.into_iter().chain(class.fields.iter_mut().map(|field| &mut field.initializer)) {
                *function = function.filter(|&function| !is_broken[function]);
                kept.extend(*function);
            }
        }
        kept
    }

    pub fn roots(&self) -> Vec<FuncId> {
        self.instances.all.ids().filter(|&id| id == self.out.main || self.instances[id].is_root).collect()
    }

    pub fn needed_by(&self, roots: Vec<FuncId>) -> Table<FuncId, bool> {
        spread(roots, self.instances.all.len(), |id| &self.instances[id].needs)
    }

    /// The diagnostics of the functions that the roots need, each once, in source order.
    pub fn reported(&mut self, roots: Vec<FuncId>) -> Vec<Diagnostic> {
        let is_needed = self.needed_by(roots);
        let (mut seen, mut failed_calls, mut reported) = (HashSet::new(), HashSet::new(), Vec::new());
        for (function, mut diagnostic) in std::mem::take(&mut self.findings.diagnostics) {
            let instance = &self.instances[function];
            if !is_needed[function] {
                continue;
            }
            if self.sources.is_library(diagnostic.span) && !self.sources.is_library(instance.origin) {
                // The first is enough, since the rest would only show more of the library's insides.
                if diagnostic.is_error() && !failed_calls.insert(instance.origin) {
                    continue;
                }
                diagnostic.message = format!("this call does not work for these types: {}", diagnostic.message);
                diagnostic.span = instance.origin;
            }
            diagnostic.notes.retain(|note| !self.sources.is_library(note.span));
            let is_written =
                instance.declared.as_ref().is_some_and(|(id, _)| self.names.functions[*id].ast().is_some());
            let is_for_types = is_written && !instance.is_root && !self.is_checking_unused;
            if is_for_types && diagnostic.span != instance.origin {
                diagnostic = diagnostic.note(instance.origin, "for the types of this use");
            }
            if seen.insert((diagnostic.span, diagnostic.message.clone())) {
                reported.push(diagnostic);
            }
        }
        reported.sort_by_key(|diagnostic| diagnostic.span);
        reported
    }
}

/// Marks the functions in `pending`, and all that `next` leads to from them.
fn spread<'n>(mut pending: Vec<FuncId>, count: usize, next: impl Fn(FuncId) -> &'n [FuncId]) -> Table<FuncId, bool> {
    let mut is_marked = Table::filled(count, false);
    while let Some(function) = pending.pop() {
        if !std::mem::replace(&mut is_marked[function], true) {
            pending.extend(next(function));
        }
    }
    is_marked
}
