//! An index of the types that a `var` can hold by the names of their members, so that a call of a method on a `var`
//! need not ask every class whether it has one.

use hashbrown::HashMap;

use crate::check::Checker;
use crate::types::{Type, TypeId};

/// Each type stands with its position, which keeps the tables in the order in which the types were found.
#[derive(Default)]
pub struct Responders {
    /// The script's own classes, under the name of each member that they declare or inherit.
    by_member: HashMap<String, Vec<(usize, TypeId)>>,
    /// The types that get their methods from the language, the library or the host.
    others: Vec<(usize, TypeId)>,
}

impl Responders {
    /// The types that may have a method of this name.
    pub fn for_method(&self, name: &str) -> Vec<TypeId> {
        let mut found: Vec<_> = self.by_member.get(name).into_iter().flatten().chain(&self.others).collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|&(_, ty)| ty).collect()
    }
}

impl Checker<'_> {
    pub(super) fn responders(&mut self, types: &[TypeId]) -> Responders {
        let mut responders = Responders::default();
        for (position, &ty) in types.iter().enumerate() {
            let class = match self.out.types[ty] {
                Type::Object(class) => class,
                // A call goes to the object inside, which is among the types too.
                Type::Boxed(_) | Type::Shared(_) => continue,
                _ => {
                    responders.others.push((position, ty));
                    continue;
                }
            };
            self.complete(class);
            if !self.out.types.lineage(class).all(|level| self.is_own_class(level)) {
                responders.others.push((position, ty));
                continue;
            }
            for level in self.out.types.lineage(class) {
                for name in self.names.names_in(self.classes[level].scope) {
                    responders.by_member.entry_ref(name as &str).or_default().push((position, ty));
                }
            }
        }
        responders
    }
}
