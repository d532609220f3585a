//! Strings built a char at a time, with lookups in a map: headlines become the slugs of web addresses, at one length limit after another.

use rayon::prelude::*;
use std::collections::HashSet;
use std::hint::black_box;

const HEADLINES: usize = 20_000;
const LIMITS: usize = 25;
const WORDS: [&str; 24] = [
    "The",
    "a",
    "of",
    "and",
    "in",
    "Council",
    "approves",
    "NEW",
    "bridge",
    "Markets",
    "rally",
    "after",
    "storm",
    "2031",
    "Mayor's",
    "budget",
    "record-breaking",
    "Scientists",
    "find",
    "water",
    "U.S.",
    "team",
    "wins",
    "final",
];
const GAPS: [&str; 8] = [" ", " ", " ", " ", ", ", ": ", " - ", "! "];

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

fn add_word(slug: &mut String, word: &str, limit: usize, stop_words: &HashSet<&str>) {
    if word.is_empty() || stop_words.contains(word) || slug.len() + word.len() >= limit {
        return;
    }
    if !slug.is_empty() {
        slug.push('-');
    }
    slug.push_str(word);
}

fn slug_of(headline: &str, limit: usize, stop_words: &HashSet<&str>) -> String {
    let mut slug = String::new();
    let mut word = String::new();
    for c in headline.to_ascii_lowercase().chars() {
        if c.is_ascii_lowercase() || c.is_ascii_digit() {
            word.push(c);
        } else if c != '\'' && c != '.' {
            add_word(&mut slug, &word, limit, stop_words);
            word.clear();
        }
    }
    add_word(&mut slug, &word, limit, stop_words);
    slug
}

fn main() {
    let stop_words = HashSet::from(["the", "a", "of", "and", "in", "after"]);
    let mut rng = Lehmer(1);
    let mut headlines = vec![String::new(); HEADLINES];
    for headline in &mut headlines {
        for i in 0..5 + rng.below(8) {
            if i > 0 {
                headline.push_str(GAPS[rng.below(GAPS.len())]);
            }
            headline.push_str(WORDS[rng.below(WORDS.len())]);
        }
    }

    let mut checksum = 0;
    for limit in 30..30 + black_box(LIMITS) {
        let slugs: Vec<String> = headlines.par_iter().map(|headline| slug_of(headline, limit, &stop_words)).collect();
        for slug in slugs.iter().filter(|slug| !slug.is_empty()) {
            checksum += slug.len() * slug.as_bytes()[slug.len() / 2] as usize;
        }
    }
    println!("{checksum}");
}
