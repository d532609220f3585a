//! Diagnostics and errors, as people read them on standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use abreast::{Diagnostic, Error, ErrorKind, Limit, LoadError, Sources, Span};
use ariadne::{Cache, Color, Config, Fmt, IndexType, Label, Report, ReportKind};

use crate::{NOT_LOADED, RUN_FAILED};

/// A line that is longer than this is named, and not shown.
const LONGEST_LINE: usize = 1000;

pub fn say(text: impl Display) {
    // There is nowhere left to report a failure of either.
    _ = abreast::flush();
    _ = writeln!(std::io::stderr(), "{text}");
}

pub fn place(sources: &Sources, span: Span) -> String {
    format!("{}:{}", sources.file(span.file).name, sources.position(span))
}

pub fn diagnostic(diagnostic: &Diagnostic, sources: &Sources) {
    diagnostics(std::slice::from_ref(diagnostic), sources);
}

pub fn diagnostics(diagnostics: &[Diagnostic], sources: &Sources) {
    // The lines of each file are found once for all of them.
    let scripts = sources.files().iter().filter(|file| !file.is_library && !diagnostics.is_empty());
    let mut files = ariadne::sources(scripts.map(|file| (file.name.clone(), &file.text)));
    for diagnostic in diagnostics {
        show(diagnostic, sources, &mut files);
    }
}

fn show(diagnostic: &Diagnostic, sources: &Sources, files: &mut impl Cache<String>) {
    let Diagnostic { message, span, notes, hint, .. } = diagnostic;
    let (kind, colour) = if diagnostic.is_error() { ("error", Color::Red) } else { ("warning", Color::Yellow) };
    let can_show = |span: Span| {
        let file = sources.file(span.file);
        !file.is_library && !file.text.is_empty() && file.line(sources.position(span).line).len() <= LONGEST_LINE
    };
    if !can_show(*span) {
        let hint = hint.as_ref().map(|hint| format!("\n  help: {hint}")).unwrap_or_default();
        return say(format_args!("{kind}: {message}\n  at {}{hint}", place(sources, *span)));
    }
    // Only the first line of a span is marked, since a body can be long.
    let located = |span: Span| {
        let first_line = sources.text(span).lines().next().unwrap_or_default();
        (sources.file(span.file).name.clone(), span.start as usize..span.start as usize + first_line.len())
    };
    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
    // A note about the very place says more than "here".
    let own = notes.iter().position(|note| note.span == *span);
    let label = own.map_or("here", |own| &notes[own].message);
    let others = notes.iter().enumerate().filter(|&(at, _)| Some(at) != own).map(|(_, note)| note);
    let mut report = Report::build(ReportKind::Error, located(*span))
        .with_config(Config::new().with_color(has_colour).with_index_type(IndexType::Byte))
        .with_label(Label::new(located(*span)).with_color(colour).with_message(label));
    for note in others.filter(|note| can_show(note.span)) {
        report.add_label(Label::new(located(note.span)).with_color(Color::Blue).with_message(&note.message));
    }
    hint.iter().for_each(|hint| report.set_help(hint));
    let mut text = Vec::new();
    _ = report.finish().write(files, &mut text);
    // ariadne would colour a heading of our own wording even where colour is off.
    let text = String::from_utf8_lossy(&text);
    let kind = if has_colour { kind.fg(colour).to_string() } else { kind.to_owned() };
    say(format_args!("{kind}: {message}\n{}", text.split_once('\n').unwrap_or_default().1.trim_end()));
}

/// Gives the exit status, as the next two do.
pub fn load_error(error: &LoadError) -> u8 {
    match error {
        LoadError::Unreadable { .. } => say(format_args!("error: {error}")),
        LoadError::Rejected { diagnostics, sources } => self::diagnostics(diagnostics, sources),
    }
    NOT_LOADED
}

pub fn run_error(error: &Error, sources: &Sources) -> u8 {
    match error.kind {
        ErrorKind::Exit(status) => return status as u8,
        // Only a save cancels, and the next run follows at once.
        ErrorKind::Limit(Limit::Cancelled) => return RUN_FAILED,
        _ => {}
    }
    let mut shown = error.diagnostic.clone();
    if shown.message == "Integer overflow in '*'" {
        shown.hint = Some("if it should wrap around, as a hash does, use uint64 or math::wrap_mul(a, b)".to_owned());
    }
    diagnostic(&shown, sources);
    // The rest of its text is the trace.
    error.to_string()[error.message().len()..].lines().skip(1).for_each(say);
    RUN_FAILED
}

/// A closed pipe is no failure: whoever was reading has seen enough.
pub fn written(result: std::io::Result<()>) -> u8 {
    let Some(error) = result.err().filter(|error| error.kind() != std::io::ErrorKind::BrokenPipe) else { return 0 };
    say(format_args!("error: cannot write to standard output: {error}"));
    RUN_FAILED
}
