//! Rewrites instructions into simpler ones, and does nothing twice: neither arithmetic, nor a load whose value is known.

use hashbrown::HashMap;

use super::Context;
use super::edit::{Leaves, Replacements};
use super::memory::{Clobbers, Knowledge, Memory};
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
    let mut simplifier =
        Simplifier { function, memory, flow, leaves, replacements: Replacements::default(), computed: HashMap::new() };
    let mut is_handler = Table::filled(simplifier.function.blocks.len(), false);
    simplifier.function.blocks.iter().filter_map(|block| block.on_error).for_each(|handler| is_handler[handler] = true);
    let mut pending: Vec<_> =
        simplifier.flow.dominated[Function::ENTRY].iter().map(|&block| (block, Vec::new())).collect();
    while let Some((block, mut remembered)) = pending.pop() {
        let clobbers = if is_handler[block] { Clobbers::total() } else { simplifier.clobbers_before(block) };
        remembered.retain(|entry: &Remembered| !clobbers.undoes(entry.knowledge));
        simplifier.block(block, &mut remembered);
        pending.extend(simplifier.flow.dominated[block].iter().rev().map(|&next| (next, remembered.clone())));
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
        let (mut between, mut next) = (vec![dominator], 1);
        between.extend(self.flow.predecessors[block].iter().filter(|&&from| from != dominator).take(MOST_SEARCHED));
        while let Some(&from) = between.get(next) {
            if between.len() > MOST_SEARCHED {
                return Clobbers::total();
            }
            next += 1;
            self.memory.add_block(&mut clobbers, self.function, from);
            for &earlier in &self.flow.predecessors[from] {
                between.extend((!between.contains(&earlier)).then_some(earlier));
            }
        }
        clobbers
    }

    fn block(&mut self, block: BlockId, remembered: &mut Vec<Remembered>) {
        for at in 0..self.function.blocks[block].insts.len() {
            let value = self.function.blocks[block].insts[at];
            self.function.insts[value].args.iter_mut().for_each(|arg| *arg = self.replacements.get(*arg));
            drop_free_pin(self.function, self.memory.types(), value);
            if let Some(simpler) = self.rewrite(value).or_else(|| self.earlier(block, value, remembered)) {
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
        };
        if let Some(known) = remembered.iter().rfind(|known| is_same(known.op) && known.args == args) {
            return Some(known.value);
        }
        let mut clobbers = Clobbers::default();
        self.memory.add(&mut clobbers, self.function, value);
        if !op.only_reads() {
            remembered.retain(|entry| !clobbers.undoes(entry.knowledge));
        }
        let entry = match (op, self.memory.knowledge(self.function, value)) {
            (Op::Store, _) => Remembered {
                op: Op::Load,
                args: args[..1].into(),
                value: args[1],
                knowledge: Knowledge::Word(self.memory.location(self.function, args[0], ty)),
            },
            (_, knowledge) => Remembered { op, args, value, knowledge: knowledge? },
        };
        if remembered.len() == MOST_REMEMBERED {
            remembered.remove(0);
        }
        remembered.push(entry);
        None
    }

    /// A value that the instruction is sure to equal, having no effect of its own. It may also be changed in place.
    fn rewrite(&mut self, value: Value) -> Option<Value> {
        let function = &*self.function;
        let Inst { op, ref args, ty, .. } = function.insts[value];
        let first = *args.first()?;
        let (inner, constant) = (&function.insts[first], function.constant(first));
        match op {
            Op::Unary(operation) if let Some(Ok(word)) = constant.map(|word| operation.apply(word)) => {
                Some(self.leaves.constant(self.function, word, ty))
            }
            Op::Unary(Unary::Reinterpret) => {
                let source = if inner.op == op { inner.args[0] } else { first };
                let class = |ty: TypeId| (ty.is_float(), ty == TypeId::BOOL);
                (class(function.insts[source].ty) == class(ty)).then_some(source)
            }
            Op::Unary(Unary::Not) if inner.op == op => Some(inner.args[0]),
            Op::Binary(operation) => self.rewrite_binary(value, operation),
            Op::Follow | Op::Returned if inner.op.gives_address() => Some(first),
            Op::Retain | Op::Release if matches!(inner.op, Op::Text(_) | Op::Empty | Op::Constant(_)) => Some(first),
            Op::RetainVar | Op::ReleaseVar if constant.is_some_and(|ty| ty <= TypeId::FLOAT32.0.into()) => {
                Some(args[1])
            }
            Op::Primitive(Primitive::MergeLease) if constant == Some(0) => Some(first),
            _ => None,
        }
    }

    fn rewrite_binary(&mut self, value: Value, operation: Binary) -> Option<Value> {
        use Binary::*;
        let function = &mut *self.function;
        if operation.commutes() && function.constant(function.insts[value].args[0]).is_some() {
            function.insts[value].args.swap(0, 1);
        }
        let (left, ty) = (function.insts[value].args[0], function.insts[value].ty);
        let word = function.constant(function.insts[value].args[1])?;
        if let Some(Ok(result)) = function.constant(left).map(|left| operation.apply(left, word)) {
            return Some(self.leaves.constant(function, result, ty));
        }
        let float = f64::from_bits(word);
        let (operation, word) = match (operation, word) {
            (Add | Subtract | WrapAdd | WrapSubtract | Or | Xor | ShiftLeft | ShiftRight, 0)
            | (Multiply | WrapMultiply | Divide, 1) => return Some(left),
            (FloatMultiply | FloatDivide, _) if float == 1.0 => return Some(left),
            // Dividing by a power of two is exactly multiplying by its reciprocal.
            (FloatDivide, _) if word << 12 == 0 && float.is_normal() && float.recip().is_normal() => {
                (FloatMultiply, float.recip().to_bits())
            }
            (WrapSubtract, _) => (WrapAdd, word.wrapping_neg()),
            _ => return None,
        };
        let right = self.leaves.constant(function, word, function.insts[function.insts[value].args[1]].ty);
        (function.insts[value].op, function.insts[value].args[1]) = (Op::Binary(operation), right);
        None
    }
}
