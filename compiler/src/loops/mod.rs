//! The one loop analysis: which loops count, what an index means, and how large an int can be.
//!
//! Everything here only reads a function. The removal of checks and the vectorizer both stand on it.

mod affine;
mod counted;
mod interval;
mod polynomial;
mod ranges;

pub use self::affine::Affine;
pub use self::counted::{Counted, FEWEST_ROUNDS, Test, step_of};
pub use self::interval::Interval;
pub use self::polynomial::{Polynomial, Product};
pub use self::ranges::Ranges;

use crate::id::Table;
use crate::ir::flow::Loop;
use crate::ir::{Function, Value};

/// For each value, whether the loop defines it.
pub fn defined_inside(function: &Function, found: &Loop) -> Table<Value, bool> {
    let mut is_inside = Table::filled(function.insts.len(), false);
    for &id in &found.blocks {
        let block = &function.blocks[id];
        for &value in block.parameters.iter().chain(&block.insts) {
            is_inside[value] = true;
        }
    }
    is_inside
}
