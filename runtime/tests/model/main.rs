//! The pool's own code for sleeping, waking and joining, under shuttle's schedules. A lost wake-up is a deadlock here.

#[expect(dead_code, reason = "spinning has no part in the protocol")]
#[path = "../../src/sleep.rs"]
mod sleep;
mod sync;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use shuttle::scheduler::PctScheduler;
use shuttle::{Runner, thread};

use self::sleep::{Bell, Roster};
use self::sync::AtomicUsize;

const SCHEDULES: usize = 5000;

struct Office {
    roster: Roster,
    waiting: AtomicUsize,
    done: AtomicUsize,
    bell: Bell,
}

fn work(office: &Arc<Office>) {
    loop {
        let seen = office.roster.news();
        if office.waiting.fetch_update(SeqCst, SeqCst, |waiting| waiting.checked_sub(1)).is_ok() {
            office.roster.while_busy(|| {
                office.done.fetch_add(1, SeqCst);
                office.bell.ring();
            });
        } else if !office.roster.sleep(seen) {
            return;
        }
    }
}

fn check(model: fn()) {
    for depth in [2, 4] {
        Runner::new(PctScheduler::new_from_seed(1, depth, SCHEDULES), Default::default()).run(model);
    }
}

/// The caller does none of the work, so it ends only if workers notice all of it, and it notices their ends.
#[test]
fn no_work_goes_unnoticed_and_every_worker_is_joined() {
    check(|| {
        let (waiting, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let office = Arc::new(Office { roster: Roster::new(2), waiting, done, bell: Bell::default() });
        for round in 1..=2 {
            for _ in 0..2 {
                office.waiting.fetch_add(1, SeqCst);
                office.roster.add_news();
                if office.roster.needs_waking() {
                    let shared = office.clone();
                    office.roster.wake_one(|| Some(thread::spawn(move || work(&shared))));
                }
            }
            let is_done = || office.done.load(SeqCst) == 2 * round;
            while !is_done() {
                office.bell.sleep_unless(is_done);
            }
        }
        office.roster.close();
        assert_eq!(Arc::strong_count(&office), 1);
    });
}
