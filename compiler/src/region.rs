//! One parallel statement, as the compiler describes it to the machine.
//!
//! The statement is one [`Op::Parallel`](crate::ir::Op::Parallel) instruction. Its operands are a *result* and then the
//! region's *arguments*: words that are the same for every element. They are the bounds of a counted loop, and the
//! addresses of the ranges, of the arrays with index writes and of whatever else the body captures.
//!
//! - `element(position, accumulator, arguments...)` runs one element.
//! - `task(start, end, accumulator, arguments...)` is a loop over it, so there is no call for each element.
//!
//! `accumulator` is the address of the chunk's accumulator in a reduction, and 0 otherwise.
//!
//! A reduction whose accumulator is plain bytes has another task, which runs whole chunks and gives each its result:
//! `task(start, end, results, distance, length, arguments...)`. Those are the chunks from `start` to `end`, which begin
//! `distance` elements apart and have `length` each.

use crate::id::{FuncId, ids};
use crate::source::Span;
use crate::types::{TypeId, Types};

ids! {
    RegionId "region";
}

/// The number of one of a region's arguments.
pub type Argument = usize;

/// How many parameters of `element` come before the arguments.
pub const LEADING_PARAMETERS: usize = 2;

/// SplitMix64, from which each element's random stream is seeded: its step, and the rounds of its finalizer. Each round
/// xors the word with itself shifted right, and then multiplies it.
pub const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
pub const MIX: [(u64, u64); 3] = [(30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB), (31, 1)];

#[derive(Clone, Debug)]
pub struct Region {
    /// `parallel_for` or the library function that the statement serves.
    pub name: String,
    pub span: Span,
    pub form: Form,
    pub space: Space,
    /// The arrays with index or row writes.
    pub outputs: Vec<Output>,
    pub element: FuncId,
    pub task: FuncId,
    /// The function that holds the statement.
    pub parent: FuncId,
    pub argument_count: usize,
    /// It works out the weights of the transform that is the next region.
    pub is_weights: bool,
    /// It stands directly inside a `try`, so a refusal may be intended.
    pub is_in_try: bool,
}

impl Form {
    /// Whether the task runs a reduction's chunks, and not elements.
    pub fn has_task_of_chunks(self, types: &Types) -> bool {
        let Self::Reduce { accumulator, .. } = self else { return false };
        let traits = types.traits(accumulator);
        !traits.is_counted && !traits.has_destructor
    }

    /// Whether no round of the task's outermost loop depends on another.
    pub fn has_independent_rounds(self, types: &Types) -> bool {
        !matches!(self, Self::Reduce { .. }) || self.has_task_of_chunks(types)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    For,
    /// The result is the address at which to construct an array of `result`. The argument `output` is that address
    /// too, and element `p` constructs slot `p` of it as its last act.
    Transform {
        result: TypeId,
        output: Argument,
    },
    /// The result is the address at which to construct the array of the chunks' accumulators, each of which starts
    /// as a copy of the value at the address `init`.
    Reduce {
        accumulator: TypeId,
        init: Argument,
    },
}

/// What the positions of a region's elements stand for.
#[derive(Clone, Debug)]
pub enum Space {
    /// The variable is `from + position * step`, or with `subtracts`, `from - position * step`.
    Counted { from: Argument, bound: Argument, step: Argument, is_upward: bool, is_inclusive: bool, subtracts: bool },
    /// The range, then the arrays zipped with it.
    Arrays(Vec<Range>),
}

/// An array that a region walks or writes, or a map that it walks.
#[derive(Clone, Debug)]
pub struct Array {
    /// The address of the array, or of a `var` that must hold one. The next argument is the type of what is there.
    pub address: Argument,
    /// The array's type, or `var`.
    pub ty: TypeId,
    /// As the script spelled it.
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Range {
    pub array: Array,
    pub walk: Walk,
    /// The loop variable is a reference that the body writes, so the array is made unique on entry.
    pub is_written: bool,
    /// The earlier ranges that could be the same place.
    pub aliases: Vec<usize>,
}

/// What the elements of a range are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walk {
    Elements,
    /// Parts of the array, which the body cuts for itself. The argument says how many there are.
    Parts {
        count: Argument,
    },
    /// The values of a map.
    Entries,
    /// The ints of `range(from, to, step)`. The array holds those three.
    Ints,
}

/// How many words a part of an array takes in its loop's frame: a block that is lent, and the place that holds it.
pub const PART_WORDS: u32 = 8;

/// An array of which each element owns a *share*: the slots from `key * stride + start` on. The *key* is the value of a
/// loop variable, or what an array has at that index.
#[derive(Clone, Debug)]
pub struct Output {
    pub array: Array,
    /// The range that the variable walks, or `None` for the variable of a counted loop.
    pub indexed_by: Option<usize>,
    /// The variable is each key of that range, which is a map.
    pub is_by_key: bool,
    /// The address and the type of the array that has the keys.
    pub order: Option<(Argument, TypeId)>,
    pub shape: Shape,
    /// The stride, which the start and the length follow. Without them, the share is the slot at the key.
    pub layout: Option<Argument>,
    pub windows: Vec<Window>,
    /// The key as the script spelled it.
    pub variable: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `out[i + c]` or `out[c - i]`
    Slot,
    /// `out[i * k + c + e]`: as many slots as the stride.
    Row,
    /// `out[i + e]`: as many slots as the loop's step.
    Block,
    /// `out[e * n + i]`: every slot at a multiple of the length from the first, in both directions.
    Column,
}

/// Slots of an output that every element may read, provided that none owns them.
#[derive(Clone, Debug)]
pub struct Window {
    /// The output's address again, through which the body reads just these slots.
    pub address: Argument,
    /// The first slot, which their number follows.
    pub bounds: Argument,
}

/// How many elements each chunk of a reduction over `length` elements holds.
pub fn chunk_length(length: u64) -> u64 {
    let root = length.isqrt();
    (root + u64::from(root * root < length)).max(length.div_ceil(256)).max(1)
}
