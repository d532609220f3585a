//! Stands in for `compiled` where there is no machine code for lanes.

use std::ops::Range;

use abreast_compiler::vectorize::LaneCode;

use super::Vectors;
use super::batch::Batch;

pub enum Compiled {}

#[derive(Default)]
pub struct Frame;

impl Compiled {
    pub fn new(_: &LaneCode, _: Vectors) -> Option<Self> {
        None
    }

    pub(super) fn run(&self, _: &mut Batch<'_, '_>, _: &mut Frame, _: Range<u64>) -> u64 {
        match *self {}
    }
}
