// Plans a round for each delivery van: nearest neighbour first, and then 2-opt until nothing improves.
use rayon::prelude::*;

const VANS: usize = 2000;
const FEWEST_STOPS: i64 = 80;
const MOST_STOPS: i64 = 240;

struct Stop {
    x: f64,
    y: f64,
}

// The distances between all the stops of one van, in whole metres.
struct Distances {
    count: usize,
    metres: Vec<i32>,
}

impl Distances {
    fn new(stops: &[Stop]) -> Distances {
        let count = stops.len();
        let mut metres = Vec::with_capacity(count * count);
        for a in stops {
            metres.extend(stops.iter().map(|b| {
                let (dx, dy) = (a.x - b.x, a.y - b.y);
                ((dx * dx + dy * dy).sqrt() + 0.5) as i32
            }));
        }
        Distances { count, metres }
    }

    fn between(&self, a: usize, b: usize) -> i64 {
        self.metres[a * self.count + b].into()
    }
}

// The tour starts and ends at the depot, which is stop 0.
fn greedy_tour(distances: &Distances) -> Vec<usize> {
    let mut tour = vec![0];
    let mut visited = vec![false; distances.count];
    visited[0] = true;
    let mut here = 0;
    while let Some(nearest) =
        (0..distances.count).filter(|&stop| !visited[stop]).min_by_key(|&stop| distances.between(here, stop))
    {
        visited[nearest] = true;
        tour.push(nearest);
        here = nearest;
    }
    tour.push(0);
    tour
}

fn untangle(tour: &mut [usize], distances: &Distances) -> bool {
    let mut improved = false;
    for i in 1..tour.len() - 2 {
        for j in i + 1..tour.len() - 1 {
            let before = distances.between(tour[i - 1], tour[i]) + distances.between(tour[j], tour[j + 1]);
            let after = distances.between(tour[i - 1], tour[j]) + distances.between(tour[i], tour[j + 1]);
            if after < before {
                tour[i..=j].reverse();
                improved = true;
            }
        }
    }
    improved
}

fn plan(stops: &[Stop]) -> i64 {
    let distances = Distances::new(stops);
    let mut tour = greedy_tour(&distances);
    while untangle(&mut tour, &distances) {}
    tour.windows(2).map(|leg| distances.between(leg[0], leg[1])).sum()
}

fn main() {
    let mut seed: i64 = 66;
    let mut draw = |limit: i64| {
        seed = seed * 48271 % 2147483647;
        seed % limit
    };
    let rounds: Vec<Vec<Stop>> = (0..VANS)
        .map(|_| {
            let count = FEWEST_STOPS + draw(MOST_STOPS - FEWEST_STOPS);
            (0..count).map(|_| Stop { x: draw(12_000) as f64, y: draw(9_000) as f64 }).collect()
        })
        .collect();

    println!("{}", rounds.par_iter().map(|stops| plan(stops)).sum::<i64>());
}
