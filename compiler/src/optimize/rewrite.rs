//! The rules that make one instruction simpler, by looking only at it and at those that give its operands.

use super::edit::Leaves;
use crate::arith::{Binary, Unary};
use crate::ir::{Function, Inst, Op, Primitive, Value};
use crate::types::TypeId;

/// A value that the instruction is sure to equal, having no effect of its own. It may also be changed in place.
pub fn rewrite(function: &mut Function, leaves: &mut Leaves, value: Value) -> Option<Value> {
    Rewriter { function, leaves }.rewrite(value)
}

struct Rewriter<'r> {
    function: &'r mut Function,
    leaves: &'r mut Leaves,
}

impl Rewriter<'_> {
    fn change(&mut self, value: Value, op: Op, args: &[Value]) -> Option<Value> {
        (self.function.insts[value].op, self.function.insts[value].args) = (op, args.into());
        None
    }

    fn rewrite(&mut self, value: Value) -> Option<Value> {
        let function = &*self.function;
        let Inst { op, ref args, ty, .. } = function.insts[value];
        let first = *args.first()?;
        let (inner, constant) = (&function.insts[first], function.constant(first));
        match op {
            Op::Unary(operation) if let Some(Ok(word)) = constant.map(|word| operation.apply(word)) => {
                Some(self.leaves.constant(self.function, word, ty))
            }
            Op::Unary(Unary::Reinterpret) => {
                let source = if inner.op == op { inner.args[0] } else { first };
                let class = |ty: TypeId| (ty.is_float(), ty == TypeId::BOOL);
                (class(function.insts[source].ty) == class(ty)).then_some(source)
            }
            Op::Unary(Unary::Not) if inner.op == op => Some(inner.args[0]),
            Op::Unary(Unary::FloatToFloat32) if inner.ty == TypeId::FLOAT32 => Some(first),
            Op::Unary(Unary::FloatToFloat32) => self.keep_single(value),
            Op::Select => self.rewrite_select(value),
            Op::Binary(operation) => self.rewrite_binary(value, operation),
            Op::Follow | Op::Returned if inner.op.gives_address() => Some(first),
            Op::Retain | Op::Release if matches!(inner.op, Op::Text(_) | Op::Empty | Op::Constant(_)) => Some(first),
            Op::RetainVar | Op::ReleaseVar if constant.is_some_and(|ty| ty <= TypeId::FLOAT32.0.into()) => {
                Some(args[1])
            }
            Op::Step if constant == Some(0) => Some(first),
            Op::RetainVar | Op::ReleaseVar if matches!(function.insts[args[1]].op, Op::Text(_) | Op::Empty) => {
                Some(args[1])
            }
            Op::Primitive(Primitive::MergeLease) if constant == Some(0) => Some(first),
            _ => None,
        }
    }

    fn rewrite_binary(&mut self, value: Value, operation: Binary) -> Option<Value> {
        use Binary::*;
        let function = &mut *self.function;
        if operation.commutes() && function.constant(function.insts[value].args[0]).is_some() {
            function.insts[value].args.swap(0, 1);
        }
        let (left, ty) = (function.insts[value].args[0], function.insts[value].ty);
        let word = function.constant(function.insts[value].args[1])?;
        if let Some(Ok(result)) = function.constant(left).map(|left| operation.apply(left, word)) {
            return Some(self.leaves.constant(function, result, ty));
        }
        let float = f64::from_bits(word);
        let (operation, word) = match (operation, word) {
            (Add | Subtract | WrapAdd | WrapSubtract | Or | Xor | ShiftLeft | ShiftRight, 0)
            | (Multiply | WrapMultiply | Divide, 1) => return Some(left),
            (FloatMultiply | FloatDivide | SingleMultiply | SingleDivide, _) if float == 1.0 => return Some(left),
            // Dividing by a power of two is exactly multiplying by its reciprocal.
            (FloatDivide, _) if word << 12 == 0 && float.is_normal() && float.recip().is_normal() => {
                (FloatMultiply, float.recip().to_bits())
            }
            (SingleDivide, _)
                if word << 12 == 0 && (float as f32).is_normal() && (float as f32).recip().is_normal() =>
            {
                (SingleMultiply, float.recip().to_bits())
            }
            (WrapSubtract, _) => (WrapAdd, word.wrapping_neg()),
            _ => return None,
        };
        let right = self.leaves.constant(function, word, function.insts[function.insts[value].args[1]].ty);
        (function.insts[value].op, function.insts[value].args[1]) = (Op::Binary(operation), right);
        None
    }

    /// Where a float that is rounded to a `float32` comes from `float32`s by one operation, does that on those.
    fn keep_single(&mut self, value: Value) -> Option<Value> {
        use Unary::*;
        let function = &*self.function;
        let Inst { op, args, .. } = function.insts[function.insts[value].args[0]].clone();
        let is_single = |&operand: &Value| match function.constant(operand) {
            Some(word) => FloatToFloat32.apply(word) == Ok(word),
            None => function.insts[operand].ty == TypeId::FLOAT32,
        };
        let op = match op {
            Op::Unary(Sqrt) => Op::Unary(SingleSqrt),
            Op::Unary(FloatNegate | FloatAbs | Floor | Ceil | Round | Trunc) => op,
            Op::Binary(Binary::FloatMin | Binary::FloatMax) => op,
            Op::Binary(operation) if operation.on_singles() != operation => Op::Binary(operation.on_singles()),
            _ => return None,
        };
        if args.iter().all(is_single) { self.change(value, op, &args) } else { None }
    }

    fn rewrite_select(&mut self, value: Value) -> Option<Value> {
        let function = &*self.function;
        let [condition, then, otherwise] = function.insts[value].args[..] else { return None };
        let (test, is_bool) = (&function.insts[condition], function.insts[value].ty == TypeId::BOOL);
        match (function.constant(then), function.constant(otherwise)) {
            _ if let Some(word) = function.constant(condition) => Some(if word != 0 { then } else { otherwise }),
            _ if then == otherwise => Some(then),
            _ if test.op == Op::Unary(Unary::Not) => {
                self.change(value, Op::Select, &[test.args[0], otherwise, then]);
                self.rewrite_select(value)
            }
            (Some(1), Some(0)) if is_bool => Some(condition),
            (Some(0), Some(1)) if is_bool => self.change(value, Op::Unary(Unary::Not), &[condition]),
            (_, Some(0)) if is_bool => self.change(value, Op::Binary(Binary::And), &[condition, then]),
            (Some(1), _) if is_bool => self.change(value, Op::Binary(Binary::Or), &[condition, otherwise]),
            _ => {
                let (operation, args) = as_extreme(function, test, then, otherwise)?;
                self.change(value, Op::Binary(operation), &args);
                self.rewrite_binary(value, operation)
            }
        }
    }
}

