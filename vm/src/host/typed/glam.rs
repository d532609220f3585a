//! glam's vectors, quaternions and matrices, as the library's classes of the same shapes.

use std::mem::offset_of;

use glam::{IVec2, IVec3, Mat4, Quat, Vec2, Vec3, Vec4};

use crate::host::{Description, Field, Plain};

macro_rules! vectors {
    ($($ty:ty = $name:literal, [$lane:ty; $count:literal];)*) => {$(
        impl Plain for $ty {
            fn describe() -> Description<Self> {
                const { assert!(size_of::<$ty>() == size_of::<[$lane; $count]>()) };
                let mut description = Description::new($name);
                for (at, name) in ["x", "y", "z", "w"].into_iter().take($count).enumerate() {
                    // SAFETY: it is just its lanes in this order, as its `AsRef` to an array shows. Any bits are valid.
                    description = description.field(unsafe { Field::at::<$lane>(name, at * size_of::<$lane>()) });
                }
                description
            }
        }
    )*};
}

vectors! {
    Vec2 = "math::vec2", [f32; 2];
    Vec3 = "math::vec3", [f32; 3];
    Vec4 = "math::vec4", [f32; 4];
    Quat = "math::quat", [f32; 4];
    IVec2 = "math::ivec2", [i32; 2];
    IVec3 = "math::ivec3", [i32; 3];
}

impl Plain for Mat4 {
    fn describe() -> Description<Self> {
        // SAFETY: each offset is that of the column which the function gives.
        let columns = unsafe {
            [
                Field::checked("x", offset_of!(Self, x_axis), |matrix: &Self| &matrix.x_axis),
                Field::checked("y", offset_of!(Self, y_axis), |matrix: &Self| &matrix.y_axis),
                Field::checked("z", offset_of!(Self, z_axis), |matrix: &Self| &matrix.z_axis),
                Field::checked("w", offset_of!(Self, w_axis), |matrix: &Self| &matrix.w_axis),
            ]
        };
        columns.into_iter().fold(Description::new("math::mat4"), Description::field)
    }
}
