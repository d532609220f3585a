//! Maps with int and string keys: a warehouse opens, ships and cancels orders by number, and keeps its stock by product code.

use std::collections::HashMap;
use std::hint::black_box;

const PRODUCTS: usize = 5000;
const ORDER_NUMBERS: i64 = 40_000;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: i64) -> i64 {
        self.next() % n
    }

    fn index(&mut self, len: usize) -> usize {
        self.next() as usize % len
    }
}

struct Order<'a> {
    code: &'a str,
    quantity: i64,
    customer: i64,
}

fn main() {
    let mut rng = Lehmer(1);
    let codes: Vec<String> = (0..PRODUCTS).map(|i| format!("SKU-{}-{i}", rng.below(90) + 10)).collect();
    let mut stock: HashMap<&str, i64> = codes.iter().map(|code| (code.as_str(), 20)).collect();

    let mut open: HashMap<i64, Order> = HashMap::new();
    let mut shipped_to: HashMap<i64, i64> = HashMap::new();
    let mut shortages: HashMap<&str, i64> = HashMap::new();
    for _ in 0..black_box(2_500_000) {
        let number = 1_000_000 + rng.below(ORDER_NUMBERS) * 7;
        let Some(order) = open.remove(&number) else {
            let order =
                Order { code: &codes[rng.index(PRODUCTS)], quantity: 1 + rng.below(9), customer: rng.below(3000) * 31 };
            open.insert(number, order);
            continue;
        };
        if rng.below(10) == 0 {
            continue;
        }
        let count = stock.get_mut(order.code).unwrap();
        if *count < order.quantity {
            *shortages.entry(order.code).or_default() += 1;
            *count += 50;
        }
        *count -= order.quantity;
        *shipped_to.entry(order.customer).or_default() += order.quantity;
    }

    let mut checksum = open.len() as i64;
    for (code, count) in &stock {
        checksum += count * code.len() as i64 + shortages.get(code).unwrap_or(&0);
    }
    for (customer, count) in &shipped_to {
        checksum += customer % 100 * count;
    }
    println!("{checksum}");
}
