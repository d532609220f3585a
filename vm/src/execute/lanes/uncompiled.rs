//! What stands for a kernel's generated code where there can be none.

use abreast_compiler::vector::{Plan, Target};

use super::{Entry, Exit, Poll, Vectors};

pub enum Compiled {}

impl Compiled {
    pub fn target(_: Vectors) -> Option<Target> {
        None
    }

    pub fn new(_: &Plan, _: Vectors) -> Option<Self> {
        None
    }

    pub fn workspace_size(&self) -> usize {
        match *self {}
    }

    pub fn entry(&self) -> Option<Entry> {
        match *self {}
    }

    /// # Safety
    /// There is no value to call it on.
    pub unsafe fn run(&self, _: *mut u8, _: &mut Poll<'_>) -> Exit {
        match *self {}
    }
}
