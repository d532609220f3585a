//! The one typed IR: a control-flow graph of instructions in SSA form.
//!
//! Scalars are SSA values. Everything else lives in memory, and a *place* is the chain of instructions that computes
//! its address: a root ([`Op::Slot`], [`Op::Global`], a parameter), then fields, elements and handles. Every copy, move,
//! drop and construction is an instruction. Lowering keeps all locals in slots; the optimizer turns them into values.
//!
//! When an instruction raises, control goes to its block's `on_error`, or leaves the function. A handler has no
//! parameters and uses no value of a block that it handles: cleanup code finds what it drops in slots.

pub mod coroutine;
pub mod flow;
pub mod marks;
mod module;
mod needs;
mod op;
mod primitive;
mod print;
mod verify;
pub mod watch;

use smallvec::SmallVec;

pub use self::needs::{Need, Needs};
pub use crate::id::{DispatchId, FuncId, GlobalId};
pub use crate::typed::{DispatchKind, Global, Purpose};
pub use module::{Dispatch, Export, Module, Note, NoteId, TextId};
pub use op::{Access, BYTES_IN_A_STEP, ELEMENTS_IN_A_STEP, Op};
pub use primitive::{Operand, Ownership, Primitive};

pub use verify::verify;

use crate::id::{Table, ids};
use crate::source::Span;
use crate::types::TypeId;

ids! {
    /// An instruction, and the value that it gives.
    Value "v";
    BlockId "b";
    SlotId "s";
    InlineId "inlined";
}

pub type Values = SmallVec<[Value; 4]>;

/// Where an instruction was written, and through which inlined calls it came to be here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub span: Span,
    pub inlined: Option<InlineId>,
}

/// A call of `function` at `call` whose code was copied into the caller.
#[derive(Clone, Copy, Debug)]
pub struct Inlined {
    pub function: FuncId,
    pub call: Site,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    /// The type of the result, or of the place that the result addresses, or of what the instruction moves.
    pub ty: TypeId,
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub block: BlockId,
    pub args: Values,
}

