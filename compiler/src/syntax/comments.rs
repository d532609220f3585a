//! Doc comments. Any comment is one if it stands directly above a declaration, on lines of its own.

use crate::source::Span;

/// The text of the comments directly above the line on which `declared` starts, without their slashes and stars.
/// `comments` are those of that file, and `text` is its text.
pub fn documentation(declared: Span, comments: &[Span], text: &str) -> String {
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |before| before + 1);
    let mut below = line_start(declared.start as usize);
    // Attributes on lines of their own stand between the comment and the declaration.
    while below > 0
        && text[line_start(below - 1)..below].trim().strip_prefix("[[").is_some_and(|rest| rest.ends_with("]]"))
    {
        below = line_start(below - 1);
    }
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
