//! Indexes as polynomials, in which the order of terms and the parentheses no longer show.

use std::collections::BTreeMap;

/// A value that is not taken apart. Each number is a position in one of the scan's lists.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// It is the same for every element.
    Fixed(usize),
    /// It differs between any two elements: the loop's variable, or `order[i]`.
    Key(usize),
    /// Anything else, such as the counter of an inner loop.
    Varying(usize),
}

/// Beyond these, an operation gives up, as it does if a coefficient overflows.
const MAX_TERMS: usize = 32;
const MAX_FACTORS: usize = 8;

/// The coefficient of each sorted product of atoms. None is 0.
#[derive(Clone, Default, PartialEq)]
pub struct Sum(BTreeMap<Vec<Atom>, i64>);

fn is_fixed(atom: &Atom) -> bool {
    matches!(atom, Atom::Fixed(_))
}

impl Sum {
    pub fn term(atoms: Vec<Atom>, coefficient: i64) -> Self {
        if coefficient == 0 { Self::default() } else { Self([(atoms, coefficient)].into()) }
    }

    pub fn constant(value: i64) -> Self {
        Self::term(Vec::new(), value)
    }

    pub fn atom(atom: Atom) -> Self {
        Self::term(vec![atom], 1)
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[Atom], i64)> {
        self.0.iter().map(|(atoms, &coefficient)| (atoms.as_slice(), coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.keys().flatten().copied()
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.atoms().next().is_none().then(|| self.0.values().copied().next().unwrap_or(0))
    }

    pub fn is_fixed(&self) -> bool {
        self.atoms().all(|atom| is_fixed(&atom))
    }

    pub fn key(&self) -> Option<usize> {
        self.atoms().find_map(|atom| if let Atom::Key(key) = atom { Some(key) } else { None })
    }

    fn add_term(&mut self, atoms: Vec<Atom>, coefficient: i64) -> Option<()> {
        let total = self.0.remove(&atoms).unwrap_or(0).checked_add(coefficient)?;
        let fits = atoms.len() <= MAX_FACTORS && self.0.len() < MAX_TERMS;
        if total != 0 {
            self.0.insert(atoms, total);
        }
        fits.then_some(())
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        for (atoms, coefficient) in other.terms() {
            sum.add_term(atoms.to_vec(), coefficient)?;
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
        for (left, a) in self.terms() {
            for (right, b) in other.terms() {
                let mut atoms = [left, right].concat();
                atoms.sort_unstable();
                product.add_term(atoms, a.checked_mul(b)?)?;
            }
        }
        Some(product)
    }

    /// By how much it exceeds another, if that is a constant.
    pub fn excess(&self, other: &Self) -> Option<i64> {
        self.minus(other)?.as_constant()
    }

    /// Whether each term has a minus sign.
    pub fn is_negative(&self) -> bool {
        !self.0.is_empty() && self.0.values().all(|&coefficient| coefficient < 0)
    }

    /// Without its sign, if all its terms have the same.
    pub fn magnitude(&self) -> Option<Self> {
        if self.is_negative() { self.negated() } else { Some(self.clone()) }
    }

    /// For each product of atoms that are not fixed, the fixed sum by which it is multiplied.
    pub fn factors(&self) -> BTreeMap<Vec<Atom>, Self> {
        let mut factors: BTreeMap<_, Self> = BTreeMap::new();
        for (atoms, coefficient) in self.terms() {
            let (fixed, others): (Vec<_>, Vec<_>) = atoms.iter().copied().partition(is_fixed);
            factors.entry(others).or_default().0.insert(fixed, coefficient);
        }
        factors
    }

    pub fn factor_of(&self, atoms: &[Atom]) -> Self {
        self.factors().remove(atoms).unwrap_or_default()
    }

    pub fn fixed_part(&self) -> Self {
        self.factor_of(&[])
    }

    /// With a key replaced by an atom that it does not have yet.
    pub fn with_key_as(&self, new: Atom) -> Self {
        let replace = |(atoms, coefficient): (&[Atom], i64)| {
            let mut atoms: Vec<_> =
                atoms.iter().map(|&atom| if let Atom::Key(_) = atom { new } else { atom }).collect();
            atoms.sort_unstable();
            (atoms, coefficient)
        };
        Self(self.terms().map(replace).collect())
    }

    /// Whether it is sure to be a multiple of another, whatever the atoms are. This is long division.
    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        let leading = |sum: &Self| sum.0.clone().into_iter().max_by_key(|(atoms, _)| atoms.len());
        let step = |rest: &Self| {
            let ((mut atoms, coefficient), (by_atoms, by)) = (leading(rest)?, leading(divisor)?);
            for atom in by_atoms {
                let at = atoms.iter().position(|&own| own == atom)?;
                atoms.remove(at);
            }
            let quotient = coefficient.checked_div(by).filter(|&quotient| quotient * by == coefficient)?;
            rest.minus(&divisor.times(&Self::term(atoms, quotient))?)
        };
        std::iter::successors(Some(self.clone()), step).take(MAX_TERMS).any(|rest| rest.0.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiples_are_found_by_division() {
        let [n, m] = [0, 1].map(|number| Sum::atom(Atom::Fixed(number)));
        let wider = n.plus(&Sum::constant(1)).unwrap();
        let product = wider.times(&m.minus(&Sum::constant(2)).unwrap()).unwrap();
        assert!(product.is_multiple_of(&wider) && Sum::default().is_multiple_of(&n));
        assert!(!product.is_multiple_of(&n) && !wider.is_multiple_of(&n));
        assert!(!Sum::constant(4).is_multiple_of(&Sum::constant(3)) && !n.is_multiple_of(&Sum::default()));
    }
}
