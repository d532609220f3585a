//! Copies one script's state into another's empty one, with its sharing and its cycles.
//!
//! Each new block is zeroed before anything leads to it, and zeros can be dropped as any type. So after a failure at any
//! point, the new script is simply dropped.

#![expect(
    unsafe_op_in_unsafe_fn,
    reason = "it reads a script that is at rest, and fills in one that nothing else uses yet"
)]

mod payloads;

use abreast_compiler::ir::coroutine::{DONE, STATE};
use abreast_compiler::types::{ClassId, ClassKind, Structure, Type, TypeId, Types, VAR_PAYLOAD};
use hashbrown::{HashMap, HashSet};

use super::arrival::Arrival;
use super::frame::{coroutine_name, pinning};
use super::matching::{Matching, retyped};
use super::relocation::Relocation;
use super::{Instance, Loss};
use crate::execute::{Machine, Shared};
use crate::memory::{Address, Block, Counting};
use crate::value::cell::{self, HostObject};
use crate::value::graph::{Contents, Frame, Link};
use crate::value::{MapLayout, Outcome, Place, Sharing, Tracker, Typed, find_dead, object_of, word_of};

#[derive(Clone, Copy, PartialEq)]
pub enum HostObjects {
    Cloned,
    Shared,
}

/// An old block whose contents are yet to be copied to a new one, with the types of two places that hold them.
struct Pair {
    old: (Block, TypeId),
    new: (Block, TypeId),
}

pub struct Transfer<'t, 'm> {
    source: &'t Shared,
    old: &'t Types,
    machine: &'t mut Machine<'m>,
    matching: &'t Matching,
    host_objects: HostObjects,
    stranded: &'t mut HashSet<Block>,
    copies: HashMap<Block, Block>,
    clones: HashMap<usize, HostObject>,
    counterparts: HashMap<TypeId, Option<TypeId>>,
    /// The types that the new program's `var`s can hold.
    dynamic: HashSet<TypeId>,
    pending: Vec<Pair>,
    /// The old block that is being copied.
    current: Block,
    /// The weak handles, which wait until it is known what stays alive.
    weak: Vec<(Block, Place)>,
    relocation: Relocation,
    rekeyed: Vec<(Block, MapLayout)>,
    /// The new objects that must be tracked, although the old ones were not.
    newly_tracked: Vec<Block>,
    arrival: Arrival,
}

/// Whether a blank value of a type lacks a host's object, which only a constructor can make.
fn needs_host_object(types: &Types, ty: TypeId) -> bool {
    match types[ty] {
        Type::Shared(object) => Some(object) == types.cell,
        Type::Object(class) | Type::Boxed(class) if types.cell.is_some() => {
            types.classes[class].fields.iter().any(|field| needs_host_object(types, field.ty))
        }
        _ => false,
    }
}

impl<'t, 'm> Transfer<'t, 'm> {
    pub unsafe fn run(
        instance: &'t Instance,
        machine: &'t mut Machine<'m>,
        matching: &'t Matching,
        host_objects: HostObjects,
        stranded: &'t mut HashSet<Block>,
    ) -> Outcome<Arrival> {
        let source = &instance.shared;
        let mut transfer = Self {
            source,
            old: &source.executable.program.module.types,
            dynamic: machine.types.dynamic.iter().copied().collect(),
            machine,
            matching,
            host_objects,
            stranded,
            copies: HashMap::new(),
            clones: HashMap::new(),
            counterparts: HashMap::new(),
            pending: Vec::new(),
            current: Block::null(),
            weak: Vec::new(),
            relocation: Relocation::new(!source.executable.resumers.is_empty()),
            rekeyed: Vec::new(),
            newly_tracked: Vec::new(),
            arrival: Arrival { losses: matching.losses.clone(), ..Arrival::default() },
        };
        transfer.roots()?;
        transfer.copy_pending()?;
        transfer.dead_cycles(&instance.resources.tracker)?;
        transfer.link_up();
        transfer.track(&instance.resources.tracker);
        transfer.machine.check_abort()?;
        Ok(transfer.arrival)
    }

