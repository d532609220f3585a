//! What generated code may ask of the machine, and how the machine answers.
//!
//! The code writes the number of a request and its operands to the workspace, and calls a function of its back end
//! that passes the workspace to [`Server::serve`].

use abreast_compiler::vector::Plan;
use abreast_compiler::vector::code::{Op, Scalar};

use super::Poll;

#[derive(Clone, Copy, PartialEq)]
pub enum Request {
    Poll,
    EachLane(Scalar),
}

/// Where requests pass through the workspace, after what the plan keeps there.
#[derive(Clone, Copy)]
pub struct Mailbox {
    /// The number of a request, as a word.
    pub request: i32,
    /// The address of a reference to the poll.
    poll: i32,
    /// A mask and two operands, each a word for each lane. The results replace the last.
    pub operands: i32,
    /// From here on, the workspace is the back end's. It is a multiple of 32.
    pub end: i32,
}

/// All that one kernel may ask, and what is needed to serve it.
pub struct Server {
    pub mailbox: Mailbox,
    requests: Vec<Request>,
    lanes: usize,
}

impl Server {
    pub fn new(plan: &Plan) -> Self {
        let mut requests = vec![Request::Poll];
        for inst in plan.code.insts.iter().chain(plan.epilogue.insts.iter()) {
            if let Op::LaneByLane(scalar) = inst.op {
                requests.push(Request::EachLane(scalar));
            }
        }
        let (start, lanes) = (plan.workspace_size.next_multiple_of(64) as i32, plan.code.lanes);
        let operands = start + 64;
        let mailbox = Mailbox { request: start, poll: start + 8, operands, end: operands + 3 * 8 * lanes as i32 };
        Self { mailbox, requests, lanes: lanes as usize }
    }

    pub fn number(&self, request: Request) -> i32 {
        self.requests.iter().take_while(|&&known| known != request).count() as i32
    }

    /// Lets the code that `run` calls poll.
    ///
    /// # Safety
    /// The workspace must hold the mailbox.
    #[inline]
    pub unsafe fn with_poll<T>(&self, workspace: *mut u8, mut poll: &mut Poll<'_>, run: impl FnOnce() -> T) -> T {
        // SAFETY: the caller vouches for the workspace.
        unsafe { workspace.offset(self.mailbox.poll as isize).cast::<*mut &mut Poll<'_>>().write(&raw mut poll) };
        run()
    }

    /// Tells whether the code may go on.
    ///
    /// # Safety
    /// The workspace must be that of running code with these requests. It may only poll inside [`Self::with_poll`].
    pub unsafe fn serve(&self, workspace: *mut u8) -> bool {
        let Self { mailbox, lanes, .. } = *self;
        let at = |offset: i32| workspace.wrapping_offset(offset as isize);
        // SAFETY: the code has written the number of its request.
        match self.requests[unsafe { at(mailbox.request).cast::<usize>().read() }] {
            // SAFETY: `with_poll` has put there the address of a reference that it still holds.
            Request::Poll => unsafe { (**at(mailbox.poll).cast::<*mut &mut Poll<'_>>())() },
            Request::EachLane(scalar) => {
                // SAFETY: the code has written a mask and two operands there.
                let operands = unsafe { std::slice::from_raw_parts_mut(at(mailbox.operands).cast::<u64>(), 3 * lanes) };
                for lane in 0..lanes {
                    if operands[lane] != 0 {
                        operands[2 * lanes + lane] = scalar.apply(operands[lanes + lane], operands[2 * lanes + lane]);
                    }
                }
                true
            }
        }
    }
}
