//! Snapshots and reloads.

use std::hint::black_box;

use abreast::Limits;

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
