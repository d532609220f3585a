//! The values that an index is a polynomial in, and what is known about each.

use std::collections::BTreeSet;

use crate::arith::Binary;
use crate::loops::{Polynomial, Product};
use crate::source::Span;
use crate::typed::visit::Node;
use crate::typed::{Builtin, Expr, ExprKind, LocalId, is_same};
use crate::types::TypeId;

/// A value that is not taken apart. Each number is a position in one of the lists of [`Atoms`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// It is the same for every element.
    Fixed(usize),
    /// It differs between any two elements: the loop's variable, or `order[i]`.
    Key(usize),
    /// Anything else, such as the counter of an inner loop.
    Varying(usize),
}

pub type Sum = Polynomial<Atom>;

impl Sum {
    pub(super) fn is_fixed(&self) -> bool {
        self.atoms().all(|atom| matches!(atom, Atom::Fixed(_)))
    }

    pub(super) fn key(&self) -> Option<usize> {
        self.atoms().find_map(|atom| if let Atom::Key(key) = atom { Some(key) } else { None })
    }

    /// For each product of atoms that are not fixed, the fixed sum by which it is multiplied.
    pub(super) fn factors(&self) -> Vec<(Product<Atom>, Self)> {
        self.grouped(|atom| !matches!(atom, Atom::Fixed(_)))
    }

    pub(super) fn factor_of(&self, atoms: &[Atom]) -> Self {
        self.factors().into_iter().find(|group| group.0[..] == *atoms).map(|group| group.1).unwrap_or_default()
    }

    pub(super) fn fixed_part(&self) -> Self {
        self.factor_of(&[])
    }

    /// The key times what it is multiplied by: `W·y` in `W·y + x + 1`.
    pub(super) fn key_term(&self) -> Option<Self> {
        let key = Atom::Key(self.key()?);
        Self::atom(key).times(&self.factor_of(&[key]))
    }
}

/// One way to write an int. It has at most one key, which is multiplied only by what is fixed.
#[derive(Clone, PartialEq)]
pub struct Form {
    pub sum: Sum,
    /// If the key was multiplied, the fixed terms that were multiplied with it: `W` in `(y + 1) * W + 2`.
    pub origin: Option<Sum>,
}

impl From<Sum> for Form {
    fn from(sum: Sum) -> Self {
        Self { sum, origin: None }
    }
}

/// The loop's variable, or with an `order`, that array's value at the variable.
pub struct Key {
    pub variable: LocalId,
    pub order: Option<Expr>,
}

/// How a loop's counter runs. The step is positive, and the counter stops before `to` unless it is inclusive.
#[derive(Clone)]
pub struct Course {
    pub from: Sum,
    pub to: Sum,
    pub step: Sum,
    pub is_upward: bool,
    pub is_inclusive: bool,
}

