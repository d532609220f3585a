// Deals games of Klondike patience and plays each greedily, to find the deals that a beginner could win.
struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Clone, Copy)]
struct Card {
    rank: u8,
    suit: u8,
}
struct Pile {
    hidden: Vec<Card>,
    shown: Vec<Card>,
}
#[derive(Default)]
struct Game {
    piles: Vec<Pile>,
    waste: Vec<Card>,
    homes: [u8; 4],
}

impl Game {
    fn send_home(&mut self, card: Card) -> bool {
        let fits = self.homes[card.suit as usize] == card.rank - 1;
        self.homes[card.suit as usize] += fits as u8;
        fits
    }

    fn place_for(&self, card: Card) -> Option<usize> {
        self.piles.iter().position(|pile| match pile.shown.last() {
            None => card.rank == 13,
            Some(top) => top.rank == card.rank + 1 && top.suit % 2 != card.suit % 2,
        })
    }

    fn make_move(&mut self) -> bool {
        for from in 0..self.piles.len() {
            let Some(&top) = self.piles[from].shown.last() else { continue };
            if self.send_home(top) {
                self.piles[from].shown.pop();
            } else {
                let base = self.piles[from].shown[0];
                if self.piles[from].hidden.is_empty() && base.rank == 13 {
                    continue;
                }
                let Some(to) = self.place_for(base) else { continue };
                let [source, target] = self.piles.get_disjoint_mut([from, to]).unwrap();
                target.shown.append(&mut source.shown);
            }
            let pile = &mut self.piles[from];
            if pile.shown.is_empty() {
                pile.shown.extend(pile.hidden.pop());
            }
            return true;
        }
        let Some(&card) = self.waste.last() else { return false };
        if !self.send_home(card) {
            let Some(to) = self.place_for(card) else { return false };
            self.piles[to].shown.push(card);
        }
        self.waste.pop();
        true
    }
}

fn main() {
    let (mut dice, mut wins, mut moves) = (Dice(2024), 0, 0);
    for _ in 0..6000 {
        let mut stock: Vec<Card> = (0..52).map(|n| Card { rank: n % 13 + 1, suit: n / 13 }).collect();
        for i in (1..52).rev() {
            stock.swap(i, dice.roll(i + 1));
        }
        let mut game = Game::default();
        for i in 0..7 {
            let hidden = stock.drain(stock.len() - i..).rev().collect();
            game.piles.push(Pile { hidden, shown: vec![stock.pop().unwrap()] });
        }
        for _ in 0..3 {
            loop {
                while game.make_move() {
                    moves += 1;
                }
                let Some(card) = stock.pop() else { break };
                game.waste.push(card);
            }
            stock.extend(game.waste.drain(..).rev());
        }
        wins += (game.homes == [13; 4]) as u32;
    }
    println!("{wins} {moves}");
}
