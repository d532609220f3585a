//! Comparisons, which set the flags for the branch or the choice that follows.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstructionData, Opcode as Operation, ValueDef};

use super::Selector;
use crate::execute::x86::machine::{Form, Source, Value};
use crate::execute::x86::opcodes::*;

/// How many levels of `&&` and `||` over floats are worked out as masks.
const MOST_COMPARISONS: u32 = 6;

fn of_ints(code: IntCC) -> Condition {
    match code {
        IntCC::Equal => Condition::Equal,
        IntCC::NotEqual => Condition::NotEqual,
        IntCC::SignedLessThan => Condition::Less,
        IntCC::SignedLessThanOrEqual => Condition::LessOrEqual,
        IntCC::SignedGreaterThan => Condition::Greater,
        IntCC::SignedGreaterThanOrEqual => Condition::GreaterOrEqual,
        IntCC::UnsignedLessThan => Condition::Below,
        IntCC::UnsignedLessThanOrEqual => Condition::BelowOrEqual,
        IntCC::UnsignedGreaterThan => Condition::Above,
        IntCC::UnsignedGreaterThanOrEqual => Condition::AboveOrEqual,
    }
}

/// After `vucomisd`, for which NaN looks both below and equal.
fn of_floats(code: FloatCC) -> Option<Condition> {
    Some(match code {
        FloatCC::GreaterThan => Condition::Above,
        FloatCC::GreaterThanOrEqual => Condition::AboveOrEqual,
        FloatCC::UnorderedOrLessThan => Condition::Below,
        FloatCC::UnorderedOrLessThanOrEqual => Condition::BelowOrEqual,
        FloatCC::UnorderedOrEqual => Condition::Equal,
        FloatCC::OrderedNotEqual => Condition::NotEqual,
        FloatCC::Unordered => Condition::Parity,
        FloatCC::Ordered => Condition::NoParity,
        _ => return None,
    })
}

