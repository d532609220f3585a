//! Turns a parallel body into lane code, which runs a batch of elements with one dispatch for each instruction.
//!
//! Lane code never raises. Where a lane would, the batch *bails out*: its stores are undone and a scalar tier runs it,
//! so errors are exact without a second implementation. That is why no handler and no `throw` matters here.

mod body;
mod code;
mod columns;
mod control;
mod emit;
mod folds;
mod variance;

pub use self::code::{At, Cell, Input, Lane, LaneCode, Line, Mask, Reg};

use self::body::Body;
use crate::ir::{Module, Op, Primitive};
use crate::region::Region;
use crate::source::Span;

/// What keeps a body off the lanes.
#[derive(Clone, Copy, Debug)]
pub struct Obstacle {
    pub what: &'static str,
    pub span: Span,
}

pub fn vectorize(module: &Module, region: &Region) -> Result<LaneCode, Obstacle> {
    let body = Body::cut(&module.functions[region.task])?;
    for &value in body.order.iter().flat_map(|&block| &body.function.blocks[block].insts) {
        if let Some(what) = unsupported(body.function.insts[value].op) {
            return Err(body.obstacle(what, value));
        }
    }
    let folds = folds::find(&body)?;
    let variance = variance::Variance::of(&body);
    columns::allocate(emit::emit(module, &body, &variance, &folds)?).ok_or_else(|| body.whole("its size"))
}

fn unsupported(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        _ if op.is_pure() => return None,
        Element { .. } | Load | Store | Length | CheckGlobal(_) | Poll | Advance => return None,
        Call(_) => "a call that is recursive or too large to inline",
        Dispatch(_) | TypeOf => "a call whose target is known only at run time",
        Stream => "a random draw",
        Host(_) => "a call of a host or library function",
        Parallel(_) => "an inner parallel loop",
        Unshare | UnshareBox => "a write inside a nested container",
        Primitive(self::Primitive::Find | self::Primitive::Lookup | self::Primitive::Enter) => "a map",
        Primitive(_) => "an operation on a container, a string or a var",
        _ => "a copy of a container, a string or a handle",
    })
}
