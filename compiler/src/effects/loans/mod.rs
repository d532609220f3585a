//! Which loans cost anything.
//!
//! A hold is free if nothing that runs while it is in use can change what is read through it. A lease is free if
//! nothing can resize, replace or copy a container that it leads into, or drop a handle that it goes through. Any other
//! hold makes a copy, and any other lease pins.

pub mod expand;
mod handles;
mod keepers;

use std::cell::LazyCell;

use hashbrown::{HashMap, HashSet};

use self::keepers::Keepers;
use super::summaries::alias::{Reach, Segment, must_cover};
use super::summaries::analyze::Analysis;
use super::summaries::catalog::FactSet;
use super::summaries::path::{Path, Paths, Root};
use super::summaries::summary::{Fact, Kind};
use crate::diagnostic::{Code, Diagnostic};
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{Access, BlockId, Exit, Function, Note, Op, Primitive, Role, Value};
use crate::source::Span;
use crate::types::TypeId;

/// The addresses that a function lends, and that a parallel element would own if one ran the function.
#[derive(Clone, Default)]
pub struct Claims {
    /// Those that a callee may pin, and that are therefore claimed at run time.
    pub needed: HashSet<Value>,
    /// The others, which are claimed only if the program has a function value that pins what it is lent.
    pub for_function_values: Vec<Value>,
}

/// A place in the code: a block, and how many of its instructions come before.
type Point = (BlockId, usize);

/// Where each loan begins, and where it is used.
pub struct Uses {
    loans: Vec<(Value, Point)>,
    touches: HashMap<Value, Vec<Point>>,
    /// Where the scope of each loan is left, by the loan's slot.
    ends: HashMap<Value, Vec<Point>>,
}

/// The code that can run between the start of a loan and a use of it: for each block, a range of its instructions.
/// One that ends beyond the last instruction includes the block's exit.
pub type Extent = HashMap<BlockId, std::ops::Range<usize>>;

impl Uses {
    pub fn new(function: &Function, flow: &Flow) -> Self {
        let mut uses = Self { loans: Vec::new(), touches: HashMap::new(), ends: HashMap::new() };
        for &block in &flow.order {
            for (at, &value) in function.blocks[block].insts.iter().enumerate() {
                match function.insts[value].op {
                    Op::Hold | Op::Lease => uses.loans.push((value, (block, at))),
                    Op::Touch => uses.touches.entry(function.insts[value].args[0]).or_default().push((block, at)),
                    Op::EndLease | Op::Unhold => {
                        uses.ends.entry(function.insts[value].args[0]).or_default().push((block, at))
                    }
                    _ => {}
                }
            }
        }
        uses
    }

    pub fn loans(&self) -> &[(Value, Point)] {
        &self.loans
    }

    pub fn extent(&self, function: &Function, flow: &Flow, loan: Value, start: Point) -> Extent {
        Self::between(function, flow, start, self.touches.get(&loan))
    }

    /// The code in which a loan's slot is in scope.
    pub fn scope(&self, function: &Function, flow: &Flow, loan: Value, start: Point) -> Extent {
        let slot = function.insts[loan].args[usize::from(function.insts[loan].op == Op::Hold)];
        Self::between(function, flow, start, self.ends.get(&slot))
    }

    fn between(function: &Function, flow: &Flow, (home, start): Point, ends: Option<&Vec<Point>>) -> Extent {
        let (mut extent, mut pending) = (Extent::new(), ends.cloned().unwrap_or_default());
        while let Some((block, end)) = pending.pop() {
            let is_new = !extent.contains_key(&block);
            let range = extent.entry(block).or_insert(if block == home { start + 1..start + 1 } else { 0..0 });
            range.end = range.end.max(end);
            if is_new && block != home {
                pending.extend(flow.predecessors[block].iter().map(|&from| (from, run_before(function, from, block))));
            }
        }
        extent
    }
}

/// The end of the range of a block's code that can run before it goes to another. An error cuts the block short.
fn run_before(function: &Function, from: BlockId, to: BlockId) -> usize {
    let block = &function.blocks[from];
    if block.exit.edges().iter().any(|edge| edge.block == to) || matches!(block.exit, Exit::Unwind) {
        return block.insts.len() + 1;
    }
    block.insts.iter().rposition(|&value| function.can_raise(value)).map_or(block.insts.len() + 1, |at| at + 1)
}

