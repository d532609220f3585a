//! Objects in a tree of classes: testing their class, reaching one as a derived class, and delegating a construction.

use super::Lowerer;
use super::cleanup::Cleanup;
use super::place::{Loan, Place};
use crate::ir::{Access, Op, Primitive, Value};
use crate::typed::Expr;
use crate::types::{Type, TypeId};

impl<'p> Lowerer<'p> {
    /// The type of what a place holds. An object of a class in a tree has that in its header.
    pub(super) fn own_type(&mut self, place: Place, ty: TypeId) -> Value {
        match self.types()[ty] {
            Type::Object(class) if self.types().classes[class].value != ty => {
                self.emit(Op::TypeOf, &[place.address], TypeId::INT)
            }
            _ => self.held_type(place, ty),
        }
    }

    /// The object at a place of the type `from`, as a `to`. Its address comes from a primitive after the test, so no
    /// read of a derived class's field can be moved before that.
    pub(super) fn downcast_place(
        &mut self,
        place: Place,
        [from, to]: [TypeId; 2],
        access: Access,
        loan: Option<&mut Loan>,
    ) -> Place {
        let own = self.own_type(place, from);
        let derives = self.primitive(Primitive::Derives, &[own], to);
        let is_other = self.equals(derives, 0);
        let message = format!("cannot cast to {0}&: the place holds no {0}", self.types().name(to));
        self.when(is_other, |lowerer| lowerer.scoped(|lowerer| lowerer.fail(&message)));
        let wide = if from == TypeId::VAR { place.wide } else { Some(own) };
        self.dynamic_step(Primitive::Unwrap, Place { wide, ..place }, None, to, access, loan).address.into()
    }

    /// Has another constructor build the whole object, which is dropped as a whole if the body then raises.
    pub(super) fn delegate(&mut self, call: &'p Expr, this: Value) {
        self.scoped(|lowerer| lowerer.init(call, this));
        if self.types().traits(call.ty).is_counted {
            self.defer(Cleanup::Unbuild(this, call.ty));
        }
        self.abandon_on_error(this, call.ty);
    }

    /// From here on a handle to the object may have got out, so the machine must hear of a failed construction.
    pub(super) fn abandon_on_error(&mut self, object: Value, ty: TypeId) {
        if self.types().lends_this(ty) {
            self.defer(Cleanup::Abandon(object));
        }
    }
}
