// Runs Swiss tournaments: sorts the standings, pairs neighbours who have not met, and updates ratings and tie-breaks.
use std::collections::HashSet;

const SEASONS: usize = 500;
const ENTRANTS: usize = 256;
const ROUNDS: usize = 9;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }
}

#[derive(Default)]
struct Player {
    id: usize,
    name: String,
    skill: i64,
    rating: i64,
    points: i64,
    tie_break: i64,
    met: HashSet<usize>,
}

fn rank(standings: &mut [usize], players: &[Player]) {
    standings.sort_by(|&a, &b| {
        let (a, b) = (&players[a], &players[b]);
        (b.points, b.tie_break, b.rating, &a.name).cmp(&(a.points, a.tie_break, a.rating, &b.name))
    });
}

fn play(a: &mut Player, b: &mut Player, dice: &mut Dice) {
    let score = match a.skill - b.skill + dice.roll(601) - 300 {
        41.. => 2,
        ..-40 => 0,
        _ => 1,
    };
    let expected = (0.5 + (a.rating - b.rating) as f64 / 800.0).clamp(0.05, 0.95);
    let change = (32.0 * (score as f64 / 2.0 - expected) + 0.5).floor() as i64;
    a.rating += change;
    b.rating -= change;
    a.points += score;
    b.points += 2 - score;
    a.met.insert(b.id);
    b.met.insert(a.id);
}

fn play_round(standings: &[usize], players: &mut [Player], dice: &mut Dice) {
    let mut waiting: Vec<usize> = standings.iter().rev().copied().collect();
    while let Some(first) = waiting.pop() {
        let index = waiting.iter().rposition(|id| !players[first].met.contains(id)).unwrap_or(0);
        let [a, b] = players.get_disjoint_mut([first, waiting.remove(index)]).unwrap();
        play(a, b, dice);
    }
    for i in 0..players.len() {
        players[i].tie_break = players[i].met.iter().map(|&id| players[id].points).sum();
    }
}

fn main() {
    let mut dice = Dice(59);
    let mut players: Vec<Player> = (0..ENTRANTS)
        .map(|id| Player {
            id,
            name: format!("player_{}_{id}", dice.roll(1000)),
            skill: dice.roll(500),
            rating: 1500,
            ..Player::default()
        })
        .collect();
    let mut checksum = 0;
    for _ in 0..SEASONS {
        for player in &mut players {
            player.points = 0;
            player.tie_break = 0;
            player.met.clear();
        }
        let mut standings: Vec<usize> = (0..ENTRANTS).collect();
        rank(&mut standings, &players);
        for _ in 0..ROUNDS {
            play_round(&standings, &mut players, &mut dice);
            rank(&mut standings, &players);
        }
        for &id in &standings[..10] {
            checksum = (checksum * 31 + id as i64 + players[id].rating) % 1000000007;
        }
    }
    println!("{checksum}");
}
