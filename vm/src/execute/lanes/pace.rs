//! How one thread shares a loop's rounds between lanes and scalar code.
//!
//! After a batch has bailed out, some rounds run as scalars: more each time that lanes get nowhere. And where the
//! estimates leave it in doubt which is faster, a *trial* now and then times each on neighbouring rounds.

use std::time::Duration;

use web_time::Instant;

/// A call that has run this many batches was worth making.
const WORTHWHILE_BATCHES: u64 = 4;
const MOST_SETBACKS: u32 = 14;
/// A side of the first trial ends when it has taken this long, or this many calls. Later trials are longer, since code
/// that has not run for a while starts slowly.
const TRIAL_TIME: Duration = Duration::from_micros(25);
const TRIAL_CALLS: u32 = 32;
const MOST_DOUBLINGS: u32 = 4;
/// About how long a visit to the gate takes. The lanes pay that for each call, but only the scalar side's clock sees it.
const VISIT: Duration = Duration::from_nanos(20);
/// How much scalar time may be left out of trials in all, while inner loops get their own code.
const LONGEST_WARM_UP: Duration = Duration::from_millis(8);
/// How many times as long as a trial took it is until the next, at first and at most.
const FIRST_PAUSE: u64 = 2;
const LONGEST_PAUSE: u64 = 256;
/// A pause doubles with each trial that agrees with the choice. From this one on, the choice counts as settled.
const SETTLED_PAUSE: u64 = LONGEST_PAUSE / 8;
/// The most that one trial can say for either side, as the logarithm of a ratio of times. It may have been interrupted.
const STRONGEST_EVIDENCE: f64 = 0.7;
/// A side that seems slower by more than this was interrupted.
const MOST_SLOWDOWN: f64 = 8.0;
/// How much of the lead so far still counts after another trial.
const MEMORY: f64 = 0.6;

#[derive(Clone, Copy, Default)]
struct Sample {
    time: Duration,
    rounds: u64,
    calls: u32,
}

impl Sample {
    fn add(&mut self, time: Duration, rounds: u64) {
        *self = Self { time: self.time + time, rounds: self.rounds + rounds, calls: self.calls + 1 };
    }

    fn is_enough(self, doublings: u32) -> bool {
        self.time >= TRIAL_TIME * (1 << doublings) || self.calls >= TRIAL_CALLS << doublings
    }

    fn per_round(self) -> f64 {
        self.time.as_secs_f64() / self.rounds as f64
    }
}

/// The sizes of a loop's trials.
#[derive(Clone, Copy)]
pub struct Trial {
    /// How many rounds a side should take.
    pub rounds: u64,
    /// The scalar loop comes back to the gate, which stops its clock, only with that many rounds left.
    pub least_left: u64,
}

/// What the next rounds are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Lanes,
    /// At most that many rounds, whose time is wanted.
    TimedLanes(u64),
    Scalar(u64),
}

#[derive(Default)]
pub struct Pace {
    /// How many more rounds are to run as scalars.
    owed: u64,
    setbacks: u32,
    until_trial: u64,
    pause: u64,
    /// How many times as long as the first trial the next one is, as a power of two.
    doublings: u32,
    /// Lanes are preferred unless this is negative.
    lead: f64,
    /// The scalar time that has not counted, since inner loops were still getting their own code.
    warm_up: Duration,
    on_lanes: Sample,
    as_scalars: Sample,
    /// When timed scalar rounds began, how many they are, and how many rounds will be left after them.
    timed: Option<(Instant, u64, u64)>,
}

impl Pace {
    #[inline]
    pub fn turn(&mut self, left: u64, lanes: u64, trial: Option<Trial>) -> Turn {
        if self.owed > 0 {
            let rounds = self.owed.min(left);
            self.owed -= rounds;
            return Turn::Scalar(rounds);
        }
        match trial {
            Some(trial) if self.until_trial == 0 => self.trial_turn(left, lanes, trial),
            Some(_) if !self.prefers_lanes() => {
                let rounds = self.until_trial.min(left);
                self.until_trial -= rounds;
                Turn::Scalar(rounds)
            }
            _ => Turn::Lanes,
        }
    }

