//! The formulas against `libm`, against exact results, and against the bits that they have always given.

use super::scalar::Words;
use super::value::power_of_two;
use super::*;
use std::f64::consts::{E, FRAC_PI_2, FRAC_PI_4, LN_2, PI, SQRT_2};

#[derive(Clone, Copy, Debug)]
enum Function {
    One(Unary, fn(f64) -> f64),
    Two(Binary, fn(f64, f64) -> f64),
}

use Function::{One, Two};

const FUNCTIONS: [Function; 12] = [
    One(Unary::Exp, libm::exp),
    One(Unary::Log, libm::log),
    One(Unary::Log2, libm::log2),
    One(Unary::Log10, libm::log10),
    One(Unary::Sin, libm::sin),
    One(Unary::Cos, libm::cos),
    One(Unary::Tan, libm::tan),
    One(Unary::Tanh, libm::tanh),
    One(Unary::Atan, libm::atan),
    Two(Binary::Pow, libm::pow),
    Two(Binary::Atan2, libm::atan2),
    Two(Binary::Hypot, libm::hypot),
];

impl Function {
    fn apply(self, x: f64, y: f64) -> f64 {
        match self {
            One(operation, _) => one(operation, x),
            Two(operation, _) => two(operation, x, y),
        }
    }

    fn by_libm(self, x: f64, y: f64) -> f64 {
        match self {
            One(_, function) => function(x),
            Two(_, function) => function(x, y),
        }
    }
}

fn one(operation: Unary, x: f64) -> f64 {
    f64::from_bits(operation.apply(x.to_bits()).unwrap())
}

fn two(operation: Binary, x: f64, y: f64) -> f64 {
    f64::from_bits(operation.apply(x.to_bits(), y.to_bits()).unwrap())
}

fn attempt(function: Function, x: f64, y: f64) -> Attempt<u64> {
    match function {
        One(operation, _) => unary(&Words, operation, x.to_bits()).unwrap(),
        Two(operation, _) => binary(&Words, operation, x.to_bits(), y.to_bits()).unwrap(),
    }
}

/// Every pair of special values, then seeded pairs of every size and both signs.
fn arguments() -> Vec<(f64, f64)> {
    let ordinary = [0.0, 0.5, 1.0, 2.0, 3.0, 0.015625, 0.785, FRAC_PI_4, PI, 20.0, 64.0, 707.0, 709.7, 745.0, 746.5];
    let extreme = [2048.0, 1.5e9, 1e16, 1e200, f64::MAX, f64::INFINITY, f64::NAN, 1e-200, f64::MIN_POSITIVE, 5e-324];
    let special: Vec<f64> = ordinary.into_iter().chain(extreme).flat_map(|x| [x, -x]).collect();
    let mut pairs: Vec<_> = special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y))).collect();

    let mut state = 1u64;
    let mut draw = |exponents: u64| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        let exponent = 1023 - exponents / 2 + (state >> 20) % exponents;
        f64::from_bits(state & !(0x7FF << 52) | exponent << 52)
    };
    for exponents in [2, 8, 24, 70, 2046] {
        for _ in 0..4000 {
            pairs.push((draw(exponents), draw(exponents)));
            pairs.push((draw(exponents), draw(12).round()));
        }
    }
    pairs
}

#[test]
fn results_are_close_to_those_of_libm() {
    for function in FUNCTIONS {
        // These two of `libm`'s are themselves up to 2 ulps off.
        let bound = if matches!(function, One(Unary::Tanh, _) | Two(Binary::Atan2, _)) { 2 } else { 1 };
        for (x, y) in arguments() {
            let (ours, theirs) = (function.apply(x, y), function.by_libm(x, y));
            let is_close = ours.to_bits().abs_diff(theirs.to_bits()) <= bound;
            assert!(is_close || ours.is_nan() && theirs.is_nan(), "{function:?} of {x:e}, {y:e}: {ours:e}, {theirs:e}");
        }
    }
}

#[test]
fn a_formula_that_is_right_gives_the_bits_of_apply() {
    for function in FUNCTIONS {
        for (x, y) in arguments() {
            let Attempt { result, is_right } = attempt(function, x, y);
            assert!(is_right == 0 || result == function.apply(x, y).to_bits(), "{function:?} of {x:e}, {y:e}");
        }
    }
}

