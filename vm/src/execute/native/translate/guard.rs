//! The guard before a loop's fast copy: the work that it does for the loop, and the checks that it makes for it.
//!
//! Its instructions are translated as any others are, but that each check leads to the plain loop instead of raising.

use abreast_compiler::Version;
use abreast_compiler::ir::{self, BlockId, Op};
use abreast_compiler::loops::{Counted, Interval, Test};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use cranelift_frontend::Variable;
use hashbrown::{HashMap, HashSet};

use super::Translator;
use crate::execute::native::glue::{TRUSTED, field};

/// What is known inside the fast copy.
#[derive(Default)]
pub struct Fast {
    /// The blocks that are copied.
    pub body: Vec<BlockId>,
    /// The instructions that the guard has done, and those whose checks it has made.
    pub done: HashSet<ir::Value>,
    pub checked: HashSet<ir::Value>,
    /// What is at each address that the loop carries.
    pub carried: HashMap<ir::Value, Variable>,
    /// What a store hands to a load of the next round, for each of the two.
    pub forwarded: HashMap<ir::Value, Variable>,
    /// The length and the elements' address of each array that stays the same.
    pub extents: HashMap<ir::Value, (Value, Value)>,
    /// In a strip, where the task's position is kept.
    pub position: Option<Value>,
    pub is_strip: bool,
    /// The blocks that leave a strip early and are yet to be written, each with its edge.
    pub exits: Vec<(Block, BlockId, BlockId)>,
}

/// What is known while a guard tries a round.
pub struct Tried {
    /// The ranges of the loop's own values. Any other is as it is at the start of the header.
    pub ranges: HashMap<ir::Value, Interval>,
    pub header: BlockId,
}

/// The rounds that the guard has let through.
pub struct Rounds {
    /// The counter's first and last value, and the one after that.
    pub first: Value,
    pub last: Value,
    pub stop: Value,
    pub count: Value,
}

impl Translator<'_, '_> {
    /// `arguments` are the header's. With no rounds to run, control goes to `plain`, and after a failed check to `refusal`.
    pub(super) fn guard(
        &mut self,
        version: &Version,
        arguments: &[Value],
        plain: Block,
        refusal: Block,
    ) -> (Fast, Option<Rounds>) {
        let function = self.function;
        let mut fast = Fast { body: version.blocks.clone(), is_strip: version.is_quiet, ..Fast::default() };
        self.refusal = Some(refusal);
        for &value in &version.invariant {
            self.translate(value);
        }
        fast.done.extend(&version.invariant);
        let rounds = version.counted.as_ref().map(|counted| self.rounds(counted, version.is_quiet, arguments, plain));
        let insts = || version.blocks.iter().flat_map(|&id| function.blocks[id].insts.iter().copied());
        for &load in &version.carried {
            let (variable, word) = (self.builder.declare_var(self.parameter_type(load)), self.load(load));
            self.builder.def_var(variable, word);
            fast.carried.insert(function.insts[load].args[0], variable);
        }
        if version.is_quiet && insts().any(|value| function.insts[value].op == Op::Advance) {
            let flag = self.read_context(field!(is_interrupted));
            let is_interrupted = self.ins().uload8(I64, TRUSTED, flag, 0);
            self.leave_if(is_interrupted, refusal);
            fast.position = Some(self.read_context(field!(position)));
        }
        if let (Some(counted), Some(rounds)) = (&version.counted, &rounds) {
            // The first round is tried second, since the forwarded loads are of its values.
            self.try_round(version, counted, rounds.last, &version.implied.at_last);
            self.try_round(version, counted, rounds.first, &version.implied.at_first);
            for forwarded in &version.forwarded {
                let element = function.insts[forwarded.load].args[0];
                self.translate(element);
                let (variable, word) =
                    (self.builder.declare_var(self.parameter_type(forwarded.load)), self.load(forwarded.load));
                self.builder.def_var(variable, word);
                fast.forwarded.extend([(forwarded.load, variable), (forwarded.store, variable)]);
            }
        }
        let in_header = &function.blocks[version.blocks[0]].insts;
        fast.checked.extend(version.tried.iter().filter(|value| !in_header.contains(value)));
        (self.refusal, self.tried) = (None, None);
        self.read_steady_extents(version, &mut fast);
        (fast, rounds)
    }

