//! How large each int can be, from constants, narrow types, arithmetic, and the tests and accesses that lead to a block.
//!
//! The analysis starts by hoping that loops change nothing. A bound that a round does move is widened as far as it
//! can go, and once nothing moves, one more pass takes back what the tests rule out. In
//! `for (int i = 0; i < 10; i++)`, the counter is first 0, then anything from 0 up, and at last 0 to 10.

use hashbrown::HashMap;

use super::Interval;
use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::ir::flow::{Dominance, Flow};
use crate::ir::{BlockId, Exit, Function, Op, Value};
use crate::types::{Type, TypeId, Types};

/// How many of the innermost tests are consulted.
const MOST_TESTS: usize = 12;
/// How many accesses by one index are remembered.
const MOST_ACCESSES: usize = 8;
/// After this many passes, whatever a loop carries may be anything.
const MOST_PASSES: usize = 8;
/// No block has more elements than there are bytes to address.
const LENGTHS: Interval = Interval::unsigned(56);

/// `less + gap <= more` holds in a block and in those that it dominates.
#[derive(Clone, Copy)]
struct Fact {
    less: Value,
    more: Value,
    gap: i128,
    outer: Option<usize>,
}

/// A block, and how many of its instructions have run.
type Point = (BlockId, usize);

/// An access that has raised unless its index was at most `highest`, and not negative.
#[derive(Clone, Copy)]
struct Access {
    point: Point,
    highest: i128,
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    First,
    Widening,
    GivingUp,
    Narrowing,
}

pub struct Ranges {
    ranges: Table<Value, Interval>,
    /// The same before the value's own check, wrapping or assumption.
    unchecked: Table<Value, Interval>,
    facts: Vec<Fact>,
    innermost: Table<BlockId, Option<usize>>,
    accesses: HashMap<Value, Vec<Access>>,
    dominance: Dominance,
}

impl Ranges {
    pub fn new(function: &Function, flow: &Flow, types: &Types) -> Self {
        Self::assuming(function, flow, types, |_| Interval::ANY)
    }

    /// The caller sees to it that each value lies in what `assumed` gives for it.
    pub fn assuming(function: &Function, flow: &Flow, types: &Types, assumed: impl Fn(Value) -> Interval) -> Self {
        let mut ranges = Self {
            ranges: Table::filled(function.insts.len(), Interval::ANY),
            unchecked: Table::filled(function.insts.len(), Interval::ANY),
            facts: Vec::new(),
            innermost: Table::filled(function.blocks.len(), None),
            accesses: HashMap::new(),
            dominance: flow.dominance.clone(),
        };
        ranges.gather_facts(function, flow);
        ranges.gather_accesses(function, flow);
        let mut run = |pass| ranges.pass(function, flow, types, &assumed, pass);
        if run(Pass::First) {
            if (0..MOST_PASSES).all(|_| run(Pass::Widening)) {
                run(Pass::GivingUp);
            }
            run(Pass::Narrowing);
        }
        ranges
    }

    /// What the value can be wherever it is used.
    pub fn of(&self, value: Value) -> Interval {
        self.ranges.get(value).copied().unwrap_or(Interval::ANY)
    }

    /// What the value would be if nothing checked it, wrapped it or assumed anything about it.
    pub fn unchecked(&self, value: Value) -> Interval {
        self.unchecked.get(value).copied().unwrap_or(Interval::ANY)
    }

    /// What the value can be in a block, given the tests that lead there.
    pub fn at(&self, value: Value, block: BlockId) -> Interval {
        self.at_point(value, (block, 0))
    }

    fn at_point(&self, value: Value, (block, position): Point) -> Interval {
        let mut range = self.of(value);
        for &Access { point, highest } in self.accesses.get(&value).into_iter().flatten() {
            // A block does not dominate its own handler, so this holds in a `catch` too.
            let has_run = if point.0 == block { point.1 < position } else { self.dominance.holds(point.0, block) };
            if has_run {
                range.low = 0.clamp(range.low, range.high);
                range.high = highest.clamp(range.low, range.high);
            }
        }
        for fact in self.facts_at(block) {
            if fact.more == value {
                range.low = (self.of(fact.less).low + fact.gap).clamp(range.low, range.high);
            }
            if fact.less == value {
                range.high = (self.of(fact.more).high - fact.gap).clamp(range.low, range.high);
            }
        }
        range
    }

    /// Whether a test on the way to the block has found `less < more`.
    pub fn is_below(&self, less: Value, more: Value, block: BlockId) -> bool {
        self.facts_at(block).any(|fact| (fact.less, fact.more, fact.gap) == (less, more, 1))
    }

    fn facts_at(&self, block: BlockId) -> impl Iterator<Item = &Fact> {
        let chain = std::iter::successors(self.innermost[block], |&at| self.facts[at].outer);
        chain.take(MOST_TESTS).map(|at| &self.facts[at])
    }

    fn gather_facts(&mut self, function: &Function, flow: &Flow) {
        for &block in &flow.order[1..] {
            self.innermost[block] = self.innermost[flow.dominator[block]];
            let [from] = flow.predecessors[block][..] else { continue };
            let Exit::Branch { condition, then, otherwise } = &function.blocks[from].exit else { continue };
            let (inst, holds) = (&function.insts[*condition], then.block == block);
            let Op::Binary(test @ (Binary::Less | Binary::LessEqual)) = inst.op else { continue };
            if holds || otherwise.block == block {
                let (less, more) = if holds { (inst.args[0], inst.args[1]) } else { (inst.args[1], inst.args[0]) };
                let gap = ((test == Binary::Less) == holds).into();
                self.facts.push(Fact { less, more, gap, outer: self.innermost[block] });
                self.innermost[block] = Some(self.facts.len() - 1);
            }
        }
    }

