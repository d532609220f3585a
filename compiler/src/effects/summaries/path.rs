//! Places as the analysis names them: a root and some steps, cut short so that there are finitely many.

use smallvec::SmallVec;

use crate::ir::{GlobalId, SlotId};
use crate::types::TypeId;

/// How many steps a path keeps between two handles.
const MAX_STEPS: usize = 8;
/// How many handles and captured references a path keeps apart.
const MAX_CROSSINGS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Slot(SlotId),
    Parameter(usize),
    Global(GlobalId),
    /// Any object of the root's type that the function made.
    Made,
    /// Any place of the root's type. If that is `var`, any place at all.
    Unknown,
}

/// Which element an index names, as far as is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Any,
    Constant(i64),
    /// The one that an int global names, which no parallel body can change.
    Global(GlobalId),
    /// The one that an int parameter names.
    Parameter(usize),
}

/// Each step holds the type of the place that it leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Field {
        owner: TypeId,
        offset: u32,
        ty: TypeId,
    },
    /// Into an array, a string or a map.
    Index(Key, TypeId),
    /// Into a box.
    Open(TypeId),
    /// Through a handle.
    Deref(TypeId),
    /// Into a function value or a host's object, or through a reference that a lambda captured.
    Follow(TypeId),
    /// Any steps at all. Only a handle or a captured reference can come next.
    Inside,
}

impl Step {
    pub fn ty(self) -> TypeId {
        match self {
            Self::Field { ty, .. } | Self::Index(_, ty) | Self::Open(ty) | Self::Deref(ty) | Self::Follow(ty) => ty,
            Self::Inside => TypeId::VAR,
        }
    }

    /// Whether the step leaves the value that it starts in.
    pub fn crosses(self) -> bool {
        matches!(self, Self::Deref(_) | Self::Follow(_))
    }

    /// Whether two steps from one place can lead to one place.
    pub fn may_match(self, other: Self) -> bool {
        match (self, other) {
            (Self::Field { offset: a, .. }, Self::Field { offset: b, .. }) => a == b,
            (Self::Index(Key::Constant(a), _), Self::Index(Key::Constant(b), _)) => a == b,
            _ => true,
        }
    }

    /// Whether two steps from one place are sure to lead to one place.
    pub fn must_match(self, other: Self) -> bool {
        match (self, other) {
            (Self::Index(Key::Constant(_), _), Self::Index(Key::Constant(_), _)) => self.may_match(other),
            (Self::Index(..) | Self::Inside, _) | (_, Self::Index(..) | Self::Inside) => false,
            _ => self.may_match(other),
        }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub root: Root,
    pub root_type: TypeId,
    pub steps: SmallVec<[Step; 3]>,
}

/// The derived one would copy the steps one by one.
impl Clone for Path {
    fn clone(&self) -> Self {
        self.prefix(self.steps.len())
    }
}

pub type Paths = SmallVec<[Path; 1]>;

impl Path {
    pub fn new(root: Root, root_type: TypeId) -> Self {
        Self { root, root_type, steps: SmallVec::new() }
    }

    pub fn anywhere() -> Self {
        Self::new(Root::Unknown, TypeId::VAR)
    }

    pub fn ty(&self) -> TypeId {
        self.type_at(self.steps.len())
    }

    /// The type of the place after so many steps.
    pub fn type_at(&self, steps: usize) -> TypeId {
        steps.checked_sub(1).map_or(self.root_type, |last| self.steps[last].ty())
    }

    pub fn prefix(&self, steps: usize) -> Self {
        Self { steps: SmallVec::from_slice(&self.steps[..steps]), ..*self }
    }

    /// Whether the path stands for places somewhere inside the one that its other steps name.
    pub fn is_vague(&self) -> bool {
        self.steps.last() == Some(&Step::Inside)
    }

    /// Whether it goes through a handle that could lie anywhere inside some place.
    pub fn is_lost(&self) -> bool {
        self.steps.windows(2).any(|pair| pair[0] == Step::Inside)
    }

    /// If it leads into an object that lies at some unknown depth, how many steps come before the `...`.
    pub fn deep_object(&self) -> Option<usize> {
        self.steps.windows(2).position(|pair| matches!(pair, [Step::Inside, Step::Deref(_)]))
    }

    /// Whether it starts in a global or at an unknown place, which no function has to itself.
    pub fn is_foreign(&self) -> bool {
        matches!(self.root, Root::Global(_) | Root::Unknown)
    }

