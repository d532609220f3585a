//! The operations on ints.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, Opcode as Operation};

use super::memory::{sign_extension, zero_extension};
use super::{STACK, Selector};
use crate::execute::x86::machine::{Action, Form, Kind, Memory, Source};
use crate::execute::x86::opcodes::*;
use crate::execute::x86::registers::{RAX, RDX};

impl Selector<'_> {
    /// The last instruction for an operation. Any others have been emitted.
    pub(super) fn int_operation(&mut self, inst: ir::Inst, result: ir::Value) -> Kind {
        use Operation::*;
        let (operation, args) = (self.graph.insts[inst].opcode(), self.graph.inst_args(inst));
        let (bits, is_wide) = (self.graph.value_type(result).bits(), self.is_wide(result));
        let keeps_zeros = matches!(operation, Band | Bor | Bxor | Select | Ireduce | Umin | Umax);
        assert!(bits >= 32 || keeps_zeros, "no instruction is chosen for {operation} on {bits} bits");
        let form = match (operation, args) {
            (StackAddr, _) => Form::new(LEA, Source::Memory(self.base(result))),
            (GetStackPointer, _) => Form::new(LEA, Source::Memory(STACK)),
            (Iadd, &[left, right]) => self.add(result, left, right),
            (Isub, &[left, right]) => self.in_place([SUB, SUB_CONSTANT], left, right),
            (Band, &[left, right]) => self.in_place([AND, AND_CONSTANT], left, right),
            (Bor, &[left, right]) => self.in_place([OR, OR_CONSTANT], left, right),
            (Bxor, &[left, right]) => self.in_place([XOR, XOR_CONSTANT], left, right),
            (Imul, &[left, right]) => self.multiply(left, right),
            (SaddOverflow | UaddOverflow, &[left, right]) => {
                return Kind::Flagged(self.in_place([ADD, ADD_CONSTANT], left, right));
            }
            (SsubOverflow | UsubOverflow, &[left, right]) => {
                return Kind::Flagged(self.in_place([SUB, SUB_CONSTANT], left, right));
            }
            (SmulOverflow, &[left, right]) => return Kind::Flagged(self.multiply(left, right)),
            (Udiv | Urem | Sdiv | Srem | Umulhi | Smulhi, &[left, right]) => {
                let is_signed = matches!(operation, Sdiv | Srem | Smulhi);
                let is_product = matches!(operation, Umulhi | Smulhi);
                assert!(is_wide || !is_product, "only words have a high half");
                let action =
                    if is_product { Action::Multiply { is_signed } } else { Action::Divide { is_signed, is_wide } };
                let output = (self.name(result), if matches!(operation, Udiv | Sdiv) { RAX } else { RDX });
                return Kind::arithmetic(action, [self.value(left), self.value(right)], output);
            }
            (Ishl, &[int, count]) => self.shift([SHL, SHLX], int, count),
            (Ushr, &[int, count]) => self.shift([SHR, SHRX], int, count),
            (Sshr, &[int, count]) => self.shift([SAR, SARX], int, count),
            (Rotl | Rotr, &[int, count]) if let Some(count) = self.bits(count) => {
                let opcode = if operation == Rotl { ROL } else { ROR };
                Form::new(opcode.wide(is_wide), Source::Result).tied_to(self.value(int)).with_byte(count as u8)
            }
            (Ineg, &[int]) => Form::new(NEG.wide(is_wide), Source::Result).tied_to(self.value(int)),
            (Bnot, &[int]) => Form::new(NOT.wide(is_wide), Source::Result).tied_to(self.value(int)),
            (Iabs, &[int]) => {
                let int = self.value(int);
                let negated = self.word(Form::new(NEG.wide(is_wide), Source::Result).tied_to(int));
                Form::new(CMOVO.on(Condition::Less).wide(is_wide), Source::Value(int)).tied_to(negated)
            }
            (Popcnt, &[int]) => Form::new(POPCNT.wide(is_wide), self.operand(int)),
            (Ctz, &[int]) => Form::new(TZCNT.wide(is_wide), self.operand(int)),
            (Clz, &[int]) => Form::new(LZCNT.wide(is_wide), self.operand(int)),
            (Ireduce, &[int]) => Form::new(zero_extension(bits), self.operand(int)),
            (Sextend, &[int]) => {
                Form::new(sign_extension(self.graph.value_type(int).bits()).wide(is_wide), self.operand(int))
            }
            (Smin, &[left, right]) => self.extreme(IntCC::SignedLessThan, left, right),
            (Smax, &[left, right]) => self.extreme(IntCC::SignedGreaterThan, left, right),
            (Umin, &[left, right]) => self.extreme(IntCC::UnsignedLessThan, left, right),
            (Umax, &[left, right]) => self.extreme(IntCC::UnsignedGreaterThan, left, right),
            (Select, &[condition, then, otherwise]) => {
                let holds = self.test(condition);
                self.choose(holds, then, otherwise)
            }
            _ => unreachable!("no instruction is chosen for {operation}"),
        };
        Kind::Plain(form)
    }

    fn add(&mut self, result: ir::Value, left: ir::Value, right: ir::Value) -> Form {
        let is_loaded = |term| {
            self.use_counts[term] == 1
                && self.near_definition(term).is_some_and(|data| data.opcode() == Operation::Load)
        };
        let is_in_memory = is_loaded(left) || is_loaded(right);
        let address = match (self.bits(right), self.immediate(right)) {
            (_, Some(offset)) => Memory::at(self.value(left)).plus(offset),
            (None, _) if !is_in_memory => self.sum([left, right]),
            _ => return self.in_place([ADD, ADD_CONSTANT], left, right),
        };
        Form::new(LEA.wide(self.is_wide(result)), Source::Memory(address))
    }

    fn multiply(&mut self, left: ir::Value, right: ir::Value) -> Form {
        match self.immediate(right) {
            Some(int) => Form::new(IMUL_CONSTANT.wide(self.is_wide(left)), self.operand(left)).with_int(int),
            None => self.in_place([IMUL; 2], left, right),
        }
    }

    /// The opcodes are for a second operand that is a value, and that is an immediate.
    fn in_place(&mut self, [opcode, with_immediate]: [Opcode; 2], left: ir::Value, right: ir::Value) -> Form {
        let is_wide = self.is_wide(left);
        match self.immediate(right) {
            Some(int) => {
                Form::new(with_immediate.wide(is_wide), Source::Result).tied_to(self.value(left)).with_int(int)
            }
            None => Form::new(opcode.wide(is_wide), self.operand(right)).tied_to(self.value(left)),
        }
    }

    /// The opcodes are for a constant count, and for any other.
    fn shift(&mut self, [by_constant, by_value]: [Opcode; 2], int: ir::Value, count: ir::Value) -> Form {
        let is_wide = self.is_wide(int);
        match self.bits(count) {
            Some(count) => {
                Form::new(by_constant.wide(is_wide), Source::Result).tied_to(self.value(int)).with_byte(count as u8)
            }
            None => Form::new(by_value.wide(is_wide), self.operand(int)).with_vvvv(self.value(count)),
        }
    }

    /// `left` if it compares so with `right`, and otherwise that.
    fn extreme(&mut self, code: IntCC, left: ir::Value, right: ir::Value) -> Form {
        let (comparison, holds) = self.compare_ints(code, left, right);
        self.effect(comparison);
        self.choose(holds, left, right)
    }

    fn choose(&mut self, holds: Condition, then: ir::Value, otherwise: ir::Value) -> Form {
        Form::new(CMOVO.on(holds), Source::Value(self.value(then))).tied_to(self.value(otherwise))
    }
}
