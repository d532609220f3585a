//! Lends a job, which borrows from its caller's stack, to threads that outlive it. All of the crate's unsafe is here.
//!
//! One word counts the threads that are visiting the job, or says that the loan is closed. A visit begins by raising
//! a count that is open, and `lend` cannot end, even by a panic, until it has swapped a count of zero for `CLOSED`.
//! Both are read-modify-writes of that word, so each visit either is refused or ends before `lend` does. Leaving
//! releases and closing acquires, so the lender also sees everything that its visitors wrote.

use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::thread;

use crate::Job;

const CLOSED: usize = usize::MAX;

/// A place where one job is on loan, once.
pub(crate) struct Loan {
    job: AtomicPtr<()>,
    visitors: AtomicUsize,
}

impl Loan {
    pub(crate) fn new() -> Self {
        Self { job: AtomicPtr::new(ptr::null_mut()), visitors: AtomicUsize::new(CLOSED) }
    }

    /// Admits visitors to `job` while `during` runs. The wait for the last of them is a busy one,
    /// so `during` should return only when there is nothing left for them to do.
    pub(crate) fn lend<'a>(&self, job: &'a Job<'a>, during: impl FnOnce())
    where
        Job<'a>: Sync,
    {
        let first = self.job.compare_exchange(ptr::null_mut(), ptr::from_ref(job).cast_mut().cast(), Relaxed, Relaxed);
        assert!(first.is_ok(), "a loan is made only once");
        self.visitors.store(0, SeqCst);
        let _close = Finally(|| {
            while self.visitors.compare_exchange(0, CLOSED, SeqCst, Relaxed).is_err() {
                thread::yield_now();
            }
        });
        during();
    }

    /// Calls `visitor` with the job, unless the loan is closed.
    pub(crate) fn visit(&self, visitor: impl FnOnce(&Job<'_>)) {
        if self.visitors.fetch_update(SeqCst, Relaxed, |count| (count != CLOSED).then(|| count + 1)).is_err() {
            return;
        }
        let _leave = Finally(|| _ = self.visitors.fetch_sub(1, SeqCst));
        // SAFETY: the count was open, so `lend` has stored the pointer, and it keeps the job borrowed until `_leave`
        // drops. `Job` is `Sync`, and `visitor` accepts any lifetimes, so it can keep nothing that it is shown.
        visitor(unsafe { &*self.job.load(Relaxed).cast::<Job<'_>>() });
    }

    pub(crate) fn has_visitors(&self) -> bool {
        !matches!(self.visitors.load(SeqCst), 0 | CLOSED)
    }
}

/// Runs a closure when dropped, so also while unwinding.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}
