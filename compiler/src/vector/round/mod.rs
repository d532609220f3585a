//! One round of a loop, as a function of its own.
//!
//! Its parameters are the kernel's words. The block after its entry, the *prologue*, holds all that is the same in every
//! round, and its last block hands the values for the next round to a `Keep`. It has no handlers and no way to leave
//! early: each branch toward an error, an exit or something that lanes cannot do has become an `Expect`.

mod draws;
mod invariants;
mod shape;
mod steps;
mod straighten;

use hashbrown::HashSet;

pub use self::draws::is_draw;
pub use self::shape::InnerLoop;

use super::{Assumptions, Cause, Kernel, Obstacle};
use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::interface::Interface;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{Block, BlockId, Edge, Exit, Function, Module, Op, Parameter, Primitive, Role, Site, Value};
use crate::loops::step_of;
use crate::optimize;
use crate::types::TypeId;

/// A round with more blocks stays scalar.
const MOST_BLOCKS: usize = 600;
/// How many bends one index may have, each of which is made from the one before.
const MOST_BENDS: usize = 4;

/// What a parameter of a round stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// A word that is the same in every round.
    Fixed(usize),
    /// A word to which each round adds a constant.
    Induction(usize, i64),
    /// Any other word that passes from round to round.
    Carried(usize),
    /// What is at an address that is the same in every round. The rounds write it, and pass it on as a value.
    Memory,
    StreamKey,
    Generator,
}

/// A value that passes from round to round.
#[derive(Clone, Copy)]
pub struct Carried {
    pub parameter: Value,
    pub source: Source,
    pub next: Value,
    /// If it lives in memory.
    pub address: Option<Value>,
}

pub struct Round {
    pub function: Function,
    pub flow: Flow,
    pub sources: Vec<(Value, Source)>,
    pub carried: Vec<Carried>,
    pub prologue: BlockId,
    /// Each before those around it.
    pub loops: Vec<InnerLoop>,
    /// For each block, the number of the innermost loop that it is in.
    pub loop_of: Table<BlockId, Option<usize>>,
    /// The places at which a batch has to bail out, errors aside.
    pub detours: Vec<Obstacle>,
}

/// A round that is being cut out.
struct Cut<'c> {
    function: Function,
    module: &'c Module,
    sources: Vec<(Value, Source)>,
    prologue: BlockId,
    /// The `Keep`. It has the counter, the next value of each carried word, and the next value and address of each place.
    sink: Value,
    site: Site,
}

impl Round {
    pub fn cut(
        module: &Module,
        interface: &Interface,
        kernel: &Kernel,
        assumptions: &Assumptions,
    ) -> Result<Self, Obstacle> {
        let mut cut = Cut::new(module, kernel);
        let detours = cut.remove_dead_ends(interface, kernel)?;
        draws::spell_out(&mut cut, interface, kernel)?;
        steps::spell_out(&mut cut, kernel);
        cut.clean();
        steps::simplify_total(&mut cut, kernel);
        invariants::hoist(&mut cut, kernel, assumptions);
        cut.clean();
        for _ in 0..MOST_BENDS {
            if !straighten::straighten(&mut cut, kernel, assumptions) {
                break;
            }
            cut.clean();
            invariants::hoist(&mut cut, kernel, assumptions);
            cut.clean();
        }
        if invariants::carry_stored_places(&mut cut) {
            cut.clean();
            invariants::hoist(&mut cut, kernel, assumptions);
        }
        let Cut { mut function, sources, prologue, sink, site, .. } = cut;
        let whole = |cause| Obstacle { cause, site };
        if Flow::new(&function).order.len() > MOST_BLOCKS {
            return Err(whole(Cause::Size));
        }
        let loops = shape::regularize(&mut function).ok_or(whole(Cause::Tangled))?;
        let flow = Flow::new(&function);
        if !flow.order.iter().any(|&block| function.blocks[block].insts.contains(&sink)) {
            return Err(detours.first().copied().unwrap_or(whole(Cause::Tangled)));
        }
        let mut loop_of = Table::filled(function.blocks.len(), None);
        for (number, inner) in loops.iter().enumerate().rev() {
            inner.blocks.iter().for_each(|&block| loop_of[block] = Some(number));
        }
        let carried = carried(&sources, &function.insts[sink].args);
        Ok(Self { function, flow, sources, carried, prologue, loops, loop_of, detours })
    }

