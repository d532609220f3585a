//! Snapshots, saves, reloads, and counting steps.

use std::hint::black_box;

use abreast::{Engine, Limits};

use crate::timing::{compare, contender};
use crate::{Result, engine, start};

const UNITS: usize = 50_000;
const WORDS_OF_UNIT: usize = 6;

pub fn snapshot() -> Result {
    let text =
        format!("class Unit {{ float x; float y; float vx; float vy; int hp; int id; }} array<Unit> units({UNITS});");
    let (mut script, bytes) = (start(&engine(1), &text)?, vec![1u64; UNITS * WORDS_OF_UNIT]);
    let snapshot = contender("snapshot", || Ok(script.snapshot().map(drop)?));
    let copy = contender("a copy of its bytes", || {
        black_box(bytes.clone());
        Ok(())
    });
    compare("50,000 flat units", "µs", 1e6, 500, vec![snapshot, copy])
}

pub fn save() -> Result {
    for (title, last_field) in [("50,000 flat units", "int id"), ("50,000 flat units with padding", "int32 id")] {
        let text = format!(
            "class Unit {{ float x; float y; float vx; float vy; int hp; {last_field}; }} array<Unit> units({UNITS});"
        );
        let (mut script, bytes) = (start(&engine(1), &text)?, vec![1u64; UNITS * WORDS_OF_UNIT]);
        let (saved, mut other) = (script.save()?, start(&engine(1), &text)?);
        let save = contender("save", || Ok(script.save().map(drop)?));
        let copy = contender("a copy of its bytes", || {
            black_box(bytes.clone());
            Ok(())
        });
        let load = contender("load", || Ok(other.load(&saved).map(drop)?));
        compare(title, "µs", 1e6, 200, vec![save, copy, load])?;
    }
    Ok(())
}

pub fn steps() -> Result {
    const PROGRAMS: [(&str, &str); 5] = [
        ("calls", "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } int run() { return fib(27); }"),
        (
            "a loop that branches",
            "int run() { int turns = 0; for (int i = 1; i < 10000; i++) {
                for (int n = i; n != 1; turns++) { n = n % 2 == 0 ? n / 2 : 3 * n + 1; } } return turns; }",
        ),
        (
            "a loop over an array",
            "array<float> xs(10000); int run() {
                for (int i = 0; i < 300; i++) { for (auto& x : xs) { x = x * 0.5 + 1; } } return 0; }",
        ),
        (
            "a parallel loop with a loop inside",
            "array<int> counts(20000); int run() { parallel_for (auto& count : counts) {
                float x = count; count = 0; while (x < 500) { x = x * 1.01 + 1; count++; } } return 0; }",
        ),
        (
            "strings and maps",
            "int run() { map<string, int> seen; for (int i = 0; i < 30000; i++) { seen[`w${i % 500}`]++; } return seen.size(); }",
        ),
    ];
    for (title, text) in PROGRAMS {
        let timed = |name, engine: &Engine| -> Result<_> {
            let mut script = start(engine, text)?;
            let run = script.function::<(), i64>("run")?;
            Ok(contender(name, move || Ok(run.call(&mut script, ()).map(drop)?)))
        };
        let both = vec![timed("counting steps", engine(1).count_steps())?, timed("not counting", &engine(1))?];
        compare(title, "ms", 1e3, 30, both)?;
    }
    Ok(())
}

pub fn reload() -> Result {
    const SECTION: &str = include_str!("../../src/compile_section.txt");
    let section =
        |this: usize| SECTION.replace("$THIS", &this.to_string()).replace("$EARLIER", &(this / 2).to_string());
    let text: String = (0..2000 / SECTION.lines().count()).map(section).collect();
    let engine = engine(1);
    let program = engine.compile("bench.ab", &text)?;
    let (mut first, mut second) = (program.start(Limits::new())?, program.start(Limits::new())?);
    let whole = contender("compile and reload", || Ok(first.reload(&engine.compile("bench.ab", &text)?).map(drop)?));
    let alone = contender("reload alone", || Ok(second.reload(&program).map(drop)?));
    compare("2,000 lines", "ms", 1e3, 20, vec![whole, alone])
}
