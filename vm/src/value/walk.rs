//! The one way into a value: the places that lie directly inside it. Each walk keeps a stack of these.

use abreast_compiler::types::{ClassId, Type, TypeId, Types};

use super::{MapLayout, Place, Typed};
use crate::memory::{Address, Block};

/// How many bytes' worth of time one step of a walk takes.
pub const STEP_WEIGHT: u64 = 64;

/// The values that a walk has entered, the innermost last.
pub type OpenParts = smallvec::SmallVec<[Parts; 3]>;

/// The next place of a walk, from the innermost value that has one left.
#[inline]
pub unsafe fn advance(types: &Types, open: &mut OpenParts) -> Option<Place> {
    loop {
        match open.last_mut()?.next(types) {
            Some(place) => return Some(place),
            None => open.pop(),
        };
    }
}

/// An instance's fields, an array's elements, or a map's keys and values in turn.
#[derive(Clone)]
pub enum Parts {
    Fields {
        object: Address,
        class: ClassId,
        next: usize,
    },
    /// Of the member that an enum is.
    Payload {
        value: Place,
        next: usize,
    },
    Elements {
        next: Place,
        left: u64,
    },
    Entries {
        block: Block,
        layout: MapLayout,
        cursor: u64,
        is_at_value: bool,
    },
}

impl Parts {
    /// `None` for a value that has no parts of these kinds.
    pub unsafe fn of(types: &Types, place: Place) -> Option<Self> {
        match types[place.ty] {
            Type::Object(class) => Some(Self::Fields { object: place.address, class, next: 0 }),
            Type::Array(_) | Type::Map(..) => Self::in_block(types, place.address.block(), place.ty),
            _ => None,
        }
    }

    /// The parts that a script sees. They differ for an enum with payloads, whose fields are the compiler's own.
    pub unsafe fn visible(types: &Types, place: Place) -> Option<Self> {
        match types.members(place.ty) {
            Some(_) => Some(Self::Payload { value: place, next: 0 }),
            None => Self::of(types, place),
        }
    }

    pub unsafe fn in_block(types: &Types, block: Block, ty: TypeId) -> Option<Self> {
        match types[ty] {
            Type::Array(element) => Some(Self::Elements { next: block.data().typed(element), left: block.length() }),
            Type::Map(..) => {
                Some(Self::Entries { block, layout: MapLayout::new(types, ty), cursor: 0, is_at_value: false })
            }
            _ => None,
        }
    }

    #[inline]
    pub unsafe fn next(&mut self, types: &Types) -> Option<Place> {
        match self {
            Self::Fields { object, class, next } => {
                let field = types.classes[*class].fields.get(*next)?;
                *next += 1;
                Some(object.offset(field.offset.into()).typed(field.ty))
            }
            Self::Payload { value, next } => {
                let part = value.member(types)?.payload.get(*next)?;
                *next += 1;
                Some(value.payload(types, part.field, part.ty))
            }
            Self::Elements { next, left } => {
                *left = left.checked_sub(1)?;
                Some(std::mem::replace(next, next.address.offset(types.size(next.ty).into()).typed(next.ty)))
            }
            Self::Entries { block, layout, cursor, is_at_value } if *is_at_value => {
                (*cursor, *is_at_value) = (*cursor + 1, false);
                Some(layout.value(*block, *cursor - 1))
            }
            Self::Entries { block, layout, cursor, is_at_value } => {
                (*cursor, *is_at_value) = (layout.next_entry(*block, *cursor)?, true);
                Some(layout.key(*block, *cursor))
            }
        }
    }
}
