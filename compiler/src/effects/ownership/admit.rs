//! The parallel rule: an element writes only what it owns, and reads only what no element writes.
//!
//! A body's summary gives a verdict. This file finds the owner of each fact's place, and refuses what the owner alone
//! rules out. `compare` then sets the reads that are left against what the loop writes.

use std::sync::Arc;

use super::refusal::{self, Refusal};
use super::verdict::{Check, Verdict, Written, element_bytes};
use super::{handles, names};
use crate::effects::summaries::analyze::Analysis;
use crate::effects::summaries::calls::Actual;
use crate::effects::summaries::path::{Path, Root, Step};
use crate::effects::summaries::summary::{Fact, Kind, Pending, Witness, push_new};
use crate::effects::{Context, RECEIVER};
use crate::ir::DispatchKind;
use crate::region::{Argument, Array, Form, LEADING_PARAMETERS, Region, Space};
use crate::types::{ClassKind, Type, TypeId};

/// Whose a place is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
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

/// A read of what the element does not own.
pub(super) struct Read {
    pub path: Path,
    /// It reads all that lies inside the place.
    pub is_deep: bool,
    pub witness: Arc<Witness>,
}

pub struct Admission<'p> {
    pub(super) context: Context<'p>,
    pub(super) region: &'p Region,
    pub(super) verdict: Verdict,
    /// In source order.
    faults: Vec<(Arc<Witness>, Refusal)>,
    pub(super) reads: Vec<Read>,
    /// Those behind handles that other elements may reach too.
    pub(super) foreign_reads: Vec<Read>,
}

/// The verdict on a statement, and the witness of its refusal. `parent` knows what the region's arguments are.
pub fn admit(parent: &Analysis<'_>, region: &Region, actuals: &[Actual]) -> (Verdict, Option<Arc<Witness>>) {
    let mut admission = Admission::new(parent.context, region);
    let facts = parent.context.effects.judged_facts(region.element);
    for (fact, witness) in facts.iter() {
        admission.fact(fact, witness);
    }
    admission.compare(parent, actuals, &facts);
    let witness = admission.faults.first().map(|fault| fault.0.clone());
    (admission.finish(), witness)
}

/// The argument of the region that a path starts in.
pub(super) fn argument_of(path: &Path) -> Option<Argument> {
    if let Root::Parameter(at) = path.root { at.checked_sub(LEADING_PARAMETERS) } else { None }
}

impl<'p> Admission<'p> {
    pub fn new(context: Context<'p>, region: &'p Region) -> Self {
        let ranges = if let Space::Arrays(ranges) = &region.space { ranges.as_slice() } else { &[] };
        let walked = ranges
            .iter()
            .enumerate()
            .filter(|(_, range)| range.is_written)
            .map(|(number, range)| (number, &range.array));
        let outputs = (ranges.len()..).zip(region.outputs.iter().map(|output| &output.array));
        let written = |(number, array): (usize, &Array)| Written {
            array: array.clone(),
            number,
            is_output: number >= ranges.len(),
            bytes: Vec::new(),
        };
        let written = walked.chain(outputs).map(written).collect();
        Self {
            context,
            region,
            verdict: Verdict { written, ..Verdict::default() },
            faults: Vec::new(),
            reads: Vec::new(),
            foreign_reads: Vec::new(),
        }
    }

    /// The verdict. Reads that no parent has looked at are all left to the checks on entry.
    pub fn finish(mut self) -> Verdict {
        for Read { path, witness, .. } in std::mem::take(&mut self.foreign_reads) {
            self.refuse(&witness, refusal::foreign_handle(self.context, self.region, &path, &witness));
        }
        for read in std::mem::take(&mut self.reads) {
            let (types, path) = (&self.context.module.types, &read.path);
            if (0..path.steps.len()).any(|at| matches!(types[path.type_at(at)], Type::Address | Type::WideAddress)) {
                self.check_reference(path, &read.witness);
            }
            self.check_on_entry(read);
        }
        // One construct may have several facts, each with a refusal.
        let mut refusals: Vec<Refusal> = Vec::new();
        for (witness, refusal) in self.faults {
            let is_repeated =
                refusals.iter().any(|known| known.span == refusal.span || known.message == refusal.message);
            if refusals.is_empty() || !(is_repeated || witness.is_covered) {
                refusals.push(refusal);
            }
        }
        let mut refusals = refusals.into_iter();
        Verdict { refusal: refusals.next(), further_refusals: refusals.collect(), ..self.verdict }
    }

    pub(super) fn refuse(&mut self, witness: &Arc<Witness>, refusal: Refusal) {
        let at = self.faults.partition_point(|(earlier, _)| earlier.order(witness).is_le());
        self.faults.insert(at, (witness.clone(), refusal));
    }

    /// Which of the written arrays a path starts in.
    pub(super) fn share(&self, path: &Path) -> Option<usize> {
        self.verdict.written.iter().position(|written| Some(written.array.address) == argument_of(path))
    }

