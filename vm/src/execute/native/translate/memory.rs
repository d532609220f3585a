//! Loads, stores, and the steps from a block to a place inside it.

use abreast_compiler::ir::{self, GlobalId};
use abreast_compiler::types::{OBJECT_HEADER_SIZE, TYPE_BEFORE_PAYLOAD, Type, TypeId};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, InstructionData, MemFlagsData, Opcode, Value};
use cranelift_frontend::Variable;

use super::runtime_calls::Frequency;
use super::{Translator, type_of};
use crate::execute::native::columns::Column;
use crate::execute::native::fills::pushed;
use crate::execute::native::glue::TRUSTED;
use crate::memory::offsets::{CAPACITY, DATA, LENGTH};

impl Translator<'_, '_> {
    /// The variable that holds what is at the address that the instruction loads or stores, if the loop has one.
    fn carrier(&self, value: ir::Value) -> Option<Variable> {
        let fast = self.fast.as_ref()?;
        fast.carried.get(&self.function.insts[value].args[0]).or(fast.forwarded.get(&value)).copied()
    }

    pub(super) fn load(&mut self, value: ir::Value) -> Value {
        if let Some(variable) = self.slot_variable(value).or_else(|| self.carrier(value)) {
            return self.builder.use_var(variable);
        }
        let ((base, offset), ty) = (self.address(value), self.function.insts[value].ty);
        match type_of(self.function, value) {
            I64 => self.read_scalar(base, offset, ty),
            float => self.ins().load(float, TRUSTED, base, offset),
        }
    }

    /// A block, or a scalar that is not a float, in register form.
    pub(super) fn read_scalar(&mut self, address: Value, offset: i32, ty: TypeId) -> Value {
        match (ty, self.types.size(ty)) {
            (_, 8) => self.read(address, offset),
            (TypeId::INT8, _) => self.ins().sload8(I64, TRUSTED, address, offset),
            (TypeId::INT16, _) => self.ins().sload16(I64, TRUSTED, address, offset),
            (TypeId::UINT16, _) => self.ins().uload16(I64, TRUSTED, address, offset),
            (_, 1) => self.ins().uload8(I64, TRUSTED, address, offset),
            (TypeId::INT32, _) => self.ins().sload32(TRUSTED, address, offset),
            _ => self.ins().uload32(TRUSTED, address, offset),
        }
    }

    /// The address that the instruction loads or stores, as a base and an offset.
    fn address(&mut self, value: ir::Value) -> (Value, i32) {
        let address = self.operand(value, 0);
        let (base, offset) = self.split_offset(address);
        i32::try_from(offset).map_or((address, 0), |offset| (base, offset))
    }

    pub(super) fn store(&mut self, value: ir::Value) {
        let (inst, (base, offset)) = (&self.function.insts[value], self.address(value));
        let word = self.get(inst.args[1], type_of(self.function, value));
        if let Some(variable) = self.slot_variable(value) {
            return self.builder.def_var(variable, word);
        } else if let Some(variable) = self.carrier(value) {
            self.builder.def_var(variable, word);
        }
        match (inst.ty, self.types.size(inst.ty)) {
            (_, 8) if let Some(InstructionData::Unary { opcode: Opcode::Bitcast, arg }) = self.definition(word) => {
                self.ins().store(TRUSTED, arg, base, offset)
            }
            (_, 8) | (TypeId::FLOAT32, _) => self.ins().store(TRUSTED, word, base, offset),
            (_, 1) if let Some(byte) = self.function.constant(inst.args[1]) => {
                let byte = self.ins().iconst(I8, i64::from(byte as u8));
                self.ins().store(TRUSTED, byte, base, offset)
            }
            (_, 1) => self.ins().istore8(TRUSTED, word, base, offset),
            (_, 2) => self.ins().istore16(TRUSTED, word, base, offset),
            _ => self.ins().istore32(TRUSTED, word, base, offset),
        };
        self.read_length_again(value);
    }

    pub(super) fn read(&mut self, address: Value, offset: i32) -> Value {
        self.ins().load(I64, TRUSTED, address, offset)
    }

    pub(super) fn write(&mut self, address: Value, offset: i32, word: Value) {
        self.ins().store(TRUSTED, word, address, offset);
    }

    /// What a column says of the type with this id.
    pub(super) fn look_up(&mut self, column: Column, ty: Value) -> Value {
        let start = Self::address_of(self.links.column(self.executable, column));
        let (start, distance) = (self.constant(start), self.times(ty, size_of::<u32>() as i64));
        let address = self.ins().iadd(start, distance);
        self.ins().uload32(TRUSTED, address, 0)
    }

