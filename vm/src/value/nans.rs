//! The one NaN that a host sees.
//!
//! The sign and the payload of a NaN depend on the instructions that made it, and so on the tier and the processor. No
//! script can tell them apart, so scripts pay nothing for that. Instead each NaN is made *standard* as it reaches the host.

use abreast_compiler::types::{TypeId, Types};

use crate::memory::Address;

const STANDARD: u64 = 0x7ff8 << 48;
const STANDARD_32: u32 = 0x7fc0 << 16;

/// So many bytes are searched at a time, so that they stay in the nearest cache from one group of fields to the next.
const BATCH: u64 = 16 << 10;

#[inline(always)]
pub fn standard(x: f64) -> f64 {
    if x.is_nan() { f64::from_bits(STANDARD) } else { x }
}

#[inline(always)]
pub fn standard_32(x: f32) -> f32 {
    if x.is_nan() { f32::from_bits(STANDARD_32) } else { x }
}

/// Floats of one type that lie side by side in a value.
#[derive(Clone, Copy)]
struct Run {
    offset: u64,
    count: u64,
    is_double: bool,
}

impl Run {
    fn width(self) -> u64 {
        if self.is_double { 8 } else { 4 }
    }

    fn end(self) -> u64 {
        self.offset + self.count * self.width()
    }
}

/// Where the floats lie in the flat part of a type.
pub struct FloatFields {
    size: u64,
    runs: Vec<Run>,
}

/// Each of these functions needs `count` values of the type, one after another from `first`. They need not be aligned.
#[expect(unsafe_op_in_unsafe_fn, reason = "each reads or writes only the floats of those values")]
impl FloatFields {
    pub fn new(types: &Types, ty: TypeId) -> Self {
        Self::among(types, ty, |_| true)
    }

