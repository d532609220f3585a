//! What a call of a function may do, in terms of its parameters and the globals, with a witness for each fact.

use std::cmp::Ordering;
use std::sync::Arc;

use hashbrown::HashMap;

use super::catalog::FactSet;
use super::contents::{Flow, add_flow};
use super::path::{Key, Path, Root, Step};
use crate::effects::ownership::refusal::Refusal;
use crate::interface::HostId;
use crate::ir::{DispatchId, FuncId, NoteId};
use crate::source::Span;
use crate::types::TypeId;

/// In a fact that only says that handles are followed, the type of their objects.
pub const SOME_CLASS: TypeId = TypeId::VOID;

/// How many calls a witness remembers.
pub const MAX_CHAIN: u8 = 12;
/// How many facts and flows about its parameters a summary may have before its paths are cut shorter.
const MAX_FACTS: usize = 4096;
const MAX_FLOWS: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// It reads the scalar, or which block is there.
    Read,
    /// It reads everything inside the place.
    Scan,
    /// It reads everything, and may keep a share of the blocks.
    Copy,
    /// It stores into, resizes, replaces or drops the place.
    Write,
    /// A host function writes the place.
    HostWrite(HostId),
    /// It makes the container unique, in order to write inside it.
    Unshare,
    /// It makes the container unique for a reference that only reads, except in a parallel body.
    Settle,
    /// It uses the generator.
    Draw,
    /// It binds a writable reference to the place, in the way that the note says.
    Bind(NoteId),
    /// The place is a function value or a `var`, which it calls without knowing what that is.
    Call(Pending),
    /// It calls a function value that it is known to have made.
    Resolved(FuncId),
    Serial(HostId),
    /// It does something that no parallel body may.
    Refused(Arc<Refusal>),
}

impl Kind {
    pub fn writes(&self) -> bool {
        matches!(self, Self::Write | Self::HostWrite(_) | Self::Draw)
    }

    /// Whether it writes the place or may put another block there.
    pub fn changes(&self) -> bool {
        self.writes() || matches!(self, Self::Unshare | Self::Settle)
    }

    pub fn reads(&self) -> bool {
        matches!(self, Self::Read | Self::Scan | Self::Copy)
    }
}

/// A call through a table, whose function is not known yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pending {
    pub table: DispatchId,
    /// For the parameters that can hold handles, by their numbers, what they may be copies of.
    pub arguments: Vec<(usize, Path)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fact {
    pub kind: Kind,
    pub path: Path,
    /// It counts when a parallel body is judged. Other facts only matter to loans: they are about code that runs after
    /// the loop, or that is judged once it is known.
    pub is_judged: bool,
}

impl Fact {
    /// Whether it is the same for every caller, because it names no parameter.
    pub fn is_closed(&self) -> bool {
        let is_parameter = |step: &Step| matches!(step, Step::Index(Key::Parameter(_), _));
        !matches!(self.path.root, Root::Parameter(_))
            && !self.path.steps.iter().any(is_parameter)
            && !matches!(&self.kind, Kind::Call(pending) if !pending.arguments.is_empty())
    }
}

/// What has a summary.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    Function(FuncId),
    /// Whichever function of the table a call reaches.
    Table(DispatchId),
    /// The destructor of whichever object a handle was the last to lead to.
    Destructors,
}

/// A call whose closed facts the caller has too.
#[derive(Clone, Copy)]
pub struct Call {
    pub callee: Callee,
    pub span: Span,
    pub is_judged: bool,
}

/// Where a fact comes from: an instruction, which may be a call.
#[derive(Debug)]
pub struct Witness {
    pub function: FuncId,
    pub span: Span,
    pub callee: Option<Arc<Witness>>,
    /// The binding of a reference says the same more clearly.
    pub is_covered: bool,
    depth: u8,
}

