//! Tells when the top level is too brief to be worth optimizing.
//!
//! The top level runs once. If all its loops are short too, each of its instructions runs only a few times, and
//! optimizing one costs as much as interpreting it many hundreds of times. That is how a large program sets itself up:
//!
//! ```text
//! array<Unit> squad(16);
//! for (int i = 0; i < 16; i++) { squad[i].position = i * 0.75; }
//! ```
//!
//! The functions that it calls, and the bodies of its parallel statements, are optimized all the same.

use crate::id::Table;
use crate::ir::Function;
use crate::ir::flow::Flow;
use crate::loops::Counted;

/// Optimizing fewer instructions than this takes no time that anyone would notice.
const LEAST_SIZE: usize = 4000;
/// How often an instruction may run, in all the rounds of the loops around it.
const MOST_RUNS: u64 = 256;

/// The function's locals must be values by now, so that its loops have counters.
pub fn is_large_and_brief(top_level: &Function) -> bool {
    if top_level.placed().count() < LEAST_SIZE {
        return false;
    }
    let (flow, mut runs) = (Flow::new(top_level), Table::filled(top_level.blocks.len(), 1u64));
    for found in flow.loops() {
        let rounds = Counted::of(top_level, &found).and_then(|counted| counted.constant_rounds(top_level, &flow));
        for &block in &found.blocks {
            runs[block] = runs[block].saturating_mul(rounds.unwrap_or(u64::MAX));
        }
    }
    runs.iter().all(|&count| count <= MOST_RUNS)
}
