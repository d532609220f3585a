//! The register allocator. It walks the blocks once in order, and when it is out of registers, it evicts the value
//! whose next use is furthest away. Rare paths come last and count as far, so they take nothing from the hot ones.
//!
//! The first edge into a block decides where the block expects its values, and each later edge moves them there.
//! That is a poor choice for a loop, which would reload in every round what it has no room for. So the walk notes what
//! each loop evicts, and is then repeated with those values left in memory before the loop starts.

mod choice;
mod edges;
mod instructions;
mod moves;
mod slots;
mod state;
mod uses;

use abreast_compiler::id::Table;
use hashbrown::HashMap;

use self::slots::{Slot, Slots};
use self::state::State;
use self::uses::{Distance, NEVER, Uses};
use super::flow::Flow;
use super::machine::{Block, BlockId, Class, Edge, Exit, Function, Inst, Kind, Value};
use super::registers::{Register, Registers};

/// A later walk only refines the one before, so each of them gives right code.
const MOST_WALKS: usize = 4;

/// The same blocks on registers alone, and after them, a block of moves for each branch's edge that needs one.
pub struct Allocated {
    pub blocks: Table<BlockId, Block>,
    pub spilled_bytes: i32,
    pub written: Registers,
    pub has_vectors: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Location {
    Register(Register),
    Slot(Slot),
}

/// Where a value that a loop does not make should be when the loop starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Start {
    /// In a register and in its slot, since some rounds evict it.
    Saved,
    InMemory,
}

/// What one walk learns for the next.
#[derive(Clone, Default, PartialEq)]
struct Advice {
    starts: HashMap<(BlockId, Value), Start>,
    /// How many such values a loop can keep in some registers, if it has had to evict any for good.
    room: HashMap<(BlockId, Registers), usize>,
    /// The values that have had to move out of the way of an instruction, and the registers that it overwrites.
    shuns: HashMap<Value, Registers>,
}

struct Allocator<'a> {
    function: &'a Function,
    flow: &'a Flow,
    uses: &'a Uses,
    slots: Slots<'a>,
    /// The class that covers all that the function keeps in a vector register.
    widest: Class,
    advice: Advice,
    /// A value that each would best share a register with, and the register that each is wanted in or was last in.
    partners: Table<Value, Option<Value>>,
    wishes: Table<Value, Option<Register>>,
    /// Where each block expects its values, once an edge has decided that.
    entries: Table<BlockId, Option<State>>,
    blocks: Table<BlockId, Block>,
    written: Registers,
    /// The rest describes the point that the walk has reached. Distances count from the start of its block.
    current: BlockId,
    position: Distance,
    state: State,
    next_use: Table<Value, Distance>,
    /// For the operands of the block's remaining instructions, last first: the use that follows each.
    later_uses: Vec<Distance>,
    insts: Vec<Inst>,
}

pub fn allocate(function: &Function, flow: &Flow) -> Allocated {
    let uses = Uses::new(function, flow);
    assert!(uses.at_start[Function::ENTRY].is_empty(), "a value is used before it is made");
    let extents = slots::extents(function, flow, &uses);
    let widest = function.classes.iter().skip(Register::COUNT).fold(Class::Float, |widest, &class| widest.max(class));
    let (main_part, rest) = flow.order.split_at(flow.order.iter().take_while(|&&block| flow.is_hot[block]).count());
    let (hints, mut advice, mut walks, mut has_walked_rest) =
        (choice::hints(function, flow), Advice::default(), 0, false);
    loop {
        let (partners, wishes) = hints.clone();
        let mut allocator = Allocator {
            function,
            flow,
            uses: &uses,
            slots: Slots::new(function, &extents),
            widest,
            advice: advice.clone(),
            partners,
            wishes,
            entries: Table::filled(function.blocks.len(), None),
            blocks: Table::filled(function.blocks.len(), Block::default()),
            written: function.reserved,
            current: Function::ENTRY,
            position: 0,
            state: State::default(),
            next_use: Table::filled(function.classes.len(), NEVER),
            later_uses: Vec::new(),
            insts: Vec::new(),
        };
        walks += 1;
        main_part.iter().for_each(|&block| allocator.block(block));
        // Most blocks are cold, so a walk that is to be repeated stops before them.
        if allocator.advice == advice || walks >= MOST_WALKS {
            let known = allocator.advice.starts.len();
            rest.iter().for_each(|&block| allocator.block(block));
            if allocator.advice.starts.len() == known || std::mem::replace(&mut has_walked_rest, true) {
                let Allocator { blocks, slots, written, .. } = allocator;
                return Allocated { blocks, spilled_bytes: slots.size, written, has_vectors: widest > Class::Float };
            }
        }
        advice = allocator.advice;
    }
}

