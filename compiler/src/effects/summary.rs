//! What a call of a function may do, in terms of its parameters and the globals, with a witness for each fact.

use std::cmp::Ordering;
use std::sync::Arc;

use hashbrown::HashMap;

use super::path::{Path, Root};
use super::refusal::Refusal;
use crate::interface::HostId;
use crate::ir::{DispatchId, DispatchKind, FuncId, Module, NoteId};
use crate::source::Span;

/// How many calls a witness remembers.
const MAX_CHAIN: u8 = 12;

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
    pub facts: Vec<(Fact, Arc<Witness>)>,
    index: HashMap<Fact, usize>,
    /// What it stores in places that its caller can see.
    pub flows: Vec<(Path, Origin)>,
    /// Where a reference that it returns may lead.
    pub returns: Vec<Path>,
}

impl Summary {
    /// Adds a fact, or keeps the earlier of its witnesses.
    pub fn add(&mut self, fact: Fact, witness: Arc<Witness>) {
        match self.index.get(&fact) {
            Some(&at) if witness.order(&self.facts[at].1).is_lt() => self.facts[at].1 = witness,
            Some(_) => {}
            None => {
                self.index.insert(fact.clone(), self.facts.len());
                self.facts.push((fact, witness));
            }
        }
    }

    /// Adds all that another summary says, and tells whether any of it was new.
    pub fn absorb(&mut self, other: Self) -> bool {
        let size = |summary: &Self| summary.facts.len() + summary.flows.len() + summary.returns.len();
        let before = size(self);
        if before == 0 {
            *self = other;
        } else {
            other.facts.into_iter().for_each(|(fact, witness)| self.add(fact, witness));
            other.flows.into_iter().for_each(|flow| push_new(&mut self.flows, flow));
            other.returns.into_iter().for_each(|path| push_new(&mut self.returns, path));
        }
        size(self) > before
    }

    /// What a caller must expect who knows only that it calls some function of a table.
    pub fn anonymous(&self, module: &Module, table: DispatchId) -> Self {
        let mut merged = Self::default();
        let is_callable = module.dispatches[table].kind == DispatchKind::Callable;
        for (fact, witness) in self.facts.iter().filter(|(fact, _)| fact.kind.changes() || fact.kind.reads()) {
            let path = fact.path.anonymous();
            // The call itself accounts for its arguments, and nobody else can see a lambda's own fields.
            if !(is_callable && matches!(path.root, Root::Parameter(_))) {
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
