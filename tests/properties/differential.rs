//! Runs a generated program in several ways, which must all give the same bytes and leak nothing.
//!
//! The oracle is the unoptimized interpreter on one thread, with every hold a copy and every lease a pin.
//! If no parallel loop fails there, it must also agree with the same program written with plain `for` loops, which is
//! what shows that the compiler admitted no race.

use std::sync::{Arc, Mutex};

use abreast::{Engine, Limits, Pool, Tier, Vectors};

use crate::generate::{self, PARALLEL_FAILED};
use crate::loops;

/// Each program runs on lanes, and then on one of these tiers and pools.
const WAYS: [(Tier, usize); 6] =
    [(Tier::Auto, 0), (Tier::Native, 0), (Tier::Auto, 1), (Tier::Native, 2), (Tier::Auto, 2), (Tier::Interpreter, 2)];

thread_local! {
    static BASE: (Engine, [Arc<Pool>; 3]) = (Engine::new(), [Pool::new(1), Pool::new(2), Pool::with_stress(3, 5)].map(Arc::new));
}

/// What a program shows, and how it ends.
pub fn run(text: &str, pool: usize, set_up: impl FnOnce(&mut Engine) -> &mut Engine) -> Result<String, String> {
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

/// A generated program, and what the oracle made of it.
struct Trial {
    text: String,
    /// The same program with plain loops.
    serial: String,
    expected: String,
}

impl Trial {
    fn new(template: &str) -> Result<Self, String> {
        let (text, serial) =
            (template.replace("PARALLEL_FOR", "parallel_for"), template.replace("PARALLEL_FOR", "for"));
        let expected = run(&text, 0, |engine| engine.tier(Tier::Interpreter).skip_optimizer())?;
        Ok(Self { text, serial, expected })
    }

    fn compare(&self, way: &str, found: &str) -> Result<(), String> {
        if found == self.expected {
            return Ok(());
        }
        let difference = self.expected.lines().zip(found.lines()).enumerate().find(|(_, pair)| pair.0 != pair.1);
        Err(format!("{way} differs from the oracle at this line: {difference:.2000?}\n{}", self.text))
    }

    fn check_on(&self, tier: Tier, vectors: Vectors, pool: usize) -> Result<(), String> {
        let found = run(&self.text, pool, |engine| engine.tier(tier).vectors(vectors).force_lanes())?;
        self.compare(&format!("{tier:?} with {vectors:?} on pool {pool}"), &found)
    }

    fn check_on_one_more_way(&self, choice: u8) -> Result<(), String> {
        // The baseline has no machine code for lanes, so it is left out if there is anything else.
        let (choice, vectors) = (usize::from(choice), Vectors::available().collect::<Vec<_>>());
        let wide = vectors[1..].get(choice / WAYS.len() % 2).or(vectors.last()).copied().unwrap_or_default();
        let (tier, pool) = WAYS[choice % WAYS.len()];
        self.check_on(tier, wide, pool)
    }

    fn check_with_plain_loops(&self) -> Result<(), String> {
        // A parallel loop's elements draw from streams of their own.
        if self.expected.contains(PARALLEL_FAILED) || self.serial == self.text || self.text.contains("rng") {
            return Ok(());
        }
        self.compare("the serial loop", &run(&self.serial, 0, |engine| engine.tier(Tier::Interpreter))?)
    }
}

/// Checks a program of the general kind, on lanes of one width.
pub fn check(choices: &[u8]) -> Result<(), String> {
    let Some((&[first, second], choices)) = choices.split_first_chunk() else { return Ok(()) };
    let (trial, vectors) = (Trial::new(&generate::program(choices))?, Vectors::available().collect::<Vec<_>>());
    trial.check_on(Tier::Lanes, vectors[usize::from(first / 3) % vectors.len()], usize::from(first % 3))?;
    trial.check_on_one_more_way(second)?;
    trial.check_with_plain_loops()
}

/// Checks a program of loops, on lanes of every width and as machine code. Gives what the program shows.
pub fn check_loops(choices: &[u8]) -> Result<String, String> {
    let Some((&[first, second], choices)) = choices.split_first_chunk() else { return Ok(String::new()) };
    let trial = Trial::new(&loops::program(choices))?;
    trial.check_on(Tier::Lanes, Vectors::default(), usize::from(first % 3))?;
    for (turn, vectors) in Vectors::available().enumerate() {
        trial.check_on(Tier::Auto, vectors, (usize::from(first) + turn) % 2)?;
    }
    let vectors: Vec<_> = Vectors::available().collect();
    trial.check_on(Tier::Native, vectors[usize::from(first / 3) % vectors.len()], 0)?;
    trial.check_on_one_more_way(second)?;
    trial.check_with_plain_loops()?;
    Ok(trial.expected)
}
