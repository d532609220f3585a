//! What an int means, and arithmetic on such meanings.
//!
//! Each result is an identity: there are values of the atoms for which the sum *is* the int, with each key and fixed atom
//! at its true value. Where that would not hold, a new varying atom takes up the difference.

use super::atoms::{Atom, Atoms, Form, Source, Sum, binary, int, is_small};
use crate::arith::Binary;
use crate::source::Span;

/// A counter or a running index has two forms. In `for (int j = i; j < i + k; j++)`, `j` is plainly a varying atom, as
/// the column `out[j * n + i]` needs. In detail it is `i` plus such an atom, as the block `out[j]` needs.
#[derive(Clone)]
pub struct Meaning {
    pub plain: Form,
    pub detailed: Option<Form>,
    /// For an instance that has just been built, such as `ivec2(x, y)`, what each field means.
    pub fields: Vec<Meaning>,
}

impl From<Sum> for Meaning {
    fn from(sum: Sum) -> Self {
        Self::new(sum.into(), None)
    }
}

impl Meaning {
    pub fn new(plain: Form, detailed: Option<Form>) -> Self {
        Self { plain, detailed, fields: Vec::new() }
    }

    pub fn most_detailed(&self) -> &Form {
        self.detailed.as_ref().unwrap_or(&self.plain)
    }

    pub fn as_fixed(&self) -> Option<&Sum> {
        Some(&self.plain.sum).filter(|sum| sum.is_fixed())
    }
}

impl Atoms {
    /// The result of an operation on two ints. `span` is where it is written.
    pub fn apply(&mut self, operation: Binary, left: &Meaning, right: &Meaning, span: Span) -> Option<Meaning> {
        let plain = self.apply_to_forms(operation, &left.plain, &right.plain, span)?;
        let detailed = match (&left.detailed, &right.detailed) {
            (None, None) => None,
            _ => self.apply_to_forms(operation, left.most_detailed(), right.most_detailed(), span),
        };
        Some(Meaning::new(plain, detailed))
    }

    fn apply_to_forms(&mut self, operation: Binary, left: &Form, right: &Form, span: Span) -> Option<Form> {
        match operation {
            Binary::Add => self.add(left, right),
            Binary::Subtract => self.add(left, &negate(right)?),
            Binary::Multiply => multiply(left, right),
            _ if let (Some(left), Some(right)) = (left.sum.as_constant(), right.sum.as_constant())
                && let Ok(word) = operation.apply(left as u64, right as u64) =>
            {
                Some(Sum::constant(word as i64).into())
            }
            _ if left.sum.is_fixed() && right.sum.is_fixed() => {
                let code = binary(operation, self.code(&left.sum, span), self.code(&right.sum, span));
                is_small(&code).then(|| self.add_fixed(code).into())
            }
            // `y << 8` is a multiple of 256 even if it wraps, which the slack allows for.
            Binary::ShiftLeft if right.sum.is_fixed() => {
                let factor = match right.sum.as_constant() {
                    Some(count @ 0..63) => Sum::constant(1 << count),
                    _ => self.add_fixed(binary(operation, int(1, span), self.code(&right.sum, span))),
                };
                multiply(&self.with_slack(left)?, &factor.into())
            }
            // `y << 8 | x`
            Binary::Or if left.origin.is_some() || right.origin.is_some() => {
                let sum = self.add(left, right)?;
                self.with_slack(&sum)
            }
            _ => Some(self.operation_atom(operation, left, right).into()),
        }
    }

    /// Adds an atom that is expected to be 0, but that the proof allows to be anything.
    fn with_slack(&mut self, form: &Form) -> Option<Form> {
        Some(Form { sum: form.sum.plus(&self.add_choice(0))?, origin: form.origin.clone() })
    }

    /// Of two terms with keys, one says whose the slot is: the first `i` in `i * n + i`, and the last in `t[i] * n + i`.
    fn add(&mut self, left: &Form, right: &Form) -> Option<Form> {
        let rank = |term: &Form| {
            let key = term.sum.key()?;
            let stride = term.sum.factor_of(&[Atom::Key(key)]).as_constant().map_or(u64::MAX, i64::unsigned_abs);
            Some((self.keys[key].order.is_none(), term.origin.is_some(), stride))
        };
        let (major, minor) = if rank(left) < rank(right) { (right, left) } else { (left, right) };
        let sum = Form { sum: major.sum.plus(&self.without_key(&minor.sum)?)?, origin: major.origin.clone() };
        Some(self.rejoin_division(&sum).unwrap_or(sum))
    }

    /// The same int, with its key seen as any other value that varies.
    fn without_key(&mut self, sum: &Sum) -> Option<Sum> {
        let Some(key) = sum.key() else { return Some(sum.clone()) };
        let varying = self.add_varying(Source::Key(key));
        sum.substituted(|atom| Some(if atom == Atom::Key(key) { varying.clone() } else { Sum::atom(atom) }))
    }

