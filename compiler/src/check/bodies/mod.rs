//! The statements and expressions of one function.

pub mod assign;
pub mod cast;
mod components;
pub mod conditions;
pub mod construct;
pub mod derived;
pub mod dropped;
pub mod dynamic_loops;
pub mod dynamic_writes;
pub mod enums;
pub mod expr;
pub mod frame;
pub mod free_operators;
pub mod integers;
pub mod lambdas;
pub mod loops;
pub mod members;
pub mod operators;
pub mod optionals;
pub mod parallel;
mod parallel_functions;
pub mod patterns;
mod ranges;
pub mod repeat;
pub mod stmt;
pub mod switch;
pub mod tuples;
