//! The one way into a value: the places that lie directly inside it. Each walk keeps a stack of these.

use abreast_compiler::types::{ClassId, Type, TypeId, Types, VAR_PAYLOAD};

use super::MapLayout;
use crate::execute::executable::Executable;
use crate::memory::{Address, Block, Place};

/// The word of the `var` at an address, with the type that it holds. For a flat instance the word is its box.
#[inline]
pub fn word_of(var: Address) -> Place {
    var.offset(VAR_PAYLOAD.into()).typed(TypeId(var.read::<u64>() as u32))
}

/// What a place holds: for a `var` its value, for a box its object, and otherwise the place itself.
#[inline]
pub fn held_by(types: &Types, place: Place) -> Place {
    let inner = if place.ty == TypeId::VAR { word_of(place.address) } else { place };
    match types[inner.ty] {
        Type::Boxed(_) => object_of(inner.address.block()),
        Type::Object(_) if place.ty == TypeId::VAR => object_of(inner.address.block()),
        _ => inner,
    }
}

#[inline]
pub fn object_of(block: Block) -> Place {
    block.payload().typed(block.object_type())
}

impl Executable {
    /// The places of the blocks in the flat part of a value, those that its `var`s hold included. Some may be null.
    #[inline(always)]
    pub(crate) fn blocks_in(&self, place: Place) -> impl Iterator<Item = Place> {
        self.shapes[place.ty].counted.iter().filter_map(move |&(offset, ty)| {
            let address = place.address.offset(offset.into());
            let held = |word: &Place| !self.program.module.types.is_scalar(word.ty);
            if ty == TypeId::VAR { Some(word_of(address)).filter(held) } else { Some(address.typed(ty)) }
        })
    }
}

/// An instance's fields, an array's elements, or a map's keys and values in turn.
#[derive(Clone)]
pub enum Parts {
    Fields { object: Address, class: ClassId, next: usize },
    Elements { next: Place, left: u64 },
    Entries { block: Block, layout: MapLayout, cursor: u64, is_at_value: bool },
}

impl Parts {
    /// `None` for a value that has no parts of these kinds.
    pub fn of(types: &Types, place: Place) -> Option<Self> {
        match types[place.ty] {
            Type::Object(class) => Some(Self::Fields { object: place.address, class, next: 0 }),
            Type::Array(_) | Type::Map(..) => Self::in_block(types, place.address.block(), place.ty),
            _ => None,
        }
    }

    pub fn in_block(types: &Types, block: Block, ty: TypeId) -> Option<Self> {
        match types[ty] {
            Type::Array(element) => Some(Self::Elements { next: block.data().typed(element), left: block.length() }),
            Type::Map(..) => {
                Some(Self::Entries { block, layout: MapLayout::new(types, ty), cursor: 0, is_at_value: false })
            }
            _ => None,
        }
    }

    #[inline]
    pub fn next(&mut self, types: &Types) -> Option<Place> {
        match self {
            Self::Fields { object, class, next } => {
                let field = types.classes[*class].fields.get(*next)?;
                *next += 1;
                Some(object.offset(field.offset.into()).typed(field.ty))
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
