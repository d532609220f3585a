//! Seeded property tests. `ABREAST_CASES` sets how many programs are generated, and `ABREAST_SEED` which.

mod choose;
mod debugged;
mod differential;
mod edits;
mod expressions;
mod forgery;
mod format;
mod generate;
mod handles;
mod library;
mod loops;
mod mistakes;
mod operators;
mod ownership;
mod references;
mod sweeps;

use std::cell::{Cell, RefCell};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn runner(cases: u32) -> TestRunner {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u32>().unwrap());
    let (cases, seed) = (number("ABREAST_CASES").unwrap_or(cases), number("ABREAST_SEED").unwrap_or(1));
    let rng_seed = RngSeed::Fixed(seed.into());
    TestRunner::new(Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: number("ABREAST_SHRINKS").unwrap_or(600),
        ..Config::default()
    })
}

#[test]
fn generated_programs_agree_everywhere() {
    let choices = proptest::collection::vec(any::<u8>(), 40..400);
    let outcome = runner(1000).run(&choices, |choices| differential::check(&choices).map_err(TestCaseError::fail));
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn generated_loops_agree_everywhere() {
    let (finished, failed) = (Cell::new(0), Cell::new(0));
    let outcome = runner(200).run(&proptest::collection::vec(any::<u8>(), 150..500), |choices| {
        let shown = differential::check_loops(&choices).map_err(TestCaseError::fail)?;
        finished.set(finished.get() + shown.matches(loops::FINISHED).count());
        failed.set(failed.get() + shown.matches(loops::FAILED).count());
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));

    // Loops that mostly fail, or never do, would agree without showing much. A short run says too little about that.
    let (failed, calls) = (failed.get(), finished.get() + failed.get());
    assert!(calls < 1000 || (calls / 25..calls / 3).contains(&failed), "{failed} of {calls} calls failed");
}

#[test]
fn edits_to_a_running_game_lose_nothing_in_silence() {
    let outcome = runner(30).run(&proptest::collection::vec(any::<u8>(), 60..110), |choices| {
        edits::check(&choices);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn forged_saves_are_refused_or_harmless() {
    let (forger, accepted, all) = (RefCell::new(forgery::Forger::new()), Cell::new(0), Cell::new(0));
    let outcome = runner(1500).run(&proptest::collection::vec(any::<u8>(), 7..16), |choices| {
        accepted.set(accepted.get() + usize::from(forger.borrow_mut().check(&choices)));
        all.set(all.get() + 1);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));

    // Forgeries that are all refused, or all accepted, would try only one side.
    let (accepted, all) = (accepted.get(), all.get());
    assert!(all < 1000 || (all / 20..all * 9 / 10).contains(&accepted), "{accepted} of {all} were accepted");
}
