// Reads the barcodes of parcels from noisy scan lines: measures the bars, matches digits and tests the check digit.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const PIXELS: usize = 512;
const WIDTHS: [[u8; 4]; 10] = [
    [3, 2, 1, 1],
    [2, 2, 2, 1],
    [2, 1, 2, 2],
    [1, 4, 1, 1],
    [1, 1, 3, 2],
    [1, 2, 3, 1],
    [1, 1, 1, 4],
    [1, 3, 1, 2],
    [1, 2, 1, 3],
    [3, 1, 1, 2],
];

fn check_digit(digits: &[usize; 12]) -> usize {
    let sum: usize = (0..11).map(|i| digits[i] * if i % 2 == 0 { 3 } else { 1 }).sum();
    (10 - sum % 10) % 10
}

fn scan(parcel: usize) -> Vec<u8> {
    let mut digits = std::array::from_fn(|i| scramble(parcel * 16 + i) % 10);
    digits[11] = check_digit(&digits);
    let mut bars = vec![1; 3];
    for (i, &digit) in digits.iter().enumerate() {
        if i == 6 {
            bars.extend([1; 5]);
        }
        bars.extend(WIDTHS[digit]);
    }
    bars.extend([1; 3]);
    let mut line = vec![200; PIXELS];
    let scale = 2.5 + (scramble(parcel * 16 + 12) % 200) as f64 / 100.0;
    let mut at = 30.0;
    for (i, &bar) in bars.iter().enumerate() {
        let end = at + bar as f64 * scale;
        if i % 2 == 0 {
            line[at as usize..end as usize].fill(50);
        }
        at = end;
    }
    for (x, pixel) in line.iter_mut().enumerate() {
        *pixel += (scramble(parcel * PIXELS + x) % 56) as u8;
    }
    line
}

fn nearest_digit(edges: &[i32]) -> usize {
    let unit = (edges[4] - edges[0]) as f64 / 7.0;
    let (mut best, mut least) = (0, f64::INFINITY);
    for (digit, widths) in WIDTHS.iter().enumerate() {
        let error: f64 = (0..4).map(|k| ((edges[k + 1] - edges[k]) as f64 - widths[k] as f64 * unit).abs()).sum();
        if error < least {
            (best, least) = (digit, error);
        }
    }
    best
}

fn read(line: &[u8]) -> Option<usize> {
    let threshold = (line.iter().copied().min()? as i32 + line.iter().copied().max()? as i32) / 2;
    let mut edges = Vec::new();
    let mut is_dark = false;
    for (x, near) in (1..).zip(line.windows(3)) {
        let level = (near[0] as i32 + 2 * near[1] as i32 + near[2] as i32) / 4;
        if (level < threshold) != is_dark {
            edges.push(x);
            is_dark = !is_dark;
        }
    }
    if edges.len() != 60 {
        return None;
    }
    let digits = std::array::from_fn(|i| nearest_digit(&edges[i * 4 + if i < 6 { 3 } else { 8 }..]));
    (digits[11] == check_digit(&digits)).then(|| digits.iter().fold(0, |code, digit| code * 10 + digit))
}

fn main() {
    let codes: Vec<_> = (0..100_000).into_par_iter().map(|parcel| read(&scan(parcel))).collect();
    println!("{} {}", codes.iter().filter(|code| code.is_none()).count(), codes.iter().flatten().sum::<usize>());
}
