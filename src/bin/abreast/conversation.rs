//! The program behind the REPL. It is all the entries that have worked, and each new one reloads it and runs only itself.

use std::collections::BTreeSet;

use abreast::{Code, Engine, Entry, ErrorKind, Limit, Limits, LoadError, Program, Script, Span};

use crate::entry::compile_as_statements;
use crate::interrupt::Interrupts;
use crate::report;

pub const NAME: &str = "<input>";

/// Some lines of the input.
#[derive(Clone, Default)]
pub struct Lines {
    /// How many come before them.
    pub skipped: usize,
    pub text: String,
}

pub enum Reply {
    Done,
    Failed,
    Exit(u8),
}

pub struct Conversation<'e> {
    engine: &'e Engine,
    script: Script,
    interrupts: Interrupts,
    entries: Vec<Lines>,
    /// The names that they declare.
    names: BTreeSet<String>,
}

impl<'e> Conversation<'e> {
    pub fn start(engine: &'e Engine, limits: Limits, interrupts: Interrupts) -> Option<Self> {
        let script = engine.compile(NAME, "").ok()?.start(limits.cancelled_by(interrupts.canceller())).ok()?;
        Some(Self { engine, script, interrupts, entries: Vec::new(), names: BTreeSet::new() })
    }

    /// The text of the entries that have worked.
    pub fn program(&self) -> String {
        lay_out(&self.entries).0
    }

    pub fn classify(&self, text: &str) -> Entry {
        self.engine.classify(NAME, &self.program(), text)
    }

    pub fn enter(&mut self, lines: &Lines) -> Reply {
        let entry = self.classify(&lines.text);
        if let Entry::Unfinished | Entry::Broken = entry {
            // It stands alone, so that an `else` cannot join an `if` that has run.
            if let Err(error) = self.engine.compile(NAME, &lay_out([lines]).0) {
                report::load_error(&error);
            }
            return Reply::Failed;
        }
        match compile_as_statements(&lines.text, entry, |text| self.compile(Lines { text, ..*lines })) {
            Ok((program, entries)) => self.run(&program, entries),
            Err(error) => {
                report::load_error(&error);
                Reply::Failed
            }
        }
    }

    /// Gives the entries of the program too. An earlier one that declares the same name makes way, and so does any that
    /// then no longer loads.
    fn compile(&self, entry: Lines) -> Result<(Program, Vec<Lines>), LoadError> {
        let mut entries = [&self.entries[..], &[entry]].concat();
        loop {
            let (text, starts) = lay_out(&entries);
            let error = match self.engine.compile(NAME, &text) {
                Ok(program) => return Ok((program, entries)),
                Err(error) => error,
            };
            let LoadError::Rejected { diagnostics, .. } = &error else { return Err(error) };
            let is_earlier = |span: &Span| span.file.0 == 0 && span.start < starts[starts.len() - 1];
            let clashes = diagnostics.iter().filter(|found| found.code == Code::DuplicateName);
            let firsts = clashes.flat_map(|found| &found.notes).map(|note| note.span);
            let broken = diagnostics.iter().filter(|found| found.is_error() && entries.len() <= self.entries.len());
            let Some(first) = firsts.chain(broken.map(|found| found.span)).find(is_earlier) else { return Err(error) };
            entries.remove(starts.partition_point(|&start| start <= first.start).saturating_sub(1));
        }
    }

    fn run(&mut self, program: &Program, entries: Vec<Lines>) -> Reply {
        let offset = lay_out(&entries).1[entries.len() - 1];
        let warnings =
            program.warnings().iter().filter(|warning| warning.span.file.0 == 0 && warning.span.start >= offset);
        warnings.for_each(|warning| report::diagnostic(warning, program.sources()));
        match self.interrupts.stoppable(|| self.script.extend(program, offset)) {
            Ok(losses) => {
                losses.iter().for_each(|loss| report::say(format_args!("warning: {loss}")));
                let names = program.names();
                self.names.difference(&names).for_each(|name| report::say(format_args!("warning: '{name}' is gone")));
                (self.entries, self.names) = (entries, names);
                Reply::Done
            }
            Err(error) if error.kind == ErrorKind::Limit(Limit::Cancelled) => {
                report::say("interrupted");
                Reply::Failed
            }
            Err(error) => match (report::run_error(&error, program.sources()), error.kind) {
                (status, ErrorKind::Exit(_)) => Reply::Exit(status),
                _ => Reply::Failed,
            },
        }
    }
}

/// One text with each entry on the lines that it was typed on, and where each starts.
fn lay_out<'l>(entries: impl IntoIterator<Item = &'l Lines>) -> (String, Vec<u32>) {
    let (mut text, mut starts, mut lines) = (String::new(), Vec::new(), 0);
    for entry in entries {
        text += &"\n".repeat(entry.skipped - lines);
        starts.push(text.len() as u32);
        text += &entry.text;
        lines = entry.skipped + entry.text.lines().count();
    }
    (text, starts)
}
