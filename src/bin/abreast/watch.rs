//! `abreast run --watch`. A save stops the run that is under way, and starts another.

use std::path::Path;
use std::time::Duration;

use abreast::{Canceller, Engine, LoadError, WatchedFiles};

use crate::options::Settings;
use crate::{NOT_LOADED, report, run};

const INTERVAL: Duration = Duration::from_millis(100);

pub fn watch(engine: &Engine, file: &Path, settings: &Settings) -> u8 {
    if let Err(cause) = std::fs::metadata(file) {
        report::load_error(&LoadError::Unreadable { path: file.display().to_string(), cause });
        return NOT_LOADED;
    }
    loop {
        let (watched, canceller) = (WatchedFiles::default(), Canceller::default());
        let loaded = watched.compile_file(engine, file);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !watched.is_saved() {
                    std::thread::sleep(INTERVAL);
                }
                canceller.cancel();
            });
            match loaded {
                Ok(program) => {
                    run::run_program(&program, settings.execution.limits().cancelled_by(&canceller), settings)
                }
                Err(error) => report::load_error(&error),
            };
            report::say(format_args!("waiting for {} to change", file.display()));
        });
    }
}
