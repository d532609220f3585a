// Encodes loosely typed network messages as bencode text, decodes them again, and adds up what arrived.
use std::collections::HashMap;
use std::fmt::Write;

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const KEYS: [&str; 8] = ["id", "name", "pos", "items", "state", "owner", "hp", "tags"];
const WORDS: [&str; 6] = ["idle", "running", "iron sword", "potion", "north gate", "guild of thieves"];

enum Value { Int(i64), Text(String), List(Vec<Value>), Record(HashMap<String, Value>) }

fn make_value(depth: usize, rng: &mut Rng) -> Value {
    match rng.roll(if depth == 0 { 2 } else { 5 }) {
        0 => Value::Int(rng.roll(20000) as i64 - 1000),
        1 => Value::Text(WORDS[rng.roll(6)].into()),
        2 => Value::List((0..1 + rng.roll(5)).map(|_| make_value(depth - 1, rng)).collect()),
        _ => Value::Record(
            (0..1 + rng.roll(5)).map(|_| (KEYS[rng.roll(8)].into(), make_value(depth - 1, rng))).collect(),
        ),
    }
}

fn encode(value: &Value, out: &mut String) {
    match value {
        Value::Int(n) => write!(out, "i{n}e").unwrap(),
        Value::Text(text) => write!(out, "{}:{text}", text.len()).unwrap(),
        Value::List(items) => {
            out.push('l');
            for item in items {
                encode(item, out);
            }
            out.push('e');
        }
        Value::Record(record) => {
            let mut keys: Vec<&String> = record.keys().collect();
            keys.sort();
            out.push('d');
            for key in keys {
                write!(out, "{}:{key}", key.len()).unwrap();
                encode(&record[key], out);
            }
            out.push('e');
        }
    }
}

struct Reader<'a> { text: &'a str, at: usize }

impl Reader<'_> {
    fn eat(&mut self, mark: u8) -> bool {
        let is_there = self.text.as_bytes()[self.at] == mark;
        if is_there {
            self.at += 1;
        }
        is_there
    }
    fn number(&mut self, ending: char) -> i64 {
        let (digits, _) = self.text[self.at..].split_once(ending).unwrap();
        self.at += digits.len() + 1;
        digits.parse().unwrap()
    }
    fn string(&mut self) -> String {
        let size = self.number(':') as usize;
        self.at += size;
        self.text[self.at - size..self.at].into()
    }
    fn read(&mut self) -> Value {
        if self.eat(b'i') {
            Value::Int(self.number('e'))
        } else if self.eat(b'l') {
            let mut list = Vec::new();
            while !self.eat(b'e') {
                list.push(self.read());
            }
            Value::List(list)
        } else if self.eat(b'd') {
            let mut record = HashMap::new();
            while !self.eat(b'e') {
                record.insert(self.string(), self.read());
            }
            Value::Record(record)
        } else {
            Value::Text(self.string())
        }
    }
}

fn weigh(value: &Value) -> usize {
    match value {
        Value::Int(n) => n.unsigned_abs() as usize,
        Value::Text(text) => text.len(),
        Value::List(items) => items.iter().map(|item| 1 + weigh(item)).sum(),
        Value::Record(record) => record.iter().map(|(key, item)| key.len() * weigh(item)).sum(),
    }
}

fn main() {
    let mut rng = Rng(127);
    let mut checksum = 0;
    for _ in 0..29000 {
        let mut wire = String::new();
        encode(&make_value(3, &mut rng), &mut wire);
        checksum = (checksum * 31 + wire.len() + weigh(&Reader { text: &wire, at: 0 }.read())) % 1000000007;
    }
    println!("{checksum}");
}
