//! Where the handles and captured references that a function stores may lead.
//!
//! Order is ignored: a place may hold anything that the function ever puts there. Copying, passing or boxing a handle
//! keeps its origin, so following one gives the place that the original leads to.

use hashbrown::HashMap;

use super::path::{Path, Paths, Root, Step};
use super::summary::{Origin, push_new};
use crate::types::{TypeId, Types};

#[derive(Default)]
pub struct Contents {
    stored: HashMap<(Root, TypeId), Vec<(Path, Origin)>>,
    /// The keys of `stored`, in the order of their first use.
    roots: Vec<(Root, TypeId)>,
    /// The parameter at which the function constructs its result, where nothing was before.
    pub result: Option<Root>,
    /// Counts what has been stored.
    pub version: usize,
}

/// How a place that was stored to bears on one that is read.
enum Relation<'p> {
    Apart,
    /// It holds the other, this far inside.
    Holds(&'p [Step]),
    Unclear,
}

fn relate<'p>(stored: &Path, read: &'p Path) -> Relation<'p> {
    for (at, step) in stored.steps.iter().enumerate() {
        match read.steps.get(at) {
            Some(Step::Inside) => return Relation::Unclear,
            _ if *step == Step::Inside => return Relation::Unclear,
            Some(other) if step.may_match(*other) => {}
            _ => return Relation::Apart,
        }
    }
    Relation::Holds(&read.steps[stored.steps.len()..])
}

fn key(path: &Path) -> (Root, TypeId) {
    (path.root, if path.root == Root::Made { path.root_type } else { TypeId::VOID })
}

impl Contents {
    pub fn store(&mut self, to: &Path, origin: Origin) {
        // What a global holds is foreign whatever is stored there.
        if matches!(to.root, Root::Global(_) | Root::Unknown) {
            return;
        }
        let known = self.stored.entry(key(to)).or_insert_with_key(|key| {
            self.roots.push(*key);
            Vec::new()
        });
        let before = known.len();
        push_new(known, (to.clone(), origin));
        self.version += known.len() - before;
    }

    pub fn all(&self) -> impl Iterator<Item = &(Path, Origin)> {
        self.roots.iter().flat_map(|root| &self.stored[root])
    }

    /// Whether only the function itself can have put anything at the root.
    pub fn is_own(&self, root: Root) -> bool {
        matches!(root, Root::Slot(_) | Root::Made) || Some(root) == self.result
    }

    /// The places that the handle at `path` may be a copy of, itself included, and the places that it is known to lead to.
    pub fn trace(&self, path: &Path) -> (Vec<Path>, Vec<Path>) {
        let (mut copies, mut targets) = (vec![path.clone()], Vec::new());
        let mut next = 0;
        while let Some(read) = copies.get(next).cloned() {
            next += 1;
            for (stored, origin) in self.stored.get(&key(&read)).into_iter().flatten() {
                match (relate(stored, &read), origin) {
                    (Relation::Apart, _) => {}
                    (Relation::Holds(rest), Origin::Copy(from)) => {
                        push_new(&mut copies, rest.iter().fold(from.clone(), |at, &step| at.then(step)))
                    }
                    (Relation::Unclear, Origin::Copy(from)) => push_new(&mut copies, from.then(Step::Inside)),
                    (relation, Origin::Address(target)) => {
                        push_new(&mut targets, target.clone());
                        // Vague steps may have gone through this handle, and on to another.
                        if !matches!(relation, Relation::Holds([])) {
                            push_new(&mut copies, target.then(Step::Inside));
                        }
                    }
                }
            }
        }
        (copies, targets)
    }

    /// The places one step further, seen through whatever handle the step crosses.
    pub fn step(&self, types: &Types, from: &[Path], step: Step) -> Paths {
        if !step.crosses() {
            return from.iter().map(|path| path.then(step)).collect();
        }
        let mut found = Vec::new();
        for path in from {
            let (copies, targets) = self.trace(path);
            for copy in copies {
                push_new(
                    &mut found,
                    if self.is_own(copy.root) { Path::new(Root::Made, step.ty()) } else { copy.then(step) },
                );
            }
            // Only a `shared_ptr` says what kind of object it leads to.
            let is_typed = matches!(step, Step::Deref(ty) if !types.is_handle(ty));
            targets
                .into_iter()
                .filter(|target| !is_typed || target.ty() == step.ty())
                .for_each(|target| push_new(&mut found, target));
        }
        found.into()
    }

    /// What the value at `path` may be a copy of, in terms that outlast the function.
    pub fn sources(&self, path: &Path) -> Vec<Path> {
        let mut sources: Vec<_> = self.trace(path).0.into_iter().filter(|copy| !self.is_own(copy.root)).collect();
        let inside = self.trace(&path.then(Step::Inside)).0.into_iter().filter(|copy| !self.is_own(copy.root));
        for source in inside.collect::<Vec<_>>() {
            if !sources.iter().any(|whole| whole.then(Step::Inside) == source) {
                sources.push(source);
            }
        }
        sources
    }
}