    unsafe fn copy_pending(&mut self) -> Outcome {
        while let Some(pair) = self.pending.pop() {
            self.contents(pair)?;
        }
        Ok(())
    }

    /// Copies the cycles that the collector has yet to find, since their destructors are still to run. What a reload
    /// loses of them is not worth reporting.
    unsafe fn dead_cycles(&mut self, tracker: &Tracker) -> Outcome {
        let (old, new) = (self.source.executable.graph(), self.machine.executable.graph());
        let Some((old_handle, handle)) = old.shapes.any_strong_handle.zip(new.shapes.any_strong_handle) else {
            return Ok(());
        };
        let left: Vec<_> = tracker.entries().flatten().filter(|object| !self.copies.contains_key(object)).collect();
        let losses = self.arrival.losses.clone();
        // A reload also leaves objects behind that were alive, with the globals that held them.
        for object in if self.matching.is_same_program { left } else { find_dead(old, left, 0) } {
            if self.copies.contains_key(&object) || self.stranded.contains(&object) {
                continue;
            }
            let ty = match old.types[object.object_type()] {
                _ if self.matching.is_same_program => Some(object.object_type()),
                Type::Object(class) => {
                    self.matching.classes[class].as_ref().map(|found| new.types.classes[found.new].object)
                }
                // A captured variable is copied if a lambda that has it is.
                _ => None,
            };
            let Some(ty) = ty.filter(|&ty| new.shapes[ty].is_tracked) else { continue };
            let mut word = [0];
            let to = Address::of(&mut word).typed(handle);
            self.new_object(to, ty)?;
            self.start_copy((object, old_handle), to);
            self.arrival.holders.push((to.address.block(), handle));
            self.copy_pending()?;
        }
        self.arrival.losses = losses;
        Ok(())
    }

    /// Has the new script track the same objects in the same order, after any that only its own program needs to.
    unsafe fn track(&mut self, tracker: &Tracker) {
        let copies = tracker.entries().map(|object| self.copies.get(&object?).copied());
        let entries = self.newly_tracked.iter().copied().map(Some).chain(copies);
        if self.machine.executable.shapes.has_tracked {
            self.machine.values().restore_tracker(entries, tracker.pace());
        }
    }

    unsafe fn roots(&mut self) -> Outcome {
        for id in self.source.executable.program.module.globals.ids() {
            let Some((new, is_kept)) = self.matching.globals[id] else { continue };
            let (from, to) = (self.source.global(id), self.machine.shared.global(new));
            self.relocation.moved(from.address, self.old.size(from.ty).into(), to.address);
            if is_kept {
                self.machine.shared.set_defined(new, true);
                self.value(from, to)?;
            }
        }
        for (&number, &(block, ty)) in self.source.holdings.values.lock().iter() {
            let (new_ty, mut word) = (self.counterpart(ty), [0]);
            let to = Address::of(&mut word).typed(new_ty.unwrap_or(TypeId::NULL));
            match new_ty {
                Some(_) => self.link((block, ty), to)?,
                None => self.lose(format!("a {} that the host holds is gone, with its type", self.old.name(ty))),
            }
            self.machine.shared.holdings.values.lock().insert(number, (to.address.block(), to.ty));
        }
        Ok(())
    }

    fn lose(&mut self, what: String) {
        self.arrival.losses.insert(Loss(what));
    }

    fn counterpart(&mut self, ty: TypeId) -> Option<TypeId> {
        *self.counterparts.entry(ty).or_insert_with(|| self.matching.counterpart(self.old, self.machine.types, ty))
    }

