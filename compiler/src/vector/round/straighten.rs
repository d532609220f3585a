//! Takes the bends out of indexes, so that they become lines and their loads are contiguous.
//!
//! `min(x + 1, width - 1)` is `x + 1` except at the edge of a row, and until a row ends, `i / width` stays the same and
//! `i % width` counts up. Each is replaced by its straight form and a row check. That check cuts the kernel's rounds short
//! at the next bend, which is left to scalar code. If bends come often, the check is made exact and the index left alone.

use hashbrown::HashMap;

use super::invariants::invariant_values;
use super::{Cut, Source};
use crate::arith::Binary::{self, *};
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Function, Op, Site, TextId, Value};
use crate::types::TypeId;
use crate::vector::{Assumptions, Kernel};

/// With a smaller constant divisor, too many batches would have a bend in them.
const SHORTEST_ROW: i64 = 128;
/// No sum of two ints below this overflows.
const FAR: i64 = 1 << 61;
/// A kernel never raises, so its checks name no array.
const CHECK: Op = Op::CheckRow(TextId(0));

/// How an int changes from lane to lane, from the simplest to the least known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Course {
    Invariant,
    /// The same in all lanes, as far as its operands tell.
    Uniform,
    /// A line that is made from the loop's counter and invariants alone.
    Line,
    /// Any other line, such as one that an inner loop moves along.
    MovingLine,
    Varying,
}

/// Tells whether any index has changed.
pub(super) fn straighten(cut: &mut Cut<'_>, kernel: &Kernel, assumptions: &Assumptions) -> bool {
    let order = Flow::new(&cut.function).order;
    let in_index = parts_of_indexes(&cut.function, &order);
    let (courses, mut is_changed) = (courses(cut, kernel, &order), false);
    for block in order {
        for value in cut.function.blocks[block].insts.clone() {
            let site = cut.function.insts[value].site;
            if in_index[value] && !assumptions.is_exact(site) {
                is_changed |= Bend { cut, kernel, courses: &courses, block, value, site }.straighten().is_some();
            }
        }
    }
    is_changed
}

fn parts_of_indexes(function: &Function, order: &[BlockId]) -> Table<Value, bool> {
    let mut in_index = Table::filled(function.insts.len(), false);
    for &value in order.iter().flat_map(|&block| &function.blocks[block].insts).rev() {
        let inst = &function.insts[value];
        match inst.op {
            Op::Element { .. } => in_index[inst.args[1]] = true,
            Op::Binary(_) | Op::CheckRow(_) if in_index[value] => {
                inst.args.iter().for_each(|&arg| in_index[arg] = true)
            }
            _ => {}
        }
    }
    in_index
}

fn courses(cut: &Cut<'_>, kernel: &Kernel, order: &[BlockId]) -> Table<Value, Course> {
    let (function, is_invariant) = (&cut.function, invariant_values(cut));
    let mut courses: Table<Value, Course> = is_invariant
        .iter()
        .map(|&is_invariant| if is_invariant { Course::Invariant } else { Course::Uniform })
        .collect();
    for &(parameter, source) in cut.sources.iter().filter(|(parameter, _)| !is_invariant[*parameter]) {
        courses[parameter] = match source {
            Source::Induction(word, _) if word == kernel.counter_word => Course::Line,
            Source::Induction(..) => Course::MovingLine,
            _ => Course::Varying,
        };
    }
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for block in order.iter().map(|&block| &function.blocks[block]) {
            for &value in block.insts.iter().filter(|&&value| !is_invariant[value]) {
                courses[value] = course_of(function, &courses, value);
            }
            for edge in block.exit.edges() {
                for (&parameter, &argument) in function.blocks[edge.block].parameters.iter().zip(&edge.args) {
                    if courses[argument] > Course::Uniform && courses[parameter] != Course::Varying {
                        (courses[parameter], is_changed) = (Course::Varying, true);
                    }
                }
            }
        }
    }
    courses
}

fn course_of(function: &Function, courses: &Table<Value, Course>, value: Value) -> Course {
    let inst = &function.insts[value];
    let operands = || inst.args.iter().map(|&arg| courses[arg]);
    let (least, most) = (operands().min().unwrap_or(Course::Varying), operands().max().unwrap_or(Course::Varying));
    match inst.op {
        _ if most <= Course::Uniform => Course::Uniform,
        Op::Binary(Add | WrapAdd | Subtract | WrapSubtract) if least == Course::Uniform => most.max(Course::MovingLine),
        Op::Binary(Add | WrapAdd | Subtract | WrapSubtract) => most,
        Op::Binary(Multiply | WrapMultiply) if least == Course::Invariant => most,
        Op::CheckRow(_) => courses[inst.args[0]],
        _ => Course::Varying,
    }
}

/// An instruction that may be a bend. New instructions go just before it.
struct Bend<'b, 'c> {
    cut: &'b mut Cut<'c>,
    kernel: &'b Kernel,
    courses: &'b Table<Value, Course>,
    block: BlockId,
    value: Value,
    site: Site,
}

