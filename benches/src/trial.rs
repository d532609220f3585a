//! Timing processes. A run counts only if it succeeds and prints what it should.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::Result;

/// One command to time.
pub struct Trial {
    pub command: Command,
    /// Its standard output, if that matters.
    pub expected: Option<String>,
    /// It prints on standard error how many seconds count.
    pub times_itself: bool,
}

impl Trial {
    fn time(&mut self) -> Result<Duration> {
        let start = Instant::now();
        let output = self.command.output().map_err(|error| format!("cannot run {:?}: {error}", self.command))?;
        let elapsed = start.elapsed();
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{:?} ended with {}\n{errors}", self.command, output.status).into());
        }
        let printed = String::from_utf8_lossy(&output.stdout);
        match &self.expected {
            Some(expected) if printed.trim() != expected => {
                Err(format!("{:?} should print {expected}, but printed {:.120}", self.command, printed.trim()).into())
            }
            _ if self.times_itself => {
                Ok(Duration::try_from_secs_f64(std::str::from_utf8(&output.stderr)?.trim().parse()?)?)
            }
            _ => Ok(elapsed),
        }
    }
}

/// Runs the trials in turn, `runs` times over, and returns the fastest time of each in milliseconds.
pub fn fastest(trials: &mut [Trial], runs: usize) -> Result<Vec<f64>> {
    let mut best = vec![f64::INFINITY; trials.len()];
    for _ in 0..runs {
        for (trial, best) in trials.iter_mut().zip(&mut best) {
            *best = best.min(trial.time()?.as_secs_f64() * 1e3);
        }
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cargo(argument: &str, expected: Option<&str>) -> Result<Vec<f64>> {
        let mut command = Command::new(env!("CARGO"));
        command.arg(argument);
        fastest(&mut [Trial { command, expected: expected.map(str::to_owned), times_itself: false }], 1)
    }

    #[test]
    fn a_failure_or_a_wrong_checksum_gives_no_time() {
        assert!(cargo("--version", None).unwrap()[0].is_finite());
        assert!(cargo("--version", Some("42")).unwrap_err().to_string().contains("should print 42"));
        assert!(cargo("--no-such-option", None).is_err());
    }
}
