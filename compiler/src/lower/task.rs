//! The task of a parallel statement: the loop that runs some of its elements, as [`crate::region`] describes.

use super::Lowerer;
use crate::arith::Binary;
use crate::ir::{self, Exit, FuncId, Op, Purpose, Role, Value};
use crate::region::{Form, LEADING_PARAMETERS};
use crate::types::TypeId;

impl Lowerer<'_> {
    /// Builds the loop over a range of elements or of chunks. `results` is the type of the statement.
    pub(super) fn task(&mut self, element: FuncId, form: Form, results: TypeId) -> FuncId {
        let (id, inner) = (self.reserve(), &self.module.functions[element]);
        let function = ir::Function {
            name: inner.name.clone(),
            span: inner.span,
            purpose: Purpose::Glue,
            ..ir::Function::default()
        };
        let values = inner.blocks[ir::Function::ENTRY].parameters.iter().map(|&value| inner.insts[value].ty);
        let parameters: Vec<_> = inner.parameters.iter().cloned().zip(values).collect();
        let declare = |lowerer: &mut Self, from: usize| -> Vec<_> {
            parameters[from..].iter().map(|(parameter, ty)| lowerer.declare_parameter(parameter.clone(), *ty)).collect()
        };
        self.build_function(self.state.source, id, function, |lowerer| {
            let [start, end] = ["start", "end"].map(|name| lowerer.parameter(Role::Scalar, TypeId::INT, name));
            match form {
                Form::Reduce { accumulator, init } if form.has_task_of_chunks(lowerer.types()) => {
                    let address = lowerer.parameter(Role::Share, results, "results");
                    let [distance, length] =
                        ["distance", "length"].map(|name| lowerer.parameter(Role::Scalar, TypeId::INT, name));
                    let (arguments, local) = (declare(lowerer, LEADING_PARAMETERS), lowerer.slot(accumulator));
                    lowerer.count(start, end, |lowerer, chunk| {
                        lowerer.start_share();
                        lowerer.emit(Op::Copy, &[local, arguments[init]], accumulator);
                        let (first, zero) = (lowerer.binary(Binary::WrapMultiply, chunk, distance), lowerer.int(0));
                        lowerer.count(zero, length, |lowerer, offset| {
                            let position = lowerer.binary(Binary::WrapAdd, first, offset);
                            lowerer.emit(Op::Advance, &[position], TypeId::VOID);
                            lowerer.run_element(element, position, &[&[local], &arguments[..]].concat());
                        });
                        let block = lowerer.load(address, results);
                        let slot = lowerer.emit(Op::Element { checked: false }, &[block, chunk], accumulator);
                        lowerer.emit(Op::Move, &[slot, local], accumulator);
                    });
                }
                _ => {
                    let arguments = declare(lowerer, LEADING_PARAMETERS - 1);
                    lowerer.count(start, end, |lowerer, position| {
                        lowerer.emit(Op::Advance, &[position], TypeId::VOID);
                        // The machine starts each chunk of a reduction.
                        if !matches!(form, Form::Reduce { .. }) {
                            lowerer.start_share();
                        }
                        lowerer.run_element(element, position, &arguments);
                    });
                }
            }
            lowerer.exit(Exit::Return(None));
        });
        id
    }

    /// A loop from `start` up to `end`.
    fn count(&mut self, start: Value, end: Value, round: impl FnOnce(&mut Self, Value)) {
        let (header, counter) = self.block_with(TypeId::INT);
        self.jump(header, &[start], header);
        let has_more = self.binary(Binary::Less, counter, end);
        let after = self.split(has_more);
        round(self, counter);
        let one = self.int(1);
        let next = self.binary(Binary::WrapAdd, counter, one);
        self.jump(header, &[next], after);
    }

    fn run_element(&mut self, element: FuncId, position: Value, arguments: &[Value]) {
        self.emit(Op::Call(element), &[&[position], arguments].concat(), TypeId::VOID);
    }
}
