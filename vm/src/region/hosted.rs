//! Which element may use which of the host's objects.

use abreast_compiler::effects::{Path, Root, Step};
use abreast_compiler::region::LEADING_PARAMETERS;
use hashbrown::HashMap;

use super::Run;
use crate::control::error::Outcome;
use crate::execute::machine::Machine;
use crate::host::identity;
use crate::memory::{Address, Block};

impl Machine<'_> {
    /// Of the objects that the body uses, none may belong to two elements, or to one and to all of them as a capture.
    pub(super) fn check_host_objects_distinct(&mut self, run: &mut Run<'_>) -> Outcome {
        let paths: Vec<_> = run.verdicts().flat_map(|verdict| &verdict.host_objects).collect();
        let mut owners = HashMap::new();
        for position in (0..run.length).take_while(|_| !paths.is_empty()) {
            for &path in &paths {
                let is_root = |range: &abreast_compiler::region::Range| {
                    path.root == Root::Parameter(LEADING_PARAMETERS + range.array.address)
                };
                let Some(array) = run.ranges().iter().position(is_root).map(|range| run.arrays[range]) else {
                    continue;
                };
                let Some(ty) = self.types.element_of(array.ty) else { continue };
                let element = array.address.block().element(position, self.types.size(ty)).typed(ty);
                for cell in self.follow(run, vec![element], &path.steps[1..]) {
                    if let Some(first) =
                        owners.insert(identity(cell.address), position).filter(|&first| first != position)
                    {
                        let reason = "an element owns the host values it holds: give each element its own, or capture one from outside the loop";
                        let object = self.describe_held(path);
                        return Err(self.reject(
                            run,
                            format_args!("elements {first} and {position} share one {object} ({reason})"),
                        ));
                    }
                }
            }
        }
        for check in run.verdicts().flat_map(|verdict| &verdict.captured_host_objects) {
            if self.locate(run, &check.path, None).is_some_and(|cell| owners.contains_key(&identity(cell.address))) {
                return Err(self.refuse(Some(run), &check.refusal));
            }
        }
        run.admitted.host_objects = (!owners.is_empty()).then_some(owners);
        Ok(())
    }

    /// The class of the object that a path from a range leads to, and the element's field that it lies in.
    fn describe_held(&self, path: &Path) -> String {
        let fields = path.steps.iter().filter_map(|step| match *step {
            Step::Field { owner, offset, .. } => Some((owner, offset)),
            _ => None,
        });
        let fields: Vec<_> = fields.collect();
        let Some((&(class, _), way)) = fields.split_last() else { return String::new() };
        let field = way.first().and_then(|&(owner, offset)| {
            let classes = self
                .types
                .objects_under(self.types.class_of(owner)?)
                .into_iter()
                .filter_map(|ty| self.types.class_of(ty));
            classes.flat_map(|class| &self.types.classes[class].fields).find(|field| field.offset == offset)
        });
        format!(
            "'{}'{}",
            self.types.name(class),
            field.map(|field| format!(" in field '{}'", field.name)).unwrap_or_default()
        )
    }

    /// Whether the elements that this machine is in may read, or change, the object in a cell.
    pub fn may_use_host_object(&self, cell: Address, is_written: bool) -> bool {
        self.runs().all(|(run, position)| {
            match run.admitted.host_objects.as_ref().and_then(|owners| owners.get(&identity(cell))) {
                Some(&owner) => owner == position,
                None => !is_written || Block::around(cell).made_at() >= run.entered_at,
            }
        })
    }
}
