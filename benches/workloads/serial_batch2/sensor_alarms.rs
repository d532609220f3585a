// Passes sensor readings through a chain of generators that drop glitches, smooth the rest and raise alarms.
use std::collections::{HashMap, VecDeque};

const READINGS: usize = 3000000;
const SENSORS: usize = 16;
const WINDOW: usize = 8;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }
}

struct Reading {
    time: usize,
    sensor: usize,
    value: f64,
}

enum Alarm {
    Raised { sensor: usize, value: f64 },
    Cleared { sensor: usize, duration: usize },
}

fn readings(count: usize) -> impl Iterator<Item = Reading> {
    let mut dice = Dice(43);
    let mut levels = [50.0; SENSORS];
    (0..count).map(move |time| {
        let sensor = dice.roll(SENSORS as i64) as usize;
        levels[sensor] += (dice.roll(201) - 100) as f64 / 20.0 + (50.0 - levels[sensor]) * 0.05;
        Reading { time, sensor, value: if dice.roll(50) == 0 { -999.0 } else { levels[sensor] } }
    })
}

fn smoothed(source: impl Iterator<Item = Reading>) -> impl Iterator<Item = Reading> {
    let mut windows = vec![VecDeque::new(); SENSORS];
    let mut sums = [0.0; SENSORS];
    source.map(move |Reading { time, sensor, value }| {
        let window = &mut windows[sensor];
        window.push_back(value);
        sums[sensor] += value;
        if window.len() > WINDOW {
            sums[sensor] -= window.pop_front().unwrap();
        }
        Reading { time, sensor, value: sums[sensor] / window.len() as f64 }
    })
}

fn alarms(source: impl Iterator<Item = Reading>, high: f64, low: f64) -> impl Iterator<Item = Alarm> {
    let mut raised_at = HashMap::new();
    source.filter_map(move |Reading { time, sensor, value }| match raised_at.get(&sensor) {
        Some(&since) if value < low => {
            raised_at.remove(&sensor);
            Some(Alarm::Cleared { sensor, duration: time - since })
        }
        None if value > high => {
            raised_at.insert(sensor, time);
            Some(Alarm::Raised { sensor, value })
        }
        _ => None,
    })
}

fn main() {
    let mut checksum = 0;
    let valid = readings(READINGS).filter(|reading| reading.value > -100.0);
    for alarm in alarms(smoothed(valid), 58.0, 54.0) {
        checksum = match alarm {
            Alarm::Raised { sensor, value } => (checksum * 31 + sensor + (value * 100.0) as usize) % 1000000007,
            Alarm::Cleared { sensor, duration } => (checksum * 37 + sensor * duration) % 1000000007,
        };
    }
    println!("{checksum}");
}
