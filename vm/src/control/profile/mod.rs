//! A profiler: the clock that sets off samples, and the place where they gather.

mod report;
mod sample;

use std::sync::{Arc, Weak};
use std::time::Duration;

use abreast_compiler::program::{Frame, Program};
use parking_lot::Mutex;
use web_time::Instant;

pub use self::report::{Location, Profile, Spent};
pub use self::sample::{Alarm, Recorder, Samples};

const TICK: Duration = Duration::from_millis(1);

/// Finds out where scripts spend their time, over all tiers and threads. Clones are the same profiler.
#[derive(Clone, Default)]
pub struct Profiler(Arc<Collected>);

#[derive(Default)]
struct Collected {
    /// It is `None` until the clock has been started.
    alarms: Mutex<Option<Vec<Weak<Alarm>>>>,
    profile: Mutex<Profile>,
}

impl Profiler {
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives what the calls that have ended since the last time have spent, and starts afresh.
    pub fn take(&self) -> Profile {
        std::mem::take(&mut self.0.profile.lock())
    }

    fn register(&self, alarm: &Arc<Alarm>) {
        let mut alarms = self.0.alarms.lock();
        if alarms.is_none() {
            let collected = Arc::downgrade(&self.0);
            // Where there can be no thread, the profile stays empty.
            _ = std::thread::Builder::new().name("abreast-profiler".into()).spawn(move || keep_time(&collected));
        }
        alarms.get_or_insert_default().push(Arc::downgrade(alarm));
    }

    #[cold]
    pub(crate) fn add(&self, program: &Program, samples: Samples) {
        let stacks = &mut self.0.profile.lock().stacks;
        for (instructions, nanos) in samples {
            let origins = instructions.iter().map(|&at| program.bytecode.origins[at as usize]);
            let frames = origins.flat_map(|origin| program.frames(origin.function, origin.site));
            let locate = |frame: Frame| Location {
                function: program.module.functions[frame.function].name.clone(),
                file: program.sources.file(frame.span.file).name.clone(),
                line: program.sources.position(frame.span).line,
            };
            let mut stack: Vec<_> = frames.map(locate).collect();
            stack.reverse();
            *stacks.entry(stack).or_default() += Duration::from_nanos(nanos);
        }
    }
}

/// Runs for as long as the profiler lives.
fn keep_time(collected: &Weak<Collected>) {
    let mut last = Instant::now();
    loop {
        std::thread::sleep(TICK);
        let Some(collected) = collected.upgrade() else { return };
        let now = Instant::now();
        let nanos = (now - last).as_nanos() as u64;
        last = now;
        if let Some(alarms) = &mut *collected.alarms.lock() {
            alarms.retain(|alarm| alarm.upgrade().inspect(|alarm| alarm.tick(nanos)).is_some());
        }
    }
}
