//! Machine code for x86-64 with AVX2, for scalar functions and for kernels alike.
//!
//! Cranelift has no vectors this wide. And its register allocator does not know which paths are rare, so in code that
//! is full of checks it spills what the hot loops need. The native tier and the lanes each choose their own instructions,
//! on as many values as they like. The steps here do the rest:
//!
//! | | |
//! |---|---|
//! | `flow` | orders the blocks, and finds the loops and the rare paths |
//! | `prune` | removes the instructions whose results nothing uses |
//! | `fold` | makes one instruction of two, such as a load and its use |
//! | `allocate` | gives each value a register or a spill slot |
//! | `assemble` | lays out the blocks, and adds the prologue |

mod allocate;
mod assemble;
mod encode;
mod flow;
mod fold;
pub mod machine;
pub mod opcodes;
mod prune;
pub mod registers;

pub use self::assemble::Code;

use self::flow::Flow;
use self::machine::Function;

pub fn generate(mut function: Function) -> Code {
    let flow = Flow::new(&function);
    prune::prune(&mut function, &flow);
    fold::fold(&mut function, &flow);
    let allocated = allocate::allocate(&function, &flow);
    assemble::assemble(&function, &flow, &allocated)
}
