//! Noticing that a script has been saved.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::{Engine, LoadError, Loaded, Loader, Program};

/// A file's time and length, if it is there.
type Stamp = Option<(SystemTime, u64)>;

/// The files that one load has asked for, found or not, each as it was just before. Clones are the same list.
#[derive(Clone, Debug, Default)]
pub struct WatchedFiles(Arc<Mutex<Vec<(PathBuf, Stamp)>>>);

fn stamp(path: &Path) -> Stamp {
    let found = std::fs::metadata(path).ok()?;
    Some((found.modified().ok()?, found.len()))
}

impl WatchedFiles {
    /// Compiles a file as [`Engine::compile_file`] does, and watches it and its imports.
    pub fn compile_file(&self, engine: &Engine, path: impl AsRef<Path>) -> Result<Program, LoadError> {
        self.add(path.as_ref().to_owned());
        engine.clone().loader(Noting(self.clone(), engine.loader.clone())).compile_file(path)
    }

    /// Whether any of the files has changed since it was read.
    pub fn is_saved(&self) -> bool {
        self.0.lock().iter().any(|(path, known)| stamp(path) != *known)
    }

    fn add(&self, path: PathBuf) {
        let stamp = stamp(&path);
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
