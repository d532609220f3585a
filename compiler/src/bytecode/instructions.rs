//! The one table of instructions. It gives the enum, and all that the register allocator, the verifier and the
//! disassembler know about each.

use std::fmt::Debug;

use crate::arith::{Binary, Unary};
use crate::interface::HostId;
use crate::ir::{DispatchId, FuncId, GlobalId, Primitive, TextId};
use crate::region::RegionId;
use crate::types::TypeId;

/// A register, counted from the start of the frame.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reg(pub u16);

impl Debug for Reg {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "r{}", self.0)
    }
}

/// How many instructions a jump goes on, counted from itself. A conditional jump that goes back polls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Offset(pub i32);

/// A run of entries in one of the bytecode's side tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct List {
    pub start: u32,
    pub length: u32,
}

impl List {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

/// How memory holds a scalar that is neither an unsigned byte nor a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrow {
    Int32,
    Uint32,
    Int16,
    Uint16,
    Int8,
    Float32,
}

/// An operand that is not a register, as far as it must be checked or patched.
pub enum Immediate<'i> {
    Jump(&'i mut Offset),
    Function(FuncId),
    Type(TypeId),
    Text(TextId),
    Plain,
}

trait AsImmediate: Debug {
    fn as_immediate(&mut self) -> Immediate<'_> {
        Immediate::Plain
    }
}

macro_rules! immediates {
    ($($plain:ty),*; $($ty:ty => |$this:ident| $immediate:expr),*) => {
        $(impl AsImmediate for $plain {})*
        $(impl AsImmediate for $ty {
            fn as_immediate(&mut self) -> Immediate<'_> {
                let $this = self;
                $immediate
            }
        })*
    };
}

immediates! {
    bool, u16, u32, i32, i64, u64, f64, Unary, Binary, Narrow, List, Primitive, HostId, DispatchId, GlobalId, RegionId;
    Offset => |this| Immediate::Jump(this),
    FuncId => |this| Immediate::Function(*this),
    TypeId => |this| Immediate::Type(*this),
    TextId => |this| Immediate::Text(*this)
}

/// `Name [registers written] [registers read] { immediates }`
macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident [$($out:ident)?] [$($input:ident)*] {$($field:ident: $ty:ty),*};)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(u16)]
        pub enum Instruction<R = Reg> {
            $($(#[$doc])* $name { $($out: R,)? $($input: R,)* $($field: $ty,)* },)*
        }

        impl<R: Copy> Instruction<R> {
            pub fn name(&self) -> &'static str {
                match self { $(Self::$name { .. } => stringify!($name),)* }
            }

            /// The same instruction with other registers. `map` is told whether each is written.
            pub fn map<S>(self, mut map: impl FnMut(R, bool) -> S) -> Instruction<S> {
                match self {
                    $(Self::$name { $($out,)? $($input,)* $($field,)* } => {
                        Instruction::$name { $($out: map($out, true),)? $($input: map($input, false),)* $($field,)* }
                    })*
                }
            }

            /// Visits each immediate, with its text.
            pub fn immediates(&mut self, mut visit: impl FnMut(Immediate<'_>, &dyn Debug)) {
                match self {
                    $(Self::$name { $($field,)* .. } => {
                        $(let shown = *$field; visit($field.as_immediate(), &shown);)*
                    })*
                }
            }
        }
    };
}

