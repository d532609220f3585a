// Breeds autopilots for a moon lander, by flying each from several starts and mutating those that land most gently.
use rayon::prelude::*;

struct Rng(usize);
impl Rng {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        low + (high - low) * (self.0 as f64 / 2147483647.0)
    }
}

const PILOTS: usize = 600;
const DT: f64 = 0.1;

#[derive(Clone, Copy)]
struct Lander {
    x: f64,
    height: f64,
    vx: f64,
    vy: f64,
    tilt: f64,
    fuel: f64,
}
struct Pilot {
    gains: [f64; 6],
    penalty: f64,
}

fn fly(gains: &[f64; 6], mut ship: Lander) -> f64 {
    for _ in 0..400 {
        if ship.height <= 0.0 {
            break;
        }
        let lean = gains[0] * ship.x * 0.02 + gains[1] * ship.vx * 0.2 + gains[2] * ship.tilt;
        let push = gains[3] * ship.height * 0.02 + gains[4] * ship.vy * 0.2 + gains[5];
        let throttle = if ship.fuel > 0.0 { push.clamp(0.0, 1.0) } else { 0.0 };
        ship.tilt = (ship.tilt + lean.clamp(-1.0, 1.0) * DT).clamp(-0.8, 0.8);
        let thrust = throttle * 5000.0 / (900.0 + ship.fuel) / (1.0 + ship.tilt * ship.tilt).sqrt();
        ship.vx += thrust * ship.tilt * DT;
        ship.vy += (thrust - 1.62) * DT;
        ship.x += ship.vx * DT;
        ship.height += ship.vy * DT;
        ship.fuel -= throttle * 8.0 * DT;
    }
    let speed = (ship.vx * ship.vx + ship.vy * ship.vy).sqrt();
    10.0 * speed + ship.x.abs() + ship.height.max(0.0) + 0.1 * (150.0 - ship.fuel)
}

fn main() {
    let mut rng = Rng(1969);
    let starts: Vec<Lander> = (0..8)
        .map(|_| {
            let (x, height) = (rng.between(-60.0, 60.0), rng.between(80.0, 140.0));
            Lander { x, height, vx: rng.between(-4.0, 4.0), vy: rng.between(-6.0, 0.0), tilt: 0.0, fuel: 150.0 }
        })
        .collect();
    let mut pilots: Vec<Pilot> =
        (0..PILOTS).map(|_| Pilot { gains: std::array::from_fn(|_| rng.between(-1.0, 1.0)), penalty: 0.0 }).collect();
    for _ in 0..16 {
        pilots.par_iter_mut().for_each(|pilot| {
            pilot.penalty = starts.iter().map(|&start| fly(&pilot.gains, start)).sum();
        });
        pilots.sort_by(|a, b| a.penalty.total_cmp(&b.penalty));
        for i in PILOTS / 10..PILOTS {
            pilots[i].gains = pilots[i % (PILOTS / 10)].gains.map(|gain| gain + rng.between(-0.2, 0.2));
        }
    }
    println!("{:.2} {:.2}", pilots[0].penalty, pilots[PILOTS / 2].penalty);
}
