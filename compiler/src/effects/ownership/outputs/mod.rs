//! Which slots of an array each element of a parallel statement owns, found from what its indexes mean.
//!
//! ```text
//! parallel_for (int y = 0; y < H; y++) { for (int x = 0; x < W; x++) { grid.set(x, y, 0); } }
//! ```
//!
//! `scan` follows the body through its locals and calls, and finds a write to `grid.cells` at `y * grid.width + x`.
//! `shares` concludes that element `y` owns a row of that array, which makes the array an *output* of the statement.
//! `rewrite` gives the output a local of its own, and sends each access that stays in the share through that local,
//! if need be in a copy of the callee. `doubts` and `foresight` only word what is wrong with the other loops.
//!
//! # Why no race is admitted
//!
//! The effects take whatever goes through an output's local to be the element's own, and judge every other use of the
//! array as one of enclosing state. So an access that this pass misses is refused, and only those it claims matter:
//!
//! - The index of a slot or a column is known exactly: see `meaning`. A script's `+`, `-` and `*` raise where they would wrap.
//! - The index of a row or a block is checked against the share as the element runs. The bounds of inner loops only
//!   choose where the share starts.
//! - What a share is computed from is read by the body under its own name, so the effects refuse a loop that changes it.
//! - The array itself is found once, on entry. Lowering has the body seem to read the indexes and handles on the way to it,
//!   for the same reason, and keeps the object that holds it alive.
//! - On entry, the machine checks that no two elements' shares meet, from the values that it is given and nothing else.
//!
//! So the shape of a share, its start and its length are only guesses. A wrong one makes a loop raise, and never race:
//!
//! | Shape | Proved here | Checked on entry | Checked at each access |
//! |---|---|---|---|
//! | slot | the index is `key + start` or `start - key` | the keys differ | |
//! | column | the index is that plus a multiple of `length` | the keys differ, by less than `length` | |
//! | row, block | | the keys differ, and `step * stride >= length` | it lies in the share |

mod atoms;
mod doubts;
mod foresight;
mod meaning;
mod rewrite;
mod scan;
mod shares;

use std::collections::VecDeque;

use self::doubts::Doubt;
use self::scan::Scan;
use crate::diagnostic::Diagnostic;
use crate::id::{Id, Table};
use crate::interface::Interface;
use crate::ir::FuncId;
use crate::source::{Sources, Span};
use crate::typed::visit::{Node, walk};
use crate::typed::{Checked, Expr, ExprKind, Function, LocalId, Parallel};

/// What the scan of one statement looks at.
#[derive(Clone, Copy)]
struct Context<'p> {
    program: &'p Checked,
    interface: &'p Interface,
    sources: &'p Sources,
    has_statements: &'p Table<FuncId, bool>,
    /// Whether calls of functions with parallel statements are followed.
    enters_statements: bool,
    function: FuncId,
    /// The locals of the function from this one on were added for the statements around this one.
    first_added: LocalId,
}

/// How many stray accesses of one statement are explained.
const MOST_DOUBTS: usize = 8;
/// How many functions with parallel statements, each called from the one before, may divide one share.
const MAX_NESTING: usize = 3;

/// What the indexes have shown beyond the outputs, for the messages about each statement.
#[derive(Default)]
pub struct Remarks {
    pub doubts: Vec<Doubt>,
    /// Each error that is to be expected, with its statement.
    pub foreseen: Vec<(Span, Diagnostic)>,
}

/// A function whose parallel statements are still to be given their outputs.
#[derive(Clone, Copy)]
struct Job {
    function: FuncId,
    /// Through how many functions with such statements the call came for which it was copied.
    depth: usize,
}

struct Finder<'p> {
    program: &'p mut Checked,
    interface: &'p Interface,
    sources: &'p Sources,
    has_statements: Table<FuncId, bool>,
    /// How many locals each function had before any were added.
    declared: Table<FuncId, usize>,
    jobs: VecDeque<Job>,
    remarks: Remarks,
}

/// Gives each parallel statement its outputs. An outer statement comes before those inside it, and inside its callees.
pub fn find_outputs(program: &mut Checked, interface: &Interface, sources: &Sources) -> Remarks {
    let has_statements: Table<FuncId, bool> =
        program.functions.ids().map(|id| !statements(program, id).is_empty()).collect();
    let jobs =
        has_statements.ids().filter(|&id| has_statements[id]).map(|function| Job { function, depth: 0 }).collect();
    let declared = program.functions.iter().map(|function| function.locals.len()).collect();
    let mut finder =
        Finder { program, interface, sources, has_statements, declared, jobs, remarks: Remarks::default() };
    let mut finished = Vec::new();
    while let Some(job) = finder.jobs.pop_front() {
        // Callers must find the function as it was written, so the rewritten one is set aside until the end.
        let (mut original, mut first) = (None, 0);
        while let Some((number, replaced)) = finder.give_outputs(job, first) {
            (original, first) = (original.or(Some(replaced)), number + 1);
        }
        if let Some(original) = original {
            finished.push((job.function, std::mem::replace(&mut finder.program.functions[job.function], original)));
        }
    }
    for (id, function) in finished {
        finder.program.functions[id] = function;
    }
    finder.remarks
}

impl Finder<'_> {
    /// Handles a function's statements from the `first` on, until one changes the function. Gives the number of that
    /// statement, and the function as it was.
    fn give_outputs(&mut self, job: Job, first: usize) -> Option<(usize, Function)> {
        let context = Context {
            program: self.program,
            interface: self.interface,
            sources: self.sources,
            has_statements: &self.has_statements,
            enters_statements: job.depth < MAX_NESTING,
            function: job.function,
            first_added: LocalId::new(self.declared[job.function]),
        };
        let mut waiting = statements(self.program, job.function).into_iter().enumerate().skip(first);
        let (number, rewritten) = waiting.find_map(|(number, (statement, parallel))| {
            let (span, scan) = (statement.span, Scan::run(context, parallel, statement.span));
            let (shares, strays) = shares::choose(&scan);
            let Remarks { doubts, foreseen } = &mut self.remarks;
            doubts.extend(strays.iter().take(MOST_DOUBTS).map(|stray| doubts::explain(&scan, span, stray)));
            foreseen.extend(foresight::foresee(&scan, span, &shares).into_iter().map(|error| (span, error)));
            (!shares.is_empty()).then(|| (number, rewrite::rewrite(&scan, statement, &shares)))
        })?;
        for (original, copy) in rewritten.callees {
            let function = self.program.functions.push(copy);
            self.has_statements.push(self.has_statements[original]);
            self.declared.push(self.declared[original]);
            if self.has_statements[function] {
                self.jobs.push_back(Job { function, depth: job.depth + 1 });
            }
        }
        for table in rewritten.tables {
            self.program.dispatches.push(table);
            self.program.gather_parameter_uses();
        }
        Some((number, std::mem::replace(&mut self.program.functions[job.function], rewritten.function)))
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