#[test]
fn the_formulas_cover_ordinary_arguments() {
    let [exp, log, log2, log10, sin, cos, tan, tanh, atan, pow, atan2, hypot] = FUNCTIONS;
    let covers = |function, x, y| assert_eq!(attempt(function, x, y).is_right, 1, "{function:?} of {x:e}, {y:e}");
    for function in FUNCTIONS {
        for x in [0.0, 1e-9, 0.5, 1.0, 700.0] {
            covers(function, x, 1.5);
        }
    }
    for function in [log, log2, log10, sin, cos, tan, tanh, atan] {
        covers(function, 1e9, 0.0);
    }
    for x in [-700.0, -750.0, f64::NEG_INFINITY] {
        covers(exp, x, 0.0);
    }
    for (x, y) in [(-1.5, 2.0), (-1.5, -3.0), (5.0, 0.0), (0.01, 500.0)] {
        covers(pow, x, y);
    }
    covers(atan2, 0.0, 0.0);
    covers(hypot, 0.0, 0.0);
}

#[test]
fn results_that_a_float_can_hold_are_exact() {
    use {Binary::*, Unary::*};
    for operation in [Sin, Tan, Tanh, Atan] {
        for zero in [0.0, -0.0] {
            assert_eq!(one(operation, zero).to_bits(), f64::to_bits(zero), "{operation:?}");
        }
    }
    assert_eq!([one(Exp, 0.0), one(Cos, 0.0), one(Log, 1.0)].map(f64::to_bits), [1.0, 1.0, 0.0].map(f64::to_bits));
    for k in -1022..=1023 {
        assert_eq!((two(Pow, 2.0, k as f64), one(Log2, power_of_two(k))), (power_of_two(k), k as f64));
    }
    for k in 0..=22 {
        assert_eq!(one(Log10, 10u128.pow(k) as f64), f64::from(k));
    }
    for base in -300..=300i128 {
        let (mut power, mut exponent) = (1, 0.0);
        while power as f64 as i128 == power && power.abs() < 1 << 100 && exponent < 100.0 {
            assert_eq!(two(Pow, base as f64, exponent), power as f64, "{base} to the {exponent}");
            power *= base;
            exponent += 1.0;
        }
        let root = base.abs() as f64;
        assert_eq!([two(Pow, root * root, 0.5), two(Pow, root * root, 1.5)], [root, root * root * root]);
    }
    for (x, y) in arguments() {
        if x.is_finite() && y.is_finite() {
            assert_eq!([two(Pow, x, 1.0), two(Pow, x, 2.0), two(Hypot, x, 0.0)], [x, x * x, x.abs()]);
        }
    }
    for (m, n) in (1..2000i64).map(|n| (n * 30_011 + 1, n * 17_389)) {
        assert_eq!(two(Hypot, (m * m - n * n) as f64, (2 * m * n) as f64), (m * m + n * n) as f64);
    }
}

#[test]
fn well_known_values_are_the_nearest_floats() {
    use {Binary::*, Unary::*};
    assert_eq!([one(Exp, 1.0), one(Log, E), one(Log, 2.0), two(Pow, 2.0, 0.5)], [E, 1.0, LN_2, SQRT_2]);
    assert_eq!([one(Sin, FRAC_PI_2), one(Cos, PI), one(Atan, 1.0)], [1.0, -1.0, FRAC_PI_4]);
    assert_eq!([two(Atan2, 1.0, 0.0), two(Atan2, 0.0, -1.0), two(Atan2, -1.0, 1.0)], [FRAC_PI_2, PI, -FRAC_PI_4]);
}

/// Saved states and replays depend on these bits.
#[test]
fn the_bits_never_change() {
    let hashes = FUNCTIONS.map(|function| {
        let results = arguments().into_iter().map(|(x, y)| function.apply(x, y)).filter(|result| !result.is_nan());
        let mix =
            |hash: u64, result: f64| (hash.rotate_left(29) ^ result.to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        results.fold(0, mix) >> 32
    });
    let pinned = [
        2233114166, 3069691442, 2558718677, 1872896276, 905136986, 369100481, 2646524860, 1777509108, 1376391186,
        2929742845, 2288897730, 3270675254,
    ];
    assert_eq!(hashes, pinned);
}
