// Upgrades old saved games, held as untyped trees, through a chain of migration steps, and digests the results.
use std::collections::HashMap;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

enum Value {
    Int(i64),
    Text(String),
    List(Vec<Value>),
    Table(Save),
}
use Value::{Int, List, Table, Text};

type Save = HashMap<String, Value>;
type Step = Box<dyn Fn(&mut Save)>;

const GOODS: [&str; 8] = ["sword", "potion", "arrow", "rope", "gem", "bread", "key", "torch"];

fn old_save(dice: &mut Dice) -> Save {
    let bag = (0..3 + dice.roll(10)).map(|_| Text(GOODS[dice.roll(8) as usize].into())).collect();
    Save::from([
        ("name".into(), Text(format!("hero{}", dice.roll(1000)))),
        ("hp".into(), Int(dice.roll(100))),
        ("x".into(), Int(dice.roll(500))),
        ("y".into(), Int(dice.roll(500))),
        ("coins".into(), Int(dice.roll(90000))),
        ("bag".into(), List(bag)),
    ])
}

fn rename(from: &'static str, to: &'static str) -> Step {
    Box::new(move |save| {
        let value = save.remove(from).unwrap();
        save.insert(to.into(), value);
    })
}

fn nest(group: &'static str, keys: &'static [&str]) -> Step {
    Box::new(move |save| {
        let inner = keys.iter().filter_map(|&key| save.remove_entry(key)).collect();
        save.insert(group.into(), Table(inner));
    })
}

fn convert(key: &'static str, change: fn(Value) -> Value) -> Step {
    Box::new(move |save| {
        let (key, value) = save.remove_entry(key).unwrap();
        save.insert(key, change(value));
    })
}

fn stack_up(bag: Value) -> Value {
    let List(items) = bag else { panic!("a bag is a list") };
    let mut counts = Save::new();
    for item in items {
        let Text(name) = item else { panic!("an item is a name") };
        if let Int(count) = counts.entry(name).or_insert(Int(0)) {
            *count += 1;
        }
    }
    Table(counts)
}

fn digest(value: &Value) -> i64 {
    match value {
        Int(number) => *number,
        Text(text) => text.len() as i64,
        List(items) => items.iter().fold(0, |sum, item| (sum * 3 + digest(item)) % 1000003),
        Table(fields) => fields.iter().map(|(key, item)| key.len() as i64 * digest(item)).sum(),
    }
}

fn main() {
    let steps = [
        rename("hp", "health"),
        nest("position", &["x", "y"]),
        convert("coins", |coins| {
            let Int(coins) = coins else { panic!("coins are a number") };
            List(vec![Int(coins / 10000), Int(coins / 100 % 100), Int(coins % 100)])
        }),
        convert("bag", stack_up),
        convert("health", |health| Table(Save::from([("now".into(), health), ("most".into(), Int(100))]))),
        rename("bag", "inventory"),
        nest("player", &["name", "health", "position"]),
    ];
    let mut dice = Dice(1);
    let mut checksum = 0;
    for _ in 0..250000 {
        let mut save = old_save(&mut dice);
        for (version, step) in (1..).zip(&steps) {
            step(&mut save);
            save.insert("version".into(), Int(version));
        }
        checksum = (checksum * 31 + digest(&Table(save))) % 1000000007;
    }
    println!("{checksum}");
}
