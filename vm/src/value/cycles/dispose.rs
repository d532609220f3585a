//! Ends the lives of the objects of dead cycles.
//!
//! First each is *finalized*: its weak handles expire, and then its destructors run, in place. The objects' own all run
//! before those of what they hold by value, so they find each other's fields whole, and may still change them.
//! Nothing has been freed at that point, so a destructor may use any other object of the cycle. It may even store
//! one where the script finds it again. Such an object lives on, but is never finalized a second time. For both reasons
//! an object keeps its class throughout, where an ordinary drop takes it back to each base in turn.

use abreast_compiler::ir::coroutine::{HAS_VALUE, VALUE};
use abreast_compiler::types::{ClassId, ClassKind, Type};

use super::examine::find_dead;
use crate::memory::{Address, Block, Room};
use crate::value::graph::{Contents, Link};
use crate::value::{Parts, Place, Runner, Sharing, Typed, Values, held_by, object_of};

/// What is left to do of finalizing one object. The order is that of an ordinary drop.
enum Step {
    Value(Place),
    Parts(Parts),
    Level(Address, ClassId),
}

impl<R: Runner> Values<'_, R> {
    /// The objects are in the order in which they were made.
    pub(super) unsafe fn dispose(&mut self, dead: Vec<Block>) {
        let Some(handle) = self.shapes.any_strong_handle else { return };
        let mut fresh = Vec::new();
        for &object in dead.iter().rev() {
            object.add_count(1, self.counting());
            if !object.is_finalized() {
                object.set_finalized();
                fresh.push(object);
            }
        }
        let has_destructors = self.types.has_destructors();
        if has_destructors {
            fresh.iter().for_each(|&object| self.run_own_destructors(object));
            fresh.iter().for_each(|&object| self.run_destructors_in(object));
        }
        // A coroutine frees its locals as it destroys them, so it comes last.
        fresh.iter().for_each(|&object| self.end_coroutine(object));

        let still_dead = has_destructors.then(|| find_dead(self.graph(), dead.clone(), 1));
        let mut links = Vec::new();
        for &object in still_dead.as_ref().unwrap_or(&dead) {
            self.take_apart(object, &mut links);
        }
        links.into_iter().for_each(|link| self.release(link.block, link.ty));
        dead.into_iter().for_each(|object| self.release(object, handle));
    }

    /// Runs those of the object's class and of its bases.
    unsafe fn run_own_destructors(&mut self, object: Block) {
        let (types, contents) = (self.types, self.graph().object_contents(object));
        let Contents::Object(place) = contents else { return };
        let Type::Object(class) = types[place.ty] else { return };
        for class in types.lineage(class).map(|level| &types.classes[level]) {
            if let Some(destructor) = class.hooks.destructor {
                self.runner.call_destructor(destructor, place.address, class.kind);
            }
        }
    }

    /// Runs those of all that the object holds by value.
    unsafe fn run_destructors_in(&mut self, object: Block) {
        let Contents::Object(place) = self.graph().object_contents(object) else { return };
        if !self.types.traits(place.ty).has_destructor {
            return;
        }
        // A destructor can reach the containers that the walk is in, so the lease pins those.
        self.with_walk_lease(true, |values, lease| {
            let mut steps: Vec<_> = match values.types[place.ty] {
                Type::Object(_) => (0..).map_while(|index| place.field(values.types, index)).map(Step::Value).collect(),
                _ => vec![Step::Value(place)],
            };
            while let Some(step) = steps.pop() {
                values.take_step(step, lease, &mut steps);
            }
        });
    }

    unsafe fn take_step(&mut self, step: Step, lease: u64, steps: &mut Vec<Step>) {
        let types = self.types;
        match step {
            Step::Value(place) if types.traits(place.ty).has_destructor => {
                self.keep_entered(lease, place);
                let held = held_by(types, place);
                match types[held.ty] {
                    Type::Object(class) => steps.push(Step::Level(held.address, class)),
                    _ => steps.extend(Parts::of(types, held).map(Step::Parts)),
                }
            }
            Step::Value(_) => {}
            Step::Parts(mut parts) => {
                if let Some(part) = parts.next(types) {
                    steps.extend([Step::Parts(parts), Step::Value(part)]);
                }
            }
            Step::Level(object, id) => {
                let class = &types.classes[id];
                if let Some(destructor) = class.hooks.destructor {
                    self.runner.call_destructor(destructor, object, class.kind);
                }
                steps.extend(class.base.map(|base| Step::Level(object, base)));
                let own = &class.fields[class.base.map_or(0, |base| types.classes[base].fields.len())..];
                steps.extend(own.iter().map(|field| Step::Value(object.offset(field.offset.into()).typed(field.ty))));
            }
        }
    }

    /// Leaves a frame done, with no value. Its locals' destructors may still ask it for that.
    unsafe fn end_coroutine(&mut self, object: Block) {
        let (ty, frame) = (object.object_type(), object.payload());
        let Some(layout) = &self.shapes[ty].frame else { return };
        let (has_value, size) = (frame.offset(HAS_VALUE.into()), self.types.size(layout.yields));
        let mut room = Room::new(size);
        let value = (has_value.read::<u64>() != 0).then(|| room.address().typed(layout.yields));
        if let Some(value) = value {
            value.address.copy_from(frame.offset(VALUE.into()), size.into());
            has_value.write(0u64);
        }
        if let Some(destructor) = self.types.classes[layout.class].hooks.destructor {
            self.runner.call_destructor(destructor, frame, ClassKind::Frame);
        }
        if let Some(value) = value {
            self.drop_value(value);
        }
    }

    /// Empties a finalized object that nothing can reach, and lists what is then to be released. The containers whose
    /// destructors have run already are freed here.
    pub(in crate::value) unsafe fn take_apart(&mut self, object: Block, links: &mut Vec<Link>) {
        let (types, shapes) = (self.types, self.shapes);
        let Contents::Object(place) = self.graph().object_contents(object) else { return };
        let mut finalized = Vec::new();
        let mut list = |place: Place, finalized: &mut Vec<Link>| {
            for leaf in shapes.blocks_in(place) {
                let link = Link { block: leaf.address.block(), ty: leaf.ty };
                match shapes[link.ty].sharing {
                    _ if link.block.is_null() => {}
                    Sharing::Eager if link.block.is_unique() && link.block.pins() == 0 => finalized.push(link),
                    _ => links.push(link),
                }
            }
        };
        list(place, &mut finalized);
        place.address.fill(0, types.size(place.ty).into());
        while let Some(Link { block, ty }) = finalized.pop() {
            if let Some(mut parts) = Parts::in_block(types, block, ty) {
                while let Some(part) = parts.next(types) {
                    list(part, &mut finalized);
                }
                block.free_sequence(self.allocator());
            } else {
                list(object_of(block), &mut finalized);
                block.free_object(self.allocator(), types.size(block.object_type()));
            }
        }
    }
}
