//! The little that lowering knows of tuples, optionals and enums with payloads: null, blank values and equality.

use super::Lowerer;
use crate::arith::{Binary, Unary};
use crate::ir::{Op, Value};
use crate::types::{Class, ClassKind, Field, OPTIONAL_FLAG, OPTIONAL_VALUE, Type, TypeId};

/// An instance with more scalars than this is compared by the machine.
const MOST_COMPARED: usize = 16;

impl<'p> Lowerer<'p> {
    fn part(&mut self, object: Value, class: &Class, field: &Field) -> Value {
        self.field(object, class.object, field.offset, field.ty)
    }

    /// A word that is 0 exactly if the handle, `var` or optional at an address is null.
    pub(super) fn identity_at(&mut self, address: Value, ty: TypeId) -> Value {
        match self.types().class(ty) {
            Some(optional) => {
                let field = optional.fields.get(OPTIONAL_FLAG).unwrap_or(&optional.fields[OPTIONAL_VALUE]);
                let part = self.part(address, optional, field);
                self.identity_at(part, field.ty)
            }
            None if ty == TypeId::VAR => self.load_var(address).0,
            None if ty == TypeId::BOOL => {
                let flag = self.load(address, ty);
                self.unary(Unary::Reinterpret, flag, TypeId::INT)
            }
            None => self.load(address, ty),
        }
    }

    /// Raises if the optional at an address is null.
    pub(super) fn require_value(&mut self, address: Value, ty: TypeId) {
        let identity = self.identity_at(address, ty);
        let is_null = self.equals(identity, 0);
        self.when(is_null, |lowerer| {
            lowerer.scoped(|lowerer| lowerer.fail("cannot use null: the optional has no value"))
        });
    }

    /// Constructs the blank value of a type, just as the machine does.
    pub(super) fn blank_value(&mut self, address: Value, ty: TypeId) {
        let types = self.types();
        match types[ty] {
            Type::Object(class) => {
                let class = &types.classes[class];
                for field in &class.fields {
                    let part = self.part(address, class, field);
                    self.blank_value(part, field.ty);
                }
                for offset in (types.size(ty) - class.opaque_size..types.size(ty)).step_by(8) {
                    let word = self.field(address, ty, offset, TypeId::INT);
                    self.blank_value(word, TypeId::INT);
                }
            }
            _ if types.is_scalar(ty) => {
                let word = self.constant(types.default_word(ty), ty);
                self.store(address, word, ty);
            }
            _ => _ = self.blank(address, ty),
        }
    }

    /// Whether a type is a small instance of scalars that no script code compares.
    pub(super) fn is_compared_in_line(&self, ty: TypeId) -> bool {
        let types = self.types();
        let is_plain = |part: TypeId| match types.class(part) {
            Some(class) => class.kind == ClassKind::Script && class.hooks.equals.is_none(),
            None => types.is_scalar(part),
        };
        !types.traits(ty).is_counted
            && types.reachable(ty, false).into_iter().all(is_plain)
            && types.leaves(ty).len() <= MOST_COMPARED
    }

    /// Compares two of those with no branch, so that a loop which does so can run on lanes.
    pub(super) fn equal_in_line(&mut self, addresses: [Value; 2], ty: TypeId) -> Value {
        let Some(class) = self.types().class(ty) else {
            let words = addresses.map(|address| self.load(address, ty));
            let comparison = if ty.is_float() { Binary::FloatEqual } else { Binary::Equal };
            return self.emit(Op::Binary(comparison), &words, TypeId::BOOL);
        };
        let mut all = self.constant(1, TypeId::BOOL);
        for (index, field) in class.fields.iter().enumerate() {
            let parts = addresses.map(|address| self.part(address, class, field));
            let mut is_equal = self.equal_in_line(parts, field.ty);
            // A reference that has outlasted an optional's value may have written what is left of that.
            if index == OPTIONAL_VALUE && self.types().optional_value(ty).is_some() {
                let identity = self.identity_at(addresses[0], ty);
                let is_null = self.equals(identity, 0);
                is_equal = self.emit(Op::Binary(Binary::Or), &[is_equal, is_null], TypeId::BOOL);
            }
            all = self.emit(Op::Binary(Binary::And), &[all, is_equal], TypeId::BOOL);
        }
        all
    }
}
