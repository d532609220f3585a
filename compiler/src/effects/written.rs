//! Which bytes of a flat parameter, or of each element of an array of flat values, a call may write.

use std::ops::Range;

use hashbrown::HashSet;

use super::summaries::summary::{Callee, Fact, Kind};
use super::{Effects, Root, Step};
use crate::ir::FuncId;
use crate::types::Types;

impl Effects {
    /// The ranges may overlap. `None` stands for all of the value.
    pub fn written_bytes(&self, types: &Types, function: FuncId, parameter: usize) -> Option<Vec<Range<u32>>> {
        if self.may_write_anywhere(function) {
            return None;
        }
        let facts = self.summaries[function].facts.iter().map(|(fact, _)| fact);
        let writes = facts.filter(|fact| fact.kind.writes() && fact.path.root == Root::Parameter(parameter));
        writes.map(|fact| field_of(types, &fact.path.steps)).collect()
    }

    /// Whether a call may write a place that its summary cannot name, or run code that is not known.
    fn may_write_anywhere(&self, function: FuncId) -> bool {
        let is_unknown =
            |fact: &Fact| matches!(fact.kind, Kind::Call(_)) || (fact.kind.writes() && fact.path.root == Root::Unknown);
        let mut pending = vec![Callee::Function(function)];
        let mut seen = HashSet::<Callee>::from_iter(pending.iter().copied());
        while let Some(summary) = pending.pop().map(|callee| self.summary(callee)) {
            if summary.facts.iter().any(|(fact, _)| is_unknown(fact)) {
                return true;
            }
            pending.extend(summary.calls.iter().map(|call| call.callee).filter(|&callee| seen.insert(callee)));
        }
        false
    }
}

/// The innermost field that a path leads into, as bytes of the value or of the element that it lies in.
fn field_of(types: &Types, steps: &[Step]) -> Option<Range<u32>> {
    let inside = if let [Step::Index(..), rest @ ..] = steps { rest } else { steps };
    let mut field = None;
    for step in inside {
        let &Step::Field { offset, ty, .. } = step else { break };
        let start = field.map_or(0, |outer: Range<u32>| outer.start) + offset;
        field = Some(start..start + types.size(ty));
    }
    field
}