    fn trial_turn(&mut self, left: u64, lanes: u64, trial: Trial) -> Turn {
        if !self.on_lanes.is_enough(self.doublings) {
            return Turn::TimedLanes(trial.rounds.next_multiple_of(lanes));
        }
        let rounds = trial.rounds.min(left.saturating_sub(trial.least_left));
        if rounds == 0 {
            self.add_scalar_sample(Duration::ZERO, 0);
            return Turn::Lanes;
        }
        let rounds = if rounds > lanes { rounds - rounds % lanes } else { rounds };
        self.timed = Some((Instant::now(), rounds, left - rounds));
        Turn::Scalar(rounds)
    }

    /// The gate has been reached with some rounds left. `last_warm_up` is when any loop last asked for its code.
    #[inline]
    pub fn arrive(&mut self, left: u64, last_warm_up: Option<Instant>) {
        if let Some((start, rounds, expected)) = self.timed.take() {
            if last_warm_up.is_some_and(|time| time > start) && self.warm_up < LONGEST_WARM_UP {
                self.warm_up += start.elapsed();
                return;
            }
            // A loop that has ended early says nothing, but the trial must end some time.
            let (time, rounds) =
                if left == expected { (start.elapsed().saturating_sub(VISIT), rounds) } else { (Duration::ZERO, 0) };
            self.add_scalar_sample(time, rounds);
        }
    }

    fn add_scalar_sample(&mut self, time: Duration, rounds: u64) {
        self.as_scalars.add(time, rounds);
        if self.as_scalars.is_enough(self.doublings) {
            self.end_trial();
        }
    }

    fn end_trial(&mut self) {
        let (on_lanes, as_scalars) = (std::mem::take(&mut self.on_lanes), std::mem::take(&mut self.as_scalars));
        let evidence = match (on_lanes.rounds, as_scalars.rounds) {
            (0, _) => -STRONGEST_EVIDENCE,
            // With no scalar round timed, the estimate stands, which was for lanes.
            (_, 0) => STRONGEST_EVIDENCE,
            _ => libm::log(as_scalars.per_round() / on_lanes.per_round()),
        };
        self.doublings = (self.doublings + 1).min(MOST_DOUBLINGS);
        self.lead = MEMORY * self.lead + evidence.clamp(-STRONGEST_EVIDENCE, STRONGEST_EVIDENCE);
        let agrees = (evidence >= 0.0) == self.prefers_lanes();
        self.pause = if agrees { (2 * self.pause).clamp(FIRST_PAUSE, LONGEST_PAUSE) } else { FIRST_PAUSE };
        // The slower side's rounds count for as many of the other's as would have taken that long.
        let (winner, loser) = if evidence >= 0.0 { (on_lanes, as_scalars) } else { (as_scalars, on_lanes) };
        let slowdown = libm::exp(evidence.abs()).clamp(1.0, MOST_SLOWDOWN);
        self.until_trial = self.pause * (winner.rounds + (loser.rounds as f64 * slowdown) as u64).max(1);
    }

    /// Some rounds have run on lanes.
    #[inline]
    pub fn advance(&mut self, rounds: u64, lanes: u64, time: Option<Duration>) {
        self.until_trial = self.until_trial.saturating_sub(rounds);
        if rounds >= WORTHWHILE_BATCHES * lanes {
            self.setbacks /= 2;
        }
        if let Some(time) = time {
            self.on_lanes.add(time + VISIT, rounds);
        }
    }

    /// A call has stopped early, and at least that many rounds need scalar code.
    pub fn set_back(&mut self, rounds: u64) {
        self.owed = rounds << self.setbacks;
        self.setbacks = (self.setbacks + 1).min(MOST_SETBACKS);
    }

    /// A call has run to its end.
    #[inline]
    pub fn succeed(&mut self) {
        self.setbacks = self.setbacks.saturating_sub(1);
    }

    /// Whether lanes have lost again and again.
    pub fn has_given_up(&self) -> bool {
        self.setbacks == MOST_SETBACKS || (!self.prefers_lanes() && self.pause >= SETTLED_PAUSE)
    }

    /// Whether lanes have won so often that no more trials are needed.
    pub fn is_settled(&self, needs_trials: bool) -> bool {
        self.setbacks == 0 && self.owed == 0 && (!needs_trials || (self.prefers_lanes() && self.pause >= SETTLED_PAUSE))
    }

    pub fn prefers_lanes(&self) -> bool {
        self.lead >= 0.0
    }
}
