//! What can only be judged while an element runs: a callee that was not known on entry, a handle inside a `var`, and the
//! death of an object that the body did not make.

use abreast_compiler::effects::{RECEIVER, Root};
use abreast_compiler::ir::{DispatchId, DispatchKind, FuncId, Role};
use abreast_compiler::types::TypeId;

use super::Run;
use crate::control::error::Outcome;
use crate::execute::executable::Sharing;
use crate::execute::machine::Machine;
use crate::execute::operations::Operands;
use crate::memory::{Address, Block};
use crate::value::object_of;

impl<'m> Machine<'m> {
    /// The run that this machine has a task of and those around it, each with the position that it is at.
    pub(super) fn runs(&self) -> impl Iterator<Item = (&'m Run<'m>, u64)> + use<'m> {
        let first = self.task.as_ref().map(|task| task.whereabouts());
        std::iter::successors(first, |(run, ..)| run.outer).map(|(run, _, position)| (run, position))
    }

    /// Whether each container of this type that the running body leases is its element's own.
    pub fn leases_only_its_own(&self, container: TypeId) -> bool {
        let family = self.types.family(container);
        self.runs().all(|(run, _)| !run.verdict.may_lease_shared(family) && run.admitted.readable.is_empty())
    }

    /// Lets a body call a function value or a method of a `var`. `arguments` are the callee's first two.
    pub fn admit_call(&mut self, table: DispatchId, function: FuncId, arguments: Operands<'_>) -> Outcome {
        let parameters = &self.executable.program.module.functions[function].parameters;
        let object = arguments.address(usize::from(parameters[0].role == Role::Result));
        let is_known =
            |known: &(FuncId, Option<Address>)| known.0 == function && known.1.is_none_or(|known| known == object);
        if self.is_silent || self.task.as_ref().is_none_or(|task| task.callees.iter().any(is_known)) {
            return Ok(());
        }
        let mut depends_on_object = false;
        for (run, _) in self.runs() {
            depends_on_object |= self.admit_call_in(run, table, function, object)?;
        }
        /// Bounds the search, for a body that calls very many different closures.
        const MOST_REMEMBERED: usize = 16;
        if let Some(task) = &mut self.task {
            task.callees.truncate(MOST_REMEMBERED);
            task.callees.insert(0, (function, depends_on_object.then_some(object)));
        }
        Ok(())
    }

    /// Tells whether the answer might be another for another object.
    fn admit_call_in(&mut self, run: &Run<'_>, table: DispatchId, function: FuncId, object: Address) -> Outcome<bool> {
        let context = self.executable.program.effects();
        let is_callable = context.module.dispatches[table].kind == DispatchKind::Callable;
        let is_made = is_callable
            && Block::around(object).made_at() >= run.entered_at
            && run.verdicts().any(|verdict| verdict.resolved.contains(&function));
        let is_judged = is_made || run.admitted.callees.iter().any(|callee| (callee.0, callee.1) == (object, function));
        // Its verdict covered the handles that it was known to get, and no others.
        let may_get_others =
            run.verdicts().any(|verdict| verdict.strict.contains(&table)) && context.follows_arguments(function);
        if is_judged && !may_get_others {
            return Ok(true);
        }
        let verdict = self.shared.regions[run.id].verdict_on(function, || context.judge_when_called(run.id, function));
        if let Some(refusal) = &verdict.refusal {
            return Err(self.refuse(None, refusal));
        }
        let receiver = Some(if is_callable { object_of(Block::around(object)) } else { object.typed(TypeId::VOID) });
        self.check_reads(run, &verdict, receiver, false)?;
        self.check_captured_objects(run, &verdict, receiver, false)?;
        let mut checks = verdict.checks.iter().chain(&verdict.objects).chain(&verdict.references);
        Ok(checks.any(|check| check.path.root == Root::Parameter(RECEIVER)))
    }

    /// Lets a body go through a handle that it found in a `var`.
    pub fn check_may_follow(&mut self, object: Block, writes: bool) -> Outcome {
        let is_allowed = |(run, position): (&Run<'_>, u64)| {
            let is_own = object.made_at() >= run.entered_at
                || run.admitted.objects.as_ref().and_then(|objects| objects.get(&object)) == Some(&position);
            is_own || (!writes && run.admitted.readable.contains(&object))
        };
        if self.runs().all(is_allowed) {
            return Ok(());
        }
        let verb = if writes { "writes through" } else { "follows" };
        Err(self.fail(format!("a parallel body {verb} a handle in a var, whose object other elements may reach")))
    }

    /// Takes over a release that could decide when an object dies, if a body did not make that object. A container that
    /// holds handles counts while it is shared, since otherwise its last owner would depend on the schedule.
    #[inline]
    pub fn postpone_release(&mut self, block: Block, ty: TypeId) -> bool {
        let Some(task) = self.task.as_mut().filter(|_| self.executable.deaths_are_visible) else { return false };
        let is_foreign = match self.executable.shapes[ty].sharing {
            Sharing::Handle => block.made_at() < task.entered_at(),
            _ => self.types.traits(ty).has_links && !block.is_unique(),
        };
        // Of two releases of one block only the later matters, and the block outlives the earlier.
        if is_foreign && task.postpone(block, ty) {
            block.add_count(-1, self.counting);
        }
        is_foreign
    }
}
