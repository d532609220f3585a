//! The handles that keep an object alive, where a path does not show them.
//!
//! A path through a local handle starts afresh at [`Root::Made`], so it has forgotten that handle and those that came
//! after. One that is cut short, or that leads into a `var`, may have forgotten some too. They are found again from the
//! instructions that compute the address.

use crate::effects::summaries::analyze::Analysis;
use crate::effects::summaries::instructions::objects_in_vars;
use crate::effects::summaries::path::{Path, Paths, Root, Step};
use crate::ir::{Function, Op, Primitive, Value};
use crate::types::TypeId;

pub enum Keepers {
    /// The places of the handles.
    Known(Vec<Path>),
    /// The way led through a call, a join or a `var`.
    Any,
}

impl Analysis<'_> {
    pub fn may_forget_handles(&self, path: &Path) -> bool {
        path.root == Root::Made || path.is_lost() || self.may_leave_var(path)
    }

    /// Whether the path may go on through a handle that a `var` holds.
    pub(super) fn may_leave_var(&self, path: &Path) -> bool {
        path.is_vague() && self.types().traits(TypeId::VAR).has_links
    }

    /// The path, and the places in objects that it may lead to that way.
    pub(super) fn with_objects(&self, path: &Path) -> Paths {
        let objects = self.may_leave_var(path).then(|| objects_in_vars(self.types())).into_iter().flatten();
        objects.map(|object| Path::new(Root::Made, object).then(Step::Inside)).chain([path.clone()]).collect()
    }

    /// The handles that a loan's paths have forgotten. `users` are the instructions that have it as an operand.
    pub(super) fn keepers_of(&self, loan: Value, users: &[Value]) -> Keepers {
        let (mut paths, mut handles) = (self.paths_of(loan), Vec::new());
        let starts: Vec<_> = match self.function.insts[loan].op {
            Op::Hold => vec![loan],
            _ => users.iter().copied().filter(|user| self.pinners.contains(user)).collect(),
        };
        let is_call = |start: &&Value| matches!(self.function.insts[**start].op, Op::Call(_) | Op::Dispatch(_));
        paths.extend(starts.iter().filter(is_call).flat_map(|&call| self.places(call)));
        if !paths.iter().any(|path| self.may_forget_handles(path)) {
            return Keepers::Known(handles);
        }
        let found = starts.into_iter().try_for_each(|start| self.add_handles_before(start, &mut handles));
        found.map_or(Keepers::Any, |()| Keepers::Known(handles))
    }

    /// Goes back from an address or a block to the variable that it was found from. `None` if it cannot.
    fn add_handles_before(&self, mut address: Value, handles: &mut Vec<Path>) -> Option<()> {
        loop {
            let inst = &self.function.insts[address];
            address = match inst.op {
                Op::Slot(_) | Op::Global(_) => return Some(()),
                Op::PlaceParameter => {
                    return self.function.blocks[Function::ENTRY].parameters.contains(&address).then_some(());
                }
                Op::Deref | Op::Follow => {
                    handles.extend(self.places(inst.args[0]));
                    inst.args[0]
                }
                Op::Pin(_) => inst.args[1],
                Op::Load if inst.ty == TypeId::ADDRESS => return None,
                Op::Field { .. } | Op::Element { .. } | Op::Payload | Op::Hold => inst.args[0],
                Op::Load | Op::Unshare | Op::UnshareBox | Op::Primitive(Primitive::Find) => inst.args[0],
                _ => return None,
            };
        }
    }

    /// Whether a write may take one of the handles away.
    pub(super) fn lets_go(&self, written: &Path, keepers: &Keepers) -> bool {
        match keepers {
            Keepers::Any => written.is_vague() || self.types().traits(written.ty()).has_links,
            Keepers::Known(handles) => handles.iter().any(|handle| {
                self.aliases.covers(self.aliases.last(written), self.aliases.last(handle))
                    || self.cuts_off(written, handle)
            }),
        }
    }
}
