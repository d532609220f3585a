//! The property test of generated programs, with its choices made by the fuzzer.
#![no_main]

#[allow(dead_code, reason = "the forger of saves uses the rest")]
#[path = "../tests/properties/choose.rs"]
mod choose;
#[path = "../tests/properties/differential.rs"]
mod differential;
#[path = "../tests/properties/expressions.rs"]
mod expressions;
#[path = "../tests/properties/generate.rs"]
mod generate;
#[path = "../tests/properties/loops/mod.rs"]
mod loops;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let outcome = match choices {
        [0..128, rest @ ..] => differential::check(rest),
        [_, rest @ ..] => differential::check_loops(rest).map(drop),
        [] => Ok(()),
    };
    outcome.unwrap_or_else(|fault| panic!("{fault}"));
});
