//! What the initializers of fields may use. A reload that adds a field defines those globals first, and no others.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::{FuncId, GlobalId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Function(FuncId),
    Global(GlobalId),
    /// The field that has this initializer.
    Field(FuncId),
}

/// What each function's body, and each global's first value, names directly.
#[derive(Clone, Debug, Default)]
pub struct Needs(pub HashMap<Need, HashSet<Need>>);

impl Needs {
    pub fn globals_of(&self, initializer: FuncId) -> Vec<GlobalId> {
        let reached = self.reached(initializer, |_| true).into_iter();
        reached.filter_map(|need| if let Need::Global(global) = need { Some(global) } else { None }).collect()
    }

    /// The initializers of the fields that one names, itself or in the functions that it calls, in order.
    pub fn fields_of(&self, initializer: FuncId) -> BTreeSet<FuncId> {
        let reached = self.reached(initializer, |need| matches!(need, Need::Function(_))).into_iter();
        reached.filter_map(|need| if let Need::Field(other) = need { Some(other) } else { None }).collect()
    }

    fn reached(&self, initializer: FuncId, follows: impl Fn(Need) -> bool) -> HashSet<Need> {
        let (mut seen, mut pending) = (HashSet::new(), vec![Need::Function(initializer)]);
        while let Some(need) = pending.pop() {
            pending.extend(self.0.get(&need).into_iter().flatten().filter(|&&next| seen.insert(next) && follows(next)));
        }
        seen
    }
}
