//! Facts that imply each other, and the set of those that hold.

use std::hash::Hash;

use hashbrown::{HashMap, HashSet};

pub struct Implications<F> {
    holding: HashSet<F>,
    /// What follows from each fact that is not known to hold yet.
    waiting: HashMap<F, Vec<F>>,
}

impl<F: Copy + Eq + Hash> Implications<F> {
    pub fn new() -> Self {
        Self { holding: HashSet::new(), waiting: HashMap::new() }
    }

    /// Says that `fact` holds if `cause` does, or in any case.
    pub fn add(&mut self, cause: Option<F>, fact: F) {
        if let Some(cause) = cause.filter(|cause| !self.holding.contains(cause)) {
            return self.waiting.entry(cause).or_default().push(fact);
        }
        let mut pending = vec![fact];
        while let Some(fact) = pending.pop() {
            if self.holding.insert(fact) {
                pending.extend(self.waiting.remove(&fact).unwrap_or_default());
            }
        }
    }

    pub fn holds(&self, fact: F) -> bool {
        self.holding.contains(&fact)
    }

    pub fn holding(&self) -> impl Iterator<Item = F> {
        self.holding.iter().copied()
    }
}
