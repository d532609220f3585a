//! What an instruction does. Each comment gives the operands in order.

use super::{DispatchId, FuncId, GlobalId, NoteId, Primitive, SlotId, TextId};
use crate::arith::{Binary, Unary};
use crate::interface::HostId;
use crate::region::RegionId;
use crate::types::TypeId;

/// How much of a container or a string an operation may go through for one [`Op::Step`].
pub const ELEMENTS_IN_A_STEP: u64 = 8;
pub const BYTES_IN_A_STEP: u64 = 64;

/// How a container on the way to a place is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    /// The container is made unique first.
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A block's parameter that is a scalar or a block.
    Parameter,
    /// A block's parameter that is an address.
    PlaceParameter,
    Constant(u64),
    /// The block of a constant string, which is never counted.
    Text(TextId),
    /// The block that every empty string, array and map can share, which is never counted.
    Empty,
    Unary(Unary),
    Binary(Binary),
    /// `condition, if true, if false`: one of two scalars.
    Select,

    // Places. The instruction's type is that of the place.
    Slot(SlotId),
    Global(GlobalId),
    /// `address`: a place inside a flat value of type `owner`.
    Field {
        owner: TypeId,
        offset: u32,
    },
    /// `block, index`: an element of an array or a string. Unless `checked`, the index is known to be in bounds.
    Element {
        checked: bool,
    },
    /// `address, index`: an element of an array that lies in a slot. Raises unless the index is below `length`.
    Index {
        length: u32,
    },
    /// `block`: the object in a box, or of a handle that is known not to be null.
    Payload,
    /// `handle`: its object. Raises if it is null.
    Deref,
    /// `address`: the variable that a lambda captured by reference, given the word that the lambda holds.
    Follow,
    /// `word`: the place of the reference that a call returned.
    Returned,
    /// `address` of a generator: the element's stream if a parallel loop captured it, else the generator itself.
    Stream,

    /// `address`: the scalar there, in register form, or the block there, without a count of its own.
    Load,
    /// `address, value`, over whatever was there.
    Store,
    /// `address` of a string, array or map: makes it unique, and gives its block. With no memory for a copy it gives
    /// the empty block, in which the next access raises that.
    Unshare,
    /// `address` of a box: makes it unique, and gives its block.
    UnshareBox,
    /// `block`: how many elements a string, array or map has.
    Length,
    /// `payload`: the id of an object's own type.
    TypeOf,
    /// `block`: a copy, which is the same block unless that must not be shared.
    Retain,
    /// `block`: drops it.
    Release,
    /// `type, word`: the word of a copy of a `var`.
    RetainVar,
    /// `type, word`: drops a `var`.
    ReleaseVar,
    /// Raises unless the global's declaration has run.
    CheckGlobal(GlobalId),
    /// Records that the global's declaration has run.
    DefineGlobal(GlobalId),
    /// `offset, length`: gives the offset if it stays inside a row of the named array, and raises otherwise.
    CheckRow(TextId),
    /// Lets a limit or a failed element stop a loop. Every cycle in the control flow passes one, or an `Advance`.
    Poll,
    /// A profiler's checkpoint. It is put in once all else has been done to the function.
    Sample,
    /// `position`: a task turns to that element of its loop, and polls.
    Advance,
    /// `count`, without a sign: takes that many steps, or ends the run if fewer are left.
    Step,
    /// A task turns to its next unit, which has a share of the steps to itself.
    NextShare,

    /// `to, from`: constructs a copy.
    Copy,
    /// `to, from`: leaves nothing at `from` to drop.
    Move,
    /// `to, from`: moves, then drops what was at `to`. If a reference leads into that, drops `from` and raises.
    Replace,
    /// `address`
    Drop,

    /// `address`: a suspended coroutine owns the value there. With no type, it is a lease. None is left in a state machine.
    Keep,

    // Loans. Effect analysis decides what each costs, and leaves none of these behind.
    /// `address, slot`: the address of the value as it is now. That is a copy in the slot if it might change.
    Hold,
    /// `slot`: the end of a hold.
    Unhold,
    /// `slot` of a hold or a lease: it lasts across a `yield`, so if it costs anything, this becomes a `Keep`.
    KeepLoan,
    /// `slot`: starts the pins of one reference, and gives their lease: 0 if nothing could disturb the reference.
    Lease,
    /// `lease, address`: the block there, which the lease pins or keeps alive. The type is the block's.
    Pin(Access),
    /// `slot`: the end of a lease.
    EndLease,
    /// `hold or lease`: the reference is in use here.
    Touch,
    /// `address, hold or lease`: something that only messages care about.
    Note(NoteId),
    /// Something for a debugger, which no analysis looks at. It becomes a primitive once loans have been expanded.
    Mark(super::marks::MarkId),

    /// The callee's parameters.
    Call(FuncId),
    /// `type, parameters`: calls the table's function for that type.
    Dispatch(DispatchId),
    /// Words in the form that [`crate::program`] describes.
    Host(HostId),
    Primitive(Primitive),
    /// `accumulator, arguments`, as the region describes them.
    Parallel(RegionId),
}

impl Op {
    pub fn gives_address(self) -> bool {
        use Op::*;
        match self {
            PlaceParameter | Slot(_) | Global(_) | Field { .. } | Element { .. } | Index { .. } | Payload | Deref => {
                true
            }
            Follow | Returned | Stream | Hold => true,
            Primitive(primitive) => primitive.gives_address(),
            _ => false,
        }
    }

    /// Whether it has no operands, and the same result wherever it stands.
    pub fn is_leaf(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Text(_) | Self::Empty | Self::Slot(_) | Self::Global(_))
    }

    /// The instruction that opens a container of the given kind.
    pub fn open(access: Access, is_box: bool) -> Self {
        match access {
            Access::Read => Self::Load,
            Access::Write if is_box => Self::UnshareBox,
            Access::Write => Self::Unshare,
        }
    }

    /// Whether the result depends on the operands alone, and computing it does nothing else but perhaps raise.
    pub fn is_pure(self) -> bool {
        use Op::*;
        self.is_leaf()
            || matches!(self, Unary(_) | Binary(_) | Select | CheckRow(_))
            || matches!(self, Field { .. } | Index { .. } | Payload | Deref | Follow | Returned)
    }

    /// Whether the instruction writes no memory.
    pub fn only_reads(self) -> bool {
        use Op::*;
        match self {
            Element { .. } | Load | Length | TypeOf | CheckGlobal(_) | Poll | Advance | Sample | Step | NextShare => {
                true
            }
            Primitive(primitive) => primitive.only_reads(),
            _ => self.is_pure(),
        }
    }

    /// See [`super::Function::can_raise`], which also looks at constant operands.
    ///
    /// Copies and drops always complete. If one meets a limit or a failing destructor, the run ends at the next poll.
    pub(super) fn can_raise(self) -> bool {
        use Op::*;
        match self {
            Unary(operation) => operation.can_raise(),
            Binary(operation) => operation.can_raise(None),
            Element { checked } => checked,
            Primitive(primitive) => primitive.can_raise(),
            Index { .. } | Deref | UnshareBox | CheckGlobal(_) | CheckRow(_) | Poll | Advance | Step => true,
            // It never does, but it must keep its place among the steps.
            NextShare => true,
            Replace | Pin(_) | Call(_) | Dispatch(_) | Host(_) | Parallel(_) => true,
            _ => false,
        }
    }
}
