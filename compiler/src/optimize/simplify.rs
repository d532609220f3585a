//! Rewrites instructions into simpler ones, and does nothing twice: neither arithmetic, nor a load whose value is known.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Context;
use super::edit::{Leaves, Replacements};
use super::memory::{Clobbers, Knowledge, Memory};
use super::rewrite::rewrite;
use super::split::drop_free_pin;
use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Exit, Function, Inst, Op, Primitive, Value, Values};
use crate::types::TypeId;

/// How much is remembered about memory at any point.
const MOST_REMEMBERED: usize = 48;
/// How many blocks are searched for what may have changed memory on the way to a join.
const MOST_SEARCHED: usize = 64;
/// How many dominators are searched for an earlier test of a condition.
const MOST_CLIMBED: usize = 8;

const FIND: Op = Op::Primitive(Primitive::FindWord);
const LOOKUP: Op = Op::Primitive(Primitive::LookupWord);

/// An instruction that would give a known value.
#[derive(Clone)]
struct Remembered {
    op: Op,
    args: Values,
    value: Value,
    knowledge: Knowledge,
}

struct Simplifier<'f> {
    function: &'f mut Function,
    memory: Memory<'f>,
    flow: Flow,
    leaves: Leaves,
    replacements: Replacements,
    /// The pure instructions so far, each with its block.
    computed: HashMap<(Op, Values, TypeId), (Value, BlockId)>,
}

pub fn simplify(function: &mut Function, context: Context<'_>) {
    let (memory, flow, leaves) = (Memory::new(function, context), Flow::new(function), Leaves::new(function));
    let computed = HashMap::with_capacity(function.blocks.iter().skip(1).map(|block| block.insts.len()).sum());
    let mut simplifier = Simplifier { function, memory, flow, leaves, replacements: Replacements::default(), computed };
    let mut is_handler = Table::filled(simplifier.function.blocks.len(), false);
    simplifier.function.blocks.iter().filter_map(|block| block.on_error).for_each(|handler| is_handler[handler] = true);
    let mut pending: Vec<_> =
        simplifier.flow.dominated[Function::ENTRY].iter().map(|&block| (block, Vec::new())).collect();
    while let Some((block, mut remembered)) = pending.pop() {
        if is_handler[block] {
            remembered.clear();
        } else if !remembered.is_empty() {
            let clobbers = simplifier.clobbers_before(block);
            remembered.retain(|entry: &Remembered| !clobbers.undoes(&entry.knowledge));
        }
        simplifier.block(block, &mut remembered);
        if let [first, others @ ..] = &simplifier.flow.dominated[block] {
            pending.extend(others.iter().rev().map(|&next| (next, remembered.clone())));
            pending.push((*first, remembered));
        }
    }
    simplifier.replacements.apply(function);
}

