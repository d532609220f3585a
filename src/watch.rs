//! Noticing that a script has been saved.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::settle::Stamp;
use crate::{Engine, LoadError, Loaded, Loader, Program};

/// The files that one load has asked for, found or not, each as it was just before. Clones are the same list.
#[derive(Clone, Debug, Default)]
pub struct WatchedFiles(Arc<Mutex<Vec<Watched>>>);

type Watched = (PathBuf, Option<Stamp>);

impl WatchedFiles {
    /// Compiles a file as [`Engine::compile_file`] does, and watches it and its imports.
    pub fn compile_file(&self, engine: &Engine, path: impl AsRef<Path>) -> Result<Program, LoadError> {
        self.add(path.as_ref().to_owned());
        engine.clone().loader(Noting(self.clone(), engine.loader.clone())).compile_file(path)
    }

    /// Whether any of the files has changed since it was read.
    pub fn is_saved(&self) -> bool {
        self.0.lock().iter().any(|(path, known)| Stamp::of(path) != *known)
    }

    /// Whether all the files have been left alone for a moment. Until then, compiling them waits, in case an editor is
    /// still writing one. A game that must not miss a frame asks this too.
    pub fn is_settled(&self) -> bool {
        let is_settled = |stamp: Stamp| stamp.time_to_settle().is_zero() || stamp.is_in_future();
        self.0.lock().iter().all(|(path, _)| Stamp::of(path).is_none_or(is_settled))
    }

    fn add(&self, path: PathBuf) {
        let stamp = Stamp::of(&path);
        self.0.lock().push((path, stamp));
    }
}

struct Noting(WatchedFiles, Arc<dyn Loader + Send + Sync>);

impl Loader for Noting {
    fn load(&self, importer: &str, path: &str) -> Result<Loaded, String> {
        self.0.add(Path::new(importer).with_file_name(path));
        self.1.load(importer, path)
    }
}