    /// Constructs a value at a zeroed place whose type fits.
    unsafe fn value(&mut self, from: Place, to: Place) -> Outcome {
        let new = self.machine.types;
        match (&self.old[from.ty], &new[to.ty]) {
            _ if self.matching.is_verbatim[from.ty] => {
                to.address.copy_from(from.address, self.old.size(from.ty).into())
            }
            (&Type::Enum(id), _) => self.member(id, from, to),
            (Type::Var, _) => self.var(word_of(from.address), to.address)?,
            (Type::Address | Type::WideAddress, _) => {
                self.relocation.points(to.address, from.address.reference(), self.current);
                if from.ty == TypeId::WIDE_ADDRESS {
                    let pointee =
                        self.counterpart(TypeId(from.address.offset(VAR_PAYLOAD.into()).read::<u64>() as u32));
                    to.address.offset(VAR_PAYLOAD.into()).write(u64::from(pointee.unwrap_or_default().0));
                    self.stranded.extend(pointee.is_none().then_some(self.current));
                }
            }
            (Type::Weak(_), _) => self.weak.push((from.address.block(), to)),
            (&Type::Object(class), Type::Object(_)) => {
                stacker::maybe_grow(32 << 10, 1 << 20, || self.fields(class, from, to))?
            }
            // The class has gained its first derived class, or lost its last.
            (&Type::Object(class), &Type::Boxed(other)) => {
                let object = self.new_object(to, new.classes[other].object)?;
                self.holding((Block::around(object.address), to.ty), |transfer| transfer.fields(class, from, object))?;
            }
            (&Type::Boxed(class), Type::Object(_)) => self.fields(class, object_of(from.address.block()), to)?,
            _ => self.link((from.address.block(), from.ty), to)?,
        }
        Ok(())
    }

    unsafe fn member(&mut self, id: abreast_compiler::types::EnumId, from: Place, to: Place) {
        match self.matching.member(self.old, self.machine.types, id, from.address.read::<u64>() as i64) {
            Some(value) => to.address.write(value as u64),
            None => {
                to.blank(self.machine.types);
                self.lose(format!(
                    "a member of the enum {} is gone, so its values are now the first",
                    self.old.name(from.ty)
                ));
            }
        }
    }

    unsafe fn var(&mut self, held: Place, to: Address) -> Outcome {
        let Some(ty) = self.counterpart(held.ty) else {
            self.lose(format!("a var that held a {} is now null, since that type is gone", self.old.name(held.ty)));
            return Ok(());
        };
        // The new program has judged its calls and loops by the objects that it can put in a `var`.
        let new = self.machine.types;
        let has_object = || new.reachable(ty, false).into_iter().any(|part| new.class_of(part).is_some());
        if !self.matching.is_same_program && !self.dynamic.contains(&ty) && (new.is_handle(ty) || has_object()) {
            self.lose(format!("a var that held a {} is now null, since no code puts one in a var", new.name(ty)));
            return Ok(());
        }
        let word = to.offset(VAR_PAYLOAD.into()).typed(ty);
        match self.old[held.ty] {
            Type::Enum(id) => self.member(id, held, word),
            Type::Weak(_) => self.weak.push((held.address.block(), word)),
            _ if self.old.is_scalar(held.ty) => word.address.write(held.address.read::<u64>()),
            _ => {
                self.link((held.address.block(), held.ty), word)?;
                if word.address.block().is_null() && !held.address.block().is_null() {
                    self.arrival.blanks.pop_if(|blank| blank.address == word.address);
                    return Ok(());
                }
            }
        }
        to.write(u64::from(ty.0));
        Ok(())
    }

    unsafe fn fields(&mut self, class: ClassId, from: Place, to: Place) -> Outcome {
        match self.old.structure(from.ty) {
            _ if self.matching.is_same_program => {}
            Structure::Optional(_) => return self.optional(from, to),
            Structure::Enum(_) => return self.member_with_payload(from, to),
            _ => {}
        }
        let (old, new) = (self.old, self.machine.types);
        let Some(found) = &self.matching.classes[class] else { return Ok(()) };
        if from.ty != old.classes[class].object {
            self.lose(format!("the class {} is gone, so only its base's fields are kept", old.name(from.ty)));
        }
        for (number, (field, source)) in new.classes[found.new].fields.iter().zip(&found.sources).enumerate() {
            let (place, before) = (to.address.offset(field.offset.into()).typed(field.ty), &old.classes[class].fields);
            if let Some(source) = source.map(|source| &before[source]) {
                self.value(from.address.offset(source.offset.into()).typed(source.ty), place)?;
                continue;
            }
            self.arrival.blanks.push(place);
            let levels = new.lineage(found.new).filter_map(|level| new.classes[level].fields.get(number));
            let initializer = levels.filter_map(|field| field.initializer).next();
            self.arrival.new_fields.extend(initializer.map(|initializer| (to.address, place, initializer)));
            if initializer.is_none() && needs_host_object(new, field.ty) {
                self.lose(format!("a {} is unusable where it has gained a host's object", old.name(from.ty)));
            }
            if let Some(namesake) = before.iter().find(|own| own.name == field.name) {
                let name = format!("{}::{}", old.classes[class].name, field.name);
                self.arrival.losses.insert(retyped("field", &name, old.name(namesake.ty), new.name(field.ty)));
            }
        }
        Ok(())
    }

