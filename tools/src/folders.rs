//! Which parts of a folder the tools look into.

use walkdir::DirEntry;

const SKIPPED_FOLDERS: [&str; 2] = ["target", "node_modules"];

/// Hidden entries are not, nor the folders of build products and of other people's packages, unless a walk starts there.
pub fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || SKIPPED_FOLDERS.contains(&&*name))
}
