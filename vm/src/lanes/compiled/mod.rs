//! Machine code for lane code, on x86-64 with AVX2 or AVX-512. Cranelift has no vectors this wide.
//!
//! The interpreter pays a load and a store for each operation. This code keeps four or eight lanes in registers through
//! a whole body. It is only ever a shortcut: a body with an instruction that it lacks is not compiled, and on any doubt
//! it bails out, which leaves the interpreter to decide.
//!
//! The scalar instructions at the start of a body are *hoisted*: they run once for a whole range, checks included.

mod allocate;
mod arithmetic;
mod encode;
mod forward;
mod held;
mod lower;
mod memory;
mod single;
mod step;

use std::ops::Range;

use abreast_compiler::vectorize::{Cell, Lane, LaneCode, Line, Reg};
use region::Protection;

use self::step::Width;
use super::batch::Batch;
use super::{Vectors, access, scalars};

/// How many elements run between polls, at most.
const STRETCH: u64 = 4096;
/// How many rounds of loops one call may run. It returns between batches once it has used a little of that.
const FUEL: i32 = 1 << 18;
const FUEL_BETWEEN_POLLS: i32 = 1 << 11;
/// The words of the frame's first slot, and the size of the log.
const LOG_START: i32 = 0;
const LOG_LIMIT: i32 = 8;
const LOG_END: i32 = 16;
const LOG_ENTRIES: usize = 128 * Width::Avx512 as usize;
/// The cells that a log entry can name, by their place here.
const LOGGED_CELLS: [Cell; 3] = [Cell::Word, Cell::Uint32, Cell::Byte];

/// What a slot of the frame holds at the start of a range.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Initial {
    Constant(u64),
    Scalar(Reg),
    /// The values of the first lanes, and what each gains from batch to batch.
    Line(Line),
    LineStep(Line),
    /// The address of a slot that lanes which are not active may load from and store to.
    Spare,
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Slot([u64; Width::Avx512 as usize]);

/// A slot for each of the code's values, after one for the log and a spare one.
#[derive(Default)]
pub struct Frame {
    slots: Vec<Slot>,
    /// The address, the old word and the cell of each store that may have to be undone.
    log: Vec<[u64; 3]>,
}

/// Runs the lanes from `next` up to `end`, counted from the range's start, and gives the first that has not run.
type Code = unsafe extern "sysv64" fn(frame: *mut Slot, next: u64, end: u64) -> u64;

pub struct Compiled {
    pages: region::Allocation,
    lanes: u64,
    hoisted: Vec<Lane>,
    initial: Vec<(usize, Initial)>,
    slots: usize,
}

// SAFETY: the pages are never written once they are executable.
unsafe impl Send for Compiled {}
// SAFETY: likewise.
unsafe impl Sync for Compiled {}

impl Compiled {
    /// `None` if the vectors are too narrow, if the body has an instruction that this lacks, or if the system refuses
    /// executable memory.
    pub fn new(code: &LaneCode, vectors: Vectors) -> Option<Self> {
        let width = if vectors.has_avx512() { Width::Avx512 } else { vectors.has_avx2().then_some(Width::Avx2)? };
        let mut lowered = lower::lower(code, width)?;
        let registers = allocate::allocate(&mut lowered);
        let bytes = encode::encode(&lowered, &registers);
        let mut pages = region::alloc(bytes.len(), Protection::READ_WRITE).ok()?;
        // SAFETY: the pages are new, and large enough.
        unsafe {
            pages.as_mut_ptr::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            region::protect(pages.as_ptr::<u8>(), pages.len(), Protection::READ_EXECUTE).ok()?;
        }
        let initial = lowered.initial.iter().map(|&(value, initial)| (value.slot(), initial)).collect();
        Some(Self {
            pages,
            lanes: width as u64,
            hoisted: lowered.hoisted,
            initial,
            slots: step::Value(lowered.values).slot(),
        })
    }

    /// Gives the first position that has not run. The batch must have this one's lane code.
    #[inline]
    pub(super) fn run(&self, batch: &mut Batch<'_, '_>, frame: &mut Frame, Range { start, end }: Range<u64>) -> u64 {
        let (count, registers) = ((end - start).min(i32::MAX as u64) & !(self.lanes - 1), batch.registers);
        registers.set_scalar(LaneCode::POSITION, start);
        let hoist = |lane| scalars::step(lane, registers, batch.machine, count as usize, || [0, count as usize - 1]);
        if count == 0 || self.hoisted.iter().try_for_each(hoist).is_err() {
            return start;
        }
        if frame.slots.len() < self.slots {
            frame.slots.resize(self.slots, Slot([0; _]));
            frame.log.resize(LOG_ENTRIES, [0; 3]);
        }
        let (slots, log) = (frame.slots.as_mut_ptr(), frame.log.as_mut_ptr_range());
        let [spare, log_start, log_limit] = [
            slots.wrapping_add(1).expose_provenance(),
            log.start.expose_provenance(),
            log.end.wrapping_sub(self.lanes as usize).addr(),
        ];
        // SAFETY: the frame has room for every slot.
        let fill = |slot: usize, words| unsafe { slots.add(slot).write(Slot(words)) };
        for &(slot, initial) in &self.initial {
            let (base, stride) = match initial {
                Initial::Constant(word) => (word, 0),
                Initial::Scalar(register) => (registers.scalar(register), 0),
                Initial::Line(line) => registers.line(line),
                Initial::LineStep(line) => (registers.line(line).1.wrapping_mul(self.lanes), 0),
                Initial::Spare => (spare as u64, 0),
            };
            fill(slot, std::array::from_fn(|lane| base.wrapping_add(stride.wrapping_mul(lane as u64))));
        }
        // SAFETY: the pages hold finished code with this signature.
        let (code, mut next) = (unsafe { std::mem::transmute::<*const u8, Code>(self.pages.as_ptr()) }, 0);
        while next < count && !batch.machine.is_interrupted() {
            fill(0, [log_start as u64, log_limit as u64, 0, 0, 0, 0, 0, 0]);
            // SAFETY: the code translates typed lane code, whose hoisted part has passed for all these lanes.
            let (reached, log_end) =
                unsafe { (code(slots, next, count.min(next + STRETCH)), (*slots).0[LOG_END as usize / 8]) };
            let (before, has_bailed) = (std::mem::replace(&mut next, reached), log_end != 0);
            if has_bailed {
                let logged = &frame.log[..(log_end as usize - log_start) / size_of::<[u64; 3]>()];
                logged.iter().rev().for_each(|&[at, word, cell]| access::write(LOGGED_CELLS[cell as usize], at, word));
            }
            let is_cut_short = next < count.min(before + STRETCH);
            if has_bailed || !batch.spend(if is_cut_short { usize::MAX / 2 } else { (next - before) as usize / 8 }) {
                break;
            }
        }
        start + next
    }
}
