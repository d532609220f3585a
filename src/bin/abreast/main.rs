//! The `abreast` command. It uses only the public API.

mod check;
mod conversation;
mod options;
mod repl;
mod report;
mod run;
mod stats;
mod watch;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use abreast::{Engine, LoadError, Program};
use clap::Parser;

use self::options::{Command, CommandLine, Subject};

/// The exit statuses besides 0.
const RUN_FAILED: u8 = 1;
const NOT_LOADED: u8 = 2;

/// What messages call a script that comes from standard input.
const STDIN: &str = "<stdin>";

fn main() -> ExitCode {
    let CommandLine { command, run } = CommandLine::parse();
    ExitCode::from(match command.unwrap_or(Command::Run(run)) {
        Command::Run(options) => run::run(&options),
        Command::Check(options) => check::check(&options),
        Command::Explain(subject) => show(&subject, Program::explain),
        Command::Disasm { subject, ir } => show(&subject, if ir { Program::dump_ir } else { Program::disassemble }),
    })
}

fn show(subject: &Subject, describe: fn(&Program) -> String) -> u8 {
    let Some(engine) = check::engine(subject.bindings.as_deref()) else { return NOT_LOADED };
    match load(&engine, &subject.file) {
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
    std::io::read_to_string(std::io::stdin()).map_err(unreadable)
}

fn write_out(text: &str) -> u8 {
    report::written(std::io::stdout().write_all(text.as_bytes()))
}
