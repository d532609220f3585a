//! Reads JSON text for a serde visitor.
//!
//! serde_json would do, but that the features which a host's other crates pick change the numbers that it reads, and that
//! it rounds a `float32` twice. Here a number stays text until its destination is known.

use std::borrow::Cow;

use serde::de::value::Error;
use serde::de::{DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::deeper;

type Result<T> = std::result::Result<T, Error>;

pub struct Reader<'t> {
    text: &'t str,
    at: usize,
    depth: usize,
    /// After an error, the steps that lead to it, the innermost first.
    path: Vec<String>,
}

impl<'t> Reader<'t> {
    /// Has `read` take the one value that is the whole text. An error says where it is.
    pub fn read_all(text: &'t [u8], read: impl FnOnce(&mut Self) -> Result<()>) -> std::result::Result<(), String> {
        let text = std::str::from_utf8(text)
            .map_err(|error| format!("the text is not UTF-8 at byte {}", error.valid_up_to()))?;
        let mut reader =
            Self { text: text.strip_prefix('\u{feff}').unwrap_or(text), at: 0, depth: 0, path: Vec::new() };
        let outcome = read(&mut reader)
            .and_then(|()| reader.peek().map_or(Ok(()), |_| Err(Error::custom("trailing characters"))));
        outcome.map_err(|error| format!("{error}{}", reader.place()))
    }

    fn place(&self) -> String {
        /// Of a longer path, only so many steps are shown.
        const LONGEST_PATH: usize = 16;
        let path: String = self.path.iter().rev().take(LONGEST_PATH).map(String::as_str).collect();
        let path = if path.is_empty() { path } else { format!(" in {}", path.trim_start_matches('.')) };
        let before = &self.text.as_bytes()[..self.at];
        let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        format!("{path} at line {} column {}", 1 + memchr::memchr_iter(b'\n', before).count(), line.len().max(1))
    }

    fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')).count();
        self.rest().first().copied()
    }

    fn take(&mut self, word: &str) -> bool {
        let is_next = self.rest().starts_with(word.as_bytes());
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    fn expect(&mut self, word: &str, what: &str) -> Result<()> {
        self.peek();
        if self.take(word) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn expected(&mut self, what: &str) -> Error {
        if self.rest().is_empty() {
            return Error::custom(format!("the text ends where {what} is expected"));
        }
        self.at += 1;
        Error::custom(format!("expected {what}"))
    }

    fn digits(&mut self) -> Result<()> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count > 0 { Ok(()) } else { Err(self.expected("a digit")) }
    }

    /// The text of the number that comes next, if one does.
    fn number(&mut self) -> Result<Option<&'t str>> {
        let Some(b'-' | b'0'..=b'9') = self.peek() else { return Ok(None) };
        let start = self.at;
        self.take("-");
        if !self.take("0") {
            self.digits()?;
        }
        if self.take(".") {
            self.digits()?;
        }
        if self.take("e") || self.take("E") {
            _ = self.take("+") || self.take("-");
            self.digits()?;
        }
        Ok(Some(&self.text[start..self.at]))
    }

    fn string(&mut self) -> Result<Cow<'t, str>> {
        self.expect("\"", "a string")?;
        let mut text = Cow::Borrowed("");
        loop {
            let start = self.at;
            self.at += self.rest().iter().take_while(|&&byte| byte >= b' ' && byte != b'"' && byte != b'\\').count();
            text += &self.text[start..self.at];
            if self.take("\"") {
                return Ok(text);
            }
            if !self.take("\\") {
                return Err(self.expected("'\"' or an escape"));
            }
            let escaped = self.escape()?;
            text.to_mut().push(escaped);
        }
    }

    fn escape(&mut self) -> Result<char> {
        const SHORT: [(&str, char); 8] = [
            ("\"", '"'),
            ("\\", '\\'),
            ("/", '/'),
            ("b", '\x08'),
            ("f", '\x0c'),
            ("n", '\n'),
            ("r", '\r'),
            ("t", '\t'),
        ];
        if let Some((_, character)) = SHORT.into_iter().find(|(letter, _)| self.take(letter)) {
            return Ok(character);
        }
        let first = self.code_unit()?;
        let second = if (0xD800..0xDC00).contains(&first) && self.take("\\") { Some(self.code_unit()?) } else { None };
        let decoded = char::decode_utf16([first].into_iter().chain(second)).next();
        decoded
            .and_then(|character| character.ok())
            .ok_or_else(|| Error::custom("an escape is half of a surrogate pair"))
    }

    fn code_unit(&mut self) -> Result<u16> {
        let is_hex = |digits: &&str| self.rest()[0] == b'u' && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let digits = self.text.get(self.at + 1..self.at + 5).filter(is_hex);
        let unit =
            digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()).ok_or_else(|| self.expected("an escape"))?;
        self.at += 5;
        Ok(unit)
    }

    /// Has `visit` read what lies between an opening bracket and `closer`.
    fn inside<T>(&mut self, closer: &'static str, visit: impl FnOnce(Items<'_, 't>) -> Result<T>) -> Result<T> {
        let outer = self.depth;
        self.at += 1;
        let read = deeper(outer, |depth| {
            self.depth = depth;
            visit(Items { reader: self, closer, count: 0, key: Cow::Borrowed("") })
        });
        self.depth = outer;
        let value = read.map_err(Error::custom)??;
        self.expect(closer, "a closing bracket").map(|()| value)
    }
}

