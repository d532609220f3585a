//! An address with the type of what is there, and the steps from one such place to what it holds.

use abreast_compiler::arith::Unary;
use abreast_compiler::types::{Type, TypeId, Types, VAR_PAYLOAD};

use crate::memory::{Address, Block};

/// It claims nothing: each function that reads or writes one is `unsafe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub address: Address,
    pub ty: TypeId,
}

/// Lets `address.typed(ty)` make a place.
pub trait Typed {
    fn typed(self, ty: TypeId) -> Place;
}

impl Typed for Address {
    #[inline(always)]
    fn typed(self, ty: TypeId) -> Place {
        Place { address: self, ty }
    }
}

impl Place {
    /// The scalar here, in register form.
    #[inline]
    pub unsafe fn scalar(self, types: &Types) -> u64 {
        match (self.ty, types.size(self.ty)) {
            (_, 8) => self.address.read(),
            (TypeId::INT8, _) => i64::from(self.address.read::<u8>().cast_signed()) as u64,
            (_, 1) => self.address.read::<u8>().into(),
            (TypeId::INT16, _) => i64::from(self.address.read::<u16>().cast_signed()) as u64,
            (TypeId::UINT16, _) => self.address.read::<u16>().into(),
            (TypeId::INT32, _) => i64::from(self.address.read::<i32>()) as u64,
            (TypeId::UINT32, _) => self.address.read::<u32>().into(),
            _ => f64::from(self.address.read::<f32>()).to_bits(),
        }
    }

    #[inline]
    pub unsafe fn set_scalar(self, types: &Types, word: u64) {
        match (self.ty, types.size(self.ty)) {
            (_, 8) => self.address.write(word),
            (_, 1) => self.address.write(word as u8),
            (_, 2) => self.address.write(word as u16),
            (TypeId::FLOAT32, _) => self.address.write(f64::from_bits(word) as f32),
            _ => self.address.write(word as u32),
        }
    }

    /// Constructs the blank value of a type that has no box in it. Unless that is an instance, it is the default.
    pub unsafe fn blank(self, types: &Types) {
        match types[self.ty] {
            Type::String | Type::Array(_) | Type::Map(..) => self.address.set_block(Block::empty()),
            Type::Enum(_) => self.address.write(types.default_word(self.ty)),
            Type::Object(_) => {
                self.address.fill(0, types.size(self.ty).into());
                (0..).map_while(|index| self.field(types, index)).for_each(|field| field.blank(types));
            }
            _ => self.address.fill(0, types.size(self.ty).into()),
        }
    }
}

/// The word of the `var` at an address, with the type that it holds. For a flat instance the word is its box.
#[inline]
pub unsafe fn word_of(var: Address) -> Place {
    var.offset(VAR_PAYLOAD.into()).typed(TypeId(var.read::<u64>() as u32))
}

/// What a place holds: for a `var` or an optional its value, for a box its object, and otherwise the place itself.
#[inline]
pub unsafe fn held_by(types: &Types, place: Place) -> Place {
    let place = place.through_optionals(types);
    let inner = if place.ty == TypeId::VAR { word_of(place.address) } else { place };
    match types[inner.ty] {
        Type::Boxed(_) => object_of(inner.address.block()),
        Type::Object(_) if place.ty == TypeId::VAR => object_of(inner.address.block()),
        _ => inner,
    }
}

#[inline]
pub unsafe fn object_of(block: Block) -> Place {
    block.payload().typed(block.object_type())
}

/// Constructs a `var` that holds a scalar in register form.
pub unsafe fn wrap_scalar(var: Address, ty: TypeId, word: u64) {
    let stored = if ty == TypeId::FLOAT32 { Unary::PackFloat32.apply(word).unwrap_or(0) } else { word };
    var.write(u64::from(ty.as_read().0));
    var.offset(VAR_PAYLOAD.into()).write(stored);
}
