//! What generated code leaves to the machine. A runtime call does all of one instruction, so a fast path may give up at any
//! point before its first store, and no rule is written a second time.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use abreast_compiler::ir::{DispatchId, FuncId, Op, Primitive};
use abreast_compiler::types::TypeId;

use super::context::{Context, FUEL, RAISED};
use crate::control::{Cause, Raised};
use crate::execute::Operands;
use crate::execute::interpreter::Top;
use crate::execute::machine::Machine;
use crate::value::{Outcome, Stop, Typed};

/// The fuel that a runtime call counts as.
const COST: i64 = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Work {
    Perform(Op),
    /// Makes a call that the callee's own code has turned down: it is too deep, a poll is due, or the stack is used up.
    Enter(FuncId),
    /// Adds a call that has raised to the trace.
    Trace,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RuntimeCall {
    pub work: Work,
    pub ty: TypeId,
    pub operand_count: u32,
    /// An instruction of the bytecode that was written at the same place, by which traces and stats know it.
    pub instruction: u32,
}

pub type Server = for<'m> unsafe extern "C" fn(*mut Context<'m>, *const RuntimeCall);

/// The server for some work. Those for the most frequent kinds are compiled with their kind known, and do nothing else.
pub fn server(work: Work) -> Server {
    use Primitive::*;
    macro_rules! servers {
        ($($kind:pat),*) => {
            match work {
                $(Work::Perform($kind) => {
                    unsafe extern "C" fn special(context: *mut Context<'_>, call: *const RuntimeCall) {
                        let work = |machine: &mut Machine<'_>, call: &RuntimeCall, operands: Operands<'_>, _| match call.work {
                            // SAFETY: the operands are the instruction's.
                            Work::Perform(op @ $kind) => unsafe { machine.perform(op, call.ty, operands) },
                            _ => unreachable!("a server is sent only its own kind of runtime call"),
                        };
                        // SAFETY: the caller's claim is that of `serve`.
                        unsafe { run(context, call, work) }
                    }
                    special
                })*
                _ => serve,
            }
        };
    }
    servers!(
        Op::Host(_),
        Op::Copy,
        Op::Drop,
        Op::Stream,
        Op::Release,
        Op::RetainVar,
        Op::ReleaseVar,
        Op::Unshare,
        Op::Parallel(_),
        Op::Primitive(Append),
        Op::Primitive(Claim),
        Op::Primitive(CloseLease),
        Op::Primitive(CountParts),
        Op::Primitive(DynamicIndex),
        Op::Primitive(Enter),
        Op::Primitive(Equal),
        Op::Primitive(Erase),
        Op::Primitive(Fill),
        Op::Primitive(Format),
        Op::Primitive(Lend),
        Op::Primitive(LookupWord),
        Op::Primitive(LoosenLease),
        Op::Primitive(OpenLease),
        Op::Primitive(PinBlock),
        Op::Primitive(FindWord),
        Op::Primitive(Push),
        Op::Primitive(Reserve),
        Op::Primitive(RunLanes),
        Op::Primitive(Track),
        Op::Primitive(Truncate),
        Op::Dispatch(_)
    )
}

/// Runs a runtime call, and leaves its result and the fuel in the context.
///
/// # Safety
/// The context must be that of the calling code, and hold the operands that typed code computed for the runtime call.
pub unsafe extern "C" fn serve(context: *mut Context<'_>, call: *const RuntimeCall) {
    // SAFETY: the caller vouches for both, and so for the operands.
    unsafe {
        run(context, call, |machine, call, operands, stack_floor| match call.work {
            Work::Perform(op) => machine.perform(op, call.ty, operands),
            Work::Enter(function) if (&raw const operands).addr() < stack_floor => {
                machine.call_deeper(function, operands.words())
            }
            Work::Enter(function) => machine.call_afresh(function, operands, true),
            Work::Trace => Err(Stop),
        })
    }
}

/// `work` is given the stack's floor as well. The caller's claim is that of [`serve`].
#[inline(always)]
unsafe fn run(
    context: *mut Context<'_>,
    call: *const RuntimeCall,
    work: impl FnOnce(&mut Machine<'_>, &RuntimeCall, Operands<'_>, usize) -> Outcome<u64>,
) {
    // SAFETY: by the caller's claim all three are alive, and nothing else uses them until this returns.
    let (machine, context, call) = unsafe { (&mut *(*context).machine, &mut *context, &*call) };
    // SAFETY: by the caller's claim that many words have been written, and mean what the runtime call takes them for.
    let operands = unsafe {
        Operands::new(std::slice::from_raw_parts(context.words.as_ptr().cast(), call.operand_count as usize))
    };
    machine.top = Top::Native { instruction: call.instruction, free_frame: context.free_frame };
    machine.depth_left = context.depth_left as u32;
    let outcome = catch_unwind(AssertUnwindSafe(|| work(machine, call, operands, context.stack_floor)));
    match outcome {
        Ok(Ok(word)) => {
            context.words[0].write(word);
            context.fuel = match call.work {
                _ if machine.pending_abort.is_some() => 0,
                Work::Enter(_) | Work::Perform(Op::Poll | Op::Advance) => FUEL,
                _ => (context.fuel - COST).max(0),
            };
        }
        failure => fail(machine, context, call, failure.err()),
    }
}