instructions! {
    Move [to] [from] {};
    Constant [to] [] { word: u64 };
    Text [to] [] { text: TextId };
    Empty [to] [] {};
    /// The address of a byte of the frame.
    FrameAddress [to] [] { offset: u32 };
    GlobalAddress [to] [] { offset: u32 };

    Add [to] [left right] {};
    Subtract [to] [left right] {};
    Multiply [to] [left right] {};
    Divide [to] [left right] {};
    Remainder [to] [left right] {};
    WrapAdd [to] [left right] {};
    WrapSubtract [to] [left right] {};
    WrapMultiply [to] [left right] {};
    And [to] [left right] {};
    Or [to] [left right] {};
    Xor [to] [left right] {};
    ShiftLeft [to] [left right] {};
    ShiftRight [to] [left right] {};
    Min [to] [left right] {};
    Max [to] [left right] {};
    Less [to] [left right] {};
    LessEqual [to] [left right] {};
    Equal [to] [left right] {};
    NotEqual [to] [left right] {};
    Select [to] [condition then otherwise] {};
    Not [to] [from] {};
    Abs [to] [from] {};
    AddConstant [to] [left] { right: i64 };
    SubtractConstant [to] [left] { right: i64 };
    MultiplyConstant [to] [left] { right: i64 };
    DivideConstant [to] [left] { right: i64 };
    RemainderConstant [to] [left] { right: i64 };
    WrapAddConstant [to] [left] { right: i64 };
    AndConstant [to] [left] { right: i64 };
    ShiftLeftConstant [to] [left] { right: i64 };
    ShiftRightConstant [to] [left] { right: i64 };
    FloatAdd [to] [left right] {};
    FloatSubtract [to] [left right] {};
    FloatMultiply [to] [left right] {};
    FloatDivide [to] [left right] {};
    FloatLess [to] [left right] {};
    FloatLessEqual [to] [left right] {};
    SingleAdd [to] [left right] {};
    SingleSubtract [to] [left right] {};
    SingleMultiply [to] [left right] {};
    SingleDivide [to] [left right] {};
    FloatAddConstant [to] [left] { right: f64 };
    FloatMultiplyConstant [to] [left] { right: f64 };
    /// `left * right + other`, rounded twice.
    FloatMultiplyAdd [to] [left right other] {};
    /// `other - left * right`, rounded twice.
    FloatMultiplySubtract [to] [left right other] {};
    Sqrt [to] [from] {};
    SingleSqrt [to] [from] {};
    FloatNegate [to] [from] {};
    IntToFloat [to] [from] {};
    FloatToInt [to] [from] {};
    FloatToFloat32 [to] [from] {};
    /// The operations that have no instruction of their own.
    Unary [to] [from] { operation: Unary };
    Binary [to] [left right] { operation: Binary };

    Jump [] [] { target: Offset };
    /// Polls, and jumps.
    Loop [] [] { target: Offset };
    /// Jumps back, in a loop that polls elsewhere.
    Repeat [] [] { target: Offset };
    Poll [] [] {};
    /// These are only in a program that counts steps.
    OneStep [] [] {};
    Step [] [count] {};
    NextShare [] [] {};
    /// A profiler's checkpoint.
    Sample [] [] {};
    JumpIf [] [condition] { target: Offset };
    JumpUnless [] [condition] { target: Offset };
    /// These test an element of an array of bools, and check the index.
    JumpIfElement [] [block index] { target: Offset };
    JumpUnlessElement [] [block index] { target: Offset };
    JumpLess [] [left right] { target: Offset };
    JumpLessEqual [] [left right] { target: Offset };
    JumpEqual [] [left right] { target: Offset };
    JumpNotEqual [] [left right] { target: Offset };
    JumpLessConstant [] [left] { target: Offset, right: i64 };
    JumpGreaterConstant [] [left] { target: Offset, right: i64 };
    JumpEqualConstant [] [left] { target: Offset, right: i64 };
    JumpNotEqualConstant [] [left] { target: Offset, right: i64 };
    JumpFloatLess [] [left right] { target: Offset };
    JumpFloatNotLess [] [left right] { target: Offset };
    JumpFloatLessEqual [] [left right] { target: Offset };
    JumpFloatNotLessEqual [] [left right] { target: Offset };
    /// These add a step to the counter, and jump if it is then below the bound, or at most that.
    StepLess [] [counter bound] { is_checked: bool, target: Offset, step: i32 };
    StepLessEqual [] [counter bound] { is_checked: bool, target: Offset, step: i32 };
    StrideLess [] [counter step bound] { is_checked: bool, target: Offset };
    StrideLessEqual [] [counter step bound] { is_checked: bool, target: Offset };
    /// Takes entry `value - least` of a jump table, or goes on if there is none.
    Switch [] [value] { least: i32, table: List };

    Load [to] [base] { offset: u32 };
    LoadByte [to] [base] { offset: u32 };
    LoadNarrow [to] [base] { narrow: Narrow, offset: u32 };
    LoadGlobal [to] [] { offset: u32 };
    Store [] [base value] { offset: u32 };
    StoreByte [] [base value] { offset: u32 };
    StoreNarrow [] [base value] { narrow: Narrow, offset: u32 };
    StoreGlobal [] [value] { offset: u32 };
    /// Adds to the float in memory.
    FloatAddTo [] [base value] { offset: u32 };
    /// Adds a product to the float in memory, or subtracts it.
    FloatMultiplyAddTo [] [base left right] { offset: u32 };
    FloatMultiplySubtractFrom [] [base left right] { offset: u32 };
    /// These do the same in an element, and check the index.
    FloatAddToElement [] [block index value] { stride: u16, offset: u16 };
    FloatMultiplyAddToElement [] [block index left right] { stride: u16, offset: u16 };

    Length [to] [block] {};
    /// An element's address. This and the four below check the index.
    Element [to] [block index] { stride: u32 };
    Get [to] [block index] { stride: u32, offset: u32 };
    GetByte [to] [block index] { stride: u32, offset: u32 };
    Set [] [block index value] { stride: u32, offset: u32 };
    SetByte [] [block index value] { stride: u32, offset: u32 };
    /// The address of an element of an array in the frame. It checks the index.
    Index [to] [base index] { length: u32, stride: u32 };
    Deref [to] [handle] {};
    /// The object of the handle at an address.
    LoadObject [to] [base] { offset: u32 };
    TypeOf [to] [object] {};
    Unshare [to] [base] { offset: u32, ty: TypeId };
    UnshareBox [to] [base] { offset: u32, ty: TypeId };
    Retain [to] [block] { ty: TypeId };
    Release [] [block] { ty: TypeId };
    RetainVar [to] [held word] {};
    ReleaseVar [] [held word] {};
    /// Makes room for one more element of the array at an address.
    Push [to] [array] { stride: u32, ty: TypeId };
    Allocate [to] [owner] { ty: TypeId };
    CopyValue [] [target source] { ty: TypeId };
    MoveValue [] [target source] { size: u32 };
    Replace [] [target source] { ty: TypeId };
    Drop [] [target] { ty: TypeId };
    CheckGlobal [] [] { global: GlobalId };
    DefineGlobal [] [] { global: GlobalId };

    /// The first three arguments are operands. Any others are in the callee's frame already.
    Call [to] [first second third] { frame: u16, function: FuncId };
    /// Calls a table's function for a type, with two arguments as operands.
    Dispatch [to] [held first second] { frame: u16, table: DispatchId };
    /// The same for the type of an object.
    DispatchOn [to] [object first second] { frame: u16, table: DispatchId };
    Host [to] [] { function: HostId, operands: List };
    Primitive [to] [] { primitive: Primitive, count: u16, ty: TypeId, start: u32 };
    Return [] [value] {};
    /// Leaves the function with the pending error.
    Unwind [] [] {};

    /// Runs a region: checks on entry, tasks, and the join.
    Parallel [] [] { region: RegionId, operands: List };
    /// A task turns to the element at a position.
    Advance [] [position] {};
    /// The element's stream, if the generator is one that a region captured.
    Stream [to] [generator] {};
    CheckRow [] [offset length] { name: TextId };
}

const _: () = assert!(size_of::<Instruction>() == 16);

impl<R: Copy> Instruction<R> {
    pub fn target(mut self) -> Option<Offset> {
        let mut found = None;
        self.immediates(|immediate, _| {
            if let Immediate::Jump(target) = immediate {
                found = Some(*target)
            }
        });
        found
    }

    #[must_use]
    pub fn with_target(mut self, offset: Offset) -> Self {
        self.immediates(|immediate, _| {
            if let Immediate::Jump(target) = immediate {
                *target = offset
            }
        });
        self
    }

    /// The registers that the instruction reads besides its operands.
    pub fn list(&self) -> Option<List> {
        match *self {
            Self::Host { operands, .. } | Self::Parallel { operands, .. } => Some(operands),
            Self::Primitive { start, count, .. } => Some(List { start, length: count.into() }),
            _ => None,
        }
    }

    /// Whether control never goes on to the next instruction.
    pub fn is_final(&self) -> bool {
        matches!(
            self,
            Self::Jump { .. } | Self::Loop { .. } | Self::Repeat { .. } | Self::Return { .. } | Self::Unwind {}
        )
    }
}
