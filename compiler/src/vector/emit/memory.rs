//! Loads and stores: straight to memory, or to the cells that a batch writes at its end.

use smallvec::smallvec;

use super::Emitter;
use super::addresses::WINDOW;
use super::values::{Held, float_width};
use crate::id::Id as _;
use crate::ir::{Function, Op, Value};
use crate::types::TypeId;
use crate::vector::analysis::private_slot;
use crate::vector::code::{Access, Cell, Change, Id, Ids, IntOp, Layout, Op as VectorOp, Type, Width};
use crate::vector::workspace::{LOG_END, LOG_LIMIT, LOG_START, SINK, ZEROS, ZEROS_SIZE};
use crate::vector::{Cause, Reason};

/// A store at the end of a batch.
struct Write {
    access: Access,
    addresses: Ids,
    values: Vec<Id>,
}

impl Write {
    fn end(&self) -> i32 {
        self.access.offset + (self.access.cell.bytes() * self.values.len() as u32) as i32
    }

    fn is_followed_by(&self, next: &Self) -> bool {
        let is_alike = (self.access.layout, &self.addresses) == (next.access.layout, &next.addresses);
        is_alike && self.end() == next.access.offset && self.access.cell.bytes() == next.access.cell.bytes()
    }
}

impl Emitter<'_> {
    pub(super) fn cell_of(&self, ty: TypeId) -> Cell {
        match self.types.size(ty) {
            1 | 2 => Cell::U8,
            4 if ty == TypeId::INT32 => Cell::I32,
            4 => Cell::U32,
            _ => Cell::I64,
        }
    }

    /// How to reach each cell of a scalar, the lowest first. One of 16 bits is two bytes.
    fn cells_of(&self, first: Access, ty: TypeId) -> impl Iterator<Item = Access> + use<> {
        let offset = first.offset + 1;
        let second = Access { offset, window: first.window.filter(|start| offset - start < WINDOW as i32), ..first };
        std::iter::once(first).chain((self.types.size(ty) == 2).then_some(second))
    }

    /// Loads a scalar of the type `scalar` as a `ty`. Unless it `is_volatile`, an earlier load may serve.
    fn load_scalar(&mut self, access: Access, operands: &[Id], (scalar, ty): (TypeId, Type), is_volatile: bool) -> Id {
        let load = |emitter: &mut Self, access| match is_volatile {
            true => emitter.build.effect(VectorOp::Load(access), operands, ty),
            false => emitter.build.once(VectorOp::Load(access), operands, ty),
        };
        let mut loaded = load(self, access);
        if let Some(second) = self.cells_of(access, scalar).nth(1) {
            let high = load(self, second);
            let high = self.build.with(IntOp::ShiftLeft, high, 8);
            loaded = self.build.int(IntOp::Or, loaded, high);
        }
        if let TypeId::INT8 | TypeId::INT16 = scalar {
            let sign = if scalar == TypeId::INT8 { 0x80 } else { 0x8000 };
            let flipped = self.build.with(IntOp::Xor, loaded, sign);
            loaded = self.build.with(IntOp::Add, flipped, -sign);
        }
        loaded
    }

    /// The scalar at one address, as a word.
    pub(super) fn load_one(&mut self, base: Id, offset: i32, scalar: TypeId) -> Id {
        let access = Access { cell: self.cell_of(scalar), layout: Layout::One, offset, window: None };
        self.load_scalar(access, &[base], (scalar, Type::Word), false)
    }

    pub(super) fn store_one(&mut self, base: Id, offset: i32, scalar: TypeId, word: Id) {
        let first = Access { cell: self.cell_of(scalar), layout: Layout::One, offset, window: None };
        for (number, access) in self.cells_of(first, scalar).enumerate() {
            let part = self.cell_value(word, scalar, number);
            self.store_word(base, access.offset, access.cell, part);
        }
    }

    /// What to store in the cell of a scalar that has this number.
    fn cell_value(&mut self, value: Id, ty: TypeId, number: usize) -> Id {
        if !matches!(ty, TypeId::INT8 | TypeId::INT16 | TypeId::UINT16) {
            return value;
        }
        let shifted = self.build.with(IntOp::ShiftRight, value, 8 * number as i64);
        self.build.with(IntOp::And, shifted, 0xFF)
    }

    /// The lanes that go with a cell.
    fn width_for(&self, access: Access) -> Width {
        match access.cell {
            Cell::I64 => Width::W64,
            Cell::U8 if access.is_contiguous() => self.narrowest.min(Width::W32),
            _ => Width::W32,
        }
    }

    /// A word as another and an offset.
    fn based(&mut self, address: Id) -> (Id, i32) {
        match self.build.split_constant(address) {
            (Some(base), offset) if offset.unsigned_abs() < 1 << 30 => (base, offset as i32),
            _ => (address, 0),
        }
    }

    /// How to load from some addresses.
    pub(super) fn access(&mut self, address: Held, cell: Cell) -> (Access, Ids) {
        let (base, layout, second) = match address {
            Held::Word(base) => (base, Layout::One, None),
            Held::Strided { base, stride } => (base, Layout::Strided(stride), None),
            Held::Indexed { base, indexes, scale } => (base, Layout::Indexed(scale), Some(indexes)),
            Held::Line { origin, stride } => {
                let base = self.on_line(origin, stride, self.done);
                match self
                    .build
                    .as_constant(stride)
                    .map(|word| word as i64)
                    .filter(|stride| stride.unsigned_abs() < 1 << 22)
                {
                    Some(stride) => (base, Layout::Strided(stride as i32), None),
                    None => (base, Layout::Stepped, Some(stride)),
                }
            }
            Held::Lanes(lanes) | Held::Mask(lanes) => return self.access(Held::Pointers { lanes, offset: 0 }, cell),
            Held::Pointers { lanes, offset } => {
                let (lanes, offset) = if offset + 2 * WINDOW <= ZEROS_SIZE {
                    (lanes, offset)
                } else {
                    (self.spread(address, Width::W64), 0)
                };
                let lanes = self.active_or(lanes, |emitter| emitter.shared(ZEROS));
                let access = Access { cell, layout: Layout::Indexed(1), offset: offset as i32, window: None };
                return (access, smallvec![self.build.word(0), lanes]);
            }
        };
        let (base, offset) = self.based(base);
        (Access { cell, layout, offset, window: None }, [base].into_iter().chain(second).collect())
    }

    /// Finds 16 bytes around a cell that can be read too, by preference some that have been.
    fn window(&mut self, address: Value, access: Access, base: Id) -> Option<i32> {
        let (record, field) = self.function.base_and_offset(address);
        let (known, bytes) = (self.known_neighbours(record), access.cell.bytes() as i32);
        let covers =
            |start: i32| (0..WINDOW as i32).contains(&(access.offset - start)) && (access.offset - start) % bytes == 0;
        let is_private = private_slot(self.function, address).is_some();
        let start = match self.get(record) {
            _ if is_private || access.is_contiguous() => return None,
            Held::Lanes(_) | Held::Pointers { .. } if access.offset < field as i32 => return None,
            _ if known.end - known.start >= WINDOW.into() => {
                let (window, field) = (i64::from(WINDOW), i64::from(field));
                let start = (field - (field - known.start) % window).min(known.end - window);
                access.offset + (start - field) as i32
            }
            Held::Line { stride, .. } if self.needs_slack(record, stride) => access.offset - field as i32,
            _ => return None,
        };
        if let Layout::Strided(stride) = access.layout
            && self.analysis.divergence.is_line(address)
        {
            if let Some(known) =
                self.windows.iter().find(|known| (known.0, known.1) == (base, stride) && covers(known.2))
            {
                return Some(known.2);
            }
            self.windows.push((base, stride, start));
        }
        Some(start).filter(|&start| covers(start))
    }

    pub(super) fn load(&mut self, value: Value) -> Held {
        let inst = &self.function.insts[value];
        let (address, held, widths) = (inst.args[0], self.get(inst.args[0]), &self.analysis.widths);
        if let Some(cell) = self.analysis.stores.cell_of.get(&value) {
            return self.check_assumption(value, Held::Lanes(self.variables[cell.index()]));
        }
        let (root, _) = self.function.base_and_offset(address);
        let is_chosen = self.function.insts[root].op == Op::PlaceParameter
            && !self.function.blocks[Function::ENTRY].parameters.contains(&root);
        if is_chosen && let Held::Word(pointer) = self.get(root) {
            self.require_not_null(pointer);
        }
        self.keep_apart_from_stores(value, held);
        let (mut access, operands) = self.access(held, self.cell_of(inst.ty));
        let wanted = self.type_for(value).width();
        let ty = match held {
            Held::Word(_) => Type::Word,
            _ if inst.ty.is_float() => Type::Lanes(float_width(inst.ty)),
            _ if access.is_contiguous() => Type::Lanes(self.width_for(access).max(wanted)),
            _ => {
                if access.cell == Cell::I64
                    && wanted < Width::W64
                    && widths.assumption(value).is_none()
                    && !self.types.is_block(inst.ty)
                {
                    access.cell = Cell::I32;
                }
                Type::Lanes(self.width_for(access))
            }
        };
        access.window = self.window(address, access, operands[0]).filter(|_| ty != Type::Word);
        let is_volatile = self.analysis.stores.is_volatile.contains(&value);
        let loaded = self.load_scalar(access, &operands, (inst.ty, ty), is_volatile);
        let held = if ty == Type::Word { self.held_word(loaded, inst.ty) } else { Held::Lanes(loaded) };
        self.check_assumption(value, held)
    }

    pub(super) fn store(&mut self, value: Value) {
        let inst = &self.function.insts[value];
        let (address, cell) = (self.get(inst.args[0]), self.cell_of(inst.ty));
        let (access, operands) = self.access(address, cell);
        let ty = Type::Lanes(self.width_for(access));
        let new = if inst.ty.is_float() { self.floats(inst.args[1], ty.width()) } else { self.int(inst.args[1], ty) };
        if let Some(cell) = self.analysis.stores.cell_of.get(&value) {
            self.variables[cell.index()] = self.blend(self.active, new, self.variables[cell.index()]);
            return;
        }
        if let Held::Word(_) = address {
            return self.refuse(value, Cause::Dependence);
        }
        let (is_private, scalar) = (private_slot(self.function, inst.args[0]).is_some(), inst.ty);
        for (number, access) in self.cells_of(access, scalar).enumerate() {
            let new = self.cell_value(new, scalar, number);
            self.store_cell((address, number), (access, &operands), new, is_private);
        }
    }

    /// `address` is that of the whole scalar, and the cell starts `distance` bytes into it.
    fn store_cell(
        &mut self,
        (address, distance): (Held, usize),
        (access, operands): (Access, &Ids),
        new: Id,
        is_private: bool,
    ) {
        let (ty, cell, operands) = (Type::Lanes(self.width_for(access)), access.cell, operands.clone());
        let old = self.build.effect(VectorOp::Load(access), &operands, ty);
        if is_private && let Held::Strided { .. } = address {
            let blended = self.blend(self.active, new, old);
            return self.write(access, &operands, &[blended]);
        }
        let mut pointers = self.spread(address, Width::W64);
        if distance > 0 {
            pointers = self.build.with(IntOp::Add, pointers, distance as i64);
        }
        let targets = self.active_or(pointers, |emitter| {
            let workspace = emitter.workspace();
            emitter.build.with(IntOp::Add, workspace, SINK.into())
        });
        if !is_private {
            self.log(targets, old, cell);
        }
        if targets == pointers {
            return self.write(access, &operands, &[new]);
        }
        let (access, zero) = (Access { layout: Layout::Indexed(1), offset: 0, ..access }, self.build.word(0));
        let new = self.build.resize(new, self.width_for(access), Change::ZeroExtend, Change::Truncate);
        self.write(access, &[zero, targets], &[new]);
    }

    fn write(&mut self, access: Access, addresses: &[Id], values: &[Id]) {
        self.build.effect(VectorOp::Store(access), &[addresses, values].concat(), Type::Word);
    }

    /// Writes the lanes of a vector side by side.
    pub(super) fn write_lanes(&mut self, base: Id, offset: i32, lanes: Id) {
        let width = self.build.width_of(lanes);
        let cell = if width == Width::W64 { Cell::I64 } else { Cell::U32 };
        self.write(
            Access { cell, layout: Layout::Strided(width.bytes() as i32), offset, window: None },
            &[base],
            &[lanes],
        );
    }

    fn log(&mut self, addresses: Id, old: Id, cell: Cell) {
        let (workspace, size) = (self.workspace(), 8 * self.build.lanes() as i32);
        let (end, limit) = (self.load_anew(workspace, LOG_END, Cell::I64), self.shared(LOG_LIMIT));
        self.require_below(end, limit, Reason::LogIsFull);
        let (old, bytes) = (
            self.build.resize(old, Width::W64, Change::ZeroExtend, Change::Truncate),
            self.build.word(cell.bytes().into()),
        );
        self.write_lanes(end, 0, addresses);
        self.write_lanes(end, size, old);
        self.store_word(end, 2 * size, Cell::I64, bytes);
        let end = self.build.with(IntOp::Add, end, (2 * size + 8).into());
        self.share(LOG_END, end);
    }

    pub(super) fn has_log(&self) -> bool {
        self.reasons.contains(&Reason::LogIsFull)
    }

    /// Loads the cells. Those that every path writes before it reads them are pruned later.
    pub(super) fn start_batch(&mut self) {
        for &store in self.analysis.stores.cells.iter() {
            let (address, ty) = (self.function.insts[store].args[0], self.function.insts[store].ty);
            let held = self.get(address);
            let (mut access, operands) = self.access(held, self.cell_of(ty));
            access.window = self.window(address, access, operands[0]);
            let old = self.load_scalar(access, &operands, (ty, Type::Lanes(self.width_for(access))), true);
            self.variables.push(old);
        }
    }

    /// Writes the cells, neighbours together, and forgets the log.
    pub(super) fn write_cells(&mut self) {
        let mut writes = Vec::new();
        for (cell, &store) in self.analysis.stores.cells.entries() {
            let inst = &self.function.insts[store];
            let held = self.get(inst.args[0]);
            let (access, addresses) = self.access(held, self.cell_of(inst.ty));
            for (number, access) in self.cells_of(access, inst.ty).enumerate() {
                let values = vec![self.cell_value(self.variables[cell.index()], inst.ty, number)];
                writes.push(Write { access, addresses: addresses.clone(), values });
            }
        }
        writes.sort_by_key(|write| (write.addresses.clone(), write.access.offset));
        let mut groups: Vec<Write> = Vec::new();
        for write in writes {
            match groups.last_mut() {
                Some(group) if group.is_followed_by(&write) && group.fits_one_more() => {
                    group.values.extend(write.values)
                }
                _ => groups.push(write),
            }
        }
        for group in groups {
            match group.access.cell {
                Cell::U8 if group.values.len() > 1 => self.write_bytes(group),
                _ => self.write(group.access, &group.addresses, &group.values),
            }
        }
        if self.has_log() {
            let start = self.shared(LOG_START);
            self.share(LOG_END, start);
        }
    }

    /// Up to four neighbouring bytes become one cell.
    fn write_bytes(&mut self, Write { mut access, addresses, mut values }: Write) {
        if values.len() == 3 && access.layout != Layout::Strided(3) {
            self.write(Access { offset: access.offset + 2, ..access }, &addresses, &values[2..]);
            values.pop();
        }
        let mut joined = self.build.constant(Type::Lanes(Width::W32), 0);
        for (&byte, count) in values.iter().zip((0..).step_by(8)) {
            let byte = self.build.with(IntOp::And, byte, 0xFF);
            let shifted = self.build.with(IntOp::ShiftLeft, byte, count);
            joined = self.build.int(IntOp::Or, joined, shifted);
        }
        access.cell = [Cell::U16, Cell::U24, Cell::U32][values.len() - 2];
        self.write(access, &addresses, &[joined]);
    }
}

impl Write {
    /// Cells that are next to each other in one lane's record, and not those of the next lane.
    fn fits_one_more(&self) -> bool {
        let (count, bytes) = (self.values.len() as u32 + 1, self.access.cell.bytes());
        let is_in_stride =
            matches!(self.access.layout, Layout::Strided(stride) if count * bytes <= stride.unsigned_abs());
        is_in_stride && count <= 4 && count * bytes <= WINDOW
    }
}
