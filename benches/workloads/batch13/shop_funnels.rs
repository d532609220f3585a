// Cuts a web shop's clicks into visits, and reports how far down the sales funnel each campaign's visits get.
use rayon::prelude::*;
use std::collections::HashMap;

const DAYS: i64 = 5;
const CLICKS: i64 = 400_000;
const SHOPPERS: i64 = 12_000;
const CAMPAIGNS: usize = 24;
const VISIT_GAP: i64 = 1800;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % limit
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Page {
    Home,
    Product,
    Basket,
    Checkout,
    Receipt,
}

struct Click {
    shopper: i64,
    time: i64,
    page: Page,
    campaign: usize,
    cents: i64,
}

#[derive(Default)]
struct Visit {
    campaign: usize,
    stage: usize,
    seconds: i64,
    revenue: i64,
}

fn day_of_clicks(day: i64) -> Vec<Click> {
    let pages = [Page::Home, Page::Product, Page::Product, Page::Basket, Page::Checkout, Page::Receipt];
    (0..CLICKS as usize)
        .into_par_iter()
        .map(|i| {
            let mut rng = Rng((day * CLICKS + i as i64) * 613 + 1);
            let shopper = rng.below(SHOPPERS);
            let time = (shopper * 37 + rng.below(4) * 20_000 + rng.below(3000)) % 86_400;
            let page = pages[rng.below(6) as usize];
            Click { shopper, time, page, campaign: rng.below(CAMPAIGNS as i64) as usize, cents: 500 + rng.below(9000) }
        })
        .collect()
}

// A visit reaches a stage only by passing through all the earlier ones.
fn visits_of(mut clicks: Vec<Click>) -> Vec<Visit> {
    clicks.sort_by_key(|click| click.time);
    let mut visits = Vec::new();
    let mut visit = Visit { campaign: clicks[0].campaign, ..Default::default() };
    let mut last = clicks[0].time;
    for click in &clicks {
        if click.time - last > VISIT_GAP {
            visits.push(visit);
            visit = Visit { campaign: click.campaign, ..Default::default() };
        } else {
            visit.seconds += click.time - last;
        }
        last = click.time;
        if click.page as usize == visit.stage + 1 {
            visit.stage += 1;
            if click.page == Page::Receipt {
                visit.revenue += click.cents;
            }
        }
    }
    visits.push(visit);
    visits
}

fn by_shopper(clicks: Vec<Click>) -> HashMap<i64, Vec<Click>> {
    let share = clicks.len().div_ceil(rayon::current_num_threads());
    clicks
        .into_par_iter()
        .with_min_len(share / 2)
        .fold(HashMap::new, |mut groups: HashMap<i64, Vec<Click>>, click| {
            groups.entry(click.shopper).or_default().push(click);
            groups
        })
        .reduce_with(|mut left, right| {
            for (shopper, clicks) in right {
                left.entry(shopper).or_default().extend(clicks);
            }
            left
        })
        .unwrap_or_default()
}

fn histogram(visits: &[Visit], bins: usize, entry: impl Fn(&Visit) -> (usize, i64) + Sync) -> Vec<i64> {
    let empty = || vec![0; bins];
    visits
        .par_iter()
        .fold(empty, |mut totals, visit| {
            let (bin, weight) = entry(visit);
            totals[bin] += weight;
            totals
        })
        .reduce(empty, |left, right| left.iter().zip(right).map(|(a, b)| a + b).collect())
}

fn main() {
    let mut checksum = 0;
    for day in 0..DAYS {
        let shoppers = by_shopper(day_of_clicks(day));
        let visits: Vec<Visit> = shoppers.into_par_iter().flat_map_iter(|(_, clicks)| visits_of(clicks)).collect();
        let funnel = histogram(&visits, CAMPAIGNS * 5, |visit| (visit.campaign * 5 + visit.stage, 1));
        let revenue = histogram(&visits, CAMPAIGNS, |visit| (visit.campaign, visit.revenue));
        let mut lengths: Vec<i64> = visits.par_iter().map(|visit| visit.seconds).collect();
        lengths.par_sort_unstable();
        for total in funnel.iter().chain(&revenue) {
            checksum = (checksum * 31 + total) % 1_000_000_007;
        }
        checksum += lengths[lengths.len() / 2];
    }
    println!("{checksum}");
}
