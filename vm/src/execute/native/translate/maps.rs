//! Finding and adding a map's entries, with the hash and the comparison of its keys compiled for their type.
//!
//! This follows the layout in `value::map` and the hash in `value::keys`. A key that is not flat, or holds a long
//! string, is left to the machine, and so is all that needs a new block.

use abreast_compiler::ir::{self, Op, Primitive};
use abreast_compiler::types::TypeId;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, InstructionData, Value};

use super::Translator;
use super::allocation::MOST_WORDS;
use super::runtime_calls::Frequency;
use super::text::Short;
use crate::execute::native::glue::TRUSTED;
use crate::memory::offsets::{CAPACITY, DATA, EXTRA, LENGTH};
use crate::value::{KeyHasher, MapLayout, is_flat_key};

/// A key with more scalars and strings in it is left to the machine.
const MOST_LEAVES: usize = 8;

/// A scalar or a string in a key.
#[derive(Clone, Copy)]
pub enum Leaf<'t> {
    Scalar(TypeId, Value),
    Text(Short<'t>),
}

/// The leaves of a key, each with its offset.
pub type Key<'t> = Vec<(u32, Leaf<'t>)>;

/// Where a search has ended.
struct Search {
    /// This block has the entry's address as its parameter.
    found: Block,
    /// This one has the address of the vacant cell.
    vacant: Block,
}

