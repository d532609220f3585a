// Plays a football season many times over, to find each club's chance of finishing in each place.
use rayon::prelude::*;
use std::cmp::Ordering;

const CLUBS: usize = 20;
const SEASONS: i64 = 22_000;

struct Rng(i64);

impl Rng {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as f64 / 2147483647.0
    }

    fn poisson(&mut self, mean: f64) -> i64 {
        let limit = (-mean).exp();
        let mut count = 0;
        let mut product = self.uniform();
        while product > limit {
            count += 1;
            product *= self.uniform();
        }
        count
    }
}

struct Club {
    attack: f64,
    defence: f64,
}

#[derive(Default)]
struct Standing {
    club: usize,
    points: i64,
    scored: i64,
    conceded: i64,
}

impl Standing {
    fn record(&mut self, ours: i64, theirs: i64) {
        self.scored += ours;
        self.conceded += theirs;
        if ours > theirs {
            self.points += 3;
        } else if ours == theirs {
            self.points += 1;
        }
    }

    fn difference(&self) -> i64 {
        self.scored - self.conceded
    }
}

fn by_rank(a: &Standing, b: &Standing) -> Ordering {
    b.points.cmp(&a.points).then(b.difference().cmp(&a.difference())).then(b.scored.cmp(&a.scored))
}

fn play_season(clubs: &[Club], season: i64) -> Vec<Standing> {
    let mut rng = Rng(season * 7919 + 13);
    let mut table: Vec<Standing> = (0..CLUBS).map(|club| Standing { club, ..Default::default() }).collect();
    let mut form = vec![1.0; CLUBS];
    for round in 1..CLUBS {
        for home in 0..CLUBS {
            let away = (home + round) % CLUBS;
            let home_goals = rng.poisson(1.5 * clubs[home].attack * form[home] / clubs[away].defence);
            let away_goals = rng.poisson(1.15 * clubs[away].attack * form[away] / clubs[home].defence);
            table[home].record(home_goals, away_goals);
            table[away].record(away_goals, home_goals);
            let swing = 0.01 * (home_goals - away_goals) as f64;
            form[home] = (form[home] + swing).clamp(0.8, 1.2);
            form[away] = (form[away] - swing).clamp(0.8, 1.2);
        }
    }
    table.sort_by(by_rank);
    table
}

fn main() {
    let mut rng = Rng(90210);
    let clubs: Vec<Club> =
        (0..CLUBS).map(|_| Club { attack: 0.7 + 0.7 * rng.uniform(), defence: 0.7 + 0.7 * rng.uniform() }).collect();

    let empty = || vec![0i64; CLUBS * CLUBS];
    let finishes = (0..SEASONS)
        .into_par_iter()
        .fold(empty, |mut counts, season| {
            for (place, standing) in play_season(&clubs, season).iter().enumerate() {
                counts[standing.club * CLUBS + place] += 1;
            }
            counts
        })
        .reduce(empty, |mut left, right| {
            left.iter_mut().zip(right).for_each(|(total, count)| *total += count);
            left
        });

    println!("{}", finishes.iter().fold(0, |sum, count| (sum * 31 + count) % 1_000_000_007));
}
