//! The functions in the namespaces `world` and `time`, through which scripts reach Bevy.

use abreast::{Described, Engine, FromScript, IntoScript, TypeArgument};
use bevy_ecs::component::{Component, Mutable};
use bevy_ecs::entity::Entity;
use bevy_ecs::message::Message;
use bevy_ecs::resource::{IsResource, Resource};
use bevy_time::Time;
use bevy_transform::components::Transform;

use crate::{EntityId, ScriptWorld, describe_transform};

/// What a function gives to a script, or the sentence that it raises.
type Reply<T = ()> = Result<T, String>;

/// An engine whose scripts know `Entity`, `Transform` and `Time`, and can spawn and despawn.
///
/// Closures that are bound to it can take a `&ScriptWorld` or a `&mut ScriptWorld`.
pub fn new_engine() -> Engine {
    let mut engine = Engine::new();
    describe_transform(engine.world::<ScriptWorld>());
    engine
        .function("world::spawn", |world: &mut ScriptWorld| EntityId::from(world.commands().spawn_empty().id()))
        .function("world::despawn", |world: &mut ScriptWorld, id: EntityId| -> Reply {
            let entity = id.try_into()?;
            if world.has::<IsResource>(entity) {
                return Err(format!("entity {entity} holds a resource, so no script can despawn it"));
            }
            world.commands().entity(entity).try_despawn();
            Ok(())
        })
        .function("world::exists", |world: &ScriptWorld, id: EntityId| {
            Entity::try_from(id).is_ok_and(|entity| world.contains(entity))
        })
        .function("world::this_entity", |world: &ScriptWorld| {
            world.this_entity().map(EntityId::from).ok_or("this script belongs to no entity")
        })
        .function("time::delta", |world: &ScriptWorld| world.resource::<Time>().map(Time::delta_secs_f64))
        .function("time::elapsed", |world: &ScriptWorld| world.resource::<Time>().map(Time::elapsed_secs_f64));
    bind_component::<Transform, _>(&mut engine, Described, |described| described.0);
    engine
}

/// Gives scripts the game's own types. Each derives `Plain` or `ScriptValue`, and crosses by copy in these functions.
pub trait WorldBindings {
    /// Binds `world::get<T>`, `has<T>`, `all<T>`, `set`, `insert` and `remove<T>`.
    fn component<T: Component<Mutability = Mutable> + Clone + IntoScript + FromScript>(&mut self) -> &mut Self;

    /// Binds `world::resource<R>` and `world::set_resource`.
    fn resource<R: Resource<Mutability = Mutable> + Clone + IntoScript + FromScript>(&mut self) -> &mut Self;

    /// Binds `world::read<M>` and `world::write`. The app must add the message as well.
    fn message<M: Message + Clone + IntoScript + FromScript>(&mut self) -> &mut Self;
}

impl WorldBindings for Engine {
    fn component<T: Component<Mutability = Mutable> + Clone + IntoScript + FromScript>(&mut self) -> &mut Self {
        bind_component::<T, T>(self, |component| component, |component| component);
        self
    }

    fn resource<R: Resource<Mutability = Mutable> + Clone + IntoScript + FromScript>(&mut self) -> &mut Self {
        self.world::<ScriptWorld>()
            .function("world::resource", |_: TypeArgument<R>, world: &ScriptWorld| world.resource::<R>().cloned())
            .function("world::set_resource", |world: &mut ScriptWorld, value: R| {
                world.resource_mut::<R>().map(|mut resource| *resource = value)
            })
    }

    fn message<M: Message + Clone + IntoScript + FromScript>(&mut self) -> &mut Self {
        self.world::<ScriptWorld>()
            .function("world::read", |_: TypeArgument<M>, world: &mut ScriptWorld| world.read::<M>())
            .function("world::write", |world: &mut ScriptWorld, message: M| world.write(message))
    }
}

/// The component `T` crosses as an `S`.
fn bind_component<T, S>(engine: &mut Engine, wrap: fn(T) -> S, unwrap: fn(S) -> T)
where
    T: Component<Mutability = Mutable> + Clone,
    S: IntoScript + FromScript + 'static,
{
    engine
        .world::<ScriptWorld>()
        .function("world::get", move |_: TypeArgument<S>, world: &ScriptWorld, id: EntityId| -> Reply<S> {
            Ok(wrap(world.get::<T>(id.try_into()?)?.clone()))
        })
        .function("world::has", |_: TypeArgument<S>, world: &ScriptWorld, id: EntityId| {
            Entity::try_from(id).is_ok_and(|entity| world.has::<T>(entity))
        })
        .function("world::all", |_: TypeArgument<S>, world: &ScriptWorld| -> Vec<EntityId> {
            world.entities_with::<T>().into_iter().map(EntityId::from).collect()
        })
        .function("world::set", move |world: &mut ScriptWorld, id: EntityId, value: S| -> Reply {
            *world.get_mut::<T>(id.try_into()?)? = unwrap(value);
            Ok(())
        })
        .function("world::insert", move |world: &mut ScriptWorld, id: EntityId, value: S| -> Reply {
            world.commands().entity(id.try_into()?).try_insert(unwrap(value));
            Ok(())
        })
        .function("world::remove", |_: TypeArgument<S>, world: &mut ScriptWorld, id: EntityId| -> Reply {
            world.commands().entity(id.try_into()?).try_remove::<T>();
            Ok(())
        });
}
