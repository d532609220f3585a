//! Integer line walks over a height map that stop at the first obstacle: each site for a radio mast counts the ground that it can see.

use rayon::prelude::*;

const SIZE: i64 = 512;
const SITES: usize = 750;
const RADIUS: i64 = 48;
const MAST: f64 = 12.0;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }
}

#[derive(Clone, Copy)]
struct Site {
    x: i64,
    y: i64,
}

struct Terrain {
    heights: Vec<f64>,
}

impl Terrain {
    fn at(&self, x: i64, y: i64) -> f64 {
        self.heights[(y * SIZE + x) as usize]
    }

    /// Follows Bresenham's line from the top of the mast to a person's head.
    fn sees(&self, from: Site, to_x: i64, to_y: i64) -> bool {
        let (dx, dy) = ((to_x - from.x).abs(), (to_y - from.y).abs());
        let step_x = if to_x > from.x { 1 } else { -1 };
        let step_y = if to_y > from.y { 1 } else { -1 };
        let steps = dx.max(dy);
        let eye = self.at(from.x, from.y) + MAST;
        let slope = (self.at(to_x, to_y) + 2.0 - eye) / steps as f64;
        let Site { mut x, mut y } = from;
        let mut error = dx - dy;
        for step in 1..steps {
            let twice = 2 * error;
            if twice > -dy {
                error -= dy;
                x += step_x;
            }
            if twice < dx {
                error += dx;
                y += step_y;
            }
            if self.at(x, y) > eye + slope * step as f64 {
                return false;
            }
        }
        true
    }

    fn coverage(&self, site: Site) -> usize {
        let mut seen = 0;
        for dy in -RADIUS..=RADIUS {
            for dx in -RADIUS..=RADIUS {
                if dx * dx + dy * dy <= RADIUS * RADIUS && self.sees(site, site.x + dx, site.y + dy) {
                    seen += 1;
                }
            }
        }
        seen
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut terrain = Terrain { heights: Vec::new() };
    for y in 0..SIZE {
        for x in 0..SIZE {
            terrain.heights.push(20.0 * (x as f64 * 0.05).sin() * (y as f64 * 0.07).cos() + rng.between(0.0, 3.0));
        }
    }
    let mut inland = || RADIUS + rng.below((SIZE - 2 * RADIUS) as usize) as i64;
    let sites: Vec<Site> = (0..SITES).map(|_| Site { x: inland(), y: inland() }).collect();

    let coverage: Vec<usize> = sites.par_iter().map(|&site| terrain.coverage(site)).collect();
    let checksum = coverage.iter().fold(0, |sum, seen| (sum * 31 + seen) % 1000000007);
    println!("{checksum}");
}
