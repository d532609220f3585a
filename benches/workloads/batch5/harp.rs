//! Ring buffers of uneven length, and then a sum across the voices for each sample: a harp's strings are plucked by Karplus-Strong synthesis and panned to stereo.

use rayon::prelude::*;

const STRINGS: usize = 47;
const BLOCK: usize = 2048;
const BLOCKS: usize = 1600;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }
}

struct Voice {
    delay: Vec<f32>,
    pan: f32,
    sound: Vec<f32>,
    at: usize,
}

impl Voice {
    fn render(&mut self) {
        let mut at = self.at;
        for sample in &mut self.sound {
            let following = if at + 1 == self.delay.len() { 0 } else { at + 1 };
            *sample = self.delay[at];
            self.delay[at] = 0.499 * (self.delay[at] + self.delay[following]);
            at = following;
        }
        self.at = at;
    }
}

#[derive(Default)]
struct Frame {
    left: f32,
    right: f32,
}

fn main() {
    let mut rng = Lehmer(1);
    let mut voices: Vec<Voice> = (0..STRINGS)
        .map(|i| Voice {
            delay: vec![0.0; 60 + i * i / 2 + 3 * i],
            pan: rng.between(0.0, 1.0) as f32,
            sound: vec![0.0; BLOCK],
            at: 0,
        })
        .collect();

    let mut checksum = 0;
    for block in 0..BLOCKS {
        voices[block * 5 % STRINGS].delay.fill_with(|| rng.between(-1.0, 1.0) as f32);
        voices.par_iter_mut().for_each(Voice::render);
        let frames: Vec<Frame> = (0..BLOCK)
            .into_par_iter()
            .map(|i| {
                let mut frame = Frame::default();
                for voice in &voices {
                    frame.left += voice.sound[i] * (1.0 - voice.pan);
                    frame.right += voice.sound[i] * voice.pan;
                }
                frame
            })
            .collect();
        checksum += frames.iter().map(|frame| ((frame.left - frame.right).abs() * 1000.0) as i64).sum::<i64>();
    }
    println!("{checksum}");
}
