// Bounces balls around an arena, and finds the pairs that touch with a spatial hash that is rebuilt in each frame.
use std::collections::HashMap;
use std::ops::{Add, Mul, Sub};

const FRAMES: usize = 1100;
const ARENA: f64 = 400.0;
const RADIUS: f64 = 2.0;
const CELL: f64 = 8.0;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }
}

#[derive(Clone, Copy)]
struct Vec2 {
    x: f64,
    y: f64,
}

impl Add for Vec2 {
    type Output = Vec2;
    fn add(self, other: Vec2) -> Vec2 {
        Vec2 { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Vec2 {
    type Output = Vec2;
    fn sub(self, other: Vec2) -> Vec2 {
        Vec2 { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Mul<f64> for Vec2 {
    type Output = Vec2;
    fn mul(self, k: f64) -> Vec2 {
        Vec2 { x: self.x * k, y: self.y * k }
    }
}

impl Vec2 {
    fn dot(self, other: Vec2) -> f64 {
        self.x * other.x + self.y * other.y
    }
}

struct Ball {
    position: Vec2,
    velocity: Vec2,
    bumps: i64,
}

impl Ball {
    fn advance(&mut self, dt: f64) {
        self.position = self.position + self.velocity * dt;
        if self.position.x < 0.0 {
            self.velocity.x = self.velocity.x.abs();
        }
        if self.position.x > ARENA {
            self.velocity.x = -self.velocity.x.abs();
        }
        if self.position.y < 0.0 {
            self.velocity.y = self.velocity.y.abs();
        }
        if self.position.y > ARENA {
            self.velocity.y = -self.velocity.y.abs();
        }
    }
}

fn collide(a: &mut Ball, b: &mut Ball) {
    let gap = b.position - a.position;
    let squared = gap.dot(gap);
    if squared >= 4.0 * RADIUS * RADIUS || squared == 0.0 {
        return;
    }
    let normal = gap * (1.0 / squared.sqrt());
    let closing = (a.velocity - b.velocity).dot(normal);
    if closing <= 0.0 {
        return;
    }
    a.velocity = a.velocity - normal * closing;
    b.velocity = b.velocity + normal * closing;
    a.bumps += 1;
    b.bumps += 1;
}

fn cell_of(coordinate: f64) -> i64 {
    (coordinate / CELL).floor() as i64
}

fn main() {
    let mut dice = Dice(29);
    let mut balls: Vec<Ball> = (0..1500)
        .map(|_| Ball {
            position: Vec2 { x: dice.roll(4000) as f64 / 10.0, y: dice.roll(4000) as f64 / 10.0 },
            velocity: Vec2 { x: (dice.roll(61) - 30) as f64, y: (dice.roll(61) - 30) as f64 },
            bumps: 0,
        })
        .collect();
    for _ in 0..FRAMES {
        let mut grid: HashMap<(i64, i64), Vec<usize>> = HashMap::new();
        for i in 0..balls.len() {
            let (earlier, rest) = balls.split_at_mut(i);
            let ball = &mut rest[0];
            ball.advance(0.02);
            let (column, row) = (cell_of(ball.position.x), cell_of(ball.position.y));
            for y in row - 1..row + 2 {
                for x in column - 1..column + 2 {
                    if let Some(near) = grid.get(&(x, y)) {
                        for &other in near {
                            collide(ball, &mut earlier[other]);
                        }
                    }
                }
            }
            grid.entry((column, row)).or_default().push(i);
        }
    }
    let checksum =
        balls.iter().fold(0, |sum, ball| (sum * 31 + ball.bumps + cell_of(ball.position.x) + 10) % 1000000007);
    println!("{checksum}");
}
