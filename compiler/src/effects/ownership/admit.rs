//! The parallel rule: an element writes only what it owns, and reads only what no element writes.
//!
//! A body's summary gives a verdict. What cannot be settled without the values at hand becomes a check on entry. The
//! paths in a verdict are in the body's own terms, so their parameters are the region's arguments.

use std::ops::Range;
use std::sync::Arc;

use super::handles;
use super::refusal::{self, Refusal};
use crate::effects::Context;
use crate::effects::summaries::alias::must_cover;
use crate::effects::summaries::analyze::{Analysis, objects_in_vars};
use crate::effects::summaries::calls::Actual;
use crate::effects::summaries::path::{Key, Path, Root, Step};
use crate::effects::summaries::summary::{Fact, Kind, Pending, Witness, push_new};
use crate::ir::{DispatchId, DispatchKind, FuncId};
use crate::region::{Argument, Array, Form, LEADING_PARAMETERS, Region, Space};
use crate::types::{ClassKind, Type, TypeId, Types};

#[derive(Clone, Default)]
pub struct Verdict {
    pub refusal: Option<Refusal>,
    /// The body can write an element of a range, or something that is reached through one.
    pub is_in_place: bool,
    pub written: Vec<Written>,
    /// What the body reads, and what might lie in or around a written array.
    pub checks: Vec<Check>,
    /// The reads of an output's fixed slots that take in something which the loop writes of a slot.
    pub window_reads: Vec<WindowRead>,
    /// The body writes no object of a handle that is an element, so several elements may hold one object.
    pub may_repeat_objects: bool,
    /// The objects of the handles that the body captures, which no element may hold.
    pub objects: Vec<Check>,
    /// What the body reads, walks or writes by a reference that might lead into an object that it writes as an element's.
    pub references: Vec<Check>,
    /// What it may write of those objects, by their class.
    pub object_bytes: Vec<(TypeId, Range<u32>)>,
    /// The families of the containers that other elements may be reading when a reference needs to pin them, and of
    /// all that lies in those. `var` stands for every type.
    pub shared_leases: Vec<TypeId>,
    /// The body calls something that is only known at run time.
    pub has_unknown_callee: bool,
    pub generators: Vec<Path>,
    /// The host's objects that the body uses in the elements of its ranges, and those that it captures.
    pub host_objects: Vec<Path>,
    pub captured_host_objects: Vec<Check>,
    /// The captured `var`s that the body looks into. One that holds a handle counts as a captured handle.
    pub variables: Vec<Check>,
    /// The function values and `var`s that are judged on entry, by what they hold.
    pub calls: Vec<(Path, Pending)>,
    /// The function values that the body makes and calls.
    pub resolved: Vec<FuncId>,
    /// The tables through which the body hands handles to callees that are judged only when called.
    pub strict: Vec<DispatchId>,
    /// The enclosing state that the body reads, by the names that the script gave it.
    pub reads: Vec<String>,
}

/// What the body writes of each element of an array that it owns a share of.
#[derive(Clone)]
pub struct Written {
    pub array: Array,
    pub is_output: bool,
    /// Offsets inside an element.
    pub bytes: Vec<Range<u32>>,
}

#[derive(Clone)]
pub struct Check {
    pub path: Path,
    /// The body reads all that lies inside the place.
    pub is_deep: bool,
    /// What to raise if the check fails.
    pub refusal: Refusal,
}

#[derive(Clone)]
pub struct WindowRead {
    pub output: usize,
    pub bounds: Argument,
    /// What to raise if an element owns one of the slots.
    pub refusal: Refusal,
}

/// Whose a place is.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// A local, an accumulator, a result, or something that the body made.
    Body,
    /// The element's share of a range or an output that the loop writes.
    Share {
        is_range: bool,
    },
    /// The object of a handle that is an element of a range.
    ElementObject,
    Enclosing,
    /// Behind a handle that other elements may reach too.
    Foreign,
}

pub struct Admission<'p> {
    context: Context<'p>,
    region: &'p Region,
    pub verdict: Verdict,
    fault: Option<(Arc<Witness>, Refusal)>,
    /// The reads of what the element does not own.
    reads: Vec<(Path, bool, Arc<Witness>)>,
    /// The same behind handles that other elements may reach too.
    foreign_reads: Vec<(Path, bool, Arc<Witness>)>,
}

