//! Dropping, in the order that the language gives: a destructor's body, then the fields last to first, then the base;
//! and elements first to last. A chain of any length takes no native stack.

use abreast_compiler::ir::FuncId;
use abreast_compiler::types::{ClassId, ClassKind, Type, TypeId};

use super::free::DEEPEST;
use super::{Parts, Place, Runner, Sharing, Typed, Values, object_of};
use crate::memory::{Address, Block, Counting};

/// A coroutine drops its locals by running, which nests. This deep, a coroutine among them waits until that has ended.
const MOST_ABANDONING: u32 = 256;

pub enum Work {
    Release(Block, TypeId),
    Value(Place),
    /// The parts that are left, and then the sequence that holds them.
    Parts(Parts, Block),
    /// One level of an instance's class: its destructor, its own fields, and then its base.
    Level(Address, ClassId),
    /// An object whose fields are all gone, and the type that it was made with.
    Free(Block, TypeId),
}

impl<R: Runner> Values<'_, R> {
    #[inline]
    pub unsafe fn drop_value(&mut self, place: Place) {
        match &self.shapes[place.ty] {
            shape if shape.is_destructed => self.run_drops(Work::Value(place)),
            shape => self.drop_fields(place.address, shape, DEEPEST),
        }
    }

    /// Drops a block. A flat instance's type stands for its box in a `var`.
    #[inline]
    pub unsafe fn release(&mut self, block: Block, ty: TypeId) {
        self.release_within(block, ty, DEEPEST);
    }

    /// Does what needs no walk, and tells whether that was all.
    #[inline(always)]
    pub unsafe fn release_quickly(&mut self, block: Block, ty: TypeId) -> bool {
        if block.is_null() {
            return true;
        }
        let count = block.count();
        if ty == TypeId::STRING && count > 0 && block.pins() == 0 {
            if count == 1 || block.add_count(-1, self.counting()) == 0 {
                block.free_sequence(self.allocator());
            }
            return true;
        }
        let is_plain = self.counting() == Counting::Plain && !self.shapes.deaths_are_visible;
        count < 0 || (count > 1 && is_plain && block.add_count(-1, Counting::Plain) > 0)
    }

    #[inline(never)]
    pub(super) unsafe fn run_drops(&mut self, first: Work) {
        // A destructor may drop things itself, so it finds an empty list.
        let mut pending = std::mem::take(&mut self.store().drops);
        let mut next = Some(first);
        while let Some(work) = next {
            match work {
                Work::Release(block, ty) => self.release_step(block, ty, &mut pending),
                Work::Value(place) => self.open_value(place, &mut pending),
                Work::Parts(parts, block) => self.drop_parts(parts, block, &mut pending),
                Work::Level(object, class) => self.destruct(object, class, &mut pending),
                Work::Free(block, ty) => {
                    block.set_object_type(ty);
                    self.let_go_weakly(block);
                }
            }
            next = pending.pop();
        }
        self.store().drops = pending;
    }

    /// Goes on for as long as the parts hold nothing whose drop could be noticed, or that holds anything in turn.
    unsafe fn drop_parts(&mut self, mut parts: Parts, block: Block, pending: &mut Vec<Work>) {
        let types = self.types;
        while let Some(part) = parts.next(types) {
            let shape = &self.shapes[part.ty];
            let is_leaf = |&(_, ty): &(u32, TypeId)| match types[ty] {
                Type::Array(element) => !types.traits(element).is_counted,
                _ => ty == TypeId::STRING,
            };
            if shape.is_destructed || !shape.counted.iter().all(is_leaf) {
                pending.push(Work::Parts(parts, block));
                return self.open_value(part, pending);
            }
            let leaves = shape.counted.iter().map(|&(offset, ty)| (part.address.offset(offset.into()).block(), ty));
            leaves.filter(|leaf| !leaf.0.is_null()).for_each(|(leaf, ty)| self.release_step(leaf, ty, pending));
        }
        block.free_sequence(self.allocator());
    }

    /// Lists what a value holds. Unless it has a destructor, its own bytes are not needed afterwards.
    #[inline]
    unsafe fn open_value(&mut self, place: Place, pending: &mut Vec<Work>) {
        let shape = &self.shapes[place.ty];
        if shape.is_destructed
            && let Type::Object(class) = self.types[place.ty]
        {
            return pending.push(Work::Level(place.address, class));
        }
        for leaf in self.shapes.blocks_in(place).filter(|leaf| !leaf.address.block().is_null()) {
            pending.push(Work::Release(leaf.address.block(), leaf.ty));
        }
    }

    #[inline]
    unsafe fn release_step(&mut self, block: Block, ty: TypeId, pending: &mut Vec<Work>) {
        let (types, sharing) = (self.types, self.shapes[ty].sharing);
        if sharing == Sharing::Weak {
            return self.let_go_weakly(block);
        }
        if block.count() < 0 || (self.shapes.deaths_are_visible && self.runner.postpone_release(block, ty)) {
            return;
        }
        if self.store().abandoning >= MOST_ABANDONING && matches!(types[ty], Type::Coroutine(_)) {
            return self.store().coroutines.push((block, ty));
        }
        // The last weak handle may go on another thread, or with the object's own fields, so this holds one meanwhile.
        let is_watched = sharing == Sharing::Handle && block.pins() > 0;
        if is_watched {
            block.add_pins(1);
        }
        if block.add_count(-1, self.counting()) != 0 {
            if is_watched {
                self.let_go_weakly(block);
            }
            return;
        }
        match types[ty] {
            // A lease still leads into it, and will drop it.
            _ if sharing != Sharing::Handle && block.pins() > 0 => {}
            Type::String => block.free_sequence(self.allocator()),
            Type::Array(element) if !types.traits(element).is_counted => block.free_sequence(self.allocator()),
            Type::Array(_) | Type::Map(..) => {
                pending.extend(Parts::in_block(types, block, ty).map(|parts| Work::Parts(parts, block)))
            }
            _ => {
                let object = object_of(block);
                let shape = &self.shapes[object.ty];
                if Some(object.ty) == types.cell {
                    self.empty_cell(object.address);
                }
                block.forget_entry();
                if block.is_finalized() {
                    self.free_finalized(block, is_watched, pending);
                } else if shape.is_destructed || is_watched {
                    if !is_watched {
                        block.add_pins(1);
                    }
                    pending.extend([Work::Free(block, object.ty), Work::Value(object)]);
                } else {
                    self.open_value(object, pending);
                    block.free_object(self.allocator(), shape.size);
                }
            }
        }
    }

    /// The object was once in a dead cycle, so its destructors have run already.
    #[cold]
    unsafe fn free_finalized(&mut self, block: Block, is_watched: bool, pending: &mut Vec<Work>) {
        let mut links = Vec::new();
        self.take_apart(block, &mut links);
        if !is_watched {
            block.add_pins(1);
        }
        pending.push(Work::Free(block, block.object_type()));
        pending.extend(links.into_iter().map(|link| Work::Release(link.block, link.ty)));
    }

    /// An object's memory goes with its last handle of either kind.
    pub unsafe fn let_go_weakly(&mut self, block: Block) {
        let is_dead = block.count() == 0;
        if block.add_pins(-1) == 0 && (is_dead || block.count() == 0) {
            let size = self.types.size(block.object_type());
            block.free_object(self.allocator(), size);
        }
    }

    unsafe fn destruct(&mut self, object: Address, id: ClassId, pending: &mut Vec<Work>) {
        let (types, class) = (self.types, &self.types.classes[id]);
        if class.value != class.object {
            // From here on, an overridden method must not find the fields that are gone.
            Block::around(object).set_object_type(class.object);
        }
        match class.hooks.destructor {
            Some(destructor) if class.kind == ClassKind::Frame => self.abandon(destructor, object, pending),
            Some(destructor) => self.runner.call_destructor(destructor, object, class.kind),
            None => {}
        }
        pending.extend(class.base.map(|base| Work::Level(object, base)));
        let own = &class.fields[class.base.map_or(0, |base| types.classes[base].fields.len())..];
        pending.extend(own.iter().map(|field| Work::Value(object.offset(field.offset.into()).typed(field.ty))));
    }

    /// Has a coroutine drop its locals, and lists those that had to wait.
    unsafe fn abandon(&mut self, destructor: FuncId, frame: Address, pending: &mut Vec<Work>) {
        let earlier = self.store().coroutines.len();
        self.store().abandoning += 1;
        self.runner.call_destructor(destructor, frame, ClassKind::Frame);
        self.store().abandoning -= 1;
        let waiting = self.store().coroutines.drain(earlier..).rev();
        pending.extend(waiting.map(|(block, ty)| Work::Release(block, ty)));
    }
}
