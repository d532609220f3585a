//! Divide and conquer in place: a quicksort whose two sides are parts of one array.

use std::hint::black_box;

const SHORT: usize = 24;
const SHARED_FROM: usize = 4096;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }
}

fn insertion_sort(xs: &mut [i64]) {
    for i in 1..xs.len() {
        let (x, mut j) = (xs[i], i);
        while j > 0 && xs[j - 1] > x {
            xs[j] = xs[j - 1];
            j -= 1;
        }
        xs[j] = x;
    }
}

/// Hoare's scheme. Nothing before the result is greater than anything from there on.
fn partition(xs: &mut [i64]) -> usize {
    let pivot = xs[(xs.len() - 1) / 2];
    let (mut low, mut high) = (0, xs.len() - 1);
    loop {
        while xs[low] < pivot {
            low += 1;
        }
        while xs[high] > pivot {
            high -= 1;
        }
        if low >= high {
            return high + 1;
        }
        xs.swap(low, high);
        low += 1;
        high -= 1;
    }
}

fn sort(xs: &mut [i64]) {
    if xs.len() <= SHORT {
        return insertion_sort(xs);
    }
    let (is_shared, middle) = (xs.len() >= SHARED_FROM, partition(xs));
    let (left, right) = xs.split_at_mut(middle);
    if is_shared {
        rayon::join(|| sort(left), || sort(right));
    } else {
        sort(left);
        sort(right);
    }
}

fn main() {
    let (count, rounds) = black_box((2_000_000, 4));
    let mut rng = Lehmer(1);
    let mut values = vec![0; count];
    let mut checksum = 0;
    for _ in 0..rounds {
        values.fill_with(|| rng.next());
        sort(&mut values);
        checksum = values.iter().step_by(1000).fold(checksum, |sum, value| (sum * 31 + value) % 1_000_000_007);
    }
    println!("{checksum}");
}
