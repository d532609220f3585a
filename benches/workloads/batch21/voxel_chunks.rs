// Builds the chunks of a block world, and merges the visible faces of each into as few rectangles as it greedily can.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const SIDE: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Air,
    Grass,
    Dirt,
    Stone,
    Ore,
}

struct Quad {
    face: usize,
    layer: usize,
    u: usize,
    v: usize,
    width: usize,
    height: usize,
    block: Block,
}

struct Chunk {
    blocks: Vec<Block>,
}

impl Chunk {
    fn at(&self, axis: usize, layer: usize, u: usize, v: usize) -> Block {
        if layer >= SIDE {
            return Block::Air;
        }
        match axis {
            0 => self.blocks[(v * SIDE + u) * SIDE + layer],
            1 => self.blocks[(v * SIDE + layer) * SIDE + u],
            _ => self.blocks[(layer * SIDE + v) * SIDE + u],
        }
    }
}

fn generate(id: usize) -> Chunk {
    let mut blocks = vec![Block::Air; SIDE * SIDE * SIDE];
    for y in 0..SIDE {
        for x in 0..SIDE {
            let (east, north) = ((id % 24 * SIDE + x) as f64, (id / 24 * SIDE + y) as f64);
            let ground = (16.5 + 9.0 * (east * 0.07).sin() * (north * 0.05).cos() + 3.0 * ((east + north) * 0.21).sin())
                as usize;
            for z in 0..=ground {
                let index = (z * SIDE + y) * SIDE + x;
                let rock = if scramble(id * 32768 + index) % 40 == 0 { Block::Ore } else { Block::Stone };
                blocks[index] = match ground - z {
                    0 => Block::Grass,
                    1..4 => Block::Dirt,
                    _ => rock,
                };
            }
        }
    }
    Chunk { blocks }
}

fn mesh(chunk: &Chunk) -> Vec<Quad> {
    let mut quads = Vec::new();
    let mut mask = [Block::Air; SIDE * SIDE];
    for face in 0..6 {
        for layer in 0..SIDE {
            let beyond = (layer + face % 2 * 2).wrapping_sub(1);
            for v in 0..SIDE {
                for u in 0..SIDE {
                    let is_open = chunk.at(face / 2, beyond, u, v) == Block::Air;
                    mask[v * SIDE + u] = if is_open { chunk.at(face / 2, layer, u, v) } else { Block::Air };
                }
            }
            for i in 0..SIDE * SIDE {
                let block = mask[i];
                if block == Block::Air {
                    continue;
                }
                let (u, v) = (i % SIDE, i / SIDE);
                let width = mask[i..i + SIDE - u].iter().take_while(|&&other| other == block).count();
                let mut height = 1;
                while v + height < SIDE && mask[i + height * SIDE..][..width].iter().all(|&other| other == block) {
                    height += 1;
                }
                for row in 0..height {
                    mask[i + row * SIDE..][..width].fill(Block::Air);
                }
                quads.push(Quad { face, layer, u, v, width, height, block });
            }
        }
    }
    quads
}

fn main() {
    let world: Vec<_> = (0..24 * 24).into_par_iter().map(generate).collect();
    let meshes: Vec<_> = world.par_iter().map(mesh).collect();
    let mut checksum = 0;
    for quad in meshes.iter().flatten() {
        checksum +=
            (quad.width * quad.height * quad.block as usize + quad.face * quad.layer + quad.u) as i64 - quad.v as i64;
    }
    println!("{} {checksum}", meshes.iter().map(Vec::len).sum::<usize>());
}
