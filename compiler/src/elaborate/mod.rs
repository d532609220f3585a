//! Changes to a typed tree that has no errors. Each needs to know what the whole program does, and reports nothing.

mod copies;
mod identity;
mod questions;

use crate::interface::Interface;
use crate::typed::Checked;

pub fn elaborate(program: &mut Checked, interface: &Interface) {
    identity::keep_unseen_tests(program, interface);
    questions::settle_empty_tables(program);
    copies::borrow_unwritten_copies(program);
}
