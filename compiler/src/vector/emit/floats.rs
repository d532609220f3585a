//! Arithmetic on floats, the conversions to and from them, and the elementary functions.

use std::cell::RefCell;

use super::Emitter;
use super::ints::Operand;
use super::values::{Held, float_width};
use crate::arith::elementary::{self, Arithmetic, Attempt, ROUNDER, power_of_two};
use crate::arith::{Binary, Unary};
use crate::ir::Value;
use crate::loops::Interval;
use crate::types::TypeId;
use crate::vector::builder::Builder;
use crate::vector::code::{Access, Cell, Change, FloatOp, Id, IntOp, Layout, Op, Scalar, Type, Width};
use crate::vector::{Cause, Obstacle, Reason};

const DOUBLES: Type = Type::Lanes(Width::W64);
/// The ints that pass to and from doubles by adding `ROUNDER`.
const SMALL: Interval = Interval::signed(52);

fn float_op(operation: Binary) -> Option<FloatOp> {
    use Binary::*;
    Some(match operation {
        FloatAdd | SingleAdd => FloatOp::Add,
        FloatSubtract | SingleSubtract => FloatOp::Subtract,
        FloatMultiply | SingleMultiply => FloatOp::Multiply,
        FloatDivide | SingleDivide => FloatOp::Divide,
        FloatEqual => FloatOp::Equal,
        FloatNotEqual => FloatOp::NotEqual,
        FloatLess => FloatOp::Less,
        FloatLessEqual => FloatOp::LessEqual,
        _ => return None,
    })
}

/// An operation that gives singles for singles, and doubles for doubles.
fn exact_unary(build: &mut Builder, operation: Unary, x: Id) -> Option<Id> {
    let width = build.width_of(x);
    let sign = width.sign() as i64;
    Some(match operation {
        Unary::FloatNegate => build.with(IntOp::Xor, x, sign),
        Unary::FloatAbs => build.with(IntOp::And, x, !sign),
        Unary::Sqrt | Unary::SingleSqrt => build.change(Change::Sqrt, x, width),
        Unary::Floor => build.change(Change::Floor, x, width),
        Unary::Ceil => build.change(Change::Ceil, x, width),
        Unary::Trunc => build.change(Change::Trunc, x, width),
        Unary::Round => {
            let nearly_half = if width == Width::W64 { 0.5f64.next_down() } else { 0.5f32.next_down().into() };
            let (nearly_half, sign) = (build.float_constant(width, nearly_half), build.with(IntOp::And, x, sign));
            let away = build.int(IntOp::Or, sign, nearly_half);
            let sum = build.float(FloatOp::Add, x, away);
            build.change(Change::Trunc, sum, width)
        }
        _ => return None,
    })
}

