// Completes what is typed into a search box: keeps past searches in a trie, and walks those with a prefix.
use std::collections::HashMap;

const SEARCHES: usize = 20000;
const SYLLABLES: [&str; 12] = ["ar", "bel", "cro", "dun", "el", "fa", "gor", "hal", "is", "mor", "na", "th"];

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.roll(items.len() as i64) as usize]
    }
}

struct Match { word: String, uses: usize }

#[derive(Default)]
struct Node { uses: usize, children: HashMap<char, Node> }

fn remember(root: &mut Node, word: &str) {
    word.chars().fold(root, |node, c| node.children.entry(c).or_default()).uses += 1;
}

fn words_under(node: &Node, prefix: &str, found: &mut impl FnMut(Match)) {
    if node.uses > 0 { found(Match { word: prefix.to_string(), uses: node.uses }); }
    for (c, child) in &node.children { words_under(child, &format!("{prefix}{c}"), found); }
}

fn suggest(root: &Node, prefix: &str) -> Vec<Match> {
    let mut matches = Vec::new();
    if let Some(node) = prefix.chars().try_fold(root, |node, c| node.children.get(&c)) {
        words_under(node, prefix, &mut |found| matches.push(found));
    }
    matches.sort_by(|a, b| b.uses.cmp(&a.uses).then_with(|| a.word.cmp(&b.word)));
    matches.truncate(5);
    matches
}

fn make_word(dice: &mut Dice) -> String { (0..2 + dice.roll(3)).map(|_| dice.pick(&SYLLABLES)).collect() }

fn main() {
    let mut dice = Dice(89);
    let mut root = Node::default();
    let mut checksum = 0;
    for _ in 0..SEARCHES {
        let word = make_word(&mut dice);
        // The box starts to suggest at the fourth letter, and the user stops when the word is offered.
        let mut typed = 4;
        while typed < word.len() {
            let offered = suggest(&root, &word[..typed]);
            checksum += offered.iter().map(|found| found.uses + found.word.len()).sum::<usize>();
            if offered.iter().any(|found| found.word == word) { break; }
            typed += 1;
        }
        remember(&mut root, &word);
        checksum = (checksum * 31 + typed) % 1000000007;
    }
    println!("{checksum}");
}
