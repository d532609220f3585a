//! The command line, as data.

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use abreast::{Engine, Limits, Pool, Profiler};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

/// Runs Abreast scripts, whose loops use every core and give the same bytes at every thread count
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Run this code, and not a file. If it is an expression, show its value
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true, conflicts_with = "watch")]
    pub code: Option<String>,
    /// The script, and then what io::args() gives. With none, a REPL starts
    #[arg(id = "file", value_name = "FILE [ARGS]", trailing_var_arg = true)]
    pub words: Vec<OsString>,
    #[command(flatten)]
    pub settings: Settings,
}

impl CommandLine {
    pub fn read() -> Self {
        let words: Vec<_> = std::env::args_os().collect();
        Self::of_plain_run(&words).unwrap_or_else(|| Self::of_any(words))
    }

    /// `abreast run FILE` and `abreast FILE.ab`. They need no parser, and building one takes a tenth of a short run.
    fn of_plain_run(words: &[OsString]) -> Option<Self> {
        let file = match words {
            [_, command, file] if command == "run" => file,
            [_, file] if file.as_encoded_bytes().ends_with(b".ab") => file,
            _ => return None,
        };
        if matches!(file.as_encoded_bytes(), [] | [b'-', ..]) {
            return None;
        }
        Some(Self { command: None, code: None, words: vec![file.clone()], settings: Settings::default() })
    }

    /// `abreast -` is short for `abreast run -`, so options may follow it.
    fn of_any(mut words: Vec<OsString>) -> Self {
        let line = Self::parse_from(&words);
        if line.code.is_some() || line.words.first().is_none_or(|file| file != "-") {
            return line;
        }
        words.insert(1, "run".into());
        Self::parse_from(words)
    }
}

/// What `io::args` gives for the words after a script. They may start with a `--`, as they must after `abreast run`.
pub fn script_arguments(words: &[OsString]) -> Vec<String> {
    let words = if words.first().is_some_and(|first| first == "--") { &words[1..] } else { words };
    let text = |word: &OsString| match word.to_str() {
        Some(text) => text.to_owned(),
        None => {
            CommandLine::command().error(ErrorKind::InvalidUtf8, format!("the argument {word:?} is not UTF-8")).exit()
        }
    };
    words.iter().map(text).collect()
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a script
    Run(Run),
    /// Report every load error, warning and refused loop, without running
    Check(Check),
    /// Format scripts in place
    Fmt(Fmt),
    /// Run the functions named test_*, each from a fresh state
    Test(Test),
    /// Serve an editor's debugger, by the Debug Adapter Protocol on standard input and output
    Debug,
    /// Serve an editor over the Language Server Protocol, on the standard streams
    Lsp {
        /// Some editors always say this, and it changes nothing
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Show whether each loop runs on vector lanes, and what each parallel loop reads and writes
    Explain(Subject),
    /// Show the bytecode beside its source lines
    Disasm {
        #[command(flatten)]
        subject: Subject,
        /// Show the optimized IR instead
        #[arg(long)]
        ir: bool,
    },
}

#[derive(Args)]
pub struct Run {
    /// The script, or - for standard input. With none, a REPL starts
    pub file: Option<PathBuf>,
    /// What io::args() gives
    #[arg(last = true)]
    pub arguments: Vec<String>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args, Default)]
pub struct Settings {
    #[command(flatten)]
    pub execution: Execution,
    /// Afterwards, report on each parallel loop and on the lines that copied the most
    #[arg(long)]
    pub stats: bool,
    /// Afterwards, show the time by function and line, and write it to a file for a flame graph
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = "profile.folded")]
    pub profile: Option<PathBuf>,
    /// Run again whenever the script or an import is saved
    #[arg(long, requires = "file")]
    pub watch: bool,
    /// It serves every run, if there is to be a profile.
    #[arg(skip)]
    pub profiler: Profiler,
}

/// How scripts run, and what they may spend.
#[derive(Args, Default)]
pub struct Execution {
    /// Workers, the calling thread included [default: every core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroU16>,
    /// Which code runs the script. All give the same results
    #[arg(long, value_enum, default_value_t)]
    pub tier: Tier,
    /// Split every loop into the smallest tasks, and run them in a seeded random order
    #[arg(long, value_name = "SEED")]
    pub stress: Option<u64>,
    /// The most memory that the script may take, such as 64M
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory_cap: Option<u64>,
    /// The longest that the script may run, such as 0.5
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// The most steps that the script may take. It stops at the same point on every machine
    #[arg(long, value_name = "COUNT")]
    pub steps: Option<u64>,
}

impl Execution {
    /// An engine whose scripts may use files, and get these `arguments` from `io::args`.
    pub fn engine(&self, arguments: Vec<String>) -> Engine {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.threads.map_or_else(cores, |threads| threads.get().into());
        let pool = self.stress.map_or_else(|| Pool::new(threads), |seed| Pool::with_stress(threads, seed));
        let mut engine = crate::new_engine();
        engine.grant_io(arguments).pool(pool).tier(self.tier.into());
        if self.steps.is_some() {
            engine.count_steps();
        }
        engine
    }

    pub fn limits(&self) -> Limits {
        let mut limits = Limits::new();
        if let Some(bytes) = self.memory_cap {
            limits = limits.memory_cap(bytes);
        }
        if let Some(steps) = self.steps {
            limits = limits.steps(steps);
        }
        if let Some(timeout) = self.timeout {
            limits = limits.timeout(timeout);
        }
        limits
    }
}

#[derive(Args)]
pub struct Fmt {
    /// Scripts, and folders to search for them. With -, standard input goes to standard output
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Change nothing, but list the files that are not formatted, and fail if there are any
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Test {
    /// Scripts, and folders to search for them
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Run only the tests whose names contain this
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    #[command(flatten)]
    pub execution: Execution,
}

#[derive(Args)]
pub struct Check {
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// A host's bindings, as Engine::export_bindings gives them
    #[arg(long, value_name = "FILE")]
    pub bindings: Option<PathBuf>,
}

#[derive(Args)]
pub struct Subject {
    pub file: PathBuf,
    /// A host's bindings, as Engine::export_bindings gives them
    #[arg(long, value_name = "FILE")]
    pub bindings: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    /// One array of findings, on standard output
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Tier {
    /// Whatever is fastest
    #[default]
    Auto,
    /// Scalar bytecode only
    Interpreter,
    /// Bytecode, with vector lanes for every body that can use them
    Lanes,
    /// Machine code at once, and no lanes
    Native,
}

impl From<Tier> for abreast::Tier {
    fn from(tier: Tier) -> Self {
        match tier {
            Tier::Auto => Self::Auto,
            Tier::Interpreter => Self::Interpreter,
            Tier::Lanes => Self::Lanes,
            Tier::Native => Self::Native,
        }
    }
}

fn size(text: &str) -> Result<u64, &'static str> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = unit.to_uppercase();
    let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == unit.trim_end_matches('B'));
    let bytes = digits.parse::<u64>().ok().zip(power).and_then(|(count, power)| count.checked_mul(1 << (10 * power)));
    bytes.ok_or("write a whole number of bytes, or one followed by K, M or G")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("write a number of seconds, such as 0.5")
}
