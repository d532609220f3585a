//! Machine code for kernels on x86-64 with AVX2 or AVX-512. Cranelift has no vectors this wide.
//!
//! These modules choose the instructions. `r15` holds the address of the workspace, where values are spilled too.

mod control;
mod lower;
mod memory;
mod vectors;
mod wide;

use abreast_compiler::vector::Plan;

use super::requests::{Mailbox, Request, Server};
use super::{Entry, Exit, Poll};
use crate::execute::arena::Arena;
use crate::execute::x86::{Code, generate};

/// Where the code keeps things in the workspace, after what its plan does.
#[derive(Clone, Copy)]
struct Frame {
    /// The number of a request, and its operands.
    request: i32,
    operands: i32,
    /// Why the code has stopped.
    exit: i32,
    indexes: i32,
    spills: i32,
}

impl Frame {
    fn after(mailbox: Mailbox, plan: &Plan) -> Self {
        let Mailbox { request, operands, end, .. } = mailbox;
        let indexes = end + 32;
        let spills = indexes + (8 * plan.code.lanes as usize * lower::index_vectors(&plan.code).len()) as i32;
        let spills = (spills as u32).next_multiple_of(64) as i32;
        Self { request, operands, exit: end, indexes, spills }
    }
}

pub struct Compiled {
    address: usize,
    _arena: Arena,
    /// The code holds its address.
    server: Box<Server>,
    workspace_size: usize,
}

// SAFETY: nothing uses the arena once the code is in it, except to free it.
unsafe impl Send for Compiled {}
// SAFETY: likewise.
unsafe impl Sync for Compiled {}

impl Compiled {
    /// `None` if the system refuses executable memory.
    pub fn new(plan: &Plan) -> Option<Self> {
        let server = Box::new(Server::new(plan));
        let frame = Frame::after(server.mailbox, plan);
        let Code { mut bytes, spilled_bytes, .. } = generate(lower::lower(plan, frame, &server));
        let mut arena = Arena::new(bytes.len())?;
        let address = arena.add(&mut bytes, |_, _| Some(()))?;
        Some(Self { address, _arena: arena, server, workspace_size: frame.spills as usize + spilled_bytes })
    }

    pub fn workspace_size(&self) -> usize {
        self.workspace_size
    }

    pub fn entry(&self) -> Entry {
        Entry(self.address)
    }

    /// # Safety
    /// The processor must have the instructions of the plan's target, and the workspace must be as large as this asks, and ready for the plan.
    #[inline]
    pub unsafe fn run(&self, workspace: *mut u8, poll: &mut Poll<'_>) -> Exit {
        type Function = unsafe extern "sysv64" fn(workspace: *mut u8) -> Exit;
        // SAFETY: the frame lies in the workspace, and the arena holds finished code of this type.
        unsafe {
            let code = std::mem::transmute::<*const u8, Function>(std::ptr::with_exposed_provenance(self.address));
            self.server.with_poll(workspace, poll, || code(workspace))
        }
    }
}

/// Answers 0 if the code is to stop.
///
/// # Safety
/// That of [`Server::serve`].
unsafe extern "sysv64" fn serve(workspace: *mut u8, server: &Server) -> u64 {
    // SAFETY: the caller vouches for it.
    unsafe { server.serve(workspace) }.into()
}
