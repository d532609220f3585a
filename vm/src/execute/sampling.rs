//! The machine's part in profiling. Each of these does nothing in a script that is not being profiled.

use std::sync::Arc;

use super::Machine;
use crate::control::profile::{Alarm, Samples};

impl Machine<'_> {
    /// The alarm of this thread, for work that other threads do on behalf of the running instruction.
    #[inline]
    pub fn alarm(&self) -> Option<Arc<Alarm>> {
        self.own.recorder.as_ref().map(|recorder| recorder.alarm.clone())
    }

    /// At the start of a call by the host, or of a task of the pool.
    #[inline(always)]
    pub fn start_sampling(&self) {
        if let Some(recorder) = &self.own.recorder {
            recorder.start();
        }
    }

    /// At the end of a call by the host, whose error is still pending if it has one.
    #[inline(always)]
    pub fn end_sampled_call(&mut self) {
        if let Some(samples) = self.stop_sampling()
            && let Some(profiler) = &self.shared.settings.profiler
        {
            profiler.add(&self.executable.program, samples);
        }
    }

    #[inline(always)]
    pub(super) fn stop_sampling(&mut self) -> Option<Samples> {
        self.own.recorder.as_mut()?.stop(self.error.as_ref().map_or(&[], |raised| &raised.trace))
    }

    #[inline(always)]
    pub(super) fn is_sample_due(&self) -> bool {
        self.own.recorder.as_ref().is_some_and(|recorder| recorder.is_due(self.depth_left))
    }

    /// At a checkpoint whose alarm has gone off.
    #[cold]
    pub(super) fn sample(&mut self) {
        if let Some(instruction) = self.current_instruction()
            && let Some(recorder) = &mut self.own.recorder
        {
            recorder.sample(instruction, self.depth_left);
        }
    }
}
