//! One running script. Nothing that goes wrong with it stops the game: that is logged, and the last good version goes on.

use std::any::{Any, TypeId};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use abreast::{Arguments, Error, Function, Limits, Loss, Output, Program, Script};
use bevy_ecs::entity::Entity;
use bevy_ecs::message::Message;
use bevy_ecs::world::World;

use crate::ScriptWorld;
use crate::world::Visitor;

/// Written each time that a script fails to start, to reload or to finish a call. A game can read it to remove a mod.
#[derive(Message, Clone, Debug)]
pub struct ScriptFailed {
    /// The entity with the [`ScriptInstance`](crate::ScriptInstance), or `None` for the plugin's own file.
    pub entity: Option<Entity>,
    /// The function that a system called, or `None` for a start or a reload.
    pub function: Option<Arc<str>>,
    pub error: Error,
}

/// Written when a [`ScriptInstance`](crate::ScriptInstance) has gone over to a new version of its script, or has
/// started from a save.
#[derive(Message, Clone, Debug)]
pub struct ScriptReloaded {
    pub entity: Entity,
    pub losses: Vec<Loss>,
}

pub(crate) struct Running {
    pub name: String,
    pub script: Script,
    pub program: Program,
    pub visitor: Visitor,
    pub calls: Calls,
}

/// What a script keeps for the systems that call it.
#[derive(Default)]
pub(crate) struct Calls {
    /// A `Function` for each name and signature.
    functions: HashMap<(Arc<str>, TypeId), Box<dyn Any + Send + Sync>>,
    /// An error that comes with every frame is logged once.
    last_errors: HashMap<Arc<str>, String>,
}

impl Calls {
    pub fn function<A: Arguments + 'static, R: Output + 'static>(
        &mut self,
        script: &mut Script,
        name: &Arc<str>,
    ) -> Result<&Function<A, R>, Error> {
        let key = (name.clone(), TypeId::of::<Function<A, R>>());
        if !self.functions.contains_key(&key) {
            self.functions.insert(key.clone(), Box::new(script.function::<A, R>(name)?));
        }
        Ok(self.functions[&key].downcast_ref().expect("its key has its type"))
    }
}

impl Running {
    /// A script whose top-level statements have not run yet.
    pub fn new(name: String, program: &Program, limits: Limits) -> Self {
        let (script, program) = (program.instantiate(limits), program.clone());
        Self { name, script, program, visitor: Visitor::default(), calls: Calls::default() }
    }

    /// A new version that lacks a function which a system has called is probably half saved.
    fn check_complete(&self, program: &Program) -> Result<(), Error> {
        let needed: BTreeSet<&str> = self.calls.functions.keys().map(|key| &*key.0).collect();
        match needed.into_iter().find(|name| !program.has_function(name)) {
            Some(missing) => Err(Error::usage(format!("it has no function '{missing}', which a system calls"))),
            None => Ok(()),
        }
    }

    pub fn reload(&mut self, program: &Program, world: Option<&mut World>) -> Result<Vec<Loss>, Error> {
        self.check_complete(program)?;
        let losses = match world {
            Some(world) => ScriptWorld::lend(world, &mut self.visitor, |world| self.script.lend(world).reload(program)),
            None => self.script.reload(program),
        }?;
        losses.iter().for_each(|loss| log::warn!("{}: {loss}", self.name));
        self.program = program.clone();
        Ok(losses)
    }

    /// Reports how a system's call has ended.
    pub fn report(&mut self, world: &mut World, function: &Arc<str>, outcome: Result<(), Error>) {
        let Err(error) = outcome else {
            self.calls.last_errors.remove(function);
            return;
        };
        let text = error.to_string();
        if self.calls.last_errors.get(function) != Some(&text) {
            log::error!("{}: the system '{function}' failed: {text}", self.name);
            self.calls.last_errors.insert(function.clone(), text);
        }
        world.write_message(ScriptFailed { entity: self.visitor.entity, function: Some(function.clone()), error });
    }
}

pub(crate) fn log_findings(program: &Program) {
    for finding in program.warnings().iter().chain(&program.refusals()) {
        let (sources, span) = (program.sources(), finding.span);
        log::warn!("{}:{}: {}", sources.file(span.file).name, sources.position(span), finding.message);
    }
}
