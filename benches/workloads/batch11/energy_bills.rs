// Prices a year of half-hourly meter readings for each household under several tariffs, and finds its cheapest.
use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
}

const HOUSEHOLDS: usize = 5000;
const SLOTS: usize = 48;
const DAYS: i64 = 365;

/// Readings are in watt-hours, rates in hundredths of a cent for a kilowatt-hour, and bills in cents.
trait Tariff: Sync {
    fn standing(&self) -> i64;
    fn day_cost(&self, readings: &[i64], day: i64) -> i64;
}

struct Tiered {
    standing: i64,
    allowance: i64,
}

impl Tariff for Tiered {
    fn standing(&self) -> i64 {
        self.standing
    }
    fn day_cost(&self, readings: &[i64], _day: i64) -> i64 {
        let used: i64 = readings.iter().sum();
        used.min(self.allowance) * 2100 + (used - self.allowance).max(0) * 3400
    }
}

struct TimeOfUse {
    standing: i64,
    peak_from: usize,
    peak_to: usize,
}

impl Tariff for TimeOfUse {
    fn standing(&self) -> i64 {
        self.standing
    }
    fn day_cost(&self, readings: &[i64], day: i64) -> i64 {
        let is_weekend = day % 7 >= 5;
        let mut cost = 0;
        for (slot, used) in readings.iter().enumerate() {
            let is_peak = !is_weekend && slot >= self.peak_from && slot < self.peak_to;
            cost += used * if is_peak { 4800 } else if slot < 12 { 1300 } else { 2400 };
        }
        cost
    }
}

struct Demand {
    standing: i64,
    peak_rate: i64,
}

impl Tariff for Demand {
    fn standing(&self) -> i64 {
        self.standing
    }
    fn day_cost(&self, readings: &[i64], _day: i64) -> i64 {
        readings.iter().sum::<i64>() * 1700 + readings.iter().copied().max().unwrap() * self.peak_rate
    }
}

struct Household {
    seed: i64,
    base: i64,
    evening: i64,
    has_car: bool,
}

struct Advice {
    tariff: usize,
    bill: i64,
}

fn advise(home: &Household, tariffs: &[Box<dyn Tariff>]) -> Advice {
    let mut rng = Rng(home.seed);
    let mut readings = vec![0; SLOTS];
    let mut costs = vec![0; tariffs.len()];
    for day in 0..DAYS {
        let heating = (day - 182).abs() / 2;
        for (slot, reading) in readings.iter_mut().enumerate() {
            let mut used = home.base + heating + rng.below(120) as i64;
            if (34..44).contains(&slot) {
                used += home.evening;
            }
            if home.has_car && slot < 6 && day % 3 == 0 {
                used += 3500;
            }
            *reading = used;
        }
        for (cost, tariff) in costs.iter_mut().zip(tariffs) {
            *cost += tariff.day_cost(&readings, day);
        }
    }
    (0..tariffs.len())
        .map(|t| Advice { tariff: t, bill: costs[t] / 100_000 + tariffs[t].standing() * DAYS })
        .min_by_key(|advice| advice.bill)
        .unwrap()
}

fn main() {
    let tariffs: Vec<Box<dyn Tariff>> = vec![
        Box::new(Tiered { standing: 40, allowance: 9000 }),
        Box::new(Tiered { standing: 65, allowance: 14000 }),
        Box::new(TimeOfUse { standing: 35, peak_from: 32, peak_to: 38 }),
        Box::new(TimeOfUse { standing: 20, peak_from: 32, peak_to: 42 }),
        Box::new(Demand { standing: 45, peak_rate: 15000 }),
        Box::new(Demand { standing: 80, peak_rate: 7000 }),
    ];
    let mut rng = Rng(31);
    let homes: Vec<Household> = (0..HOUSEHOLDS)
        .map(|_| Household {
            seed: 1 + rng.below(1_000_000_000) as i64,
            base: 30 + rng.below(200) as i64,
            evening: rng.below(600) as i64,
            has_car: rng.below(5) == 0,
        })
        .collect();

    let advice: Vec<Advice> = homes.par_iter().map(|home| advise(home, &tariffs)).collect();
    println!("{}", advice.iter().map(|a| a.bill * (a.tariff as i64 + 1)).sum::<i64>());
}
