// Prints a year's tide table for each harbour: sums its harmonics, and bisects for every high and low water.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

// In degrees an hour.
const SPEEDS: [f64; 10] = [28.9841, 30.0, 28.4397, 30.0821, 15.0411, 13.943, 14.9589, 13.3987, 57.9682, 86.9523];

struct Wave {
    amplitude: f64,
    speed: f64,
    phase: f64,
}

struct Tide {
    hour: f64,
    height: f64,
    is_high: bool,
}

struct Harbour {
    datum: f64,
    waves: Vec<Wave>,
}

impl Harbour {
    fn height(&self, hour: f64) -> f64 {
        self.waves
            .iter()
            .fold(self.datum, |level, wave| level + wave.amplitude * (wave.speed * hour - wave.phase).cos())
    }

    fn is_rising(&self, hour: f64) -> bool {
        self.waves.iter().map(|wave| -wave.amplitude * wave.speed * (wave.speed * hour - wave.phase).sin()).sum::<f64>()
            > 0.0
    }
}

fn survey(id: usize) -> Harbour {
    let waves = SPEEDS.iter().enumerate().map(|(k, speed)| Wave {
        amplitude: (50 + scramble(id * 64 + k) % 150) as f64 / (100.0 * (1 + k * k) as f64),
        speed: speed.to_radians(),
        phase: ((scramble(id * 64 + 32 + k) % 360) as f64).to_radians(),
    });
    Harbour { datum: 2.0 + (scramble(id) % 200) as f64 / 100.0, waves: waves.collect() }
}

fn tide_table(harbour: &Harbour) -> Vec<Tide> {
    let mut tides = Vec::new();
    let mut was_rising = harbour.is_rising(0.0);
    for hour in (1..=365 * 24).map(f64::from) {
        if harbour.is_rising(hour) == was_rising {
            continue;
        }
        let (mut early, mut late) = (hour - 1.0, hour);
        while late - early > 1.0 / 60.0 {
            let middle = (early + late) / 2.0;
            if harbour.is_rising(middle) == was_rising {
                early = middle;
            } else {
                late = middle;
            }
        }
        tides.push(Tide { hour: early, height: harbour.height(early), is_high: was_rising });
        was_rising = !was_rising;
    }
    tides
}

fn main() {
    let harbours: Vec<_> = (0..140).map(survey).collect();
    let tables: Vec<_> = harbours.par_iter().map(tide_table).collect();
    let (mut count, mut morning_highs, mut ranges) = (0, 0, 0.0);
    for table in &tables {
        count += table.len();
        morning_highs += table.iter().filter(|tide| tide.is_high && tide.hour % 24.0 < 12.0).count();
        let heights = table.iter().map(|tide| tide.height);
        ranges += heights.clone().fold(f64::MIN, f64::max) - heights.fold(f64::MAX, f64::min);
    }
    println!("{count} {morning_highs} {ranges:.3}");
}
