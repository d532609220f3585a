//! Scripts that belong to entities. Each starts when its asset has loaded, and is reloaded when the asset changes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use abreast::{Error, Limits, Program, Script};
use bevy_asset::{Assets, Handle};
use bevy_ecs::prelude::*;

use crate::asset::Compiled;
use crate::running::Running;
use crate::{ScriptAsset, ScriptFailed, ScriptReloaded, ScriptWorld};

/// A running script with globals of its own. Any number of entities can have an instance of one asset.
///
/// Systems call the instances in the order in which they were made. Dropping one runs none of its destructors.
#[derive(Component)]
pub struct ScriptInstance {
    asset: Handle<ScriptAsset>,
    limits: Option<Limits>,
    /// The save that it is to start from.
    save: Option<Vec<u8>>,
    /// Its place in that order, which therefore depends neither on when an asset arrives nor on Bevy's tables.
    pub(crate) number: u64,
    /// The last version that it has tried, whether or not it could go over to that.
    tried: Option<Arc<Compiled>>,
    /// It is taken out while the script is being called.
    pub(crate) running: Option<Box<Running>>,
}

/// The limits of an instance that has none of its own.
#[derive(Resource)]
pub(crate) struct DefaultLimits(pub Limits);

impl ScriptInstance {
    /// An instance that starts in the first `PreUpdate` in which its asset is there.
    pub fn new(asset: Handle<ScriptAsset>) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self {
            asset,
            limits: None,
            save: None,
            number: MADE.fetch_add(1, Ordering::Relaxed),
            tried: None,
            running: None,
        }
    }

    /// What this script may spend, in place of the plugin's limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// Has it start from the bytes of [`Script::save`], and not by running its top-level statements.
    #[must_use]
    pub fn resuming(self, save: Vec<u8>) -> Self {
        Self { save: Some(save), ..self }
    }

    pub fn asset(&self) -> &Handle<ScriptAsset> {
        &self.asset
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// For calls, globals, snapshots and saves. It is `None` until some version of the script has started.
    pub fn script(&mut self) -> Option<&mut Script> {
        self.running.as_mut().map(|running| &mut running.script)
    }

    /// Calls into an entity's script from an exclusive system, with the world to lend to it. Gives `None` if the entity
    /// has no running script.
    pub fn with_world<T>(
        world: &mut World,
        entity: Entity,
        work: impl FnOnce(&mut Script, &mut ScriptWorld) -> T,
    ) -> Option<T> {
        Self::with_running(world, entity, |world, Running { script, visitor, .. }| {
            ScriptWorld::lend(world, visitor, |world| work(script, world))
        })
    }

    /// Takes an entity's script out of the world for as long as some work needs both.
    pub(crate) fn with_running<T>(
        world: &mut World,
        entity: Entity,
        work: impl FnOnce(&mut World, &mut Running) -> T,
    ) -> Option<T> {
        let instance = Self::of(world, entity)?;
        let (number, mut running) = (instance.number, instance.running.take()?);
        let result = work(world, &mut running);
        Self::put_back(world, entity, number, running);
        Some(result)
    }

    /// The script may have despawned its entity meanwhile, or the host may have given that another instance.
    fn put_back(world: &mut World, entity: Entity, number: u64, running: Box<Running>) {
        if let Some(instance) = Self::of(world, entity).filter(|instance| instance.number == number) {
            instance.running = Some(running);
        }
    }

    fn of(world: &mut World, entity: Entity) -> Option<&mut Self> {
        world.get_mut::<Self>(entity).map(Mut::into_inner)
    }
}

/// Starts or reloads each instance whose asset has a version that it has not tried.
pub(crate) fn follow_assets(world: &mut World, instances: &mut QueryState<(Entity, &ScriptInstance)>) {
    let Some(assets) = world.get_resource::<Assets<ScriptAsset>>() else { return };
    let mut due = Vec::new();
    for (entity, instance) in instances.iter(world) {
        let Some(ScriptAsset { compiled }) = assets.get(&instance.asset) else { continue };
        if !instance.tried.as_ref().is_some_and(|tried| Arc::ptr_eq(tried, compiled)) {
            due.push((instance.number, entity, compiled.clone()));
        }
    }
    due.sort_unstable_by_key(|&(number, ..)| number);
    for (_, entity, compiled) in due {
        let Some(instance) = ScriptInstance::of(world, entity) else { continue };
        instance.tried = Some(compiled.clone());
        let Compiled { name, program } = &*compiled;
        let outcome = match program {
            Ok(program) if instance.is_running() => reload(world, entity, program),
            Ok(program) => start(world, entity, name, program),
            Err(mistakes) => Err(Error::usage(mistakes.to_string())),
        };
        if let Err(error) = outcome {
            // The loader has logged why a version has no program.
            if program.is_ok() {
                log::error!("{name} was not loaded: {error}");
            }
            world.write_message(ScriptFailed { entity: Some(entity), function: None, error });
        }
    }
}

fn start(world: &mut World, entity: Entity, name: &str, program: &Program) -> Result<(), Error> {
    let default_limits = world.resource::<DefaultLimits>().0.clone();
    let Some(instance) = ScriptInstance::of(world, entity) else { return Ok(()) };
    let (number, limits) = (instance.number, instance.limits.clone().unwrap_or(default_limits));
    let save = instance.save.take();
    let mut running = Box::new(Running::new(name.to_owned(), program, limits));
    running.visitor.entity = Some(entity);
    let Running { script, visitor, .. } = &mut *running;
    let started = ScriptWorld::lend(world, visitor, |world| match &save {
        Some(save) => script.lend(world).load(save),
        None => script.lend(world).run().map(|()| Vec::new()),
    });
    match &started {
        Ok(losses) => {
            losses.iter().for_each(|loss| log::warn!("{name}: {loss}"));
            ScriptInstance::put_back(world, entity, number, running);
            if save.is_some() {
                world.write_message(ScriptReloaded { entity, losses: losses.clone() });
            }
        }
        // A later version of the script may be able to take the save.
        Err(_) if let Some(instance) = ScriptInstance::of(world, entity).filter(|own| own.number == number) => {
            instance.save = save;
        }
        Err(_) => {}
    }
    started.map(drop)
}

fn reload(world: &mut World, entity: Entity, program: &Program) -> Result<(), Error> {
    let reloaded = ScriptInstance::with_running(world, entity, |world, running| running.reload(program, Some(world)));
    if let Some(losses) = reloaded.transpose()? {
        world.write_message(ScriptReloaded { entity, losses });
    }
    Ok(())
}