impl Emitter<'_> {
    /// The narrowest lanes that hold some floats exactly.
    fn exact_float_width(&self, values: &[Value]) -> Width {
        let is_single = |&value: &Value| match self.function.constant(value) {
            Some(word) => Unary::FloatToFloat32.apply(word) == Ok(word),
            None => self.function.insts[value].ty == TypeId::FLOAT32,
        };
        if values.iter().all(is_single) { Width::W32 } else { Width::W64 }
    }

    pub(super) fn float_unary(&mut self, value: Value, operation: Unary) -> Held {
        use Unary::*;
        let (source, width) = (self.function.insts[value].args[0], float_width(self.function.insts[value].ty));
        let own = self.exact_float_width(&[source]);
        Held::Lanes(match operation {
            Reinterpret if !self.function.is_float(source) => self.int(source, DOUBLES),
            Reinterpret | FloatToFloat32 => self.floats(source, width),
            IntToFloat | IntToFloat32 => {
                let range = self.range(source);
                let is_narrow =
                    range.is_within(Interval::signed(32)) && (width == Width::W32 || self.narrowest < Width::W64);
                let int = self.int(source, if is_narrow { Type::Lanes(Width::W32) } else { DOUBLES });
                if width == Width::W32 && !range.is_within(SMALL) {
                    // Through a double, a larger one would be rounded twice.
                    self.require_within(int, SMALL, Reason::Round);
                    return Held::Lanes(self.int_to_floats((int, SMALL), width));
                }
                self.int_to_floats((int, range), width)
            }
            FloatToInt => self.float_to_int(value, source, own),
            IsNan => {
                let x = self.floats(source, own);
                return Held::Mask(self.build.float(FloatOp::Unordered, x, x));
            }
            IsInf => {
                let (x, infinity) = (self.floats(source, own), self.build.float_constant(own, f64::INFINITY));
                let size = self.build.with(IntOp::And, x, !own.sign() as i64);
                return Held::Mask(self.build.float(FloatOp::Equal, size, infinity));
            }
            _ => {
                let x = self.floats(source, width);
                exact_unary(&mut self.build, operation, x).unwrap_or_else(|| {
                    let attempt = elementary::unary(&RefCell::new(&mut self.build), operation, x);
                    self.finish_attempt(value, Scalar::Unary(operation), attempt, [x; 2])
                })
            }
        })
    }

    pub(super) fn float_binary(&mut self, value: Value, operation: Binary) -> Held {
        let inst = &self.function.insts[value];
        let width = if operation.is_comparison() { self.exact_float_width(&inst.args) } else { float_width(inst.ty) };
        let [x, y] = [0, 1].map(|at| self.floats(inst.args[at], width));
        let result = match (operation, float_op(operation)) {
            (_, Some(op)) => self.build.float(op, x, y),
            (Binary::Pow, _) if self.function.constant(inst.args[1]) == Some(2f64.to_bits()) => {
                self.build.float(FloatOp::Multiply, x, x)
            }
            (Binary::FloatMin | Binary::FloatMax, _) => self.float_extreme(operation == Binary::FloatMin, x, y),
            _ => {
                let [x, y] = [0, 1].map(|at| self.floats(inst.args[at], Width::W64));
                let attempt = elementary::binary(&RefCell::new(&mut self.build), operation, x, y);
                let doubles = self.finish_attempt(value, Scalar::Binary(operation), attempt, [x, y]);
                self.build.resize(doubles, width, Change::SingleToDouble, Change::DoubleToSingle)
            }
        };
        if operation.is_comparison() { Held::Mask(result) } else { Held::Lanes(result) }
    }

    /// The processor's choice gives its second operand for NaN and for two zeros, which the language does not.
    pub(super) fn float_extreme(&mut self, is_min: bool, x: Id, y: Id) -> Id {
        let (build, op) = (&mut self.build, if is_min { FloatOp::Lesser } else { FloatOp::Greater });
        let (x, y) = if build.as_constant(x).is_some() { (y, x) } else { (x, y) };
        let width = build.width_of(x);
        let as_float =
            |bits: u64| if width == Width::W64 { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() };
        let chosen = build.float(op, y, x);
        match build.as_constant(y) {
            Some(bits) if as_float(bits).abs() > 0.0 => return chosen,
            Some(0) if is_min => return chosen,
            Some(0) => return build.float(FloatOp::Add, chosen, y),
            _ => {}
        }
        let other = build.float(op, x, y);
        if is_min {
            return build.int(IntOp::Or, chosen, other);
        }
        let (both, is_nan) = (build.int(IntOp::And, chosen, other), build.float(FloatOp::Unordered, x, y));
        build.int(IntOp::Or, both, is_nan)
    }

    /// For singles, the ints must be exact in doubles.
    pub(super) fn int_to_floats(&mut self, (int, range): Operand, width: Width) -> Id {
        if self.build.width_of(int) == Width::W32 {
            return self.build.change(Change::IntToFloat, int, width);
        }
        let build = &mut self.build;
        let doubles = if range.is_within(SMALL) {
            let rounder = build.float_constant(Width::W64, ROUNDER);
            let biased = build.int(IntOp::Add, int, rounder);
            build.float(FloatOp::Subtract, biased, rounder)
        } else {
            // Each half goes into the low bits of a double that is large enough to hold it there.
            let (low_unit, high_unit) = (power_of_two(52), power_of_two(84));
            let (low, high) =
                (build.with(IntOp::And, int, u32::MAX.into()), build.with(IntOp::ShiftRightLogical, int, 32));
            let low = build.with(IntOp::Or, low, low_unit.to_bits() as i64);
            let high = build.with(IntOp::Xor, high, (high_unit.to_bits() | 1 << 31) as i64);
            let excess = build.float_constant(Width::W64, high_unit + power_of_two(63) + low_unit);
            let high = build.float(FloatOp::Subtract, high, excess);
            build.float(FloatOp::Add, high, low)
        };
        build.resize(doubles, width, Change::SingleToDouble, Change::DoubleToSingle)
    }

    /// Toward zero, for doubles within `SMALL`.
    pub(super) fn doubles_to_ints(&mut self, doubles: Id) -> Id {
        let (whole, rounder) =
            (self.build.change(Change::Trunc, doubles, Width::W64), self.build.float_constant(Width::W64, ROUNDER));
        let biased = self.build.float(FloatOp::Add, whole, rounder);
        self.build.int(IntOp::Subtract, biased, rounder)
    }

    fn float_to_int(&mut self, value: Value, source: Value, own: Width) -> Id {
        let range = self.analysis.widths.ranges.of(value);
        let is_narrow = range.is_within(Interval::signed(32)) && (own == Width::W32 || self.narrowest < Width::W64);
        let width = if is_narrow { own } else { Width::W64 };
        let (x, limit) = (self.floats(source, width), self.build.float_constant(width, -range.low as f64));
        let size = self.build.with(IntOp::And, x, !width.sign() as i64);
        let fits = self.build.float(FloatOp::Less, size, limit);
        let fails = self.build.not(fits);
        self.bail_if(
            fails,
            if range == Interval::ANY { self.blame(value) } else { Reason::Size(self.function.insts[value].site) },
        );
        match range.is_within(SMALL) {
            true if is_narrow => self.build.change(Change::FloatToInt, x, Width::W32),
            true => self.doubles_to_ints(x),
            false => self.lane_by_lane(value, Scalar::Unary(Unary::FloatToInt), None, [x; 2]),
        }
    }

    /// Leaves to the machine the lanes in which an elementary function's common path is not right.
    fn finish_attempt(&mut self, value: Value, scalar: Scalar, attempt: Option<Attempt<Id>>, operands: [Id; 2]) -> Id {
        let Some(Attempt { result, is_right }) = attempt else {
            return self.lane_by_lane(value, scalar, None, operands);
        };
        let is_rare = self.build.not(is_right);
        let is_rare = self.only_active(is_rare);
        let has_rare = self.build.any_lane(is_rare);
        self.only_if(has_rare, result, |emitter| {
            let rare = emitter.lane_by_lane(value, scalar, Some(is_rare), operands);
            emitter.build.select(is_rare, rare, result)
        })
    }

    /// For some lanes, or else for all the active ones.
    pub(super) fn lane_by_lane(&mut self, value: Value, scalar: Scalar, lanes: Option<Id>, [a, b]: [Id; 2]) -> Id {
        let mask = lanes.unwrap_or_else(|| {
            if !self.analysis.divergence.is_invariant(value) {
                self.remarks.push(Obstacle::at(self.function, value, Cause::NoVectorForm));
            }
            self.mask_of(self.active, Width::W64).unwrap_or_else(|| self.build.constant(DOUBLES, u64::MAX))
        });
        self.build.once(Op::LaneByLane(scalar), &[mask, a, b], DOUBLES)
    }
}

