// Tracks players' quests with closures that listen for game events by topic, and leave when they are done.
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const VERBS: [&str; 3] = ["kill", "gather", "visit"];
const NOUNS: [&str; 6] = ["wolf", "herb", "cave", "bandit", "ore", "tower"];

struct Quest { title: String, open_goals: Cell<usize>, reward: usize }

#[derive(Default)]
struct Progress { gold: usize, active: usize, journal: Vec<String> }

// A listener returns whether it wants to hear more.
type Listener = Box<dyn FnMut(&mut Progress, usize) -> bool>;
type Done = Rc<dyn Fn(&mut Progress)>;

#[derive(Default)]
struct Player { progress: Progress, listeners: HashMap<String, Vec<Listener>> }

impl Player {
    fn emit(&mut self, topic: &str, amount: usize) {
        if let Some(listeners) = self.listeners.get_mut(topic) {
            listeners.retain_mut(|listener| listener(&mut self.progress, amount));
        }
    }
}

fn random_topic(rng: &mut Rng) -> String {
    format!("{}:{}", VERBS[rng.roll(3)], NOUNS[rng.roll(6)])
}

fn collect(needed: usize, done: Done) -> Listener {
    let mut have = 0;
    Box::new(move |progress, amount| {
        have += amount;
        if have >= needed {
            done(progress);
        }
        have < needed
    })
}

fn feat(least: usize, done: Done) -> Listener {
    Box::new(move |progress, amount| {
        if amount >= least {
            done(progress);
        }
        amount < least
    })
}

fn accept_quest(player: &mut Player, number: usize, rng: &mut Rng) {
    let goals = 1 + rng.roll(3);
    let quest = Quest { title: format!("Errand {number}"), open_goals: Cell::new(goals), reward: 10 + rng.roll(90) };
    let goal_done: Done = Rc::new(move |progress| {
        quest.open_goals.set(quest.open_goals.get() - 1);
        if quest.open_goals.get() == 0 {
            progress.gold += quest.reward;
            progress.active -= 1;
            progress.journal.push(format!("{} paid {}", quest.title, quest.reward));
        }
    });
    for _ in 0..goals {
        let topic = random_topic(rng);
        let done = goal_done.clone();
        let listener = if rng.roll(3) == 0 { feat(3 + rng.roll(3), done) } else { collect(5 + rng.roll(20), done) };
        player.listeners.entry(topic).or_default().push(listener);
    }
    player.progress.active += 1;
}

fn main() {
    let mut rng = Rng(67);
    let mut players: Vec<Player> = (0..50).map(|_| Player::default()).collect();
    let mut checksum = 0;
    for step in 0..700000 {
        let index = rng.roll(players.len());
        let player = &mut players[index];
        if player.progress.active < 20 {
            accept_quest(player, step, &mut rng);
        }
        player.emit(&random_topic(&mut rng), 1 + rng.roll(5));
        let progress = &mut player.progress;
        if progress.journal.len() >= 10 {
            checksum = (checksum * 31 + progress.journal.join("; ").len() + progress.gold) % 1000000007;
            progress.journal.clear();
        }
    }
    println!("{checksum}");
}
