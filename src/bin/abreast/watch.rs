//! `abreast run --watch`. A save stops the run that is under way, and starts another.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use abreast::{Canceller, Engine, Files, LoadError, Loaded, Loader};

use crate::options::Run;
use crate::{NOT_LOADED, report, run};

const INTERVAL: Duration = Duration::from_millis(100);

/// A file's time and length, if it is there.
type Stamp = Option<(SystemTime, u64)>;

/// The files that a load has asked for, found or not, each as it was just before.
#[derive(Clone, Default)]
struct Watched(Arc<Mutex<Vec<(PathBuf, Stamp)>>>);

fn stamp(path: &Path) -> Stamp {
    let found = std::fs::metadata(path).ok()?;
    Some((found.modified().ok()?, found.len()))
}

impl Watched {
    fn add(&self, path: PathBuf) {
        let stamp = stamp(&path);
        self.0.lock().into_iter().for_each(|mut files| files.push((path.clone(), stamp)));
    }

    fn wait_for_change(&self) {
        while self.0.lock().is_ok_and(|files| files.iter().all(|(path, known)| stamp(path) == *known)) {
            std::thread::sleep(INTERVAL);
        }
        // An editor may save in several steps.
        std::thread::sleep(INTERVAL);
    }
}

impl Loader for Watched {
    fn load(&self, importer: &str, path: &str) -> Result<Loaded, String> {
        self.add(Path::new(importer).with_file_name(path));
        Files.load(importer, path)
    }
}

pub fn watch(engine: &Engine, file: &Path, options: &Run) -> u8 {
    if let Err(cause) = std::fs::metadata(file) {
        report::load_error(&LoadError::Unreadable { path: file.display().to_string(), cause });
        return NOT_LOADED;
    }
    loop {
        let (watched, canceller) = (Watched::default(), Canceller::default());
        watched.add(file.to_owned());
        let loaded = engine.clone().loader(watched.clone()).compile_file(file);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                watched.wait_for_change();
                canceller.cancel();
            });
            match loaded {
                Ok(program) => run::run_program(&program, run::limits(options).cancelled_by(&canceller), options),
                Err(error) => report::load_error(&error),
            };
            report::say(format_args!("waiting for {} to change", file.display()));
        });
    }
}
