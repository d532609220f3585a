// Lays out levels by wave function collapse: fixes the most certain tile, spreads what follows, and retries if stuck.
use rayon::prelude::*;

const LEVELS: i64 = 1400;
const SIDE: i64 = 24;
const TILES: usize = 40;
const DX: [i64; 4] = [0, 1, 0, -1];
const DY: [i64; 4] = [-1, 0, 1, 0];

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % limit
    }
}

struct Tile {
    edges: [i64; 4],
    weight: i64,
}

struct Tileset {
    tiles: Vec<Tile>,
    // For each tile and direction, a mask of the tiles that may lie there.
    fits: Vec<[u64; 4]>,
}

impl Tileset {
    fn new(rng: &mut Rng) -> Tileset {
        let tiles: Vec<Tile> = (0..TILES)
            .map(|_| Tile { edges: std::array::from_fn(|_| rng.below(3)), weight: 1 + rng.below(9) })
            .collect();
        let mut fits = Vec::new();
        for tile in &tiles {
            let mut masks = [0; 4];
            for d in 0..4 {
                for (t, other) in tiles.iter().enumerate() {
                    if other.edges[(d + 2) % 4] == tile.edges[d] {
                        masks[d] |= 1 << t;
                    }
                }
            }
            fits.push(masks);
        }
        Tileset { tiles, fits }
    }

    fn pick(&self, options: u64, rng: &mut Rng) -> usize {
        let open: Vec<usize> = (0..TILES).filter(|t| options >> t & 1 == 1).collect();
        let mut roll = rng.below(open.iter().map(|&t| self.tiles[t].weight).sum());
        for &t in &open {
            roll -= self.tiles[t].weight;
            if roll < 0 {
                return t;
            }
        }
        open[open.len() - 1]
    }
}

fn propagate(tileset: &Tileset, options: &mut [u64], start: usize) -> bool {
    let mut changed = vec![start];
    while let Some(cell) = changed.pop() {
        for d in 0..4 {
            let x = cell as i64 % SIDE + DX[d];
            let y = cell as i64 / SIDE + DY[d];
            if x < 0 || y < 0 || x >= SIDE || y >= SIDE {
                continue;
            }
            let mut allowed = 0;
            let mut rest = options[cell];
            while rest != 0 {
                allowed |= tileset.fits[rest.trailing_zeros() as usize][d];
                rest &= rest - 1;
            }
            let next = (y * SIDE + x) as usize;
            let narrowed = options[next] & allowed;
            if narrowed == 0 {
                return false;
            }
            if narrowed != options[next] {
                options[next] = narrowed;
                changed.push(next);
            }
        }
    }
    true
}

fn attempt(tileset: &Tileset, rng: &mut Rng) -> Option<Vec<usize>> {
    let mut options = vec![(1u64 << TILES) - 1; (SIDE * SIDE) as usize];
    loop {
        let mut cell = None;
        let mut fewest = TILES as u32 + 1;
        for (i, mask) in options.iter().enumerate() {
            let count = mask.count_ones();
            if count > 1 && count < fewest {
                fewest = count;
                cell = Some(i);
            }
        }
        let Some(cell) = cell else {
            return Some(options.iter().map(|mask| mask.trailing_zeros() as usize).collect());
        };
        options[cell] = 1 << tileset.pick(options[cell], rng);
        if !propagate(tileset, &mut options, cell) {
            return None;
        }
    }
}

fn main() {
    let tileset = Tileset::new(&mut Rng(31337));
    let levels: Vec<Vec<usize>> = (0..LEVELS)
        .into_par_iter()
        .map(|level| {
            let mut dice = Rng(level * 7919 + 1);
            (0..10).find_map(|_| attempt(&tileset, &mut dice)).unwrap_or_default()
        })
        .collect();
    println!("{}", levels.iter().flatten().fold(0, |sum, tile| (sum * 31 + tile) % 1_000_000_007));
}
