//! The game's whole state: as a hash for peers to compare, and as a save.

use std::hash::{DefaultHasher, Hash, Hasher};

use abreast::{Error, Script};
use bevy_abreast::ScriptInstance;
use bevy_asset::AssetServer;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_transform::components::Transform;
use serde::{Deserialize, Serialize};

use super::game::{Game, Keep, Order, Role, Strike, Tower, Unit};

#[derive(Serialize, Deserialize)]
pub struct Saved {
    keep: Keep,
    /// In the order of their rows.
    units: Vec<SavedUnit>,
    scripts: Vec<(Role, Vec<u8>)>,
}

/// Its floats are kept as their bits.
#[derive(Hash, Serialize, Deserialize)]
struct SavedUnit {
    id: u32,
    place: [u32; 3],
    velocity: [u32; 3],
    is_marching: bool,
}

impl SavedUnit {
    fn of((place, unit): (&Transform, &Unit)) -> Self {
        let [place, velocity] = [place.translation, unit.velocity].map(|vector| vector.to_array().map(f32::to_bits));
        Self { id: unit.id, place, velocity, is_marching: unit.is_marching }
    }

    fn components(&self) -> (Transform, Unit) {
        let [place, velocity] = [self.place, self.velocity].map(|bits| Vec3::from_array(bits.map(f32::from_bits)));
        (Transform::from_translation(place), Unit { id: self.id, velocity, is_marching: self.is_marching })
    }
}

impl Game {
    pub fn hash(&mut self) -> Result<u64, Error> {
        let mut hasher = DefaultHasher::new();
        (self.of_each_script(Script::hash)?, self.saved_units(), self.keep()).hash(&mut hasher);
        Ok(hasher.finish())
    }

    pub fn save(&mut self) -> Result<Saved, Error> {
        Ok(Saved { keep: self.keep().clone(), units: self.saved_units(), scripts: self.of_each_script(Script::save)? })
    }

    pub fn load(&mut self, saved: &Saved) {
        let world = self.app.world_mut();
        let old: Vec<_> = world.query_filtered::<Entity, Or<(With<Unit>, With<Role>)>>().iter(world).collect();
        for entity in old {
            world.despawn(entity);
        }
        // To the new instances, the messages of the last two frames would be unread.
        world.resource_mut::<Messages<Strike>>().clear();
        world.resource_mut::<Messages<Order>>().clear();
        world.insert_resource(saved.keep.clone());
        world.spawn_batch(saved.units.iter().map(SavedUnit::components));
        for (role, bytes) in &saved.scripts {
            let instance = role.instance(world.resource::<AssetServer>()).resuming(bytes.clone());
            let mut entity = world.spawn((*role, instance));
            if let Role::Tower(number) = *role {
                entity.insert(Tower { number });
            }
        }
        self.start_scripts();
    }

    fn saved_units(&mut self) -> Vec<SavedUnit> {
        let world = self.app.world_mut();
        world.query::<(&Transform, &Unit)>().iter(world).map(SavedUnit::of).collect()
    }

    /// What each script gives, in the order in which they run.
    fn of_each_script<T>(&mut self, ask: fn(&mut Script) -> Result<T, Error>) -> Result<Vec<(Role, T)>, Error> {
        let (world, mut answers) = (self.app.world_mut(), Vec::new());
        for (&role, mut instance) in world.query::<(&Role, &mut ScriptInstance)>().iter_mut(world) {
            answers.push((role, ask(instance.script().expect("between frames, every script has started"))?));
        }
        answers.sort_by_key(|&(role, _)| role);
        Ok(answers)
    }
}
