//! The fixed point over the call graph.
//!
//! A function is analysed again whenever a summary that it has used grows. Sweeps go from callees to callers and back
//! in turn, so a program without recursion takes one, and news crosses a cycle of any length in a few.

use hashbrown::{HashMap, HashSet};

use super::summaries::analyze::Analysis;
use super::summaries::summary::{Call, Callee, Summary};
use super::{Context, Effects, Loans, Path, Remarks, Root, Verdict};
use crate::diagnostic::Diagnostic;
use crate::id::Table;
use crate::interface::Interface;
use crate::ir::{DispatchKind, FuncId, Module, Op};
use crate::source::{Sources, Span};
use crate::types::ClassKind;

struct Solver<'p> {
    module: &'p Module,
    interface: &'p Interface,
    sources: &'p Sources,
    effects: Effects,
    loans: Table<FuncId, Loans>,
    diagnostics: Table<FuncId, Vec<Diagnostic>>,
    /// The merged summaries that each function has a share in.
    groups: Table<FuncId, Vec<Callee>>,
    /// The functions that have used each summary.
    readers: HashMap<Callee, HashSet<FuncId>>,
    is_stale: Table<FuncId, bool>,
}

pub fn solve(
    module: &Module,
    interface: &Interface,
    sources: &Sources,
    remarks: Remarks,
) -> (Effects, Table<FuncId, Loans>, Vec<Diagnostic>) {
    let count = module.functions.len();
    let mut solver = Solver {
        module,
        interface,
        sources,
        effects: Effects {
            summaries: Table::filled(count, Summary::default()),
            merged: Table::filled(module.dispatches.len(), Summary::default()),
            verdicts: Table::filled(module.regions.len(), Verdict::default()),
            remarks,
            ..Effects::default()
        },
        loans: Table::filled(count, Loans::default()),
        diagnostics: Table::filled(count, Vec::new()),
        groups: groups_of_functions(module),
        readers: HashMap::new(),
        is_stale: Table::filled(count, true),
    };
    // Nobody needs the summary of a task, which only calls its element, or of the top level.
    let tasks: HashSet<FuncId> = module.regions.iter().map(|region| region.task).collect();
    let mut order = callees_first(module);
    order.retain(|id| !tasks.contains(id) && *id != module.main);
    while order.iter().any(|&id| solver.is_stale[id]) {
        for &id in &order {
            if solver.is_stale[id] {
                solver.update(id);
            }
        }
        order.reverse();
    }
    solver.update(module.main);
    (solver.effects, solver.loans, solver.diagnostics.into_vec().concat())
}

fn groups_of_functions(module: &Module) -> Table<FuncId, Vec<Callee>> {
    let mut groups = Table::filled(module.functions.len(), Vec::new());
    for (id, table) in module.dispatches.entries() {
        for &(_, target) in &table.targets {
            if groups[target].last() != Some(&Callee::Table(id)) {
                groups[target].push(Callee::Table(id));
            }
        }
    }
    let classes = module.types.classes.iter().filter(|class| class.kind != ClassKind::Frame);
    for destructor in classes.filter_map(|class| class.hooks.destructor) {
        groups[destructor].push(Callee::Destructors);
    }
    groups
}

