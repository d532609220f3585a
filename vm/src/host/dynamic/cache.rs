//! What host functions keep from one call to the next only to be faster, such as compiled patterns.

use std::any::Any;

use super::Call;
use crate::execute::Kept;

/// The most that one thread's cache should hold if the memory cap leaves room for it.
const LARGEST: u64 = 64 << 20;

/// No result may depend on what it holds, since each thread has its own and any may be emptied.
pub trait Cache: Any + Default + Send + Sync {
    /// The memory that it takes.
    fn bytes(&self) -> u64;
}

impl Call<'_> {
    /// Lends the work this thread's cache for this script, and tells it how many bytes that should stay within.
    /// The cache counts against the memory cap, and is emptied if it does not fit.
    pub fn with_cache<C: Cache, T>(&self, work: impl FnOnce(&mut C, u64) -> T) -> T {
        let (kept, room) = self.machine(|machine| {
            let (shared, caches) = (machine.shared, machine.caches());
            let kept = caches.iter().position(|kept| kept.value.is::<C>()).map(|at| caches.swap_remove(at));
            let share = shared.limits.memory_cap.map(|cap| cap / 4 / shared.settings.pool.threads() as u64);
            (kept, share.unwrap_or(LARGEST).min(LARGEST))
        });
        let Kept { mut value, charged } = kept.unwrap_or_else(|| Kept { value: Box::new(C::default()), charged: 0 });
        let cache = value.downcast_mut::<C>().expect("it was found by its type");
        let (result, bytes) = (work(cache, room), cache.bytes());
        self.machine(|machine| {
            if bytes != charged {
                machine.allocator().refund(charged);
            }
            if bytes == charged || machine.allocator().charge(bytes) {
                machine.caches().push(Kept { value, charged: bytes });
            }
        });
        result
    }
}
