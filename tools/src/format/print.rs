//! Writes out the lines.

use super::indent::Line;
use super::piece::{Gap, Kind, Piece, Pieces};
use super::{INDENT, spacing};

pub fn print(pieces: &Pieces, lines: &[Line]) -> String {
    let lines: Vec<_> = lines.iter().map(|line| Printed::new(pieces, line)).collect();
    let mut text = String::new();
    for run in lines.chunk_by(Printed::lines_up_with) {
        // The comments that end neighbouring lines stand in one column, if the author meant them to.
        let is_aligned = run.iter().any(|line| line.comment.is_some_and(|comment| comment.was_padded));
        let column = if is_aligned { run.iter().map(|line| line.code.chars().count()).max().unwrap_or(0) } else { 0 };
        for line in run {
            if line.gap == Gap::BlankLine {
                text.push('\n');
            }
            text += &line.code;
            if let Some(comment) = line.comment {
                text += &" ".repeat(1 + column.saturating_sub(line.code.chars().count()));
                text += comment.text;
            }
            text.push('\n');
        }
    }
    text
}

struct Printed<'p, 't> {
    gap: Gap,
    indent: usize,
    code: String,
    /// The `//` comment after the code.
    comment: Option<&'p Piece<'t>>,
}

impl<'p, 't> Printed<'p, 't> {
    fn new(pieces: &'p Pieces<'t>, line: &Line) -> Self {
        let margin = " ".repeat(line.indent * INDENT);
        let (mut code, mut comment) = (margin.clone(), None);
        for at in line.pieces.clone() {
            let piece = &pieces[at];
            if !piece.starts_line() && piece.kind == Kind::LineComment {
                comment = Some(piece);
                break;
            }
            if !piece.starts_line() && spacing::has_space_before(pieces, at) {
                code.push(' ');
            }
            match piece.kind {
                Kind::BlockComment => code += &block_comment(piece.text, &margin),
                _ => code += piece.text,
            }
        }
        Self { gap: pieces[line.pieces.start].gap, indent: line.indent, code, comment }
    }

    fn lines_up_with(&self, next: &Self) -> bool {
        let is_plain = |line: &Self| line.comment.is_some() && !line.code.contains('\n');
        is_plain(self) && is_plain(next) && self.indent == next.indent && next.gap == Gap::NewLine
    }
}

/// A comment with a `*` at the start of each line moves with its code. Any other stays as it was written.
fn block_comment(text: &str, margin: &str) -> String {
    if !text.lines().skip(1).all(|line| line.trim_start().starts_with('*')) {
        return text.to_owned();
    }
    text.lines().map(str::trim).collect::<Vec<_>>().join(&format!("\n{margin} "))
}
