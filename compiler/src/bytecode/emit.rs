//! Lays out one function's blocks, and writes its instructions, the moves on its edges and its jumps.
//!
//! Blocks come in flow order, so only loops jump back. A loop's test is repeated at its end where that saves a jump.

use super::instructions::{Instruction, List, Offset, Reg};
use super::leaves::place_leaves;
use super::registers::{Registers, allocate};
use super::select::{Selected, Selection, Unassigned, Virtual, holder, select};
use super::{Bytecode, Code, LoopStart, MAX_FRAME, Origin, RepeatedTest};
use crate::id::{Id, Table};
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Edge, Exit, FuncId, Function, Module, Op, Site, Value};

/// A place to jump to. The first ones are the blocks.
type Label = usize;

struct Emitter<'f> {
    out: &'f mut Bytecode,
    id: FuncId,
    function: &'f Function,
    flow: &'f Flow,
    selection: &'f Selection,
    registers: Registers,
    labels: Vec<u32>,
    /// The edges that need moves or go back, and are written after the blocks.
    detours: Vec<(Label, &'f Edge)>,
    /// Each entry of a jump table, with its instruction and its label.
    cases: Vec<(usize, usize, Label)>,
    /// The blocks that a jump goes back to.
    loop_starts: Vec<BlockId>,
    /// The most arguments that a call has.
    arguments: u32,
    site: Site,
    handler: Option<BlockId>,
    /// Where the code of the current block begins.
    block_start: usize,
}

/// A function whose instructions and registers have been chosen.
pub struct Prepared {
    function: Function,
    flow: Flow,
    selection: Selection,
    registers: Registers,
}

/// `None` if the function's slots alone need too many registers.
pub fn prepare(module: &Module, id: FuncId) -> Option<Prepared> {
    let mut function = module.functions[id].clone();
    let flow = Flow::new(&function);
    place_leaves(&mut function, &flow);
    let selection = select(module, &function, &flow);
    let registers = (function.slots_size / 8 < MAX_FRAME).then(|| allocate(&function, &flow, &selection))?;
    Some(Prepared { function, flow, selection, registers })
}

/// `None` if the function needs too many registers.
pub fn emit(out: &mut Bytecode, module: &Module, id: FuncId, prepared: Prepared) -> Option<Code> {
    let Prepared { function, flow, selection, registers } = prepared;
    let (start, labels, site) =
        (out.instructions.len(), vec![0; function.blocks.len()], Site { span: function.span, inlined: None });
    let (function, flow, selection) = (&function, &flow, &selection);
    let mut emitter = Emitter {
        out,
        id,
        function,
        flow,
        selection,
        registers,
        labels,
        detours: Vec::new(),
        cases: Vec::new(),
        loop_starts: Vec::new(),
        arguments: 3,
        site,
        handler: None,
        block_start: 0,
    };
    let order = layout(function, flow);
    order.iter().enumerate().for_each(|(at, &block)| emitter.block(block, order.get(at + 1).copied()));
    while let Some((label, edge)) = emitter.detours.pop() {
        emitter.labels[label] = emitter.out.instructions.len() as u32;
        emitter.go(edge, None);
    }
    emitter.patch(start);
    emitter.record_loop_starts(module.functions[id].insts.len());
    let (frame, end) = (emitter.frame(), emitter.out.instructions.len() as u32);
    Some(Code { start: start as u32, end, frame, registers: frame + emitter.arguments })
        .filter(|code| code.registers <= MAX_FRAME)
}

/// Flow order, with what only runs after an error, or only raises one, moved to the end.
fn layout(function: &Function, flow: &Flow) -> Vec<BlockId> {
    let mut is_cold = Table::filled(function.blocks.len(), false);
    for &id in flow.order.iter().rev().filter(|&&id| id != Function::ENTRY) {
        is_cold[id] = match &function.blocks[id].exit {
            Exit::Unwind | Exit::Unreachable => true,
            Exit::Jump(edge) => is_cold[edge.block],
            _ => false,
        };
    }
    let (cold, warm): (Vec<_>, Vec<_>) = flow.order.iter().partition(|&&id| is_cold[id]);
    [warm, cold].concat()
}

impl<'f> Emitter<'f> {
    /// The register after the function's own is a scratch for moves, and the next holds a callee's return address.
    fn frame(&self) -> u32 {
        self.registers.count + 2
    }

