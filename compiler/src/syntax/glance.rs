//! What an editor can learn from a text's tokens alone, far sooner than from its tree.

use super::token::TokenKind;
use super::{brackets, lexer, load};
use crate::source::FileId;

/// A bracket that is still open at the end of a text.
pub struct OpenBracket {
    pub offset: usize,
    /// How many commas stand directly in it.
    pub commas: usize,
    /// What would complete it.
    pub ending: String,
}

/// The brackets that a text leaves open, the outermost first.
pub fn open_brackets(text: &str) -> Vec<OpenBracket> {
    let Some(tokens) = lexer::lex(FileId(0), text, 0, &mut Vec::new()) else { return Vec::new() };
    let mut open: Vec<OpenBracket> = Vec::new();
    for (at, token) in tokens.list.iter().enumerate() {
        if let Some(closer) = token.kind.closer() {
            let is_header = at > 0 && matches!(tokens.kind(at - 1), TokenKind::For | TokenKind::ParallelFor);
            let ending = match closer {
                TokenKind::RightParen if is_header => ";;)",
                TokenKind::RightBrace => "; }",
                TokenKind::HoleEnd => "}`",
                _ => closer.spelling(),
            };
            open.push(OpenBracket { offset: token.span.start as usize, commas: 0, ending: ending.to_owned() });
        } else if token.kind.is_closer() {
            open.pop();
        } else if let Some(innermost) = open.last_mut() {
            match token.kind {
                TokenKind::Comma => innermost.commas += 1,
                // The header of a loop needs two semicolons, unless it is a range's.
                TokenKind::Semicolon if innermost.ending.ends_with(";)") => _ = innermost.ending.remove(0),
                TokenKind::Colon if innermost.ending == ";;)" => innermost.ending = ")".to_owned(),
                _ => {}
            }
        }
    }
    open
}

/// The path in each of a script's imports, as it is written.
pub fn imported_paths(text: &str) -> Vec<String> {
    let lex = || brackets::pair(lexer::lex(FileId(0), text, 0, &mut Vec::new())?, text, &mut Vec::new());
    let tokens = if text.contains("import") { lex() } else { None };
    tokens.iter().flat_map(load::imports).map(|(path, _)| path).collect()
}
