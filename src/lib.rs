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

/// The examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/games.md")]
struct Manual;

mod engine;
mod load;
mod watch;

pub use abreast_compiler::Findings;
pub use abreast_compiler::diagnostic::{Code, Diagnostic, Note, Severity};
pub use abreast_compiler::source::{FileId, Loaded, Loader, Position, SourceFile, Sources, Span};
/// Lets scripts use a struct of numbers, bools and other such structs in place, with the layout that Rust gave it.
///
/// `#[abreast(hidden)]` keeps a field from scripts, and `#[abreast(name = "...")]` renames the class.
pub use abreast_compiler::syntax::Entry;
pub use abreast_derive::Plain;
pub use abreast_runtime::Pool;
pub use abreast_stdlib::{Serde, flush};
pub use abreast_vm::host::{
    Argument, Arguments, AsObject, AsStruct, Bytes, Call, Callback, Caller, Class, Coroutine, Described, Description,
    Field, FromScript, Function, Halt, IntoFunction, IntoScript, Object, Output, Plain, Reentry, ScriptType,
};
pub use abreast_vm::{
    Canceller, Error, ErrorKind, Limit, Limits, Loss, Program, RegionStats, Script, Snapshot, Stats, Tier, TraceEntry,
    Vectors,
};

pub use self::engine::Engine;
pub use self::load::{Files, LoadError};
pub use self::watch::WatchedFiles;

/// One field of a struct, for a [`Description`] of a struct that cannot derive [`Plain`](trait@Plain).
///
/// ```
/// #[derive(Clone, Copy, Default)]
/// struct Tile { height: f32, owner: u32 }
///
/// let tile = abreast::Description::new("Tile").field(abreast::field!(Tile, height));
/// abreast::Engine::new().describe(&tile);
/// ```
#[macro_export]
macro_rules! field {
    ($owner:ty, $field:ident) => {
        // SAFETY: `offset_of` follows no pointer, and a reference to a field compiles only if the field is aligned.
        unsafe {
            $crate::Field::<$owner>::like(stringify!($field), ::core::mem::offset_of!($owner, $field), |it| &it.$field)
        }
    };
}
