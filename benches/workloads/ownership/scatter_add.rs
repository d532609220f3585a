//! A scatter-add: the amounts of eight million payments, totalled over a million accounts.

use rayon::prelude::*;
use std::hint::black_box;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }
}

struct Payment {
    account: i32,
    amount: i32,
}

/// Each thread adds into totals of its own.
fn totals(payments: &[Payment], accounts: usize, fee: i64) -> Vec<i64> {
    let part = |payments: &[Payment]| {
        let mut totals = vec![0; accounts];
        for payment in payments {
            totals[payment.account as usize] += i64::from(payment.amount) - fee;
        }
        totals
    };
    let merge = |mut left: Vec<i64>, right: Vec<i64>| {
        left.par_iter_mut().zip(right).for_each(|(total, more)| *total += more);
        left
    };
    let length = payments.len().div_ceil(rayon::current_num_threads());
    payments.par_chunks(length).map(part).reduce_with(merge).unwrap_or_default()
}

fn main() {
    let (count, accounts, rounds) = black_box((8_000_000, 1_000_000, 20));
    let mut rng = Lehmer(1);
    let payment = |_| Payment { account: (rng.next() % accounts as i64) as i32, amount: (rng.next() % 10_000) as i32 };
    let payments: Vec<_> = (0..count).map(payment).collect();

    let mut checksum = 0;
    for fee in 0..rounds {
        let totals = totals(&payments, accounts, fee as i64);
        checksum = totals[fee..].iter().step_by(1000).fold(checksum, |sum, total| (sum * 31 + total) % 1_000_000_007);
    }
    println!("{checksum}");
}
