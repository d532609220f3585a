//! The lane instructions.
//!
//! A *scalar* register has one word for the whole batch, and a *column* has one for each lane. Once it is
//! splatted, a scalar can stand wherever a column is read. An instruction works on the *active* lanes, and unless it says otherwise, leaves anything
//! at all in the other lanes of its result.

use crate::arith::{Binary, Unary};
use crate::ir::{GlobalId, TextId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub u16);

/// The lanes that wait to run a block.
#[derive(Clone, Copy, Debug)]
pub struct Mask(pub u16);

/// Two scalars that give lane `n` the value `base + n * stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub base: Reg,
    pub stride: Reg,
}

/// Each lane's address.
#[derive(Clone, Copy, Debug)]
pub enum At {
    Line(Line),
    Column(Reg),
}

/// How memory holds a value. The last two are found from a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Word,
    Byte,
    Int32,
    Uint32,
    Float32,
    Length,
    Data,
}

/// What a scalar holds before any instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Constant(u64),
    /// A parameter of the region's task. The first is the position of lane 0.
    Parameter(usize),
    Global(GlobalId),
    Text(TextId),
    /// The draw that the statement took from its first captured generator, and that generator's address, or 0.
    StreamKey,
    Generator,
    Empty,
}

#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub enum Lane {
    ScalarUnary { op: Unary, to: Reg, a: Reg },
    ScalarBinary { op: Binary, to: Reg, a: Reg, b: Reg },
    ScalarLoad { cell: Cell, to: Reg, address: Reg, offset: u32 },
    /// Stores a word of an accumulator, when nothing can bail out any more.
    Keep { address: Reg, offset: u32, from: Reg },
    /// Copies a scalar if any lane is active.
    Pick { to: Reg, from: Reg },
    /// A sum, a difference, or a product in which `b` has no stride.
    Linear { op: Binary, to: Line, a: Line, b: Line },
    /// The addresses of elements of one block.
    Element { to: Line, block: Reg, index: Line, size: u32, is_checked: bool },
    RequireGlobal(GlobalId),

    /// Readies a scalar to be read as a column. Inputs always are.
    Splat(Reg),
    Spread { to: Reg, from: Line },
    Unary { op: Unary, to: Reg, a: Reg },
    Binary { op: Binary, to: Reg, a: Reg, b: Reg },
    /// `(a first b) second c` on floats, or if it is reversed, `c - (a first b)`.
    Fused { first: Binary, second: Binary, is_reversed: bool, to: Reg, a: Reg, b: Reg, c: Reg },
    /// Bails out unless `0 <= value < limit`.
    RequireBelow { value: Reg, limit: Reg },
    /// If it may borrow, nothing is stored while `to` is in use, so `to` can be the memory itself.
    Load { cell: Cell, to: Reg, at: At, offset: u32, may_borrow: bool },
    /// It is logged if the batch could still bail out.
    Store { cell: Cell, at: At, offset: u32, from: Reg, is_logged: bool },
    /// Folds the lanes into a scalar in order, as the left operands if it is reversed.
    Fold { op: Binary, total: Reg, from: Reg, is_reversed: bool },
    /// Leaves the lanes that are not active as they were. If `from` is a spent column, the two may trade places.
    /// If it is the first for a column, no other lane has anything there to lose.
    Move { to: Reg, from: Reg, is_spent: bool, is_first: bool },

    /// Makes the waiting lanes active, or with none, goes to `skip`.
    Enter { waiting: Mask, skip: u16 },
    /// Sets aside the active lanes for which the comparison is not as expected.
    Test { op: Binary, a: Reg, b: Reg, expected: bool },
    /// The same for two scalars.
    ScalarTest { op: Binary, a: Reg, b: Reg, expected: bool },
    /// Has the active lanes wait for a block, and makes those that were set aside active.
    Send(Mask),
    /// Goes back to `start` if any lane waits for that block.
    Repeat { waiting: Mask, start: u16 },
    Bail,
}

#[derive(Clone, Debug, Default)]
pub struct LaneCode {
    pub instructions: Vec<Lane>,
    pub inputs: Vec<(Reg, Input)>,
    /// The scalars are numbered first.
    pub scalars: u16,
    pub columns: u16,
    pub masks: u16,
}

impl LaneCode {
    /// It holds the position of lane 0.
    pub const POSITION: Reg = Reg(0);

    pub fn has_loops(&self) -> bool {
        self.instructions.iter().any(|lane| matches!(lane, Lane::Repeat { .. }))
    }
}

impl Lane {
    /// Every register of the instruction that could be a column.
    pub(super) fn columns(&mut self) -> Vec<&mut Reg> {
        match self {
            Self::Spread { to: only, .. } | Self::Fold { from: only, .. } => vec![only],
            Self::Unary { to: one, a: other, .. }
            | Self::Move { to: one, from: other, .. }
            | Self::Test { a: one, b: other, .. }
            | Self::RequireBelow { value: one, limit: other }
            | Self::Load { to: one, at: At::Column(other), .. }
            | Self::Store { from: one, at: At::Column(other), .. } => vec![one, other],
            Self::Load { to: only, .. } | Self::Store { from: only, .. } => vec![only],
            Self::Binary { to, a, b, .. } => vec![to, a, b],
            Self::Fused { to, a, b, c, .. } => vec![to, a, b, c],
            _ => Vec::new(),
        }
    }

    pub(super) fn can_bail(&self) -> bool {
        match *self {
            Self::ScalarUnary { op, .. } | Self::Unary { op, .. } => {
                // Machine code converts only the ints that a float holds exactly.
                op.can_raise() || matches!(op, Unary::IntToFloat | Unary::IntToFloat32)
            }
            Self::ScalarBinary { op, .. }
            | Self::Linear { op, .. }
            | Self::Binary { op, .. }
            | Self::Fold { op, .. } => op.can_raise(None),
            Self::Element { is_checked, .. } => is_checked,
            Self::RequireGlobal(_) | Self::RequireBelow { .. } | Self::Repeat { .. } | Self::Bail => true,
            _ => false,
        }
    }
}
