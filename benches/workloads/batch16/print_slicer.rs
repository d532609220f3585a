// Slices a triangle mesh of a fluted vase into layers for a 3D printer, and measures the walls and the infill.
use rayon::prelude::*;

const RINGS: usize = 100;
const SPOKES: usize = 240;
const LAYERS: usize = 2400;
const LINES: usize = 200;

struct Vec2 {
    x: f32,
    y: f32,
}

#[derive(Clone, Copy)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Default)]
struct Layer {
    wall: f64,
    infill: f64,
}

fn vertex(ring: usize, spoke: usize) -> Vec3 {
    let ring = ring as f64;
    let angle = (spoke % SPOKES) as f64 * std::f64::consts::TAU / SPOKES as f64;
    let radius = 30.0 + 9.0 * (ring * 0.07).sin() + 6.0 * (9.0 * angle + ring * 0.1).sin();
    Vec3 { x: (radius * angle.cos()) as f32, y: (radius * angle.sin()) as f32, z: (ring * 1.5) as f32 }
}

// Where an edge passes through a height.
fn pierce(p: &Vec3, q: &Vec3, z: f32) -> Vec2 {
    let share = (z - p.z) / (q.z - p.z);
    Vec2 { x: p.x + (q.x - p.x) * share, y: p.y + (q.y - p.y) * share }
}

fn slice(mesh: &[[Vec3; 3]], z: f32) -> Layer {
    let mut outline = Vec::new();
    for [a, b, c] in mesh {
        let ab = (a.z < z) != (b.z < z);
        let bc = (b.z < z) != (c.z < z);
        if ab && bc {
            outline.push((pierce(a, b, z), pierce(b, c, z)));
        } else if ab {
            outline.push((pierce(a, b, z), pierce(c, a, z)));
        } else if bc {
            outline.push((pierce(b, c, z), pierce(c, a, z)));
        }
    }

    let mut layer = Layer::default();
    for (from, to) in &outline {
        layer.wall += ((from.x - to.x).powi(2) + (from.y - to.y).powi(2)).sqrt() as f64;
    }
    let mut crossings = Vec::new();
    for line in 0..LINES {
        let y = line as f32 * 0.5 - 49.75;
        crossings.clear();
        for (from, to) in &outline {
            if (from.y < y) != (to.y < y) {
                crossings.push(from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y));
            }
        }
        crossings.sort_by(f32::total_cmp);
        for pair in crossings.chunks_exact(2) {
            layer.infill += (pair[1] - pair[0]) as f64;
        }
    }
    layer
}

fn main() {
    let mut mesh = Vec::new();
    for ring in 0..RINGS {
        for spoke in 0..SPOKES {
            let (low, high) = (vertex(ring, spoke), vertex(ring + 1, spoke + 1));
            mesh.push([low, vertex(ring, spoke + 1), high]);
            mesh.push([low, high, vertex(ring + 1, spoke)]);
        }
    }

    let layers: Vec<Layer> = (0..LAYERS).into_par_iter().map(|i| slice(&mesh, (i as f32 + 0.5) * 0.0625)).collect();
    let wall: f64 = layers.iter().map(|layer| layer.wall).sum();
    let infill: f64 = layers.iter().map(|layer| layer.infill).sum();
    println!("{:.1} {:.1}", wall / 1000.0, infill / 1000.0);
}
