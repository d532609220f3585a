//! A script moves the host's own units, in place and on every core.

use abreast::{Engine, Limits, Plain};

#[derive(Clone, Copy, Default, Plain)]
struct Unit {
    x: f64,
    speed: f64,
}

const SCRIPT: &str = "
void tick(array<Unit>& units, float dt) {
    parallel_for (auto& unit : units) { unit.x += unit.speed * dt - drag(unit.x); }
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut engine = Engine::new();
    engine.function("drag", |x: f64| x * 0.01).class::<Unit>();
    let mut script = engine.compile("game.ab", SCRIPT)?.start(Limits::new().memory_cap(64 << 20))?;
    let tick = script.function::<(&mut [Unit], f64), ()>("tick")?;

    let mut units = vec![Unit { x: 0.0, speed: 3.0 }; 100_000];
    tick.call(&mut script, (&mut units, 0.5))?;
    assert_eq!(units[99_999].x, 1.5);
    Ok(())
}
