//! The steps into a `var`, and the conversions to and from one.
//!
//! The whole program is known, so each step reads what it needs to know of a type from a [`Column`]. That serves as an
//! inline cache that has every type already. Steps that pin, errors and rare types are left to the machine.

use abreast_compiler::ir::{self, Access, DispatchId, Op};
use abreast_compiler::types::{OBJECT_HEADER_SIZE, Type, TypeId, VAR_PAYLOAD};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use super::allocation::MOST_WORDS;
use super::runtime_calls::Frequency;
use super::text::Short;
use crate::execute::native::columns::{Column, Copied, Holder};
use crate::execute::native::glue::{TRUSTED, field};
use crate::memory::offsets::{DATA, EXTRA, LENGTH};
use crate::value::{MapLayout, Sharing};

const WORD: i32 = VAR_PAYLOAD as i32;

/// An address, and the id of the type that is there.
#[derive(Clone, Copy)]
struct Wide {
    address: Value,
    ty: Value,
}

impl Translator<'_, '_> {
    fn type_id(&mut self, ty: TypeId) -> Value {
        self.constant(ty.0.into())
    }

    fn expect_type(&mut self, id: Value, ty: TypeId, otherwise: Block) {
        self.leave_unless_equal(id, ty.0.into(), otherwise);
    }

    fn write_var(&mut self, var: Value, tag: Value, word: Value) {
        self.write(var, 0, tag);
        self.write(var, WORD, word);
    }

    /// A block at which wide places meet.
    fn wide_block(&mut self) -> (Block, Wide) {
        let block = self.new_block();
        let [address, ty] = [(); 2].map(|()| self.builder.append_block_param(block, I64));
        (block, Wide { address, ty })
    }

    /// The wide place in two of an instruction's operands, or if that is a `var`, its word with the type that it holds.
    fn inside(&mut self, value: ir::Value, at: usize) -> Wide {
        let [address, ty] = [at, at + 1].map(|at| self.operand(value, at));
        let word_of = |translator: &mut Self| Wide {
            address: translator.plus(address, WORD.into()),
            ty: translator.read(address, 0),
        };
        match self.function.constant(self.function.insts[value].args[at + 1]) {
            Some(id) if id == u64::from(TypeId::VAR.0) => word_of(self),
            Some(_) => Wide { address, ty },
            None => {
                let ((joined, inside), in_var) = (self.wide_block(), self.new_block());
                let is_other = self.ins().icmp_imm_u(IntCC::NotEqual, ty, i64::from(TypeId::VAR.0));
                self.ins().brif(is_other, joined, &[address.into(), ty.into()], in_var, &[]);
                self.builder.switch_to_block(in_var);
                let word = word_of(self);
                self.jump(joined, &[word.address, word.ty]);
                self.builder.switch_to_block(joined);
                inside
            }
        }
    }

    /// What is at the instruction's wide place, seen through a `var`, a box and a handle. With no `access`, only the
    /// type will be used.
    fn unwrapped(&mut self, value: ir::Value, access: Option<Access>, slow: Block) -> Wide {
        let (inside, outer) = (self.inside(value, 0), self.operand(value, 1));
        let ((joined, unwrapped), held) = (self.wide_block(), self.new_block());
        // A flat instance has a box only in a `var`.
        let holder = self.look_up(Column::Holder, inside.ty);
        let is_in_var = self.ins().icmp_imm_u(IntCC::Equal, outer, i64::from(TypeId::VAR.0));
        let (is_in_var, flat) = (self.ins().uextend(I64, is_in_var), Holder::BoxInVar as i64);
        let rank = self.ins().iadd(holder, is_in_var);
        let is_bare = self.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, rank, flat);
        self.ins().brif(is_bare, joined, &[inside.address.into(), inside.ty.into()], held, &[]);

