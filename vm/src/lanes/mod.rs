//! Runs lane code: a batch of elements at a time, on the widest vectors that the processor has. That needs no
//! generated code, though `compiled` makes some where it can.
//!
//! A batch is up to eight *chunks* of 32 lanes. An instruction skips the chunks that have no active lane, and does all of
//! each other one in straight-line code.

mod access;
mod batch;
#[cfg_attr(not(all(feature = "native", target_arch = "x86_64")), path = "uncompiled.rs")]
mod compiled;
mod cpu;
mod kernels;
mod registers;
mod scalars;

use abreast_compiler::vectorize::{Input, LaneCode};

pub use self::compiled::Compiled;
pub use self::cpu::Vectors;

use self::access::Log;
use self::batch::Batch;
use self::registers::{LaneSet, Registers, Storage};
use crate::heap::Block;
use crate::machine::Machine;

pub const CHUNK: usize = 32;
const CHUNKS: usize = 8;
/// How many columns of a full batch fit the nearest cache, beside the elements.
const CACHED_COLUMNS: u16 = 12;

/// A lane would raise, or the batch has gone on for too long.
struct Bail;

/// What a thread keeps from one batch to the next.
#[derive(Default)]
pub struct Workspace {
    storage: Storage,
    waiting: Vec<LaneSet>,
    log: Log,
    frame: compiled::Frame,
    /// How many instructions have run since the last poll.
    spent: usize,
}

/// How many elements are best run together.
pub fn width(code: &LaneCode) -> u64 {
    (if code.columns <= CACHED_COLUMNS { CHUNKS } else { CHUNKS / 2 } * CHUNK) as u64
}

impl Machine<'_> {
    /// Runs elements from `parameters[0]` up to `parameters[1]`, which are a task's. Gives the first position that has
    /// not run, because its batch bailed out or the task must stop.
    pub fn run_on_lanes(&mut self, code: &LaneCode, compiled: Option<&Compiled>, parameters: &[u64]) -> u64 {
        let mut workspace = self.own.lanes.take().unwrap_or_default();
        let Workspace { storage, waiting, log, frame, spent } = &mut *workspace;
        let registers = Registers::new(storage, code);
        for &(register, input) in &code.inputs {
            let word = match input {
                Input::Constant(word) => word,
                Input::Parameter(number) => parameters[number],
                Input::Global(global) => self.global(global).address.to_word(),
                Input::Text(text) => self.executable.texts[text].block().to_word(),
                Input::Empty => Block::empty().to_word(),
                Input::StreamKey => self.first_generator().map_or(0, |(_, key)| key),
                Input::Generator => self.first_generator().map_or(0, |(address, _)| address.to_word()),
            };
            registers.set_scalar(register, word);
        }
        let (vectors, mut start, end) = (self.shared.settings.vectors, parameters[0], parameters[1]);
        let mut batch = Batch { machine: self, code, registers, waiting, log, spent };
        // What the machine code leaves, be it a last few elements or operands that it doubts, is interpreted.
        let (mut stretch, mut is_ready) = (width(code), false);
        while start < end {
            start = compiled.map_or(start, |compiled| compiled.run(&mut batch, frame, start..end));
            let stop = if compiled.is_some() { end.min(start.saturating_add(stretch)) } else { end };
            if start < stop && !std::mem::replace(&mut is_ready, true) {
                code.inputs.iter().for_each(|input| registers.splat(input.0));
                batch.waiting.clear();
                batch.waiting.resize(code.masks.into(), LaneSet::NONE);
            }
            if start < stop {
                start = vectors.run(&mut batch, start..stop);
            }
            if start < stop {
                break;
            }
            stretch = stretch.saturating_mul(2);
        }
        self.own.lanes = Some(workspace);
        start
    }
}
