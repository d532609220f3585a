// Weathers a height map: rain runs downhill, picks up soil where it is fast, and drops it where it is slow.
use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.below(1_000_000) as f64 / 1e6
    }
}

const SIZE: usize = 384;
const STEPS: usize = 340;
const RAIN: f64 = 0.01;

#[derive(Clone, Copy)]
struct Cell {
    ground: f64,
    water: f64,
    silt: f64,
}

/// The shares of a cell's water that leave by each side in this step.
#[derive(Clone, Copy, Default)]
struct Flow {
    west: f64,
    east: f64,
    north: f64,
    south: f64,
}

impl Flow {
    fn total(&self) -> f64 {
        self.west + self.east + self.north + self.south
    }
}

fn surface(cell: &Cell) -> f64 {
    cell.ground + cell.water
}

fn outflow(cells: &[Cell], at: usize) -> Flow {
    let level = surface(&cells[at]);
    let west = (level - surface(&cells[at - 1])).max(0.0);
    let east = (level - surface(&cells[at + 1])).max(0.0);
    let north = (level - surface(&cells[at - SIZE])).max(0.0);
    let south = (level - surface(&cells[at + SIZE])).max(0.0);
    let drop = west + east + north + south;
    if drop == 0.0 || cells[at].water <= 0.0 {
        return Flow::default();
    }
    let scale = (0.25 * drop / cells[at].water).min(0.9) / drop;
    Flow { west: west * scale, east: east * scale, north: north * scale, south: south * scale }
}

fn receive(cell: &mut Cell, from: &Cell, share: f64) {
    cell.water += from.water * share;
    cell.silt += from.silt * share;
}

fn weather(cells: &[Cell], flows: &[Flow], at: usize) -> Cell {
    let mut cell = cells[at];
    let leaving = flows[at].total();
    let capacity = 0.8 * leaving.sqrt() * cell.water;
    cell.water *= 1.0 - leaving;
    cell.silt *= 1.0 - leaving;
    receive(&mut cell, &cells[at - 1], flows[at - 1].east);
    receive(&mut cell, &cells[at + 1], flows[at + 1].west);
    receive(&mut cell, &cells[at - SIZE], flows[at - SIZE].south);
    receive(&mut cell, &cells[at + SIZE], flows[at + SIZE].north);
    let lifted = (capacity - cell.silt) * if cell.silt < capacity { 0.05 } else { 0.2 };
    cell.ground -= lifted;
    cell.silt += lifted;
    cell.water = cell.water * 0.97 + RAIN;
    cell
}

fn main() {
    let mut rng = Rng(2027);
    let mut cells = Vec::new();
    for y in 0..SIZE as i64 {
        for x in 0..SIZE as i64 {
            let ridges = 0.1 * (x % 96 - 48).abs() as f64 + 0.07 * ((x + y * 2) % 140 - 70).abs() as f64;
            cells.push(Cell { ground: ridges + rng.between(0.0, 0.4), water: RAIN, silt: 0.0 });
        }
    }

    let mut next = cells.clone();
    let mut flows = vec![Flow::default(); SIZE * SIZE];
    for _ in 0..STEPS {
        flows.par_chunks_mut(SIZE).enumerate().take(SIZE - 1).skip(1).for_each(|(y, row)| {
            for x in 1..SIZE - 1 {
                row[x] = outflow(&cells, y * SIZE + x);
            }
        });
        next.par_chunks_mut(SIZE).enumerate().take(SIZE - 1).skip(1).for_each(|(y, row)| {
            for x in 1..SIZE - 1 {
                row[x] = weather(&cells, &flows, y * SIZE + x);
            }
        });
        std::mem::swap(&mut cells, &mut next);
    }

    let checksum: i64 = cells.iter().map(|c| (c.ground * 1000.0) as i64 + 3 * (c.water * 1000.0) as i64).sum();
    println!("{checksum}");
}
