//! Spill slots. A value gets one when it first needs it, and shares it with values that are live in other blocks only.

use abreast_compiler::id::Table;

use super::uses::Uses;
use crate::execute::x86::flow::Flow;
use crate::execute::x86::machine::{BlockId, Class, Function, Value};

/// An offset into the spill area.
pub type Slot = i32;

/// For each value, the blocks in which it is made or live.
pub fn extents(function: &Function, flow: &Flow, uses: &Uses) -> Table<Value, Vec<BlockId>> {
    let mut extents = Table::filled(function.classes.len(), Vec::new());
    for &id in &flow.order {
        let made = function.blocks[id].insts.iter().flat_map(|inst| inst.outputs());
        for value in uses.at_start[id].iter().map(|entry| entry.0).chain(made) {
            extents[value].push(id);
        }
    }
    extents
}

pub struct Slots<'s> {
    function: &'s Function,
    extents: &'s Table<Value, Vec<BlockId>>,
    /// Each slot, and its size.
    all: Vec<(Slot, i32)>,
    /// These two hold places in `all`.
    of_value: Table<Value, Option<usize>>,
    in_use: Table<BlockId, Vec<usize>>,
    /// Two that hold something only during one group of moves.
    scratch: Option<[Slot; 2]>,
    pub size: i32,
}

impl<'s> Slots<'s> {
    pub fn new(function: &'s Function, extents: &'s Table<Value, Vec<BlockId>>) -> Self {
        let (of_value, in_use) = (Table::filled(extents.len(), None), Table::filled(function.blocks.len(), Vec::new()));
        Self { function, extents, all: Vec::new(), of_value, in_use, scratch: None, size: 0 }
    }

    /// If it can, a value takes the slot of a `partner` that it is copied to or from, which saves that copy.
    pub fn of(&mut self, value: Value, partner: Option<Value>) -> Slot {
        let number = self.of_value[value].unwrap_or_else(|| self.assign(value, partner));
        self.all[number].0
    }

    pub fn scratch(&mut self) -> [Slot; 2] {
        let scratch = self.scratch.unwrap_or_else(|| [(); 2].map(|()| self.reserve(Class::Wide.bytes())));
        *self.scratch.insert(scratch)
    }

    fn assign(&mut self, value: Value, partner: Option<Value>) -> usize {
        let size = self.function.classes[value].bytes();
        let mut is_free: Vec<_> = self.all.iter().map(|slot| slot.1 == size).collect();
        for &number in self.extents[value].iter().flat_map(|&block| &self.in_use[block]) {
            is_free[number] = false;
        }
        let shared = partner.and_then(|partner| self.of_value[partner]);
        let number = shared.into_iter().chain(0..is_free.len()).find(|&number| is_free[number]).unwrap_or_else(|| {
            let slot = self.reserve(size);
            self.all.push((slot, size));
            self.all.len() - 1
        });
        for &block in &self.extents[value] {
            self.in_use[block].push(number);
        }
        self.of_value[value] = Some(number);
        number
    }

    fn reserve(&mut self, size: i32) -> Slot {
        let slot = (self.size as u32).next_multiple_of(size as u32) as Slot;
        self.size = slot + size;
        slot
    }
}
