//! The second thread, for what takes as long as a load: diagnostics, and the hints on loops.
//!
//! Each job has its own copy of the workspace. Of the checks that wait while the thread is busy, only the last is made.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;

use abreast_compiler::diagnostic::Diagnostic;
use abreast_compiler::source::Sources;
use abreast_compiler::workers::Alone;
use abreast_compiler::{Findings, Options, Rejected};
use lsp_server::RequestId;
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, InlayHint, InlayHintLabel, InlayHintParams, InlayHintTooltip,
    NumberOrString, Position, PublishDiagnosticsParams, Uri,
};
use serde_json::{Value, json};

use super::project::PROJECT_FILE;
use super::transport::Client;
use super::workspace::{Program, Workspace, file_id};
use super::{parameters, places, response};

/// A file that a hundred tests import is checked as part of this many of them.
const MOST_PROGRAMS: usize = 3;
/// For one file. No one reads more, and an editor is slow to show them.
const MOST_DIAGNOSTICS: usize = 500;

pub enum Job {
    Diagnose(Workspace),
    Hints(Workspace, RequestId, Value),
}

type Found = BTreeMap<PathBuf, Vec<lsp_types::Diagnostic>>;

pub fn work(jobs: Receiver<Job>, client: &Client) {
    // The files whose diagnostics the client is showing, by the URIs that it was told.
    let mut shown = BTreeMap::new();
    while let Ok(first) = jobs.recv() {
        let (mut latest, mut hints) = (None, Vec::new());
        for job in [first].into_iter().chain(jobs.try_iter()) {
            match job {
                Job::Diagnose(workspace) => latest = Some(workspace),
                Job::Hints(workspace, id, given) => hints.push((workspace, id, given)),
            }
        }
        if let Some(workspace) = latest {
            match catch_unwind(AssertUnwindSafe(|| diagnose(&workspace))) {
                Ok(found) => publish(&workspace, found, &mut shown, client),
                Err(_) => client.log("the compiler has failed on this text".to_owned()),
            }
        }
        for (workspace, id, given) in hints {
            client.send(response(id, || Ok(json!(loop_hints(&workspace, &parameters(given)?)))));
        }
    }
}

fn diagnose(workspace: &Workspace) -> Found {
    let (mut found, mut programs) = (Found::new(), BTreeMap::new());
    // The library's files use what no script can, and have no errors to show.
    let library_folder = places::library_folder();
    let is_script = |path: &Path| library_folder.as_ref().is_none_or(|folder| !path.starts_with(folder));
    for (path, document) in workspace.documents.iter().filter(|(path, _)| is_script(path)) {
        found.entry(path.clone()).or_default();
        let own = workspace.programs(path, document).into_iter().take(MOST_PROGRAMS);
        programs.extend(own.map(|program| (program.main.clone(), program)));
    }
    let texts = workspace.with_texts([]);
    for Program { main, library } in programs.into_values() {
        let Ok(main) = texts.read(&main) else { continue };
        let (Ok(Findings { sources, diagnostics }) | Err(Rejected { sources, diagnostics })) =
            abreast_compiler::check(main, &texts, &library, Options::default());
        for diagnostic in diagnostics.iter().filter(|diagnostic| !sources.is_library(diagnostic.span)) {
            let known = found.entry(sources.file(diagnostic.span.file).name.clone().into()).or_default();
            if known.len() < MOST_DIAGNOSTICS {
                let converted = convert(workspace, &sources, diagnostic);
                if !known.contains(&converted) {
                    known.push(converted);
                }
            }
        }
    }
    for (folder, project) in &workspace.projects {
        if let Some(problem) = &project.problem {
            let diagnostic = lsp_types::Diagnostic::new_simple(Default::default(), problem.clone());
            found.insert(folder.join(PROJECT_FILE), vec![diagnostic]);
        }
    }
    found
}

/// Its notes become related places. For a refused loop those are the chain of calls.
fn convert(workspace: &Workspace, sources: &Sources, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
    let related = diagnostic.notes.iter().filter_map(|note| {
        Some(DiagnosticRelatedInformation {
            location: workspace.location(sources, note.span)?,
            message: note.message.clone(),
        })
    });
    let hint = diagnostic.hint.as_ref().map(|hint| format!("\nhelp: {hint}")).unwrap_or_default();
    lsp_types::Diagnostic {
        range: places::range(sources.file(diagnostic.span.file), diagnostic.span),
        severity: Some(if diagnostic.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: Some(NumberOrString::String(diagnostic.code.name().to_owned())),
        source: Some("abreast".to_owned()),
        message: format!("{}{hint}", diagnostic.message),
        related_information: Some(related.collect()),
        ..Default::default()
    }
}

fn publish(workspace: &Workspace, found: Found, shown: &mut BTreeMap<PathBuf, Uri>, client: &Client) {
    for (_, uri) in std::mem::take(shown).into_iter().filter(|(path, _)| !found.contains_key(path)) {
        client.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None));
    }
    for (path, diagnostics) in found {
        let Some(uri) = workspace.uri(&path) else { continue };
        let version = workspace.documents.get(&path).map(|document| document.version);
        if !diagnostics.is_empty() {
            shown.insert(path, uri.clone());
        }
        client.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, diagnostics, version));
    }
}

/// At the end of each loop's first line, how it will run. The rest of what `abreast explain` says is in the tooltip.
fn loop_hints(workspace: &Workspace, request: &InlayHintParams) -> Option<Vec<InlayHint>> {
    let (path, document, Program { main, library }) = workspace.find(&request.text_document.uri)?;
    let texts = workspace.with_texts([]);
    let program =
        abreast_compiler::compile(texts.read(&main).ok()?, &texts, &library, Options::default(), &Alone).ok()?;
    let id = file_id(&program.sources, &path)?;
    let mut hints = Vec::new();
    for explanation in abreast_compiler::explanations(&program, workspace.environment.target) {
        let line = program.sources.position(explanation.span).line;
        if explanation.span.file == id && (request.range.start.line..=request.range.end.line).contains(&(line - 1)) {
            hints.push(InlayHint {
                position: Position::new(line - 1, document.file.line(line).encode_utf16().count() as u32),
                label: InlayHintLabel::String(explanation.verdict),
                tooltip: Some(InlayHintTooltip::String(explanation.text)),
                padding_left: Some(true),
                padding_right: None,
                kind: None,
                text_edits: None,
                data: None,
            });
        }
    }
    Some(hints)
}
