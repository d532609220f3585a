//! Doc comments. Any comment is one if it stands directly above a declaration, on lines of its own.

use super::lexer;
use crate::source::{FileId, Span};

/// The comments in a text. A script's are in its [`File`](super::ast::File) already, but the library's are not kept.
pub fn comments(file: FileId, text: &str) -> Vec<Span> {
    lexer::lex(file, text, 0, &mut Vec::new()).map(|tokens| tokens.comments).unwrap_or_default()
}

/// The text of the comments directly above the line on which `declared` starts, without their slashes and stars.
/// `comments` are those of that file, and `text` is its text.
pub fn documentation(declared: Span, comments: &[Span], text: &str) -> String {
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |before| before + 1);
    let mut below = line_start(declared.start as usize);
    let earlier = &comments[..comments.partition_point(|comment| comment.end as usize <= below)];
    let mut lines = Vec::new();
    for comment in earlier.iter().rev().map(|comment| comment.range()) {
        let (before, gap) = (line_start(comment.start), &text[comment.end..below]);
        let is_adjacent = gap.trim().is_empty() && gap.matches('\n').count() == 1;
        if !is_adjacent || !text[before..comment.start].trim().is_empty() || text[comment.start..].starts_with('#') {
            break;
        }
        lines.extend(words_of(&text[comment]).into_iter().rev());
        below = before;
    }
    lines.reverse();
    lines.join("\n").trim().to_owned()
}

fn words_of(comment: &str) -> Vec<&str> {
    match comment.strip_prefix("/*") {
        Some(block) => {
            block.trim_end_matches("*/").lines().map(|line| line.trim().trim_start_matches('*').trim()).collect()
        }
        None => {
            let line = comment.trim_start_matches('/');
            vec![line.strip_prefix(' ').unwrap_or(line).trim_end()]
        }
    }
}
