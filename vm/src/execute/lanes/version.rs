//! A kernel's code for one set of assumptions, and one call of it.

use abreast_compiler::program::Program;
use abreast_compiler::vector::workspace::{DONE, LOG_END, LOG_LIMIT, LOG_START, ROUNDS, WORDS, ZEROS, ZEROS_SIZE};
use abreast_compiler::vector::{Assumptions, Cause, KernelId, MOST_ROUNDS, Plan, Reason, Target};

use super::interpreter::{self, Column};
use super::{CYCLES_BETWEEN_POLLS, Compiled, Entry, Poll};
use crate::execute::Settings;
use crate::memory::Address;

static ALL_ZEROS: [u8; ZEROS_SIZE as usize] = [0; _];
const CYCLES_OF_A_TRIAL: f32 = 40_000.0;
/// The sizes of the log, in words.
const FIRST_LOG: usize = 1 << 12;
const LARGEST_LOG: usize = 1 << 19;
/// Inner loops that fill more than this are not short.
const SHORT_LOOPS_LOG: usize = 1 << 14;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u64; 8]);

/// What a thread keeps from one call of a kernel to the next.
#[derive(Default)]
pub struct Workspace {
    lines: Vec<CacheLine>,
    log: Vec<u64>,
    columns: Vec<Column>,
}

impl Workspace {
    /// Has there be room for some bytes, and gives their address.
    #[inline]
    fn reserve(&mut self, size: usize) -> *mut u8 {
        if self.lines.len() * size_of::<CacheLine>() < size {
            self.lines.resize(size.div_ceil(size_of::<CacheLine>()), CacheLine([0; 8]));
            self.set(ZEROS, ALL_ZEROS.as_ptr().expose_provenance() as u64);
        }
        self.lines.as_mut_ptr().cast()
    }

    #[inline]
    fn get(&self, offset: i32) -> u64 {
        self.lines[offset as usize / 64].0[offset as usize % 64 / 8]
    }

    #[inline]
    pub fn set(&mut self, offset: i32, word: u64) {
        self.lines[offset as usize / 64].0[offset as usize % 64 / 8] = word;
    }

    /// Tells whether a version could be given more of a log.
    pub fn grow_log(&mut self, version: &Version) -> bool {
        let may_grow = self.log.len() < version.largest_log;
        if may_grow {
            self.log.resize((4 * self.log.len()).clamp(FIRST_LOG, LARGEST_LOG), 0);
        }
        may_grow
    }
}

pub struct Version {
    pub plan: Plan,
    pub is_sure_win: bool,
    /// How many rounds take about as long as may pass between polls, and as one side of a trial should.
    pub rounds_between_polls: u64,
    pub trial_rounds: u64,
    /// The gate turns away a loop with fewer rounds.
    pub least_rounds: u64,
    compiled: Option<Compiled>,
    workspace_size: usize,
    largest_log: usize,
}

impl Version {
    /// Fails if the loop is better left scalar.
    pub fn new(
        program: &Program,
        kernel: KernelId,
        assumptions: &Assumptions,
        settings: &Settings,
    ) -> Result<Self, Cause> {
        let target = settings.target();
        let plan_for = |target| program.vectorize(kernel, assumptions, target).map_err(|obstacle| obstacle.cause);
        let mut plan = plan_for(target)?;
        let mut compiled = None;
        if target != Target::Interpreter {
            compiled = Compiled::new(&plan, settings.vectors);
            if compiled.is_none() {
                plan = plan_for(Target::Interpreter)?;
            }
        }
        let workspace_size = compiled.as_ref().map_or(plan.workspace_size as usize, Compiled::workspace_size);
        let rounds_in =
            |cycles: f32| ((cycles / plan.cost) as u64).clamp(1, MOST_ROUNDS).next_multiple_of(plan.code.lanes.into());
        let (rounds_between_polls, trial_rounds) = (rounds_in(CYCLES_BETWEEN_POLLS), rounds_in(CYCLES_OF_A_TRIAL));
        let is_sure_win = compiled.is_some() && plan.is_sure_win();
        // A task may be a single batch, and a trial must still be able to time scalar code on it.
        let least_rounds = if program.loops.kernels[kernel].region.is_some() { 1 } else { plan.least_rounds() };
        let largest_log = if assumptions.short_loops.is_empty() { LARGEST_LOG } else { SHORT_LOOPS_LOG };
        Ok(Self {
            plan,
            is_sure_win,
            rounds_between_polls,
            trial_rounds,
            least_rounds,
            compiled,
            workspace_size,
            largest_log,
        })
    }

    pub fn lanes(&self) -> u64 {
        self.plan.code.lanes.into()
    }

    #[inline]
    pub fn prepare(&self, workspace: &mut Workspace) -> *mut u8 {
        workspace.reserve(self.workspace_size)
    }

    /// The code, if it needs nothing of the machine but its words.
    pub fn entry(&self) -> Option<Entry> {
        self.compiled.as_ref().filter(|_| !self.plan.has_inner_loops && !self.plan.has_log)?.entry()
    }

    /// Runs at most that many rounds, which are at least a batch, and brings the words up to date. Gives how many ran.
    ///
    /// # Safety
    /// `words` must be those that the kernel's gate has filled in, and the workspace must have the machine's part.
    #[inline]
    pub unsafe fn run(
        &self,
        workspace: &mut Workspace,
        words: Address,
        rounds: u64,
        poll: &mut Poll<'_>,
    ) -> (u64, Reason) {
        workspace.set(WORDS, words.to_word());
        workspace.set(ROUNDS, rounds);
        if self.plan.has_log {
            let start = workspace.log.as_mut_ptr().expose_provenance() as u64;
            let room = workspace.log.len().min(self.largest_log).saturating_sub(self.log_entry_size());
            [(LOG_START, start), (LOG_END, start), (LOG_LIMIT, start + 8 * room as u64)]
                .into_iter()
                .for_each(|(at, word)| workspace.set(at, word));
        }
        let memory = workspace.reserve(self.workspace_size);
        // SAFETY: the code is a translation of typed IR, whose inputs the words are, and checks all else that it relies
        // on. It was generated only for instructions that the processor has.
        let exit = unsafe {
            match &self.compiled {
                Some(compiled) => compiled.run(memory, poll),
                None => {
                    let exit = interpreter::run(&self.plan.code, &mut workspace.columns, memory, poll);
                    interpreter::run(&self.plan.epilogue, &mut workspace.columns, memory, poll);
                    exit
                }
            }
        };
        let reason = self.plan.reasons[exit as usize];
        if self.plan.has_log && !matches!(reason, Reason::Finished | Reason::CutShort) {
            self.undo(workspace);
        }
        (workspace.get(DONE), reason)
    }

    fn log_entry_size(&self) -> usize {
        2 * self.plan.code.lanes as usize + 1
    }

    #[cold]
    fn undo(&self, workspace: &Workspace) {
        let (length, lanes) = ((workspace.get(LOG_END) - workspace.get(LOG_START)) as usize / 8, self.lanes() as usize);
        for entry in workspace.log[..length].chunks_exact(self.log_entry_size()).rev() {
            for (&address, &old) in entry[..lanes].iter().zip(&entry[lanes..]) {
                // SAFETY: the code has just stored that many bytes there.
                unsafe { interpreter::write(entry[2 * lanes] as u32, address, old) };
            }
        }
    }
}
