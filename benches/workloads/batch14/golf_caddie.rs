// A golf game's caddie: flies every club, power and aim through the wind, with drag, spin and bounces, to pick a shot.
use rayon::prelude::*;
use std::ops::{Add, Mul, Sub};

const LIES: usize = 160;
const DT: f32 = 0.02;
const DRAG: f32 = 0.0048;
const LIFT: f32 = 0.004;

struct Rng(i64);

impl Rng {
    fn between(&mut self, low: i64, high: i64) -> f32 {
        self.0 = self.0 * 48271 % 2147483647;
        (low + self.0 % (high - low)) as f32
    }
}

#[derive(Clone, Copy)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3 { x, y, z }
}

impl Add for Vec3 {
    type Output = Vec3;
    fn add(self, o: Vec3) -> Vec3 {
        vec3(self.x + o.x, self.y + o.y, self.z + o.z)
    }
}

impl Sub for Vec3 {
    type Output = Vec3;
    fn sub(self, o: Vec3) -> Vec3 {
        vec3(self.x - o.x, self.y - o.y, self.z - o.z)
    }
}

impl Mul<f32> for Vec3 {
    type Output = Vec3;
    fn mul(self, k: f32) -> Vec3 {
        vec3(self.x * k, self.y * k, self.z * k)
    }
}

impl Vec3 {
    fn cross(self, o: Vec3) -> Vec3 {
        vec3(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)
    }

    fn length(self) -> f32 {
        (self.x * self.x + self.y * self.y + self.z * self.z).sqrt()
    }

    fn distance(self, o: Vec3) -> f32 {
        (self - o).length()
    }

    fn normalize(self) -> Vec3 {
        let length = self.length();
        vec3(self.x / length, self.y / length, self.z / length)
    }
}

struct Club {
    speed: f32,
    rise: f32,
    spin: f32,
}

struct Bunker {
    centre: Vec3,
    radius: f32,
}

struct Lie {
    pin: Vec3,
    wind: Vec3,
    bunkers: Vec<Bunker>,
}

struct Advice {
    club: usize,
    power: i64,
    aim: i64,
    miss: f32,
}

const BAG: [Club; 6] = [
    Club { speed: 70.0, rise: 0.2, spin: 0.6 },
    Club { speed: 62.0, rise: 0.25, spin: 0.8 },
    Club { speed: 55.0, rise: 0.3, spin: 1.0 },
    Club { speed: 48.0, rise: 0.4, spin: 1.2 },
    Club { speed: 40.0, rise: 0.55, spin: 1.4 },
    Club { speed: 30.0, rise: 0.8, spin: 1.5 },
];

struct Ball {
    position: Vec3,
    velocity: Vec3,
    spin: Vec3,
}

impl Ball {
    fn fly(&mut self, wind: Vec3) {
        // The wind is weaker near the ground.
        let air = self.velocity - wind * (0.4 + self.position.y * 0.03).min(1.0);
        let speed = air.length();
        let force = self.spin.cross(air) * (LIFT * speed) - air * (DRAG * speed) + vec3(0.0, -9.81, 0.0);
        self.velocity = self.velocity + force * DT;
        self.position = self.position + self.velocity * DT;
        self.spin = self.spin * 0.999;
    }

    fn bounce(&mut self) {
        self.position.y = 0.0;
        self.velocity = vec3(self.velocity.x * 0.55, self.velocity.y * -0.35, self.velocity.z * 0.55);
        self.spin = self.spin * 0.5;
    }
}

// How far from the pin a shot ends, with a penalty for sand.
fn play(lie: &Lie, club: &Club, power: i64, aim: i64) -> f32 {
    let direction = vec3(1.0, club.rise, aim as f32 * 0.025).normalize();
    let mut ball = Ball {
        position: vec3(0.0, 0.0, 0.0),
        velocity: direction * (club.speed * power as f32 / 100.0),
        spin: vec3(0.0, 0.0, club.spin),
    };
    loop {
        ball.fly(lie.wind);
        if ball.position.y > 0.0 {
            continue;
        }
        ball.bounce();
        if lie.bunkers.iter().any(|bunker| ball.position.distance(bunker.centre) < bunker.radius) {
            return ball.position.distance(lie.pin) + 25.0;
        }
        if ball.velocity.y < 0.5 {
            return ball.position.distance(lie.pin);
        }
    }
}

fn advise(lie: &Lie) -> Advice {
    let mut best = Advice { club: 0, power: 0, aim: 0, miss: 1e9 };
    for club in 0..BAG.len() {
        for power in (65..=100).step_by(5) {
            for aim in -5..=5 {
                let miss = play(lie, &BAG[club], power, aim);
                if miss < best.miss {
                    best = Advice { club, power, aim, miss };
                }
            }
        }
    }
    best
}

fn main() {
    let mut rng = Rng(1860);
    let mut lies = Vec::new();
    for _ in 0..LIES {
        let pin = vec3(rng.between(50, 220), 0.0, rng.between(-10, 10));
        let wind = vec3(rng.between(-8, 8), 0.0, rng.between(-6, 6));
        let bunkers = (0..4).map(|_| Bunker {
            centre: pin + vec3(rng.between(-30, 15), 0.0, rng.between(-20, 20)),
            radius: rng.between(3, 8),
        });
        lies.push(Lie { pin, wind, bunkers: bunkers.collect() });
    }

    let shots: Vec<Advice> = lies.par_iter().map(advise).collect();
    let mut checksum = 0;
    for shot in &shots {
        checksum = (checksum * 31 + shot.club as i64 * 1000 + shot.power + shot.aim + shot.miss as i64) % 1_000_000_007;
    }
    println!("{checksum}");
}
