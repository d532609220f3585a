//! What stops a run: errors and limits.

pub mod error;
pub mod floats;
pub mod limits;
