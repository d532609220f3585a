//! The host's side of a script, with no Rust types in it: declarations as data, one call, and values of any type.

mod bindings;
mod cache;
mod call;
mod declared;
mod layout;
mod parts;
mod slot;
mod steps;
mod structure;
mod view;

pub use self::bindings::Bindings;
pub use self::cache::Cache;
pub use self::call::{Call, Fallible, Halt};
pub use self::slot::{Expected, Slot};
pub use self::view::{Contents, Items, View};

pub(super) use self::bindings::host_function;
pub(super) use self::call::Loan;
pub(super) use self::layout::{layout_of, scalars_at};
