//! A script's state as a graph. This is the one place that knows what lies inside each kind of block, and hashing,
//! transfers, saves and the cycle collector all go through it.
//!
//! The nodes are blocks, and the edges are [`Link`]s. [`Graph::contents`] opens one block. [`Graph::visit`] and
//! [`Graph::visit_block`] show a [`Visitor`] each scalar and link of a value, in an order that only its type decides.
//! Neither follows a link: the visitor chooses whether to do so at once, later, or not at all.

use std::ops::ControlFlow;

use abreast_compiler::ir::coroutine::{self, DONE, HAS_VALUE, STATE, VALUE};
use abreast_compiler::types::{Type, TypeId, Types};

use super::{MapLayout, Place, Shapes, Typed, object_of, word_of};
use crate::memory::Block;

#[derive(Clone, Copy)]
pub struct Graph<'g> {
    pub types: &'g Types,
    pub shapes: &'g Shapes,
}

/// A block, which may be null, and the type of a place that holds it. A flat instance's stands for its box in a `var`.
#[derive(Clone, Copy)]
pub struct Link {
    pub block: Block,
    pub ty: TypeId,
}

pub enum Contents<'g> {
    Text(&'g [u8]),
    Elements {
        first: Place,
        count: u64,
    },
    Entries(MapLayout),
    /// What a box or a handle leads to: an instance, a lambda's captures or a captured variable.
    Object(Place),
    Frame(Frame<'g>),
    /// It holds an object of the host's.
    Cell,
}

/// The frame of a coroutine. Which values are in it depends on where the coroutine stands.
#[derive(Clone, Copy)]
pub struct Frame<'g> {
    pub object: Place,
    pub layout: &'g coroutine::Frame,
}

impl<'g> Frame<'g> {
    unsafe fn word(self, offset: u32) -> u64 {
        self.object.address.offset(offset.into()).read()
    }

    /// A lease has no type. It is `None` while the coroutine runs, since only its own code then knows.
    unsafe fn locals(self) -> Option<&'g [(u32, TypeId)]> {
        match self.word(STATE) {
            state if state as i64 == DONE => Some(&[]),
            state => self.layout.states.get(state as usize).map(Vec::as_slice),
        }
    }

    /// Whether its parts are all there is to it. They are not while it runs, or while it has a lease.
    pub unsafe fn is_readable(self) -> bool {
        let is_lease = |&(offset, ty): &(u32, TypeId)| ty == TypeId::VOID && self.word(offset) != 0;
        self.locals().is_some_and(|locals| !locals.iter().any(is_lease))
    }

    /// Its state, its flag for a value, that value if it has one, and its live locals. One that runs has none.
    pub unsafe fn parts(self) -> impl Iterator<Item = Place> + use<'g> {
        let value = (self.word(HAS_VALUE) != 0).then_some((VALUE, self.layout.yields));
        let start = [(STATE, TypeId::INT), (HAS_VALUE, TypeId::INT)].into_iter().chain(value);
        let all = self.locals().map(|locals| start.chain(locals.iter().copied())).into_iter().flatten();
        all.filter(|part| part.1 != TypeId::VOID)
            .map(move |(offset, ty)| self.object.address.offset(offset.into()).typed(ty))
    }
}

/// What a visit meets. A method that breaks ends the visit.
pub trait Visitor {
    type Break;
    /// It is shown only the links that may lead to a handle's object, and the rest is skipped.
    const SEEKS_HANDLES: bool = false;

    /// Comes before all that is shown of each scalar, link, `var` or captured reference, with its place.
    #[inline(always)]
    fn turn_to(&mut self, _leaf: Place) -> ControlFlow<Self::Break> {
        ControlFlow::Continue(())
    }

    unsafe fn link(&mut self, link: Link) -> ControlFlow<Self::Break>;

    /// A number, a bool, a char or an enum's member.
    unsafe fn scalar(&mut self, _place: Place) -> ControlFlow<Self::Break> {
        ControlFlow::Continue(())
    }

    /// Comes before what a `var` holds, with the type of that.
    fn var(&mut self, _held: TypeId) -> ControlFlow<Self::Break> {
        ControlFlow::Continue(())
    }

    /// Comes before the values in a block.
    unsafe fn open(&mut self, _block: Block, _contents: &Contents<'_>) -> ControlFlow<Self::Break> {
        ControlFlow::Continue(())
    }
}

impl<'g> Graph<'g> {
    /// The link must lead to a live block.
    #[inline]
    pub unsafe fn contents(self, Link { block, ty }: Link) -> Contents<'g> {
        match self.types[ty] {
            Type::String => Contents::Text(block.bytes()),
            Type::Array(element) => Contents::Elements { first: block.data().typed(element), count: block.length() },
            Type::Map(..) => Contents::Entries(MapLayout::new(self.types, ty)),
            _ => self.object_contents(block),
        }
    }

    /// The same for a box or a handle's object, which knows its own type.
    #[inline]
    pub unsafe fn object_contents(self, block: Block) -> Contents<'g> {
        let object = object_of(block);
        match &self.shapes[object.ty].frame {
            Some(layout) => Contents::Frame(Frame { object, layout }),
            None if Some(object.ty) == self.types.cell => Contents::Cell,
            None => Contents::Object(object),
        }
    }

    /// Visits the flat part of a value. A captured reference is skipped, since it owns nothing.
    #[inline]
    pub unsafe fn visit<V: Visitor>(self, place: Place, visitor: &mut V) -> ControlFlow<V::Break> {
        let shape = &self.shapes[place.ty];
        let leaves =
            if V::SEEKS_HANDLES { &shape.linked } else { shape.leaves.get_or_init(|| self.types.leaves(place.ty)) };
        for &(offset, ty) in leaves {
            let mut leaf = place.address.offset(offset.into()).typed(ty);
            visitor.turn_to(leaf)?;
            if ty == TypeId::VAR {
                leaf = word_of(leaf.address);
                visitor.var(leaf.ty)?;
            }
            match leaf.ty {
                TypeId::NULL | TypeId::ADDRESS | TypeId::WIDE_ADDRESS => {}
                _ if V::SEEKS_HANDLES && !self.types.traits(leaf.ty).has_links => {}
                _ if self.shapes[leaf.ty].is_scalar => visitor.scalar(leaf)?,
                _ => visitor.link(Link { block: leaf.address.block(), ty: leaf.ty })?,
            }
        }
        ControlFlow::Continue(())
    }

    /// Visits each value in a block, given its contents.
    #[inline]
    pub unsafe fn visit_block<V: Visitor>(
        self,
        block: Block,
        contents: Contents<'g>,
        visitor: &mut V,
    ) -> ControlFlow<V::Break> {
        visitor.open(block, &contents)?;
        match contents {
            Contents::Text(_) | Contents::Cell => ControlFlow::Continue(()),
            Contents::Elements { first, count } => {
                let stride = u64::from(self.shapes[first.ty].size);
                (0..count)
                    .try_for_each(|index| self.visit(first.address.offset(index * stride).typed(first.ty), visitor))
            }
            Contents::Entries(layout) => layout.entries(block).try_for_each(|entry| {
                self.visit(layout.key(block, entry), visitor)?;
                self.visit(layout.value(block, entry), visitor)
            }),
            Contents::Object(object) => self.visit(object, visitor),
            Contents::Frame(frame) => frame.parts().try_for_each(|part| self.visit(part, visitor)),
        }
    }
}
