// Plays a five-letter guessing game, each turn choosing the word whose coloured hints leave the fewest candidates.
use rayon::prelude::*;

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

type Word = [u8; 5];

// One digit in base 3 for each letter: 2 if it is in place, 1 if it is elsewhere in the answer.
fn hints(guess: &Word, answer: &Word) -> usize {
    let mut spare = [0u8; 26];
    for (g, a) in guess.iter().zip(answer) {
        if g != a {
            spare[(a - b'a') as usize] += 1;
        }
    }
    let mut code = 0;
    for (g, a) in guess.iter().zip(answer) {
        code *= 3;
        if g == a {
            code += 2;
        } else if spare[(g - b'a') as usize] > 0 {
            spare[(g - b'a') as usize] -= 1;
            code += 1;
        }
    }
    code
}

fn crowding(guess: &Word, candidates: &[Word]) -> usize {
    let mut buckets = [0; 243];
    for answer in candidates {
        buckets[hints(guess, answer)] += 1;
    }
    buckets[..242].iter().map(|n| n * n).sum()
}

fn best_guess(words: &[Word], candidates: &[Word]) -> Word {
    *words.par_iter().min_by_key(|word| crowding(word, candidates)).unwrap()
}

const LETTERS: &[u8] = b"eeeeaaarrrooottiillssnnucyhdpgmbfkwvzxqj";

fn main() {
    let mut rng = Rng(5);
    let words: Vec<Word> = (0..3000).map(|_| std::array::from_fn(|_| LETTERS[rng.below(LETTERS.len())])).collect();

    let opening = best_guess(&words, &words);
    let mut turns = 0;
    for _ in 0..40 {
        let answer = words[rng.below(words.len())];
        let mut candidates = words.clone();
        let mut guess = opening;
        turns += 1;
        while guess != answer {
            let seen = hints(&guess, &answer);
            candidates.retain(|word| hints(&guess, word) == seen);
            guess = best_guess(&words, &candidates);
            turns += 1;
        }
    }
    println!("{} {turns}", String::from_utf8_lossy(&opening));
}
