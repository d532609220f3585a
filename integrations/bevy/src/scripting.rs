//! A script that the plugin reads from a file itself, for an app with no asset server.

use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use abreast::{Engine, Limits, LoadError, Program, Script, WatchedFiles};
use bevy_ecs::resource::Resource;

use crate::running::{Running, log_findings};

/// How often the files are looked at.
const INTERVAL: Duration = Duration::from_millis(200);

/// The script of [`AbreastPlugin::new`](crate::AbreastPlugin::new). Its top-level statements run without the world.
#[derive(Resource)]
pub struct Scripting {
    engine: Engine,
    path: PathBuf,
    limits: Limits,
    /// It is taken out while the script is being called.
    pub(crate) running: Option<Box<Running>>,
    watched: WatchedFiles,
    looked_at: Instant,
    /// A saved script is compiled while the game goes on.
    compiling: Option<JoinHandle<Result<Program, LoadError>>>,
}

impl Scripting {
    pub(crate) fn new(engine: Engine, path: PathBuf, limits: Limits) -> Self {
        let (watched, looked_at) = (WatchedFiles::default(), Instant::now());
        let mut scripting = Self { engine, path, limits, running: None, watched, looked_at, compiling: None };
        scripting.reload();
        scripting
    }

    /// For calls, globals and snapshots. It is `None` until some version of the file has started.
    pub fn script(&mut self) -> Option<&mut Script> {
        self.running.as_mut().map(|running| &mut running.script)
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
        let outcome = compiled.map_err(Into::into).and_then(|program| self.go_over_to(&program));
        outcome.inspect_err(|error| log::error!("{} was not loaded: {error}", self.path.display())).is_ok()
    }

    fn go_over_to(&mut self, program: &Program) -> Result<(), Box<dyn std::error::Error>> {
        log_findings(program);
        if let Some(running) = &mut self.running {
            running.reload(program, None)?;
        } else {
            let mut running = Running::new(self.path.display().to_string(), program, self.limits.clone());
            running.script.run()?;
            self.running = Some(Box::new(running));
        }
        Ok(())
    }
}
