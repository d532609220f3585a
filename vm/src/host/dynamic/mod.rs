//! The host's side of a script, with no Rust types in it: declarations as data, one call, and values of any type.

mod bindings;
mod cache;
mod call;
mod declared;
mod functions;
mod layout;
mod lookup;
mod nans;
mod parts;
mod passage;
mod signature;
mod slot;
mod steps;
mod structs;
mod structure;
mod view;

pub use self::bindings::Bindings;
pub use self::cache::Cache;
pub use self::call::{Call, Fallible, Halt};
pub use self::functions::{DynamicFunction, Given, Received};
pub use self::layout::LARGEST_ALIGNMENT;
pub use self::lookup::Caller;
pub use self::signature::{Handed, HostSignature};
pub use self::slot::{Expected, Slot};
pub use self::structs::{Elements, StructLayout};
pub use self::view::{Contents, Items, View};

pub(crate) use self::nans::InPlace;

pub(super) use self::bindings::host_function;
pub(super) use self::call::Loan;
pub(super) use self::layout::{layout_of, scalars_at};
pub(super) use self::lookup::Lookup;
pub(super) use self::passage::{Answer, Callee, Passage, call_with_memory, fill_word, view_word};
pub(super) use self::signature::{exact_type, fits};