/// `a < b ? a : b` in any spelling, as the minimum or the maximum of the two results.
fn as_extreme(function: &Function, test: &Inst, then: Value, otherwise: Value) -> Option<(Binary, [Value; 2])> {
    let (Op::Binary(Binary::Less | Binary::LessEqual), &[less, more]) = (test.op, &test.args[..]) else { return None };
    let int = |value: Value| function.constant(value).map(|word| i128::from(word as i64));
    let gap = i128::from(test.op == Op::Binary(Binary::Less));
    // `x < 256` also says `x <= 255`, so either constant may be the result. Its other side is given by `toward`.
    let stands_for = |result: Value, bound: Value, toward: i128| {
        result == bound
            || int(result).zip(int(bound)).is_some_and(|(result, bound)| result == bound || result == bound + toward)
    };
    let step = 2 * gap - 1;
    let is_pair = |low: Value, high: Value| {
        (low == less && stands_for(high, more, -step)) || (high == more && stands_for(low, less, step))
    };
    // In `x < 0 ? 0 : min(x, 255)` the inner result is on the same side of the bound as `x` is.
    let unclamped = |result: Value, bound: Value| match function.insts[result] {
        Inst { op: Op::Binary(operation), ref args, .. }
            if let (Binary::Min | Binary::Max, Some(limit), Some(bound)) =
                (operation, args.get(1).and_then(|&limit| int(limit)), int(bound))
                && if operation == Binary::Min { limit > bound } else { limit < bound } =>
        {
            args[0]
        }
        _ => result,
    };
    let (first, second) = (unclamped(then, otherwise), unclamped(otherwise, then));
    if is_pair(then, otherwise) || is_pair(first, second) {
        Some((Binary::Min, [then, otherwise]))
    } else if is_pair(otherwise, then) || is_pair(second, first) {
        Some((Binary::Max, [then, otherwise]))
    } else {
        None
    }
}
