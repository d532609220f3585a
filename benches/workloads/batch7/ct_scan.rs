// Rebuilds a slice of a CT scan from its X-ray projections, by filtered back projection.
use rayon::prelude::*;
use std::f64::consts::PI;

const SIZE: usize = 512;
const ANGLES: usize = 600;
const DETECTORS: usize = 736;
const REACH: usize = 96;

struct Organ {
    x: f64,
    y: f64,
    radius: f64,
    density: f64,
}

struct View {
    cos: f64,
    sin: f64,
    readings: Vec<f64>,
}

const BODY: [Organ; 6] = [
    Organ { x: 0.0, y: 0.0, radius: 230.0, density: 1.0 },
    Organ { x: -90.0, y: 20.0, radius: 70.0, density: -0.7 },
    Organ { x: 95.0, y: 15.0, radius: 75.0, density: -0.7 },
    Organ { x: 0.0, y: -150.0, radius: 28.0, density: 0.9 },
    Organ { x: 10.0, y: 110.0, radius: 45.0, density: 0.1 },
    Organ { x: -80.0, y: 30.0, radius: 6.0, density: 0.6 },
];

fn scan(angle: f64) -> View {
    let mut view = View { cos: angle.cos(), sin: angle.sin(), readings: vec![0.0; DETECTORS] };
    for organ in &BODY {
        let center = organ.x * view.cos + organ.y * view.sin + (DETECTORS / 2) as f64;
        for (d, reading) in view.readings.iter_mut().enumerate() {
            let inside = organ.radius * organ.radius - (d as f64 - center).powi(2);
            if inside > 0.0 {
                *reading += 2.0 * organ.density * inside.sqrt();
            }
        }
    }
    view
}

fn sharpen(readings: &[f64], kernel: &[f64]) -> Vec<f64> {
    (0..DETECTORS)
        .map(|d| {
            (d.saturating_sub(REACH)..(d + REACH + 1).min(DETECTORS)).map(|k| readings[k] * kernel[k + REACH - d]).sum()
        })
        .collect()
}

fn hounsfield(sum: f64) -> i64 {
    (1000.0 * (sum * PI / ANGLES as f64 - 1.0)).round() as i64
}

fn main() {
    let reach = REACH as i64;
    let kernel: Vec<f64> = (-reach..=reach).map(|n| 2.0 / (PI * PI * (1 - 4 * n * n) as f64)).collect();
    let mut views: Vec<View> = (0..ANGLES).into_par_iter().map(|i| scan(i as f64 * PI / ANGLES as f64)).collect();
    views.par_iter_mut().for_each(|view| view.readings = sharpen(&view.readings, &kernel));

    let half = SIZE as i32 / 2;
    let mut slice = vec![0.0; SIZE * SIZE];
    slice.par_chunks_mut(SIZE).enumerate().for_each(|(y, row)| {
        for view in &views {
            let start = (y as i32 - half) as f64 * view.sin + (DETECTORS / 2) as f64;
            for (x, pixel) in row.iter_mut().enumerate() {
                let at = start + (x as i32 - half) as f64 * view.cos;
                let d = at as i32;
                let (low, high) = (view.readings[d as usize], view.readings[d as usize + 1]);
                *pixel += low + (high - low) * (at - d as f64);
            }
        }
    });

    println!("{}", slice.par_iter().map(|&sum| hounsfield(sum).abs()).sum::<i64>());
}
