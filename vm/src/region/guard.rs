//! What can only be judged while an element runs: a callee that was not known on entry, a handle inside a `var`, a
//! lease, and an object of the host's.

use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::effects::{RECEIVER, Root};
use abreast_compiler::ir::DispatchKind;
use abreast_compiler::ir::watch::Usage;
use abreast_compiler::types::TypeId;

use super::Run;
use crate::execute::{Callee, Machine, Statement, Use};
use crate::memory::{Address, Block};
use crate::value::{Outcome, Place, Typed, object_of};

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

    fn entry_at(&self, range: usize, position: u64) -> u64 {
        self.entry(range, position)
    }

    unsafe fn watch(&self, unit: u64, place: Place, usage: Usage, by: Address) -> Option<String> {
        let mut runs = std::iter::successors(Some((self, unit, 0)), |(run, ..)| run.outer);
        // SAFETY: the caller vouches for the place.
        runs.find_map(|(run, unit, _)| unsafe { run.watch_here(unit, place, usage, by) })
    }

    fn count_on_lanes(&self, elements: u64, inner_rounds: u64) {
        self.state().count_on_lanes(elements, inner_rounds);
    }
}

impl Run<'_> {
    fn allows_here(&self, position: u64, wanted: Use) -> bool {
        let admitted = self.admitted.as_deref();
        let readable = admitted.map_or(&[][..], |admitted| &admitted.readable);
        match wanted {
            Use::Object { block, made_at, writes } => {
                let objects = admitted.and_then(|admitted| admitted.objects.as_ref());
                let is_own = made_at >= self.plan.entered_at
                    || objects.is_some_and(|objects| objects.is_held_at(position, block));
                is_own || (!writes && readable.contains(&block))
            }
            Use::HostObject { identity, made_at, writes } => {
                match admitted.and_then(|admitted| admitted.host_objects.as_ref()?.get(&identity)) {
                    Some(&owner) => owner == position,
                    None => !writes || made_at >= self.plan.entered_at,
                }
            }
            Use::Lease(family) => !self.verdict.may_lease_shared(family) && readable.is_empty(),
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
        let is_judged = is_made || self.callees().iter().any(|callee| (callee.0, callee.1) == (object, function));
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
        if let Some(objects) = self.admitted.as_ref().and_then(|admitted| admitted.objects.as_ref()) {
            self.check_captured_objects(machine, objects, &verdict, receiver, false)?;
        }
        let mut checks = verdict.checks.iter().chain(&verdict.objects).chain(&verdict.references);
        Ok(checks.any(|check| check.path.root == Root::Parameter(RECEIVER)))
    }
}
