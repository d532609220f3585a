// Spots the special moves of a fighting game in each player's key presses, with one watcher for each move.
use std::collections::{HashMap, VecDeque};

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Move {
    name: &'static str,
    keys: &'static [&'static str],
    window: usize,
    damage: usize,
    cost: usize,
}
#[derive(Default)]
struct Fighter {
    planned: VecDeque<&'static str>,
    meter: usize,
    dealt: usize,
    busy: usize,
}

const KEYS: [&str; 6] = ["down", "forward", "back", "up", "punch", "kick"];
static MOVES: [Move; 6] = [
    Move { name: "super", keys: &["down", "forward", "down", "forward", "punch"], window: 4, damage: 300, cost: 50 },
    Move { name: "uppercut", keys: &["forward", "down", "forward", "punch"], window: 4, damage: 120, cost: 0 },
    Move { name: "fireball", keys: &["down", "forward", "punch"], window: 5, damage: 70, cost: 0 },
    Move { name: "whirlwind", keys: &["down", "back", "kick"], window: 5, damage: 90, cost: 0 },
    Move { name: "dive", keys: &["up", "down", "kick"], window: 3, damage: 60, cost: 10 },
    Move { name: "dash", keys: &["forward", "forward"], window: 2, damage: 0, cost: 0 },
];

#[derive(Clone, Default)]
struct Watcher {
    step: usize,
    waited: usize,
}

impl Watcher {
    /// Tells whether this frame's key completes the move.
    fn watch(&mut self, special: &Move, key: &str) -> bool {
        if key == special.keys[self.step] {
            self.step += 1;
            self.waited = 0;
        } else if self.step > 0 {
            self.waited += 1;
        }
        let is_complete = self.step == special.keys.len();
        if is_complete || self.waited == special.window {
            *self = Watcher::default();
        }
        is_complete
    }
}

fn press(fighter: &mut Fighter, dice: &mut Dice) -> &'static str {
    if dice.roll(2) == 0 {
        return "";
    }
    if fighter.planned.is_empty() {
        fighter.planned.extend(MOVES[dice.roll(MOVES.len())].keys);
    }
    if dice.roll(6) == 0 { KEYS[dice.roll(KEYS.len())] } else { fighter.planned.pop_front().unwrap() }
}

fn main() {
    let mut dice = Dice(2024);
    let mut performed: HashMap<&str, usize> = HashMap::new();
    let mut dealt = 0;
    for _ in 0..400 {
        let mut fighter = Fighter::default();
        let mut watchers = vec![Watcher::default(); MOVES.len()];
        for _ in 0..3600 {
            let key = press(&mut fighter, &mut dice);
            fighter.busy = fighter.busy.saturating_sub(1);
            for (watcher, special) in watchers.iter_mut().zip(&MOVES) {
                if watcher.watch(special, key) && fighter.busy == 0 && fighter.meter >= special.cost {
                    fighter.meter = fighter.meter + 4 - special.cost;
                    fighter.dealt += special.damage;
                    fighter.busy = 3 + special.damage / 20;
                    *performed.entry(special.name).or_default() += 1;
                }
            }
        }
        dealt += fighter.dealt;
    }
    let counts: Vec<_> = MOVES.iter().map(|special| performed[special.name].to_string()).collect();
    println!("{} {dealt}", counts.join(" "));
}
