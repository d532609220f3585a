//! Times Abreast beside its peers, and prints the results as Markdown.
//!
//! Every time is that of a whole process, but for the group `library`. Contenders take turns, so that a busy spell on the
//! machine falls on all of them, and the fastest run counts, since noise only ever adds.

#![expect(clippy::disallowed_methods, reason = "timings need not be the same on every machine")]

mod compare;
mod compile;
mod contender;
mod csv;
mod editing;
mod plan;
mod programs;
mod startup;
mod table;
mod trial;
mod workload;

use std::num::NonZero;
use std::process::ExitCode;

use clap::Parser;

use crate::plan::Plan;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const WORDS: &str = "\
Words, in any order, separated by spaces or commas:
  workloads   a group such as `parallel`, or one workload such as `parallel/heat` [default: every group]
  contenders  interpreter, lanes, native, auto (Abreast's tiers); rust, luau, luau-native, luajit, luajit-off, lua
              A suffix sets the threads, as in `auto:1`. [default: interpreter auto rust luau luajit]
  reports     startup (a one-line script beside Lua), compile (`abreast check` on two sizes of program),
              editing (the language server beside `abreast check`), csv (a summary of 200 MB beside mawk)

LuaJIT and Lua 5.4 come from PATH, and the rest is built on first use. A peer that is missing is skipped, and so is
Lua for workloads with no twin in it. PEER_CPU sets the Rust baselines' target-cpu [default: native]. ABREAST names a
build of the command to time in place of this workspace's.";

/// Times workloads side by side, and prints the first contender's time over each other's.
#[derive(Parser)]
#[command(after_help = WORDS)]
struct Arguments {
    /// Workloads, contenders and reports
    #[arg(value_delimiter = ',')]
    words: Vec<String>,
    /// How many runs to take the fastest of [default: 3 for workloads and csv, 200 for startup, 20 for compile and editing]
    #[arg(long, value_name = "N")]
    runs: Option<NonZero<usize>>,
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<()> {
    let plan = Plan::from_words(&arguments.words)?;
    let runs_or = |default| arguments.runs.map_or(default, NonZero::get);
    if !plan.workloads.is_empty() {
        compare::report(&plan.workloads, &plan.contenders, runs_or(3))?;
    }
    if plan.startup {
        startup::report(runs_or(200))?;
    }
    if plan.compile {
        compile::report(runs_or(20))?;
    }
    if plan.editing {
        editing::report(runs_or(20))?;
    }
    if plan.csv {
        csv::report(runs_or(3))?;
    }
    Ok(())
}