/// The verdict on a statement, and the witness of its refusal. `parent` knows what the region's arguments are.
pub fn admit(parent: &Analysis<'_>, region: &Region, actuals: &[Actual]) -> (Verdict, Option<Arc<Witness>>) {
    let mut admission = Admission::new(parent.context, region);
    let facts = parent.context.effects.judged_facts(region.element);
    for (fact, witness) in facts.iter() {
        admission.fact(fact, witness);
    }
    admission.compare_with_objects(parent, actuals, &facts);
    admission.compare_foreign_reads(parent, actuals, &facts);
    admission.find_shared_leases(&facts);
    for (path, is_deep, witness) in std::mem::take(&mut admission.reads) {
        if !admission.read_window(&path, &witness) {
            admission.read(parent, actuals, &path, is_deep, &witness);
        }
    }
    let witness = admission.fault.as_ref().map(|fault| fault.0.clone());
    (admission.finish(), witness)
}

impl<'p> Admission<'p> {
    pub fn new(context: Context<'p>, region: &'p Region) -> Self {
        let ranges = if let Space::Arrays(ranges) = &region.space { ranges.as_slice() } else { &[] };
        let arrays = ranges.iter().filter(|range| range.is_written).map(|range| (&range.array, false));
        let arrays = arrays.chain(region.outputs.iter().map(|output| (&output.array, true)));
        let written =
            arrays.map(|(array, is_output)| Written { array: array.clone(), is_output, bytes: Vec::new() }).collect();
        Self {
            context,
            region,
            verdict: Verdict { written, ..Verdict::default() },
            fault: None,
            reads: Vec::new(),
            foreign_reads: Vec::new(),
        }
    }

    /// The verdict. Reads that no parent has looked at are all left to the checks on entry.
    pub fn finish(mut self) -> Verdict {
        for (path, _, witness) in std::mem::take(&mut self.foreign_reads) {
            self.refuse(&witness, refusal::foreign_handle(self.context, self.region, &path, &witness));
        }
        for (path, is_deep, witness) in std::mem::take(&mut self.reads) {
            let is_captured_reference =
                |at: usize| matches!(self.context.module.types[path.type_at(at)], Type::Address | Type::WideAddress);
            if (0..path.steps.len()).any(is_captured_reference) {
                self.check_reference(&path, &witness);
            }
            self.check_on_entry(path, is_deep, &witness);
        }
        Verdict { refusal: self.fault.map(|fault| fault.1), ..self.verdict }
    }

    pub fn refuse(&mut self, witness: &Arc<Witness>, refusal: Refusal) {
        if self.fault.as_ref().is_none_or(|(first, _)| witness.order(first).is_lt()) {
            self.fault = Some((witness.clone(), refusal));
        }
    }

    fn argument(path: &Path) -> Option<usize> {
        if let Root::Parameter(at) = path.root { at.checked_sub(LEADING_PARAMETERS) } else { None }
    }

    fn share(&self, path: &Path) -> Option<usize> {
        self.verdict.written.iter().position(|written| Some(written.array.address) == Self::argument(path))
    }

    fn owner(&self, path: &Path) -> Owner {
        let (types, argument) = (&self.context.module.types, Self::argument(path));
        let is_range = matches!(&self.region.space, Space::Arrays(ranges) if ranges.iter().any(|range| Some(range.array.address) == argument));
        let is_own = match (path.root, self.region.form) {
            (Root::Made | Root::Slot(_), _) | (Root::Parameter(1), Form::Reduce { .. }) => true,
            (_, Form::Transform { output, .. }) => Some(output) == argument,
            _ => false,
        };
        let mut handles = (0..path.steps.len()).filter(|&at| matches!(path.steps[at], Step::Deref(_)));
        match handles.next() {
            _ if path.root == Root::Unknown || handles.next().is_some() || path.is_lost() => Owner::Foreign,
            Some(1) if is_range && path.last_crossing() == 2 => Owner::ElementObject,
            Some(_) if is_range || is_own || self.share(path).is_some() => Owner::Foreign,
            Some(at) => {
                let is_capture = |owner: TypeId| {
                    types.class_of(owner).is_some_and(|class| types.classes[class].kind == ClassKind::Lambda)
                };
                let is_captured_itself = match path.steps[..at] {
                    [] | [.., Step::Follow(_)] => true,
                    [.., Step::Field { owner, .. }] => is_capture(owner),
                    _ => false,
                };
                let is_shared = matches!(types[path.type_at(at)], Type::Shared(_) | Type::Coroutine(_));
                if is_captured_itself && is_shared && path.prefix(at).is_fixed() {
                    Owner::Enclosing
                } else {
                    Owner::Foreign
                }
            }
            None if path.crosses() => Owner::Enclosing,
            None if is_own => Owner::Body,
            None if self.share(path).is_some() => Owner::Share { is_range },
            None => Owner::Enclosing,
        }
    }

