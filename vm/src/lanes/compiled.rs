//! A kernel's generated code, from the best back end that the processor has.

use abreast_compiler::vector::{Plan, Target};

use super::{Entry, Exit, Poll, Vectors, x86};

pub struct Compiled(x86::Compiled);

impl Compiled {
    /// `None` if no code can be generated for these vectors.
    pub fn target(vectors: Vectors) -> Option<Target> {
        vectors.has_avx2().then_some(Target::Registers(32))
    }

    /// The plan must be for the vectors' target. `None` if the system refuses executable memory.
    pub fn new(plan: &Plan, vectors: Vectors) -> Option<Self> {
        x86::Compiled::new(plan).filter(|_| vectors.has_avx2()).map(Self)
    }

    pub fn workspace_size(&self) -> usize {
        self.0.workspace_size()
    }

    /// The code, if machine code can call it directly.
    pub fn entry(&self) -> Option<Entry> {
        Some(self.0.entry())
    }

    /// # Safety
    /// The workspace must be as large as this asks, and ready for the plan.
    #[inline]
    pub unsafe fn run(&self, workspace: *mut u8, poll: &mut Poll<'_>) -> Exit {
        // SAFETY: the vectors that this was made for prove that the processor has the instructions.
        unsafe { self.0.run(workspace, poll) }
    }
}
