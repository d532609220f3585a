//! The values of enums: making a member with its payload, and listing the members of a plain one.

use super::optionals::stored_as;
use crate::arith::Unary;
use crate::check::declarations::functions::Synthetic;
use crate::check::{Checker, any_unknown, counted, unknown};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::typed::{Callee, Expr, ExprKind, Purpose};
use crate::types::{ClassId, ENUM_TAG, Member, Type, TypeId};

impl Checker<'_> {
    /// The members of an enum with payloads.
    pub fn members_of(&mut self, class: ClassId) -> &[Member] {
        self.complete(class);
        self.out.types.members(self.out.types.classes[class].object).unwrap_or_default()
    }

    /// `E::member(arguments)`, or with none, `E::member`.
    pub fn enum_member_value(&mut self, class: ClassId, tag: usize, arguments: Vec<Expr>, span: Span) -> Expr {
        let (Member { name, payload }, ty) =
            (self.members_of(class)[tag].clone(), self.out.types.classes[class].object);
        if arguments.len() != payload.len() {
            let message = format!("'{name}' takes {}, not {}", counted(payload.len(), "argument"), arguments.len());
            let parts: Vec<_> = payload.iter().map(|part| part.name.as_str()).collect();
            let parts = if parts.is_empty() { String::new() } else { format!("({})", parts.join(", ")) };
            return self.error_with_hint(
                Code::ArgumentCount,
                span,
                message,
                format!("write {}::{name}{parts}", self.type_name(ty)),
            );
        }
        let stored = self.stored_types(ty);
        let mut fields: Vec<_> =
            stored.iter().map(|&ty| Expr::constant(self.out.types.default_word(ty), ty, span)).collect();
        fields[ENUM_TAG] = Expr::constant(tag as u64, stored[ENUM_TAG], span);
        // Fields are built in their own order, so arguments that lie in another order are evaluated beforehand.
        let (is_in_order, mut early) = (payload.is_sorted_by_key(|part| part.field), Vec::new());
        for (argument, part) in arguments.into_iter().zip(&payload) {
            let mut value = self.convert(argument, part.ty);
            if any_unknown([&value]) {
                return unknown(span);
            }
            value = stored_as(value, stored[part.field]);
            if !is_in_order {
                let local = self.frame.hidden(value.ty, crate::types::Passing::Value, value.span);
                early.push((local, value));
                value = self.moved(self.frame.read(local, span));
            }
            fields[part.field] = value;
        }
        early.into_iter().rfold(Expr::build(fields, ty, span), |built, (local, value)| {
            Expr::new(ExprKind::With(local, Box::new(value), Box::new(built)), ty, span)
        })
    }

    /// The first member, with the default of each part of its payload.
    pub fn default_member(&mut self, class: ClassId, span: Span) -> Expr {
        let Some(first) = self.members_of(class).first().cloned() else { return unknown(span) };
        if first.payload.is_empty() {
            return self.enum_member_value(class, 0, Vec::new(), span);
        }
        let function = self.classes[class].default_constructor.unwrap_or_else(|| {
            self.classes[class].default_constructor = Some(self.out.functions.next_id());
            let (span, scope) = (self.out.types.classes[class].span, self.classes[class].scope);
            let what = Synthetic { name: &first.name, span, purpose: Purpose::Glue, scope, class: None };
            self.synthesize(what, &[], |checker, _| {
                let defaults = first.payload.iter().map(|part| checker.construct(part.ty, Vec::new(), span)).collect();
                checker.enum_member_value(class, 0, defaults, span)
            })
        });
        let ty = self.out.types.classes[class].object;
        Expr::new(ExprKind::Call(Callee::Function(self.need(function)), Vec::new(), span), ty, span)
    }

    /// Which member a value of an enum with payloads is, as an int.
    pub fn tag_of(&mut self, value: Expr) -> Expr {
        let tag = self.payload(value, ENUM_TAG, TypeId::INT32);
        self.unary(Unary::Reinterpret, tag, TypeId::INT)
    }

    /// `E::members()`
    pub fn list_of_members(&mut self, ty: TypeId, arguments: &[Expr], span: Span) -> Expr {
        let (Type::Enum(id), []) = (&self.out.types[ty], arguments) else {
            return self.error(
                Code::ArgumentCount,
                span,
                format!("'members' takes 0 arguments, not {}", arguments.len()),
            );
        };
        let members = self.out.types.enums[*id].members.iter();
        let members = members.map(|member| Expr::constant(member.1.cast_unsigned(), ty, span)).collect();
        Expr::new(ExprKind::List(members), self.out.types.array(ty), span)
    }
}
