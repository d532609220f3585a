// Reads the G-code of milling jobs, and estimates how long each takes on a machine that slows down for corners.
use std::collections::HashMap;
use std::fmt::Write;

struct Dice(i64);
impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Clone, Copy)]
struct Move {
    dx: f64,
    dy: f64,
    dz: f64,
    length: f64,
    feed: f64,
    entry: f64,
}
const ACCELERATION: f64 = 400.0;

fn make_job(dice: &mut Dice) -> String {
    let mut text = String::from("G90 ; absolute\nG1 F1200\n");
    let mut roll = |n| dice.roll(n);
    for i in 0..1500 {
        match roll(12) {
            0 => writeln!(text, "G0 Z{}.{} ; lift", roll(20), roll(10)),
            1 => writeln!(text, "G1 F{}", 600 + roll(40) * 100),
            2 => writeln!(text, "{}", if roll(2) == 0 { "G90" } else { "G91" }),
            3 => writeln!(text, "; pass {i}"),
            _ => writeln!(text, "G1 X{}.{:02} Y{}.{:02}", roll(40) - 20, roll(100), roll(40) - 20, roll(100)),
        }
        .unwrap();
    }
    text
}

fn parse(text: &str) -> Vec<Move> {
    let mut moves = Vec::new();
    let (mut x, mut y, mut z, mut feed, mut is_relative) = (0.0, 0.0, 0.0, 10.0, false);
    for line in text.lines() {
        let command = line.split(';').next().unwrap();
        let words: HashMap<u8, f64> =
            command.split_whitespace().map(|word| (word.as_bytes()[0], word[1..].parse().unwrap())).collect();
        let code = words.get(&b'G').copied().unwrap_or(-1.0);
        if code == 90.0 || code == 91.0 {
            is_relative = code == 91.0;
        }
        if let Some(rate) = words.get(&b'F') {
            feed = rate / 60.0;
        }
        let step = |axis: u8, now: f64| words.get(&axis).map_or(0.0, |&to| if is_relative { to } else { to - now });
        let (dx, dy, dz) = (step(b'X', x), step(b'Y', y), step(b'Z', z));
        let length = (dx * dx + dy * dy + dz * dz).sqrt();
        if length < 1e-6 {
            continue;
        }
        let feed = if code == 0.0 { 100.0 } else { feed };
        moves.push(Move { dx: dx / length, dy: dy / length, dz: dz / length, length, feed, entry: 0.0 });
        (x, y, z) = (x + dx, y + dy, z + dz);
    }
    moves
}

fn estimate(moves: &mut [Move]) -> f64 {
    for i in 1..moves.len() {
        let (a, b) = (moves[i - 1], &mut moves[i]);
        let corner = a.feed.min(b.feed) * (a.dx * b.dx + a.dy * b.dy + a.dz * b.dz).max(0.0);
        b.entry = corner.min((a.entry * a.entry + 2.0 * ACCELERATION * a.length).sqrt());
    }
    let (mut seconds, mut exit) = (0.0, 0.0);
    for m in moves.iter().rev() {
        let entry = m.entry.min((exit * exit + 2.0 * ACCELERATION * m.length).sqrt());
        let ends = (entry * entry + exit * exit) / 2.0;
        let peak = m.feed.min((ACCELERATION * m.length + ends).sqrt());
        seconds += (2.0 * peak - entry - exit) / ACCELERATION + (m.length - (peak * peak - ends) / ACCELERATION) / peak;
        exit = entry;
    }
    seconds
}

fn main() {
    let mut dice = Dice(2024);
    let (mut count, mut seconds) = (0, 0.0);
    for _ in 0..300 {
        let mut moves = parse(&make_job(&mut dice));
        count += moves.len();
        seconds += estimate(&mut moves);
    }
    println!("{count} {seconds:.1}");
}
