//! Runs Abreast scripts in Bevy. They are assets, they belong to entities, and systems call their functions with the
//! world and with component columns that are lent with no copy.
//!
//! ```
//! use abreast::Plain;
//! use bevy_abreast::{AbreastPlugin, ScriptInstance, WorldBindings, script_system};
//! use bevy_app::{App, TaskPoolPlugin, Update};
//! use bevy_asset::{AssetPlugin, AssetServer};
//! use bevy_ecs::prelude::*;
//! use bevy_transform::components::Transform;
//!
//! #[derive(Component, Clone, Copy, Default, Plain)]
//! struct Speed { up: f32 }
//!
//! # let folder = tempfile::tempdir()?;
//! # let assets = AssetPlugin { file_path: folder.path().display().to_string(), ..AssetPlugin::default() };
//! std::fs::write(folder.path().join("game.ab"), "
//!     void rise(array<Transform>& places, const array<Speed>& speeds) {
//!         parallel_for (auto& place, auto speed : places, speeds) { place.translation.y += speed.up; }
//!     }")?;
//!
//! let mut engine = bevy_abreast::new_engine();
//! engine.component::<Speed>();
//! let mut app = App::new();
//! app.add_plugins((TaskPoolPlugin::default(), assets, AbreastPlugin::for_assets(engine)));
//! app.add_systems(Update, script_system::<(&mut Transform, &Speed), ()>("rise"));
//!
//! let script = app.world().resource::<AssetServer>().load("game.ab");
//! let game = app.world_mut().spawn(ScriptInstance::new(script)).id();
//! let balloon = app.world_mut().spawn((Transform::default(), Speed { up: 2.0 })).id();
//! while !app.world().get::<ScriptInstance>(game).unwrap().is_running() {
//!     app.update();
//! }
//! assert_eq!(app.world().get::<Transform>(balloon).unwrap().translation.y, 2.0);
//! # Ok::<(), std::io::Error>(())
//! ```

/// The example in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;

mod asset;
mod bindings;
mod columns;
mod entity;
mod instance;
mod running;
mod scripting;
mod settle;
mod system;
mod transform;
mod world;

use std::path::PathBuf;
use std::sync::Arc;

use abreast::{Engine, Limits, Pool};
use bevy_app::{App, First, Plugin, PreUpdate};
use bevy_asset::{AssetApp, AssetServer, AssetTrackingSystems, Assets};
use bevy_ecs::prelude::*;
use bevy_tasks::ComputeTaskPool;

pub use self::asset::ScriptAsset;
use self::asset::ScriptLoader;
pub use self::bindings::{WorldBindings, new_engine};
pub use self::columns::{Column, Columns};
pub use self::entity::EntityId;
pub use self::instance::ScriptInstance;
use self::instance::{DefaultLimits, follow_assets};
pub use self::running::{ScriptFailed, ScriptReloaded};
pub use self::scripting::Scripting;
use self::settle::SettledFiles;
pub use self::system::{script_system, script_system_with_messages, world_system};
pub use self::transform::describe_transform;
pub use self::world::ScriptWorld;

/// Compiles scripts with an engine, runs their loops on Bevy's compute pool, and reloads them when they are saved.
///
/// It may be added before or after Bevy's own plugins.
pub struct AbreastPlugin {
    engine: Engine,
    path: Option<PathBuf>,
    limits: Limits,
    pool: Option<Arc<Pool>>,
}

/// The part of `PreUpdate` in which each [`ScriptInstance`] starts or reloads.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScriptLoadingSystems;

/// The engine as the plugin has completed it.
#[derive(Resource)]
struct CompletedEngine(Engine);

impl AbreastPlugin {
    /// Lets the asset server load scripts. [`new_engine`] gives an engine whose scripts can reach the world.
    pub fn for_assets(engine: Engine) -> Self {
        Self { engine, path: None, limits: Limits::new(), pool: None }
    }

    /// Also starts one file at once, as the [`Scripting`] resource. That needs no asset server.
    pub fn new(engine: Engine, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::for_assets(engine) }
    }

    /// What each script may spend, unless it has limits of its own. A system that meets a limit logs that, and the
    /// game goes on.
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
        let mut engine = self.engine.clone();
        describe_transform(engine.pool(self.pool.clone().unwrap_or_else(|| bevys_pool().into())));
        app.add_message::<ScriptFailed>().add_message::<ScriptReloaded>();
        app.insert_resource(DefaultLimits(self.limits.clone()));
        app.add_systems(PreUpdate, follow_assets.in_set(ScriptLoadingSystems).after(AssetTrackingSystems));
        if let Some(path) = &self.path {
            app.insert_resource(Scripting::new(engine.clone(), path.clone(), self.limits.clone()));
            app.add_systems(First, |mut scripting: ResMut<Scripting>| scripting.reload_if_saved());
        }
        app.insert_resource(CompletedEngine(engine));
        register_assets(app);
    }

    fn finish(&self, app: &mut App) {
        register_assets(app);
    }
}

/// Does nothing until `AssetPlugin` has been added, and nothing a second time.
fn register_assets(app: &mut App) {
    if app.world().contains_resource::<AssetServer>() && !app.world().contains_resource::<Assets<ScriptAsset>>() {
        let engine = app.world().resource::<CompletedEngine>().0.clone();
        let files = SettledFiles::new(app.world().resource::<AssetServer>().clone());
        app.init_asset::<ScriptAsset>().register_asset_loader(ScriptLoader { engine, files });
    }
}

/// Borrows the threads of Bevy's compute pool. It never makes that pool, which would keep a `TaskPoolPlugin` that comes
/// later from setting its size.
fn bevys_pool() -> Pool {
    let cores = bevy_tasks::available_parallelism();
    // Scripts are called on the main thread, which works beside the pool's own as long as there is a core for it.
    let helpers = ComputeTaskPool::try_get().map_or(cores, |tasks| tasks.thread_num());
    let threads = helpers + usize::from(helpers < cores);
    Pool::with_helpers(threads, |work| {
        if let Some(tasks) = ComputeTaskPool::try_get() {
            tasks.spawn(async move { work() }).detach();
        }
    })
}
