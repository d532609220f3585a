// Bakes a font's outlines, made of lines and quadratic curves, into an atlas of signed distance fields.
use rayon::prelude::*;
use std::ops::{Add, Mul, Sub};

const GLYPHS: usize = 600;
const SIZE: usize = 64;
const CURVE_STEPS: usize = 6;
const SPREAD: f64 = 8.0;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % limit
    }
}

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
}

impl Add for Point {
    type Output = Point;
    fn add(self, o: Point) -> Point {
        Point { x: self.x + o.x, y: self.y + o.y }
    }
}

impl Sub for Point {
    type Output = Point;
    fn sub(self, o: Point) -> Point {
        Point { x: self.x - o.x, y: self.y - o.y }
    }
}

impl Mul<f64> for Point {
    type Output = Point;
    fn mul(self, k: f64) -> Point {
        Point { x: self.x * k, y: self.y * k }
    }
}

impl Point {
    fn dot(self, o: Point) -> f64 {
        self.x * o.x + self.y * o.y
    }
}

enum Stroke {
    Line(Point),
    Curve(Point, Point),
}

struct Edge {
    from: Point,
    to: Point,
}

fn mix(a: Point, b: Point, t: f64) -> Point {
    a + (b - a) * t
}

fn flatten(outline: &[Stroke], start: Point) -> Vec<Edge> {
    let mut edges = Vec::new();
    let mut pen = start;
    for stroke in outline {
        match *stroke {
            Stroke::Line(to) => {
                edges.push(Edge { from: pen, to });
                pen = to;
            }
            Stroke::Curve(control, to) => {
                let from = pen;
                for step in 1..=CURVE_STEPS {
                    let t = step as f64 / CURVE_STEPS as f64;
                    let next = mix(mix(from, control, t), mix(control, to, t), t);
                    edges.push(Edge { from: pen, to: next });
                    pen = next;
                }
            }
        }
    }
    edges.push(Edge { from: pen, to: start });
    edges
}

fn signed_distance(edges: &[Edge], p: Point) -> f64 {
    let mut nearest = f64::INFINITY;
    let mut inside = false;
    for edge in edges {
        let along = edge.to - edge.from;
        let offset = p - edge.from;
        let t = (offset.dot(along) / (along.dot(along) + 1e-9)).clamp(0.0, 1.0);
        let gap = offset - along * t;
        nearest = nearest.min(gap.dot(gap));
        if (edge.from.y > p.y) != (edge.to.y > p.y) && offset.x < along.x * offset.y / along.y {
            inside = !inside;
        }
    }
    if inside { nearest.sqrt() } else { -nearest.sqrt() }
}

fn random_point(rng: &mut Rng) -> Point {
    Point { x: 6.0 + rng.below(520) as f64 / 10.0, y: 6.0 + rng.below(520) as f64 / 10.0 }
}

struct Glyph {
    start: Point,
    outline: Vec<Stroke>,
}

fn main() {
    let mut rng = Rng(77);
    let mut font = Vec::new();
    for _ in 0..GLYPHS {
        let mut glyph = Glyph { start: random_point(&mut rng), outline: Vec::new() };
        for _ in 0..6 + rng.below(14) {
            let to = random_point(&mut rng);
            let stroke = if rng.below(3) == 0 { Stroke::Line(to) } else { Stroke::Curve(random_point(&mut rng), to) };
            glyph.outline.push(stroke);
        }
        font.push(glyph);
    }

    let mut atlas = vec![0u8; GLYPHS * SIZE * SIZE];
    atlas.par_chunks_mut(SIZE * SIZE).zip(&font).for_each(|(cell, glyph)| {
        let edges = flatten(&glyph.outline, glyph.start);
        for y in 0..SIZE {
            for x in 0..SIZE {
                let distance = signed_distance(&edges, Point { x: x as f64 + 0.5, y: y as f64 + 0.5 });
                cell[y * SIZE + x] = ((0.5 + distance / (2.0 * SPREAD)).clamp(0.0, 1.0) * 255.0) as u8;
            }
        }
    });
    println!("{}", atlas.par_iter().map(|&texel| texel as i64).sum::<i64>());
}
