//! The hash of a state. A container goes in as the digest of its contents, so one that is shared is read once and how it
//! is shared does not show. An object behind a handle goes in as its place in the order in which objects are first met.

#![expect(unsafe_op_in_unsafe_fn, reason = "it only reads the values of a script that is at rest")]

use std::rc::Rc;

use abreast_compiler::types::{Type, TypeId};
use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::frame::frame_parts;
use crate::execute::Machine;
use crate::memory::{Address, Block};
use crate::value::{Outcome, Parts, Place, Typed, object_of, word_of};

/// After so many bytes, a digest so far takes their place, and the limits are looked at.
const BATCH: usize = 8 << 10;

struct Hasher<'h, 'm> {
    machine: &'h mut Machine<'m>,
    /// The input of each digest that is under way, and where that of the innermost starts.
    waiting: Vec<u8>,
    start: usize,
    leaves: HashMap<TypeId, Rc<[(u32, TypeId)]>>,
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
        let hash = hasher.state()?;
        if hasher.has_weak { Hasher::new(hasher.machine, hasher.numbers).state() } else { Ok(hash) }
    }
}

impl<'h, 'm> Hasher<'h, 'm> {
    fn new(machine: &'h mut Machine<'m>, earlier_numbers: HashMap<Block, u64>) -> Self {
        Self {
            machine,
            waiting: Vec::new(),
            start: 0,
            leaves: HashMap::new(),
            digests: HashMap::new(),
            numbers: HashMap::new(),
            pending: Vec::new(),
            earlier_numbers,
            has_weak: false,
        }
    }

    unsafe fn state(&mut self) -> Outcome<u64> {
        for global in self.machine.executable.program.module.globals.ids() {
            self.values(self.machine.shared.global(global), 1)?;
        }
        self.pending_objects()?;
        // What the host holds counts only if it is not in the state anyway.
        let held: Vec<_> = self.machine.shared.holdings.values.lock().values().copied().collect();
        for (block, ty) in held {
            if !block.is_null() && !self.numbers.contains_key(&block) {
                self.block(block, ty).and_then(|()| self.pending_objects())?;
            }
        }
        Ok(self.take_digest())
    }

    unsafe fn pending_objects(&mut self) -> Outcome {
        while let Some(block) = self.pending.pop() {
            self.object(object_of(block))?;
        }
        Ok(())
    }

    #[inline]
    fn word(&mut self, word: u64) -> Outcome {
        self.waiting.extend_from_slice(&word.to_le_bytes());
        if self.waiting.len() - self.start < BATCH { Ok(()) } else { self.condense() }
    }

    #[cold]
    fn condense(&mut self) -> Outcome {
        let digest = self.take_digest();
        self.word(digest).and_then(|()| self.machine.poll())
    }

    fn take_digest(&mut self) -> u64 {
        let digest = xxh3_64(&self.waiting[self.start..]);
        self.waiting.truncate(self.start);
        digest
    }

    /// The flat parts of some values that lie side by side.
    unsafe fn values(&mut self, first: Place, count: u64) -> Outcome {
        let types = self.machine.types;
        let leaves = self.leaves.entry(first.ty).or_insert_with(|| types.leaves(first.ty).into()).clone();
        if leaves.is_empty() {
            return self.word(count);
        }
        for start in (0..count).map(|index| first.address.offset(index * u64::from(types.size(first.ty)))) {
            leaves.iter().try_for_each(|&(offset, ty)| self.leaf(start.offset(offset.into()), ty))?;
        }
        Ok(())
    }

    #[inline]
    unsafe fn leaf(&mut self, address: Address, ty: TypeId) -> Outcome {
        let types = self.machine.types;
        let leaf = if ty == TypeId::VAR { word_of(address) } else { address.typed(ty) };
        if ty == TypeId::VAR {
            // An instance goes in with its own class, whichever type it was put in as.
            self.word(if types.class_of(leaf.ty).is_some() { u64::MAX } else { leaf.ty.0.into() })?;
        }
        match leaf.ty {
            TypeId::NULL | TypeId::ADDRESS | TypeId::WIDE_ADDRESS => Ok(()),
            scalar if types.is_scalar(scalar) => {
                let word = leaf.scalar(types);
                self.word(if scalar.is_float() && f64::from_bits(word).is_nan() { u64::MAX } else { word })
            }
            _ => self.block(leaf.address.block(), leaf.ty),
        }
    }

    unsafe fn block(&mut self, block: Block, ty: TypeId) -> Outcome {
        let word = match self.machine.types[ty] {
            _ if block.is_null() => 0,
            Type::Weak(_) => {
                self.has_weak = true;
                self.earlier_numbers.get(&block).copied().unwrap_or(0)
            }
            _ if self.machine.types.is_handle(ty) => {
                let next = self.numbers.len() as u64 + 1;
                let number = *self.numbers.entry(block).or_insert(next);
                self.pending.extend((number == next).then_some(block));
                number
            }
            _ if !block.may_repeat() => self.digest(block, ty)?,
            _ if let Some(&digest) = self.digests.get(&block) => digest,
            _ => {
                let digest = self.digest(block, ty)?;
                self.digests.insert(block, digest);
                digest
            }
        };
        self.word(word)
    }

    /// All empty containers have one digest, as they may be one block.
    unsafe fn digest(&mut self, block: Block, ty: TypeId) -> Outcome<u64> {
        let types = self.machine.types;
        if ty == TypeId::STRING {
            return Ok(xxh3_64(block.bytes()));
        }
        let outer = std::mem::replace(&mut self.start, self.waiting.len());
        stacker::maybe_grow(32 << 10, 1 << 20, || match types[ty] {
            Type::Array(_) if block.length() == 0 => Ok(()),
            Type::Array(element) => self.values(block.data().typed(element), block.length()),
            Type::Map(..) => {
                let mut parts = Parts::in_block(types, block, ty);
                std::iter::from_fn(|| parts.as_mut()?.next(types)).try_for_each(|part| self.values(part, 1))
            }
            _ => self.object(object_of(block)),
        })?;
        let digest = self.take_digest();
        self.start = outer;
        Ok(digest)
    }

    unsafe fn object(&mut self, object: Place) -> Outcome {
        self.word(object.ty.0.into())?;
        match frame_parts(self.machine.executable, object) {
            Some(Ok(parts)) => parts.into_iter().try_for_each(|part| self.values(part, 1)),
            Some(Err(message)) => Err(self.machine.fail(message)),
            None if Some(object.ty) == self.machine.types.cell => Ok(()),
            None => self.values(object, 1),
        }
    }
}
