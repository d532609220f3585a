//! Machine instructions in blocks, in SSA form until their registers are allocated.
//!
//! An instruction that reads the flags follows the one that sets them, in the same block. Only loads, stores, copies and
//! constants ever come between the two, and those are written so that they leave the flags alone.

use abreast_compiler::id::{Table, ids};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::opcodes::{Condition, Opcode};
use super::registers::{Convention, RAX, RCX, RDX, RSP, Register, Registers};

ids! {
    /// The first values stand for the registers themselves. Before allocation, code names only the reserved ones.
    Value "m";
    BlockId "b";
}

/// The one mask register of AVX-512 that is used. It is encoded as the stack pointer is, which holds no value either.
pub const MASK: Value = Value::of(RSP);

impl Value {
    pub const fn of(register: Register) -> Self {
        Self(register.0 as u32)
    }

    pub fn register(self) -> Option<Register> {
        ((self.0 as usize) < Register::COUNT).then_some(Register(self.0 as u8))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Word,
    /// The low 64 bits of a vector register.
    Float,
    /// 256 bits of one, and 512.
    Vector,
    Wide,
}

impl Class {
    pub fn registers(self) -> Registers {
        if self == Self::Word { Registers::GENERAL } else { Registers::VECTOR }
    }

    pub fn bytes(self) -> i32 {
        match self {
            Self::Word | Self::Float => 8,
            Self::Vector => 32,
            Self::Wide => 64,
        }
    }
}

/// `base + index * scale + offset`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub base: Value,
    pub index: Option<(Value, u8)>,
    pub offset: i32,
}

impl Memory {
    pub const fn at(base: Value) -> Self {
        Self { base, index: None, offset: 0 }
    }

    pub const fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// The operand in ModRM's `rm` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// It may be read from where it has been spilled or loaded from, so the instruction must read no more than its bytes.
    Value(Value),
    Register(Value),
    Memory(Memory),
    /// One of the constants after the code.
    Constant(u32),
    /// For each edge of a block, four bytes that give its target's distance from this table.
    Table(BlockId),
    /// The result goes here.
    Result,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Immediate {
    None,
    Byte(u8),
    Int(i32),
    /// The fourth register of a blend.
    Register(Value),
}

/// An instruction's operands, but for its result. That takes the first of `rm`, `reg` and `vvvv` that is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub opcode: Opcode,
    pub reg: Option<Value>,
    pub vvvv: Option<Value>,
    pub rm: Source,
    pub immediate: Immediate,
    /// The result starts as this value.
    pub tied: Option<Value>,
}

pub type Values = SmallVec<[Value; 5]>;

impl Form {
    pub fn new(opcode: Opcode, rm: Source) -> Self {
        Self { opcode, reg: None, vvvv: None, rm, immediate: Immediate::None, tied: None }
    }

    pub fn with_reg(self, reg: Value) -> Self {
        Self { reg: Some(reg), ..self }
    }

    pub fn with_vvvv(self, vvvv: Value) -> Self {
        Self { vvvv: Some(vvvv), ..self }
    }

    pub fn tied_to(self, tied: Value) -> Self {
        Self { tied: Some(tied), ..self }
    }

    pub fn with_byte(self, byte: u8) -> Self {
        Self { immediate: Immediate::Byte(byte), ..self }
    }

    pub fn with_int(self, int: i32) -> Self {
        Self { immediate: Immediate::Int(int), ..self }
    }

    /// The operands that must be in registers.
    pub fn registers_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (first, second) = match &mut self.rm {
            Source::Register(value) => (Some(value), None),
            Source::Memory(memory) => (Some(&mut memory.base), memory.index.as_mut().map(|index| &mut index.0)),
            _ => (None, None),
        };
        let mask = if let Immediate::Register(mask) = &mut self.immediate { Some(mask) } else { None };
        [self.reg.as_mut(), self.vvvv.as_mut(), first, second, mask].into_iter().flatten()
    }

    /// Those operands, and then the others.
    #[inline]
    fn inputs(&self) -> [Option<Value>; 7] {
        let (first, second, anywhere) = match self.rm {
            Source::Register(value) => (Some(value), None, None),
            Source::Memory(memory) => (Some(memory.base), memory.index.map(|index| index.0), None),
            Source::Value(value) => (None, None, Some(value)),
            _ => (None, None, None),
        };
        let mask = if let Immediate::Register(mask) = self.immediate { Some(mask) } else { None };
        [self.reg, self.vvvv, first, second, mask, self.tied, anywhere]
    }
}

