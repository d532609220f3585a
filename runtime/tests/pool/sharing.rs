//! Which thread runs what. Tasks wait for one another here, so a job ends only if the help really comes.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use abreast_runtime::{Job, Pool};
use parking_lot::Mutex;

use crate::{job, no_limit, pools, tick_until};

#[test]
fn only_real_work_on_several_threads_is_worth_sharing() {
    assert!(Pool::new(2).is_worth_sharing(60_000.0));
    assert!(!Pool::new(2).is_worth_sharing(1000.0));
    assert!(!Pool::new(1).is_worth_sharing(1e12));
    assert!(Pool::with_stress(1, 0).is_worth_sharing(0.0));
}

#[test]
fn the_caller_knows_itself_and_runs_element_zero() {
    let caller = thread::current().id();
    for pool in pools() {
        pool.run(job(500, &no_limit(), &|range, tick| {
            assert_eq!(tick.is_caller(), thread::current().id() == caller);
            assert!(tick.is_caller() || range.start > 0);
        }));
    }
}

#[test]
fn ticks_bring_in_every_thread() {
    for pool in pools() {
        let (threads, arrived) = (pool.threads() as u64, AtomicU64::new(0));
        let stats = pool.run(Job {
            expected_nanos: None,
            ..job(threads, &no_limit(), &|_, tick| {
                arrived.fetch_add(1, SeqCst);
                tick_until(tick, || arrived.load(SeqCst) == threads);
            })
        });
        assert_eq!((stats.tasks, stats.steals), (threads, threads - 1));
    }
}

#[test]
fn a_helper_starts_with_the_upper_half() {
    let pool = Pool::new(2);
    for _ in 0..10 {
        let first_stolen = Mutex::new(None);
        pool.run(job(1000, &no_limit(), &|range, tick| {
            if !tick.is_caller() {
                first_stolen.lock().get_or_insert(range.start);
            }
            tick_until(tick, || first_stolen.lock().is_some());
        }));
        assert_eq!(first_stolen.into_inner(), Some(500));
    }
}

#[test]
fn a_tick_in_an_inner_job_shares_the_outer_one() {
    let (pool, is_helped) = (Pool::new(2), AtomicBool::new(false));
    let inner = || pool.run(job(1, &no_limit(), &|_, tick| tick_until(tick, || is_helped.load(SeqCst))));
    pool.run(Job {
        expected_nanos: None,
        ..job(2, &no_limit(), &|range, _| if range.start == 0 { _ = inner() } else { is_helped.store(true, SeqCst) })
    });
    assert!(is_helped.into_inner());
}

#[test]
fn a_waiting_caller_helps_with_inner_jobs() {
    let (pool, caller) = (Pool::new(2), thread::current().id());
    let (is_stolen, inner_helper) = (AtomicBool::new(false), Mutex::new(None));
    pool.run(job(2, &no_limit(), &|_, tick| {
        if tick.is_caller() {
            return tick_until(tick, || is_stolen.load(SeqCst));
        }
        is_stolen.store(true, SeqCst);
        pool.run(job(2, &no_limit(), &|_, tick| {
            if !tick.is_caller() {
                *inner_helper.lock() = Some(thread::current().id());
            }
            tick_until(tick, || inner_helper.lock().is_some());
        }));
    }));
    assert_eq!(inner_helper.into_inner(), Some(caller));
}

#[test]
fn a_waiting_caller_leaves_other_jobs_alone() {
    let pool = Pool::new(2);
    let (is_worker_held, is_other_done) = (AtomicBool::new(false), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            pool.run(job(2, &no_limit(), &|_, tick| {
                is_worker_held.fetch_or(!tick.is_caller(), SeqCst);
                let awaited = if tick.is_caller() { &is_worker_held } else { &is_other_done };
                tick_until(tick, || awaited.load(SeqCst));
            }))
        });
        while !is_worker_held.load(SeqCst) {
            thread::yield_now();
        }
        let steals = pool.run(job(100, &no_limit(), &|_, _| thread::yield_now())).steals;
        is_other_done.store(true, SeqCst);
        assert_eq!(steals, 0);
    });
}
