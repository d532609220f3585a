//! The ordinary schedule: a job's unstarted ranges, in one deque for each thread that is working on it.
//!
//! A thread halves its range until the front part is one task, and pushes each upper half. So its deque always
//! descends from the oldest entry to the newest, and all of it lies above the running task. The owner pops the
//! lowest range and walks memory in order, while a thief gets the largest: with two threads, the same upper half
//! in job after job. Nothing unstarted is private, so a long task holds up no other.
//!
//! Deques belong to the job and not to the thread, so that a thief cannot come away with a range of another job.
//! It starts its search at a random one, so that many thieves do not all meet at the first.

use std::iter;
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Duration;

use crossbeam_deque::{Steal, Stealer, Worker};
use parking_lot::Mutex;

use crate::Job;
use crate::flight::Claim;
use crate::pace::Pace;
use crate::thread_number;

/// A list that only grows, so that thieves read it with no lock.
struct Stealers {
    slots: Box<[OnceLock<Stealer<Range<u64>>>]>,
    /// For a job that more threads have joined than there are cores.
    more: OnceLock<Box<Stealers>>,
}

impl Stealers {
    fn new(slots: usize) -> Self {
        Self { slots: (0..slots.max(1)).map(|_| OnceLock::new()).collect(), more: OnceLock::new() }
    }

    fn add(&self, mut stealer: Stealer<Range<u64>>) {
        for slot in &self.slots {
            match slot.set(stealer) {
                Ok(()) => return,
                Err(refused) => stealer = refused,
            }
        }
        self.more.get_or_init(|| Box::new(Self::new(2 * self.slots.len()))).add(stealer);
    }

    /// All of them, in an order that starts at a slot which the number picks.
    fn starting_at(&self, number: usize) -> impl Iterator<Item = &Stealer<Range<u64>>> {
        iter::successors(Some(self), |list| list.more.get().map(|more| &**more)).flat_map(move |list| {
            let (before, after) = list.slots.split_at(number % list.slots.len());
            after.iter().chain(before).filter_map(OnceLock::get)
        })
    }
}

/// The ranges of one job, counted in grains.
pub(crate) struct Deques {
    stealers: Stealers,
    /// Deques without an owner. They are empty, except that the first holds the whole job until the caller takes it.
    vacant: Mutex<Vec<Worker<Range<u64>>>>,
    first_pace: Pace,
}

impl Deques {
    pub(crate) fn new(job: &Job<'_>, cores: usize) -> Self {
        let deque = Worker::new_lifo();
        deque.push(0..job.grains());
        let stealers = Stealers::new(cores);
        stealers.add(deque.stealer());
        Self { stealers, vacant: Mutex::new(vec![deque]), first_pace: Pace::new(job, cores) }
    }

    pub(crate) fn has_work(&self) -> bool {
        self.stealers.starting_at(0).any(|stealer| !stealer.is_empty())
    }

    /// Gives the current thread a deque of its own.
    pub(crate) fn seat(&self) -> Seat<'_> {
        let vacant = self.vacant.lock().pop();
        let deque = vacant.unwrap_or_else(|| {
            let deque = Worker::new_lifo();
            self.stealers.add(deque.stealer());
            deque
        });
        Seat { deques: self, deque, pace: self.first_pace, last_grains: 1, dice: thread_number() as u64 }
    }

    fn steal(&self, number: usize) -> Option<Range<u64>> {
        iter::repeat_with(|| self.stealers.starting_at(number).map(Stealer::steal).collect::<Steal<_>>())
            .find(|attempt| !attempt.is_retry())
            .and_then(Steal::success)
    }
}

/// One thread's place at a job.
pub(crate) struct Seat<'a> {
    deques: &'a Deques,
    deque: Worker<Range<u64>>,
    pace: Pace,
    last_grains: u64,
    /// The state of a linear congruential generator.
    dice: u64,
}

impl Seat<'_> {
    /// The next task: the lowest that this thread holds, or else the front of a stolen range.
    pub(crate) fn claim(&mut self, job: &Job<'_>) -> Option<Claim> {
        loop {
            let own = self.deque.pop();
            let is_stolen = own.is_none();
            let grains = own.or_else(|| self.steal())?;
            // Dropping a range before it is split is what makes skipping take logarithmic time.
            if job.elements(&grains).start < job.current_limit() {
                let was_empty = self.deque.is_empty();
                let front = self.split(grains.clone(), was_empty);
                self.last_grains = front.end - front.start;
                return Some(Claim { range: job.elements(&front), is_stolen, is_news: was_empty && front != grains });
            }
        }
    }

    fn steal(&mut self) -> Option<Range<u64>> {
        self.dice = self.dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        self.deques.steal((self.dice >> 33) as usize)
    }

    /// Notes what the last claim cost.
    pub(crate) fn learn(&mut self, work: Duration) {
        self.pace.learn(self.last_grains, work);
    }

    /// Gives the deque back, once `claim` has found nothing.
    pub(crate) fn leave(self) {
        self.deques.vacant.lock().push(self.deque);
    }

    /// Pushes upper halves, and returns what is left.
    fn split(&self, Range { start, mut end }: Range<u64>, is_last: bool) -> Range<u64> {
        let mut most = self.pace.task();
        // A thread keeps half of its last range in reach of whoever is idle first, so that all finish together.
        if is_last && end - start > self.pace.largest_unshared() {
            most = most.min((end - start).div_ceil(2));
        }
        while end - start > most {
            let middle = start + (end - start).div_ceil(2);
            self.deque.push(middle..end);
            end = middle;
        }
        start..end
    }
}
