//! A breadth-first search of a maze, with a deque and a set of cells.

use std::collections::{HashSet, VecDeque};
use std::hint::black_box;

fn main() {
    let side: i64 = black_box(1500);
    let is_open = |x, y| (0..side).contains(&x) && (0..side).contains(&y) && (x * x * 7 + y * 13 + x * y) % 11 != 3;
    let mut seen = HashSet::from([(0, 0)]);
    let mut waiting = VecDeque::from([(0, 0, 0i64)]);
    let mut total = 0;
    while let Some((x, y, distance)) = waiting.pop_front() {
        total += distance;
        for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
            if is_open(x + dx, y + dy) && seen.insert((x + dx, y + dy)) {
                waiting.push_back((x + dx, y + dy, distance + 1));
            }
        }
    }
    println!("{total}");
}