    pub(super) fn length(&mut self, value: ir::Value) -> Value {
        let block = self.operand(value, 0);
        self.read(block, LENGTH)
    }

    pub(super) fn element(&mut self, value: ir::Value) -> Value {
        let index = self.operand(value, 1);
        if self.needs_check(value) {
            let (length, _) = self.extent(value);
            let is_outside = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
            // Each use reads the extent anew, so that it can be an operand in memory.
            self.raise_with_if(is_outside, value, |translator| vec![index, translator.extent(value).0]);
        }
        let (_, data) = self.extent(value);
        self.element_at(value, data, index)
    }

    /// The address of an element whose index the interpreter has checked.
    pub(super) fn checked_element(&mut self, value: ir::Value) -> Value {
        let (block, index) = (self.operand(value, 0), self.operand(value, 1));
        let data = self.read(block, DATA);
        self.element_at(value, data, index)
    }

    pub(super) fn index(&mut self, value: ir::Value, length: u32) -> Value {
        let (first, index, length) = (self.operand(value, 0), self.operand(value, 1), self.constant(length.into()));
        let is_outside = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
        self.raise_if(is_outside, value, &[index, length]);
        self.element_at(value, first, index)
    }

    /// The address of an element of the instruction's type.
    fn element_at(&mut self, value: ir::Value, data: Value, index: Value) -> Value {
        let stride = self.types.size(self.function.insts[value].ty);
        // A constant becomes part of the access, unless the index is at hand for its check anyway.
        let (index, offset) = if self.needs_check(value) { (index, 0) } else { self.split_offset(index) };
        if let Some(InstructionData::UnaryImm { imm, .. }) = self.definition(index) {
            return self.plus(data, imm.bits().wrapping_add(offset).wrapping_mul(stride.into()));
        }
        let distance = self.scaled(index, stride);
        let address = self.ins().iadd(data, distance);
        self.plus(address, offset.wrapping_mul(stride.into()))
    }

    /// An index times a stride. An address can multiply by 8, and so can one addition before it.
    pub(super) fn scaled(&mut self, index: Value, stride: u32) -> Value {
        let scale = 1 << stride.trailing_zeros().min(3);
        let multiple = match stride / scale {
            factor @ (2 | 3 | 5 | 9) => {
                let rest = self.times(index, i64::from(factor - 1));
                self.ins().iadd(index, rest)
            }
            factor => self.times(index, factor.into()),
        };
        self.times(multiple, scale.into())
    }

