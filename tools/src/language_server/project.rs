//! Projects: the scripts under a folder, and the host's bindings that they are checked against.
//!
//! A file belongs to the nearest folder above it that has an `abreast.json`, which may name a file of bindings:
//!
//! ```json
//! { "bindings": "build/bindings.json" }
//! ```

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use abreast_compiler::interface::Library;
use abreast_compiler::syntax::imported_paths;

use super::{Environment, places};

pub const PROJECT_FILE: &str = "abreast.json";

/// These bound the search of a folder that turns out to be a whole disk.
const MOST_ENTRIES: usize = 50_000;

pub struct Project {
    pub library: Arc<Library>,
    /// The text of the bindings that the library was made with.
    bindings: Option<String>,
    /// Why the project's bindings are not in use, if they are not.
    pub problem: Option<String>,
    /// Each script on the disk, with the files that it imports.
    pub imports: BTreeMap<PathBuf, Vec<PathBuf>>,
}

impl Project {
    /// Reads a folder, and with `is_deep` those inside it. What has not changed is taken over from `earlier`.
    pub fn read(folder: &Path, is_deep: bool, earlier: Option<&Self>, environment: Environment) -> Self {
        let (bindings, mut problem) = match read_bindings(folder, environment) {
            Ok(bindings) => (bindings, None),
            Err(problem) => (None, Some(problem)),
        };
        let library = match earlier {
            Some(earlier) if earlier.bindings == bindings && earlier.problem.is_none() => earlier.library.clone(),
            _ => Arc::new((environment.library)(bindings.as_deref()).unwrap_or_else(|why| {
                problem = Some(format!("the bindings cannot be used: {why}"));
                (environment.library)(None).unwrap_or_else(|_| Library::new(Arc::default()))
            })),
        };
        let read = |path: PathBuf| {
            let imports = imports_of(&path, &(environment.read)(&path).unwrap_or_default());
            (path, imports)
        };
        Self { library, bindings, problem, imports: scripts_in(folder, is_deep).into_iter().map(read).collect() }
    }
}

fn read_bindings(folder: &Path, environment: Environment) -> Result<Option<String>, String> {
    let file = folder.join(PROJECT_FILE);
    if !file.is_file() {
        return Ok(None);
    }
    let read =
        |path: &Path| (environment.read)(path).map_err(|error| format!("cannot read {}: {error}", path.display()));
    let settings: serde_json::Value =
        serde_json::from_str(&read(&file)?).map_err(|error| format!("this is not JSON: {error}"))?;
    match settings.get("bindings") {
        None => Ok(None),
        Some(path) => read(&folder.join(path.as_str().ok_or("'bindings' must be a path, in a string")?)).map(Some),
    }
}

/// The files that a script imports.
pub fn imports_of(script: &Path, text: &str) -> Vec<PathBuf> {
    imported_paths(text).iter().map(|path| places::identity(&script.with_file_name(path))).collect()
}

fn scripts_in(folder: &Path, is_deep: bool) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(folder).max_depth(if is_deep { usize::MAX } else { 1 });
    let entries = walk.into_iter().filter_entry(crate::folders::is_searched).take(MOST_ENTRIES).flatten();
    let is_script = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "ab") && path.is_file();
    entries.map(walkdir::DirEntry::into_path).filter(is_script).map(|path| places::identity(&path)).collect()
}
