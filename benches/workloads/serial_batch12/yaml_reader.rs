// Reads level files in a small YAML, whose indentation nests maps and lists, into untyped trees, and sums them up.
use std::collections::HashMap;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const KEYS: [&str; 8] = ["name", "health", "loot", "spawn", "waves", "speed", "boss", "doors"];

fn write(dice: &mut Dice, lines: &mut Vec<String>, depth: usize) {
    let is_list = depth > 0 && dice.roll(3) == 0;
    let first = dice.roll(8);
    for i in (1..=2 + dice.roll(4)).rev() {
        let mut head = "  ".repeat(depth);
        head.extend(if is_list { ["", "-"] } else { [KEYS[(first + i) % 8], ":"] });
        match dice.roll(if depth < 4 { 6 } else { 4 }) {
            0 => lines.push(format!("{head} {}", dice.roll(1000))),
            1 => lines.push(format!("{head} {} # tuned by hand", dice.roll(50))),
            2 => lines.push(format!("{head} {}", dice.roll(2) == 0)),
            3 => lines.push(format!("{head} old {}", KEYS[dice.roll(8)])),
            _ => {
                lines.push(head);
                write(dice, lines, depth + 1);
            }
        }
    }
}

enum Value {
    Number(i64),
    Flag(bool),
    Text(String),
    List(Vec<Value>),
    Table(HashMap<String, Value>),
}

fn scalar(text: &str) -> Value {
    match text {
        "true" | "false" => Value::Flag(text == "true"),
        _ => text.parse().map_or_else(|_| Value::Text(text.into()), Value::Number),
    }
}

fn read_block(lines: &[(usize, &str)], at: &mut usize) -> Value {
    let (indent, is_list) = (lines[*at].0, lines[*at].1.starts_with('-'));
    let (mut items, mut fields) = (Vec::new(), HashMap::new());
    while let Some((_, text)) = lines.get(*at).filter(|line| line.0 == indent) {
        *at += 1;
        let (key, rest) = text.split_once(if is_list { '-' } else { ':' }).unwrap();
        let value = if rest.is_empty() { read_block(lines, at) } else { scalar(rest.trim()) };
        if is_list {
            items.push(value);
        } else {
            fields.insert(key.to_string(), value);
        }
    }
    if is_list { Value::List(items) } else { Value::Table(fields) }
}

fn read(source: &str) -> Value {
    let bare = source.lines().map(|line| line.split_once('#').map_or(line, |parts| parts.0));
    let lines: Vec<_> = bare.map(|line| (line.len() - line.trim_start().len(), line.trim())).collect();
    read_block(&lines, &mut 0)
}

fn weigh(value: &Value) -> i64 {
    match value {
        Value::Number(number) => *number,
        Value::Flag(flag) => *flag as i64,
        Value::Text(text) => text.len() as i64,
        Value::List(items) => items.iter().map(|item| 1 + weigh(item)).sum(),
        Value::Table(fields) => fields.iter().map(|(key, item)| key.len() as i64 + weigh(item)).sum(),
    }
}

fn main() {
    let (mut dice, mut total) = (Dice(2024), 0);
    for _ in 0..20000 {
        let mut lines = Vec::new();
        write(&mut dice, &mut lines, 0);
        total += weigh(&read(&lines.join("\n")));
    }
    println!("{total}");
}
