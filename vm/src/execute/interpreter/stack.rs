//! The stack of frames, and the way into script code from the machine's own.
//!
//! Frames hold slots whose addresses are in use, so the stack never moves: it grows by whole segments.

use std::cell::Cell;

use abreast_compiler::bytecode::Instruction;
use abreast_compiler::ir::{DispatchId, FuncId};
use smallvec::SmallVec;

use crate::control::{Cause, Limit};
use crate::execute::Operands;
use crate::execute::machine::Machine;
use crate::execute::tier::{CALL_HEAT, sample_heat};
use crate::memory::{Address, Allocator};
use crate::value::{Outcome, Typed};

/// The words in the first segment, beyond what the largest frame needs. Each further one has twice as many.
const FIRST_SEGMENT: usize = 1 << 10;
/// The most words in all of a thread's segments.
const LARGEST_STACK: usize = 1 << 27;
/// How much native stack must be left to enter the interpreter, and how much is added if there is less.
const NATIVE_MARGIN: usize = 192 << 10;
const NATIVE_SEGMENT: usize = 2 << 20;
/// Generated code makes no call with less native stack left than this, so the interpreter can still take over there.
pub const NATIVE_FLOOR: usize = NATIVE_MARGIN + (32 << 10);
/// How much must be left to enter generated code.
const NATIVE_ENTRY: usize = NATIVE_FLOOR + (16 << 10);
/// How much native stack generated code may use before the machine counts it.
#[cfg(feature = "native")]
pub const NATIVE_ROOM: usize = 256 << 10;

/// WebAssembly's own stack can be neither measured nor grown, so there the entries to the interpreter are counted.
const COUNTS_ENTRIES: bool = cfg!(target_family = "wasm");
const MOST_ENTRIES: u32 = 320;
thread_local!(static ENTRIES: Cell<u32> = const { Cell::new(0) });

#[derive(Default)]
pub struct Stack {
    segments: Vec<Vec<u64>>,
    /// How many segments hold frames.
    in_use: usize,
    /// The native stack that generated code has been found to use, in words.
    native_words: usize,
}

/// Where the stack is free from.
#[derive(Clone, Copy)]
pub enum Top {
    Bottom,
    /// After the frame that is at this instruction.
    Frame {
        instruction: Address,
        frame: Address,
    },
    /// Generated code is at what stands for this instruction, and has left the stack as it found it.
    #[cfg_attr(not(feature = "native"), expect(dead_code))]
    Native {
        instruction: u32,
        free_frame: Option<Address>,
    },
}

/// Gives the work enough native stack for generated code, and tells it how much that is.
#[cfg(feature = "native")]
#[inline]
pub fn with_native_stack<T>(work: impl FnOnce(usize) -> T) -> T {
    #[cold]
    #[inline(never)]
    fn on_new_segment<T>(work: impl FnOnce(usize) -> T) -> T {
        stacker::grow(NATIVE_SEGMENT, || work(stacker::remaining_stack().unwrap_or(NATIVE_ENTRY)))
    }
    match stacker::remaining_stack() {
        Some(left) if left >= NATIVE_ENTRY => work(left),
        _ => on_new_segment(work),
    }
}

/// Whether generated code can be entered without a new segment of native stack, which is too dear for each call.
pub(super) fn has_native_stack() -> bool {
    stacker::remaining_stack().is_some_and(|left| left >= NATIVE_ENTRY)
}

impl Stack {
    fn words(&self) -> usize {
        self.segments.iter().map(Vec::len).sum::<usize>() + self.native_words
    }

    /// Frees the segments, none of which is in use.
    pub fn shrink(&mut self, allocator: &mut Allocator) {
        self.free_from(0, allocator);
    }

    #[cold]
    fn free_from(&mut self, first: usize, allocator: &mut Allocator) {
        self.segments.drain(first..).for_each(|segment| allocator.refund(segment.len() as u64 * 8));
    }
}

impl Machine<'_> {
    /// The number of the instruction that has called out of script code.
    pub fn current_instruction(&self) -> Option<u32> {
        let instruction = match self.top {
            Top::Bottom => return None,
            Top::Frame { instruction, .. } => instruction,
            Top::Native { instruction, .. } => return Some(instruction),
        };
        let start = self.executable.program.bytecode.instructions.as_ptr().addr();
        Some(((instruction.pointer().addr() - start) / size_of::<Instruction>()) as u32)
    }

    /// The last address of the current segment at which any frame fits.
    fn last_frame(&mut self) -> Option<Address> {
        let (stack, largest) = (&mut self.own.stack, self.executable.program.bytecode.largest_frame as usize);
        let segment = stack.segments.get_mut(stack.in_use.checked_sub(1)?)?;
        let last = (segment.len() - largest) as u64 * 8;
        Some(Address::in_vector(segment).offset(last))
    }

    fn open_segment(&mut self) -> Outcome<Address> {
        let (stack, largest) = (&mut self.own.stack, self.executable.program.bytecode.largest_frame as usize);
        if stack.in_use == stack.segments.len() {
            let words = 2 * largest + (FIRST_SEGMENT << stack.in_use);
            if stack.words() + words > LARGEST_STACK {
                return Err(self.raise(Cause::Limit(Limit::CallDepth)));
            }
            if !self.own.store.allocator.charge(words as u64 * 8) {
                return Err(self.out_of_memory());
            }
            stack.segments.push(vec![0; words]);
        }
        stack.in_use += 1;
        Ok(Address::in_vector(&mut stack.segments[stack.in_use - 1]).offset(8))
    }

    /// Where the next frame would start, if there is one before it.
    pub fn free_frame(&self) -> Option<Address> {
        let bytecode = &self.executable.program.bytecode;
        match self.top {
            Top::Bottom => None,
            Top::Native { free_frame, .. } => free_frame,
            Top::Frame { frame, .. } => {
                let caller = bytecode.origins[self.current_instruction()? as usize].function;
                Some(frame.offset(u64::from(bytecode.functions[caller].registers + 1) * 8))
            }
        }
    }
}