    unsafe fn new_object(&mut self, owner: Place, ty: TypeId) -> Outcome<Place> {
        let object = self.machine.values().allocate(owner.address, ty)?;
        object.fill(0, self.machine.types.size(ty).into());
        if self
            .machine
            .types
            .class_of(ty)
            .is_some_and(|class| self.machine.types.classes[class].kind == ClassKind::Frame)
        {
            object.offset(STATE.into()).write(DONE as u64);
        }
        Ok(object.typed(ty))
    }

    /// Has a zeroed place hold the copy of a block, which is made if this is the first that does.
    unsafe fn link(&mut self, (block, ty): (Block, TypeId), to: Place) -> Outcome {
        if block.is_null() || block == Block::empty() || (block.count() < 0 && self.matching.is_same_program) {
            to.address.set_block(block);
            return Ok(());
        }
        let is_sequence = self.old.is_sequence(ty);
        let object = if is_sequence { None } else { self.object_type(block, to) };
        if !is_sequence && object.is_none() {
            let is_needed = !self.machine.types.is_handle(to.ty);
            self.arrival.blanks.extend(is_needed.then_some(to));
            return Ok(());
        }
        // Values that have gained a destructor no longer share their blocks.
        let is_parted = self.machine.executable.shapes[to.ty].sharing == Sharing::Eager
            && self.source.executable.shapes[ty].sharing != Sharing::Eager
            && block.pins() == 0;
        if let Some(copy) = self.known_copy(block, ty).filter(|_| !is_parted) {
            copy.add_count(1, Counting::Plain);
            to.address.set_block(copy);
            return Ok(());
        }
        match object {
            Some(object) if Some(object) == self.machine.types.cell => self.cell(block.payload(), to.address)?,
            Some(object) => _ = self.new_object(to, object)?,
            None => self.new_sequence((block, ty), to)?,
        }
        self.start_copy((block, ty), to);
        Ok(())
    }

    /// Whether the transfer may come to a block again: by another link, or by the collector's table.
    unsafe fn may_repeat(&self, block: Block, ty: TypeId) -> bool {
        block.may_repeat() || (self.old.is_handle(ty) && block.entry().is_some())
    }

    unsafe fn known_copy(&self, block: Block, ty: TypeId) -> Option<Block> {
        self.may_repeat(block, ty).then(|| self.copies.get(&block).copied())?
    }

    /// Notes that a place holds the new block for an old one, whose contents are still to be copied.
    unsafe fn start_copy(&mut self, (block, ty): (Block, TypeId), to: Place) {
        let copy = to.address.block();
        if self.may_repeat(block, ty) {
            self.copies.insert(block, copy);
        }
        if self.old.is_handle(ty) {
            if block.is_finalized() {
                copy.set_finalized();
            }
            if block.entry().is_none() && self.machine.executable.shapes[copy.object_type()].is_tracked {
                self.newly_tracked.push(copy);
            }
        }
        self.relocation.moved(block.address(), 0, copy.address());
        self.pending.push(Pair { old: (block, ty), new: (copy, to.ty) });
    }