impl<'t> Translator<'t, '_> {
    fn can_compile_key(&self, ty: TypeId) -> bool {
        is_flat_key(self.types, ty) && self.types.leaves(ty).len() <= MOST_LEAVES
    }

    /// A key that is one scalar or one string. `constant` is what gives the word, if that is known.
    pub(super) fn key_of_word(&mut self, word: Value, ty: TypeId, constant: Option<Op>, slow: Block) -> Key<'t> {
        let leaf = match self.short_constant(constant) {
            _ if ty != TypeId::STRING => Leaf::Scalar(ty, word),
            Some(bytes) => Leaf::Text(Short::Constant(bytes)),
            None => Leaf::Text(self.short(word, slow)),
        };
        vec![(0, leaf)]
    }

    /// The key that is an instruction's second operand.
    fn key(&mut self, value: ir::Value, ty: TypeId, slow: Block) -> Key<'t> {
        let (inst, operand) = (&self.function.insts[value], self.operand(value, 1));
        if matches!(inst.op, Op::Primitive(Primitive::LookupWord | Primitive::FindWord)) {
            return self.key_of_word(operand, ty, Some(self.function.insts[inst.args[1]].op), slow);
        }
        let mut key = Key::new();
        for (offset, ty) in self.types.leaves(ty) {
            let word = self.read_scalar(operand, offset as i32, ty);
            key.push((offset, self.key_of_word(word, ty, self.constant_at(value, 1, offset), slow)[0].1));
        }
        key
    }

    fn hash(&mut self, key: &Key<'_>) -> Value {
        let mut known = KeyHasher::default();
        if let [(_, Leaf::Text(Short::Constant(bytes)))] = key[..] {
            known.add_text(bytes);
            return self.constant(known.finish() as i64);
        }
        let mut state = self.constant(known.state as i64);
        for &(_, leaf) in key {
            let (word, factor) = match leaf {
                Leaf::Scalar(_, word) => (word, self.constant(KeyHasher::WORD_FACTOR as i64)),
                Leaf::Text(text) => {
                    let (length, words) = self.short_parts(text);
                    let factor = self.ins().iadd_imm_u(length, known.text_factor as i64);
                    (words[0], self.ins().bxor(factor, words[1]))
                }
            };
            let mixed = self.ins().bxor(word, state);
            let (high, low) = (self.ins().umulhi(mixed, factor), self.ins().imul(mixed, factor));
            state = self.ins().bxor(high, low);
        }
        self.ins().bor_imm_u(state, 1)
    }

    /// An index times a stride, which may be a constant.
    pub(super) fn strides(&mut self, index: Value, stride: Value) -> Value {
        match self.definition(stride) {
            Some(InstructionData::UnaryImm { imm, .. }) => self.scaled(index, imm.bits() as u32),
            _ => self.ins().imul(index, stride),
        }
    }

    /// Looks for a key in a map that has a table.
    fn search(&mut self, block: Value, stride: Value, key: &Key<'_>, hash: Value) -> Search {
        let (data, capacity) = (self.read(block, DATA), self.read(block, CAPACITY));
        let (distance, cells) = (self.strides(capacity, stride), self.ins().iadd(capacity, capacity));
        let (table, mask) = (self.ins().iadd(data, distance), self.plus(cells, -1));
        let [probe, found, vacant] = [(); 3].map(|()| self.new_block());
        let [position, _, _] = [probe, found, vacant].map(|block| self.builder.append_block_param(block, I64));
        let (start, onward, occupied) = (self.ins().ushr_imm_u(hash, 1), self.new_block(), self.new_block());
        self.jump(probe, &[start]);

        self.builder.switch_to_block(probe);
        let number = self.ins().band(position, mask);
        let distance = self.times(number, 4);
        let cell = self.ins().iadd(table, distance);
        let entry = self.ins().sload32(TRUSTED, cell, 0);
        let is_vacant = self.is_negative(entry);
        self.ins().brif(is_vacant, vacant, &[cell.into()], occupied, &[]);

        self.builder.switch_to_block(occupied);
        let distance = self.strides(entry, stride);
        let entry = self.ins().iadd(data, distance);
        let own_hash = self.read(entry, 0);
        let differs = self.ins().icmp(IntCC::NotEqual, own_hash, hash);
        self.leave_if(differs, onward);
        for &(offset, leaf) in key {
            let offset = (MapLayout::KEY_OFFSET + offset) as i32;
            let differs = match leaf {
                Leaf::Scalar(ty, word) => {
                    let own = self.read_scalar(entry, offset, ty);
                    self.ins().icmp(IntCC::NotEqual, own, word)
                }
                Leaf::Text(text) => {
                    let own = self.read(entry, offset);
                    self.difference(own, text)
                }
            };
            self.leave_if(differs, onward);
        }
        self.jump(found, &[entry]);

        self.builder.switch_to_block(onward);
        let next = self.plus(position, 1);
        self.jump(probe, &[next]);
        Search { found, vacant }
    }

    /// Goes on in a block, and gives its one parameter.
    fn receive(&mut self, block: Block) -> Value {
        self.builder.switch_to_block(block);
        self.builder.block_params(block)[0]
    }

    /// The address of the entry with a key. Control goes to `missing` if there is none.
    pub(super) fn find_entry(&mut self, block: Value, stride: Value, key: &Key<'_>, missing: Block) -> Value {
        let length = self.read(block, LENGTH);
        self.leave_if_equal(length, 0, missing);
        let hash = self.hash(key);
        let Search { found, vacant } = self.search(block, stride, key, hash);
        self.builder.switch_to_block(vacant);
        self.jump(missing, &[]);
        self.receive(found)
    }

    /// The layout of the map whose type is an instruction's third operand.
    fn layout(&self, value: ir::Value) -> MapLayout {
        let map = self.function.constant(self.function.insts[value].args[2]).expect("a map's type is a constant");
        self.executable.shapes[TypeId(map as u32)].map
    }

    pub(super) fn lookup(&mut self, value: ir::Value) -> Value {
        let layout = self.layout(value);
        if !self.can_compile_key(layout.key) {
            return self.perform(value, Frequency::Common);
        }
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let (block, key) = (translator.operand(value, 0), translator.key(value, layout.key, ways.slow));
            let must_find = translator.function.can_raise(value);
            let missing = if must_find { ways.slow } else { translator.new_block() };
            let stride = translator.constant(layout.stride.into());
            let entry = translator.find_entry(block, stride, &key, missing);
            if !must_find {
                let found = translator.new_block();
                translator.jump(found, &[]);
                translator.builder.switch_to_block(missing);
                let null = translator.constant(0);
                translator.jump(ways.done, &[null]);
                translator.builder.switch_to_block(found);
            }
            translator.plus(entry, layout.value_offset.into())
        })
    }

    /// Adds an entry for a new key to a map that has room for it.
    pub(super) fn enter_key(&mut self, value: ir::Value) -> Value {
        let layout = self.executable.shapes[self.function.insts[value].ty].map;
        if !self.can_compile_key(layout.key) || layout.stride > 8 * MOST_WORDS {
            return self.perform(value, Frequency::Common);
        }
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let [map, key_address, new] = [0, 1, 2].map(|at| translator.operand(value, at));
            let block = translator.unique_block(map, ways.slow);
            let used = translator.next_entry_number(block, ways.slow);
            let key = translator.key(value, layout.key, ways.slow);
            let counted = translator.texts_to_share(&key, key_address, ways.slow);
            let (hash, stride) = (translator.hash(&key), translator.constant(layout.stride.into()));
            let Search { found, vacant } = translator.search(block, stride, &key, hash);
            translator.builder.switch_to_block(found);
            translator.jump(ways.slow, &[]);

            let cell = translator.receive(vacant);
            let entry = translator.append_entry(block, stride, used, cell, hash);
            let [own_key, own_value] =
                [MapLayout::KEY_OFFSET, layout.value_offset].map(|offset| translator.plus(entry, offset.into()));
            translator.move_bytes(own_key, key_address, translator.types.size(layout.key));
            translator.move_bytes(own_value, new, translator.types.size(layout.value));
            counted.into_iter().for_each(|text| translator.add_count(text));
            translator.constant(0)
        })
    }

    /// The address of the entry with the key that a `var` holds, in a map that is unique. If there is none and the
    /// map's values `are_vars`, one is added with a null.
    pub(super) fn find_or_add_entry(
        &mut self,
        (block, stride, are_vars): (Value, Value, Value),
        (key, key_address): (&Key<'_>, Value),
        slow: Block,
    ) -> Value {
        let hash = self.hash(key);
        let Search { found, vacant } = self.search(block, stride, key, hash);
        let cell = self.receive(vacant);
        self.leave_if_equal(are_vars, 0, slow);
        let (used, counted) = (self.next_entry_number(block, slow), self.texts_to_share(key, key_address, slow));
        let entry = self.append_entry(block, stride, used, cell, hash);
        let (word, null) = (self.read(key_address, 0), self.constant(0));
        for (at, word) in (0..).zip([word, null, null]) {
            self.write(entry, MapLayout::KEY_OFFSET as i32 + 8 * at, word);
        }
        counted.into_iter().for_each(|text| self.add_count(text));
        self.jump(found, &[entry]);
        self.receive(found)
    }

    /// Leaves unless the map can take another entry as it is.
    fn next_entry_number(&mut self, block: Value, slow: Block) -> Value {
        self.leave_if_pinned(block, slow);
        let (used, capacity) = (self.ins().uload32(TRUSTED, block, EXTRA), self.read(block, CAPACITY));
        let is_full = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, used, capacity);
        self.leave_if(is_full, slow);
        used
    }

    /// The blocks of a key of which a copy must take a count.
    fn texts_to_share(&mut self, key: &Key<'_>, address: Value, slow: Block) -> Vec<Value> {
        let mut texts = Vec::new();
        for &(offset, leaf) in key {
            if let Leaf::Text(Short::Loaded { .. }) = leaf {
                let text = self.read(address, offset as i32);
                self.leave_if_pinned(text, slow);
                texts.push(text);
            }
        }
        texts
    }

    /// Links a new entry into a vacant cell, and gives its address. It has no key or value yet.
    fn append_entry(&mut self, block: Value, stride: Value, number: Value, cell: Value, hash: Value) -> Value {
        self.ins().istore32(TRUSTED, number, cell, 0);
        let (data, distance) = (self.read(block, DATA), self.strides(number, stride));
        let entry = self.ins().iadd(data, distance);
        self.write(entry, 0, hash);
        let (used, length) = (self.plus(number, 1), self.read(block, LENGTH));
        self.ins().istore32(TRUSTED, used, block, EXTRA);
        let longer = self.plus(length, 1);
        self.write(block, LENGTH, longer);
        entry
    }

    fn entry(&mut self, block: Value, number: Value, layout: MapLayout) -> Value {
        let (data, distance) = (self.read(block, DATA), self.scaled(number, layout.stride));
        self.ins().iadd(data, distance)
    }

    /// The address of the key or the value of the entry at a cursor.
    pub(super) fn entry_part(&mut self, value: ir::Value, is_key: bool) -> Value {
        let (layout, [block, cursor]) = (self.layout(value), [0, 1].map(|at| self.operand(value, at)));
        let entry = self.entry(block, cursor, layout);
        self.plus(entry, if is_key { MapLayout::KEY_OFFSET } else { layout.value_offset }.into())
    }

    /// Only the machine skips erased entries at the start, since it knows how many there are.
    pub(super) fn next_entry(&mut self, value: ir::Value) -> Value {
        let layout = self.executable.shapes[self.function.insts[value].ty].map;
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let ([block, start], step) = ([0, 1].map(|at| translator.operand(value, at)), translator.new_block());
            translator.builder.append_block_param(step, I64);
            translator.jump(step, &[start]);
            let (cursor, used) = (translator.receive(step), translator.ins().uload32(TRUSTED, block, EXTRA));
            let (is_over, none) =
                (translator.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, cursor, used), translator.constant(-1));
            translator.finish_if(is_over, ways, none);
            let entry = translator.entry(block, cursor, layout);
            let hash = translator.read(entry, 0);
            let is_erased = translator.ins().icmp_imm_u(IntCC::Equal, hash, 0);
            translator.escape_if(is_erased, |translator| {
                translator.leave_if_equal(cursor, 0, ways.slow);
                let next = translator.plus(cursor, 1);
                translator.jump(step, &[next]);
            });
            cursor
        })
    }
}