impl From<BlockId> for Edge {
    fn from(block: BlockId) -> Self {
        Self { block, args: Values::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Exit {
    Jump(Edge),
    Branch {
        condition: Value,
        then: Edge,
        otherwise: Edge,
    },
    /// The cases are sorted by value.
    Switch {
        value: Value,
        cases: Vec<(i64, Edge)>,
        otherwise: Edge,
    },
    Return(Option<Value>),
    /// Goes on with the pending error.
    Unwind,
    /// Suspends a coroutine. None is left once its function has become a state machine.
    Yield(Edge, Span),
    #[default]
    Unreachable,
}

impl Exit {
    pub fn edges(&self) -> SmallVec<[&Edge; 2]> {
        match self {
            Self::Jump(edge) | Self::Yield(edge, _) => SmallVec::from_iter([edge]),
            Self::Branch { then, otherwise, .. } => [then, otherwise].into(),
            Self::Switch { cases, otherwise, .. } => cases.iter().map(|case| &case.1).chain([otherwise]).collect(),
            Self::Return(_) | Self::Unwind | Self::Unreachable => SmallVec::new(),
        }
    }

    pub fn edges_mut(&mut self) -> SmallVec<[&mut Edge; 2]> {
        match self {
            Self::Jump(edge) | Self::Yield(edge, _) => SmallVec::from_iter([edge]),
            Self::Branch { then, otherwise, .. } => [then, otherwise].into(),
            Self::Switch { cases, otherwise, .. } => {
                cases.iter_mut().map(|case| &mut case.1).chain([otherwise]).collect()
            }
            Self::Return(_) | Self::Unwind | Self::Unreachable => SmallVec::new(),
        }
    }

    /// Every value that the exit tests, returns or passes along an edge.
    pub fn uses(&self) -> Values {
        let own = match *self {
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => Some(value),
            Self::Return(value) => value,
            _ => None,
        };
        own.into_iter().chain(self.edges().into_iter().flat_map(|edge| edge.args.iter().copied())).collect()
    }

    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch { condition: value, .. } | Self::Switch { value, .. } | Self::Return(Some(value)) = self {
            *value = map(*value);
        }
        for edge in self.edges_mut() {
            edge.args.iter_mut().for_each(|arg| *arg = map(*arg));
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    pub on_error: Option<BlockId>,
    /// It is known to run seldom.
    pub is_rare: bool,
}

impl Block {
    /// Where control can go next, the handler last.
    pub fn successors(&self) -> SmallVec<[BlockId; 3]> {
        self.exit.edges().into_iter().map(|edge| edge.block).chain(self.on_error).collect()
    }
}

/// A piece of a function's frame.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub ty: TypeId,
    /// How many values of the type lie in it: 1, but for the elements of a local array.
    pub length: u32,
    /// The last slot that is in scope where this one comes into use.
    pub below: Option<SlotId>,
    /// The round of inlining that brought it, 0 if it is the function's own, or [`Self::APART`].
    pub round: u8,
    /// In bytes, once the optimizer is done.
    pub offset: u32,
}

impl Slot {
    /// Stands for the round of a slot that shares its room with no other.
    pub const APART: u8 = u8::MAX;
}

/// What the function may do with a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Scalar,
    /// The address at which to construct the result.
    Result,
    /// The address of a value that the function must drop, whether it returns or raises.
    Owned,
    /// The address of a value of which nothing that the function reads changes during the call.
    Borrowed,
    /// The address of a place that other names may reach as well.
    Reference,
    /// In a parallel body, the address of an array of which the body touches only what its element owns. The array
    /// is unique already, and keeps its block and length while the loop runs.
    Share,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub role: Role,
    pub name: String,
    /// It is a variable from outside a parallel body.
    pub is_capture: bool,
}

impl Parameter {
    /// The name of one that holds the type of the place that the parameter before it addresses.
    pub const PLACE_TYPE: &str = "(type)";
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub span: Span,
    pub purpose: Purpose,
    /// One for each parameter of the entry block.
    pub parameters: Vec<Parameter>,
    pub insts: Table<Value, Inst>,
    /// Empty for a function that nothing can call.
    pub blocks: Table<BlockId, Block>,
    pub slots: Table<SlotId, Slot>,
    /// How many bytes the slots need, once the optimizer is done.
    pub slots_size: u32,
    pub inlined: Table<InlineId, Inlined>,
    /// If it resumes a coroutine, that one's frame, which is its parameter.
    pub resumes: Option<coroutine::Frame>,
}

impl Function {
    /// No edge leads to the entry block, and it has no handler.
    pub const ENTRY: BlockId = BlockId(0);

    pub fn is_present(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// Makes an instruction that is in no block yet.
    pub fn make(&mut self, op: Op, args: &[Value], ty: TypeId, site: Site) -> Value {
        self.insts.push(Inst { op, args: args.into(), ty, site })
    }

    pub fn append(&mut self, block: BlockId, op: Op, args: &[Value], ty: TypeId, site: Site) -> Value {
        let value = self.make(op, args, ty, site);
        self.blocks[block].insts.push(value);
        value
    }

    /// Adds a parameter to a block. `op` is [`Op::Parameter`] or [`Op::PlaceParameter`].
    pub fn add_parameter(&mut self, block: BlockId, op: Op, ty: TypeId) -> Value {
        let value = self.make(op, &[], ty, Site { span: self.span, inlined: None });
        self.blocks[block].parameters.push(value);
        value
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.insts[value].op {
            Op::Constant(word) => Some(word),
            _ => None,
        }
    }

    /// Whether the value is a float, as against an int, a block or an address (a float's included).
    pub fn is_float(&self, value: Value) -> bool {
        let inst = &self.insts[value];
        inst.ty.is_float() && !inst.op.gives_address()
    }

    /// Whether the instruction can raise an error that a script can catch, or meet a limit.
    pub fn can_raise(&self, value: Value) -> bool {
        let inst = &self.insts[value];
        match inst.op {
            Op::Binary(operation) => operation.can_raise(self.constant(inst.args[1])),
            op => op.can_raise(),
        }
    }

    /// The address that a chain of fields starts from, and the sum of their offsets.
    pub fn base_and_offset(&self, mut address: Value) -> (Value, u32) {
        let mut total = 0;
        while let Inst { op: Op::Field { offset, .. }, args, .. } = &self.insts[address] {
            (address, total) = (args[0], total + offset);
        }
        (address, total)
    }

    /// The instructions that are in a block, in the order of the blocks.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.insts.iter().copied())
    }

    /// Rewrites every use of a value.
    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        for block in self.blocks.ids() {
            self.map_values_in(block, &mut map);
        }
    }

    pub fn map_values_in(&mut self, block: BlockId, mut map: impl FnMut(Value) -> Value) {
        let block = &mut self.blocks[block];
        for &value in &block.insts {
            self.insts[value].args.iter_mut().for_each(|arg| *arg = map(*arg));
        }
        block.exit.map_values(map);
    }

    pub fn use_counts(&self) -> Table<Value, u32> {
        let mut counts = Table::filled(self.insts.len(), 0);
        for block in self.blocks.iter() {
            let operands = block.insts.iter().flat_map(|&value| self.insts[value].args.iter().copied());
            operands.chain(block.exit.uses()).for_each(|used| counts[used] += 1);
        }
        counts
    }
}
