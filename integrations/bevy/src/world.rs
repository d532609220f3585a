//! Bevy's world, as it is lent to a script for one call. All of this crate's `unsafe` is here.
//!
//! A [`ScriptWorld`] lives inside a function that has borrowed the whole `World`. The only other borrow meanwhile is
//! the query whose columns the script has been lent. So each access checks that it does not meet that query, and
//! whatever could move the columns waits in a command queue until the query has ended.

use std::any::{Any, TypeId, type_name};
use std::collections::HashMap;

use bevy_ecs::change_detection::Mut;
use bevy_ecs::component::{Component, Mutable};
use bevy_ecs::entity::Entity;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::message::{Message, MessageCursor, Messages};
use bevy_ecs::query::{Access, QueryData, QueryFilter, QueryState};
use bevy_ecs::resource::Resource;
use bevy_ecs::system::{Commands, Query};
use bevy_ecs::world::unsafe_world_cell::{UnsafeEntityCell, UnsafeWorldCell};
use bevy_ecs::world::{CommandQueue, World};

/// What a script keeps in the world from one call to the next.
#[derive(Default)]
pub(crate) struct Visitor {
    /// The entity whose script it is.
    pub entity: Option<Entity>,
    /// How far it has read each type of message.
    cursors: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

/// What a host function takes, as `&ScriptWorld` or `&mut ScriptWorld`, to reach Bevy's world.
///
/// Each error is a sentence for the script's author, which a host function can pass on with `?`.
pub struct ScriptWorld {
    /// The true lifetime is that of the call, and no method gives out a longer one.
    cell: UnsafeWorldCell<'static>,
    /// What the query reads and writes, if the script has been lent columns.
    columns: Option<Access>,
    commands: CommandQueue,
    visitor: Visitor,
    /// No other loan that is under way has the same.
    number: usize,
}

/// Ends the process if a [`ScriptWorld`] has been swapped for another, which would let it outlive its `World`.
struct Loan {
    world: ScriptWorld,
    number: usize,
}

impl Drop for Loan {
    fn drop(&mut self) {
        if self.world.number != self.number {
            log::error!("a ScriptWorld was moved out of the call that it was lent to");
            std::process::abort();
        }
    }
}

/// # Lending
impl ScriptWorld {
    /// Lends the whole world, and then applies the commands.
    pub(crate) fn lend<T>(world: &mut World, visitor: &mut Visitor, work: impl FnOnce(&mut Self) -> T) -> T {
        Self::lend_except(world, None, visitor, |lent, _| work(lent))
    }

    /// Lends a query and the rest of the world, and then applies the commands.
    pub(crate) fn lend_with_query<D: QueryData, F: QueryFilter, T>(
        world: &mut World,
        state: &mut QueryState<D, F>,
        visitor: &mut Visitor,
        work: impl FnOnce(&mut Self, Query<'_, '_, D, F>) -> T,
    ) -> T {
        let columns = state.component_access().access().clone();
        Self::lend_except(world, Some(columns), visitor, |lent, cell| {
            // SAFETY: the whole world is borrowed, and the `ScriptWorld` keeps away from what the query uses.
            work(lent, unsafe { state.query_unchecked(cell) })
        })
    }

    fn lend_except<T>(
        world: &mut World,
        columns: Option<Access>,
        visitor: &mut Visitor,
        work: impl FnOnce(&mut Self, UnsafeWorldCell<'_>) -> T,
    ) -> T {
        // SAFETY: the world is borrowed until this returns, and is not used by its own name until the cell is gone.
        let cell = unsafe { UnsafeWorldCell::new_mutable_from_ptr(world.as_unsafe_world_cell().as_ptr_mut()) };
        let number = std::ptr::from_mut(visitor).addr();
        let lent = Self { cell, columns, commands: CommandQueue::default(), visitor: std::mem::take(visitor), number };
        let mut loan = Loan { world: lent, number };
        let result = work(&mut loan.world, cell);
        *visitor = std::mem::take(&mut loan.world.visitor);
        let mut commands = std::mem::take(&mut loan.world.commands);
        drop(loan);
        commands.apply(world);
        result
    }

    fn check_not_lent<T: Component>(&self, is_written: bool) -> Result<(), String> {
        let Some((columns, id)) = self.columns.as_ref().zip(self.cell.components().component_id::<T>()) else {
            return Ok(());
        };
        if columns.has_write(id) || (is_written && columns.has_read(id)) {
            return Err(format!("{} is lent to this call as a column, so use that array", short_name::<T>()));
        }
        Ok(())
    }

    fn check_no_columns(&self) -> Result<(), String> {
        match self.columns {
            Some(_) => Err("this function needs the whole world, which a system with columns does not have".into()),
            None => Ok(()),
        }
    }
}

/// # Entities and components
impl ScriptWorld {
    /// The entity that has the running script as its [`ScriptInstance`](crate::ScriptInstance).
    pub fn this_entity(&self) -> Option<Entity> {
        self.visitor.entity
    }

