//! What the compiler has concluded about one parallel statement, and what it leaves to the checks on entry.
//!
//! The paths in a verdict are in the body's own terms, so their parameters are the region's arguments.

use std::ops::Range;

use super::refusal::Refusal;
use crate::effects::summaries::path::{Path, Step};
use crate::effects::summaries::summary::{Pending, push_new};
use crate::ir::{DispatchId, FuncId};
use crate::region::{Argument, Array};
use crate::types::{TypeId, Types};

#[derive(Clone, Default)]
pub struct Verdict {
    /// For the first fault in the body.
    pub refusal: Option<Refusal>,
    /// For the others, which only `check` reports.
    pub further_refusals: Vec<Refusal>,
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
    /// Its place among the statement's ranges and then its outputs.
    pub number: usize,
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
