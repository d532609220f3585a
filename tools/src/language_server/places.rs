//! Between the protocol's places and the compiler's: URIs and paths, and positions and offsets.
//!
//! The protocol counts lines and columns from 0, and columns in UTF-16 units. The compiler counts bytes, in a text whose
//! lines all end in LF. The end of a line lies in no column, so one position serves whichever ends the editor has.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use abreast_compiler::source::{SourceFile, Span};
use lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// A position past the end of its line, or of the file, means that end.
pub fn offset(file: &SourceFile, position: Position) -> usize {
    let line = position.line.saturating_add(1);
    let Some(start) = file.line_start(line) else { return file.text.len() };
    let (mut units, mut bytes) = (0, 0);
    for character in file.line(line).chars() {
        units += character.len_utf16();
        if units > position.character as usize {
            break;
        }
        bytes += character.len_utf8();
    }
    start as usize + bytes
}

pub fn position(file: &SourceFile, offset: u32) -> Position {
    let line = file.position(offset).line;
    let before = file.line_start(line).and_then(|start| file.text.get(start as usize..offset as usize));
    Position::new(line - 1, before.unwrap_or("").encode_utf16().count() as u32)
}

pub fn range(file: &SourceFile, span: Span) -> Range {
    Range::new(position(file, span.start), position(file, span.end))
}

/// The one path by which the server knows a file, however it has been reached. The file need not exist yet.
pub fn identity(path: &Path) -> PathBuf {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

/// A text that is in no file, such as `untitled:1`, gets a path that is not absolute.
pub fn path_of(uri: &Uri) -> PathBuf {
    let Some(rest) = uri.as_str().strip_prefix("file://") else { return uri.as_str().into() };
    let decoded = percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8_lossy();
    let path = match decoded.strip_prefix('/') {
        Some(with_drive) if cfg!(windows) => with_drive.to_owned(),
        Some(_) => decoded.into_owned(),
        None => format!("//{decoded}"),
    };
    identity(Path::new(&path))
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');
    let mut path = path.to_str()?.to_owned();
    if cfg!(windows) {
        path = format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/"));
    }
    format!("file://{}", utf8_percent_encode(&path, ESCAPED)).parse().ok()
}

/// Where the server keeps copies of the library's files, for an editor to open.
pub fn library_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME")
        .or_else(|| variable("LOCALAPPDATA"))
        .or_else(|| Some(variable("HOME")?.join(".cache")));
    Some(identity(&cache?).join("abreast").join("library"))
}

/// The copy of a file of the library's, which is written if it is not there yet.
pub fn library_copy(file: &SourceFile) -> Option<PathBuf> {
    let mut hasher = DefaultHasher::new();
    file.text.hash(&mut hasher);
    let folder = library_folder()?.join(format!("{:016x}", hasher.finish()));
    let path = folder.join(file.name.rsplit('/').next()?);
    if std::fs::read_to_string(&path).ok().as_ref() != Some(&file.text) {
        std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, &file.text)).ok()?;
    }
    Some(path)
}
