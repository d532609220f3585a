//! Turns a parallel body into lane code, which runs a batch of elements with one dispatch for each instruction.
//!
//! Lane code never raises. Where a lane would, the batch *bails out*: its stores are undone and a scalar tier runs it,
//! so errors are exact without a second implementation. That is why no handler and no `throw` matters here.

mod body;
mod code;
mod columns;
mod control;
mod draws;
mod emit;
mod folds;
mod variance;

pub use self::code::{At, Cell, Input, Lane, LaneCode, Line, Mask, Reg};

use self::body::Body;
use crate::arith::{self, Binary::*};
use crate::interface::Interface;
use crate::ir::{Module, Op, Primitive};
use crate::region::Region;
use crate::source::Span;

/// What keeps a body off the lanes.
#[derive(Clone, Copy, Debug)]
pub struct Obstacle {
    pub what: &'static str,
    pub span: Span,
}

pub fn vectorize(module: &Module, interface: &Interface, region: &Region) -> Result<LaneCode, Obstacle> {
    let (task, spelled) = (&module.functions[region.task], draws::spell_out(module, interface, region)?);
    let body = Body::cut(spelled.as_ref().unwrap_or(task))?;
    for &value in body.order.iter().flat_map(|&block| &body.function.blocks[block].insts) {
        if let Some(what) = unsupported(body.function.insts[value].op) {
            return Err(body.obstacle(what, value));
        }
    }
    let folds = folds::find(&body)?;
    let variance = variance::Variance::of(&body);
    let mut code = emit::emit(module, &body, &variance, &folds)?;
    for (_, input) in &mut code.inputs {
        if let Input::Parameter(number) = *input
            && let Some(added) = number.checked_sub(task.parameters.len())
        {
            *input = [Input::StreamKey, Input::Generator][added];
        }
    }
    columns::allocate(code).ok_or_else(|| body.whole("its size"))
}

fn unsupported(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        Index { .. } => "a local array",
        Unary(arith::Unary::SingleSqrt) | Binary(SingleAdd | SingleSubtract | SingleMultiply | SingleDivide) => {
            "float32 arithmetic"
        }
        _ if op.is_pure() => return None,
        Element { .. } | Load | Store | Length | CheckGlobal(_) | Poll | Advance => return None,
        Call(_) => "a call that is recursive or too large to inline",
        Dispatch(_) | TypeOf => "a call whose target is known only at run time",
        Stream => "a copy of a generator",
        Host(_) => "a call of a host or library function",
        Parallel(_) => "an inner parallel loop",
        Unshare | UnshareBox => "a write inside a nested container",
        Primitive(self::Primitive::Find | self::Primitive::Lookup | self::Primitive::Enter) => "a map",
        Primitive(_) => "an operation on a container, a string or a var",
        _ => "a copy of a container, a string or a handle",
    })
}
