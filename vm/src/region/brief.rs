//! A short loop that cannot fail, run with none of a statement's bookkeeping.
//!
//! Take a body that only computes with its own elements of flat arrays, and cannot raise:
//! `parallel_for (auto& x, float v : xs, vs) { x += v; }`. It has no error to rank, nothing to put back and nothing to
//! postpone. So if its arrays have one length and lie apart, calling its task is all that there is to do. In any
//! other case the statement is entered as usual, which also words the refusals.

use abreast_compiler::ir::{FuncId, Op, Primitive};
use abreast_compiler::region::{Argument, Form, RegionId, Space, Walk};
use smallvec::SmallVec;

use super::plan::is_flat_array;
use crate::execute::{Executable, Machine, Operands};
use crate::value::Outcome;

const MOST_ARRAYS: usize = 4;
const MOST_ARGUMENTS: usize = 13;

pub struct Brief {
    task: FuncId,
    /// Each array's argument, and the size of its elements.
    arrays: SmallVec<[(Argument, u64); MOST_ARRAYS]>,
}

impl Brief {
    /// The statement must need no check on entry beyond lengths and overlap.
    pub fn of(executable: &Executable, id: RegionId) -> Option<Self> {
        let (module, verdict) = (&executable.program.module, &executable.program.effects.verdicts[id]);
        let (region, types) = (&module.regions[id], &module.types);
        let Space::Arrays(ranges) = &region.space else { return None };
        let kernel = &executable.program.loops.kernels[executable.regions[id].kernel?];
        let task = &module.functions[region.task];
        let only_computes = |value| match task.insts[value].op {
            Op::Poll | Op::Advance | Op::Primitive(Primitive::LeastDistance | Primitive::RunLanes) => true,
            _ if task.can_raise(value) => false,
            Op::Element { .. } | Op::Load | Op::Store | Op::Length => true,
            op => op.is_pure(),
        };
        let is_brief = region.form == Form::For
            && region.outputs.is_empty()
            && region.argument_count <= MOST_ARGUMENTS
            && verdict.refusal.is_none()
            && verdict.checks.is_empty()
            && ranges.len() <= MOST_ARRAYS
            && ranges.iter().all(|range| range.walk == Walk::Elements && is_flat_array(types, range.array.ty))
            && kernel.inner_sites.is_empty()
            && task.placed().all(only_computes);
        let arrays = ranges.iter().map(|range| (range.array.address, executable.shapes[range.array.ty].stride.into()));
        is_brief.then(|| Self { task: region.task, arrays: arrays.collect() })
    }

    /// The number of elements, if all the arrays have that many and no two have a byte in common.
    ///
    /// # Safety
    /// The arguments must be the statement's.
    #[inline(always)]
    pub unsafe fn length(&self, arguments: Operands<'_>) -> Option<u64> {
        let (mut spans, mut common) = ([(0, 0); MOST_ARRAYS], None);
        for (number, &(argument, stride)) in self.arrays.iter().enumerate() {
            // SAFETY: the region says that this argument is the address of an array.
            let (start, length) = unsafe {
                let block = arguments.address(argument).block();
                (block.data().to_word(), block.length())
            };
            // An empty span could hide that one array has been named twice.
            let end = start + (length * stride).max(1);
            let overlaps = spans[..number].iter().any(|&(from, to)| from < end && start < to);
            if overlaps || *common.get_or_insert(length) != length {
                return None;
            }
            spans[number] = (start, end);
        }
        common
    }

    /// # Safety
    /// The arguments must be the statement's, and the length what [`Self::length`] gave for them.
    #[inline(always)]
    pub unsafe fn run(&self, machine: &mut Machine<'_>, arguments: Operands<'_>, length: u64) -> Outcome {
        // The start, the end and the accumulator come first.
        let mut parameters = [0; 3 + MOST_ARGUMENTS];
        parameters[1] = length;
        for (at, parameter) in parameters[3..].iter_mut().enumerate() {
            *parameter = arguments.words().get(at).copied().unwrap_or(0);
        }
        // SAFETY: these are the task's parameters, and the checks on entry would pass.
        unsafe { machine.call(self.task, &parameters[..3 + arguments.words().len()]) }.map(drop)
    }
}
