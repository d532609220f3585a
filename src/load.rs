//! Finding scripts, and saying why one did not load.

use std::fmt;
use std::io::Read;
use std::path::Path;

use abreast_compiler::Rejected;
use abreast_compiler::syntax::limits::MAX_SOURCE_BYTES;

use crate::settle::read_whole;
use crate::{Diagnostic, Loaded, Loader, Sources};

/// Serves imports from the file system, each relative to the file that imports it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Files;

impl Files {
    /// The text of a script that has been saved as UTF-8, or as UTF-16 with a byte order mark.
    pub fn decode(bytes: impl Read) -> std::io::Result<String> {
        // One byte more than the limit is enough for the compiler to refuse it.
        std::io::read_to_string(abreast_stdlib::decoded(bytes).take(MAX_SOURCE_BYTES as u64 + 1))
    }

    pub(crate) fn read(path: &Path) -> std::io::Result<Loaded> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let text = read_whole(&identity, || Self::decode(std::fs::File::open(path)?))?;
        Ok(Loaded { name: path.display().to_string(), identity: identity.display().to_string(), text })
    }
}

impl Loader for Files {
    fn load(&self, importer: &str, path: &str) -> Result<Loaded, String> {
        Self::read(&Path::new(importer).with_file_name(path)).map_err(|error| error.to_string())
    }
}

pub(crate) struct NoImports;

impl Loader for NoImports {
    fn load(&self, _: &str, _: &str) -> Result<Loaded, String> {
        Err("the host has set no loader for imports".to_owned())
    }
}

/// Why a script did not load.
pub enum LoadError {
    Unreadable {
        path: String,
        cause: std::io::Error,
    },
    /// At least one error, among any warnings, in source order.
    Rejected {
        diagnostics: Vec<Diagnostic>,
        sources: Sources,
    },
}

impl From<Rejected> for LoadError {
    fn from(Rejected { sources, diagnostics }: Rejected) -> Self {
        Self::Rejected { diagnostics, sources }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (diagnostics, sources) = match self {
            Self::Unreadable { path, cause } => return write!(f, "cannot read {path}: {cause}"),
            Self::Rejected { diagnostics, sources } => (diagnostics, sources),
        };
        let line = |Diagnostic { span, message, hint, .. }: &Diagnostic| {
            let hint = hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
            format!("{}:{}: {message}{hint}", sources.file(span.file).name, sources.position(*span))
        };
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        f.write_str(&errors.map(line).collect::<Vec<_>>().join("\n"))
    }
}

/// This is what `main` shows of an error that it returns, so it leaves out the text of every file.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for LoadError {}
