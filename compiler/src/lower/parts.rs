//! The parts of an array, which a loop is lent in place. Each is a block in the loop's frame whose elements are the array's.

use super::Lowerer;
use crate::arith::Binary;
use crate::ir::{Op, Primitive, Value};
use crate::region::PART_WORDS;
use crate::typed::Expr;
use crate::types::TypeId;

/// How an array is cut.
#[derive(Clone, Copy)]
pub enum Cut {
    Length(Value),
    /// The address of an array of this type, which nothing can change.
    Offsets(Value, TypeId),
}

impl Cut {
    pub fn new(word: Value, ty: TypeId) -> Self {
        if ty == TypeId::INT { Self::Length(word) } else { Self::Offsets(word, ty) }
    }

    pub fn word(self) -> Value {
        let (Self::Length(word) | Self::Offsets(word, _)) = self;
        word
    }
}

impl<'p> Lowerer<'p> {
    /// The offsets are copied, since the loop may write the array that they came from.
    pub(super) fn cut(&mut self, cut: &'p Expr) -> Cut {
        Cut::new(if cut.ty == TypeId::INT { self.scalar(cut) } else { self.temporary(cut) }, cut.ty)
    }

    /// How many parts a block has. Raises unless they lie in it, one after another.
    pub(super) fn count_parts(&mut self, block: Value, cut: Cut) -> Value {
        match cut {
            Cut::Length(length) => self.primitive(Primitive::CountChunks, &[block, length], TypeId::INT),
            Cut::Offsets(address, ty) => {
                let offsets = self.load(address, ty);
                self.primitive(Primitive::CountParts, &[block, offsets], TypeId::INT)
            }
        }
    }

    /// The address of one part of the array at an address, which has that block. It lasts until the scope ends.
    pub(super) fn lend_part(&mut self, [array, block]: [Value; 2], ty: TypeId, cut: Cut, position: Value) -> Value {
        let (from, length) = match cut {
            Cut::Length(length) => {
                let (from, size) =
                    (self.binary(Binary::WrapMultiply, position, length), self.emit(Op::Length, &[block], TypeId::INT));
                let left = self.binary(Binary::WrapSubtract, size, from);
                (from, self.binary(Binary::Min, length, left))
            }
            Cut::Offsets(address, ty) => {
                let (offsets, one) = (self.load(address, ty), self.int(1));
                let next = self.binary(Binary::WrapAdd, position, one);
                let [from, to] = [position, next].map(|at| {
                    let offset = self.emit(Op::Element { checked: false }, &[offsets, at], TypeId::INT);
                    self.load(offset, TypeId::INT)
                });
                (from, self.binary(Binary::WrapSubtract, to, from))
            }
        };
        let room = self.slots(TypeId::INT, PART_WORDS);
        if !self.module.lent_arrays.contains(&ty) {
            self.module.lent_arrays.push(ty);
        }
        self.primitive(Primitive::Lend, &[block, array, room, from, length], ty)
    }
}
