//! Limits, the promise of progress, and panics.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use abreast_runtime::{Job, Pool};

use crate::{EXPECTATIONS, job, no_limit, pools, tick_until};

#[test]
fn a_limit_of_zero_runs_nothing() {
    for pool in pools() {
        assert_eq!(pool.run(job(u64::MAX, &AtomicU64::new(0), &|_, _| unreachable!())).tasks, 0);
    }
}

#[test]
fn the_first_failure_is_reached_though_later_elements_never_end() {
    const FAILING: u64 = 37;
    for pool in pools() {
        for length in [FAILING + 1, 100, 1 << 63, u64::MAX] {
            for expected_nanos in EXPECTATIONS {
                let (limit, passed) = (no_limit(), AtomicU64::new(0));
                pool.run(Job {
                    expected_nanos,
                    ..job(length, &limit, &|range, tick| {
                        for element in range.take_while(|&element| element < limit.load(SeqCst)) {
                            match element {
                                ..FAILING => _ = passed.fetch_add(1, SeqCst),
                                FAILING => limit.store(element, SeqCst),
                                _ => tick_until(tick, || limit.load(SeqCst) < element),
                            }
                        }
                    })
                });
                assert_eq!((passed.into_inner(), limit.into_inner()), (FAILING, FAILING));
            }
        }
    }
}

/// Runs a tree of jobs in which the leaves before `failing` pass, that leaf fails, and those after it never end.
/// Returns whether this subtree failed, which fails the element that it is in.
fn search(pool: &Pool, path: &[u64], failing: &[u64], is_stopped: &(dyn Fn() -> bool + Sync)) -> bool {
    let limit = no_limit();
    pool.run(job(4, &limit, &|range, tick| {
        for element in range {
            let path = [path, &[element]].concat();
            let is_stopped = || limit.load(SeqCst) < element || is_stopped();
            let has_failed = if path.len() < failing.len() {
                search(pool, &path, failing, &is_stopped)
            } else {
                tick_until(tick, || path.as_slice() <= failing || is_stopped());
                path == failing
            };
            if has_failed {
                limit.fetch_min(element, SeqCst);
            }
        }
    }));
    limit.into_inner() != u64::MAX
}

#[test]
fn the_first_failure_is_reached_through_nested_jobs() {
    for pool in pools() {
        for leaf in (0..64).step_by(3) {
            assert!(search(&pool, &[], &[leaf / 16, leaf / 4 % 4, leaf % 4], &|| false));
        }
    }
}

#[test]
fn the_lowest_panic_reaches_the_caller_after_all_have_left() {
    for pool in pools() {
        let (limit, running) = (no_limit(), AtomicU64::new(0));
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            pool.run(job(100, &limit, &|range, tick| {
                if let Some(element) = range.into_iter().find(|&element| element >= 10) {
                    running.fetch_add(1, SeqCst);
                    tick_until(tick, || element == 10 || limit.load(SeqCst) < element);
                    running.fetch_sub(1, SeqCst);
                    panic::resume_unwind(Box::new(element));
                }
            }))
        }));
        assert_eq!(result.unwrap_err().downcast_ref(), Some(&10_u64));
        assert_eq!(running.into_inner(), 0);
        assert_eq!(pool.run(job(8, &no_limit(), &|_, _| {})).tasks, 8, "the pool still works");
    }
}

#[test]
fn a_panic_on_a_helper_unwinds_through_nested_jobs() {
    let (pool, has_panicked) = (Pool::new(2), AtomicBool::new(false));
    let inner = || {
        pool.run(job(2, &no_limit(), &|_, tick| {
            if !tick.is_caller() {
                has_panicked.store(true, SeqCst);
                panic::resume_unwind(Box::new("from a helper"));
            }
            tick_until(tick, || has_panicked.load(SeqCst));
        }))
    };
    let result = panic::catch_unwind(AssertUnwindSafe(|| pool.run(job(1, &no_limit(), &|_, _| _ = inner()))));
    assert_eq!(result.unwrap_err().downcast_ref(), Some(&"from a helper"));
}
