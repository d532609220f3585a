//! A parallel loop that turns many bodies by a quaternion, and finds where the matrix of each puts a point.

use glam::{Mat4, Quat, Vec3};
use rayon::prelude::*;
use std::hint::black_box;

const FRAMES: usize = 300;

struct Body {
    rotation: Quat,
    position: Vec3,
    tip: Vec3,
}

fn main() {
    let body = |i: i32| Body {
        rotation: Quat::from_axis_angle(Vec3::X, (i % 7) as f32),
        position: Vec3::new((i % 100) as f32, 0.0, 0.0),
        tip: Vec3::ZERO,
    };
    let mut bodies: Vec<_> = (0..black_box(100_000)).map(body).collect();
    let turn = Quat::from_axis_angle(Vec3::Y, 0.01);
    let camera = Mat4::from_scale_rotation_translation(Vec3::splat(2.0), turn, Vec3::new(0.0, 0.0, 5.0));
    for _ in 0..FRAMES {
        bodies.par_iter_mut().for_each(|body| {
            body.rotation = (turn * body.rotation).normalize();
            let world = Mat4::from_scale_rotation_translation(Vec3::ONE, body.rotation, body.position);
            body.tip = (camera * world).transform_point3(Vec3::Y);
        });
    }
    println!("{}", bodies.iter().filter(|body| body.tip.y > 0.0 && body.tip.x > 50.0).count());
}
