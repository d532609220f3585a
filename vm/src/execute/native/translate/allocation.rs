//! Makes and frees small blocks, straight from and to the thread's buffers. All else is left to the machine.

use abreast_compiler::ir;
use abreast_compiler::types::{OBJECT_HEADER_SIZE, Type, TypeId};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use super::runtime_calls::Frequency;
use crate::execute::native::columns::Column;
use crate::execute::native::fills::filled;
use crate::execute::native::glue::{TRUSTED, field};
use crate::memory::offsets::{BYTES, CAPACITY, COUNT, DATA, EXTRA, LENGTH, PINS, STAMP};
use crate::memory::{self, Allocator, buffers};
use crate::value::MapLayout;

/// The most words that generated code moves or fills one by one.
pub const MOST_WORDS: u32 = 24;

impl Translator<'_, '_> {
    /// A block of a size class, with a count of 1 and no pins. Control goes to `slow` if the buffer is empty.
    fn take_block(&mut self, size: u64, extra: u32, slow: Block) -> Value {
        let allocator = self.read_context(field!(allocator));
        let buffer = self.plus(allocator, (size * buffers::SCALE) as i64);
        let block = self.read(buffer, buffers::FIRST);
        self.leave_if_equal(block, 0, slow);
        let next = self.read(block, 0);
        self.write(buffer, buffers::FIRST, next);
        let room = self.read(buffer, buffers::ROOM);
        let more_room = self.plus(room, 1);
        self.write(buffer, buffers::ROOM, more_room);
        let [one, zero, extra] = [1, 0, extra.into()].map(|int| self.constant(int));
        self.write(block, COUNT, one);
        self.ins().istore32(TRUSTED, zero, block, PINS);
        self.ins().istore32(TRUSTED, extra, block, EXTRA);
        block
    }

    /// Frees a block of a size class. Control goes to `slow` if the buffer is full.
    fn give_back(&mut self, block: Value, size: Value, slow: Block) {
        let (allocator, distance) = (self.read_context(field!(allocator)), self.times(size, buffers::SCALE as i64));
        let buffer = self.ins().iadd(allocator, distance);
        let room = self.read(buffer, buffers::ROOM);
        self.leave_if_equal(room, 0, slow);
        let (less_room, first) = (self.plus(room, -1), self.read(buffer, buffers::FIRST));
        self.write(buffer, buffers::ROOM, less_room);
        self.write(block, 0, first);
        self.write(buffer, buffers::FIRST, block);
    }

    pub(super) fn is_small_object(&self, ty: TypeId) -> bool {
        u64::from(OBJECT_HEADER_SIZE + self.types.size(ty)) <= buffers::LARGEST
    }

    /// A small object, whose fields are not initialized.
    pub(super) fn new_object(&mut self, ty: TypeId, slow: Block) -> Value {
        let size = Allocator::block_size((OBJECT_HEADER_SIZE + self.types.size(ty)).into());
        let (block, stamp) = (self.take_block(size, ty.0, slow), self.read_context(field!(stamp)));
        self.write(block, STAMP, stamp);
        block
    }

