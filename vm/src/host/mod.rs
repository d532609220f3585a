//! The binding API: plain Rust closures and values, declared to the compiler as data and called from any tier. The
//! library goes through it just as a host does.
//!
//! `dynamic` works on descriptors and on values of any type, and `typed` puts Rust's generics on top of that.
//!
//! Nothing that is safe here can break memory safety. A trait that a host may implement, such as [`IntoScript`], is
//! never trusted: it sees values only through a [`View`] or a [`Slot`], which check each step. The traits that handle
//! bare operands are sealed, since their methods name types that are not exported, and those methods are `unsafe`.

pub mod debug;
mod dynamic;
mod typed;

pub use self::dynamic::{
    Bindings, Cache, Call, Caller, Contents, DynamicFunction, Elements, Expected, Fallible, Given, Halt, Handed,
    HostSignature, Items, LARGEST_ALIGNMENT, Received, Slot, StructLayout, View,
};
pub use self::typed::arguments::{Argument, Arguments, Output};
pub use self::typed::class::{AsObject, AsStruct, Class, Constructed};
pub use self::typed::closure::{Closure, IntoFunction};
pub use self::typed::compound::{Optional, Passable};
pub use self::typed::derived;
pub use self::typed::direct::{Direct, MOST_DIRECT_BYTES, Pieces, TextBuffer};
pub use self::typed::handles::{Callback, Coroutine, Function, Reentry};
pub use self::typed::new_array::{NewArray, Writer};
pub use self::typed::object::Object;
pub use self::typed::parameter::{AnyNans, Formatted, Parameter, TypeArgument};
pub use self::typed::plain::{Described, Description, Field, Plain, PlainField};
pub use self::typed::returned::{Built, Returned};
pub use self::typed::strings::Strings;
pub use self::typed::values::{Bytes, FromScript, IntoScript, Number, ScriptType};
pub use self::typed::world::Lent;

pub(crate) use self::dynamic::InPlace;
pub(crate) use self::typed::plain::{is_array_of, plain_slice};
