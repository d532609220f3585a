//! Whether a space stands between two pieces on one line.

use super::piece::{Bracket, Kind, Pieces, Start};

pub fn has_space_before(pieces: &Pieces, at: usize) -> bool {
    let (before, piece) = (&pieces[at - 1], &pieces[at]);
    match (before.kind, piece.kind) {
        (_, Kind::LineComment) => true,
        (Kind::Open(bracket), _) | (_, Kind::Close(bracket)) => bracket.holds_statements(),
        // `for (;;)`, but `for (int i = 0; ; i++)`.
        (Kind::Semicolon, Kind::Semicolon) => is_inside_header(pieces, at) && piece.parent != Some(at - 2),
        (Kind::TightColon, _) => true,
        (_, Kind::Comma | Kind::Semicolon | Kind::TightColon) => false,
        (Kind::BlockComment, _) | (_, Kind::BlockComment) => true,
        _ if piece.start != Start::Nothing => true,
        // The two halves of `>>` or `>>=`.
        (Kind::Infix(_), Kind::Infix(_)) | (Kind::Assignment, Kind::Assignment) => false,
        // `- -x` is not `--x`.
        (Kind::Prefix, Kind::Prefix) => matches!(before.text, "+" | "-") && piece.text.starts_with(before.text),
        (Kind::Prefix | Kind::Member | Kind::Scope, _) => false,
        (_, Kind::Member | Kind::Scope | Kind::Postfix | Kind::Reference | Kind::OperatorName) => false,
        (_, Kind::Open(Bracket::Call | Bracket::Angle)) => false,
        _ => true,
    }
}

fn is_inside_header(pieces: &Pieces, at: usize) -> bool {
    pieces.bracket_around(at) == Some(Bracket::Header)
}

/// The columns that a piece takes after the one before it. Of one that spans lines, only the first line counts.
pub fn width(pieces: &Pieces, at: usize) -> usize {
    let space = !pieces[at].starts_line() && has_space_before(pieces, at);
    usize::from(space) + pieces[at].text.chars().take_while(|&character| character != '\n').count()
}
