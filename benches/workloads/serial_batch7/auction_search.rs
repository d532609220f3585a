// Compiles the searches of an auction house into closures, and runs them over listings whose fields are untyped.
use std::collections::HashMap;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(PartialEq, PartialOrd)]
enum Value {
    Int(i64),
    Text(&'static str),
    List(Vec<Value>),
}
use Value::{Int, List, Text};

type Listing = HashMap<&'static str, Value>;

const KINDS: [&str; 5] = ["sword", "bow", "helm", "ring", "staff"];
const TAGS: [&str; 6] = ["rare", "cursed", "fire", "frost", "bound", "ancient"];
const STATS: [&str; 3] = ["price", "level", "damage"];

fn pick(words: &[&'static str], dice: &mut Dice) -> Value {
    Text(words[dice.roll(words.len() as i64) as usize])
}

fn make_listing(dice: &mut Dice) -> Listing {
    let mut listing =
        Listing::from([("kind", pick(&KINDS, dice)), ("price", Int(dice.roll(100))), ("level", Int(dice.roll(100)))]);
    if dice.roll(2) == 0 {
        listing.insert("damage", Int(dice.roll(100)));
    }
    listing.insert("tags", List((0..dice.roll(4)).map(|_| pick(&TAGS, dice)).collect()));
    listing
}

fn make_search(depth: i64, dice: &mut Dice) -> Value {
    let choice = if depth == 0 { dice.roll(3) } else { 3 + dice.roll(3) };
    let mut inner = || make_search(depth - 1, dice);
    List(match choice {
        0 => vec![Text("is"), Text("kind"), pick(&KINDS, dice)],
        1 => vec![Text("below"), pick(&STATS, dice), Int(dice.roll(100))],
        2 => vec![Text("has"), Text("tags"), pick(&TAGS, dice)],
        3 => vec![Text("not"), inner()],
        4 => vec![Text("all"), inner(), inner()],
        _ => vec![Text("any"), inner(), inner(), inner()],
    })
}

fn compile(search: &Value) -> Box<dyn Fn(&Listing) -> bool + '_> {
    let List(parts) = search else { panic!("a search is a list") };
    match parts.as_slice() {
        [Text("is"), Text(field), wanted] => Box::new(move |listing| listing[field] == *wanted),
        [Text("below"), Text(field), wanted] => {
            Box::new(move |listing| listing.get(field).is_some_and(|value| value < wanted))
        }
        [Text("has"), Text(field), wanted] => {
            Box::new(move |listing| matches!(&listing[field], List(items) if items.contains(wanted)))
        }
        [Text(op), rest @ ..] => {
            let tests: Vec<_> = rest.iter().map(compile).collect();
            match *op {
                "not" => Box::new(move |listing| !tests[0](listing)),
                "all" => Box::new(move |listing| tests.iter().all(|test| test(listing))),
                _ => Box::new(move |listing| tests.iter().any(|test| test(listing))),
            }
        }
        _ => panic!("a search starts with its operator"),
    }
}

fn main() {
    let mut dice = Dice(1);
    let listings: Vec<Listing> = (0..3000).map(|_| make_listing(&mut dice)).collect();
    let mut checksum = 0;
    for _ in 0..1200 {
        let search = make_search(1 + dice.roll(3), &mut dice);
        let test = compile(&search);
        let mut cheapest = HashMap::new();
        let mut found = 0;
        for listing in listings.iter().filter(|listing| test(listing)) {
            found += 1;
            let (&Text(kind), &Int(price)) = (&listing["kind"], &listing["price"]) else { panic!("a bad listing") };
            if price < *cheapest.get(kind).unwrap_or(&100) {
                cheapest.insert(kind, price);
            }
        }
        checksum = (checksum * 31 + found + cheapest.values().sum::<i64>()) % 1000000007;
    }
    println!("{checksum}");
}
