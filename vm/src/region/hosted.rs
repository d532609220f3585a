//! Which element may use which of the host's objects.

use abreast_compiler::effects::{Path, Root, Step};
use abreast_compiler::region::LEADING_PARAMETERS;
use hashbrown::HashMap;

use super::Run;
use crate::execute::Machine;
use crate::value::{Outcome, Value};

impl<'r> Run<'r> {
    /// Of the objects that the body uses, none may belong to two elements, or to one and to all of them as a capture.
    pub(super) fn check_host_objects_distinct(&mut self, machine: &mut Machine<'_>) -> Outcome {
        let paths: Vec<_> = self.verdicts().flat_map(|verdict| &verdict.host_objects).collect();
        let mut owners = HashMap::new();
        for position in (0..self.plan.length).take_while(|_| !paths.is_empty()) {
            for &path in &paths {
                let is_root = |range: &abreast_compiler::region::Range| {
                    path.root == Root::Parameter(LEADING_PARAMETERS + range.array.address)
                };
                let Some(range) = self.ranges().iter().position(is_root) else { continue };
                let cells = self.follow(self.element(range, position).into_iter().collect(), &path.steps[1..]);
                for identity in cells.into_iter().filter_map(Value::host_identity) {
                    if let Some(first) = owners.insert(identity, position).filter(|&first| first != position) {
                        let reason = "an element owns the host values it holds: give each element its own, or capture one from outside the loop";
                        let object = self.describe_held(path);
                        let reason = format!("elements {first} and {position} share one {object} ({reason})");
                        return Err(self.reject(machine, reason, None));
                    }
                }
            }
        }
        for check in self.verdicts().flat_map(|verdict| &verdict.captured_host_objects) {
            if self
                .locate(&check.path, None)
                .and_then(Value::host_identity)
                .is_some_and(|identity| owners.contains_key(&identity))
            {
                return Err(self.refuse(machine, true, &check.refusal));
            }
        }
        if !owners.is_empty() {
            self.admit().host_objects = Some(owners);
        }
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
}
