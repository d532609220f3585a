//! Game units with enums, bools and a switch, over many small frames: soldiers march on a fort, fight, flee and heal.

use rayon::prelude::*;
use std::hint::black_box;

const SOLDIERS: usize = 8000;
const DT: f32 = 0.1;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn index(&mut self, len: usize) -> usize {
        self.next() as usize % len
    }

    fn unit(&mut self) -> f64 {
        self.next() as f64 / 2147483647.0
    }
}

#[derive(Clone, Copy, PartialEq, Default)]
enum Role {
    #[default]
    Spear,
    Bow,
    Horse,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Resting,
    Marching,
    Fighting,
    Fleeing,
    Fallen,
}

/// The camp is at the origin.
#[derive(Default)]
struct Soldier {
    role: Role,
    state: State,
    x: f32,
    y: f32,
    fort_x: f32,
    fort_y: f32,
    health: i32,
    timer: i32,
    damage_dealt: i32,
    has_shield: bool,
    is_veteran: bool,
}

impl Soldier {
    /// Takes a step, and tells whether the place is now within reach.
    fn approach(&mut self, to_x: f32, to_y: f32, reach: f32) -> bool {
        let (dx, dy) = (to_x - self.x, to_y - self.y);
        let distance = (dx * dx + dy * dy).sqrt();
        if distance <= reach {
            return true;
        }
        let speed = if self.role == Role::Horse { 9.0 } else { 4.0 };
        self.x += dx / distance * speed * DT;
        self.y += dy / distance * speed * DT;
        false
    }

    fn update(&mut self, is_volley: bool) {
        match self.state {
            State::Resting => {
                self.health += 1;
                if self.health >= 100 {
                    self.state = State::Marching;
                }
            }
            State::Marching => {
                let reach = if self.role == Role::Bow { 15.0 } else { 2.0 };
                if self.approach(self.fort_x, self.fort_y, reach) {
                    self.state = State::Fighting;
                    self.timer = 0;
                }
            }
            State::Fighting => {
                self.timer -= 1;
                if self.timer <= 0 {
                    self.damage_dealt += if self.is_veteran { 3 } else { 2 };
                    self.timer = if self.role == Role::Bow { 12 } else { 7 };
                }
                if is_volley {
                    self.health -= if self.has_shield { 9 } else { 23 };
                }
                if self.health <= 0 {
                    self.state = State::Fallen;
                    self.timer = 150;
                } else if self.health < 30 && !self.is_veteran {
                    self.state = State::Fleeing;
                }
            }
            State::Fleeing => {
                if self.approach(0.0, 0.0, 3.0) {
                    self.state = State::Resting;
                    self.is_veteran = self.damage_dealt % 3 == 0;
                }
            }
            State::Fallen => {
                self.timer -= 1;
                if self.timer <= 0 {
                    (self.x, self.y) = (0.0, 0.0);
                    self.health = 50;
                    self.is_veteran = false;
                    self.state = State::Resting;
                }
            }
        }
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut army: Vec<Soldier> = (0..SOLDIERS)
        .map(|_| Soldier {
            role: [Role::Spear, Role::Bow, Role::Horse][rng.index(3)],
            fort_x: (20.0 + rng.unit() * 60.0) as f32,
            fort_y: (rng.unit() * 80.0 - 40.0) as f32,
            health: 1 + rng.index(100) as i32,
            has_shield: rng.index(2) == 0,
            ..Soldier::default()
        })
        .collect();

    for frame in 0..black_box(5000) {
        let is_volley = frame % 20 == 0;
        army.par_iter_mut().with_min_len(1000).for_each(|soldier| soldier.update(is_volley));
    }

    let checksum: i64 =
        army.iter().map(|s| i64::from(s.damage_dealt * 100 + s.health + s.state as i32 + s.x as i32)).sum();
    println!("{checksum}");
}
