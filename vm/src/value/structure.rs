//! The insides of tuples, optionals and enums with payloads. [`Structure`] says how each is laid out.
//!
//! An optional is seen through, as a `var` is: what it holds is its value, or null. So no `var` ever holds one.

use abreast_compiler::ir::Access;
use abreast_compiler::types::containers::{DEQUE_HEAD, DEQUE_TAIL};
use abreast_compiler::types::{
    ClassKind, ENUM_TAG, Member, OPTIONAL_FLAG, OPTIONAL_VALUE, PartName, Structure, Type, TypeId, Types,
};

use super::{Outcome, Place, Runner, Typed, Values, held_by};
use crate::memory::Address;

/// What a null optional, or a payload that is missing, is seen as. Nothing writes a place of the type of `null`.
fn null_place() -> Place {
    static WORD: u64 = 0;
    Address::from_pointer((&raw const WORD).cast_mut()).typed(TypeId::NULL)
}

impl Place {
    /// A field of the flat instance here. A value of any other type has none.
    #[inline]
    pub fn field(self, types: &Types, index: usize) -> Option<Self> {
        let Type::Object(class) = types[self.ty] else { return None };
        let field = types.classes[class].fields.get(index)?;
        Some(self.address.offset(field.offset.into()).typed(field.ty))
    }

    /// The payload of the type `ty` that a field of the optional or the enum here holds.
    pub unsafe fn payload(self, types: &Types, field: usize, ty: TypeId) -> Self {
        match self.field(types, field) {
            Some(place) if place.ty == ty => place,
            Some(apart) if apart.address.block().length() > 0 => apart.address.block().data().typed(ty),
            _ => null_place(),
        }
    }

    /// Which member the enum with payloads here is.
    pub unsafe fn member(self, types: &Types) -> Option<&Member> {
        types.members(self.ty)?.get(self.field(types, ENUM_TAG)?.address.read::<u32>() as usize)
    }

    /// Whether the flag of the optional here says that it has no value.
    pub unsafe fn is_unset(self, types: &Types) -> bool {
        self.field(types, OPTIONAL_FLAG).is_some_and(|flag| flag.address.read::<u8>() == 0)
    }

    /// For an optional its value or null, and otherwise the place itself.
    #[inline]
    #[must_use]
    pub unsafe fn through_optionals(mut self, types: &Types) -> Self {
        while let Some(ty) = types.optional_value(self.ty) {
            self = if self.is_unset(types) { null_place() } else { self.payload(types, OPTIONAL_VALUE, ty) };
        }
        self
    }

    /// Says that the optional here has a value.
    pub unsafe fn set_flag(self, types: &Types) {
        if let Some(flag) = self.field(types, OPTIONAL_FLAG) {
            flag.address.write(1u8);
        }
    }
}

impl<R: Runner> Values<'_, R> {
    /// Has `construct` make a payload of the type `ty` in a field that is blank. If that fails, the field stays so.
    pub unsafe fn construct_payload(
        &mut self,
        field: Place,
        ty: TypeId,
        construct: impl FnOnce(&mut Self, Place) -> Outcome,
    ) -> Outcome {
        if field.ty == ty {
            return construct(self, field).inspect_err(|_| field.blank(self.types));
        }
        let block = self.new_sequence(field, 1)?;
        let outcome = construct(self, block.data().typed(ty));
        if outcome.is_ok() {
            block.set_length(1);
        } else {
            self.drop_value(field);
            field.blank(self.types);
        }
        outcome
    }

    /// Constructs an optional, whose value has the type `ty`, from a copy of anything that converts to that or is null.
    pub(super) unsafe fn convert_to_optional(&mut self, result: Place, ty: TypeId, from: Place) -> Outcome {
        let types = self.types;
        result.blank(types);
        if let Some(field) = result.field(types, OPTIONAL_VALUE).filter(|_| held_by(types, from).ty != TypeId::NULL) {
            self.construct_payload(field, ty, |values, value| values.convert(value, from))?;
            result.set_flag(types);
        }
        Ok(())
    }

    /// The value of an optional, for a reference.
    pub(super) unsafe fn open_optional(&mut self, optional: Place, lease: u64, access: Access) -> Outcome<Place> {
        let types = self.types;
        let (Some(ty), Some(field)) = (types.optional_value(optional.ty), optional.field(types, OPTIONAL_VALUE)) else {
            return Ok(optional);
        };
        if optional.is_unset(types) {
            return Ok(null_place());
        }
        if field.ty != ty {
            self.pin(lease, field, access)?;
        }
        Ok(optional.payload(types, OPTIONAL_VALUE, ty))
    }

    /// The element of an array at an index, for a reference.
    pub(super) unsafe fn open_element(
        &mut self,
        array: Place,
        index: u64,
        lease: u64,
        access: Access,
    ) -> Outcome<Place> {
        let (block, element) = (self.pin(lease, array, access)?, self.types.element_of(array.ty).unwrap_or_default());
        if index >= block.length() {
            return Err(self.out_of_bounds(index, block.length()));
        }
        Ok(block.element(index, self.types.size(element)).typed(element))
    }

    /// What an index means in a tuple or a deque that a `var` holds.
    pub(super) unsafe fn indexed_part(
        &mut self,
        whole: Place,
        index: u64,
        lease: u64,
        access: Access,
    ) -> Outcome<Place> {
        let types = self.types;
        let halves = whole.field(types, DEQUE_HEAD).zip(whole.field(types, DEQUE_TAIL));
        let found = match (types.structure(whole.ty), halves) {
            (Structure::Deque, Some((head, tail))) => match index.checked_sub(head.address.block().length()) {
                None => Some(self.open_element(head, head.address.block().length() - 1 - index, lease, access)?),
                Some(rest) if rest < tail.address.block().length() => {
                    Some(self.open_element(tail, rest, lease, access)?)
                }
                Some(_) => None,
            },
            _ => whole.field(types, index as usize),
        };
        found.ok_or_else(|| self.fail(format!("index {} is out of bounds for {}", index as i64, types.name(whole.ty))))
    }

    /// Raises unless what a `var` holds has as many parts as a pattern.
    pub(super) unsafe fn check_pattern(&mut self, whole: Place, name: PartName) -> Outcome {
        let types = self.types;
        let count = match (&types[whole.ty], types.class(whole.ty)) {
            (Type::Array(_), _) => whole.address.block().length(),
            (_, Some(class))
                if class.kind == ClassKind::Script
                    && matches!(class.structure, Structure::Instance | Structure::Tuple) =>
            {
                class.fields.len() as u64
            }
            _ => return Err(self.fail(format!("a pattern cannot take apart {}", types.name(whole.ty)))),
        };
        if count != name.count as u64 {
            return Err(self.fail(format!(
                "this pattern has {} parts, but {} has {count}",
                name.count,
                types.name(whole.ty)
            )));
        }
        Ok(())
    }
}