impl Simplifier<'_> {
    /// What may happen between the end of a block's dominator and its own start.
    fn clobbers_before(&self, block: BlockId) -> Clobbers {
        let dominator = self.flow.dominator[block];
        let mut clobbers = if let Exit::Yield(..) = self.function.blocks[dominator].exit {
            Clobbers::total()
        } else {
            Clobbers::default()
        };
        let (mut between, mut next) = (SmallVec::<[BlockId; 16]>::from_slice(&[dominator]), 1);
        between.extend(
            self.flow.predecessors[block].iter().copied().filter(|&from| from != dominator).take(MOST_SEARCHED),
        );
        while let Some(&from) = between.get(next) {
            if between.len() > MOST_SEARCHED {
                return Clobbers::total();
            }
            next += 1;
            self.memory.add_block(&mut clobbers, self.function, from);
            for &earlier in &self.flow.predecessors[from] {
                if !between.contains(&earlier) {
                    between.push(earlier);
                }
            }
        }
        clobbers
    }

    fn block(&mut self, block: BlockId, remembered: &mut Vec<Remembered>) {
        for at in 0..self.function.blocks[block].insts.len() {
            let value = self.function.blocks[block].insts[at];
            self.function.insts[value].args.iter_mut().for_each(|arg| *arg = self.replacements.get(*arg));
            drop_free_pin(self.function, self.memory.types(), value);
            if let Some(simpler) =
                rewrite(self.function, &mut self.leaves, value).or_else(|| self.earlier(block, value, remembered))
            {
                self.replacements.set(value, simpler);
            }
        }
        let exit = &mut self.function.blocks[block].exit;
        exit.map_values(|value| self.replacements.get(value));
        while let Exit::Branch { condition, then, otherwise } = exit
            && let Op::Unary(operation @ (Unary::Not | Unary::Reinterpret)) = self.function.insts[*condition].op
        {
            *condition = self.function.insts[*condition].args[0];
            if operation == Unary::Not {
                std::mem::swap(then, otherwise);
            }
        }
        if let Exit::Branch { condition, then, otherwise } = &self.function.blocks[block].exit
            && let Some(holds) = self.tested_before(block, *condition)
        {
            self.function.blocks[block].exit = Exit::Jump(if holds { then.clone() } else { otherwise.clone() });
        }
    }

    /// What a branch on the way to the block has found the condition to be.
    fn tested_before(&self, block: BlockId, condition: Value) -> Option<bool> {
        let above = std::iter::successors(Some(block), |&block| Some(self.flow.dominator[block]));
        above.take(MOST_CLIMBED).find_map(|block| {
            let [from] = self.flow.predecessors[block][..] else { return None };
            match &self.function.blocks[from].exit {
                Exit::Branch { condition: tested, then, otherwise } if *tested == condition => {
                    [(then, true), (otherwise, false)].iter().find(|way| way.0.block == block).map(|way| way.1)
                }
                _ => None,
            }
        })
    }

    /// Whether a branch on the way to the block has found that an address is not 0.
    fn is_not_null(&self, block: BlockId, address: Value) -> bool {
        let Some(zero) = self.leaves.find(Op::Constant(0), TypeId::INT) else { return false };
        let test =
            self.computed.get(&(Op::Binary(Binary::NotEqual), Values::from_slice(&[address, zero]), TypeId::BOOL));
        test.is_some_and(|&(condition, _)| self.tested_before(block, condition) == Some(true))
    }

    /// An instruction that has given this one's value already. If there is none, this one is remembered.
    fn earlier(&mut self, block: BlockId, value: Value, remembered: &mut Vec<Remembered>) -> Option<Value> {
        let Inst { op, args, ty, .. } = self.function.insts[value].clone();
        if op.is_pure() {
            let entry = self.computed.entry((op, args, ty)).or_insert((value, block));
            if !self.flow.dominates(entry.1, block) {
                *entry = (value, block);
            }
            return Some(entry.0).filter(|&earlier| earlier != value);
        }
        let is_same = |known: Op| {
            known == op
                || (matches!(known, Op::Unshare | Op::UnshareBox) && op == Op::Load)
                || (known, op) == (Op::Element { checked: true }, Op::Element { checked: false })
                || (known, op) == (FIND, LOOKUP)
        };
        if let Some(known) = remembered.iter().rfind(|known| known.args == args && is_same(known.op)) {
            return Some(known.value);
        }
        let is_found = |known: &Remembered| (known.op, op) == (LOOKUP, FIND) && self.is_not_null(block, known.value);
        let found = remembered.iter().rfind(|known| known.args == args && is_found(known)).map(|known| known.value);
        if !op.only_reads() && !remembered.is_empty() {
            let mut clobbers = Clobbers::default();
            self.memory.add(&mut clobbers, self.function, value);
            remembered.retain(|entry| !clobbers.undoes(&entry.knowledge));
        }
        let entry = match (op, self.memory.knowledge(self.function, value)) {
            (Op::Store, _) => Remembered {
                op: Op::Load,
                args: Values::from_slice(&args[..1]),
                value: args[1],
                knowledge: Knowledge::Word(self.memory.location(self.function, args[0], ty)),
            },
            (_, knowledge) => Remembered { op, args, value, knowledge: knowledge? },
        };
        if let Some(found) = found {
            let inst = &mut self.function.insts[value];
            (inst.op, inst.args) = (Op::Primitive(Primitive::Found), Values::from_slice(&[found]));
        }
        if remembered.len() == MOST_REMEMBERED {
            remembered.remove(0);
        }
        remembered.push(entry);
        None
    }
}