    pub fn fact(&mut self, fact: &Fact, witness: &Arc<Witness>) {
        let (context, region, path) = (self.context, self.region, &fact.path);
        let refusal = match (&fact.kind, self.owner(path)) {
            _ if !fact.is_judged => return,
            (Kind::Serial(host), _) => refusal::serial_call(context, *host, witness),
            (Kind::Refused(refusal), _) => refusal::nested(context, refusal, witness),
            (Kind::Resolved(function), _) => return self.verdict.resolved.push(*function),
            (Kind::Call(pending), owner) => return self.call(pending, path, owner, witness),
            (kind, _) if Some(path.ty()) == context.module.types.cell && path.crosses() => {
                return self.host_object(kind, path, witness);
            }
            (_, Owner::Body) | (Kind::Settle, _) => return,
            (kind, Owner::Foreign) if kind.reads() && handles::leads_into_object(&context.module.types, path) => {
                return self.foreign_reads.push((path.clone(), *kind != Kind::Read, witness.clone()));
            }
            (_, Owner::Foreign) => refusal::foreign_handle(context, region, path, witness),
            (kind, Owner::Share { is_range }) => return self.share_access(kind, path, is_range),
            (kind, Owner::ElementObject) => {
                self.verdict.is_in_place |= kind.changes();
                return self.reads.push((path.clone(), true, witness.clone()));
            }
            (Kind::Read | Kind::Scan | Kind::Copy, Owner::Enclosing) => {
                return self.enclosing_read(path, fact.kind != Kind::Read, witness);
            }
            (Kind::Draw, Owner::Enclosing)
                if path.is_fixed() && !path.steps.iter().any(|step| matches!(step, Step::Open(_))) =>
            {
                push_new(&mut self.verdict.generators, path.clone());
                return self.enclosing_read(path, true, witness);
            }
            (kind, Owner::Enclosing) => refusal::enclosing_write(context, region, kind, path, witness),
        };
        self.refuse(witness, refusal);
    }

    /// A body may use a host's object that its element holds, or that it captures itself. Whether it may change that
    /// object is for the call to say.
    fn host_object(&mut self, kind: &Kind, path: &Path, witness: &Arc<Witness>) {
        let (context, region, handle) = (self.context, self.region, path.prefix(path.steps.len() - 1));
        let is_in_range = matches!(&region.space, Space::Arrays(ranges) if ranges.iter().any(|range| Some(range.array.address) == Self::argument(path)));
        let owner = Some(self.owner(&handle)).filter(|&owner| owner == Owner::Body || !handle.is_vague());
        let owner = owner.unwrap_or(Owner::Foreign);
        let is_captured_itself = || {
            let is_capture = |owner| {
                context
                    .module
                    .types
                    .class_of(owner)
                    .is_some_and(|class| context.module.types.classes[class].kind == ClassKind::Lambda)
            };
            let way = &handle.steps[..handle.steps.len().saturating_sub(1)];
            handle.is_fixed()
                && way.iter().all(|step| !matches!(*step, Step::Field { owner, .. } if !is_capture(owner)))
        };
        match owner {
            Owner::Body => {}
            Owner::Share { .. } | Owner::ElementObject | Owner::Enclosing if is_in_range => {
                self.verdict.is_in_place |= kind.changes();
                push_new(&mut self.verdict.host_objects, path.clone());
            }
            Owner::Enclosing if is_captured_itself() => {
                let refusal = refusal::element_holds_captured(context, region, path, witness);
                self.verdict.captured_host_objects.push(Check { path: path.clone(), is_deep: true, refusal });
            }
            _ => self.refuse(witness, refusal::foreign_host_object(context, region, path, witness)),
        }
    }

    fn share_access(&mut self, kind: &Kind, path: &Path, is_range: bool) {
        let Some(share) = self.share(path).filter(|_| kind.changes()) else { return };
        self.verdict.is_in_place |= is_range;
        let bytes = element_bytes(&self.context.module.types, path.steps.get(1..).unwrap_or_default());
        push_new(&mut self.verdict.written[share].bytes, bytes);
    }

