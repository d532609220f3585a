//! Which tier runs a function or a loop, and when that changes.
//!
//! All code starts in the interpreter, whose polls double as samples: each warms the function or the loop that it finds
//! running. What gets hot is compiled on a thread of its own while the script goes on, and is entered at its next call
//! or round. Since the tiers agree to the bit, no script can tell. Machine code belongs to the program, so all the
//! scripts that were started from it share the work.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::id::Table;
use abreast_compiler::ir::FuncId;
use abreast_compiler::program::Program;
use parking_lot::Mutex;

use crate::execute::executable::Executable;
use crate::execute::lanes::Vectors;
use crate::execute::machine::Machine;
use crate::execute::native::{Compiler, Entry};

/// The heat of a call from outside the interpreter, of a sample, and of code that is worth compiling: about half a
/// millisecond of interpreting.
pub const CALL_HEAT: u32 = 1;
const SAMPLE_HEAT: u32 = 32;
const HOT: u32 = 64 * SAMPLE_HEAT;
/// How many times as fast code gets hot under stress.
const STRESS_FACTOR: u32 = 16;
const COMPILER_STACK: usize = 16 << 20;

/// Samples come after so many rounds or calls. So one that finds long code running stands for more time.
pub fn sample_heat(instructions: usize) -> u32 {
    const USUAL_LENGTH: usize = 10;
    SAMPLE_HEAT * (instructions / USUAL_LENGTH).clamp(1, 8) as u32
}

/// Which code runs a script. All give the same results, to the bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// Scalar bytecode only.
    Interpreter,
    /// Bytecode, with vector lanes for every parallel body that can use them.
    Lanes,
    /// Machine code, compiled before it first runs, and no lanes. Where there can be none, bytecode.
    Native,
    /// Whatever is fastest.
    #[default]
    Auto,
}

/// What can be compiled and entered.
#[derive(Clone, Copy)]
pub enum Unit {
    Function(FuncId),
    /// The rest of a call, from one of the bytecode's loop starts.
    Loop(usize),
}

#[derive(Default)]
struct Candidate {
    heat: AtomicU32,
    entry: OnceLock<Entry>,
}

/// A unit that has become hot, when so many others had been compiled.
#[derive(Clone, Copy)]
struct Request {
    unit: Unit,
    compiled_before: u32,
}

#[derive(Default)]
struct Queue {
    requests: VecDeque<Request>,
    has_thread: bool,
}

#[derive(Default)]
struct Backend {
    compiler: Option<Compiler>,
    /// No more can be compiled. What has been stays in use.
    is_spent: bool,
}

/// A program's machine code, and how near the rest is to becoming that.
pub struct NativeCode {
    functions: Table<FuncId, Candidate>,
    loops: Vec<Candidate>,
    queue: Mutex<Queue>,
    backend: Mutex<Backend>,
    compiled: AtomicU32,
}

impl NativeCode {
    pub fn new(program: &Program) -> Self {
        Self {
            functions: program.module.functions.iter().map(|_| Candidate::default()).collect(),
            loops: program.bytecode.loop_starts.iter().map(|_| Candidate::default()).collect(),
            queue: Mutex::default(),
            backend: Mutex::default(),
            compiled: AtomicU32::new(0),
        }
    }

    fn candidate(&self, unit: Unit) -> &Candidate {
        match unit {
            Unit::Function(function) => &self.functions[function],
            Unit::Loop(number) => &self.loops[number],
        }
    }

    #[inline(always)]
    pub fn has(&self, function: FuncId) -> bool {
        self.functions[function].entry.get().is_some()
    }
}

impl Executable {
    fn compile(&self, Request { unit, compiled_before }: Request, vectors: Vectors) {
        let backend = &mut *self.native.backend.lock();
        // A loop that has had to wait may be over, or in code that has been compiled meanwhile. It must get hot again.
        if matches!(unit, Unit::Loop(_)) && self.native.compiled.load(Relaxed) != compiled_before {
            return self.native.candidate(unit).heat.store(0, Relaxed);
        }
        // It counts as spent meanwhile, so that a compiler that panics is never used again.
        if self.native.candidate(unit).entry.get().is_some() || std::mem::replace(&mut backend.is_spent, true) {
            return;
        }
        backend.compiler = backend.compiler.take().or_else(|| Compiler::new(self, vectors));
        // A fault in the code generator costs speed, and nothing else. Tests want to know of it.
        let attempt = catch_unwind(AssertUnwindSafe(|| backend.compiler.as_mut()?.compile(self, unit)));
        debug_assert!(attempt.is_ok(), "the code generator panicked");
        if let Ok(Some(made)) = attempt {
            made.into_iter().for_each(|(unit, entry)| _ = self.native.candidate(unit).entry.set(entry));
            backend.is_spent = false;
            self.native.compiled.fetch_add(1, Relaxed);
        }
    }