    /// Each instruction with its block, in flow order.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = (BlockId, Value)> {
        self.flow
            .order
            .iter()
            .flat_map(|&block| self.function.blocks[block].insts.iter().map(move |&value| (block, value)))
    }

    /// The loop that an edge leaves.
    pub fn loop_left(&self, from: BlockId, to: BlockId) -> Option<usize> {
        self.loop_of[from].filter(|&number| self.loops[number].exit == to)
    }

    /// For a block's parameter, which has no place in the source, the test that chooses its value.
    pub fn chooser(&self, value: Value) -> Value {
        let home = self.flow.order.iter().find(|&&block| self.function.blocks[block].parameters.contains(&value));
        match home.map(|&block| &self.function.blocks[self.flow.dominator[block]].exit) {
            Some(&Exit::Branch { condition, .. }) => condition,
            _ => value,
        }
    }
}

fn carried(sources: &[(Value, Source)], kept: &[Value]) -> Vec<Carried> {
    let mut kept = kept[1..].iter().copied();
    let passed_on = sources.iter().filter(|(_, source)| matches!(source, Source::Carried(_) | Source::Memory));
    let with_next = passed_on.filter_map(|&(parameter, source)| {
        let next = kept.next()?;
        let address = if source == Source::Memory { kept.next() } else { None };
        Some(Carried { parameter, source, next, address })
    });
    with_next.collect()
}

/// The slots that only the loop and its handlers use. Each round makes those anew.
pub fn private_slots(function: &Function, flow: &Flow, found: &Loop) -> HashSet<Value> {
    let slot_of =
        |value| Some(function.base_and_offset(value).0).filter(|&base| matches!(function.insts[base].op, Op::Slot(_)));
    let slots_of = |block: &Block| {
        let uses =
            block.insts.iter().map(|&value| &function.insts[value]).filter(|inst| !matches!(inst.op, Op::Field { .. }));
        uses.flat_map(|inst| inst.args.iter().copied()).chain(block.exit.uses()).filter_map(slot_of).collect::<Vec<_>>()
    };
    let mut slots: HashSet<Value> = found.blocks.iter().flat_map(|&id| slots_of(&function.blocks[id])).collect();
    // A slot that lasts from round to round has been given a value on the way to the loop.
    let (mut is_seen, mut pending) = (Table::filled(function.blocks.len(), false), vec![found.header]);
    found.blocks.iter().for_each(|&block| is_seen[block] = true);
    while let Some(block) = pending.pop().filter(|_| !slots.is_empty()) {
        for &from in flow.predecessors[block].iter().filter(|&&from| !std::mem::replace(&mut is_seen[from], true)) {
            slots_of(&function.blocks[from]).iter().for_each(|slot| _ = slots.remove(slot));
            pending.push(from);
        }
    }
    // Or, if its first value was never read, it is read after the loop.
    let exit = function.blocks[found.header].exit.edges().into_iter().find(|edge| !found.blocks.contains(&edge.block));
    let mut pending: Vec<_> = exit.iter().map(|edge| edge.block).collect();
    while let Some(block) = pending.pop().filter(|_| !slots.is_empty()) {
        if !std::mem::replace(&mut is_seen[block], true) {
            slots_of(&function.blocks[block]).iter().for_each(|slot| _ = slots.remove(slot));
            pending.extend(function.blocks[block].successors());
        }
    }
    slots
}

