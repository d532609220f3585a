//! Following a verdict's paths through the values at hand, to see whether a read can meet a written array.
//!
//! Every block on the way to a written array is unique, so its addresses belong to it alone, and a copy never matches.

use abreast_compiler::effects::{Check, Key, Path, RECEIVER, Root, Step, Written, element_bytes};
use abreast_compiler::ir::Parameter;
use abreast_compiler::region::LEADING_PARAMETERS;
use abreast_compiler::types::{Type, TypeId};

use super::Run;
use crate::memory::Block;
use crate::value::{Object, Sequence, Typed, Value, object_of};

impl<'r> Run<'r> {
    fn root(&self, path: &Path, receiver: Option<Value<'r>>) -> Option<Value<'r>> {
        let place = match path.root {
            Root::Global(global) => self.shared.is_defined(global).then(|| self.shared.global(global))?,
            Root::Parameter(RECEIVER) => return receiver,
            Root::Parameter(at) => {
                let next = self.executable().program.module.functions[self.region.element].parameters.get(at + 1);
                let argument = at.checked_sub(LEADING_PARAMETERS)?;
                if next.is_some_and(|next| next.name == Parameter::PLACE_TYPE) {
                    self.arguments.wide(argument)
                } else {
                    self.arguments.address(argument).typed(path.root_type)
                }
            }
            Root::Slot(_) | Root::Made | Root::Unknown => return None,
        };
        // SAFETY: the verdict names the place.
        Some(unsafe { self.view(place) })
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
            (Step::Open(_), _) => found.push(value.held()),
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
    pub(super) fn reads_from(
        &self,
        check: &Check,
        receiver: Option<Value<'r>>,
        array: Sequence<'r>,
        written: &Written,
    ) -> bool {
        let Some(root) = self.root(&check.path, receiver).filter(|_| !written.bytes.is_empty()) else {
            return false;
        };
        let (types, whole, stride) = (self.types, array.value(), array.stride());
        // Each handle on the way is read as well, and has a check of its own.
        let (way, steps) = check.path.steps.split_at(check.path.last_crossing());
        if way.is_empty() && self.is_plainly_apart(root, array) {
            return false;
        }
        let mut places = self.follow(vec![root], way);
        for &place in &places {
            match array.offset_of(place.address()) {
                Some(distance) => {
                    let (start, inner) = ((distance % stride) as u32, element_bytes(types, steps));
                    let end = start + inner.end.min(types.size(place.ty()));
                    return written.overlaps(&(start + inner.start..end));
                }
                None if place.address() != whole.address() && self.contains(whole, place) => return true,
                None => {}
            }
        }
        for (at, &step) in steps.iter().enumerate() {
            if matches!(step, Step::Index(..))
                && places.iter().any(|place| place.address() == whole.address() && place.ty() == whole.ty())
            {
                return array.length() > 0 && written.overlaps(&element_bytes(types, &steps[at + 1..]));
            }
            if !self.may_hold(step.ty(), whole.ty()) {
                return false;
            }
            places = self.follow(places, &[step]);
        }
        check.is_deep && places.into_iter().any(|place| self.contains(place, whole))
    }

    fn is_flat_array(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Array(element) if !self.types.traits(element).is_counted)
    }

    /// The usual case: a number, a flat instance or a flat array, which is not the written array and is not in it.
    #[inline]
    fn is_plainly_apart(&self, place: Value<'r>, array: Sequence<'r>) -> bool {
        let is_global = place.address().within(self.shared.globals(), self.executable().flags_offset).is_some();
        let holds_no_array = !self.types.traits(place.ty()).is_counted || self.is_flat_array(place.ty());
        let is_outside = || self.is_flat_array(array.value().ty()) && array.offset_of(place.address()).is_none();
        holds_no_array && place.address() != array.value().address() && (is_global || is_outside())
    }

    /// Whether what a check is about lies in something that the loop writes of one of its elements' objects.
    pub(super) fn reads_from_objects<'o>(
        &self,
        check: &Check,
        receiver: Option<Value<'r>>,
        objects: impl Iterator<Item = &'o Block> + Clone,
    ) -> bool {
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
                is_written(object.ty(), offset, offset + 1) && !types.is_handle(ty) && self.contains(part, place)
            }),
        };
        let roots = self.root(&check.path, receiver).filter(|_| !written.is_empty());
        let places = self.follow(roots.into_iter().collect(), way);
        // SAFETY: the ranges hold these objects.
        let objects = objects.map(|&object| unsafe { self.view(object_of(object)) });
        places.into_iter().any(|place| objects.clone().any(|object| meets(place, object)))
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
        if self.is_flat_array(outer.ty()) && self.types.traits(inner.ty()).is_counted {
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
