// Chooses a move in each of many games of mancala, by Monte Carlo tree search with random playouts.
use rayon::prelude::*;

const PITS: usize = 6;
const SLOTS: usize = 2 * PITS + 2;
const GAMES: usize = 96;
const PLAYOUTS: usize = 3000;

struct Dice {
    state: usize,
}

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state * 48271 % 2147483647;
        self.state % limit
    }
}

// Each player has six pits and then a store.
#[derive(Clone)]
struct Board {
    seeds: [i64; SLOTS],
    player: usize,
}

impl Board {
    fn on_side(&self, side: usize) -> i64 {
        self.seeds[side * (PITS + 1)..][..PITS].iter().sum()
    }

    fn is_over(&self) -> bool {
        self.on_side(0) == 0 || self.on_side(1) == 0
    }

    fn can_sow(&self, pit: usize) -> bool {
        self.seeds[self.player * (PITS + 1) + pit] > 0
    }

    fn reward(&self, side: usize) -> f64 {
        0.5 + 0.5 * (self.on_side(side) + self.seeds[side * (PITS + 1) + PITS] - 24).signum() as f64
    }

    fn sow(&mut self, pit: usize) {
        let first = self.player * (PITS + 1);
        let store = first + PITS;
        let mut at = first + pit;
        let mut hand = std::mem::take(&mut self.seeds[at]);
        while hand > 0 {
            at = (at + 1) % SLOTS;
            if at == (store + PITS + 1) % SLOTS {
                continue;
            }
            self.seeds[at] += 1;
            hand -= 1;
        }
        if (first..store).contains(&at) && self.seeds[at] == 1 {
            self.seeds[store] += std::mem::take(&mut self.seeds[2 * PITS - at]);
        }
        if at != store {
            self.player = 1 - self.player;
        }
    }

    fn sow_any(&mut self, dice: &mut Dice) {
        let mut pit = dice.below(PITS);
        while !self.can_sow(pit) {
            pit = (pit + 1) % PITS;
        }
        self.sow(pit);
    }
}

#[derive(Default)]
struct Node {
    pit: usize,
    mover: usize,
    visits: usize,
    wins: f64,
    children: Vec<usize>,
}

fn most_promising(tree: &[Node], parent: usize) -> usize {
    let curiosity = 0.4 * (tree[parent].visits as f64).sqrt();
    let (mut best, mut best_score) = (0, -1.0);
    for &child in &tree[parent].children {
        let score = (tree[child].wins + 0.5 + curiosity) / (tree[child].visits + 1) as f64;
        if score > best_score {
            (best, best_score) = (child, score);
        }
    }
    best
}

fn choose_move(start: &Board, dice: &mut Dice) -> Node {
    let mut tree = vec![Node::default()];
    for _ in 0..PLAYOUTS {
        let mut board = start.clone();
        let mut path = vec![0];
        let mut node = 0;
        while !tree[node].children.is_empty() {
            node = most_promising(&tree, node);
            board.sow(tree[node].pit);
            path.push(node);
        }
        for pit in 0..PITS {
            if board.can_sow(pit) && !board.is_over() {
                let child = tree.len();
                tree[node].children.push(child);
                tree.push(Node { pit, mover: board.player, ..Node::default() });
            }
        }
        while !board.is_over() {
            board.sow_any(dice);
        }
        for visited in path {
            tree[visited].visits += 1;
            tree[visited].wins += board.reward(tree[visited].mover);
        }
    }
    let mut best = tree[0].children[0];
    for &child in &tree[0].children {
        if tree[child].visits > tree[best].visits {
            best = child;
        }
    }
    tree.swap_remove(best)
}

fn main() {
    let moves: Vec<Node> = (0..GAMES)
        .into_par_iter()
        .map(|game| {
            let mut dice = Dice { state: 1 + game * 7919 };
            let mut board = Board { seeds: [4, 4, 4, 4, 4, 4, 0, 4, 4, 4, 4, 4, 4, 0], player: 0 };
            for _ in 0..4 {
                board.sow_any(&mut dice);
            }
            choose_move(&board, &mut dice)
        })
        .collect();

    println!("{}", moves.iter().fold(0, |sum, chosen| (sum * 31 + chosen.visits * PITS + chosen.pit) % 1_000_000_007));
}
