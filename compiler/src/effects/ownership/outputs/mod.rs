//! Which slots of an array each element of a parallel statement owns, found from what its indexes mean.
//!
//! ```text
//! parallel_for (int y = 0; y < H; y++) { for (int x = 0; x < W; x++) { grid.set(x, y, 0); } }
//! ```
//!
//! `scan` follows the body through its locals and calls, and finds a write to `grid.cells` at `y * grid.width + x`.
//! `shares` concludes that element `y` owns a row of that array, which makes the array an *output* of the statement.
//! `rewrite` gives the output a local of its own, and sends each access that stays in the share through that local,
//! if need be in a copy of the callee.
//!
//! # Why no race is admitted
//!
//! The effects take whatever goes through an output's local to be the element's own, and judge every other use of the
//! array as one of enclosing state. So an access that this pass misses is refused, and only those it claims matter:
//!
//! - The index of a slot or a column is known exactly, since a script's `+`, `-` and `*` raise where they would wrap.
//! - The index of a row or a block is checked against the share as the element runs. The bounds of inner loops only
//!   choose where the share starts.
//! - What a share is computed from is read by the body under its own name, so the effects refuse a loop that changes it.
//! - On entry, the machine checks that no two elements' shares meet.

mod rewrite;
mod scan;
mod shares;
mod sum;

use self::scan::Scan;
use crate::id::{Id, Table};
use crate::interface::Interface;
use crate::ir::FuncId;
use crate::source::Sources;
use crate::typed::visit::{Node, walk};
use crate::typed::{Checked, Expr, ExprKind, LocalId, Parallel, is_same};

/// What the scan of one statement looks at.
#[derive(Clone, Copy)]
struct Context<'p> {
    program: &'p Checked,
    interface: &'p Interface,
    sources: &'p Sources,
    /// The functions whose calls are followed. Those with a parallel statement are not, since they are being rewritten.
    is_transparent: &'p Table<FuncId, bool>,
    function: FuncId,
    /// The locals of the function from this one on were added for the statements around this one.
    first_added: LocalId,
}

/// Gives each parallel statement its outputs. An outer statement comes before those inside it.
pub fn find_outputs(program: &mut Checked, interface: &Interface, sources: &Sources) {
    let counts: Table<FuncId, usize> = program.functions.ids().map(|id| statements(program, id).len()).collect();
    let is_transparent = |id: FuncId| counts[id] == 0 && !sources.is_library(program.functions[id].span);
    let mut is_transparent: Table<FuncId, bool> = counts.ids().map(is_transparent).collect();
    for function in counts.ids() {
        let first_added = LocalId::new(program.functions[function].locals.len());
        for number in 0..counts[function] {
            let context =
                Context { program, interface, sources, is_transparent: &is_transparent, function, first_added };
            let Some(&(statement, parallel)) = statements(program, function).get(number) else { break };
            let scan = Scan::run(context, parallel, statement.span);
            let shares = shares::choose(&scan);
            if shares.is_empty() {
                continue;
            }
            let (rewritten, copies) = rewrite::rewrite(&scan, statement, &shares);
            program.functions[function] = rewritten;
            for copy in copies {
                program.functions.push(copy);
                is_transparent.push(true);
            }
        }
    }
}

fn statements(program: &Checked, function: FuncId) -> Vec<(&Expr, &Parallel)> {
    let mut found = Vec::new();
    walk(program.functions[function].body.as_deref().unwrap_or_default(), &mut |node| {
        if let Node::Expr(expr) = node
            && let ExprKind::Parallel(parallel) = &expr.kind
        {
            found.push((expr, &**parallel));
        }
    });
    found
}
