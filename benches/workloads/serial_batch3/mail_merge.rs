// Fills a template with fields, conditions and loops from untyped customer records, to write one letter for each.
use std::collections::HashMap;
use std::fmt::Write;

const LETTERS: i64 = 150000;
const NAMES: [&str; 6] = ["Ada", "Bo", "Cyrus", "Dinah", "Emeka", "Freya"];
const GOODS: [&str; 5] = ["lamp", "kettle", "notebook", "umbrella", "chair"];
const TEMPLATE: &str = concat!(
    "Dear [name],\n[?member]Thank you for being a member.\n[/]Order [number] holds:\n",
    "[*items]  [count] x [title] at [price][?gift] (wrapped for [name])[/]\n[/]It goes to [street], [town].\n",
);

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

enum Part<'a> { Text(&'a str), Field(&'a str), When(&'a str, Vec<Part<'a>>), Each(&'a str, Vec<Part<'a>>) }

enum Value { Int(i64), Flag(bool), Text(String), List(Vec<Record>) }

type Record = HashMap<&'static str, Value>;

fn parse<'a>(source: &mut &'a str) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    while !source.is_empty() {
        let open = source.find('[').unwrap_or(source.len());
        if open > 0 {
            parts.push(Part::Text(&source[..open]));
            *source = &source[open..];
            continue;
        }
        let (tag, rest) = source[1..].split_once(']').unwrap();
        *source = rest;
        parts.push(match &tag[..1] {
            "/" => break,
            "?" => Part::When(&tag[1..], parse(source)),
            "*" => Part::Each(&tag[1..], parse(source)),
            _ => Part::Field(tag),
        });
    }
    parts
}

fn look_up<'a>(scopes: &[&'a Record], key: &str) -> Option<&'a Value> { scopes.iter().rev().find_map(|scope| scope.get(key)) }

fn render(parts: &[Part], scopes: &mut Vec<&Record>, out: &mut String) {
    for part in parts {
        match part {
            Part::Text(text) => *out += text,
            Part::Field(key) => match look_up(scopes, key) {
                Some(Value::Int(number)) => write!(out, "{number}").unwrap(),
                Some(Value::Text(text)) => *out += text,
                _ => panic!("{key} cannot be shown"),
            },
            Part::When(key, body) => {
                if !matches!(look_up(scopes, key), None | Some(Value::Flag(false))) { render(body, scopes, out); }
            }
            Part::Each(key, body) => {
                let Some(Value::List(items)) = look_up(scopes, key) else { panic!("{key} is no list") };
                for item in items {
                    scopes.push(item);
                    render(body, scopes, out);
                    scopes.pop();
                }
            }
        }
    }
}

fn make_customer(number: i64, dice: &mut Dice) -> Record {
    let mut items = Vec::new();
    for _ in 0..1 + dice.roll(5) {
        let mut item = Record::from([
            ("title", Value::Text(dice.pick(&GOODS).to_string())), ("count", Value::Int(1 + dice.roll(12))), ("price", Value::Int(5 + dice.roll(200))),
        ]);
        if dice.roll(4) == 0 { item.insert("gift", Value::Flag(true)); }
        items.push(item);
    }
    Record::from([
        ("name", Value::Text(dice.pick(&NAMES).to_string())), ("number", Value::Int(number)), ("member", Value::Flag(dice.roll(2) == 0)),
        ("items", Value::List(items)), ("street", Value::Text(format!("{} Mill Lane", 1 + dice.roll(300)))),
    ])
}

fn main() {
    let mut dice = Dice(97);
    let mut source = TEMPLATE;
    let letter = parse(&mut source);
    let shop = Record::from([("town", Value::Text("Ambridge".to_string()))]);
    let mut checksum = 0;
    for number in 0..LETTERS {
        let customer = make_customer(number, &mut dice);
        let mut text = String::new();
        render(&letter, &mut vec![&shop, &customer], &mut text);
        checksum = (checksum * 31 + text.len() + usize::from(text.as_bytes()[text.len() / 2])) % 1000000007;
    }
    println!("{checksum}");
}