    fn reg(&self, value: Value) -> Reg {
        Reg(self.registers.of[holder(self.function, value)] as u16)
    }

    fn assigned(&self, instruction: Unassigned) -> Instruction {
        instruction.map(|reg, _| match reg {
            Virtual::Value(value) => self.reg(value),
            Virtual::Fixed(register) => Reg(register as u16),
            Virtual::Unused => Reg(0),
        })
    }

    fn push(&mut self, instruction: Instruction) {
        self.out.instructions.push(instruction);
        self.out.origins.push(Origin {
            function: self.id,
            site: self.site,
            handler: self.handler.map(|block| block.0),
        });
    }

    /// Until `patch`, a jump holds its label.
    fn jump(&mut self, instruction: Instruction, label: Label) {
        self.push(instruction.with_target(Offset(label as i32)));
    }

    fn patch(&mut self, start: usize) {
        let distance = |from: usize, label: Label| Offset(self.labels[label] as i32 - from as i32);
        for at in start..self.out.instructions.len() {
            let (instruction, origin) = (&mut self.out.instructions[at], &mut self.out.origins[at]);
            if let Some(Offset(label)) = instruction.target() {
                *instruction = instruction.with_target(distance(at, label as usize));
            }
            origin.handler = origin.handler.map(|label| self.labels[label as usize]);
        }
        self.cases.iter().for_each(|&(entry, at, label)| self.out.jump_tables[entry] = distance(at, label));
        (start..self.out.instructions.len()).rev().for_each(|at| self.shorten(at));
    }

    /// The values from `own_values` on are the copies that [`place_leaves`] made, which other tiers do not know.
    fn record_loop_starts(&mut self, own_values: usize) {
        let mut starts = std::mem::take(&mut self.loop_starts);
        starts.sort_by_key(|block| self.labels[block.index()]);
        starts.dedup_by_key(|block| self.labels[block.index()]);
        for block in starts {
            let values = self.function.blocks[block].parameters.iter().chain(&self.registers.live[block]);
            let values = values.filter(|value| value.index() < own_values);
            let mut registers: Vec<_> = values.map(|&value| (value, self.reg(value))).collect();
            registers.sort_unstable_by_key(|entry| entry.0);
            self.out.loop_starts.push(LoopStart { instruction: self.labels[block.index()], block, registers });
        }
    }

    /// Puts in the place of a jump the instruction that it leads to, if that only goes elsewhere.
    fn shorten(&mut self, at: usize) {
        let Instruction::Jump { target: Offset(distance) } = self.out.instructions[at] else { return };
        let landing = at.wrapping_add_signed(distance as isize);
        let next = self.out.instructions[landing];
        if next.is_final() {
            let further = Offset(next.target().map_or(0, |Offset(further)| distance + further));
            (self.out.instructions[at], self.out.origins[at]) = (next.with_target(further), self.out.origins[landing]);
        }
    }

    fn block(&mut self, id: BlockId, next: Option<BlockId>) {
        let block = &self.function.blocks[id];
        (self.handler, self.block_start) = (block.on_error, self.out.instructions.len());
        self.labels[id.index()] = self.block_start as u32;
        let mut selected: Vec<_> =
            block.insts.iter().filter_map(|&value| Some((value, self.selection.insts[value].as_ref()?))).collect();
        // A poll before a jump back becomes part of that jump, unless something that can be seen stands between.
        let is_loud = |op: Op| !op.is_leaf() && op != Op::Load;
        let last_loud = selected.iter().rposition(|&(value, _)| is_loud(self.function.insts[value].op));
        let goes_back = matches!(&block.exit, Exit::Jump(edge) if self.flow.rank[edge.block] <= self.flow.rank[id]);
        let poll = last_loud
            .filter(|&at| goes_back && self.function.insts[selected[at].0].op == Op::Poll)
            .map(|at| selected.remove(at).1.site);
        selected.into_iter().for_each(|(_, selected)| self.instruction(selected));
        match &block.exit {
            Exit::Jump(edge) if let Some(site) = poll => {
                self.site = site;
                self.repeat(id, edge, next);
            }
            Exit::Jump(edge) | Exit::Yield(edge, _) => self.go(edge, next),
            Exit::Branch { then, otherwise, .. } => {
                let Some([if_true, if_false]) = self.selection.tests[id] else { return };
                let (test, taken, other) =
                    if Some(then.block) == next { (if_false, otherwise, then) } else { (if_true, then, otherwise) };
                let label = self.forward_label(taken);
                self.site = self.selection.test_sites[id].unwrap_or(self.site);
                self.jump(self.assigned(test), label);
                self.go(other, next);
            }
            Exit::Switch { value, cases, otherwise } => {
                let cases: Vec<_> = cases.iter().map(|(label, edge)| (*label, self.forward_label(edge))).collect();
                let default = self.forward_label(otherwise);
                self.switch(self.reg(*value), &cases, default);
            }
            Exit::Return(value) => {
                self.push(Instruction::Return { value: value.map_or(Reg(0), |value| self.reg(value)) })
            }
            Exit::Unwind | Exit::Unreachable => self.push(Instruction::Unwind {}),
        }
    }

