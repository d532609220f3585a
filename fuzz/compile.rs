//! Any text either is refused with places that can be shown, or loads and can run for a moment.
#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use abreast::{Engine, Limits, Pool};

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = Engine::new();
    engine.pool(Pool::new(1)).tier(abreast::Tier::Lanes);
    engine
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    match ENGINE.compile("fuzz.ab", text) {
        Err(error) => assert!(!error.to_string().is_empty()),
        Ok(program) => {
            std::hint::black_box((program.refusals(), program.explain(), program.disassemble()));
            let limits = Limits::new().memory_cap(8 << 20).timeout(Duration::from_millis(3)).call_depth(200);
            if let Ok(mut script) = program.start(limits) {
                _ = script.hash();
                _ = script.snapshot().map(|saved| script.restore(&saved));
                _ = script.reload(&program);
            }
        }
    }
});
