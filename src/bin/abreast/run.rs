//! `abreast run`.

use abreast::{Engine, Limits, Pool, Program};

use crate::options::Run;
use crate::{load, repl, report, stats, watch};

pub fn run(options: &Run) -> u8 {
    let mut engine = engine(options);
    let Some(file) = &options.file else { return repl::repl(&engine, limits(options)) };
    engine.run_once();
    if options.watch {
        return watch::watch(&engine, file, options);
    }
    match load(&engine, file) {
        Ok(program) => run_program(&program, limits(options), options),
        Err(error) => report::load_error(&error),
    }
}

fn engine(options: &Run) -> Engine {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = options.threads.map_or_else(cores, |threads| threads.get().into());
    let pool = options.stress.map_or_else(|| Pool::new(threads), |seed| Pool::with_stress(threads, seed));
    let mut engine = crate::new_engine();
    engine.grant_io(options.arguments.clone()).pool(pool).tier(options.tier.into());
    if options.stats {
        engine.keep_stats();
    }
    engine
}

pub fn limits(options: &Run) -> Limits {
    let limits = options.memory_cap.into_iter().fold(Limits::new(), Limits::memory_cap);
    options.timeout.into_iter().fold(limits, Limits::timeout)
}

pub fn run_program(program: &Program, limits: Limits, options: &Run) -> u8 {
    report::diagnostics(program.warnings(), program.sources());
    let mut script = program.instantiate(limits);
    let outcome = script.run().and_then(|()| script.finish());
    let written = report::written(abreast::flush());
    let status = outcome.map_or_else(|error| report::run_error(&error, program.sources()), |()| written);
    if options.stats {
        stats::report(&script.stats(), program.sources());
    }
    if !options.watch {
        // The process is about to end, which frees the script's memory faster than a walk over it would.
        std::mem::forget(script);
    }
    status
}
