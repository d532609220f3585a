//! The program whose saves are tested and fuzzed, and the host that it needs.

use abreast::{Engine, Limits, Plain, Script};

pub const WORLD: &str = include_str!("world.ab");

#[derive(Clone)]
struct Meter(i64);

#[derive(Clone, Copy, Default, Plain)]
struct Tile {
    is_wet: bool,
    height: f64,
    owner: i32,
}

pub fn bind(engine: &mut Engine) -> &mut Engine {
    engine.class::<Tile>();
    engine
        .object::<Meter>("Meter")
        .constructor(|level: i64| Meter(level))
        .getter("level", |meter: &Meter| meter.0)
        .method("add", |meter: &mut Meter, more: i64| meter.0 = meter.0.wrapping_add(more))
        .cloneable()
        .saveable(
            |meter| meter.0.to_le_bytes().to_vec(),
            |bytes| bytes.try_into().map(|word| Meter(i64::from_le_bytes(word))),
        );
    engine
}

/// The world after some steps.
pub fn after(engine: &Engine, steps: usize, limits: Limits) -> Script {
    let mut script = engine.compile("world.ab", WORLD).unwrap().start(limits).unwrap();
    let step = script.function::<(), String>("step").unwrap();
    for _ in 0..steps {
        step.call(&mut script, ()).unwrap();
    }
    script
}
