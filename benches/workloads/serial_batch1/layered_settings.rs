// Merges layers of nested settings over their defaults, then looks some up by dotted path and weighs the result.
use std::collections::HashMap;
use std::rc::Rc;

const PROFILES: usize = 20000;
const SECTIONS: [&str; 4] = ["video", "audio", "input", "network"];
const KEYS: [&str; 6] = ["level", "mode", "scale", "enabled", "device", "limit"];
const CHOICES: [&str; 4] = ["low", "medium", "high", "automatic"];

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.roll(items.len() as i64) as usize]
    }
}

#[derive(Clone)]
enum Value {
    Int(i64),
    Text(&'static str),
    Flag(bool),
    Section(Rc<HashMap<&'static str, Value>>),
}

fn make_value(dice: &mut Dice) -> Value {
    match dice.roll(3) {
        0 => Value::Int(dice.roll(1000)),
        1 => Value::Text(dice.pick(&CHOICES)),
        _ => Value::Flag(dice.roll(2) == 0),
    }
}

// Each setting and each section is there with a chance of `percent`.
fn make_layer(dice: &mut Dice, depth: i64, percent: i64) -> Value {
    let mut layer = HashMap::new();
    for key in KEYS {
        if dice.roll(100) < percent {
            layer.insert(key, make_value(dice));
        }
    }
    if depth > 0 {
        for section in SECTIONS {
            if dice.roll(100) < percent {
                layer.insert(section, make_layer(dice, depth - 1, percent));
            }
        }
    }
    Value::Section(Rc::new(layer))
}

fn merged(base: &Value, layer: &Value) -> Value {
    let (Value::Section(base), Value::Section(layer)) = (base, layer) else { return layer.clone() };
    let mut result = HashMap::clone(base);
    for (&key, value) in layer.iter() {
        result.entry(key).and_modify(|old| *old = merged(old, value)).or_insert_with(|| value.clone());
    }
    Value::Section(Rc::new(result))
}

fn look_up<'a>(settings: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(settings, |found, part| match found {
        Value::Section(section) => section.get(part),
        _ => None,
    })
}

fn weigh(value: &Value) -> i64 {
    match value {
        Value::Int(number) => *number,
        Value::Text(text) => text.len() as i64,
        Value::Flag(flag) => 1 + i64::from(*flag),
        Value::Section(section) => section.iter().map(|(key, inner)| key.len() as i64 + weigh(inner)).sum(),
    }
}

fn main() {
    let mut dice = Dice(53);
    let defaults = make_layer(&mut dice, 2, 100);
    let mut checksum = 0;
    for _ in 0..PROFILES {
        let mut settings = defaults.clone();
        for _ in 0..3 {
            settings = merged(&settings, &make_layer(&mut dice, 2, 40));
        }
        for _ in 0..10 {
            let mut path = String::new();
            for _ in 0..dice.roll(4) {
                path += dice.pick(&SECTIONS);
                path += ".";
            }
            path += dice.pick(&KEYS);
            checksum += look_up(&settings, &path).map_or(0, weigh);
        }
        checksum = (checksum * 31 + weigh(&settings)) % 1000000007;
    }
    println!("{checksum}");
}
