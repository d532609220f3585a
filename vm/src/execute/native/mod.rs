//! The native tier: machine code from the optimized IR.
//!
//! `translate` writes Cranelift's IR. With AVX2, `x86` then chooses the instructions, and elsewhere Cranelift does.
//!
//! Generated code holds only fast paths, some of which call a routine. For all else it makes a *runtime call*, which runs
//! the same out-of-line operation that the interpreter would. Two counters travel with it in registers: how many more calls
//! may nest, and the *fuel* that is left until the next poll. A call gives the fuel back, or a negative number if it raised.

mod appends;
mod code;
mod columns;
mod compiler;
mod context;
mod elementary;
mod fills;
mod glue;
mod runtime_call;
mod translate;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use code::CodeMemory;
pub use compiler::Compiler;
pub use context::Entry;
