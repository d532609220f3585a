// Bakes the sky of a game for several times of day, by marching rays through air and haze that scatter sunlight.
use rayon::prelude::*;
use std::array::from_fn;
use std::f64::consts::{PI, TAU};

type Vec3 = [f32; 3];
const WIDTH: usize = 128;
const HEIGHT: usize = 64;
const GROUND: f32 = 6360.0;
const TOP: f32 = 6420.0;
const AIR: Vec3 = [0.0058, 0.0135, 0.0331];

fn dot(a: Vec3, b: Vec3) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn along(from: Vec3, direction: Vec3, distance: f32) -> Vec3 {
    from_fn(|k| from[k] + direction[k] * distance)
}

// The distance from a point in the atmosphere to its top, in kilometres.
fn way_out(from: Vec3, direction: Vec3) -> f32 {
    let b = dot(from, direction);
    (b * b - dot(from, from) + TOP * TOP).sqrt() - b
}

fn densities(point: Vec3) -> (f32, f32) {
    let height = dot(point, point).sqrt() - GROUND;
    ((-height / 8.0).exp(), (-height / 1.2).exp())
}

fn sky(view: Vec3, sun: Vec3, haze: f32) -> Vec3 {
    let eye = [0.0, GROUND + 0.1, 0.0];
    let step = way_out(eye, view) / 16.0;
    let mu = dot(view, sun);
    let air_phase = 0.0597 * (1.0 + mu * mu);
    let haze_phase = 0.0196 * (1.0 + mu * mu) / (1.5776 - 1.52 * mu).powf(1.5);
    let (mut air_depth, mut haze_depth, mut colour) = (0.0, 0.0, [0.0; 3]);
    for i in 0..16 {
        let point = along(eye, view, step * (i as f32 + 0.5));
        let (air_here, haze_here) = densities(point);
        air_depth += air_here * step;
        haze_depth += haze_here * step;
        let sun_step = way_out(point, sun) / 8.0;
        let (mut air_total, mut haze_total) = (air_depth, haze_depth);
        for j in 0..8 {
            let (air_there, haze_there) = densities(along(point, sun, sun_step * (j as f32 + 0.5)));
            air_total += air_there * sun_step;
            haze_total += haze_there * sun_step;
        }
        for (channel, air) in colour.iter_mut().zip(AIR) {
            let loss = air * air_total + 1.1 * (haze * haze_total);
            *channel += (air * (air_here * air_phase) + haze * haze_here * haze_phase) * (-loss).exp() * step;
        }
    }
    colour.map(|channel| channel * 20.0)
}

fn direction(azimuth: f64, elevation: f64) -> Vec3 {
    [azimuth.cos() * elevation.cos(), elevation.sin(), azimuth.sin() * elevation.cos()].map(|x| x as f32)
}

fn main() {
    let mut seed = 2024_i64;
    let mut texels = vec![[0.0; 3]; WIDTH * HEIGHT];
    let mut totals = [0.0; 3];
    for hour in 0..24 {
        seed = seed * 48271 % 2147483647;
        let haze = (0.004 + (seed % 100) as f64 * 0.0002) as f32;
        let sun = direction(hour as f64 * 0.13, 0.05 + (hour as f64 * 0.13).sin());
        texels.par_chunks_mut(WIDTH).enumerate().for_each(|(y, row)| {
            for (x, texel) in row.iter_mut().enumerate() {
                let view = direction(x as f64 * TAU / WIDTH as f64, (y as f64 + 0.5) * PI / 2.0 / HEIGHT as f64);
                *texel = sky(view, sun, haze);
            }
        });
        for texel in &texels {
            totals = from_fn(|k| totals[k] + texel[k] as f64);
        }
    }
    println!("{}", totals.map(|total| format!("{:.3}", total / (24 * WIDTH * HEIGHT) as f64)).join(" "));
}
