//! Walks down trees of structs, led by the data: a forest of decision trees scores card payments for fraud.

use rayon::prelude::*;

const PAYMENTS: usize = 60_000;
const FEATURES: usize = 12;
const TREES: usize = 100;
const DEPTH: usize = 9;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() as f64 / 2147483647.0)
    }
}

/// A leaf has no feature, and its value is its score. Any other node's value is its threshold.
struct Node {
    feature: i32,
    value: f32,
    left: u32,
    right: u32,
}

#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
}

impl Tree {
    fn grow(&mut self, rng: &mut Lehmer, depth: usize) -> u32 {
        let index = self.nodes.len();
        let value = rng.between(0.1, 0.9) as f32;
        self.nodes.push(Node { feature: -1, value, left: 0, right: 0 });
        if depth < DEPTH && (depth < 3 || rng.below(6) != 0) {
            let feature = rng.below(FEATURES) as i32;
            let left = self.grow(rng, depth + 1);
            let right = self.grow(rng, depth + 1);
            self.nodes[index] = Node { feature, value, left, right };
        }
        index as u32
    }

    fn predict(&self, features: &[f32]) -> f32 {
        let mut node = &self.nodes[0];
        while node.feature >= 0 {
            let next = if features[node.feature as usize] < node.value { node.left } else { node.right };
            node = &self.nodes[next as usize];
        }
        node.value
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut forest: Vec<Tree> = (0..TREES).map(|_| Tree::default()).collect();
    for tree in &mut forest {
        tree.grow(&mut rng, 0);
    }
    let payments: Vec<Vec<f32>> =
        (0..PAYMENTS).map(|_| (0..FEATURES).map(|_| rng.between(0.0, 1.0) as f32).collect()).collect();

    let scores: Vec<f32> = payments
        .par_iter()
        .map(|features| forest.iter().map(|tree| tree.predict(features)).sum::<f32>() / TREES as f32)
        .collect();

    let checksum: i64 = scores.iter().map(|score| (score * 10000.0) as i64).sum();
    println!("{checksum}");
}