    fn enclosing_read(&mut self, path: &Path, is_deep: bool, witness: &Arc<Witness>) {
        if !refusal::is_librarys(self.context, self.region, path) {
            push_new(&mut self.verdict.reads, refusal::name_of(self.context, self.region, path));
        }
        self.reads.push((path.clone(), is_deep, witness.clone()));
        let outer = path.prefix(path.steps.len() - usize::from(path.is_vague()));
        let (checks, path) = match path.steps.iter().position(|step| matches!(step, Step::Deref(_))) {
            Some(at) => (&mut self.verdict.objects, path.prefix(at + 1)),
            None if outer.ty() == TypeId::VAR && outer.is_fixed() => (&mut self.verdict.variables, outer),
            None => return,
        };
        if checks.iter().all(|known| known.path != path) {
            let refusal = refusal::element_holds_captured(self.context, self.region, &path, witness);
            checks.push(Check { path, is_deep: true, refusal });
        }
    }

    fn call(&mut self, pending: &Pending, path: &Path, owner: Owner, witness: &Arc<Witness>) {
        if owner == Owner::Enclosing && path.is_fixed() && path.root != Root::Parameter(crate::effects::RECEIVER) {
            return self.verdict.calls.push((path.clone(), pending.clone()));
        }
        if !pending.arguments.is_empty() {
            self.verdict.strict.push(pending.table);
        }
        // What the callee does is judged when it is called, but a call on an element counts as writing it.
        let is_dynamic = self.context.module.dispatches[pending.table].kind == DispatchKind::Dynamic;
        if is_dynamic && path.root != Root::Unknown && self.context.effects.writes_receiver(pending.table) {
            self.fact(&Fact { kind: Kind::Write, path: path.clone(), is_judged: true }, witness);
        }
    }

    /// Finds the references that might lead to what the body writes in the objects of its elements.
    fn compare_with_objects(&mut self, parent: &Analysis<'_>, actuals: &[Actual], facts: &[(Fact, Arc<Witness>)]) {
        let (types, aliases) = (parent.types(), &parent.aliases);
        let Space::Arrays(ranges) = &self.region.space else { return };
        let elements = || ranges.iter().map(|range| types.element_of(range.array.ty).unwrap_or(TypeId::VAR));
        if !elements().any(|ty| types.traits(ty).has_links) {
            return;
        }
        let (catalog, element) = (&self.context.effects.catalog, self.region.element);
        let in_objects = catalog.in_objects.common(&self.context.effects.summaries[element].touched);
        let statement = Witness::new(element, self.region.span, None, false);
        let inherited = catalog.facts(&in_objects).map(|fact| (fact, &statement));
        let facts = facts.iter().map(|(fact, witness)| (fact, witness)).chain(inherited);
        // What is written through a `var`, or by a callee that is not known yet, is only known by its class.
        let is_in_object = |path: &Path| path.root == Root::Made || self.owner(path) == Owner::ElementObject;
        let writes: Vec<_> = facts.filter(|(fact, _)| fact.kind.changes() && is_in_object(&fact.path)).collect();
        let Some(&(_, first)) = writes.first() else { return };
        let is_through_var = |fact: &Fact| {
            fact.kind.writes()
                && fact.path.root == Root::Made
                && objects_in_vars(types).any(|ty| ty == fact.path.root_type)
        };
        self.verdict.is_in_place |=
            elements().any(|ty| ty == TypeId::VAR) && writes.iter().any(|write| is_through_var(write.0));
        let written: Vec<_> = writes.iter().flat_map(|(fact, _)| parent.substitute(&fact.path, actuals)).collect();
        for (Fact { path, .. }, _) in &writes {
            let (object, steps) = (path.type_at(path.last_crossing()), &path.steps[path.last_crossing()..]);
            push_new(&mut self.verdict.object_bytes, (object, element_bytes(types, steps)));
        }
        let arrays = self.verdict.written.iter().map(|Written { array, .. }| {
            (Path::new(Root::Parameter(LEADING_PARAMETERS + array.address), array.ty), first.clone())
        });
        let used: Vec<_> = self.reads.iter().map(|read| (read.0.clone(), read.2.clone())).chain(arrays).collect();
        let meets = |used: &Path| written.iter().any(|write| aliases.overlap(aliases.last(write), aliases.last(used)));
        for (path, witness) in used.iter().filter(|used| parent.substitute(&used.0, actuals).iter().any(meets)) {
            self.check_reference(path, witness);
        }
    }

