//! Blocks, the edges between them, and polls.

use abreast_compiler::bytecode::RepeatedTest;
use abreast_compiler::ir::{self, BlockId, Edge, Exit, Op};
use abreast_compiler::loops::Interval;
use abreast_compiler::types::TypeId;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, InstructionData, Opcode, Value};
use cranelift_frontend::Switch;

use super::Translator;
use super::runtime_calls::Frequency;
use crate::execute::native::context::RAISED;
use crate::execute::native::glue::{TRUSTED, field};
use crate::execute::native::runtime_call::Work;

/// A block, and the arguments for it.
type Target = (Block, Vec<BlockArg>);

impl Translator<'_, '_> {
    /// Translates the blocks, which are in flow order.
    pub(super) fn body(&mut self, order: &[BlockId]) {
        for &id in order {
            if let Some(version) = self.versions.get(&id).cloned() {
                self.fast_version(&version);
            } else {
                let block = self.block(id);
                self.write_block(id, block);
            }
        }
        if let Some(unwind) = self.unwind {
            self.builder.switch_to_block(unwind);
            let (raised, nothing) = (self.constant(RAISED), self.constant(0));
            self.return_with(raised, nothing);
        }
    }

    /// Translates one block of the IR into `block`.
    pub(super) fn write_block(&mut self, id: BlockId, block: Block) {
        let blocks = &self.function.blocks;
        (self.current, self.handler) = (id, blocks[id].on_error);
        self.is_cold = self.odds.is_cold(id) || self.is_fallback[id];
        if self.is_cold {
            self.builder.set_cold_block(block);
        }
        self.builder.switch_to_block(block);
        for (at, &parameter) in blocks[id].parameters.iter().enumerate() {
            self.define(parameter, self.builder.block_params(block)[at]);
        }
        if self.flow.predecessors[id].iter().any(|&from| blocks[from].on_error == Some(id)) {
            let none = self.constant(0);
            self.builder.def_var(self.fuel, none);
        }
        self.contents(id);
        self.write_entrances();
    }

    fn contents(&mut self, id: BlockId) {
        let (function, test) = (self.function, self.repeated_tests.get(&id).copied().filter(|_| !self.is_in_strip()));
        let block = &function.blocks[id];
        let put_off = test.and(block.insts.iter().copied().rfind(|&value| function.insts[value].op == Op::Poll));
        block.insts.iter().filter(|&&value| Some(value) != put_off).for_each(|&value| self.translate(value));
        match &block.exit {
            Exit::Jump(edge) if let Some(test) = test => self.repeat(edge, test),
            Exit::Jump(edge) | Exit::Yield(edge, _) => self.follow(edge),
            Exit::Branch { .. }
                if self.is_in_strip()
                    && let Some(counted) = self.versions.get(&id).and_then(|version| version.counted.clone()) =>
            {
                self.follow(&counted.body)
            }
            Exit::Branch { .. } if let Some(edge) = self.bounds.skip(id).cloned() => self.follow(&edge),
            Exit::Branch { condition, then, otherwise } => {
                let is_likely = self.odds.favors(then.block, otherwise.block);
                let (likely, other) = if is_likely { (then, otherwise) } else { (otherwise, then) };
                let (likely, other) = (self.edge(likely), self.edge(other));
                let condition = self.get(*condition, I64);
                self.branch(condition, is_likely, likely, other);
            }
            Exit::Switch { value, cases, otherwise } => self.switch(*value, cases, otherwise),
            Exit::Return(value) => {
                let word = if let Some(value) = value { self.get(*value, I64) } else { self.constant(0) };
                let fuel = self.builder.use_var(self.fuel);
                self.return_with(fuel, word);
            }
            Exit::Unwind | Exit::Unreachable => {
                self.handler = None;
                self.go_to_handler();
            }
        }
    }

