//! The hash of a state. A container goes in as the digest of its contents, so one that is shared is read once and how it
//! is shared does not show. An object behind a handle goes in as its place in the order in which objects are first met.

#![expect(unsafe_op_in_unsafe_fn, reason = "it only reads the values of a script that is at rest")]

use std::ops::ControlFlow::{self, Break, Continue};

use abreast_compiler::types::TypeId;
use hashbrown::HashMap;
use twox_hash::XxHash3_64;

use super::frame::pinning;
use crate::execute::Machine;
use crate::memory::Block;
use crate::value::graph::{Contents, Graph, Link, Visitor};
use crate::value::{Outcome, Place, Runner, Sharing, Stop};

/// After so many bytes, a digest so far takes their place, and the limits are looked at.
const BATCH: usize = 8 << 10;

struct Hasher<'h, 'm> {
    machine: &'h mut Machine<'m>,
    graph: Graph<'m>,
    /// The input of each digest that is under way, and where that of the innermost starts.
    waiting: Vec<u8>,
    start: usize,
    digests: HashMap<Block, u64>,
    numbers: HashMap<Block, u64>,
    /// The objects that have numbers and have not been read.
    pending: Vec<Block>,
    /// A weak handle counts only if something keeps its object alive, so it takes its number from an earlier pass.
    earlier_numbers: HashMap<Block, u64>,
    has_weak: bool,
}

/// Every global must be defined.
pub(super) fn hash_state(machine: &mut Machine<'_>) -> Outcome<u64> {
    let mut hasher = Hasher::new(machine, HashMap::new());
    // SAFETY: no script code runs meanwhile.
    unsafe {
        let hash = hasher.hash()?;
        if hasher.has_weak { Hasher::new(hasher.machine, hasher.numbers).hash() } else { Ok(hash) }
    }
}

impl<'h, 'm> Hasher<'h, 'm> {
    fn new(machine: &'h mut Machine<'m>, earlier_numbers: HashMap<Block, u64>) -> Self {
        Self {
            graph: machine.executable.graph(),
            machine,
            waiting: Vec::new(),
            start: 0,
            digests: HashMap::new(),
            numbers: HashMap::new(),
            pending: Vec::new(),
            earlier_numbers,
            has_weak: false,
        }
    }

    unsafe fn hash(&mut self) -> Outcome<u64> {
        self.state().continue_value().ok_or(Stop)
    }

    unsafe fn state(&mut self) -> ControlFlow<Stop, u64> {
        let shared = self.machine.shared;
        for global in shared.executable.program.module.globals.ids() {
            self.graph.visit(shared.global(global), self)?;
        }
        self.pending_objects()?;
        // What the host holds counts only if it is not in the state anyway.
        let held: Vec<_> = shared.holdings.values.lock().values().copied().collect();
        for (block, ty) in held {
            if !block.is_null() && !self.numbers.contains_key(&block) {
                self.link(Link { block, ty })?;
                self.pending_objects()?;
            }
        }
        if self.graph.shapes.has_tracked {
            self.collector()?;
        }
        Continue(self.take_digest())
    }

    /// The collector's pace and its objects, with the dead cycles that it has yet to find.
    unsafe fn collector(&mut self) -> ControlFlow<Stop> {
        let tracker = self.machine.tracker();
        let (pace, entries) = (tracker.pace(), tracker.entries().collect::<Vec<_>>());
        pace.to_words().into_iter().try_for_each(|word| self.word(word))?;
        for entry in entries {
            let number = entry.map_or(0, |object| self.number(object));
            self.word(number)?;
            self.pending_objects()?;
        }
        Continue(())
    }

    unsafe fn pending_objects(&mut self) -> ControlFlow<Stop> {
        while let Some(block) = self.pending.pop() {
            self.word(block.is_finalized().into())?;
            self.graph.visit_block(block, self.graph.object_contents(block), self)?;
        }
        Continue(())
    }

    #[inline]
    fn word(&mut self, word: u64) -> ControlFlow<Stop> {
        self.waiting.extend_from_slice(&word.to_le_bytes());
        if self.waiting.len() - self.start < BATCH { Continue(()) } else { self.condense() }
    }

    #[cold]
    fn condense(&mut self) -> ControlFlow<Stop> {
        let digest = self.take_digest();
        self.word(digest)?;
        self.machine.poll().map_or_else(Break, Continue)
    }

    fn take_digest(&mut self) -> u64 {
        let digest = XxHash3_64::oneshot(&self.waiting[self.start..]);
        self.waiting.truncate(self.start);
        digest
    }

    fn number(&mut self, object: Block) -> u64 {
        let next = self.numbers.len() as u64 + 1;
        let number = *self.numbers.entry(object).or_insert(next);
        if number == next {
            self.pending.push(object);
        }
        number
    }

    /// All empty containers of a kind have one digest, as they may be one block.
    unsafe fn digest(&mut self, link: Link) -> ControlFlow<Stop, u64> {
        let contents = self.graph.contents(link);
        if let Contents::Text(text) = contents {
            return Continue(XxHash3_64::oneshot(text));
        }
        let outer = std::mem::replace(&mut self.start, self.waiting.len());
        stacker::maybe_grow(32 << 10, 1 << 20, || self.graph.visit_block(link.block, contents, self))?;
        let digest = self.take_digest();
        self.start = outer;
        Continue(digest)
    }
}

impl Visitor for Hasher<'_, '_> {
    type Break = Stop;

    unsafe fn link(&mut self, link: Link) -> ControlFlow<Stop> {
        let block = link.block;
        let word = match self.graph.shapes[link.ty].sharing {
            _ if block.is_null() => 0,
            Sharing::Weak => {
                self.has_weak = true;
                self.earlier_numbers.get(&block).copied().filter(|_| !block.has_expired()).unwrap_or(0)
            }
            Sharing::Handle => self.number(block),
            _ if block == Block::empty() || !block.may_repeat() => self.digest(link)?,
            _ if let Some(&digest) = self.digests.get(&block) => digest,
            _ => {
                let digest = self.digest(link)?;
                self.digests.insert(block, digest);
                digest
            }
        };
        self.word(word)
    }

    #[inline]
    unsafe fn scalar(&mut self, place: Place) -> ControlFlow<Stop> {
        let word = place.scalar(self.graph.types);
        self.word(if place.ty.is_float() && f64::from_bits(word).is_nan() { u64::MAX } else { word })
    }

    /// An instance goes in with its own class, whichever type it was put in as.
    fn var(&mut self, held: TypeId) -> ControlFlow<Stop> {
        self.word(if self.graph.types.class_of(held).is_some() { u64::MAX } else { held.0.into() })
    }

    unsafe fn open(&mut self, block: Block, contents: &Contents<'_>) -> ControlFlow<Stop> {
        match contents {
            Contents::Text(_) | Contents::Elements { .. } | Contents::Entries(_) => self.word(block.length()),
            Contents::Frame(frame) if !frame.is_readable() => {
                Break(self.machine.fail(pinning(self.machine.executable, frame.object.ty)))
            }
            _ => self.word(block.object_type().0.into()),
        }
    }
}
