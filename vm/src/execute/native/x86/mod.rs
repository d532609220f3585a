//! Chooses x86-64 instructions for a function in Cranelift's IR, in place of Cranelift's own back end.
//!
//! It reads the part of that IR that `translate` writes, and relies on the checks there: nothing divides by zero, and
//! no float is converted that does not fit. An int of fewer than 64 bits is always held with zeros above it.
//!
//! Each instruction is chosen by looking through those that give its operands. They are emitted too, and are removed
//! later if nothing else uses them.

mod calls;
mod conditions;
mod floats;
mod ints;
mod memory;

use abreast_compiler::id::Id;
use cranelift_codegen::CodegenError;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self, BlockArg, BlockCall, InstructionData, Opcode as Operation, StackSlot};
use cranelift_module::{FuncId, ModuleReloc, ModuleResult};
use hashbrown::HashMap;

use crate::execute::x86::machine::{
    Block, BlockId, Class, Edge, Exit, Form, Function, Inst, Kind, Memory, Source, Value,
};
use crate::execute::x86::opcodes::*;
use crate::execute::x86::registers::{R15, RSP};
use crate::execute::x86::{Code, generate};

/// In bytes. The stack always has room for a frame with this many, and for the machine after it.
const MOST_SPILLED: usize = 64 << 10;
/// Cranelift's pinned register.
const CONTEXT: Value = Value::of(R15);
const STACK: Memory = Memory::at(Value::of(RSP));

struct Selector<'s> {
    source: &'s ir::Function,
    graph: &'s ir::DataFlowGraph,
    function: Function,
    values: SecondaryMap<ir::Value, Option<Value>>,
    use_counts: SecondaryMap<ir::Value, u32>,
    /// The first block of the chain of blocks with one predecessor that each lies in.
    chains: SecondaryMap<ir::Block, Option<ir::Block>>,
    slots: SecondaryMap<StackSlot, i32>,
    /// The blocks that pass only constants to another, which all the branches that pass those share.
    betweens: HashMap<(ir::Block, Vec<u64>), BlockId>,
    source_block: ir::Block,
    current: BlockId,
}

/// Every function that this code calls, or is called by, must be made here too, or follow the system's convention.
#[expect(clippy::result_large_err, reason = "it stands in for a method of Cranelift's")]
pub fn define(memory: &mut super::CodeMemory, symbol: FuncId, source: &ir::Function) -> ModuleResult<()> {
    if cfg!(debug_assertions) {
        cranelift_codegen::verify_function(source, memory.isa()).map_err(CodegenError::Verifier)?;
    }
    let code = generate(select(source));
    if code.spilled_bytes > MOST_SPILLED {
        return Err(CodegenError::ImplLimitExceeded.into());
    }
    let link = |&(at, callee): &(usize, u32)| ModuleReloc {
        offset: at as u32,
        kind: Reloc::X86CallPCRel4,
        name: FuncId::from_u32(callee).into(),
        addend: -4,
    };
    let links: Vec<_> = code.calls.iter().map(link).collect();
    memory.define_bytes(symbol, Code::ALIGNMENT as u64, &code.bytes, &links)
}

fn select(source: &ir::Function) -> Function {
    let entry = source.layout.entry_block().expect("a function has blocks");
    let mut selector = Selector {
        source,
        graph: &source.dfg,
        function: Function::new(calls::convention(&source.signature), &[R15]),
        values: SecondaryMap::new(),
        use_counts: SecondaryMap::new(),
        chains: SecondaryMap::new(),
        slots: SecondaryMap::new(),
        betweens: HashMap::new(),
        source_block: entry,
        current: Function::ENTRY,
    };
    debug_assert_eq!(block_of(entry), Function::ENTRY);
    selector.function.blocks = source.dfg.blocks.iter().map(|_| Block::default()).collect();
    selector.survey();
    selector.function.stack_size = calls::room_for_arguments(source);
    for (slot, data) in source.sized_stack_slots.iter() {
        selector.slots[slot] = selector.function.stack_size;
        selector.function.stack_size += data.size.next_multiple_of(8) as i32;
    }
    selector.receive(source.dfg.block_params(entry));
    for block in source.layout.blocks() {
        selector.block(block);
    }
    selector.function
}

fn block_of(block: ir::Block) -> BlockId {
    BlockId::new(block.as_u32() as usize)
}

impl<'s> Selector<'s> {
    fn survey(&mut self) {
        let (graph, layout) = (self.graph, &self.source.layout);
        let mut sources: SecondaryMap<ir::Block, Vec<ir::Block>> = SecondaryMap::new();
        for block in layout.blocks() {
            for inst in layout.block_insts(block) {
                for value in graph.inst_values(inst) {
                    self.use_counts[graph.resolve_aliases(value)] += 1;
                }
                for call in graph.insts[inst].branch_destination(&graph.jump_tables, &graph.exception_tables) {
                    sources[call.block(&graph.value_lists)].push(block);
                }
            }
        }
        for block in layout.blocks() {
            let inherited = if let [only] = sources[block][..] { self.chains[only] } else { None };
            self.chains[block] = inherited.or(Some(block));
        }
    }

