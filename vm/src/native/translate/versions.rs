//! Writes a loop twice, as its [`Version`] plans: a guard and a fast copy, and then the plain loop.
//!
//! ```text
//! guard:  if a check fails, go to plain
//! fast:   rounds with no checks, to the end of the loop, or in a quiet loop, to the end of a strip
//! plain:  one ordinary round, and then the guard again
//! ```
//!
//! A strip has no polls, and no more rounds than there is fuel for, so a poll that is due is made by a plain round, just
//! where the bytecode makes it. A guard that keeps failing is tried again only after 1, 2, 4, 8... plain rounds.

use std::rc::Rc;

use abreast_compiler::Version;
use abreast_compiler::id::Table;
use abreast_compiler::ir::{self, BlockId, Op};
use abreast_compiler::loops::{Counted, Interval, Test};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use cranelift_frontend::Variable;
use hashbrown::{HashMap, HashSet};

use super::Translator;
use super::values::{is_derived, source_of};
use crate::native::glue::{TRUSTED, field};

/// How many floats a loop may keep in registers from round to round before its constants go without.
const FLOAT_REGISTERS: usize = 8;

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
    /// The length and the elements' address of each array that stays the same.
    pub extents: HashMap<ir::Value, (Value, Value)>,
    /// In a strip, where the task's position is kept.
    pub position: Option<Value>,
    pub is_strip: bool,
    /// The loop's own copies of the values that it uses and does not make.
    pub copies: HashMap<ir::Value, Value>,
    /// The blocks that leave a strip early and are yet to be written, each with its edge.
    exits: Vec<(Block, BlockId, BlockId)>,
}

/// The rounds that the guard has let through.
struct Rounds {
    /// The counter's first and last value, and the one after that.
    first: Value,
    last: Value,
    stop: Value,
    count: Value,
}

impl Translator<'_, '_> {
    /// Plans the function's loops. What one of them makes and later code uses will then be made in two places.
    pub(super) fn plan_versions(&mut self) {
        let function = self.function;
        let mut versions = abreast_compiler::versions(&self.executable.program.module, function, &self.flow);
        // After a repeated test, the plain loop runs its header once more.
        versions.retain(|version| {
            let only_reads =
                function.blocks[version.blocks[0]].insts.iter().all(|&value| function.insts[value].op.only_reads());
            only_reads || self.repeated_tests.values().all(|test| test.header != version.blocks[0])
        });
        let mut block_loops = Table::filled(function.blocks.len(), None);
        let mut value_loops = Table::filled(function.insts.len(), None);
        for version in versions {
            for &id in &version.blocks {
                block_loops[id] = Some(version.blocks[0]);
                let block = &function.blocks[id];
                block.parameters.iter().chain(&block.insts).for_each(|&value| value_loops[value] = block_loops[id]);
            }
            self.versions.insert(version.blocks[0], Rc::new(version));
        }
        for (id, block) in function.blocks.entries() {
            let operands = block.insts.iter().flat_map(|&value| function.insts[value].args.iter().copied());
            for source in operands.chain(block.exit.uses()).filter_map(|used| source_of(function, used)) {
                if value_loops[source].is_some() && value_loops[source] != block_loops[id] {
                    self.allow_redefinition(source);
                }
            }
        }
    }

