//! Makes the NaNs standard in the memory that a host reads where it lies. See `value::nans`.

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;

use abreast_compiler::ir::FuncId;
use abreast_compiler::types::{Type, TypeId};
use abreast_runtime::Job;

use super::{Call, Loan};
use crate::execute::Machine;
use crate::memory::Address;
use crate::value::nans::FloatFields;
use crate::value::{Outcome, Place, Typed};

/// About how many bytes one thread searches in a nanosecond.
const BYTES_IN_A_NANOSECOND: f64 = 20.0;
const BYTES_IN_A_TASK: u64 = 32 << 10;

/// Room that is aligned for any plain struct.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "it is used through an address")] [MaybeUninit<u8>; 64]);

const _: () = assert!(align_of::<Line>() == super::LARGEST_ALIGNMENT);

/// Numbers or plain structs that lie one after another.
#[derive(Clone, Copy)]
pub(crate) struct InPlace {
    pub first: Place,
    pub count: u64,
}

impl InPlace {
    /// The elements of an array, or else the value itself.
    ///
    /// # Safety
    /// The place must hold a value of its type.
    #[inline]
    pub unsafe fn of(call: &Call<'_>, place: Place) -> Self {
        let Type::Array(element) = call.types()[place.ty] else { return Self { first: place, count: 1 } };
        // SAFETY: the place holds an array.
        unsafe { Self { first: place.address.block().data().typed(element), count: place.address.block().length() } }
    }
}

/// `None` if there is nothing to do for values of the type.
#[inline]
fn floats_in<'m>(machine: &Machine<'m>, ty: TypeId) -> Option<&'m FloatFields> {
    let floats = machine.executable.shapes.float_fields(machine.types, ty);
    (!floats.is_empty() && !machine.shared.settings.keeps_nan_bits).then_some(floats)
}

/// Shares out the work if there is much.
///
/// # Safety
/// The values must be there, have these floats, and be in use by nothing else.
unsafe fn standardize(machine: &Machine<'_>, floats: &FloatFields, InPlace { first, count }: InPlace) {
    let (size, pool) = (u64::from(machine.types.size(first.ty)), &machine.shared.settings.pool);
    // SAFETY: the caller vouches for the values, and no two ranges overlap.
    let work = |start: u64, end: u64| unsafe { floats.standardize(first.address.offset(start * size), end - start) };
    let nanos = size as f64 / BYTES_IN_A_NANOSECOND;
    let is_little = floats.is_empty() || count * size <= BYTES_IN_A_TASK;
    if is_little || machine.task().is_some() || !pool.is_worth_sharing(nanos * count as f64) {
        return work(0, count);
    }
    pool.run(Job {
        length: count,
        grain: BYTES_IN_A_TASK.div_ceil(size),
        expected_nanos: Some(nanos),
        measure: false,
        task: &|range, _| work(range.start, range.end),
        limit: &AtomicU64::new(u64::MAX),
    });
}

impl Call<'_> {
    /// # Safety
    /// The values must be there, and nothing else may be using them.
    #[inline]
    pub(crate) unsafe fn standardize_nans(&self, values: InPlace) {
        self.machine(|machine| {
            if let Some(floats) = floats_in(machine, values.first.ty) {
                // SAFETY: the caller's claim is the same.
                unsafe { standardize(machine, floats, values) };
            }
        });
    }

    /// The same for what has been lent to a function, whose operand at some position it was. Only the fields that the
    /// function may write are looked at.
    ///
    /// # Safety
    /// As above.
    pub(super) unsafe fn standardize_written_nans(&self, function: FuncId, operand: usize, values: InPlace) {
        self.machine(|machine| {
            if floats_in(machine, values.first.ty).is_some() {
                let floats = machine.executable.written_floats(function, operand, values.first.ty);
                // SAFETY: the caller's claim is the same.
                unsafe { standardize(machine, &floats, values) };
            }
        });
    }

    /// Where the host is to read values that other threads may be reading too. If one of their NaNs is not standard,
    /// that is a copy, which lasts until the call ends.
    ///
    /// # Safety
    /// The values must be there.
    #[inline]
    pub(crate) unsafe fn with_standard_nans(&self, values: InPlace) -> Outcome<Address> {
        let InPlace { first, count } = values;
        // SAFETY: the caller vouches for the values.
        unsafe {
            match self
                .machine(|machine| floats_in(machine, first.ty).is_none_or(|it| it.are_standard(first.address, count)))
            {
                true => Ok(first.address),
                false => self.standard_copy(values),
            }
        }
    }

    #[cold]
    unsafe fn standard_copy(&self, InPlace { first, count }: InPlace) -> Outcome<Address> {
        let bytes = count * u64::from(self.types().size(first.ty));
        self.machine(|machine| machine.expect_bytes(bytes))?;
        let mut lines = vec![Line([MaybeUninit::uninit(); _]); (bytes as usize).div_ceil(size_of::<Line>())];
        let copy = Address::from_pointer(lines.as_mut_ptr());
        // SAFETY: the caller vouches for the values, and the new room is as large.
        unsafe {
            copy.copy_from(first.address, bytes);
            self.standardize_nans(InPlace { first: copy.typed(first.ty), count });
        }
        self.keep(Loan::Copied(Box::new(lines)));
        Ok(copy)
    }
}
