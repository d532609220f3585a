//! Machine code for kernels on x86-64 with AVX2. Cranelift has no vectors this wide.
//!
//! `lower`, `vectors` and `memory` choose instructions, and `assemble` has `regalloc2` allocate their registers.

mod assemble;
mod encode;
mod lower;
mod machine;
mod memory;
mod opcodes;
mod vectors;

use abreast_compiler::vector::Plan;
use region::Protection;

use super::requests::{Mailbox, Request, Server};
use super::{Entry, Exit, Poll};

/// Where the code keeps things in the workspace, after what its plan does.
#[derive(Clone, Copy)]
struct Frame {
    /// The number of a request, and its operands.
    request: i32,
    operands: i32,
    /// Why the code has stopped.
    exit: i32,
    /// The registers, during a request.
    saved: i32,
    indexes: i32,
    spills: i32,
}

impl Frame {
    fn after(mailbox: Mailbox, plan: &Plan) -> Self {
        let Mailbox { request, operands, end, .. } = mailbox;
        let saved = end + 32;
        let indexes = saved + 16 * 32 + 16 * 8;
        let spills = indexes + (8 * plan.code.lanes as usize * lower::index_vectors(&plan.code).len()) as i32;
        Self { request, operands, exit: end, saved, indexes, spills }
    }
}

/// The server, and the function through which the code calls it.
struct Requests {
    server: Server,
    serve: unsafe extern "sysv64" fn(*mut u8, &Self) -> u64,
}

impl Requests {
    fn number(&self, request: Request) -> i32 {
        self.server.number(request)
    }
}

pub struct Compiled {
    pages: region::Allocation,
    /// The code holds its address.
    requests: Box<Requests>,
    workspace_size: usize,
}

// SAFETY: the pages are never written once they are executable.
unsafe impl Send for Compiled {}
// SAFETY: likewise.
unsafe impl Sync for Compiled {}

impl Compiled {
    /// `None` if the system refuses executable memory.
    pub fn new(plan: &Plan) -> Option<Self> {
        let requests = Box::new(Requests { server: Server::new(plan), serve });
        let frame = Frame::after(requests.server.mailbox, plan);
        let (bytes, spilled) = assemble::assemble(&lower::lower(plan, frame), frame, &requests)?;
        let mut pages = region::alloc(bytes.len(), Protection::READ_WRITE).ok()?;
        // SAFETY: the pages are new, and large enough.
        unsafe {
            pages.as_mut_ptr::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            region::protect(pages.as_ptr::<u8>(), pages.len(), Protection::READ_EXECUTE).ok()?;
        }
        Some(Self { pages, requests, workspace_size: frame.spills as usize + spilled })
    }

    pub fn workspace_size(&self) -> usize {
        self.workspace_size
    }

    pub fn entry(&self) -> Entry {
        Entry(self.pages.as_ptr::<u8>().expose_provenance())
    }

    /// # Safety
    /// The processor must have AVX2 and BMI2, and the workspace must be as large as this asks, and ready for the plan.
    #[inline]
    pub unsafe fn run(&self, workspace: *mut u8, poll: &mut Poll<'_>) -> Exit {
        type Code = unsafe extern "sysv64" fn(workspace: *mut u8) -> Exit;
        // SAFETY: the frame lies in the workspace, and the pages hold finished code of this type.
        unsafe {
            let code = std::mem::transmute::<*const u8, Code>(self.pages.as_ptr());
            self.requests.server.with_poll(workspace, poll, || code(workspace))
        }
    }
}

/// Answers 0 if the code is to stop.
///
/// # Safety
/// That of [`Server::serve`].
unsafe extern "sysv64" fn serve(workspace: *mut u8, requests: &Requests) -> u64 {
    // SAFETY: the caller vouches for it.
    unsafe { requests.server.serve(workspace) }.into()
}
