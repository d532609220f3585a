//! Running a library kernel on the pool.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use abreast_runtime::{Job, Tick};
use parking_lot::Mutex;

use super::{Call, Halt};
use crate::control::profile::Alarm;
use crate::control::{Cause, DefaultFloats};
use crate::execute::Machine;

const PART_NANOS: f64 = 50_000.0;

impl Call<'_> {
    /// Does some work for each part, on every core, and gives the results in order. Each part should be worth a task,
    /// and the limits are looked at between them.
    #[doc(hidden)]
    pub fn map_parts<P: Send, R: Send>(
        &self,
        parts: impl IntoIterator<Item = P>,
        work: impl Fn(P) -> R + Sync,
    ) -> Result<Vec<R>, Halt> {
        let cells: Vec<_> = parts.into_iter().map(|part| Mutex::new((Some(part), None))).collect();
        let (length, limit, reached) = (cells.len() as u64, &AtomicU64::new(u64::MAX), OnceLock::new());
        let (pool, limits, deadline) = self
            .machine(|Machine { shared, .. }| (shared.settings.pool.clone(), shared.limits.clone(), shared.deadline));
        let alarm = self.machine(|machine| machine.alarm());
        let task = |range: Range<u64>, tick: &Tick<'_>| {
            let _floats = DefaultFloats::enter();
            for cell in &cells[range.start as usize..range.end as usize] {
                if let Some(found) = limits.interruption(deadline) {
                    reached.get_or_init(|| found);
                    return limit.store(0, Ordering::Relaxed);
                }
                tick.share();
                let (part, result) = &mut *cell.lock();
                *result = Alarm::counting(alarm.as_deref(), || part.take().map(&work));
            }
        };
        let job = Job { length, grain: 1, expected_nanos: Some(PART_NANOS), measure: false, task: &task, limit };
        Alarm::waiting(alarm.as_deref(), || pool.run(job));
        self.halting(|machine| reached.get().map_or(Ok(()), |&found| Err(machine.raise(Cause::Limit(found)))))?;
        Ok(cells.into_iter().filter_map(|cell| cell.into_inner().1).collect())
    }
}
