//! `cast<T>(x)`: the implicit conversions, and those that must be asked for.

use crate::arith::{Binary, Unary};
use crate::check::Checker;
use crate::diagnostic::Code;
use crate::interface::LanguageItem;
use crate::source::Span;
use crate::typed::{Builtin, Expr, ExprKind};
use crate::types::{EnumId, Type, TypeId};

impl Checker<'_> {
    /// A cast that the script spells. It gives a copy, and writing that is a mistake.
    pub fn written_cast(&mut self, expr: Expr, to: TypeId, span: Span) -> Expr {
        if self.is_lasting(&expr) && to != TypeId::VAR && !self.sources.is_library(span) {
            self.findings.copying_casts.insert(span);
        }
        self.cast(expr, to, span)
    }

    pub fn cast(&mut self, expr: Expr, to: TypeId, span: Span) -> Expr {
        let from = expr.ty.as_read();
        let cast = match (self.out.types[from].clone(), self.out.types[to].clone()) {
            (Type::Float | Type::Float32, Type::Uint64) => {
                self.call_item(LanguageItem::FloatToUnsigned, &[], vec![expr], span)
            }
            (Type::Int | Type::Char | Type::Enum(_) | Type::Bool, Type::Uint64) | (Type::Uint64, Type::Int) => {
                self.bits_as(expr, to)
            }
            (Type::Uint64, _) if to.is_storage() || to == TypeId::CHAR => {
                let int = self.bits_as(expr, TypeId::INT);
                self.cast(int, to, span)
            }
            (Type::Var, Type::Uint64) => self.with(expr, |checker, held| checker.var_to_int(held, to)),
            (Type::Float | Type::Float32, _) if to.as_read() == TypeId::INT => {
                let int = self.unary(Unary::FloatToInt, Expr { span, ..expr }, TypeId::INT);
                self.convert(int, to)
            }
            (Type::Bool, Type::Int) => self.unary(Unary::Reinterpret, expr, to),
            (Type::Int, Type::Char) => self.unary(Unary::IntToChar, Expr { span, ..expr }, to),
            // A cast says that dropping the fraction first is meant, so it gets no warning.
            (Type::Int | Type::Char, Type::Float) => self.unary(Unary::IntToFloat, expr, to),
            (Type::Int, Type::Enum(id)) => {
                let int = self.settle(expr);
                self.with(int, |checker, int| checker.int_to_enum(int, id, to, span))
            }
            (Type::Var, Type::Int) => self.with(expr, |checker, held| checker.var_to_int(held, to)),
            (Type::Boxed(_), Type::Boxed(_)) if from != to && self.is_subtype(to, from) => {
                self.checked_conversion(expr, to)
            }
            (Type::Shared(_), Type::Shared(_)) if from != to && self.is_subtype(to, from) => {
                Expr::builtin(Builtin::Downcast, vec![expr], to, span)
            }
            _ if self.conversion_cost(&expr, to).is_some() => self.convert(expr, to),
            _ => self.error(
                Code::TypeMismatch,
                span,
                format!("cannot cast {} to {}", self.describe(&expr), self.type_name(to)),
            ),
        };
        Expr { span, ..self.as_temporary(cast) }
    }

    /// The value of an expression, in a form that is not a place.
    pub fn as_temporary(&self, expr: Expr) -> Expr {
        let ty = expr.ty;
        if self.out.is_place(&expr) { expr.wrap(ExprKind::Retype, ty) } else { expr }
    }

    /// Whatever a cast could make an int of, a cast of a `var` that holds it can too.
    fn var_to_int(&mut self, held: Expr, to: TypeId) -> Expr {
        let span = held.span;
        let mut cast = self.checked_conversion(held.clone(), to);
        let other = if to == TypeId::INT { TypeId::UINT64 } else { TypeId::INT };
        for ty in [other, TypeId::BOOL, TypeId::FLOAT32, TypeId::FLOAT] {
            let tag = Expr::builtin(Builtin::Identity, vec![held.clone()], TypeId::INT, span);
            let holds = self.binary(Binary::Equal, tag, Expr::constant(ty.0.into(), TypeId::INT, span), TypeId::BOOL);
            let value = self.checked_conversion(held.clone(), ty);
            cast = Expr::conditional(holds, self.cast(value, to, span), cast, span);
        }
        cast
    }

    fn int_to_enum(&mut self, int: Expr, id: EnumId, ty: TypeId, span: Span) -> Expr {
        let mut values: Vec<i64> = self.out.types.enums[id].members.iter().map(|member| member.1).collect();
        values.sort_unstable();
        values.dedup();
        let runs: Vec<_> = values.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run[run.len() - 1])).collect();
        let is_member = self.within_runs(&int, &runs);
        let complaint = Expr::text(format!(" is not a member of {}", self.type_name(ty)), span);
        let message = Expr::new(ExprKind::Join(vec![(int.clone(), None), (complaint, None)]), TypeId::STRING, span);
        let member = self.unary(Unary::Reinterpret, int, ty);
        Expr::conditional(is_member, member, Expr::builtin(Builtin::Fail, vec![message], ty, span), span)
    }

    pub fn within_runs(&mut self, int: &Expr, runs: &[(i64, i64)]) -> Expr {
        let (operation, left, right) = match *runs {
            [] => return Expr::constant(0, TypeId::BOOL, int.span),
            [(low, high)] => {
                let [low, high] = [low, high].map(|bound| Expr::constant(bound as u64, TypeId::INT, int.span));
                let above = self.binary(Binary::LessEqual, low, int.clone(), TypeId::BOOL);
                (Binary::And, above, self.binary(Binary::LessEqual, int.clone(), high, TypeId::BOOL))
            }
            _ => {
                let (lower, upper) = runs.split_at(runs.len() / 2);
                (Binary::Or, self.within_runs(int, lower), self.within_runs(int, upper))
            }
        };
        self.binary(operation, left, right, TypeId::BOOL)
    }
}