impl Allocator<'_> {
    fn block(&mut self, id: BlockId) {
        let block = &self.function.blocks[id];
        self.current = id;
        self.state = self.entries[id].clone().unwrap_or_default();
        self.find_next_uses(block);
        self.free_dead();
        for (inst, position) in block.insts.iter().zip(0..) {
            self.position = position;
            match &inst.kind {
                Kind::Plain(form) | Kind::Flagged(form) | Kind::Set(form, _) | Kind::Mask(form, _) => {
                    self.plain(inst, *form)
                }
                Kind::Fixed(fixed) => self.fixed(inst, fixed),
                Kind::Word(_) | Kind::Zeros => self.without_inputs(inst),
            }
        }
        let mut insts = std::mem::take(&mut self.insts);
        let mut edges = smallvec::SmallVec::new();
        for edge in &block.edges {
            self.follow(edge);
            let direct = Edge::from(edge.block);
            if self.insts.is_empty() || self.can_move_early(block, edge) {
                insts.append(&mut self.insts);
                edges.push(direct);
            } else {
                let (insts, edges_on) = (std::mem::take(&mut self.insts), smallvec::smallvec![direct]);
                edges.push(
                    self.blocks.push(Block { insts, exit: Exit::Jump, edges: edges_on, ..Block::default() }).into(),
                );
            }
        }
        self.blocks[id] = Block { insts, exit: block.exit, edges, ..Block::default() };
        for &(value, _) in &self.uses.at_end[id] {
            self.next_use[value] = NEVER;
        }
    }

    /// Whether the moves of an edge can come before the end of their block. That saves a loop one jump in each round.
    fn can_move_early(&self, block: &Block, edge: &Edge) -> bool {
        let goes_back = |edge: &Edge| self.flow.is_back_edge(self.current, edge.block);
        let is_unseen = |inst: &Inst| {
            inst.result.and_then(Value::register).is_some_and(|register| !self.state.in_use.contains(register))
        };
        match (block.exit, &block.edges[..]) {
            (Exit::Jump, _) => true,
            (Exit::Branch(_), [one, other]) => {
                goes_back(edge) && goes_back(one) != goes_back(other) && self.insts.iter().all(is_unseen)
            }
            _ => false,
        }
    }

    fn find_next_uses(&mut self, block: &Block) {
        for &(value, distance) in &self.uses.at_end[self.current] {
            self.next_use[value] = block.insts.len() as Distance + distance;
        }
        for (position, inst) in block.insts.iter().enumerate().rev() {
            let inputs = inst.inputs();
            self.later_uses.extend(inputs.iter().rev().map(|&input| self.next_use[input]));
            for input in inputs {
                self.next_use[input] = position as Distance;
            }
        }
    }

    /// From here on, the next use of each of the instruction's inputs is the one after it.
    fn pass(&mut self, inst: &Inst) {
        for input in inst.inputs() {
            self.next_use[input] = self.later_uses.pop().expect("each operand has been counted");
        }
    }

    fn free_dead(&mut self) {
        for register in self.state.in_use.iter() {
            if self.next_use[self.state.value_in(register)] == NEVER {
                self.state.free(register);
            }
        }
    }

    fn usable(&self, class: Class) -> Registers {
        class.registers().without(self.function.reserved)
    }

    fn register_of(&self, value: Value) -> Option<Register> {
        value.register().or_else(|| self.state.register_of(value))
    }

    fn location_of(&mut self, value: Value) -> Location {
        self.register_of(value).map_or_else(|| Location::Slot(self.slot_of(value)), Location::Register)
    }

    fn slot_of(&mut self, value: Value) -> Slot {
        self.slots.of(value, self.partners[value])
    }

    fn put(&mut self, register: Register, value: Value, is_saved: bool) {
        self.state.put(register, value, is_saved);
        self.wishes[value].get_or_insert(register);
    }
}
