//! A scripting language whose loops run on every core and on vector lanes, are proved free of races, and give the same
//! bytes at every thread count.
//!
//! An [`Engine`] holds what scripts may use of their host. It compiles a [`Program`], which starts a [`Script`].
//!
//! ```
//! use abreast::{Engine, Limits, Plain};
//!
//! #[derive(Clone, Copy, Default, Plain)]
//! struct Unit {
//!     x: f64,
//!     speed: f64,
//! }
//!
//! let mut engine = Engine::new();
//! engine.class::<Unit>();
//! let text = "void tick(array<Unit>& units, float dt) { parallel_for (auto& u : units) { u.x += u.speed * dt; } }";
//! let mut script = engine.compile("game.ab", text)?.start(Limits::new())?;
//! let tick = script.function::<(&mut [Unit], f64), ()>("tick")?;
//!
//! let mut units = [Unit { x: 0.0, speed: 3.0 }; 100];
//! tick.call(&mut script, (&mut units, 0.5))?;
//! assert_eq!(units[99].x, 1.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What a script is lent cannot outlive the call, and neither can a slice that the host borrows from a script:
//!
//! ```compile_fail,E0499
//! # let program = abreast::Engine::new().compile("a.ab", "array<int> xs = [1];").unwrap();
//! let mut script = program.start(abreast::Limits::new()).unwrap();
//! let xs = script.slice::<i64>("xs").unwrap();
//! script.run().unwrap();
//! assert_eq!(xs[0], 1);
//! ```
//!
//! ```compile_fail,E0521
//! static KEPT: std::sync::Mutex<&[i64]> = std::sync::Mutex::new(&[]);
//! abreast::Engine::new().function("keep", |xs: &[i64]| *KEPT.lock().unwrap() = xs);
//! ```
//!
//! The same holds for a lent world. A host function cannot keep it:
//!
//! ```compile_fail,E0521
//! struct World(i64);
//! static KEPT: std::sync::Mutex<Option<&World>> = std::sync::Mutex::new(None);
//! abreast::Engine::new().world::<World>().function("keep", |world: &World| *KEPT.lock().unwrap() = Some(world));
//! ```
//!
//! A script cannot be called with a world that is gone, or that the host is using:
//!
//! ```compile_fail,E0505
//! # let mut script = abreast::Engine::new().compile("a.ab", "").unwrap().instantiate(abreast::Limits::new());
//! let mut world = vec![1];
//! let mut lent = script.lend(&mut world);
//! drop(world);
//! lent.run().unwrap();
//! ```
//!
//! ```compile_fail,E0506
//! # let mut script = abreast::Engine::new().compile("a.ab", "").unwrap().instantiate(abreast::Limits::new());
//! let mut world = 1;
//! let mut lent = script.lend_to_read(&world);
//! world = 2;
//! lent.run().unwrap();
//! ```
//!
//! Parallel bodies read the world from several threads, so it must be `Sync`:
//!
//! ```compile_fail,E0277
//! abreast::Engine::new().world::<std::cell::Cell<i64>>();
//! ```

/// The examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/host-types.md")]
#[doc = include_str!("../docs/games.md")]
#[doc = include_str!("../docs/tools.md")]
struct Manual;

mod engine;
mod load;
mod settle;
mod watch;

pub use abreast_compiler::Findings;
pub use abreast_compiler::diagnostic::{Code, Diagnostic, Note, Severity};
pub use abreast_compiler::source::{FileId, Loaded, Loader, Position, SourceFile, Sources, Span};
pub use abreast_compiler::syntax::Entry;
/// Lets scripts use a struct in place, with the layout that Rust gave it. Its fields are numbers, bools, other such
/// structs, and `#[repr(i64)]` enums that derive [`ScriptValue`].
///
/// | Mark | |
/// |---|---|
/// | `#[abreast(name = "...")]` | renames the class or a field |
/// | `#[abreast(hidden)]` | keeps a field from scripts |
/// | `#[abreast(described)]` | says that the field's type is declared with a [`Description`] |
///
/// Any other field does not compile:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, Default, abreast::Plain)]
/// struct Unit { hp: i32, cooldown: std::time::Duration }
/// ```
///
/// Nor does an enum whose layout is not a script's:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, Default, abreast::ScriptValue)]
/// enum Team { #[default] Alliance, Horde }
///
/// #[derive(Clone, Copy, Default, abreast::Plain)]
/// struct Unit { team: Team }
/// ```
pub use abreast_derive::Plain;
/// Makes a struct or an enum a type of the script's, which is checked at load and copied each time it crosses.
///
/// | Mark | |
/// |---|---|
/// | `#[abreast(name = "...")]` | renames the type, a variant or a field |
/// | `#[abreast(hidden)]` | keeps a field from scripts. It comes back as its `Default`. |
/// | `#[abreast(via = Other)]` | has a field cross as an `Other`, by `TryFrom` in both directions |
///
/// A field that cannot cross does not compile:
///
/// ```compile_fail,E0277
/// #[derive(abreast::ScriptValue)]
/// struct Level { name: String, map: std::fs::File }
/// ```
pub use abreast_derive::ScriptValue;
pub use abreast_runtime::Pool;
pub use abreast_stdlib::{Serde, Stream, capture_console, flush};
#[cfg(feature = "debugger")]
pub use abreast_tools::debugger::Debugger;
pub use abreast_vm::host::{
    Argument, Arguments, AsObject, AsStruct, Bytes, Call, Callback, Caller, Class, Coroutine, Described, Description,
    Field, FromScript, Function, Halt, IntoFunction, IntoScript, Lent, Object, Optional, Output, Passable, Plain,
    PlainField, Reentry, ScriptType, TypeArgument,
};
pub use abreast_vm::{
    Canceller, Error, ErrorKind, Limit, Limits, Location, Loss, Profile, Profiler, Program, RegionStats, Script,
    Snapshot, Spent, Stats, Tier, TraceEntry, Vectors,
};

pub use self::engine::Engine;
pub use self::load::{Files, LoadError};
pub use self::watch::WatchedFiles;

/// What the code that the derives write refers to. It may change in any release.
#[doc(hidden)]
pub mod derived {
    pub use abreast_vm::host::derived::*;
    pub use abreast_vm::host::{Bindings, Fallible, Slot, View};
}

/// One field of a struct, for a [`Description`] of a struct that cannot derive [`Plain`](trait@Plain).
///
/// ```
/// #[derive(Clone, Copy, Default)]
/// struct Tile { height: f32, owner: u32 }
///
/// let tile = abreast::Description::new("Tile").field(abreast::field!(Tile, height));
/// abreast::Engine::new().describe(&tile);
/// ```
///
/// The field of a union is refused, since it may hold the bytes of another.
///
/// ```compile_fail,E0133
/// #[derive(Clone, Copy)]
/// union Flag { is_on: bool, byte: u8 }
///
/// let field = abreast::field!(Flag, is_on);
/// ```
#[macro_export]
macro_rules! field {
    ($owner:ty, $field:ident) => {{
        let offset = ::core::mem::offset_of!($owner, $field);
        let reach: fn(&$owner) -> &_ = |it| &it.$field;
        // SAFETY: `offset_of` follows no pointer. Safe code can refer to a field only if it is aligned, and no union's.
        unsafe { $crate::Field::<$owner>::like(stringify!($field), offset, reach) }
    }};
}
