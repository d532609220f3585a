//! What the initializers of fields may use. A reload that adds a field defines those globals first, and no others.

use hashbrown::{HashMap, HashSet};

use super::{FuncId, GlobalId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Function(FuncId),
    Global(GlobalId),
}

/// What each function's body, and each global's first value, names directly.
#[derive(Clone, Debug, Default)]
pub struct Needs(pub HashMap<Need, HashSet<Need>>);

impl Needs {
    pub fn globals_of(&self, initializer: FuncId) -> Vec<GlobalId> {
        let (mut seen, mut pending) = (HashSet::new(), vec![Need::Function(initializer)]);
        while let Some(need) = pending.pop() {
            pending.extend(self.0.get(&need).into_iter().flatten().filter(|&&next| seen.insert(next)));
        }
        seen.into_iter().filter_map(|need| if let Need::Global(global) = need { Some(global) } else { None }).collect()
    }
}
