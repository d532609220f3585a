//! Rows that are written through methods: a 3 by 3 blur of an RGB image behind a struct.

use rayon::prelude::*;
use std::hint::black_box;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }
}

#[derive(Clone)]
struct Grid {
    width: usize,
    height: usize,
    cells: Vec<u8>,
}

impl Grid {
    fn get(&self, x: usize, y: usize, channel: usize) -> i32 {
        self.cells[(y * self.width + x) * 3 + channel].into()
    }

    fn rows_mut(&mut self) -> impl IndexedParallelIterator<Item = &mut [u8]> {
        self.cells.par_chunks_exact_mut(self.width * 3)
    }
}

/// The border is left alone.
fn blur(from: &Grid, to: &mut Grid) {
    to.rows_mut().enumerate().take(from.height - 1).skip(1).for_each(|(y, row)| {
        for x in 1..from.width - 1 {
            for c in 0..3 {
                let get = |x, y| from.get(x, y, c);
                let corners = get(x - 1, y - 1) + get(x + 1, y - 1) + get(x - 1, y + 1) + get(x + 1, y + 1);
                let sides = get(x, y - 1) + get(x - 1, y) + get(x + 1, y) + get(x, y + 1);
                row[x * 3 + c] = ((corners + 2 * sides + 4 * get(x, y) + 8) / 16) as u8;
            }
        }
    });
}

fn main() {
    let (width, height, passes) = black_box((960, 540, 400));
    let mut rng = Lehmer(1);
    let mut image = Grid { width, height, cells: (0..width * height * 3).map(|_| (rng.next() % 256) as u8).collect() };

    let mut spare = image.clone();
    for _ in 0..passes {
        blur(&image, &mut spare);
        std::mem::swap(&mut image, &mut spare);
    }

    let checksum: i64 = image.cells.iter().map(|&cell| i64::from(cell).pow(2)).sum();
    println!("{checksum}");
}