    pub(super) fn eight_bytes(&mut self, value: ir::Value) -> Value {
        self.with_fast_path(value, Frequency::Rare, |translator, ways| {
            let ((length, data), index) = (translator.extent(value), translator.operand(value, 1));
            for place in [index, translator.ins().iadd_imm_s(index, 7)] {
                let is_outside = translator.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, place, length);
                translator.leave_if(is_outside, ways.slow);
            }
            let address = translator.ins().iadd(data, index);
            translator.ins().load(I64, MemFlagsData::new().with_notrap(), address, 0)
        })
    }

    pub(super) fn check_row(&mut self, value: ir::Value) -> Value {
        let (offset, length) = (self.operand(value, 0), self.operand(value, 1));
        let is_outside = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, offset, length);
        self.raise_if(is_outside, value, &[]);
        offset
    }

    pub(super) fn deref(&mut self, value: ir::Value) -> Value {
        let handle = self.operand(value, 0);
        let is_null = self.ins().icmp_imm_u(IntCC::Equal, handle, 0);
        self.raise_if(is_null, value, &[]);
        self.ins().iadd_imm_u(handle, i64::from(OBJECT_HEADER_SIZE))
    }

    pub(super) fn type_of_object(&mut self, value: ir::Value) -> Value {
        let payload = self.operand(value, 0);
        self.ins().uload32(TRUSTED, payload, -(TYPE_BEFORE_PAYLOAD as i32))
    }

    pub(super) fn check_global(&mut self, value: ir::Value, global: GlobalId) {
        let flag = self.global_address(self.executable.flag_offset(global));
        let is_defined = self.ins().load(I8, TRUSTED, flag, 0);
        let is_undefined = self.ins().icmp_imm_u(IntCC::Equal, is_defined, 0);
        self.raise_if(is_undefined, value, &[]);
    }

    pub(super) fn define_global(&mut self, global: GlobalId) {
        let (flag, yes) = (self.global_address(self.executable.flag_offset(global)), self.constant(1));
        self.ins().istore8(TRUSTED, yes, flag, 0);
    }

    pub(super) fn push(&mut self, value: ir::Value) -> Value {
        let element = self.function.insts[value].ty;
        let shapes = &self.executable.shapes;
        let stride =
            shapes[element].array.map(|array| &shapes[array]).filter(|it| it.least_room == 0).map(|it| it.stride);
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let Some(stride) = stride.filter(|_| element != TypeId::CHAR) else {
                return translator.grow_by_one(value, ways.slow);
            };
            let full = translator.cold_block();
            let (room, pushed_quickly) = (translator.grow_by_one(value, full), translator.new_block());
            translator.jump(pushed_quickly, &[]);
            translator.aside(full, |translator| {
                let operands = [translator.operand(value, 0), translator.constant(stride.into())];
                let room = translator.call_routine(pushed, &operands, ways.slow);
                translator.read_length_again(value);
                translator.jump(ways.done, &[room]);
            });
            translator.builder.switch_to_block(pushed_quickly);
            room
        })
    }

    /// The address of a new last element.
    pub(super) fn grow_by_one(&mut self, value: ir::Value, slow: Block) -> Value {
        let (block, length) = self.resizable(value, slow);
        let capacity = self.read(block, CAPACITY);
        let is_full = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, length, capacity);
        self.leave_if(is_full, slow);
        let longer = self.ins().iadd_imm_s(length, 1);
        self.set_length(value, block, longer);
        let data = self.read(block, DATA);
        self.element_at(value, data, length)
    }

    pub(super) fn pop(&mut self, value: ir::Value) -> Value {
        self.with_fast_path(value, Frequency::Rare, |translator, ways| {
            let (block, length) = translator.resizable(value, ways.slow);
            let is_empty = translator.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, length, 0);
            translator.leave_if(is_empty, ways.slow);
            let last = translator.ins().iadd_imm_s(length, -1);
            translator.set_length(value, block, last);
            let data = translator.read(block, DATA);
            translator.element_at(value, data, last)
        })
    }

    /// An array whose elements need no drop only gets a new length.
    pub(super) fn truncate(&mut self, value: ir::Value) -> Value {
        let ty = &self.types[self.function.insts[value].ty];
        if !matches!(ty, &Type::Array(element) if !self.types.traits(element).is_counted) {
            return self.leave_to_machine(value);
        }
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let [array, wanted] = [0, 1].map(|at| translator.operand(value, at));
            let block = translator.read(array, 0);
            let length = translator.read(block, LENGTH);
            let is_same = translator.ins().icmp(IntCC::Equal, wanted, length);
            translator.finish_if(is_same, ways, block);
            let is_longer = translator.ins().icmp(IntCC::UnsignedGreaterThan, wanted, length);
            translator.leave_if(is_longer, ways.slow);
            let (block, _) = translator.resizable(value, ways.slow);
            translator.set_length(value, block, wanted);
            block
        })
    }

    /// Reserving does nothing to a unique array that has the room already.
    pub(super) fn reserve_again(&mut self, value: ir::Value) -> Value {
        if !matches!(self.types[self.function.insts[value].ty], Type::Array(_)) {
            return self.leave_to_machine(value);
        }
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let [array, wanted] = [0, 1].map(|at| translator.operand(value, at));
            let block = translator.unique_block(array, ways.slow);
            let capacity = translator.read(block, CAPACITY);
            let is_more = translator.ins().icmp(IntCC::UnsignedGreaterThan, wanted, capacity);
            translator.leave_if(is_more, ways.slow);
            block
        })
    }

    /// The block and the length of the array that is an instruction's first operand, if it is unique and not pinned.
    fn resizable(&mut self, value: ir::Value, slow: Block) -> (Value, Value) {
        let array = self.operand(value, 0);
        let block = if self.changes_sole_array(value) {
            self.read(array, 0)
        } else {
            let block = self.unique_block(array, slow);
            self.leave_if_pinned(block, slow);
            block
        };
        match self.length_variable(value) {
            Some(variable) => (block, self.builder.use_var(variable)),
            None => (block, self.read(block, LENGTH)),
        }
    }

    fn set_length(&mut self, value: ir::Value, block: Value, length: Value) {
        self.write(block, LENGTH, length);
        if let Some(variable) = self.length_variable(value) {
            self.builder.def_var(variable, length);
        }
    }
}
