// Grows wheat on each field of a region day by day, as rain soaks down through the soil and the roots draw it up.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

fn unit(n: usize) -> f64 {
    scramble(n) as f64 / 4294967296.0
}

struct Day {
    warmth: f64,
    sun: f64,
    rain: f64,
}
struct Layer {
    capacity: f64,
    water: f64,
}
struct Field {
    station: usize,
    sown: usize,
    drainage: f64,
    soil: Vec<Layer>,
    harvest: f64,
    dry_days: u32,
}

fn grow(field: &mut Field, season: &[Day]) {
    let (mut heat, mut biomass) = (0.0f64, 5.0f64);
    for day in &season[field.sown..] {
        if heat >= 1700.0 {
            break;
        }
        heat += (day.warmth - 4.0).max(0.0);
        let leaves = (biomass * 0.012).min(5.0) * ((1750.0 - heat) / 500.0).min(1.0);
        let cover = 1.0 - (-0.55 * leaves).exp();
        let demand = 0.1 + 0.26 * day.sun * cover;
        let roots = 1 + (heat / 150.0) as usize;
        let (mut soaking, mut drawn) = (day.rain, 0.0);
        for (k, layer) in field.soil.iter_mut().enumerate() {
            layer.water += soaking;
            soaking = (layer.water - layer.capacity).max(0.0) * field.drainage;
            layer.water -= soaking;
            if k < roots {
                let taken = (demand - drawn).min(layer.water * 0.06);
                layer.water -= taken;
                drawn += taken;
            }
        }
        if drawn < 0.6 * demand {
            field.dry_days += 1;
        }
        biomass += 1.3 * day.sun * cover * drawn / demand;
    }
    field.harvest += biomass * 0.0045;
}

fn survey(i: usize) -> Field {
    let soil =
        (0..4 + scramble(i) % 5).map(|k| Layer { capacity: 20.0 + 25.0 * unit(i * 8 + k), water: 15.0 }).collect();
    let drainage = 0.3 + 0.5 * unit(i + 99);
    Field { station: i / 500, sown: scramble(i + 77) % 30, drainage, soil, harvest: 0.0, dry_days: 0 }
}

fn observe(year: usize, station: usize, d: usize) -> Day {
    let n = ((year * 40 + station) * 200 + d) * 3;
    let summer = (d * (260 - d)) as f64 / 16900.0;
    let rain = (unit(n + 2) - 0.7).max(0.0) * 45.0;
    Day { warmth: 2.0 + 15.0 * summer + 6.0 * unit(n), sun: 5.0 + 18.0 * summer * unit(n + 1), rain }
}

fn main() {
    let mut fields: Vec<Field> = (0..20000).into_par_iter().map(survey).collect();
    for year in 0..5 {
        let weather: Vec<Vec<Day>> =
            (0..40).into_par_iter().map(|station| (0..200).map(|d| observe(year, station, d)).collect()).collect();
        fields.par_iter_mut().for_each(|field| grow(field, &weather[field.station]));
    }
    let harvest: f64 = fields.iter().map(|field| field.harvest).sum();
    println!("{harvest:.1} {}", fields.iter().map(|field| field.dry_days).sum::<u32>());
}
