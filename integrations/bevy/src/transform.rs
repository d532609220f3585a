//! Bevy's `Transform`, as scripts see it.

use abreast::{Description, Engine, field};
use bevy_math::{Quat, Vec2, Vec3};
use bevy_transform::components::Transform;

/// Declares `Transform`, whose fields are a `math::vec3`, a `math::quat` and a `math::vec3`. The plugin does this.
pub fn describe_transform(engine: &mut Engine) {
    engine.declare::<Vec2>().declare::<Vec3>().declare::<Quat>();
    let fields = [field!(Transform, translation), field!(Transform, rotation), field!(Transform, scale)];
    engine.describe(&fields.into_iter().fold(Description::new("Transform"), Description::field));
}
