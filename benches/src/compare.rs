//! The main report: each workload's time on each contender, and the first contender's time over each other's.

use std::path::PathBuf;

use crate::Result;
use crate::contender::Contender;
use crate::table::Table;
use crate::trial::{self, Trial};
use crate::workload::Workload;

pub fn report(workloads: &[Workload], contenders: &[Contender], runs: usize) -> Result<()> {
    for group in workloads.chunk_by(|one, other| one.group == other.group) {
        let able: Vec<_> = contenders.iter().filter(|contender| contender.can_run(group)).collect();
        report_group(group, &able, runs)?;
    }
    Ok(())
}

fn report_group(workloads: &[Workload], contenders: &[&Contender], runs: usize) -> Result<()> {
    let ready = prepare(contenders)?;
    let labels: Vec<_> = ready.iter().map(|(contender, _)| &contender.label).collect();
    let (first, others) = labels.split_first().ok_or("no contender is available")?;
    let time_titles = labels.iter().map(|label| format!("{label} ms"));
    let ratio_titles = others.iter().map(|other| format!("{first} / {other}"));
    let table = Table::start("workload", &time_titles.chain(ratio_titles).collect::<Vec<_>>());

    let mut rows = Vec::new();
    for workload in workloads {
        let checksum = workload.checksum()?;
        let trial = |(contender, path): &(&Contender, PathBuf)| Trial {
            command: contender.command(path, workload),
            expected: Some(checksum.clone()),
            times_itself: workload.is_library(),
        };
        let times = trial::fastest(&mut ready.iter().map(trial).collect::<Vec<_>>(), runs)?;
        table.row(&workload.title(), &cells(&times));
        rows.push(times);
    }
    // The ratio of two geometric means is the geometric mean of the ratios, so this is a row like the others.
    table.row("geometric mean", &cells(&geometric_means(&rows)));
    Ok(())
}

/// The contenders that can run, with their programs. Only a peer may be missing.
fn prepare<'c>(contenders: &[&'c Contender]) -> Result<Vec<(&'c Contender, PathBuf)>> {
    let mut ready = Vec::new();
    for &contender in contenders {
        match contender.prepare() {
            Ok(path) => ready.push((contender, path)),
            Err(error) if contender.is_peer() => println!("Skipped {}: {error}.", contender.label),
            Err(error) => return Err(error),
        }
    }
    Ok(ready)
}

fn cells(times: &[f64]) -> Vec<String> {
    let ratios = times[1..].iter().map(|other| format!("{:.2}", times[0] / other));
    times.iter().map(|time| format!("{time:.1}")).chain(ratios).collect()
}

fn geometric_means(rows: &[Vec<f64>]) -> Vec<f64> {
    let mean = |column: usize| (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp();
    (0..rows[0].len()).map(mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_row_holds_geometric_means() {
        let means = geometric_means(&[vec![2.0, 1.0], vec![8.0, 64.0]]);
        assert_eq!(cells(&means), ["4.0", "8.0", "0.50"]);
    }
}
