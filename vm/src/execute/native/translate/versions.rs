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
use abreast_compiler::ir::{self, BlockId};
use abreast_compiler::loops::Counted;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, StackSlotData, StackSlotKind, Value};

use super::Translator;
use super::guard::{Rounds, block_arguments};
use super::values::{is_derived, source_of};
use crate::execute::native::glue::TRUSTED;

impl Translator<'_, '_> {
    /// Plans the function's loops. What one of them makes and later code uses will then be made in two places.
    pub(super) fn plan_versions(&mut self, mut versions: Vec<Version>) {
        let function = self.function;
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
        let entry = self.block(header);
        let [guard, plain, retry] = [(); 3].map(|()| self.block_like(header));
        (self.current, self.is_cold) = (header, self.odds.is_cold(header));
        let arguments = self.enter(entry, header);
        self.reset_failures();
        self.jump(guard, &arguments);

        let (arguments, refusal) = (self.enter(guard, header), self.cold_block());
        let (fast, rounds) = self.guard(version, &arguments, plain, refusal);
        self.fast = Some(fast);
        let outside: Vec<_> = version.blocks.iter().map(|&id| self.blocks[id].take()).collect();
        match (&version.counted, rounds) {
            (Some(counted), Some(rounds)) if version.is_quiet => {
                let arguments = self.strip(version, counted, &rounds, &arguments);
                self.reset_failures();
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
        let (arguments, failures) = (self.enter(retry, header), self.failures());
        let before = self.read(failures, 0);
        let after = self.ins().iadd_imm_s(before, 1);
        self.ins().store(TRUSTED, after, failures, 0);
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

    /// Only innermost loops have guards, so one count serves them all. It is rarely read, and so gets no register.
    fn failures(&mut self) -> Value {
        let word = StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3);
        let slot = *self.failures.get_or_insert_with(|| self.builder.create_sized_stack_slot(word));
        self.ins().stack_addr(I64, slot, 0)
    }

    fn reset_failures(&mut self) {
        let (zero, failures) = (self.constant(0), self.failures());
        self.ins().store(TRUSTED, zero, failures, 0);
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
