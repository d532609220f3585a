//! Following a verdict's paths through the values at hand, to see whether a read can meet a written array.
//!
//! Every block on the way to a written array is unique, so its addresses belong to it alone, and a copy never matches.

use abreast_compiler::effects::{Check, Key, Path, RECEIVER, Root, Step, Written, element_bytes};
use abreast_compiler::region::LEADING_PARAMETERS;
use abreast_compiler::types::{Type, TypeId};

use super::Run;
use super::objects::Objects;
use super::plan::is_flat_array;
use super::ranges::Container;
use crate::memory::Block;
use crate::value::{Object, Sequence, Typed, Value, object_of};

impl<'r> Run<'r> {
    #[inline]
    fn root(&self, path: &Path, receiver: Option<Value<'r>>) -> Option<Value<'r>> {
        match path.root {
            Root::Global(global) if self.shared.is_defined(global) => {
                // SAFETY: the verdict names the global.
                Some(unsafe { self.view(self.shared.global(global)) })
            }
            Root::Parameter(RECEIVER) => receiver,
            Root::Parameter(at) => self.argument(at.checked_sub(LEADING_PARAMETERS)?),
            Root::Global(_) | Root::Slot(_) | Root::Made | Root::Unknown => None,
        }
    }

    /// The index that a key stands for, if that is the same for all elements.
    fn index_named(&self, key: Key) -> Option<u64> {
        match key {
            Key::Constant(index) => Some(index as u64),
            // SAFETY: the verdict names the global, which is a scalar.
            Key::Global(global) => unsafe { self.view(self.shared.global(global)) }.scalar(),
            Key::Parameter(at) => Some(self.arguments.word(at.checked_sub(LEADING_PARAMETERS)?)),
            Key::Any => None,
        }
    }

    /// The places one step further: none past a null handle or an index out of bounds, and many past an unknown index.
    fn step(&self, value: Value<'r>, step: Step, found: &mut Vec<Value<'r>>) {
        let (types, address) = (self.types, value.address());
        match (step, &types[value.ty()]) {
            (Step::Field { offset, ty, .. }, _) => {
                // SAFETY: the verdict's path names the field.
                found.push(unsafe { self.view(address.offset(offset.into()).typed(ty)) })
            }
            // A `Base&` may lead to a `var`, which may hold a handle by now, or anything else.
            (Step::Open(ty), _) => {
                let object = value.held().target().map_or(value.held(), Object::value);
                found.extend(Some(object).filter(|object| types.family(object.ty()) == ty));
            }
            (Step::Inside, _) | (_, Type::String) => found.push(value),
            (Step::Index(key, _), Type::Array(_)) if let Some(index) = self.index_named(key) => {
                found.extend(value.as_sequence().and_then(|array| array.get(index)));
            }
            (Step::Index(_, ty), _) => found.extend(value.parts().filter(|part| types.family(part.ty()) == ty)),
            // SAFETY: this is a captured reference, which its lambda cannot outlive.
            (_, Type::Address) => found.push(unsafe { self.view(address.reference().typed(step.ty())) }),
            // SAFETY: as above, and the type of its place comes after it.
            (_, Type::WideAddress) => found
                .push(unsafe { self.view(address.reference().typed(TypeId(address.offset(8).read::<u64>() as u32))) }),
            (_, Type::Boxed(_)) => found.push(value.held()),
            _ => found.extend(value.target().map(Object::value)),
        }
    }

    pub(super) fn follow(&self, from: Vec<Value<'r>>, steps: &[Step]) -> Vec<Value<'r>> {
        steps.iter().fold(from, |places, &step| {
            let mut found = Vec::new();
            places.into_iter().for_each(|place| self.step(place, step, &mut found));
            found
        })
    }

    /// The one place of a fixed path, unless a handle on the way is null or its global is not defined yet.
    pub(super) fn locate(&self, path: &Path, receiver: Option<Value<'r>>) -> Option<Value<'r>> {
        self.follow(vec![self.root(path, receiver)?], &path.steps).pop()
    }

    /// Whether what a check is about takes in something that the loop writes of an array.
    #[inline]
    pub(super) fn reads_written(&self, check: &Check, receiver: Option<Value<'r>>) -> bool {
        let Some(root) = self.root(&check.path, receiver) else { return false };
        let is_apart = |written: &Written| self.is_plainly_apart(root, self.arrays[written.number]);
        if self.verdict.written.iter().all(is_apart) && !check.path.crosses() {
            return false;
        }
        self.written().any(|(array, written)| !written.bytes.is_empty() && self.reads_from(check, root, array, written))
    }

    #[inline(never)]
    fn reads_from(&self, check: &Check, root: Value<'r>, array: Container<'r>, written: &Written) -> bool {
        let (types, whole) = (self.types, array.value());
        // Each handle on the way is read as well, and has a check of its own.
        let (way, steps) = check.path.steps.split_at(check.path.last_crossing());
        let mut places = self.follow(vec![root], way);
        for &place in &places {
            match array.offset_in_element(place.address()) {
                Some(start) => {
                    let inner = element_bytes(types, steps);
                    let end = start + inner.end.min(types.size(place.ty()));
                    return written.overlaps(&(start + inner.start..end));
                }
                None if place.address() != whole.address() && self.contains(whole, place) => return true,
                None => {}
            }
        }
        for (at, &step) in steps.iter().enumerate() {
            if matches!(step, Step::Index(..)) && places.iter().any(|&place| array.is_at(place)) {
                return array.length() > 0 && written.overlaps(&element_bytes(types, &steps[at + 1..]));
            }
            if !self.may_hold(step.ty(), whole.ty()) {
                return false;
            }
            places = self.follow(places, &[step]);
        }
        check.is_deep && places.into_iter().any(|place| self.holds_array(place, array))
    }

    /// The usual case: a number, a flat instance or a flat array, which is not the written array and is not in it.
    #[inline]
    fn is_plainly_apart(&self, place: Value<'r>, array: Container<'r>) -> bool {
        let is_global = || place.address().within(self.shared.globals(), self.executable().flags_offset).is_some();
        let holds_no_array = !self.types.traits(place.ty()).is_counted || is_flat_array(self.types, place.ty());
        let is_outside =
            is_flat_array(self.types, array.value().ty()) && array.offset_in_element(place.address()).is_none();
        holds_no_array && !array.is_at(place) && (is_outside || is_global())
    }

    /// Whether a written container is, holds or lies in another that the loop walks or writes.
    pub(super) fn overlap(&self, written: Container<'r>, other: Container<'r>) -> bool {
        self.holds_array(other.value(), written) || self.holds_array(written.value(), other)
    }

    /// Whether a place is a container or holds it, or the array that it is a part of.
    pub(super) fn holds_array(&self, place: Value<'r>, container: Container<'r>) -> bool {
        let is_possible = |part: &Sequence<'r>| part.is_lent() && self.may_hold(place.ty(), part.value().ty());
        let first_of_part = container.as_array().filter(is_possible).and_then(|part| part.get(0));
        container.is_at(place)
            || self.contains(place, container.value())
            || first_of_part.is_some_and(|first| self.search(place, first))
    }

    /// Whether what a check is about lies in something that the loop writes of one of its elements' objects.
    pub(super) fn reads_from_objects(&self, check: &Check, receiver: Option<Value<'r>>, objects: &Objects<'_>) -> bool {
        let (types, written) = (self.types, &self.verdict.object_bytes);
        let (way, steps) = check.path.steps.split_at(check.path.last_crossing());
        let is_written = |ty: TypeId, start: u32, end: u32| {
            written.iter().any(|(owner, bytes)| bytes.start < end && start < bytes.end && *owner == types.family(ty))
        };
        let meets = |place: Value<'r>, object: Value<'r>| match place
            .address()
            .within(object.address(), types.size(object.ty()).into())
        {
            Some(distance) => {
                // A reference to a base reaches the fields of a derived object too.
                let size = types.size(if types.family(place.ty()) == types.family(object.ty()) {
                    object.ty()
                } else {
                    place.ty()
                });
                let read = element_bytes(types, steps);
                is_written(object.ty(), distance as u32 + read.start, distance as u32 + read.end.min(size))
            }
            None => self.executable().shapes[object.ty()].counted.iter().any(|&(offset, ty)| {
                // SAFETY: the object's shape lists the part.
                let part = unsafe { self.view(object.address().offset(offset.into()).typed(ty)) };
                is_written(object.ty(), offset, offset + 1) && !types.is_handle(ty) && self.holds_place(part, place)
            }),
        };
        let roots = self.root(&check.path, receiver).filter(|_| !written.is_empty());
        let places = self.follow(roots.into_iter().collect(), way);
        // SAFETY: the ranges hold these objects.
        let objects = objects.words().map(|object| unsafe { self.view(object_of(Block::from_word(object))) });
        places.into_iter().any(|place| objects.clone().any(|object| meets(place, object)))
    }

    /// Like [`Self::contains`], for a place that may be a part of an array.
    fn holds_place(&self, outer: Value<'r>, inner: Value<'r>) -> bool {
        match inner.as_sequence().filter(|array| array.is_lent()) {
            Some(part) => self.holds_array(outer, Container::Array(part)),
            None => self.contains(outer, inner),
        }
    }

    /// Whether a value of one type can be or hold a place of the other.
    fn may_hold(&self, outer: TypeId, inner: TypeId) -> bool {
        let (types, known) = (self.types, &self.statements.holds);
        if outer == inner || outer == TypeId::VAR {
            return true;
        }
        if types.is_scalar(outer) || (types.size(outer) < types.size(inner) && !types.traits(outer).is_counted) {
            return false;
        }
        if let Some(&answer) = known.read().get(&(outer, inner)) {
            return answer;
        }
        let is_match = |ty: TypeId| types.family(ty) == types.family(inner) || ty == TypeId::VAR;
        let answer = types.reachable(outer, false).into_iter().any(is_match);
        known.write().insert((outer, inner), answer);
        answer
    }

    /// Whether a place is another, or lies inside its value at any depth.
    #[inline(always)]
    pub(super) fn contains(&self, outer: Value<'r>, inner: Value<'r>) -> bool {
        if is_flat_array(self.types, outer.ty()) && self.types.traits(inner.ty()).is_counted {
            outer.address() == inner.address()
        } else {
            self.search(outer, inner)
        }
    }

    fn search(&self, outer: Value<'r>, inner: Value<'r>) -> bool {
        let (types, mut pending) = (self.types, vec![outer]);
        while let Some(place) = pending.pop() {
            if inner.address().within(place.address(), types.size(place.ty()).into()).is_some() {
                return true;
            }
            let held = place.held();
            let is_in_block = held.address() != place.address() && types.class_of(held.ty()).is_some();
            match types[held.ty()] {
                _ if is_in_block => pending.push(held),
                _ if !self.may_hold(held.ty(), inner.ty()) => {}
                _ if held.as_sequence().is_some_and(|sequence| sequence.offset_of(inner.address()).is_some()) => {
                    return true;
                }
                // Its elements need to be looked into only if the place could lie in a block of theirs.
                Type::Array(element)
                    if !types.parts(element).into_iter().any(|part| self.may_hold(part, inner.ty()))
                        || !types.traits(element).is_counted => {}
                _ => pending.extend(held.parts()),
            }
        }
        false
    }
}