/// Where a varying atom comes from. The proof relies only on `Operation`. The others choose where a row starts, and
/// explain refusals.
pub enum Source {
    Counter(Course),
    /// An operation that polynomials lack, such as `/` or `min`.
    Operation(Binary, Form, Form),
    /// A key in a term that does not say whose the slot is.
    Key(usize),
    /// The expression there, and why its value cannot be seen.
    Unseen(Span, &'static str),
}

impl Source {
    pub fn operands(&self) -> Vec<&Sum> {
        match self {
            Self::Counter(Course { from, to, step, .. }) => vec![from, to, step],
            Self::Operation(_, left, right) => vec![&left.sum, &right.sum],
            Self::Key(_) | Self::Unseen(..) => Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Atoms {
    /// Each is in the terms of the function that holds the statement.
    pub fixed: Vec<Expr>,
    pub keys: Vec<Key>,
    pub varying: Vec<Source>,
    /// The least and the greatest value of each varying atom, where those are known.
    bounds: Vec<Option<[Sum; 2]>>,
    /// How the first key runs, if the statement counts and its header can be worked out again.
    pub course: Option<Course>,
}

impl Atoms {
    pub fn add_fixed(&mut self, expr: Expr) -> Sum {
        let known = self.fixed.iter().position(|known| is_same(known, &expr));
        Sum::atom(Atom::Fixed(known.unwrap_or_else(|| {
            self.fixed.push(expr);
            self.fixed.len() - 1
        })))
    }

    pub fn add_varying(&mut self, source: Source) -> Sum {
        let atom = Atom::Varying(self.varying.len());
        self.varying.push(source);
        self.bounds.push(self.course_of(atom).and_then(|course| self.bounds_of_course(course)));
        Sum::atom(atom)
    }

    /// An atom that takes each value from 0 to `greatest`.
    pub fn add_choice(&mut self, greatest: i64) -> Sum {
        let [from, to, step] = [0, greatest, 1].map(Sum::constant);
        self.add_varying(Source::Counter(Course { from, to, step, is_upward: true, is_inclusive: true }))
    }

    /// The operation that a sum is the result of, if it is nothing else.
    pub fn operation(&self, sum: &Sum) -> Option<(Binary, &Form, &Form)> {
        let atom @ Atom::Varying(number) = sum.atoms().next()? else { return None };
        match &self.varying[number] {
            Source::Operation(operation, left, right) if *sum == Sum::atom(atom) => Some((*operation, left, right)),
            _ => None,
        }
    }

    /// The least and the greatest value of a sum, less its key's term. Fixed factors are taken not to be negative.
    pub fn offset_bounds(&self, sum: &Sum) -> Option<[Sum; 2]> {
        self.bounds(&sum.minus(&sum.key_term().unwrap_or_default())?)
    }

    fn bounds(&self, sum: &Sum) -> Option<[Sum; 2]> {
        let [mut least, mut greatest] = [Sum::default(), Sum::default()];
        for (atoms, factor) in sum.factors() {
            let mut ends = match atoms[..] {
                [] => [Sum::constant(1), Sum::constant(1)],
                [Atom::Varying(number)] => self.bounds[number].clone()?,
                [atom] => self.bounds_of_course(self.course_of(atom)?)?,
                _ => return None,
            };
            if factor.is_negative() {
                ends.reverse();
            }
            least = least.plus(&ends[0].times(&factor)?)?;
            greatest = greatest.plus(&ends[1].times(&factor)?)?;
        }
        Some([least, greatest])
    }

    /// The varying atoms that a sum depends on, each after those that it depends on.
    pub fn varying_in(&self, sum: &Sum) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![sum]);
        while let Some(sum) = pending.pop() {
            for atom in sum.atoms() {
                if let Atom::Varying(number) = atom
                    && found.insert(number)
                {
                    pending.extend(self.varying[number].operands());
                }
            }
        }
        found
    }

    pub fn course_of(&self, atom: Atom) -> Option<&Course> {
        match atom {
            Atom::Key(0) => self.course.as_ref(),
            Atom::Varying(number) => match &self.varying[number] {
                Source::Counter(course) => Some(course),
                Source::Key(key) => self.course_of(Atom::Key(*key)),
                Source::Operation(..) | Source::Unseen(..) => None,
            },
            Atom::Key(_) | Atom::Fixed(_) => None,
        }
    }

    fn bounds_of_course(&self, course: &Course) -> Option<[Sum; 2]> {
        let ([least_from, greatest_from], [least_to, greatest_to]) =
            (self.bounds(&course.from)?, self.bounds(&course.to)?);
        let gap = Sum::constant((!course.is_inclusive).into());
        match course.is_upward {
            true => Some([least_from, greatest_to.minus(&gap)?]),
            false => Some([least_to.plus(&gap)?, greatest_from]),
        }
    }

    /// The code for a fixed sum, which wraps on overflow.
    pub fn code(&self, sum: &Sum, span: Span) -> Expr {
        self.code_with([Binary::WrapAdd, Binary::WrapMultiply], sum, span)
    }

    /// The same, but it raises on overflow.
    pub fn checked_code(&self, sum: &Sum, span: Span) -> Expr {
        self.code_with([Binary::Add, Binary::Multiply], sum, span)
    }

    fn code_with(&self, [add, multiply]: [Binary; 2], sum: &Sum, span: Span) -> Expr {
        let term = |(atoms, coefficient): (&[Atom], i64)| {
            let mut factors = Vec::new();
            for atom in atoms {
                if let Atom::Fixed(number) = atom {
                    factors.push(self.fixed[*number].clone());
                }
            }
            if coefficient != 1 {
                factors.push(int(coefficient, span));
            }
            factors.into_iter().reduce(|left, right| binary(multiply, left, right)).unwrap_or_else(|| int(1, span))
        };
        sum.terms().map(term).reduce(|left, right| binary(add, left, right)).unwrap_or_else(|| int(0, span))
    }

    /// Whether the fixed atoms of a sum can be worked out on entry even if no element would reach them.
    pub fn cannot_raise(&self, sum: &Sum) -> bool {
        sum.atoms().all(|atom| !matches!(atom, Atom::Fixed(number) if !is_harmless(&self.fixed[number])))
    }
}

/// Whether an invariant may be copied into others. Without a limit, `h ^= h << 13` would double its size each time.
pub fn is_small(expr: &Expr) -> bool {
    const MOST_NODES: usize = 100;
    let mut nodes = 0;
    Node::Expr(expr).walk(&mut |_| nodes += 1);
    nodes <= MOST_NODES
}

/// Whether working out an invariant can never raise.
pub fn is_harmless(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Global(_) => true,
        ExprKind::Field(object, _) | ExprKind::Open(object) => is_harmless(object),
        ExprKind::Deref(capture) if capture.ty == TypeId::ADDRESS => is_harmless(capture),
        ExprKind::Builtin(Builtin::Length, operands) => is_harmless(&operands[0]),
        ExprKind::Binary(operation, left, right) => {
            !operation.can_raise(right.as_constant()) && is_harmless(left) && is_harmless(right)
        }
        ExprKind::Conditional(test, then, otherwise) => {
            [test, then, otherwise].into_iter().all(|part| is_harmless(part))
        }
        _ => false,
    }
}

pub fn int(value: i64, span: Span) -> Expr {
    Expr::constant(value as u64, TypeId::INT, span)
}

pub fn binary(operation: Binary, left: Expr, right: Expr) -> Expr {
    let (ty, span) = (if operation.is_comparison() { TypeId::BOOL } else { TypeId::INT }, left.span);
    Expr::new(ExprKind::Binary(operation, Box::new(left), Box::new(right)), ty, span)
}
