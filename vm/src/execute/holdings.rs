//! The values that the host holds of a script, such as its callbacks. Like the globals, they are roots of its state.
//!
//! A held value stays in a table of the script's, and the host has only its number. So a handle may go to any thread and
//! outlive the script, and the value is dropped by the script's next call after the last handle has gone.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use abreast_compiler::types::TypeId;
use parking_lot::Mutex;

use super::Machine;
use crate::memory::Block;

/// The values that the host holds of one script. A block is null if a reload could not keep it.
#[derive(Default)]
pub struct Holdings {
    pub values: Mutex<BTreeMap<u64, (Block, TypeId)>>,
    pub registry: Arc<Registry>,
}

/// What a script and the handles to its values share.
#[derive(Debug, Default)]
pub struct Registry {
    issued: AtomicU64,
    has_dropped: AtomicBool,
    dropped: Mutex<Vec<u64>>,
}

impl Registry {
    /// A number that no held value has had.
    pub fn issue(&self) -> u64 {
        self.issued.fetch_add(1, Relaxed)
    }

    /// The numbers whose handles have all gone, though their values are still in the table.
    pub fn dropped(&self) -> Vec<u64> {
        self.dropped.lock().clone()
    }

    pub fn let_go(&self, number: u64) {
        self.dropped.lock().push(number);
        self.has_dropped.store(true, Relaxed);
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub fn has_dropped(&self) -> bool {
        self.shared.holdings.registry.has_dropped.load(Relaxed)
    }

    /// Drops the values that the host has let go of.
    #[inline(always)]
    pub fn release_dropped(&mut self) {
        if self.has_dropped() {
            self.release_listed();
        }
    }

    #[cold]
    fn release_listed(&mut self) {
        let holdings = &self.shared.holdings;
        if holdings.registry.has_dropped.swap(false, Relaxed) {
            let dropped = std::mem::take(&mut *holdings.registry.dropped.lock());
            for number in dropped {
                let held = holdings.values.lock().remove(&number);
                if let Some((block, ty)) = held {
                    // SAFETY: the table had a count of the block.
                    unsafe { self.values().release(block, ty) };
                }
            }
        }
    }
}
