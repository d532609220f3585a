//! What a profiler's samples add up to, by function and by line, as tables and for a flame graph.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use hashbrown::HashSet;

/// How many functions, and how many lines, the tables show.
const ROWS: usize = 12;

/// Where scripts have spent their time, summed over threads. It displays as two tables.
///
/// What the library and the host's functions take counts for the line that called them.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The outermost call of each stack is first.
    pub(super) stacks: BTreeMap<Vec<Location>, Duration>,
}

/// A line of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub function: String,
    pub file: String,
    pub line: u32,
}

/// The time of one function, or of one line.
#[derive(Clone, Debug)]
pub struct Spent {
    /// For a function, the line in it that has taken the most.
    pub location: Location,
    /// Without the script's functions that it has called.
    pub own: Duration,
    /// With them.
    pub total: Duration,
}

impl Profile {
    pub fn total(&self) -> Duration {
        self.stacks.values().sum()
    }

    /// Each line that has been sampled, with the most time of its own first.
    pub fn lines(&self) -> Vec<Spent> {
        self.summed_by(|location| location)
    }

    /// Each function, likewise. Those that have one name in one file count as one, as all its lambdas do.
    pub fn functions(&self) -> Vec<Spent> {
        let mut functions = self.summed_by(|location| (&location.function, &location.file));
        let lines = self.lines();
        for Spent { location, .. } in &mut functions {
            let is_inside =
                |line: &&Spent| (&line.location.function, &line.location.file) == (&location.function, &location.file);
            location.line = lines.iter().find(is_inside).map_or(location.line, |costliest| costliest.location.line);
        }
        functions
    }

    fn summed_by<'p, Key: Ord + std::hash::Hash + Copy>(&'p self, key: impl Fn(&'p Location) -> Key) -> Vec<Spent> {
        let mut sums: BTreeMap<Key, Spent> = BTreeMap::new();
        for (stack, &time) in &self.stacks {
            // A recursive function is in a stack many times, but has taken its time only once.
            let mut seen = HashSet::new();
            for (depth, location) in stack.iter().rev().enumerate().filter(|(_, location)| seen.insert(key(location))) {
                let nothing = || Spent { location: location.clone(), own: Duration::ZERO, total: Duration::ZERO };
                let spent = sums.entry(key(location)).or_insert_with(nothing);
                spent.total += time;
                if depth == 0 {
                    spent.own += time;
                }
            }
        }
        let mut sums: Vec<_> = sums.into_values().collect();
        sums.sort_by_key(|spent| std::cmp::Reverse((spent.own, spent.total)));
        sums
    }

    /// The stacks in the *folded* format, which speedscope, inferno and `flamegraph.pl` read. It counts microseconds.
    pub fn folded(&self) -> String {
        let name = |Location { function, file, line }: &Location| {
            format!("{function} ({file}:{line})").replace([';', '\n'], " ")
        };
        let line = |(stack, time): (&Vec<Location>, &Duration)| {
            let names = if stack.is_empty() {
                vec!["(outside any function)".to_owned()]
            } else {
                stack.iter().map(name).collect()
            };
            format!("{} {}\n", names.join(";"), time.as_micros())
        };
        self.stacks.iter().map(line).collect()
    }

    fn write_table(
        &self,
        f: &mut fmt::Formatter<'_>,
        heading: &str,
        rows: &[Spent],
        name: fn(&Location) -> String,
    ) -> fmt::Result {
        let share = |time: Duration| 100.0 * time.as_secs_f64() / self.total().as_secs_f64();
        write!(f, "\n\n{:>7} {:>10} {:>7}  {heading}", "own", "time", "total")?;
        for Spent { location, own, total } in rows.iter().take(ROWS) {
            let milliseconds = own.as_secs_f64() * 1e3;
            write!(f, "\n{:>6.1}% {milliseconds:>7.0} ms {:>6.1}%  {}", share(*own), share(*total), name(location))?;
        }
        Ok(())
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.total().is_zero() {
            return f.write_str("no samples: the script ran for less than a millisecond");
        }
        write!(f, "{:.0} ms in scripts, over all threads", self.total().as_secs_f64() * 1e3)?;
        self.write_table(f, "function", &self.functions(), |at| format!("{} in {}", at.function, at.file))?;
        self.write_table(f, "line", &self.lines(), |at| format!("{}:{} in {}", at.file, at.line, at.function))
    }
}
