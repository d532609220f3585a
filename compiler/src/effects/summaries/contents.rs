//! Where the handles and captured references that a function stores may lead.
//!
//! Order is ignored: a place may hold anything that the function ever puts there. Copying, passing or boxing a handle
//! keeps its origin, so following one gives the place that the original leads to.

use std::cell::RefCell;

use hashbrown::{HashMap, HashSet};

use super::path::{Path, Paths, Root, Step};
use super::summary::{Origin, push_new};
use crate::types::{TypeId, Types};

/// A place, and where what is stored there may come from.
pub type Flow = (Path, Origin);

/// A root, with the class if it stands for the objects that the function made.
type Holder = (Root, TypeId);

#[derive(Default)]
pub struct Contents {
    stored: HashMap<Holder, Vec<Flow>>,
    /// The keys of `stored`, in the order of their first use.
    holders: Vec<Holder>,
    /// The parameter at which the function constructs its result, where nothing was before.
    pub result: Option<Root>,
    /// The function is no part of any parallel body, so it does not matter which global a handle comes from.
    pub is_top_level: bool,
    /// Those whose contents have been asked for in this pass.
    consulted: RefCell<HashSet<Holder>>,
    /// The answers that have been given since something was last stored.
    followed: RefCell<HashMap<(Path, Step), Paths>>,
    /// One of those holders has got more since, so an answer may have been incomplete.
    is_outdated: bool,
}

/// Adds an item to a set that keeps only those which no other covers. Tells whether it was new.
pub fn add_widest<T>(set: &mut Vec<T>, item: T, covers: impl Fn(&T, &T) -> bool) -> bool {
    if set.iter().any(|known| covers(known, &item)) {
        return false;
    }
    set.retain(|known| !covers(&item, known));
    set.push(item);
    true
}

pub fn add_flow(flows: &mut Vec<Flow>, flow: Flow) -> bool {
    add_widest(flows, flow, |(to, origin), (other_to, other_origin)| {
        let covers_origin = match (origin, other_origin) {
            (Origin::Copy(from), Origin::Copy(other)) => from.covers_origin(other),
            _ => origin == other_origin,
        };
        covers_origin && to.covers(other_to)
    })
}

/// The paths that no other covers, in their order. Only those with one root are compared.
fn widest(paths: Vec<Path>) -> Vec<Path> {
    if paths.len() < 2 {
        return paths;
    }
    let mut by_root: HashMap<(Root, TypeId), Vec<usize>> = HashMap::new();
    for (at, path) in paths.iter().enumerate() {
        let rivals = by_root.entry((path.root, path.root_type)).or_default();
        add_widest(rivals, at, |&one, &other| paths[one].covers(&paths[other]));
    }
    let mut kept: Vec<usize> = by_root.into_values().flatten().collect();
    kept.sort_unstable();
    kept.into_iter().map(|at| paths[at].clone()).collect()
}

/// An origin can cover another only if this is the same for both: their root, or nothing if they are foreign.
fn family(origin: &Path) -> Option<(Root, TypeId)> {
    (!origin.is_foreign()).then_some((origin.root, origin.root_type))
}

/// The places that a handle may be a copy of. Only a vague one can cover another, so only those are searched.
#[derive(Default)]
struct Origins {
    found: Vec<Path>,
    seen: HashSet<Path>,
    widest_vague: HashMap<Option<(Root, TypeId)>, Vec<Path>>,
}

impl Origins {
    fn add(&mut self, path: Path) {
        if !self.seen.insert(path.clone()) || self.has_wider(&path) {
            return;
        }
        if path.is_vague() {
            add_widest(self.widest_vague.entry(family(&path)).or_default(), path.clone(), Path::covers_origin);
        }
        self.found.push(path);
    }

    fn has_wider(&self, path: &Path) -> bool {
        self.widest_vague
            .get(&family(path))
            .into_iter()
            .flatten()
            .any(|vague| vague != path && vague.covers_origin(path))
    }

