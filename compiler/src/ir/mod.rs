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

pub use verify::{debug_verify, verify};

use crate::id::{Table, ids};
use crate::source::Span;
use crate::types::{TypeId, Types};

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

#[derive(Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    /// The type of the result, or of the place that the result addresses, or of what the instruction moves.
    pub ty: TypeId,
    pub site: Site,
}

/// The derived method would copy the operands one by one.
impl Clone for Inst {
    #[inline]
    fn clone(&self) -> Self {
        Self { args: Values::from_slice(&self.args), ..*self }
    }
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
    #[inline]
    pub fn edges(&self) -> SmallVec<[&Edge; 2]> {
        match self {
            Self::Jump(edge) | Self::Yield(edge, _) => SmallVec::from_buf_and_len([edge; 2], 1),
            Self::Branch { then, otherwise, .. } => SmallVec::from_buf([then, otherwise]),
            Self::Switch { cases, otherwise, .. } => cases.iter().map(|case| &case.1).chain([otherwise]).collect(),
            Self::Return(_) | Self::Unwind | Self::Unreachable => SmallVec::new(),
        }
    }

    pub fn edges_mut(&mut self) -> SmallVec<[&mut Edge; 2]> {
        let mut edges = SmallVec::new();
        self.change_edges(|edge| edges.push(edge));
        edges
    }

    /// Calls `visit` with each edge. For a pass over a whole function, that is quicker than [`Self::edges`].
    #[inline]
    pub fn visit_edges<'e>(&'e self, mut visit: impl FnMut(&'e Edge)) {
        match self {
            Self::Jump(edge) | Self::Yield(edge, _) => visit(edge),
            Self::Branch { then, otherwise, .. } => {
                visit(then);
                visit(otherwise);
            }
            Self::Switch { cases, otherwise, .. } => {
                cases.iter().for_each(|case| visit(&case.1));
                visit(otherwise);
            }
            Self::Return(_) | Self::Unwind | Self::Unreachable => {}
        }
    }

    #[inline]
    pub fn change_edges<'e>(&'e mut self, mut change: impl FnMut(&'e mut Edge)) {
        match self {
            Self::Jump(edge) | Self::Yield(edge, _) => change(edge),
            Self::Branch { then, otherwise, .. } => {
                change(then);
                change(otherwise);
            }
            Self::Switch { cases, otherwise, .. } => {
                cases.iter_mut().for_each(|case| change(&mut case.1));
                change(otherwise);
            }
            Self::Return(_) | Self::Unwind | Self::Unreachable => {}
        }
    }

    /// Has each edge that leads to `old` lead to `new`.
    pub fn redirect(&mut self, old: BlockId, new: BlockId) {
        self.change_edges(|edge| {
            if edge.block == old {
                edge.block = new;
            }
        });
    }

    /// The value that the exit tests or returns.
    #[inline]
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => Some(value),
            Self::Return(value) => value,
            _ => None,
        }
    }

    /// Calls `visit` with the exit's operand, and then with each value that it passes along an edge.
    #[inline]
    pub fn visit_uses(&self, mut visit: impl FnMut(Value)) {
        if let Some(operand) = self.operand() {
            visit(operand);
        }
        self.visit_edges(|edge| edge.args.iter().for_each(|&arg| visit(arg)));
    }

    /// The same values as a list.
    pub fn uses(&self) -> Values {
        let mut uses = Values::new();
        self.visit_uses(|value| uses.push(value));
        uses
    }

    #[inline]
    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch { condition: value, .. } | Self::Switch { value, .. } | Self::Return(Some(value)) = self {
            *value = map(*value);
        }
        self.change_edges(|edge| edge.args.iter_mut().for_each(|arg| *arg = map(*arg)));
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
    /// Whether it is as a new one is, or as one that a pass has emptied.
    #[inline]
    pub fn is_blank(&self) -> bool {
        let has_content = !self.parameters.is_empty() || !self.insts.is_empty() || self.on_error.is_some();
        matches!(self.exit, Exit::Unreachable) && !has_content && !self.is_rare
    }

    /// Calls `visit` with each block to which control can go next, the handler last.
    #[inline]
    pub fn visit_successors(&self, mut visit: impl FnMut(BlockId)) {
        self.exit.visit_edges(|edge| visit(edge.block));
        if let Some(handler) = self.on_error {
            visit(handler);
        }
    }

    /// The same blocks as a list.
    pub fn successors(&self) -> SmallVec<[BlockId; 3]> {
        let mut successors = SmallVec::new();
        self.visit_successors(|next| successors.push(next));
        successors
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
    /// It is a top level that is too brief to be worth optimizing, or running on lanes.
    pub is_brief: bool,
    /// It returns a reference that can be written, so it has made the containers around that place unique.
    pub gives_writable: bool,
}

impl Function {
    /// No edge leads to the entry block, and it has no handler.
    pub const ENTRY: BlockId = BlockId(0);

    pub fn is_present(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// Makes an instruction that is in no block yet.
    pub fn make(&mut self, op: Op, args: &[Value], ty: TypeId, site: Site) -> Value {
        self.insts.push(Inst { op, args: Values::from_slice(args), ty, site })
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

    /// A new, empty block whose parameters are like another's.
    pub fn block_like(&mut self, model: BlockId) -> BlockId {
        let block = self.blocks.push(Block::default());
        for parameter in self.blocks[model].parameters.clone() {
            self.add_parameter(block, self.insts[parameter].op, self.insts[parameter].ty);
        }
        block
    }

    #[inline]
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

    /// The type as which a value is kept in a word of memory.
    pub fn word_type(&self, types: &Types, value: Value) -> TypeId {
        let inst = &self.insts[value];
        match inst.op {
            op if op.gives_address() => TypeId::ADDRESS,
            // A primitive's type is that of what it works on.
            Op::Primitive(primitive) if primitive != Primitive::PinBlock => TypeId::INT,
            _ if types.is_scalar(inst.ty) || types.is_block(inst.ty) => inst.ty.as_read(),
            _ => TypeId::INT,
        }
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
    #[inline]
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
            for &value in &block.insts {
                self.insts[value].args.iter().for_each(|&used| counts[used] += 1);
            }
            block.exit.visit_uses(|used| counts[used] += 1);
        }
        counts
    }
}
