//! Bevy's entities, as scripts hold them.

use abreast::Plain;
use bevy_ecs::entity::Entity;

/// What scripts know as `Entity`. Use it for an entity in a component, and `#[abreast(via = EntityId)]` on an `Entity`
/// in a message. A script can make up any id, so one need not belong to an entity. The default belongs to none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Plain)]
#[abreast(name = "Entity")]
pub struct EntityId {
    id: i64,
}

impl From<Entity> for EntityId {
    fn from(entity: Entity) -> Self {
        Self { id: entity.to_bits().cast_signed() }
    }
}

impl TryFrom<EntityId> for Entity {
    type Error = String;

    fn try_from(EntityId { id }: EntityId) -> Result<Self, String> {
        Self::try_from_bits(id.cast_unsigned()).ok_or_else(|| format!("{id} is not the id of an entity"))
    }
}
