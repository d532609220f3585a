//! `parallel_states`. Each part of the input is first run from every state at once, which tells where the next starts.
//! Most machines forget their start within a few symbols, so that costs about as much as one run.

use abreast_vm::host::{Bindings, Bytes, Halt, NewArray};

use crate::{part, part_lengths};

const PART: usize = 1 << 16;
/// Runs that have met are joined after so many symbols. With more than so many left, guessing does not pay.
const STRETCH: usize = 256;
const MOST_RUNS: usize = 8;
/// Where a bad state or symbol leads.
const BROKEN: i64 = -1;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .function("builtin::run_states", |input: &[i64], table: Vec<Vec<i64>>, start: i64, out: NewArray<'_, i64>| {
            run(input, &table, start, out)
        })
        .function(
            "builtin::run_states",
            |input: Bytes<&[u8]>, table: Vec<Vec<i64>>, start: i64, out: NewArray<'_, i64>| {
                run(input.0, &table, start, out)
            },
        );
}

fn step(table: &[Vec<i64>], state: i64, symbol: impl Into<i64>) -> i64 {
    table.get(state as usize).and_then(|row| row.get(symbol.into() as usize)).copied().unwrap_or(BROKEN)
}

fn end_from<S: Copy + Into<i64>>(table: &[Vec<i64>], state: i64, symbols: &[S]) -> i64 {
    symbols.iter().fold(state, |state, &symbol| step(table, state, symbol))
}

/// For each state, where a part leads from it.
fn ends<S: Copy + Into<i64>>(table: &[Vec<i64>], part: &[S]) -> Option<Vec<i64>> {
    let (head, tail) = part.split_at(STRETCH.min(part.len()));
    let after_head: Vec<_> = (0..table.len() as i64).map(|state| end_from(table, state, head)).collect();
    let mut distinct = after_head.clone();
    distinct.sort_unstable();
    distinct.dedup();
    let mut runs = Some(distinct.clone()).filter(|runs| runs.len() <= MOST_RUNS)?;
    for &symbol in tail {
        runs.iter_mut().for_each(|state| *state = step(table, *state, symbol));
    }
    Some(after_head.iter().map(|state| runs[distinct.partition_point(|known| known < state)]).collect())
}

/// Tells whether it has succeeded. If not, the library's own loop finds the error.
fn run<S: Copy + Into<i64> + Sync>(
    input: &[S],
    table: &[Vec<i64>],
    start: i64,
    states: NewArray<'_, i64>,
) -> Result<bool, Halt> {
    let call = states.call();
    let size = if call.thread_count() == 1 || table.len() > PART / STRETCH { input.len().max(1) } else { PART };
    let (lengths, mut starts) = (part_lengths(input.len(), size), vec![start]);
    let earlier = || input.chunks(size).take(lengths.len() - 1);
    for (ends, part) in call.map_parts(earlier(), |part| ends(table, part))?.into_iter().zip(earlier()) {
        let state = starts[starts.len() - 1];
        starts.push(
            ends.and_then(|ends| ends.get(state as usize).copied()).unwrap_or_else(|| end_from(table, state, part)),
        );
    }
    let lasts = states.write(&lengths, |number, writer| {
        let mut state = starts[number];
        writer.extend(part(input, number, size).iter().map(|&symbol| {
            state = step(table, state, symbol);
            state
        }));
        state
    })?;
    Ok(!lasts.contains(&BROKEN))
}
