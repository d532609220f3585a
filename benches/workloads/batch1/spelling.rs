//! Dynamic programming over strings with local arrays: each misspelt word finds its nearest in a dictionary by edit distance.

use rayon::prelude::*;

const WORDS: usize = 3000;
const TYPOS: usize = 2000;
const LETTERS: &[u8] = b"etaoinshrdlucmfw";

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }
}

struct Suggestion {
    word: usize,
    distance: usize,
}

fn edit_distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, from) in a.bytes().enumerate() {
        let mut diagonal = row[0];
        row[0] = i + 1;
        for (j, to) in b.bytes().enumerate() {
            let replace = diagonal + usize::from(from != to);
            diagonal = row[j + 1];
            row[j + 1] = replace.min(row[j].min(diagonal) + 1);
        }
    }
    row[b.len()]
}

fn suggest(typo: &str, dictionary: &[String]) -> Suggestion {
    let mut best = Suggestion { word: 0, distance: usize::MAX };
    for (i, word) in dictionary.iter().enumerate() {
        if word.len().abs_diff(typo.len()) >= best.distance {
            continue;
        }
        let distance = edit_distance(typo, word);
        if distance < best.distance {
            best = Suggestion { word: i, distance };
        }
    }
    best
}

fn main() {
    let mut rng = Lehmer(1);
    let dictionary: Vec<String> = (0..WORDS)
        .map(|_| (0..4 + rng.below(9)).map(|_| LETTERS[rng.below(LETTERS.len())] as char).collect())
        .collect();
    let mut typos = Vec::new();
    for _ in 0..TYPOS {
        let mut typo = String::new();
        for letter in dictionary[rng.below(WORDS)].chars() {
            let slip = rng.below(12);
            if slip != 0 {
                typo.push(letter);
            }
            if slip == 1 {
                typo.push(LETTERS[rng.below(LETTERS.len())] as char);
            }
        }
        typos.push(typo);
    }

    let suggestions: Vec<Suggestion> = typos.par_iter().map(|typo| suggest(typo, &dictionary)).collect();

    let checksum: usize = suggestions.iter().map(|suggestion| suggestion.word * 10 + suggestion.distance).sum();
    println!("{checksum}");
}