    fn gather_accesses(&mut self, function: &Function, flow: &Flow) {
        for &block in &flow.order {
            for (position, &value) in function.blocks[block].insts.iter().enumerate() {
                let length = match function.insts[value].op {
                    Op::Element { checked: true } => LENGTHS.high,
                    Op::Index { length } => length.into(),
                    _ => continue,
                };
                let accesses = self.accesses.entry(function.insts[value].args[1]).or_default();
                if accesses.len() < MOST_ACCESSES {
                    accesses.push(Access { point: (block, position), highest: length - 1 });
                }
            }
        }
    }

    /// Tells whether anything that a loop carries has changed.
    fn pass(
        &mut self,
        function: &Function,
        flow: &Flow,
        types: &Types,
        assumed: &impl Fn(Value) -> Interval,
        pass: Pass,
    ) -> bool {
        let mut is_changed = false;
        for &id in &flow.order {
            let block = &function.blocks[id];
            let is_header = flow.predecessors[id].iter().any(|&from| flow.rank[from] >= flow.rank[id]);
            for (at, &parameter) in block.parameters.iter().enumerate() {
                let inst = &function.insts[parameter];
                let of_type = of_type(types, inst.ty).filter(|_| id == Function::ENTRY && inst.op == Op::Parameter);
                let arriving = self.arriving(function, flow, id, at, pass).or(of_type).unwrap_or(Interval::ANY);
                let range = match pass {
                    Pass::Widening if is_header => widened(self.ranges[parameter], arriving),
                    Pass::GivingUp if is_header => Interval::ANY,
                    _ => arriving,
                };
                let range = range.intersection(assumed(parameter));
                is_changed |= is_header && (pass == Pass::First || range != self.ranges[parameter]);
                (self.unchecked[parameter], self.ranges[parameter]) = (arriving, range);
            }
            for (position, &value) in block.insts.iter().enumerate() {
                let (unchecked, range) = self.instruction(function, types, value, (id, position));
                (self.unchecked[value], self.ranges[value]) = (unchecked, range.intersection(assumed(value)));
            }
        }
        is_changed
    }

    /// What the edges into a block give one of its parameters. The first pass leaves out those that lead back.
    fn arriving(&self, function: &Function, flow: &Flow, block: BlockId, at: usize, pass: Pass) -> Option<Interval> {
        let sources = flow.sources(block).filter(|&from| pass != Pass::First || flow.rank[from] < flow.rank[block]);
        let arguments = sources.flat_map(|from| {
            let edges = function.blocks[from].exit.edges().into_iter().filter(move |edge| edge.block == block);
            edges.map(move |edge| self.at_point(edge.args[at], (from, usize::MAX)))
        });
        arguments.reduce(Interval::union)
    }

    /// The result before the instruction's check or wrapping, and after.
    fn instruction(&self, function: &Function, types: &Types, value: Value, point: Point) -> (Interval, Interval) {
        use Binary::*;
        let inst = &function.insts[value];
        let operand = |at: usize| self.at_point(inst.args[at], point);
        let range = match inst.op {
            _ if inst.ty.is_float() || inst.op.gives_address() => Interval::ANY,
            Op::Constant(word) => Interval::only(word as i64),
            Op::Length => LENGTHS,
            Op::Load => of_type(types, inst.ty).unwrap_or(Interval::ANY),
            Op::Unary(Unary::Reinterpret) => operand(0),
            Op::Select => operand(1).union(operand(2)),
            Op::CheckRow(_) => Interval::new(0, operand(0).high.min(operand(1).high - 1).max(0)),
            Op::Unary(operation) => {
                let unchecked = Interval::of_unary(operation, operand(0));
                return (unchecked, unchecked.intersection(Interval::allowed_by(operation)));
            }
            Op::Binary(operation) => {
                let unchecked = Interval::of_binary(operation, operand(0), operand(1));
                let wraps = matches!(operation, WrapAdd | WrapSubtract | WrapMultiply | ShiftLeft);
                let has_wrapped = wraps && !unchecked.is_within(Interval::ANY);
                return (unchecked, if has_wrapped { Interval::ANY } else { unchecked.intersection(Interval::ANY) });
            }
            _ => Interval::ANY,
        };
        (range, range)
    }
}

fn widened(old: Interval, new: Interval) -> Interval {
    let low = match new.low {
        low if low >= old.low => old.low,
        0.. => 0,
        _ => Interval::ANY.low,
    };
    Interval::new(low, if new.high > old.high { Interval::ANY.high } else { old.high })
}

/// What a place of a type can hold, if that is not every int.
fn of_type(types: &Types, ty: TypeId) -> Option<Interval> {
    Some(match types[ty] {
        Type::Bool => Interval::BOOL,
        Type::Char | Type::Uint8 => Interval::unsigned(8),
        Type::Int8 => Interval::signed(8),
        Type::Int16 => Interval::signed(16),
        Type::Uint16 => Interval::unsigned(16),
        Type::Int32 => Interval::signed(32),
        Type::Uint32 => Interval::unsigned(32),
        Type::Enum(id) => {
            // A field that a reload has not initialized yet is 0, whatever the members are.
            types.enums[id]
                .members
                .iter()
                .map(|member| Interval::only(member.1))
                .fold(Interval::only(0), Interval::union)
        }
        _ => return None,
    })
}
