//! What each element of a parallel statement owns, and the verdicts and refusals that follow.

pub mod admit;
pub mod handles;
pub mod judge;
pub mod outputs;
pub mod refusal;
