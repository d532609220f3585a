//! The files of the programs that have been compiled, and how the client's paths relate to their names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use abreast_compiler::ir::marks::Point;
use abreast_compiler::source::{SourceFile, Sources};
use dap::types::Source;

/// The latest version of each.
#[derive(Default)]
pub struct Files(Vec<File>);

struct File {
    source: SourceFile,
    /// Where it lies, if its name or a client's breakpoint has told.
    path: Option<PathBuf>,
    /// The lines on which a statement starts.
    lines: BTreeSet<u32>,
}

/// A file's position in [`Files`], which stays the same when it is compiled again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileNumber(usize);

fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

impl Files {
    pub fn add(&mut self, sources: &Sources, points: &mut dyn Iterator<Item = Point>) {
        let mut lines = vec![BTreeSet::new(); sources.files().len()];
        for point in points {
            lines[point.span.file.0 as usize].insert(point.line);
        }
        for (source, lines) in sources.files().iter().zip(lines) {
            let path = std::path::absolute(&source.name).ok().filter(|path| path.is_file());
            let file = File { source: source.clone(), path, lines };
            match self.named(&source.name) {
                Some(FileNumber(known)) => self.0[known] = file,
                None => self.0.push(file),
            }
        }
    }

    pub fn named(&self, name: &str) -> Option<FileNumber> {
        self.0.iter().position(|file| file.source.name == name).map(FileNumber)
    }

    /// The files that a client means. A host may have compiled text under a name that is only the end of its path.
    pub fn meant_by(&mut self, source: &Source) -> Vec<FileNumber> {
        let mut meant = Vec::new();
        for (number, file) in self.0.iter_mut().enumerate() {
            let is_meant = match (source.path.as_deref().map(Path::new), &file.path) {
                _ if source.source_reference == Some(reference(number)) => true,
                (Some(given), Some(known)) => is_same_file(given, known),
                (Some(given), None) => !file.source.name.is_empty() && given.ends_with(&file.source.name),
                (None, _) => false,
            };
            if is_meant {
                // The client knows its own spelling of the path best.
                file.path = source.path.as_ref().map(PathBuf::from).or(file.path.take());
                meant.push(FileNumber(number));
            }
        }
        meant
    }

    /// The first line from this one on at which a script can stop.
    pub fn line_from(&self, FileNumber(number): FileNumber, line: u32) -> Option<u32> {
        self.0[number].lines.range(line..).next().copied()
    }

    /// How to name a file to the client. One with no path gets a reference, by which the client can ask for its text.
    pub fn describe(&self, FileNumber(number): FileNumber) -> Source {
        let File { source, path, .. } = &self.0[number];
        Source {
            name: Path::new(&source.name).file_name().map(|name| name.to_string_lossy().into_owned()),
            path: path.as_ref().map(|path| path.display().to_string()),
            source_reference: path.is_none().then(|| reference(number)),
            ..Source::default()
        }
    }

    pub fn text(&self, wanted: i64) -> Option<&str> {
        let (_, file) = self.0.iter().enumerate().find(|(number, _)| i64::from(reference(*number)) == wanted)?;
        Some(&file.source.text)
    }
}

/// The protocol keeps 0 for a file with no reference.
fn reference(number: usize) -> i32 {
    number as i32 + 1
}
