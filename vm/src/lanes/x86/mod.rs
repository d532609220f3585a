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
use abreast_compiler::vector::code::{Op, Scalar};
use region::Protection;

use super::{Entry, Exit, Poll};

/// Where the code keeps things in the workspace, after what its plan does.
#[derive(Clone, Copy)]
struct Frame {
    /// Why the code has stopped.
    exit: i32,
    /// The number of a request, and its operands.
    request: i32,
    operands: i32,
    /// The address of a reference to the poll.
    poll: i32,
    /// The registers, during a request.
    saved: i32,
    indexes: i32,
    spills: i32,
}

impl Frame {
    fn after(plan: &Plan) -> Self {
        let exit = plan.workspace_size.next_multiple_of(64) as i32;
        let saved = exit + 64 + 3 * 8 * plan.code.lanes as i32;
        let indexes = saved + 16 * 32 + 16 * 8;
        let spills = indexes + (8 * plan.code.lanes as usize * lower::index_vectors(&plan.code).len()) as i32;
        Self { exit, request: exit + 8, poll: exit + 16, operands: exit + 64, saved, indexes, spills }
    }
}

/// What the code may ask of the machine.
#[derive(Clone, Copy, PartialEq)]
enum Request {
    Poll(bool),
    EachLane(Scalar),
}

/// All that one kernel may ask, and what is needed to serve it.
struct Requests {
    all: Vec<Request>,
    frame: Frame,
    lanes: usize,
    serve: unsafe extern "sysv64" fn(*mut u8, &Self) -> u64,
}

impl Requests {
    fn new(plan: &Plan) -> Self {
        let mut all = vec![Request::Poll(false), Request::Poll(true)];
        for inst in plan.code.insts.iter() {
            if let Op::LaneByLane(scalar) = inst.op {
                all.push(Request::EachLane(scalar));
            }
        }
        Self { all, frame: Frame::after(plan), lanes: plan.code.lanes as usize, serve }
    }

    fn number(&self, request: Request) -> i32 {
        self.all.iter().take_while(|&&known| known != request).count() as i32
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
        let requests = Box::new(Requests::new(plan));
        let frame = requests.frame;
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
    pub unsafe fn run(&self, workspace: *mut u8, mut poll: &mut Poll<'_>) -> Exit {
        type Code = unsafe extern "sysv64" fn(workspace: *mut u8) -> Exit;
        // SAFETY: the frame lies in the workspace, and the pages hold finished code of this type.
        unsafe {
            workspace.offset(self.requests.frame.poll as isize).cast::<*mut &mut Poll<'_>>().write(&raw mut poll);
            std::mem::transmute::<*const u8, Code>(self.pages.as_ptr())(workspace)
        }
    }
}

/// Answers 0 if the code is to stop.
///
/// # Safety
/// The workspace must be that of running code with these requests. Only code that `run` has started may poll.
unsafe extern "sysv64" fn serve(workspace: *mut u8, requests: &Requests) -> u64 {
    let (&Requests { frame, lanes, .. }, at) = (requests, |offset: i32| workspace.wrapping_offset(offset as isize));
    // SAFETY: the code has written the number of its request.
    match requests.all[unsafe { at(frame.request).cast::<usize>().read() }] {
        // SAFETY: `run` has put there the address of a reference that it still holds.
        Request::Poll(is_divergent) => unsafe { (**at(frame.poll).cast::<*mut &mut Poll<'_>>())(is_divergent).into() },
        Request::EachLane(scalar) => {
            // SAFETY: the code has written a mask and two operands there.
            let operands = unsafe { std::slice::from_raw_parts_mut(at(frame.operands).cast::<u64>(), 3 * lanes) };
            for lane in 0..lanes {
                if operands[lane] != 0 {
                    operands[2 * lanes + lane] = scalar.apply(operands[lanes + lane], operands[2 * lanes + lane]);
                }
            }
            1
        }
    }
}
