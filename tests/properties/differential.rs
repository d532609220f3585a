//! Runs a generated program in several ways, which must all give the same bytes and leak nothing.
//!
//! The oracle is the unoptimized interpreter on one thread, with every hold a copy and every lease a pin.
//! If no parallel loop fails there, it must also agree with the same program written with plain `for` loops, which is
//! what shows that the compiler admitted no race.

use std::sync::{Arc, Mutex};

use abreast::{Engine, Limits, Pool, Tier, Vectors};

use crate::generate::{PARALLEL_FAILED, program};

/// Each program runs on lanes, and then on one of these tiers and pools.
const WAYS: [(Tier, usize); 6] =
    [(Tier::Auto, 0), (Tier::Native, 0), (Tier::Auto, 1), (Tier::Native, 2), (Tier::Auto, 2), (Tier::Interpreter, 2)];

thread_local! {
    static BASE: (Engine, [Arc<Pool>; 3]) = (Engine::new(), [Pool::new(1), Pool::new(2), Pool::with_stress(3, 5)].map(Arc::new));
}

/// What a program shows, and how it ends.
fn run(text: &str, pool: usize, set_up: impl FnOnce(&mut Engine) -> &mut Engine) -> Result<String, String> {
    let (mut engine, pool) = BASE.with(|(engine, pools)| (engine.clone(), pools[pool].clone()));
    let shown = Arc::new(Mutex::new(String::new()));
    let sink = shown.clone();
    engine.serial_function("emit", move |line: &str| *sink.lock().unwrap() += &format!("{line}\n"));
    let program =
        set_up(engine.pool(pool)).compile("generated.ab", text).map_err(|error| format!("{error}\n{text}"))?;
    let mut script = program.instantiate(Limits::new());
    let ending = script.run().err().map(|error| error.to_string()).unwrap_or_default();
    match script.leaked_bytes() {
        0 => Ok(format!("{}{ending}", shown.lock().unwrap())),
        bytes => Err(format!("{bytes} bytes leaked by\n{text}")),
    }
}

pub fn check(choices: &[u8]) -> Result<(), String> {
    let Some((&[first, second], choices)) = choices.split_first_chunk() else { return Ok(()) };
    let (template, vectors) = (program(choices), Vectors::available().collect::<Vec<_>>());
    let (text, serial) = (template.replace("PARALLEL_FOR", "parallel_for"), template.replace("PARALLEL_FOR", "for"));
    let expected = run(&text, 0, |engine| engine.tier(Tier::Interpreter).skip_optimizer())?;
    let compare = |way: String, found: String| match expected.lines().zip(found.lines()).find(|pair| pair.0 != pair.1) {
        _ if found == expected => Ok(()),
        difference => Err(format!("{way} differs from the oracle: {difference:.2000?}\n{text}")),
    };
    let (any, pool) = (vectors[usize::from(first / 3) % vectors.len()], usize::from(first % 3));
    compare(format!("{any:?} on pool {pool}"), run(&text, pool, |engine| engine.tier(Tier::Lanes).vectors(any))?)?;
    // The baseline has no machine code for lanes, so it is left out if there is anything else.
    let wide = vectors[1..].get(usize::from(second) / WAYS.len() % 2).or(vectors.last()).copied().unwrap_or_default();
    let (tier, pool) = WAYS[usize::from(second) % WAYS.len()];
    compare(
        format!("{tier:?} with {wide:?} on pool {pool}"),
        run(&text, pool, |engine| engine.tier(tier).vectors(wide))?,
    )?;
    // A parallel loop's elements draw from streams of their own.
    if !expected.contains(PARALLEL_FAILED) && serial != text && !text.contains("rng") {
        compare("the serial loop".to_owned(), run(&serial, 0, |engine| engine.tier(Tier::Interpreter))?)?;
    }
    Ok(())
}
