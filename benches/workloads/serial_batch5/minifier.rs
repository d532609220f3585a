// Minifies generated shader code: a coroutine yields its tokens, and the names in it are replaced by short ones.
use std::collections::{HashMap, HashSet};

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const NAMES: [&str; 8] = ["albedo", "normal", "light_dir", "roughness", "fog", "shadow_bias", "uv", "tint"];
const OPERATORS: [&str; 4] = [" + ", " - ", " * ", " / "];

fn make_name(rng: &mut Rng) -> String {
    format!("{}{}", NAMES[rng.roll(8)], rng.roll(12))
}

fn make_expression(depth: usize, rng: &mut Rng) -> String {
    if depth == 0 {
        if rng.roll(3) == 0 { rng.roll(256).to_string() } else { make_name(rng) }
    } else if rng.roll(4) == 0 {
        format!("max({}, {})", make_expression(depth - 1, rng), make_expression(0, rng))
    } else {
        make_expression(depth - 1, rng) + OPERATORS[rng.roll(4)] + &make_expression(0, rng)
    }
}

fn make_source(lines: usize, rng: &mut Rng) -> String {
    (0..lines)
        .map(|_| match rng.roll(5) {
            0 => format!("    # adjust {} before use\n", make_name(rng)),
            1 => format!("    if ({} < 1) {{ return {}; }}\n", make_name(rng), make_expression(1, rng)),
            _ => format!("    float {} = {};\n", make_name(rng), make_expression(1 + rng.roll(3), rng)),
        })
        .collect()
}

enum Token<'a> { Word(&'a str), Number(i64), Symbol(char) }

fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let bytes = source.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(&c) = bytes.get(at) {
            let start = at;
            at += 1;
            if c == b'#' {
                at += source[at..].find('\n')?;
            } else if c.is_ascii_alphabetic() {
                while bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_' {
                    at += 1;
                }
                return Some(Token::Word(&source[start..at]));
            } else if c.is_ascii_digit() {
                while bytes[at].is_ascii_digit() {
                    at += 1;
                }
                return Some(Token::Number(source[start..at].parse().unwrap()));
            } else if !c.is_ascii_whitespace() {
                return Some(Token::Symbol(c as char));
            }
        }
        None
    })
}

fn short_name(number: usize) -> String {
    let mut name = if number < 26 { String::new() } else { short_name(number / 26 - 1) };
    name.push((b'a' + (number % 26) as u8) as char);
    name
}

fn minify(source: &str, reserved: &HashSet<&str>) -> String {
    let mut renamed: HashMap<&str, String> = HashMap::new();
    let mut out = String::new();
    let mut needs_space = false;
    for token in tokens(source) {
        let is_symbol = matches!(token, Token::Symbol(_));
        if needs_space && !is_symbol {
            out.push(' ');
        }
        needs_space = !is_symbol;
        match token {
            Token::Word(text) if reserved.contains(text) => out += text,
            Token::Word(text) => {
                let count = renamed.len();
                out += renamed.entry(text).or_insert_with(|| short_name(count));
            }
            Token::Number(value) => out += &value.to_string(),
            Token::Symbol(mark) => out.push(mark),
        }
    }
    out
}

fn main() {
    let mut rng = Rng(113);
    let reserved = HashSet::from(["float", "if", "return", "max"]);
    let mut checksum = 0;
    for _ in 0..1000 {
        for c in minify(&make_source(100 + rng.roll(200), &mut rng), &reserved).bytes() {
            checksum = (checksum * 31 + c as usize) % 1000000007;
        }
    }
    println!("{checksum}");
}
