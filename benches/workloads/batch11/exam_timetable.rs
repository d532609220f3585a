// Breeds exam timetables with a genetic algorithm, so that few students have clashes and no hall overflows.
use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
}

const EXAMS: usize = 220;
const PERIODS: usize = 30;
const SEATS: usize = 900;
const POPULATION: usize = 400;
const GENERATIONS: usize = 160;

struct Overlap {
    first: usize,
    second: usize,
    students: usize,
}

struct Timetable {
    periods: Vec<usize>,
    penalty: usize,
}

#[derive(Default)]
struct School {
    sizes: Vec<usize>,
    overlaps: Vec<Overlap>,
}

impl School {
    fn penalty(&self, periods: &[usize]) -> usize {
        let mut total = 0;
        for overlap in &self.overlaps {
            let apart = periods[overlap.first].abs_diff(periods[overlap.second]);
            if apart == 0 {
                total += 200 * overlap.students;
            } else if apart <= 4 {
                total += (16 >> apart) * overlap.students;
            }
        }
        let mut seated = vec![0; PERIODS];
        for (&period, size) in periods.iter().zip(&self.sizes) {
            seated[period] += size;
        }
        total + seated.iter().map(|count: &usize| 10 * count.saturating_sub(SEATS)).sum::<usize>()
    }
}

fn tournament(population: &[Timetable], rng: &mut Rng) -> usize {
    let mut best = rng.below(POPULATION);
    for _ in 0..2 {
        let rival = rng.below(POPULATION);
        if population[rival].penalty < population[best].penalty {
            best = rival;
        }
    }
    best
}

fn breed(school: &School, population: &[Timetable], seed: usize) -> Timetable {
    let mut rng = Rng(seed as i64);
    let mother = &population[tournament(population, &mut rng)];
    let father = &population[tournament(population, &mut rng)];
    let mut periods = mother.periods.clone();
    for (period, &fathers) in periods.iter_mut().zip(&father.periods) {
        let roll = rng.below(200);
        if roll == 0 {
            *period = rng.below(PERIODS);
        } else if roll < 100 {
            *period = fathers;
        }
    }
    Timetable { penalty: school.penalty(&periods), periods }
}

fn main() {
    let mut rng = Rng(1999);
    let mut school = School::default();
    for exam in 0..EXAMS {
        school.sizes.push(20 + rng.below(180));
        for other in 0..exam {
            if rng.below(12) == 0 {
                school.overlaps.push(Overlap { first: other, second: exam, students: 1 + rng.below(15) });
            }
        }
    }

    let mut population = Vec::new();
    for _ in 0..POPULATION {
        let periods: Vec<usize> = (0..EXAMS).map(|_| rng.below(PERIODS)).collect();
        population.push(Timetable { penalty: school.penalty(&periods), periods });
    }

    let mut checksum = 0;
    for _ in 0..GENERATIONS {
        let base = 1 + rng.below(1_000_000_000);
        population = (0..POPULATION).into_par_iter().map(|i| breed(&school, &population, base + i * 104729)).collect();
        checksum += population.iter().map(|timetable| timetable.penalty).min().unwrap();
    }
    println!("{checksum}");
}
