//! Turns the words of slots into SSA values, wherever the slot's address goes no further than a call.
//!
//! A load takes the value that was last stored, through block parameters where paths meet. After a call that may write
//! the slot, and in a handler, the value is read from memory again. Stores stay as long as anything reads that memory.

use hashbrown::{HashMap, HashSet};

use super::Context;
use super::edit::{Leaves, Replacements};
use super::memory::may_write_argument;
use super::places::{exposed_slots, slot_of};
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Function, Op, SlotId, Value};
use crate::types::TypeId;

/// A slot, and an offset in it.
type Word = (SlotId, u32);

#[derive(Default)]
struct Variable {
    /// The blocks that store to it, or to all of its slot.
    defined_in: Vec<BlockId>,
    /// The blocks at which different definitions may meet, once that has been needed.
    joins: Option<HashSet<BlockId>>,
    /// Its value at the end of each block that gives it one. `None` means whatever memory holds.
    at_exit: HashMap<BlockId, Option<Value>>,
    at_entry: HashMap<BlockId, Option<Value>>,
    stored: Vec<Value>,
    is_clobbered: bool,
}

struct Promoter<'f> {
    function: &'f mut Function,
    flow: &'f Flow,
    leaves: Leaves,
    frontiers: Table<BlockId, Vec<BlockId>>,
    /// This counts all that only an error leads to, or each step of a cleanup would hand every local on to the next.
    is_handler: Table<BlockId, bool>,
    /// The blocks at which a path from a handler meets another.
    handler_joins: HashSet<BlockId>,
    /// The parameters that have been added and have no arguments yet, with a load of the word that each stands for.
    unfilled: Vec<(BlockId, Value)>,
}

/// The control flow stays as it is.
pub fn promote(function: &mut Function, flow: &Flow, context: Context<'_>) {
    let mut is_kept = exposed_slots(function);
    let mut words_of: HashMap<SlotId, Vec<Word>> = HashMap::new();
    let mut variables: HashMap<Word, Variable> = HashMap::new();
    for inst in function.placed().map(|value| &function.insts[value]) {
        match (inst.op, inst.args.first().and_then(|&address| slot_of(function, address))) {
            // Making a container unique is moved out of loops, which is only sound while all its loads are from memory.
            (Op::Unshare, Some((slot, _))) => is_kept[slot] = true,
            (Op::Load, Some(word)) => {
                _ = variables
                    .entry(word)
                    .or_insert_with(|| (words_of.entry(word.0).or_default().push(word), Variable::default()).1)
            }
            _ => {}
        }
    }
    variables.retain(|word, _| !is_kept[word.0]);
    if !variables.is_empty() {
        let mut promoter = Promoter::new(function, flow);
        let (mut replacements, exposed) = promoter.scan(context, &words_of, &mut variables);
        for (block, load, word) in exposed {
            let value = variables.get_mut(&word).and_then(|variable| promoter.resolve(variable, block, load));
            value.into_iter().for_each(|value| replacements.set(load, value));
        }
        replacements.apply(function);
    }
    remove_unread_stores(function);
}

