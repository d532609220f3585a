//! What a parallel body puts off until its loop has ended, since its order must not depend on the schedule.

use abreast_compiler::types::TypeId;
use hashbrown::HashMap;

use super::Machine;
use crate::control::{Cause, Limit, Raised};
use crate::memory::Block;

enum Effect {
    /// It has a count of the block.
    Release(Block, TypeId),
    /// What a host function left to be done, such as writing a line. It is dropped if an earlier element failed.
    Host(HostWork),
    Nothing,
}

struct HostWork {
    work: Box<dyn FnOnce() + Send>,
    /// What has been charged for it.
    bytes: u64,
}

pub struct Postponed {
    pub position: u64,
    effect: Effect,
}

/// What one task has put off.
#[derive(Default)]
pub(super) struct Waiting {
    postponed: Vec<Postponed>,
    /// Which of those is the last release of each block.
    releases: Option<HashMap<Block, usize>>,
}

impl Waiting {
    #[inline]
    pub fn take(&mut self) -> Option<Vec<Postponed>> {
        if self.postponed.is_empty() {
            return None;
        }
        self.releases = None;
        Some(std::mem::take(&mut self.postponed))
    }

    /// Keeps a release for after the join, and tells whether that has taken the place of an earlier one.
    pub fn release(&mut self, position: u64, block: Block, ty: TypeId) -> bool {
        let earlier = self.releases.get_or_insert_default().insert(block, self.postponed.len());
        if let Some(at) = earlier {
            self.postponed[at].effect = Effect::Nothing;
        }
        self.postponed.push(Postponed { position, effect: Effect::Release(block, ty) });
        // Copying one handle in every element must not take memory for each.
        if let Some(releases) = self
            .releases
            .as_mut()
            .filter(|releases| self.postponed.len() > 2 * releases.len() + 1024 && earlier.is_some())
        {
            self.postponed.retain(|postponed| !matches!(postponed.effect, Effect::Nothing));
            for (at, postponed) in self.postponed.iter().enumerate() {
                if let Effect::Release(block, _) = postponed.effect {
                    releases.insert(block, at);
                }
            }
        }
        earlier.is_some()
    }
}

impl Machine<'_> {
    /// Does what a loop has put off, in element order. `failed` is the position of the element that failed first.
    pub fn catch_up(&mut self, mut postponed: Vec<Postponed>, failed: Option<u64>) {
        postponed.sort_by_key(|postponed| postponed.position);
        for Postponed { position, effect } in postponed {
            match effect {
                // SAFETY: the effect has a count of the block.
                Effect::Release(block, ty) => unsafe { self.values().release(block, ty) },
                Effect::Host(work) if failed.is_none_or(|failed| position <= failed) => self.pass_on(work),
                Effect::Host(work) => self.allocator().refund(work.bytes),
                Effect::Nothing => {}
            }
        }
    }

    /// Does something now, or in a parallel body, once every loop around it has ended. Until then, the bytes that it
    /// holds count against the memory cap.
    pub fn after_loops(&mut self, bytes: u64, work: Box<dyn FnOnce() + Send>) {
        if self.task.is_none() {
            return work();
        }
        let bytes = bytes.saturating_add((size_of::<Postponed>() + size_of_val(&*work)) as u64);
        if self.allocator().charge(bytes) {
            self.pass_on(HostWork { work, bytes });
        } else {
            self.abort(Raised::new(Cause::Limit(Limit::Memory)));
        }
    }

    fn pass_on(&mut self, waiting: HostWork) {
        match &mut self.task {
            Some(task) => {
                task.waiting.postponed.push(Postponed { position: task.position, effect: Effect::Host(waiting) })
            }
            None => {
                self.allocator().refund(waiting.bytes);
                (waiting.work)();
            }
        }
    }
}
