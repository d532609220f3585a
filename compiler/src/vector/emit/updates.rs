//! Updates, such as `counts[key] += x`. The lanes find the addresses and the operands, and the batch ends by making them
//! in the serial loop's order, so two lanes may well name one place.

use super::Emitter;
use super::values::float_width;
use crate::arith::Binary;
use crate::ir::{Op, Value};
use crate::loops::Interval;
use crate::types::TypeId;
use crate::vector::analysis::Update;
use crate::vector::code::{Access, Cell, Change, FloatOp, Id, IntOp, Layout, Op as VectorOp, Type, Width};
use crate::vector::{Reason, Target};

const _: () = assert!(Update::MOST as u32 * Target::INTERPRETED_LANES <= 1 << 11);

/// What a place and an operand may hold, if the 2^11 updates of a batch are not to make a checked sum overflow.
fn safe_ranges(ty: TypeId) -> [Interval; 2] {
    match ty {
        TypeId::INT32 => [Interval::signed(31), Interval::signed(19)],
        TypeId::UINT32 => [Interval::unsigned(31), Interval::unsigned(19)],
        _ => [Interval::signed(63), Interval::signed(51)],
    }
}

impl Emitter<'_> {
    fn operand_width(&self, update: Update) -> Width {
        let ty = self.function.insts[update.store].ty;
        if ty.is_float() {
            float_width(ty)
        } else {
            crate::vector::analysis::signed_width(self.analysis.widths.ranges.of(update.operand)).max(Width::W32)
        }
    }

    /// Until a lane reaches an update, it has that aimed at a word of its own which nothing reads.
    pub(super) fn start_updates(&mut self) {
        let updates = &self.analysis.stores.updates;
        if updates.is_empty() {
            return;
        }
        let (workspace, at) = (self.workspace(), self.reserve(8 * self.build.lanes()));
        let base = self.build.with(IntOp::Add, workspace, at.into());
        let nowhere = self.spread(super::values::Held::Strided { base, stride: 8 }, Width::W64);
        for &update in updates {
            let nothing = self.build.constant(Type::Lanes(self.operand_width(update)), 0);
            self.variables.extend([nowhere, nothing]);
        }
    }

    /// Does nothing for an update's instructions until its store.
    pub(super) fn note_update(&mut self, value: Value) {
        let stores = &self.analysis.stores;
        let Some(number) = stores.updates.iter().position(|update| update.store == value) else { return };
        let (update, inst) = (stores.updates[number], &self.function.insts[value]);
        let (address, width) = (self.get(inst.args[0]), self.operand_width(update));
        let operand = if inst.ty.is_float() {
            self.floats(update.operand, width)
        } else {
            self.int(update.operand, Type::Lanes(width))
        };
        if update.is_checked(self.function) {
            let [places, operands] = safe_ranges(inst.ty);
            if !self.range(update.operand).is_within(operands) {
                let wide = self.build.resize(
                    operand,
                    if inst.ty == TypeId::INT { Width::W64 } else { width },
                    Change::SignExtend,
                    Change::Pack,
                );
                self.require_within(wide, operands, Reason::Round);
            }
            let (access, addresses) = self.access(address, self.cell_of(inst.ty));
            let ty = Type::Lanes(if inst.ty == TypeId::INT { Width::W64 } else { Width::W32 });
            let old = self.build.effect(VectorOp::Load(access), &addresses, ty);
            self.require_within(old, places, Reason::Round);
        }
        let (at, addresses) = (stores.cells.len() + 2 * number, self.spread(address, Width::W64));
        self.variables[at] = self.blend(self.active, addresses, self.variables[at]);
        self.variables[at + 1] = operand;
    }

    pub(super) fn make_updates(&mut self) {
        let (stores, workspace, lanes) = (&self.analysis.stores, self.workspace(), self.build.lanes());
        let mut offsets = Vec::new();
        for vector in self.variables.split_off(stores.cells.len()) {
            let at = self.reserve(8 * lanes) as i32;
            self.write_lanes(workspace, at, vector);
            offsets.push(at);
        }
        for lane in 0..lanes as i32 {
            for (&update, at) in stores.updates.iter().zip(offsets.chunks(2)) {
                let (ty, width) = (self.function.insts[update.store].ty, self.operand_width(update));
                let address = self.load_anew(workspace, at[0] + 8 * lane, Cell::I64);
                let operand = self.load_anew(
                    workspace,
                    at[1] + width.bytes() as i32 * lane,
                    if width == Width::W64 { Cell::I64 } else { Cell::I32 },
                );
                let old = self.load_anew(address, 0, self.cell_of(ty));
                let Op::Binary(operation) = self.function.insts[update.operation].op else { continue };
                let new = if ty.is_float() {
                    let [old, operand] = [old, operand].map(|word| self.build.splat(word, width));
                    let adds = matches!(operation, Binary::FloatAdd | Binary::SingleAdd);
                    let new = self.build.float(if adds { FloatOp::Add } else { FloatOp::Subtract }, old, operand);
                    self.build.pure(VectorOp::First, &[new], Type::Word)
                } else {
                    self.plain(operation, (old, Interval::ANY), (operand, Interval::ANY))
                };
                self.store_word(address, 0, self.cell_of(ty), new);
            }
        }
    }

    /// A word that may have been stored since it was last loaded.
    pub(super) fn load_anew(&mut self, base: Id, offset: i32, cell: Cell) -> Id {
        self.build.effect(
            VectorOp::Load(Access { cell, layout: Layout::One, offset, window: None }),
            &[base],
            Type::Word,
        )
    }
}
