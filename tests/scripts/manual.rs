//! The examples in the README and the manual.

use std::path::Path;

use crate::{check, files};

fn blocks<'p>(page: &'p str, language: &str) -> Vec<&'p str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn pages() -> Vec<(String, String)> {
    let paths = files("docs", "md").into_iter().chain(files(".", "md"));
    paths
        .map(|path| (path.file_stem().unwrap().to_string_lossy().into_owned(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn every_script_prints_what_it_shows() {
    let (folder, mut scripts) = (tempfile::tempdir().unwrap(), Vec::new());
    for (name, page) in pages() {
        for (number, text) in blocks(&page, "abreast").into_iter().enumerate() {
            scripts.push(folder.path().join(format!("{name}_{number}.ab")));
            std::fs::write(&scripts[scripts.len() - 1], text).unwrap();
        }
    }
    check(&scripts, &["--threads 1".to_owned(), "--threads 3 --stress 1".to_owned()]);
}

/// The part of a link that leads to each heading of a page.
fn anchors(page: &str) -> Vec<String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_dropped = |character: char| !character.is_alphanumeric() && !"-_".contains(character);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").replace(is_dropped, "")).collect()
}

#[test]
fn every_link_leads_to_a_file_or_a_heading() {
    for (name, page) in pages() {
        let folder =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(if name.chars().all(char::is_uppercase) { "." } else { "docs" });
        let prose: String = page.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            assert!(folder.join(file).exists(), "{name} links to {link}");
            if !anchor.is_empty() {
                let target =
                    if file.is_empty() { page.clone() } else { std::fs::read_to_string(folder.join(file)).unwrap() };
                assert!(anchors(&target).iter().any(|known| known == anchor), "{name} links to {link}");
            }
        }
    }
}

#[test]
fn the_readme_shows_the_embedding_example() {
    let shown = blocks(include_str!("../../README.md"), "rust");
    assert!(include_str!("../../examples/embed.rs").ends_with(shown[0]));
}
