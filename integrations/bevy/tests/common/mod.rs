//! An asset folder in memory, whose saves reach the asset server as a file watcher's would.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use abreast::FromScript;
use bevy_abreast::{AbreastPlugin, ScriptAsset, ScriptInstance};
use bevy_app::{App, PreUpdate, TaskPoolPlugin};
use bevy_asset::io::memory::{Dir, MemoryAssetReader};
use bevy_asset::io::{AssetSourceBuilder, AssetSourceEvent, AssetSourceId, AssetWatcher};
use bevy_asset::{AssetApp, AssetPlugin, AssetServer, Assets};
use bevy_ecs::prelude::*;

type Notify = Box<dyn Fn(AssetSourceEvent) + Send + Sync>;

pub struct Folder {
    files: Dir,
    notify: Arc<OnceLock<Notify>>,
}

struct Watcher;

impl AssetWatcher for Watcher {}

impl Folder {
    pub fn new(texts: &[(&str, &str)]) -> Self {
        let files = Dir::default();
        texts.iter().for_each(|(path, text)| files.insert_asset_text(Path::new(path), text));
        Self { files, notify: Arc::default() }
    }

    /// The plugin comes before Bevy's own, which must make no difference.
    pub fn app(&self, plugin: AbreastPlugin) -> App {
        let (root, notify) = (self.files.clone(), self.notify.clone());
        let source = AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
        let source = source.with_watcher(move |sender| {
            notify.get_or_init(|| Box::new(move |event| sender.try_send(event).unwrap()));
            Some(Box::new(Watcher))
        });
        let mut app = App::new();
        let assets = AssetPlugin { watch_for_changes_override: Some(true), ..AssetPlugin::default() };
        app.register_asset_source(AssetSourceId::Default, source).add_plugins((
            plugin,
            TaskPoolPlugin::default(),
            assets,
        ));
        app.finish();
        app
    }

    /// Changes a file, and waits until an entity's script has had its chance to go over to the new version.
    pub fn save(&self, app: &mut App, entity: Entity, path: &str, text: &str) {
        let version = |app: &App| asset(app, entity).map(|asset| texts(asset).iter().any(|known| known == text));
        self.files.insert_asset_text(Path::new(path), text);
        self.notify.get().unwrap()(AssetSourceEvent::ModifiedAsset(path.into()));
        load_until(app, |app| version(app) == Some(true));
    }
}

fn texts(asset: &ScriptAsset) -> Vec<String> {
    let sources = match asset.program() {
        Ok(program) => program.sources(),
        Err(abreast::LoadError::Rejected { sources, .. }) => sources,
        Err(error) => panic!("{error}"),
    };
    sources.files().iter().map(|file| file.text.to_string()).collect()
}

/// Runs only the schedule that loads scripts, so that no frame passes.
fn load_until(app: &mut App, is_done: impl Fn(&App) -> bool) {
    loop {
        app.world_mut().run_schedule(PreUpdate);
        if is_done(app) {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

/// Spawns an instance, and waits until it has had its chance to start.
pub fn start(app: &mut App, path: &'static str) -> Entity {
    let instance = ScriptInstance::new(app.world().resource::<AssetServer>().load(path));
    let entity = app.world_mut().spawn(instance).id();
    load_until(app, |app| asset(app, entity).is_some());
    entity
}

pub fn asset(app: &App, entity: Entity) -> Option<&ScriptAsset> {
    app.world().resource::<Assets<ScriptAsset>>().get(app.world().get::<ScriptInstance>(entity)?.asset())
}

pub fn get<T: FromScript>(app: &mut App, entity: Entity, global: &str) -> T {
    app.world_mut().get_mut::<ScriptInstance>(entity).unwrap().script().unwrap().get(global).unwrap()
}
