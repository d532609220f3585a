// Improves the layout of a wind farm: tries many moves of one turbine, and keeps that which loses least to wakes.
use glam::{Vec2, vec2};
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const RADIUS: f32 = 60.0;
const SPREAD: f32 = 0.06;

struct Wind {
    direction: Vec2,
    speed: f32,
    hours: f64,
}

fn megawatts(speed: f64) -> f64 {
    if speed < 3.0 {
        return 0.0;
    }
    let share = (speed / 12.0).min(1.0);
    5.0 * share * share * share
}

fn yearly_energy(turbines: &[Vec2], winds: &[Wind]) -> f64 {
    let mut energy = 0.0;
    for wind in winds {
        for &turbine in turbines {
            let mut shade = 0.0;
            for &other in turbines {
                let offset = turbine - other;
                let behind = offset.dot(wind.direction);
                let wake = RADIUS + SPREAD * behind;
                if behind > 0.0 && offset.perp_dot(wind.direction).abs() < wake {
                    let deficit = 0.55 * RADIUS * RADIUS / (wake * wake);
                    shade += deficit * deficit;
                }
            }
            energy += wind.hours * megawatts(wind.speed as f64 * (1.0 - (shade as f64).sqrt()));
        }
    }
    energy
}

fn main() {
    let winds: Vec<_> = (0..36)
        .map(|sector| {
            let angle = sector as f64 * std::f64::consts::TAU / 36.0;
            Wind {
                direction: vec2(angle.cos() as f32, angle.sin() as f32),
                speed: (7 + scramble(sector) % 6) as f32,
                hours: (150 + scramble(sector + 36) % 190) as f64,
            }
        })
        .collect();
    let mut turbines: Vec<_> = (0..49).map(|i| vec2((i % 7 * 500) as f32, (i / 7 * 500) as f32)).collect();
    let first = yearly_energy(&turbines, &winds);
    let mut best = first;
    for step in 0..49 {
        let place = |k: usize| (scramble(step * 128 + k) % 3000) as f32;
        let spots: Vec<_> = (0..64).map(|k| vec2(place(k), place(64 + k))).collect();
        let energies: Vec<_> = spots
            .par_iter()
            .map(|&spot| {
                let mut trial = turbines.clone();
                trial[step] = spot;
                if trial.iter().filter(|other| other.distance(spot) < 3.0 * RADIUS).count() > 1 {
                    return 0.0;
                }
                yearly_energy(&trial, &winds)
            })
            .collect();
        for (&energy, &spot) in energies.iter().zip(&spots) {
            if energy > best {
                best = energy;
                turbines[step] = spot;
            }
        }
    }
    println!("{first:.0} {best:.0}");
}
