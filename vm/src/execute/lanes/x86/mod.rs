//! Machine code for kernels on x86-64 with AVX2 or AVX-512. Cranelift has no vectors this wide.
//!
//! These modules choose the instructions. `r15` holds the address of the workspace, where values are spilled too.

mod control;
mod lower;
mod memory;
mod vectors;
mod wide;

use abreast_compiler::vector::Plan;
use region::Protection;

use super::requests::{Mailbox, Request, Server};
use super::{Entry, Exit, Poll};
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
    pages: region::Allocation,
    /// The code holds its address.
    server: Box<Server>,
    workspace_size: usize,
}

// SAFETY: the pages are never written once they are executable.
unsafe impl Send for Compiled {}
// SAFETY: likewise.
unsafe impl Sync for Compiled {}

impl Compiled {
    /// `None` if the system refuses executable memory.
    pub fn new(plan: &Plan) -> Option<Self> {
        let server = Box::new(Server::new(plan));
        let frame = Frame::after(server.mailbox, plan);
        let Code { bytes, spilled_bytes, .. } = generate(lower::lower(plan, frame, &server));
        let mut pages = region::alloc(bytes.len(), Protection::READ_WRITE).ok()?;
        // SAFETY: the pages are new, and large enough.
        unsafe {
            pages.as_mut_ptr::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            region::protect(pages.as_ptr::<u8>(), pages.len(), Protection::READ_EXECUTE).ok()?;
        }
        Some(Self { pages, server, workspace_size: frame.spills as usize + spilled_bytes })
    }

    pub fn workspace_size(&self) -> usize {
        self.workspace_size
    }

    pub fn entry(&self) -> Entry {
        Entry(self.pages.as_ptr::<u8>().expose_provenance())
    }

    /// # Safety
    /// The processor must have the instructions of the plan's target, and the workspace must be as large as this asks, and ready for the plan.
    #[inline]
    pub unsafe fn run(&self, workspace: *mut u8, poll: &mut Poll<'_>) -> Exit {
        type Function = unsafe extern "sysv64" fn(workspace: *mut u8) -> Exit;
        // SAFETY: the frame lies in the workspace, and the pages hold finished code of this type.
        unsafe {
            let code = std::mem::transmute::<*const u8, Function>(self.pages.as_ptr());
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