#[cold]
fn fail(machine: &mut Machine<'_>, context: &mut Context<'_>, call: &RuntimeCall, panic: Option<Box<dyn Any + Send>>) {
    if let Some(panic) = panic {
        context.panic.get_or_insert(panic);
        machine.error = Some(Raised::new(Cause::Fatal(String::new())));
    }
    // A callee that was never entered is not in the trace, and a `catch` goes on with an error that has been here.
    if !matches!(call.work, Work::Enter(_) | Work::Perform(Op::Primitive(Primitive::Catch))) {
        machine.error.iter_mut().for_each(|raised| raised.pass_through(call.instruction));
    }
    context.words[0].write(0);
    context.fuel = RAISED;
}

#[expect(unsafe_op_in_unsafe_fn, reason = "generated code has computed the operands for just this instruction")]
impl Machine<'_> {
    /// The operands are the instruction's own, but that an element's are its index and the length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn perform(&mut self, op: Op, ty: TypeId, operands: Operands<'_>) -> Outcome<u64> {
        let (word, address, block) = (|at| operands.word(at), |at| operands.address(at), |at| operands.block(at));
        let (place, nothing) = (|at| address(at).typed(ty), |()| 0);
        match op {
            Op::Unary(operation) => operation.apply(word(0)).map_err(|fault| self.fault(fault)),
            Op::Binary(operation) => operation.apply(word(0), word(1)).map_err(|fault| self.fault(fault)),
            Op::Element { .. } | Op::Index { .. } => Err(self.values().out_of_bounds(word(0), word(1))),
            Op::Deref => Err(self.values().null_use()),
            Op::CheckRow(name) => Err(self.leaves_row(name)),
            Op::CheckGlobal(global) => self.check_global(global).map(nothing),
            Op::Stream => Ok(self.stream(address(0)).to_word()),
            Op::Unshare => Ok(self.unshare_or_abort(place(0)).to_word()),
            Op::UnshareBox => self.values().unshare(place(0)).map(|block| block.to_word()),
            Op::Retain => Ok(self.values().retain(block(0), ty).to_word()),
            Op::Release => {
                self.values().release(block(0), ty);
                Ok(0)
            }
            Op::RetainVar | Op::ReleaseVar if self.types.is_scalar(operands.ty(0)) => Ok(word(1)),
            Op::RetainVar => Ok(self.values().retain(block(1), operands.ty(0)).to_word()),
            Op::ReleaseVar => {
                self.values().release(block(1), operands.ty(0));
                Ok(0)
            }
            Op::Poll => self.poll().map(nothing),
            Op::Step => self.step(word(0)).map(nothing),
            Op::Sample => {
                self.sample();
                Ok(0)
            }
            Op::Advance => self.advance(word(0)).and_then(|()| self.poll()).map(nothing),
            Op::Copy => {
                self.values().copy_value(address(0), place(1));
                Ok(0)
            }
            Op::Move => {
                address(0).copy_from(address(1), self.types.size(ty).into());
                Ok(0)
            }
            Op::Replace => self.values().replace(place(0), address(1)).map(nothing),
            Op::Drop => {
                self.values().drop_value(place(0));
                Ok(0)
            }
            Op::Dispatch(table) => self.check_dispatch(table, operands).map(nothing),
            Op::Host(function) => self.host_call(function, operands),
            Op::Primitive(primitive) => self.known_primitive(primitive, ty, operands),
            Op::Parallel(region) => self.parallel(region, operands).map(nothing),
            _ => unreachable!("generated code does all of {op:?} itself"),
        }
    }

    /// Raises unless the table has a function for the type, which may be called here.
    unsafe fn check_dispatch(&mut self, table: DispatchId, operands: Operands<'_>) -> Outcome {
        let ty = operands.ty(0);
        let function = self.executable.tables[table].get(ty).ok_or_else(|| self.no_target(table, ty))?;
        self.admit_or_drop(table, function, operands.from(1))
    }
}
