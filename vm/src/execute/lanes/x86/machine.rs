//! Machine instructions on virtual registers, in blocks, as the register allocator wants them.

use abreast_compiler::vector::code::Scalar;
use regalloc2::{Operand, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::opcodes::{Condition, Opcode};
use crate::execute::lanes::Exit;

/// The class of the vector registers.
pub const VECTORS: RegClass = RegClass::Float;
pub const RAX: PReg = PReg::new(0, RegClass::Int);
pub const RDX: PReg = PReg::new(2, RegClass::Int);

/// `base + index * scale + offset`. With no base, it is in the workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub base: Option<VReg>,
    pub index: Option<(VReg, u8)>,
    pub offset: i32,
}

impl Memory {
    pub fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// The operand in ModRM's `rm` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// It may be read from where it has been spilled.
    Value(VReg),
    Register(VReg),
    Memory(Memory),
    /// One of the 32-byte constants after the code.
    Constant(u32),
    /// The result goes here.
    Result,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Immediate {
    None,
    Byte(u8),
    Int(i32),
    /// The fourth register of a blend.
    Register(VReg),
}

/// An instruction's operands, but for its result. That takes the first of `rm`, `reg` and `vvvv` that is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub opcode: Opcode,
    pub reg: Option<VReg>,
    pub vvvv: Option<VReg>,
    pub rm: Source,
    pub immediate: Immediate,
    /// The result starts as this value.
    pub tied: Option<VReg>,
}

impl Form {
    pub fn new(opcode: Opcode, rm: Source) -> Self {
        Self { opcode, reg: None, vvvv: None, rm, immediate: Immediate::None, tied: None }
    }

    pub fn with_byte(self, byte: u8) -> Self {
        Self { immediate: Immediate::Byte(byte), ..self }
    }

    /// The registers that it reads, in the order in which the encoder takes them.
    fn uses(&self, operands: &mut Operands) {
        let (memory, in_immediate) = match (self.rm, self.immediate) {
            (Source::Memory(memory), Immediate::Register(mask)) => (Some(memory), Some(mask)),
            (Source::Memory(memory), _) => (Some(memory), None),
            (_, Immediate::Register(mask)) => (None, Some(mask)),
            _ => (None, None),
        };
        let addressing =
            memory.iter().flat_map(|memory| memory.base.into_iter().chain(memory.index.map(|index| index.0)));
        let registers = [self.tied, self.reg, self.vvvv, in_immediate].into_iter().flatten().chain(addressing);
        operands.extend(registers.map(Operand::reg_use));
        match self.rm {
            Source::Value(value) => operands.push(Operand::any_use(value)),
            Source::Register(value) => operands.push(Operand::reg_use(value)),
            _ => {}
        }
    }
}

pub type Operands = SmallVec<[Operand; 5]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Plain(Form),
    /// A comparison, whose outcome is the result.
    Set(Form, Condition),
    /// A comparison, and a way out of the code.
    ExitIf(Form, Condition, Exit),
    Word(u64),
    Divide(VReg, VReg, VReg),
    Poll,
    /// Has the machine do this for each lane, which changes no register.
    Request(Scalar),
    /// These three end a block. A branch goes to the first successor if its condition holds.
    Branch(Form, Condition),
    Jump,
    Return,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub kind: Kind,
    /// An instruction with no result is there for its effect.
    pub result: Option<VReg>,
}

impl Inst {
    /// The result comes last.
    pub fn operands(&self) -> Operands {
        let mut operands = Operands::new();
        match (self.kind, self.result) {
            (Kind::Plain(form) | Kind::Set(form, _) | Kind::ExitIf(form, ..) | Kind::Branch(form, _), result) => {
                form.uses(&mut operands);
                let define = |result| {
                    if form.tied.is_some() { Operand::reg_reuse_def(result, 0) } else { Operand::reg_def(result) }
                };
                operands.extend(result.map(define));
            }
            (Kind::Divide(dividend, divisor, remainder), Some(quotient)) => operands.extend([
                Operand::reg_use_at_end(divisor),
                Operand::reg_fixed_use(dividend, RAX),
                Operand::reg_fixed_def_at_start(remainder, RDX),
                Operand::reg_fixed_def(quotient, RAX),
            ]),
            (_, result) => operands.extend(result.map(Operand::reg_def)),
        }
        operands
    }
}

