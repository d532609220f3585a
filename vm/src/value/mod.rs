//! Script values: what the bytes in memory mean, by the program's type table.
//!
//! There are two ways to a value. A [`Value`] is a typed view with a lifetime, through which safe code reads. A
//! [`Place`] is a bare address and a type, on which [`Values`] does all that changes a value or ends its life. This
//! layer knows nothing of how script code runs: what it needs of that is the [`Runner`] trait. No operation recurses on
//! the native stack as deep as a value is.
//!
//! # Safety
//! Every `unsafe` function of this layer asks the same of its caller, which for script code the compiler has proved:
//!
//! - Each place, address and block holds a live value of the type that is given or named for it. Where the function
//!   *constructs* a value, there is room for one instead.
//! - A value that the function *drops*, *releases* or *takes over* is the caller's, and is not used again.
//! - No other thread writes what the function reads, or uses what it writes, and no view of that is in use.

#![expect(unsafe_op_in_unsafe_fn, reason = "the layer's unsafe functions share one contract, which stands above")]

pub mod cell;
mod claims;
pub mod compare;
mod convert;
mod copy;
mod cycles;
mod display;
mod drop;
mod dynamic;
pub mod format;
mod free;
pub mod graph;
mod keys;
mod lease;
mod map;
pub mod nans;
mod place;
mod random;
mod runner;
pub mod sequence;
mod shape;
mod structure;
pub mod text;
mod view;
mod walk;

use abreast_compiler::types::{TypeId, Types};

pub use self::claims::Claims;
pub use self::cycles::{Pace, Tracker};
#[cfg(feature = "native")]
pub use self::dynamic::field_named;
#[cfg(feature = "native")]
pub use self::keys::{KeyHasher, SHORT_TEXT, is_flat_key, short_words};
pub use self::keys::{hash_key, hash_key_portably, same_bytes};
pub use self::map::MapLayout;
pub use self::place::{Place, Typed, held_by, object_of, word_of, wrap_scalar};
pub use self::random::Random;
pub use self::runner::{Failure, Outcome, ParallelRules, Runner, Stop};
pub use self::shape::{Shapes, Sharing, derives};
pub use self::view::{Map, Object, Sequence, Value};
pub use self::walk::Parts;
use crate::memory::{Allocator, Block, Counting};

/// What one thread keeps for its work on values.
#[repr(C)]
pub struct Store {
    pub allocator: Allocator,
    counting: Counting,
    /// How many coroutines are dropping their locals, each for the one before.
    pub abandoning: u32,
    /// The coroutines whose release waits for another's to end.
    coroutines: Vec<(Block, TypeId)>,
    /// Buffers that are kept from one use to the next.
    drops: Vec<drop::Work>,
    text: Vec<u8>,
}

impl Store {
    pub fn new(allocator: Allocator, counting: Counting) -> Self {
        Self { allocator, counting, abandoning: 0, coroutines: Vec::new(), drops: Vec::new(), text: Vec::new() }
    }

    #[inline(always)]
    pub fn counting(&self) -> Counting {
        self.counting
    }
}

/// The operations on values, for one thread. It is three references, and is made anew wherever it is needed.
pub struct Values<'a, R> {
    types: &'a Types,
    shapes: &'a Shapes,
    runner: &'a mut R,
}

impl<'a, R: Runner> Values<'a, R> {
    #[inline(always)]
    pub fn new(types: &'a Types, shapes: &'a Shapes, runner: &'a mut R) -> Self {
        Self { types, shapes, runner }
    }

    #[inline(always)]
    fn graph(&self) -> graph::Graph<'a> {
        graph::Graph { types: self.types, shapes: self.shapes }
    }

    #[inline(always)]
    fn store(&mut self) -> &mut Store {
        self.runner.store()
    }

    #[inline(always)]
    fn allocator(&mut self) -> &mut Allocator {
        &mut self.store().allocator
    }

    #[inline(always)]
    fn counting(&mut self) -> Counting {
        self.store().counting
    }
}
