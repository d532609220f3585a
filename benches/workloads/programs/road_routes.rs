//! Graph search with a hand-written binary heap: Dijkstra's shortest routes over a road network of adjacency lists.

use std::hint::black_box;

const SIDE: usize = 200;
const JUNCTIONS: usize = SIDE * SIDE;
const FAR: i64 = 1_000_000_000;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: i64) -> i64 {
        self.next() % n
    }

    fn index(&mut self, len: usize) -> usize {
        self.next() as usize % len
    }
}

#[derive(Clone)]
struct Road {
    to: usize,
    minutes: i64,
}

struct Entry {
    cost: i64,
    junction: usize,
}

#[derive(Default)]
struct Heap {
    items: Vec<Entry>,
}

impl Heap {
    fn push(&mut self, entry: Entry) {
        let items = &mut self.items;
        items.push(entry);
        let mut at = items.len() - 1;
        while at > 0 {
            let parent = (at - 1) / 2;
            if items[parent].cost <= items[at].cost {
                break;
            }
            items.swap(parent, at);
            at = parent;
        }
    }

    fn pop(&mut self) -> Option<Entry> {
        let items = &mut self.items;
        if items.is_empty() {
            return None;
        }
        let top = items.swap_remove(0);
        let mut at = 0;
        while 2 * at + 1 < items.len() {
            let mut child = 2 * at + 1;
            if child + 1 < items.len() && items[child + 1].cost < items[child].cost {
                child += 1;
            }
            if items[at].cost <= items[child].cost {
                break;
            }
            items.swap(at, child);
            at = child;
        }
        Some(top)
    }
}

fn costs_from(roads: &[Vec<Road>], depot: usize) -> Vec<i64> {
    let mut costs = vec![FAR; roads.len()];
    let mut open = Heap::default();
    costs[depot] = 0;
    open.push(Entry { cost: 0, junction: depot });
    while let Some(here) = open.pop() {
        if here.cost > costs[here.junction] {
            continue;
        }
        for road in &roads[here.junction] {
            let cost = here.cost + road.minutes;
            if cost < costs[road.to] {
                costs[road.to] = cost;
                open.push(Entry { cost, junction: road.to });
            }
        }
    }
    costs
}

fn connect(roads: &mut [Vec<Road>], a: usize, b: usize, minutes: i64) {
    roads[a].push(Road { to: b, minutes });
    roads[b].push(Road { to: a, minutes });
}

fn main() {
    let mut rng = Lehmer(1);
    let mut roads = vec![Vec::new(); JUNCTIONS];
    for i in 0..JUNCTIONS {
        if i % SIDE > 0 {
            connect(&mut roads, i, i - 1, 1 + rng.below(30));
        }
        if i >= SIDE {
            connect(&mut roads, i, i - SIDE, 1 + rng.below(30));
        }
        if i % 400 == 0 {
            connect(&mut roads, i, rng.index(JUNCTIONS), 200);
        }
    }

    let mut checksum = 0;
    for _ in 0..black_box(50) {
        checksum += costs_from(&roads, rng.index(JUNCTIONS)).iter().sum::<i64>();
    }
    println!("{checksum}");
}