    /// Takes the next unit that waits, or records that the compiling thread ends.
    fn next_request(&self) -> Option<Request> {
        let mut queue = self.native.queue.lock();
        queue.has_thread = !queue.requests.is_empty();
        queue.requests.pop_front()
    }
}

impl Machine<'_> {
    #[inline]
    pub fn uses_native(&self) -> bool {
        Compiler::IS_BUILT_IN && matches!(self.shared.settings.tier, Tier::Native | Tier::Auto)
    }

    /// Under stress a script changes tiers early and at points that repeat, since it waits for the compiler.
    fn is_stressed(&self) -> bool {
        self.shared.settings.pool.is_stressed()
    }

    /// How many rounds and calls the interpreter may run before its next poll. It varies, so that samples cannot fall
    /// into step with a loop.
    #[inline]
    pub fn sampling_interval(&mut self) -> i32 {
        const GOLDEN: u32 = 0x9E37_79B9;
        self.own.sampling_phase = self.own.sampling_phase.wrapping_add(GOLDEN);
        let jitter = (self.own.sampling_phase >> 22) as i32;
        if self.is_stressed() { 1 + jitter / 128 } else { 512 + jitter }
    }

    /// Warms a function, and gives its machine code if it has some.
    #[inline]
    pub fn native_function(&self, function: FuncId, heat: u32) -> Option<Entry> {
        if self.uses_native() { self.warm(Unit::Function(function), heat) } else { None }
    }

    /// Takes a sample at an instruction that the interpreter jumps back to, and gives the code that goes on from there.
    pub fn native_loop(&self, instruction: u32, heat: u32) -> Option<Entry> {
        let program = &self.executable.program;
        let number = program.bytecode.loop_start_at(instruction).filter(|_| self.uses_native())?;
        // Most functions are soon called again. Only a loop that outlasts that needs an entry of its own.
        let function = program.bytecode.origins[instruction as usize].function;
        if function != program.module.main {
            self.warm(Unit::Function(function), heat)?;
        }
        self.warm(Unit::Loop(number), heat)
    }

    #[inline]
    fn warm(&self, unit: Unit, heat: u32) -> Option<Entry> {
        let candidate = self.executable.native.candidate(unit);
        if candidate.entry.get().is_none() {
            self.add_heat(unit, heat);
        }
        candidate.entry.get().copied()
    }

    fn add_heat(&self, unit: Unit, heat: u32) {
        let (is_eager, is_stressed) = (self.shared.settings.tier == Tier::Native, self.is_stressed());
        let heat = if is_eager { HOT } else { heat * if is_stressed { STRESS_FACTOR } else { 1 } };
        let total = &self.executable.native.candidate(unit).heat;
        let before = total.fetch_update(Relaxed, Relaxed, |total| (total < HOT).then_some(total + heat));
        let request = Request { unit, compiled_before: self.executable.native.compiled.load(Relaxed) };
        match before {
            Ok(before) if before + heat < HOT => {}
            // In a parallel loop no core is idle, so a thread of its own would only have to wait its turn.
            Ok(_) if is_eager || is_stressed || self.task.is_some() => {
                stacker::grow(COMPILER_STACK, || self.executable.compile(request, self.shared.settings.vectors))
            }
            Ok(_) => self.compile_meanwhile(request),
            // Another thread is at it.
            Err(_) if is_eager => drop(self.executable.native.backend.lock()),
            Err(_) => {}
        }
    }

    fn compile_meanwhile(&self, request: Request) {
        let mut queue = self.executable.native.queue.lock();
        queue.requests.push_back(request);
        if !queue.has_thread {
            // The thread keeps the program only while it compiles one unit.
            let executable = std::sync::Arc::downgrade(&self.shared.executable);
            let vectors = self.shared.settings.vectors;
            let work = move || {
                while let Some(executable) = executable.upgrade()
                    && let Some(request) = executable.next_request()
                {
                    executable.compile(request, vectors);
                }
            };
            let thread = std::thread::Builder::new().name("abreast-compiler".into()).stack_size(COMPILER_STACK);
            queue.has_thread = thread.spawn(work).is_ok();
        }
    }
}