    /// Turns `(i / W) * W + i % W` back into `i`.
    fn rejoin_division(&mut self, form: &Form) -> Option<Form> {
        let factors = form.sum.factors();
        let factor_of = |atom: Atom| factors.iter().find(|group| group.0[..] == [atom]).map(|group| &group.1);
        let (dividend, factor, rest) = form.sum.atoms().find_map(|atom| {
            let (Binary::Divide | Binary::Remainder, dividend, divisor) = self.operation(&Sum::atom(atom))? else {
                return None;
            };
            let quotient = self.find_operation(Binary::Divide, &dividend.sum, &divisor.sum)?;
            let remainder = self.find_operation(Binary::Remainder, &dividend.sum, &divisor.sum)?;
            let factor = factor_of(remainder)?;
            if *factor_of(quotient)? != factor.times(&divisor.sum)? {
                return None;
            }
            let parts = Sum::atom(quotient).times(&divisor.sum)?.plus(&Sum::atom(remainder))?;
            Some((dividend.clone(), factor.clone(), form.sum.minus(&parts.times(factor)?)?))
        })?;
        let whole = if factor.is(1) { dividend } else { multiply(&dividend, &factor.into())? };
        self.add(&Form { sum: rest, origin: form.origin.clone() }, &whole)
    }

    /// One operation on the same operands gives the same atom.
    fn operation_atom(&mut self, operation: Binary, left: &Form, right: &Form) -> Sum {
        match self.find_operation(operation, &left.sum, &right.sum) {
            Some(atom) => Sum::atom(atom),
            None => self.add_varying(Source::Operation(operation, left.clone(), right.clone())),
        }
    }

    fn find_operation(&self, operation: Binary, left: &Sum, right: &Sum) -> Option<Atom> {
        let wanted = self.simplest_operands(operation, left, right);
        let is_it = |source: &Source| {
            matches!(source, Source::Operation(own, left, right)
                if *own == operation && self.simplest_operands(operation, &left.sum, &right.sum) == wanted)
        };
        self.varying.iter().position(is_it).map(Atom::Varying)
    }

    /// `i / W / H` is `i / (W * H)`, and `i % (W * H) % W` is `i % W`.
    fn simplest_operands(&self, operation: Binary, left: &Sum, right: &Sum) -> (Sum, Sum) {
        let simpler = self.operation(left).and_then(|(inner, dividend, divisor)| match (inner, operation) {
            (Binary::Divide, Binary::Divide) => Some((dividend.sum.clone(), divisor.sum.times(right)?)),
            (Binary::Remainder, Binary::Remainder) => {
                divisor.sum.divided_by(right).map(|_| (dividend.sum.clone(), right.clone()))
            }
            _ => None,
        });
        simpler.unwrap_or_else(|| (left.clone(), right.clone()))
    }

    /// An int that is one of two, if they agree on whose slot it is.
    pub fn either(&mut self, one: &Meaning, other: &Meaning) -> Option<Meaning> {
        if one.plain == other.plain {
            return Some(Meaning::new(one.plain.clone(), None));
        }
        let (one, other) = (one.most_detailed(), other.most_detailed());
        // A function may give -1 for "no slot".
        let is_no_slot = |form: &Form| form.sum.as_constant().is_some_and(|index| index < 0);
        let plain = match (is_no_slot(one), is_no_slot(other)) {
            (true, _) if other.sum.key().is_some() => self.with_slack(other)?,
            (_, true) if one.sum.key().is_some() => self.with_slack(one)?,
            _ => {
                let difference = other.sum.minus(&one.sum)?;
                let agree = one.sum.key().is_some() && difference.key().is_none() && one.origin == other.origin;
                if !agree || !self.cannot_raise(&difference) {
                    return None;
                }
                Form { sum: one.sum.plus(&difference.times(&self.add_choice(1))?)?, origin: one.origin.clone() }
            }
        };
        Some(Meaning::new(plain, None))
    }
}

fn multiply(left: &Form, right: &Form) -> Option<Form> {
    let (keyed, other) = if left.sum.key().is_some() { (left, right) } else { (right, left) };
    let sum = keyed.sum.times(&other.sum)?;
    if sum.key().is_none() {
        return Some(sum.into());
    }
    let origin = keyed.origin.clone().unwrap_or_else(|| keyed.sum.fixed_part()).times(&other.sum)?;
    other.sum.is_fixed().then_some(Form { sum, origin: Some(origin) })
}

fn negate(form: &Form) -> Option<Form> {
    let origin = if let Some(origin) = &form.origin { Some(origin.negated()?) } else { None };
    Some(Form { sum: form.sum.negated()?, origin })
}
