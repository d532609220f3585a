//! A forged save either is refused and changes nothing, or gives a state that is safe to run.
#![no_main]

#[path = "../tests/properties/choose.rs"]
mod choose;
#[path = "../tests/properties/forgery.rs"]
mod forgery;

use std::sync::{LazyLock, Mutex};

static FORGER: LazyLock<Mutex<forgery::Forger>> = LazyLock::new(|| Mutex::new(forgery::Forger::new()));

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    FORGER.lock().unwrap().check(choices);
});
