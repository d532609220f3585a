//! Format specs, as in `${x:>8.2f}`, and the format strings of `print("{} {:.2f}", a, b)`.
//!
//! A spec is `[[fill]<|>|^][+][0][width][.precision][d|x|X|b|f|e]`. Whether it suits its value is the checker's concern.

/// The largest width and the largest precision.
pub const MAX_FORMAT_SIZE: u16 = 10_000;

/// The grammar of a spec, for messages.
const GRAMMAR: &str = "[[fill]<|>|^][+][0][width][.precision][d|x|X|b|f|e]";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FormatSpec {
    pub fill: char,
    pub align: Option<Align>,
    pub plus: bool,
    pub zero: bool,
    /// In characters; 0 if none was written.
    pub width: u16,
    pub precision: Option<u16>,
    pub kind: Option<FormatKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Align {
    Left,
    Right,
    Center,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FormatKind {
    Decimal,
    LowerHex,
    UpperHex,
    Binary,
    Fixed,
    Exponent,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FormatPiece {
    Text(Vec<u8>),
    /// `{}` or `{:spec}`.
    Value(Option<FormatSpec>),
    /// `{0}` or `{0:spec}`.
    Numbered(usize, Option<FormatSpec>),
}

impl Default for FormatSpec {
    fn default() -> Self {
        Self { fill: ' ', align: None, plus: false, zero: false, width: 0, precision: None, kind: None }
    }
}

impl FormatSpec {
    /// Reads the text after the `:`. An error is a whole message.
    pub fn parse(text: &str) -> Result<Self, String> {
        let invalid = || format!("invalid format spec '{text}': a spec is {GRAMMAR}");
        if text.contains('{') && !text.starts_with('{') {
            return Err(
                "a format's width must be written as a number: to compute one, use pad_left or pad_right".into()
            );
        }
        let mut spec = Self::default();
        let mut rest = text;

        let mut characters = text.chars();
        if let Some(first) = characters.next() {
            let after_first = characters.as_str();
            if let Some(align) = characters.next().and_then(Align::from_symbol) {
                (spec.fill, spec.align, rest) = (first, Some(align), characters.as_str());
            } else if let Some(align) = Align::from_symbol(first) {
                (spec.align, rest) = (Some(align), after_first);
            }
        }
        spec.plus = take(&mut rest, '+');
        spec.zero = take(&mut rest, '0');
        spec.width = take_size(&mut rest, "width")?.unwrap_or(0);
        if take(&mut rest, '.') {
            spec.precision = Some(take_size(&mut rest, "precision")?.ok_or_else(invalid)?);
        }
        spec.kind = match rest {
            "" => None,
            "d" => Some(FormatKind::Decimal),
            "x" => Some(FormatKind::LowerHex),
            "X" => Some(FormatKind::UpperHex),
            "b" => Some(FormatKind::Binary),
            "f" => Some(FormatKind::Fixed),
            "e" => Some(FormatKind::Exponent),
            _ => return Err(invalid()),
        };
        Ok(spec)
    }
}

impl Align {
    fn from_symbol(symbol: char) -> Option<Self> {
        match symbol {
            '<' => Some(Self::Left),
            '>' => Some(Self::Right),
            '^' => Some(Self::Center),
            _ => None,
        }
    }
}

fn take(rest: &mut &str, wanted: char) -> bool {
    rest.strip_prefix(wanted).map(|after| *rest = after).is_some()
}

fn take_size(rest: &mut &str, what: &str) -> Result<Option<u16>, String> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    match digits.parse() {
        Ok(size) if size <= MAX_FORMAT_SIZE => Ok(Some(size)),
        _ if digits.is_empty() => Ok(None),
        _ => Err(format!("a format's {what} may be at most {MAX_FORMAT_SIZE}")),
    }
}

/// Cuts a format string into text and placeholders. `{{` and `}}` stand for one brace, and a brace that is no part of
/// a placeholder is plain text. An error is a whole message about a bad spec.
pub fn parse_format(text: &[u8]) -> Result<Vec<FormatPiece>, String> {
    let mut pieces = Vec::new();
    let mut literal = Vec::new();
    let mut rest = text;
    loop {
        if let Some(piece) = take_placeholder(&mut rest)? {
            if !literal.is_empty() {
                pieces.push(FormatPiece::Text(std::mem::take(&mut literal)));
            }
            pieces.push(piece);
            continue;
        }
        match rest {
            [] => break,
            [byte @ b'{', b'{', after @ ..] | [byte @ b'}', b'}', after @ ..] | [byte, after @ ..] => {
                literal.push(*byte);
                rest = after;
            }
        }
    }
    if !literal.is_empty() {
        pieces.push(FormatPiece::Text(literal));
    }
    Ok(pieces)
}

/// Takes a `{}`, `{:spec}`, `{0}` or `{0:spec}`, if one comes next.
fn take_placeholder(rest: &mut &[u8]) -> Result<Option<FormatPiece>, String> {
    let Some(inside) = rest.strip_prefix(b"{") else { return Ok(None) };
    let (digits, after_digits) = inside.split_at(inside.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let (spec, after) = match after_digits {
        [b'}', after @ ..] => (None, after),
        [b':', after @ ..] => {
            let end = after.iter().position(|&byte| byte == b'}').ok_or("a '{:' in a format has no closing '}'")?;
            (Some(FormatSpec::parse(&String::from_utf8_lossy(&after[..end]))?), &after[end + 1..])
        }
        _ => return Ok(None),
    };
    *rest = after;
    if digits.is_empty() {
        return Ok(Some(FormatPiece::Value(spec)));
    }
    // No call has as many values as a number that is too large to parse.
    let number = String::from_utf8_lossy(digits).parse().unwrap_or(usize::MAX);
    Ok(Some(FormatPiece::Numbered(number, spec)))
}
