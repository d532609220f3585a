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
use abreast_compiler::loops::{Counted, Test};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use cranelift_frontend::Variable;
use hashbrown::{HashMap, HashSet};

use super::Translator;
use super::values::{is_derived, source_of};
use crate::native::glue::{TRUSTED, field};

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
}

/// The rounds that the guard has let through.
struct Rounds {
    /// The counter's first and last value.
    first: Value,
    last: Value,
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
                self.copy_blocks(version, top, |_| {});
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
        let (waits, arguments) = (self.ins().band(before, after), block_arguments(&arguments));
        self.ins().brif(waits, plain, &arguments, guard, &arguments);
        self.back_edges.insert(header, retry);
        self.write_block(header, plain, |_| {});
    }

    /// Goes on in a block that has the header's parameters, and gives those.
    fn enter(&mut self, block: Block, header: BlockId) -> Vec<Value> {
        self.builder.switch_to_block(block);
        self.builder.block_params(block)[..self.function.blocks[header].parameters.len()].to_vec()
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
        let arrays = insts().filter(|&value| matches!(function.insts[value].op, Op::Element { .. }));
        for element in arrays.filter(|element| !fast.done.contains(element)) {
            let array = function.insts[element].args[0];
            if fast.done.contains(&array) && self.types.element_of(function.insts[array].ty).is_some() {
                fast.extents.entry(array).or_insert_with(|| self.extent(element));
            }
        }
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
            for end in [rounds.first, rounds.last] {
                self.define(counted.counter, end);
                for &value in &version.tried {
                    self.translate(value);
                }
            }
        }
        let in_header = &function.blocks[version.blocks[0]].insts;
        fast.checked.extend(version.tried.iter().filter(|value| !in_header.contains(value)));
        (self.refusal, self.is_trying) = (None, false);
        (fast, rounds)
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
        let (distance, stride) =
            (self.ins().iadd_imm_s(distance, -gap), self.constant(counted.step.unsigned_abs() as i64));
        let mut steps = self.ins().udiv(distance, stride);
        if is_strip {
            let fuel = self.builder.use_var(self.fuel);
            let spare = self.ins().iadd_imm_s(fuel, -1);
            let is_due = self.is_negative(spare);
            self.leave_with_if(is_due, plain, arguments);
            steps = self.ins().umin(steps, spare);
        }
        let travelled = self.ins().imul_imm_s(steps, counted.step);
        let last = self.ins().iadd(first, travelled);
        if !is_strip {
            // A counter that wraps around would pass the loop's own test again.
            let beyond = self.ins().iadd_imm_s(last, counted.step);
            let wraps = self.ins().icmp(
                if counted.step > 0 { IntCC::SignedLessThan } else { IntCC::SignedGreaterThan },
                beyond,
                last,
            );
            self.leave_with_if(wraps, plain, arguments);
        }
        Rounds { first, last, count: self.ins().iadd_imm_s(steps, 1) }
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
        let (top, again, stop) =
            (self.block(header), self.block_like(header), self.ins().iadd_imm_s(rounds.last, counted.step));
        self.jump(top, arguments);
        // An early exit pays for the rounds so far. Cranelift works that out only where it is used.
        self.copy_blocks(version, again, |translator| {
            let counter = translator.get(counted.counter, I64);
            let (low, high) = if counted.step > 0 { (rounds.first, counter) } else { (counter, rounds.first) };
            let distance = translator.ins().isub(high, low);
            let done = translator
                .ins()
                .ushr_imm_u(distance, i64::from((counted.step.unsigned_abs().next_power_of_two().ilog2()).min(63)));
            let left = translator.ins().isub(fuel, done);
            translator.builder.def_var(translator.fuel, left);
        });
        let (arguments, after) = (self.enter(again, header), self.new_block());
        let counter = arguments[self.counter_position(counted)];
        let goes_on = self.ins().icmp(IntCC::NotEqual, counter, stop);
        self.ins().brif(goes_on, top, &block_arguments(&arguments), after, &[]);
        self.builder.switch_to_block(after);
        let left = self.ins().isub(fuel, rounds.count);
        self.builder.def_var(self.fuel, left);
        arguments
    }

    /// Writes the fast copy's blocks. Each round begins with `start`, and ends by going to `again`.
    fn copy_blocks(&mut self, version: &Version, again: Block, start: impl FnOnce(&mut Self)) {
        let (header, top) = (version.blocks[0], self.block(version.blocks[0]));
        self.back_edges.insert(header, again);
        self.write_block(header, top, start);
        for &id in &version.blocks[1..] {
            let block = self.block(id);
            self.write_block(id, block, |_| {});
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
