// Finds the beats in each patient's heart recording with an adaptive threshold, and sorts the patients by rhythm.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const RATE: usize = 250;
const SAMPLES: usize = RATE * 600;
const WINDOW: usize = 30;

#[derive(Clone, Copy)]
enum Rhythm {
    Normal,
    Slow,
    Fast,
    Irregular,
}

struct Report {
    beats: usize,
    variability: f64,
    rhythm: Rhythm,
}

fn record(patient: usize) -> Vec<i16> {
    let mut signal: Vec<_> =
        (0..SAMPLES).map(|i| (scramble(patient * SAMPLES + i) % 41 + (i % 1000).abs_diff(500) / 4) as i16).collect();
    let period = 130 + scramble(patient) % 170;
    let jitter = if patient % 7 == 0 { 90 } else { 12 };
    let mut at = 100;
    while at < SAMPLES - 100 {
        for (sample, k) in signal[at - 8..=at + 8].iter_mut().zip(-8i16..) {
            *sample += 110 * (8 - k.abs());
        }
        for (sample, k) in signal[at + 40..=at + 80].iter_mut().zip(-20i16..) {
            *sample += (400 - k * k) / 3;
        }
        at += period + scramble(at + patient) % jitter;
    }
    signal
}

fn find_beats(signal: &[i16]) -> Vec<usize> {
    let mut power = vec![0.0; signal.len()];
    for (slot, near) in power[4..].iter_mut().zip(signal.windows(5)) {
        let slope = (2 * near[4] + near[3] - near[1] - 2 * near[0]) as f64 / 8.0;
        *slot = slope * slope;
    }
    let mut beats = Vec::new();
    let (mut energy, mut peak) = (0.0, 100_000.0);
    for i in WINDOW..power.len() {
        energy += power[i] - if i >= 2 * WINDOW { power[i - WINDOW] } else { 0.0 };
        peak = f64::max(peak * 0.999, energy);
        if energy > 0.5 * peak && beats.last().is_none_or(|last| i - last > RATE / 4) {
            beats.push(i);
        }
    }
    beats
}

fn diagnose(beats: &[usize]) -> Report {
    let mut gaps: Vec<_> = beats.windows(2).map(|pair| (pair[1] - pair[0]) as f64 * 1000.0 / RATE as f64).collect();
    let squares: f64 = gaps.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum();
    let variability = (squares / (gaps.len() - 1) as f64).sqrt();
    gaps.sort_by(f64::total_cmp);
    let pulse = 60_000.0 / gaps[gaps.len() / 2];
    let rhythm = if variability > 100.0 {
        Rhythm::Irregular
    } else if pulse < 55.0 {
        Rhythm::Slow
    } else if pulse > 100.0 {
        Rhythm::Fast
    } else {
        Rhythm::Normal
    };
    Report { beats: beats.len(), variability, rhythm }
}

fn main() {
    let reports: Vec<_> = (0..300).into_par_iter().map(|patient| diagnose(&find_beats(&record(patient)))).collect();
    let mut rhythms = [0; 4];
    for report in &reports {
        rhythms[report.rhythm as usize] += 1;
    }
    let beats: usize = reports.iter().map(|report| report.beats).sum();
    println!("{beats} {:.2} {rhythms:?}", reports.iter().map(|report| report.variability).sum::<f64>());
}
