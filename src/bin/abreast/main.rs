//! The `abreast` command. It uses only the public API.

mod check;
mod completion;
mod conversation;
mod debug;
mod entry;
mod format;
mod interrupt;
mod language_server;
mod options;
mod repl;
mod report;
mod run;
mod scripts;
mod stats;
mod test;
mod watch;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use abreast::{Engine, Files, LoadError, Program, Tier, Vectors};

use self::options::{Command, CommandLine, Run, Subject};

// With the unwinder linked in, the command has one shared library fewer to load each time it starts.
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

/// The exit statuses besides 0.
const RUN_FAILED: u8 = 1;
const NOT_LOADED: u8 = 2;

/// What messages call a script that comes from standard input.
const STDIN: &str = "<stdin>";

fn main() -> ExitCode {
    let CommandLine { command, code, words, settings } = CommandLine::read();
    let Some(command) = command else {
        return ExitCode::from(match (code, words.split_first()) {
            (Some(code), _) => run::run_code(&code, options::script_arguments(&words), &settings),
            (None, Some((file, rest))) => run::run(Some(Path::new(file)), options::script_arguments(rest), &settings),
            (None, None) => run::run(None, Vec::new(), &settings),
        });
    };
    ExitCode::from(match command {
        Command::Run(Run { file, arguments, settings }) => run::run(file.as_deref(), arguments, &settings),
        Command::Check(options) => check::check(&options),
        Command::Debug => debug::debug(),
        Command::Fmt(options) => format::format(&options),
        Command::Test(options) => test::test(&options),
        Command::Lsp { .. } => language_server::run(),
        Command::Explain(subject) => show(&subject, Tier::Auto, Program::explain),
        Command::Disasm { subject, ir: true } => show(&subject, Tier::Auto, Program::dump_ir),
        // The gates that other tiers put before loops would only be in the way.
        Command::Disasm { subject, ir: false } => show(&subject, Tier::Interpreter, Program::disassemble),
    })
}

/// An engine whose vectors are no wider than `ABREAST_VECTORS` says.
fn new_engine() -> Engine {
    let mut engine = Engine::new();
    if let Some(name) = std::env::var_os("ABREAST_VECTORS").filter(|name| !name.is_empty()) {
        let Some(vectors) = name.to_str().and_then(Vectors::up_to) else {
            report::say(format_args!("error: ABREAST_VECTORS is {name:?}, and must be baseline, avx2 or avx512"));
            std::process::exit(NOT_LOADED.into());
        };
        engine.vectors(vectors);
    }
    engine
}

fn show(subject: &Subject, tier: Tier, describe: fn(&Program) -> String) -> u8 {
    let Some(mut engine) = check::engine(subject.bindings.as_deref()) else { return NOT_LOADED };
    match load(engine.tier(tier), &subject.file) {
        Ok(program) => write_out(&describe(&program)),
        Err(error) => report::load_error(&error),
    }
}

/// Compiles a file, or for `-`, standard input.
fn load(engine: &Engine, file: &Path) -> Result<Program, LoadError> {
    if file == Path::new("-") { engine.compile(STDIN, &read_stdin()?) } else { engine.compile_file(file) }
}

fn read_stdin() -> Result<String, LoadError> {
    let unreadable = |cause| LoadError::Unreadable { path: "standard input".to_owned(), cause };
    Files::decode(std::io::stdin()).map_err(unreadable)
}

fn write_out(text: &str) -> u8 {
    report::written(std::io::stdout().write_all(text.as_bytes()))
}
