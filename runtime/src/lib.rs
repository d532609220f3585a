//! The work-stealing pool. It knows nothing about scripts: a [`Job`] is a length and a task to call on ranges of it.
//!
//! ```
//! use abreast_runtime::{Job, Pool};
//! use std::sync::atomic::{AtomicU64, Ordering};
//!
//! let sum = AtomicU64::new(0);
//! Pool::new(4).run(Job {
//!     length: 1000,
//!     grain: 1,
//!     expected_nanos: None,
//!     measure: false,
//!     task: &|range, _| _ = sum.fetch_add(range.sum(), Ordering::Relaxed),
//!     limit: &AtomicU64::new(u64::MAX),
//! });
//! assert_eq!(sum.into_inner(), 499_500);
//! ```
//!
//! The thread that calls [`Pool::run`] is the job's *caller*, and any other that runs a range of it is a *helper*.
//! A caller can always finish its job alone, so helpers are only ever a matter of speed.
//!
//! # Progress
//!
//! A later element may loop until an earlier one fails and lowers the job's limit. So the lowest unfinished range
//! must never wait for a later one, and three rules see to that:
//!
//! 1. A thread runs the ranges that it holds in ascending order, and steals only when it holds none (`deques`).
//! 2. Under stress no thread holds ranges, and the caller always takes the lowest that is left (`stress`).
//! 3. A caller that waits helps only with its job and the jobs inside it (`board`). Whatever it runs there is a part
//!    of the task beneath it on its stack, so that task never waits for work that it did not ask for.

#![deny(unsafe_code)]

mod board;
mod crew;
mod deques;
mod flight;
mod job;
#[allow(unsafe_code)]
mod loan;
mod pace;
mod pool;
mod sleep;
mod stats;
mod stress;
mod sync;
mod thread;
mod turn;

pub use job::Job;
pub use pool::Pool;
pub use stats::Stats;
pub use thread::thread_number;
pub use turn::Tick;
