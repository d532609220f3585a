// Finds the cheapest reorder point for each perishable product of a grocer, by replaying a year of its demand.
use rayon::prelude::*;
use std::collections::VecDeque;

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Product {
    shelf_life: usize,
    lead_time: usize,
    case_size: usize,
    cost: usize,
    margin: usize,
    demand: Vec<usize>,
}
struct Batch {
    units: usize,
    expires: usize,
}

fn make_product(rng: &mut Rng) -> Product {
    let (shelf_life, lead_time, case_size) = (3 + rng.below(10), 1 + rng.below(4), 6 + 6 * rng.below(4));
    let (cost, margin, usual) = (40 + rng.below(200), 20 + rng.below(100), 4 + rng.below(20));
    let demand = (0..365).map(|day| rng.below(if day % 7 >= 5 { 2 * usual } else { usual })).collect();
    Product { shelf_life, lead_time, case_size, cost, margin, demand }
}

fn yearly_loss(product: &Product, reorder_point: usize) -> usize {
    let mut shelf = VecDeque::new();
    let mut deliveries = vec![0; 365 + product.lead_time];
    let (mut position, mut loss) = (0, 0);
    for day in 0..365 {
        if deliveries[day] > 0 {
            shelf.push_back(Batch { units: deliveries[day], expires: day + product.shelf_life });
        }
        while shelf.front().is_some_and(|batch| batch.expires <= day) {
            let wasted = shelf.pop_front().unwrap().units;
            position -= wasted;
            loss += wasted * product.cost;
        }
        let mut wanted = product.demand[day];
        while wanted > 0
            && let Some(batch) = shelf.front_mut()
        {
            let sold = wanted.min(batch.units);
            batch.units -= sold;
            wanted -= sold;
            position -= sold;
            if batch.units == 0 {
                shelf.pop_front();
            }
        }
        loss += wanted * product.margin + position;
        if position < reorder_point {
            let ordered = (reorder_point - position).next_multiple_of(product.case_size);
            deliveries[day + product.lead_time] += ordered;
            position += ordered;
            loss += 150;
        }
    }
    loss
}

fn main() {
    let mut rng = Rng(8);
    let products: Vec<Product> = (0..2000).map(|_| make_product(&mut rng)).collect();
    let plans: Vec<(usize, usize)> = products
        .par_iter()
        .map(|product| (2..100).step_by(2).map(|point| (yearly_loss(product, point), point)).min().unwrap())
        .collect();
    println!("{} {}", plans.iter().map(|plan| plan.0).sum::<usize>(), plans.iter().map(|plan| plan.1).sum::<usize>());
}
