//! Tuples: their literals, their parts and their order.
//!
//! A literal is unsettled until it is converted, as an array's is. So `(1, [])` can become a `tuple<float, array<int>>`.

use crate::check::{Checker, counted, unknown};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOperator};
use crate::typed::{Expr, ExprKind};
use crate::types::TypeId;

impl<'a> Checker<'a> {
    pub fn tuple_literal(&mut self, parts: &'a [ast::Expr], span: Span) -> Expr {
        let parts = self.arguments(parts);
        self.tuple_from(parts, span)
    }

    /// A literal that has the types of its parts.
    pub fn tuple_from(&mut self, parts: Vec<Expr>, span: Span) -> Expr {
        let types = parts.iter().map(|part| self.natural_type(&[part])).collect();
        match self.tuple_of(types, span) {
            TypeId::UNKNOWN => unknown(span),
            ty => Expr::build(parts, ty, span),
        }
    }

    /// `tuple<A, B>(arguments)`
    pub fn construct_tuple(&mut self, ty: TypeId, arguments: Vec<Expr>, span: Span) -> Expr {
        let parts = self.out.types.parts(ty);
        match arguments.len() {
            0 => Expr::build(parts.into_iter().map(|part| self.construct(part, Vec::new(), span)).collect(), ty, span),
            count if count == parts.len() => {
                let converted = arguments.into_iter().zip(parts).map(|(argument, part)| self.convert(argument, part));
                Expr::build(converted.collect(), ty, span)
            }
            count => {
                let message = format!("{} cannot be made from {}", self.type_name(ty), counted(count, "argument"));
                self.error(Code::InvalidConstruction, span, message)
            }
        }
    }

    /// `tuple[index]`
    pub fn tuple_part(&mut self, tuple: Expr, index: Expr, span: Span) -> Expr {
        let (parts, index) = (self.out.types.parts(tuple.ty), self.convert(index, TypeId::INT));
        match index.as_constant() {
            _ if index.ty == TypeId::UNKNOWN => unknown(span),
            Some(position) if position < parts.len() as u64 => {
                Expr::new(ExprKind::Field(Box::new(tuple), position as usize), parts[position as usize], span)
            }
            Some(position) => {
                let message =
                    format!("index {} is out of bounds for {}", position.cast_signed(), self.describe(&tuple));
                self.error(Code::InvalidOperands, index.span, message)
            }
            None => {
                let hint = "its parts may differ in type: write a number, or use an array";
                self.error_with_hint(Code::NotConstant, index.span, "a tuple's index must be a constant", hint)
            }
        }
    }

    /// `one < other`, for two tuples of one type: the first parts that differ decide.
    pub fn tuple_is_less(&mut self, one: Expr, other: Expr, span: Span) -> Expr {
        self.with(one, |checker, one| {
            checker.with(other, |checker, other| {
                let mut pairs: Vec<_> =
                    checker.innermost_parts(one).into_iter().zip(checker.innermost_parts(other)).collect();
                let Some((last, other_last)) = pairs.pop() else { return unknown(span) };
                let mut is_less = checker.part_is_less(last, other_last, span);
                for (part, other_part) in pairs.into_iter().rev() {
                    let [yes, no] = [1, 0].map(|word| Expr::constant(word, TypeId::BOOL, span));
                    let is_greater = checker.part_is_less(other_part.clone(), part.clone(), span);
                    let otherwise = Expr::conditional(is_greater, no, is_less, span);
                    is_less = Expr::conditional(checker.part_is_less(part, other_part, span), yes, otherwise, span);
                }
                is_less
            })
        })
    }

    fn part_is_less(&mut self, one: Expr, other: Expr, span: Span) -> Expr {
        let is_less = self.operate(BinaryOperator::Less, one, other, span);
        self.convert(is_less, TypeId::BOOL)
    }

    /// The places in a tuple that are not tuples themselves, in order.
    fn innermost_parts(&self, value: Expr) -> Vec<Expr> {
        let Some(parts) = self.tuple_parts(value.ty) else { return vec![value] };
        let part = |(index, ty)| value.clone().wrap(|tuple| ExprKind::Field(tuple, index), ty);
        parts.into_iter().enumerate().flat_map(|one| self.innermost_parts(part(one))).collect()
    }

    /// The type that several tuples can all take, as in `[(1, 2), (1, 2.5)]`. Only literals can change their types.
    pub fn common_tuple(&mut self, items: &[&Expr]) -> Option<TypeId> {
        let length = self.tuple_parts(items[0].ty)?.len();
        let mut columns = vec![Vec::new(); length];
        for item in items {
            match &item.kind {
                _ if self.tuple_parts(item.ty)?.len() != length => return None,
                ExprKind::Build { fields, .. } => {
                    columns.iter_mut().zip(fields).for_each(|(column, part)| column.push(part))
                }
                _ => {
                    return items.iter().all(|other| self.conversion_cost(other, item.ty).is_some()).then_some(item.ty);
                }
            }
        }
        let parts = columns.iter().map(|column| self.natural_type(column)).collect();
        Some(self.tuple_of(parts, items[0].span))
    }
}
