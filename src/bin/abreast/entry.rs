//! Makes statements of what is typed at the REPL or after `-e`, where the last `;` may be left out and an expression shows
//! its value.

use abreast::{Entry, LoadError};

/// Gives `compile` the whole statements that the text stands for.
pub fn compile_as_statements<T>(
    text: &str,
    entry: Entry,
    compile: impl Fn(String) -> Result<T, LoadError>,
) -> Result<T, LoadError> {
    let around = |before: &str, end: usize, after: &str| format!("{before}{}{after}{}", &text[..end], &text[end..]);
    match entry {
        // One that has no value to show is a statement.
        Entry::Expression { end } => compile(around("print((", end, "));")).or_else(|_| compile(around("", end, ";"))),
        Entry::Statements { unended: Some(end), .. } => compile(around("", end, ";")),
        Entry::Statements { unended: None, .. } | Entry::Unfinished | Entry::Broken => compile(text.to_owned()),
    }
}
