//! The values that pass from round to round: what each batch starts with, and what it leaves for the epilogue.

use super::Emitter;
use super::values::Held;
use crate::arith::Binary;
use crate::ir::Value;
use crate::loops::Interval;
use crate::types::TypeId;
use crate::vector::analysis::{Passing, Widths};
use crate::vector::code::{Cell, Change, FloatOp, Id, IntOp, Op, Type, Width};
use crate::vector::round::Source;
use crate::vector::{Cause, Obstacle, Reason, workspace};

/// A checked sum starts within this, so that the lanes' shares cannot make it overflow.
const SAFE_START: Interval = Interval::signed(63);

/// Something that the rounds pass on to the code after them.
#[derive(Clone, Copy)]
pub(super) struct Total {
    home: Home,
    ty: TypeId,
    update: Update,
}

#[derive(Clone, Copy)]
enum Home {
    Word(usize),
    /// At the address that this offset of the workspace holds.
    Memory(u32),
}

/// How the epilogue brings a total up to date. `at` is the offset of some lanes in the workspace.
#[derive(Clone, Copy)]
enum Update {
    /// Each round adds this.
    Step(i64),
    /// The lanes' shares are folded in. One that is still `identity` has met no operand.
    Fold { operation: Binary, at: u32, width: Width, identity: u64 },
    /// One lane is the new value.
    Lane { lane: u32, at: u32, width: Width },
}

/// The bits of what changes no total.
fn identity(operation: Binary, width: Width) -> u64 {
    use Binary::*;
    let float = |float: f64| if width == Width::W64 { float.to_bits() } else { (float as f32).to_bits().into() };
    match operation {
        WrapMultiply => 1,
        And => width.ones(),
        Min => width.sign() - 1,
        Max => width.sign(),
        FloatAdd | SingleAdd => float(-0.0),
        FloatMultiply | SingleMultiply => float(1.0),
        FloatMin => float(f64::INFINITY),
        FloatMax => float(f64::NEG_INFINITY),
        _ => 0,
    }
}