    /// Ends a round with a copy of the loop's header, and polls only if the loop goes on.
    fn repeat(&mut self, edge: &Edge, test: RepeatedTest) {
        let header = &self.function.blocks[edge.block];
        let Exit::Branch { condition, then, otherwise } = &header.exit else { unreachable!("a header tests") };
        let arguments = self.arguments(edge);
        header.parameters.iter().zip(&arguments).for_each(|(&parameter, &argument)| self.define(parameter, argument));
        // The ranges that hold are the header's.
        let latch = std::mem::replace(&mut self.current, edge.block);
        header.insts.iter().for_each(|&value| self.translate(value));
        self.current = latch;
        let (stay, leave) = if then.block == test.body { (then, otherwise) } else { (otherwise, then) };
        let (condition, goes_on_if, left) = (self.get(*condition, I64), then.block == test.body, self.spend());
        let is_due = self.is_negative(left);
        self.instruction = test.instruction;
        self.rarely(is_due, |translator| {
            let (none, goes_on, done) = (translator.constant(0), translator.new_block(), translator.new_block());
            translator.builder.def_var(translator.fuel, none);
            translator.branch(condition, goes_on_if, (goes_on, Vec::new()), (done, Vec::new()));
            translator.builder.switch_to_block(goes_on);
            translator.refuel(Op::Poll, &[]);
            translator.jump(done, &[]);
            translator.builder.switch_to_block(done);
        });
        match self.back_edges.get(&edge.block) {
            Some(&retry) if self.fast.is_none() => self.jump(retry, &arguments),
            _ => {
                let (stay, leave) = (self.edge(stay), self.edge(leave));
                self.branch(condition, goes_on_if, stay, leave);
            }
        }
    }

    /// Goes to `likely` if the condition is as expected. Cranelift puts the second block of a branch right after it.
    fn branch(&mut self, condition: Value, expected: bool, likely: Target, other: Target) {
        let is_unexpected = if expected { self.negated(condition) } else { condition };
        self.ins().brif(is_unexpected, other.0, &other.1, likely.0, &likely.1);
    }

    pub(super) fn negated(&mut self, condition: Value) -> Value {
        match self.definition(condition) {
            Some(InstructionData::Unary { opcode: Opcode::Uextend, arg }) => self.negated(arg),
            Some(InstructionData::IntCompare { cond, args: [a, b], .. }) => self.ins().icmp(cond.complement(), a, b),
            Some(InstructionData::FloatCompare { cond, args: [x, y], .. }) => self.ins().fcmp(cond.complement(), x, y),
            _ => self.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        }
    }

