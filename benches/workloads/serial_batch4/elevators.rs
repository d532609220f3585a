// Runs the lifts of an office tower, each as a coroutine, and sums how long the riders' trips took.
use std::collections::VecDeque;

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const FLOORS: usize = 30;
const CAPACITY: usize = 8;

struct Rider { target: usize, since: usize }
struct Tower { waiting: Vec<VecDeque<Rider>>, now: usize, checksum: usize }

impl Tower {
    fn nearest_call(&self, floor: usize) -> Option<usize> {
        for distance in 0..FLOORS {
            if floor + distance < FLOORS && !self.waiting[floor + distance].is_empty() {
                return Some(floor + distance);
            }
            if floor >= distance && !self.waiting[floor - distance].is_empty() {
                return Some(floor - distance);
            }
        }
        None
    }
}

// Stable Rust has no coroutines, so a lift is a state machine.
enum Step { Serve, Choose, Arrive(usize) }
struct Lift { floor: usize, riders: Vec<Rider>, step: Step, pause: usize }

impl Lift {
    fn resume(&mut self, tower: &mut Tower) {
        while self.pause == 0 {
            (self.step, self.pause) = match self.step {
                Step::Serve => {
                    let moved = self.serve(tower);
                    (Step::Choose, if moved > 0 { 2 + moved } else { 0 })
                }
                Step::Choose => {
                    let goal = self.riders.first().map(|rider| rider.target).or_else(|| tower.nearest_call(self.floor));
                    match goal {
                        Some(goal) if goal > self.floor => (Step::Arrive(self.floor + 1), 2),
                        Some(goal) if goal < self.floor => (Step::Arrive(self.floor - 1), 2),
                        _ => (Step::Serve, 1),
                    }
                }
                Step::Arrive(floor) => {
                    self.floor = floor;
                    (Step::Serve, 0)
                }
            };
        }
        self.pause -= 1;
    }

    fn serve(&mut self, tower: &mut Tower) -> usize {
        let mut moved = 0;
        for i in (0..self.riders.len()).rev() {
            if self.riders[i].target == self.floor {
                tower.checksum = (tower.checksum * 31 + tower.now - self.riders.remove(i).since) % 1000000007;
                moved += 1;
            }
        }
        while self.riders.len() < CAPACITY {
            let Some(rider) = tower.waiting[self.floor].pop_front() else { break };
            self.riders.push(rider);
            moved += 1;
        }
        moved
    }
}

fn main() {
    let mut rng = Rng(23);
    let mut tower = Tower { waiting: (0..FLOORS).map(|_| VecDeque::new()).collect(), now: 0, checksum: 0 };
    let mut lifts: Vec<_> =
        (0..8).map(|i| Lift { floor: i * 4, riders: vec![], step: Step::Serve, pause: 0 }).collect();
    for now in 0..720000 {
        tower.now = now;
        let is_rush = now % 5000 < 1000;
        if rng.roll(100) < if is_rush { 45 } else { 20 } {
            let start = if is_rush && rng.roll(2) == 0 { 0 } else { rng.roll(FLOORS) };
            let target = (start + 1 + rng.roll(FLOORS - 1)) % FLOORS;
            if tower.waiting[start].len() < 20 {
                tower.waiting[start].push_back(Rider { target, since: now });
            }
        }
        for lift in &mut lifts {
            lift.resume(&mut tower);
        }
    }
    println!("{}", tower.checksum);
}