    /// Writes all but the plain loop's own blocks, which come next.
    pub(super) fn fast_version(&mut self, version: &Version) {
        let header = version.blocks[0];
        let (entry, failures) = (self.block(header), self.builder.declare_var(I64));
        let [guard, plain, retry] = [(); 3].map(|()| self.block_like(header));
        (self.current, self.is_cold) = (header, self.odds.is_cold(header));
        let arguments = self.enter(entry, header);
        self.reset(failures);
        self.jump(guard, &arguments);

        let (arguments, refusal) = (self.enter(guard, header), self.cold_block());
        let (fast, rounds) = self.guard(version, &arguments, plain, refusal);
        self.fast = Some(fast);
        let outside: Vec<_> = version.blocks.iter().map(|&id| self.blocks[id].take()).collect();
        match (&version.counted, rounds) {
            (Some(counted), Some(rounds)) if version.is_quiet => {
                let arguments = self.strip(version, counted, &rounds, &arguments);
                self.reset(failures);
                self.jump(plain, &arguments);
            }
            _ => {
                let top = self.block(header);
                self.jump(top, &arguments);
                self.copy_blocks(version, top);
            }
        }
        self.fast = None;
        for (&id, block) in version.blocks.iter().zip(outside) {
            self.blocks[id] = block;
            self.is_fallback[id] = id != header || !version.is_quiet;
        }
        self.aside(refusal, |translator| translator.jump(plain, &arguments));

        self.builder.set_cold_block(retry);
        let (arguments, before) = (self.enter(retry, header), self.builder.use_var(failures));
        let after = self.ins().iadd_imm_s(before, 1);
        self.builder.def_var(failures, after);
        let waits = self.ins().band(before, after);
        self.is_cold = true;
        self.escape_if(waits, |translator| translator.jump(plain, &arguments));
        self.jump(guard, &arguments);
        self.back_edges.insert(header, retry);
        self.write_block(header, plain);
    }

    /// Goes on in a block that has the parameters of one of the IR's, and gives those.
    fn enter(&mut self, block: Block, like: BlockId) -> Vec<Value> {
        self.builder.switch_to_block(block);
        self.builder.block_params(block)[..self.function.blocks[like].parameters.len()].to_vec()
    }

    fn reset(&mut self, variable: Variable) {
        let zero = self.constant(0);
        self.builder.def_var(variable, zero);
    }

