//! The property test of generated programs, with its choices made by the fuzzer.
#![no_main]

#[path = "../tests/properties/differential.rs"]
mod differential;
#[path = "../tests/properties/expressions.rs"]
mod expressions;
#[path = "../tests/properties/generate.rs"]
mod generate;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| differential::check(choices).unwrap_or_else(|fault| panic!("{fault}")));
