//! The way into generated code, and the memory through which that talks to the machine.
//!
//! Each entry makes one context, whose address stays in a reserved register for as long as the code runs.

use std::any::Any;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

use super::runtime_call::RuntimeCall;
use crate::execute::interpreter::{NATIVE_FLOOR, NATIVE_ROOM, with_native_stack};
use crate::execute::lanes::Shortcut;
use crate::execute::machine::Machine;
use crate::memory::{Address, Allocator, Counting, offsets};
use crate::value::{Outcome, ParallelRules, Stop};

/// How many loop rounds and calls pass between polls.
pub const FUEL: i64 = 4096;
/// Stands for the fuel while an error is on its way up.
pub const RAISED: i64 = -1;
/// The most operands that a runtime call or a call can have.
pub const MOST_OPERANDS: usize = 64;

#[repr(C)]
pub struct Context<'m> {
    /// The most fuel that the code may keep after a runtime call, or [`RAISED`].
    pub fuel: i64,
    pub depth_left: u64,
    /// No call is made with the stack pointer below this.
    pub stack_floor: usize,
    pub globals: Address,
    /// A count above this can go up, or down to just above it, with plain instructions.
    pub plain_counts_above: i64,
    pub is_in_task: u64,
    pub allocator: *mut Allocator,
    /// What a new object is stamped with.
    pub stamp: u64,
    pub shortcuts: *const Shortcut,
    /// The task's position, and its flag that something must be raised before the next element.
    pub position: *mut u64,
    pub is_interrupted: *const bool,
    /// The word from which a profiler's alarm goes off. Only code that has checkpoints reads it.
    pub alarm: Option<NonNull<AtomicU64>>,
    /// What a call that saves all registers is to do.
    pub runtime_call: *const RuntimeCall,
    pub machine: *mut Machine<'m>,
    /// Where the interpreter's stack is free from.
    pub free_frame: Option<Address>,
    /// A panic that a runtime call met. It goes on once the generated code has returned.
    pub panic: Option<Box<dyn Any + Send>>,
    /// A runtime call's operands. Its result, and at last the entry's, takes the place of the first.
    pub words: [MaybeUninit<u64>; MOST_OPERANDS],
}

/// Calls `code` with the arguments in `words`, and gives the fuel that is left.
type Trampoline = unsafe extern "C" fn(context: *mut Context<'_>, code: usize, words: *const u64) -> i64;

/// A compiled function, or a function compiled from one of its loops on.
#[derive(Clone, Copy)]
pub struct Entry {
    trampoline: Trampoline,
    code: usize,
}

impl Entry {
    /// # Safety
    /// Both must be finished code that outlives the entry, and the trampoline must be the one for the code's signature.
    pub(super) unsafe fn new(trampoline: *const u8, code: *const u8) -> Self {
        // SAFETY: by the caller's claim this is a function of that type.
        Self { trampoline: unsafe { std::mem::transmute::<*const u8, Trampoline>(trampoline) }, code: code.addr() }
    }

    /// # Safety
    /// The arguments must be what the function's typed code expects, or for a loop, the address of the interpreter's frame.
    #[inline]
    pub unsafe fn run(self, machine: &mut Machine<'_>, depth_left: u32, arguments: &[u64]) -> Outcome<u64> {
        let before = (machine.top, machine.depth_left);
        let outcome = with_native_stack(
            #[inline(always)]
            // SAFETY: the caller vouches for the arguments.
            |left| unsafe { self.run_here(machine, depth_left, arguments, left) },
        );
        (machine.top, machine.depth_left) = before;
        outcome
    }

    #[inline(always)]
    unsafe fn run_here(
        self,
        machine: &mut Machine<'_>,
        depth_left: u32,
        arguments: &[u64],
        stack: usize,
    ) -> Outcome<u64> {
        let mut no_position = 0;
        let is_watched = machine.executable.shapes.deaths_are_visible && machine.task.is_some();
        let (position, is_interrupted) = match &mut machine.task {
            Some(task) => (&raw mut task.position, &raw const task.is_interrupted),
            None => (&raw mut no_position, std::ptr::from_ref(&false)),
        };
        let mut context = Context {
            fuel: FUEL,
            depth_left: depth_left.into(),
            stack_floor: (&raw const no_position).addr() - stack.saturating_sub(NATIVE_FLOOR).min(NATIVE_ROOM),
            globals: machine.globals,
            plain_counts_above: if machine.own.store.counting() == Counting::Plain && !is_watched {
                0
            } else {
                i64::MAX
            },
            is_in_task: machine.task.is_some().into(),
            allocator: &raw mut machine.own.store.allocator,
            stamp: offsets::stamp(machine.entered_at()),
            shortcuts: machine.own.shortcuts.first(),
            position,
            is_interrupted,
            alarm: machine.own.recorder.as_ref().map(|recorder| NonNull::from(&recorder.alarm.goes_off_from)),
            runtime_call: std::ptr::null(),
            free_frame: machine.free_frame(),
            machine,
            panic: None,
            words: [const { MaybeUninit::uninit() }; _],
        };
        // SAFETY: the code is a translation of typed IR, which these arguments suit, and lives as long as the machine's
        // executable. All that the context points to outlives the call, and no runtime call unwinds.
        let fuel = unsafe { (self.trampoline)(&raw mut context, self.code, arguments.as_ptr()) };
        if let Some(panic) = context.panic.take() {
            std::panic::resume_unwind(panic);
        }
        // SAFETY: the trampoline has stored the result.
        if fuel == RAISED { Err(Stop) } else { Ok(unsafe { context.words[0].assume_init() }) }
    }
}
