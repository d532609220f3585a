//! Whether two paths in one function may name one place.
//!
//! Values never share what can be written, so paths from different roots meet only through a reference or a handle, and
//! then only where their types agree.

use std::cell::RefCell;

use hashbrown::{HashMap, HashSet};

use super::path::{Path, Root, Step};
use crate::ir::{Function, GlobalId, Role, SlotId};
use crate::types::{TypeId, Types};

#[derive(Clone, Copy, PartialEq)]
enum Base {
    /// No other name leads to it.
    Private(Root),
    /// A global, or a slot that a lambda refers to.
    Named(Root),
    /// Any object behind a handle.
    Object,
    /// Any place of its type.
    Reference(Option<Root>),
}

/// The part of a path between two handles or captured references.
#[derive(Clone, Copy)]
pub struct Segment<'p> {
    base: Base,
    ty: TypeId,
    steps: &'p [Step],
    /// It stands for some place inside.
    is_vague: bool,
}

/// Which closed facts may be about a place.
pub enum Reach {
    None,
    /// Those about this global, and those whose place is not known.
    Global(GlobalId),
    /// Those about objects, and those whose place is not known.
    Objects,
    /// Only those whose place is not known.
    Unknown,
    All,
}

impl Segment<'_> {
    pub fn reach(&self) -> Reach {
        match self.base {
            Base::Private(_) => Reach::None,
            Base::Named(Root::Global(global)) => Reach::Global(global),
            Base::Named(_) => Reach::Unknown,
            Base::Object => Reach::Objects,
            Base::Reference(_) => Reach::All,
        }
    }

    fn type_at(&self, steps: usize) -> TypeId {
        steps.checked_sub(1).map_or(self.ty, |last| self.steps[last].ty())
    }
}

pub struct Aliases<'p> {
    types: &'p Types,
    function: &'p Function,
    /// The slots whose addresses lambdas hold.
    pub exposed: HashSet<SlotId>,
    inside: RefCell<HashMap<TypeId, HashSet<TypeId>>>,
}

fn is_prefix(outer: &[Step], inner: &[Step]) -> bool {
    outer.len() <= inner.len() && outer.iter().zip(inner).all(|(a, b)| a.may_match(*b))
}

/// The same for steps from two references to one place. One of them may be to a part of an array and the other to the
/// whole, so the first indexes say nothing.
fn is_prefix_by_reference(outer: &[Step], inner: &[Step]) -> bool {
    match (outer, inner) {
        ([Step::Index(..), outer @ ..], [Step::Index(..), inner @ ..]) => is_prefix(outer, inner),
        _ => is_prefix(outer, inner),
    }
}

impl<'p> Aliases<'p> {
    pub fn new(types: &'p Types, function: &'p Function) -> Self {
        Self { types, function, exposed: HashSet::new(), inside: RefCell::default() }
    }

    /// Whether a parameter's place may be reached in other ways. A constructor's may, if it makes a handle of `this`.
    fn has_other_names(&self, parameter: usize, ty: TypeId) -> bool {
        match self.function.parameters[parameter].role {
            Role::Reference | Role::Share => true,
            Role::Result => self.types.lends_this(ty),
            _ => false,
        }
    }

