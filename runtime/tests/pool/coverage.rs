//! Every element runs exactly once, whatever the shape of the job.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use abreast_runtime::{Job, Pool};
use parking_lot::Mutex;

use crate::{EXPECTATIONS, job, no_limit, pools};

/// The ranges that a job is cut into, checked to cover it exactly.
fn ranges(pool: &Pool, length: u64, grain: u64, expected_nanos: Option<f64>) -> Vec<Range<u64>> {
    let ranges = Mutex::new(Vec::new());
    let stats =
        pool.run(Job { grain, expected_nanos, ..job(length, &no_limit(), &|range, _| ranges.lock().push(range)) });
    let mut ranges = ranges.into_inner();
    ranges.sort_by_key(|range| range.start);
    let end = ranges.iter().fold(0, |end, range| {
        assert!(range.start == end && range.end > end, "{range:?} follows {end}");
        range.end
    });
    assert_eq!((end, stats.tasks), (length, ranges.len() as u64));
    ranges
}

#[test]
fn ranges_cover_the_job() {
    for pool in pools() {
        for length in [0, 1, 2, 3, 64, 1000, 20_001] {
            for expected_nanos in EXPECTATIONS {
                ranges(&pool, length, 1, expected_nanos);
            }
        }
    }
}

#[test]
fn ranges_start_at_multiples_of_the_grain() {
    let pool = Pool::new(3);
    for (length, grain) in [(1000, 7), (5, 64), (128, 64), (u64::MAX, 1), (u64::MAX, 1 << 60), (u64::MAX, u64::MAX)] {
        for expected_nanos in EXPECTATIONS {
            assert!(ranges(&pool, length, grain, expected_nanos).iter().all(|range| range.start % grain == 0));
        }
    }
}

#[test]
fn senseless_settings_do_no_harm() {
    assert_eq!(Pool::new(0).threads(), 1);
    for nanos in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        ranges(&Pool::new(2), 1000, 0, Some(nanos));
    }
}

#[test]
fn an_unknown_cost_starts_with_one_grain() {
    assert_eq!(ranges(&Pool::new(2), 1 << 20, 8, None)[0], 0..8);
}

#[test]
fn stress_ignores_grain_and_cost() {
    for threads in [1, 4] {
        let pool = Pool::with_stress(threads, 7);
        assert_eq!(ranges(&pool, 100, 64, Some(0.1)).len(), 100);
        assert!(ranges(&pool, 10_000, 1024, Some(0.1)).iter().all(|range| range.end - range.start <= 32));
    }
}

/// Counts the leaves of a tree of jobs, whose levels take turns among `pools`.
fn count_leaves(pools: &[&Pool], depth: usize, width: u64) -> u64 {
    if depth == 0 {
        return 1;
    }
    let leaves = AtomicU64::new(0);
    pools[depth % pools.len()].run(job(width, &no_limit(), &|range, _| {
        leaves.fetch_add(range.map(|_| count_leaves(pools, depth - 1, width)).sum(), Relaxed);
    }));
    leaves.into_inner()
}

#[test]
fn jobs_nest() {
    for pool in pools() {
        assert_eq!(count_leaves(&[&pool], 4, 5), 625);
        assert_eq!(count_leaves(&[&pool], 100, 1), 1);
    }
}

#[test]
fn far_more_threads_than_cores_lose_nothing() {
    for pool in [Pool::new(64), Pool::with_stress(64, 1)] {
        (0..20).for_each(|_| assert_eq!(count_leaves(&[&pool], 2, 70), 4900));
    }
}

#[test]
fn jobs_nest_across_pools() {
    assert_eq!(count_leaves(&[&Pool::new(3), &Pool::with_stress(2, 1)], 4, 4), 256);
}

#[test]
fn host_threads_share_a_pool() {
    for pool in pools() {
        thread::scope(|scope| {
            for width in 2..6 {
                let pool = &pool;
                scope.spawn(move || (0..10).for_each(|_| assert_eq!(count_leaves(&[pool], 2, width), width * width)));
            }
        });
    }
}

#[test]
fn work_and_span_include_nested_jobs() {
    let nap = Duration::from_millis(1);
    for pool in pools() {
        let inner = || _ = pool.run(job(4, &no_limit(), &|range, _| range.for_each(|_| thread::sleep(nap))));
        let stats = pool.run(Job { measure: true, ..job(2, &no_limit(), &|_, _| inner()) });
        assert!(stats.work >= 8 * nap && stats.span >= nap && stats.span < stats.work, "{stats:?}");
    }
}
