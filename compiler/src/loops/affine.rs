//! What an index means, however it is spelled: `(y * W + x) * 3 + 1` is `3·y·W + 3·x + 1`.
//!
//! The arithmetic wraps, so two ints with one form are equal whenever computing them raises nothing.

use smallvec::SmallVec;

use crate::arith::{Binary, Unary};
use crate::ir::{Function, Op, Value};

/// How many operations are looked through, and how many terms a product may have.
const MOST_OPERATIONS: u32 = 64;
const MOST_TERMS: usize = 16;

/// Values that are multiplied together, in order.
type Product = SmallVec<[Value; 2]>;

/// A constant, plus multiples of products of values. It is affine in each value that no product holds twice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Affine {
    pub constant: i64,
    /// Sorted by product. No factor is 0.
    pub terms: Vec<(Product, i64)>,
}

impl Affine {
    pub fn of(function: &Function, value: Value) -> Self {
        let mut budget = MOST_OPERATIONS;
        Self::expand(function, value, &mut budget)
    }

    /// `self - other`, if that is a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        (self.terms == other.terms).then(|| self.constant.wrapping_sub(other.constant))
    }

    fn constant(constant: i64) -> Self {
        Self { constant, terms: Vec::new() }
    }

    fn expand(function: &Function, value: Value, budget: &mut u32) -> Self {
        use Binary::*;
        let inst = &function.insts[value];
        let opaque = || Self { constant: 0, terms: vec![(Product::from_slice(&[value]), 1)] };
        if let Op::Constant(word) = inst.op {
            return Self::constant(word as i64);
        }
        if *budget == 0 {
            return opaque();
        }
        *budget -= 1;
        let mut operand = |at: usize| Self::expand(function, inst.args[at], budget);
        let form = match inst.op {
            Op::Binary(Add | WrapAdd) => Some(operand(0).plus(&operand(1), 1)),
            Op::Binary(Subtract | WrapSubtract) => Some(operand(0).plus(&operand(1), -1)),
            Op::Binary(Multiply | WrapMultiply) => operand(0).times(&operand(1)),
            Op::Binary(ShiftLeft) if let Some(count @ 0..64) = function.constant(inst.args[1]) => {
                Some(Self::default().plus(&operand(0), 1 << count))
            }
            Op::Unary(Unary::Negate) => Some(Self::default().plus(&operand(0), -1)),
            _ => None,
        };
        form.unwrap_or_else(opaque)
    }

    /// `self + other * factor`
    fn plus(mut self, other: &Self, factor: i64) -> Self {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for (product, own) in &other.terms {
            self.add_term(product.clone(), own.wrapping_mul(factor));
        }
        self
    }

    fn times(&self, other: &Self) -> Option<Self> {
        if self.terms.len() * other.terms.len() > MOST_TERMS {
            return None;
        }
        let mut result = Self::default().plus(other, self.constant);
        for (product, factor) in &self.terms {
            result.add_term(product.clone(), factor.wrapping_mul(other.constant));
            for (other_product, other_factor) in &other.terms {
                let mut both: Product = product.iter().chain(other_product).copied().collect();
                both.sort_unstable();
                result.add_term(both, factor.wrapping_mul(*other_factor));
            }
        }
        Some(result)
    }

    fn add_term(&mut self, product: Product, factor: i64) {
        match self.terms.binary_search_by(|term| term.0.cmp(&product)) {
            Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(factor),
            Err(at) => self.terms.insert(at, (product, factor)),
        }
        self.terms.retain(|term| term.1 != 0);
    }
}
