// Invents place names from a Markov chain of letters that it trains on samples, and rejects repeats and banned parts.
use std::collections::{HashMap, HashSet};

struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Default)]
struct Followers {
    total: i64,
    counts: HashMap<char, i64>,
    letters: Vec<char>,
}

impl Followers {
    fn add(&mut self, letter: char) {
        let count = self.counts.entry(letter).or_default();
        if *count == 0 {
            self.letters.push(letter);
        }
        *count += 1;
        self.total += 1;
    }

    fn pick(&self, dice: &mut Dice) -> char {
        let mut rest = dice.roll(self.total);
        for letter in &self.letters {
            rest -= self.counts[letter];
            if rest < 0 {
                return *letter;
            }
        }
        '$'
    }
}

fn main() {
    let mut dice = Dice(1);
    let syllables: Vec<&str> =
        "ar bel cor dun el fen gar hol is kel lor mar nor os pen quin ros stan thor ul ven wick".split(' ').collect();
    let banned = ["rr", "isis", "elel", "nn"];
    let (mut checksum, mut rejected) = (0, 0);
    for _ in 0..65 {
        let mut chain: HashMap<String, Followers> = HashMap::new();
        let mut taken = HashSet::new();
        for _ in 0..400 {
            let name: String =
                (0..2 + dice.roll(3)).map(|_| syllables[dice.roll(syllables.len() as i64) as usize]).collect();
            let padded = format!("^^^{name}$");
            taken.insert(name);
            for (i, letter) in padded.char_indices().skip(3) {
                chain.entry(padded[i - 3..i].to_string()).or_default().add(letter);
            }
        }

        let mut names = Vec::new();
        while names.len() < 1500 {
            let mut name = String::new();
            let mut context = String::from("^^^");
            while name.len() <= 14 {
                let letter = chain[&context].pick(&mut dice);
                if letter == '$' {
                    break;
                }
                name.push(letter);
                context.remove(0);
                context.push(letter);
            }
            if !(5..=14).contains(&name.len())
                || banned.iter().any(|part| name.contains(part))
                || !taken.insert(name.clone())
            {
                rejected += 1;
            } else {
                names.push(name[..1].to_uppercase() + &name[1..]);
            }
        }
        names.sort();
        for byte in names.join(",").bytes() {
            checksum = (checksum * 31 + byte as i64) % 1000000007;
        }
    }
    println!("{checksum} {rejected}");
}
