// Rates random boards for a word game, by finding every dictionary word that can be traced on each.
use rayon::prelude::*;
use std::collections::HashSet;

const WORDS: usize = 30_000;
const BOARDS: usize = 1500;
const SIDE: usize = 5;
const LETTERS: &[u8] = b"eeeeeeaaaaiiiooouttttnnnsssrrrllddhhcmpgbfywkv";

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
}

struct Node {
    next: Vec<usize>,
    word: Option<usize>,
}

impl Node {
    fn new() -> Node {
        Node { next: vec![0; 26], word: None }
    }
}

struct Dictionary {
    nodes: Vec<Node>,
    words: Vec<String>,
}

impl Dictionary {
    fn add(&mut self, word: String) {
        let mut at = 0;
        for c in word.bytes() {
            let letter = (c - b'a') as usize;
            if self.nodes[at].next[letter] == 0 {
                self.nodes[at].next[letter] = self.nodes.len();
                self.nodes.push(Node::new());
            }
            at = self.nodes[at].next[letter];
        }
        if self.nodes[at].word.is_none() {
            self.nodes[at].word = Some(self.words.len());
            self.words.push(word);
        }
    }
}

fn random_letters(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| LETTERS[rng.below(LETTERS.len())] as char).collect()
}

fn trace(
    dictionary: &Dictionary,
    board: &[u8],
    x: usize,
    y: usize,
    from: usize,
    used: &mut [bool],
    found: &mut HashSet<usize>,
) {
    let cell = y * SIDE + x;
    let at = dictionary.nodes[from].next[(board[cell] - b'a') as usize];
    if at == 0 {
        return;
    }
    if let Some(word) = dictionary.nodes[at].word {
        found.insert(word);
    }
    used[cell] = true;
    for ny in y.saturating_sub(1)..(y + 2).min(SIDE) {
        for nx in x.saturating_sub(1)..(x + 2).min(SIDE) {
            if !used[ny * SIDE + nx] {
                trace(dictionary, board, nx, ny, at, used, found);
            }
        }
    }
    used[cell] = false;
}

fn points_for(word: &str) -> i64 {
    match word.len() {
        3 | 4 => 1,
        5 => 2,
        6 => 3,
        7 => 5,
        _ => 11,
    }
}

fn rate(dictionary: &Dictionary, board: &str) -> i64 {
    let mut used = vec![false; SIDE * SIDE];
    let mut found = HashSet::new();
    for y in 0..SIDE {
        for x in 0..SIDE {
            trace(dictionary, board.as_bytes(), x, y, 0, &mut used, &mut found);
        }
    }
    found.iter().map(|&word| points_for(&dictionary.words[word])).sum()
}

fn main() {
    let mut rng = Rng(4242);
    let mut dictionary = Dictionary { nodes: vec![Node::new()], words: Vec::new() };
    for _ in 0..WORDS {
        let length = 3 + rng.below(6);
        dictionary.add(random_letters(&mut rng, length));
    }
    let boards: Vec<String> = (0..BOARDS).map(|_| random_letters(&mut rng, SIDE * SIDE)).collect();

    let ratings: Vec<i64> = boards.par_iter().map(|board| rate(&dictionary, board)).collect();
    println!("{}", ratings.iter().fold(0, |sum, points| (sum * 31 + points) % 1_000_000_007));
}
