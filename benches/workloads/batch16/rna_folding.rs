// Folds strands of RNA into their most stable pairings, and counts the hairpin loops of the shapes.
use rayon::prelude::*;

const STRANDS: usize = 2400;
const LEAST_LOOP: usize = 3;

fn make_strand(id: usize) -> Vec<u8> {
    let mut seed = id * 7919 + 3;
    let mut strand = Vec::new();
    for _ in 0..80 + id * 37 % 120 {
        seed = seed * 48271 % 2147483647;
        strand.push(b"ACGU"[seed % 4]);
    }
    strand
}

fn bond(a: u8, b: u8) -> i32 {
    match (a, b) {
        (b'G', b'C') | (b'C', b'G') => 3,
        (b'A', b'U') | (b'U', b'A') => 2,
        (b'G', b'U') | (b'U', b'G') => 1,
        _ => 0,
    }
}

struct Fold {
    strength: i32,
    shape: String,
}

fn fold(strand: &[u8]) -> Fold {
    let n = strand.len();
    let stride = n + 1;
    // best[from * stride + to] is the strength of the bases from `from` up to `to`, which is left out.
    let mut best = vec![0; stride * stride];
    for from in (0..n).rev() {
        for to in from + 1..stride {
            best[from * stride + to] = best[(from + 1) * stride + to];
        }
        for mate in from + LEAST_LOOP + 1..n {
            let gain = bond(strand[from], strand[mate]);
            if gain == 0 {
                continue;
            }
            let inside = gain + best[(from + 1) * stride + mate];
            let (above, below) = best.split_at_mut((mate + 1) * stride);
            let row = &mut above[from * stride..][mate + 1..stride];
            for (cell, rest) in row.iter_mut().zip(&below[mate + 1..stride]) {
                *cell = (*cell).max(inside + rest);
            }
        }
    }

    let mut shape = vec![b'.'; n];
    let mut spans = vec![(0, n)];
    while let Some((from, to)) = spans.pop() {
        let wanted = best[from * stride + to];
        if wanted == 0 {
            continue;
        }
        if wanted == best[(from + 1) * stride + to] {
            spans.push((from + 1, to));
            continue;
        }
        for mate in from + LEAST_LOOP + 1..to {
            let gain = bond(strand[from], strand[mate]);
            if gain > 0 && gain + best[(from + 1) * stride + mate] + best[(mate + 1) * stride + to] == wanted {
                shape[from] = b'(';
                shape[mate] = b')';
                spans.push((from + 1, mate));
                spans.push((mate + 1, to));
                break;
            }
        }
    }
    Fold { strength: best[n], shape: String::from_utf8(shape).unwrap() }
}

fn main() {
    let strands: Vec<Vec<u8>> = (0..STRANDS).into_par_iter().map(make_strand).collect();
    let folds: Vec<Fold> = strands.par_iter().map(|strand| fold(strand)).collect();
    let strength: i32 = folds.iter().map(|folded| folded.strength).sum();
    let hairpins: usize = folds.iter().map(|folded| folded.shape.replace('.', "").matches("()").count()).sum();
    println!("{strength} {hairpins}");
}