impl<'f> Promoter<'f> {
    fn new(function: &'f mut Function, flow: &'f Flow) -> Self {
        let (mut is_handler, mut pending) = (Table::filled(function.blocks.len(), true), vec![Function::ENTRY]);
        while let Some(block) = pending.pop() {
            if std::mem::take(&mut is_handler[block]) {
                function.blocks[block].exit.visit_edges(|edge| pending.push(edge.block));
            }
        }
        function.blocks.iter().filter_map(|block| block.on_error).for_each(|handler| is_handler[handler] = true);
        let mut frontiers: Table<BlockId, Vec<BlockId>> = Table::filled(function.blocks.len(), Vec::new());
        for &join in flow.order.iter().filter(|&&block| flow.predecessors[block].len() > 1 && !is_handler[block]) {
            for mut runner in flow.predecessors[join].iter().copied() {
                while runner != flow.dominator[join] && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = flow.dominator[runner];
                }
            }
        }
        let handler_joins =
            iterated_frontier(&frontiers, function.blocks.ids().filter(|&block| is_handler[block]).collect());
        Self {
            leaves: Leaves::new(function),
            function,
            flow,
            frontiers,
            is_handler,
            handler_joins,
            unfilled: Vec::new(),
        }
    }

    /// Resolves the loads that follow a store in their own block, and lists the others.
    fn scan(
        &mut self,
        context: Context<'_>,
        words_of: &HashMap<SlotId, Vec<Word>>,
        variables: &mut HashMap<Word, Variable>,
    ) -> (Replacements, Vec<(BlockId, Value, Word)>) {
        let (function, mut replacements, mut exposed) = (&*self.function, Replacements::default(), Vec::new());
        let mut first_loads: HashMap<Word, Value> = HashMap::new();
        for &block in &self.flow.order {
            first_loads.clear();
            for &value in &function.blocks[block].insts {
                let inst = &function.insts[value];
                for (at, word) in
                    inst.args.iter().enumerate().filter_map(|(at, &arg)| Some((at, slot_of(function, arg)?)))
                {
                    match (inst.op, variables.get_mut(&word)) {
                        (Op::Load, Some(variable)) => {
                            match (variable.at_exit.get_mut(&block), first_loads.get_mut(&word)) {
                                (Some(Some(known)), _) | (None, Some(known)) => replacements.set(value, *known),
                                (Some(unknown), _) => *unknown = Some(value),
                                (None, None) => {
                                    first_loads.insert(word, value);
                                    exposed.push((block, value, word));
                                }
                            }
                        }
                        (Op::Store, Some(variable)) => {
                            variable.define(block, Some(inst.args[1]));
                            variable.stored.push(inst.args[1]);
                        }
                        _ if may_write_argument(context, inst.op, at) => {
                            for word in words_of.get(&word.0).into_iter().flatten() {
                                variables.get_mut(word).into_iter().for_each(|variable| variable.define(block, None));
                            }
                        }
                        _ => {}
                    }
                }
            }
        }
        (replacements, exposed)
    }

    /// The value for a load that comes before any store in its block, unless it must read memory.
    fn resolve(&mut self, variable: &mut Variable, block: BlockId, load: Value) -> Option<Value> {
        // A word that only ever gets one constant has it in handlers too. That is how a `var` of one type loses its tag.
        if let Some(&first) = variable.stored.first()
            && !variable.is_clobbered
            && self.function.insts[first].op.is_leaf()
            && variable.stored.iter().all(|&stored| stored == first)
        {
            return Some(first);
        }
        let value = self.at_entry(variable, block, load);
        while let Some((join, load)) = self.unfilled.pop() {
            for from in self.flow.sources(join) {
                let argument = self.at_exit(variable, from, load);
                let edges = self.function.blocks[from].exit.edges_mut();
                edges.into_iter().filter(|edge| edge.block == join).for_each(|edge| edge.args.push(argument));
            }
        }
        value
    }

    fn at_entry(&mut self, variable: &mut Variable, start: BlockId, load: Value) -> Option<Value> {
        let joins =
            variable.joins.get_or_insert_with(|| iterated_frontier(&self.frontiers, variable.defined_in.clone()));
        let (mut block, ty) = (start, self.function.insts[load].ty);
        let value = loop {
            if let Some(&known) = variable.at_entry.get(&block) {
                break known;
            } else if block == Function::ENTRY {
                // Nothing has been stored on this path, so nothing on it will use the value.
                break Some(self.leaves.constant(self.function, 0, ty));
            } else if self.is_handler[block] {
                break None;
            } else if joins.contains(&block) || self.handler_joins.contains(&block) {
                let parameter = self.function.add_parameter(block, Op::Parameter, ty);
                self.unfilled.push((block, load));
                variable.at_entry.insert(block, Some(parameter));
                break Some(parameter);
            }
            block = self.flow.dominator[block];
            if let Some(&defined) = variable.at_exit.get(&block) {
                break defined;
            }
        };
        variable.at_entry.insert(start, value);
        value
    }

    fn at_exit(&mut self, variable: &mut Variable, block: BlockId, load: Value) -> Value {
        let known = variable.at_exit.get(&block).copied().unwrap_or_else(|| self.at_entry(variable, block, load));
        known.unwrap_or_else(|| {
            let (ty, site) = (self.function.insts[load].ty, self.function.insts[load].site);
            let (slot, offset) = self.function.base_and_offset(self.function.insts[load].args[0]);
            let address = self.function.append(block, Op::Field { owner: TypeId::VOID, offset }, &[slot], ty, site);
            let value = self.function.append(block, Op::Load, &[address], ty, site);
            variable.at_exit.insert(block, Some(value));
            value
        })
    }
}

impl Variable {
    fn define(&mut self, block: BlockId, value: Option<Value>) {
        self.is_clobbered |= value.is_none();
        if self.at_exit.insert(block, value).is_none() {
            self.defined_in.push(block);
        }
    }
}

fn iterated_frontier(frontiers: &Table<BlockId, Vec<BlockId>>, mut pending: Vec<BlockId>) -> HashSet<BlockId> {
    let mut found = HashSet::new();
    while let Some(block) = pending.pop() {
        pending.extend(frontiers[block].iter().filter(|&&join| found.insert(join)));
    }
    found
}

fn remove_unread_stores(function: &mut Function) {
    let (mut is_read, mut loaded) = (exposed_slots(function), HashSet::new());
    for inst in function.placed().map(|value| &function.insts[value]) {
        for word in inst.args.iter().filter_map(|&arg| slot_of(function, arg)) {
            match inst.op {
                Op::Store | Op::Field { .. } => {}
                Op::Load => _ = loaded.insert(word),
                _ => is_read[word.0] = true,
            }
        }
    }
    for block in function.blocks.ids() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&value| {
            let inst = &function.insts[value];
            inst.op != Op::Store
                || slot_of(function, inst.args[0]).is_none_or(|word| is_read[word.0] || loaded.contains(&word))
        });
        function.blocks[block].insts = insts;
    }
}
