//! The native tier: machine code from the optimized IR, by way of Cranelift.
//!
//! Generated code holds only fast paths. For all else it makes a *runtime call*, which runs the same
//! out-of-line operation that the interpreter would. Two counters travel with it in registers: how many more calls may
//! nest, and the *fuel* that is left until the next poll. A call gives the fuel back, or a negative number if it raised.

mod code;
mod compiler;
mod context;
mod elementary;
mod glue;
mod runtime_call;
mod translate;

pub use code::CodeMemory;
pub use compiler::Compiler;
pub use context::Entry;
