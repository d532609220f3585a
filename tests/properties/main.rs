//! Seeded property tests. `ABREAST_CASES` sets how many programs are generated, and `ABREAST_SEED` which.

mod differential;
mod expressions;
mod generate;
mod library;
mod mistakes;
mod operators;
mod sweeps;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn runner(cases: u32) -> TestRunner {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u32>().unwrap());
    let (cases, seed) = (number("ABREAST_CASES").unwrap_or(cases), number("ABREAST_SEED").unwrap_or(1));
    let rng_seed = RngSeed::Fixed(seed.into());
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 600, ..Config::default() })
}

#[test]
fn generated_programs_agree_everywhere() {
    let choices = proptest::collection::vec(any::<u8>(), 40..400);
    let outcome = runner(1000).run(&choices, |choices| differential::check(&choices).map_err(TestCaseError::fail));
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