#[expect(unsafe_op_in_unsafe_fn, reason = "each of these passes on the arguments that its caller vouches for")]
impl Machine<'_> {
    /// Runs a function, and gives its scalar result.
    ///
    /// # Safety
    /// The arguments must be what its typed code expects. The same goes for the other ways to call.
    #[inline]
    pub unsafe fn call(&mut self, function: FuncId, arguments: &[u64]) -> Outcome<u64> {
        match self.native_function(function, CALL_HEAT) {
            Some(entry) if self.depth_left > 0 => entry.run(self, self.depth_left, arguments),
            _ => self.call_interpreted(function, arguments),
        }
    }

    /// A call for which generated code has no room left. What it has used counts like the interpreter's own frames.
    #[cfg(feature = "native")]
    #[cold]
    pub unsafe fn call_deeper(&mut self, function: FuncId, arguments: &[u64]) -> Outcome<u64> {
        let admitted = match self.poll() {
            Ok(()) if self.own.stack.words() > LARGEST_STACK => Err(self.raise(Cause::Limit(Limit::CallDepth))),
            Ok(()) if !self.own.store.allocator.charge(NATIVE_ROOM as u64) => Err(self.out_of_memory()),
            polled => polled,
        };
        admitted.inspect_err(|_| self.drop_arguments(function, arguments))?;
        self.own.stack.native_words += NATIVE_ROOM / 8;
        let outcome = if has_native_stack() {
            self.call(function, arguments)
        } else {
            self.call_interpreted(function, arguments)
        };
        self.own.stack.native_words -= NATIVE_ROOM / 8;
        self.own.store.allocator.refund(NATIVE_ROOM as u64);
        outcome
    }

    unsafe fn call_interpreted(&mut self, function: FuncId, arguments: &[u64]) -> Outcome<u64> {
        let (top, in_use) = (self.top, self.own.stack.in_use);
        let frame = match self.free_frame().zip(self.last_frame()) {
            _ if self.depth_left == 0 && !self.is_silent => Err(self.raise(Cause::Limit(Limit::CallDepth))),
            _ if COUNTS_ENTRIES && ENTRIES.get() == MOST_ENTRIES => Err(self.raise(Cause::Limit(Limit::CallDepth))),
            Some((frame, last)) if frame <= last => Ok(frame),
            _ => self.open_segment(),
        };
        let frame = frame.inspect_err(|_| self.drop_arguments(function, arguments))?;
        (0..).zip(arguments).for_each(|(at, &word)| frame.offset(at * 8).write(word));
        let last = self.last_frame().unwrap_or(frame);
        let outer_entries = COUNTS_ENTRIES.then(|| ENTRIES.replace(ENTRIES.get() + 1));
        let outcome = stacker::maybe_grow(NATIVE_MARGIN, NATIVE_SEGMENT, || self.interpret(function, frame, last));
        outer_entries.into_iter().for_each(|entries| ENTRIES.set(entries));
        (self.top, self.own.stack.in_use) = (top, in_use);
        // A deep recursion gives its memory back. One spare segment stays, for calls that go to and fro over a border.
        if self.own.stack.segments.len() > in_use + 1 {
            self.own.stack.free_from(in_use + 1, &mut self.own.store.allocator);
        }
        outcome
    }

    /// A call at which a poll is due, or that is too deep, or that needs a new segment or another tier.
    #[cold]
    pub(in crate::execute) unsafe fn call_afresh(
        &mut self,
        function: FuncId,
        arguments: Operands<'_>,
        is_due: bool,
    ) -> Outcome<u64> {
        let arguments = SmallVec::<[u64; 8]>::from_slice(arguments.words());
        if is_due {
            self.poll().inspect_err(|_| self.drop_arguments(function, &arguments))?;
            let code = self.executable.program.bytecode.functions[function];
            // A call runs only some of its function's paths.
            self.native_function(function, sample_heat((code.end - code.start) as usize / 2));
        }
        self.call(function, &arguments)
    }

    /// Judges a call that a parallel body makes through a table.
    #[inline(never)]
    pub(in crate::execute) unsafe fn admit_or_drop(
        &mut self,
        table: DispatchId,
        function: FuncId,
        arguments: Operands<'_>,
    ) -> Outcome {
        self.admit_call(table, function, arguments).inspect_err(|_| self.drop_arguments(function, arguments.words()))
    }

    /// Drops what a function would have taken over, had it been entered.
    #[cold]
    unsafe fn drop_arguments(&mut self, function: FuncId, arguments: &[u64]) {
        let function = &self.executable.program.module.functions[function];
        let values = function.blocks[abreast_compiler::ir::Function::ENTRY].parameters.iter().zip(&function.parameters);
        for ((&value, _), &word) in
            values.zip(arguments).filter(|((_, parameter), _)| parameter.role == abreast_compiler::ir::Role::Owned)
        {
            self.values().drop_value(Address::from_word(word).typed(function.insts[value].ty));
        }
    }
}
