// Plays many solo games of a deck-building card game, whose cards carry their effects as closures.
use std::collections::HashMap;

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Turn { coins: usize, actions: usize, buys: usize, draws: usize }
struct Card { name: &'static str, cost: usize, points: usize, is_action: bool, effect: Option<Box<dyn Fn(&mut Turn)>> }

fn treasure(name: &'static str, cost: usize, coins: usize) -> Card {
    Card { name, cost, points: 0, is_action: false, effect: Some(Box::new(move |turn| turn.coins += coins)) }
}
fn land(name: &'static str, cost: usize, points: usize) -> Card {
    Card { name, cost, points, is_action: false, effect: None }
}
fn action(name: &'static str, cost: usize, effect: impl Fn(&mut Turn) + 'static) -> Card {
    Card { name, cost, points: 0, is_action: true, effect: Some(Box::new(effect)) }
}

struct Player<'a> { deck: Vec<&'a Card>, discards: Vec<&'a Card> }

impl<'a> Player<'a> {
    fn draw(&mut self, rng: &mut Rng) -> Option<&'a Card> {
        if self.deck.is_empty() {
            std::mem::swap(&mut self.deck, &mut self.discards);
            for i in (1..self.deck.len()).rev() {
                self.deck.swap(i, rng.roll(i + 1));
            }
        }
        self.deck.pop()
    }
}

fn play_game(cards: &[Card], rng: &mut Rng) -> usize {
    let mut supply: HashMap<&str, usize> = cards.iter().map(|card| (card.name, 8)).collect();
    let mut player = Player { deck: Vec::new(), discards: (0..10).map(|i| &cards[usize::from(i >= 7)]).collect() };
    let (mut points, mut turns) = (0, 0);
    while supply["castle"] > 4 && turns < 40 {
        turns += 1;
        let mut turn = Turn { coins: 0, actions: 1, buys: 1, draws: 5 };
        let mut table = Vec::new();
        while turn.draws > 0 {
            turn.draws -= 1;
            let Some(card) = player.draw(rng) else { break };
            table.push(card);
            if card.is_action {
                if turn.actions == 0 {
                    continue;
                }
                turn.actions -= 1;
            }
            if let Some(effect) = &card.effect {
                effect(&mut turn);
            }
        }
        for _ in 0..turn.buys {
            let mut offers: Vec<&Card> =
                cards.iter().filter(|card| card.cost > 2 && card.cost <= turn.coins && supply[card.name] > 0).collect();
            if offers.is_empty() {
                break;
            }
            offers.sort_by(|a, b| b.cost.cmp(&a.cost).then_with(|| a.name.cmp(b.name)));
            let bought = offers[rng.roll(offers.len().min(2))];
            *supply.get_mut(bought.name).unwrap() -= 1;
            turn.coins -= bought.cost;
            points += bought.points;
            table.push(bought);
        }
        player.discards.extend(table);
    }
    points * 100 + turns
}

fn main() {
    let mut rng = Rng(97);
    let cards = [
        treasure("penny", 0, 1), land("hut", 2, 1), treasure("shilling", 3, 2), treasure("crown", 6, 3),
        land("manor", 5, 3), land("castle", 8, 6),
        action("hamlet", 3, |turn| { turn.draws += 1; turn.actions += 2; }),
        action("forge", 4, |turn| turn.draws += 3),
        action("bazaar", 5, |turn| { turn.draws += 1; turn.actions += 1; turn.coins += 1; turn.buys += 1; }),
        action("lender", 4, |turn| turn.coins += turn.coins / 2 + 1),
    ];
    let mut checksum = 0;
    for _ in 0..8000 {
        checksum = (checksum * 31 + play_game(&cards, &mut rng)) % 1000000007;
    }
    println!("{checksum}");
}
