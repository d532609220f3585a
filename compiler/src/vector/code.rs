//! The vector IR: what the vectorizer makes and every back end reads.
//!
//! It is in SSA form, with structured control flow. A value is a *word*, which is one 64-bit int, or a vector of
//! [`Code::lanes`] lanes of one width. Lanes have no type: an operation says whether it sees ints or floats, and floats
//! are singles in 32-bit lanes and doubles in 64-bit ones. A *mask* is a vector whose lanes are all ones or all zeros.
//!
//! The operations are what processors have. Every rule of the language, such as overflow, bounds and rounding, has been
//! spelled out in them already, and so has masking: each works on all lanes, and every address is valid in all lanes.

use smallvec::SmallVec;

use crate::arith::{Binary, Unary};
use crate::id::{Table, ids};

ids! {
    /// An instruction, and the value that it gives.
    Id "x";
}

pub type Ids = SmallVec<[Id; 3]>;

/// The size of a lane, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    W16 = 2,
    W32 = 4,
    W64 = 8,
}

impl Width {
    pub const ALL: [Self; 3] = [Self::W16, Self::W32, Self::W64];

    pub fn bytes(self) -> u32 {
        self as u32
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes()
    }

    /// A lane with every bit set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The signed int that the low bits of a word spell.
    pub fn signed(self, word: u64) -> i64 {
        let unused = 64 - self.bits();
        ((word << unused) as i64) >> unused
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Word,
    Lanes(Width),
}

impl Type {
    pub fn width(self) -> Width {
        match self {
            Self::Word => Width::W64,
            Self::Lanes(width) => width,
        }
    }
}

/// Operations on two ints of one type, which wrap. A comparison gives a mask, or on words, 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Subtract,
    /// Not on 64-bit lanes.
    Multiply,
    /// The high half of the unsigned product. Only on 16-bit and 32-bit lanes.
    MultiplyHigh,
    /// The whole product of the operands' low halves. Only on 64-bit lanes.
    MultiplySignedHalves,
    MultiplyUnsignedHalves,
    /// Only on words. The divisor is positive.
    Divide,
    And,
    /// `!a & b`
    AndNot,
    Or,
    Xor,
    /// On lanes, a count past the width shifts every bit out, and on 16-bit lanes the count is a constant. On words
    /// only the count's low six bits are read.
    ShiftLeft,
    ShiftRightLogical,
    /// Not on 64-bit lanes.
    ShiftRight,
    /// These two are signed, and not on 64-bit lanes.
    Min,
    Max,
    Equal,
    Less,
    /// Unsigned. Only on words.
    Below,
}

impl IntOp {
    /// The result on one lane or word. Only the low bits of a lane count, in the operands and in the result.
    #[inline(always)]
    pub fn apply(self, ty: Type, a: u64, b: u64) -> u64 {
        let width = ty.width();
        let (a, b) = (a & width.ones(), b & width.ones());
        let (x, y) = (width.signed(a), width.signed(b));
        let count = if ty == Type::Word { b & 63 } else { b };
        let truth = |holds: bool| if ty == Type::Word { holds.into() } else { u64::from(holds).wrapping_neg() };
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::MultiplyHigh => a.wrapping_mul(b).wrapping_shr(width.bits()),
            Self::MultiplySignedHalves => (Width::W32.signed(a) * Width::W32.signed(b)) as u64,
            Self::MultiplyUnsignedHalves => u64::from(a as u32) * u64::from(b as u32),
            Self::Divide => x.checked_div(y).unwrap_or(0) as u64,
            Self::And => a & b,
            Self::AndNot => !a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft | Self::ShiftRightLogical if count >= 64 => 0,
            Self::ShiftLeft => a << count,
            Self::ShiftRightLogical => a >> count,
            Self::ShiftRight => (x >> count.min(63)) as u64,
            Self::Min => x.min(y) as u64,
            Self::Max => x.max(y) as u64,
            Self::Equal => truth(a == b),
            Self::Less => truth(x < y),
            Self::Below => truth(a < b),
        };
        result & width.ones()
    }
}

/// Operations on two vectors of floats, by IEEE 754. A comparison gives a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `a < b ? a : b`
    Lesser,
    /// `a > b ? a : b`
    Greater,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    /// Either is NaN.
    Unordered,
}

/// Operations on one vector. The instruction's type gives the width of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Only on 64-bit lanes.
    Popcount,
    /// To the next width up.
    SignExtend,
    ZeroExtend,
    /// To the next width down, keeping the low bits.
    Truncate,
    /// The same for ints that fit the narrower lanes as signed ones, as masks do.
    Pack,
    /// Signed 32-bit ints to singles or doubles.
    IntToFloat,
    /// Singles or doubles to signed 32-bit ints, toward zero. A float that does not fit gives any int.
    FloatToInt,
    SingleToDouble,
    DoubleToSingle,
}

/// How memory holds a value. A load extends it to a lane or a word, and a store keeps the low bits.
///
/// A word is stored to a cell of 1, 4 or 8 bytes. Cells of 8 bytes go with 64-bit lanes, and the others with 32-bit lanes. A contiguous load may also give wider lanes,
/// and contiguous bytes may go with 16-bit lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    U8,
    /// These two are only stored, and the second only in contiguous lanes.
    U16,
    U24,
    I32,
    U32,
    I64,
}

impl Cell {
    pub fn bytes(self) -> u32 {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::U24 => 3,
            Self::I32 | Self::U32 => 4,
            Self::I64 => 8,
        }
    }
}

