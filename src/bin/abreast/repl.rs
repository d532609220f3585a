//! The REPL. The program is all the entries that have worked, and each new one reloads it and runs only itself.

use std::io::IsTerminal;

use abreast::{Engine, ErrorKind, Limits, LoadError, Note, Program, Script, Span};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::{RUN_FAILED, report};

const NAME: &str = "<input>";

struct Repl<'e> {
    engine: &'e Engine,
    script: Script,
    entries: Vec<String>,
}

enum Reply {
    Done,
    Failed,
    /// The text ends in the middle of something.
    Unfinished(LoadError),
    Exit(u8),
}

/// With piped input, the status says whether every entry worked.
pub fn repl(engine: &Engine, limits: Limits) -> u8 {
    let started = engine.compile(NAME, "").ok().and_then(|program| program.start(limits).ok());
    let (Some(script), Ok(mut editor)) = (started, DefaultEditor::new()) else {
        report::say("error: the REPL cannot start within these limits, or on this terminal");
        return RUN_FAILED;
    };
    let is_typed = std::io::stdin().is_terminal();
    let history = std::env::home_dir().map(|home| home.join(".abreast_history")).filter(|_| is_typed);
    // The REPL works as well with no history.
    history.iter().for_each(|path| _ = editor.load_history(path));
    let (mut repl, mut text, mut status, mut unfinished) =
        (Repl { engine, script, entries: Vec::new() }, String::new(), 0, None);
    loop {
        match editor.readline(if !is_typed {
            ""
        } else if text.is_empty() {
            "> "
        } else {
            ". "
        }) {
            Ok(line) => text = format!("{text}{}\n", line.trim_start_matches('\u{feff}')),
            Err(ReadlineError::Interrupted) => text.clear(),
            Err(ReadlineError::Eof) => return unfinished.map_or(status, |error| report::load_error(&error)),
            Err(error) => {
                report::say(format_args!("error: cannot read standard input: {error}"));
                return RUN_FAILED;
            }
        }
        unfinished = None;
        match repl.enter(&text) {
            Reply::Done => {}
            Reply::Failed => status = if is_typed { 0 } else { RUN_FAILED },
            Reply::Unfinished(error) => {
                unfinished = Some(error);
                continue;
            }
            Reply::Exit(status) => return status,
        }
        _ = editor.add_history_entry(std::mem::take(&mut text).trim_end());
        history.iter().for_each(|path| _ = editor.append_history(path));
    }
}

impl Repl<'_> {
    fn enter(&mut self, text: &str) -> Reply {
        if text.trim().is_empty() {
            return Reply::Done;
        }
        // An expression with no semicolon is shown, and any other entry may leave its last one out.
        let (shown, ended) = (format!("print((\n{text}));\n"), format!("{text};\n"));
        let is_ended = text.trim_end().ends_with(';');
        let forms = if is_ended { vec![text] } else { vec![&shown, text, &ended] };
        let mut last = None;
        for form in forms {
            match self.compile(form) {
                Ok((program, earlier)) => return self.run(&program, earlier, form),
                Err(error) if form == text && is_unclosed(&error) => return Reply::Unfinished(error),
                Err(error) => last = Some(error),
            }
        }
        last.iter().for_each(|error| _ = report::load_error(error));
        Reply::Failed
    }

    /// Gives the entries that come before it too. One that declares the same name makes way, and so does
    /// any that then no longer loads.
    fn compile(&self, entry: &str) -> Result<(Program, Vec<String>), LoadError> {
        let mut earlier = self.entries.clone();
        loop {
            let before = earlier.concat();
            let error = match self.engine.compile(NAME, &format!("{before}{entry}")) {
                Ok(program) => return Ok((program, earlier)),
                Err(error) => error,
            };
            let LoadError::Rejected { diagnostics, .. } = &error else { return Err(error) };
            let is_earlier = |span: &Span| span.file.0 == 0 && (span.start as usize) < before.len();
            let clashes = diagnostics.iter().filter(|found| found.message.contains("already declared"));
            let firsts = clashes.flat_map(|found| &found.notes).map(|note| note.span);
            let broken = diagnostics.iter().filter(|found| found.is_error() && earlier.len() < self.entries.len());
            let Some(first) = firsts.chain(broken.map(|found| found.span)).find(is_earlier) else { return Err(error) };
            let mut end = 0;
            let clashing = earlier.iter().position(|entry| (end += entry.len(), end > first.start as usize).1);
            earlier.remove(clashing.unwrap_or_default());
        }
    }

    fn run(&mut self, program: &Program, earlier: Vec<String>, entry: &str) -> Reply {
        let offset = earlier.iter().map(String::len).sum::<usize>() as u32;
        let warnings =
            program.warnings().iter().filter(|warning| warning.span.file.0 == 0 && warning.span.start >= offset);
        warnings.for_each(|warning| report::diagnostic(warning, program.sources()));
        match self.script.extend(program, offset) {
            Ok(losses) => {
                losses.iter().for_each(|loss| report::say(format_args!("warning: {loss}")));
                if self.entries.len() > earlier.len() + 1 {
                    for forgotten in self.entries.iter().filter(|entry| !earlier.contains(entry)) {
                        report::say(format_args!("warning: forgotten: {}", forgotten.trim_end()));
                    }
                }
                self.entries = earlier;
                self.entries.push(entry.to_owned());
                Reply::Done
            }
            Err(error) => match (report::run_error(&error, program.sources()), error.kind) {
                (status, ErrorKind::Exit(_)) => Reply::Exit(status),
                _ => Reply::Failed,
            },
        }
    }
}

/// Whether a bracket, a template or a comment is still open at the end.
fn is_unclosed(error: &LoadError) -> bool {
    let LoadError::Rejected { diagnostics, sources } = error else { return false };
    let messages =
        ["'('", "'['", "'{'", "'${'", "template string", "comment"].map(|what| format!("this {what} is never closed"));
    let is_overdue = |note: &Note| {
        note.message.starts_with("expected")
            && !sources.file(note.span.file).text[note.span.range().end..].trim().is_empty()
    };
    diagnostics.iter().any(|found| messages.contains(&found.message) && !found.notes.iter().any(is_overdue))
}
