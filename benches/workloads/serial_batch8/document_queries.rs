// Runs filters that are themselves data, as in a document database, over player profiles of uneven shape.
use Value::{Int, List, Map, Text};
use std::collections::HashMap;

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(PartialEq)]
enum Value {
    Int(usize),
    Text(String),
    List(Vec<Value>),
    Map(HashMap<String, Value>),
}

impl Value {
    fn get(&self, key: &str) -> Option<&Value> {
        if let Map(fields) = self { fields.get(key) } else { None }
    }
    fn text(&self) -> &str {
        if let Text(text) = self { text } else { "" }
    }
    fn items(&self) -> &[Value] {
        if let List(items) = self { items } else { &[] }
    }
}

fn object(fields: Vec<(&str, Value)>) -> Value {
    Map(fields.into_iter().map(|(key, value)| (key.to_string(), value)).collect())
}

const TAGS: [&str; 5] = ["pvp", "trader", "healer", "builder", "scout"];

fn make_profile(rng: &mut Rng) -> Value {
    let mut fields = vec![("level", Int(rng.below(60)))];
    fields.push(("stats", object(vec![("wins", Int(rng.below(200))), ("gold", Int(rng.below(5000)))])));
    fields.push(("tags", List((0..rng.below(4)).map(|_| Text(TAGS[rng.below(5)].into())).collect())));
    if rng.below(3) > 0 {
        let name = Text(format!("guild{}", rng.below(8)));
        fields.push(("guild", object(vec![("name", name), ("rank", Int(rng.below(5)))])));
    }
    object(fields)
}

fn make_filter(rng: &mut Rng, depth: usize) -> Value {
    let test = |op: &str, path: &[&str], value| {
        let path = List(path.iter().map(|key| Text(key.to_string())).collect());
        object(vec![("op", Text(op.into())), ("path", path), ("value", value)])
    };
    let group = |op: &str, of| object(vec![("op", Text(op.into())), ("of", of)]);
    match rng.below(if depth > 0 { 8 } else { 5 }) {
        0 => test("above", &["level"], Int(rng.below(60))),
        1 => test("above", &["stats", "wins"], Int(rng.below(200))),
        2 => test("equals", &["guild", "name"], Text(format!("guild{}", rng.below(8)))),
        3 => test("equals", &["tags"], Text(TAGS[rng.below(5)].into())),
        4 => test("above", &["guild", "rank"], Int(rng.below(5))),
        5 => group("not", make_filter(rng, depth - 1)),
        6 => group("all", List((0..2).map(|_| make_filter(rng, depth - 1)).collect())),
        _ => group("any", List((0..3).map(|_| make_filter(rng, depth - 1)).collect())),
    }
}

fn matches(profile: &Value, filter: &Value) -> bool {
    let field = |key| filter.get(key).unwrap();
    let lookup = || field("path").items().iter().try_fold(profile, |value, key| value.get(key.text()));
    match field("op").text() {
        "not" => !matches(profile, field("of")),
        "all" => field("of").items().iter().all(|part| matches(profile, part)),
        "any" => field("of").items().iter().any(|part| matches(profile, part)),
        "above" => matches!((lookup(), field("value")), (Some(Int(number)), Int(limit)) if number > limit),
        _ => match lookup() {
            Some(List(items)) => items.contains(field("value")),
            found => found == Some(field("value")),
        },
    }
}

fn main() {
    let mut rng = Rng(2024);
    let profiles: Vec<Value> = (0..4000).map(|_| make_profile(&mut rng)).collect();
    let (mut hits, mut gold) = (0, 0);
    for _ in 0..2500 {
        let filter = make_filter(&mut rng, 3);
        for profile in profiles.iter().filter(|profile| matches(profile, &filter)) {
            hits += 1;
            if let Some(Int(amount)) = profile.get("stats").and_then(|stats| stats.get("gold")) {
                gold += amount;
            }
        }
    }
    println!("{hits} {gold}");
}