/// What runs during a loan.
struct During<'a> {
    /// Each access, with the instruction that makes it, unless it is a closed fact of a callee's.
    accesses: Vec<(Option<Value>, &'a Kind, &'a Path)>,
    yields: Option<Span>,
}

impl Analysis<'_> {
    /// Records that a lease would pin the blocks at these places.
    pub fn pin(&mut self, lease: Value, paths: &[Path], access: Access) {
        self.is_pinning |= !paths.is_empty();
        self.pins.entry(lease).or_default().extend(paths.iter().map(|path| (path.clone(), access)));
        if self.costly.contains(&lease) && access == Access::Read {
            let containers: Vec<_> = paths.iter().filter(|path| !self.types().is_handle(path.ty())).cloned().collect();
            self.access_unjudged(Kind::Settle, &containers);
            self.access_unjudged(Kind::Copy, &containers);
        }
    }

    /// A lease that keeps an object alive may be the last to let go of it.
    pub fn lease_ends(&mut self, slot: Value) {
        let is_its = |lease: &Value| self.function.insts[*lease].args.first() == Some(&slot);
        if self.types().has_destructors()
            && let Some(lease) = self.costly.iter().copied().find(is_its)
        {
            let kept = self
                .pins
                .get(&lease)
                .into_iter()
                .flatten()
                .map(|pin| pin.0.ty())
                .find(|&ty| self.types().traits(ty).has_links);
            kept.into_iter().for_each(|ty| self.destructors(&[], ty));
        }
    }

    pub fn judge_loans(&mut self) {
        let function = self.function;
        let uses = Uses::new(function, &self.flow);
        let mut names = Table::filled(function.insts.len(), None);
        for inst in function.placed().map(|value| &function.insts[value]) {
            if let Op::Note(id) = inst.op
                && let Note::Named { name, span } = &self.context.module.notes[id]
            {
                names[inst.args[0]].get_or_insert((name.as_str(), *span));
            }
        }
        let mut users: HashMap<Value, Vec<Value>> = HashMap::new();
        for value in function
            .placed()
            .filter(|&value| !matches!(function.insts[value].op, Op::Touch | Op::Note(_) | Op::Mark(_)))
        {
            let is_loan = |operand: &&Value| matches!(function.insts[**operand].op, Op::Hold | Op::Lease);
            for &operand in function.insts[value].args.iter().filter(is_loan) {
                users.entry(operand).or_default().push(value);
            }
        }
        for &(loan, start) in uses.loans() {
            let mut extent = uses.extent(function, &self.flow, loan, start);
            if function.insts[loan].op == Op::Lease {
                self.start_at_first_pin(&mut extent, start.0);
            }
            let users = users.get(&loan).map(Vec::as_slice).unwrap_or_default();
            let keepers = self.keepers_of(loan, users);
            let during = self.during(loan, &keepers, &extent);
            let (mut is_costly, diagnostic) = match function.insts[loan].op {
                Op::Hold => {
                    let scope = || uses.scope(function, &self.flow, loan, start);
                    let in_scope = LazyCell::new(|| self.during(loan, &keepers, &scope()));
                    self.judge_hold(loan, users, &during, &|| &*in_scope, names[loan])
                }
                _ => self.judge_lease(loan, &during, names[loan]),
            };
            is_costly |= during.accesses.iter().any(|&(_, kind, path)| kind.writes() && self.lets_go(path, &keepers));
            self.found
                .diagnostics
                .extend(diagnostic.filter(|diagnostic| !self.context.sources.is_library(diagnostic.span)));
            if is_costly {
                self.costly.insert(loan);
            }
            let is_own = |pin: &(Path, Access)| self.types().is_handle(pin.0.ty()) || self.is_owned(&pin.0);
            if self.pins.get(&loan).is_some_and(|pins| pins.iter().all(is_own)) {
                self.found.own_leases.insert(loan);
            }
        }
        self.find_claims();
    }

    /// What runs before a lease has pinned anything cannot disturb it. That may be the very call which gives the
    /// reference, after it has rearranged its object.
    fn start_at_first_pin(&self, extent: &mut Extent, mut block: BlockId) {
        while let Some(range) = extent.get_mut(&block) {
            let code = &self.function.blocks[block];
            let end = range.end.min(code.insts.len());
            range.start = (range.start..end).find(|&at| self.pinners.contains(&code.insts[at])).unwrap_or(end);
            match &code.exit {
                Exit::Jump(next)
                    if range.start == code.insts.len() && self.flow.predecessors[next.block].len() == 1 =>
                {
                    block = next.block;
                }
                _ => return,
            }
        }
    }

    /// A callee cannot tell whether the place of a `T&` that it only reads is the element's own. So where it may pin such
    /// a place, the addresses that are known here to be the element's are marked, and will be claimed at run time.
    fn find_claims(&mut self) {
        let function = self.function;
        let settled: Vec<_> =
            self.accesses.iter().filter(|access| access.0 == Kind::Settle).map(|access| access.1.root).collect();
        let module = self.context.module;
        if module.regions.is_empty() || (settled.is_empty() && module.callables.is_empty()) {
            return;
        }
        let holds_container = |&address: &Value| module.types.traits(function.insts[address].ty).is_counted;
        let lent = function.placed().flat_map(|value| expand::lent_addresses(function, value));
        for address in lent.filter(holds_container) {
            let paths = self.places(address);
            if paths.is_empty() || !paths.iter().all(|path| self.is_owned(path)) {
                continue;
            }
            if paths.iter().any(|path| settled.contains(&path.root)) {
                self.found.claims.needed.insert(address);
            } else {
                self.found.claims.for_function_values.push(address);
            }
        }
        // A variable that a lambda captures may lie in a cell, which is the own of the element that makes it.
        let made = function.placed().filter(|&value| function.insts[value].op == Op::Primitive(Primitive::Allocate));
        self.found.claims.for_function_values.extend(made.filter(holds_container));
    }

    /// Whether a place is sure to be a parallel element's own: the function's own, or one that it could not write otherwise.
    fn is_owned(&self, path: &Path) -> bool {
        let is_local = match path.root {
            Root::Parameter(at) => matches!(self.function.parameters[at].role, Role::Owned | Role::Result),
            root => self.contents.is_own(root),
        };
        let is_written = |fact: &Fact| {
            fact.is_judged
                && matches!(fact.kind, Kind::Write | Kind::Unshare)
                && fact.path.steps.len() >= path.last_crossing()
                && (must_cover(&fact.path, path) || fact.path == *path && !path.crosses())
        };
        !self.may_leave_var(path)
            && (is_local && !path.crosses() || self.found.summary.facts.iter().any(|(fact, _)| is_written(fact)))
    }

    /// The place that a hold reads, or those of the blocks that a lease would pin.
    fn paths_of(&self, loan: Value) -> Paths {
        match self.function.insts[loan].op {
            Op::Hold => {
                self.places(self.function.insts[loan].args[0]).iter().flat_map(|path| self.with_objects(path)).collect()
            }
            _ => self.pins_of(loan).into_iter().map(|pin| pin.0).collect(),
        }
    }

    fn pins_of(&self, lease: Value) -> Vec<(Path, Access)> {
        let widened = |(path, access): &(Path, Access)| {
            let access = *access;
            self.with_objects(path).into_iter().map(move |path| (path, access))
        };
        self.pins.get(&lease).into_iter().flatten().flat_map(widened).collect()
    }

    /// Those of the closed facts that might bear on a loan.
    fn concerning(&self, loan: Value, keepers: &Keepers, facts: FactSet) -> FactSet {
        let Keepers::Known(handles) = keepers else { return facts };
        let (catalog, paths) = (&self.context.effects.catalog, self.paths_of(loan));
        let mut concerning = FactSet::default();
        for path in paths.iter().chain(handles) {
            for segment in self.aliases.crossed(path).chain([self.aliases.last(path)]) {
                let named = match segment.reach() {
                    _ if path.is_lost() => return facts,
                    Reach::All => return facts,
                    Reach::None => continue,
                    Reach::Global(global) => catalog.in_global.get(&global),
                    Reach::Objects => Some(&catalog.in_objects),
                    Reach::Unknown => None,
                };
                for wanted in named.into_iter().chain([&catalog.anywhere]) {
                    concerning.add_all(&wanted.common(&facts));
                }
            }
        }
        concerning
    }

    fn during(&self, loan: Value, keepers: &Keepers, extent: &Extent) -> During<'_> {
        let (mut during, mut inherited) = (During { accesses: Vec::new(), yields: None }, FactSet::default());
        for (&id, range) in extent {
            let block = &self.function.blocks[id];
            for &value in &block.insts[range.start..range.end.min(block.insts.len())] {
                let own = &self.accesses[self.ranges[value].start as usize..self.ranges[value].end as usize];
                during.accesses.extend(own.iter().map(|(kind, path)| (Some(value), kind, path)));
                let calls = &self.inherited_ranges[value];
                for facts in &self.inherited[calls.start as usize..calls.end as usize] {
                    inherited.add_all(facts);
                }
            }
            if let Exit::Yield(_, span) = block.exit
                && range.end > block.insts.len()
            {
                during.yields = Some(during.yields.map_or(span, |earlier| earlier.min(span)));
            }
        }
        if !inherited.is_empty() {
            let concerning = self.concerning(loan, keepers, inherited);
            let facts = self.context.effects.catalog.facts(&concerning);
            during.accesses.extend(facts.map(|fact| (None, &fact.kind, &fact.path)));
        }
        during
    }

    /// Whether a change may take away a handle or a captured reference on the way to a place.
    fn cuts_off(&self, changed: &Path, path: &Path) -> bool {
        let changed = self.aliases.last(changed);
        path.is_lost() || self.aliases.crossed(path).any(|handle| self.aliases.covers(changed, handle))
    }

    /// The first write in the function's own text that `is_sure` accepts.
    fn sure_write(&self, during: &During<'_>, is_sure: impl Fn(Op, &Path) -> bool) -> Option<Span> {
        let is_direct = |value: Value| {
            !matches!(self.function.insts[value].op, Op::Call(_) | Op::Dispatch(_) | Op::Parallel(_) | Op::Drop)
        };
        let writes = during.accesses.iter().filter(|access| *access.1 == Kind::Write);
        let direct = writes.filter_map(|&(value, _, path)| {
            value.filter(|&value| is_direct(value) && is_sure(self.function.insts[value].op, path))
        });
        direct.map(|value| self.function.insts[value].site.span).min()
    }

    /// What is read through a hold, if all its users are calls that borrow it. Reads by other names are not among these.
    fn read_by_callees(&self, hold: Value, users: &[Value]) -> Option<Vec<(Kind, Path)>> {
        let mut reads = Vec::new();
        for inst in users.iter().map(|&user| &self.function.insts[user]) {
            let Op::Call(callee) = inst.op else { return None };
            let actuals = self.actuals(&inst.args);
            for at in (0..inst.args.len()).filter(|&at| inst.args[at] == hold) {
                if self.context.module.functions[callee].parameters[at].role != Role::Borrowed {
                    return None;
                }
                let facts = self.context.effects.summaries[callee].facts.iter().map(|(fact, _)| fact);
                for fact in facts.filter(|fact| fact.path.root == Root::Parameter(at) && !fact.path.crosses()) {
                    if !fact.kind.reads() {
                        return None;
                    }
                    for path in self.substitute(&fact.path, &actuals) {
                        reads.push((if path.is_vague() { Kind::Scan } else { fact.kind.clone() }, path));
                    }
                }
            }
        }
        (!users.is_empty()).then_some(reads)
    }

    /// A use is marked before it reads, so the reads that count are all those in the hold's scope.
    fn judge_hold<'d>(
        &self,
        hold: Value,
        users: &[Value],
        during: &During<'d>,
        in_scope: &dyn Fn() -> &'d During<'d>,
        name: Option<(&str, Span)>,
    ) -> (bool, Option<Diagnostic>) {
        let (aliases, held) = (&self.aliases, self.paths_of(hold));
        let by_callees = LazyCell::new(|| self.read_by_callees(hold, users));
        let reads_from = |changed: Segment<'_>| {
            let sees = |kind: &Kind, read: &Path| match kind {
                Kind::Read => aliases.covers(changed, aliases.last(read)),
                _ => kind.reads() && aliases.overlap(changed, aliases.last(read)),
            };
            match &*by_callees {
                Some(reads) => reads.iter().any(|(kind, read)| sees(kind, read)),
                None => during.accesses.iter().chain(&in_scope().accesses).any(|&(_, kind, read)| sees(kind, read)),
            }
        };
        let disturbs = |changed: &Path, path: &Path| {
            let (last, held) = (aliases.last(changed), aliases.last(path));
            self.cuts_off(changed, path)
                || aliases.covers(last, held)
                || (aliases.covers(held, last) && reads_from(last))
        };
        let is_shared =
            |path: &Path| path.crosses() || !matches!(path.root, Root::Slot(slot) if !aliases.exposed.contains(&slot));
        let mut changes = during.accesses.iter().filter(|access| access.1.changes());
        let is_costly = changes.any(|change| held.iter().any(|path| disturbs(change.2, path)))
            || (during.yields.is_some() && held.iter().any(is_shared));
        let warning = name.filter(|_| is_costly).and_then(|(name, declared)| {
            let write = self.sure_write(
                during,
                |_, written| matches!(&*held, [path] if must_cover(written, path) || must_cover(path, written)),
            )?;
            let warning = Code::DisturbedReference.warning(
                write,
                format!("'{name}' will not see this write: a const reference keeps the value that it was bound to"),
            );
            Some(
                warning
                    .note(declared, "bound here, and used after the write")
                    .hint("bind it after the write, or without const"),
            )
        });
        (is_costly, warning)
    }

    fn judge_lease(&self, lease: Value, during: &During<'_>, name: Option<(&str, Span)>) -> (bool, Option<Diagnostic>) {
        let pins = self.pins_of(lease);
        let is_handle = |path: &Path| self.types().is_handle(path.ty());
        let disturbs = |kind: &Kind, changed: &Path, (path, access): &(Path, Access)| {
            let matters = match access {
                _ if kind.writes() => true,
                _ if is_handle(path) && path.ty() != TypeId::VAR => false,
                Access::Read => kind.changes(),
                Access::Write => *kind == Kind::Copy,
            };
            matters
                && (self.aliases.covers(self.aliases.last(changed), self.aliases.last(path))
                    || (kind.writes() && self.cuts_off(changed, path)))
        };
        // Pinning an inner container writes the outer one, which another thread must then not share.
        let pins_inside = |kind: &Kind, changed: &Path, (path, access): &(Path, Access)| {
            *kind == Kind::Settle
                && *access == Access::Read
                && !is_handle(path)
                && !self.context.module.regions.is_empty()
                && self.aliases.covers(self.aliases.last(path), self.aliases.last(changed))
        };
        let is_costly = during.yields.is_some()
            || during.accesses.iter().any(|&(_, kind, changed)| {
                pins.iter().any(|pin| disturbs(kind, changed, pin) || pins_inside(kind, changed, pin))
            });
        let diagnostic = name.filter(|_| is_costly).and_then(|(name, declared)| {
            if let Some(suspended) = during.yields {
                let error =
                    Code::InvalidReference.error(declared, format!("the reference '{name}' is alive across a yield"));
                return Some(
                    error.note(suspended, "anything may change here").hint("copy the value, or keep an index"),
                );
            }
            // A store constructs a container, such as a temporary among the arguments, and never raises.
            let write = self.sure_write(during, |op, written| {
                op != Op::Store && pins.iter().any(|pin| !is_handle(&pin.0) && must_cover(written, &pin.0))
            })?;
            let warning = Code::DisturbedReference
                .warning(write, format!("this will raise, because the reference '{name}' leads into the container"));
            Some(
                warning
                    .note(declared, "bound here, and still alive")
                    .hint("finish with the reference first, or keep an index"),
            )
        });
        (is_costly, diagnostic)
    }
}
