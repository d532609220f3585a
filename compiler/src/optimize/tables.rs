//! Reads the `const` global arrays that are lists of constants, such as a filter's weights, while compiling.

use hashbrown::HashMap;

use super::edit::{Leaves, Replacements};
use crate::id::Table;
use crate::ir::{BlockId, Exit, Function, GlobalId, Inst, Module, Op, Primitive, Value};
use crate::types::TypeId;

#[derive(Default)]
pub struct Tables(HashMap<GlobalId, Vec<u64>>);

impl Tables {
    /// Finds them in the top-level statements, as those were lowered.
    pub fn new(module: &Module) -> Self {
        let (main, mut tables) = (&module.functions[module.main], HashMap::new());
        let mut entries = Table::filled(main.blocks.len(), 0);
        for edge in main.blocks.iter().flat_map(|block| block.exit.edges()) {
            entries[edge.block] += 1;
        }
        for (id, block) in main.blocks.entries() {
            for (at, &value) in block.insts.iter().enumerate() {
                if let Inst { op: Op::Store, args, .. } = &main.insts[value]
                    && let (Op::Global(global), Op::Empty) = (main.insts[args[0]].op, main.insts[args[1]].op)
                    && module.globals[global].is_const
                    && let Some(words) = listed(main, global, straight_on(main, &entries, id).skip(at + 1))
                {
                    tables.insert(global, words);
                }
            }
        }
        Self(tables)
    }

    /// The elements of the array whose block this is.
    fn of(&self, function: &Function, block: Value) -> Option<&[u64]> {
        let Inst { op: Op::Load, args, .. } = &function.insts[block] else { return None };
        let Op::Global(global) = function.insts[args[0]].op else { return None };
        self.0.get(&global).map(Vec::as_slice)
    }

    /// Replaces lengths, and elements at constant indexes. Tells whether there was any.
    pub fn fold(&self, function: &mut Function) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let element = |function: &Function, address: Value| {
            let Inst { op: Op::Element { .. }, args, .. } = &function.insts[address] else { return None };
            self.of(function, args[0])?.get(usize::try_from(function.constant(args[1])?).ok()?).copied()
        };
        let (mut leaves, mut replacements, mut is_changed) = (Leaves::new(function), Replacements::default(), false);
        for value in function.placed().collect::<Vec<_>>() {
            let inst = &function.insts[value];
            let (word, ty) = match inst.op {
                Op::Length if let Some(words) = self.of(function, inst.args[0]) => (words.len() as u64, TypeId::INT),
                Op::Load if let Some(word) = element(function, inst.args[0]) => (word, inst.ty),
                _ => continue,
            };
            if let Op::Element { .. } = function.insts[inst.args[0]].op
                && inst.op == Op::Load
            {
                let address = inst.args[0];
                function.insts[address].op = Op::Element { checked: false };
            }
            replacements.set(value, leaves.constant(function, word, ty));
            is_changed = true;
        }
        replacements.apply(function);
        is_changed
    }
}

/// The instructions from a block's start on, up to the first branch or join.
fn straight_on(function: &Function, entries: &Table<BlockId, u32>, start: BlockId) -> impl Iterator<Item = Value> {
    let blocks = std::iter::successors(Some(start), move |&block| match &function.blocks[block].exit {
        Exit::Jump(edge) if entries[edge.block] == 1 && edge.block != start => Some(edge.block),
        _ => None,
    });
    blocks.flat_map(|block| function.blocks[block].insts.iter().copied())
}

/// The constants that the instructions push onto the global, if they do nothing else before they declare it defined.
fn listed(function: &Function, global: GlobalId, insts: impl Iterator<Item = Value>) -> Option<Vec<u64>> {
    // Each element is stored in a temporary, and moved from there to the room that a push has made.
    let (mut words, mut temporary, mut room) = (Vec::new(), None, None);
    for value in insts.filter(|&value| !function.insts[value].op.is_leaf()) {
        let inst = &function.insts[value];
        let is_own = || function.insts[inst.args[0]].op == Op::Global(global);
        match (inst.op, room.take()) {
            (Op::Store, None) if matches!(function.insts[inst.args[0]].op, Op::Slot(_)) => {
                temporary = Some((inst.args[0], function.constant(inst.args[1])?));
            }
            (Op::Move, Some(room)) if inst.args[0] == room => {
                words.push(temporary.take().filter(|&(slot, _)| slot == inst.args[1])?.1);
            }
            (Op::Primitive(Primitive::Reserve), None) if is_own() => {}
            (Op::Primitive(Primitive::Push), None) if is_own() => room = Some(value),
            (Op::DefineGlobal(defined), None) if defined == global => {
                return Some(words).filter(|words| !words.is_empty());
            }
            _ => return None,
        }
    }
    None
}
