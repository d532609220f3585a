//! Runs Abreast functions as Bevy systems, over component columns that are lent with no copy.
//!
//! ```
//! use abreast::{Engine, Plain};
//! use bevy_abreast::{AbreastPlugin, script_system};
//! use bevy_app::{App, TaskPoolPlugin, Update};
//! use bevy_ecs::prelude::*;
//! use bevy_transform::components::Transform;
//!
//! #[derive(Component, Clone, Copy, Default, Plain)]
//! struct Speed { up: f32 }
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("game.ab");
//! std::fs::write(&path, "
//!     void rise(array<Transform>& places, const array<Speed>& speeds) {
//!         parallel_for (auto& place, auto speed : places, speeds) { place.translation.y += speed.up; }
//!     }")?;
//!
//! let mut engine = Engine::new();
//! engine.class::<Speed>();
//! let mut app = App::new();
//! app.add_plugins((TaskPoolPlugin::default(), AbreastPlugin::new(engine, &path)));
//! app.add_systems(Update, script_system::<(&mut Transform, &Speed), ()>("rise"));
//!
//! let balloon = app.world_mut().spawn((Transform::default(), Speed { up: 2.0 })).id();
//! app.update();
//! assert_eq!(app.world().get::<Transform>(balloon).unwrap().translation.y, 2.0);
//! # Ok::<(), std::io::Error>(())
//! ```

mod columns;
mod scripting;
mod system;
mod transform;

use std::path::PathBuf;

use abreast::{Engine, Limits, Pool};
use bevy_app::{App, First, Plugin};
use bevy_ecs::system::ResMut;
use bevy_tasks::{ComputeTaskPool, TaskPool};

pub use self::columns::{Column, Columns};
pub use self::scripting::Scripting;
pub use self::system::{script_system, script_system_with_messages};
pub use self::transform::describe_transform;

/// Loads a script into the [`Scripting`] resource, and reloads it whenever it or one of its imports is saved.
pub struct AbreastPlugin {
    engine: Engine,
    path: PathBuf,
    limits: Limits,
    pool: Option<std::sync::Arc<Pool>>,
}

impl AbreastPlugin {
    /// The engine gains `Transform`, and the script's loops run on Bevy's compute pool.
    pub fn new(engine: Engine, path: impl Into<PathBuf>) -> Self {
        Self { engine, path: path.into(), limits: Limits::new(), pool: None }
    }

    /// What the script may spend. A system that meets a limit logs that, and the game goes on.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Runs loops on another pool than Bevy's.
    #[must_use]
    pub fn pool(self, pool: Pool) -> Self {
        Self { pool: Some(pool.into()), ..self }
    }
}

impl Plugin for AbreastPlugin {
    fn build(&self, app: &mut App) {
        let bevys = || {
            let tasks = ComputeTaskPool::get_or_init(TaskPool::default);
            Pool::with_helpers(tasks.thread_num(), |work| tasks.spawn(async move { work() }).detach()).into()
        };
        let mut engine = self.engine.clone();
        describe_transform(engine.pool(self.pool.clone().unwrap_or_else(bevys)));
        app.insert_resource(Scripting::new(engine, self.path.clone(), self.limits.clone()));
        app.add_systems(First, |mut scripting: ResMut<Scripting>| scripting.reload_if_saved());
    }
}
