// Renders a granular soundscape: scatters short, windowed and repitched grains of a recording across a stereo mix.
use rayon::prelude::*;

const RATE: usize = 48000;
const SECONDS: usize = 20;
const BLOCK: usize = 512;
const GRAINS: usize = 24_000;
const LONGEST: usize = 4800;
const SPACING: usize = RATE * SECONDS / GRAINS;

struct Grain {
    start: usize,
    length: usize,
    offset: f64,
    speed: f64,
    left: f32,
    right: f32,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    left: f32,
    right: f32,
}

fn read(recording: &[f32], position: f64) -> f32 {
    let i = position as usize;
    let t = (position - i as f64) as f32;
    let (a, b, c, d) = (recording[i - 1], recording[i], recording[i + 1], recording[i + 2]);
    b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
}

fn level(sample: f32) -> i64 {
    (sample.abs().min(1.0) * 32767.0) as i64
}

fn main() {
    let mut seed: i64 = 2024;
    let mut draw = || {
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF;
        seed as f64 / 2147483648.0
    };
    let recording: Vec<f32> = (0..RATE * 2)
        .map(|i| i as f64)
        .map(|i| (0.6 * (i * 0.031).sin() + 0.3 * (i * 0.077 + (i * 0.0004).sin() * 9.0).sin()) as f32)
        .collect();
    let grains: Vec<Grain> = (0..GRAINS)
        .map(|i| {
            let start = i * SPACING + (draw() * SPACING as f64) as usize;
            let length = (LONGEST as f64 * (0.25 + 0.75 * draw())) as usize;
            let offset = 1.0 + draw() * RATE as f64;
            let speed = 0.5 + 1.5 * draw();
            let pan = draw();
            Grain {
                start,
                length,
                offset,
                speed,
                left: ((1.0 - pan).sqrt() * 0.1) as f32,
                right: (pan.sqrt() * 0.1) as f32,
            }
        })
        .collect();

    let mut mix = vec![Frame::default(); RATE * SECONDS];
    mix.par_chunks_mut(BLOCK).enumerate().for_each(|(number, block)| {
        let from = number * BLOCK;
        let to = from + block.len();
        let first = (from.saturating_sub(LONGEST) / SPACING).saturating_sub(1);
        for grain in grains[first..].iter().take_while(|grain| grain.start < to) {
            for i in from.max(grain.start)..to.min(grain.start + grain.length) {
                let age = i - grain.start;
                let phase = age as f32 / grain.length as f32;
                let arch = 4.0 * phase * (1.0 - phase);
                let sample = read(&recording, grain.offset + age as f64 * grain.speed) * arch * arch;
                block[i - from].left += sample * grain.left;
                block[i - from].right += sample * grain.right;
            }
        }
    });

    println!("{}", mix.par_iter().map(|frame| level(frame.left) + 2 * level(frame.right)).sum::<i64>() / 1000);
}
