// Scores a karaoke take: finds the singer's pitch in each frame with the YIN method, and compares it with the tune.
use rayon::prelude::*;
use std::f64::consts::TAU;

const RATE: f64 = 16000.0;
const NOTES: usize = 120;
const NOTE_LENGTH: usize = 4000;
const WINDOW: usize = 512;
const HOP: usize = 128;
const MIN_LAG: usize = 20;
const MAX_LAG: usize = 256;
const THRESHOLD: f64 = 0.15;
const SCALE: [i64; 8] = [0, 2, 4, 5, 7, 9, 11, 12];

fn frequency_at(voice: &[f32], start: usize) -> Option<f64> {
    let mut dips = vec![1.0; MAX_LAG + 1];
    let mut running = 0.0;
    let frame = &voice[start..start + WINDOW];
    for lag in 1..=MAX_LAG {
        let difference: f32 = frame.iter().zip(&voice[start + lag..]).map(|(a, b)| (a - b) * (a - b)).sum();
        running += difference as f64;
        dips[lag] = difference as f64 / running * lag as f64;
    }
    let lag = (MIN_LAG..MAX_LAG).find(|&lag| dips[lag] < THRESHOLD && dips[lag] <= dips[lag + 1])?;
    let bend = dips[lag - 1] - 2.0 * dips[lag] + dips[lag + 1];
    Some(RATE / (lag as f64 + (dips[lag - 1] - dips[lag + 1]) / (2.0 * bend)))
}

fn main() {
    let tune: Vec<i64> = (0..NOTES).map(|i| 50 + SCALE[(i * i + i / 3) % SCALE.len()]).collect();

    let mut voice = vec![0.0f32; NOTES * NOTE_LENGTH];
    voice.par_chunks_mut(NOTE_LENGTH).enumerate().for_each(|(note, samples)| {
        let pitch = tune[note] as f64 + (note as i64 * 7 % 9 - 4) as f64 * 0.2;
        let step = TAU * 440.0 * 2f64.powf((pitch - 69.0) / 12.0) / RATE;
        let level = if note % 11 == 10 { 0.0 } else { 0.5 };
        let mut seed = note as i64 + 1;
        for (i, sample) in samples.iter_mut().enumerate() {
            seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF;
            let breath = (seed as f64 / 2147483648.0 - 0.5) * 0.05;
            let phase = i as f64 * step;
            *sample = (level * (phase.sin() + 0.5 * (2.0 * phase).sin()) + breath) as f32;
        }
    });

    let frames = (voice.len() - WINDOW - MAX_LAG) / HOP;
    let track: Vec<Option<f64>> = (0..frames).into_par_iter().map(|frame| frequency_at(&voice, frame * HOP)).collect();

    let mut score = 0;
    for (frame, frequency) in track.iter().enumerate() {
        if let Some(frequency) = frequency {
            let sung = 69.0 + 12.0 * (frequency / 440.0).log2();
            let wanted = tune[(frame * HOP + WINDOW / 2) / NOTE_LENGTH] as f64;
            let cents = (100.0 * (sung - wanted).abs()).round() as i64;
            score += (100 - cents).max(0);
        }
    }
    println!("{score}");
}
