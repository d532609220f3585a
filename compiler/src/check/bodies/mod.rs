//! The statements and expressions of one function.

pub mod assign;
pub mod cast;
pub mod construct;
pub mod dropped;
pub mod expr;
pub mod frame;
pub mod lambdas;
pub mod loops;
pub mod members;
pub mod operators;
pub mod parallel;
pub mod stmt;
