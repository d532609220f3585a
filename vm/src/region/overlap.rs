//! Following a verdict's paths through the values at hand, to see whether a read can meet a written array.
//!
//! Every block on the way to a written array is unique, so its addresses belong to it alone, and a copy never matches.

use abreast_compiler::effects::{Check, Key, Path, RECEIVER, Root, Step, Written, element_bytes};
use abreast_compiler::ir::Parameter;
use abreast_compiler::region::LEADING_PARAMETERS;
use abreast_compiler::types::{Type, TypeId};

use super::Run;
use crate::execute::machine::Machine;
use crate::memory::{Block, Place};
use crate::value::{Parts, held_by, object_of, word_of};

impl Machine<'_> {
    fn root(&self, run: &Run<'_>, path: &Path, receiver: Option<Place>) -> Option<Place> {
        match path.root {
            Root::Global(global) => self.is_defined(global).then(|| self.global(global)),
            Root::Parameter(RECEIVER) => receiver,
            Root::Parameter(at) => {
                let next = self.executable.program.module.functions[run.region.element].parameters.get(at + 1);
                let argument = at.checked_sub(LEADING_PARAMETERS)?;
                let is_wide = next.is_some_and(|next| next.name == Parameter::PLACE_TYPE);
                Some(if is_wide {
                    run.arguments.wide(argument)
                } else {
                    run.arguments.address(argument).typed(path.root_type)
                })
            }
            Root::Slot(_) | Root::Made | Root::Unknown => None,
        }
    }

    /// The index that a key stands for, if that is the same for all elements.
    fn index_named(&self, run: &Run<'_>, key: Key) -> Option<u64> {
        match key {
            Key::Constant(index) => Some(index as u64),
            Key::Global(global) => Some(self.global(global).address.read()),
            Key::Parameter(at) => Some(run.arguments.word(at.checked_sub(LEADING_PARAMETERS)?)),
            Key::Any => None,
        }
    }

    /// The places one step further: none past a null handle or an index out of bounds, and many past an unknown index.
    fn step(&self, run: &Run<'_>, place: Place, step: Step, found: &mut Vec<Place>) {
        let types = self.types;
        match (step, &types[place.ty]) {
            (Step::Field { offset, ty, .. }, _) => found.push(place.address.offset(offset.into()).typed(ty)),
            (Step::Open(_), _) => found.push(held_by(types, place)),
            (Step::Inside, _) | (_, Type::String) => found.push(place),
            (Step::Index(key, _), &Type::Array(element)) if let Some(index) = self.index_named(run, key) => {
                let block = place.address.block();
                found
                    .extend((index < block.length()).then(|| block.element(index, types.size(element)).typed(element)));
            }
            (Step::Index(_, ty), _) => {
                let mut parts = Parts::of(types, place);
                found.extend(
                    std::iter::from_fn(|| parts.as_mut()?.next(types)).filter(|part| types.family(part.ty) == ty),
                );
            }
            (_, Type::Address) => found.push(place.address.reference().typed(step.ty())),
            (_, Type::WideAddress) => {
                found.push(place.address.reference().typed(TypeId(place.address.offset(8).read::<u64>() as u32)))
            }
            _ => found.extend(
                Some(place.address.block()).filter(|block| !block.is_null() && block.count() > 0).map(object_of),
            ),
        }
    }

    pub(super) fn follow(&self, run: &Run<'_>, from: Vec<Place>, steps: &[Step]) -> Vec<Place> {
        steps.iter().fold(from, |places, &step| {
            let mut found = Vec::new();
            places.into_iter().for_each(|place| self.step(run, place, step, &mut found));
            found
        })
    }

    /// The one place of a fixed path, unless a handle on the way is null or its global is not defined yet.
    pub(super) fn locate(&self, run: &Run<'_>, path: &Path, receiver: Option<Place>) -> Option<Place> {
        self.follow(run, vec![self.root(run, path, receiver)?], &path.steps).pop()
    }

    /// Whether what a check is about takes in something that the loop writes of an array.
    pub(super) fn reads_from(
        &self,
        run: &Run<'_>,
        check: &Check,
        receiver: Option<Place>,
        array: Place,
        written: &Written,
    ) -> bool {
        let Some(root) = self.root(run, &check.path, receiver).filter(|_| !written.bytes.is_empty()) else {
            return false;
        };
        let (types, block, stride) = (self.types, array.address.block(), u64::from(self.stride(array.ty)));
        // Each handle on the way is read as well, and has a check of its own.
        let (way, steps) = check.path.steps.split_at(check.path.last_crossing());
        if way.is_empty() && self.is_plainly_apart(root, array) {
            return false;
        }
        let mut places = self.follow(run, vec![root], way);
        for &place in &places {
            match place.address.within(block.data(), block.length() * stride) {
                Some(distance) => {
                    let (start, inner) = ((distance % stride) as u32, element_bytes(types, steps));
                    let end = start + inner.end.min(types.size(place.ty));
                    return written.overlaps(&(start + inner.start..end));
                }
                None if place.address != array.address && self.contains(array, place) => return true,
                None => {}
            }
        }
        for (at, &step) in steps.iter().enumerate() {
            if matches!(step, Step::Index(..))
                && places.iter().any(|place| place.address == array.address && place.ty == array.ty)
            {
                return block.length() > 0 && written.overlaps(&element_bytes(types, &steps[at + 1..]));
            }
            if !self.may_hold(step.ty(), array.ty) {
                return false;
            }
            places = self.follow(run, places, &[step]);
        }
        check.is_deep && places.into_iter().any(|place| self.contains(place, array))
    }

    fn is_flat_array(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Array(element) if !self.types.traits(element).is_counted)
    }

    /// The usual case: a number, a flat instance or a flat array, which is not the written array and is not in it.
    #[inline]
    fn is_plainly_apart(&self, place: Place, array: Place) -> bool {
        let (block, is_global) =
            (array.address.block(), place.address.within(self.globals, self.executable.flags_offset).is_some());
        let holds_no_array = !self.types.traits(place.ty).is_counted || self.is_flat_array(place.ty);
        let is_outside =
            || place.address.within(block.data(), block.length() * u64::from(self.stride(array.ty))).is_none();
        holds_no_array
            && place.address != array.address
            && (is_global || (self.is_flat_array(array.ty) && is_outside()))
    }

    /// Whether what a check is about lies in something that the loop writes of one of its elements' objects.
    pub(super) fn reads_from_objects<'o>(
        &self,
        run: &Run<'_>,
        check: &Check,
        receiver: Option<Place>,
        objects: impl Iterator<Item = &'o Block> + Clone,
    ) -> bool {
        let (types, written) = (self.types, &run.verdict.object_bytes);
        let (way, steps) = check.path.steps.split_at(check.path.last_crossing());
        let is_written = |ty: TypeId, start: u32, end: u32| {
            written.iter().any(|(owner, bytes)| bytes.start < end && start < bytes.end && *owner == types.family(ty))
        };
        let meets = |place: Place, object: Place| match place
            .address
            .within(object.address, types.size(object.ty).into())
        {
            Some(distance) => {
                // A reference to a base reaches the fields of a derived object too.
                let size =
                    types.size(if types.family(place.ty) == types.family(object.ty) { object.ty } else { place.ty });
                let read = element_bytes(types, steps);
                is_written(object.ty, distance as u32 + read.start, distance as u32 + read.end.min(size))
            }
            None => self.executable.shapes[object.ty].counted.iter().any(|&(offset, ty)| {
                is_written(object.ty, offset, offset + 1)
                    && !types.is_handle(ty)
                    && self.contains(object.address.offset(offset.into()).typed(ty), place)
            }),
        };
        let roots = self.root(run, &check.path, receiver).filter(|_| !written.is_empty());
        let places = self.follow(run, roots.into_iter().collect(), way);
        places.into_iter().any(|place| objects.clone().any(|&object| meets(place, object_of(object))))
    }

    /// Whether a value of one type can be or hold a place of the other.
    fn may_hold(&self, outer: TypeId, inner: TypeId) -> bool {
        let types = self.types;
        outer == inner
            || outer == TypeId::VAR
            || (types.size(outer) >= types.size(inner) || types.traits(outer).is_counted)
                && !types.is_scalar(outer)
                && {
                    let mut known = self.executable.holds.lock();
                    *known.entry((outer, inner)).or_insert_with(|| {
                        types
                            .reachable(outer, false)
                            .into_iter()
                            .any(|ty| types.family(ty) == types.family(inner) || ty == TypeId::VAR)
                    })
                }
    }

    /// Whether a place is another, or lies inside its value at any depth.
    #[inline(always)]
    pub(super) fn contains(&self, outer: Place, inner: Place) -> bool {
        if self.is_flat_array(outer.ty) && self.types.traits(inner.ty).is_counted {
            outer.address == inner.address
        } else {
            self.search(outer, inner)
        }
    }

    fn search(&self, outer: Place, inner: Place) -> bool {
        let (types, mut pending) = (self.types, vec![outer]);
        while let Some(place) = pending.pop() {
            if inner.address.within(place.address, types.size(place.ty).into()).is_some() {
                return true;
            }
            let held = held_by(types, place);
            match types[held.ty] {
                _ if held.address != place.address && held.address != word_of(place.address).address => {
                    pending.push(held)
                }
                _ if !self.may_hold(held.ty, inner.ty) => {}
                Type::Array(_) | Type::String
                    if inner
                        .address
                        .within(
                            held.address.block().data(),
                            held.address.block().length() * u64::from(self.stride(held.ty)),
                        )
                        .is_some() =>
                {
                    return true;
                }
                // Its elements need to be looked into only if the place could lie in a block of theirs.
                Type::Array(element)
                    if !types.parts(element).into_iter().any(|part| self.may_hold(part, inner.ty))
                        || !types.traits(element).is_counted => {}
                _ => {
                    let mut parts = Parts::of(types, held);
                    pending.extend(std::iter::from_fn(|| parts.as_mut()?.next(types)));
                }
            }
        }
        false
    }
}