impl Emitter<'_> {
    /// For each carried value, what the first batch is handed, if batches hand each other anything.
    pub(super) fn start_totals(&mut self) -> Vec<Option<Id>> {
        let mut firsts = Vec::new();
        for (number, carried) in self.round.carried.iter().enumerate() {
            let (parameter, passing) = (carried.parameter, self.analysis.totals.passing[number]);
            let ty = self.function.word_type(self.types, parameter);
            let home = match (carried.source, carried.address) {
                (Source::Carried(word), _) => Home::Word(word),
                (_, address) => {
                    let (address, at) = (self.word(address.expect("it lives in memory")), self.reserve(8));
                    let loaded = self.load_one(address, 0, self.function.insts[parameter].ty);
                    self.held[parameter] = Some(self.held_word(loaded, ty));
                    self.share(at as i32, address);
                    Home::Memory(at)
                }
            };
            // The epilogue reads lanes of at least 32 bits.
            let own = self.type_for(parameter).width();
            let width = if passing == Passing::Last && !ty.is_float() { Width::W64 } else { own.max(Width::W32) };
            let at = self.reserve(width.bytes() * self.build.lanes());
            let (first, update) = match passing {
                Passing::Steady => (None, None),
                Passing::Last => (None, Some(Update::Lane { lane: self.build.lanes() - 1, at, width })),
                Passing::Ordered(_) => (Some(self.floats(parameter, own)), Some(Update::Lane { lane: 0, at, width })),
                Passing::Regrouped(operation) => {
                    if operation == Binary::Add {
                        let start = self.word(parameter);
                        self.require_within(start, SAFE_START, Reason::Round);
                    }
                    let first = self.build.constant(Type::Lanes(own), identity(operation, own));
                    let identity = own.signed(identity(operation, own)) as u64;
                    (Some(first), Some(Update::Fold { operation, at, width, identity }))
                }
            };
            let ty = if let Home::Word(_) = home { ty } else { self.function.insts[parameter].ty };
            self.totals.extend(update.map(|update| Total { home, ty, update }));
            firsts.push(first);
        }
        for &(_, source) in &self.round.sources {
            if let Source::Induction(word, step) = source {
                self.totals.push(Total { home: Home::Word(word), ty: TypeId::INT, update: Update::Step(step) });
            }
        }
        firsts
    }

    pub(super) fn bind_totals(&mut self, handed: &[Option<Id>]) {
        for ((carried, passing), &handed) in self.round.carried.iter().zip(&self.analysis.totals.passing).zip(handed) {
            let Some(handed) = handed else { continue };
            let ty = self.build.type_of(handed);
            let lanes = if let Passing::Ordered(operation) = *passing {
                self.build.constant(ty, identity(operation, ty.width()))
            } else {
                handed
            };
            self.held[carried.parameter] = Some(Held::Lanes(lanes));
        }
    }

    /// An operation on a lane's share of a regrouped total of ints.
    pub(super) fn fold_into_share(&mut self, value: Value, operation: Binary) -> Held {
        let (ty, number) = (self.type_for(value), self.analysis.totals.versions[&value]);
        let [a, b] = [0, 1].map(|at| {
            let operand = self.function.insts[value].args[at];
            (
                self.int(operand, ty),
                if self.analysis.totals.versions.contains_key(&operand) { Interval::ANY } else { self.range(operand) },
            )
        });
        let share = self.plain(operation, a, b);
        if self.analysis.widths.may_overflow(number) {
            self.require_within(share, Widths::SHARE, Reason::Round);
        }
        Held::Lanes(share)
    }

    /// What each carried value is after the batch.
    pub(super) fn next_totals(&mut self, handed: &[Option<Id>]) -> Vec<Id> {
        let mut nexts = Vec::new();
        for ((carried, passing), &handed) in self.round.carried.iter().zip(&self.analysis.totals.passing).zip(handed) {
            let (parameter, next) = (carried.parameter, carried.next);
            let width = if self.function.is_float(parameter) { self.type_for(parameter).width() } else { Width::W64 };
            let exactly = |emitter: &mut Self, value| match emitter.function.is_float(parameter) {
                true => emitter.floats(value, width),
                false => emitter.int(value, Type::Lanes(width)),
            };
            nexts.push(match (*passing, handed) {
                (Passing::Ordered(operation), Some(total)) => {
                    let op = if matches!(operation, Binary::FloatAdd | Binary::SingleAdd) {
                        FloatOp::Add
                    } else {
                        FloatOp::Multiply
                    };
                    let operands = exactly(self, next);
                    self.build.once(Op::Fold(op), &[total, operands], Type::Lanes(width))
                }
                (Passing::Regrouped(_), _) => self.converted_for(parameter, next),
                (Passing::Steady, _) => {
                    let (old, new) = (exactly(self, parameter), exactly(self, next));
                    let changes = self.build.int(IntOp::Xor, old, new);
                    if self.build.as_constant(changes).is_none() {
                        self.remarks.push(Obstacle::at(self.function, self.round.chooser(next), Cause::Update));
                    }
                    self.bail_if_bits(changes, u64::MAX, Reason::Round);
                    old
                }
                _ => exactly(self, next),
            });
        }
        nexts
    }

    pub(super) fn save_progress(&mut self, done: Id, nexts: &[Id]) {
        let saved = nexts.iter().zip(&self.analysis.totals.passing).filter(|pair| *pair.1 != Passing::Steady);
        for ((&next, _), total) in saved.zip(self.totals.clone()) {
            if let Update::Fold { at, width, .. } | Update::Lane { at, width, .. } = total.update {
                let (workspace, lanes) =
                    (self.workspace(), self.build.resize(next, width, Change::SignExtend, Change::Pack));
                self.write_lanes(workspace, at as i32, lanes);
            }
        }
        self.share(workspace::DONE, done);
    }

    pub(super) fn epilogue(&mut self) {
        let (done, words) = (self.shared(workspace::DONE), self.shared(workspace::WORDS));
        let has_run = self.build.with(IntOp::Equal, done, 0);
        let (has_run, nothing) = (self.build.not(has_run), self.build.word(0));
        self.only_if(has_run, nothing, |emitter| {
            std::mem::take(&mut emitter.totals).into_iter().for_each(|total| emitter.update(total, words, done));
            nothing
        });
    }

    fn update(&mut self, Total { home, ty, update }: Total, words: Id, done: Id) {
        let (base, offset) = match home {
            Home::Word(word) => (words, 8 * word as i32),
            Home::Memory(at) => (self.shared(at as i32), 0),
        };
        let (workspace, old) = (self.workspace(), self.load_one(base, offset, ty));
        let lane = |emitter: &mut Self, at: u32, width: Width, lane: u32| {
            emitter.load_word(
                workspace,
                (at + lane * width.bytes()) as i32,
                if width == Width::W64 { Cell::I64 } else { Cell::I32 },
            )
        };
        let new = match update {
            Update::Step(step) => {
                let step = self.build.word(step);
                self.on_line(old, step, done)
            }
            Update::Lane { lane: number, at, width } => lane(self, at, width, number),
            Update::Fold { operation, at, width, identity } => {
                let mut shares: Vec<_> = (0..self.build.lanes()).map(|number| lane(self, at, width, number)).collect();
                if ty.is_float() {
                    shares.push(old);
                    shares.iter_mut().for_each(|share| *share = self.build.splat(*share, width));
                }
                // In pairs, which keeps the chain of operations short.
                while shares.len() > 1 {
                    shares = shares
                        .chunks(2)
                        .map(|pair| pair[1..].iter().fold(pair[0], |a, &b| self.combine(operation, a, b)))
                        .collect();
                }
                if ty.is_float() {
                    self.build.pure(Op::First, &[shares[0]], Type::Word)
                } else {
                    let (is_nothing, new) = (
                        self.build.with(IntOp::Equal, shares[0], identity as i64),
                        self.combine(operation, old, shares[0]),
                    );
                    self.build.select(is_nothing, old, new)
                }
            }
        };
        self.store_one(base, offset, ty, new);
    }

    fn combine(&mut self, operation: Binary, a: Id, b: Id) -> Id {
        match operation {
            Binary::FloatMin | Binary::FloatMax => self.float_extreme(operation == Binary::FloatMin, a, b),
            _ => self.plain(operation, (a, Interval::ANY), (b, Interval::ANY)),
        }
    }
}
