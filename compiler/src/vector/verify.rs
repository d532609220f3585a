//! Checks that vector code keeps the rules that [`super::code`] states, on which every back end relies.

use super::code::{Access, Cell, Change, Code, Id, Inst, IntOp, Layout, Merge, Node, Op, Type, Width};
use crate::id::Table;

struct Verifier<'c> {
    code: &'c Code,
    is_visible: Table<Id, bool>,
    /// What has become visible, in order.
    defined: Vec<Id>,
}

/// Says what is wrong, if anything is.
pub fn verify(code: &Code) -> Result<(), String> {
    if !code.lanes.is_power_of_two() || code.lanes < 4 {
        return Err(format!("there are {} lanes", code.lanes));
    }
    Verifier { code, is_visible: Table::filled(code.insts.len(), false), defined: Vec::new() }.nodes(&code.body, None)
}

impl Verifier<'_> {
    fn define(&mut self, id: Id) {
        self.is_visible[id] = true;
        self.defined.push(id);
    }

    fn forget_after(&mut self, count: usize) {
        for id in self.defined.drain(count..) {
            self.is_visible[id] = false;
        }
    }

    /// A constant needs no place of its own.
    fn type_of(&self, id: Id) -> Result<Type, String> {
        let inst = &self.code.insts[id];
        let is_there = self.is_visible[id] || matches!(inst.op, Op::Constant(_) | Op::Steps(_));
        if is_there { Ok(inst.ty) } else { Err(format!("{id:?} is used where it is not defined")) }
    }

    fn pass(&self, from: Id, to: Id) -> Result<(), String> {
        if self.type_of(from)? == self.code.insts[to].ty {
            Ok(())
        } else {
            Err(format!("{from:?} does not fit {to:?}"))
        }
    }

    /// `results` are those of the innermost loop.
    fn nodes(&mut self, nodes: &[Node], results: Option<&[Id]>) -> Result<(), String> {
        for node in nodes {
            match node {
                Node::Inst(id) => {
                    let inst = &self.code.insts[*id];
                    let operands =
                        inst.args.iter().map(|&operand| self.type_of(operand)).collect::<Result<Vec<_>, _>>()?;
                    if !self.is_well_typed(inst, &operands) {
                        return Err(format!("{id:?} cannot have operands of {operands:?}"));
                    }
                    self.define(*id);
                }
                Node::If { condition, body, results: merges, .. } => {
                    if self.type_of(*condition)? != Type::Word {
                        return Err(format!("the condition {condition:?} is no word"));
                    }
                    self.merging(merges, |verifier| verifier.nodes(body, results))?;
                    merges.iter().for_each(|merge| self.define(merge.value));
                }
                Node::Loop { parameters, body, results } => {
                    self.merging(parameters, |verifier| {
                        parameters.iter().for_each(|merge| verifier.define(merge.value));
                        verifier.nodes(body, Some(results))
                    })?;
                    results.iter().for_each(|&result| self.define(result));
                }
                Node::Leave(values) => {
                    let results =
                        results.filter(|results| results.len() == values.len()).ok_or("a leave fits no loop")?;
                    values.iter().zip(results).try_for_each(|(&value, &result)| self.pass(value, result))?;
                }
            }
        }
        Ok(())
    }

    /// Checks a body, and the values that are there before it and after it.
    fn merging(&mut self, merges: &[Merge], body: impl FnOnce(&mut Self) -> Result<(), String>) -> Result<(), String> {
        let before = self.defined.len();
        merges.iter().try_for_each(|merge| self.pass(merge.outer, merge.value))?;
        body(self)?;
        merges.iter().try_for_each(|merge| self.pass(merge.inner, merge.value))?;
        self.forget_after(before);
        Ok(())
    }

    fn is_well_typed(&self, inst: &Inst, operands: &[Type]) -> bool {
        use Type::{Lanes, Word};
        let (ty, are_alike) = (inst.ty, operands.iter().all(|&operand| operand == inst.ty));
        let holds_floats = matches!(ty, Lanes(Width::W32 | Width::W64));
        match (inst.op, operands) {
            _ if ty == Lanes(Width::W16) && self.code.lanes < 16 => false,
            (Op::Constant(_) | Op::Poll, []) => true,
            (Op::Steps(_), []) | (Op::Splat, [Word]) => ty != Word,
            (Op::Workspace | Op::Table(_), []) | (Op::First, [Lanes(_)]) => ty == Word,
            (Op::Any, [one @ Lanes(_), other]) => one == other && ty == Word,
            (Op::Int(op), [_, _]) => are_alike && exists_on(op, ty),
            (Op::Float(_) | Op::Fold(_), [_, _]) => are_alike && holds_floats,
            (Op::Select, [_, _, _]) => are_alike,
            (Op::LaneByLane(_), [_, _, _]) => are_alike && ty == Lanes(Width::W64),
            (Op::Change(change), &[Lanes(from)]) => ty != Word && leads(change, from, ty.width()),
            (Op::Load(access), _) => are_addresses(access, operands) && fits(access, ty),
            (Op::Store(access), _)
                if let Some((addresses, values @ [first, ..])) = operands.split_at_checked(access.operands()) =>
            {
                are_addresses(access, addresses) && fits(access, *first) && values.iter().all(|value| value == first)
            }
            (Op::ExitIf(..), [Word]) => true,
            _ => false,
        }
    }
}