    /// The new type of an object, if a place can still hold it.
    unsafe fn object_type(&mut self, block: Block, to: Place) -> Option<TypeId> {
        let (old, new, ty) = (self.old, self.machine.types, block.object_type());
        if self.matching.is_same_program {
            return Some(ty);
        }
        // A captured variable lies behind a handle too, whatever its type.
        if let Type::Shared(variable) = new[to.ty]
            && !matches!((&old[ty], &new[variable]), (Type::Object(_), Type::Object(_)))
        {
            return Some(variable);
        }
        let class = old.class_of(ty)?;
        let wanted =
            new.class_of(if let Type::Shared(object) | Type::Weak(object) = new[to.ty] { object } else { to.ty });
        let found = self.matching.classes[class].as_ref().map(|found| found.new);
        let suits = |found: ClassId| match new[to.ty] {
            Type::Function(_) => self.machine.executable.shapes.is_callable_as(new.classes[found].object, to.ty),
            _ => wanted.is_none_or(|base| new.derives(found, base)),
        };
        let found = found.filter(|&found| suits(found) && !self.stranded.contains(&block));
        if found.is_none() {
            let name = coroutine_name(&self.source.executable, ty);
            match old.classes[class].kind {
                ClassKind::Frame => self.lose(format!(
                    "a coroutine '{name}' is now null, since its code or a class that it uses has changed"
                )),
                ClassKind::Lambda if old.classes[class].home.is_some() => {
                    let (sources, span) = (&self.source.executable.program.sources, old.classes[class].span);
                    let place = format!("{}:{}", sources.file(span.file).name, sources.position(span));
                    self.lose(format!("the lambda that was at {place} is now null, since its code has changed"));
                }
                _ => self.lose(format!(
                    "a {} is gone, since the program no longer has that where it was held",
                    old.name(ty)
                )),
            }
        }
        found.map(|class| new.classes[class].object)
    }

    unsafe fn cell(&mut self, cell: Address, to: Address) -> Outcome {
        let object = match self.clones.get(&cell::identity(cell)) {
            _ if self.host_objects == HostObjects::Shared => cell::host_object(cell).clone(),
            Some(clone) => clone.clone(),
            None => self.machine.clone_host_object(cell).map_err(|message| self.machine.fail(message))?,
        };
        self.clones.insert(cell::identity(cell), object.clone());
        self.machine.values().new_cell(to, object, 0)
    }

    unsafe fn new_sequence(&mut self, (block, ty): (Block, TypeId), to: Place) -> Outcome {
        let (old, new) = (self.old, self.machine.types);
        if let Type::Map(..) = old[ty] {
            let (before, after) = (MapLayout::new(old, ty), MapLayout::new(new, to.ty));
            let copy = after.skeleton(self.machine.allocator(), block, before);
            return copy.map(|copy| to.address.set_block(copy)).ok_or_else(|| self.machine.out_of_memory());
        }
        let copy = self.machine.values().new_sequence(to, block.length())?;
        if block.length() > 0 {
            if old.element_of(ty).is_some_and(|element| !self.matching.is_verbatim[element]) {
                copy.data().fill(0, block.length() * u64::from(self.machine.stride(to.ty)));
            }
            copy.set_length(block.length());
        }
        Ok(())
    }

    /// Copies into a block, and keeps that in place if it has gained fields.
    unsafe fn holding(&mut self, holder: (Block, TypeId), copy: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let known = self.arrival.new_fields.len();
        copy(self)?;
        if self.arrival.new_fields.len() > known {
            holder.0.add_count(1, Counting::Plain);
            self.arrival.holders.push(holder);
        }
        Ok(())
    }

    unsafe fn contents(&mut self, Pair { old: (from, ty), new: (to, new_ty) }: Pair) -> Outcome {
        self.current = from;
        let contents = self.source.executable.graph().contents(Link { block: from, ty });
        self.holding((to, new_ty), |transfer| match contents {
            Contents::Text(text) => transfer.elements(from.data().typed(TypeId::CHAR), text.len() as u64, (to, new_ty)),
            Contents::Elements { first, count } => transfer.elements(first, count, (to, new_ty)),
            Contents::Entries(layout) => {
                transfer.entries((from, layout), (to, MapLayout::new(transfer.machine.types, new_ty)))
            }
            Contents::Object(object) => transfer.part(object, object_of(to)),
            Contents::Frame(frame) => transfer.frame(frame, to),
            Contents::Cell => Ok(()),
        })
    }

