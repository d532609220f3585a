//! A state in a form that any version of its program can read: a *description* of the program's types and globals, and
//! a *body* of bytes that holds the values. `docs/save-format.md` defines both.
//!
//! A save is those two in a file. A reload makes them in memory and reads them at once, so both follow the same rules.
//!
//! | Step | Modules |
//! |---|---|
//! | say what the program has | `describe`, which gives a `description`, with a `landmark` for each lambda and `yield`, and fixed names for `containers` |
//! | write the values | `write`, and `file` for the header and the checksum |
//! | make sure of what has been read | `file`, `description`, `body` and `check`, all in safe code |
//! | pair old names with new ones | `renaming` for modules, `matching`, `moves` for fields, and `resumption` for coroutines |
//! | build the new values | `read`, which trusts only what `check` has passed |

mod body;
mod check;
mod constants;
mod containers;
mod describe;
mod description;
mod file;
mod landmark;
mod matching;
mod moves;
mod read;
mod renaming;
mod resumption;
mod validate;
mod write;

pub use self::describe::{describe, place};
pub use self::description::Description;
pub use self::file::{File, finish_file, start_file};
pub use self::matching::Matching;
pub use self::read::{Source, read};
pub use self::write::{Kept, write};

/// Why some bytes are not a state. It completes the sentence "this save is damaged: ...".
#[derive(Clone, Copy, Debug)]
pub struct Damage(&'static str);

impl std::fmt::Display for Damage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "this save is damaged: {}", self.0)
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), Damage> {
    if holds { Ok(()) } else { Err(Damage(otherwise)) }
}