    fn switch<'e>(&mut self, value: ir::Value, cases: &'e [(i64, Edge)], otherwise: &'e Edge) {
        // A table takes 32 bits, and a wider value would first be tested for fitting them.
        let is_narrow = self.ranges.at(value, self.current).is_within(Interval::signed(32))
            && cases.iter().all(|case| Interval::unsigned(31).contains(case.0.into()));
        let (value, mut switch, mut detours) = (self.get(value, I64), Switch::new(), Vec::new());
        let value = if is_narrow { self.ins().ireduce(I32, value) } else { value };
        // A table's edges take no arguments.
        let mut target = |translator: &mut Self, edge: &'e Edge| {
            if edge.args.is_empty() {
                return translator.way_into(edge.block);
            }
            detours.push((translator.new_block(), edge));
            detours[detours.len() - 1].0
        };
        cases.iter().for_each(|(label, edge)| switch.set_entry((*label as u64).into(), target(self, edge)));
        let otherwise = target(self, otherwise);
        switch.emit(self.builder, value, otherwise);
        for (block, edge) in detours {
            self.builder.switch_to_block(block);
            self.follow(edge);
        }
    }

    pub(super) fn block(&mut self, id: BlockId) -> Block {
        let block = self.blocks[id].unwrap_or_else(|| self.block_like(id));
        *self.blocks[id].insert(block)
    }

    /// A new block with the parameters of one of the IR's.
    pub(super) fn block_like(&mut self, id: BlockId) -> Block {
        let block = self.builder.create_block();
        for &parameter in &self.function.blocks[id].parameters {
            self.builder.append_block_param(block, self.parameter_type(parameter));
        }
        block
    }

    /// A block that runs about as often as the current one.
    pub(super) fn new_block(&mut self) -> Block {
        if self.is_cold { self.cold_block() } else { self.builder.create_block() }
    }

    pub(super) fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// Writes a block that rarely runs.
    pub(super) fn aside(&mut self, block: Block, write: impl FnOnce(&mut Self)) {
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        self.builder.switch_to_block(block);
        write(self);
        self.is_cold = was_cold;
    }

    /// Goes to a block if the condition holds, and otherwise on.
    pub(super) fn leave_if(&mut self, condition: Value, target: Block) {
        let next = self.new_block();
        self.ins().brif(condition, target, &[], next, &[]);
        self.builder.switch_to_block(next);
    }

    pub(super) fn leave_if_equal(&mut self, word: Value, int: i64, target: Block) {
        let is_equal = self.ins().icmp_imm_s(IntCC::Equal, word, int);
        self.leave_if(is_equal, target);
    }

    pub(super) fn leave_unless_equal(&mut self, word: Value, int: i64, target: Block) {
        let differs = self.ins().icmp_imm_s(IntCC::NotEqual, word, int);
        self.leave_if(differs, target);
    }

    pub(super) fn continue_in(&mut self, block: Block) {
        self.jump(block, &[]);
        self.builder.switch_to_block(block);
    }

    /// Runs rare code that does not come back if the condition holds, and otherwise goes on.
    pub(super) fn escape_if(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let (rare, next) = (self.cold_block(), self.new_block());
        self.ins().brif(condition, rare, &[], next, &[]);
        self.aside(rare, write);
        self.builder.switch_to_block(next);
    }

    /// Runs rare code first if the condition holds.
    pub(super) fn rarely(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let (rare, next) = (self.cold_block(), self.new_block());
        self.ins().brif(condition, rare, &[], next, &[]);
        self.aside(rare, write);
        self.jump(next, &[]);
        self.builder.switch_to_block(next);
    }

    pub(super) fn jump(&mut self, block: Block, arguments: &[Value]) {
        self.ins().jump(block, &arguments.iter().copied().map(BlockArg::Value).collect::<Vec<_>>());
    }

    fn arguments(&mut self, edge: &Edge) -> Vec<Value> {
        let parameters = &self.function.blocks[edge.block].parameters;
        edge.args.iter().zip(parameters).map(|(&argument, &to)| self.get(argument, self.parameter_type(to))).collect()
    }

    fn edge(&mut self, edge: &Edge) -> Target {
        (self.way_into(edge.block), self.arguments(edge).into_iter().map(BlockArg::Value).collect())
    }

    fn follow(&mut self, edge: &Edge) {
        let (block, arguments) = self.edge(edge);
        self.ins().jump(block, &arguments);
    }

    /// Where an error goes from the current instruction.
    pub(super) fn handler_block(&mut self) -> Block {
        match (self.handler, self.unwind) {
            (Some(handler), _) => self.way_into(handler),
            (None, Some(unwind)) => unwind,
            (None, None) => {
                let unwind = self.cold_block();
                *self.unwind.insert(unwind)
            }
        }
    }

    pub(super) fn go_to_handler(&mut self) {
        let handler = self.handler_block();
        self.jump(handler, &[]);
    }

    /// Takes one unit of fuel, and gives what is left.
    pub(super) fn spend(&mut self) -> Value {
        let fuel = self.builder.use_var(self.fuel);
        let left = self.ins().iadd_imm_s(fuel, -1);
        self.builder.def_var(self.fuel, left);
        left
    }

    pub(super) fn is_negative(&mut self, value: Value) -> Value {
        self.ins().icmp_imm_s(IntCC::SignedLessThan, value, 0)
    }

    pub(super) fn poll(&mut self) {
        if self.is_in_strip() {
            return;
        }
        let left = self.spend();
        let is_due = self.is_negative(left);
        self.rarely(is_due, |translator| translator.refuel(Op::Poll, &[]));
    }

    /// Takes a profiler's sample if the alarm has gone off.
    pub(super) fn checkpoint(&mut self) {
        let (alarm, depth_left) = (self.read_context(field!(alarm)), self.depth_left);
        let goes_off_from = self.ins().load(I64, TRUSTED, alarm, 0);
        let is_due = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, depth_left, goes_off_from);
        self.rarely(is_due, |translator| {
            _ = translator.send(Work::Perform(Op::Sample), TypeId::VOID, &[], Frequency::Rare)
        });
    }

    pub(super) fn advance(&mut self, value: ir::Value) {
        if let Some(cell) = self.fast.as_ref().and_then(|fast| fast.position) {
            let position = self.operand(value, 0);
            self.ins().store(TRUSTED, position, cell, 0);
            return;
        }
        let (position, left, flag) = (self.operand(value, 0), self.spend(), self.read_context(field!(is_interrupted)));
        let is_interrupted = self.ins().uload8(I64, TRUSTED, flag, 0);
        let interruption = self.ins().ineg(is_interrupted);
        let either = self.ins().bor(left, interruption);
        let is_due = self.is_negative(either);
        self.rarely(is_due, |translator| translator.refuel(Op::Advance, &[position]));
        let cell = self.read_context(field!(position));
        self.ins().store(TRUSTED, position, cell, 0);
    }

    fn refuel(&mut self, op: Op, operands: &[Value]) {
        let fuel = self.send(Work::Perform(op), TypeId::VOID, operands, Frequency::Rare);
        self.builder.def_var(self.fuel, fuel);
        self.leave_if_raised(fuel);
    }
}