    fn guard(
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
            self.is_trying = true;
            // An index that is a rising counter, and is not negative, need only be tried at its last value.
            let is_natural = counted.step > 0 && self.ranges.of(counted.counter).low >= 0;
            let is_own_index = |value: ir::Value| {
                matches!(function.insts[value].op, Op::Element { .. })
                    && function.insts[value].args[1] == counted.counter
            };
            for (end, is_implied) in [(rounds.first, is_natural), (rounds.last, false)] {
                self.define(counted.counter, end);
                for &value in version.tried.iter().filter(|&&value| !(is_implied && is_own_index(value))) {
                    self.translate(value);
                }
            }
        }
        let in_header = &function.blocks[version.blocks[0]].insts;
        fast.checked.extend(version.tried.iter().filter(|value| !in_header.contains(value)));
        (self.refusal, self.is_trying) = (None, false);
        self.copy_inputs(version, &mut fast);
        (fast, rounds)
    }

    /// Gives the loop a value of its own for each that it uses and does not make. The register allocator then decides
    /// for the loop alone, whatever becomes of the original elsewhere.
    fn copy_inputs(&mut self, version: &Version, fast: &mut Fast) {
        let (function, blocks) = (self.function, version.blocks.iter().map(|&id| &self.function.blocks[id]));
        let made = blocks.flat_map(|block| block.parameters.iter().chain(&block.insts)).copied();
        let made: Vec<_> = made.filter(|value| !fast.done.contains(value)).collect();
        let is_made: HashSet<_> = made.iter().copied().collect();
        for &value in &made {
            let (inst, mut operands) = (&function.insts[value], &function.insts[value].args[..]);
            if version.steady.contains(&value) {
                let array = inst.args[0];
                operands = &operands[1..];
                if !fast.extents.contains_key(&array) {
                    let (length, data) = self.extent(value);
                    fast.extents.insert(array, (self.copy_of(length), self.copy_of(data)));
                }
            }
            for source in operands.iter().filter_map(|&operand| source_of(function, operand)) {
                if !is_made.contains(&source) && !fast.copies.contains_key(&source) {
                    let original = self.get(source, self.parameter_type(source));
                    fast.copies.insert(source, self.copy_of(original));
                }
            }
        }
        // Float constants get what is left of the registers that the loop's own work can spare.
        let operands = made.iter().flat_map(|&value| function.insts[value].args.iter().copied());
        let parameters = function.blocks[version.blocks[0]].parameters.iter();
        let taken = fast.copies.keys().chain(parameters).filter(|&&value| function.is_float(value)).count();
        let mut constants: Vec<_> = operands
            .filter(|&operand| function.is_float(operand) && function.constant(operand).is_some_and(|word| word != 0))
            .collect();
        constants.sort_unstable();
        constants.dedup();
        for &constant in constants.iter().take(FLOAT_REGISTERS.saturating_sub(taken)) {
            let original = self.get(constant, self.parameter_type(constant));
            fast.copies.insert(constant, self.copy_of(original));
        }
    }

    /// Cranelift has no instruction that only copies.
    fn copy_of(&mut self, value: Value) -> Value {
        self.ins().bor(value, value)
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

    fn counter_position(&self, counted: &Counted) -> usize {
        self.function.blocks[counted.header].parameters.iter().take_while(|&&known| known != counted.counter).count()
    }

    /// Writes a loop whose only test is at its end, and goes on after it. Gives the header's arguments there.
    fn strip(&mut self, version: &Version, counted: &Counted, rounds: &Rounds, arguments: &[Value]) -> Vec<Value> {
        let (header, fuel) = (counted.header, self.builder.use_var(self.fuel));
        let (top, again, stop) = (self.block(header), self.block_like(header), rounds.stop);
        self.jump(top, arguments);
        self.copy_blocks(version, again);
        self.strip_exits(counted, rounds.first, top, fuel);
        let (mut arguments, after, at) = (self.enter(again, header), self.new_block(), self.counter_position(counted));
        // The step comes last, so that the counter needs only one register.
        let before = self.builder.block_params(top)[at];
        let counter = self.ins().iadd_imm_s(before, counted.step);
        arguments[at] = counter;
        let goes_on = self.ins().icmp(IntCC::NotEqual, counter, stop);
        self.ins().brif(goes_on, top, &block_arguments(&arguments), after, &[]);
        self.builder.switch_to_block(after);
        let left = self.ins().isub(fuel, rounds.count);
        self.builder.def_var(self.fuel, left);
        arguments
    }

    /// The block through which an edge leaves a strip early, unless it stays inside or leads to a handler.
    pub(super) fn strip_exit(&mut self, to: BlockId) -> Option<Block> {
        self.fast.as_ref().filter(|fast| fast.is_strip && !fast.body.contains(&to) && self.handler != Some(to))?;
        let block = self.block_like(to);
        self.fast.as_mut()?.exits.push((block, self.current, to));
        Some(block)
    }

    /// Each takes the rounds so far from the `fuel` that there was before the strip.
    fn strip_exits(&mut self, counted: &Counted, first: Value, top: Block, fuel: Value) {
        let counter = self.builder.block_params(top)[self.counter_position(counted)];
        let (low, high) = if counted.step > 0 { (first, counter) } else { (counter, first) };
        let bits = counted.step.unsigned_abs().next_power_of_two().ilog2();
        for (block, from, to) in self.fast.take().map(|fast| fast.exits).unwrap_or_default() {
            self.current = from;
            let (arguments, distance) = (self.enter(block, to), self.ins().isub(high, low));
            let done = self.ins().ushr_imm_u(distance, i64::from(bits));
            let left = self.ins().isub(fuel, done);
            self.builder.def_var(self.fuel, left);
            let target = self.way_into(to);
            self.jump(target, &arguments);
            self.write_entrances();
        }
    }

    /// Writes the fast copy's blocks. Each round ends by going to `again`.
    fn copy_blocks(&mut self, version: &Version, again: Block) {
        let header = version.blocks[0];
        self.back_edges.insert(header, again);
        for &id in &version.blocks {
            let block = self.block(id);
            self.write_block(id, block);
        }
        self.is_cold = self.odds.is_cold(header);
    }

    pub(super) fn is_in_strip(&self) -> bool {
        self.fast.as_ref().is_some_and(|fast| fast.is_strip)
    }

    pub(super) fn is_done(&self, value: ir::Value) -> bool {
        is_derived(self.function.insts[value].op) || self.fast.as_ref().is_some_and(|fast| fast.done.contains(&value))
    }
}

fn block_arguments(values: &[Value]) -> Vec<BlockArg> {
    values.iter().copied().map(BlockArg::Value).collect()
}
