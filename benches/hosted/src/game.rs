//! The tick of the Bevy example, beside the same systems in Rust and in Luau. Those two have no mods or towers.

#[expect(dead_code, reason = "edits are not timed here")]
#[path = "../../../integrations/bevy/examples/siege/game.rs"]
mod siege;

use std::f32::consts::TAU;
use std::path::Path;

use bevy_abreast::AbreastPlugin;
use bevy_app::{App, TaskPoolOptions, TaskPoolPlugin, Update};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_transform::components::Transform;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

use self::siege::{Game, Strike, Unit, army};
use crate::timing::{Contender, compare, contender};
use crate::{Result, cores, luau};

const UNITS: u32 = 50_000;
const FRAMES: usize = 20;
const KEEP: f32 = 40.0;
const FIELD: f32 = 500.0;
const WAVES: u32 = 5;

pub fn tick() -> Result {
    // By default Bevy keeps cores for its other pools, and on a small machine `par_iter_mut` would then use only one.
    let mut task_pool_options = TaskPoolOptions::default();
    task_pool_options.compute.min_threads = cores();
    task_pool_options.create_default_pools();
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../integrations/bevy/examples/siege/assets");
    let game = Game::new(AbreastPlugin::for_assets(siege::engine()), &scripts, UNITS);
    let playing = |name, mut app: App| {
        contender(name, move || {
            (0..FRAMES).for_each(|_| app.update());
            Ok(())
        })
    };
    let contenders = vec![
        playing("abreast", game.app),
        playing("rust", in_rust()),
        in_luau("luau", false)?,
        in_luau("luau, native", true)?,
    ];
    compare("tick of 50,000 units", "ms", 1e3 / FRAMES as f64, 30, contenders)
}

#[derive(Resource)]
struct Rules {
    rng: Pcg32,
    frame: u32,
}

#[derive(Resource, Default)]
struct Strikes(usize);

fn in_rust() -> App {
    let mut app = App::new();
    let count = |mut heard: MessageReader<Strike>, mut strikes: ResMut<Strikes>| strikes.0 += heard.read().count();
    app.add_plugins(TaskPoolPlugin::default()).add_message::<Strike>().init_resource::<Strikes>();
    app.insert_resource(Rules { rng: Pcg32::seed_from_u64(2027), frame: 0 });
    app.add_systems(Update, (steer, march, strike, count).chain()).world_mut().spawn_batch(army(UNITS));
    app
}

fn between(rng: &mut Pcg32, low: f32, high: f32) -> f32 {
    low + (high - low) * ((rng.next_u64() >> 40) as f32 / (1 << 24) as f32)
}

fn steer(mut units: Query<(&Transform, &mut Unit)>, mut rules: ResMut<Rules>) {
    let (key, marching) = (rules.rng.next_u64(), rules.frame / 20 % WAVES);
    rules.frame += 1;
    units.par_iter_mut().for_each(|(place, mut unit)| {
        unit.is_marching |= unit.id % WAVES == marching;
        let inward = -place.translation.normalize_or_zero();
        let sideways = Vec3::new(-inward.y, inward.x, 0.0);
        let swerve = between(&mut Pcg32::new(key, unit.id.into()), -1.0, 1.4);
        let pace = 1.5 + (unit.id % WAVES) as f32 * 0.25;
        unit.velocity = unit.velocity.lerp((inward + sideways * swerve) * pace, 0.2);
    });
}

fn march(mut units: Query<(&mut Transform, &Unit)>) {
    units.par_iter_mut().for_each(|(mut place, unit)| {
        if unit.is_marching {
            place.translation += unit.velocity;
        }
    });
}

/// One pass on one thread, which is quicker here than finding the arrivals in parallel first.
fn strike(mut units: Query<(&mut Transform, &mut Unit)>, mut rules: ResMut<Rules>, mut strikes: MessageWriter<Strike>) {
    for (mut place, mut unit) in units.iter_mut().filter(|(place, _)| place.translation.length_squared() < KEEP * KEEP)
    {
        strikes.write(Strike { unit: unit.id });
        let (sin, cos) = between(&mut rules.rng, 0.0, TAU).sin_cos();
        place.translation = Vec3::new(cos, sin, 0.0) * (FIELD * between(&mut rules.rng, 0.7, 1.0));
        unit.is_marching = false;
    }
}

/// The units live in Luau's own tables, which spares it all traffic with the host.
fn in_luau(name: &'static str, is_native: bool) -> Result<Contender<'static>> {
    let lua = luau(is_native);
    lua.sandbox(true)?;
    let places = army(UNITS).map(|(Transform { translation: at, .. }, _)| mlua::Vector::new(at.x, at.y, at.z));
    let tick: mlua::Function = lua.load(include_str!("siege.lua")).call(places.collect::<Vec<_>>())?;
    Ok(contender(name, move || {
        let _alive = &lua;
        Ok((0..FRAMES).try_for_each(|_| tick.call(()))?)
    }))
}
