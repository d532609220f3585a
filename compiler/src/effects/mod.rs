//! What each function reads and writes, and everything that follows from knowing it.
//!
//! This runs on the IR as lowering left it, so no verdict depends on the optimizer. Each function gets one summary, by a
//! fixed point over the call graph. The same summaries decide which loans cost anything, admit or refuse parallel
//! bodies, and give the warnings about references. They stay in the program, to judge function values at run time.
//!
//! # An example
//!
//! ```text
//! void unlink(shared_ptr<Node> x) { x.next.previous = x.previous; removed++; }
//! ```
//!
//! A *path* names a set of places, and `...` in one stands for any steps at all. The summary of `unlink` has:
//!
//! - *facts*: it reads `x`, `x->next` and `x->previous`, and it writes `removed` and `x->...->previous`. A path keeps
//!   only its first handle and its last, so that is "the `previous` of some `Node` that `x` leads to".
//! - a *flow*: that place may now hold a copy of `x->previous`.
//!
//! A caller puts its own places in for `x`. If a parallel body has made every node that `x` can lead to, all these
//! places are its own, and only `removed` has it refused. If `x` is the loop's element, `x->...->previous` may be another
//! element's, and that is refused too.
//!
//! # What keeps summaries small
//!
//! 1. Paths are cut short, as above, so there are finitely many.
//! 2. A set of places or of flows drops each member that another *covers*: `x->next` goes if `x...` is there.
//! 3. What is said of an object at an unknown depth is split in two. The write to `x->...->previous` becomes "writes
//!    through handles inside `x->...`", for verdicts, and "writes the `previous` of some `Node`", for loans. A flow into
//!    that place goes to the `previous` of any `Node` that was made, and one out of it comes from `x->...`.
//! 4. A fact that names no parameter, like the write to `removed`, is the same for every caller. It is numbered once,
//!    and callers hold one bit for it: see `catalog`.
//! 5. A summary that still exceeds its budget has all its paths cut shorter, until it fits.
//!
//! # Why no race is admitted
//!
//! A body is admitted only if each path that it writes lies wholly in what one element owns. A path with `...` before a
//! handle is never taken to be owned: following every flow must show that it leads only to objects that the body made,
//! unless it is only read, and the loop writes no such field of any older object (see `handles`). So it is enough that each place that a call can touch belongs to the path of one of its facts,
//! and each handle that it can store in a body's own object to the origin of one of its flows.
//!
//! Rules 1 and 5 replace a path by one that names more places, rule 2 drops a path whose places another still names,
//! and rule 4 only changes where a fact is kept. After rule 3, the first half refuses a write unless all that `x` leads
//! to was made there, whatever the class and the field. In that case the flow goes to just those objects.
//!
//! Only rule 5 can refuse a body for being less exact than rule 1, and its budget is thousands of distinct places
//! behind the parameters of one function.

mod loans;
mod ownership;
mod solve;
mod summaries;
mod written;

use hashbrown::HashSet;

pub use self::ownership::judge::RECEIVER;
pub(crate) use self::ownership::outputs::find_outputs;
pub use self::ownership::refusal::{Refusal, repeated_range_message, unfit_columns_message};
pub use self::ownership::rewrites::Rewrite;
pub use self::ownership::verdict::{Check, Verdict, WindowRead, Written, element_bytes};
pub use self::solve::waves;
pub use self::summaries::path::{Key, Path, Root, Step};
pub use self::summaries::summary::Pending;

use self::loans::Claims;
use self::ownership::outputs::Remarks;
use self::summaries::catalog::Catalog;
use self::summaries::summary::{Callee, Kind, Summary};
use crate::diagnostic::{Diagnostic, Severity};
use crate::id::Table;
use crate::interface::Interface;
use crate::ir::{DispatchId, DispatchKind, FuncId, Module, Op, Ownership, Role, Value};
use crate::region::RegionId;
use crate::source::Sources;
use crate::types::{Class, TypeId};

#[derive(Default)]
pub struct Effects {
    summaries: Table<FuncId, Summary>,
    /// For each table, what any of its functions might do.
    merged: Table<DispatchId, Summary>,
    destructors: Summary,
    catalog: Catalog,
    remarks: Remarks,
    pub verdicts: Table<RegionId, Verdict>,
}

impl Effects {
    fn summary(&self, callee: Callee) -> &Summary {
        match callee {
            Callee::Function(function) => &self.summaries[function],
            Callee::Table(table) => &self.merged[table],
            Callee::Destructors => &self.destructors,
        }
    }
}

/// What the analysis has found out about one function's loans.
#[derive(Clone, Default)]
pub struct Loans {
    /// Those that need a copy or pins.
    costly: HashSet<Value>,
    /// The leases that lead only into what a parallel element would own, if one ran the function.
    own_leases: HashSet<Value>,
    claims: Claims,
}

/// All that the analyses look at.
#[derive(Clone, Copy)]
pub struct Context<'p> {
    pub module: &'p Module,
    pub interface: &'p Interface,
    pub sources: &'p Sources,
    pub effects: &'p Effects,
}

