//! Plans a second, fast version of each innermost loop, for machine code. The IR itself is not changed.
//!
//! A *guard* before the fast version does all the work that is the same in every round, checks included, and tries the
//! checks that follow the counter at its first and last value. Such a check passes in every round if it does in those
//! two. The guard writes nothing and raises nothing: where it would, the plain loop runs, and raises where it always did.

use super::Context;
use super::hoist::can_run_early;
use super::lines::{Forwarded, Implied, Lines};
use super::memory::{Clobbers, Knowledge, Memory};
use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{BlockId, Exit, Function, Inst, Module, Op, Value};
use crate::loops::{Counted, FEWEST_ROUNDS, Ranges, defined_inside};

/// A loop with more instructions has only its plain version.
const LARGEST: usize = 800;
/// How many places a loop may keep in registers.
const MOST_CARRIED: usize = 8;

pub struct Version {
    /// In flow order, the header first.
    pub blocks: Vec<BlockId>,
    /// What the guard does in place of the loop, in order.
    pub invariant: Vec<Value>,
    /// The accesses to arrays whose length and elements' address are the same in every round.
    pub steady: Vec<Value>,
    /// Loads of a fixed address that only the loop's stores to that very address change, one for each address.
    pub carried: Vec<Value>,
    /// The loads that read what the round before has stored.
    pub forwarded: Vec<Forwarded>,
    /// Its bound is the same in every round.
    pub counted: Option<Counted>,
    /// What the guard tries for the counter's first and last value, in order. The fast version leaves out their checks.
    pub tried: Vec<Value>,
    pub implied: Implied,
    /// It is counted, and nothing in it can give a poll anything to do. So one poll can serve many rounds.
    pub is_quiet: bool,
}

/// How a value depends on the round. Each is also of the kinds that follow it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Course {
    Fixed,
    Linear,
    /// It only rises, or only falls.
    Monotonic,
    /// It follows from the counter.
    Positional,
    Unknown,
}

/// What machine code may do for a function's loops.
#[derive(Default)]
pub struct Plans {
    pub versions: Vec<Version>,
    /// For each loop, outer ones first: its blocks, and the accesses to arrays whose length and elements' address it
    /// leaves as they are. An access is listed only for the outermost such loop.
    pub steady: Vec<(Vec<BlockId>, Vec<Value>)>,
}

pub fn plan_loops(module: &Module, function: &Function, flow: &Flow, ranges: &Ranges) -> Plans {
    let (loops, mut plans) = (flow.loops(), Plans::default());
    if loops.is_empty() {
        return plans;
    }
    let context = Context { module, known: &Table::filled(module.functions.len(), None), tables: &Default::default() };
    let (memory, mut is_header) = (Memory::new(function, context), Table::filled(function.blocks.len(), false));
    let mut is_listed = Table::filled(function.insts.len(), false);
    for found in &loops {
        is_header[found.header] = true;
    }
    for found in loops.iter().rev() {
        let planner = Planner::new(function, flow, &memory, found);
        let mut steady = planner.steady();
        steady.retain(|&access| !std::mem::replace(&mut is_listed[access], true));
        plans.steady.push((found.blocks.clone(), steady));
        if !found.blocks[1..].iter().any(|&block| is_header[block]) {
            plans.versions.extend(planner.plan(ranges));
        }
    }
    plans
}

struct Planner<'p> {
    function: &'p Function,
    flow: &'p Flow,
    memory: &'p Memory<'p>,
    found: &'p Loop,
    /// The loop's instructions that have not been found to be invariant.
    left: Vec<Value>,
    courses: Table<Value, Course>,
}

impl<'p> Planner<'p> {
    fn new(function: &'p Function, flow: &'p Flow, memory: &'p Memory<'p>, found: &'p Loop) -> Self {
        let left = found.blocks.iter().flat_map(|&block| function.blocks[block].insts.iter().copied()).collect();
        let is_inside = defined_inside(function, found);
        let courses =
            is_inside.iter().map(|&is_inside| if is_inside { Course::Unknown } else { Course::Fixed }).collect();
        Self { function, flow, memory, found, left, courses }
    }

