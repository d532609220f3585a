// Runs a year of weekly payroll: overtime, night pay, commission, pension and tax bands, with a payslip for everyone.
use rayon::prelude::*;

const STAFF: usize = 20_000;
const WEEKS: i64 = 52;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % limit
    }
}

enum Contract {
    Salaried { yearly: i64 },
    Hourly { rate: i64 },
    Sales { base: i64, percent: i64 },
}

struct Shift {
    start: i64,
    minutes: i64,
}

struct Band {
    from: i64,
    percent: i64,
}

const BANDS: [Band; 3] = [
    Band { from: 15_000_000, percent: 45 },
    Band { from: 5_027_000, percent: 40 },
    Band { from: 1_257_000, percent: 20 },
];

fn yearly_tax(mut income: i64) -> i64 {
    let mut tax = 0;
    for band in &BANDS {
        if income > band.from {
            tax += (income - band.from) * band.percent / 100;
            income = band.from;
        }
    }
    tax
}

fn wages(shifts: &[Shift], rate: i64) -> i64 {
    let (mut minutes, mut night) = (0, 0);
    for shift in shifts {
        minutes += shift.minutes;
        night += (shift.start + shift.minutes - shift.start.max(22 * 60)).max(0);
    }
    let overtime = (minutes - 40 * 60).max(0);
    (minutes * 4 + overtime * 2 + night) * rate / 240
}

fn money(cents: i64) -> String {
    let sign = if cents < 0 { "-" } else { "" };
    format!("{sign}{}.{:02}", cents.abs() / 100, cents.abs() % 100)
}

struct Employee {
    name: String,
    contract: Contract,
    pension_percent: i64,
    rng: Rng,
    taxable_so_far: i64,
    tax_so_far: i64,
}

impl Employee {
    fn timesheet(&mut self) -> Vec<Shift> {
        let days = 3 + self.rng.below(4);
        (0..days).map(|_| Shift { start: 360 + 30 * self.rng.below(28), minutes: 300 + self.rng.below(300) }).collect()
    }

    fn gross_pay(&mut self) -> i64 {
        match self.contract {
            Contract::Salaried { yearly } => yearly / WEEKS,
            Contract::Hourly { rate } => wages(&self.timesheet(), rate),
            Contract::Sales { base, percent } => base + self.rng.below(2_000_000) * percent / 100,
        }
    }

    // Tax is cumulative, so a lean week can bring a refund.
    fn pay(&mut self, week: i64) -> String {
        let gross = self.gross_pay();
        let pension = gross * self.pension_percent / 100;
        self.taxable_so_far += gross - pension;
        let tax = yearly_tax(self.taxable_so_far * WEEKS / week) * week / WEEKS - self.tax_so_far;
        self.tax_so_far += tax;
        let net = gross - pension - tax;
        let name = &self.name;
        format!("{name:<14} week {week:02} gross {:>9} tax {:>9} net {:>9}", money(gross), money(tax), money(net))
    }
}

fn digest(slip: &str) -> i64 {
    slip.bytes().fold(0, |hash, c| (hash * 31 + c as i64) & 0xFFFFFF)
}

fn main() {
    let mut rng = Rng(1099);
    let mut staff = Vec::new();
    for id in 0..STAFF {
        let contract = match rng.below(10) {
            0..3 => Contract::Salaried { yearly: 2_500_000 + rng.below(15_000_000) },
            3..9 => Contract::Hourly { rate: 1200 + rng.below(2500) },
            _ => Contract::Sales { base: 30_000 + rng.below(20_000), percent: 2 + rng.below(8) },
        };
        staff.push(Employee {
            name: format!("Employee {id}"),
            contract,
            pension_percent: rng.below(9),
            rng: Rng(id as i64 * 7919 + 1),
            taxable_so_far: 0,
            tax_so_far: 0,
        });
    }

    let mut checksum = 0;
    let mut slips = vec![String::new(); STAFF];
    for week in 1..=WEEKS {
        staff.par_iter_mut().zip(&mut slips).for_each(|(employee, slip)| *slip = employee.pay(week));
        checksum += slips.par_iter().map(|slip| digest(slip)).sum::<i64>();
    }
    println!("{checksum}");
}
