//! `float32` arithmetic. Lane code does it in doubles and rounds each result, which for `+ - * /` and square roots gives
//! what the operation on singles would. So that is emitted beside it, and whichever of the two is not used is dropped.

use abreast_compiler::arith::Unary;
use abreast_compiler::vectorize::{Cell, Lane};
use hashbrown::HashMap;

use super::Initial;
use super::lower::Lowerer;
use super::step::*;

/// The singles that go with columns of doubles.
#[derive(Default)]
pub struct Singles {
    /// They are the same numbers.
    exact: HashMap<Value, Value>,
    /// They are the doubles, rounded.
    rounded: HashMap<Value, Value>,
}

impl Singles {
    pub fn forget(&mut self, doubles: Value) {
        self.exact.remove(&doubles);
        self.rounded.remove(&doubles);
    }
}

impl Lowerer<'_> {
    pub fn widen(&mut self, singles: Value) -> Value {
        let doubles = self.one(VCVTPS2PD, singles);
        self.singles.exact.insert(doubles, singles);
        doubles
    }

    pub fn round_to_singles(&mut self, doubles: Value) -> Value {
        let singles = self.singles.rounded.get(&doubles).copied().unwrap_or_else(|| self.one(VCVTPD2PS, doubles));
        self.widen(singles)
    }

    /// A float operation with one operand or two.
    pub fn on_floats(&mut self, opcode: Opcode, first: Option<Value>, last: Value) -> Value {
        let doubles = self.make(opcode, first, Operand::Value(last), Last::Nothing);
        if let (Some(first), Some(last)) =
            (first.map_or(Some(None), |first| self.exact(first).map(Some)), self.exact(last))
        {
            let singles = self.make(on_singles(opcode), first, Operand::Value(last), Last::Nothing);
            self.singles.rounded.insert(doubles, singles);
        }
        doubles
    }

    pub fn negate(&mut self, a: Value) -> Value {
        let doubles = self.with(VXORPD, a, (-0.0f64).to_bits());
        if let Some(singles) = self.exact(a) {
            let negated = self.with(VXORPD, singles, twice(-0.0));
            self.singles.exact.insert(doubles, negated);
        }
        doubles
    }

    fn exact(&mut self, doubles: Value) -> Option<Value> {
        if let Some(x) = self.constants.get(&doubles).map(|&word| f64::from_bits(word)) {
            return (f64::from(x as f32) == x).then(|| self.constant(twice(x as f32)));
        }
        let is_hoisted = |lane: &Lane| match *lane {
            Lane::ScalarUnary { op: Unary::FloatToFloat32 | Unary::IntToFloat32, to, .. }
            | Lane::ScalarLoad { cell: Cell::Float32, to, .. } => {
                self.out.initial.contains(&(doubles, Initial::Scalar(to)))
            }
            _ => false,
        };
        match self.out.hoisted.iter().any(is_hoisted) {
            true => Some(self.one(VCVTPD2PS, doubles)),
            false => self.singles.exact.get(&doubles).copied(),
        }
    }
}

fn twice(single: f32) -> u64 {
    u64::from(single.to_bits()) * 0x1_0000_0001
}
