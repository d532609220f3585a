//! Folds and scans of numbers, for the operators that the compiler has recognized.
//!
//! A kernel never raises. It gives up where the serial loop might, and the library's own loop goes on from there.

use abreast_compiler::arith::{float_max, float_min};
use abreast_compiler::region::chunk_length;
use abreast_vm::host::{AnyNans, Bindings, Call, Halt, NewArray};

use crate::{part, part_lengths};

/// A part of a scan is read twice, so it should fit a cache.
const PART: usize = 1 << 15;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .pure_function("builtin::chunk_length", |length: i64| chunk_length(length as u64) as i64)
        .function("builtin::add_up", add_up)
        .function("builtin::running_sums", running_sums)
        .pure_function("builtin::wrapping_sum", |call: &Call<'_>, xs: &[i64], from: i64| {
            call.vectors().widen(
                #[inline(always)]
                || wrapping_sum(&xs[from as usize..]),
            )
        })
        .pure_function("builtin::extreme", |call: &Call<'_>, xs: &[i64], first: i64, is_most: bool| {
            if is_most { any_order(call, xs, first, i64::max) } else { any_order(call, xs, first, i64::min) }
        })
        .pure_function("builtin::extreme", |call: &Call<'_>, AnyNans(xs): AnyNans<'_>, first: f64, is_most: bool| {
            if is_most { any_order(call, xs, first, float_max) } else { any_order(call, xs, first, float_min) }
        });
}

/// Folds with an operator for which neither order nor repetition matters.
fn any_order<T: Copy>(call: &Call<'_>, xs: &[T], first: T, op: impl Fn(T, T) -> T) -> T {
    call.vectors().widen(
        #[inline(always)]
        || {
            let ((rows, rest), mut lanes) = (xs.as_chunks::<16>(), [first; 16]);
            for row in rows {
                lanes.iter_mut().zip(row).for_each(|(lane, &x)| *lane = op(*lane, x));
            }
            lanes.iter().chain(rest).copied().fold(first, &op)
        },
    )
}

#[inline(always)]
fn wrapping_sum(xs: &[i64]) -> i64 {
    xs.iter().fold(0, |sum, &x| sum.wrapping_add(x))
}

/// Adds ints to a total for as long as no running total can overflow, and gives the index of the first that is left.
fn add_up(call: &Call<'_>, xs: &[i64], from: i64, total: &mut i64) -> i64 {
    const BLOCK: usize = 256;
    call.vectors().widen(
        #[inline(always)]
        || {
            let mut next = from as usize;
            for block in xs[next..].chunks(BLOCK) {
                let largest = block.iter().fold(0, |bits, &x| bits | (x ^ x >> 63)) as u128 + 1;
                if u128::from(total.unsigned_abs()) + largest * BLOCK as u128 > i64::MAX as u128 {
                    break;
                }
                *total += wrapping_sum(block);
                next += block.len();
            }
            next as i64
        },
    )
}

/// Tells whether every running total fits. The carries wrap around, so they are right up to the first that does not.
fn running_sums(xs: &[i64], init: i64, sums: NewArray<'_, i64>) -> Result<bool, Halt> {
    let (call, lengths) = (sums.call(), part_lengths(xs.len(), PART));
    let (vectors, earlier) = (call.vectors(), xs.chunks(PART).take(lengths.len() - 1));
    let totals = call.map_parts(earlier, |part| {
        vectors.widen(
            #[inline(always)]
            || wrapping_sum(part),
        )
    })?;
    let mut carries = vec![init];
    totals.iter().for_each(|total| carries.push(carries[carries.len() - 1].wrapping_add(*total)));
    let overflows = sums.write(&lengths, |number, writer| {
        let (mut sum, mut overflows) = (carries[number], false);
        writer.extend(part(xs, number, PART).iter().map(|&x| {
            let (next, has_overflowed) = sum.overflowing_add(x);
            (sum, overflows) = (next, overflows | has_overflowed);
            next
        }));
        overflows
    })?;
    Ok(!overflows.contains(&true))
}