    pub fn contains(&self, entity: Entity) -> bool {
        self.cell.get_entity(entity).is_ok()
    }

    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.cell.get_entity(entity).is_ok_and(UnsafeEntityCell::contains::<T>)
    }

    /// The entities that have a component and are not disabled, in the order of Bevy's archetypes.
    pub fn entities_with<T: Component>(&self) -> Vec<Entity> {
        let components = self.cell.components();
        let Some(wanted) = components.component_id::<T>() else { return Vec::new() };
        let disabled = components.component_id::<Disabled>();
        let archetypes = self.cell.archetypes().iter().filter(|archetype| archetype.contains(wanted));
        let enabled = archetypes.filter(|archetype| disabled.is_none_or(|id| !archetype.contains(id)));
        enabled.flat_map(|archetype| archetype.entities()).map(|row| row.id()).collect()
    }

    fn entity(&self, entity: Entity) -> Result<UnsafeEntityCell<'_>, String> {
        self.cell.get_entity(entity).map_err(|_| format!("entity {entity} does not exist"))
    }

    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T, String> {
        self.check_not_lent::<T>(false)?;
        // SAFETY: the query does not write a `T`, and nothing else does while `self` is borrowed.
        unsafe { self.entity(entity)?.get() }.ok_or_else(|| format!("entity {entity} has no {}", short_name::<T>()))
    }

    pub fn get_mut<T: Component<Mutability = Mutable>>(&mut self, entity: Entity) -> Result<Mut<'_, T>, String> {
        self.check_not_lent::<T>(true)?;
        // SAFETY: the query does not use a `T`, and nothing else does while `self` is borrowed.
        unsafe { self.entity(entity)?.get_mut() }.ok_or_else(|| format!("entity {entity} has no {}", short_name::<T>()))
    }

    /// Commands that are applied when the script's call has returned.
    pub fn commands(&mut self) -> Commands<'_, '_> {
        Commands::new_from_entities(&mut self.commands, self.cell.entity_allocator(), self.cell.entities())
    }

    /// The whole world, unless the script has been lent columns.
    pub fn world(&self) -> Result<&World, String> {
        // SAFETY: there is no query, and nothing writes while `self` is borrowed.
        self.check_no_columns().map(|()| unsafe { self.cell.world() })
    }

    /// The whole world, unless the script has been lent columns.
    pub fn world_mut(&mut self) -> Result<&mut World, String> {
        // SAFETY: there is no query, and nothing else uses the cell while `self` is borrowed.
        self.check_no_columns().map(|()| unsafe { self.cell.world_mut() })
    }
}

/// # Resources and messages
impl ScriptWorld {
    pub fn resource<R: Resource>(&self) -> Result<&R, String> {
        self.check_not_lent::<R>(false)?;
        // SAFETY: as in `get`, since a resource is a component.
        unsafe { self.cell.get_resource() }.ok_or_else(no_resource::<R>)
    }

    pub fn resource_mut<R: Resource<Mutability = Mutable>>(&mut self) -> Result<Mut<'_, R>, String> {
        self.check_not_lent::<R>(true)?;
        // SAFETY: as in `get_mut`, since a resource is a component.
        unsafe { self.cell.get_resource_mut() }.ok_or_else(no_resource::<R>)
    }

    /// The messages that the running script has not read yet.
    pub fn read<M: Message + Clone>(&mut self) -> Result<Vec<M>, String> {
        let known = self.visitor.cursors.remove(&TypeId::of::<M>()).and_then(|cursor| cursor.downcast().ok());
        let mut cursor: Box<MessageCursor<M>> = known.unwrap_or_default();
        let unread = self.resource::<Messages<M>>().map(|messages| cursor.read(messages).cloned().collect());
        self.visitor.cursors.insert(TypeId::of::<M>(), cursor);
        unread
    }

    pub fn write<M: Message>(&mut self, message: M) -> Result<(), String> {
        self.resource_mut::<Messages<M>>()?.write(message);
        Ok(())
    }
}

fn no_resource<R>() -> String {
    format!("the world has no resource {}", short_name::<R>())
}

fn short_name<T>() -> impl std::fmt::Display {
    bevy_utils::prelude::ShortName(type_name::<T>())
}
