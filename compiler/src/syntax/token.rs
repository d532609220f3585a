//! Tokens, and one file's list of them.
//!
//! Words that mean something only in one position (`coroutine`, `override`) and all names of types are identifiers.

use super::format::FormatSpec;
use crate::source::Span;

/// Declares each keyword and symbol once, for both the lexer and the messages.
macro_rules! token_kinds {
    (keywords { $($keyword:ident = $word:literal,)* } symbols { $($symbol:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TokenKind {
            Identifier,
            /// A number, char or string.
            Literal,
            TemplateStart,
            TemplateText,
            /// The `${` in a template.
            HoleStart,
            /// The `:spec` in a hole.
            HoleSpec,
            HoleEnd,
            TemplateEnd,
            /// The first half of `>>` or `>>=`, which stay in two so that `array<array<int>>` can close.
            JoinedGreater,
            /// Text that is no token, which has been reported.
            Invalid,
            End,
            $($keyword,)*
            $($symbol,)*
        }

        pub const KEYWORDS: &[&str] = &[$($word,)*];

        impl TokenKind {
            pub fn keyword(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$keyword),)*
                    _ => None,
                }
            }

            pub fn is_keyword(self) -> bool {
                matches!(self, $(Self::$keyword)|*)
            }

            /// The longest symbol that `text` starts with.
            pub fn symbol_at(text: &[u8]) -> Option<Self> {
                let first = *text.first()?;
                $(if first == const { $text.as_bytes()[0] } && text.starts_with($text.as_bytes()) {
                    return Some(Self::$symbol);
                })*
                None
            }

            /// How the token is written, or nothing if that varies.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Self::$keyword => $word,)*
                    $(Self::$symbol => $text,)*
                    Self::TemplateStart | Self::TemplateEnd => "`",
                    Self::HoleStart => "${",
                    Self::HoleEnd => "}",
                    Self::JoinedGreater => ">",
                    _ => "",
                }
            }
        }
    };
}

token_kinds! {
    keywords {
        Auto = "auto", Break = "break", Case = "case", Catch = "catch", Class = "class", Const = "const",
        Continue = "continue", Default = "default", Do = "do", Else = "else", Enum = "enum", False = "false",
        For = "for", If = "if", Import = "import", Namespace = "namespace", New = "new", Null = "null",
        Operator = "operator", ParallelFor = "parallel_for", Private = "private", Protected = "protected",
        Public = "public", Return = "return", Static = "static", Switch = "switch", This = "this", Throw = "throw",
        True = "true", Try = "try", While = "while", Yield = "yield",
    }
    // Longest first, since the first match wins.
    symbols {
        Ellipsis = "...", LessLessEqual = "<<=", QuestionQuestionEqual = "??=", QuestionDot = "?.",
        ColonColon = "::", Arrow = "->", FatArrow = "=>",
        QuestionQuestion = "??", PlusPlus = "++", MinusMinus = "--", AmpersandAmpersand = "&&", PipePipe = "||",
        LessLess = "<<", EqualEqual = "==", BangEqual = "!=", LessEqual = "<=", GreaterEqual = ">=", PlusEqual = "+=",
        MinusEqual = "-=", StarEqual = "*=", SlashEqual = "/=", PercentEqual = "%=", AmpersandEqual = "&=",
        PipeEqual = "|=", CaretEqual = "^=", LeftParen = "(", RightParen = ")", LeftBracket = "[", RightBracket = "]",
        LeftBrace = "{", RightBrace = "}", Comma = ",", Semicolon = ";", Colon = ":", Dot = ".", Question = "?",
        Plus = "+", Minus = "-", Star = "*", Slash = "/", Percent = "%", Ampersand = "&", Pipe = "|", Caret = "^",
        Tilde = "~", Bang = "!", Less = "<", Greater = ">", Equal = "=",
    }
}

impl TokenKind {
    /// The token that closes this one, if it opens a bracket.
    pub fn closer(self) -> Option<Self> {
        match self {
            Self::LeftParen => Some(Self::RightParen),
            Self::LeftBracket => Some(Self::RightBracket),
            Self::LeftBrace => Some(Self::RightBrace),
            Self::HoleStart => Some(Self::HoleEnd),
            _ => None,
        }
    }

    pub fn is_closer(self) -> bool {
        matches!(self, Self::RightParen | Self::RightBracket | Self::RightBrace | Self::HoleEnd)
    }

    pub fn closes_type_arguments(self) -> bool {
        matches!(self, Self::Greater | Self::JoinedGreater)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    /// For a token with a value, its index among the file's values; for an opening bracket, the index of its closer.
    pub link: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(i64),
    /// A decimal number that is too large for an int, other than after a `-`.
    Unsigned(u64),
    Float(f64),
    Char(u8),
    Bytes(Vec<u8>),
    Spec(FormatSpec),
}

/// One file's tokens. The last is [`TokenKind::End`], which is also what lies at any index past it.
#[derive(Debug, Default)]
pub struct Tokens {
    pub list: Vec<Token>,
    pub values: Vec<Value>,
    pub comments: Vec<Span>,
    /// A string, a comment or a brace was left open. Where it ends is a guess, so any further error may be an echo.
    pub is_garbled: bool,
}

impl Tokens {
    pub fn get(&self, at: usize) -> Token {
        self.list[at.min(self.list.len() - 1)]
    }

    pub fn kind(&self, at: usize) -> TokenKind {
        self.list.get(at).map_or(TokenKind::End, |token| token.kind)
    }

    pub fn value(&self, at: usize) -> Option<&Value> {
        let token = self.get(at);
        let has_value = matches!(token.kind, TokenKind::Literal | TokenKind::TemplateText | TokenKind::HoleSpec);
        has_value.then(|| &self.values[token.link as usize])
    }

    /// The index after a token, or after the whole bracket that it opens.
    pub fn after(&self, at: usize) -> usize {
        let token = self.get(at);
        if token.kind.closer().is_some() { token.link as usize + 1 } else { at + 1 }
    }

    /// The indexes from `start` to the end of the bracket that it lies in, without those in inner brackets.
    pub fn siblings(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&at| Some(self.after(at)))
            .take_while(|&at| !self.kind(at).is_closer() && self.kind(at) != TokenKind::End)
    }
}
