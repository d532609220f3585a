//! The game: its types, its systems, and its scripts.

use std::path::{Path, PathBuf};
use std::time::Duration;

use abreast::{Engine, ErrorKind, Limit, Limits, Loss, Plain, ScriptValue};
use bevy_abreast::{
    AbreastPlugin, ScriptAsset, ScriptFailed, ScriptInstance, ScriptReloaded, WorldBindings, script_system,
    script_system_with_messages, world_system,
};
use bevy_app::{App, PreUpdate, TaskPoolPlugin, Update};
use bevy_asset::{AssetPlugin, AssetServer, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_time::Time;
use bevy_transform::components::Transform;
use serde::{Deserialize, Serialize};

/// Each frame takes the same time, as it must in a lockstep game.
const FRAME: Duration = Duration::from_micros(15_625);
/// What a mod may take in one call.
const MOD_STEPS: u64 = 10_000;

#[derive(Component, Clone, Copy, Default, Plain)]
pub struct Unit {
    pub id: u32,
    pub velocity: Vec3,
    pub is_marching: bool,
}

#[derive(Component, Clone, ScriptValue)]
pub struct Tower {
    pub number: u32,
}

#[derive(Message, Clone, Copy, Default, Plain)]
pub struct Strike {
    pub unit: u32,
}

/// What mods and towers ask of the keep.
#[derive(Message, Clone, ScriptValue)]
pub enum Order {
    BuildTower,
    Repair { amount: i64 },
    Proclaim(String),
}

#[derive(Resource, Clone, Debug, Default, Hash, ScriptValue, Serialize, Deserialize)]
pub struct Keep {
    pub strikes: usize,
    pub damage: i64,
    pub repairs: i64,
    pub last_attacker: Option<u32>,
    pub chronicle: Vec<String>,
}

/// What an entity's script is for. Scripts run in this order.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Role {
    Rules,
    Mason,
    Miser,
    Tower(u32),
}

impl Role {
    fn path(self) -> &'static str {
        match self {
            Self::Rules => "siege.ab",
            Self::Mason => "mods/mason.ab",
            Self::Miser => "mods/miser.ab",
            Self::Tower(_) => "tower.ab",
        }
    }

    pub fn instance(self, assets: &AssetServer) -> ScriptInstance {
        let instance = ScriptInstance::new(assets.load(self.path()));
        match self {
            Self::Mason | Self::Miser => instance.limits(Limits::new().steps(MOD_STEPS)),
            Self::Rules | Self::Tower(_) => instance,
        }
    }
}

pub struct Game {
    pub app: App,
    folder: PathBuf,
    /// These stay loaded, so that no script starts late for want of its file.
    assets: [Handle<ScriptAsset>; 4],
}

pub fn engine() -> Engine {
    let mut engine = bevy_abreast::new_engine();
    engine.count_steps().component::<Unit>().component::<Tower>().resource::<Keep>();
    engine.message::<Strike>().message::<Order>();
    engine
}

