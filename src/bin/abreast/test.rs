//! `abreast test`. Each test has a script of its own, whose top-level statements run first.

use std::path::Path;

use abreast::{Engine, Error, ErrorKind, FileId, Files, Limits, LoadError, Program};

use crate::options::Test;
use crate::{NOT_LOADED, RUN_FAILED, report, scripts, write_out};

const PREFIX: &str = "test_";

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    files_not_loaded: usize,
}

pub fn test(options: &Test) -> u8 {
    let mut engine = options.execution.engine(Vec::new());
    engine.for_tests();
    let mut tally = Tally::default();
    for file in scripts::under(&options.paths) {
        if let Err(error) = file.and_then(|file| test_file(&engine, &file, options, &mut tally)) {
            report::load_error(&error);
            tally.files_not_loaded += 1;
        }
    }
    summarize(&tally)
}

fn test_file(engine: &Engine, file: &Path, options: &Test, tally: &mut Tally) -> Result<(), LoadError> {
    // A file with no tests may be a part of a program that does not load by itself.
    let text = std::fs::File::open(file).and_then(Files::decode).map_err(|cause| scripts::unreadable(file, cause))?;
    if !may_declare_test(&text) {
        return Ok(());
    }
    let program = engine.compile_file(file)?;
    report::diagnostics(program.warnings(), program.sources());
    let filter = options.filter.as_deref().unwrap_or_default();
    for name in tests_of(&program).filter(|name| name.contains(filter)) {
        let outcome = run_test(&program, name, options.execution.limits());
        let verdict = if outcome.is_ok() { "ok  " } else { "FAIL" };
        write_out(&format!("{verdict} {}: {name}\n", file.display()));
        match outcome {
            Ok(()) => tally.passed += 1,
            Err(error) => {
                explain(&error, name, &program);
                tally.failed += 1;
            }
        }
    }
    Ok(())
}

fn may_declare_test(text: &str) -> bool {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').any(|word| word.starts_with(PREFIX))
}

/// Those of the main file. An imported file's tests run when that is the main one.
fn tests_of(program: &Program) -> impl Iterator<Item = &str> {
    let is_test = |name: &str| name.rsplit("::").next().is_some_and(|own| own.starts_with(PREFIX));
    let own = program.functions().into_iter().filter(|(_, span)| span.file == FileId(0));
    own.map(|(name, _)| name).filter(move |name| is_test(name))
}

fn run_test(program: &Program, name: &str, limits: Limits) -> Result<(), Error> {
    let mut script = program.start(limits)?;
    script.function::<(), ()>(name)?.call(&mut script, ())?;
    script.finish()
}

fn explain(error: &Error, name: &str, program: &Program) {
    match error.kind {
        ErrorKind::Usage => {
            report::say(format_args!("error: a test takes no arguments and returns nothing, as in 'void {name}()'"));
        }
        ErrorKind::Exit(_) => report::say(format_args!("error: {error}")),
        _ => _ = report::run_error(error, program.sources()),
    }
}

/// Gives the exit status.
fn summarize(&Tally { passed, failed, files_not_loaded }: &Tally) -> u8 {
    if passed + failed + files_not_loaded == 0 {
        report::say("error: found no tests\n  help: a test is a function such as 'void test_sum() { ... }'");
        return NOT_LOADED;
    }
    let (unloaded, status) = match files_not_loaded {
        0 => (String::new(), if failed > 0 { RUN_FAILED } else { 0 }),
        1 => (", 1 file did not load".to_owned(), NOT_LOADED),
        files => (format!(", {files} files did not load"), NOT_LOADED),
    };
    status.max(write_out(&format!("{passed} passed, {failed} failed{unloaded}\n")))
}
