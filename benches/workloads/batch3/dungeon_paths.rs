//! A breadth-first search with a local queue that grows: each monster counts the steps to its prey through a dungeon.

use rayon::prelude::*;

const SIZE: usize = 96;
const MONSTERS: usize = 6000;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }
}

struct Hunt {
    from: usize,
    to: usize,
}

/// The number of steps, or -1 if there is no way. The dungeon has a wall all round it.
fn steps_for(hunt: &Hunt, walls: &[bool]) -> i32 {
    let mut steps = vec![-1; walls.len()];
    let mut queue = vec![hunt.from];
    steps[hunt.from] = 0;
    let mut head = 0;
    while let Some(&tile) = queue.get(head) {
        if tile == hunt.to {
            return steps[tile];
        }
        for next in [tile + 1, tile - 1, tile + SIZE, tile - SIZE] {
            if !walls[next] && steps[next] < 0 {
                steps[next] = steps[tile] + 1;
                queue.push(next);
            }
        }
        head += 1;
    }
    -1
}

fn main() {
    let mut rng = Lehmer(1);
    let mut walls = vec![true; SIZE * SIZE];
    let mut floors = Vec::new();
    for y in 1..SIZE - 1 {
        for x in 1..SIZE - 1 {
            if rng.below(100) < 28 {
                continue;
            }
            walls[y * SIZE + x] = false;
            floors.push(y * SIZE + x);
        }
    }
    let hunts: Vec<Hunt> = (0..MONSTERS)
        .map(|_| Hunt { from: floors[rng.below(floors.len())], to: floors[rng.below(floors.len())] })
        .collect();

    let lengths: Vec<i32> = hunts.par_iter().map(|hunt| steps_for(hunt, &walls)).collect();

    let checksum: i64 = lengths.iter().map(|&length| (length * length) as i64).sum();
    println!("{checksum}");
}