/// What an instruction with fixed registers does.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// It only says where a function finds its arguments, or leaves its results.
    Nothing,
    /// Calls the function that has this number, which is linked in later.
    Call(u32),
    CallAddress(Register),
    /// Divides `rax` by `rcx`, for a quotient in `rax` and a remainder in `rdx`.
    Divide {
        is_signed: bool,
        is_wide: bool,
    },
    /// Multiplies `rax` by `rdx`, for the high half in `rdx`.
    Multiply {
        is_signed: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Fixed {
    pub action: Action,
    pub inputs: Vec<(Value, Register)>,
    pub outputs: Vec<(Value, Register)>,
    /// What it overwrites, besides the registers of its inputs and outputs.
    pub clobbers: Registers,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Plain(Form),
    /// It stays even if its result is not used, since its flags are read or it writes memory.
    Flagged(Form),
    /// A comparison, and then 1 if the flags meet the condition, and otherwise 0.
    Set(Form, Condition),
    /// A comparison of wide vectors, and then what makes a vector of its mask register.
    Mask(Form, Opcode),
    Word(u64),
    /// A vector register with no bit set.
    Zeros,
    Fixed(Box<Fixed>),
}

impl Kind {
    pub fn fixed(
        action: Action,
        inputs: Vec<(Value, Register)>,
        outputs: Vec<(Value, Register)>,
        clobbers: Registers,
    ) -> Self {
        Self::Fixed(Box::new(Fixed { action, inputs, outputs, clobbers }))
    }

    /// A division or a whole product, and the part of its result that is wanted.
    pub fn arithmetic(action: Action, [first, second]: [Value; 2], output: (Value, Register)) -> Self {
        let other = if let Action::Divide { .. } = action { RCX } else { RDX };
        Self::fixed(action, vec![(first, RAX), (second, other)], vec![output], Registers::of(&[RDX]))
    }
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub kind: Kind,
    /// An instruction with no result is there for its effect.
    pub result: Option<Value>,
}

impl Inst {
    /// The values that it reads, but for reserved registers.
    pub fn inputs(&self) -> Values {
        let mut inputs = Values::new();
        let mut add = |value: Value| {
            if value.register().is_none() {
                inputs.push(value);
            }
        };
        match &self.kind {
            Kind::Plain(form) | Kind::Flagged(form) | Kind::Set(form, _) | Kind::Mask(form, _) => {
                form.inputs().into_iter().flatten().for_each(add)
            }
            Kind::Fixed(fixed) => fixed.inputs.iter().for_each(|input| add(input.0)),
            Kind::Word(_) | Kind::Zeros => {}
        }
        inputs
    }

    pub fn outputs(&self) -> impl Iterator<Item = Value> {
        let fixed = if let Kind::Fixed(fixed) = &self.kind { &fixed.outputs[..] } else { &[] };
        fixed.iter().map(|output| output.0).chain(self.result)
    }
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub block: BlockId,
    pub args: Vec<Value>,
}

impl From<BlockId> for Edge {
    fn from(block: BlockId) -> Self {
        Self { block, args: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Exit {
    Jump,
    /// Takes the first edge if the flags meet the condition. The second is the likelier, and is laid out next.
    Branch(Condition),
    /// The block's last instruction jumps through its table.
    Table,
    #[default]
    Return,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Vec<Value>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    pub edges: SmallVec<[Edge; 2]>,
    /// It rarely runs, so nothing else gives up a register for it.
    pub is_cold: bool,
    /// It is laid out after the blocks that are not.
    pub is_aside: bool,
}

pub struct Function {
    pub blocks: Table<BlockId, Block>,
    pub classes: Table<Value, Class>,
    pub constants: Vec<Vec<u8>>,
    constant_numbers: HashMap<Vec<u8>, u32>,
    pub convention: Convention,
    /// The registers that the code names itself, and that hold no other value.
    pub reserved: Registers,
    /// How many bytes the code uses from the stack pointer up.
    pub stack_size: i32,
    /// Where spill slots start, unless they follow those bytes on the stack. It is aligned for any class.
    pub spill_area: Option<Memory>,
}

impl Function {
    /// No edge leads to it.
    pub const ENTRY: BlockId = BlockId(0);

    pub fn new(convention: Convention, reserved: &[Register]) -> Self {
        let class_of = |register| if Registers::GENERAL.contains(register) { Class::Word } else { Class::Vector };
        Self {
            blocks: Table::default(),
            classes: Registers::ALL.iter().map(class_of).collect(),
            constants: Vec::new(),
            constant_numbers: HashMap::new(),
            convention,
            reserved: Registers::of(reserved).union(Registers::of(&[RSP])),
            stack_size: 0,
            spill_area: None,
        }
    }

    /// The length of the bytes is a power of two, to which they are aligned.
    pub fn constant(&mut self, bytes: &[u8]) -> Source {
        Source::Constant(*self.constant_numbers.entry_ref(bytes).or_insert_with(|| {
            self.constants.push(bytes.to_vec());
            self.constants.len() as u32 - 1
        }))
    }

    pub fn end(&mut self, block: BlockId, exit: Exit, edges: impl IntoIterator<Item = Edge>) {
        self.blocks[block].exit = exit;
        self.blocks[block].edges = edges.into_iter().collect();
    }
}
