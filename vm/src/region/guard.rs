//! What can only be judged while an element runs: a callee that was not known on entry, a handle inside a `var`, a
//! lease, and an object of the host's.

use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::effects::{RECEIVER, Root};
use abreast_compiler::ir::DispatchKind;
use abreast_compiler::types::TypeId;

use super::Run;
use crate::execute::{Callee, Machine, Statement, Use};
use crate::memory::Block;
use crate::value::{Outcome, Typed, object_of};

impl Statement for Run<'_> {
    fn is_overtaken(&self, unit: u64) -> bool {
        std::iter::successors(Some((self, unit, 0)), |(run, ..)| run.outer)
            .any(|(run, unit, _)| unit >= run.limit.load(Relaxed))
    }

    fn allows(&self, position: u64, wanted: Use) -> bool {
        self.lineage(position).all(|(run, position)| run.allows_here(position, wanted))
    }

    unsafe fn admit_call(&self, machine: &mut Machine<'_>, callee: Callee) -> Outcome<bool> {
        let mut depends_on_object = false;
        for (run, _) in self.lineage(0) {
            // SAFETY: the caller vouches for the object.
            depends_on_object |= unsafe { run.admit_call_here(machine, callee) }?;
        }
        Ok(depends_on_object)
    }

    fn count_on_lanes(&self, elements: u64, inner_rounds: u64) {
        self.state().count_on_lanes(elements, inner_rounds);
    }
}

impl Run<'_> {
    fn allows_here(&self, position: u64, wanted: Use) -> bool {
        let admitted = &self.admitted;
        match wanted {
            Use::Object { block, made_at, writes } => {
                let is_own = made_at >= self.plan.entered_at
                    || admitted.objects.as_ref().and_then(|objects| objects.get(&block)) == Some(&position);
                is_own || (!writes && admitted.readable.contains(&block))
            }
            Use::HostObject { identity, made_at, writes } => {
                match admitted.host_objects.as_ref().and_then(|owners| owners.get(&identity)) {
                    Some(&owner) => owner == position,
                    None => !writes || made_at >= self.plan.entered_at,
                }
            }
            Use::Lease(family) => !self.verdict.may_lease_shared(family) && admitted.readable.is_empty(),
        }
    }

    /// # Safety
    /// As for [`Statement::admit_call`].
    unsafe fn admit_call_here(&self, machine: &mut Machine<'_>, callee: Callee) -> Outcome<bool> {
        let Callee { table, function, object } = callee;
        let context = self.executable().program.effects();
        let is_callable = context.module.dispatches[table].kind == DispatchKind::Callable;
        // SAFETY: a function value's object lies in a block.
        let is_made = is_callable
            && unsafe { Block::around(object).made_at() } >= self.plan.entered_at
            && self.verdicts().any(|verdict| verdict.resolved.contains(&function));
        let is_judged =
            is_made || self.admitted.callees.iter().any(|callee| (callee.0, callee.1) == (object, function));
        // Its verdict covered the handles that it was known to get, and no others.
        let may_get_others =
            self.verdicts().any(|verdict| verdict.strict.contains(&table)) && context.follows_arguments(function);
        if is_judged && !may_get_others {
            return Ok(true);
        }
        let verdict = self.state().verdict_on(function, || context.judge_when_called(self.id, function));
        if let Some(refusal) = &verdict.refusal {
            return Err(self.refuse(machine, false, refusal));
        }
        // SAFETY: the callee's object lasts while it is checked, and a path from it gives each field its type.
        let receiver = Some(unsafe {
            self.view(if is_callable { object_of(Block::around(object)) } else { object.typed(TypeId::VOID) })
        });
        self.check_reads(machine, &verdict, receiver, false)?;
        self.check_captured_objects(machine, &verdict, receiver, false)?;
        let mut checks = verdict.checks.iter().chain(&verdict.objects).chain(&verdict.references);
        Ok(checks.any(|check| check.path.root == Root::Parameter(RECEIVER)))
    }
}