/// Where each lane's address lies, and which operands give it. They come before any other operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// `base`: one address, for a word.
    One,
    /// `base`: lane `n` is at `base + n * stride`, in bytes.
    Strided(i32),
    /// `base, stride`: the same, with a stride that is known only at run time.
    Stepped,
    /// `base, indexes`: lane `n` is at `base + indexes[n] * scale`. The scale is 1, 2, 4 or 8. The indexes are signed,
    /// and have 32 or 64 bits.
    Indexed(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub cell: Cell,
    pub layout: Layout,
    /// Added to each address.
    pub offset: i32,
    /// For a load that is not contiguous: if there is one, an offset from which 16 bytes can be read in every lane, and
    /// which hold the cell at a multiple of its size. A back end may load those, and transpose them.
    pub window: Option<i32>,
}

impl Access {
    /// How many operands give the addresses.
    pub fn operands(self) -> usize {
        if let Layout::Indexed(_) | Layout::Stepped = self.layout { 2 } else { 1 }
    }

    pub fn is_contiguous(self) -> bool {
        self.layout == Layout::Strided(self.cell.bytes() as i32)
    }
}

/// An operation of the language that has no vector form. The machine does it one lane at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Unary(Unary),
    Binary(Binary),
}

impl Scalar {
    /// A lane that would raise gives 0. Active lanes have been checked already.
    pub fn apply(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Unary(operation) => operation.apply(a).unwrap_or(0),
            Self::Binary(operation) => operation.apply(a, b).unwrap_or(0),
        }
    }
}

/// Why the code stopped early: an index into [`super::Plan::reasons`]. None is 0.
pub type Exit = u32;

/// Each comment gives the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A parameter of a loop, or a result of a loop or an `if`.
    Parameter,
    /// A word, or the same low bits in every lane.
    Constant(u64),
    /// Lane `n` holds `n` times this.
    Steps(u64),
    /// The address of the memory that the machine shares with the code. See [`super::workspace`].
    Workspace,
    /// The address of some constant words.
    Table(&'static [u64]),
    /// `word`: its low bits in every lane.
    Splat,
    /// `vector`: lane 0, as a word with the lane's sign.
    First,
    Int(IntOp),
    Float(FloatOp),
    Change(Change),
    /// `condition, if true, if false`. The condition is a mask of the same width, or for words, 0 or 1.
    Select,
    /// `one, other`: the word 1 if any bit is set in both vectors, and otherwise 0.
    Any,
    /// `total, floats`: applies the operation to lane 0 of the total and each of the floats, in order. Only lane 0 of
    /// the result means anything.
    Fold(FloatOp),
    /// `mask, a, b`, all in 64-bit lanes. Lanes outside the mask give anything. A unary operation ignores `b`.
    LaneByLane(Scalar),
    /// `addresses`
    Load(Access),
    /// `addresses, values...`: each lane stores its values in neighbouring cells, and a later lane wins over an earlier
    /// one. There are several values only if they are as wide as the cell and take at most 16 bytes together.
    Store(Access),
    /// `word`: the code stops for this reason if the word, which is 0 or 1, is as given.
    ExitIf(bool, Exit),
    /// Spends a unit of fuel, and with none left asks the machine whether to go on. If not, the code stops with
    /// [`Code::POLLED`].
    Poll,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub args: Ids,
    pub ty: Type,
}

/// A value can be used after its definition in the same list of nodes, and in the lists inside those.
#[derive(Clone, Debug)]
pub enum Node {
    Inst(Id),
    /// Runs the body if the condition, a word that is 0 or 1, is as expected.
    If {
        condition: Id,
        expected: bool,
        body: Vec<Node>,
        results: Vec<Merge>,
    },
    /// Runs the body again and again, until a `Leave` gives the results.
    Loop {
        parameters: Vec<Merge>,
        body: Vec<Node>,
        results: Vec<Id>,
    },
    /// Ends the innermost loop. It is the last node of an `If` that has no results.
    Leave(Vec<Id>),
}

/// A value that is `inner` after a body has run, and `outer` if it has not.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    pub value: Id,
    pub outer: Id,
    pub inner: Id,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    /// A power of two, at least 4. With 16-bit lanes it is at least 16.
    pub lanes: u32,
    /// Those that no node names are not in use.
    pub insts: Table<Id, Inst>,
    pub body: Vec<Node>,
}

impl Code {
    /// The code has run to its end.
    pub const FINISHED: Exit = 0;
    pub const POLLED: Exit = 1;

    /// The instructions that are in use.
    pub fn instructions(&self) -> impl Iterator<Item = Id> {
        let mut pending = vec![self.body.iter()];
        std::iter::from_fn(move || {
            loop {
                match pending.last_mut()?.next() {
                    Some(Node::Inst(id)) => return Some(*id),
                    Some(Node::If { body, .. } | Node::Loop { body, .. }) => pending.push(body.iter()),
                    Some(Node::Leave(_)) => {}
                    None => _ = pending.pop(),
                }
            }
        })
    }

    /// Whether the body of an `if` only deals with the rare arguments of a function.
    pub fn is_rare(&self, body: &[Node]) -> bool {
        body.len() <= 2
            && body.iter().any(|node| matches!(node, Node::Inst(id) if matches!(self.insts[*id].op, Op::LaneByLane(_))))
    }

    pub fn constant(&self, id: Id) -> Option<u64> {
        match self.insts[id].op {
            Op::Constant(word) => Some(word),
            _ => None,
        }
    }
}
