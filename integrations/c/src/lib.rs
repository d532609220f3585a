//! The C API. `include/abreast.h` is generated from these files, and `docs/c.md` is its manual.
//!
//! It stands on the VM's dynamic binding layer. The host names each function, field and global by a declaration in the
//! script's own syntax, and every value that crosses is checked against that.
//!
//! # Safety
//!
//! Every exported function has the same contract. Each pointer is null, which is an error unless the function says
//! otherwise, or leads to a live value of its type: a handle that has not been freed, text that ends in a zero byte, or
//! as many elements as the count beside it says. A callback returns normally, and is safe on the threads that may call
//! it. All else is checked, and no panic leaves a function.

#![expect(clippy::missing_safety_doc, reason = "the contract is stated once, above")]
#![expect(unsafe_op_in_unsafe_fn, reason = "an exported function uses its pointers under that contract")]

mod bindings;
mod call;
mod declaration;
mod engine;
mod error;
mod function;
mod hooks;
mod inward;
mod outward;
mod pointers;
mod script;
mod state;
mod storage;
mod types;
mod value;

pub use self::bindings::*;
pub use self::call::*;
pub use self::engine::*;
pub use self::error::*;
pub use self::function::*;
pub use self::hooks::*;
pub use self::script::*;
pub use self::state::*;
pub use self::value::*;
