//! The edits that several passes make.

use hashbrown::HashMap;

use crate::id::{Id, Table};
use crate::ir::flow::reverse_postorder;
use crate::ir::{Block, BlockId, Function, Op, Site, Value};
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

    #[inline]
    pub fn has(&self, value: Value) -> bool {
        self.0.get(value.index()).is_some_and(Option::is_some)
    }

    #[inline]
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
        let entry = &function.blocks[Function::ENTRY].insts;
        let mut leaves = HashMap::with_capacity(entry.len());
        for &value in entry.iter().filter(|&&value| function.insts[value].op.is_leaf()) {
            leaves.insert((function.insts[value].op, function.insts[value].ty), value);
        }
        Self(leaves)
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
        for block in function.blocks.ids() {
            for at in 0..function.blocks[block].insts.len() {
                let value = function.blocks[block].insts[at];
                let (op, ty) = (function.insts[value].op, function.insts[value].ty);
                if op.is_leaf() {
                    replacements.set(value, leaves.get(function, op, ty));
                }
            }
        }
        replacements.apply(function);
    }
}

/// Removes the parameters that `is_kept` refuses, and the arguments for them. The entry block keeps all of its own.
pub fn retain_parameters(function: &mut Function, is_kept: impl Fn(Value) -> bool) {
    let is_trimmed =
        |(id, block): (BlockId, &Block)| id != Function::ENTRY && !block.parameters.iter().all(|&value| is_kept(value));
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
        block.exit.change_edges(|edge| trim(&mut edge.args, edge.block));
    }
}

/// Numbers the blocks and instructions anew, in flow order, and forgets those that are not in use.
pub fn compact(function: &mut Function) {
    let order = reverse_postorder(function);
    let count = function.blocks.iter().map(|block| block.parameters.len() + block.insts.len()).sum();
    let (mut values, mut insts) = (Table::filled(function.insts.len(), Value::default()), Table::with_capacity(count));
    let mut new_ids = Table::filled(function.blocks.len(), Function::ENTRY);
    let mut blocks: Table<BlockId, Block> = Table::with_capacity(order.len());
    for &id in &order {
        let mut block = std::mem::take(&mut function.blocks[id]);
        for value in block.parameters.iter_mut().chain(&mut block.insts) {
            values[*value] = insts.push(function.insts[*value].clone());
            *value = values[*value];
        }
        new_ids[id] = blocks.push(block);
    }
    for block in blocks.iter_mut() {
        block.exit.change_edges(|edge| edge.block = new_ids[edge.block]);
        block.on_error = block.on_error.map(|handler| new_ids[handler]);
    }
    (function.insts, function.blocks) = (insts, blocks);
    function.map_values(|value| values[value]);
}
