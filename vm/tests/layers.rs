//! The crate's modules are layers, and each may use only those below it.

use std::fs;
use std::path::{Path, PathBuf};

/// The lowest comes first.
const LAYERS: [&str; 8] = ["memory", "value", "control", "execute", "region", "host", "state", "script"];

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Each file under a path, with its code less the comments.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.is_dir() {
        return entries(path).flat_map(|inner| sources(&inner)).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    vec![(path.to_owned(), code.join("\n"))]
}

/// The name that follows each occurrence of a prefix. It is empty if a brace follows.
fn names_after<'c>(code: &'c str, prefix: &str) -> Vec<&'c str> {
    let name = |rest: &'c str| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    code.split(prefix).skip(1).map(name).collect()
}

#[test]
fn every_module_is_a_layer() {
    for path in entries(&source_folder()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(name == "lib" || LAYERS.contains(&name), "{name} has no place among the layers");
    }
}

#[test]
fn no_layer_uses_one_above_it() {
    for (height, layer) in LAYERS.iter().enumerate() {
        let folder = source_folder().join(layer);
        for (path, code) in sources(&folder) {
            for used in names_after(&code, "crate::") {
                assert!(LAYERS[..=height].contains(&used), "{} uses crate::{used}", path.display());
            }
            let depth = path.strip_prefix(&folder).unwrap().iter().count() - usize::from(path.ends_with("mod.rs"));
            assert!(!code.contains(&"super::".repeat(depth + 1)), "{} leaves its layer by `super`", path.display());
        }
    }
}

#[test]
fn no_layer_adds_methods_to_the_machine() {
    for layer in LAYERS.iter().filter(|&&layer| layer != "execute") {
        for (path, code) in sources(&source_folder().join(layer)) {
            for line in code.lines().filter(|line| line.starts_with("impl")) {
                let extends = [" Machine<", " Executable {"].iter().any(|name| line.contains(name));
                assert!(!extends, "{} has `{line}`", path.display());
            }
        }
    }
}
