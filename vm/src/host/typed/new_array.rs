//! Writing a new array in place, from several threads.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use abreast_compiler::interface::HostType;
use abreast_compiler::types::Passing;

use super::parameter::Declared;
use super::plain::is_array_of;
use super::values::type_of;
use crate::host::{Bindings, Call, Halt, Number, Parameter};
use crate::value::{Outcome, Place};

/// A parameter that scripts see as an `array<T>&`, which gets a new value.
pub struct NewArray<'a, T> {
    call: &'a Call<'a>,
    place: Place,
    element: PhantomData<T>,
}

impl<T: Number> Parameter for NewArray<'_, T> {
    type Item<'a> = NewArray<'a, T>;

    fn declare(_: &mut Bindings) -> Declared {
        Declared::Operand(HostType::Array(Box::new(type_of::<T>())), Passing::Reference)
    }

    unsafe fn take<'a>(call: &'a Call<'a>, _: &Declared) -> Outcome<NewArray<'a, T>> {
        Ok(NewArray { call, place: call.next_place(), element: PhantomData })
    }
}

impl<'a, T: Number + Default> NewArray<'a, T> {
    pub fn call(&self) -> &'a Call<'a> {
        self.call
    }

    /// Makes the array of parts with the given lengths, which are written on every core. It must be empty so far.
    pub fn write<R: Send>(
        self,
        lengths: &[usize],
        write: impl Fn(usize, &mut Writer<'_, T>) -> R + Sync,
    ) -> Result<Vec<R>, Halt> {
        let total = lengths.iter().fold(0usize, |total, &length| total.saturating_add(length));
        // SAFETY: the parameter is an array that may be written, and one with no room needs no drop.
        let block = self.call.halting(|machine| unsafe {
            machine.poll()?;
            if self.place.address.block().capacity() > 0 || !is_array_of::<T>(machine.executable, self.place.ty) {
                return Err(machine.fail("a kernel writes only a new array"));
            }
            machine.values().new_sequence(self.place, total as u64)
        })?;
        // SAFETY: the block is new, and has aligned room for so many numbers. Nothing else reaches them meanwhile.
        let mut rest = unsafe { std::slice::from_raw_parts_mut(block.data().pointer().cast(), total) };
        let mut writers = lengths.iter().map_while(|&length| rest.split_off_mut(..length)).map(Writer).enumerate();
        let run = |(part, mut writer)| {
            let result = write(part, &mut writer);
            writer.fill(usize::MAX, T::default());
            result
        };
        let results = match lengths {
            [_] => writers.next().map(run).into_iter().collect(),
            _ => self.call.map_parts(writers, run)?,
        };
        if total > 0 {
            // SAFETY: every part has been written to its end.
            unsafe { block.set_length(total as u64) };
        }
        Ok(results)
    }
}

/// What is left to write of one part. Whatever does not fit is dropped, and what is never written is zero.
pub struct Writer<'w, T>(&'w mut [MaybeUninit<T>]);

impl<T: Copy> Writer<'_, T> {
    #[inline(always)]
    fn skip(&mut self, count: usize) {
        self.0 = &mut std::mem::take(&mut self.0)[count..];
    }

    #[inline(always)]
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        self.extend_rows(items.into_iter().map(|item| [item]));
    }

    #[inline(always)]
    pub fn extend_rows<const N: usize>(&mut self, rows: impl Iterator<Item = [T; N]>) {
        let mut written = 0;
        for (room, row) in self.0.as_chunks_mut::<N>().0.iter_mut().zip(rows) {
            *room = row.map(MaybeUninit::new);
            written += N;
        }
        self.skip(written);
    }

    #[inline(always)]
    pub fn fill(&mut self, count: usize, item: T) {
        let count = count.min(self.0.len());
        self.0[..count].fill(MaybeUninit::new(item));
        self.skip(count);
    }
}
