// Checks loosely typed monster definitions from mods against a schema, and reports each fault with its path.
use std::collections::HashMap;

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[allow(dead_code)] // No rule reads a bool.
enum Value { Bool(bool), Int(i64), Text(String), List(Vec<Value>), Map(HashMap<&'static str, Value>) }

trait Rule {
    fn check(&self, value: &Value, path: &str, faults: &mut Vec<String>);
}

struct Number(i64, i64);
struct Text(usize);
struct List(Box<dyn Rule>);
struct Record(Vec<(&'static str, Box<dyn Rule>)>);

impl Rule for Number {
    fn check(&self, value: &Value, path: &str, faults: &mut Vec<String>) {
        let Value::Int(n) = *value else { return faults.push(format!("{path}: expected a number")) };
        if n < self.0 || n > self.1 {
            faults.push(format!("{path}: {n} is not in {}..{}", self.0, self.1));
        }
    }
}

impl Rule for Text {
    fn check(&self, value: &Value, path: &str, faults: &mut Vec<String>) {
        let Value::Text(text) = value else { return faults.push(format!("{path}: expected text")) };
        if text.len() > self.0 {
            faults.push(format!("{path}: '{text}' is too long"));
        }
    }
}

impl Rule for List {
    fn check(&self, value: &Value, path: &str, faults: &mut Vec<String>) {
        let Value::List(items) = value else { return faults.push(format!("{path}: expected a list")) };
        for (i, item) in items.iter().enumerate() {
            self.0.check(item, &format!("{path}[{i}]"), faults);
        }
    }
}

impl Rule for Record {
    fn check(&self, value: &Value, path: &str, faults: &mut Vec<String>) {
        let Value::Map(map) = value else { return faults.push(format!("{path}: expected a record")) };
        for (name, rule) in &self.0 {
            match map.get(name) {
                Some(field) => rule.check(field, &format!("{path}.{name}"), faults),
                None => faults.push(format!("{path}: {name} is missing")),
            }
        }
    }
}

const WORDS: [&str; 7] = ["bite", "claw", "fireball", "slam", "venomous_spit", "howl", "frost"];

fn sloppy(value: Value, rng: &mut Rng) -> Value {
    match rng.roll(40) {
        0 => Value::Text("todo".into()),
        1 => Value::Int(-1),
        2 => Value::Bool(true),
        _ => value,
    }
}

fn make_monster(rng: &mut Rng) -> Value {
    let word = |rng: &mut Rng| sloppy(Value::Text(WORDS[rng.roll(7)].into()), rng);
    let number = |rng: &mut Rng, n| sloppy(Value::Int(rng.roll(n) as i64), rng);
    let mut attacks = Vec::new();
    for _ in 0..1 + rng.roll(4) {
        let mut attack = HashMap::from([("name", word(rng)), ("damage", number(rng, 110))]);
        if rng.roll(10) > 0 {
            attack.insert("reach", number(rng, 9));
        }
        attacks.push(sloppy(Value::Map(attack), rng));
    }
    let tags = (0..rng.roll(4)).map(|_| word(rng)).collect();
    Value::Map(HashMap::from([
        ("id", sloppy(Value::Text(format!("mob_{}", rng.roll(2000))), rng)),
        ("health", number(rng, 1000)),
        ("attacks", sloppy(Value::List(attacks), rng)),
        ("tags", sloppy(Value::List(tags), rng)),
    ]))
}

fn main() {
    let mut rng = Rng(41);
    let attack = Record(vec![
        ("name", Box::new(Text(10))),
        ("damage", Box::new(Number(1, 100))),
        ("reach", Box::new(Number(0, 8))),
    ]);
    let schema = Record(vec![
        ("id", Box::new(Text(8))),
        ("health", Box::new(Number(10, 999))),
        ("attacks", Box::new(List(Box::new(attack)))),
        ("tags", Box::new(List(Box::new(Text(8))))),
    ]);
    let mut checksum = 0;
    for _ in 0..105000 {
        let mut faults = Vec::new();
        schema.check(&make_monster(&mut rng), "monster", &mut faults);
        faults.sort();
        for c in faults.join("\n").bytes() {
            checksum = (checksum * 31 + c as usize) % 1000000007;
        }
    }
    println!("{checksum}");
}