impl Solver<'_> {
    fn update(&mut self, id: FuncId) {
        self.is_stale[id] = false;
        let Self { module, interface, sources, .. } = *self;
        let context = Context { module, interface, sources, effects: &self.effects };
        let found = Analysis::run(context, id, &mut self.loans[id].costly);
        for callee in found.used {
            self.readers.entry(callee).or_default().insert(id);
        }
        for (region, verdict) in found.verdicts {
            self.effects.verdicts[region] = verdict;
        }
        (self.diagnostics[id], self.loans[id].own_leases) = (found.diagnostics, found.own_leases);
        self.loans[id].claims = found.claims;
        if !self.grow(Callee::Function(id), found.summary) {
            return;
        }
        for group in self.groups[id].clone() {
            let own = &self.effects.summaries[id];
            let kind = if let Callee::Table(table) = group { Some(module.dispatches[table].kind) } else { None };
            let mut share = match kind {
                Some(DispatchKind::Override) => own.about_parameters(),
                Some(DispatchKind::Dynamic) => own.anonymous(Some),
                // The call itself accounts for its arguments, and nobody else can see a lambda's own fields.
                Some(DispatchKind::Callable) => own.anonymous(|_| None),
                // A destructor's only parameter is then an object.
                None => own.anonymous(|path| Some(Path { root: Root::Made, ..path })),
            };
            let is_judged = kind == Some(DispatchKind::Override);
            share.add_call(Call { callee: Callee::Function(id), span: Span::default(), is_judged });
            self.grow(group, share);
        }
    }

    /// Adds to a summary, and tells whether any of that was new.
    fn grow(&mut self, callee: Callee, mut more: Summary) -> bool {
        self.effects.number_closed_facts(&mut more);
        let has_grown = match callee {
            Callee::Function(function) => self.effects.summaries[function].absorb(more),
            Callee::Table(table) => self.effects.merged[table].absorb(more),
            Callee::Destructors => self.effects.destructors.absorb(more),
        };
        if has_grown {
            // Each will say again what it uses.
            for reader in self.readers.remove(&callee).unwrap_or_default() {
                self.is_stale[reader] = true;
            }
        }
        has_grown
    }
}

/// The functions that exist, each after those that it calls, as far as recursion allows.
fn callees_first(module: &Module) -> Vec<FuncId> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let indirect = module.dispatches.iter().flat_map(|table| table.targets.iter().map(|target| target.1));
    let mut stack = vec![(None, module.functions.ids().chain(indirect).map(Callee::Function).collect::<Vec<_>>())];
    while let Some((caller, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(callee) if !seen.insert(callee) => {}
            Some(Callee::Function(id)) if !module.functions[id].is_present() => {}
            Some(Callee::Function(id)) => stack.push((Some(id), known_callees(module, id))),
            Some(Callee::Table(table)) => {
                let targets = module.dispatches[table].targets.iter().map(|target| Callee::Function(target.1));
                stack.push((None, targets.collect()));
            }
            Some(Callee::Destructors) => {}
            None => {
                order.extend(*caller);
                stack.pop();
            }
        }
    }
    order
}

/// The same, in *waves*: no function needs another of its own wave to have come first.
pub fn waves(module: &Module) -> Vec<Vec<FuncId>> {
    let (mut waves, mut wave_after) = (Vec::new(), Table::filled(module.functions.len(), 0));
    for id in callees_first(module) {
        let wave_for = |callee| match callee {
            Callee::Function(callee) => Some(wave_after[callee]),
            Callee::Table(table) => module.dispatches[table].targets.iter().map(|target| wave_after[target.1]).max(),
            Callee::Destructors => None,
        };
        let wave = known_callees(module, id).into_iter().filter_map(wave_for).max().unwrap_or(0);
        waves.resize(waves.len().max(wave + 1), Vec::new());
        waves[wave].push(id);
        wave_after[id] = wave + 1;
    }
    waves
}

/// What a function calls, other than through function values and `var`s.
fn known_callees(module: &Module, id: FuncId) -> Vec<Callee> {
    let (function, mut callees) = (&module.functions[id], Vec::new());
    for value in function.placed() {
        match function.insts[value].op {
            Op::Call(callee) => callees.push(Callee::Function(callee)),
            Op::Parallel(region) => {
                callees.extend([module.regions[region].task, module.regions[region].element].map(Callee::Function));
            }
            Op::Dispatch(table) if module.dispatches[table].kind == DispatchKind::Override => {
                callees.push(Callee::Table(table));
            }
            _ => {}
        }
    }
    callees
}