    fn plan(mut self, ranges: &Ranges) -> Option<Version> {
        let function = self.function;
        // Beside a call or an allocation, a few checks cost nothing that could be measured.
        if self.left.len() > LARGEST || self.clobbers(|_| true).undoes(&Knowledge::State) {
            return None;
        }
        // Such a loop mostly ends early too, since one with a known number of rounds would have been unrolled.
        let is_short = |counted: Counted| {
            counted.constant_rounds(function, self.flow).is_none() && counted.most_rounds(ranges) < FEWEST_ROUNDS.into()
        };
        if Counted::of(function, self.found).is_some_and(is_short) {
            return None;
        }
        let invariant = self.take_invariant();
        let (steady, carried) = (self.steady(), self.carried());
        let counted = Counted::of(function, self.found).filter(|counted| self.is_fixed(counted.bound));
        let tried = counted.as_ref().map_or(Vec::new(), |counted| self.tried(counted.counter, &steady));
        let lines = counted
            .as_ref()
            .map(|counted| Lines::new(function, self.found, counted, &tried, |value| self.is_fixed(value)));
        let implied = lines.as_ref().map(|lines| lines.implied(ranges)).unwrap_or_default();
        let is_only_writer = |Forwarded { load, store }: Forwarded| {
            let others = self.clobbers(|value| value != store);
            self.memory.knowledge(function, load).is_some_and(|knowledge| !others.undoes(&knowledge))
        };
        let mut forwarded = lines.map(|lines| lines.forwarded(self.flow, self.memory.types())).unwrap_or_default();
        forwarded.retain(|&pair| is_only_writer(pair));
        let is_quiet = counted.is_some() && self.left.iter().all(|&value| is_quiet(function.insts[value].op));
        let is_check = |&&value: &&Value| function.can_raise(value) || function.insts[value].op == Op::Unshare;
        let saved = invariant.iter().chain(&tried).filter(is_check).count() + carried.len() + usize::from(is_quiet);
        (saved > 0).then(|| Version {
            blocks: self.found.blocks.clone(),
            invariant,
            steady,
            carried,
            forwarded,
            counted,
            tried,
            implied,
            is_quiet,
        })
    }

    fn is_fixed(&self, value: Value) -> bool {
        self.courses[value] == Course::Fixed
    }

    fn clobbers(&self, counts: impl Fn(Value) -> bool) -> Clobbers {
        let mut clobbers = Clobbers::default();
        for &value in self.left.iter().filter(|&&value| counts(value)) {
            self.memory.add(&mut clobbers, self.function, value);
        }
        clobbers
    }

    fn global_checks(&self) -> Vec<Op> {
        let ops = self.left.iter().map(|&value| self.function.insts[value].op);
        ops.filter(|op| matches!(op, Op::CheckGlobal(_))).collect()
    }

    /// The word of a `var` is an array only after a test, which may be inside the loop.
    fn is_sequence(&self, block: Value) -> bool {
        self.memory.types().element_of(self.function.insts[block].ty).is_some()
    }

    /// A container that the guard has found to be unique is not copied, which can make more loads invariant.
    fn take_invariant(&mut self) -> Vec<Value> {
        let (function, mut invariant) = (self.function, Vec::new());
        loop {
            let (clobbers, checked, before) = (self.clobbers(|_| true), self.global_checks(), invariant.len());
            for value in std::mem::take(&mut self.left) {
                let inst = &function.insts[value];
                let is_safe = match inst.op {
                    Op::Element { checked } => checked && self.is_sequence(inst.args[0]),
                    Op::CheckGlobal(_) => true,
                    _ => can_run_early(function, self.memory.types(), value, &checked),
                };
                if is_safe
                    && inst.args.iter().all(|&operand| self.is_fixed(operand))
                    && self.memory.knowledge(function, value).is_none_or(|knowledge| !clobbers.undoes(&knowledge))
                {
                    self.courses[value] = Course::Fixed;
                    invariant.push(value);
                } else {
                    self.left.push(value);
                }
            }
            if invariant.len() == before {
                return invariant;
            }
        }
    }

    fn steady(&self) -> Vec<Value> {
        let (function, clobbers) = (self.function, self.clobbers(|_| true));
        let is_steady = |&value: &Value| match &function.insts[value] {
            Inst { op: Op::Element { .. }, args, .. } if self.is_fixed(args[0]) && self.is_sequence(args[0]) => {
                self.memory.knowledge(function, value).is_some_and(|knowledge| !clobbers.undoes(&knowledge))
            }
            _ => false,
        };
        self.left.iter().copied().filter(is_steady).collect()
    }

