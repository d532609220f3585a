//! What each function reads and writes, and everything that follows from knowing it.
//!
//! This runs on the IR as lowering left it, so no verdict depends on the optimizer. Each function gets one summary, by a
//! fixed point over the call graph. The same summaries decide which loans cost anything, admit or refuse parallel
//! bodies, and give the warnings about references. They stay in the program, to judge function values at run time.

mod admit;
mod alias;
mod analyze;
mod calls;
mod contents;
mod expand;
mod judge;
mod loans;
mod path;
mod refusal;
mod summary;

use std::collections::VecDeque;

use hashbrown::HashSet;

pub use self::admit::{Check, Verdict, Written, element_bytes};
pub use self::judge::RECEIVER;
pub use self::path::{Key, Path, Root, Step};
pub use self::refusal::Refusal;
pub use self::summary::Pending;

use self::analyze::Analysis;
use self::summary::Summary;
use crate::diagnostic::Diagnostic;
use crate::id::Table;
use crate::interface::Interface;
use crate::ir::{DispatchId, DispatchKind, FuncId, Module, Op, Ownership, Value};
use crate::region::RegionId;
use crate::source::Sources;
use crate::types::Class;

#[derive(Default)]
pub struct Effects {
    summaries: Table<FuncId, Summary>,
    /// For each table of function values or `var` methods, what any of its functions might do.
    merged: Table<DispatchId, Summary>,
    pub verdicts: Table<RegionId, Verdict>,
}

/// All that the analyses look at.
#[derive(Clone, Copy)]
pub struct Context<'p> {
    pub module: &'p Module,
    pub interface: &'p Interface,
    pub sources: &'p Sources,
    pub effects: &'p Effects,
}

/// Finds the effects, and replaces every loan in the module by what it turned out to need.
/// Unless `is_thrifty`, every hold copies and every lease pins, which is what they mean.
pub fn analyze(
    module: &mut Module,
    interface: &Interface,
    sources: &Sources,
    is_thrifty: bool,
) -> (Effects, Vec<Diagnostic>) {
    let count = module.functions.len();
    let mut effects = Effects {
        summaries: Table::filled(count, Summary::default()),
        merged: Table::filled(module.dispatches.len(), Summary::default()),
        verdicts: Table::filled(module.regions.len(), Verdict::default()),
    };
    let mut tables_of: Table<FuncId, Vec<DispatchId>> = Table::filled(count, Vec::new());
    for (id, table) in module.dispatches.entries().filter(|(_, table)| table.kind != DispatchKind::Override) {
        table.targets.iter().for_each(|target| tables_of[target.1].push(id));
    }
    let mut readers: Table<FuncId, HashSet<FuncId>> = Table::filled(count, HashSet::new());
    let mut table_readers: Table<DispatchId, HashSet<FuncId>> = Table::filled(module.dispatches.len(), HashSet::new());
    let mut costly: Table<FuncId, HashSet<Value>> = Table::filled(count, HashSet::new());
    let mut own_leases: Table<FuncId, Vec<Value>> = Table::filled(count, Vec::new());
    let mut diagnostics: Table<FuncId, Vec<Diagnostic>> = Table::filled(count, Vec::new());
    let mut waiting: VecDeque<FuncId> = callees_first(module).into();
    let mut is_waiting = Table::filled(count, true);
    // A task only calls its element, so nobody needs its summary.
    let tasks: HashSet<FuncId> = module.regions.iter().map(|region| region.task).collect();
    while let Some(id) = waiting.pop_front() {
        is_waiting[id] = false;
        if tasks.contains(&id) {
            continue;
        }
        let found = Analysis::run(Context { module, interface, sources, effects: &effects }, id, &mut costly[id]);
        found.callees.iter().for_each(|&callee| _ = readers[callee].insert(id));
        found.tables.iter().for_each(|&table| _ = table_readers[table].insert(id));
        found.verdicts.into_iter().for_each(|(region, verdict)| effects.verdicts[region] = verdict);
        (diagnostics[id], own_leases[id]) = (found.diagnostics, found.own_leases);
        if !effects.summaries[id].absorb(found.summary) {
            continue;
        }
        let mut stale: Vec<_> = readers[id].iter().copied().collect();
        for &table in &tables_of[id] {
            if effects.merged[table].absorb(effects.summaries[id].anonymous(module, table)) {
                stale.extend(&table_readers[table]);
            }
        }
        stale.sort_unstable();
        waiting.extend(stale.into_iter().filter(|&reader| !std::mem::replace(&mut is_waiting[reader], true)));
    }
    put_refusals_before_weights(module, &mut effects);
    // A walk that calls methods pins what cannot be shared.
    let has_methods = |class: &Class| class.hooks.display.or(class.hooks.equals).is_some();
    module.has_pins |= module.types.has_destructors() && module.types.classes.iter().any(has_methods);
    for id in module.functions.ids() {
        let function = &mut module.functions[id];
        let ownership = |lease: &Value| match own_leases[id].contains(lease) {
            true => Ownership::Own,
            false if costly[id].contains(lease) => Ownership::AsJudged,
            false => Ownership::Unknown,
        };
        let is_loan = |&value: &Value| matches!(function.insts[value].op, Op::Hold | Op::Lease);
        let kept =
            function.placed().filter(|value| !is_thrifty && is_loan(value)).chain(costly[id].iter().copied()).collect();
        module.has_pins |= expand::expand(function, &module.types, &kept, ownership);
    }
    (effects, diagnostics.into_vec().concat())
}

fn put_refusals_before_weights(module: &Module, effects: &mut Effects) {
    for (weights, transform) in module.regions.ids().zip(module.regions.ids().skip(1)) {
        if module.regions[weights].is_weights && effects.verdicts[transform].refusal.is_some() {
            effects.verdicts[weights].refusal = effects.verdicts[transform].refusal.clone();
        }
    }
}

/// The functions that exist, each after those that it calls, as far as recursion allows.
pub fn callees_first(module: &Module) -> Vec<FuncId> {
    let callees = |id: FuncId| {
        let function = &module.functions[id];
        let mut callees = Vec::new();
        for value in function.placed() {
            match function.insts[value].op {
                Op::Call(callee) => callees.push(callee),
                Op::Parallel(region) => callees.extend([module.regions[region].task, module.regions[region].element]),
                Op::Dispatch(table) if module.dispatches[table].kind == DispatchKind::Override => {
                    callees.extend(module.dispatches[table].targets.iter().map(|target| target.1));
                }
                _ => {}
            }
        }
        callees
    };
    let (mut order, mut is_seen) = (Vec::new(), Table::filled(module.functions.len(), false));
    let indirect = module.dispatches.iter().flat_map(|table| table.targets.iter().map(|target| target.1));
    let mut stack = vec![(None, module.functions.ids().chain(indirect).collect::<Vec<_>>())];
    while let Some((caller, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(id) if std::mem::replace(&mut is_seen[id], true) || !module.functions[id].is_present() => {}
            Some(id) => stack.push((Some(id), callees(id))),
            None => {
                order.extend(*caller);
                stack.pop();
            }
        }
    }
    order
}
