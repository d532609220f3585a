//! The game: its components, its systems, and its whole state for rollback.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use abreast::{Engine, Error, Plain, Script, Snapshot};
use bevy_abreast::{AbreastPlugin, Scripting, describe_transform, script_system, script_system_with_messages};
use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_transform::components::Transform;

pub const SCRIPT: &str = include_str!("siege.ab");

#[derive(Component, Clone, Copy, Default, Plain)]
pub struct Unit {
    pub id: u32,
    pub velocity: Vec3,
    pub is_marching: bool,
}

#[derive(Message, Clone, Copy, Default, Plain)]
pub struct Strike {
    pub unit: u32,
}

/// What the host has heard of.
#[derive(Resource, Clone, Copy, Default)]
pub struct Strikes(pub usize);

pub struct Game(pub App);

pub struct Saved {
    script: Snapshot,
    units: Vec<(Transform, Unit)>,
    strikes: Strikes,
}

pub fn plugin(mut engine: Engine, script: &Path) -> AbreastPlugin {
    describe_transform(&mut engine);
    engine.class::<Unit>();
    engine.class::<Strike>();
    AbreastPlugin::new(engine, script)
}

/// The units, spread over a ring.
pub fn army(count: u32) -> impl Iterator<Item = (Transform, Unit)> {
    let scattered = |id: u32, factor: u32| (id.wrapping_mul(factor) >> 16) as f32 / 32768.0 - 1.0;
    (0..count).map(move |id| {
        let direction = Vec3::new(scattered(id, 0xC13F_A9A9), scattered(id, 0x91E1_0DA5), 0.0).normalize_or(Vec3::X);
        (
            Transform::from_translation(direction * (380.0 + 120.0 * scattered(id, 0x9E37_79B9))),
            Unit { id, ..Unit::default() },
        )
    })
}

impl Game {
    pub fn new(plugin: AbreastPlugin, units: u32) -> Self {
        let mut app = App::new();
        let systems = (
            script_system::<(&Transform, &mut Unit), ()>("steer"),
            script_system::<(&mut Transform, &Unit), ()>("march"),
            script_system_with_messages::<(&mut Transform, &mut Unit), (), Strike>("strike"),
            |mut heard: MessageReader<Strike>, mut strikes: ResMut<Strikes>| strikes.0 += heard.read().count(),
        );
        app.add_plugins((TaskPoolPlugin::default(), plugin)).add_message::<Strike>().init_resource::<Strikes>();
        app.add_systems(Update, systems.chain());
        // No unit is ever despawned or given another component, so the rows keep their order.
        app.world_mut().spawn_batch(army(units));
        Self(app)
    }

    pub fn scripting(&mut self) -> &mut Scripting {
        self.0.world_mut().resource_mut::<Scripting>().into_inner()
    }

    pub fn script(&mut self) -> &mut Script {
        self.scripting().script().expect("the game's script has started")
    }

    pub fn play(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.0.update());
    }

    pub fn units(&mut self) -> Vec<(Transform, Unit)> {
        let world = self.0.world_mut();
        world.query::<(&Transform, &Unit)>().iter(world).map(|(place, unit)| (*place, *unit)).collect()
    }

    pub fn save(&mut self) -> Result<Saved, Error> {
        Ok(Saved { script: self.script().snapshot()?, units: self.units(), strikes: *self.0.world().resource() })
    }

    pub fn roll_back(&mut self, saved: &Saved) -> Result<(), Error> {
        self.script().restore(&saved.script)?;
        let world = self.0.world_mut();
        world.insert_resource(saved.strikes);
        for ((mut place, mut unit), old) in
            world.query::<(&mut Transform, &mut Unit)>().iter_mut(world).zip(&saved.units)
        {
            (*place, *unit) = *old;
        }
        Ok(())
    }

    pub fn hash(&mut self) -> Result<u64, Error> {
        let mut hasher = DefaultHasher::new();
        (self.script().hash()?, self.0.world().resource::<Strikes>().0).hash(&mut hasher);
        for (place, unit) in self.units() {
            ([place.translation, unit.velocity].map(|v| v.to_array().map(f32::to_bits)), unit.is_marching)
                .hash(&mut hasher);
        }
        Ok(hasher.finish())
    }
}
