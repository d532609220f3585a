// Screen-space ambient occlusion: darkens the creases of a depth buffer, then blurs the result without crossing edges.
use glam::{Vec2, Vec3, vec2, vec3};
use rayon::prelude::*;

const WIDTH: i32 = 1920;
const HEIGHT: i32 = 1080;
const TAPS: i32 = 32;
const FOCAL: f32 = 1024.0;

fn scene_depth(x: i32, y: i32) -> f32 {
    let stack = (x / 80 * 7 + y / 60 * 13) % 5;
    let is_inside = x % 80 > 12 && y % 60 > 10;
    12.0 - y as f32 / 128.0 - if is_inside { stack as f32 * 0.125 } else { 0.0 }
}

fn image<T: Clone + Default + Send>(pixel: impl Fn(i32, i32) -> T + Sync) -> Vec<T> {
    let mut pixels = vec![T::default(); (WIDTH * HEIGHT) as usize];
    pixels.par_chunks_mut(WIDTH as usize).enumerate().for_each(|(y, row)| {
        for (x, slot) in row.iter_mut().enumerate() {
            *slot = pixel(x as i32, y as i32);
        }
    });
    pixels
}

fn index(x: i32, y: i32) -> usize {
    (y * WIDTH + x) as usize
}

fn position(depth: &[f32], x: i32, y: i32) -> Vec3 {
    let (x, y) = (x.clamp(0, WIDTH - 1), y.clamp(0, HEIGHT - 1));
    let z = depth[index(x, y)];
    vec3((x - WIDTH / 2) as f32 * z / FOCAL, (y - HEIGHT / 2) as f32 * z / FOCAL, z)
}

fn spiral(i: i32, radius: f64) -> Vec2 {
    let (sin, cos) = (i as f64 * 2.4).sin_cos();
    vec2((cos * radius) as f32, (sin * radius) as f32)
}

fn openness(depth: &[f32], taps: &[Vec2], turns: &[Vec2], x: i32, y: i32) -> f32 {
    let here = position(depth, x, y);
    let normal = (position(depth, x, y + 1) - here).cross(position(depth, x + 1, y) - here).normalize_or_zero();
    let turn = turns[(y % 4 * 4 + x % 4) as usize] * (300.0 / here.z);
    let mut blocked = 0.0;
    for tap in taps {
        let dx = (tap.x * turn.x - tap.y * turn.y) as i32;
        let dy = (tap.x * turn.y + tap.y * turn.x) as i32;
        let offset = position(depth, x + dx, y + dy) - here;
        blocked += (offset.dot(normal) - 0.01).max(0.0) / (offset.length_squared() + 0.05);
    }
    (1.0 - blocked / TAPS as f32).max(0.0)
}

fn main() {
    let depth = image(scene_depth);
    let taps: Vec<Vec2> = (0..TAPS).map(|i| spiral(i, (i as f64 + 1.0) / TAPS as f64)).collect();
    let turns: Vec<Vec2> = (0..16).map(|i| spiral(i, 1.0)).collect();
    let noisy = image(|x, y| openness(&depth, &taps, &turns, x, y));
    let shade = image(|x, y| {
        let (mut total, mut weights) = (0.0, 0.0);
        for ny in (y - 2).max(0)..(y + 3).min(HEIGHT) {
            for nx in (x - 2).max(0)..(x + 3).min(WIDTH) {
                let weight = 1.0 / (1.0 + 40.0 * (depth[index(nx, ny)] - depth[index(x, y)]).abs());
                total += noisy[index(nx, ny)] * weight;
                weights += weight;
            }
        }
        (total / weights * 255.0 + 0.5) as u8
    });
    println!("{}", shade.par_iter().map(|&level| level as i64).sum::<i64>() / 100);
}
