//! Integer money in a method that updates its own struct, with loops of uneven length: loans are paid off month by month along a path of rates.

use rayon::prelude::*;
use std::hint::black_box;

const LOANS: usize = 40_000;
const PATHS: usize = 8;
const MONTHS: usize = 360;

struct Lehmer(i64);

impl Lehmer {
    fn below(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

/// Money is in cents, and rates are in hundredths of a percent a year.
struct Loan {
    principal: i64,
    payment: i64,
    margin: i64,
    fixed_months: usize,
    interest_paid: i64,
    months_taken: usize,
}

impl Loan {
    fn pay_off(&mut self, base_rates: &[i64]) {
        let mut balance = self.principal;
        self.interest_paid = 0;
        self.months_taken = 0;
        while balance > 0 && self.months_taken < MONTHS {
            let month = self.months_taken;
            let rate = self.margin + if month < self.fixed_months { base_rates[0] } else { base_rates[month] };
            let interest = (balance * rate + 60_000) / 120_000;
            let mut due = self.payment.max(interest + balance / 400);
            if month % 12 == 11 && rate > 600 {
                due += balance / 50;
            }
            balance -= (due - interest).min(balance);
            self.interest_paid += interest;
            self.months_taken += 1;
        }
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut loans: Vec<Loan> = (0..LOANS)
        .map(|_| {
            let principal = 5_000_000 + rng.below(60_000_000);
            Loan {
                principal,
                payment: principal / (90 + rng.below(110)),
                margin: 50 + rng.below(250),
                fixed_months: 12 * rng.below(11) as usize,
                interest_paid: 0,
                months_taken: 0,
            }
        })
        .collect();

    let mut checksum = 0;
    for _ in 0..black_box(PATHS) {
        let mut base_rates = vec![300; MONTHS];
        for month in 1..MONTHS {
            base_rates[month] = (base_rates[month - 1] + rng.below(51) - 25).clamp(0, 900);
        }
        loans.par_iter_mut().for_each(|loan| loan.pay_off(&base_rates));
        checksum += loans.iter().map(|loan| loan.interest_paid + loan.months_taken as i64).sum::<i64>();
    }
    println!("{checksum}");
}
