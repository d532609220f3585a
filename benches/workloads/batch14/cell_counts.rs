// Counts the round cells on microscope slides: picks a threshold by Otsu's method, then finds and measures each blob.
use rayon::prelude::*;

const SLIDES: i64 = 500;
const SIDE: i64 = 384;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % limit
    }
}

#[derive(Default)]
struct Blob {
    area: i64,
    border: i64,
    brightness: i64,
}

impl Blob {
    fn is_cell(&self) -> bool {
        self.area >= 20 && self.border * self.border < 13 * self.area
    }
}

fn at(x: i64, y: i64) -> usize {
    (y * SIDE + x) as usize
}

fn photograph(slide: i64) -> Vec<u8> {
    let mut rng = Rng(slide * 7919 + 3);
    let mut image: Vec<u8> = (0..SIDE * SIDE).map(|_| 20 + rng.below(50) as u8).collect();
    for _ in 0..100 + rng.below(200) {
        let radius = 2 + rng.below(8);
        let cx = 10 + rng.below(SIDE - 20);
        let cy = 10 + rng.below(SIDE - 20);
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                if dx * dx + dy * dy <= radius * radius {
                    image[at(cx + dx, cy + dy)] = 130 + rng.below(90) as u8;
                }
            }
        }
    }
    image
}

fn otsu_threshold(image: &[u8]) -> u8 {
    let mut counts = [0usize; 256];
    for &pixel in image {
        counts[pixel as usize] += 1;
    }
    let total: usize = counts.iter().enumerate().map(|(level, count)| level * count).sum();
    let (mut dark, mut dark_sum, mut best, mut best_spread) = (0, 0, 0, 0.0);
    for (level, count) in counts.iter().enumerate() {
        dark += count;
        dark_sum += level * count;
        let light = image.len() - dark;
        if dark == 0 || light == 0 {
            continue;
        }
        let gap = dark_sum as f64 / dark as f64 - (total - dark_sum) as f64 / light as f64;
        let spread = gap * gap * (dark * light) as f64;
        if spread > best_spread {
            best_spread = spread;
            best = level as u8;
        }
    }
    best
}

fn find_blobs(image: &[u8], threshold: u8) -> Vec<Blob> {
    let mut blobs = Vec::new();
    let mut seen = vec![false; image.len()];
    let mut stack = Vec::new();
    for start in 0..image.len() {
        if seen[start] || image[start] <= threshold {
            continue;
        }
        let mut blob = Blob::default();
        seen[start] = true;
        stack.push((start as i64 % SIDE, start as i64 / SIDE));
        while let Some((x, y)) = stack.pop() {
            blob.area += 1;
            blob.brightness += image[at(x, y)] as i64;
            let mut on_border = false;
            for (nx, ny) in [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)] {
                if nx < 0 || ny < 0 || nx >= SIDE || ny >= SIDE || image[at(nx, ny)] <= threshold {
                    on_border = true;
                } else if !seen[at(nx, ny)] {
                    seen[at(nx, ny)] = true;
                    stack.push((nx, ny));
                }
            }
            if on_border {
                blob.border += 1;
            }
        }
        blobs.push(blob);
    }
    blobs
}

fn main() {
    let cells: Vec<Blob> = (0..SLIDES)
        .into_par_iter()
        .flat_map_iter(|slide| {
            let image = photograph(slide);
            find_blobs(&image, otsu_threshold(&image)).into_iter().filter(Blob::is_cell)
        })
        .collect();

    let mut checksum = cells.len() as i64;
    for cell in &cells {
        checksum = (checksum * 31 + cell.brightness / cell.area) % 1_000_000_007;
    }
    println!("{checksum}");
}