#[derive(Default)]
pub struct Block {
    pub parameters: Vec<VReg>,
    pub insts: Vec<Inst>,
    pub successors: Vec<regalloc2::Block>,
    /// For the one successor of a jump.
    pub args: Vec<VReg>,
    /// It is laid out after all the others.
    pub is_aside: bool,
    pub starts_loop: bool,
}

/// A kernel, before its registers are allocated. The blocks are in reverse postorder.
#[derive(Default)]
pub struct Function {
    pub blocks: Vec<Block>,
    pub constants: Vec<[u8; 32]>,
    pub registers: usize,
    /// The block at which every exit goes on. It uses no register that it does not define.
    pub epilogue: usize,
}

impl Function {
    /// Removes the instructions whose results nothing uses.
    pub fn remove_dead(&mut self) {
        let mut is_used = vec![false; self.registers];
        for block in self.blocks.iter_mut().rev() {
            block.args.iter().for_each(|arg| is_used[arg.vreg()] = true);
            block.insts.reverse();
            block.insts.retain(|inst| {
                let is_needed = inst.result.is_none_or(|result| is_used[result.vreg()]);
                if is_needed {
                    inst.operands().iter().for_each(|operand| is_used[operand.vreg().vreg()] = true);
                }
                is_needed
            });
            block.insts.reverse();
        }
    }
}

/// A function as `regalloc2` reads it.
pub struct Allocatable<'a> {
    function: &'a Function,
    pub insts: Vec<(&'a Inst, Operands)>,
    starts: Vec<usize>,
    predecessors: Vec<Vec<regalloc2::Block>>,
}

impl<'a> Allocatable<'a> {
    pub fn new(function: &'a Function) -> Self {
        let (mut insts, mut starts, mut predecessors) = (Vec::new(), vec![0], vec![Vec::new(); function.blocks.len()]);
        for (number, block) in function.blocks.iter().enumerate() {
            insts.extend(block.insts.iter().map(|inst| (inst, inst.operands())));
            starts.push(insts.len());
            block.successors.iter().for_each(|next| predecessors[next.index()].push(regalloc2::Block::new(number)));
        }
        Self { function, insts, starts, predecessors }
    }
}

impl regalloc2::Function for Allocatable<'_> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.function.blocks.len()
    }

    fn entry_block(&self) -> regalloc2::Block {
        regalloc2::Block::new(0)
    }

    fn block_insns(&self, block: regalloc2::Block) -> regalloc2::InstRange {
        let [start, end] = [0, 1].map(|next| regalloc2::Inst::new(self.starts[block.index() + next]));
        regalloc2::InstRange::new(start, end)
    }

    fn block_succs(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        &self.function.blocks[block.index()].successors
    }

    fn block_preds(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        &self.predecessors[block.index()]
    }

    fn block_params(&self, block: regalloc2::Block) -> &[VReg] {
        &self.function.blocks[block.index()].parameters
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].0.kind == Kind::Return
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].0.kind, Kind::Branch(..) | Kind::Jump)
    }

    fn branch_blockparams(&self, block: regalloc2::Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.function.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.insts[inst.index()].1
    }

    fn inst_clobbers(&self, _: regalloc2::Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn num_vregs(&self) -> usize {
        self.function.registers
    }

    /// In words.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTORS { 4 } else { 1 }
    }

    fn is_block_cold(&self, block: regalloc2::Block) -> bool {
        self.function.blocks[block.index()].is_aside
    }
}
