// Compiles translated messages, with their placeholders and plural forms, into closures, and renders a game's notices.
use std::collections::HashMap;
use std::fmt::Write;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

enum Value {
    Text(&'static str),
    Count(usize),
}
type Render = Box<dyn Fn(&HashMap<&str, Value>, &mut String)>;

// Compiles up to the next `|` or `}`. `{key}` is a placeholder, and `{key:one|other}` picks a form by a count.
fn compile(text: &mut &'static str, form_of: fn(usize) -> usize) -> Render {
    let mut parts: Vec<Render> = Vec::new();
    while !text.is_empty() && !text.starts_with(['|', '}']) {
        let word;
        if let Some(rest) = text.strip_prefix('{') {
            (word, *text) = rest.split_at(rest.find([':', '}']).unwrap());
            let mut forms = Vec::new();
            while !text.starts_with('}') {
                *text = &text[1..];
                forms.push(compile(text, form_of));
            }
            *text = &text[1..];
            parts.push(Box::new(move |values, out| match values[word] {
                Value::Text(text) => out.push_str(text),
                Value::Count(n) if forms.is_empty() => write!(out, "{n}").unwrap(),
                Value::Count(n) => forms[form_of(n)](values, out),
            }));
        } else {
            (word, *text) = text.split_at(text.find(['{', '|', '}']).unwrap_or(text.len()));
            parts.push(Box::new(move |_, out| out.push_str(word)));
        }
    }
    Box::new(move |values, out| parts.iter().for_each(|part| part(values, out)))
}

fn plural_rule(code: &str) -> fn(usize) -> usize {
    match code {
        "fr" => |n| (n > 1) as usize,
        "pl" => |n| match n {
            1 => 0,
            _ if (2..=4).contains(&(n % 10)) && n % 100 / 10 != 1 => 1,
            _ => 2,
        },
        _ => |n| (n != 1) as usize,
    }
}

fn main() {
    let texts = HashMap::from([
        (("en", "loot"), "{who} found {n:a coin|{n} coins} in {place}."),
        (("en", "wait"), "{place} opens in {n} {n:day|days}, for {m:one player|{m} players}."),
        (("en", "join"), "{who} has joined{m: alone| with a party of {m}}."),
        (("fr", "loot"), "{who} trouve {n} {n:sou|sous} dans {place}."),
        (("fr", "wait"), "{place} ouvre dans {n} {n:jour|jours}, pour {m} {m:joueur|joueurs}."),
        (("pl", "loot"), "{who} ma {n:grosz|{n} grosze|{n} groszy} z {place}."),
        (("pl", "join"), "{who} i {m} {m:kot|koty|kotow} w grze."),
    ]);
    let (mut dice, mut compiled, mut digest) = (Dice(2024), HashMap::new(), 0);
    for i in 0..500000 {
        if i % 500 == 0 {
            compiled.clear();
        }
        let values = HashMap::from([
            ("who", Value::Text(["Ada", "Borys", "Celine", "Dag"][dice.roll(4)])),
            ("place", Value::Text(["Highmoor", "Saltmarsh", "Ember Keep"][dice.roll(3)])),
            ("n", Value::Count(dice.roll(30))),
            ("m", Value::Count(1 + dice.roll(6))),
        ]);
        let (code, id) = (["en", "fr", "pl"][dice.roll(3)], ["loot", "wait", "join"][dice.roll(3)]);
        let render = compiled.entry((code, id)).or_insert_with(|| {
            let code = if texts.contains_key(&(code, id)) { code } else { "en" };
            let mut text = texts[&(code, id)];
            compile(&mut text, plural_rule(code))
        });
        let mut notice = String::new();
        render(&values, &mut notice);
        digest = (digest * 31 + notice.len() + notice.as_bytes()[notice.len() / 2] as usize) % 1_000_000_007;
    }
    println!("{digest}");
}
