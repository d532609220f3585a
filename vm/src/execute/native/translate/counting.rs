//! The fast paths of copying and dropping blocks: a count changes, or a block that holds nothing is freed.

use abreast_compiler::ir::{self, Op};
use abreast_compiler::types::TypeId;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, Block, InstBuilder, Value};

use super::Translator;
use super::runtime_calls::Frequency;
use crate::execute::native::columns::{Column, Counted};
use crate::execute::native::glue::{TRUSTED, field};
use crate::memory::offsets::{COUNT, PINS};
use crate::value::Sharing;

impl Translator<'_, '_> {
    pub(super) fn unshare(&mut self, value: ir::Value) -> Value {
        let address = self.operand(value, 0);
        if self.changes_sole_array(value) {
            return self.read(address, 0);
        }
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            translator.unique_block(address, ways.slow)
        })
    }

    /// The block at an address, if nothing else holds it.
    pub(super) fn unique_block(&mut self, address: Value, slow: Block) -> Value {
        let block = self.read(address, 0);
        let count = self.count(block);
        self.leave_unless_equal(count, 1, slow);
        block
    }

    /// What another thread did before it let go of the block must be over for whoever finds a count of 1.
    pub(super) fn count(&mut self, block: Value) -> Value {
        if cfg!(target_arch = "x86_64") || self.executable.regions.is_empty() {
            return self.read(block, COUNT);
        }
        let address = self.ins().iadd_imm_s(block, i64::from(COUNT));
        self.ins().atomic_load(I64, TRUSTED, address)
    }

    pub(super) fn leave_if_pinned(&mut self, block: Value, slow: Block) {
        let pins = self.ins().load(I32, TRUSTED, block, PINS);
        self.leave_if(pins, slow);
    }

    /// Whether the value is null or a constant's block, whose count never changes.
    fn is_uncounted(&self, block: ir::Value) -> bool {
        matches!(self.function.insts[block].op, Op::Constant(_) | Op::Text(_) | Op::Empty)
    }

    pub(super) fn plain_counts_above(&mut self) -> Value {
        // Only a parallel loop makes counting any harder.
        if self.executable.regions.is_empty() {
            self.constant(0)
        } else {
            self.read_context(field!(plain_counts_above))
        }
    }

    /// Whether a parallel body may have to put off the release of a block of this type.
    fn is_watched(&self, ty: TypeId) -> bool {
        !self.executable.regions.is_empty() && self.executable.shapes[ty].is_watched
    }

    /// Gives the count that there was before.
    fn add_atomically(&mut self, block: Value, change: i64) -> Value {
        let (address, change) = (self.plus(block, COUNT.into()), self.constant(change));
        self.ins().atomic_rmw(I64, TRUSTED, AtomicRmwOp::Add, address, change)
    }

    pub(super) fn retain(&mut self, value: ir::Value) -> Value {
        let (block, inst) = (self.operand(value, 0), &self.function.insts[value]);
        match self.executable.shapes[inst.ty].sharing {
            _ if self.is_uncounted(inst.args[0]) => block,
            Sharing::Eager | Sharing::Weak => self.perform(value, Frequency::Common),
            sharing => self.with_fast_path(value, Frequency::Rare, |translator, ways| {
                if !translator.types.is_sequence(inst.ty) {
                    let is_null = translator.ins().icmp_imm_u(IntCC::Equal, block, 0);
                    translator.finish_if(is_null, ways, block);
                }
                if sharing == Sharing::Lazy {
                    translator.leave_if_pinned(block, ways.slow);
                }
                translator.add_count(block);
                block
            }),
        }
    }

    pub(super) fn add_count(&mut self, block: Value) {
        let (count, least, done) = (self.read(block, COUNT), self.plain_counts_above(), self.new_block());
        let is_special = self.ins().icmp(IntCC::SignedLessThanOrEqual, count, least);
        self.escape_if(is_special, |translator| {
            let is_constant = translator.is_negative(count);
            translator.leave_if(is_constant, done);
            translator.add_atomically(block, 1);
            translator.jump(done, &[]);
        });
        let more = self.ins().iadd_imm_s(count, 1);
        self.write(block, COUNT, more);
        self.continue_in(done);
    }

    pub(super) fn release(&mut self, value: ir::Value) {
        let (block, inst) = (self.operand(value, 0), &self.function.insts[value]);
        match self.executable.shapes[inst.ty].sharing {
            _ if self.is_uncounted(inst.args[0]) => {}
            _ if self.odds.is_cleanup(self.current) => _ = self.perform(value, Frequency::Rare),
            Sharing::Weak => _ = self.perform(value, Frequency::Common),
            _ => self.release_block(block, inst.ty),
        }
    }

    /// Drops a block that is not a weak handle's.
    pub(super) fn release_block(&mut self, block: Value, ty: TypeId) {
        let (slow, done) = (self.cold_block(), self.new_block());
        if !self.types.is_sequence(ty) {
            self.leave_if_equal(block, 0, done);
        }
        let is_freed_here = self.may_be_flat(ty) && !self.is_watched(ty);
        let last = if is_freed_here { self.new_block() } else { slow };
        self.drop_count(block, ty, last, done);
        if is_freed_here {
            self.builder.switch_to_block(last);
            self.free(block, ty, slow);
            self.jump(done, &[]);
        }
        self.aside(slow, |translator| {
            translator.request(Op::Release, ty, &[block], Frequency::Common);
            translator.jump(done, &[]);
        });
        self.builder.switch_to_block(done);
    }

    /// Takes one off a count and goes to `done`. It goes to `last` instead if the count is 1, or must not change yet.
    fn drop_count(&mut self, block: Value, ty: TypeId, last: Block, done: Block) {
        let count = self.count(block);
        self.leave_if_equal(count, 1, last);
        let (fewer, least) = (self.ins().iadd_imm_s(count, -1), self.plain_counts_above());
        let is_special = self.ins().icmp(IntCC::SignedLessThanOrEqual, fewer, least);
        self.escape_if(is_special, |translator| {
            if translator.executable.regions.is_empty() {
                return translator.jump(done, &[]);
            }
            let is_constant = translator.is_negative(count);
            translator.leave_if(is_constant, done);
            if !translator.is_watched(ty) {
                let before = translator.add_atomically(block, -1);
                translator.leave_unless_equal(before, 1, done);
                // The other threads have let go meanwhile, so this one has the only count.
                translator.write(block, COUNT, before);
            }
            translator.jump(last, &[]);
        });
        self.write(block, COUNT, fewer);
        self.jump(done, &[]);
    }

    /// Exchanges two blocks that no reference leads into, as `swap` does. For a replacement, it drops the old one.
    pub(super) fn exchange(&mut self, value: ir::Value) -> Value {
        let inst = &self.function.insts[value];
        if !self.types.is_sequence(inst.ty) {
            return self.perform(value, Frequency::Common);
        }
        self.with_fast_path(value, Frequency::Rare, |translator, ways| {
            let [one, other] = [0, 1].map(|at| translator.operand(value, at));
            let [old, new] = [one, other].map(|address| translator.read(address, 0));
            translator.leave_if_pinned(old, ways.slow);
            translator.leave_if_pinned(new, ways.slow);
            translator.write(one, 0, new);
            match inst.op {
                Op::Replace => translator.release_block(old, inst.ty),
                _ => translator.write(other, 0, old),
            }
            translator.constant(0)
        })
    }

    /// Goes to `done` if a `var` with this tag holds a scalar, and to `slow` unless it holds a block that copies share.
    pub(super) fn expect_shared(&mut self, tag: Value, done: Block, slow: Block) {
        let counted = self.look_up(Column::Counted, tag);
        let is_unusual = self.ins().icmp_imm_u(IntCC::NotEqual, counted, Counted::Shared as i64);
        self.escape_if(is_unusual, |translator| {
            translator.leave_if_equal(counted, Counted::Never as i64, done);
            translator.jump(slow, &[]);
        });
    }

    fn holds_no_number(&mut self, tag: Value) -> Value {
        self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, tag, i64::from(TypeId::UINT8.0))
    }

    /// Goes to `done` if a `var` with this tag holds a number.
    fn leave_if_number(&mut self, tag: Value, done: Block) {
        let (is_other, other) = (self.holds_no_number(tag), self.new_block());
        self.ins().brif(is_other, other, &[], done, &[]);
        self.builder.switch_to_block(other);
    }

    /// Where the `var` is likely to hold a number, all else is left to the machine, which keeps the code short.
    pub(super) fn retain_var(&mut self, value: ir::Value) -> Value {
        let [tag, word] = [0, 1].map(|at| self.operand(value, at));
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            if translator.odds.is_likely_number(translator.function.insts[value].args[0]) {
                let is_other = translator.holds_no_number(tag);
                translator.leave_if(is_other, ways.slow);
                return word;
            }
            let done = translator.new_block();
            translator.leave_if_number(tag, done);
            translator.expect_shared(tag, done, ways.slow);
            translator.leave_if_pinned(word, ways.slow);
            translator.add_count(word);
            translator.continue_in(done);
            word
        })
    }

    pub(super) fn release_var(&mut self, value: ir::Value) {
        let [tag, word] = [0, 1].map(|at| self.operand(value, at));
        if self.odds.is_cleanup(self.current) {
            self.perform(value, Frequency::Rare);
        } else if self.odds.is_likely_number(self.function.insts[value].args[0]) {
            let is_other = self.holds_no_number(tag);
            self.rarely(is_other, |translator| _ = translator.perform(value, Frequency::Occasional));
        } else {
            self.release_held(tag, word);
        }
    }

    /// Drops what a `var` has held.
    pub(super) fn release_held(&mut self, tag: Value, word: Value) {
        let (slow, done) = (self.cold_block(), self.new_block());
        self.leave_if_number(tag, done);
        self.expect_shared(tag, done, slow);
        self.drop_count(word, TypeId::VAR, slow, done);
        self.aside(slow, |translator| {
            translator.request(Op::ReleaseVar, TypeId::VAR, &[tag, word], Frequency::Occasional);
            translator.jump(done, &[]);
        });
        self.builder.switch_to_block(done);
    }
}
