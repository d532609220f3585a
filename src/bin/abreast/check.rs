//! `abreast check`.

use std::path::Path;

use abreast::{Code, Diagnostic, Engine, Files, Findings, LoadError, Sources, Span};
use serde_json::{Value, json};

use crate::options::{Check, Format};
use crate::{NOT_LOADED, STDIN, read_stdin, report, write_out};

/// An engine that knows the whole library and a host's bindings. `None` if those could not be read.
pub fn engine(bindings: Option<&Path>) -> Option<Engine> {
    let mut engine = crate::new_engine();
    engine.grant_io(Vec::new());
    if let Some(path) = bindings {
        let declared =
            std::fs::File::open(path).and_then(Files::decode).and_then(|json| Ok(engine.declare_bindings(&json)?));
        declared.map_err(|error| report::say(format!("error: no bindings in {}: {error}", path.display()))).ok()?;
    }
    Some(engine)
}

pub fn check(options: &Check) -> u8 {
    let Some(engine) = engine(options.bindings.as_deref()) else { return NOT_LOADED };
    let (mut status, mut findings) = (0, Vec::new());
    for file in &options.files {
        let (diagnostics, sources) = match check_file(&engine, file) {
            Ok(Findings { diagnostics, sources }) | Err(LoadError::Rejected { diagnostics, sources }) => {
                (diagnostics, sources)
            }
            Err(error) => {
                findings.push(json!({
                    "severity": "error", "code": Code::FailedImport.name(), "message": error.to_string(), "file": file.to_string_lossy(), "hint": null, "notes": [],
                    "line": 1, "column": 1, "end_line": 1, "end_column": 1,
                }));
                status = report::load_error(&error);
                continue;
            }
        };
        if diagnostics.iter().any(Diagnostic::is_error) {
            status = NOT_LOADED;
        }
        match options.format {
            Format::Text => report::diagnostics(&diagnostics, &sources),
            Format::Json => findings.extend(diagnostics.iter().map(|found| finding(found, &sources))),
        }
    }
    if options.format == Format::Json { status.max(write_out(&format!("{:#}\n", json!(findings)))) } else { status }
}

fn check_file(engine: &Engine, file: &Path) -> Result<Findings, LoadError> {
    if file == Path::new("-") { engine.check(STDIN, &read_stdin()?) } else { engine.check_file(file) }
}

fn finding(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let located = |message: &str, span: Span| {
        let file = sources.file(span.file);
        let [start, end] = [span.start, span.end].map(|offset| file.position(offset));
        json!({
            "message": message, "file": file.name,
            "line": start.line, "column": start.column, "end_line": end.line, "end_column": end.column,
        })
    };
    let mut finding = located(&diagnostic.message, diagnostic.span);
    finding["severity"] = json!(if diagnostic.is_error() { "error" } else { "warning" });
    finding["code"] = json!(diagnostic.code.name());
    finding["hint"] = json!(diagnostic.hint);
    finding["notes"] = diagnostic.notes.iter().map(|note| located(&note.message, note.span)).collect();
    finding
}