    /// Admits the reads through handles that can meet nothing which the loop writes.
    fn compare_foreign_reads(&mut self, parent: &Analysis<'_>, actuals: &[Actual], facts: &[(Fact, Arc<Witness>)]) {
        let (context, region, types) = (self.context, self.region, parent.types());
        let writes =
            facts.iter().filter(|(fact, _)| fact.kind.changes() && self.owner(&fact.path) == Owner::ElementObject);
        let writes: Vec<_> = writes.map(|(fact, _)| fact.path.anonymous()).collect();
        let hides_writes = handles::has_handle_elements(types, region) && handles::may_hide_writes(types, facts);
        self.verdict.may_repeat_objects = writes.is_empty() && !hides_writes && self.verdict.host_objects.is_empty();
        let arrays =
            self.verdict.written.iter().flat_map(|written| &actuals[LEADING_PARAMETERS + written.array.address].places);
        let slots_of =
            |array: &Path| array.then(Step::Index(Key::Any, types.element_of(array.ty()).unwrap_or(TypeId::VAR)));
        let slots: Vec<_> = arrays.map(slots_of).collect();
        for (path, is_deep, witness) in std::mem::take(&mut self.foreign_reads) {
            let places = handles::places_read(context, region, &path);
            let meets_object =
                places.iter().any(|place| writes.iter().any(|write| handles::may_meet(types, place, write)));
            let is_in_array = |place: &Path| {
                slots.iter().any(|slots| parent.aliases.overlap(parent.aliases.last(slots), parent.aliases.last(place)))
            };
            // The way to an array in a `var` may go through a handle that no path shows.
            let is_hidden = |slots: &Path| {
                types.traits(TypeId::VAR).has_links && (0..slots.steps.len()).any(|at| slots.type_at(at) == TypeId::VAR)
            };
            let may_meet_array = places.iter().any(is_in_array) || slots.iter().any(is_hidden);
            // The entry check can follow a path only from what exists by then, and only if it names each step.
            let can_be_followed =
                !path.is_lost() && path.root != Root::Unknown && self.owner(&path.prefix(0)) != Owner::Body;
            if hides_writes || meets_object || (may_meet_array && !can_be_followed) {
                self.refuse(&witness, refusal::foreign_handle(context, region, &path, &witness));
            } else if may_meet_array {
                self.check_on_entry(path, is_deep, &witness);
            }
        }
    }

    /// Leaves a read to the entry check if it is of an output's fixed slots, and tells whether it is.
    fn read_window(&mut self, path: &Path, witness: &Witness) -> bool {
        let outputs = self.region.outputs.iter().enumerate();
        let mut windows =
            outputs.flat_map(|(number, output)| output.windows.iter().map(move |window| (number, window)));
        let found = windows.find(|(_, window)| Some(window.address) == Self::argument(path));
        let Some((output, window)) = found.filter(|_| !path.crosses()) else { return false };
        let address = self.region.outputs[output].array.address;
        let Some(written) = self.verdict.written.iter().find(|written| written.array.address == address) else {
            return false;
        };
        let is_met = |inside| written.overlaps(&element_bytes(&self.context.module.types, inside));
        if path.steps.get(1..).is_some_and(is_met)
            && self.verdict.window_reads.iter().all(|known| known.bounds != window.bounds)
        {
            let refusal = refusal::reads_written(self.context, self.region, path, Some(written), witness);
            self.verdict.window_reads.push(WindowRead { output, bounds: window.bounds, refusal });
        }
        true
    }

    fn check_reference(&mut self, path: &Path, witness: &Witness) {
        // The object of a captured handle has a check of its own.
        let is_by_reference = !path.steps.iter().any(|step| matches!(step, Step::Deref(_)));
        if is_by_reference && self.verdict.references.iter().all(|known| known.path != *path) {
            let refusal = refusal::reads_written(self.context, self.region, path, None, witness);
            self.verdict.references.push(Check { path: path.clone(), is_deep: true, refusal });
        }
    }

