//! What the entry of a statement has to do, as far as that follows from the program alone. It is worked out once.

use abreast_compiler::ir::{Function, Parameter, Role};
use abreast_compiler::region::{Form, LEADING_PARAMETERS, RegionId, Space, Walk};
use abreast_compiler::types::{Type, TypeId, Types};

use super::brief::Brief;
use crate::execute::Executable;

pub struct EntryPlan {
    pub rivals: Vec<Rivals>,
    /// The ranges whose elements may be handles.
    pub handle_ranges: Vec<usize>,
    /// It needs no check beyond lengths, overlap and shares, and no draw.
    pub is_plain: bool,
    pub brief: Option<Brief>,
    /// The program has handles or function values.
    pub has_objects: bool,
    /// A body may need to know whether it has made an object, or opened a lease, itself.
    pub tells_ages: bool,
    /// The type of the array that a transform or a reduction constructs.
    pub results: Option<TypeId>,
    /// The place that each argument is the address of, if it is one.
    pub places: Vec<Option<PlaceType>>,
}

/// A written array, and another that it might be, hold or lie in. They go by their numbers in a run.
#[derive(Clone, Copy)]
pub struct Rivals {
    pub written: usize,
    pub other: usize,
    /// The elements of both hold no blocks, so neither can lie inside the other.
    pub are_flat: bool,
}

#[derive(Clone, Copy)]
pub enum PlaceType {
    Static(TypeId),
    /// The next argument gives it.
    Wide,
}

#[inline]
pub fn is_flat_array(types: &Types, ty: TypeId) -> bool {
    matches!(types[ty], Type::Array(element) if !types.traits(element).is_counted)
}

/// Whether a value is one through which an element can own an object.
pub fn is_handle(types: &Types, ty: TypeId) -> bool {
    matches!(types[ty], Type::Shared(_) | Type::Weak(_) | Type::Coroutine(_))
}

impl EntryPlan {
    pub fn new(executable: &Executable, id: RegionId) -> Self {
        let (module, verdict) = (&executable.program.module, &executable.program.effects.verdicts[id]);
        let (region, types) = (&module.regions[id], &module.types);
        let ranges = if let Space::Arrays(ranges) = &region.space { &ranges[..] } else { &[] };

        let outputs = region.outputs.iter().map(|output| (output.array.ty, true));
        let arrays: Vec<_> = ranges.iter().map(|range| (range.array.ty, range.is_written)).chain(outputs).collect();
        let mut rivals = Vec::new();
        for (written, &(ty, _)) in arrays.iter().enumerate().filter(|(_, array)| array.1) {
            for (other, &(other_type, _)) in arrays.iter().enumerate().filter(|&(other, _)| other != written) {
                let are_flat = is_flat_array(types, ty) && is_flat_array(types, other_type);
                if ty == other_type || !are_flat {
                    rivals.push(Rivals { written, other, are_flat });
                }
            }
        }

        let may_hold_handles = |&number: &usize| {
            let element = types.element_of(ranges[number].array.ty).unwrap_or(TypeId::VAR);
            let may_be_handle =
                is_handle(types, element) || (element == TypeId::VAR && types.traits(element).has_links);
            may_be_handle && matches!(ranges[number].walk, Walk::Elements | Walk::Entries)
        };
        let handle_ranges: Vec<_> =
            (0..ranges.len()).filter(may_hold_handles).filter(|_| !verdict.may_repeat_objects).collect();
        let has_objects = executable.shapes.any_handle.is_some() || !module.callables.is_empty();
        let is_plain = handle_ranges.is_empty()
            && (verdict.variables.is_empty() || !has_objects)
            && verdict.calls.is_empty()
            && verdict.host_objects.is_empty()
            && verdict.generators.is_empty()
            && ranges.iter().all(|range| range.walk != Walk::Entries)
            && !module.is_watched;

        let results = match region.form {
            Form::For => None,
            Form::Transform { result: element, .. } | Form::Reduce { accumulator: element, .. } => {
                Some(types.find(&Type::Array(element)).unwrap_or(element))
            }
        };
        Self {
            rivals,
            handle_ranges,
            is_plain,
            brief: Brief::of(executable, id).filter(|_| is_plain && !module.counts_steps),
            has_objects,
            tells_ages: executable.shapes.any_strong_handle.is_some() || module.has_pins,
            results,
            places: places(&module.functions[region.element]),
        }
    }
}

fn places(element: &Function) -> Vec<Option<PlaceType>> {
    let place = |at: usize| match element.parameters.get(at + 1) {
        _ if element.parameters[at].role == Role::Scalar => None,
        Some(next) if next.name == Parameter::PLACE_TYPE => Some(PlaceType::Wide),
        _ => Some(PlaceType::Static(element.insts[element.blocks[Function::ENTRY].parameters[at]].ty)),
    };
    (LEADING_PARAMETERS..element.parameters.len()).map(place).collect()
}