impl Arithmetic for RefCell<&mut Builder> {
    type Word = Id;

    fn constant(&self, word: u64) -> Id {
        self.borrow_mut().constant(DOUBLES, word)
    }

    fn unary(&self, operation: Unary, a: Id) -> Id {
        exact_unary(&mut self.borrow_mut(), operation, a)
            .expect("elementary functions use only operations that lanes have")
    }

    fn binary(&self, operation: Binary, a: Id, b: Id) -> Id {
        let op = match operation {
            _ if let Some(op) = float_op(operation) => return self.borrow_mut().float(op, a, b),
            Binary::WrapAdd => IntOp::Add,
            Binary::WrapSubtract => IntOp::Subtract,
            Binary::And => IntOp::And,
            Binary::Or => IntOp::Or,
            Binary::Xor => IntOp::Xor,
            Binary::ShiftLeft => IntOp::ShiftLeft,
            Binary::ShiftRightLogical => IntOp::ShiftRightLogical,
            Binary::Less => IntOp::Less,
            Binary::Equal => IntOp::Equal,
            _ => unreachable!("elementary functions use only operations that lanes have"),
        };
        self.borrow_mut().int(op, a, b)
    }

    fn select(&self, condition: Id, yes: Id, no: Id) -> Id {
        self.borrow_mut().select(condition, yes, no)
    }

    fn both(&self, one: Id, other: Id) -> Id {
        self.borrow_mut().both(one, other)
    }

    fn lookup(&self, table: &'static [u64], index: Id) -> Id {
        let access = Access { cell: Cell::I64, layout: Layout::Indexed(8), offset: 0, window: None };
        let table = self.borrow_mut().pure(Op::Table(table), &[], Type::Word);
        self.borrow_mut().pure(Op::Load(access), &[table, index], DOUBLES)
    }
}
