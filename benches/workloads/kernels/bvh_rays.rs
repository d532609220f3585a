//! A body with a small local stack: a radar's rays find the nearest wall through a bounding volume hierarchy.

use rayon::prelude::*;
use std::hint::black_box;

const WALLS: usize = 4096;
const FAN: usize = 500;
const RANGE: f64 = 400.0;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn unit(&mut self) -> f64 {
        self.next() as f64 / 2147483647.0
    }
}

#[derive(Clone, Copy)]
struct Rect {
    left: f64,
    bottom: f64,
    right: f64,
    top: f64,
}

impl Rect {
    /// Where the ray enters, or infinity if it misses.
    fn entry(&self, x: f64, y: f64, per_x: f64, per_y: f64) -> f64 {
        let (x0, x1) = ((self.left - x) * per_x, (self.right - x) * per_x);
        let (y0, y1) = ((self.bottom - y) * per_y, (self.top - y) * per_y);
        let near = x0.min(x1).max(y0.min(y1)).max(0.0);
        let far = x0.max(x1).min(y0.max(y1));
        if near <= far { near } else { f64::INFINITY }
    }
}

/// A leaf is one wall, and has -1 for its children.
struct Node {
    bounds: Rect,
    first: i32,
    second: i32,
}

fn build(nodes: &mut Vec<Node>, walls: &mut [Rect], depth: u32) -> i32 {
    let node = if let [wall] = *walls {
        Node { bounds: wall, first: -1, second: -1 }
    } else {
        let key = |wall: &Rect| {
            if depth % 2 == 0 { wall.left } else { wall.bottom }
        };
        walls.sort_by(|a, b| key(a).total_cmp(&key(b)));
        let (low, high) = walls.split_at_mut(walls.len() / 2);
        let (first, second) = (build(nodes, low, depth + 1), build(nodes, high, depth + 1));
        let (a, b) = (nodes[first as usize].bounds, nodes[second as usize].bounds);
        let bounds = Rect {
            left: a.left.min(b.left),
            bottom: a.bottom.min(b.bottom),
            right: a.right.max(b.right),
            top: a.top.max(b.top),
        };
        Node { bounds, first, second }
    };
    nodes.push(node);
    nodes.len() as i32 - 1
}

fn cast_ray(nodes: &[Node], x: f64, y: f64, dx: f64, dy: f64) -> f64 {
    let (per_x, per_y) = (1.0 / dx, 1.0 / dy);
    let mut nearest = RANGE;
    let mut stack = [0; 32];
    stack[0] = nodes.len() - 1;
    let mut size = 1;
    while size > 0 {
        size -= 1;
        let node = &nodes[stack[size]];
        let distance = node.bounds.entry(x, y, per_x, per_y);
        if distance >= nearest {
            continue;
        }
        if node.first < 0 {
            nearest = distance;
        } else {
            stack[size] = node.first as usize;
            stack[size + 1] = node.second as usize;
            size += 2;
        }
    }
    nearest
}

fn main() {
    let mut rng = Lehmer(1);
    let mut walls: Vec<Rect> = (0..WALLS)
        .map(|_| {
            let (x, y) = (rng.unit() * 1000.0, rng.unit() * 1000.0);
            Rect { left: x, bottom: y, right: x + 0.5 + rng.unit() * 4.0, top: y + 0.5 + rng.unit() * 4.0 }
        })
        .collect();
    let mut nodes = Vec::new();
    build(&mut nodes, &mut walls, 0);

    // Each station sweeps a fan of rays over a half circle.
    let echoes: Vec<i64> = (0..black_box(700_000))
        .into_par_iter()
        .map(|i: usize| {
            let station = i / FAN;
            let t = ((i % FAN) as f64 + 0.5) * 2.0 / FAN as f64 - 1.0;
            let size = 1.0 + t * t;
            let (x, y) = ((station * 37 % 1000) as f64, (station * 91 % 997) as f64);
            (cast_ray(&nodes, x, y, (1.0 - t * t) / size, 2.0 * t / size) * 100.0) as i64
        })
        .collect();
    println!("{}", echoes.iter().sum::<i64>());
}
