//! What each element of a parallel statement owns, and the verdicts and refusals that follow.

pub mod admit;
mod compare;
pub mod handles;
pub mod judge;
mod names;
pub mod outputs;
pub mod refusal;
pub mod rewrites;
pub mod verdict;
