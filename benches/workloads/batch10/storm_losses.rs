// Prices a reinsurance layer, by simulating years of storms over a portfolio of insured buildings.
use rayon::prelude::*;

const BUILDINGS: usize = 3000;
const YEARS: usize = 10_000;
const COAST: f64 = 800.0;
const DAMAGING_WIND: f64 = 25.0;
const ATTACHMENT: f64 = 2e7;
const LAYER: f64 = 6e7;

#[derive(Clone, Copy)]
enum Build {
    Timber,
    Masonry,
    Concrete,
}

struct Building {
    x: f64,
    y: f64,
    value: f64,
    deductible: f64,
    limit: f64,
    build: Build,
}

struct Storm {
    x: f64,
    y: f64,
    radius: f64,
    peak: f64,
}

struct Dice {
    state: u64,
}

impl Dice {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.state = self.state.wrapping_add(0x9E3779B97F4A7C15);
        let z = (self.state ^ (self.state >> 30)).wrapping_mul(0xBF58476D1CE4E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D049BB133111EB);
        low + (high - low) * (((z ^ (z >> 31)) >> 11) as f64 / 9007199254740992.0)
    }

    fn poisson(&mut self, mean: f64) -> usize {
        let mut count = 0;
        let mut product = self.between(0.0, 1.0);
        while product > (-mean).exp() {
            product *= self.between(0.0, 1.0);
            count += 1;
        }
        count
    }
}

// The wind speed at which half of a building's value is lost.
fn half_loss_wind(build: Build) -> f64 {
    match build {
        Build::Timber => 62.0,
        Build::Masonry => 74.0,
        Build::Concrete => 90.0,
    }
}

fn claim(building: &Building, storm: &Storm) -> f64 {
    let (dx, dy) = (building.x - storm.x, building.y - storm.y);
    let distance = (dx * dx + dy * dy).sqrt() / storm.radius;
    let wind = storm.peak * if distance < 1.0 { distance } else { distance.powf(-0.6) };
    if wind <= DAMAGING_WIND {
        return 0.0;
    }
    let excess = (wind - DAMAGING_WIND) / (half_loss_wind(building.build) - DAMAGING_WIND);
    let cubed = excess * excess * excess;
    (building.value * cubed / (1.0 + cubed) - building.deductible).clamp(0.0, building.limit)
}

fn year_loss(portfolio: &[Building], year: usize) -> f64 {
    let mut weather = Dice { state: year as u64 };
    let mut loss = 0.0;
    for _ in 0..weather.poisson(0.7) {
        let storm = Storm {
            x: weather.between(0.0, COAST),
            y: weather.between(-60.0, 60.0),
            radius: weather.between(20.0, 60.0),
            peak: weather.between(30.0, 75.0),
        };
        for building in portfolio {
            loss += claim(building, &storm);
        }
    }
    loss
}

fn main() {
    let mut dice = Dice { state: 1992 };
    let portfolio: Vec<Building> = (0..BUILDINGS)
        .map(|_| {
            let (x, y, value) = (dice.between(0.0, COAST), dice.between(0.0, 120.0), dice.between(1e5, 2e6));
            let build = [Build::Timber, Build::Masonry, Build::Concrete][dice.between(0.0, 3.0) as usize];
            Building { x, y, value, deductible: 0.02 * value, limit: 0.8 * value, build }
        })
        .collect();

    let mut losses: Vec<f64> = (0..YEARS).into_par_iter().map(|year| year_loss(&portfolio, year)).collect();
    losses.par_sort_by(f64::total_cmp);
    let premium = losses.iter().map(|loss| (loss - ATTACHMENT).clamp(0.0, LAYER)).sum::<f64>() / YEARS as f64;
    let one_in_200 = losses[YEARS - YEARS / 200];
    println!("{}", premium.round() as i64 + one_in_200.round() as i64);
}
