// Drapes a curtain over a moving ball: Verlet steps, with the threads' lengths restored by Jacobi passes.
use glam::{Vec3, vec3};
use rayon::prelude::*;

const SIDE: usize = 160;
const FRAMES: usize = 90;
const PASSES: usize = 8;
const SPACING: f32 = 0.025;
const RADIUS: f32 = 0.75;
const DT: f32 = 0.016;

const DIAGONAL: f32 = SPACING * std::f32::consts::SQRT_2;
const LINKS: [(isize, isize, f32); 8] = [
    (1, 0, SPACING),
    (-1, 0, SPACING),
    (0, 1, SPACING),
    (0, -1, SPACING),
    (1, 1, DIAGONAL),
    (-1, 1, DIAGONAL),
    (1, -1, DIAGONAL),
    (-1, -1, DIAGONAL),
];

fn is_pinned(x: usize, y: usize) -> bool {
    y == 0 && x % 8 == 0
}

fn relax(points: &[Vec3], x: usize, y: usize, ball: Vec3) -> Vec3 {
    let mut point = points[y * SIDE + x];
    if is_pinned(x, y) {
        return point;
    }
    let mut pull = Vec3::ZERO;
    for (dx, dy, rest) in LINKS {
        let (nx, ny) = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
        if nx >= SIDE || ny >= SIDE {
            continue;
        }
        let offset = points[ny * SIDE + nx] - point;
        let length = offset.length();
        if length > rest {
            pull += offset * ((length - rest) / length);
        }
    }
    point += pull * 0.2;
    let away = point - ball;
    let distance = away.length();
    if distance < RADIUS { ball + away * (RADIUS / distance) } else { point }
}

fn main() {
    let mut points: Vec<Vec3> =
        (0..SIDE * SIDE).into_par_iter().map(|i| vec3((i % SIDE) as f32, 0.0, (i / SIDE) as f32) * SPACING).collect();
    let mut previous = points.clone();
    let mut relaxed = points.clone();
    let fall = vec3(0.0, -2.0, 0.25) * (DT * DT);
    let mut ball = vec3(1.5, -1.25, 2.0);

    for _ in 0..FRAMES {
        ball += vec3(0.5, 0.0, -0.25) * DT;
        points.par_iter_mut().zip(&mut previous).enumerate().for_each(|(i, (point, before))| {
            if is_pinned(i % SIDE, i / SIDE) {
                return;
            }
            let velocity = (*point - *before) * 0.99;
            *before = *point;
            *point += velocity + fall;
        });
        for _ in 0..PASSES {
            relaxed.par_chunks_mut(SIDE).enumerate().for_each(|(y, row)| {
                for (x, point) in row.iter_mut().enumerate() {
                    *point = relax(&points, x, y, ball);
                }
            });
            std::mem::swap(&mut points, &mut relaxed);
        }
    }

    println!("{}", points.par_iter().map(|p| ((p.x - p.y + p.z) * 100.0) as i64).sum::<i64>());
}
