//! How `monoid::check` compares two results: exactly, but for floats, which may differ by rounding.

use abreast_vm::host::{Bindings, Contents, Items, View};

use crate::json::deeper;

pub fn bind(bindings: &mut Bindings) {
    bindings.serial_function("builtin::is_close", |a: View<'_>, b: View<'_>| is_close(a, b, 0));
}

fn is_close(a: View<'_>, b: View<'_>, depth: usize) -> Result<bool, Box<dyn std::error::Error>> {
    use Contents::*;
    let within = |a: f64, b: f64, share: f64| {
        a == b || (a.is_nan() && b.is_nan()) || ((a - b).abs() < share * (1.0 + a.abs() + b.abs()))
    };
    Ok(match (a.contents()?, b.contents()?) {
        (Null, Null) | (Opaque, Opaque) => true,
        (Bool(a), Bool(b)) => a == b,
        (Char(a), Char(b)) => a == b,
        (Int(a), Int(b)) => a == b,
        (Uint64(a), Uint64(b)) => a == b,
        (Enum(a), Enum(b)) => a == b,
        (String(a), String(b)) => a == b,
        (Float(a), Float(b)) => within(a, b, 1e-9),
        (Float32(a), Float32(b)) => within(a.into(), b.into(), 1e-4),
        (Array(a), Array(b)) | (Map(a), Map(b)) | (Instance(_, a), Instance(_, b)) => {
            deeper(depth, |depth| are_close(a, b, depth))??
        }
        (Handle(one, a), Handle(other, b)) => one == other || deeper(depth, |depth| is_close(a, b, depth))??,
        _ => false,
    })
}

fn are_close(a: Items<'_>, mut b: Items<'_>, depth: usize) -> Result<bool, Box<dyn std::error::Error>> {
    for item in a {
        if !b.next().map_or(Ok(false), |other| is_close(item, other, depth))? {
            return Ok(false);
        }
    }
    Ok(b.next().is_none())
}
