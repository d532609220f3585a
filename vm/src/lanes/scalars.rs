//! The instructions that run once for a whole batch.

use abreast_compiler::arith::Binary;
use abreast_compiler::vectorize::{Cell, Lane};

use super::registers::Registers;
use super::{Bail, access};
use crate::machine::Machine;

/// Does nothing for any other instruction. `count` lanes exist, and `ends` gives the first and the last active one.
#[inline(always)]
pub fn step(
    lane: &Lane,
    registers: Registers<'_>,
    machine: &Machine<'_>,
    count: usize,
    ends: impl FnOnce() -> [usize; 2],
) -> Result<(), Bail> {
    let scalar = |register| registers.scalar(register);
    match *lane {
        Lane::ScalarUnary { op, to, a } => registers.set_scalar(to, op.apply(scalar(a)).or(Err(Bail))?),
        Lane::ScalarBinary { op, to, a, b } => registers.set_scalar(to, apply(op, scalar(a), scalar(b))?),
        Lane::ScalarLoad { cell, to, address, offset } => {
            registers.set_scalar(to, access::read(cell, scalar(address) + u64::from(offset)));
        }
        Lane::Keep { address, offset, from } => {
            access::write(Cell::Word, scalar(address) + u64::from(offset), scalar(from))
        }
        Lane::Pick { to, from } => registers.set_scalar(to, scalar(from)),
        Lane::Linear { op, to, a, b } => {
            registers.set_line(to, linear(op, registers.line(a), registers.line(b), count)?)
        }
        Lane::Element { to, block, index, size, is_checked } => {
            let (block, index, size) = (access::block(scalar(block)), registers.line(index), u64::from(size));
            let is_inside = |lane| value_at(index, lane).is_some_and(|index| index < block.length());
            if is_checked && !ends().into_iter().all(is_inside) {
                return Err(Bail);
            }
            let base = block.data().to_word().wrapping_add(index.0.wrapping_mul(size));
            registers.set_line(to, (base, index.1.wrapping_mul(size)));
        }
        Lane::RequireGlobal(global) => machine.is_defined(global).then_some(()).ok_or(Bail)?,
        _ => {}
    }
    Ok(())
}

#[inline(always)]
pub fn apply(op: Binary, a: u64, b: u64) -> Result<u64, Bail> {
    op.apply(a, b).or(Err(Bail))
}

/// A lane's value on a line, unless the line wraps around on its way there.
#[inline(always)]
fn value_at((base, stride): (u64, u64), lane: usize) -> Option<u64> {
    Some((stride as i64).checked_mul(lane as i64)?.checked_add(base as i64)? as u64)
}

/// A checked operation that is exact at both ends of two lines is exact between them.
#[inline(always)]
fn linear(op: Binary, a: (u64, u64), b: (u64, u64), count: usize) -> Result<(u64, u64), Bail> {
    use Binary::*;
    if matches!(op, Add | Subtract | Multiply) {
        apply(op, value_at(a, count - 1).ok_or(Bail)?, value_at(b, count - 1).ok_or(Bail)?)?;
    }
    let stride = match op {
        Add | WrapAdd => a.1.wrapping_add(b.1),
        Subtract | WrapSubtract => a.1.wrapping_sub(b.1),
        _ => a.1.wrapping_mul(b.0),
    };
    Ok((apply(op, a.0, b.0)?, stride))
}
