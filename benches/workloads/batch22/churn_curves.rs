// Draws the Kaplan-Meier curve of each cohort of subscribers, and tests by log rank whether a discount kept them.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

struct Subscriber {
    cohort: usize,
    days: usize,
    has_left: bool,
    has_discount: bool,
}
#[derive(Default)]
struct Finding {
    median: usize,
    mean: f64,
    score: f64,
}

fn enrol(n: usize) -> Subscriber {
    let cohort = scramble(n * 4) % 360;
    let has_discount = scramble(n * 4 + 1) % 3 == 0;
    let scale = 150.0 + (cohort % 12) as f64 * 25.0 + if has_discount { (cohort % 5) as f64 * 12.0 } else { 0.0 };
    let stays = (-scale * ((scramble(n * 4 + 2) + 1) as f64 / 4294967296.0).ln()) as usize;
    let watched = 200 + scramble(n * 4 + 3) % 900;
    Subscriber { cohort, days: stays.min(watched), has_left: stays < watched, has_discount }
}

fn study(mut members: Vec<Subscriber>) -> Finding {
    members.sort_by_key(|member| member.days);
    let mut at_risk = members.len();
    let mut discounted = members.iter().filter(|member| member.has_discount).count();
    let mut finding = Finding::default();
    let (mut share, mut excess, mut variance, mut previous) = (1.0, 0.0, 0.0, 0);
    for run in members.chunk_by(|a, b| a.days == b.days) {
        let (day, risk) = (run[0].days, at_risk as f64);
        let part = discounted as f64 / risk;
        at_risk -= run.len();
        discounted -= run.iter().filter(|member| member.has_discount).count();
        let left = run.iter().filter(|member| member.has_left).count() as f64;
        excess += run.iter().filter(|member| member.has_left && member.has_discount).count() as f64;
        finding.mean += share * (day - previous) as f64;
        previous = day;
        share *= 1.0 - left / risk;
        if finding.median == 0 && share <= 0.5 {
            finding.median = day;
        }
        excess -= left * part;
        if risk > 1.0 {
            variance += left * part * (1.0 - part) * (risk - left) / (risk - 1.0);
        }
    }
    finding.score = excess * excess / variance;
    finding
}

const COUNT: usize = 1_000_000;

fn main() {
    let mut findings = Vec::new();
    for market in 0..6 {
        let subscribers: Vec<Subscriber> = (0..COUNT).into_par_iter().map(|i| enrol(market * COUNT + i)).collect();
        let mut cohorts: Vec<Vec<Subscriber>> = (0..360).map(|_| Vec::new()).collect();
        for subscriber in subscribers {
            cohorts[subscriber.cohort].push(subscriber);
        }
        findings.par_extend(cohorts.into_par_iter().map(study));
    }
    let medians: usize = findings.iter().map(|finding| finding.median).sum();
    let means: f64 = findings.iter().map(|finding| finding.mean).sum();
    println!("{medians} {means:.1} {}", findings.iter().filter(|finding| finding.score > 3.84).count());
}
