//! The programs under `workloads/GROUP/`. Each is written as `NAME.ab` and `NAME.rs`, and perhaps as `NAME.lua`.
//! All of them print the checksum that ends the script.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/workloads");

#[derive(Clone)]
pub struct Workload {
    pub group: String,
    pub name: String,
}

impl Workload {
    /// Every workload, by group and then by name.
    pub fn all() -> Result<Vec<Self>> {
        let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut workloads = Vec::new();
        for group in sorted_entries(Path::new(FOLDER))?.iter().filter(|path| path.is_dir()) {
            for script in sorted_entries(group)?.iter().filter(|path| path.extension() == Some("ab".as_ref())) {
                workloads.push(Self { group: stem(group), name: stem(script) });
            }
        }
        Ok(workloads)
    }

    pub fn title(&self) -> String {
        format!("{}/{}", self.group, self.name)
    }

    pub fn has_lua_twin(&self) -> bool {
        self.source("lua").is_file()
    }

    /// Such a workload times only its calls of the library.
    pub fn is_library(&self) -> bool {
        self.group == "library"
    }

    /// Whether `word` names this workload or its group.
    pub fn matches(&self, word: &str) -> bool {
        word == self.group || word == self.title()
    }

    pub fn source(&self, extension: &str) -> PathBuf {
        Path::new(FOLDER).join(&self.group).join(&self.name).with_extension(extension)
    }

    pub fn checksum(&self) -> Result<String> {
        let script = fs::read_to_string(self.source("ab"))?;
        let checksum = script.trim_end().lines().last().and_then(|line| line.strip_prefix("//> "));
        Ok(checksum.ok_or_else(|| format!("{} does not end with `//> CHECKSUM`", self.title()))?.to_owned())
    }
}

fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_workload_has_a_checksum_and_a_rust_twin() {
        let baselines = include_str!("../workloads/Cargo.toml");
        for workload in Workload::all().unwrap() {
            workload.checksum().unwrap();
            assert!(workload.source("rs").is_file(), "{}", workload.title());
            assert!(baselines.contains(&format!("{}.rs", workload.title())), "{}", workload.title());
        }
    }
}
