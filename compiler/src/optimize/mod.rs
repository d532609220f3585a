//! The optimizer. Functions are taken callees first, so what is inlined is optimized already.
//!
//! No pass changes which error is raised, or what has happened by then. After the first pass, constants and the
//! addresses of slots and globals all stand in the entry block, each once.

mod arrays;
mod brief;
mod choose;
mod conjoin;
mod dead;
mod devirtualize;
mod duplicate;
mod edit;
mod frame;
mod hoist;
mod inline;
mod lines;
mod marks;
mod memory;
mod moves;
mod places;
mod probe;
mod promote;
mod propagate;
mod ranges;
mod rewrite;
mod samples;
mod simplify;
mod specialize;
mod split;
mod state_machine;
mod tables;
mod tidy;
mod unroll;
mod unswitch;
mod version;

pub use self::edit::Replacements;
pub use self::marks::prepare_for_debugger;
pub use self::places::Locator;
pub use self::samples::add_checkpoints;
pub use self::specialize::is_fallback;
pub use self::version::{Plans, Version, plan_loops};

use crate::effects::waves;
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{FuncId, Function, Module, Op, Purpose};
use crate::workers::{Workers, map_each};

/// What a pass may know besides its own function.
#[derive(Clone, Copy)]
struct Context<'m> {
    module: &'m Module,
    /// For each function that is optimized already, what callers can rely on.
    known: &'m Table<FuncId, Option<Known>>,
    tables: &'m tables::Tables,
}

impl Context<'_> {
    fn verify(self, function: &Function, pass: &str) {
        crate::ir::debug_verify(function, self.module, pass);
    }
}

#[derive(Clone, Copy)]
struct Known {
    size: usize,
    /// It writes no memory but its own slots.
    only_reads: bool,
    /// See [`inline::is_light`]. No recursive function is.
    is_light: bool,
}

/// Without `is_thorough`, this does only what the later stages need.
pub fn optimize(module: &mut Module, is_thorough: bool, workers: &dyn Workers) {
    let mut known = Table::filled(module.functions.len(), None);
    let mut calls = Table::filled(module.functions.len(), 0);
    for function in module.functions.iter() {
        function.placed().for_each(|value| {
            if let Op::Call(callee) = function.insts[value].op {
                calls[callee] += 1;
            }
        });
    }
    let mut is_body = Table::filled(module.functions.len(), false);
    module.regions.iter().for_each(|region| (is_body[region.element], is_body[region.task]) = (true, true));
    let tables = tables::Tables::new(module);
    for wave in waves(module) {
        let taken = wave.into_iter().map(|id| (id, take_function(module, id))).collect();
        let context = Context { module, known: &known, tables: &tables };
        let work = |(id, mut function)| {
            let caller = inline::Caller { id, is_body: is_body[id], calls: &calls };
            let facts = optimize_function(&mut function, context, caller, is_thorough);
            (id, function, facts)
        };
        for (id, mut function, facts) in map_each(workers, taken, |(_, function)| function.insts.len(), work) {
            match function.resumes.as_ref().map(|frame| frame.class) {
                Some(frame) => state_machine::convert(&mut function, &mut module.types, frame),
                None => known[id] = (function.purpose != Purpose::Sink).then_some(facts),
            }
            module.functions[id] = function;
        }
    }
}

/// Leaves the function's parameters behind, for those who look at them while it is being worked on.
fn take_function(module: &mut Module, id: FuncId) -> Function {
    let function = std::mem::take(&mut module.functions[id]);
    module.functions[id].parameters.clone_from(&function.parameters);
    function
}

fn optimize_function(
    function: &mut Function,
    context: Context<'_>,
    caller: inline::Caller<'_>,
    is_thorough: bool,
) -> Known {
    let module = context.module;
    tidy::tidy(function);
    if is_thorough {
        edit::Leaves::gather(function);
        moves::move_last_uses(function, &module.types);
    }
    split::split(function, module);
    context.verify(function, "splitting");
    // What a probe finds can decide which error is raised, so it is always worked out.
    if function.purpose == Purpose::Probe {
        improve(function, context, inline::Caller { is_body: true, ..caller });
        probe::answer(function, module);
    } else if is_thorough {
        improve(function, context, caller);
    }
    frame::place_slots(function, &module.types);
    Known {
        size: inline::size(function),
        only_reads: memory::Clobbers::of_function(function, context).is_empty(),
        is_light: inline::is_light(function, context),
    }
}

