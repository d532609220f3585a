//! `abreast run`, `abreast FILE` and `abreast -e`.

use std::mem::ManuallyDrop;
use std::path::Path;

use abreast::{Engine, Limits, LoadError, Program, SourceFile};

use crate::entry::compile_as_statements;
use crate::options::Settings;
use crate::{RUN_FAILED, load, repl, report, stats, watch};

/// What messages call the code after `-e`.
const CODE: &str = "<code>";

pub fn run(file: Option<&Path>, arguments: Vec<String>, settings: &Settings) -> u8 {
    let mut engine = engine(arguments, settings);
    let Some(file) = file else {
        return repl::repl(&engine, settings.execution.limits()).max(report_profile(settings));
    };
    engine.run_once();
    if settings.watch {
        return watch::watch(&engine, file, settings);
    }
    run_to_the_end(load(&engine, file), engine, settings)
}

/// Takes the code as the REPL would: the last `;` may be left out, and an expression shows its value.
pub fn run_code(code: &str, arguments: Vec<String>, settings: &Settings) -> u8 {
    let mut engine = engine(arguments, settings);
    engine.run_once();
    let code = SourceFile::new(CODE, code).text;
    let compiled = compile_as_statements(&code, engine.classify(CODE, "", &code), |text| engine.compile(CODE, &text));
    run_to_the_end(compiled, engine, settings)
}

/// The process ends after this, which frees the program and the engine faster than dropping them would.
fn run_to_the_end(compiled: Result<Program, LoadError>, engine: Engine, settings: &Settings) -> u8 {
    std::mem::forget(engine);
    match compiled {
        Ok(program) => run_program(&ManuallyDrop::new(program), settings.execution.limits(), settings),
        Err(error) => report::load_error(&error),
    }
}

fn engine(arguments: Vec<String>, settings: &Settings) -> Engine {
    let mut engine = settings.execution.engine(arguments);
    if settings.stats {
        engine.keep_stats();
    }
    if settings.profile.is_some() {
        engine.profiler(&settings.profiler);
    }
    engine
}

pub fn run_program(program: &Program, limits: Limits, settings: &Settings) -> u8 {
    report::diagnostics(program.warnings(), program.sources());
    let mut script = program.instantiate(limits);
    let outcome = script.run().and_then(|()| script.finish());
    let written = report::written(abreast::flush());
    let status = match outcome.map_or_else(|error| report::run_error(&error, program.sources()), |()| 0) {
        0 => written,
        failed => failed,
    };
    if settings.stats {
        stats::report(&script.stats(), program.sources());
    }
    let status = status.max(report_profile(settings));
    if !settings.watch {
        // The process is about to end, which frees the script's memory faster than a walk over it would.
        std::mem::forget(script);
    }
    status
}

/// Gives the exit status.
fn report_profile(settings: &Settings) -> u8 {
    let Some(file) = &settings.profile else { return 0 };
    let profile = settings.profiler.take();
    report::say(&profile);
    if let Err(error) = std::fs::write(file, profile.folded()) {
        report::say(format_args!("error: cannot write {}: {error}", file.display()));
        return RUN_FAILED;
    }
    report::say(format_args!("\nwrote {} for a flame graph", file.display()));
    0
}
