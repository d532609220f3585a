//! Which file each import leads to, in terms that stay the same when the import gets another name.

use crate::syntax::ast::{File, Item};

/// For each file, its path from the folder of the main one, as the first imports that lead to it spell that.
pub fn paths_from_main(files: &[File]) -> Vec<String> {
    let mut paths: Vec<Option<Vec<&str>>> = vec![None; files.len()];
    paths[0] = Some(vec![""]);
    // Files are numbered as they are first reached, so each comes after one of its importers.
    for (number, file) in files.iter().enumerate() {
        for item in &file.items {
            if let Item::Import(import) = item
                && let Some(imported) = import.file.map(|file| file.0 as usize)
                && paths[imported].is_none()
            {
                paths[imported] = paths[number].as_deref().map(|importer| beside(importer, &import.path));
            }
        }
    }
    paths.into_iter().map(|steps| steps.unwrap_or_default().join("/")).collect()
}

/// The steps to a `path` that is written in the file at `importer`, without any that only undo each other.
fn beside<'t>(importer: &[&'t str], path: &'t str) -> Vec<&'t str> {
    let folder = importer.split_last().map_or(importer, |(_, folder)| folder);
    let mut steps = if path.starts_with('/') { vec![""] } else { folder.to_vec() };
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|&last| last != "..") => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    steps
}
