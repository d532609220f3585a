// Forms ultrasound images from the echoes at 64 sensors by delay and sum, and compresses them to shades of grey.
use rayon::prelude::*;

struct Rng(usize);
impl Rng {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        low + (high - low) * (self.0 as f64 / 2147483647.0)
    }
}

const SENSORS: usize = 64;
const SAMPLES: usize = 2048;
const W: usize = 256;
const H: usize = 400;

fn sensor_x(sensor: usize) -> f64 {
    8.0 * sensor as f64 + 4.0
}

// Lengths are in samples: a plane wave goes straight down, and its echo comes back at a slant.
fn delay(x: f64, depth: f64, sensor: usize) -> f64 {
    let across = x - sensor_x(sensor);
    depth + (across * across + depth * depth).sqrt()
}

struct Speck {
    x: f64,
    depth: f64,
    strength: f64,
}

fn listen(specks: &[Speck], frame: usize, sensor: usize) -> Vec<f32> {
    let mut echo = vec![0.0; SAMPLES];
    for speck in specks {
        let arrival = delay(speck.x, speck.depth + frame as f64, sensor);
        for at in arrival as usize - 8..=arrival as usize + 8 {
            let t = at as f64 - arrival;
            echo[at] += (speck.strength * (-t * t / 18.0).exp() * (t * 0.9).cos()) as f32;
        }
    }
    echo
}

fn main() {
    let mut rng = Rng(404);
    let specks: Vec<Speck> = (0..300)
        .map(|_| Speck { x: rng.between(0.0, 512.0), depth: rng.between(60.0, 820.0), strength: rng.between(0.1, 1.0) })
        .collect();
    let mut image = vec![0u8; W * H];
    let mut brightness = 0;
    for frame in 0..11 {
        let echoes: Vec<Vec<f32>> = (0..SENSORS).into_par_iter().map(|sensor| listen(&specks, frame, sensor)).collect();
        image.par_chunks_mut(W).enumerate().for_each(|(y, row)| {
            let depth = 40.0 + 2.0 * y as f64;
            for (x, shade) in row.iter_mut().enumerate() {
                let mut sum = 0.0;
                for (sensor, echo) in echoes.iter().enumerate() {
                    let weight = 1.0 - (2.0 * x as f64 - sensor_x(sensor)).abs() / (0.6 * depth);
                    if weight <= 0.0 {
                        continue;
                    }
                    let arrival = delay(2.0 * x as f64, depth, sensor);
                    let at = arrival as usize;
                    let (from, to) = (echo[at] as f64, echo[at + 1] as f64);
                    sum += weight * (from + (to - from) * (arrival - at as f64));
                }
                *shade = (70.0 * (1.0 + sum.abs()).ln()).min(255.0) as u8;
            }
        });
        brightness += image.par_iter().map(|&shade| shade as u64).sum::<u64>();
    }
    println!("{}", brightness / 1000);
}
