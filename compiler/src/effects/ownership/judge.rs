//! Judging a callee that becomes known only at run time, with the same rule and summaries as the rest of its body.

use super::admit::Admission;
use super::refusal;
use super::verdict::Verdict;
use crate::effects::summaries::calls::{Actual, receiver_of, substitute};
use crate::effects::summaries::contents::Contents;
use crate::effects::summaries::path::{Path, Paths, Root};
use crate::effects::summaries::summary::{Fact, Kind, Pending};
use crate::effects::{Context, Effects};
use crate::ir::{DispatchId, DispatchKind, FuncId};
use crate::region::RegionId;

/// In the verdict on a callee that is judged when called, the parameter that stands for its object.
pub const RECEIVER: usize = usize::MAX;

impl Effects {
    /// Whether some method in a table for `var`s writes its object. Such a method has a result, then that object.
    pub(in crate::effects) fn writes_receiver(&self, table: DispatchId) -> bool {
        self.merged[table].facts.iter().any(|(fact, _)| fact.kind.changes() && fact.path.root == Root::Parameter(1))
    }
}

impl Context<'_> {
    /// What it adds to a region's verdict that the captured function value or `var` at `path` calls `function`.
    pub fn judge_on_entry(self, region: RegionId, (path, pending): &(Path, Pending), function: FuncId) -> Verdict {
        let mut actuals = self.no_actuals(function);
        actuals[receiver_of(self.module, function)].places.push(path.clone());
        pending.arguments.iter().for_each(|(at, source)| actuals[*at].places.push(source.clone()));
        let is_dynamic = self.module.dispatches[pending.table].kind == DispatchKind::Dynamic;
        let receiver = Root::Parameter(receiver_of(self.module, function));
        // The call itself has accounted for what the callee does to its arguments.
        self.judge(region, function, &actuals, |fact| {
            fact.path.crosses()
                || !matches!(fact.path.root, Root::Parameter(_))
                || (is_dynamic && fact.path.root == receiver)
                || matches!(fact.kind, Kind::Call(_))
        })
    }

    /// The verdict on a function that an element is about to call, of whose arguments nothing is known.
    pub fn judge_when_called(self, region: RegionId, function: FuncId) -> Verdict {
        let mut actuals =
            vec![Actual::from(Paths::from([Path::anywhere()])); self.module.functions[function].parameters.len()];
        let receiver = receiver_of(self.module, function);
        actuals[receiver].places = [Path::new(Root::Parameter(RECEIVER), crate::types::TypeId::VAR)].into();
        let mut verdict = self.judge(region, function, &actuals, |fact| {
            fact.path.crosses() || !matches!(fact.path.root, Root::Parameter(_)) || matches!(fact.kind, Kind::Call(_))
        });
        // Its calls are judged when they are made as well, and it has no stream to draw from.
        let passes_handles =
            !verdict.strict.is_empty() || verdict.calls.iter().any(|call| !call.1.arguments.is_empty());
        if verdict.refusal.is_none() && (passes_handles || !verdict.generators.is_empty()) {
            verdict.refusal = Some(refusal::unknown_callee(self.module.functions[function].span, passes_handles));
        }
        verdict
    }

    /// Whether a function follows a handle that it is given, other than its object's.
    pub fn follows_arguments(self, function: FuncId) -> bool {
        let receiver = receiver_of(self.module, function);
        let mut facts = self.effects.summaries[function].facts.iter();
        facts.any(|(fact, _)| {
            fact.is_judged && fact.path.crosses() && matches!(fact.path.root, Root::Parameter(at) if at != receiver)
        })
    }

    fn no_actuals(self, function: FuncId) -> Vec<Actual> {
        vec![Actual::from(Paths::new()); self.module.functions[function].parameters.len()]
    }

    fn judge(self, region: RegionId, function: FuncId, actuals: &[Actual], counts: impl Fn(&Fact) -> bool) -> Verdict {
        let mut admission = Admission::new(self, &self.module.regions[region]);
        let contents = Contents::default();
        let substitute = |path: &Path| substitute(&self.module.types, &contents, path, actuals);
        for (fact, witness) in self.effects.judged_facts(function).iter().filter(|(fact, _)| counts(fact)) {
            let kind = match &fact.kind {
                Kind::Call(Pending { table, arguments }) => {
                    let arguments =
                        arguments.iter().flat_map(|(at, path)| substitute(path).into_iter().map(|path| (*at, path)));
                    Kind::Call(Pending { table: *table, arguments: arguments.collect() })
                }
                kind => kind.clone(),
            };
            for path in substitute(&fact.path) {
                admission.fact(&Fact { kind: kind.clone(), path, is_judged: fact.is_judged }, witness);
            }
        }
        admission.finish()
    }
}
