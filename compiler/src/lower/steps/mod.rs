//! Steps, for a program that counts them: one for each round of a loop, one for each call that is not small, and more
//! for an operation that goes through a whole container.
//!
//! They are fixed here, before any optimization. A `Step` is an instruction that can raise, so no later pass or tier may
//! drop one, or move it past anything that a script could see. The machine adds those for the elements of parallel
//! statements, for host functions and for walks over values.

mod calls;
mod rounds;
mod writes;

use self::writes::Writes;
use super::Lowerer;
use crate::arith::Binary;
use crate::id::{FuncId, Table};
use crate::interface::Interface;
use crate::ir::{BYTES_IN_A_STEP, ELEMENTS_IN_A_STEP, Op, Primitive, Value};
use crate::typed::Checked;
use crate::types::TypeId;

/// What lowering knows about a program that counts steps.
pub struct Steps<'p> {
    /// For each function, whether a call of it is a step.
    is_charged: Table<FuncId, bool>,
    writes: Writes<'p>,
}

impl<'p> Steps<'p> {
    pub fn new(program: &'p Checked, interface: &'p Interface) -> Self {
        Self { is_charged: calls::charged_functions(program, interface), writes: Writes::new(program, interface) }
    }
}

impl Lowerer<'_> {
    pub(super) fn take_one_step(&mut self) {
        if self.steps.is_some() {
            let one = self.int(1);
            self.emit(Op::Step, &[one], TypeId::VOID);
        }
    }

    /// The function that is being entered pays for its own call, however it has been reached.
    pub(super) fn pay_for_call(&mut self, function: FuncId) {
        if function != self.program.main && self.steps.as_ref().is_some_and(|steps| steps.is_charged[function]) {
            self.take_one_step();
        }
    }

    /// In a task, the unit that starts now gets its own share of the steps.
    pub(super) fn start_share(&mut self) {
        if self.steps.is_some() {
            self.emit(Op::NextShare, &[], TypeId::VOID);
        }
    }

    /// Pays for a primitive that is about to run, by the lengths of its operands.
    pub(super) fn pay_for_size(&mut self, primitive: Primitive, operands: &[Value], ty: TypeId) {
        use Primitive::*;
        if self.steps.is_none() {
            return;
        }
        let (size, per_step) = match primitive {
            Fill => (operands[1], ELEMENTS_IN_A_STEP),
            // A list in the source reserves room for a constant number, which the size of the source bounds.
            Reserve if self.state.function.constant(operands[1]).is_none() => (operands[1], ELEMENTS_IN_A_STEP),
            Insert | Remove => {
                let array = self.state.function.insts[operands[0]].ty;
                let (length, zero) = (self.length_at(operands[0], array), self.int(0));
                let index = self.binary(Binary::Max, operands[1], zero);
                (self.binary(Binary::WrapSubtract, length, index), ELEMENTS_IN_A_STEP)
            }
            Append if ty == TypeId::STRING => (self.length_at(operands[1], ty), BYTES_IN_A_STEP),
            Equal if ty == TypeId::STRING => (self.shorter_length(operands), BYTES_IN_A_STEP),
            Find | Lookup | Enter | Erase if self.state.function.insts[operands[1]].ty == TypeId::STRING => {
                (self.length_at(operands[1], TypeId::STRING), BYTES_IN_A_STEP)
            }
            Order => (self.shorter_length(operands), BYTES_IN_A_STEP),
            _ => return,
        };
        let (zero, shift) = (self.int(0), self.int(per_step.ilog2().into()));
        let size = self.binary(Binary::Max, size, zero);
        let count = self.binary(Binary::ShiftRight, size, shift);
        self.emit(Op::Step, &[count], TypeId::VOID);
    }

    fn length_at(&mut self, address: Value, ty: TypeId) -> Value {
        let block = self.load(address, ty);
        self.emit(Op::Length, &[block], TypeId::INT)
    }

    fn shorter_length(&mut self, strings: &[Value]) -> Value {
        let [one, other] = [0, 1].map(|at| self.length_at(strings[at], TypeId::STRING));
        self.binary(Binary::Min, one, other)
    }
}
