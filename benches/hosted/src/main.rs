//! Times what a host sees, and prints the results as Markdown. The arguments name the reports; with none, all run.

#![expect(clippy::disallowed_methods, reason = "timings need not be the same on every machine")]

mod calls;
mod data;
mod game;
mod state;
#[path = "../../src/table.rs"]
mod table;
mod timing;

use abreast::{Engine, Limits, Pool, Script};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Report = (&'static str, fn() -> Result);

const REPORTS: [Report; 10] = [
    ("start", calls::start),
    ("calls", calls::calls),
    ("world", calls::world),
    ("lending", data::lending),
    ("captures", data::captures),
    ("game", game::tick),
    ("snapshot", state::snapshot),
    ("save", state::save),
    ("steps", state::steps),
    ("reload", state::reload),
];

fn main() -> Result {
    let words: Vec<_> = std::env::args().skip(1).collect();
    if let Some(word) = words.iter().find(|&word| REPORTS.iter().all(|report| report.0 != word)) {
        return Err(format!("`{word}` is not one of {:?}", REPORTS.map(|report| report.0)).into());
    }
    let is_wanted = |name| words.is_empty() || words.iter().any(|word| word == name);
    REPORTS.iter().filter(|report| is_wanted(report.0)).try_for_each(|report| report.1())
}

fn engine(threads: usize) -> Engine {
    let mut engine = Engine::new();
    engine.pool(Pool::new(threads));
    engine
}

fn start(engine: &Engine, text: &str) -> Result<Script> {
    Ok(engine.compile("bench.ab", text)?.start(Limits::new())?)
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Luau at its fastest settings, with or without its machine code.
fn luau(is_native: bool) -> mlua::Lua {
    let lua = mlua::Lua::new();
    lua.enable_jit(is_native);
    lua.set_compiler(mlua::chunk::Compiler::new().set_optimization_level(2));
    lua
}