    pub fn crosses(&self) -> bool {
        self.steps.iter().any(|step| step.crosses())
    }

    /// How many steps lead up to and through the last handle or captured reference.
    pub fn last_crossing(&self) -> usize {
        self.steps.iter().rposition(|step| step.crosses()).map_or(0, |at| at + 1)
    }

    /// Whether the path names one place, which can be found without running the code that uses it.
    pub fn is_fixed(&self) -> bool {
        matches!(self.root, Root::Parameter(_) | Root::Global(_))
            && self.steps.iter().all(|step| !matches!(step, Step::Index(..) | Step::Inside))
    }

    /// One step further. Where a type recurs or the path grows too long, it becomes vague instead.
    #[must_use]
    pub fn then(&self, step: Step) -> Self {
        let mut path = self.clone();
        if step.crosses() {
            let crossings: SmallVec<[usize; 4]> =
                (0..path.steps.len()).filter(|&at| path.steps[at].crosses()).collect();
            let handles = path.steps.iter().filter(|step| matches!(step, Step::Deref(_))).count();
            let first_vague = path.steps.iter().position(|&step| step == Step::Inside);
            let is_too_far = crossings.len() >= MAX_CROSSINGS || (handles > 0 && matches!(step, Step::Deref(_)));
            if let Some(kept) = first_vague.or(crossings.first().filter(|_| is_too_far).map(|first| first + 1)) {
                path.steps.truncate(kept);
                path.steps.push(Step::Inside);
            }
            path.steps.push(step);
        } else if !path.is_vague() {
            let start = path.last_crossing();
            // A function value's captures go by its own type, and one of them may be another such value.
            let is_in_closure = start > 0
                && start == path.steps.len()
                && matches!((path.steps[start - 1], step), (Step::Follow(ty), Step::Field { owner, .. }) if ty != owner);
            let recurs = !is_in_closure
                && (start..=path.steps.len()).any(|at| path.type_at(at) == step.ty())
                && step.ty() != TypeId::VAR;
            path.steps.push(if recurs || path.steps.len() - start >= MAX_STEPS { Step::Inside } else { step });
        }
        path
    }

    /// A path that names at least the same places, and keeps at most `longest` steps before and after its last handle.
    #[must_use]
    pub fn shortened(&self, longest: usize) -> Self {
        let cut = |steps: &[Step], path: &mut Self| {
            path.steps.extend(steps.iter().copied().take(longest));
            if steps.len() > longest && !path.is_vague() {
                path.steps.push(Step::Inside);
            }
        };
        let (mut path, start) = (self.prefix(0), self.last_crossing());
        if let Some(crossing) = start.checked_sub(1) {
            cut(&self.steps[..crossing], &mut path);
            path.steps.push(self.steps[crossing]);
        }
        cut(&self.steps[start..], &mut path);
        path
    }

    fn has_root_of(&self, other: &Self) -> bool {
        self.root == other.root && self.root_type == other.root_type
    }

    /// Whether this names every place that `other` does, as `x...->key` does for `x->left->key`.
    pub fn covers(&self, other: &Self) -> bool {
        let (steps, others) = (self.steps.as_slice(), other.steps.as_slice());
        if !self.has_root_of(other) || steps.last() != others.last() {
            return false;
        }
        match self.deep_object() {
            Some(vague) => {
                let (way, end) = (&steps[..vague], &steps[vague + 1..]);
                others.len() >= way.len() + end.len() && others.starts_with(way) && others.ends_with(end)
            }
            None => steps == others,
        }
    }

    /// The same for the origins of handles, where `x...` goes on through any handle, and so stands for `x->left` too.
    /// A handle from somewhere inside a global may lead to any object, so it stands for those of all other globals.
    pub fn covers_origin(&self, other: &Self) -> bool {
        match self.steps.split_last() {
            Some((Step::Inside, _)) if self.is_foreign() => other.is_foreign(),
            Some((Step::Inside, way)) => self.has_root_of(other) && other.steps.starts_with(way),
            _ => self == other,
        }
    }

    /// The same place for code that knows only its type: what comes after the last handle or captured reference.
    #[must_use]
    pub fn anonymous(&self) -> Self {
        match self.last_crossing() {
            0 => self.clone(),
            start => {
                let root = if let Step::Deref(_) = self.steps[start - 1] { Root::Made } else { Root::Unknown };
                Self { root, root_type: self.type_at(start), steps: self.steps[start..].into() }
            }
        }
    }
}