impl<'c> Cut<'c> {
    fn new(module: &'c Module, kernel: &Kernel) -> Self {
        let (source, counted) = (&*kernel.source, &kernel.counted);
        let found = Flow::new(source).loops().into_iter().find(|found| found.header == counted.header);
        let found = found.expect("a kernel is made from a loop");
        let mut function = Function { blocks: Table::filled(source.blocks.len(), Block::default()), ..source.clone() };
        function.parameters.clear();
        for &id in &found.blocks {
            let mut block = Block { on_error: None, ..source.blocks[id].clone() };
            block.insts.retain(|&value| !matches!(source.insts[value].op, Op::Poll | Op::Advance | Op::NextShare));
            function.blocks[id] = block;
        }
        let [prologue, end] = [(); 2].map(|()| function.blocks.push(Block::default()));
        let parameters = std::mem::take(&mut function.blocks[counted.header].parameters);
        let passed: Vec<_> = parameters
            .iter()
            .map(|&value| function.add_parameter(end, source.insts[value].op, source.insts[value].ty))
            .collect();
        let sink = function.append(end, Op::Keep, &[counted.counter], TypeId::VOID, kernel.site);
        function.blocks[counted.header].exit = Exit::Jump(counted.body.clone());
        for edge in function.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
            if edge.block == counted.header {
                edge.block = end;
            }
        }
        function.blocks[Function::ENTRY].exit = Exit::Jump(prologue.into());
        function.blocks[prologue].exit = Exit::Jump(counted.header.into());
        function.blocks[end].exit = Exit::Return(None);

