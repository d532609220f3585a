//! What keeps a loop, or a part of one, on scalar code, and what its author can do about that.

use crate::ir::{Function, Op, Primitive, Site, Value};
use crate::types::{TypeId, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub cause: Cause,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    NotCounted,
    FewRounds,
    InCoroutine,
    Yield,
    Size,
    Tangled,
    Call,
    UnknownCallee,
    HostCall,
    InnerParallelLoop,
    Map,
    Part,
    Var,
    Container,
    Comparison,
    Copy,
    Generator,
    /// A value passes from each round to the next, and is no total.
    Carried,
    /// One round may write what another reads or writes.
    Dependence,
    ChosenPlace,
    InnerLoopIsBetter,
    ScalarIsBetter,
    /// The rest are only remarks on a loop that does run on lanes.
    EarlyExit,
    Update,
    NoVectorForm,
}

impl Cause {
    pub fn is_about_whole_loop(self) -> bool {
        use Cause::*;
        matches!(
            self,
            NotCounted | FewRounds | InCoroutine | Yield | Size | Tangled | InnerLoopIsBetter | ScalarIsBetter
        )
    }

    /// What stands in the way, and the advice.
    pub fn describe(self) -> (&'static str, &'static str) {
        use Cause::*;
        match self {
            NotCounted => (
                "a loop whose number of rounds is not known when it starts",
                "count with a local variable and a constant step, up to a constant or a local that the body does not change",
            ),
            FewRounds => ("a loop of only a few rounds", "nothing: such a loop is quickest as it is"),
            InCoroutine => ("a loop in a coroutine", "move the loop into a function that the coroutine calls"),
            Yield => ("a loop that yields", "nothing: its rounds run one by one, as it is resumed"),
            Size => ("the size of the body", "split the loop in two"),
            Tangled => ("an inner loop that never ends", "give that loop a way out"),
            Call => (
                "a call that is recursive or too large to inline",
                "turn a recursion into a loop, or move the rare cases of a large function into another",
            ),
            UnknownCallee => (
                "a coroutine, or a call whose target is known only at run time",
                "call a method that nothing overrides, pass a lambda straight to a `const auto&` parameter, \
                 or collect what a coroutine yields in an array",
            ),
            HostCall => ("a call of a host or library function", "make that call in a loop of its own"),
            InnerParallelLoop => ("an inner parallel loop", "nothing: that loop may run on lanes itself"),
            Map => ("a map", "look the values up beforehand, into an array"),
            Part => (
                "a part of an array",
                "if the parts are short, count the parts and index the whole array, as in `xs[4 * i + 1]`",
            ),
            Var => ("a `var`", "give the variable a type"),
            Container => (
                "making or resizing a container or a string",
                "fill an array that exists already, or give a local one a constant size of at most 2 KiB",
            ),
            Comparison => (
                "comparing containers or strings",
                "compare them before the loop, into a `bool`, or use an enum for names",
            ),
            Copy => (
                "making or copying a container, a string or a handle",
                "make it or test it before the loop, bind it with `const auto&`, and use tuples for pairs and enums for names",
            ),
            Generator => (
                "a random draw that depends on the round before",
                "draw from one captured `random` in a parallel loop, which gives each element a stream",
            ),
            Carried => (
                "a value that each round computes from the round before",
                "compute it from the counter, or in a loop of its own",
            ),
            Dependence => (
                "a write to a place that another round may use",
                "write the results to a second array, each round to a slot of its own",
            ),
            ChosenPlace => ("a reference that a condition chooses", "choose between the values instead"),
            InnerLoopIsBetter => {
                ("an inner loop that runs better on lanes, unless it proves short", "nothing: see that loop")
            }
            ScalarIsBetter => (
                "its cost: moving the data into lanes, or dividing large ints there, would take longer than the rest saves",
                "read the data in order, from arrays of numbers, and divide by constants; \
                 a plain loop that sums floats can become a `parallel_reduce`",
            ),
            EarlyExit => ("a way out of the loop", ""),
            Update => ("a change to a variable that later rounds read", ""),
            NoVectorForm => ("an operation with no vector form", ""),
        }
    }
}

impl Obstacle {
    pub(super) fn at(function: &Function, value: Value, cause: Cause) -> Self {
        Self { cause, site: function.insts[value].site }
    }

    /// Why lanes cannot do an instruction, if they cannot. `is_draw` tells the host's functions that draw.
    pub(super) fn of_instruction(
        function: &Function,
        types: &Types,
        value: Value,
        is_draw: &impl Fn(Op) -> bool,
    ) -> Option<Self> {
        use Op::*;
        let inst = &function.insts[value];
        let first = || &function.insts[inst.args[0]];
        let cause = match inst.op {
            // Only a test shows that these are what they seem, and lanes run ahead of tests.
            Load | Store if matches!(first().op, Field { owner: TypeId::VAR, .. }) => Cause::Var,
            Element { .. } | Length if !types.is_sequence(first().ty) => Cause::Var,
            Field { owner, .. } if owner == types.family(inst.ty) => Cause::UnknownCallee,
            Unary(crate::arith::Unary::PackFloat32 | crate::arith::Unary::UnpackFloat32) => Cause::Var,
            Store if !types.is_scalar(inst.ty) || inst.ty == TypeId::ADDRESS => Cause::Copy,
            op if op.is_pure() || is_draw(op) => return None,
            Element { .. } | Load | Store | Length | Unshare | UnshareBox | CheckGlobal(_) | Poll | Advance => {
                return None;
            }
            Step | NextShare => return None,
            Call(_) => Cause::Call,
            Dispatch(_) | TypeOf => Cause::UnknownCallee,
            Stream => Cause::Generator,
            Host(_) => Cause::HostCall,
            Parallel(_) => Cause::InnerParallelLoop,
            RetainVar | ReleaseVar => Cause::Var,
            Primitive(primitive) => of_primitive(primitive)?,
            _ => Cause::Copy,
        };
        Some(Self::at(function, value, cause))
    }
}

fn of_primitive(primitive: Primitive) -> Option<Cause> {
    use Primitive::*;
    Some(match primitive {
        Expect => return None,
        Find | Lookup | FindWord | LookupWord | Found | Enter | Erase => Cause::Map,
        NextEntry | EntryKey | EntryValue | EntryAt => Cause::Map,
        Equal | Order => Cause::Comparison,
        Lend | CountChunks | CountParts => Cause::Part,
        Wrap | Convert | Assign | DynamicIndex | DynamicField | Unwrap | UnwrappedType | IsHandle => Cause::Var,
        Operate | OperateOnOne | Truth => Cause::Var,
        Derives | Responds | Require => Cause::UnknownCallee,
        _ => Cause::Container,
    })
}
