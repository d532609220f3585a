//! The `compile` report: `abreast check` on a program and on one ten times as long.
//! A ratio above ten means that some pass takes more than linear time.

use std::process::Command;

use crate::table::Table;
use crate::trial::{self, Trial};
use crate::{Result, programs};

const LINES: [usize; 2] = [1000, 10_000];

/// A slice of game code, in which `$THIS` stands for the number of the section and `$EARLIER` for that of one before.
const SECTION: &str = include_str!("compile_section.txt");

pub fn report(runs: usize) -> Result<()> {
    let abreast = programs::abreast()?;
    let mut trials = Vec::new();
    for lines in LINES {
        let mut command = Command::new(&abreast);
        command.arg("check").arg(programs::generated_script(&format!("compile_{lines}"), &program(lines))?);
        trials.push(Trial { command, expected: None, times_itself: false });
    }
    let times = trial::fastest(&mut trials, runs)?;

    let table = Table::start("abreast check", &["ms".into()]);
    for (lines, time) in LINES.into_iter().zip(&times) {
        table.row(&format!("{lines} lines"), &[format!("{time:.2}")]);
    }
    table.row("ratio", &[format!("{:.2}", times[1] / times[0])]);
    Ok(())
}

/// Each section calls into the one with half its number, so that the call graph is a tree and not a heap of islands.
pub fn program(lines: usize) -> String {
    (0..lines / SECTION.lines().count())
        .map(|this| SECTION.replace("$THIS", &this.to_string()).replace("$EARLIER", &(this / 2).to_string()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_have_exactly_their_stated_length() {
        for lines in LINES {
            let program = program(lines);
            assert_eq!(program.lines().count(), lines);
            assert!(!program.contains('$'));
        }
    }
}
