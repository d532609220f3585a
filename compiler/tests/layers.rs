//! The order of the compiler's modules. Each may use only those before it, so there are no cycles.

use std::path::{Path, PathBuf};

const ORDER: &[&str] = &[
    "id",
    "stack",
    "workers",
    "options",
    "source",
    "diagnostic",
    "types",
    "arith",
    "syntax",
    "interface",
    "resolve",
    "region",
    "typed",
    "hand_over",
    "index",
    "check",
    "lints",
    "elaborate",
    "ir",
    "lower",
    "loops",
    "effects",
    "optimize",
    "bytecode",
    "vector",
    "program",
    "explain",
];

fn files(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// Each line of code in the crate but for `lib.rs`, with its outermost module and its place.
fn lines() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut lines = Vec::new();
    for file in files(root.clone()).into_iter().filter(|file| *file != root.join("lib.rs")) {
        let inside = file.strip_prefix(&root).unwrap();
        let module = Path::new(inside.iter().next().unwrap()).file_stem().unwrap().to_string_lossy();
        for (number, line) in std::fs::read_to_string(&file).unwrap().lines().enumerate() {
            if !line.trim_start().starts_with("//") {
                lines.push((module.to_string(), format!("{}:{}", inside.display(), number + 1), line.to_owned()));
            }
        }
    }
    lines
}

#[test]
fn each_module_uses_only_those_before_it() {
    let rank = |module: &str| ORDER.iter().position(|&known| known == module);
    let mut wrong = Vec::new();
    for (module, place, line) in lines() {
        let own = rank(&module).unwrap_or_else(|| panic!("'{module}' has no place in the order"));
        for path in line.split("crate::").skip(1) {
            let used = path.split(|next: char| next != '_' && !next.is_alphanumeric()).next().unwrap();
            if rank(used).is_none_or(|used| used > own) {
                wrong.push(format!("{place} uses '{used}'"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_diagnostic_says_its_code() {
    let is_wrong = |line: &str| line.contains("Diagnostic::error(") || line.contains("Diagnostic::warning(");
    let wrong: Vec<_> = lines().into_iter().filter(|(_, _, line)| is_wrong(line)).map(|(_, place, _)| place).collect();
    assert!(wrong.is_empty(), "use Code::error or Code::warning at {wrong:?}");
}