/// A number's value, if that is whole and not huge: `4.0`, `1e3` and `-0` are.
fn whole_number(text: &str) -> Option<i128> {
    if let Ok(int) = text.parse::<i64>() {
        return Some(int.into());
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole.trim_start_matches('-'), fraction].concat();
    let significant = digits.trim_matches('0');
    if significant.is_empty() {
        return Some(0);
    }
    let zeros = (digits.len() - digits.trim_end_matches('0').len()) as i64 - fraction.len() as i64;
    let scale = 10i128.checked_pow(exponent.parse::<i64>().ok()?.checked_add(zeros)?.try_into().ok()?)?;
    let magnitude = significant.parse::<i128>().ok()?.checked_mul(scale)?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

fn visit_number<'t, V: Visitor<'t>>(text: &str, int: Option<i128>, visitor: V) -> Result<V::Value> {
    match (int.map(i64::try_from), int.map(u64::try_from)) {
        (Some(Ok(int)), _) => visitor.visit_i64(int),
        (_, Some(Ok(int))) => visitor.visit_u64(int),
        _ => match text.parse::<f64>() {
            Ok(float) if float.is_finite() => visitor.visit_f64(float),
            _ => Err(Error::custom("a number is out of range")),
        },
    }
}

impl<'t> Deserializer<'t> for &mut Reader<'t> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        if let Some(text) = self.number()? {
            // Only a float can be a negative zero.
            return visit_number(text, text.parse().ok().filter(|_| text != "-0"), visitor);
        }
        match self.peek() {
            Some(b'"') => visitor.visit_str(&self.string()?),
            Some(b'[') => self.inside("]", |items| visitor.visit_seq(items)),
            Some(b'{') => self.inside("}", |items| visitor.visit_map(items)),
            _ if self.take("null") => visitor.visit_unit(),
            _ if self.take("true") => visitor.visit_bool(true),
            _ if self.take("false") => visitor.visit_bool(false),
            _ => Err(self.expected("a value")),
        }
    }

    /// An int of any type is wanted.
    fn deserialize_i64<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        match self.number()?.map(|text| (text, whole_number(text))) {
            Some((text, None)) => {
                Err(Error::custom(format!("expected {}, but found {text:.40}", &visitor as &dyn serde::de::Expected)))
            }
            Some((text, int)) => visit_number(text, int, visitor),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        let Some(text) = self.number()? else { return self.deserialize_any(visitor) };
        match text.parse::<f32>() {
            Ok(float) if float.is_finite() => visitor.visit_f32(float),
            _ => Err(Error::custom(format!("{text:.40} does not fit a float32"))),
        }
    }

    fn deserialize_option<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        self.peek();
        if self.take("null") { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'t>>
        bool i8 i16 i32 u8 u16 u32 u64 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq tuple
        tuple_struct map struct enum identifier ignored_any
    }
}

/// The elements of an array, or the entries of an object.
struct Items<'r, 't> {
    reader: &'r mut Reader<'t>,
    closer: &'static str,
    count: usize,
    key: Cow<'t, str>,
}

impl Items<'_, '_> {
    fn has_next(&mut self) -> Result<bool> {
        if self.reader.peek() == self.closer.bytes().next() {
            return Ok(false);
        }
        if self.count > 0 {
            self.reader.expect(",", if self.closer == "]" { "',' or ']'" } else { "',' or '}'" })?;
        }
        self.count += 1;
        Ok(true)
    }
}

impl<'t> SeqAccess<'t> for Items<'_, 't> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.has_next()? {
            return Ok(None);
        }
        seed.deserialize(&mut *self.reader)
            .map(Some)
            .inspect_err(|_| self.reader.path.push(format!("[{}]", self.count - 1)))
    }
}

impl<'t> MapAccess<'t> for Items<'_, 't> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.has_next()? {
            return Ok(None);
        }
        self.key = self.reader.string()?;
        self.reader.expect(":", "':'")?;
        seed.deserialize((*self.key).into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(&mut *self.reader).inspect_err(|_| self.reader.path.push(format!(".{:.40}", self.key)))
    }
}