    fn starts_in_range(&self, path: &Path) -> bool {
        let Space::Arrays(ranges) = &self.region.space else { return false };
        ranges.iter().any(|range| Some(range.array.address) == argument_of(path))
    }

    fn is_lambda(&self, ty: TypeId) -> bool {
        let types = &self.context.module.types;
        types.class_of(ty).is_some_and(|class| types.classes[class].kind == ClassKind::Lambda)
    }

    pub(super) fn owner(&self, path: &Path) -> Owner {
        let is_range = self.starts_in_range(path);
        let is_own = match (path.root, self.region.form) {
            (Root::Made | Root::Slot(_), _) | (Root::Parameter(1), Form::Reduce { .. }) => true,
            (_, Form::Transform { output, .. }) => Some(output) == argument_of(path),
            _ => false,
        };
        let mut handles = (0..path.steps.len()).filter(|&at| matches!(path.steps[at], Step::Deref(_)));
        match handles.next() {
            // unit.target.hp
            _ if path.root == Root::Unknown || handles.next().is_some() || path.is_lost() => Owner::Foreign,
            // unit.hp, where the elements are handles
            Some(1) if is_range && path.last_crossing() == 2 => Owner::ElementObject,
            // unit.kind.speed, where the elements are values
            Some(_) if is_range || is_own || self.share(path).is_some() => Owner::Foreign,
            // world.gravity, where `world` is a handle
            Some(at) if self.is_captured_handle(&path.prefix(at)) => Owner::Enclosing,
            // shapes[j].area, or scene.camera.angle
            Some(_) => Owner::Foreign,
            // A variable that a lambda has captured by reference.
            None if path.crosses() => Owner::Enclosing,
            None if is_own => Owner::Body,
            None if self.share(path).is_some() => Owner::Share { is_range },
            None => Owner::Enclosing,
        }
    }

    /// Whether a place is a `shared_ptr` that the body or one of its lambdas has captured itself.
    fn is_captured_handle(&self, handle: &Path) -> bool {
        let is_variable = match handle.steps[..] {
            [] | [.., Step::Follow(_)] => true,
            [.., Step::Field { owner, .. }] => self.is_lambda(owner),
            _ => false,
        };
        let is_shared = matches!(self.context.module.types[handle.ty()], Type::Shared(_) | Type::Coroutine(_));
        is_variable && is_shared && handle.is_fixed()
    }

    pub fn fact(&mut self, fact: &Fact, witness: &Arc<Witness>) {
        let (context, region, path) = (self.context, self.region, &fact.path);
        let read = |is_deep| Read { path: path.clone(), is_deep, witness: witness.clone() };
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
                return self.foreign_reads.push(read(*kind != Kind::Read));
            }
            (_, Owner::Foreign) => refusal::foreign_handle(context, region, path, witness),
            (kind, Owner::Share { is_range }) => return self.share_access(kind, path, is_range),
            (kind, Owner::ElementObject) => {
                self.verdict.is_in_place |= kind.changes();
                return self.reads.push(read(true));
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
        let owner = match self.owner(&handle) {
            owner if owner == Owner::Body || !handle.is_vague() => owner,
            _ => Owner::Foreign,
        };
        let way = &handle.steps[..handle.steps.len().saturating_sub(1)];
        let is_in_instance =
            way.iter().any(|step| matches!(*step, Step::Field { owner, .. } if !self.is_lambda(owner)));
        match owner {
            Owner::Body => {}
            Owner::Share { .. } | Owner::ElementObject | Owner::Enclosing if self.starts_in_range(path) => {
                self.verdict.is_in_place |= kind.changes();
                push_new(&mut self.verdict.host_objects, path.clone());
            }
            Owner::Enclosing if handle.is_fixed() && !is_in_instance => {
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
        if !names::is_librarys(self.context, self.region, path) {
            push_new(&mut self.verdict.reads, names::name_of(self.context, self.region, path));
        }
        self.reads.push(Read { path: path.clone(), is_deep, witness: witness.clone() });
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
        if owner == Owner::Enclosing && path.is_fixed() && path.root != Root::Parameter(RECEIVER) {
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

    pub(super) fn check_on_entry(&mut self, Read { path, is_deep, witness }: Read) {
        let is_known = self.verdict.checks.iter().any(|known| known.path == path && known.is_deep >= is_deep);
        if !self.verdict.written.is_empty() && !is_known {
            let refusal = refusal::reads_written(self.context, self.region, &path, None, &witness);
            self.verdict.checks.push(Check { path, is_deep, refusal });
        }
    }

    /// Has the entry check that a path does not lead into an object which the loop writes as an element's.
    pub(super) fn check_reference(&mut self, path: &Path, witness: &Witness) {
        // The object of a captured handle has a check of its own.
        let is_by_reference = !path.steps.iter().any(|step| matches!(step, Step::Deref(_)));
        if is_by_reference && self.verdict.references.iter().all(|known| known.path != *path) {
            let refusal = refusal::reads_written(self.context, self.region, path, None, witness);
            self.verdict.references.push(Check { path: path.clone(), is_deep: true, refusal });
        }
    }
}
