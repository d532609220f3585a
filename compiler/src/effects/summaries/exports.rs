//! What a function's summary tells its callers, and what it forbids them in a parallel body.

use std::sync::Arc;

use super::analyze::Analysis;
use super::contents::add_flow;
use super::path::{Key, Path, Root, Step};
use super::summary::{Fact, Kind, Origin, Witness};
use crate::effects::ownership::refusal;
use crate::ir::Purpose;
use crate::types::Type;

impl Analysis<'_> {
    pub(super) fn forbid(&mut self, fact: &Fact, witness: &Arc<Witness>) {
        if let Some(refusal) = self.forbidden(fact, witness) {
            let refused = Fact { kind: Kind::Refused(Arc::new(refusal)), path: Path::anywhere(), is_judged: true };
            self.found.summary.add(refused, witness.clone());
        }
    }

    pub(super) fn forbid_inherited(&mut self) {
        if matches!(self.function.purpose, Purpose::Destructor(_) | Purpose::Observer) {
            for (fact, witness) in self.context.effects.inherited_facts(self.id, &self.found.summary).facts {
                self.forbid(&fact, &witness);
            }
        }
    }

    /// What a destructor, or a callback that only observes, may not do in a parallel body although other code may.
    fn forbidden(&self, fact: &Fact, witness: &Witness) -> Option<refusal::Refusal> {
        let is_outside = fact.path.crosses() || matches!(fact.path.root, Root::Global(_));
        match (&self.function.purpose, &fact.kind) {
            _ if !fact.is_judged || !is_outside => None,
            (Purpose::Destructor(_) | Purpose::Observer, Kind::Draw) => {
                Some(refusal::draws_where_it_may_not(self.context, witness))
            }
            (Purpose::Observer, kind)
                if kind.writes() && fact.path.steps.iter().any(|step| matches!(step, Step::Deref(_))) =>
            {
                Some(refusal::observer_writes(self.context, witness))
            }
            _ => None,
        }
    }

    /// A path as callers see it. Which element of plain data it names is of no use to them.
    pub(super) fn exported(&self, mut path: Path) -> Path {
        for step in &mut path.steps {
            if let Step::Index(key, ty) = step
                && !self.types().traits(*ty).is_counted
            {
                *key = Key::Any;
            }
        }
        path
    }

    pub(super) fn export_flows(&mut self) {
        for (to, origin) in self.contents.all().filter(|flow| !matches!(flow.0.root, Root::Slot(_))) {
            let (Origin::Copy(from) | Origin::Address(from)) = origin;
            let (types, flows) = (&self.context.module.types, &mut self.found.summary.flows);
            if !matches!(from.root, Root::Slot(_)) {
                add_flow(flows, (to.clone(), origin.clone()));
                continue;
            }
            // A local is gone after the call, so what it held stands in for it.
            let is_handle = |path: &Path| types.is_handle(path.ty()) || matches!(types[path.ty()], Type::Weak(_));
            let (to, from) = match is_handle(from) {
                true => (to.clone(), from.clone()),
                // Nothing lies inside a handle.
                false if is_handle(to) => (to.clone(), from.then(Step::Inside)),
                false => (to.then(Step::Inside), from.then(Step::Inside)),
            };
            let (copies, targets) = self.contents.trace_locals(&from);
            let origins = copies
                .into_iter()
                .map(|path| (path.root, Origin::Copy(path)))
                .chain(targets.into_iter().map(|path| (path.root, Origin::Address(path))));
            for (_, origin) in origins.filter(|(root, _)| !matches!(root, Root::Slot(_))) {
                add_flow(flows, (to.clone(), origin));
            }
        }
    }
}
