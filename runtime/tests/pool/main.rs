//! The pool through its public API. Most tests run on every kind of pool, and none depends on how fast anything is.

mod coverage;
mod failure;
mod sharing;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::thread;
use std::time::{Duration, Instant};

use abreast_runtime::{Job, Pool, Tick};

/// No expectation, one that keeps a job private at first, and one that shares it at once, element by element.
const EXPECTATIONS: [Option<f64>; 3] = [None, Some(1.0), Some(1e6)];

fn pools() -> impl Iterator<Item = Pool> {
    [1, 2, 3, 8]
        .into_iter()
        .flat_map(|threads| [Pool::new(threads), Pool::with_stress(threads, 1), Pool::with_stress(threads, 2)])
}

fn no_limit() -> AtomicU64 {
    AtomicU64::new(u64::MAX)
}

/// A job that is shared at once, element by element.
fn job<'a>(length: u64, limit: &'a AtomicU64, task: &'a (dyn Fn(Range<u64>, &Tick<'_>) + Sync)) -> Job<'a> {
    Job { length, grain: 1, expected_nanos: Some(1e6), measure: false, task, limit }
}

/// Loops as a long task would. The deadline only turns a hang into a failure.
fn tick_until(tick: &Tick<'_>, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(120), "the pool is stuck");
        tick.share();
        thread::sleep(Duration::from_micros(20));
    }
}
