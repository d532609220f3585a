//! Polynomials over ints, in which the order of terms and the parentheses of an index no longer show.
//!
//! The variables are *atoms*: whatever the user of this type does not take apart. The arithmetic is exact, so an operation
//! gives `None` if a coefficient overflows or the result grows too large to be worth keeping.

use smallvec::SmallVec;

const MOST_TERMS: usize = 32;
const MOST_FACTORS: usize = 8;

/// Atoms that are multiplied together, in order. The empty product is 1.
pub type Product<A> = SmallVec<[A; 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Polynomial<A> {
    /// Each product with its coefficient, sorted by product. No coefficient is 0.
    terms: Vec<(Product<A>, i64)>,
}

impl<A> Default for Polynomial<A> {
    fn default() -> Self {
        Self { terms: Vec::new() }
    }
}

impl<A: Copy + Ord> Polynomial<A> {
    /// One product of atoms, which must be in order, times a coefficient.
    pub fn term(atoms: &[A], coefficient: i64) -> Self {
        if coefficient == 0 { Self::default() } else { Self { terms: vec![(atoms.into(), coefficient)] } }
    }

    pub fn constant(value: i64) -> Self {
        Self::term(&[], value)
    }

    pub fn atom(atom: A) -> Self {
        Self::term(&[atom], 1)
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[A], i64)> {
        self.terms.iter().map(|(atoms, coefficient)| (atoms.as_slice(), *coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = A> {
        self.terms.iter().flat_map(|(atoms, _)| atoms).copied()
    }

    pub fn as_constant(&self) -> Option<i64> {
        match &self.terms[..] {
            [] => Some(0),
            [(atoms, coefficient)] if atoms.is_empty() => Some(*coefficient),
            _ => None,
        }
    }

    pub fn is(&self, constant: i64) -> bool {
        self.as_constant() == Some(constant)
    }

    fn add_term(&mut self, atoms: &[A], coefficient: i64) -> Option<()> {
        match self.terms.binary_search_by(|term| term.0.as_slice().cmp(atoms)) {
            Ok(at) => match self.terms[at].1.checked_add(coefficient)? {
                0 => _ = self.terms.remove(at),
                total => self.terms[at].1 = total,
            },
            Err(at) => self.terms.insert(at, (atoms.into(), coefficient)),
        }
        (atoms.len() <= MOST_FACTORS && self.terms.len() <= MOST_TERMS).then_some(())
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        for (atoms, coefficient) in other.terms() {
            sum.add_term(atoms, coefficient)?;
        }
        Some(sum)
    }

    pub fn negated(&self) -> Option<Self> {
        self.times(&Self::constant(-1))
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.negated()?)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut product = Self::default();
        for (left, left_coefficient) in self.terms() {
            for (right, right_coefficient) in other.terms() {
                let mut atoms: Product<A> = left.iter().chain(right).copied().collect();
                atoms.sort_unstable();
                product.add_term(&atoms, left_coefficient.checked_mul(right_coefficient)?)?;
            }
        }
        Some(product)
    }

    /// `self / divisor`, if that leaves no remainder whatever the atoms are. This is long division.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let (mut rest, mut quotient) = (self.clone(), Self::default());
        for _ in 0..MOST_TERMS {
            let Some((atoms, coefficient)) = rest.leading_term() else { return Some(quotient) };
            let (by_atoms, by) = divisor.leading_term()?;
            let mut atoms = Product::from_slice(atoms);
            for by_atom in by_atoms {
                atoms.remove(atoms.iter().position(|atom| atom == by_atom)?);
            }
            if coefficient.checked_rem(by)? != 0 {
                return None;
            }
            let next = Self::term(&atoms, coefficient / by);
            rest = rest.minus(&divisor.times(&next)?)?;
            quotient = quotient.plus(&next)?;
        }
        None
    }

    fn leading_term(&self) -> Option<(&[A], i64)> {
        self.terms().max_by_key(|(atoms, _)| atoms.len())
    }

    /// `self - other`, if that is a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        self.minus(other)?.as_constant()
    }

    /// Whether each term has a minus sign.
    pub fn is_negative(&self) -> bool {
        !self.terms.is_empty() && self.terms().all(|(_, coefficient)| coefficient < 0)
    }

    /// Without its sign, if all its terms have the same.
    pub fn magnitude(&self) -> Option<Self> {
        if self.is_negative() { self.negated() } else { Some(self.clone()) }
    }

    /// With a polynomial in the place of each atom.
    pub fn substituted(&self, mut replacement: impl FnMut(A) -> Option<Self>) -> Option<Self> {
        let mut sum = Self::default();
        for (atoms, coefficient) in self.terms() {
            let mut product = Self::constant(coefficient);
            for &atom in atoms {
                product = product.times(&replacement(atom)?)?;
            }
            sum = sum.plus(&product)?;
        }
        Some(sum)
    }

    /// Its value for those of the atoms, unless that overflows.
    pub fn value(&self, mut value_of: impl FnMut(A) -> Option<i64>) -> Option<i64> {
        self.substituted(|atom| value_of(atom).map(Self::constant))?.as_constant()
    }

    /// As a polynomial in the atoms that `is_variable` accepts: each product of those, with what it is multiplied by.
    pub fn grouped(&self, is_variable: impl Fn(A) -> bool) -> Vec<(Product<A>, Self)> {
        let mut groups: Vec<(Product<A>, Self)> = Vec::new();
        for (atoms, coefficient) in self.terms() {
            let (variables, others): (Product<A>, Product<A>) =
                atoms.iter().copied().partition(|&atom| is_variable(atom));
            let at = groups.binary_search_by(|group| group.0.cmp(&variables)).unwrap_or_else(|at| {
                groups.insert(at, (variables, Self::default()));
                at
            });
            groups[at].1.add_term(&others, coefficient);
        }
        groups
    }
}

#[cfg(test)]
mod tests {
    type Polynomial = super::Polynomial<char>;

    #[test]
    fn division_is_exact_or_fails() {
        let [n, m] = ['n', 'm'].map(Polynomial::atom);
        let (wider, narrower) = (n.plus(&Polynomial::constant(1)).unwrap(), m.minus(&Polynomial::constant(2)).unwrap());
        let product = wider.times(&narrower).unwrap();
        assert_eq!(product.divided_by(&wider), Some(narrower));
        assert_eq!(Polynomial::default().divided_by(&n), Some(Polynomial::default()));
        assert_eq!(product.divided_by(&n), None);
        assert_eq!(Polynomial::constant(4).divided_by(&Polynomial::constant(3)), None);
        assert_eq!(n.divided_by(&Polynomial::default()), None);
    }

    #[test]
    fn a_coefficient_never_wraps() {
        let huge = Polynomial::term(&['n'], 1 << 62);
        assert_eq!(huge.plus(&huge), None);
        assert_eq!(Polynomial::constant(i64::MIN).divided_by(&Polynomial::constant(-1)), None);
    }
}