    fn carried(&self) -> Vec<Value> {
        let (function, types, checked) = (self.function, self.memory.types(), self.global_checks());
        let mut loads: Vec<_> = self
            .left
            .iter()
            .copied()
            .filter(|&value| {
                let inst = &function.insts[value];
                inst.op == Op::Load && types.is_scalar(inst.ty) && self.is_fixed(inst.args[0])
            })
            .collect();
        loads.sort_by_key(|&load| function.insts[load].args[0]);
        loads.dedup_by_key(|load| function.insts[*load].args[0]);
        loads.truncate(MOST_CARRIED);
        loads.retain(|&load| {
            let (address, ty) = (function.insts[load].args[0], function.insts[load].ty);
            let is_own = |value: Value| {
                matches!(function.insts[value].op, Op::Load | Op::Store) && function.insts[value].args[0] == address
            };
            let others = self.clobbers(|value| !is_own(value));
            can_run_early(function, types, load, &checked)
                && self.left.iter().all(|&value| !is_own(value) || function.insts[value].ty == ty)
                && self.memory.knowledge(function, load).is_some_and(|knowledge| !others.undoes(&knowledge))
        });
        loads
    }

    /// The checks that only rise or fall with the counter, and all that they need.
    fn tried(&mut self, counter: Value, steady: &[Value]) -> Vec<Value> {
        let function = self.function;
        self.courses[counter] = Course::Linear;
        for &value in &self.left {
            self.courses[value] = self.course(value, steady.contains(&value));
        }
        let (is_fenced, mut is_needed) = (self.fenced_blocks(), Table::filled(function.insts.len(), false));
        // The header runs once more than the body does, with a counter beyond the last.
        for &block in self.found.blocks[1..].iter().filter(|&&block| !is_fenced[block]) {
            for &value in &function.blocks[block].insts {
                is_needed[value] = function.can_raise(value) && self.courses[value] <= Course::Monotonic;
            }
        }
        for &value in self.left.iter().rev() {
            if is_needed[value] {
                function.insts[value].args.iter().for_each(|&operand| is_needed[operand] = true);
            }
        }
        self.left.iter().copied().filter(|&value| is_needed[value]).collect()
    }

    fn course(&self, value: Value, is_steady: bool) -> Course {
        use Binary::*;
        use Course::*;
        let inst = &self.function.insts[value];
        let course = |at: usize| self.courses[inst.args[at]];
        let worst =
            inst.args.iter().map(|&operand| self.courses[operand]).fold(Fixed, |a, b| if a < b { b } else { a });
        let one_is_fixed = inst.args.iter().any(|&operand| self.is_fixed(operand));
        let is_large =
            |&operand: &Value| self.function.constant(operand).is_some_and(|word| i32::try_from(word as i64).is_err());
        match inst.op {
            Op::Element { .. } if is_steady && matches!(worst, Linear | Monotonic) => Monotonic,
            _ if !inst.op.is_pure() || matches!(worst, Fixed | Unknown) => Unknown,
            _ if worst == Positional => Positional,
            // A hash is meant to wrap around.
            Op::Binary(WrapAdd | WrapSubtract | WrapMultiply) if inst.args.iter().any(is_large) => Positional,
            Op::Binary(Add | Subtract | WrapAdd | WrapSubtract) if one_is_fixed || worst == Linear => worst,
            Op::Binary(Multiply | WrapMultiply) if one_is_fixed => worst,
            Op::Binary(Min | Max) if one_is_fixed => Monotonic,
            Op::Binary(Divide | ShiftRight) if course(1) == Fixed => Monotonic,
            Op::Unary(Unary::Negate | Unary::IntToInt32 | Unary::IntToUint32 | Unary::IntToUint8) => worst,
            Op::CheckRow(_) if course(1) == Fixed => worst,
            Op::Index { .. } => Monotonic,
            _ => Positional,
        }
    }

    /// The blocks behind a test of the counter, as in `if (x + 1 < width)`. Their checks are likely to fail at an end.
    fn fenced_blocks(&self) -> Table<BlockId, bool> {
        let (flow, header) = (self.flow, self.found.header);
        let mut is_fenced = Table::filled(self.function.blocks.len(), false);
        for &block in &self.found.blocks[1..] {
            let above = flow.dominator[block];
            let tests_counter = match self.function.blocks[above].exit {
                Exit::Branch { condition: tested, .. } | Exit::Switch { value: tested, .. } => {
                    above != header && !matches!(self.courses[tested], Course::Fixed | Course::Unknown)
                }
                _ => false,
            };
            let is_rejoined = flow.predecessors[block].len() > 1 && flow.is_in_every_round(block, header);
            is_fenced[block] = is_fenced[above] || (tests_counter && !is_rejoined);
        }
        is_fenced
    }
}

/// Whether generated code does all of the operation itself, unless it raises.
fn is_quiet(op: Op) -> bool {
    op == Op::Store || (op.only_reads() && !matches!(op, Op::Primitive(_)))
}
