//! The operations on floats, and those that turn them into ints and back.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, InstructionData, Opcode as Operation};

use super::Selector;
use crate::execute::x86::machine::{Class, Form, Immediate, Kind, Source, Value};
use crate::execute::x86::opcodes::*;

/// In a rounding mode, this says not to record that the result is inexact.
const QUIETLY: u8 = 8;

/// The immediate of `vcmpsd`.
fn predicate(code: FloatCC) -> u8 {
    match code {
        FloatCC::Equal => 0,
        FloatCC::LessThan => 1,
        FloatCC::LessThanOrEqual => 2,
        FloatCC::Unordered => 3,
        FloatCC::NotEqual => 4,
        FloatCC::UnorderedOrGreaterThanOrEqual => 5,
        FloatCC::UnorderedOrGreaterThan => 6,
        FloatCC::Ordered => 7,
        FloatCC::UnorderedOrEqual => 8,
        FloatCC::UnorderedOrLessThan => 9,
        FloatCC::UnorderedOrLessThanOrEqual => 10,
        FloatCC::OrderedNotEqual => 12,
        FloatCC::GreaterThanOrEqual => 13,
        FloatCC::GreaterThan => 14,
    }
}

impl Selector<'_> {
    /// The last instruction for an operation. Any others have been emitted.
    pub(super) fn float_operation(&mut self, operation: Operation, result: ir::Value, args: &[ir::Value]) -> Form {
        use Operation::*;
        let is_single = !self.is_wide(result);
        let sign: u64 = if is_single { 1 << 31 } else { 1 << 63 };
        let rounding = if is_single { VROUNDSS } else { VROUNDSD };
        match (operation, args) {
            (Fadd, &[left, right]) => self.on_two(VADDSD, left, right),
            (Fsub, &[left, right]) => self.on_two(VSUBSD, left, right),
            (Fmul, &[left, right]) => self.on_two(VMULSD, left, right),
            (Fdiv, &[left, right]) => self.on_two(VDIVSD, left, right),
            (Sqrt, &[float]) => self.on_one(VSQRTSD.single(is_single), float),
            (Floor, &[float]) => self.on_one(rounding, float).with_byte(QUIETLY | 1),
            (Ceil, &[float]) => self.on_one(rounding, float).with_byte(QUIETLY | 2),
            (Trunc, &[float]) => self.on_one(rounding, float).with_byte(QUIETLY | 3),
            (Fpromote, &[float]) => self.on_one(VCVTSS2SD, float),
            (Fdemote, &[float]) => self.on_one(VCVTSD2SS, float),
            (Fneg, &[float]) => self.with_bits(VPXOR, float, sign),
            (Fabs, &[float]) => self.with_bits(VPAND, float, sign - 1),
            (Fcopysign, &[size, signed]) => {
                let [size, sign] = [(size, sign - 1), (signed, sign)].map(|(float, bits)| {
                    let form = self.with_bits(VPAND, float, bits);
                    self.float(form)
                });
                Form::new(VPOR.short(), Source::Register(sign)).with_vvvv(size)
            }
            (Band, &[left, right]) => self.bitwise(VPAND, left, right),
            (Bor, &[left, right]) => self.bitwise(VPOR, left, right),
            (Bxor, &[left, right]) => self.bitwise(VPXOR, left, right),
            (Select, &[condition, then, otherwise]) => self.choose_float(condition, then, otherwise),
            (FcvtFromSint, &[int]) => {
                let opcode = VCVTSI2SD.single(is_single).wide(self.is_wide(int));
                // The rest of the result's register is copied from this one, which must not have to be waited for.
                Form::new(opcode, self.operand(int)).with_vvvv(self.fresh(Kind::Zeros, Class::Float))
            }
            (FcvtToSintSat, &[float]) => {
                Form::new(VCVTTSD2SI.single(!self.is_wide(float)).wide(!is_single), self.operand(float))
            }
            (Bitcast, &[int]) if self.is_float(result) => {
                Form::new(VMOVQ_FROM_WORD.wide(!is_single), self.operand(int))
            }
            (Bitcast, &[float]) => {
                Form::new(VMOVQ_TO_WORD.wide(!is_single), Source::Result).with_reg(self.value(float))
            }
            _ => unreachable!("no instruction is chosen for {operation}"),
        }
    }

    /// The opcode is that for doubles.
    fn on_two(&mut self, opcode: Opcode, left: ir::Value, right: ir::Value) -> Form {
        let swaps = opcode.commutes() && self.bits(left).is_some();
        let (left, right) = if swaps { (right, left) } else { (left, right) };
        Form::new(opcode.single(!self.is_wide(left)), self.operand(right)).with_vvvv(self.value(left))
    }

    fn on_one(&mut self, opcode: Opcode, float: ir::Value) -> Form {
        let float = self.value(float);
        Form::new(opcode, Source::Register(float)).with_vvvv(float)
    }

    fn bitwise(&mut self, opcode: Opcode, left: ir::Value, right: ir::Value) -> Form {
        Form::new(opcode.short(), Source::Register(self.value(right))).with_vvvv(self.value(left))
    }

    fn with_bits(&mut self, opcode: Opcode, float: ir::Value, bits: u64) -> Form {
        Form::new(opcode.short(), self.function.constant(&u128::from(bits).to_le_bytes())).with_vvvv(self.value(float))
    }

    /// All ones in the width of the floats if they compare so, and otherwise zeros.
    pub(super) fn float_mask(&mut self, code: FloatCC, left: ir::Value, right: ir::Value) -> Value {
        let form = self.on_two(VCMPSD, left, right).with_byte(predicate(code));
        self.float(form)
    }

    fn choose_float(&mut self, condition: ir::Value, then: ir::Value, otherwise: ir::Value) -> Form {
        let choices = [then, otherwise].map(|value| self.original(value));
        let mask = match self.near_definition(condition) {
            Some(InstructionData::FloatCompare { cond, args: [left, right], .. })
                if self.is_wide(left) >= self.is_wide(then) =>
            {
                match (cond, [left, right].map(|value| self.original(value))) {
                    (FloatCC::LessThan, compared) if compared == choices => {
                        return self.on_two(VMINSD, then, otherwise);
                    }
                    (FloatCC::LessThan, [less, more]) if [more, less] == choices => {
                        return self.on_two(VMAXSD, then, otherwise);
                    }
                    _ => self.float_mask(cond, left, right),
                }
            }
            _ => {
                let (form, holds) = self.truth(condition);
                let one = self.fresh(Kind::Set(form, holds), Class::Word);
                let ones = self.word(Form::new(NEG, Source::Result).tied_to(one));
                self.float(Form::new(VMOVQ_FROM_WORD, Source::Value(ones)))
            }
        };
        let opcode = if self.is_wide(then) { VBLENDVPD } else { VBLENDVPS };
        Form { immediate: Immediate::Register(mask), ..self.bitwise(opcode, otherwise, then) }
    }
}
