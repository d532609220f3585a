// Works out the stats of heroes from stacked modifiers that come and go, and keeps each result until it is stale.
use std::collections::HashMap;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Clone, Copy)]
enum Effect {
    Flat(usize),
    Derived(&'static str),
    Percent(usize),
}
#[derive(Clone, Copy)]
struct Modifier {
    stat: &'static str,
    order: usize,
    expires: usize,
    effect: Effect,
}
struct Hero {
    base: HashMap<&'static str, usize>,
    known: HashMap<&'static str, usize>,
    modifiers: Vec<Modifier>,
}

impl Hero {
    fn add(&mut self, modifier: Modifier) {
        let at = self.modifiers.iter().position(|other| other.order > modifier.order);
        self.modifiers.insert(at.unwrap_or(self.modifiers.len()), modifier);
        self.known.clear();
    }

    fn expire(&mut self, turn: usize) {
        let before = self.modifiers.len();
        self.modifiers.retain(|modifier| modifier.expires > turn);
        if self.modifiers.len() < before {
            self.known.clear();
        }
    }

    fn get(&mut self, stat: &'static str) -> usize {
        if let Some(&value) = self.known.get(stat) {
            return value;
        }
        let mut value = self.base[stat];
        for i in 0..self.modifiers.len() {
            if self.modifiers[i].stat == stat {
                value = match self.modifiers[i].effect {
                    Effect::Flat(amount) => value + amount,
                    Effect::Derived(source) => value + self.get(source) / 4,
                    Effect::Percent(percent) => value * percent / 100,
                };
            }
        }
        self.known.insert(stat, value);
        value
    }
}

const STATS: [&str; 6] = ["strength", "agility", "wisdom", "attack", "armour", "speed"];

fn random_modifier(expires: usize, dice: &mut Dice) -> Modifier {
    let order = dice.roll(3);
    let (stat, effect) = match order {
        0 => (STATS[dice.roll(6)], Effect::Flat(1 + dice.roll(20))),
        1 => (STATS[3 + dice.roll(3)], Effect::Derived(STATS[dice.roll(3)])),
        _ => (STATS[dice.roll(6)], Effect::Percent(70 + dice.roll(80))),
    };
    Modifier { stat, order, expires, effect }
}

fn main() {
    let mut dice = Dice(2024);
    let mut heroes = Vec::new();
    for _ in 0..200 {
        let base = STATS.iter().map(|&stat| (stat, 20 + dice.roll(60))).collect();
        heroes.push(Hero { base, known: HashMap::new(), modifiers: Vec::new() });
    }
    let (mut damage, mut dodges) = (0, 0);
    for turn in 0..3000 {
        if turn % 2 == 0 {
            let aura = random_modifier(turn + 5 + dice.roll(40), &mut dice);
            let party = dice.roll(10) * 20;
            for hero in &mut heroes[party..party + 20] {
                hero.add(aura);
            }
        }
        for hero in 0..heroes.len() {
            heroes[hero].expire(turn);
            if dice.roll(5) == 0 {
                heroes[hero].add(random_modifier(turn + 5 + dice.roll(60), &mut dice));
            }
            let target = dice.roll(200);
            if heroes[target].get("speed") > heroes[hero].get("speed") + dice.roll(40) {
                dodges += 1;
            } else {
                damage += heroes[hero].get("attack").saturating_sub(heroes[target].get("armour") / 2).max(1);
            }
        }
    }
    println!("{damage} {dodges}");
}
