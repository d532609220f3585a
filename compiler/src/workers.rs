//! Lets a large program's functions be worked on side by side, on threads that the compiler's caller lends it.
//!
//! No piece of work sees another's result, so the program is the same with any number of threads.

use std::ops::Range;
use std::sync::Mutex;

use crate::stack::with_room;

/// Less work than this, in instructions, would be done before another thread had woken.
const WORTH_SHARING: usize = 1000;

pub trait Workers {
    /// Calls the task on ranges that cover `0..count` once, on any threads, and returns when all have ended.
    fn share(&self, count: usize, task: &(dyn Fn(Range<usize>) + Sync));
}

/// Does everything on the caller's thread.
pub struct Alone;

impl Workers for Alone {
    fn share(&self, count: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
        task(0..count);
    }
}

/// Does the work for each item, and gives the results in order. `size` says how many instructions an item has.
pub(crate) fn map_each<T: Send, R: Send>(
    workers: &dyn Workers,
    items: Vec<T>,
    size: impl Fn(&T) -> usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if items.len() < 2 || items.iter().map(size).sum::<usize>() < WORTH_SHARING {
        return items.into_iter().map(work).collect();
    }
    let cells: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    workers.share(cells.len(), &|range| {
        with_room(|| {
            for cell in &cells[range] {
                let (item, result) = &mut *cell.lock().expect("each item is taken once");
                *result = item.take().map(&work);
            }
        })
    });
    cells.into_iter().map(|cell| cell.into_inner().ok().and_then(|cell| cell.1).expect("each item was done")).collect()
}