    fn into_widest(mut self) -> Vec<Path> {
        let mut found = std::mem::take(&mut self.found);
        found.retain(|path| !self.has_wider(path));
        found
    }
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

fn key(path: &Path) -> Holder {
    (path.root, if path.root == Root::Made { path.root_type } else { TypeId::VOID })
}

impl Contents {
    pub fn store(&mut self, to: &Path, origin: Origin) {
        // What a global holds is foreign whatever is stored there.
        if to.is_foreign() {
            return;
        }
        // Only a parallel body that made all these objects is admitted, so only that case needs any detail.
        let to = &if to.deep_object().is_some() { to.anonymous() } else { to.clone() };
        let origin = match origin {
            Origin::Copy(from) if let Some(way) = from.deep_object() => Origin::Copy(from.prefix(way + 1)),
            Origin::Copy(from) if self.is_top_level && from.is_foreign() && to.root == Root::Made => {
                Origin::Copy(from.prefix(0).then(Step::Inside))
            }
            origin => origin,
        };
        let known = self.stored.entry(key(to)).or_insert_with_key(|key| {
            self.holders.push(*key);
            Vec::new()
        });
        if add_flow(known, (to.clone(), origin)) && self.consulted.get_mut().contains(&key(to)) {
            self.is_outdated = true;
            self.followed.get_mut().clear();
        }
    }

    /// Ends a pass over the function, and tells whether it needs another.
    pub fn end_pass(&mut self) -> bool {
        self.consulted.get_mut().clear();
        self.followed.get_mut().clear();
        std::mem::take(&mut self.is_outdated)
    }

    pub fn all(&self) -> impl Iterator<Item = &Flow> {
        self.holders.iter().flat_map(|holder| &self.stored[holder])
    }

    /// Whether only the function itself can have put anything at the root.
    pub fn is_own(&self, root: Root) -> bool {
        matches!(root, Root::Slot(_) | Root::Made) || Some(root) == self.result
    }

    /// The places that the handle at `path` may be a copy of, itself included, and the places that it is known to lead to.
    fn trace(&self, path: &Path) -> (Vec<Path>, Vec<Path>) {
        self.trace_through(path, |copy| !copy.is_foreign())
    }

    /// The same, as far as the first places that outlast the function.
    pub fn trace_locals(&self, path: &Path) -> (Vec<Path>, Vec<Path>) {
        self.trace_through(path, |copy| matches!(copy.root, Root::Slot(_)))
    }

    fn trace_through(&self, path: &Path, goes_on: impl Fn(&Path) -> bool) -> (Vec<Path>, Vec<Path>) {
        let (mut copies, mut targets, mut next) = (Origins::default(), Vec::new(), 0);
        copies.add(path.clone());
        while let Some(read) = copies.found.get(next).cloned() {
            next += 1;
            if next > 1 && (!goes_on(&read) || copies.has_wider(&read)) {
                continue;
            }
            self.consulted.borrow_mut().insert(key(&read));
            for (stored, origin) in self.stored.get(&key(&read)).into_iter().flatten() {
                match (relate(stored, &read), origin) {
                    (Relation::Apart, _) => {}
                    (Relation::Holds(rest), Origin::Copy(from)) => {
                        copies.add(rest.iter().fold(from.clone(), |at, &step| at.then(step)));
                    }
                    (Relation::Unclear, Origin::Copy(from)) => copies.add(from.then(Step::Inside)),
                    (relation, Origin::Address(target)) => {
                        push_new(&mut targets, target.clone());
                        // Vague steps may have gone through this handle, and on to another.
                        if !matches!(relation, Relation::Holds([])) {
                            copies.add(target.then(Step::Inside));
                        }
                    }
                }
            }
        }
        (copies.into_widest(), targets)
    }

    /// The places one step further, seen through whatever handle the step crosses.
    pub fn step(&self, types: &Types, from: &[Path], step: Step) -> Paths {
        if !step.crosses() {
            return from.iter().map(|path| path.then(step)).collect();
        }
        let (mut found, mut followed) = (Vec::new(), self.followed.borrow_mut());
        for path in from {
            let places = followed.entry((path.clone(), step)).or_insert_with(|| self.follow(types, path, step));
            if from.len() == 1 {
                return places.clone();
            }
            found.extend(places.iter().cloned());
        }
        widest(found).into()
    }

    fn follow(&self, types: &Types, path: &Path, step: Step) -> Paths {
        let (copies, targets) = self.trace(path);
        let place =
            |copy: Path| if self.is_own(copy.root) { Path::new(Root::Made, step.ty()) } else { copy.then(step) };
        let mut found = widest(copies.into_iter().map(place).collect());
        // Only a `shared_ptr` says what kind of object it leads to.
        let is_typed = matches!(step, Step::Deref(ty) if !types.is_handle(ty));
        for target in targets.into_iter().filter(|target| !is_typed || target.ty() == step.ty()) {
            push_new(&mut found, target);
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
