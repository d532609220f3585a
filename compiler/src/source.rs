//! Source files, spans into them, and the loader that serves imports.

use std::sync::{Arc, OnceLock};

/// A script's position in its program's [`Sources`], or a file of the library's, which has one id in every program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

impl FileId {
    const FIRST_OF_LIBRARY: u32 = 1 << 30;

    pub(crate) fn of_library(number: usize) -> Self {
        Self(Self::FIRST_OF_LIBRARY + number as u32)
    }

    pub fn is_library(self) -> bool {
        self.0 >= Self::FIRST_OF_LIBRARY
    }
}

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.start), ..self }
    }

    /// Whether all of `inner` lies in this span.
    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column, both counted from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// One file's name and text. The text has no byte order mark, and its lines end in LF.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// Library code is left out of messages: a fault in it is reported at the script's call.
    pub is_library: bool,
    line_starts: Vec<u32>,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
        Self::verbatim(name.into(), text, false)
    }

    fn verbatim(name: String, text: String, is_library: bool) -> Self {
        let after_newlines = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(after_newlines).collect();
        Self { name, text, is_library, line_starts }
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = self.text.get(self.line_starts[line - 1] as usize..offset as usize).unwrap_or("");
        Position { line: line as u32, column: before.chars().count() as u32 + 1 }
    }

    /// The byte at which a line starts, if the file has that line.
    pub fn line_start(&self, line: u32) -> Option<u32> {
        self.line_starts.get((line as usize).checked_sub(1)?).copied()
    }

    /// The text of a line, without its end.
    pub fn line(&self, line: u32) -> &str {
        let rest = &self.text[self.line_starts[line as usize - 1] as usize..];
        rest.split('\n').next().unwrap_or(rest)
    }
}

/// A file of the library. Its lines are counted only if something asks for a position in it.
#[derive(Debug)]
pub(crate) struct LibraryFile {
    pub name: &'static str,
    pub text: &'static str,
    pub counted: OnceLock<SourceFile>,
}

/// What an imported file declares, and under which names.
#[derive(Clone, Debug)]
pub struct ImportedFile {
    /// From the folder of the main file.
    pub path: String,
    /// What stands before each of its names, such as `shop::duty::`.
    pub prefix: String,
    /// Its globals, types and functions, each with the namespaces around it.
    pub names: Vec<String>,
}

/// Every file of one program.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
    /// One for each file but the main one, once names have been resolved.
    pub imported: Vec<ImportedFile>,
    library: Arc<[LibraryFile]>,
}

impl Sources {
    pub(crate) fn with_library(library: Arc<[LibraryFile]>) -> Self {
        Self { files: Vec::new(), imported: Vec::new(), library }
    }

    pub fn add(&mut self, file: SourceFile) -> FileId {
        self.files.push(file);
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        match self.library_file(id) {
            Some(file) => file.counted.get_or_init(|| SourceFile::verbatim(file.name.into(), file.text.into(), true)),
            None => &self.files[id.0 as usize],
        }
    }

    fn library_file(&self, id: FileId) -> Option<&LibraryFile> {
        Some(&self.library[id.0.checked_sub(FileId::FIRST_OF_LIBRARY)? as usize])
    }

    /// The scripts, in the order of their ids. The main one is the first.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn position(&self, span: Span) -> Position {
        self.file(span.file).position(span.start)
    }

    pub fn text(&self, span: Span) -> &str {
        let text = self.library_file(span.file).map_or_else(|| self.file(span.file).text.as_str(), |file| file.text);
        text.get(span.range()).unwrap_or("")
    }

    /// A short quotation of the source, for messages.
    pub(crate) fn quote(&self, span: Span) -> String {
        const LONGEST: usize = 40;
        let text = self.text(span);
        let line: String = text.chars().take_while(|&character| character != '\n').take(LONGEST).collect();
        if line.len() < text.len() { format!("'{line}...'") } else { format!("'{line}'") }
    }

    pub fn is_library(&self, span: Span) -> bool {
        span.file.is_library()
    }
}

/// A file as a [`Loader`] found it.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The name that messages show, and that this file's own imports are found beside.
    pub name: String,
    /// Equal for two paths exactly when they lead to one file.
    pub identity: String,
    pub text: String,
}

/// Serves `import` statements, so that the compiler itself does no I/O.
pub trait Loader {
    /// Finds `path` as written in the file named `importer`. An error says why it could not be read.
    fn load(&self, importer: &str, path: &str) -> Result<Loaded, String>;
}
