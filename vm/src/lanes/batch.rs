//! The loop over a batch's instructions.

use std::ops::Range;

use abreast_compiler::vectorize::{At, Lane, LaneCode};

use super::access::{Addresses, Log};
use super::cpu::Cpu;
use super::kernels::{self, Columns};
use super::registers::{LaneSet, Registers};
use super::{Bail, CHUNK, scalars, width};
use crate::machine::Machine;

/// How many instructions run between polls.
const POLL_INTERVAL: usize = 2048;
/// How many rounds of loops lanes may run while an earlier one waits. That one might fail, which would end them.
const PATIENCE: u32 = 1 << 17;

pub struct Batch<'b, 'm> {
    pub machine: &'b mut Machine<'m>,
    pub code: &'b LaneCode,
    pub registers: Registers<'b>,
    /// One for each mask. All are empty between batches.
    pub waiting: &'b mut Vec<LaneSet>,
    pub log: &'b mut Log,
    pub spent: &'b mut usize,
}

impl Batch<'_, '_> {
    /// Gives the first position that has not run.
    #[inline(always)]
    pub fn run<C: Cpu>(&mut self, Range { mut start, end }: Range<u64>) -> u64 {
        let width = width(self.code);
        while start < end && self.spend(self.code.instructions.len()) && !self.machine.is_interrupted() {
            let count = width.min(end - start);
            self.machine.task.iter_mut().for_each(|task| task.position = start);
            self.registers.set_scalar(LaneCode::POSITION, start);
            self.log.clear();
            if self.execute::<C>(count as usize).is_err() {
                self.log.undo();
                break;
            }
            start += count;
        }
        start
    }

    /// Tells whether the task may go on. If not, the scalar tier will find the same reason, and raise it.
    #[inline(always)]
    pub fn spend(&mut self, instructions: usize) -> bool {
        *self.spent += instructions;
        *self.spent < POLL_INTERVAL || {
            *self.spent = 0;
            self.machine.reason_to_stop().is_none()
        }
    }

    #[inline(always)]
    fn addresses(&self, at: At, offset: u32) -> Addresses {
        match at {
            At::Line(line) => {
                let (base, stride) = self.registers.line(line);
                Addresses::Line { base: base.wrapping_add(offset.into()), stride }
            }
            At::Column(column) => Addresses::Column(self.registers.source(column), offset.into()),
        }
    }

    #[inline(always)]
    fn execute<C: Cpu>(&mut self, count: usize) -> Result<(), Bail> {
        let (registers, instructions) = (self.registers, &self.code.instructions[..]);
        let all = LaneSet::first_of(count);
        let (mut active, mut rest, mut next, mut patience) = (all, LaneSet::NONE, 0, PATIENCE);
        let (scalar, source) = (|register| registers.scalar(register), |register| registers.source(register));
        macro_rules! columns {
            ($to:expr, $a:expr, $b:expr) => {
                Columns { active: &active, a: source($a), b: source($b), to: registers.target($to) }
            };
        }
        while let Some(lane) = instructions.get(next) {
            next += 1;
            match *lane {
                Lane::Pick { .. } if active.is_empty() => {}
                Lane::ScalarUnary { .. }
                | Lane::ScalarBinary { .. }
                | Lane::ScalarLoad { .. }
                | Lane::Keep { .. }
                | Lane::Pick { .. }
                | Lane::Linear { .. }
                | Lane::Element { .. }
                | Lane::RequireGlobal(_) => scalars::step(lane, registers, self.machine, count, || active.ends())?,
                Lane::Splat(register) => registers.splat(register),
                Lane::Spread { to, from } => {
                    let ((base, stride), to) = (registers.line(from), registers.target(to));
                    for (chunk, _) in active.chunks() {
                        let word = |lane| base.wrapping_add(stride.wrapping_mul((chunk * CHUNK + lane) as u64));
                        to.set_chunk(chunk, std::array::from_fn(word));
                    }
                }
                Lane::Unary { op, to, a } => columns!(to, a, a).unary::<C>(op)?,
                Lane::Binary { op, to, a, b } => columns!(to, a, b).binary::<C>(op)?,
                Lane::Fused { first, second, is_reversed, to, a, b, c } => {
                    columns!(to, a, b).fused(first, second, is_reversed, source(c));
                }
                Lane::RequireBelow { value, limit } => {
                    kernels::are_below::<C>(&active, source(value), source(limit)).then_some(()).ok_or(Bail)?;
                }
                Lane::Load { cell, to, at, offset, may_borrow } => match self.addresses(at, offset) {
                    addresses
                        if let Some(base) = addresses.contiguous(cell)
                            && may_borrow
                            && active.has_only_full_chunks() =>
                    {
                        // SAFETY: the value is used only by lanes that are active now, each of which could load its
                        // word. This batch stores nothing meanwhile, and no other element writes what this one reads.
                        unsafe { registers.borrow(to, base) }
                    }
                    addresses => addresses.load(cell, &active, registers.target(to)),
                },
                Lane::Store { cell, at, offset, from, is_logged } => {
                    let addresses = self.addresses(at, offset);
                    if is_logged {
                        self.log.save(cell, addresses, &active)?;
                    }
                    addresses.store(cell, &active, source(from));
                }
                Lane::Fold { op, total, from, is_reversed } => {
                    registers.set_scalar(total, kernels::fold(op, scalar(total), &active, source(from), is_reversed)?);
                }
                Lane::Move { to, from, is_spent: true, is_first }
                    if (is_first || active == all) && registers.trade(to, from) => {}
                Lane::Move { to, from, is_first, .. } => {
                    let (from, to) = (source(from), registers.target(to));
                    for (chunk, lanes) in active.chunks() {
                        match lanes {
                            _ if is_first || lanes == u32::MAX => to.set_chunk(chunk, from.chunk(chunk)),
                            _ => to.set_chunk(chunk, C::blend(lanes, from.chunk(chunk), to.as_source().chunk(chunk))),
                        }
                    }
                }
                Lane::Enter { waiting, skip } if self.waiting[usize::from(waiting.0)].is_empty() => next = skip.into(),
                Lane::Enter { waiting, .. } => {
                    active = std::mem::replace(&mut self.waiting[usize::from(waiting.0)], LaneSet::NONE);
                }
                Lane::Test { op, a, b, expected } => {
                    kernels::test::<C>(op, [source(a), source(b)], expected, &mut active, &mut rest);
                }
                Lane::ScalarTest { op, a, b, expected } => {
                    if (scalars::apply(op, scalar(a), scalar(b))? != 0) != expected {
                        std::mem::swap(&mut active, &mut rest);
                    }
                }
                Lane::Send(waiting) => {
                    self.waiting[usize::from(waiting.0)].add(&active);
                    active = std::mem::replace(&mut rest, LaneSet::NONE);
                }
                Lane::Repeat { waiting, .. } if self.waiting[usize::from(waiting.0)].is_empty() => {}
                Lane::Repeat { waiting, start } => {
                    patience -= u32::from(self.waiting[usize::from(waiting.0)].ends()[0] > 0);
                    if patience == 0 || !self.spend(next - usize::from(start)) {
                        return Err(Bail);
                    }
                    next = start.into();
                }
                Lane::Bail => return Err(Bail),
            }
        }
        Ok(())
    }
}
