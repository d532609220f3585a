// Bakes a room's reverb into each sound effect of a game, with eight damped combs and four all-pass filters.
use rayon::prelude::*;

const RATE: usize = 44100;
const EFFECTS: usize = 144;
const COMB_LENGTHS: [usize; 8] = [1116, 1188, 1277, 1356, 1422, 1491, 1557, 1617];
const ALL_PASS_LENGTHS: [usize; 4] = [556, 441, 341, 225];

struct Comb {
    line: Vec<f32>,
    feedback: f32,
    damping: f32,
    smoothed: f32,
    at: usize,
}

impl Comb {
    fn process(&mut self, input: f32) -> f32 {
        let output = self.line[self.at];
        self.smoothed = output * (1.0 - self.damping) + self.smoothed * self.damping;
        self.line[self.at] = input + self.smoothed * self.feedback;
        self.at += 1;
        if self.at == self.line.len() {
            self.at = 0;
        }
        output
    }
}

struct AllPass {
    line: Vec<f32>,
    at: usize,
}

impl AllPass {
    fn process(&mut self, input: f32) -> f32 {
        let delayed = self.line[self.at];
        self.line[self.at] = input + delayed * 0.5;
        self.at += 1;
        if self.at == self.line.len() {
            self.at = 0;
        }
        delayed - input
    }
}

struct Effect {
    dry: Vec<f32>,
    room: usize,
    tail: usize,
}

fn make_effect(id: usize) -> Effect {
    let mut dry = vec![0.0; RATE / 4 + id % 5 * 2000];
    let mut seed = id as i64 + 1;
    let mut level = 1.0;
    for sample in &mut dry {
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF;
        *sample = level * ((seed >> 15) - 32768) as f32 / 32768.0;
        level *= 0.9997;
    }
    Effect { dry, room: id % 8, tail: RATE * (4 + id % 3) }
}

fn bake(effect: &Effect) -> Vec<i16> {
    let feedback = 0.875 + effect.room as f32 / 128.0;
    let mut combs = COMB_LENGTHS.map(|length| Comb {
        line: vec![0.0; length + effect.room * 23],
        feedback,
        damping: 0.25,
        smoothed: 0.0,
        at: 0,
    });
    let mut all_passes = ALL_PASS_LENGTHS.map(|length| AllPass { line: vec![0.0; length], at: 0 });
    (0..effect.dry.len() + effect.tail)
        .map(|i| {
            let dry = effect.dry.get(i).copied().unwrap_or(0.0);
            let mut wet = 0.0;
            for comb in &mut combs {
                wet += comb.process(dry * 0.03);
            }
            for all_pass in &mut all_passes {
                wet = all_pass.process(wet);
            }
            ((dry * 0.5 + wet).clamp(-1.0, 1.0) * 32767.0) as i16
        })
        .collect()
}

fn loudness(sound: &[i16]) -> i64 {
    sound.iter().map(|&sample| (sample as i64).abs()).sum()
}

fn main() {
    let effects: Vec<Effect> = (0..EFFECTS).into_par_iter().map(make_effect).collect();
    let sounds: Vec<Vec<i16>> = effects.par_iter().map(bake).collect();
    println!("{}", sounds.par_iter().map(|sound| loudness(sound)).sum::<i64>());
}
