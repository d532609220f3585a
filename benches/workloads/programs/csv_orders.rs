//! String building, splitting and parsing: orders are written as CSV, read back, and turned into receipts.

use std::fmt::Write;
use std::hint::black_box;

const ORDERS: usize = 2000;
const CUSTOMERS: [&str; 6] = ["Ada Lovelace", "Bo Chen", "Carmen Diaz", "Dmitri Volkov", "Efua Mensah", "Finn"];
const PRODUCTS: [&str; 7] = ["rope", "brass lantern", "map", "iron kettle", "tent", "wool blanket", "flint"];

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

fn write_orders(rng: &mut Lehmer) -> String {
    let mut text = String::from("id,customer,product,quantity,price\n");
    for id in 1..=ORDERS {
        let customer = CUSTOMERS[rng.index(CUSTOMERS.len())];
        let product = PRODUCTS[rng.index(PRODUCTS.len())];
        let quantity = 1 + rng.below(20);
        let cents = rng.below(50_000);
        writeln!(text, "{id},{customer}, {product} ,{quantity},{}.{:02}", cents / 100, cents % 100).unwrap();
    }
    text
}

fn read_orders(text: &str) -> i64 {
    let mut total = 0;
    let mut receipts = Vec::new();
    for line in text.lines() {
        if line.starts_with("id,") {
            continue;
        }
        let fields: Vec<&str> = line.split(',').collect();
        let price: f64 = fields[4].parse().unwrap();
        let cents = fields[3].parse::<i64>().unwrap() * (price * 100.0).round() as i64;
        total += cents + fields[0].parse::<i64>().unwrap();
        if cents > 200_000 {
            receipts.push(format!("{}: {} for {cents}", fields[1].to_ascii_uppercase(), fields[2].trim()));
        }
    }
    total + receipts.join("; ").len() as i64
}

fn main() {
    let mut rng = Lehmer(1);
    let checksum: i64 = (0..black_box(300)).map(|_| read_orders(&write_orders(&mut rng))).sum();
    println!("{checksum}");
}