impl Bend<'_, '_> {
    fn straighten(&mut self) -> Option<()> {
        let function = &self.cut.function;
        let (Op::Binary(operation), &[mut line, mut other]) =
            (function.insts[self.value].op, &function.insts[self.value].args[..])
        else {
            return None;
        };
        if operation.commutes() && self.courses[other] > self.courses[line] {
            (line, other) = (other, line);
        }
        let (course, constant) = (self.courses[line], function.constant(other).map(|word| word as i64));
        if self.courses[other] != Course::Invariant || !matches!(course, Course::Line | Course::MovingLine) {
            return None;
        }
        let straight = match operation {
            Min => {
                let limit = self.clamp(other, -1, FAR);
                let length = self.with(WrapAdd, limit, 1);
                self.insert(CHECK, &[line, length])
            }
            Max => {
                let limit = constant.filter(|limit| (0..FAR).contains(limit))?;
                let (offset, far) = (self.with(WrapSubtract, line, limit), self.constant(FAR));
                let offset = self.insert(CHECK, &[offset, far]);
                self.with(WrapAdd, offset, limit)
            }
            _ if course != Course::Line => return None,
            Divide | Remainder if constant.is_none_or(|divisor| divisor >= SHORTEST_ROW) => {
                self.split(line, other)[usize::from(operation == Remainder)]
            }
            ShiftRight | ShiftRightLogical | And => {
                let length = if operation == And { constant?.checked_add(1)? } else { 1 << constant?.clamp(0, 62) };
                if !(SHORTEST_ROW..FAR).contains(&length) || length.count_ones() != 1 {
                    return None;
                }
                let length = self.constant(length);
                self.split(line, length)[usize::from(operation == And)]
            }
            _ => return None,
        };
        let zero = self.constant(0);
        let inst = &mut self.cut.function.insts[self.value];
        (inst.op, inst.args) = (Op::Binary(WrapAdd), [straight, zero][..].into());
        Some(())
    }

    /// The row that the first round is in, and the offset in that row. The check fails for anything negative or huge.
    fn split(&mut self, line: Value, length: Value) -> [Value; 2] {
        let (first, length) = (self.first_value(line, &mut HashMap::new()), self.clamp(length, 0, FAR));
        let (first, divisor) = (self.clamp(first, 0, FAR - 1), self.with(Max, length, 1));
        let row = self.insert(Op::Binary(Divide), &[first, divisor]);
        let start = self.insert(Op::Binary(WrapMultiply), &[row, divisor]);
        let offset = self.insert(Op::Binary(WrapSubtract), &[line, start]);
        [row, self.insert(CHECK, &[offset, length])]
    }

    /// What a line is in the kernel's first round.
    fn first_value(&mut self, value: Value, known: &mut HashMap<Value, Value>) -> Value {
        let inst = self.cut.function.insts[value].clone();
        let first = match inst.op {
            _ if let Some(&first) = known.get(&value) => first,
            _ if self.courses.get(value) == Some(&Course::Invariant) => value,
            Op::Binary(operation) => {
                let operands = [0, 1].map(|at| self.first_value(inst.args[at], known));
                let wrapping = match operation {
                    Add => WrapAdd,
                    Subtract => WrapSubtract,
                    Multiply => WrapMultiply,
                    operation => operation,
                };
                self.insert(Op::Binary(wrapping), &operands)
            }
            Op::CheckRow(_) => self.first_value(inst.args[0], known),
            _ => self.cut.first_counter(self.kernel),
        };
        known.insert(value, first);
        first
    }

    fn clamp(&mut self, value: Value, low: i64, high: i64) -> Value {
        let raised = self.with(Max, value, low);
        self.with(Min, raised, high)
    }

    fn with(&mut self, operation: Binary, left: Value, right: i64) -> Value {
        let right = self.constant(right);
        self.insert(Op::Binary(operation), &[left, right])
    }

    fn constant(&mut self, int: i64) -> Value {
        self.cut.function.append(Function::ENTRY, Op::Constant(int as u64), &[], TypeId::INT, self.site)
    }

    fn insert(&mut self, op: Op, args: &[Value]) -> Value {
        let new = self.cut.function.make(op, args, TypeId::INT, self.site);
        let insts = &mut self.cut.function.blocks[self.block].insts;
        insts.insert(insts.iter().take_while(|&&value| value != self.value).count(), new);
        new
    }
}

impl Cut<'_> {
    /// The counter's value in the kernel's first round.
    fn first_counter(&mut self, kernel: &Kernel) -> Value {
        let source = Source::Fixed(kernel.counter_word);
        let known = self.sources.iter().find(|known| known.1 == source).map(|known| known.0);
        known.unwrap_or_else(|| self.new_parameter(TypeId::INT, source))
    }
}
