// Narrows a set of photos by removing, again and again, the vertical seam of pixels with the least detail.
use rayon::prelude::*;

const PHOTOS: usize = 36;
const WIDTH: usize = 240;
const HEIGHT: usize = 160;
const SEAMS: usize = 60;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
}

#[derive(Clone, Copy)]
struct Pixel {
    r: u8,
    g: u8,
    b: u8,
}

fn contrast(p: Pixel, q: Pixel) -> i64 {
    p.r.abs_diff(q.r) as i64 + p.g.abs_diff(q.g) as i64 + p.b.abs_diff(q.b) as i64
}

struct Photo {
    rows: Vec<Vec<Pixel>>,
}

impl Photo {
    fn width(&self) -> usize {
        self.rows[0].len()
    }

    fn energy(&self, x: usize, y: usize) -> i64 {
        let rows = &self.rows;
        let across = contrast(rows[y][x.saturating_sub(1)], rows[y][(x + 1).min(self.width() - 1)]);
        let down = contrast(rows[y.saturating_sub(1)][x], rows[(y + 1).min(HEIGHT - 1)][x]);
        across + down
    }

    // Removes the cheapest seam, and gives its cost.
    fn carve(&mut self) -> i64 {
        let w = self.width();
        let mut cost = vec![0; w * HEIGHT];
        for x in 0..w {
            cost[x] = self.energy(x, 0);
        }
        for y in 1..HEIGHT {
            for x in 0..w {
                let mut best = cost[(y - 1) * w + x];
                if x > 0 {
                    best = best.min(cost[(y - 1) * w + x - 1]);
                }
                if x + 1 < w {
                    best = best.min(cost[(y - 1) * w + x + 1]);
                }
                cost[y * w + x] = best + self.energy(x, y);
            }
        }
        let (mut from, mut to, mut total) = (0, w, 0);
        for y in (0..HEIGHT).rev() {
            let at = (from..to).min_by_key(|&x| cost[y * w + x]).unwrap();
            if y == HEIGHT - 1 {
                total = cost[y * w + at];
            }
            self.rows[y].remove(at);
            from = at.saturating_sub(1);
            to = (at + 2).min(w);
        }
        total
    }
}

fn make_photo(rng: &mut Rng) -> Photo {
    let stripe = 10 + rng.below(30);
    let mut rows = Vec::new();
    for y in 0..HEIGHT {
        let row = (0..WIDTH).map(|x| {
            let shade = (x / stripe + y / 25) % 3 * 70;
            Pixel {
                r: (shade + rng.below(20)) as u8,
                g: (y + rng.below(20)) as u8,
                b: (200 - shade + rng.below(8)) as u8,
            }
        });
        rows.push(row.collect());
    }
    Photo { rows }
}

fn main() {
    let mut rng = Rng(2024);
    let mut photos: Vec<Photo> = (0..PHOTOS).map(|_| make_photo(&mut rng)).collect();

    let mut lost = vec![0; PHOTOS];
    photos.par_iter_mut().zip(&mut lost).for_each(|(photo, detail)| {
        for _ in 0..SEAMS {
            *detail += photo.carve();
        }
    });

    let mut checksum: i64 = lost.iter().sum();
    for row in photos.iter().flat_map(|photo| &photo.rows) {
        checksum = (checksum * 31 + row[row.len() / 2].r as i64) % 1_000_000_007;
    }
    println!("{checksum}");
}