impl Context<'_> {
    /// All that is known to be wrong with each parallel statement, as `check` reports it. What a `try` is ready for is
    /// only a warning.
    pub fn refusals(self) -> Vec<Diagnostic> {
        let mut refusals: Vec<Diagnostic> = Vec::new();
        for (id, region) in self.module.regions.entries() {
            let verdict = &self.effects.verdicts[id];
            let mut found = Vec::new();
            for refusal in verdict.refusal.iter().chain(&verdict.further_refusals) {
                // An outer loop comes after an inner one and repeats its refusal, so it has the last word on that.
                if refusal.is_in_inner_statement {
                    refusals.retain(|known| known.span != refusal.span);
                }
                found.push(refusal.diagnostic(Some(&region.name), self.sources));
            }
            let foreseen = self.effects.remarks.foreseen.iter().filter(|(statement, _)| *statement == region.span);
            for (_, error) in foreseen.filter(|_| verdict.refusal.is_none()) {
                found.push(Diagnostic { message: format!("{}: {}", region.name, error.message), ..error.clone() });
            }
            for mut diagnostic in found {
                if region.is_in_try {
                    diagnostic.severity = Severity::Warning;
                }
                refusals.push(diagnostic);
            }
        }
        refusals.sort_by_key(|refusal| refusal.span);
        refusals.dedup();
        refusals
    }
}

/// Finds the effects, the verdicts and what each loan needs.
pub fn analyze(
    module: &Module,
    interface: &Interface,
    sources: &Sources,
    remarks: Remarks,
) -> (Effects, Table<FuncId, Loans>, Vec<Diagnostic>) {
    let (mut effects, mut loans, diagnostics) = solve::solve(module, interface, sources, remarks);
    put_refusals_before_weights(module, &mut effects);
    add_leases_of_function_values(module, &mut effects);
    claim_for_function_values(module, &effects, &mut loans);
    (effects, loans, diagnostics)
}

/// Replaces every loan in the module by what it turned out to need.
/// Unless `is_thrifty`, every hold copies and every lease pins, which is what they mean.
pub fn expand_loans(module: &mut Module, loans: &Table<FuncId, Loans>, is_thrifty: bool) {
    // A walk that calls methods pins what cannot be shared.
    let has_methods = |class: &Class| class.hooks.display.or(class.hooks.equals).is_some();
    module.has_pins |= module.types.has_destructors() && module.types.classes.iter().any(has_methods);
    for (id, Loans { costly, own_leases, claims }) in loans.entries() {
        let function = &mut module.functions[id];
        let ownership = |lease: &Value| match own_leases.contains(lease) {
            true => Ownership::Own,
            false if costly.contains(lease) => Ownership::AsJudged,
            false => Ownership::Unknown,
        };
        let mut kept = costly.clone();
        if !is_thrifty {
            kept.extend(function.placed().filter(|&value| matches!(function.insts[value].op, Op::Hold | Op::Lease)));
        }
        module.has_pins |= loans::expand::expand(function, &module.types, &kept, &claims.needed, ownership);
    }
}

fn put_refusals_before_weights(module: &Module, effects: &mut Effects) {
    for (weights, transform) in module.regions.ids().zip(module.regions.ids().skip(1)) {
        if module.regions[weights].is_weights && effects.verdicts[transform].refusal.is_some() {
            effects.verdicts[weights].refusal = effects.verdicts[transform].refusal.clone();
        }
    }
}

/// The containers that function values may pin behind their parameters: each function, parameter and container's type.
fn pins_of_function_values(module: &Module, effects: &Effects) -> impl Iterator<Item = (FuncId, usize, TypeId)> {
    let tables = module.dispatches.iter().filter(|table| table.kind == DispatchKind::Callable);
    tables.flat_map(|table| &table.targets).flat_map(|&(_, id)| {
        effects.summaries[id].facts.iter().filter_map(move |(fact, _)| match (&fact.kind, fact.path.root) {
            (Kind::Settle, Root::Parameter(at)) => Some((id, at, fact.path.ty())),
            _ => None,
        })
    })
}

/// A caller's summary leaves out what a function value does inside its own captures and the values that it borrows.
/// Other elements may be reading those.
fn add_leases_of_function_values(module: &Module, effects: &mut Effects) {
    let mut containers = HashSet::new();
    for (id, at, container) in pins_of_function_values(module, effects) {
        let function = &module.functions[id];
        let is_capture = at == summaries::calls::receiver_of(module, id) && function.resumes.is_none();
        if is_capture || function.parameters[at].role == Role::Borrowed {
            containers.insert(container);
        }
    }
    for verdict in effects.verdicts.iter_mut().filter(|verdict| verdict.has_unknown_callee) {
        for &container in &containers {
            verdict.add_shared_lease(&module.types, container);
        }
    }
}

/// A caller cannot see what a function value pins. So if any pins what it is lent, all that an element lends is claimed.
fn claim_for_function_values(module: &Module, effects: &Effects, loans: &mut Table<FuncId, Loans>) {
    if pins_of_function_values(module, effects).next().is_some() {
        for Loans { claims, .. } in loans.iter_mut() {
            claims.needed.extend(claims.for_function_values.drain(..));
        }
    }
}
