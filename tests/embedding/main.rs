//! The public API, as a host uses it.

mod bindings;
mod costs;
mod cycles;
mod derived;
mod extending;
mod faults;
mod front_end;
mod lending;
mod nans;
mod objects;
mod refusals;
mod reload;
mod reload_code;
mod reload_structures;
mod saves;
mod snapshots;
mod steps;
mod world;

use abreast::{Engine, Limits, Pool, Script, Tier};

const TIERS: [Tier; 4] = [Tier::Interpreter, Tier::Lanes, Tier::Native, Tier::Auto];

/// An engine that shares out even the smallest loop.
fn engine() -> Engine {
    let mut engine = Engine::new();
    engine.pool(Pool::with_stress(3, 1));
    engine
}

#[track_caller]
fn start(engine: &Engine, text: &str) -> Script {
    engine.compile("test.ab", text).unwrap().start(Limits::new()).unwrap()
}

/// The message of the error that a script's top level ends with.
#[track_caller]
fn failure(engine: &Engine, text: &str) -> String {
    engine.compile("test.ab", text).unwrap().start(Limits::new()).unwrap_err().message().to_owned()
}

/// What a script's function with no parameters gives, as text.
#[track_caller]
fn call(script: &mut Script, name: &str) -> String {
    script.function::<(), String>(name).unwrap().call(script, ()).unwrap()
}

#[test]
fn all_can_go_to_other_threads() {
    fn is_portable<T: Send + Sync>() {}
    is_portable::<(Engine, abreast::Program, Script, abreast::Snapshot, abreast::Error, abreast::LoadError)>();
    let mut script =
        start(&engine(), "string f() { return `${parallel_reduce(range(9), 0, (a, b) => a + b, (a, b) => a + b)}`; }");
    assert_eq!(std::thread::spawn(move || call(&mut script, "f")).join().unwrap(), "36");
}