    /// Only the floats at the offsets that `is_wanted` accepts.
    pub fn among(types: &Types, ty: TypeId, is_wanted: impl Fn(u32) -> bool) -> Self {
        let mut floats = types.leaves(ty);
        floats.retain(|&(offset, leaf)| leaf.is_float() && is_wanted(offset));
        floats.sort_unstable();
        let mut runs: Vec<Run> = Vec::new();
        for (offset, ty) in floats {
            let next = Run { offset: offset.into(), count: 1, is_double: ty == TypeId::FLOAT };
            match runs.last_mut() {
                Some(last) if (last.end(), last.is_double) == (next.offset, next.is_double) => last.count += 1,
                _ => runs.push(next),
            }
        }
        Self { size: types.size(ty).into(), runs }
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Whether every NaN among the values is the standard one.
    pub unsafe fn are_standard(&self, first: Address, count: u64) -> bool {
        let mut are_standard = true;
        self.for_each_odd_nan(first, count, |_, _| are_standard = false);
        are_standard
    }

    /// It writes only the NaNs that are not standard.
    pub unsafe fn standardize(&self, first: Address, count: u64) {
        self.for_each_odd_nan(first, count, |nan, is_double| match is_double {
            true => nan.pointer().cast::<u64>().write_unaligned(STANDARD),
            false => nan.pointer().cast::<u32>().write_unaligned(STANDARD_32),
        });
    }

    unsafe fn for_each_odd_nan(&self, first: Address, count: u64, mut found: impl FnMut(Address, bool)) {
        let batch = BATCH.div_ceil(self.size);
        for index in (0..count).step_by(batch as usize) {
            let (first, count) = (first.offset(index * self.size), batch.min(count - index));
            for &run in self.runs.iter().filter(|&&run| self.has_nan(run, first, count)) {
                let starts = (0..count).map(|index| first.offset(index * self.size + run.offset));
                for float in starts.flat_map(|start| (0..run.count).map(move |at| start.offset(at * run.width()))) {
                    if is_odd_nan(float, run.is_double) {
                        found(float, run.is_double);
                    }
                }
            }
        }
    }

    /// Most data has no NaN at all, and this finds that out with vector instructions.
    unsafe fn has_nan(&self, run: Run, first: Address, count: u64) -> bool {
        let (start, length) = (first.offset(run.offset), run.count as usize);
        let rows = match run.count * run.width() == self.size {
            true => Rows { start, length: length * count as usize, count: 1, stride: 0 },
            false => Rows { start, length, count, stride: self.size },
        };
        match (run.is_double, rows.length) {
            (true, 16..) => rows.has_nan::<f64, 8>(),
            (true, 4..) => rows.has_nan::<f64, 4>(),
            (true, 2..) => rows.has_nan::<f64, 2>(),
            (true, _) => rows.has_nan::<f64, 1>(),
            (false, 32..) => rows.has_nan::<f32, 16>(),
            (false, 4..) => rows.has_nan::<f32, 4>(),
            (false, 2..) => rows.has_nan::<f32, 2>(),
            (false, _) => rows.has_nan::<f32, 1>(),
        }
    }
}

/// `count` rows of `length` floats each, whose starts are `stride` bytes apart.
struct Rows {
    start: Address,
    length: usize,
    count: u64,
    stride: u64,
}

impl Rows {
    /// Looks at `LANES` floats at a time, which a row must have. The last group of a row may overlap the one before it.
    unsafe fn has_nan<F: Float, const LANES: usize>(&self) -> bool {
        let (group, last) = (size_of::<[F; LANES]>() as u64, ((self.length - LANES) * size_of::<F>()) as u64);
        let groups = self.length.div_ceil(LANES) as u64;
        // SAFETY: the caller vouches for the rows, and each group lies inside one.
        unsafe {
            if self.count == 1 {
                return any_nan::<F, LANES>(self.start, groups - 1, group)
                    || any_nan::<F, LANES>(self.start.offset(last), 1, 0);
            }
            (0..groups).any(|at| any_nan::<F, LANES>(self.start.offset(last.min(at * group)), self.count, self.stride))
        }
    }
}

/// # Safety
/// There must be `count` groups of floats, whose starts are `stride` bytes apart.
#[inline(never)]
unsafe fn any_nan<F: Float, const LANES: usize>(start: Address, count: u64, stride: u64) -> bool {
    // SAFETY: the caller vouches for the groups.
    let group = |at: u64| unsafe { start.offset(at * stride).pointer().cast::<[F; LANES]>().read_unaligned() };
    let mut found = [F::Mask::default(); LANES];
    // One instruction tests two groups, so each of the first half goes with one of the second.
    for at in 0..count.div_ceil(2) {
        let (one, other) = (group(at), group(at + count / 2));
        for lane in 0..LANES {
            found[lane] |= one[lane].mask_if_either_is_nan(other[lane]);
        }
    }
    found != [F::Mask::default(); LANES]
}

trait Float: Copy {
    /// An int of the same width, which is what a vector comparison gives.
    type Mask: Copy + Default + PartialEq + std::ops::BitOrAssign;
    fn mask_if_either_is_nan(self, other: Self) -> Self::Mask;
}

impl Float for f64 {
    type Mask = i64;

    #[inline(always)]
    fn mask_if_either_is_nan(self, other: Self) -> i64 {
        -i64::from(self.is_nan() | other.is_nan())
    }
}

impl Float for f32 {
    type Mask = i32;

    #[inline(always)]
    fn mask_if_either_is_nan(self, other: Self) -> i32 {
        -i32::from(self.is_nan() | other.is_nan())
    }
}

/// # Safety
/// A float of that width must be at the address.
unsafe fn is_odd_nan(float: Address, is_double: bool) -> bool {
    // SAFETY: the caller vouches for the float.
    unsafe {
        if is_double {
            let x = float.pointer().cast::<f64>().read_unaligned();
            x.is_nan() && x.to_bits() != STANDARD
        } else {
            let x = float.pointer().cast::<f32>().read_unaligned();
            x.is_nan() && x.to_bits() != STANDARD_32
        }
    }
}