    /// The segment that ends after so many steps.
    fn segment<'s>(&self, path: &'s Path, end: usize) -> Segment<'s> {
        let start = path.steps[..end].iter().rposition(|step| step.crosses()).map_or(0, |at| at + 1);
        let base = match (start.checked_sub(1).map(|at| path.steps[at]), path.root) {
            (Some(Step::Deref(_)), _) | (None, Root::Made) => Base::Object,
            (Some(_), _) | (None, Root::Unknown) => Base::Reference(None),
            (None, root @ Root::Slot(slot)) if self.exposed.contains(&slot) => Base::Named(root),
            (None, root @ Root::Global(_)) => Base::Named(root),
            (None, root @ Root::Parameter(at)) if self.has_other_names(at, path.root_type) => {
                Base::Reference(Some(root))
            }
            (None, root) => Base::Private(root),
        };
        let is_vague = end > start && path.steps[end - 1] == Step::Inside;
        Segment { base, ty: path.type_at(start), steps: &path.steps[start..end - usize::from(is_vague)], is_vague }
    }

    pub fn last<'s>(&self, path: &'s Path) -> Segment<'s> {
        self.segment(path, path.steps.len())
    }

    /// The places of the handles and captured references on the way.
    pub fn crossed<'s>(&self, path: &'s Path) -> impl Iterator<Item = Segment<'s>> {
        (0..path.steps.len()).filter(|&at| path.steps[at].crosses()).map(|at| self.segment(path, at))
    }

    /// Whether a value of one type can be, or hold, a place of the other.
    pub fn holds(&self, outer: TypeId, inner: TypeId) -> bool {
        outer == inner || outer == TypeId::VAR || inner == TypeId::VAR || {
            let mut inside = self.inside.borrow_mut();
            let inside = inside.entry(outer).or_insert_with(|| {
                self.types.reachable(outer, false).into_iter().map(|ty| self.types.family(ty)).collect()
            });
            inside.contains(&inner) || inside.contains(&TypeId::VAR)
        }
    }

    /// Whether `outer` may be `inner` or hold it.
    pub fn covers(&self, outer: Segment<'_>, inner: Segment<'_>) -> bool {
        self.is_above(outer, inner) || (inner.is_vague && self.is_above(inner, outer))
    }

    pub fn overlap(&self, one: Segment<'_>, other: Segment<'_>) -> bool {
        self.is_above(one, other) || self.is_above(other, one)
    }

    fn is_above(&self, outer: Segment<'_>, inner: Segment<'_>) -> bool {
        match (outer.base, inner.base) {
            (Base::Private(a), Base::Private(b)) | (Base::Named(a), Base::Named(b)) => {
                a == b && is_prefix(outer.steps, inner.steps)
            }
            (Base::Reference(Some(a)), Base::Reference(Some(b))) if a == b => is_prefix(outer.steps, inner.steps),
            (Base::Object, Base::Object) => outer.ty == inner.ty && is_prefix(outer.steps, inner.steps),
            (Base::Private(_), _) | (_, Base::Private(_)) => false,
            // A caller cannot refer to a local of the callee's.
            (Base::Reference(Some(_)), Base::Named(Root::Slot(_)))
            | (Base::Named(Root::Slot(_)), Base::Reference(Some(_))) => false,
            _ => {
                let is_reference = |segment: Segment<'_>| matches!(segment.base, Base::Reference(_));
                (is_reference(outer) && self.reference_covers(outer, inner))
                    || (is_reference(inner) && self.covers_reference(outer, inner))
            }
        }
    }

    /// `outer` starts at a reference, which may lead to any place on the way to `inner`.
    fn reference_covers(&self, outer: Segment<'_>, inner: Segment<'_>) -> bool {
        self.types.binds_wide(outer.ty)
            && (outer.ty == TypeId::VAR || outer.steps.is_empty() && self.holds(outer.ty, inner.ty))
            || (0..=inner.steps.len())
                .any(|at| inner.type_at(at) == outer.ty && is_prefix_by_reference(outer.steps, &inner.steps[at..]))
    }

    /// `inner` starts at a reference, which may lead to any place on the way to `outer`, or inside it.
    fn covers_reference(&self, outer: Segment<'_>, inner: Segment<'_>) -> bool {
        self.holds(outer.type_at(outer.steps.len()), inner.ty)
            || (0..=outer.steps.len())
                .any(|at| outer.type_at(at) == inner.ty && is_prefix_by_reference(&outer.steps[at..], inner.steps))
    }
}

/// Whether `outer` is sure to be `inner` or to hold it.
pub fn must_cover(outer: &Path, inner: &Path) -> bool {
    outer.root == inner.root
        && !matches!(outer.root, Root::Made | Root::Unknown)
        && outer.steps.len() <= inner.steps.len()
        && outer.steps.iter().zip(&inner.steps).all(|(a, b)| a.must_match(*b))
}
