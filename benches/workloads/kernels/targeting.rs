//! A nearest search over all pairs, with branches in the inner loop: each ship picks the closest enemy that it can see.

use rayon::prelude::*;
use std::hint::black_box;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: i64) -> i64 {
        self.next() % n
    }

    fn unit(&mut self) -> f64 {
        self.next() as f64 / 2147483647.0
    }
}

struct Ship {
    x: f64,
    y: f64,
    sight: f64,
    team: i64,
    is_cloaked: bool,
}

/// The index of the closest enemy in sight.
fn pick_target(ships: &[Ship], me: &Ship) -> Option<usize> {
    let mut target = None;
    let mut closest = me.sight * me.sight;
    for (i, other) in ships.iter().enumerate() {
        if other.team == me.team {
            continue;
        }
        let (dx, dy) = (other.x - me.x, other.y - me.y);
        let squared = dx * dx + dy * dy;
        if squared < closest && (!other.is_cloaked || squared < 100.0) {
            closest = squared;
            target = Some(i);
        }
    }
    target
}

fn main() {
    let (count, turns) = black_box((3000, 40));
    let mut rng = Lehmer(1);
    let mut ships: Vec<Ship> = (0..count)
        .map(|_| Ship {
            x: rng.unit() * 1000.0,
            y: rng.unit() * 1000.0,
            sight: 30.0 + rng.unit() * 120.0,
            team: rng.below(4),
            is_cloaked: rng.below(10) == 0,
        })
        .collect();

    let mut checksum = 0;
    for _ in 0..turns {
        let targets: Vec<_> = ships.par_iter().map(|ship| pick_target(&ships, ship)).collect();
        for (i, target) in targets.into_iter().enumerate() {
            let Some(target) = target else { continue };
            ships[i].x += (ships[target].x - ships[i].x) * 0.02;
            ships[i].y += (ships[target].y - ships[i].y) * 0.02;
            checksum += target;
        }
    }
    println!("{checksum}");
}
