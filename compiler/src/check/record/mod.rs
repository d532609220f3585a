//! Notes what each name turns out to mean, for an [`Index`]. Without a recorder, each of these notes costs one test.

mod describe;
mod gather;

use super::Checker;
use crate::resolve::{DeclaredId, Entry, ScopeId};
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::typed::LocalId;
use crate::types::{ClassId, Passing, TypeId};

#[derive(Default)]
pub struct Recorder {
    cursor: Option<Span>,
    uses: Vec<(Span, Meaning)>,
    /// The function that each call has chosen, with the span of its callee.
    choices: Vec<(Span, DeclaredId)>,
    overrides: Vec<(DeclaredId, DeclaredId)>,
    /// Where the name at the cursor has been looked for.
    offer: Option<Offer>,
    /// The locals around the lambdas that the cursor lies in, which those could capture. The outermost comes first.
    enclosing: Vec<(String, Meaning)>,
}

#[derive(Clone)]
enum Meaning {
    Local {
        span: Span,
        ty: TypeId,
        passing: Passing,
        is_const: bool,
    },
    Declared(Entry),
    /// One of the methods that the compiler itself gives a type.
    BuiltInMethod(TypeId),
}

struct Offer {
    place: Place,
    /// The class whose private members can be named there.
    class: Option<ClassId>,
}

enum Place {
    /// The locals, the outermost first, and then the scopes from this one outwards.
    Around(Vec<(String, Meaning)>, ScopeId),
    /// After `::`.
    Inside(ScopeId),
    /// After a `.`.
    MemberOf(TypeId),
}

impl Recorder {
    /// The index will say what could be named at the `cursor`, if that lies in a name.
    pub fn new(cursor: Option<Span>) -> Self {
        Self { cursor, ..Self::default() }
    }
}

impl Checker<'_> {
    /// The checker makes up names too, such as the `next` that a loop calls. Only those in a script's text count.
    fn is_recorded(&self, name: &Name) -> bool {
        self.recorder.is_some()
            && self.frame.trial.is_none()
            && !self.sources.is_library(name.span)
            && self.sources.text(name.span) == name.text
    }

    fn is_at_cursor(&self, span: Span) -> bool {
        let is_here = |recorder: &Recorder| {
            recorder.offer.is_none() && recorder.cursor.is_some_and(|cursor| span.contains(cursor))
        };
        self.recorder.as_ref().is_some_and(is_here) && self.frame.trial.is_none()
    }

    fn record_meaning(&mut self, name: &Name, meaning: impl FnOnce(&mut Self) -> Option<Meaning>) {
        if self.is_recorded(name)
            && let Some(meaning) = meaning(self)
            && let Some(recorder) = &mut self.recorder
        {
            recorder.uses.push((name.span, meaning));
        }
    }

    pub fn record(&mut self, name: &Name, entry: &Entry) {
        self.record_meaning(name, |_| Some(Meaning::Declared(entry.clone())));
    }

    pub fn record_local(&mut self, name: &Name, local: LocalId) {
        self.record_meaning(name, |checker| Some(checker.local_meaning(local)));
    }

    fn local_meaning(&self, local: LocalId) -> Meaning {
        let local = &self.frame.locals[local];
        Meaning::Local { span: local.span, ty: local.ty, passing: local.passing, is_const: local.is_const }
    }

    /// The name after `value.`, where the value has the type `owner`.
    pub fn record_member(&mut self, owner: TypeId, name: &Name) {
        if self.is_at_cursor(name.span) && owner != TypeId::UNKNOWN {
            self.offer(Place::MemberOf(owner));
        }
        self.record_meaning(name, |checker| checker.member_meaning(owner, &name.text));
    }

    fn member_meaning(&mut self, owner: TypeId, name: &str) -> Option<Meaning> {
        if self.builtin_method(owner, name).is_some() {
            return Some(Meaning::BuiltInMethod(owner));
        }
        let own = self.class_behind(owner).and_then(|class| self.member_entry(self.classes[class].scope, name));
        own.or_else(|| self.member_entry(self.method_namespace(owner)?, name)).map(Meaning::Declared)
    }

    pub fn record_choice(&mut self, callee: Span, chosen: DeclaredId) {
        if let Some(recorder) = self.recorder.as_mut().filter(|_| !callee.file.is_library()) {
            recorder.choices.push((callee, chosen));
        }
    }

    pub fn record_override(&mut self, method: DeclaredId, overridden: DeclaredId) {
        if let Some(recorder) = &mut self.recorder {
            recorder.overrides.push((method, overridden));
        }
    }

    fn offer(&mut self, place: Place) {
        if let Some(recorder) = &mut self.recorder {
            recorder.offer = Some(Offer { place, class: self.frame.class });
        }
    }

    /// An unqualified name is looked for from this scope.
    pub fn offer_scope(&mut self, name: &Name, scope: ScopeId) {
        if self.is_at_cursor(name.span) {
            // The frame is that of whoever has asked first, which for a declaration may be any function.
            let is_in_frame = scope == self.frame.scope;
            let locals = if is_in_frame { self.visible_locals() } else { Vec::new() };
            self.offer(Place::Around(locals, scope));
        }
    }

    pub fn offer_inside(&mut self, name: &Name, scope: Option<ScopeId>) {
        if let Some(scope) = scope.filter(|_| self.is_at_cursor(name.span)) {
            self.offer(Place::Inside(scope));
        }
    }

    pub fn offer_enclosing_locals(&mut self, lambda: Span) {
        if self.is_at_cursor(lambda) {
            let locals = self.visible_locals();
            if let Some(recorder) = &mut self.recorder {
                recorder.enclosing.extend(locals);
            }
        }
    }

    fn visible_locals(&self) -> Vec<(String, Meaning)> {
        let named = |name: &str| Some((name.to_owned(), self.local_meaning(self.frame.find(name)?)));
        self.frame.names().filter_map(named).collect()
    }
}
