//! Systems that call a function of one name in every running script that has it.
//!
//! The plugin's own file comes first, and then the instances in the order in which they were made. Each script is lent
//! the world, and its commands are applied before the next one runs.

use std::sync::Arc;

use abreast::{Error, FromScript, Output};
use bevy_ecs::prelude::*;
use bevy_ecs::query::{ArchetypeFilter, QueryFilter};

use crate::running::Running;
use crate::{Columns, ScriptInstance, ScriptWorld, Scripting};

/// A system that calls `void name()` once in each script. An error is logged, and the game goes on.
pub fn world_system(name: &str) -> impl FnMut(&mut World) + use<> {
    let mut callees = Callees::new(name);
    move |world| {
        callees.call_each(world, |world, Running { script, visitor, calls, .. }, name| {
            let function = calls.function::<(), ()>(script, name)?;
            ScriptWorld::lend(world, visitor, |world| function.call(&mut script.lend(world), ()))
        });
    }
}

/// A system for `void name(array<A>& a, const array<B>& b)`, given `D = (&mut A, &B)` and a filter or `()`. It calls the
/// function once for each table that the query matches.
///
/// A `&mut` column is marked as changed only if the function may write it. An error is logged, and the game goes on.
pub fn script_system<D: Columns, F: QueryFilter + ArchetypeFilter + 'static>(
    name: &str,
) -> impl FnMut(&mut World) + use<D, F> {
    column_system::<D, F, ()>(name, |_, ()| {})
}

/// The same for a function that returns an `array<M>`, whose elements are written as messages.
pub fn script_system_with_messages<D: Columns, F: QueryFilter + ArchetypeFilter + 'static, M: Message + FromScript>(
    name: &str,
) -> impl FnMut(&mut World) + use<D, F, M> {
    column_system::<D, F, Vec<M>>(name, |world, messages| _ = world.write_message_batch(messages))
}

/// `take` is given the result of each call.
fn column_system<D: Columns, F: QueryFilter + ArchetypeFilter + 'static, R: Output + 'static>(
    name: &str,
    take: fn(&mut World, R),
) -> impl FnMut(&mut World) + use<D, F, R> {
    let (mut callees, mut state) = (Callees::new(name), None);
    move |world| {
        let Some(state) = state.get_or_insert_with(|| table_query::<D, F>(world, &callees.name)) else { return };
        callees.call_each(world, |world, running, name| {
            let mut results = Vec::new();
            let outcome = call_on_tables(world, state, running, name, &mut results);
            results.into_iter().for_each(|result| take(world, result));
            outcome
        });
    }
}

/// `None` if a component of the query is not stored in tables.
fn table_query<D: Columns, F: QueryFilter + ArchetypeFilter>(
    world: &mut World,
    name: &str,
) -> Option<QueryState<D, F>> {
    let mut state = QueryState::<D, F>::new(world);
    let checked = state.contiguous_iter_mut(world).map(drop);
    checked.inspect_err(|error| log::error!("the system '{name}' cannot run: {error}")).is_ok().then_some(state)
}

/// A table whose call fails does not keep the others from theirs. The result has the first error.
fn call_on_tables<D: Columns, F: QueryFilter + ArchetypeFilter, R: Output + 'static>(
    world: &mut World,
    state: &mut QueryState<D, F>,
    Running { script, visitor, calls, .. }: &mut Running,
    name: &Arc<str>,
    results: &mut Vec<R>,
) -> Result<(), Error> {
    let function = calls.function::<D::Lent, R>(script, name)?;
    let writes = function.writes(script)?;
    ScriptWorld::lend_with_query(world, state, visitor, |world, query| {
        let mut outcome = Ok(());
        for mut table in query.contiguous_iter_inner().into_iter().flatten() {
            let result = function.call(&mut script.lend(world), D::lend(&mut table, &writes));
            outcome = outcome.and(result.map(|result| results.push(result)));
        }
        outcome
    })
}

/// Finds the scripts that one system calls.
struct Callees {
    name: Arc<str>,
    instances: Option<QueryState<(Entity, &'static ScriptInstance)>>,
}

impl Callees {
    fn new(name: &str) -> Self {
        Self { name: name.into(), instances: None }
    }

    fn call_each(
        &mut self,
        world: &mut World,
        mut call: impl FnMut(&mut World, &mut Running, &Arc<str>) -> Result<(), Error>,
    ) {
        let name = &self.name;
        let mut callees = Vec::new();
        for (entity, instance) in self.instances.get_or_insert_with(|| world.query()).iter(world) {
            if instance.running.as_ref().is_some_and(|running| running.program.has_function(name)) {
                callees.push((instance.number, entity));
            }
        }
        callees.sort_unstable();
        let mut call_and_report = |world: &mut World, running: &mut Running| {
            let outcome = call(world, running, name);
            running.report(world, name, outcome);
        };
        if let Some(mut running) = world.get_resource_mut::<Scripting>().and_then(|mut own| own.running.take()) {
            // If no script has the function, the call's error tells the author of the plugin's file so.
            if callees.is_empty() || running.program.has_function(name) {
                call_and_report(world, &mut running);
            }
            if let Some(mut own) = world.get_resource_mut::<Scripting>() {
                own.running = Some(running);
            }
        }
        for (_, entity) in callees {
            ScriptInstance::with_running(world, entity, &mut call_and_report);
        }
    }
}
