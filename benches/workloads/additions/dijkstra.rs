//! Shortest paths in a random graph, with a heap of tuples.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::black_box;

const EDGES_EACH: usize = 6;

fn distances_from(edges: &[Vec<(usize, i64)>], start: usize) -> Vec<i64> {
    let mut distances = vec![i64::MAX; edges.len()];
    let mut waiting = BinaryHeap::from([Reverse((0, start))]);
    distances[start] = 0;
    while let Some(Reverse((distance, node))) = waiting.pop() {
        if distance > distances[node] {
            continue;
        }
        for &(neighbour, length) in &edges[node] {
            if distance + length < distances[neighbour] {
                distances[neighbour] = distance + length;
                waiting.push(Reverse((distance + length, neighbour)));
            }
        }
    }
    distances
}

fn main() {
    let (nodes, mut seed) = (black_box(300_000), 1i64);
    let mut next = |bound: i64| {
        seed = seed * 48271 % 2147483647;
        seed % bound
    };
    let edges: Vec<Vec<_>> =
        (0..nodes).map(|_| (0..EDGES_EACH).map(|_| (next(nodes) as usize, 1 + next(100))).collect()).collect();
    let total: i64 = (0..4).flat_map(|start| distances_from(&edges, start)).filter(|&d| d != i64::MAX).sum();
    println!("{total}");
}
