//! What only the whole typed tree can tell: which variables are written, and which lambdas escape.
//!
//! These see the tree and nothing else of the checker. They mark its locals, and give each mistake with its function.

mod escapes;
mod implications;
mod writes;

pub use self::escapes::find_escapes;
pub use self::writes::infer_writes;
