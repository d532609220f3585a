//! The *closed* facts: those that name no parameter, such as a write to a global.
//!
//! A closed fact means the same in every caller, so callers do not copy it. It stays in the summary of the function that
//! gave rise to it, and has a number. Each summary has the set of the numbers of all that it reaches through its calls,
//! which is all that loans need. A verdict also needs witnesses, and finds them by walking those calls.

use std::borrow::Cow;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::path::Root;
use super::summary::{Call, Callee, Fact, Kind, MAX_CHAIN, SOME_CLASS, Summary, Witness};
use crate::effects::Effects;
use crate::ir::{FuncId, GlobalId};
use crate::source::Span;

/// A set of the numbers of facts, as the words of a bit set that are not zero, each after its position.
#[derive(Clone, Default)]
pub struct FactSet(Vec<(u32, u64)>);

impl FactSet {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn insert(&mut self, number: u32) {
        let (position, bit) = (number / 64, 1 << (number % 64));
        match self.0.binary_search_by_key(&position, |word| word.0) {
            Ok(at) => self.0[at].1 |= bit,
            Err(at) => self.0.insert(at, (position, bit)),
        }
    }

    /// Tells whether any number was new.
    pub fn add_all(&mut self, other: &Self) -> bool {
        let (known, mut at, mut has_grown) = (self.0.len(), 0, false);
        for &(position, bits) in &other.0 {
            while at < known && self.0[at].0 < position {
                at += 1;
            }
            if at < known && self.0[at].0 == position {
                has_grown |= bits & !self.0[at].1 != 0;
                self.0[at].1 |= bits;
            } else {
                self.0.push((position, bits));
            }
        }
        if self.0.len() > known {
            self.0.sort_by_key(|word| word.0);
        }
        has_grown || self.0.len() > known
    }

    /// The numbers that both sets have. This is quickest if `self` is the smaller.
    #[must_use]
    pub fn common(&self, other: &Self) -> Self {
        let in_other = |position| Some(other.0[other.0.binary_search_by_key(&position, |word| word.0).ok()?].1);
        let words = self.0.iter().filter_map(|&(position, bits)| Some((position, bits & in_other(position)?)));
        Self(words.filter(|word| word.1 != 0).collect())
    }

    fn numbers(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|&(position, bits)| {
            let rest = std::iter::successors(Some(bits), |bits| Some(bits & (bits - 1)).filter(|&rest| rest != 0));
            rest.map(move |bits| position * 64 + bits.trailing_zeros())
        })
    }
}

#[derive(Default)]
pub struct Catalog {
    facts: Vec<Fact>,
    numbers: HashMap<Fact, u32>,
    /// The unjudged facts, by where their places lie.
    pub in_global: HashMap<GlobalId, FactSet>,
    pub in_objects: FactSet,
    pub anywhere: FactSet,
}

impl Catalog {
    pub fn facts<'c>(&'c self, set: &FactSet) -> impl Iterator<Item = &'c Fact> {
        set.numbers().map(|number| &self.facts[number as usize])
    }

    fn number(&mut self, fact: &Fact) -> u32 {
        if let Some(&number) = self.numbers.get(fact) {
            return number;
        }
        let number = self.facts.len() as u32;
        self.facts.push(fact.clone());
        self.numbers.insert(fact.clone(), number);
        match fact.path.root {
            _ if fact.is_judged => {}
            Root::Global(global) => self.in_global.entry(global).or_default().insert(number),
            Root::Made => self.in_objects.insert(number),
            _ => self.anywhere.insert(number),
        }
        number
    }
}

impl Effects {
    /// Gives a summary the sets of the closed facts that it has or reaches.
    pub(in crate::effects) fn number_closed_facts(&mut self, summary: &mut Summary) {
        for Call { callee, is_judged, .. } in &summary.calls {
            summary.touched.add_all(&self.summary(*callee).touched);
            if *is_judged {
                summary.judged.add_all(&self.summary(*callee).judged);
            }
        }
        for (fact, _) in summary.facts.iter().filter(|(fact, _)| fact.is_closed()) {
            if fact.is_judged || fact.kind == Kind::Settle {
                summary.judged.insert(self.catalog.number(fact));
            }
            if (fact.kind.changes() || fact.kind.reads()) && fact.path.ty() != SOME_CLASS {
                let touch = Fact { kind: fact.kind.clone(), path: fact.path.anonymous(), is_judged: false };
                summary.touched.insert(self.catalog.number(&touch));
            }
        }
    }

    /// All that a verdict on a function must look at, in the order of the function's own text.
    pub(in crate::effects) fn judged_facts(&self, function: FuncId) -> Cow<'_, [(Fact, Arc<Witness>)]> {
        let summary = &self.summaries[function];
        let mut all = self.inherited_facts(function, summary);
        if all.facts.is_empty() {
            return Cow::Borrowed(&summary.facts);
        }
        for (fact, witness) in &summary.facts {
            all.add(fact.clone(), witness.clone());
        }
        all.facts.sort_by_key(|(_, witness)| witness.span.start);
        Cow::Owned(all.facts)
    }

    /// The closed facts that a function reaches through its judged calls, each by the first chain of calls to it.
    pub(in crate::effects) fn inherited_facts(&self, function: FuncId, summary: &Summary) -> Summary {
        let (mut inherited, mut seen) = (Summary::default(), HashSet::new());
        // The calls on the way to the next callee. A table is no link in that chain.
        let mut chain: Vec<(FuncId, Span)> = Vec::new();
        let mut pending = Vec::new();
        self.push_calls(Callee::Function(function), summary, 0, &mut pending);
        while let Some((caller, call, depth)) = pending.pop() {
            if !seen.insert(call.callee) {
                continue;
            }
            chain.truncate(depth);
            if let Callee::Function(caller) = caller {
                chain.push((caller, call.span));
            }
            let reached = self.summary(call.callee);
            for (fact, witness) in reached.facts.iter().filter(|(fact, _)| fact.is_closed()) {
                inherited.add(fact.clone(), through(&chain, witness));
            }
            self.push_calls(call.callee, reached, chain.len(), &mut pending);
        }
        inherited
    }

    /// Pushes the calls that lead to a judged fact, so that the first in the text comes off first.
    fn push_calls(&self, caller: Callee, summary: &Summary, depth: usize, pending: &mut Vec<(Callee, Call, usize)>) {
        let start = pending.len();
        let calls = summary.calls.iter().filter(|call| call.is_judged && !self.summary(call.callee).judged.is_empty());
        pending.extend(calls.map(|&call| (caller, call, depth)));
        pending[start..].sort_by_key(|(_, call, _)| call.span.start);
        pending[start..].reverse();
    }
}

/// A witness as it is seen from the start of a chain of calls. Of a long chain it keeps the first call and the last few.
fn through(chain: &[(FuncId, Span)], witness: &Arc<Witness>) -> Arc<Witness> {
    let inner = chain.iter().skip(1).rev().take(MAX_CHAIN.into());
    let links = inner.chain(chain.first());
    links.fold(witness.clone(), |callee, &(function, span)| Witness::new(function, span, Some(&callee), false))
}