    fn instruction(&mut self, selected: &Selected) {
        self.site = selected.site;
        let (mut instruction, own_frame) = (self.assigned(selected.instruction), self.frame());
        let (rest, first) =
            (selected.rest.iter().map(|&value| self.reg(value)).collect::<Vec<_>>(), self.out.lists.len() as u32);
        let inline = if let Instruction::Call { .. } = instruction { 3 } else { 2 };
        match &mut instruction {
            Instruction::Move { to, from } if to == from => return,
            Instruction::Call { frame, .. }
            | Instruction::Dispatch { frame, .. }
            | Instruction::DispatchOn { frame, .. } => {
                *frame = own_frame as u16;
                self.arguments = self.arguments.max(inline + rest.len() as u32);
                (own_frame + inline..)
                    .zip(&rest)
                    .for_each(|(to, &from)| self.push(Instruction::Move { to: Reg(to as u16), from }));
                return self.push(instruction);
            }
            Instruction::Primitive { start, count, .. } => (*start, *count) = (first, rest.len() as u16),
            Instruction::Host { operands, .. } | Instruction::Parallel { operands, .. } => {
                *operands = List { start: first, length: rest.len() as u32 }
            }
            _ => {}
        }
        self.out.lists.extend(rest);
        self.push(instruction);
    }

    fn moves(&self, edge: &Edge) -> Vec<(Reg, Reg)> {
        let pairs = self.function.blocks[edge.block].parameters.iter().zip(&edge.args);
        pairs
            .map(|(&parameter, &argument)| (self.reg(parameter), self.reg(argument)))
            .filter(|(to, from)| to != from)
            .collect()
    }

    /// Makes the edge's moves as if all at once.
    fn make_moves(&mut self, edge: &Edge) {
        let mut moves = self.moves(edge);
        while let Some(&(_, blocked)) = moves.first() {
            if let Some(at) = moves.iter().position(|&(to, _)| moves.iter().all(|&(_, from)| from != to)) {
                let (to, from) = moves.swap_remove(at);
                self.push(Instruction::Move { to, from });
            } else {
                let scratch = Reg(self.registers.count as u16);
                self.push(Instruction::Move { to: scratch, from: blocked });
                moves.iter_mut().filter(|pair| pair.1 == blocked).for_each(|pair| pair.1 = scratch);
            }
        }
    }

    fn go(&mut self, edge: &Edge, next: Option<BlockId>) {
        self.make_moves(edge);
        let (rank, predecessors) = (&self.flow.rank, &self.flow.predecessors[edge.block]);
        let is_header = || predecessors.iter().any(|&from| rank[from] >= rank[edge.block]);
        if self.labels[edge.block.index()] != 0 && is_header() {
            self.loop_starts.push(edge.block);
            self.jump(Instruction::Repeat { target: Offset(0) }, edge.block.index());
        } else if Some(edge.block) != next {
            self.jump(Instruction::Jump { target: Offset(0) }, edge.block.index());
        }
    }

    /// A label further on from which an edge is taken.
    fn forward_label(&mut self, edge: &'f Edge) -> Label {
        if self.labels[edge.block.index()] == 0 && self.moves(edge).is_empty() {
            return edge.block.index();
        }
        self.labels.push(0);
        self.detours.push((self.labels.len() - 1, edge));
        self.labels.len() - 1
    }