    /// Makes the checks of the round that has one value of the counter.
    fn try_round(&mut self, version: &Version, counted: &Counted, counter: Value, implied: &[ir::Value]) {
        // The ranges inside the loop rest on tests that have not been made. That goes for the counter's too.
        let mut ranges: HashMap<_, _> = version.invariant.iter().map(|&value| (value, Interval::ANY)).collect();
        let in_header = &self.function.blocks[counted.header].insts;
        ranges.extend(in_header.iter().map(|&value| (value, Interval::ANY)));
        let bound = match self.function.insts[counted.bound].op {
            // A length's range rests on no test, wherever it is read.
            Op::Length => self.ranges.of(counted.bound),
            _ => ranges.get(&counted.bound).copied().unwrap_or_else(|| self.ranges.at(counted.bound, counted.header)),
        };
        ranges.insert(counted.counter, counted.span(self.ranges.of(counted.counter), bound));
        self.tried = Some(Tried { ranges, header: counted.header });
        self.define(counted.counter, counter);
        for &value in version.tried.iter().filter(|value| !implied.contains(value)) {
            self.translate(value);
            let range = match self.function.insts[value].op {
                Op::Binary(operation) => {
                    Interval::of_binary(operation, self.operand_range(value, 0), self.operand_range(value, 1))
                }
                _ => Interval::ANY,
            };
            if let Some(tried) = &mut self.tried {
                tried.ranges.insert(value, if range.is_within(Interval::ANY) { range } else { Interval::ANY });
            }
        }
    }

    fn read_steady_extents(&mut self, version: &Version, fast: &mut Fast) {
        for &element in &version.steady {
            fast.extents.entry(self.function.insts[element].args[0]).or_insert_with(|| self.extent(element));
        }
    }

    /// Leaves for the plain loop if there are none.
    fn rounds(&mut self, counted: &Counted, is_strip: bool, arguments: &[Value], plain: Block) -> Rounds {
        let (first, bound) = (arguments[self.counter_position(counted)], self.get(counted.bound, I64));
        let (low, high) = if counted.step > 0 { (first, bound) } else { (bound, first) };
        let gap = i64::from(counted.test != Test::BelowOrAt);
        let is_over = self.ins().icmp(
            if gap == 0 { IntCC::SignedGreaterThan } else { IntCC::SignedGreaterThanOrEqual },
            low,
            high,
        );
        self.leave_with_if(is_over, plain, arguments);
        let distance = self.ins().isub(high, low);
        let (distance, stride) = (self.plus(distance, -gap), counted.step.unsigned_abs());
        let steps = match stride.is_power_of_two() {
            true => self.quotient(distance, Interval::unsigned(64), stride),
            false => self.ins().udiv_imm_u(distance, stride as i64),
        };
        let mut count = self.plus(steps, 1);
        if is_strip {
            let (fuel, long, fitted) = (self.builder.use_var(self.fuel), self.cold_block(), self.new_block());
            let is_long = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, steps, fuel);
            self.ins().brif(is_long, long, &[], fitted, &block_arguments(&[count]));
            self.aside(long, |translator| {
                let is_due = translator.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, fuel, 0);
                translator.escape_if(is_due, |translator| translator.jump(plain, arguments));
                translator.jump(fitted, &[fuel]);
            });
            self.builder.switch_to_block(fitted);
            count = self.builder.append_block_param(fitted, I64);
        }
        let travelled = self.times(count, counted.step);
        let stop = self.ins().iadd(first, travelled);
        let last = self.plus(stop, counted.step.wrapping_neg());
        if !is_strip {
            // A counter that wraps around would pass the loop's own test again.
            let wraps = self.ins().icmp(
                if counted.step > 0 { IntCC::SignedLessThan } else { IntCC::SignedGreaterThan },
                stop,
                last,
            );
            self.leave_with_if(wraps, plain, arguments);
        }
        Rounds { first, last, stop, count }
    }

    fn leave_with_if(&mut self, condition: Value, target: Block, arguments: &[Value]) {
        let next = self.new_block();
        self.ins().brif(condition, target, &block_arguments(arguments), next, &[]);
        self.builder.switch_to_block(next);
    }

    pub(super) fn counter_position(&self, counted: &Counted) -> usize {
        self.function.blocks[counted.header].parameters.iter().take_while(|&&known| known != counted.counter).count()
    }
}

pub fn block_arguments(values: &[Value]) -> Vec<BlockArg> {
    values.iter().copied().map(BlockArg::Value).collect()
}
