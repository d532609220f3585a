//! The vectorizer. It turns a counted loop, serial or parallel and at any level of its nest, into a *kernel*: vector
//! code that runs a *batch* of rounds at a time, one in each lane.
//!
//! A kernel only ever runs a loop forward. It never raises, and a batch happens either wholly or not at all. Where a
//! lane would raise, or would do something that lanes cannot, the kernel *bails out*, and the scalar loop goes on from
//! the start of that batch. So errors and partial writes need no second implementation, and the vectorizer is free to
//! assume whatever it can check, such as that an int is small. When an assumption fails, it is asked again.
//!
//! At load, [`gate`] only puts a call before each loop that might qualify. The rest happens when a loop gets hot:
//!
//! | | |
//! |---|---|
//! | `round` | cuts one round out of the function, and gives its control flow a regular shape |
//! | `analysis` | finds what differs between lanes, what passes from round to round, and what may overlap |
//! | `emit` | writes the [vector IR](code) |
//! | `choice` | picks the level of a nest and the shape of a batch, by their costs |

mod analysis;
mod assumptions;
mod builder;
mod choice;
pub mod code;
mod cost;
mod emit;
mod gate;
mod obstacle;
mod print;
mod prune;
mod round;
mod verify;
pub mod workspace;

use std::sync::Arc;

pub use self::assumptions::Assumptions;
pub use self::choice::{LONG_LOOP, Target, vectorize};
pub use self::gate::{Survey, gate};
pub use self::obstacle::{Cause, Obstacle};

use self::code::{Code, Width};
use crate::id::ids;
use crate::ir::{FuncId, Function, Site, Value};
use crate::loops::Counted;
use crate::region::RegionId;

ids! {
    KernelId "kernel";
}

/// The most rounds that one call of a kernel may run.
pub const MOST_ROUNDS: u64 = 1 << 20;
/// A round that takes more steps runs as a scalar. This keeps the lanes that count them narrow.
pub const MOST_STEPS_OF_A_ROUND: u64 = (1 << 24) - 1;

/// A loop that may run on lanes.
///
/// The scalar code hands it *words*: the bound, then the header's parameters, then the inputs.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub function: FuncId,
    /// The function as it was before it got its gates.
    source: Arc<Function>,
    pub counted: Counted,
    pub counter_word: usize,
    /// What the loop uses of the function around it.
    inputs: Vec<Value>,
    /// If the rounds are the elements or the chunks of a parallel statement, and so independent of each other.
    pub region: Option<RegionId>,
    /// The rounds are the elements of a parallel statement.
    pub runs_elements: bool,
    takes_steps: bool,
    /// The kernels of the loops inside this one, each with its part of the weight, and the places of all those loops.
    pub inner: Vec<(KernelId, u64)>,
    pub inner_sites: Vec<Site>,
    /// A guess at how many instructions a round runs.
    pub weight: u64,
    /// How many rounds it has, if that is a constant.
    pub rounds: Option<u64>,
    pub site: Site,
}

#[derive(Clone, Copy)]
pub struct StepWords {
    /// The most steps that one round may take.
    pub share: usize,
    /// The kernel adds those that its rounds have taken.
    pub total: usize,
}

impl Kernel {
    pub const BOUND_WORD: usize = 0;

    /// The value that each word holds.
    fn words(&self) -> impl Iterator<Item = Value> {
        let parameters = &self.source.blocks[self.counted.header].parameters;
        [self.counted.bound].into_iter().chain(parameters.iter().chain(&self.inputs).copied())
    }

    pub fn word_count(&self) -> usize {
        self.step_words().map_or_else(|| self.words().count(), |words| words.total + 1)
    }

    /// If the rounds take steps, the machine adds these two words to those of the scalar code.
    pub fn step_words(&self) -> Option<StepWords> {
        let share = self.takes_steps.then(|| self.words().count())?;
        Some(StepWords { share, total: share + 1 })
    }
}

/// A kernel's code for some assumptions, and what the machine must know to run it.
#[derive(Clone, Debug)]
pub struct Plan {
    pub code: Code,
    /// It runs after the code, however that has stopped, and brings the words and the totals up to date.
    pub epilogue: Code,
    /// The lanes in which it computes wherever the ints are small enough.
    pub narrowest: Width,
    /// The size of the registers that its batches are shaped for, which is at most the target's.
    pub register_bytes: u32,
    /// What each exit of the code means.
    pub reasons: Vec<Reason>,
    pub workspace_size: u32,
    /// It stores before its batch is sure to end, and logs what was there.
    pub has_log: bool,
    pub has_inner_loops: bool,
    /// Estimates for one round, on lanes and on scalar code, in cycles.
    pub cost: f32,
    pub scalar_cost: f32,
    /// What still runs on scalar code: the batches that reach some place, or an operation for each lane.
    pub remarks: Vec<Obstacle>,
}

/// Why a kernel has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Finished,
    /// Its batches have all ended, but it has run fewer than it was asked to: the next one has a round that leaves a
    /// row or an array.
    CutShort,
    /// The machine told it to.
    Polled,
    /// One of its words lies outside what was assumed.
    Word,
    /// The int that an instruction gives is larger than was assumed.
    Size(Site),
    /// An instruction's check was made for all lanes, or for all rounds, though not all of them might reach it.
    Eager(Site),
    /// The arrays that an instruction gives differ in length.
    Ragged(Site),
    LogIsFull,
    /// A round needs scalar code.
    Round,
}
