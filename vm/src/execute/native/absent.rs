//! What stands for the native tier in a build without it: a compiler that cannot be made.

use crate::execute::executable::Executable;
use crate::execute::lanes::Vectors;
use crate::execute::machine::Machine;
use crate::execute::tier::Unit;
use crate::value::Outcome;

pub enum Compiler {}

#[derive(Clone, Copy)]
pub enum Entry {}

impl Compiler {
    pub const IS_BUILT_IN: bool = false;

    pub fn new(_: &Executable, _: Vectors) -> Option<Self> {
        None
    }

    pub fn compile(&mut self, _: &Executable, _: Unit) -> Option<Vec<(Unit, Entry)>> {
        match *self {}
    }
}

impl Entry {
    pub unsafe fn run(self, _: &mut Machine<'_>, _: u32, _: &[u64]) -> Outcome<u64> {
        match self {}
    }
}
