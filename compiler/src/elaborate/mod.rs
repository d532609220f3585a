//! Changes to a typed tree that has no errors. Each needs to know what the whole program does, and reports nothing.

mod callbacks;
mod copies;
mod questions;
mod sums;

use crate::interface::Interface;
use crate::typed::Checked;

pub fn elaborate(program: &mut Checked, interface: &Interface) {
    callbacks::answer(program, interface);
    questions::settle_empty_tables(program);
    copies::borrow_unwritten_copies(program);
}
