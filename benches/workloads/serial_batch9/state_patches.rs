// Finds what changed between snapshots of a game's untyped state, and patches a spectator's copy to match.
use Value::{Bool, Int, Map, Text};
use std::collections::HashMap;

struct Dice(i64);
impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Clone, PartialEq)]
enum Value {
    Int(i64),
    Bool(bool),
    Text(String),
    Map(HashMap<String, Value>),
}
type Patch = (Vec<String>, Option<Value>);
const ITEMS: [&str; 6] = ["rope", "torch", "arrow", "bread", "key", "gem"];
const MOODS: [&str; 4] = ["idle", "walking", "fighting", "asleep"];

impl Value {
    fn map(&mut self) -> &mut HashMap<String, Value> {
        if let Map(map) = self { map } else { panic!("not a map") }
    }
    fn int(&mut self) -> &mut i64 {
        if let Int(number) = self { number } else { panic!("not an int") }
    }
    fn at(&mut self, key: &str) -> &mut Value {
        self.map().get_mut(key).unwrap()
    }
    fn weigh(&self) -> i64 {
        match self {
            Int(number) => *number,
            Bool(flag) => *flag as i64,
            Text(text) => text.len() as i64,
            Map(map) => map.iter().map(|(key, part)| key.len() as i64 + part.weigh()).sum(),
        }
    }
}

// A patch with no value removes its key.
fn diff<'a>(before: Option<&Value>, after: &'a Value, path: &mut Vec<&'a str>, patches: &mut Vec<Patch>) {
    if let (Some(Map(before)), Map(after)) = (before, after) {
        for (key, value) in after {
            path.push(key);
            diff(before.get(key), value, path, patches);
            path.pop();
        }
        for key in before.keys().filter(|&key| !after.contains_key(key)) {
            patches.push((path.iter().map(|step| step.to_string()).chain([key.clone()]).collect(), None));
        }
    } else if before != Some(after) {
        patches.push((path.iter().map(|step| step.to_string()).collect(), Some(after.clone())));
    }
}

fn spawn(dice: &mut Dice) -> Value {
    let object = |fields: Vec<(&str, Value)>| Map(fields.into_iter().map(|(k, v)| (k.into(), v)).collect());
    let hp = Int(50 + dice.roll(50));
    let at = object(vec![("x", Int(dice.roll(500))), ("y", Int(dice.roll(500)))]);
    let bag = object(vec![("bread", Int(1))]);
    object(vec![("hp", hp), ("mood", Text("idle".into())), ("seen", Bool(false)), ("at", at), ("bag", bag)])
}

fn main() {
    let mut dice = Dice(2024);
    let mut world = Map((0..60).map(|i| (format!("unit{i}"), spawn(&mut dice))).collect());
    let mut spectator = world.clone();
    let (mut count, mut sent) = (0, 0);
    for _ in 0..18000 {
        for _ in 0..25 {
            let unit = world.at(&format!("unit{}", dice.roll(60)));
            match dice.roll(8) {
                0 => *unit.at("hp").int() -= dice.roll(30),
                1 => *unit.at("mood") = Text(MOODS[dice.roll(4) as usize].into()),
                2 => *unit.at("seen") = Bool(*unit.at("seen") == Bool(false)),
                3 => *unit.at("bag").map().entry(ITEMS[dice.roll(6) as usize].into()).or_insert(Int(0)).int() += 1,
                4 => _ = unit.at("bag").map().remove(ITEMS[dice.roll(6) as usize]),
                _ => ["x", "y"].iter().for_each(|axis| *unit.at("at").at(axis).int() += dice.roll(3)),
            }
            if *unit.at("hp").int() <= 0 {
                *unit = spawn(&mut dice);
            }
        }
        let mut patches = Vec::new();
        diff(Some(&spectator), &world, &mut Vec::new(), &mut patches);
        count += patches.len();
        for (mut path, value) in patches {
            sent += path.join("/").len() as i64 + value.as_ref().map_or(0, Value::weigh);
            let key = path.pop().unwrap();
            let parent = path.iter().fold(&mut spectator, |node, step| node.at(step)).map();
            match value {
                Some(value) => parent.insert(key, value),
                None => parent.remove(&key),
            };
        }
    }
    println!("{count} {sent} {}", spectator.weigh());
}
