//! The fast paths of copying and dropping blocks: those in which a count changes, and nothing else happens.

use abreast_compiler::ir::{self, Op};
use abreast_compiler::types::TypeId;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Value};

use super::Translator;
use super::runtime_calls::{Frequency, Ways};
use crate::execute::native::glue::{TRUSTED, field};
use crate::memory::offsets::{COUNT, PINS};
use crate::value::Sharing;

impl Translator<'_, '_> {
    pub(super) fn unshare(&mut self, value: ir::Value) -> Value {
        let address = self.operand(value, 0);
        self.with_fast_path(value, Frequency::Rare, |translator, ways| translator.unique_block(address, ways))
    }

    /// The block at an address, if nothing else holds it.
    pub(super) fn unique_block(&mut self, address: Value, ways: Ways) -> Value {
        let block = self.read(address, 0);
        let count = self.count(block);
        let is_shared = self.ins().icmp_imm_s(IntCC::NotEqual, count, 1);
        self.leave_if(is_shared, ways.slow);
        block
    }

    /// What another thread did before it let go of the block must be over for whoever finds a count of 1.
    fn count(&mut self, block: Value) -> Value {
        if cfg!(target_arch = "x86_64") || self.executable.regions.is_empty() {
            return self.read(block, COUNT);
        }
        let address = self.ins().iadd_imm_s(block, i64::from(COUNT));
        self.ins().atomic_load(I64, TRUSTED, address)
    }

    pub(super) fn leave_if_pinned(&mut self, block: Value, ways: Ways) {
        let pins = self.ins().load(I32, TRUSTED, block, PINS);
        self.leave_if(pins, ways.slow);
    }

    /// Whether the instruction's operand is null or a constant, whose count never changes.
    fn is_uncounted(&self, value: ir::Value) -> bool {
        let block = self.function.insts[value].args[0];
        matches!(self.function.insts[block].op, Op::Constant(_) | Op::Text(_) | Op::Empty)
    }

    fn finish_if_null(&mut self, block: Value, ways: Ways) {
        let is_null = self.ins().icmp_imm_u(IntCC::Equal, block, 0);
        self.finish_if(is_null, ways, block);
    }

    fn plain_counts_above(&mut self) -> Value {
        // Only a parallel loop makes counting any harder.
        if self.executable.regions.is_empty() {
            self.constant(0)
        } else {
            self.read_context(field!(plain_counts_above))
        }
    }

    pub(super) fn retain(&mut self, value: ir::Value) -> Value {
        let (block, sharing) = (self.operand(value, 0), self.executable.shapes[self.function.insts[value].ty].sharing);
        match sharing {
            _ if self.is_uncounted(value) => block,
            Sharing::Eager | Sharing::Weak => self.perform(value, Frequency::Common),
            Sharing::Lazy | Sharing::Handle => self.with_fast_path(value, Frequency::Rare, |translator, ways| {
                translator.finish_if_null(block, ways);
                if sharing == Sharing::Lazy {
                    translator.leave_if_pinned(block, ways);
                }
                translator.add_count(block, ways);
                block
            }),
        }
    }

    fn add_count(&mut self, block: Value, ways: Ways) {
        let (count, least) = (self.read(block, COUNT), self.plain_counts_above());
        let is_special = self.ins().icmp(IntCC::SignedLessThanOrEqual, count, least);
        self.escape_if(is_special, |translator| {
            let is_constant = translator.is_negative(count);
            translator.finish_if(is_constant, ways, block);
            let (address, one) = (translator.ins().iadd_imm_s(block, i64::from(COUNT)), translator.constant(1));
            translator.ins().atomic_rmw(I64, TRUSTED, AtomicRmwOp::Add, address, one);
            translator.jump(ways.done, &[block]);
        });
        let more = self.ins().iadd_imm_s(count, 1);
        self.ins().store(TRUSTED, more, block, COUNT);
    }

    pub(super) fn release(&mut self, value: ir::Value) {
        let (block, sharing) = (self.operand(value, 0), self.executable.shapes[self.function.insts[value].ty].sharing);
        match sharing {
            _ if self.is_uncounted(value) => {}
            Sharing::Weak => _ = self.perform(value, Frequency::Common),
            _ => {
                self.with_fast_path(value, Frequency::Common, |translator, ways| {
                    translator.finish_if_null(block, ways);
                    translator.drop_count(block, ways);
                    block
                });
            }
        }
    }

    fn drop_count(&mut self, block: Value, ways: Ways) {
        let (count, least) = (self.read(block, COUNT), self.plain_counts_above());
        let fewer = self.ins().iadd_imm_s(count, -1);
        let is_special = self.ins().icmp(IntCC::SignedLessThanOrEqual, fewer, least);
        self.escape_if(is_special, |translator| {
            let is_constant = translator.is_negative(count);
            translator.finish_if(is_constant, ways, block);
            translator.jump(ways.slow, &[]);
        });
        self.ins().store(TRUSTED, fewer, block, COUNT);
    }

    /// Copying or dropping a `var` that holds a number does nothing.
    pub(super) fn count_var(&mut self, value: ir::Value) -> Value {
        let (held, word) = (self.operand(value, 0), self.operand(value, 1));
        self.with_fast_path(value, Frequency::Rare, |translator, ways| {
            let is_other = translator.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, held, i64::from(TypeId::UINT8.0));
            translator.leave_if(is_other, ways.slow);
            word
        })
    }
}