/// Copies the scripts to where a game can edit them.
pub fn copy_scripts(from: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(to)?;
    for entry in std::fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_scripts(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            std::fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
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
    /// A game whose scripts, which lie in `folder`, have all started.
    pub fn new(plugin: AbreastPlugin, folder: &Path, units: u32) -> Self {
        let mut app = App::new();
        let assets = AssetPlugin { file_path: folder.display().to_string(), ..AssetPlugin::default() };
        app.add_plugins((TaskPoolPlugin::default(), assets, plugin));
        app.add_message::<Strike>().add_message::<Order>().init_resource::<Keep>().init_resource::<Time>();
        // Each message is read in the frame in which it is written, so a save need not hold any.
        let systems = (
            |mut time: ResMut<Time>| time.advance_by(FRAME),
            world_system("tick"),
            script_system::<(&Transform, &mut Unit), ()>("steer"),
            script_system::<(&mut Transform, &Unit), ()>("march"),
            script_system_with_messages::<(&mut Transform, &mut Unit), (), Strike>("strike"),
            world_system("judge"),
            man_towers,
            banish_runaways,
        );
        app.add_systems(Update, systems.chain());

        let server = app.world().resource::<AssetServer>().clone();
        // No unit is ever despawned or given another component, so the rows keep their order.
        app.world_mut().spawn_batch(army(units));
        for role in [Role::Rules, Role::Mason, Role::Miser] {
            app.world_mut().spawn((role, role.instance(&server)));
        }
        let assets = [Role::Rules, Role::Mason, Role::Miser, Role::Tower(0)].map(|role| server.load(role.path()));
        let mut game = Self { app, folder: folder.to_owned(), assets };
        while !game.has_loaded() {
            game.wait_for_files();
        }
        game
    }

    pub fn play(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.app.update());
        self.start_scripts();
    }

    pub fn keep(&self) -> &Keep {
        self.app.world().resource()
    }

    /// Replaces some text in a file of the rules, and tells what the reload could not keep.
    pub fn edit(&mut self, file: &str, old: &str, new: &str) -> std::io::Result<Vec<Loss>> {
        let text = std::fs::read_to_string(self.folder.join(file))?;
        assert!(text.contains(old), "{file} has no `{old}`");
        std::fs::write(self.folder.join(file), text.replace(old, new))?;
        // Bevy's `file_watcher` feature would do this, but at no fixed frame.
        self.app.world().resource::<AssetServer>().reload(Role::Rules.path());
        loop {
            self.wait_for_files();
            if let Some(reloaded) = self.app.world_mut().resource_mut::<Messages<ScriptReloaded>>().drain().next() {
                return Ok(reloaded.losses);
            }
        }
    }

    /// Starts and reloads what is due, without letting a frame pass.
    pub fn start_scripts(&mut self) {
        self.app.world_mut().run_schedule(PreUpdate);
        let failures = self.app.world().resource::<Messages<ScriptFailed>>();
        if let Some(failed) = failures.iter_current_update_messages().find(|failed| failed.function.is_none()) {
            panic!("{}", failed.error);
        }
    }

    fn wait_for_files(&mut self) {
        std::thread::sleep(Duration::from_millis(1));
        self.start_scripts();
        let (server, assets) =
            (self.app.world().resource::<AssetServer>(), self.app.world().resource::<Assets<ScriptAsset>>());
        for handle in &self.assets {
            assert!(!server.load_state(handle).is_failed(), "a script could not be read");
            if let Some(Err(error)) = assets.get(handle).map(ScriptAsset::program) {
                panic!("{error}");
            }
        }
    }

    fn has_loaded(&self) -> bool {
        self.assets.iter().all(|handle| self.app.world().resource::<Assets<ScriptAsset>>().contains(handle))
    }
}

/// Gives each new tower a script of its own.
fn man_towers(mut commands: Commands, towers: Query<(Entity, &Tower), Without<Role>>, assets: Res<AssetServer>) {
    for (entity, tower) in &towers {
        let role = Role::Tower(tower.number);
        commands.entity(entity).insert((role, role.instance(&assets)));
    }
}

/// Removes a mod that has run out of steps. Every peer does so in the same frame, and finds it in the same state.
fn banish_runaways(
    mut commands: Commands,
    mut failures: MessageReader<ScriptFailed>,
    mut scripts: Query<(&Role, &mut ScriptInstance)>,
    mut keep: ResMut<Keep>,
) {
    for failed in failures.read() {
        assert_eq!(failed.error.kind, ErrorKind::Limit(Limit::Steps), "{}", failed.error);
        let Some(entity) = failed.entity else { continue };
        let Ok((role, mut instance)) = scripts.get_mut(entity) else { continue };
        let counted = instance.script().and_then(|script| script.get::<i64>("counted").ok()).unwrap_or_default();
        keep.chronicle.push(format!("{role:?} was banished when it had counted to {counted}"));
        commands.entity(entity).despawn();
    }
}
