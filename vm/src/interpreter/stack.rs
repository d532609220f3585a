//! The stack of frames, and the way into script code from the machine's own.
//!
//! Frames hold slots whose addresses are in use, so the stack never moves: it grows by whole segments.

use abreast_compiler::bytecode::Instruction;
use abreast_compiler::ir::FuncId;

use crate::error::{Cause, Limit, Outcome};
use crate::heap::{Address, Allocator};
use crate::machine::Machine;

/// The words in the first segment, beyond what the largest frame needs. Each further one has twice as many.
const FIRST_SEGMENT: usize = 1 << 10;
/// The most words in all of a thread's segments.
const LARGEST_STACK: usize = 1 << 27;
/// How much native stack must be left to enter the interpreter, and how much is added if there is less.
const NATIVE_MARGIN: usize = 192 << 10;
const NATIVE_SEGMENT: usize = 2 << 20;

#[derive(Default)]
pub struct Stack {
    segments: Vec<Vec<u64>>,
    /// How many segments hold frames.
    in_use: usize,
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
}

impl Stack {
    /// Frees the segments, none of which is in use.
    pub fn shrink(&mut self, allocator: &mut Allocator) {
        self.segments.drain(..).for_each(|segment| allocator.refund(segment.len() as u64 * 8));
    }
}

impl Machine<'_> {
    /// The number of the instruction that has called out of the interpreter.
    pub fn current_instruction(&self) -> Option<u32> {
        let Top::Frame { instruction, .. } = self.top else { return None };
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
            if stack.segments.iter().map(Vec::len).sum::<usize>() + words > LARGEST_STACK {
                return Err(self.raise(Cause::Limit(Limit::CallDepth)));
            }
            if !self.own.allocator.charge(words as u64 * 8) {
                return Err(self.out_of_memory());
            }
            stack.segments.push(vec![0; words]);
        }
        stack.in_use += 1;
        Ok(Address::in_vector(&mut stack.segments[stack.in_use - 1]).offset(8))
    }

    /// Runs a function, and gives its scalar result. The arguments are what its typed code expects.
    pub fn call(&mut self, function: FuncId, arguments: &[u64]) -> Outcome<u64> {
        let bytecode = &self.executable.program.bytecode;
        let after_caller = match (self.top, self.current_instruction()) {
            (Top::Frame { frame, .. }, Some(at)) => Some(
                frame.offset(u64::from(bytecode.functions[bytecode.origins[at as usize].function].registers + 1) * 8),
            ),
            _ => None,
        };
        let (top, in_use) = (self.top, self.own.stack.in_use);
        let frame = match after_caller.zip(self.last_frame()) {
            _ if self.depth_left == 0 && !self.is_silent => Err(self.raise(Cause::Limit(Limit::CallDepth))),
            Some((frame, last)) if frame <= last => Ok(frame),
            _ => self.open_segment(),
        };
        let frame = frame.inspect_err(|_| self.drop_arguments(function, arguments))?;
        (0..).zip(arguments).for_each(|(at, &word)| frame.offset(at * 8).write(word));
        let last = self.last_frame().unwrap_or(frame);
        let outcome = stacker::maybe_grow(NATIVE_MARGIN, NATIVE_SEGMENT, || self.interpret(function, frame, last));
        (self.top, self.own.stack.in_use) = (top, in_use);
        outcome
    }
}