        self.builder.switch_to_block(held);
        self.leave_if_equal(holder, Holder::Optional as i64, slow);
        let (block, open) = (self.read(inside.address, 0), self.new_block());
        self.leave_if_equal(block, 0, slow);
        if access.is_some() && !self.executable.regions.is_empty() {
            let is_handle = self.ins().icmp_imm_u(IntCC::Equal, holder, Holder::Handle as i64);
            let (is_handle, is_in_task) = (self.ins().uextend(I64, is_handle), self.read_context(field!(is_in_task)));
            let must_ask = self.ins().band(is_handle, is_in_task);
            self.leave_if(must_ask, slow);
        }
        if access == Some(Access::Write) {
            self.leave_if_equal(holder, Holder::Handle as i64, open);
            let count = self.count(block);
            self.leave_unless_equal(count, 1, slow);
        }
        self.continue_in(open);
        let (payload, own) = (self.plus(block, OBJECT_HEADER_SIZE.into()), self.ins().uload32(TRUSTED, block, EXTRA));
        self.jump(joined, &[payload, own]);
        self.builder.switch_to_block(joined);
        unwrapped
    }

    /// A step whose last operands are the address for a type, a lease and an access.
    fn dynamic_step(&mut self, value: ir::Value, fast: impl FnOnce(&mut Self, Access, Block) -> Wide) -> Value {
        let args = &self.function.insts[value].args;
        let [.., lease, access] = args[..] else { unreachable!("it is a step") };
        let access = match (self.function.constant(lease), self.function.constant(access)) {
            (Some(0), Some(0)) => Access::Read,
            (Some(0), Some(_)) => Access::Write,
            _ => return self.perform(value, Frequency::Common),
        };
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let (found, for_type) = (fast(translator, access, ways.slow), translator.operand(value, args.len() - 3));
            translator.write(for_type, 0, found.ty);
            found.address
        })
    }

    pub(super) fn unwrap(&mut self, value: ir::Value) -> Value {
        self.dynamic_step(value, |translator, access, slow| translator.unwrapped(value, Some(access), slow))
    }

    pub(super) fn unwrapped_type(&mut self, value: ir::Value) -> Value {
        self.with_fast_path(value, Frequency::Rare, |translator, ways| translator.unwrapped(value, None, ways.slow).ty)
    }

    pub(super) fn dynamic_field(&mut self, value: ir::Value) -> Value {
        let Op::Text(name) = self.function.insts[self.function.insts[value].args[2]].op else {
            return self.perform(value, Frequency::Common);
        };
        self.dynamic_step(value, |translator, access, slow| {
            let object = translator.unwrapped(value, Some(access), slow);
            let ty = translator.look_up(Column::FieldType(name, access), object.ty);
            translator.leave_if_equal(ty, 0, slow);
            let offset = translator.look_up(Column::FieldOffset(name), object.ty);
            Wide { address: translator.ins().iadd(object.address, offset), ty }
        })
    }

    pub(super) fn dynamic_index(&mut self, value: ir::Value) -> Value {
        self.dynamic_step(value, |translator, access, slow| {
            let (container, key) = (translator.inside(value, 0), translator.operand(value, 2));
            let (key_tag, key_word) = (translator.read(key, 0), translator.read(key, WORD));
            let (known_tag, known_word) =
                (translator.constant_at(value, 2, 0), translator.constant_at(value, 2, VAR_PAYLOAD));
            let found = translator.new_block();
            let address = translator.builder.append_block_param(found, I64);
            let kinds = [
                (Column::ArrayStride, TypeId::INT),
                (Column::MapStride(TypeId::STRING), TypeId::STRING),
                (Column::MapStride(TypeId::INT), TypeId::INT),
            ];
            for (column, key_type) in kinds {
                let has_other_key = matches!(known_tag, Some(Op::Constant(tag)) if tag != u64::from(key_type.0));
                if has_other_key || translator.types.dynamic.iter().all(|&ty| column.of(translator.executable, ty) == 0)
                {
                    continue;
                }
                let (stride, next_kind) = (translator.look_up(column, container.ty), translator.new_block());
                translator.leave_if_equal(stride, 0, next_kind);
                if !matches!(known_tag, Some(Op::Constant(_))) {
                    translator.expect_type(key_tag, key_type, slow);
                }
                let block = match access {
                    Access::Read => translator.read(container.address, 0),
                    Access::Write => translator.unique_block(container.address, slow),
                };
                let element = if column == Column::ArrayStride {
                    translator.any_element(block, stride, key_word, slow)
                } else {
                    let (key_address, key) = (
                        translator.plus(key, WORD.into()),
                        translator.key_of_word(key_word, key_type, known_word, slow),
                    );
                    let entry = match access {
                        Access::Read => translator.find_entry(block, stride, &key, slow),
                        Access::Write => {
                            let element = translator.look_up(Column::Element, container.ty);
                            let are_vars = translator.ins().icmp_imm_u(IntCC::Equal, element, i64::from(TypeId::VAR.0));
                            let are_vars = translator.ins().uextend(I64, are_vars);
                            translator.find_or_add_entry((block, stride, are_vars), (&key, key_address), slow)
                        }
                    };
                    translator.plus(entry, i64::from(MapLayout::KEY_OFFSET + translator.types.size(key_type)))
                };
                translator.jump(found, &[element]);
                translator.builder.switch_to_block(next_kind);
            }
            // A fast path must be able to end, even if no type takes it.
            let (never, null) = (translator.constant(0), translator.constant(0));
            translator.ins().brif(never, found, &[null.into()], slow, &[]);
            translator.builder.switch_to_block(found);
            Wide { address, ty: translator.look_up(Column::Element, container.ty) }
        })
    }

    fn any_element(&mut self, block: Value, stride: Value, index: Value, outside: Block) -> Value {
        let length = self.read(block, LENGTH);
        let is_outside = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
        self.leave_if(is_outside, outside);
        let (data, distance) = (self.read(block, DATA), self.ins().imul(index, stride));
        self.ins().iadd(data, distance)
    }

    /// Whether a table has a function for a type. If the instruction requires one, it raises otherwise.
    pub(super) fn responds(&mut self, value: ir::Value) -> Value {
        let table = self.function.constant(self.function.insts[value].args[1]).expect("a table is a constant");
        let [ty, number] = [0, 1].map(|at| self.operand(value, at));
        let responds = self.look_up(Column::Responds(DispatchId(table as u32)), ty);
        let is_missing = self.ins().icmp_imm_u(IntCC::Equal, responds, 0);
        self.raise_if(is_missing, value, &[ty, number]);
        responds
    }

    pub(super) fn wrap(&mut self, value: ir::Value) -> Value {
        let (ty, [var, source]) = (self.function.insts[value].ty, [0, 1].map(|at| self.operand(value, at)));
        let (id, size) = (self.type_id(ty), self.types.size(ty));
        match self.types[ty] {
            _ if self.types.is_block(ty) => {
                let (block, null) = (self.read(source, 0), self.type_id(TypeId::NULL));
                let tag = self.ins().select(block, id, null);
                self.write_var(var, tag, block);
                tag
            }
            Type::Object(_) if size <= 8 * MOST_WORDS => {
                self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
                    let block = translator.new_object(ty, ways.slow);
                    let payload = translator.plus(block, OBJECT_HEADER_SIZE.into());
                    translator.move_bytes(payload, source, size);
                    translator.write_var(var, id, block);
                    block
                })
            }
            _ => self.perform(value, Frequency::Common),
        }
    }

    /// Copies a scalar or a shared block into a `var`, or out of one that holds just the type that is wanted.
    pub(super) fn convert(&mut self, value: ir::Value) -> Value {
        let ty = self.function.insts[value].ty;
        let copied = Column::Copied.of(self.executable, ty);
        if ty != TypeId::VAR && copied == Copied::Otherwise as u32 {
            return self.perform(value, Frequency::Common);
        }
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let (result, source) = (translator.operand(value, 0), translator.inside(value, 1));
            if ty != TypeId::VAR {
                translator.expect_type(source.ty, ty, ways.slow);
                if copied == Copied::Block as u32 {
                    translator.share_block_at(source.address, translator.executable.shapes[ty].sharing, ways.slow);
                }
                translator.move_bytes(result, source.address, translator.types.size(ty));
                return translator.constant(0);
            }
            let (copied, [not_word, not_byte, loaded]) =
                (translator.look_up(Column::Copied, source.ty), [(); 3].map(|()| translator.new_block()));
            let word = translator.builder.append_block_param(loaded, I64);
            for (kind, scalar, otherwise) in
                [(Copied::Word, TypeId::INT, not_word), (Copied::Byte, TypeId::BOOL, not_byte)]
            {
                translator.leave_unless_equal(copied, kind as i64, otherwise);
                let scalar = translator.read_scalar(source.address, 0, scalar);
                translator.jump(loaded, &[scalar]);
                translator.builder.switch_to_block(otherwise);
            }
            translator.leave_unless_equal(copied, Copied::Block as i64, ways.slow);
            let block = translator.share_block_at(source.address, Sharing::Lazy, ways.slow);
            translator.jump(loaded, &[block]);
            translator.builder.switch_to_block(loaded);
            translator.write_var(result, source.ty, word);
            word
        })
    }

    /// Takes a count of the block at an address, and gives it.
    fn share_block_at(&mut self, address: Value, sharing: Sharing, slow: Block) -> Value {
        let block = self.read(address, 0);
        self.leave_if_equal(block, 0, slow);
        if sharing == Sharing::Lazy {
            self.leave_if_pinned(block, slow);
        }
        self.add_count(block);
        block
    }

    /// Drops what the `var` held, unless a reference may lead into that.
    fn overwrite_var(&mut self, var: Value, tag: Value, word: Value, slow: Block) {
        let (old_tag, old_word, replaceable) = (self.read(var, 0), self.read(var, WORD), self.new_block());
        self.expect_shared(old_tag, replaceable, slow);
        self.leave_if_pinned(old_word, slow);
        self.continue_in(replaceable);
        self.write_var(var, tag, word);
        self.release_held(old_tag, old_word);
    }

    pub(super) fn replace_var(&mut self, value: ir::Value) -> Value {
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let [var, new] = [0, 1].map(|at| translator.operand(value, at));
            let (tag, word) = (translator.read(new, 0), translator.read(new, WORD));
            translator.overwrite_var(var, tag, word, ways.slow);
            word
        })
    }

    /// Stores a `var` in another, or its number in a place of the same type.
    pub(super) fn assign(&mut self, value: ir::Value) -> Value {
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let [place, ty, new] = [0, 1, 2].map(|at| translator.operand(value, at));
            let (tag, word) = (translator.read(new, 0), translator.read(new, WORD));
            let typed = translator.new_block();
            translator.expect_type(ty, TypeId::VAR, typed);
            translator.overwrite_var(place, tag, word, ways.slow);
            translator.jump(ways.done, &[word]);

            translator.builder.switch_to_block(typed);
            let (differs, copied) =
                (translator.ins().icmp(IntCC::NotEqual, ty, tag), translator.look_up(Column::Copied, ty));
            translator.leave_if(differs, ways.slow);
            translator.leave_unless_equal(copied, Copied::Word as i64, ways.slow);
            translator.write(place, 0, word);
            word
        })
    }

    pub(super) fn truth(&mut self, value: ir::Value) -> Value {
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let var = translator.operand(value, 0);
            let tag = translator.read(var, 0);
            let is_null = translator.ins().icmp_imm_u(IntCC::Equal, tag, i64::from(TypeId::NULL.0));
            let no = translator.constant(0);
            translator.finish_if(is_null, ways, no);
            translator.expect_type(tag, TypeId::BOOL, ways.slow);
            translator.read_scalar(var, WORD, TypeId::BOOL)
        })
    }

    /// Two `var`s that hold strings. Numbers have been compared before.
    pub(super) fn vars_equal(&mut self, value: ir::Value) -> Value {
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let vars = [0, 1].map(|at| translator.operand(value, at));
            for var in vars {
                let tag = translator.read(var, 0);
                translator.expect_type(tag, TypeId::STRING, ways.slow);
            }
            let blocks = vars.map(|var| translator.read(var, WORD));
            match translator.short_constant(translator.constant_at(value, 1, VAR_PAYLOAD)) {
                Some(bytes) => translator.equals_short(blocks[0], Short::Constant(bytes)),
                None => translator.blocks_equal(blocks, ways),
            }
        })
    }
}