impl Selector<'_> {
    /// Sets the flags, and gives the condition under which the value is not zero.
    pub(super) fn test(&mut self, value: ir::Value) -> Condition {
        if let ValueDef::Result(inst, 1) = self.graph.value_def(self.original(value))
            && let Some(holds) = self.overflow_of(inst)
        {
            return holds;
        }
        let (form, holds) = self.truth(value);
        self.effect(form);
        holds
    }

    /// The flag by which an instruction has told of an overflow. Only the branch right after it may ask.
    fn overflow_of(&self, inst: ir::Inst) -> Option<Condition> {
        let holds = match self.graph.insts[inst].opcode() {
            Operation::SaddOverflow | Operation::SsubOverflow | Operation::SmulOverflow => Condition::Overflow,
            Operation::UaddOverflow | Operation::UsubOverflow => Condition::Below,
            _ => return None,
        };
        assert_eq!(self.source.layout.next_inst(inst), self.source.layout.last_inst(self.source_block));
        Some(holds)
    }

    pub(super) fn truth(&mut self, value: ir::Value) -> (Form, Condition) {
        match self.near_definition(value) {
            Some(InstructionData::IntCompare { .. } | InstructionData::FloatCompare { .. }) => self.comparison(value),
            Some(InstructionData::Binary { opcode: Operation::Bxor, args: [inner, one] })
                if self.bits(one) == Some(1) && self.is_comparison(inner) =>
            {
                let (form, holds) = self.truth(inner);
                (form, holds.opposite())
            }
            Some(InstructionData::Binary { .. }) if self.compares_floats(value, MOST_COMPARISONS) => {
                let mask = self.joint_mask(value, false);
                self.test_mask(mask)
            }
            Some(InstructionData::Binary { opcode: Operation::Band, args: [bits, mask] })
                if self.use_counts[self.original(value)] == 1 =>
            {
                let is_wide = self.is_wide(bits);
                let form = match self.immediate(mask) {
                    Some(int) => Form::new(TEST_CONSTANT.wide(is_wide), self.operand(bits)).with_int(int),
                    None => Form::new(TEST.wide(is_wide), self.operand(mask)).with_reg(self.value(bits)),
                };
                (form, Condition::NotEqual)
            }
            _ => (
                Form::new(CMP_CONSTANT.wide(self.is_wide(value)), self.operand(value)).with_int(0),
                Condition::NotEqual,
            ),
        }
    }

    /// Whether a value only joins comparisons of floats, at most some levels deep.
    fn compares_floats(&self, value: ir::Value, depth: u32) -> bool {
        match self.near_definition(value) {
            Some(InstructionData::FloatCompare { .. }) => true,
            Some(InstructionData::Binary { opcode: Operation::Bxor, args: [inner, one] })
                if self.bits(one) == Some(1) =>
            {
                depth > 0 && self.compares_floats(inner, depth - 1)
            }
            Some(InstructionData::Binary { opcode: Operation::Band | Operation::Bor | Operation::Bxor, args }) => {
                depth > 0 && args.iter().all(|&operand| self.compares_floats(operand, depth - 1))
            }
            _ => false,
        }
    }

    /// The same value or its opposite, as a mask in the low 32 bits of a vector register.
    fn joint_mask(&mut self, value: ir::Value, is_negated: bool) -> Value {
        let (opcode, [left, right], negates) = match self.definition(value) {
            Some(InstructionData::FloatCompare { cond, args: [left, right], .. }) => {
                return self.float_mask(if is_negated { cond.complement() } else { cond }, left, right);
            }
            Some(InstructionData::Binary { opcode, args }) => match (opcode, is_negated) {
                (Operation::Bxor, _) if self.bits(args[1]).is_some() => return self.joint_mask(args[0], !is_negated),
                (Operation::Bxor, _) => (VPXOR, args, [is_negated, false]),
                (Operation::Band, false) | (Operation::Bor, true) => (VPAND, args, [is_negated; 2]),
                _ => (VPOR, args, [is_negated; 2]),
            },
            _ => unreachable!("it joins comparisons"),
        };
        let (left, right) = (self.joint_mask(left, negates[0]), self.joint_mask(right, negates[1]));
        self.float(Form::new(opcode.short(), Source::Register(right)).with_vvvv(left))
    }

    fn test_mask(&mut self, mask: Value) -> (Form, Condition) {
        let word = self.word(Form::new(VMOVD, Source::Result).with_reg(mask));
        (Form::new(CMP_CONSTANT, Source::Value(word)).with_int(0), Condition::NotEqual)
    }

    fn is_comparison(&self, value: ir::Value) -> bool {
        matches!(
            self.definition(value),
            Some(InstructionData::IntCompare { .. } | InstructionData::FloatCompare { .. })
        )
    }

    /// What sets the flags for a comparison's result, and the condition under which that is 1.
    pub(super) fn comparison(&mut self, result: ir::Value) -> (Form, Condition) {
        match self.definition(result) {
            Some(InstructionData::IntCompare { cond, args: [left, right], .. }) => self.compare_ints(cond, left, right),
            Some(InstructionData::FloatCompare { cond, args: [left, right], .. }) => {
                self.compare_floats(cond, left, right)
            }
            _ => unreachable!("it is a comparison"),
        }
    }

    pub(super) fn compare_ints(&mut self, code: IntCC, left: ir::Value, right: ir::Value) -> (Form, Condition) {
        let is_wide = self.is_wide(left);
        assert!(self.graph.value_type(left).bits() >= 32 || code.unsigned() == code, "a narrow int has no sign");
        let form = match (self.immediate(left), self.immediate(right)) {
            (_, Some(0)) if matches!(code, IntCC::Equal | IntCC::NotEqual) => {
                let (form, holds) = self.truth(left);
                return (form, if code == IntCC::Equal { holds.opposite() } else { holds });
            }
            (_, Some(int)) => Form::new(CMP_CONSTANT.wide(is_wide), self.operand(left)).with_int(int),
            (Some(_), None) => return self.compare_ints(code.swap_args(), right, left),
            _ => Form::new(CMP.wide(is_wide), self.operand(right)).with_reg(self.value(left)),
        };
        (form, of_ints(code))
    }

    fn compare_floats(&mut self, code: FloatCC, left: ir::Value, right: ir::Value) -> (Form, Condition) {
        let (holds, left, right) = match (of_floats(code), of_floats(code.swap_args())) {
            (Some(holds), _) => (holds, left, right),
            (_, Some(holds)) => (holds, right, left),
            // No one flag tells equal from NaN.
            _ => {
                let mask = self.float_mask(code, left, right);
                return self.test_mask(mask);
            }
        };
        (Form::new(VUCOMISD.single(!self.is_wide(left)), self.operand(right)).with_reg(self.value(left)), holds)
    }
}
