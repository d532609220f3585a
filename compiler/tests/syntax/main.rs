//! The front end, tested through `load`: the trees that it builds, the errors that it gives, and its limits.

mod errors;
mod expressions;
mod formats;
mod items;
mod limits;
mod loading;
mod show;

use abreast_compiler::diagnostic::Diagnostic;
use abreast_compiler::interface::Library;
use abreast_compiler::source::{Loaded, Loader, Sources};
use abreast_compiler::syntax::ast::{Item, StmtKind};
use abreast_compiler::syntax::{Unit, load};

/// Files by name. The first is the main one.
struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Loader for Files<'_> {
    fn load(&self, _importer: &str, path: &str) -> Result<Loaded, String> {
        let (name, text) = self.0.iter().find(|(name, _)| *name == path).ok_or("no such file")?;
        Ok(Loaded { name: name.to_string(), identity: name.to_string(), text: text.to_string() })
    }
}

struct Outcome {
    unit: Unit,
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
}

impl Outcome {
    /// Each as `line:column message [hint]`.
    fn errors(&self) -> Vec<String> {
        let show = |error: &Diagnostic| {
            let hint = error.hint.as_deref().unwrap_or("");
            format!("{} {} [{hint}]", self.sources.position(error.span), error.message)
        };
        self.diagnostics.iter().map(show).collect()
    }
}

fn load_files(files: &[(&str, &str)]) -> Outcome {
    let (loader, mut sources, mut diagnostics) = (Files(files), Sources::default(), Vec::new());
    let unit = load(
        loader.load("", files[0].0).unwrap(),
        &loader,
        &Library::new(Default::default()),
        &mut sources,
        &mut diagnostics,
    );
    Outcome { unit, sources, diagnostics }
}

fn load_text(text: &str) -> Outcome {
    load_files(&[("main.ab", text)])
}

#[track_caller]
fn items(text: &str) -> Vec<Item> {
    let outcome = load_text(text);
    assert_eq!(outcome.errors(), [""; 0], "in {text:.200}");
    outcome.unit.files.into_iter().next().unwrap().items
}

/// The last item, which must be a statement.
#[track_caller]
fn statement(text: &str) -> StmtKind {
    match items(text).pop() {
        Some(Item::Statement(statement)) => statement.kind,
        other => panic!("not a statement: {other:?}"),
    }
}
