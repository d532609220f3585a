// Drives cars along a network of one-lane roads with traffic lights, each car following the one ahead.
use std::collections::VecDeque;

use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.below(1_000_000) as f64 / 1e6
    }
}

const ROADS: usize = 3000;
const STEPS: usize = 1500;
const DT: f64 = 0.25;
const CAR_LENGTH: f64 = 4.5;

#[derive(Clone, Copy)]
struct Car {
    position: f64,
    speed: f64,
    eagerness: f64,
    trips: i64,
}

impl Car {
    /// The intelligent driver model.
    fn follow(&mut self, gap: f64, speed_ahead: f64, limit: f64) {
        let wanted_gap = 2.0 + (self.speed * 1.4 + self.speed * (self.speed - speed_ahead) / 3.5).max(0.0);
        let ratio = self.speed / (limit * self.eagerness);
        let crowding = wanted_gap / gap.max(0.1);
        let acceleration = 1.5 * (1.0 - ratio * ratio * ratio * ratio - crowding * crowding);
        self.speed = (self.speed + acceleration * DT).max(0.0);
        self.position += self.speed * DT;
    }
}

struct Road {
    length: f64,
    limit: f64,
    phase: usize,
    feeder: usize,       // the road that leads into this one
    cars: VecDeque<Car>, // the first is the furthest along
}

impl Road {
    fn is_green(&self, step: usize) -> bool {
        (step + self.phase) % 200 < 130
    }

    fn has_room(&self) -> bool {
        self.cars.back().is_none_or(|car| car.position > 2.0 * CAR_LENGTH)
    }

    fn advance(&mut self, step: usize, is_exit_clear: bool) -> Option<Car> {
        let mut ahead = self.length + if self.is_green(step) && is_exit_clear { 500.0 } else { CAR_LENGTH };
        let mut speed_ahead = 0.0;
        for car in &mut self.cars {
            let gap = ahead - car.position - CAR_LENGTH;
            ahead = car.position;
            let speed = car.speed;
            car.follow(gap, speed_ahead, self.limit);
            speed_ahead = speed;
        }
        if self.cars.front()?.position >= self.length { self.cars.pop_front() } else { None }
    }
}

fn main() {
    let mut rng = Rng(808);
    let mut roads = Vec::new();
    let mut exits = vec![0; ROADS];
    for i in 0..ROADS {
        let mut road = Road {
            length: rng.between(300.0, 900.0),
            limit: rng.between(10.0, 22.0),
            phase: rng.below(200),
            feeder: (i * 7 + 1) % ROADS,
            cars: VecDeque::new(),
        };
        let mut at = road.length - 20.0;
        while at > 10.0 {
            road.cars.push_back(Car { position: at, speed: 5.0, eagerness: rng.between(0.85, 1.2), trips: 0 });
            at -= rng.between(15.0, 50.0);
        }
        exits[road.feeder] = i;
        roads.push(road);
    }

    let mut is_clear = vec![true; ROADS];
    let mut leaving: Vec<Option<Car>> = vec![None; ROADS];
    for step in 0..STEPS {
        roads.par_iter_mut().zip(&mut leaving).enumerate().for_each(|(i, (road, out))| {
            *out = road.advance(step, is_clear[exits[i]]);
        });
        roads.par_iter_mut().zip(&mut is_clear).for_each(|(road, clear)| {
            if let Some(car) = leaving[road.feeder] {
                road.cars.push_back(Car { position: 0.0, trips: car.trips + 1, ..car });
            }
            *clear = road.has_room();
        });
    }

    let checksum: i64 = roads.iter().flat_map(|r| &r.cars).map(|car| car.trips * 1000 + car.position as i64).sum();
    println!("{checksum}");
}
