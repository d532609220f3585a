// Styles the nodes of game menus from a sheet of rules, by descendant selectors, specificity and inheritance.
use std::collections::{HashMap, HashSet};

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const TAGS: [&str; 6] = ["panel", "row", "button", "label", "icon", "slider"];
const MARKS: [&str; 8] = ["dark", "wide", "active", "locked", "rare", "small", "alert", "hint"];
const PROPERTIES: [&str; 6] = ["colour", "font", "margin", "padding", "border", "opacity"];

struct Node {
    tag: &'static str,
    marks: HashSet<&'static str>,
    children: Vec<Node>,
}
struct Step {
    tag: String,
    mark: Option<String>,
}
struct Rule {
    steps: Vec<Step>,
    weight: usize,
    property: String,
    value: usize,
}

fn fits(step: &Step, node: &Node) -> bool {
    node.tag == step.tag && step.mark.as_deref().is_none_or(|mark| node.marks.contains(mark))
}

fn parse(line: &str) -> Rule {
    let (selector, setting) = line.split_once(" => ").unwrap();
    let (property, value) = setting.split_once(':').unwrap();
    let step = |word: &str| match word.split_once('.') {
        Some((tag, mark)) => Step { tag: tag.into(), mark: Some(mark.into()) },
        None => Step { tag: word.into(), mark: None },
    };
    let steps: Vec<Step> = selector.split_whitespace().map(step).collect();
    let weight = steps.iter().map(|step| if step.mark.is_some() { 11 } else { 1 }).sum();
    Rule { steps, weight, property: property.into(), value: value.parse().unwrap() }
}

fn applies(rule: &Rule, node: &Node, path: &[&Node]) -> bool {
    let (last, rest) = rule.steps.split_last().unwrap();
    let mut above = path.iter().rev();
    fits(last, node) && rest.iter().rev().all(|step| above.any(|node| fits(step, node)))
}

fn build(dice: &mut Dice, depth: usize) -> Node {
    let tag = TAGS[dice.roll(6)];
    let marks = (0..dice.roll(3)).map(|_| MARKS[dice.roll(8)]).collect();
    let count = if depth < 5 { 1 + dice.roll(4) } else { 0 };
    Node { tag, marks, children: (0..count).map(|_| build(dice, depth + 1)).collect() }
}

fn restyle<'a>(rules: &[Rule], node: &'a Node, path: &mut Vec<&'a Node>, outer: &HashMap<&str, usize>) -> usize {
    let mut style = HashMap::from([("colour", outer["colour"]), ("font", outer["font"])]);
    for rule in rules.iter().filter(|rule| applies(rule, node, path)) {
        style.insert(&rule.property, rule.value);
    }
    path.push(node);
    let inner: usize = node.children.iter().map(|child| restyle(rules, child, path, &style)).sum();
    path.pop();
    inner + style.values().sum::<usize>()
}

fn main() {
    let (mut dice, mut total) = (Dice(2024), 0);
    for _ in 0..300 {
        let mut rules = Vec::new();
        for _ in 0..120 {
            let mut line = String::new();
            for _ in 0..=dice.roll(3) {
                line += TAGS[dice.roll(6)];
                if dice.roll(2) == 0 {
                    line.extend([".", MARKS[dice.roll(8)]]);
                }
                line.push(' ');
            }
            rules.push(parse(&format!("{line}=> {}:{}", PROPERTIES[dice.roll(6)], dice.roll(100))));
        }
        rules.sort_by_key(|rule| rule.weight);
        total += restyle(&rules, &build(&mut dice, 0), &mut Vec::new(), &HashMap::from([("colour", 0), ("font", 12)]));
    }
    println!("{total}");
}
