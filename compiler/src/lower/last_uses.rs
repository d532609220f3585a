//! In a coroutine, a plain local ends after the last statement that names it.
//!
//! Each `yield` lists the locals that are alive, and has code to drop them. So a long script of steps, each with a local
//! of its own, would otherwise cost the square of its length. Nothing can tell when a value with no destructor and no
//! handle is dropped.

use hashbrown::{HashMap, HashSet};

use super::Lowerer;
use super::cleanup::dies_unseen;
use super::region::Name;
use super::top_level::locals_in;
use crate::ir::Op;
use crate::typed::visit::Node;
use crate::typed::{LocalId, Stmt};
use crate::types::Passing;

impl<'p> Lowerer<'p> {
    pub(super) fn coroutine_statements(&mut self, statements: &'p [Stmt]) {
        let (depth, mut endings) = (self.depth(), self.endings(statements).into_iter().peekable());
        // The slots of the locals that have ended, but lie below one that has not.
        let mut ended = HashSet::new();
        for (at, statement) in statements.iter().enumerate() {
            self.statement(statement);
            while let Some((_, local)) = endings.next_if(|ending| ending.0 == at) {
                let address = self.variable(Name::Local(local)).place.address;
                self.end_early(address, depth);
                if let Op::Slot(slot) = self.state.function.insts[address].op {
                    ended.insert(slot);
                }
            }
            while let Some(top) = self.state.last_slot.filter(|top| ended.remove(top)) {
                self.state.last_slot = self.state.function.slots[top].below;
            }
        }
    }

    /// The locals of the statements that can end early, each after the position of its last use, in that order.
    fn endings(&self, statements: &[Stmt]) -> Vec<(usize, LocalId)> {
        let (mut last_uses, mut referred_to) = (HashMap::new(), HashSet::new());
        for (at, statement) in statements.iter().enumerate() {
            let declared = if let Stmt::Let(local, _) = statement { Some(*local) } else { None };
            let binds_reference = declared.is_some_and(|local| self.local(local).passing != Passing::Value);
            locals_in(Node::Stmt(statement), |local| {
                last_uses.entry(local).and_modify(|last| *last = at);
                if binds_reference {
                    referred_to.insert(local);
                }
            });
            if let Some(local) = declared.filter(|&local| self.is_plain(local)) {
                last_uses.insert(local, at);
            }
        }
        let ends_early = |&(local, at): &(LocalId, usize)| at + 1 < statements.len() && !referred_to.contains(&local);
        let mut endings: Vec<_> = last_uses.into_iter().filter(ends_early).map(|(local, at)| (at, local)).collect();
        endings.sort_unstable();
        endings
    }

    fn is_plain(&self, id: LocalId) -> bool {
        let local = self.local(id);
        local.passing == Passing::Value && !local.is_captured && dies_unseen(self.types(), local.ty)
    }
}