    fn block(&mut self, block: ir::Block) {
        (self.source_block, self.current) = (block, block_of(block));
        if self.current != Function::ENTRY {
            let parameters = self.graph.block_params(block).iter().map(|&parameter| self.name(parameter)).collect();
            let is_cold = self.source.layout.is_cold(block);
            self.function.blocks[self.current] = Block { parameters, is_cold, ..Block::default() };
        }
        for inst in self.source.layout.block_insts(block) {
            self.instruction(inst);
        }
    }

    fn instruction(&mut self, inst: ir::Inst) {
        let (graph, data) = (self.graph, self.graph.insts[inst]);
        let args = graph.inst_args(inst);
        match data {
            InstructionData::Jump { destination, .. } => {
                let edge = self.edge(destination);
                self.function.end(self.current, Exit::Jump, [edge]);
            }
            InstructionData::Brif { arg, blocks, .. } => {
                let holds = self.test(arg);
                let edges = blocks.map(|call| self.branch_edge(call));
                self.function.end(self.current, Exit::Branch(holds), edges);
            }
            InstructionData::BranchTable { arg, table, .. } => self.switch(arg, &graph.jump_tables[table]),
            InstructionData::Call { .. } | InstructionData::CallIndirect { .. } => self.call(inst),
            InstructionData::Store { offset, .. } => self.store(data.opcode(), args[0], args[1], offset.into()),
            InstructionData::AtomicRmw { op: ir::AtomicRmwOp::Add, .. } => self.add_atomically(inst),
            _ => match (data.opcode(), graph.inst_results(inst)) {
                (Operation::Return, _) => self.give_back(args),
                (Operation::SetPinnedReg, _) => {
                    let source = self.operand(args[0]);
                    self.effect(Form::new(MOV_LOAD, source).with_reg(CONTEXT));
                }
                (Operation::Iconst | Operation::F32const | Operation::F64const, _) => {}
                (Operation::Uextend | Operation::GetPinnedReg, _) => {}
                (_, &[result, ..]) => self.computation(inst, result),
                (operation, []) => unreachable!("no instruction is chosen for {operation}"),
            },
        }
    }

    fn computation(&mut self, inst: ir::Inst, result: ir::Value) {
        let (data, args) = (self.graph.insts[inst], self.graph.inst_args(inst));
        let kind = match data {
            InstructionData::Load { offset, .. } => self.load(data.opcode(), result, args[0], offset.into()),
            InstructionData::LoadNoOffset { opcode: Operation::AtomicLoad, .. } => {
                self.load(Operation::Load, result, args[0], 0)
            }
            InstructionData::IntCompare { .. } | InstructionData::FloatCompare { .. } => {
                let (form, holds) = self.comparison(result);
                Kind::Set(form, holds)
            }
            _ if self.is_float(result) || args.iter().any(|&operand| self.is_float(operand)) => {
                Kind::Plain(self.float_operation(data.opcode(), result, args))
            }
            _ => self.int_operation(inst, result),
        };
        let result = (!matches!(kind, Kind::Fixed(_))).then(|| self.name(result));
        self.push(kind, result);
    }

    fn switch(&mut self, index: ir::Value, table: &ir::JumpTableData) {
        let (index, inside) = (self.value(index), self.function.blocks.push(Block::default()));
        self.effect(Form::new(CMP_CONSTANT, Source::Value(index)).with_int(table.as_slice().len() as i32));
        let edges = [self.branch_edge(table.default_block()), inside.into()];
        self.function.end(self.current, Exit::Branch(Condition::AboveOrEqual), edges);
        self.current = inside;
        let start = self.word(Form::new(LEA, Source::Table(inside)));
        let distance =
            self.word(Form::new(MOVSXD, Source::Memory(Memory { base: start, index: Some((index, 4)), offset: 0 })));
        let target = self.word(Form::new(ADD, Source::Value(start)).tied_to(distance));
        self.effect(Form::new(JMP, Source::Value(target)));
        let edges: Vec<_> = table.as_slice().iter().map(|&call| self.branch_edge(call)).collect();
        self.function.end(inside, Exit::Table, edges);
    }

    fn arguments(&self, call: BlockCall) -> Vec<ir::Value> {
        call.args(&self.graph.value_lists).filter_map(|argument: BlockArg| argument.as_value()).collect()
    }

    fn edge(&mut self, call: BlockCall) -> Edge {
        let args = self.arguments(call).into_iter().map(|argument| self.value(argument)).collect();
        Edge { block: block_of(call.block(&self.graph.value_lists)), args }
    }