    pub(super) fn allocate(&mut self, value: ir::Value) -> Value {
        let ty = self.function.insts[value].ty;
        if !self.is_small_object(ty) {
            return self.perform(value, Frequency::Common);
        }
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let (block, owner) = (translator.new_object(ty, ways.slow), translator.operand(value, 0));
            translator.write(owner, 0, block);
            translator.plus(block, OBJECT_HEADER_SIZE.into())
        })
    }

    /// A literal reserves a constant room for an array or a map that has no block yet.
    pub(super) fn reserve(&mut self, value: ir::Value) -> Value {
        let inst = &self.function.insts[value];
        let count = self.function.constant(inst.args[1]).filter(|count| (1..=MOST_WORDS.into()).contains(count));
        let Some(count) = count else { return self.reserve_again(value) };
        let map = matches!(self.types[inst.ty], Type::Map(..)).then(|| self.executable.shapes[inst.ty].map);
        let shape = &self.executable.shapes[inst.ty];
        let capacity = if map.is_some() { MapLayout::capacity_for(count) } else { count };
        let room = map.map_or(count * u64::from(shape.stride), |map| map.room(capacity)).max(shape.least_room);
        let size = memory::Block::sequence_size(room);
        if size > buffers::LARGEST {
            return self.perform(value, Frequency::Common);
        }
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let address = translator.operand(value, 0);
            let old = translator.read(address, 0);
            translator.leave_unless_equal(old, memory::Block::empty().to_word() as i64, ways.slow);
            let block = translator.new_sequence(size, capacity, ways.slow);
            if let Some(map) = map {
                let (table, vacant) =
                    (memory::Block::SEQUENCE_BYTES + map.table_offset(capacity), translator.constant(-1));
                for offset in (table..memory::Block::SEQUENCE_BYTES + room).step_by(8) {
                    translator.write(block, offset as i32, vacant);
                }
            }
            translator.write(address, 0, block);
            block
        })
    }

    /// `array<T>(count, number)`
    pub(super) fn fill(&mut self, value: ir::Value) -> Value {
        let ty = self.function.insts[value].ty;
        let number = self.types.element_of(ty).filter(|&element| self.types.is_scalar(element) && ty != TypeId::STRING);
        let routine = match number.map(|number| self.types.size(number)) {
            Some(1) => filled::<u8>,
            Some(4) => filled::<u32>,
            Some(8) => filled::<u64>,
            _ => return self.perform(value, Frequency::Common),
        };
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let [address, count, number] = [0, 1, 2].map(|at| translator.operand(value, at));
            let block = translator.call_routine(routine, &[count, number], ways.slow);
            translator.write(address, 0, block);
            translator.read_length_again(value);
            block
        })
    }

    fn new_sequence(&mut self, size: u64, capacity: u64, slow: Block) -> Value {
        let block = self.take_block(size, 0, slow);
        let data = self.plus(block, memory::Block::SEQUENCE_BYTES as i64);
        self.write(block, DATA, data);
        for (offset, word) in [(LENGTH, 0), (CAPACITY, capacity), (BYTES, size)] {
            let word = self.constant(word as i64);
            self.write(block, offset, word);
        }
        block
    }

    /// Whether some blocks of the type hold nothing that must be dropped.
    pub(super) fn may_be_flat(&self, ty: TypeId) -> bool {
        let shapes = &self.executable.shapes;
        match self.types[ty] {
            Type::String | Type::Array(_) | Type::Map(..) => !shapes[ty].has_counted_parts,
            Type::Shared(object) if let Some(class) = self.types.class_of(object) => {
                self.types.objects_under(class).into_iter().any(|object| shapes[object].is_flat)
            }
            Type::Boxed(class) => self.types.objects_under(class).into_iter().any(|object| shapes[object].is_flat),
            Type::Function(_) => true,
            _ => false,
        }
    }

    /// Frees a block that has lost its last count. Control goes to `slow` unless it is small, and holds nothing.
    pub(super) fn free(&mut self, block: Value, ty: TypeId, slow: Block) {
        self.leave_if_pinned(block, slow);
        let size = if self.types.is_sequence(ty) {
            let size = self.read(block, BYTES);
            let is_large = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, size, buffers::LARGEST as i64);
            self.leave_if(is_large, slow);
            size
        } else {
            let own = self.ins().uload32(TRUSTED, block, EXTRA);
            let size = self.look_up(Column::FlatSize, own);
            self.leave_if_equal(size, 0, slow);
            size
        };
        self.give_back(block, size, slow);
    }

    /// Moves the bytes of a value of at most [`MOST_WORDS`].
    pub(super) fn move_bytes(&mut self, to: Value, from: Value, size: u32) {
        let whole = size / 8 * 8;
        for offset in (0..whole as i32).step_by(8) {
            let word = self.read(from, offset);
            self.write(to, offset, word);
        }
        for offset in whole as i32..size as i32 {
            let byte = self.ins().uload8(I64, TRUSTED, from, offset);
            self.ins().istore8(TRUSTED, byte, to, offset);
        }
    }
}
