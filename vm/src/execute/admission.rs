//! What a parallel body must ask its statement before it does it: the things that no verdict could foresee.

#![expect(unsafe_op_in_unsafe_fn, reason = "these functions have the value layer's contract")]

use abreast_compiler::ir::watch::Usage;
use abreast_compiler::ir::{DispatchId, FuncId, Role};
use abreast_compiler::types::TypeId;

use super::{Callee, Machine, Operands};
use crate::control::{Cause, Raised};
use crate::memory::{Address, Block};
use crate::value::{Claims, Outcome, ParallelRules, Place, Sharing, cell};

/// Something that an element wants to do. `made_at` is an object's stamp, by which a body knows those that it made.
#[derive(Clone, Copy)]
pub enum Use {
    /// Go through a handle that it has found in a `var`.
    Object { block: Block, made_at: u64, writes: bool },
    /// Read or change an object of the host's.
    HostObject { identity: usize, made_at: u64, writes: bool },
    /// Make unique a leased container of this family of types.
    Lease(TypeId),
}

impl Machine<'_> {
    fn is_allowed(&self, wanted: Use) -> bool {
        self.task.as_ref().is_none_or(|task| task.statement.allows(task.position, wanted))
    }

    /// Whether the elements that this machine is in may read, or change, the object in a cell.
    #[inline]
    pub unsafe fn may_use_host_object(&self, cell: Address, writes: bool) -> bool {
        self.task.is_none()
            || self.is_allowed(Use::HostObject {
                identity: cell::identity(cell),
                made_at: Block::around(cell).made_at(),
                writes,
            })
    }

    /// Reports an access to the check for races. A race ends the run.
    pub(super) unsafe fn watch(&mut self, place: Place, usage: u64, by: Address) {
        if let (Some(task), Some(usage)) = (&self.task, Usage::from_word(usage))
            && let Some(race) = task.statement.watch(task.unit(), place, usage, by)
        {
            self.abort(Raised::new(Cause::Fatal(race)));
        }
    }

    /// Lets a body call a function value or a method of a `var`. `arguments` are the callee's first two.
    pub(super) unsafe fn admit_call(
        &mut self,
        table: DispatchId,
        function: FuncId,
        arguments: Operands<'_>,
    ) -> Outcome {
        let parameters = &self.executable.program.module.functions[function].parameters;
        let object = arguments.address(usize::from(parameters[0].role == Role::Result));
        let is_known =
            |known: &(FuncId, Option<Address>)| known.0 == function && known.1.is_none_or(|known| known == object);
        let Some(task) = self.task.as_ref().filter(|task| !self.is_silent && !task.callees.iter().any(is_known)) else {
            return Ok(());
        };
        let depends_on_object = task.statement.admit_call(self, Callee { table, function, object })?;
        /// Bounds the search, for a body that calls very many different closures.
        const MOST_REMEMBERED: usize = 16;
        if let Some(task) = &mut self.task {
            task.callees.truncate(MOST_REMEMBERED);
            task.callees.insert(0, (function, depends_on_object.then_some(object)));
        }
        Ok(())
    }
}

impl ParallelRules for Machine<'_> {
    #[inline(always)]
    fn entered_at(&self) -> u64 {
        self.task.as_ref().map_or(0, |task| task.plan.entered_at)
    }

    #[inline(always)]
    fn is_in_body(&self) -> bool {
        self.task.is_some()
    }

    #[inline]
    fn claims(&mut self) -> Option<&mut Claims> {
        self.task.as_mut().map(|task| task.claims.of(task.position))
    }

    fn owns_leased(&self, container: TypeId, is_judged: bool) -> bool {
        self.task.is_none() || (is_judged && self.is_allowed(Use::Lease(self.types.family(container))))
    }

    unsafe fn check_may_follow(&mut self, block: Block, writes: bool) -> Outcome {
        if self.task.is_none() || self.is_allowed(Use::Object { block, made_at: block.made_at(), writes }) {
            return Ok(());
        }
        let verb = if writes { "writes through" } else { "follows" };
        Err(self.fail(format!("a parallel body {verb} a handle in a var, whose object other elements may reach")))
    }

    /// Takes over a release that could decide when an object dies, if a body did not make that object. A container that
    /// holds handles counts while it is shared, since otherwise its last owner would depend on the schedule.
    #[inline]
    unsafe fn postpone_release(&mut self, block: Block, ty: TypeId) -> bool {
        let Some(task) = self.task.as_mut() else { return false };
        let is_foreign = match self.executable.shapes[ty].sharing {
            Sharing::Handle => block.made_at() < task.plan.entered_at,
            _ => self.types.traits(ty).has_links && !block.is_unique(),
        };
        // Of two releases of one block only the later matters, and the block outlives the earlier.
        if is_foreign && task.waiting.release(task.position, block, ty) {
            block.add_count(-1, self.own.store.counting());
        }
        is_foreign
    }
}
