// Spreads wildfires over a landscape with a cellular automaton, under a steady wind.
use rayon::prelude::*;

const WIDTH: usize = 640;
const HEIGHT: usize = 640;
const STEPS: usize = 240;
const SPARKS: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Unburnt,
    Burning,
    Burnt,
}

#[derive(Clone, Copy)]
struct Cell {
    phase: Phase,
    fuel: u8,
    moisture: f32,
}

// How much heat a cell takes from each of its neighbours. The wind blows from the west.
const EXPOSURE: [f32; 9] = [0.16, 0.12, 0.04, 0.34, 0.0, 0.06, 0.16, 0.12, 0.04];

// A number from 0 to 65535 that depends only on the cell and the step.
fn noise(index: usize, step: usize) -> usize {
    let h =
        (index as u64).wrapping_mul(0x9E3779B97F4A7C15).wrapping_add((step as u64).wrapping_mul(0xD1B54A32D192ED03));
    ((h ^ (h >> 32)).wrapping_mul(0xBF58476D1CE4E5B9) >> 48) as usize
}

fn evolve(land: &[Cell], x: usize, y: usize, step: usize) -> Cell {
    let mut cell = land[y * WIDTH + x];
    if cell.phase == Phase::Burning {
        cell.fuel -= 1;
        if cell.fuel == 0 {
            cell.phase = Phase::Burnt;
        }
    } else if cell.phase == Phase::Unburnt && cell.fuel > 0 {
        let mut heat = 0.0;
        for dy in 0..3 {
            for dx in 0..3 {
                if land[(y + dy - 1) * WIDTH + x + dx - 1].phase == Phase::Burning {
                    heat += EXPOSURE[dy * 3 + dx];
                }
            }
        }
        if heat > 0.0 {
            cell.moisture = (cell.moisture - heat * 0.25).max(0.0);
            if (noise(y * WIDTH + x, step) as f32) < heat * (1.0 - cell.moisture) * 65536.0 {
                cell.phase = Phase::Burning;
            }
        }
    }
    cell
}

fn main() {
    // The edge of the map and the roads have no fuel.
    let mut land: Vec<Cell> = (0..WIDTH * HEIGHT)
        .into_par_iter()
        .map(|i| {
            let (x, y) = (i % WIDTH, i / WIDTH);
            let is_bare = x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1 || (y % 128 == 64 && x % 100 > 10);
            let fuel = if is_bare { 0 } else { (noise(i, 1000) % 9) as u8 };
            Cell { phase: Phase::Unburnt, fuel, moisture: noise(i, 1001) as f32 / 65536.0 }
        })
        .collect();
    for spark in 0..SPARKS {
        let x = 1 + noise(spark, 1002) % (WIDTH - 2);
        let y = 1 + noise(spark, 1003) % (HEIGHT - 2);
        land[y * WIDTH + x] = Cell { phase: Phase::Burning, fuel: 12, moisture: 0.0 };
    }

    let mut next = land.clone();
    for step in 0..STEPS {
        next.par_chunks_mut(WIDTH).enumerate().take(HEIGHT - 1).skip(1).for_each(|(y, row)| {
            for x in 1..WIDTH - 1 {
                row[x] = evolve(&land, x, y, step);
            }
        });
        std::mem::swap(&mut land, &mut next);
    }

    let count = |phase| land.par_iter().filter(|cell| cell.phase == phase).count();
    println!("{}", count(Phase::Burnt) * 1_000_000 + count(Phase::Burning));
}
