//! The REPL: reads lines, and gathers them into entries.

use std::io::IsTerminal;

use abreast::{Engine, Entry, Limits};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config};

use crate::completion::Completion;
use crate::conversation::{Conversation, Lines, Reply};
use crate::interrupt::Interrupts;
use crate::{RUN_FAILED, report};

type Editor<'e> = rustyline::Editor<Completion<'e>, DefaultHistory>;

/// With piped input, the status says whether every entry worked.
pub fn repl(engine: &Engine, limits: Limits) -> u8 {
    let mut engine = engine.clone();
    let engine = engine.interactive();
    let is_typed = std::io::stdin().is_terminal();
    let Ok(mut editor) = Editor::with_config(Config::builder().completion_type(CompletionType::List).build()) else {
        report::say("error: the REPL cannot start on this terminal");
        return RUN_FAILED;
    };
    editor.set_helper(Some(Completion { engine, earlier: String::new() }));
    // This comes after the editor, which has a handler of its own for Ctrl-C.
    let interrupts = Interrupts::listen(is_typed);
    let Some(mut conversation) = Conversation::start(engine, limits, interrupts) else {
        report::say("error: the REPL cannot start within these limits");
        return RUN_FAILED;
    };
    let history = std::env::home_dir().map(|home| home.join(".abreast_history")).filter(|_| is_typed);
    // The REPL works as well with no history.
    history.iter().for_each(|path| _ = editor.load_history(path));
    let (mut lines, mut ahead, mut status) = (Lines::default(), None, 0);
    loop {
        let is_last = match gather(&mut editor, &conversation, &mut lines.text, &mut ahead, is_typed) {
            Ok(()) => false,
            Err(ReadlineError::Eof) => true,
            Err(ReadlineError::Interrupted) => {
                lines.text.clear();
                continue;
            }
            Err(error) => {
                report::say(format_args!("error: cannot read standard input: {error}"));
                return RUN_FAILED;
            }
        };
        if !lines.text.trim().is_empty() {
            _ = editor.add_history_entry(lines.text.trim_end());
            history.iter().for_each(|path| _ = editor.append_history(path));
            match conversation.enter(&lines) {
                Reply::Failed if !is_typed => status = RUN_FAILED,
                Reply::Done | Reply::Failed => {}
                Reply::Exit(status) => return status,
            }
        }
        if is_last {
            return status;
        }
        lines.skipped += std::mem::take(&mut lines.text).lines().count();
    }
}

/// Reads one entry into `text`. In piped input an `if` waits for the next line, which is left `ahead` if it is no `else`.
fn gather(
    editor: &mut Editor<'_>,
    conversation: &Conversation<'_>,
    text: &mut String,
    ahead: &mut Option<String>,
    is_typed: bool,
) -> rustyline::Result<()> {
    let mut is_whole = false;
    loop {
        let prompt = match (is_typed, text.is_empty()) {
            (false, _) => "",
            (true, true) => "> ",
            (true, false) => ". ",
        };
        if let Some(completion) = editor.helper_mut().filter(|_| is_typed) {
            completion.earlier = conversation.program() + text;
        }
        let line = ahead.take().map_or_else(|| editor.readline(prompt), Ok)?;
        let first_word = line.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
        let is_blank = line.trim().is_empty() || line.trim_start().starts_with("//");
        if is_whole && !is_blank && first_word != Some("else") {
            *ahead = Some(line);
            return Ok(());
        }
        text.extend([line.trim_start_matches('\u{feff}').trim_end_matches('\r'), "\n"]);
        is_whole = match conversation.classify(text) {
            Entry::Unfinished => false,
            Entry::Statements { may_go_on: true, .. } if !is_typed => true,
            _ => return Ok(()),
        };
    }
}