    /// Constants are made in a block on the edge, so that the other way does not pay for them.
    fn branch_edge(&mut self, call: BlockCall) -> Edge {
        if self.arguments(call).into_iter().all(|argument| self.bits(argument).is_none()) {
            return self.edge(call);
        }
        let target = call.block(&self.graph.value_lists);
        let constants: Option<Vec<_>> = self.arguments(call).into_iter().map(|argument| self.bits(argument)).collect();
        let key = constants.map(|constants| (target, constants));
        if let Some(&between) = key.as_ref().and_then(|key| self.betweens.get(key)) {
            return between.into();
        }
        let is_cold = self.source.layout.is_cold(target);
        let between = self.function.blocks.push(Block { is_cold, ..Block::default() });
        if let Some(key) = key {
            self.betweens.insert(key, between);
        }
        let before = std::mem::replace(&mut self.current, between);
        let edge = self.edge(call);
        self.function.end(between, Exit::Jump, [edge]);
        self.current = before;
        between.into()
    }

    // Values.

    fn is_float(&self, value: ir::Value) -> bool {
        self.graph.value_type(value).is_float()
    }

    fn is_wide(&self, value: ir::Value) -> bool {
        self.graph.value_type(value).bits() == 64
    }

    /// The first value that is held in the same bits.
    fn original(&self, value: ir::Value) -> ir::Value {
        let value = self.graph.resolve_aliases(value);
        match self.graph.value_def(value).inst().map(|inst| self.graph.insts[inst]) {
            Some(InstructionData::Unary { opcode: Operation::Uextend, arg }) => self.original(arg),
            _ => value,
        }
    }

    fn definition(&self, value: ir::Value) -> Option<InstructionData> {
        self.graph.value_def(self.original(value)).inst().map(|inst| self.graph.insts[inst])
    }

    /// The same, if it is so near that its operands can be kept for use here.
    fn near_definition(&self, value: ir::Value) -> Option<InstructionData> {
        let inst = self.graph.value_def(self.original(value)).inst()?;
        (self.chains[self.source.layout.inst_block(inst)?] == self.chains[self.source_block])
            .then(|| self.graph.insts[inst])
    }

    /// The bits of a constant.
    fn bits(&self, value: ir::Value) -> Option<u64> {
        match self.definition(value)? {
            InstructionData::UnaryImm { imm, .. } => Some(imm.bits() as u64),
            InstructionData::UnaryIeee32 { imm, .. } => Some(imm.bits().into()),
            InstructionData::UnaryIeee64 { imm, .. } => Some(imm.bits()),
            _ => None,
        }
    }

    /// A constant that can be an immediate of an instruction of its own width.
    fn immediate(&self, value: ir::Value) -> Option<i32> {
        let bits = self.bits(value)?;
        if self.is_wide(value) { (bits as i64).try_into().ok() } else { Some(bits as i32) }
    }

    fn name(&mut self, value: ir::Value) -> Value {
        let class = if self.is_float(value) { Class::Float } else { Class::Word };
        *self.values[value].get_or_insert_with(|| self.function.classes.push(class))
    }

    /// A constant is made anew for each use, so that it never takes a register for long.
    fn value(&mut self, value: ir::Value) -> Value {
        match (self.bits(value), self.is_float(value)) {
            (Some(bits), false) => self.fresh(Kind::Word(bits), Class::Word),
            (Some(0), true) => self.fresh(Kind::Zeros, Class::Float),
            (Some(bits), true) => {
                let constant = self.function.constant(&bits.to_le_bytes());
                self.float(Form::new(VMOVSD_LOAD, constant))
            }
            _ if self.definition(value).is_some_and(|data| data.opcode() == Operation::GetPinnedReg) => CONTEXT,
            _ => self.name(self.original(value)),
        }
    }

    /// A value for an instruction that can read it from memory, in its own width.
    fn operand(&mut self, value: ir::Value) -> Source {
        if let Some(bits) = self.bits(value) {
            return self.function.constant(&bits.to_le_bytes());
        }
        Source::Value(self.value(value))
    }

    fn push(&mut self, kind: Kind, result: Option<Value>) {
        self.function.blocks[self.current].insts.push(Inst { kind, result });
    }

    fn fresh(&mut self, kind: Kind, class: Class) -> Value {
        let result = self.function.classes.push(class);
        self.push(kind, Some(result));
        result
    }

    fn word(&mut self, form: Form) -> Value {
        self.fresh(Kind::Plain(form), Class::Word)
    }

    fn float(&mut self, form: Form) -> Value {
        self.fresh(Kind::Plain(form), Class::Float)
    }

    fn effect(&mut self, form: Form) {
        self.push(Kind::Plain(form), None);
    }
}
