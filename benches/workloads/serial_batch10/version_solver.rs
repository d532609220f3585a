// Picks a version of each mod in a pack so that all their version ranges hold, and backtracks when two conflict.
use std::collections::HashMap;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Version {
    major: usize,
    minor: usize,
}
#[derive(PartialEq)]
enum Rule {
    AtLeast,
    Compatible,
}
struct Need {
    name: String,
    rule: Rule,
    version: Version,
}
struct Release {
    version: Version,
    needs: Vec<Need>,
}

impl Need {
    fn parse(text: &str) -> Need {
        let words: Vec<_> = text.split(' ').collect();
        let (major, minor) = words[2].split_once('.').unwrap();
        let version = Version { major: major.parse().unwrap(), minor: minor.parse().unwrap() };
        Need { name: words[0].into(), rule: if words[1] == ">=" { Rule::AtLeast } else { Rule::Compatible }, version }
    }

    fn allows(&self, found: Version) -> bool {
        found >= self.version && (self.rule == Rule::AtLeast || found.major == self.version.major)
    }
}

fn random_need(below: usize, dice: &mut Dice) -> String {
    let (number, rule) = (dice.roll(below), if dice.roll(3) == 0 { "^" } else { ">=" });
    format!("mod{number} {rule} {}.{}", 1 + dice.roll(3), dice.roll(3))
}

struct Solver<'a> {
    registry: &'a HashMap<String, Vec<Release>>,
    needs: Vec<&'a Need>,
    chosen: HashMap<&'a str, Version>,
    tries: usize,
}

impl Solver<'_> {
    fn solve(&mut self, at: usize) -> bool {
        let Some(&need) = self.needs.get(at) else { return true };
        if let Some(&version) = self.chosen.get(need.name.as_str()) {
            return need.allows(version) && self.solve(at + 1);
        }
        let known = self.needs.len();
        for release in &self.registry[&need.name] {
            if self.tries >= 400 {
                break;
            }
            if !need.allows(release.version) {
                continue;
            }
            self.tries += 1;
            self.chosen.insert(&need.name, release.version);
            self.needs.extend(&release.needs);
            if self.solve(at + 1) {
                return true;
            }
            self.needs.truncate(known);
            self.chosen.remove(need.name.as_str());
        }
        false
    }
}

fn main() {
    let mut dice = Dice(2024);
    let mut registry = HashMap::new();
    for i in 0..120 {
        let mut releases = Vec::new();
        for major in (1..=3).rev() {
            for minor in (0..=2 + dice.roll(3)).rev() {
                let count = if i < 10 { 0 } else { dice.roll(4) };
                let needs = (0..count).map(|_| Need::parse(&random_need(i, &mut dice))).collect();
                releases.push(Release { version: Version { major, minor }, needs });
            }
        }
        registry.insert(format!("mod{i}"), releases);
    }
    let (mut solved, mut tries, mut locked) = (0, 0, 0);
    for _ in 0..12000 {
        let wanted: Vec<_> = (0..4).map(|_| Need::parse(&random_need(120, &mut dice))).collect();
        let mut solver =
            Solver { registry: &registry, needs: wanted.iter().collect(), chosen: HashMap::new(), tries: 0 };
        if solver.solve(0) {
            solved += 1;
            let mut lines: Vec<_> = solver
                .chosen
                .iter()
                .map(|(name, version)| format!("{name} {}.{}", version.major, version.minor))
                .collect();
            lines.sort();
            locked = lines.join("\n").bytes().fold(locked, |hash, c| (hash * 31 + u64::from(c)) % 1000000007);
        }
        tries += solver.tries;
    }
    println!("{solved} {tries} {locked}");
}
