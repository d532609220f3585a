//! The ints that have no instructions of their own. A `uint64` is computed with those that wrap, on the same bits, and
//! a store in an `int8`, an `int16` or a `uint16` is an ordinary test.

use crate::arith::{Binary, Unary};
use crate::check::{Checker, unknown};
use crate::diagnostic::Code;
use crate::interface::LanguageItem;
use crate::source::Span;
use crate::syntax::ast::BinaryOperator as Operator;
use crate::syntax::token_spans;
use crate::typed::{Builtin, Expr, ExprKind};
use crate::types::TypeId;

impl Checker<'_> {
    /// Whether an int converts to a `uint64` by itself: it is a constant that is not negative, or spells its 64 bits.
    pub fn fits_unsigned(&self, int: &Expr) -> bool {
        let spells_bits = || {
            let text = self.sources.text(int.span);
            let tokens = token_spans(int.span.file, text).into_iter().map(|token| &text[token.range()]);
            let words: Vec<_> = tokens.filter(|&token| token != "(" && token != ")").collect();
            matches!(words[..], [literal] if literal.starts_with('0'))
        };
        int.ty == TypeId::INT && int.as_constant().is_some_and(|word| word.cast_signed() >= 0 || spells_bits())
    }

    /// The same bits as another type of 64 bits.
    pub fn bits_as(&self, number: Expr, ty: TypeId) -> Expr {
        if number.ty == ty { number } else { self.unary(Unary::Reinterpret, number, ty) }
    }

    /// `-x` or `~x`
    pub fn unsigned_unary(&self, negates: bool, operand: Expr) -> Expr {
        let (zero, bits) = (Expr::constant(0, TypeId::INT, operand.span), self.bits_as(operand, TypeId::INT));
        let result = match negates {
            true => self.binary(Binary::WrapSubtract, zero, bits, TypeId::INT),
            false => self.unary(Unary::Complement, bits, TypeId::INT),
        };
        self.bits_as(result, TypeId::UINT64)
    }

    /// An operator on two numbers, of which at least one is a `uint64`.
    pub fn unsigned_binary(&mut self, operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
        if let Some(ty) = [left.ty, right.ty].into_iter().find(|ty| ty.is_float()) {
            let (left, right) = (self.convert(left, ty), self.convert(right, ty));
            return self.operate(operator, left, right, span);
        }
        let is_shift = matches!(operator, Operator::ShiftLeft | Operator::ShiftRight);
        let is_mixed = |operand: &Expr| operand.ty != TypeId::UINT64 && !self.fits_unsigned(operand);
        if is_mixed(&left) || (is_mixed(&right) && !is_shift) {
            let (one, other) = (self.describe(&left), self.describe(&right));
            let message = format!("'{}' cannot be applied to {one} and {other}", operator.symbol());
            return self.error_with_hint(
                Code::InvalidOperands,
                span,
                message,
                "write cast<uint64>(x) or cast<int>(x), which keep the bits",
            );
        }
        let operation = match operator {
            Operator::Add => Binary::WrapAdd,
            Operator::Subtract => Binary::WrapSubtract,
            Operator::Multiply => Binary::WrapMultiply,
            Operator::ShiftLeft => Binary::ShiftLeft,
            Operator::ShiftRight => Binary::ShiftRightLogical,
            Operator::BitAnd => Binary::And,
            Operator::BitOr => Binary::Or,
            Operator::BitXor => Binary::Xor,
            Operator::Divide | Operator::Remainder => return self.unsigned_division(operator, left, right, span),
            _ => return self.unsigned_comparison(operator, [left, right], span),
        };
        let [left, right] = [left, right].map(|operand| self.bits_as(operand, TypeId::INT));
        self.bits_as(self.binary(operation, left, right, TypeId::INT), TypeId::UINT64)
    }

    /// With their highest bits flipped, two `uint64`s have the order of ints.
    fn unsigned_comparison(&mut self, operator: Operator, operands: [Expr; 2], span: Span) -> Expr {
        let [left, right] = operands.map(|operand| {
            let (bits, highest) = (self.bits_as(operand, TypeId::INT), Expr::constant(1 << 63, TypeId::INT, span));
            match operator {
                Operator::Equal | Operator::NotEqual => bits,
                _ => self.binary(Binary::Xor, bits, highest, TypeId::INT),
            }
        });
        self.operate(operator, left, right, span)
    }

    fn unsigned_division(&mut self, operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
        let is_quotient = operator == Operator::Divide;
        let [left, right] = [left, right].map(|operand| self.bits_as(operand, TypeId::UINT64));
        match (left.as_constant(), right.as_constant()) {
            (Some(a), Some(b @ 1..)) => Expr::constant(if is_quotient { a / b } else { a % b }, TypeId::UINT64, span),
            (_, Some(b)) if b.is_power_of_two() => {
                let (operator, word) =
                    if is_quotient { (Operator::ShiftRight, b.ilog2().into()) } else { (Operator::BitAnd, b - 1) };
                self.unsigned_binary(operator, left, Expr::constant(word, TypeId::INT, span), span)
            }
            _ => {
                let item = if is_quotient { LanguageItem::UnsignedDivide } else { LanguageItem::UnsignedRemainder };
                self.call_item(item, &[], vec![left, right], span)
            }
        }
    }

    /// An int as a value of a narrow type. It raises if it does not fit.
    pub fn narrowed(&mut self, int: Expr, ty: TypeId) -> Expr {
        let (span, int) = (int.span, self.bits_as(int, TypeId::INT));
        let Some((range, name)) = ty.narrow_range() else { return unknown(span) };
        if int.as_constant().is_some_and(|word| range.contains(&word.cast_signed())) {
            return self.bits_as(int, ty);
        }
        self.with(int, |checker, int| {
            let fits = checker.within_runs(&int, &[range.into_inner()]);
            let complaint = Expr::text(format!(" is out of range for {name}"), span);
            let message = Expr::new(ExprKind::Join(vec![(int.clone(), None), (complaint, None)]), TypeId::STRING, span);
            Expr::conditional(
                fits,
                checker.bits_as(int, ty),
                Expr::builtin(Builtin::Fail, vec![message], ty, span),
                span,
            )
        })
    }
}
