//! After the last task: the first error, the slots to put back, and what was postponed, all in element order.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::region::Form;
use abreast_compiler::types::TypeId;

use super::Run;
use super::undo::Saved;
use crate::control::error::{Cause, Limit, Outcome, Raised};
use crate::execute::machine::Machine;
use crate::memory::{Block, Place};

/// Something that must not happen in an order that depends on the schedule.
pub enum Effect {
    Release(Block, TypeId),
    /// What a host function left to be done, such as writing a line. It is dropped if an earlier element failed.
    Host(HostWork),
    Nothing,
}

pub struct HostWork {
    work: Box<dyn FnOnce() + Send>,
    /// What has been charged for it.
    bytes: u64,
}

pub struct Postponed {
    pub position: u64,
    pub effect: Effect,
}

/// What the tasks leave for the join. Most runs leave nothing.
#[derive(Default)]
pub struct Leftovers {
    failure: Option<(u64, Box<Raised>)>,
    pub saved: Vec<Saved>,
    pub postponed: Vec<Postponed>,
    /// The units whose results exist.
    pub constructed: Vec<Range<u64>>,
}

impl Leftovers {
    /// Keeps the error that ranks first, and gives back the other.
    pub fn fail(&mut self, position: u64, raised: Box<Raised>) -> Option<Box<Raised>> {
        let rank = |position: u64, raised: &Raised| (!raised.is_final(), position);
        match &self.failure {
            Some((first, kept)) if rank(*first, kept) <= rank(position, &raised) => Some(raised),
            _ => self.failure.replace((position, raised)).map(|failure| failure.1),
        }
    }
}

impl Run<'_> {
    pub(super) fn leave<T>(&self, change: impl FnOnce(&mut Leftovers) -> T) -> T {
        change(self.leftovers.lock().get_or_insert_default())
    }
}

impl Machine<'_> {
    #[inline]
    pub(super) fn join(&mut self, run: &mut Run<'_>) -> Outcome {
        run.leftovers.get_mut().take().map_or(Ok(()), |leftovers| self.settle_leftovers(run, *leftovers))
    }

    #[inline(never)]
    fn settle_leftovers(&mut self, run: &Run<'_>, leftovers: Leftovers) -> Outcome {
        let Leftovers { failure, saved, mut postponed, constructed } = leftovers;
        let failed = failure.as_ref().map(|failure| failure.0);
        if failed.is_some() {
            self.shared.failed_runs.fetch_sub(1, Relaxed);
        }
        let outcome = failure.map_or(Ok(()), |failure| Err(self.resume(failure.1)));
        saved.into_iter().for_each(|saved| self.restore_slots(run, saved, failed));

        postponed.sort_by_key(|postponed| postponed.position);
        for Postponed { position, effect } in postponed {
            match effect {
                Effect::Release(block, ty) => self.release(block, ty),
                Effect::Host(work) if failed.is_none_or(|failed| position <= failed) => self.pass_on(work),
                Effect::Host(work) => self.own.allocator.refund(work.bytes),
                Effect::Nothing => {}
            }
        }
        if let (Some(results), Some(failed)) = (run.results, failed) {
            let is_transform = matches!(run.region.form, Form::Transform { .. });
            self.drop_results(results, constructed, if is_transform { failed } else { 0 });
        }
        outcome
    }

    /// Does something now, or in a parallel body, once every loop around it has ended. Until then, the bytes that it
    /// holds count against the memory cap.
    pub fn after_loops(&mut self, bytes: u64, work: Box<dyn FnOnce() + Send>) {
        if self.task.is_none() {
            return work();
        }
        let bytes = bytes.saturating_add((size_of::<Postponed>() + size_of_val(&*work)) as u64);
        if self.own.allocator.charge(bytes) {
            self.pass_on(HostWork { work, bytes });
        } else {
            self.abort(Raised::new(Cause::Limit(Limit::Memory)));
        }
    }

    fn pass_on(&mut self, waiting: HostWork) {
        match &mut self.task {
            Some(task) => task.after_join(Effect::Host(waiting)),
            None => {
                self.own.allocator.refund(waiting.bytes);
                (waiting.work)();
            }
        }
    }

    /// Destroys the first `certain` results in order. Which others exist depends on the schedule, so nothing may show
    /// that they are dropped.
    fn drop_results(&mut self, results: Place, mut constructed: Vec<Range<u64>>, certain: u64) {
        let (block, stride, ty) =
            (results.address.block(), self.stride(results.ty), self.types.element_of(results.ty).unwrap_or(results.ty));
        constructed.sort_unstable_by_key(|units| units.start);
        let result = |unit| block.element(unit, stride).typed(ty);
        // A later result may share an object with an earlier one, and must not be the last to hold it.
        for unit in constructed.iter().cloned().flatten().filter(|&unit| unit >= certain) {
            self.silently(|machine| machine.drop_value(result(unit)));
        }
        for unit in constructed.into_iter().flatten().filter(|&unit| unit < certain) {
            self.drop_value(result(unit));
        }
        block.free_sequence(&mut self.own.allocator);
    }
}
