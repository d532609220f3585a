//! The formatter. It changes only the white space between tokens, so it keeps every comment and cannot change a meaning.
//!
//! It works on a flat list of *pieces*, and not on the syntax tree. The parser says which role each ambiguous token has,
//! and that is all the grammar that it needs, so most new syntax needs no change here.
//!
//! The only decision is where lines break. Spaces and indentation follow from the pieces and the breaks:
//!
//! 1. `breaks::tidy` keeps those of the author's breaks that make sense.
//! 2. `breaks::complete` adds those that the others call for: a block that spans lines has a line for each statement.
//! 3. `wrap` adds some to each line that is too long.
//!
//! The last two repeat until they add nothing. A second run starts from that result, and so changes nothing.

mod breaks;
mod indent;
mod piece;
mod print;
mod read;
mod spacing;
mod wrap;

use abreast_compiler::Rejected;
use abreast_compiler::source::{SourceFile, Sources};
use abreast_compiler::syntax::Reading;

/// The most characters on a line, not counting a comment at its end.
const WIDTH: usize = 120;
/// The spaces in one level of indentation.
const INDENT: usize = 4;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Formats a script, or gives its syntax errors under this `name`. It keeps a byte order mark, and CRLF if the first
/// line ends in that.
pub fn format(name: &str, text: &str) -> Result<String, Rejected> {
    let file = SourceFile::new(name, text);
    let reading = Reading::of(&file, crate::built_in_names()).map_err(|diagnostics| {
        let mut sources = Sources::default();
        sources.add(file.clone());
        Rejected { sources, diagnostics }
    })?;
    let mut pieces = read::pieces(&file.text, &reading);
    breaks::tidy(&mut pieces);
    let lines = loop {
        breaks::complete(&mut pieces);
        let lines = indent::lines(&pieces);
        if !wrap::long_lines(&mut pieces, &lines) {
            break lines;
        }
    };
    let mut formatted = print::print(&pieces, &lines);
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) {
        formatted = formatted.replace('\n', "\r\n");
    }
    if text.starts_with(BYTE_ORDER_MARK) {
        formatted.insert(0, BYTE_ORDER_MARK);
    }
    Ok(formatted)
}
