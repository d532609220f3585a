// Reads a makefile, orders its targets by their dependencies, and works out what each edit of a file rebuilds.
use std::collections::{HashMap, HashSet};

const PROJECTS: usize = 60;
const TARGETS: i64 = 1500;
const FOLDERS: [&str; 5] = ["core", "render", "audio", "net", "tools"];

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }
}

struct Target<'a> { needs: Vec<&'a str>, seconds: i64 }

type Targets<'a> = HashMap<&'a str, Target<'a>>;

fn name_of(index: i64) -> String { format!("{}/unit{index}.o", FOLDERS[index as usize % 5]) }

fn make_rules(dice: &mut Dice) -> String {
    let mut text = String::new();
    for index in (0..TARGETS).rev() {
        text += &name_of(index);
        text += ":";
        for _ in 0..index.min(dice.roll(6)) {
            text += " ";
            text += &name_of(dice.roll(index));
        }
        text += &format!(" # {}\n", 1 + dice.roll(20));
    }
    text
}

fn parse(text: &str) -> (Targets<'_>, Vec<&str>) {
    let (mut targets, mut names) = (HashMap::new(), Vec::new());
    for line in text.lines() {
        let (rule, seconds) = line.split_once('#').unwrap();
        let (name, needs) = rule.split_once(':').unwrap();
        targets.insert(name, Target { needs: needs.split_whitespace().collect(), seconds: seconds.trim().parse().unwrap() });
        names.push(name);
    }
    (targets, names)
}

fn build_order<'a>(targets: &Targets<'a>, names: &[&'a str]) -> Vec<&'a str> {
    fn visit<'a>(name: &'a str, targets: &Targets<'a>, seen: &mut HashSet<&'a str>, order: &mut Vec<&'a str>) {
        if !seen.insert(name) { return; }
        for need in &targets[name].needs { visit(need, targets, seen, order); }
        order.push(name);
    }
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    for name in names { visit(name, targets, &mut seen, &mut order); }
    order
}

// How many targets are rebuilt, and how long that takes if all that can run side by side do.
fn rebuild(targets: &Targets, order: &[&str], edited: &str) -> (i64, i64) {
    let mut done_at: HashMap<&str, i64> = HashMap::new();
    let mut longest = 0;
    for &name in order {
        let target = &targets[name];
        let ready = target.needs.iter().filter_map(|need| done_at.get(need).copied()).max();
        if let Some(start) = ready.or((name == edited).then_some(0)) {
            done_at.insert(name, start + target.seconds);
            longest = longest.max(start + target.seconds);
        }
    }
    (done_at.len() as i64, longest)
}

fn main() {
    let mut dice = Dice(71);
    let mut checksum = 0;
    for _ in 0..PROJECTS {
        let text = make_rules(&mut dice);
        let (targets, names) = parse(&text);
        let order = build_order(&targets, &names);
        for _ in 0..50 {
            let (count, seconds) = rebuild(&targets, &order, &name_of(dice.roll(TARGETS / 5)));
            checksum = (checksum * 31 + count * 1000 + seconds) % 1000000007;
        }
    }
    println!("{checksum}");
}
