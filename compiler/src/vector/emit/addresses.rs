//! The steps toward a place: fields, elements and handles, with the checks of their bounds.
//!
//! A line of indexes is checked once, in the prologue, which runs only as many rounds as stay in bounds. Other indexes
//! are checked where they stand.

use super::Emitter;
use super::values::Held;
use crate::arith::Binary;
use crate::ir::{BlockId, Op, Value};
use crate::loops::{Affine, Interval};
use crate::types::OBJECT_HEADER_SIZE;
use crate::vector::Reason;
use crate::vector::code::{Cell, Id, IntOp, Op as VectorOp, Type, Width};
use crate::vector::workspace::{BLOCK_COUNT, BLOCK_DATA, BLOCK_LENGTH};

/// How many bytes a back end may load around a cell.
pub(super) const WINDOW: u32 = 16;
/// A line's stride stays below this, so that no number of rounds makes it wrap.
const LONGEST_STRIDE: i64 = 1 << 31;

const POINTERS: Type = Type::Lanes(Width::W64);

impl Emitter<'_> {
    /// Computes each line, and reads each array that every round uses, before the first batch.
    pub(super) fn prepare_lines(&mut self) {
        let divergence = &self.analysis.divergence;
        for (_, value) in self.round.instructions() {
            let inst = &self.function.insts[value];
            if matches!(inst.op, Op::Element { .. }) && divergence.is_invariant(inst.args[0]) {
                self.extent(value);
            }
            if divergence.is_line(value) {
                let held = self.line(value).unwrap_or_else(|| self.place_step(value));
                self.held[value] = Some(held);
            }
        }
        for offset in [crate::vector::workspace::ZEROS, crate::vector::workspace::GLOBAL_FLAGS] {
            self.shared(offset);
        }
    }

    pub(super) fn place_step(&mut self, value: Value) -> Held {
        let inst = &self.function.insts[value];
        if let Op::Slot(_) = inst.op {
            return self.private_element(value, 0);
        }
        let (source, held) = (inst.args[0], self.get(inst.args[0]));
        match inst.op {
            Op::Field { offset, .. } if let Op::Slot(_) = self.function.insts[source].op => {
                self.private_element(source, offset)
            }
            Op::Field { offset, .. } => self.offset_by(held, offset),
            Op::Payload | Op::Deref | Op::Follow | Op::Returned => {
                match held {
                    Held::Word(pointer) => self.require_not_null(pointer),
                    Held::Lanes(handles) if inst.op == Op::Deref => {
                        let is_null = self.build.with(IntOp::Equal, handles, 0);
                        self.bail_if(is_null, Reason::Round);
                    }
                    _ => {}
                }
                self.offset_by(held, if matches!(inst.op, Op::Payload | Op::Deref) { OBJECT_HEADER_SIZE } else { 0 })
            }
            Op::Length => {
                let length = self.length_of(source);
                let length = self.held_int(length);
                self.check_assumption(value, length)
            }
            Op::Unshare | Op::UnshareBox => {
                let block = self.load(value);
                let count = self.header_word(block, BLOCK_COUNT);
                let is_unique = self.build.with(IntOp::Equal, count, 1);
                let is_shared = self.build.not(is_unique);
                self.bail_if(is_shared, Reason::Round);
                block
            }
            Op::CheckRow(_) if self.held[value].is_some() => held,
            Op::CheckRow(_) => {
                let length = self.int(inst.args[1], self.exact_type(inst.args[1], &[Interval::ANY]));
                self.checked_index(value, source, length, 1);
                held
            }
            Op::Element { .. } | Op::Index { .. } => self.element(value),
            op => unreachable!("{op:?} is an obstacle"),
        }
    }

    fn offset_by(&mut self, held: Held, offset: u32) -> Held {
        let mut moved = |base| self.build.with(IntOp::Add, base, offset.into());
        match held {
            Held::Word(address) => Held::Word(moved(address)),
            Held::Line { origin, stride } => Held::Line { origin: moved(origin), stride },
            Held::Strided { base, stride } => Held::Strided { base: moved(base), stride },
            Held::Indexed { base, indexes, scale } => Held::Indexed { base: moved(base), indexes, scale },
            Held::Lanes(lanes) | Held::Mask(lanes) => Held::Pointers { lanes, offset },
            Held::Pointers { lanes, offset: own } => Held::Pointers { lanes, offset: own.saturating_add(offset) },
        }
    }

    /// A word of a block's header.
    fn header_word(&mut self, block: Held, offset: i32) -> Id {
        if let Held::Word(block) = block {
            self.require_not_null(block);
            return self.load_word(block, offset, Cell::I64);
        }
        let (address, window) = (self.offset_by(block, offset as u32), offset / WINDOW as i32 * WINDOW as i32);
        let (mut access, operands) = self.access(address, Cell::I64);
        access.window = Some(window);
        self.build.once(VectorOp::Load(access), &operands, POINTERS)
    }

    /// The length of what an element is in, and the address of its first element.
    pub(super) fn extent(&mut self, element: Value) -> (Id, Id) {
        let inst = &self.function.insts[element];
        match (inst.op, self.get(inst.args[0])) {
            (Op::Index { length }, Held::Word(first)) => (self.build.word(length.into()), first),
            (Op::Index { length }, held) => {
                (self.build.constant(POINTERS, length.into()), self.spread(held, Width::W64))
            }
            _ => (self.length_of(inst.args[0]), self.header_word_of(inst.args[0], BLOCK_DATA)),
        }
    }

    fn header_word_of(&mut self, block: Value, offset: i32) -> Id {
        if let Some(&known) = self.headers.get(&(block, offset)) {
            return known;
        }
        let held = self.get(block);
        let word = self.header_word(held, offset);
        if self.is_entering_loop {
            self.headers.insert((block, offset), word);
        }
        word
    }

    /// The rows of a grid mostly have one length, and then loops over them go round together.
    fn length_of(&mut self, block: Value) -> Id {
        let (lengths, site) = (self.header_word_of(block, BLOCK_LENGTH), self.function.insts[block].site);
        if self.build.type_of(lengths) == Type::Word || !self.assumptions.has_one_length(site) {
            return lengths;
        }
        let first = self.build.pure(VectorOp::First, &[lengths], Type::Word);
        if !self.headers.contains_key(&(block, BLOCK_LENGTH)) || self.is_entering_loop {
            let firsts = self.build.splat(first, Width::W64);
            let differences = self.build.int(IntOp::Xor, lengths, firsts);
            self.bail_if_bits(differences, u64::MAX, Reason::Ragged(site));
        }
        first
    }

    /// Reads the arrays that an inner loop uses and does not find itself. What is read lasts until the loop has ended.
    pub(super) fn read_extents_for(&mut self, blocks: &[BlockId]) {
        self.is_entering_loop = true;
        for &value in blocks.iter().flat_map(|&block| &self.function.blocks[block].insts) {
            let inst = &self.function.insts[value];
            let is_found = |block: Value| {
                self.held[block].is_some() && matches!(self.function.insts[block].op, Op::Load | Op::Unshare)
            };
            if matches!(inst.op, Op::Element { .. })
                && is_found(inst.args[0])
                && !self.headers.contains_key(&(inst.args[0], BLOCK_DATA))
            {
                self.extent(value);
            }
        }
        self.is_entering_loop = false;
    }

    /// Whether the elements on a line are so small that a window reaches past one. The last few are then left out.
    pub(super) fn needs_slack(&self, element: Value, stride: Id) -> bool {
        let ty = self.function.insts[element].ty;
        let Some(stride) = self.build.as_constant(stride).filter(|&stride| stride < WINDOW.into()) else {
            return false;
        };
        let is_contiguous = stride == self.types.size(ty).into() && self.types.is_scalar(ty);
        self.analysis.divergence.is_line(element) && !is_contiguous
    }

    /// The bytes around an element that can be read: its own, and on a line, all between the elements of its array that
    /// the prologue has checked at constant distances from it.
    pub(super) fn known_neighbours(&self, element: Value) -> std::ops::Range<i64> {
        let (inst, divergence) = (&self.function.insts[element], &self.analysis.divergence);
        let size = i64::from(self.types.size(inst.ty));
        if !divergence.is_line(element) {
            return 0..size;
        }
        let index = Affine::of(self.function, inst.args[1]);
        let others = self.round.instructions().map(|pair| pair.1).filter(|&other| {
            let other_inst = &self.function.insts[other];
            divergence.is_line(other)
                && other_inst.op.gives_address()
                && other_inst.args.len() == 2
                && other_inst.args[0] == inst.args[0]
        });
        let distances = others
            .filter_map(|other| Affine::of(self.function, self.function.insts[other].args[1]).distance_from(&index));
        let near = distances.filter(|distance| distance.unsigned_abs() < 1 << 10);
        near.fold(0..size, |all, distance| all.start.min(distance * size)..all.end.max((distance + 1) * size))
    }

    fn element(&mut self, value: Value) -> Held {
        let inst = &self.function.insts[value];
        let (array, index, size) = (inst.args[0], inst.args[1], self.types.size(inst.ty));
        if let (Op::Index { length }, Op::Slot(_)) = (inst.op, self.function.insts[array].op) {
            return self.private_index(value, length);
        }
        let (mut length, data) = self.extent(value);
        if let Held::Line { stride, .. } = self.get(index)
            && let stride = self.build.with(IntOp::Multiply, stride, size.into())
            && self.needs_slack(value, stride)
        {
            let shorter = self.build.with(IntOp::Subtract, length, WINDOW.div_ceil(size.max(1)).into());
            length = self.build.with(IntOp::Max, shorter, 0);
        }
        let scale = 1 << size.trailing_zeros().min(3);
        if self.build.type_of(data) != Type::Word && self.varies(index) && self.build.type_of(length) == Type::Word {
            length = self.build.splat(length, Width::W64);
        }
        match self.checked_index(value, index, length, size / scale) {
            Held::Word(index) if self.build.type_of(data) != Type::Word => {
                let offset = self.build.with(IntOp::Multiply, index, size.into());
                if self.mask_of(self.active, Width::W64).is_none() {
                    return Held::Indexed { base: offset, indexes: data, scale: 1 };
                }
                let offset = self.build.splat(offset, Width::W64);
                Held::Pointers { lanes: self.build.int(IntOp::Add, data, offset), offset: 0 }
            }
            Held::Word(index) => {
                let size = self.build.word(size.into());
                Held::Word(self.on_line(data, size, index))
            }
            Held::Line { origin, stride } => {
                let size = self.build.word(size.into());
                Held::Line {
                    origin: self.on_line(data, size, origin),
                    stride: self.build.int(IntOp::Multiply, stride, size),
                }
            }
            Held::Lanes(indexes) if self.build.type_of(data) == Type::Word => {
                let (base, indexes) =
                    self.split_index(index, data, size, self.build.type_of(indexes)).unwrap_or((data, indexes));
                Held::Indexed { base, indexes, scale: scale as u8 }
            }
            indexes => {
                let indexes = self.spread(indexes, Width::W64);
                let offsets = self.build.with(IntOp::ShiftLeft, indexes, scale.ilog2().into());
                Held::Pointers { lanes: self.build.int(IntOp::Add, data, offsets), offset: 0 }
            }
        }
    }

    /// `xs[first + k]` in a loop over a uniform `k` is `(xs + k)[first]`, whose lanes are then found only once.
    fn split_index(&mut self, index: Value, data: Id, size: u32, ty: Type) -> Option<(Id, Id)> {
        let inst = &self.function.insts[index];
        let (Op::Binary(Binary::Add | Binary::WrapAdd), &[left, right]) = (inst.op, &inst.args[..]) else {
            return None;
        };
        let (lanes, word) = if self.varies(left) { (left, right) } else { (right, left) };
        let factor = Interval::only((size >> size.trailing_zeros().min(3)).into());
        let fits = Interval::of_binary(Binary::Multiply, self.range(lanes), factor)
            .is_within(Interval::signed(ty.width().bits()));
        if self.varies(word) || !fits || self.mask_of(self.active, ty.width()).is_some() {
            return None;
        }
        let (word, bytes) = (self.word(word), self.build.word(size.into()));
        let base = self.on_line(data, bytes, word);
        self.split_index(lanes, base, size, ty).or_else(|| {
            let (lanes, factor) = (self.operand(lanes, ty), (self.build.constant(ty, factor.low as u64), factor));
            Some((base, self.multiply(lanes, factor)))
        })
    }

    /// An index that is below a length. In lanes it has been multiplied by `factor`, and if the length is a word, it is
    /// below that in every lane.
    pub(super) fn checked_index(&mut self, value: Value, index: Value, length: Id, factor: u32) -> Held {
        let is_one_length = self.build.type_of(length) == Type::Word;
        let is_private = matches!(self.function.insts[self.function.insts[value].args[0]].op, Op::Slot(_));
        match self.get(index) {
            Held::Word(word) if is_one_length => {
                self.require_below(word, length, self.blame(value));
                return Held::Word(word);
            }
            Held::Line { origin, stride }
                if is_one_length && !is_private && !self.assumptions.is_exact(self.function.insts[value].site) =>
            {
                self.check_line(value, origin, stride, length);
                return Held::Line { origin, stride };
            }
            _ => {}
        }
        let is_narrow =
            is_one_length && self.narrowest < Width::W64 && self.range(index).is_within(Interval::signed(32));
        let width = if is_narrow { Width::W32 } else { Width::W64 };
        // Products with the factor then fit 31 bits, and 32-bit multiplications will do.
        let most = if is_narrow || factor > 1 { i64::from(i32::MAX) / i64::from(factor.max(1)) } else { i64::MAX };
        let indexes = self.int(index, Type::Lanes(width));
        let (indexes, last, range) = if is_one_length {
            let length = self.build.with(IntOp::Min, length, most);
            let last = self.build.with(IntOp::Subtract, length, 1);
            (self.only_active(indexes), self.build.splat(last, width), Interval::new(0, most.into()))
        } else {
            (indexes, self.build.with(IntOp::Subtract, length, 1), Interval::ANY)
        };
        let room = self.build.int(IntOp::Subtract, last, indexes);
        let either = self.build.int(IntOp::Or, indexes, room);
        // A row check may only stand for a straightened index.
        let inst = &self.function.insts[value];
        let reason = if matches!(inst.op, Op::CheckRow(_)) { Reason::Eager(inst.site) } else { Reason::Round };
        if is_one_length {
            let fails = self.build.any_lane(either);
            self.exit_if(fails, true, reason);
        } else {
            self.bail_if_bits(either, width.sign(), Reason::Round);
        }
        let factor = (self.build.constant(Type::Lanes(width), factor.into()), Interval::only(factor.into()));
        Held::Lanes(self.multiply((indexes, range), factor))
    }

    fn check_line(&mut self, value: Value, origin: Id, stride: Id, length: Id) {
        let (reason, lanes) = (Reason::Eager(self.function.insts[value].site), i64::from(self.build.lanes()));
        let constant = self.build.as_constant(stride).map(|word| word as i64);
        if constant == Some(0) && matches!(self.function.insts[value].op, Op::CheckRow(_)) {
            return self.require_below(origin, length, reason);
        }
        let is_falling = constant.is_some_and(|stride| stride < 0);
        let step = if is_falling { self.negated(stride) } else { stride };
        let (above_one, longest) = (self.build.with(IntOp::Subtract, step, 1), self.build.word(LONGEST_STRIDE));
        self.require_below(above_one, longest, reason);
        if !self.analysis.divergence.is_line(value) {
            // The first lane's index has one range of values for which all the lanes are in bounds.
            let span = self.build.with(IntOp::Multiply, step, lanes - 1);
            let room = self.build.int(IntOp::Subtract, length, span);
            let (room, first) = (self.build.with(IntOp::Max, room, 0), self.on_line(origin, stride, self.done));
            let least = if is_falling { self.build.int(IntOp::Subtract, first, span) } else { first };
            return self.require_below(least, room, reason);
        }
        self.require_below(origin, length, reason);
        let last = self.build.with(IntOp::Subtract, length, 1);
        let room = if is_falling { origin } else { self.build.int(IntOp::Subtract, last, origin) };
        let steps = match self.build.as_constant(step) {
            Some(step) if step.is_power_of_two() => {
                self.build.with(IntOp::ShiftRightLogical, room, step.ilog2().into())
            }
            _ => self.build.once(VectorOp::Int(IntOp::Divide), &[room, step], Type::Word),
        };
        let rounds = self.build.with(IntOp::Add, steps, 1);
        let is_too_few = self.build.with(IntOp::Less, rounds, lanes);
        self.exit_if(is_too_few, true, reason);
        self.rounds = self.build.int(IntOp::Min, self.rounds, rounds);
    }
}
