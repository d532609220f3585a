//! A hand-written tokenizer and parser on one-character strings: spreadsheet formulas are cut into tokens and evaluated.

use std::collections::HashMap;
use std::hint::black_box;

const FORMULAS: usize = 200;
const MODULUS: i64 = 1000003;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: i64) -> i64 {
        self.next() % n
    }
}

const NAMES: [&str; 6] = ["price", "tax", "count", "rebate", "weight", "zone"];
const OPERATORS: [&str; 5] = [" + ", " - ", " * ", "+", "*"];

fn write(rng: &mut Lehmer, depth: u32) -> String {
    let choice = rng.below(if depth == 0 { 2 } else { 8 });
    match choice {
        0 => return rng.below(5000).to_string(),
        1 => return NAMES[rng.below(6) as usize].to_owned(),
        _ => {}
    }
    let (left, right) = (write(rng, depth - 1), write(rng, depth - 1));
    match choice {
        2 => format!("min({left}, {right})"),
        3 => format!("max({left}, {right})"),
        4 => format!("({left}{}{right})", OPERATORS[rng.below(5) as usize]),
        _ => format!("{left}{}{right}", OPERATORS[rng.below(5) as usize]),
    }
}

struct Token<'a> {
    kind: &'a str,
    text: &'a str,
}

fn is_digit(c: &str) -> bool {
    ("0"..="9").contains(&c)
}

fn is_letter(c: &str) -> bool {
    ("a"..="z").contains(&c)
}

fn tokenize(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let c = &text[at..at + 1];
        let start = at;
        at += 1;
        let kind = match c {
            " " => continue,
            "+" | "-" | "*" | "(" | ")" | "," => c,
            _ if is_digit(c) => {
                while at < text.len() && is_digit(&text[at..at + 1]) {
                    at += 1;
                }
                "number"
            }
            _ => {
                while at < text.len() && is_letter(&text[at..at + 1]) {
                    at += 1;
                }
                "name"
            }
        };
        tokens.push(Token { kind, text: &text[start..at] });
    }
    tokens.push(Token { kind: "end", text: "" });
    tokens
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    cells: &'a HashMap<&'a str, i64>,
}

impl Parser<'_> {
    fn accept(&mut self, kind: &str) -> bool {
        let is_next = self.tokens[self.at].kind == kind;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, kind: &str) {
        assert!(self.accept(kind), "expected {kind}");
    }

    fn atom(&mut self) -> i64 {
        let text = self.tokens[self.at].text;
        if self.accept("number") {
            return text.parse().unwrap();
        }
        if self.accept("(") {
            let inner = self.sum();
            self.expect(")");
            return inner;
        }
        self.expect("name");
        if !self.accept("(") {
            return self.cells[text];
        }
        let first = self.sum();
        self.expect(",");
        let second = self.sum();
        self.expect(")");
        if text == "min" { first.min(second) } else { first.max(second) }
    }

    fn product(&mut self) -> i64 {
        let mut value = self.atom();
        while self.accept("*") {
            value = value * self.atom() % MODULUS;
        }
        value
    }

    fn sum(&mut self) -> i64 {
        let mut value = self.product();
        loop {
            if self.accept("+") {
                value = (value + self.product()) % MODULUS;
            } else if self.accept("-") {
                value = (value + MODULUS - self.product()) % MODULUS;
            } else {
                return value;
            }
        }
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let formulas: Vec<_> = (0..FORMULAS).map(|_| write(&mut rng, 5)).collect();
    let mut cells = HashMap::new();

    let mut checksum = 0;
    for _ in 0..black_box(1400) {
        for name in NAMES {
            cells.insert(name, rng.below(1000));
        }
        for formula in &formulas {
            let mut parser = Parser { tokens: tokenize(formula), at: 0, cells: &cells };
            checksum += parser.sum();
            parser.expect("end");
        }
    }
    println!("{checksum}");
}
