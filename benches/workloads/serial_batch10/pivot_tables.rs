// Cross-tabulates untyped match records by any two fields, with a chosen aggregate, and draws each table as text.
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const HEROES: [&str; 8] = ["archer", "bard", "cleric", "druid", "knight", "monk", "rogue", "wizard"];
const ARENAS: [&str; 5] = ["canyon", "docks", "forest", "ruins", "tundra"];
const FIELDS: [&str; 5] = ["hero", "arena", "rank", "won", "clan"];
const MEASURES: [&str; 3] = ["kills", "gold", "healing"];

enum Value {
    Int(usize),
    Bool(bool),
    Text(String),
}
type Record = HashMap<&'static str, Value>;
type Aggregate = fn(&[usize]) -> usize;

const AGGREGATES: [Aggregate; 4] = [
    |values| values.len(),
    |values| values.iter().sum::<usize>() / values.len(),
    |values| *values.iter().max().unwrap(),
    |values| values.iter().collect::<HashSet<_>>().len(),
];

fn label<'a>(record: &'a Record, field: &str) -> Cow<'a, str> {
    match record.get(field) {
        Some(Value::Int(number)) => number.to_string().into(),
        Some(Value::Bool(flag)) => if *flag { "true" } else { "false" }.into(),
        Some(Value::Text(text)) => text.into(),
        None => "(none)".into(),
    }
}

fn pivot(records: &[Record], down: &str, across: &str, measure: &str, aggregate: Aggregate) -> String {
    let mut cells: HashMap<_, HashMap<_, Vec<usize>>> = HashMap::new();
    let mut seen = HashSet::new();
    for record in records {
        let Some(&Value::Int(value)) = record.get(measure) else { continue };
        let column = label(record, across);
        if !seen.contains(&column) {
            seen.insert(column.clone());
        }
        cells.entry(label(record, down)).or_default().entry(column).or_default().push(value);
    }
    let mut rows: Vec<_> = cells.keys().collect();
    let mut columns: Vec<_> = seen.into_iter().collect();
    rows.sort();
    columns.sort();
    let mut text = format!("{down:<10}");
    for column in &columns {
        write!(text, "{column:>9}").unwrap();
    }
    text.push('\n');
    for row in rows {
        write!(text, "{row:<10}").unwrap();
        for column in &columns {
            match cells[row].get(column) {
                Some(values) => write!(text, "{:>9}", aggregate(values)).unwrap(),
                None => write!(text, "{:>9}", "-").unwrap(),
            }
        }
        text.push('\n');
    }
    text
}

fn main() {
    let mut dice = Dice(2024);
    let mut records = Vec::new();
    for _ in 0..4000 {
        let mut record = Record::from([
            ("hero", Value::Text(HEROES[dice.roll(8)].into())),
            ("arena", Value::Text(ARENAS[dice.roll(5)].into())),
            ("rank", Value::Int(1 + dice.roll(12))),
            ("won", Value::Bool(dice.roll(2) == 0)),
            ("kills", Value::Int(dice.roll(25))),
            ("gold", Value::Int(500 + dice.roll(9000))),
        ]);
        if dice.roll(3) == 0 {
            record.insert("healing", Value::Int(dice.roll(4000)));
        }
        if dice.roll(4) > 0 {
            record.insert("clan", Value::Text(format!("clan {}", dice.roll(15))));
        }
        records.push(record);
    }
    let (mut length, mut digest) = (0, 0);
    for _ in 0..200 {
        for aggregate in AGGREGATES {
            let text = pivot(&records, FIELDS[dice.roll(5)], FIELDS[dice.roll(5)], MEASURES[dice.roll(3)], aggregate);
            length += text.len();
            digest = text.bytes().fold(digest, |hash, c| (hash * 31 + u64::from(c)) % 1000000007);
        }
    }
    println!("{length} {digest}");
}
