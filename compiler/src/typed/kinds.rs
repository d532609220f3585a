//! What the typed tree says of globals, functions and tables, and hands on to the IR as it is.

use crate::source::Span;
use crate::types::TypeId;

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub ty: TypeId,
    /// From the start of the script's globals.
    pub offset: u32,
    pub is_const: bool,
    pub span: Span,
}

/// How much is known about the function that a dispatch will pick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DispatchKind {
    /// An overridden method: every override is judged.
    Override,
    /// A function value or a coroutine, by the type of the object that is its first parameter after any result.
    Callable,
    /// A method or an operator of whatever a `var` holds, which is its first parameter after any result.
    Dynamic,
}

/// What a function is to the script, for messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Function,
    Constructor(String),
    FieldInitializer(String),
    Destructor(String),
    /// It calls a `less`, `op`, `key` or `weight_fn`, which may only look at its arguments.
    Observer,
    /// The library asks what sort of function it has been given. See `optimize::probe`.
    Probe,
    /// A probe hands it the function's result, to keep that in sight.
    Sink,
    /// The library keeps a rare case in it, out of the way of a hot loop.
    Rare,
    /// The compiler made it, so traces leave it out.
    Glue,
}
