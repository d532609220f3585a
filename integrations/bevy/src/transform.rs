//! Bevy's own components, as scripts see them.

use abreast::{Description, Engine, Field, field};
use bevy_math::{Quat, Vec2, Vec3};
use bevy_transform::components::Transform;

/// Declares `Transform` and `Quat`, and has `Vec2` and `Vec3` be `math::vec2` and `math::vec3`.
///
/// The plugin does this. Call it first yourself if a component of yours holds one of these types.
pub fn describe_transform(engine: &mut Engine) {
    engine.describe(&Description::new("math::vec2").field(field!(Vec2, x)).field(field!(Vec2, y)));
    engine
        .describe(&Description::new("math::vec3").field(field!(Vec3, x)).field(field!(Vec3, y)).field(field!(Vec3, z)));
    // SAFETY: a `Quat` is its four floats in this order, as its `AsRef<[f32; 4]>` shows, and any bits are valid.
    let lanes = [("x", 0), ("y", 4), ("z", 8), ("w", 12)]
        .map(|(name, offset)| unsafe { Field::<Quat>::at::<f32>(name, offset) });
    engine.describe(&lanes.into_iter().fold(Description::new("Quat"), Description::field));
    let fields = [field!(Transform, translation), field!(Transform, rotation), field!(Transform, scale)];
    engine.describe(&fields.into_iter().fold(Description::new("Transform"), Description::field));
}
