//! The accesses that a loop's guard tries and that move through an array by a constant step, and what follows for each
//! from its neighbours.

use crate::ir::flow::{Flow, Loop};
use crate::ir::{BlockId, Function, Op, Value};
use crate::loops::{Affine, Counted, Ranges};
use crate::types::Types;

/// In `xs[i + 1] = xs[i] + 1`, the load need not wait for memory. The guard makes it for the first round.
#[derive(Clone, Copy)]
pub struct Forwarded {
    pub load: Value,
    pub store: Value,
}

struct Line {
    element: Value,
    block: BlockId,
    array: Value,
    index: Affine,
    /// What each round adds to the index.
    step: i64,
}

impl Line {
    /// How many elements this one is ahead of another, if that is the same in every round.
    fn lead_over(&self, other: &Self) -> Option<i64> {
        // A larger distance may have wrapped around.
        self.index.distance_from(&other.index).filter(|&lead| self.array == other.array && i32::try_from(lead).is_ok())
    }
}

/// The accesses whose bounds need not be tried for the counter's first value, and for its last.
#[derive(Default)]
pub struct Implied {
    pub at_first: Vec<Value>,
    pub at_last: Vec<Value>,
}

pub struct Lines<'l> {
    function: &'l Function,
    found: &'l Loop,
    lines: Vec<Line>,
}

impl<'l> Lines<'l> {
    pub fn new(
        function: &'l Function,
        found: &'l Loop,
        counted: &Counted,
        tried: &[Value],
        is_fixed: impl Fn(Value) -> bool,
    ) -> Self {
        let mut lines = Vec::new();
        for &block in &found.blocks[1..] {
            for &element in function.blocks[block].insts.iter().filter(|value| tried.contains(value)) {
                let inst = &function.insts[element];
                let Op::Element { checked: true } = inst.op else { continue };
                let index = Affine::of(function, inst.args[1]);
                let moving: Vec<_> =
                    index.terms().filter(|term| !term.0.iter().all(|&factor| is_fixed(factor))).collect();
                if let [(product, factor)] = moving[..]
                    && product[..] == [counted.counter]
                    && let Some(step) = factor.checked_mul(counted.step).filter(|&step| i32::try_from(step).is_ok())
                {
                    lines.push(Line { element, block, array: inst.args[0], index, step });
                }
            }
        }
        Self { function, found, lines }
    }

    /// Only the highest of some neighbours can pass the array's end, and only the lowest its start. Each index is still
    /// worked out for both values, which shows that it does not wrap around between them.
    pub fn implied(&self, ranges: &Ranges) -> Implied {
        let is_natural = |line: &Line| ranges.at(self.function.insts[line.element].args[1], line.block).low >= 0;
        let mut implied = Implied::default();
        for line in &self.lines {
            let Implied { at_first, at_last } = &mut implied;
            let leads = || self.lines.iter().filter_map(|other| Some((line.lead_over(other)?, other)));
            let (low_end, high_end) = if line.step > 0 { (at_first, at_last) } else { (at_last, at_first) };
            if is_natural(line) || leads().any(|(lead, other)| lead > 0 && !is_natural(other)) {
                low_end.push(line.element);
            }
            if leads().any(|(lead, _)| lead < 0) {
                high_end.push(line.element);
            }
        }
        implied
    }

    /// Each store that every round makes, with an earlier load of what the round before has stored so.
    pub fn forwarded(&self, flow: &Flow, types: &Types) -> Vec<Forwarded> {
        let (function, header) = (self.function, self.found.header);
        let is_in_every_round = |&&block: &&BlockId| flow.is_in_every_round(block, header);
        let (mut loads, mut forwarded) = (Vec::new(), Vec::new());
        for &access in
            self.found.blocks.iter().filter(is_in_every_round).flat_map(|&block| &function.blocks[block].insts)
        {
            let inst = &function.insts[access];
            let line =
                self.lines.iter().find(|line| inst.args.first() == Some(&line.element) && types.is_scalar(inst.ty));
            match (inst.op, line) {
                (Op::Load, Some(line)) => loads.push((access, line)),
                (Op::Store, Some(line)) => {
                    let next = loads.iter().find(|(_, loaded)| line.lead_over(loaded) == Some(line.step));
                    forwarded.extend(next.map(|&(load, _)| Forwarded { load, store: access }));
                }
                _ => {}
            }
        }
        forwarded
    }
}
