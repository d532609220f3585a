//! Many small trees of untyped arrays and maps: bags of loot are made, appraised through fields and methods, and dropped.

use std::hint::black_box;
use std::rc::Rc;

const KEPT: usize = 64;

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

trait Item {
    fn count(&self) -> i64;
    fn worth(&self) -> i64;
}

struct Coins {
    count: i64,
}

impl Item for Coins {
    fn count(&self) -> i64 {
        self.count
    }

    fn worth(&self) -> i64 {
        self.count
    }
}

struct Gem {
    count: i64,
    carats: i64,
}

impl Item for Gem {
    fn count(&self) -> i64 {
        self.count
    }

    fn worth(&self) -> i64 {
        self.count * self.carats * self.carats
    }
}

#[derive(Clone)]
enum Value {
    Int(i64),
    Text(&'static str),
    Item(Rc<dyn Item>),
    Array(Rc<Vec<Value>>),
    Map(Rc<[(&'static str, Value)]>),
}

impl Value {
    fn int(&self) -> i64 {
        let Value::Int(n) = self else { panic!("not an int") };
        *n
    }

    fn is_text(&self, wanted: &str) -> bool {
        matches!(self, Value::Text(text) if *text == wanted)
    }

    fn item(&self) -> &dyn Item {
        let Value::Item(item) = self else { panic!("not an item") };
        &**item
    }

    fn array(&self) -> &[Value] {
        let Value::Array(values) = self else { panic!("not an array") };
        values
    }

    fn at(&self, key: &str) -> &Value {
        let Value::Map(entries) = self else { panic!("not a map") };
        &entries.iter().find(|entry| entry.0 == key).expect("a missing key").1
    }
}

fn bag(fee: i64, contents: Vec<Value>) -> Value {
    Value::Map(Rc::new([
        ("kind", Value::Text("bag")),
        ("fee", Value::Int(fee)),
        ("contents", Value::Array(Rc::new(contents))),
    ]))
}

fn make(rng: &mut Lehmer, depth: u32) -> Value {
    if depth == 0 || rng.below(4) == 0 {
        let mut item: Rc<dyn Item> = Rc::new(Coins { count: 1 + rng.below(50) });
        if rng.below(3) == 0 {
            item = Rc::new(Gem { count: 1 + rng.below(3), carats: 1 + rng.below(9) });
        }
        let marks = vec![Value::Int(rng.below(10)), Value::Int(rng.below(10))];
        return Value::Map(Rc::new([
            ("kind", Value::Text("item")),
            ("item", Value::Item(item)),
            ("marks", Value::Array(Rc::new(marks))),
        ]));
    }
    let contents = (0..1 + rng.below(4)).map(|_| make(rng, depth - 1)).collect();
    bag(rng.below(5), contents)
}

fn appraise(node: &Value) -> i64 {
    if node.at("kind").is_text("item") {
        let marks = node.at("marks").array();
        return node.at("item").item().worth() + marks[0].int() * marks[1].int();
    }
    let contents = node.at("contents").array();
    contents.len() as i64 - node.at("fee").int() + contents.iter().map(appraise).sum::<i64>()
}

/// Gives a new tree of the stacks that hold more than `least`, if there are any.
fn sift(node: &Value, least: i64) -> Option<Value> {
    if node.at("kind").is_text("item") {
        return (node.at("item").item().count() > least).then(|| node.clone());
    }
    let contents: Vec<_> = node.at("contents").array().iter().filter_map(|inner| sift(inner, least)).collect();
    (!contents.is_empty()).then(|| bag(0, contents))
}

fn main() {
    let mut rng = Lehmer(1);
    let mut chest: Vec<_> = (0..KEPT).map(|_| make(&mut rng, 3)).collect();

    let mut checksum = 0;
    for drop in 0..black_box(110000) {
        let bag = make(&mut rng, 3);
        checksum += appraise(&bag);
        if let Some(best) = sift(&bag, 25) {
            checksum += appraise(&chest[drop % KEPT]);
            chest[drop % KEPT] = best;
        }
    }
    println!("{checksum}");
}