fn exists_on(op: IntOp, ty: Type) -> bool {
    use IntOp::*;
    match op {
        Multiply | ShiftRight | Min | Max => ty != Type::Lanes(Width::W64),
        MultiplyHigh => matches!(ty, Type::Lanes(Width::W16 | Width::W32)),
        MultiplySignedHalves | MultiplyUnsignedHalves => ty == Type::Lanes(Width::W64),
        Divide | Below => ty == Type::Word,
        _ => true,
    }
}

fn leads(change: Change, from: Width, to: Width) -> bool {
    use Change::*;
    match change {
        Sqrt | Floor | Ceil | Trunc => from == to && to != Width::W16,
        Popcount => from == to && to == Width::W64,
        SignExtend | ZeroExtend => 2 * from.bytes() == to.bytes(),
        Truncate | Pack => from.bytes() == 2 * to.bytes(),
        IntToFloat => from == Width::W32 && to != Width::W16,
        FloatToInt => from != Width::W16 && to == Width::W32,
        SingleToDouble => (from, to) == (Width::W32, Width::W64),
        DoubleToSingle => (from, to) == (Width::W64, Width::W32),
    }
}

fn are_addresses(access: Access, operands: &[Type]) -> bool {
    matches!(
        (access.layout, operands),
        (Layout::One | Layout::Strided(_), [Type::Word])
            | (Layout::Stepped, [Type::Word, Type::Word])
            | (Layout::Indexed(1 | 2 | 4 | 8), [Type::Word, Type::Lanes(Width::W32 | Width::W64)])
    )
}

/// Whether a value of a type can be loaded from the cell, or stored there.
fn fits(access: Access, ty: Type) -> bool {
    match (ty, access.cell) {
        (Type::Word, _) => access.layout == Layout::One,
        _ if access.layout == Layout::One => false,
        (Type::Lanes(width), Cell::I64) => width == Width::W64,
        (Type::Lanes(Width::W32), _) => true,
        (Type::Lanes(width), cell) => access.is_contiguous() && cell.bytes() <= width.bytes(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code_of(insts: &[(Op, &[u32], Type)], body: Vec<Node>) -> Code {
        let inst = |&(op, args, ty): &(Op, &[u32], Type)| Inst { op, args: args.iter().copied().map(Id).collect(), ty };
        Code { lanes: 8, insts: insts.iter().map(inst).collect(), body }
    }

    #[test]
    fn an_operation_that_processors_lack_is_refused() {
        let product = |width| {
            let insts =
                [(Op::Steps(1), &[][..], Type::Lanes(width)), (Op::Int(IntOp::Multiply), &[0, 0], Type::Lanes(width))];
            verify(&code_of(&insts, vec![Node::Inst(Id(1))]))
        };
        assert_eq!(product(Width::W32), Ok(()));
        assert!(product(Width::W64).unwrap_err().contains("x1 cannot have operands"));
    }

    #[test]
    fn a_value_does_not_outlive_its_branch() {
        let insts = [
            (Op::Constant(1), &[][..], Type::Word),
            (Op::Workspace, &[], Type::Word),
            (Op::ExitIf(true, 2), &[1], Type::Word),
        ];
        let branch = Node::If { condition: Id(0), expected: true, body: vec![Node::Inst(Id(1))], results: Vec::new() };
        let fault = verify(&code_of(&insts, vec![branch, Node::Inst(Id(2))]));
        assert_eq!(fault.unwrap_err(), "x1 is used where it is not defined");
    }
}
