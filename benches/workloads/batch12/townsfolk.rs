// Runs a behaviour tree for every villager of a colony game: they eat, sleep, chop wood and sell it.
use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
}

const VILLAGERS: usize = 20000;
const TICKS: usize = 700;

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Success,
    Failure,
    Running,
}

#[derive(Clone, Copy)]
enum Stat {
    Hunger,
    Fatigue,
    Wood,
    Coins,
}

#[derive(Clone, Copy)]
enum Site {
    Home,
    Forest,
    Market,
}

enum Node {
    Sequence(Vec<Node>),
    Selector(Vec<Node>),
    AtLeast(Stat, i64),
    GoTo(Site),
    Change(Stat, i64),
}

#[derive(Clone, Copy, PartialEq)]
struct Point {
    x: i64,
    y: i64,
}

struct Villager {
    position: Point,
    sites: Vec<Point>,
    stats: Vec<i64>,
}

impl Villager {
    fn walk(&mut self, goal: Point) -> Status {
        if self.position == goal {
            return Status::Success;
        }
        self.position.x += (goal.x - self.position.x).signum();
        self.position.y += (goal.y - self.position.y).signum();
        Status::Running
    }
}

fn tick(node: &Node, villager: &mut Villager) -> Status {
    match node {
        Node::Sequence(steps) => {
            steps.iter().map(|step| tick(step, villager)).find(|&s| s != Status::Success).unwrap_or(Status::Success)
        }
        Node::Selector(options) => {
            options.iter().map(|node| tick(node, villager)).find(|&s| s != Status::Failure).unwrap_or(Status::Failure)
        }
        &Node::AtLeast(stat, amount) => {
            if villager.stats[stat as usize] >= amount { Status::Success } else { Status::Failure }
        }
        &Node::GoTo(site) => villager.walk(villager.sites[site as usize]),
        &Node::Change(stat, amount) => {
            villager.stats[stat as usize] = (villager.stats[stat as usize] + amount).max(0);
            Status::Success
        }
    }
}

fn main() {
    use {Node::*, Site::*, Stat::*};
    let buy_meal = Sequence(vec![AtLeast(Coins, 5), GoTo(Market), Change(Coins, -5), Change(Hunger, -120)]);
    let forage = Sequence(vec![GoTo(Forest), Change(Hunger, -40)]);
    let brain = Selector(vec![
        Sequence(vec![AtLeast(Hunger, 150), Selector(vec![buy_meal, forage])]),
        Sequence(vec![AtLeast(Fatigue, 100), GoTo(Home), Change(Fatigue, -100)]),
        Sequence(vec![AtLeast(Wood, 20), GoTo(Market), Change(Wood, -20), Change(Coins, 4)]),
        Sequence(vec![GoTo(Forest), Change(Wood, 1), Change(Fatigue, 2)]),
    ]);

    let mut rng = Rng(1066);
    let mut villagers = Vec::new();
    for _ in 0..VILLAGERS {
        let sites: Vec<Point> = (0..3).map(|_| Point { x: rng.below(32) as i64, y: rng.below(32) as i64 }).collect();
        let stats = vec![rng.below(150) as i64, rng.below(100) as i64, 0, rng.below(10) as i64];
        villagers.push(Villager { position: sites[0], sites, stats });
    }

    for _ in 0..TICKS {
        villagers.par_iter_mut().for_each(|villager| {
            villager.stats[Hunger as usize] += 1;
            tick(&brain, villager);
        });
    }

    let checksum: i64 = villagers
        .iter()
        .map(|v| v.stats[Coins as usize] * 1000 + v.stats.iter().sum::<i64>() + v.position.x * v.position.y)
        .sum();
    println!("{checksum}");
}
