//! The hash of a state. Values go in by their contents, and objects by the order in which they are first met.

use abreast_compiler::types::{Type, TypeId};
use hashbrown::HashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::frame::pinning;
use crate::error::Outcome;
use crate::heap::{Address, Block, Place};
use crate::machine::Machine;
use crate::value::{Parts, object_of, word_of};

/// How many words are gathered for the hasher, and pass between polls.
const BATCH: usize = 1024;

struct Hasher<'h, 'm> {
    machine: &'h mut Machine<'m>,
    digest: Xxh3Default,
    waiting: Vec<u8>,
    leaves: HashMap<TypeId, Vec<(u32, TypeId)>>,
    numbers: HashMap<Block, u64>,
    /// The objects of the weak handles, which count only if something keeps them alive.
    watched: Vec<Block>,
    pending: Vec<(Block, TypeId)>,
}

impl Machine<'_> {
    pub(super) fn hash_state(&mut self) -> Outcome<u64> {
        let globals: Vec<_> = self.executable.program.module.globals.ids().map(|global| self.global(global)).collect();
        let pending = self.shared.holdings.values.lock().values().copied().filter(|held| !held.0.is_null()).collect();
        let (digest, leaves, numbers) = (Xxh3Default::new(), HashMap::new(), HashMap::new());
        let mut hasher =
            Hasher { machine: self, digest, waiting: Vec::new(), leaves, numbers, watched: Vec::new(), pending };
        globals.into_iter().try_for_each(|global| hasher.values(global, 1))?;
        while let Some((block, ty)) = hasher.pending.pop() {
            hasher.block(block, ty)?;
        }
        for block in std::mem::take(&mut hasher.watched) {
            hasher.word(hasher.numbers.get(&block).copied().unwrap_or(0))?;
        }
        hasher.digest.update(&hasher.waiting);
        Ok(hasher.digest.digest())
    }
}

impl Hasher<'_, '_> {
    #[inline]
    fn word(&mut self, word: u64) -> Outcome {
        self.waiting.extend_from_slice(&word.to_le_bytes());
        if self.waiting.len() < 8 * BATCH { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Outcome {
        self.digest.update(&self.waiting);
        self.waiting.clear();
        self.machine.poll()
    }

    /// The flat parts of some values that lie side by side.
    fn values(&mut self, first: Place, count: u64) -> Outcome {
        let types = self.machine.types;
        let leaves = self.leaves.remove(&first.ty).unwrap_or_else(|| types.leaves(first.ty));
        for start in (0..count).map(|index| first.address.offset(index * u64::from(types.size(first.ty)))) {
            leaves.iter().try_for_each(|&(offset, ty)| self.leaf(start.offset(offset.into()), ty))?;
        }
        self.leaves.insert(first.ty, leaves);
        Ok(())
    }

    #[inline]
    fn leaf(&mut self, address: Address, ty: TypeId) -> Outcome {
        let types = self.machine.types;
        let leaf = if ty == TypeId::VAR { word_of(address) } else { address.typed(ty) };
        if ty == TypeId::VAR {
            self.word(leaf.ty.0.into())?;
        }
        match leaf.ty {
            TypeId::NULL | TypeId::ADDRESS | TypeId::WIDE_ADDRESS => Ok(()),
            // A `var` holds a scalar as a whole word.
            scalar if types.is_scalar(scalar) => {
                let word = if ty == TypeId::VAR { leaf.address.read() } else { leaf.scalar(types) };
                self.word(if scalar.is_float() && f64::from_bits(word).is_nan() { u64::MAX } else { word })
            }
            _ => Ok(self.pending.push((leaf.address.block(), leaf.ty))),
        }
    }

    fn block(&mut self, block: Block, ty: TypeId) -> Outcome {
        let types = self.machine.types;
        match types[ty] {
            Type::Weak(_) => Ok(self.watched.push(block)),
            _ if block.is_null() => self.word(0),
            Type::String => {
                self.word(block.length())?;
                self.waiting.extend_from_slice(block.bytes());
                Ok(())
            }
            Type::Array(element) => {
                self.word(block.length()).and_then(|()| self.values(block.data().typed(element), block.length()))
            }
            Type::Map(..) => {
                self.word(block.length())?;
                let mut parts = Parts::in_block(types, block, ty);
                std::iter::from_fn(|| parts.as_mut()?.next(types)).try_for_each(|part| self.values(part, 1))
            }
            _ if types.is_handle(ty) => {
                let next = self.numbers.len() as u64 + 1;
                let number = *self.numbers.entry(block).or_insert(next);
                self.word(number)?;
                if number == next { self.object(object_of(block)) } else { Ok(()) }
            }
            _ => self.object(object_of(block)),
        }
    }

    fn object(&mut self, object: Place) -> Outcome {
        self.word(object.ty.0.into())?;
        match self.machine.executable.frame_parts(object) {
            Some(Ok(parts)) => parts.into_iter().try_for_each(|part| self.values(part, 1)),
            Some(Err(_)) => Err(self.machine.fail(pinning(self.machine.executable, object.ty))),
            None if Some(object.ty) == self.machine.types.cell => Ok(()),
            None => self.values(object, 1),
        }
    }
}
