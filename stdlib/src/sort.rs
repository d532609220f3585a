//! Sorting numbers in their natural order, on every core: each sorts a run, and then merges a share of the output.

use abreast_vm::host::{Bindings, Call, Halt, NewArray, Number};

const SHORTEST_RUN: usize = 1 << 14;
/// Sorting this many takes less than a tenth of a second.
const LONGEST_PIECE: usize = 1 << 22;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .function("builtin::sort_in_place", |call: &Call<'_>, xs: &mut [i64]| {
            sort_in_pieces(call, xs, |&x| x, <[i64]>::sort_unstable)
        })
        .function("builtin::sort_in_place", sort_floats_in_pieces)
        .function("builtin::sort_numbers", |xs: &[i64], sorted: NewArray<'_, i64>| {
            sort(xs, sorted, |&x| x, <[i64]>::sort_unstable)
        })
        .function("builtin::sort_numbers", |xs: &[f64], sorted: NewArray<'_, f64>| sort(xs, sorted, rank, sort_floats));
}

/// Both zeros have one rank, and so do all NaNs, which come last.
#[inline]
fn rank(x: &f64) -> i64 {
    if x.is_nan() { i64::MAX } else { in_order((x + 0.0).to_bits() as i64) }
}

/// Puts the bits of floats in the floats' order, and back again.
#[inline]
fn in_order(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

/// Splits a long array at its median, so that a limit can stop the sort between the pieces.
fn sort_in_pieces<T>(
    call: &Call<'_>,
    xs: &mut [T],
    key: impl Fn(&T) -> i64 + Copy,
    sort: fn(&mut [T]),
) -> Result<(), Halt> {
    if xs.len() <= LONGEST_PIECE {
        sort(xs);
        return Ok(());
    }
    let (low, _, high) = xs.select_nth_unstable_by_key(xs.len() / 2, key);
    [low, high].into_iter().try_for_each(|half| call.poll().and_then(|()| sort_in_pieces(call, half, key, sort)))
}

fn sort_floats_in_pieces(call: &Call<'_>, xs: &mut [f64]) -> Result<(), Halt> {
    if xs.len() <= LONGEST_PIECE || !has_ties(xs) {
        return sort_in_pieces(call, xs, rank, sort_floats);
    }
    // Splitting does not keep the order of the zeros or of the NaNs, so they are put back afterwards.
    let (zeros, nans): (Vec<f64>, _) = xs.iter().filter(|x| **x == 0.0 || x.is_nan()).partition(|x| **x == 0.0);
    sort_in_pieces(call, xs, rank, sort_floats)?;
    let places = xs.iter_mut().filter(|x| **x == 0.0 || x.is_nan());
    places.zip(zeros.into_iter().chain(nans)).for_each(|(place, tied)| *place = tied);
    Ok(())
}

/// Whether some floats that differ may have one rank.
fn has_ties(xs: &[f64]) -> bool {
    xs.iter().any(|x| x.is_nan() || x.to_bits() == (-0.0f64).to_bits())
}

/// The sort is stable, but that shows only among NaNs and zeros. Any other floats are sorted as ints, which is quicker.
fn sort_floats(xs: &mut [f64]) {
    if has_ties(xs) {
        return xs.sort_by_key(rank);
    }
    let flip = |x: &mut f64| *x = f64::from_bits(in_order(x.to_bits() as i64) as u64);
    xs.iter_mut().for_each(flip);
    xs.sort_unstable_by_key(|x| x.to_bits() as i64);
    xs.iter_mut().for_each(flip);
}

fn sort<T: Number + Default>(
    xs: &[T],
    sorted: NewArray<'_, T>,
    key: impl Fn(&T) -> i64 + Copy + Sync,
    sort_run: impl Fn(&mut [T]) + Sync,
) -> Result<(), Halt> {
    let call = sorted.call();
    call.expect_bytes(2 * size_of_val(xs) as u64)?;
    let run_length = xs.len().div_ceil(call.thread_count()).max(SHORTEST_RUN);
    let runs = call.map_parts(xs.chunks(run_length), |run| {
        let mut run = run.to_vec();
        sort_run(&mut run);
        run
    })?;
    // Each share is the keys from one bound to the next. The bounds are the middle ones of those that each run suggests.
    let bound = |share: usize| {
        let mut suggested: Vec<_> = runs.iter().map(|run| key(&run[run.len() * share / runs.len()])).collect();
        *suggested.select_nth_unstable(runs.len() / 2).1
    };
    let cuts = |share: usize| -> Vec<usize> {
        let bound = (1..runs.len()).contains(&share).then(|| bound(share));
        let cut =
            |run: &Vec<T>| bound.map_or(run.len() * share.min(1), |bound| run.partition_point(|x| key(x) < bound));
        runs.iter().map(cut).collect()
    };
    let cuts: Vec<_> = (0..=runs.len()).map(cuts).collect();
    let pieces =
        |share: usize| runs.iter().zip(&cuts[share]).zip(&cuts[share + 1]).map(|((run, &from), &to)| &run[from..to]);
    let lengths: Vec<usize> = (0..runs.len()).map(|share| pieces(share).map(<[T]>::len).sum()).collect();
    let written = sorted.write(&lengths, |share, writer| {
        let pieces: Vec<_> = pieces(share).collect();
        let (left, right) = pieces.split_at(pieces.len() / 2);
        writer.extend(merge(&merge_all(left, key), &merge_all(right, key), key));
    });
    written.map(drop)
}

fn merge_all<'p, T: Copy>(pieces: &[&'p [T]], key: impl Fn(&T) -> i64 + Copy) -> std::borrow::Cow<'p, [T]> {
    match pieces {
        [] => Vec::new().into(),
        &[only] => only.into(),
        _ => {
            let (left, right) = pieces.split_at(pieces.len() / 2);
            merge(&merge_all(left, key), &merge_all(right, key), key).collect()
        }
    }
}

/// On a tie the left item goes first.
fn merge<T: Copy>(left: &[T], right: &[T], key: impl Fn(&T) -> i64) -> impl Iterator<Item = T> {
    let (mut from_left, mut from_right) = (0, 0);
    (0..left.len() + right.len()).map(move |_| {
        let (takes_right, item) = match (left.get(from_left), right.get(from_right)) {
            (Some(a), Some(b)) => (key(b) < key(a), std::hint::select_unpredictable(key(b) < key(a), *b, *a)),
            (Some(a), None) => (false, *a),
            (None, _) => (true, right[from_right]),
        };
        from_left += usize::from(!takes_right);
        from_right += usize::from(takes_right);
        item
    })
}