    /// Polls and goes back to a loop's header, or if that does little more than test, does it here.
    fn repeat(&mut self, after: BlockId, edge: &Edge, next: Option<BlockId>) {
        const MOST_REPEATED: usize = 3;
        self.make_moves(edge);
        let header = &self.function.blocks[edge.block];
        if let (Exit::Branch { then, otherwise, .. }, Some(tests)) = (&header.exit, self.selection.tests[edge.block])
            && let before =
                header.insts.iter().filter_map(|&value| Some((value, self.selection.insts[value].as_ref()?)))
            && before.clone().count() <= MOST_REPEATED
            && self.selection.test_sites[edge.block].is_none()
            && !header.insts.iter().any(|&value| self.function.can_raise(value))
        {
            let ways = [(tests[0], then, otherwise), (tests[1], otherwise, then)];
            let stays = |way: &Edge| {
                self.labels[way.block.index()] > self.labels[edge.block.index()] && self.moves(way).is_empty()
            };
            if let Some((test, body, exit)) =
                ways.into_iter().find(|&(_, way, other)| stays(way) && self.labels[other.block.index()] == 0)
            {
                let site = self.site;
                before.for_each(|(_, selected)| self.instruction(selected));
                self.site = site;
                let test = self.fused(self.assigned(test));
                let instruction = self.out.instructions.len() as u32;
                self.out.repeated_tests.push(RepeatedTest { instruction, after, header: edge.block, body: body.block });
                self.loop_starts.push(body.block);
                self.jump(test, body.block.index());
                return self.go(exit, next);
            }
        }
        self.loop_starts.push(edge.block);
        self.jump(Instruction::Loop { target: Offset(0) }, edge.block.index());
    }

    /// A loop's test, with the step before it if the two have one instruction.
    fn fused(&mut self, test: Instruction) -> Instruction {
        use Instruction::*;
        let Some(&step) = self.out.instructions[self.block_start..].last() else { return test };
        let (counter, bound, target, is_inclusive) = match test {
            JumpLess { left, right, target } => (left, right, target, false),
            JumpLessEqual { left, right, target } => (left, right, target, true),
            _ => return test,
        };
        let is_checked = matches!(step, Add { .. } | AddConstant { .. });
        let fused = match step {
            AddConstant { to, left, right } | WrapAddConstant { to, left, right }
                if [to, left] == [counter; 2]
                    && let Ok(step) = right.try_into() =>
            {
                match is_inclusive {
                    true => StepLessEqual { counter, bound, is_checked, target, step },
                    false => StepLess { counter, bound, is_checked, target, step },
                }
            }
            Add { to, left, right: step } | WrapAdd { to, left, right: step } if [to, left] == [counter; 2] => {
                match is_inclusive {
                    true => StrideLessEqual { counter, step, bound, is_checked, target },
                    false => StrideLess { counter, step, bound, is_checked, target },
                }
            }
            _ => return test,
        };
        self.out.instructions.pop();
        self.site = self.out.origins.pop().map_or(self.site, |origin| origin.site);
        fused
    }

    /// Jumps by a table where the cases are dense, and otherwise halves them.
    fn switch(&mut self, value: Reg, cases: &[(i64, Label)], default: Label) {
        const FEW: usize = 3;
        let target = Offset(0);
        match *cases {
            _ if cases.len() <= FEW => cases.iter().for_each(|&(right, label)| {
                self.jump(Instruction::JumpEqualConstant { left: value, target, right }, label)
            }),
            [(first, _), .., (last, _)]
                if last.abs_diff(first) < 4 * cases.len() as u64
                    && let Ok(least) = first.try_into() =>
            {
                let (start, at) = (self.out.jump_tables.len(), self.out.instructions.len());
                for int in first..=last {
                    let label = cases.binary_search_by_key(&int, |case| case.0).map_or(default, |found| cases[found].1);
                    self.cases.push((self.out.jump_tables.len(), at, label));
                    self.out.jump_tables.push(target);
                }
                self.push(Instruction::Switch {
                    value,
                    least,
                    table: List { start: start as u32, length: (self.out.jump_tables.len() - start) as u32 },
                });
            }
            _ => {
                let ((lower, upper), label) = (cases.split_at(cases.len() / 2), self.labels.len());
                self.labels.push(0);
                self.jump(Instruction::JumpLessConstant { left: value, target, right: upper[0].0 }, label);
                self.switch(value, upper, default);
                self.labels[label] = self.out.instructions.len() as u32;
                return self.switch(value, lower, default);
            }
        }
        self.jump(Instruction::Jump { target }, default);
    }
}
