//! Contenders take turns, and the fastest round of each counts.

use std::time::Instant;

use crate::Result;
use crate::table::Table;

pub type Contender<'c> = (&'static str, Box<dyn FnMut() -> Result + 'c>);

pub fn contender<'c>(name: &'static str, work: impl FnMut() -> Result + 'c) -> Contender<'c> {
    (name, Box::new(work))
}

/// Prints the seconds of a round times `scale`, and the first contender's time over each one's.
pub fn compare(title: &str, unit: &str, scale: f64, rounds: usize, mut contenders: Vec<Contender<'_>>) -> Result {
    let mut fastest = vec![f64::INFINITY; contenders.len()];
    for _ in 0..rounds {
        for ((_, work), time) in contenders.iter_mut().zip(&mut fastest) {
            let start = Instant::now();
            work()?;
            *time = time.min(start.elapsed().as_secs_f64() * scale);
        }
    }
    let table = Table::start(title, &[unit.to_owned(), "first / this".to_owned()]);
    for ((name, _), time) in contenders.iter().zip(&fastest) {
        table.row(name, &[format!("{time:.2}"), format!("{:.2}", fastest[0] / time)]);
    }
    Ok(())
}
