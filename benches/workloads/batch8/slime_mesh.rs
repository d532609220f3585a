// Meshes a blob of slime in each frame: samples a field of metaballs, and puts a vertex in each cell on its skin.
use glam::{Vec3, vec3};
use rayon::prelude::*;

const GRID: usize = 96;
const BALLS: i32 = 12;
const FRAMES: usize = 28;

struct Ball {
    center: Vec3,
    velocity: Vec3,
    strength: f32,
}

struct Vertex {
    position: Vec3,
    normal: Vec3,
}

const EDGES: [(usize, usize); 12] =
    [(0, 1), (2, 3), (4, 5), (6, 7), (0, 2), (1, 3), (4, 6), (5, 7), (0, 4), (1, 5), (2, 6), (3, 7)];

fn corner(i: usize) -> Vec3 {
    vec3((i & 1) as f32, ((i >> 1) & 1) as f32, (i >> 2) as f32)
}

fn density(balls: &[Ball], point: Vec3) -> f32 {
    balls.iter().fold(-1.0, |sum, ball| sum + ball.strength / ((point - ball.center).length_squared() + 1.0))
}

fn mesh_layer(field: &[f32], z: usize) -> Vec<Vertex> {
    let mut vertices = Vec::new();
    for y in 0..GRID - 1 {
        for x in 0..GRID - 1 {
            let values: [f32; 8] =
                std::array::from_fn(|i| field[((z + (i >> 2)) * GRID + y + ((i >> 1) & 1)) * GRID + x + (i & 1)]);
            let inside = values.iter().filter(|&&value| value > 0.0).count();
            if inside == 0 || inside == 8 {
                continue;
            }

            let (mut sum, mut slope, mut cuts) = (Vec3::ZERO, Vec3::ZERO, 0);
            for (a, b) in EDGES {
                let along = corner(b) - corner(a);
                slope += along * (values[a] - values[b]);
                if (values[a] > 0.0) != (values[b] > 0.0) {
                    sum += corner(a) + along * (values[a] / (values[a] - values[b]));
                    cuts += 1;
                }
            }
            let position = vec3(x as f32, y as f32, z as f32) + sum / cuts as f32;
            vertices.push(Vertex { position, normal: slope.normalize_or_zero() });
        }
    }
    vertices
}

fn main() {
    let mut balls: Vec<Ball> = (0..BALLS)
        .map(|i| Ball {
            center: vec3((24 + i * 17 % 48) as f32, (24 + i * 29 % 48) as f32, (24 + i * 37 % 48) as f32),
            velocity: vec3((i % 3 - 1) as f32, (i % 5 - 2) as f32, (i % 4 - 1) as f32) * 0.25,
            strength: (50 + i * 4) as f32,
        })
        .collect();
    let mut field = vec![0.0; GRID * GRID * GRID];

    let mut checksum = 0;
    for _ in 0..FRAMES {
        for ball in &mut balls {
            ball.center += ball.velocity;
        }
        field.par_chunks_mut(GRID).enumerate().for_each(|(row, values)| {
            for (x, value) in values.iter_mut().enumerate() {
                *value = density(&balls, vec3(x as f32, (row % GRID) as f32, (row / GRID) as f32));
            }
        });
        let mesh: Vec<Vertex> = (0..GRID - 1).into_par_iter().flat_map_iter(|z| mesh_layer(&field, z)).collect();
        for vertex in &mesh {
            checksum += (vertex.position.y * 4.0) as i64 + (vertex.normal.z > 0.0) as i64;
        }
    }
    println!("{checksum}");
}