/// Cleans up a copy of a function that has been rewritten since it was optimized. Its values keep their numbers.
pub fn clean_copy(function: &mut Function, module: &Module) {
    let context = Context { module, known: &Table::filled(module.functions.len(), None), tables: &Default::default() };
    edit::Leaves::gather(function);
    clean(function, context);
}

fn improve(function: &mut Function, context: Context<'_>, caller: inline::Caller<'_>) {
    find_values(function, context);
    if caller.id == context.module.main && brief::is_large_and_brief(function) {
        function.is_brief = true;
        return edit::compact(function);
    }
    remove_waste(function, context);
    // A coroutine's slots all lie in its frame, where its locals must stay whole for a reload to find them.
    if function.resumes.is_none() {
        devirtualize::devirtualize(function, context);
        let mut budget = inline::BUDGET;
        for round in 1..=inline::ROUNDS {
            if !inline::inline(function, context, caller, round, &mut budget) {
                break;
            }
            tidy::tidy(function);
            context.verify(function, "inlining");
            clean(function, context);
        }
        flatten(function, context, caller.id == context.module.main);
    }
    // What one round learns about types and captures lets the next keep more in registers.
    const MOST_ROUNDS: usize = 4;
    for _ in 0..MOST_ROUNDS {
        if !uses_slots(function) {
            break;
        }
        let before = function.placed().count();
        clean(function, context);
        if function.placed().count() == before {
            break;
        }
    }
    if specialize::specialize(function, context) {
        context.verify(function, "specializing");
        clean(function, context);
        clean(function, context);
        hoist::hoist(function, context);
        if unswitch::unswitch(function, &context.module.types) {
            context.verify(function, "unswitching");
            clean(function, context);
        }
    }
    polish(function, context);
}

/// Does away with small arrays and short loops. Each step can reveal more for the others: an array's length bounds a
/// loop, and once that is unrolled, the indexes are constants.
fn flatten(function: &mut Function, context: Context<'_>, runs_once: bool) {
    const MOST_STEPS: usize = 12;
    let (types, mut budget) = (&context.module.types, unroll::BUDGET);
    for _ in 0..MOST_STEPS {
        let has_moved = arrays::localize(function, types);
        let has_resolved = arrays::resolve_indexes(function, types);
        let has_folded = context.tables.fold(function);
        if !(has_moved || has_resolved || has_folded || unroll::unroll(function, runs_once, &mut budget)) {
            break;
        }
        tidy::tidy(function);
        context.verify(function, "flattening");
        clean(function, context);
    }
}

fn polish(function: &mut Function, context: Context<'_>) {
    ranges::spare_counting(function, &context.module.types);
    if hoist::hoist(function, context) {
        simplify::simplify(function, context);
    }
    context.verify(function, "hoisting");
    ranges::narrow(function, &context.module.types);
    dead::remove_dead(function);
    tidy::tidy(function);
    context.verify(function, "narrowing");
    while choose::choose(function, &context.module.types) || conjoin::conjoin(function, &context.module.types) {
        tidy::tidy(function);
        simplify::simplify(function, context);
        dead::remove_dead(function);
        context.verify(function, "choosing");
    }
    edit::compact(function);
}

fn uses_slots(function: &Function) -> bool {
    function.placed().any(|value| matches!(function.insts[value].op, Op::Slot(_)))
}

fn clean(function: &mut Function, context: Context<'_>) {
    find_values(function, context);
    remove_waste(function, context);
}

/// Turns what lies in slots into values, and those into constants.
fn find_values(function: &mut Function, context: Context<'_>) {
    let flow = Flow::new(function);
    if uses_slots(function) {
        promote::promote(function, &flow, context);
    }
    context.verify(function, "promoting");
    propagate::propagate(function, &flow);
    tidy::tidy(function);
    context.verify(function, "propagating");
}

fn remove_waste(function: &mut Function, context: Context<'_>) {
    simplify::simplify(function, context);
    dead::remove_dead(function);
    tidy::tidy(function);
    context.verify(function, "simplifying");
}