impl Witness {
    pub fn new(function: FuncId, span: Span, callee: Option<&Arc<Self>>, is_covered: bool) -> Arc<Self> {
        let is_covered = is_covered || callee.is_some_and(|callee| callee.is_covered);
        let callee =
            callee.and_then(|callee| if callee.depth < MAX_CHAIN { Some(callee) } else { callee.callee.as_ref() });
        Arc::new(Self {
            function,
            span,
            callee: callee.cloned(),
            is_covered,
            depth: callee.map_or(0, |callee| callee.depth + 1),
        })
    }

    /// From the outermost call to the instruction itself.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |witness| witness.callee.as_deref())
    }

    /// Source order, in which a callee's instruction stands at its call.
    pub fn order(&self, other: &Self) -> Ordering {
        let starts = |witness| Self::chain(witness).map(|link| link.span.start);
        self.is_covered.cmp(&other.is_covered).then_with(|| starts(self).cmp(starts(other)))
    }
}

/// Says where a handle or a captured reference in some place may come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The place holds a copy of what is at this one.
    Copy(Path),
    /// The place leads to this one.
    Address(Path),
}

#[derive(Clone, Default)]
pub struct Summary {
    /// Those about its parameters, and the closed ones that arise in the function itself.
    pub facts: Vec<(Fact, Arc<Witness>)>,
    index: HashMap<Fact, usize>,
    /// The calls that hand over handles. All those of one table on one place are one fact.
    pending_index: HashMap<(DispatchId, Path), usize>,
    /// What it stores in places that its caller can see.
    pub flows: Vec<Flow>,
    /// Where a reference that it returns may lead.
    pub returns: Vec<Path>,
    /// The first call of each callee.
    pub calls: Vec<Call>,
    call_index: HashMap<(Callee, bool), usize>,
    /// The closed facts that it has or reaches, which count in a verdict.
    pub judged: FactSet,
    /// All the closed facts about places that it has or reaches, with anonymous paths. These are for loans.
    pub touched: FactSet,
    /// How many steps its paths keep, once it has exceeded its budget.
    longest: Option<usize>,
}

impl Summary {
    /// Adds a fact, or keeps the earlier of its witnesses. Tells whether the fact was new.
    pub fn add(&mut self, fact: Fact, witness: Arc<Witness>) -> bool {
        let next = self.facts.len();
        let at = match &fact.kind {
            Kind::Call(pending) if !pending.arguments.is_empty() => {
                *self.pending_index.entry((pending.table, fact.path.clone())).or_insert(next)
            }
            _ => self.index.get(&fact).copied().unwrap_or_else(|| {
                self.index.insert(fact.clone(), next);
                next
            }),
        };
        let Some((known, earliest)) = self.facts.get_mut(at) else {
            self.facts.push((fact, witness));
            return true;
        };
        if witness.order(earliest).is_lt() {
            *earliest = witness;
        }
        let (Kind::Call(known), Kind::Call(more)) = (&mut known.kind, fact.kind) else { return false };
        let before = known.arguments.len();
        for argument in more.arguments {
            push_new(&mut known.arguments, argument);
        }
        known.arguments.len() > before
    }

    /// Adds a fact. One about an object at an unknown depth is split into the two things that it says, of which there are
    /// few: loans need the class and the field, and verdicts need where the way to the object starts.
    pub fn add_generalized(&mut self, fact: Fact, witness: Arc<Witness>) {
        let is_plain = fact.kind.reads() || matches!(fact.kind, Kind::Write | Kind::Unshare | Kind::Bind(_));
        let Some(way) = fact.path.deep_object().filter(|_| is_plain) else {
            self.add(fact, witness);
            return;
        };
        if fact.is_judged {
            let kind = if fact.kind.changes() { Kind::Write } else { Kind::Read };
            let mut path = fact.path.prefix(way + 1);
            path.steps.push(Step::Deref(SOME_CLASS));
            self.add(Fact { kind, path, is_judged: true }, witness.clone());
        }
        let path = fact.path.anonymous();
        if path.root_type != SOME_CLASS && !matches!(fact.kind, Kind::Bind(_)) {
            self.add(Fact { kind: fact.kind, path, is_judged: false }, witness);
        }
    }

