// Merges a profiler's folded stack lines into call trees, and lays each tree out as the SVG boxes of a flame graph.
use std::collections::HashMap;

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Default)]
struct Frame<'a> {
    samples: usize,
    callees: HashMap<&'a str, Frame<'a>>,
}

const MODULES: [&str; 6] = ["render", "physics", "audio", "ai", "net", "ui"];
const VERBS: [&str; 7] = ["update", "draw", "load", "flush", "solve", "sort", "poll"];

fn record_profile(rng: &mut Rng) -> String {
    let mut text = String::new();
    let mut stack = vec!["main".to_string()];
    for _ in 0..3000 {
        for _ in 0..rng.below(4).min(stack.len() - 1) {
            stack.pop();
        }
        for _ in 0..rng.below(4).min(12 - stack.len()) {
            stack.push(format!("{}::{}", MODULES[rng.below(6)], VERBS[rng.below(7)]));
        }
        text += &format!("{} {}\n", stack.join(";"), 1 + rng.below(20));
    }
    text
}

fn merge<'a>(text: &'a str, own_time: &mut HashMap<String, usize>) -> Frame<'a> {
    let mut root = Frame::default();
    for line in text.lines() {
        let (path, count) = line.split_once(' ').unwrap();
        let samples: usize = count.parse().unwrap();
        let mut frame = &mut root;
        frame.samples += samples;
        for name in path.split(';') {
            frame = frame.callees.entry(name).or_default();
            frame.samples += samples;
        }
        *own_time.entry(path.rsplit(';').next().unwrap().to_string()).or_default() += samples;
    }
    root
}

fn draw(frame: &Frame, mut x: usize, depth: usize, boxes: &mut Vec<String>) {
    let mut callees: Vec<_> = frame.callees.iter().collect();
    callees.sort_by_key(|(name, _)| **name);
    for (name, callee) in callees {
        if callee.samples >= 10 {
            let (y, width) = (depth * 16, callee.samples);
            boxes.push(format!(r#"<rect x="{x}" y="{y}" width="{width}"><title>{name}</title></rect>"#));
            draw(callee, x, depth + 1, boxes);
        }
        x += callee.samples;
    }
}

fn main() {
    let mut rng = Rng(2024);
    let mut own_time = HashMap::new();
    let (mut box_count, mut bytes) = (0, 0);
    for _ in 0..80 {
        let mut boxes = Vec::new();
        draw(&merge(&record_profile(&mut rng), &mut own_time), 0, 0, &mut boxes);
        box_count += boxes.len();
        bytes += boxes.join("\n").len();
    }
    println!("{box_count} {bytes} {}", own_time.values().max().unwrap());
}
