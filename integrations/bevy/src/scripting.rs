//! The running script. Nothing that goes wrong with it stops the game: that is logged, and the last good version goes on.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use abreast::{Engine, Limits, LoadError, Program, Script, WatchedFiles};
use bevy_ecs::resource::Resource;

/// How often the files are looked at.
const INTERVAL: Duration = Duration::from_millis(200);

#[derive(Resource)]
pub struct Scripting {
    engine: Engine,
    path: PathBuf,
    limits: Limits,
    script: Option<Script>,
    /// The functions that systems have called. A version that lacks one is probably half saved.
    pub(crate) needed: BTreeSet<String>,
    watched: WatchedFiles,
    looked_at: Instant,
    /// A saved script is compiled while the game goes on.
    compiling: Option<JoinHandle<Result<Program, LoadError>>>,
}

impl Scripting {
    pub(crate) fn new(engine: Engine, path: PathBuf, limits: Limits) -> Self {
        let (watched, looked_at) = (WatchedFiles::default(), Instant::now());
        let mut scripting =
            Self { engine, path, limits, script: None, needed: BTreeSet::new(), watched, looked_at, compiling: None };
        scripting.reload();
        scripting
    }

    /// For calls, globals and snapshots. It is `None` until some version of the file has started.
    pub fn script(&mut self) -> Option<&mut Script> {
        self.script.as_mut()
    }

    /// Loads the file now, and tells whether the game has gone over to it.
    pub fn reload(&mut self) -> bool {
        self.compiling = None;
        let compiled = self.compiler()();
        self.adopt(compiled)
    }

    pub(crate) fn reload_if_saved(&mut self) {
        match self.compiling.take_if(|thread| thread.is_finished()).map(JoinHandle::join) {
            Some(Ok(compiled)) => _ = self.adopt(compiled),
            Some(Err(_)) => log::error!("{} was not loaded: compiling it panicked", self.path.display()),
            None => {}
        }
        if self.compiling.is_none() && self.looked_at.elapsed() >= INTERVAL {
            self.looked_at = Instant::now();
            if self.watched.is_saved() {
                self.compiling = Some(std::thread::spawn(self.compiler()));
            }
        }
    }

    fn compiler(&mut self) -> impl FnOnce() -> Result<Program, LoadError> + use<> {
        self.watched = WatchedFiles::default();
        let (engine, watched, path) = (self.engine.clone(), self.watched.clone(), self.path.clone());
        move || watched.compile_file(&engine, path)
    }

    fn adopt(&mut self, compiled: Result<Program, LoadError>) -> bool {
        let outcome = compiled.map_err(|error| error.to_string()).and_then(|program| {
            for finding in program.warnings().iter().chain(&program.refusals()) {
                let (sources, span) = (program.sources(), finding.span);
                log::warn!("{}:{}: {}", sources.file(span.file).name, sources.position(span), finding.message);
            }
            if let Some(missing) = self.needed.iter().find(|name| !program.has_function(name)) {
                return Err(format!("it has no function '{missing}', which a system calls"));
            }
            let losses = match &mut self.script {
                Some(script) => script.reload(&program),
                None => {
                    program.start(self.limits.clone()).map(|script| self.script = Some(script)).map(|()| Vec::new())
                }
            };
            losses.map_err(|error| error.to_string())
        });
        match &outcome {
            Ok(losses) => losses.iter().for_each(|loss| log::warn!("{}: {loss}", self.path.display())),
            Err(error) => log::error!("{} was not loaded: {error}", self.path.display()),
        }
        outcome.is_ok()
    }
}
