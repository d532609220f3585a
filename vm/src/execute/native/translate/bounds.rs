//! Makes one comparison without a sign of the two tests in `x >= 0 && ... && x < n`, where `n` cannot be negative.
//!
//! The first test is left out. So the blocks between the two must do nothing but test, and must leave by the same edge.

use abreast_compiler::arith::Binary;
use abreast_compiler::ir::flow::Flow;
use abreast_compiler::ir::{BlockId, Edge, Exit, Function, Op, Value};
use abreast_compiler::loops::Ranges;
use hashbrown::{HashMap, HashSet};

/// How many tests may lie between the two.
const MOST_BETWEEN: usize = 5;

#[derive(Default)]
pub struct Bounds {
    /// The blocks whose test is left out, each with the edge that it then takes.
    skipped: HashMap<BlockId, Edge>,
    unsigned: HashSet<Value>,
}

/// A branch on `less < more`, in whichever way that is spelled.
struct Test<'f> {
    condition: Value,
    less: Value,
    more: Value,
    holds: &'f Edge,
    fails: &'f Edge,
}

impl<'f> Test<'f> {
    fn of(function: &'f Function, block: BlockId) -> Option<Self> {
        let Exit::Branch { condition, then, otherwise } = &function.blocks[block].exit else { return None };
        let (condition, inst) = (*condition, &function.insts[*condition]);
        let (less, more, holds, fails) = match inst.op {
            Op::Binary(Binary::Less) => (inst.args[0], inst.args[1], then, otherwise),
            Op::Binary(Binary::LessEqual) => (inst.args[1], inst.args[0], otherwise, then),
            _ => return None,
        };
        Some(Self { condition, less, more, holds, fails })
    }
}

impl Bounds {
    pub fn new(function: &Function, flow: &Flow, ranges: &Ranges) -> Self {
        let (mut bounds, uses) = (Self::default(), function.use_counts());
        for &block in &flow.order {
            let Some(lower) = Test::of(function, block).filter(|test| function.constant(test.more) == Some(0)) else {
                continue;
            };
            let (outside, mut next) = (lower.holds, lower.fails.block);
            for _ in 0..=MOST_BETWEEN {
                let Some(test) = Test::of(function, next) else { break };
                let only_tests = function.blocks[next].insts == [test.condition] && uses[test.condition] == 1;
                if !only_tests || flow.predecessors[next].len() > 1 {
                    break;
                }
                // What is known of `n` must not rest on the test that is left out.
                if test.less == lower.less && test.fails == outside && ranges.at(test.more, block).low >= 0 {
                    bounds.skipped.insert(block, lower.fails.clone());
                    bounds.unsigned.insert(test.condition);
                    break;
                }
                next = match outside {
                    _ if test.holds == outside => test.fails.block,
                    _ if test.fails == outside => test.holds.block,
                    _ => break,
                };
            }
        }
        bounds
    }

    /// The edge to take, if the block's test is left out.
    pub fn skip(&self, block: BlockId) -> Option<&Edge> {
        self.skipped.get(&block)
    }

    pub fn is_unsigned(&self, comparison: Value) -> bool {
        self.unsigned.contains(&comparison)
    }
}
