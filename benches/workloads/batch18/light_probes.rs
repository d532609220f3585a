// Bakes the lamps of a level into a grid of light probes, and shades moving props by blending the eight nearest probes.
use rayon::prelude::*;

struct Rng(usize);
impl Rng {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        low + (high - low) * (self.0 as f64 / 2147483647.0)
    }
}

const SIDE: usize = 24;

type Vec3 = [f32; 3];

fn add(a: Vec3, b: Vec3) -> Vec3 {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}
fn scale(a: Vec3, k: f32) -> Vec3 {
    [a[0] * k, a[1] * k, a[2] * k]
}
fn dot(a: Vec3, b: Vec3) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
fn normalize(a: Vec3) -> Vec3 {
    scale(a, 1.0 / dot(a, a).sqrt())
}
fn pick(rng: &mut Rng, low: f64, high: f64) -> Vec3 {
    std::array::from_fn(|_| rng.between(low, high) as f32)
}

struct Lamp {
    position: Vec3,
    colour: Vec3,
}
struct Prop {
    position: Vec3,
    velocity: Vec3,
    normal: Vec3,
    shade: Vec3,
}

// The light from all around, and how it grows toward each axis.
#[derive(Default)]
struct Probe {
    ambient: Vec3,
    axes: [Vec3; 3],
}

fn bake(cell: usize, lamps: &[Lamp]) -> Probe {
    let at = [cell % SIDE, cell / SIDE % SIDE, cell / (SIDE * SIDE)].map(|n| n as f32);
    let mut probe = Probe::default();
    for lamp in lamps {
        let offset = add(lamp.position, scale(at, -1.0));
        let light = scale(lamp.colour, 1.0 / (1.0 + dot(offset, offset)));
        probe.ambient = add(probe.ambient, scale(light, 0.25));
        for (axis, way) in probe.axes.iter_mut().zip(normalize(offset)) {
            *axis = add(*axis, scale(light, 0.5 * way));
        }
    }
    probe
}

fn sample(probes: &[Probe], at: Vec3, normal: Vec3) -> Vec3 {
    let [x, y, z] = at.map(|n| n as usize);
    let share = [at[0] - x as f32, at[1] - y as f32, at[2] - z as f32];
    let part = |axis: usize, side| if side == 1 { share[axis] } else { 1.0 - share[axis] };
    let mut total = [0.0; 3];
    for corner in 0..8 {
        let (dx, dy, dz) = (corner & 1, (corner >> 1) & 1, corner >> 2);
        let probe = &probes[((z + dz) * SIDE + y + dy) * SIDE + x + dx];
        let light = (0..3).fold(probe.ambient, |light, axis| add(light, scale(probe.axes[axis], normal[axis])));
        total = add(total, scale(light, part(0, dx) * part(1, dy) * part(2, dz)));
    }
    total
}

fn main() {
    let rng = &mut Rng(77);
    let side = SIDE as f64;
    let lamps: Vec<Lamp> =
        (0..800).map(|_| Lamp { position: pick(rng, 0.0, side), colour: pick(rng, 0.0, 1.0) }).collect();
    let mut props = Vec::new();
    for _ in 0..60000 {
        let (position, velocity) = (pick(rng, 1.0, side - 2.0), pick(rng, -0.2, 0.2));
        props.push(Prop { position, velocity, normal: normalize(pick(rng, -1.0, 1.0)), shade: [0.0; 3] });
    }
    let probes: Vec<Probe> = (0..SIDE * SIDE * SIDE).into_par_iter().map(|cell| bake(cell, &lamps)).collect();
    let mut exposure = 0.0;
    for _ in 0..120 {
        props.par_iter_mut().for_each(|prop| {
            let next = add(prop.position, prop.velocity);
            if next.iter().any(|&n| n < 0.0 || n >= (SIDE - 1) as f32) {
                prop.velocity = scale(prop.velocity, -1.0);
            } else {
                prop.position = next;
            }
            prop.shade = sample(&probes, prop.position, prop.normal);
        });
        let total: f64 = props.par_iter().map(|prop| dot(prop.shade, [0.25, 0.625, 0.125]) as f64).sum();
        exposure += total / props.len() as f64;
    }
    println!("{exposure:.2}");
}
