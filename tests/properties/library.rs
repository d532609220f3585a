//! Each of the library's parallel functions against the obvious serial loop, at sizes around the edges of words,
//! batches, chunks and kernels' parts.

use abreast::{Engine, Limits, Pool, Vectors};
use proptest::prelude::*;

const SCRIPT: &str = include_str!("library.ab");
const EDGES: [i64; 9] = [1, 32, 64, 256, 1024, 2048, 4096, 8192, 33_000];

fn check(function: &str, cases: u32, sizes: impl Strategy<Value = i64>) {
    for vectors in Vectors::available() {
        let mut engine = Engine::new();
        let program = engine.pool(Pool::new(3)).vectors(vectors).compile("library.ab", SCRIPT).unwrap();
        let outcome = crate::runner(cases).run(&(&sizes, any::<i64>(), 0..3u32), |(size, seed, spread)| {
            let mut script = program.start(Limits::new()).unwrap();
            let check = script.function::<(i64, i64, i64), ()>(function).unwrap();
            let outcome = check.call(&mut script, (size, seed, 2 * 100i64.pow(spread)));
            outcome.map_err(|error| TestCaseError::fail(error.to_string()))
        });
        outcome.unwrap_or_else(|failure| panic!("with {vectors:?}: {failure}"));
    }
}

fn edges() -> impl Strategy<Value = i64> {
    (proptest::sample::select(&EDGES), -1..=1i64).prop_map(|(edge, step)| edge + step)
}

#[test]
fn selecting_and_grouping() {
    check("check_selection", 20, edges());
    check("check_selection", 1, Just(140_000));
}

#[test]
fn cells_of_every_kind() {
    check("check_cells", 10, edges());
}

#[test]
fn sorting() {
    check("check_sorts", 20, edges());
}

#[test]
fn folds_scans_and_state_machines() {
    check("check_folds", 20, edges());
    check("check_folds", 2, Just(140_000));
}

#[test]
fn bit_scans() {
    check("check_bits", 20, edges());
    check("check_long_bits", 1, Just(2 * 64 * 32_768 + 77));
}

#[test]
fn monoids_over_text() {
    check("check_text", 20, edges());
}