    unsafe fn elements(&mut self, first: Place, count: u64, (to, ty): (Block, TypeId)) -> Outcome {
        let (new, stride) = (self.machine.types, u64::from(self.old.size(first.ty)));
        self.relocation.moved(first.address, count * stride, to.data());
        if self.matching.is_verbatim[first.ty] {
            to.data().copy_from(first.address, count * stride);
            return Ok(());
        }
        let element = new.element_of(ty).unwrap_or_default();
        (0..count).try_for_each(|index| {
            self.value(
                first.address.offset(index * stride).typed(first.ty),
                to.element(index, new.size(element)).typed(element),
            )
        })
    }

    unsafe fn entries(&mut self, (from, before): (Block, MapLayout), (to, after): (Block, MapLayout)) -> Outcome {
        let (old, new, key) = (self.old, self.machine.types, before.key_type());
        for entry in before.entries(from) {
            if let Type::Enum(id) = old[key]
                && !self.matching.is_verbatim[key]
                && self.matching.member(old, new, id, before.key(from, entry).address.read::<u64>() as i64).is_none()
            {
                after.forget(to, entry);
                self.lose(format!("a member of the enum {} is gone, and so are its map entries", old.name(key)));
                continue;
            }
            self.part(before.key(from, entry), after.key(to, entry))?;
            self.part(before.value(from, entry), after.value(to, entry))?;
        }
        if !self.matching.is_same_program && key > TypeId::STRING {
            self.rekeyed.push((to, after));
        }
        Ok(())
    }

    unsafe fn part(&mut self, from: Place, to: Place) -> Outcome {
        self.relocation.moved(from.address, self.old.size(from.ty).into(), to.address);
        self.value(from, to)
    }

    unsafe fn frame(&mut self, frame: Frame<'_>, copy: Block) -> Outcome {
        let (from, to) = (frame.object, object_of(copy));
        if !frame.is_readable() {
            return Err(self.machine.fail(pinning(&self.source.executable, from.ty)));
        }
        // Words that the frame's code keeps to itself go over as they are. Then the new frame's own list has the types.
        let size = self.old.size(from.ty).into();
        to.address.copy_from(from.address, size);
        self.relocation.moved(from.address, size, to.address);
        let Contents::Frame(new_frame) = self.machine.executable.graph().object_contents(copy) else { return Ok(()) };
        let owned: Vec<_> =
            frame.parts().zip(new_frame.parts()).filter(|(part, _)| !self.matching.is_verbatim[part.ty]).collect();
        owned.iter().for_each(|(_, place)| place.address.fill(0, self.machine.types.size(place.ty).into()));
        let known = self.arrival.new_fields.len();
        for (part, place) in owned {
            match self.matching.fits(self.old, self.machine.types, part.ty, place.ty) {
                true => self.value(part, place)?,
                false => _ = self.stranded.insert(self.current),
            }
        }
        // An initializer might resume the coroutine, and nothing can hold a local in place meanwhile.
        self.stranded.extend((self.arrival.new_fields.len() > known).then_some(self.current));
        Ok(())
    }

    /// Fills in what only points at blocks, now that they all exist.
    unsafe fn link_up(&mut self) {
        for (block, to) in std::mem::take(&mut self.weak) {
            if let Some(&copy) = self.copies.get(&block)
                && !block.is_finalized()
                && self.object_type(block, to).is_some()
            {
                copy.add_pins(1);
                to.address.set_block(copy);
            }
        }
        self.rekeyed.iter().for_each(|&(map, layout)| layout.rehash(self.machine.types, map));
        let dangling = self.relocation.finish();
        // In the same program, what has not moved is one of its constants.
        self.stranded.extend(dangling.into_iter().filter(|_| !self.matching.is_same_program));
    }
}
