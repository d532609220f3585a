//! Folders, and what is in them. Paths come sorted by their bytes, whatever order the system has them in.

use std::fs::FileType;
use std::path::{Path, PathBuf};

use abreast_vm::host::{Bindings, Call, Fallible, Strings};

use crate::io::cannot;

/// What one path takes beyond its bytes, both here and in the script.
const PATH_OVERHEAD: u64 = 64;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .serial_function("io::exists", |path: &str| Path::new(path).exists())
        .serial_function("io::is_folder", |path: &str| Path::new(path).is_dir())
        .serial_function("io::file_size", file_size)
        .serial_function("io::make_folder", |path: &str| {
            std::fs::create_dir_all(path).map_err(|error| cannot("make the folder", path, error))
        })
        .serial_function("io::list", list)
        .serial_function("io::walk", walk);
}

fn file_size(path: &str) -> Fallible<i64> {
    let found = std::fs::metadata(path).map_err(|error| cannot("measure", path, error))?;
    if found.is_file() { Ok(found.len().try_into()?) } else { Err(cannot("measure", path, "it is no regular file")) }
}

fn list(call: &Call<'_>, folder: &str) -> Fallible<Strings> {
    let mut paths = Vec::new();
    Search { call, bytes: 0 }.visit(Path::new(folder), |path, _| paths.push(path))?;
    Ok(sorted(paths))
}

fn walk(call: &Call<'_>, folder: &str) -> Fallible<Strings> {
    let (mut search, mut folders, mut files) = (Search { call, bytes: 0 }, vec![PathBuf::from(folder)], Vec::new());
    while let Some(folder) = folders.pop() {
        // A link is neither of these.
        search.visit(&folder, |path, kind| {
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() {
                files.push(path);
            }
        })?;
    }
    Ok(sorted(files))
}

/// Reads folders for as long as the script's limits allow.
struct Search<'c> {
    call: &'c Call<'c>,
    /// What the paths so far take.
    bytes: u64,
}

impl Search<'_> {
    fn visit(&mut self, folder: &Path, mut take: impl FnMut(PathBuf, FileType)) -> Fallible {
        let unreadable = |error| cannot("list", &folder.to_string_lossy(), error);
        for entry in std::fs::read_dir(folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let path = entry.path();
            self.bytes += path.as_os_str().len() as u64 + PATH_OVERHEAD;
            self.call.poll()?;
            self.call.expect_bytes(self.bytes)?;
            take(path, entry.file_type().map_err(unreadable)?);
        }
        Ok(())
    }
}

fn sorted(mut paths: Vec<PathBuf>) -> Strings {
    paths.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    let mut strings = Strings::default();
    for path in paths {
        strings.push(path.as_os_str().as_encoded_bytes());
    }
    strings
}