    pub fn add_call(&mut self, call: Call) {
        let at = *self.call_index.entry((call.callee, call.is_judged)).or_insert(self.calls.len());
        match self.calls.get_mut(at) {
            Some(known) => known.span = known.span.min(call.span),
            None => self.calls.push(call),
        }
    }

    /// Adds all that another summary says, and tells whether any of it was new.
    pub fn absorb(&mut self, other: Self) -> bool {
        let has_grown = if self.is_empty() {
            *self = other;
            !self.is_empty()
        } else {
            self.merge(other)
        };
        while self.longest != Some(0) && self.exceeds_budget() {
            let flows = self.flows.iter().map(|flow| &flow.0);
            let paths = self.facts.iter().map(|(fact, _)| &fact.path).chain(flows);
            let longest = self.longest.or(paths.map(|path| path.steps.len()).max()).unwrap_or(0);
            let detailed =
                std::mem::replace(self, Self { longest: Some(longest.saturating_sub(1)), ..Self::default() });
            self.merge(detailed);
        }
        has_grown
    }

    fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.flows.is_empty() && self.returns.is_empty() && self.calls.is_empty()
    }

    fn exceeds_budget(&self) -> bool {
        let open_facts = self.facts.iter().filter(|(fact, _)| !fact.is_closed());
        let open_flows = self.flows.iter().filter(|flow| matches!(flow.0.root, Root::Parameter(_)));
        (self.facts.len() > MAX_FACTS && open_facts.count() > MAX_FACTS)
            || (self.flows.len() > MAX_FLOWS && open_flows.count() > MAX_FLOWS)
    }

    fn merge(&mut self, other: Self) -> bool {
        let longest = self.longest;
        let shortened = |path: Path| match (longest, path.root) {
            (Some(longest), Root::Parameter(_)) => path.shortened(longest),
            _ => path,
        };
        let mut has_grown = self.judged.add_all(&other.judged);
        has_grown |= self.touched.add_all(&other.touched);
        for (mut fact, witness) in other.facts {
            fact.path = shortened(fact.path);
            if fact.kind == Kind::Read && fact.path.is_vague() {
                fact.kind = Kind::Scan;
            }
            has_grown |= self.add(fact, witness);
        }
        for (to, origin) in other.flows {
            let origin = if let Origin::Copy(from) = origin { Origin::Copy(shortened(from)) } else { origin };
            has_grown |= add_flow(&mut self.flows, (shortened(to), origin));
        }
        let returned = self.returns.len();
        for path in other.returns {
            push_new(&mut self.returns, shortened(path));
        }
        for call in other.calls {
            self.add_call(call);
        }
        has_grown || self.returns.len() > returned
    }

    /// What a caller must put its own places into.
    pub fn about_parameters(&self) -> Self {
        let mut open = Self { flows: self.flows.clone(), returns: self.returns.clone(), ..Self::default() };
        for (fact, witness) in self.facts.iter().filter(|(fact, _)| !fact.is_closed()) {
            open.add(fact.clone(), witness.clone());
        }
        open
    }

    /// The same, for a caller who does not know which function it calls. `in_parameter` says what such a caller must
    /// expect of a place that lies in a parameter itself, and not behind a handle.
    pub fn anonymous(&self, in_parameter: impl Fn(Path) -> Option<Path>) -> Self {
        let mut merged = Self::default();
        let is_about_place = |fact: &Fact| fact.kind.changes() || fact.kind.reads();
        for (fact, witness) in self.facts.iter().filter(|(fact, _)| is_about_place(fact) && !fact.is_closed()) {
            let path = fact.path.anonymous();
            let path = if let Root::Parameter(_) = path.root { in_parameter(path) } else { Some(path) };
            if let Some(path) = path.filter(|path| path.root_type != SOME_CLASS) {
                merged.add(Fact { kind: fact.kind.clone(), path, is_judged: false }, witness.clone());
            }
        }
        merged
    }
}

pub fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