    /// Other elements may read the fields of an element that the loop does not write. The objects that an unknown callee
    /// reaches are known only by their class, so they may be anybody's.
    fn find_shared_leases(&mut self, facts: &[(Fact, Arc<Witness>)]) {
        let (types, effects) = (&self.context.module.types, self.context.effects);
        self.verdict.has_unknown_callee = facts.iter().any(|(fact, _)| matches!(fact.kind, Kind::Call(_)));
        let inherited = effects.catalog.facts(&effects.summaries[self.region.element].touched);
        let all = facts.iter().map(|(fact, _)| fact).chain(inherited);
        for Fact { path, .. } in all.filter(|fact| fact.kind == Kind::Settle) {
            let is_shared = match self.owner(path) {
                Owner::Body => path.root == Root::Made && self.verdict.has_unknown_callee,
                Owner::ElementObject => false,
                Owner::Share { .. } => {
                    let bytes = element_bytes(types, path.steps.get(1..).unwrap_or_default());
                    !self.share(path).is_some_and(|share| self.verdict.written[share].overlaps(&bytes))
                }
                Owner::Enclosing | Owner::Foreign => true,
            };
            if is_shared {
                self.verdict.add_shared_lease(types, path.ty());
            }
        }
    }

    /// Compares a read with each written array, in the terms of the function that holds the statement.
    fn read(&mut self, parent: &Analysis<'_>, actuals: &[Actual], path: &Path, is_deep: bool, witness: &Arc<Witness>) {
        let mut needs_check = false;
        for read in parent.substitute(path, actuals) {
            for written in self.verdict.written.clone().iter().filter(|written| !written.bytes.is_empty()) {
                let arrays = &actuals[LEADING_PARAMETERS + written.array.address].places;
                for array in arrays {
                    let slots = array.then(Step::Index(
                        Key::Any,
                        self.context.module.types.element_of(array.ty()).unwrap_or(TypeId::VAR),
                    ));
                    let (slots_at, read_at) = (parent.aliases.last(&slots), parent.aliases.last(&read));
                    let is_in_array = must_cover(array, &read) && read.last_crossing() <= array.steps.len();
                    let inside = read.steps.get(array.steps.len() + 1..).filter(|_| is_in_array);
                    let is_sure = match inside {
                        Some(inside) if !read.is_vague() => {
                            written.overlaps(&element_bytes(&self.context.module.types, inside))
                        }
                        _ => is_deep && !read.is_vague() && must_cover(&read, array),
                    };
                    if is_sure && arrays.len() == 1 && !array.crosses() {
                        let refusal = refusal::reads_written(self.context, self.region, path, Some(written), witness);
                        self.refuse(witness, refusal);
                    }
                    let is_other_field = inside.is_some() && !is_sure && !read.is_vague();
                    needs_check |= !is_other_field
                        && (parent.aliases.covers(slots_at, read_at)
                            || (is_deep && parent.aliases.covers(read_at, slots_at)));
                }
            }
        }
        if needs_check {
            self.check_on_entry(path.clone(), is_deep, witness);
        }
    }

    fn check_on_entry(&mut self, path: Path, is_deep: bool, witness: &Witness) {
        if self.verdict.written.is_empty()
            || self.verdict.checks.iter().any(|known| known.path == path && known.is_deep >= is_deep)
        {
            return;
        }
        let refusal = refusal::reads_written(self.context, self.region, &path, None, witness);
        self.verdict.checks.push(Check { path, is_deep, refusal });
    }
}

impl Verdict {
    pub(in crate::effects) fn add_shared_lease(&mut self, types: &Types, container: TypeId) {
        if !self.shared_leases.contains(&container) {
            for part in types.reachable(container, false) {
                push_new(&mut self.shared_leases, types.family(part));
            }
        }
    }

    /// Whether a reference that needs pins may lead into a container of this family that other elements read.
    pub fn may_lease_shared(&self, family: TypeId) -> bool {
        self.shared_leases.iter().any(|&shared| shared == family || shared == TypeId::VAR)
    }
}

impl Written {
    pub fn overlaps(&self, bytes: &Range<u32>) -> bool {
        self.bytes.iter().any(|written| written.start < bytes.end && bytes.start < written.end)
    }
}

/// The part of an element that some steps into it stay in. Only the fields of a flat instance are told apart.
pub fn element_bytes(types: &Types, steps: &[Step]) -> Range<u32> {
    let fields = steps
        .iter()
        .map_while(|step| if let Step::Field { offset, ty, .. } = *step { Some((offset, ty)) } else { None });
    fields.fold(0..u32::MAX, |outer, (offset, ty)| outer.start + offset..outer.start + offset + types.size(ty))
}
