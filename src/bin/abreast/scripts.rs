//! Finds the scripts that some paths on the command line stand for.

use std::path::{Path, PathBuf};

use abreast::LoadError;
use abreast_tools::folders::is_searched;
use walkdir::{DirEntry, WalkDir};

/// A file stands for itself, whatever its name. A folder stands for the `.ab` files at any depth in it, in order of
/// their names.
pub fn under(paths: &[PathBuf]) -> impl Iterator<Item = Result<PathBuf, LoadError>> {
    paths.iter().flat_map(|path| {
        let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_searched);
        entries.filter_map(move |entry| match entry {
            Ok(entry) if is_script(&entry) => Some(Ok(without_dot(entry.path()))),
            Ok(_) => None,
            Err(error) => {
                let path = error.path().unwrap_or(path).to_owned();
                let cause = error.into_io_error().unwrap_or_else(|| std::io::Error::other("its links form a loop"));
                Some(Err(unreadable(&path, cause)))
            }
        })
    })
}

pub fn unreadable(path: &Path, cause: std::io::Error) -> LoadError {
    LoadError::Unreadable { path: path.display().to_string(), cause }
}

fn is_script(entry: &DirEntry) -> bool {
    let is_wanted = entry.depth() == 0 || entry.path().extension().is_some_and(|extension| extension == "ab");
    is_wanted && entry.path().is_file()
}

fn without_dot(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}