        let mut cut = Self { function, module, sources: Vec::new(), prologue, sink, site: kernel.site };
        for (word, value) in kernel.words().enumerate().skip(1) {
            let source = match (passed.get(word - 1), step_of(source, &found, value)) {
                (None, _) => Source::Fixed(word),
                (Some(_), Some(step)) => Source::Induction(word, step),
                (Some(&next), None) => {
                    cut.function.insts[sink].args.push(next);
                    Source::Carried(word)
                }
            };
            cut.make_parameter(value, source);
        }
        cut.define_leaves();
        cut
    }

    /// Turns a value into a parameter. It keeps its number, by which the kernel's source knows it.
    fn make_parameter(&mut self, value: Value, source: Source) {
        let word_type = self.function.word_type(&self.module.types, value);
        let inst = &mut self.function.insts[value];
        let (op, role, ty) = match inst.op {
            op if op.gives_address() => (Op::PlaceParameter, Role::Reference, inst.ty),
            Op::Primitive(_) => (Op::Parameter, Role::Scalar, word_type),
            _ => (Op::Parameter, Role::Scalar, inst.ty),
        };
        (inst.op, inst.args, inst.ty) = (op, Default::default(), ty);
        self.function.blocks[Function::ENTRY].parameters.push(value);
        self.function.parameters.push(Parameter { role, name: String::new(), is_capture: false });
        self.sources.push((value, source));
    }

    fn new_parameter(&mut self, ty: TypeId, source: Source) -> Value {
        let value = self.function.make(Op::Parameter, &[], ty, self.site);
        self.make_parameter(value, source);
        value
    }

    /// Gives a place to the constants, and to the private slots and their fields.
    fn define_leaves(&mut self) {
        let function = &mut self.function;
        let mut is_defined = Table::filled(function.insts.len(), false);
        for block in function.blocks.iter() {
            block.parameters.iter().chain(&block.insts).for_each(|&value| is_defined[value] = true);
        }
        let uses = function.use_counts();
        for used in function.insts.ids().filter(|&value| uses[value] > 0) {
            let chain = std::iter::successors(Some(used), |&value| function.insts[value].args.first().copied());
            let missing: Vec<_> = chain.take_while(|&value| !is_defined[value]).collect();
            for value in missing.into_iter().rev() {
                let block = if function.insts[value].op.is_leaf() { Function::ENTRY } else { self.prologue };
                function.blocks[block].insts.push(value);
                is_defined[value] = true;
            }
        }
    }

    /// Replaces each branch toward a block from which the round cannot end on lanes by an `Expect`.
    fn remove_dead_ends(&mut self, interface: &Interface, kernel: &Kernel) -> Result<Vec<Obstacle>, Obstacle> {
        let (function, types) = (&mut self.function, &self.module.types);
        expand_switches(function, self.site);
        let (flow, mut detours) = (Flow::new(function), Vec::new());
        let is_draw = |op| kernel.region.is_some() && is_draw(interface, op);
        let mut is_open = Table::filled(function.blocks.len(), false);
        for &id in &flow.order {
            // The source still shows what the inputs are made of.
            let mut insts = function.blocks[id].insts.iter().filter(|&&value| kernel.source.insts.get(value).is_some());
            let obstacle = insts.find_map(|&value| Obstacle::of_instruction(&kernel.source, types, value, &is_draw));
            is_open[id] = obstacle.is_none();
            detours.extend(obstacle);
        }
        let mut can_end = Table::filled(function.blocks.len(), false);
        let mut pending: Vec<_> =
            flow.order.iter().copied().filter(|&id| function.blocks[id].exit == Exit::Return(None)).collect();
        while let Some(block) = pending.pop() {
            if is_open[block] && !std::mem::replace(&mut can_end[block], true) {
                pending.extend(&flow.predecessors[block]);
            }
        }
        if !can_end[Function::ENTRY] {
            return Err(detours.first().copied().unwrap_or(Obstacle { cause: Cause::Tangled, site: self.site }));
        }
        for &id in flow.order.iter().filter(|&&id| can_end[id]) {
            let Exit::Branch { mut condition, then, otherwise } = function.blocks[id].exit.clone() else { continue };
            let (kept, lost) = match (can_end[then.block], can_end[otherwise.block]) {
                (true, true) => continue,
                (true, false) => (then, otherwise),
                (false, _) => {
                    condition = function.append(
                        id,
                        Op::Unary(Unary::Not),
                        &[condition],
                        TypeId::BOOL,
                        function.insts[condition].site,
                    );
                    (otherwise, then)
                }
            };
            let site = function.insts[condition].site;
            function.append(id, Op::Primitive(Primitive::Expect), &[condition], TypeId::VOID, site);
            function.blocks[id].exit = Exit::Jump(kept);
            let is_outside = function.blocks[lost.block].exit == Exit::Unreachable;
            if is_outside && !only_raises(&kernel.source, lost.block) {
                detours.push(Obstacle { cause: Cause::EarlyExit, site });
            }
        }
        Ok(detours)
    }

    /// Optimizes the round, and keeps a prologue that holds only what has been put there.
    fn clean(&mut self) {
        let invariant: HashSet<Value> = self.function.blocks[self.prologue].insts.iter().copied().collect();
        optimize::clean_copy(&mut self.function, self.module);
        let function = &mut self.function;
        let Exit::Jump(Edge { block: first, .. }) = function.blocks[Function::ENTRY].exit else {
            unreachable!("an entry jumps")
        };
        let insts = &mut function.blocks[first].insts;
        let kept =
            insts.drain(..insts.iter().rposition(|value| invariant.contains(value)).map_or(0, |at| at + 1)).collect();
        let exit = std::mem::take(&mut function.blocks[Function::ENTRY].exit);
        self.prologue = function.blocks.push(Block { insts: kept, exit, ..Block::default() });
        function.blocks[Function::ENTRY].exit = Exit::Jump(self.prologue.into());
    }
}

/// Whether every path from a block of the source soon ends in an error.
fn only_raises(source: &Function, start: BlockId) -> bool {
    const MOST_BLOCKS: usize = 16;
    let mut chain = std::iter::successors(source.blocks.get(start), |block| match &block.exit {
        Exit::Jump(edge) => Some(&source.blocks[edge.block]),
        _ => None,
    });
    chain.by_ref().take(MOST_BLOCKS).any(|block| matches!(block.exit, Exit::Unwind | Exit::Unreachable))
}

/// Turns each `switch` into a chain of branches.
fn expand_switches(function: &mut Function, site: Site) {
    for id in function.blocks.ids() {
        let Exit::Switch { value, cases, otherwise } = function.blocks[id].exit.clone() else { continue };
        let mut block = id;
        for (label, then) in cases {
            let label = function.append(Function::ENTRY, Op::Constant(label as u64), &[], TypeId::INT, site);
            let condition = function.append(block, Op::Binary(Binary::Equal), &[value, label], TypeId::BOOL, site);
            let next = function.blocks.push(Block::default());
            function.blocks[block].exit = Exit::Branch { condition, then, otherwise: next.into() };
            block = next;
        }
        function.blocks[block].exit = Exit::Jump(otherwise);
    }
}
