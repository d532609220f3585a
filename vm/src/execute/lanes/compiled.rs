//! A kernel's generated code, from the best back end that the processor has.

use abreast_compiler::vector::{Plan, Target};

#[cfg(target_arch = "x86_64")]
use super::x86;
use super::{Entry, Exit, Poll, Vectors, cranelift};
use crate::execute::arena::Arena;

pub struct Compiled(BackEnd);

enum BackEnd {
    #[cfg(target_arch = "x86_64")]
    X86(x86::Compiled),
    Cranelift(cranelift::Compiled),
}

impl Compiled {
    /// `None` if no code can be generated for these vectors.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86-64 has a choice"))]
    pub fn target(vectors: Vectors) -> Option<Target> {
        if !Arena::IS_ALLOWED {
            return None;
        }
        #[cfg(target_arch = "x86_64")]
        if vectors.has_avx2() {
            return Some(Target::Registers(if vectors.has_avx512() { 64 } else { 32 }));
        }
        cranelift::suits_processor().then_some(Target::Registers(cranelift::PART_BYTES))
    }

    /// The plan must be for the vectors' target. `None` if the code is too large, or gets no executable memory.
    pub fn new(plan: &Plan, vectors: Vectors) -> Option<Self> {
        let back_end = match Self::target(vectors)? {
            Target::Registers(cranelift::PART_BYTES) => BackEnd::Cranelift(cranelift::Compiled::new(plan)?),
            #[cfg(target_arch = "x86_64")]
            Target::Registers(_) => BackEnd::X86(x86::Compiled::new(plan)?),
            _ => return None,
        };
        Some(Self(back_end))
    }

    pub fn workspace_size(&self) -> usize {
        match &self.0 {
            #[cfg(target_arch = "x86_64")]
            BackEnd::X86(code) => code.workspace_size(),
            BackEnd::Cranelift(code) => code.workspace_size(),
        }
    }

    /// The code, if machine code can call it directly.
    pub fn entry(&self) -> Option<Entry> {
        match &self.0 {
            #[cfg(target_arch = "x86_64")]
            BackEnd::X86(code) => Some(code.entry()),
            BackEnd::Cranelift(code) => code.entry(),
        }
    }

    /// # Safety
    /// The workspace must be as large as this asks, and ready for the plan.
    #[inline]
    pub unsafe fn run(&self, workspace: *mut u8, poll: &mut Poll<'_>) -> Exit {
        match &self.0 {
            // SAFETY: the vectors that this was made for prove that the processor has the instructions.
            #[cfg(target_arch = "x86_64")]
            BackEnd::X86(code) => unsafe { code.run(workspace, poll) },
            // SAFETY: the caller vouches for the workspace.
            BackEnd::Cranelift(code) => unsafe { code.run(workspace, poll) },
        }
    }
}
