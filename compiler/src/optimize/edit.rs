//! The edits that several passes make.

use hashbrown::HashMap;

use crate::id::{Id, Table};
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Function, Op, Site, Value};
use crate::types::TypeId;

/// Values that stand for others, to be rewritten all at once.
#[derive(Default)]
pub struct Replacements(Vec<Option<Value>>);

impl Replacements {
    pub fn set(&mut self, old: Value, new: Value) {
        if self.get(new) != old {
            self.0.resize(self.0.len().max(old.index() + 1), None);
            self.0[old.index()] = Some(new);
        }
    }

    pub fn has(&self, value: Value) -> bool {
        self.0.get(value.index()).is_some_and(Option::is_some)
    }

    pub fn get(&self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.0.get(value.index()) {
            value = next;
        }
        value
    }

    /// Removes the instructions that were replaced, and rewrites their uses.
    pub fn apply(mut self, function: &mut Function) {
        if self.0.is_empty() {
            return;
        }
        // Shortening each chain as it is met keeps a long one from being followed again and again.
        for index in 0..self.0.len() {
            self.0[index] = self.0[index].map(|next| self.get(next));
        }
        function.blocks.iter_mut().for_each(|block| block.insts.retain(|&value| !self.has(value)));
        function.map_values(|value| self.get(value));
    }
}

/// The instructions that have no operands, which all stand in the entry block.
pub struct Leaves(HashMap<(Op, TypeId), Value>);

impl Leaves {
    pub fn new(function: &Function) -> Self {
        let entry = function.blocks[Function::ENTRY].insts.iter().filter(|&&value| function.insts[value].op.is_leaf());
        Self(entry.map(|&value| ((function.insts[value].op, function.insts[value].ty), value)).collect())
    }

    pub fn get(&mut self, function: &mut Function, op: Op, ty: TypeId) -> Value {
        let site = Site { span: function.span, inlined: None };
        *self.0.entry((op, ty)).or_insert_with(|| function.append(Function::ENTRY, op, &[], ty, site))
    }

    pub fn find(&self, op: Op, ty: TypeId) -> Option<Value> {
        self.0.get(&(op, ty)).copied()
    }

    pub fn constant(&mut self, function: &mut Function, word: u64, ty: TypeId) -> Value {
        self.get(function, Op::Constant(word), ty)
    }

    /// Moves those that stand elsewhere to the entry block.
    pub fn gather(function: &mut Function) {
        let (mut leaves, mut replacements) = (Self::new(function), Replacements::default());
        for value in function.placed().collect::<Vec<_>>() {
            let (op, ty) = (function.insts[value].op, function.insts[value].ty);
            if op.is_leaf() {
                replacements.set(value, leaves.get(function, op, ty));
            }
        }
        replacements.apply(function);
    }
}

/// Removes the parameters that `is_kept` refuses, and the arguments for them. The entry block keeps all of its own.
pub fn retain_parameters(function: &mut Function, is_kept: impl Fn(Value) -> bool) {
    let is_trimmed = |(id, block): (BlockId, &crate::ir::Block)| {
        id != Function::ENTRY && !block.parameters.iter().all(|&value| is_kept(value))
    };
    let trimmed = function.blocks.entries().filter(|&entry| is_trimmed(entry));
    let masks: HashMap<BlockId, Vec<bool>> =
        trimmed.map(|(id, block)| (id, block.parameters.iter().map(|&value| is_kept(value)).collect())).collect();
    if masks.is_empty() {
        return;
    }
    let trim = |values: &mut crate::ir::Values, block: BlockId| {
        if let Some(mask) = masks.get(&block) {
            let mut kept = mask.iter();
            values.retain(|_| kept.next() == Some(&true));
        }
    };
    for id in function.blocks.ids() {
        let block = &mut function.blocks[id];
        trim(&mut block.parameters, id);
        block.exit.edges_mut().into_iter().for_each(|edge| trim(&mut edge.args, edge.block));
    }
}

/// Numbers the blocks and instructions anew, in flow order, and forgets those that are not in use.
pub fn compact(function: &mut Function) {
    let flow = Flow::new(function);
    let (mut values, mut insts) = (Table::filled(function.insts.len(), Value::default()), Table::default());
    for block in flow.order.iter().map(|&id| &function.blocks[id]) {
        block
            .parameters
            .iter()
            .chain(&block.insts)
            .for_each(|&value| values[value] = insts.push(function.insts[value].clone()));
    }
    let renumber = |id: BlockId| BlockId(flow.rank[id]);
    let mut blocks = Table::default();
    for &id in &flow.order {
        let mut block = std::mem::take(&mut function.blocks[id]);
        block.parameters.iter_mut().chain(&mut block.insts).for_each(|value| *value = values[*value]);
        block.exit.edges_mut().into_iter().for_each(|edge| edge.block = renumber(edge.block));
        block.on_error = block.on_error.map(renumber);
        blocks.push(block);
    }
    (function.insts, function.blocks) = (insts, blocks);
    function.map_values(|value| values[value]);
}
