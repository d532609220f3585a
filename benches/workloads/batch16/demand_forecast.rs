// Fits seasonal exponential smoothing to the daily sales of each product, and works out how much of it to order.
use rayon::prelude::*;

const PRODUCTS: i64 = 1500;
const DAYS: usize = 364;
const WEEK: usize = 7;
const LEAD_DAYS: usize = 14;

struct Product {
    sales: Vec<f64>,
    stock: i64,
    order: i64,
    error: f64,
}

struct Fit {
    error: f64,
    demand: f64,
}

fn make_product(id: i64) -> Product {
    let mut seed = id * 7919 + 1;
    let mut base = (20 + id % 90) as f64;
    let growth = (id % 11 - 4) as f64 * 0.01;
    let mut sales = Vec::new();
    for day in 0..DAYS {
        seed = seed * 48271 % 2147483647;
        base = (base + growth + (seed / 1000 % 21 - 10) as f64 * 0.02 * (id % 7) as f64).max(5.0);
        let weekend = if day % WEEK >= 5 { 1.0 + (id % 5) as f64 * 0.2 } else { 1.0 };
        sales.push((base * weekend * (0.8 + (seed % 1000) as f64 * 0.0004)).floor());
    }
    Product { sales, stock: id * 31 % 900, order: 0, error: 0.0 }
}

// Runs Holt and Winters' method over the history, and forecasts the demand until the next delivery.
fn smooth(sales: &[f64], alpha: f64, beta: f64, gamma: f64) -> Fit {
    let mut level: f64 = sales[..WEEK].iter().map(|sold| sold / WEEK as f64).sum();
    let mut season: [f64; WEEK] = std::array::from_fn(|day| sales[day] / level);
    let (mut trend, mut squares) = (0.0, 0.0);
    for day in WEEK..sales.len() {
        let factor = season[day % WEEK];
        let miss = sales[day] - (level + trend) * factor;
        squares += miss * miss;
        let next = alpha * sales[day] / factor + (1.0 - alpha) * (level + trend);
        trend = beta * (next - level) + (1.0 - beta) * trend;
        season[day % WEEK] = gamma * sales[day] / next + (1.0 - gamma) * factor;
        level = next;
    }
    let mut demand = 0.0;
    for ahead in 0..LEAD_DAYS {
        demand += (level + (ahead + 1) as f64 * trend) * season[(sales.len() + ahead) % WEEK];
    }
    Fit { error: (squares / (sales.len() - WEEK) as f64).sqrt(), demand }
}

fn main() {
    let mut products: Vec<Product> = (0..PRODUCTS).into_par_iter().map(make_product).collect();
    products.par_iter_mut().for_each(|product| {
        let mut best = Fit { error: f64::INFINITY, demand: 0.0 };
        for alpha in [0.05, 0.1, 0.2, 0.3, 0.45, 0.6] {
            for beta in [0.0, 0.01, 0.03, 0.1] {
                for gamma in [0.02, 0.05, 0.1, 0.2] {
                    let fit = smooth(&product.sales, alpha, beta, gamma);
                    if fit.error < best.error {
                        best = fit;
                    }
                }
            }
        }
        let safety = 1.65 * best.error * (LEAD_DAYS as f64).sqrt();
        product.order = ((best.demand + safety).ceil() as i64 - product.stock).max(0);
        product.error = best.error;
    });
    let orders: i64 = products.iter().map(|product| product.order).sum();
    let error: f64 = products.iter().map(|product| product.error).sum();
    println!("{orders} {error:.2}");
}
