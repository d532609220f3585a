//! The declarations in a file of the library, found without parsing it. Each is parsed when a script first needs it.
//!
//! Reading only the first line of each is what lets a short script start at once. So the outline relies on the layout
//! that the formatter gives: a declaration starts on a line that is indented as deeply as its namespace. The library's
//! tests compare each outlined declaration with what the parser finds there.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::OnceLock;

use super::ast::Item;
use super::names::KnownNames;
use super::parser::FileParser;
use super::token::Tokens;
use super::{brackets, lexer};
use crate::diagnostic::Diagnostic;
use crate::source::FileId;

/// A file of library code that is written in Abreast.
#[derive(Clone, Copy, Debug)]
pub struct LibraryModule {
    pub name: &'static str,
    pub text: &'static str,
}

pub enum Line {
    /// `namespace name {`
    Open(&'static str),
    /// The `}` of a namespace.
    Close,
    Declaration(Outlined),
}

/// One declaration that is not a namespace.
pub struct Outlined {
    pub name: &'static str,
    /// What stands between its `[[` and `]]`.
    pub attributes: &'static str,
    pub is_type: bool,
    pub is_generic: bool,
    file: FileId,
    text: &'static str,
    range: Range<usize>,
    tokens: OnceLock<Box<(Option<Tokens>, Vec<Diagnostic>)>>,
    parsed: OnceLock<Box<(Vec<Item>, Vec<Diagnostic>)>>,
}

const INDENTATION: usize = 4;

pub fn outline(file: FileId, text: &'static str) -> Vec<Line> {
    let (mut lines, mut depth) = (Vec::new(), 0);
    // Whether the last line has begun a declaration, which goes on until the next one or the end of its namespace.
    let mut is_inside = false;
    let bytes = text.as_bytes();
    for start in [0].into_iter().chain(memchr::memchr_iter(b'\n', bytes).map(|at| at + 1)) {
        let is_blank_at = |column: usize| bytes.get(start + column).is_none_or(u8::is_ascii_whitespace);
        // Most lines lie inside a declaration, and so are blank where the namespace's own lines start.
        let column = depth * INDENTATION;
        if is_blank_at(column) && (depth == 0 || is_blank_at(column - INDENTATION)) {
            continue;
        }
        let code = text[start..].trim_start_matches(' ');
        let indentation = text.len() - start - code.len();
        let line = if indentation + INDENTATION == column && code.starts_with('}') {
            depth -= 1;
            Line::Close
        } else if indentation != column || !starts_declaration(code) {
            continue;
        } else if let Some(rest) = code.strip_prefix("namespace ") {
            depth += 1;
            Line::Open(first_word(rest))
        } else if is_inside && text[..start].trim_ascii_end().ends_with("]]") {
            // Attributes on a line of their own belong to the declaration that they have begun.
            continue;
        } else {
            Line::Declaration(Outlined::new(file, text, start..text.len()))
        };
        if let Some(Line::Declaration(previous)) = lines.last_mut() {
            previous.range.end = start;
        }
        is_inside = matches!(line, Line::Declaration(_));
        lines.push(line);
    }
    lines
}

/// Comments, closing brackets and the labels of a class stand at a declaration's indentation too.
fn starts_declaration(code: &str) -> bool {
    let word = first_word(code);
    code.starts_with("[[") || !(word.is_empty() || matches!(word, "public" | "protected" | "private"))
}

fn is_in_word(byte: u8) -> bool {
    byte == b'_' || byte.is_ascii_alphanumeric()
}

fn first_word(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_in_word(byte)).count()]
}

/// The name in `array<T> name<T>(`, `bool operator<(` or `const int name =`, and whether it has type parameters.
fn declared_name(header: &str) -> (&str, bool) {
    let (mut name, mut is_generic, mut depth, mut at) = ("", false, 0, 0);
    while let Some(&byte) = header.as_bytes().get(at) {
        match byte {
            b'<' => (depth, is_generic) = (depth + 1, true),
            b'>' => depth -= 1,
            b'(' | b'=' | b';' | b'{' if depth == 0 => break,
            _ if depth == 0 && is_in_word(byte) => {
                (name, is_generic) = (first_word(&header[at..]), false);
                if name == "operator" {
                    return (operator_name(&header[at..]), false);
                }
                at += name.len() - 1;
            }
            _ => {}
        }
        at += 1;
    }
    (name, is_generic)
}

/// The start of `operator<(` or `operator*<T>(`, up to its parameters of either kind.
fn operator_name(text: &str) -> &str {
    let name = text.split('(').next().unwrap_or(text);
    name.rsplit_once('<').filter(|_| name.ends_with('>')).map_or(name, |(name, _)| name)
}

impl Outlined {
    fn new(file: FileId, text: &'static str, range: Range<usize>) -> Self {
        let code = text[range.start..].trim_ascii_start();
        let (attributes, header) = code.strip_prefix("[[").and_then(|rest| rest.split_once(']')).unwrap_or(("", code));
        let header = header.trim_start_matches(']').trim_ascii_start();
        let keyword = first_word(header);
        let is_type = matches!(keyword, "class" | "enum");
        let (name, is_generic) = if is_type {
            let rest = header[keyword.len()..].trim_ascii_start();
            let name = first_word(rest);
            (name, rest[name.len()..].starts_with('<'))
        } else {
            declared_name(header)
        };
        Self {
            name,
            attributes,
            is_type,
            is_generic,
            file,
            text,
            range,
            tokens: OnceLock::new(),
            parsed: OnceLock::new(),
        }
    }

    /// Its items and its syntax errors. `shared` keeps the parser, if one has had to be made, for the next declaration.
    pub fn parse<'t>(&'t self, shared: &OnceCell<FileParser<'t>>) -> &'t (Vec<Item>, Vec<Diagnostic>) {
        self.parsed.get_or_init(|| {
            let text = &self.text[..self.range.end];
            let (tokens, errors) = &**self.tokens.get_or_init(|| {
                let mut errors = Vec::new();
                let tokens = lexer::lex(self.file, text, self.range.start, &mut errors);
                Box::new((tokens.and_then(|tokens| brackets::pair(tokens, text, &mut errors)), errors))
            });
            let Some(tokens) = tokens else { return Box::new((Vec::new(), errors.clone())) };
            let parsed = shared.get_or_init(parser).parse(tokens, text);
            Box::new((parsed.items, [errors.as_slice(), &parsed.errors].concat()))
        })
    }
}

/// A parser for the library. That never compares in a way that looks like type arguments, so any name may be a generic.
fn parser<'t>() -> FileParser<'t> {
    struct AllGeneric;

    impl KnownNames for AllGeneric {
        fn is_generic(&self, _: &str) -> bool {
            true
        }

        fn is_type(&self, _: &str) -> bool {
            false
        }

        fn is_variable(&self, _: &str) -> bool {
            false
        }
    }

    FileParser::new(&AllGeneric)
}
