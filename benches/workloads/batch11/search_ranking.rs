// Answers text queries against an inverted index, and ranks the ten best documents for each by BM25.
use std::collections::HashMap;

use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
}

const DOCUMENTS: usize = 6000;
const WORDS: usize = 5000;
const QUERIES: usize = 24000;

struct Posting {
    document: usize,
    count: usize,
}

struct Hit {
    document: usize,
    score: f64,
}

#[derive(Default)]
struct Index {
    postings: HashMap<String, Vec<Posting>>,
    lengths: Vec<usize>,
    total_length: usize,
}

impl Index {
    fn add(&mut self, text: &str) {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        let words: Vec<&str> = text.split_whitespace().collect();
        for word in &words {
            *counts.entry(word).or_default() += 1;
        }
        for (word, count) in counts {
            self.postings.entry(word.to_string()).or_default().push(Posting { document: self.lengths.len(), count });
        }
        self.lengths.push(words.len());
        self.total_length += words.len();
    }

    fn search(&self, query: &str, wanted: usize) -> Vec<Hit> {
        let mean_length = self.total_length as f64 / self.lengths.len() as f64;
        let mut scores: HashMap<usize, f64> = HashMap::new();
        for word in query.split_whitespace() {
            let Some(list) = self.postings.get(word) else { continue };
            let rarity = (1.0 + ((self.lengths.len() - list.len()) as f64 + 0.5) / (list.len() as f64 + 0.5)).ln();
            for posting in list {
                let damping = 1.2 * (0.25 + 0.75 * self.lengths[posting.document] as f64 / mean_length);
                let count = posting.count as f64;
                *scores.entry(posting.document).or_default() += rarity * count * 2.2 / (count + damping);
            }
        }
        let mut hits: Vec<Hit> = scores.into_iter().map(|(document, score)| Hit { document, score }).collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.document.cmp(&b.document)));
        hits.truncate(wanted);
        hits.shrink_to_fit();
        hits
    }
}

/// Early words of the vocabulary are much more common than late ones.
fn phrase(rng: &mut Rng, vocabulary: &[String], length: usize) -> String {
    let mut words = Vec::new();
    for _ in 0..length {
        let limit = 1 + rng.below(WORDS);
        words.push(vocabulary[rng.below(limit)].as_str());
    }
    words.join(" ")
}

fn main() {
    let mut rng = Rng(4242);
    let mut vocabulary: Vec<String> = Vec::new();
    for _ in 0..WORDS {
        let length = 4 + rng.below(6);
        vocabulary.push((0..length).map(|_| (b'a' + rng.below(26) as u8) as char).collect());
    }

    let mut index = Index::default();
    for _ in 0..DOCUMENTS {
        let length = 15 + rng.below(50);
        index.add(&phrase(&mut rng, &vocabulary, length));
    }
    let queries: Vec<String> = (0..QUERIES).map(|i| phrase(&mut rng, &vocabulary, 2 + i % 4)).collect();

    let answers: Vec<Vec<Hit>> = queries.par_iter().map(|query| index.search(query, 10)).collect();
    let mut checksum = 0;
    for hits in &answers {
        for (rank, hit) in hits.iter().enumerate() {
            checksum += (rank + 1) * hit.document;
        }
    }
    println!("{checksum}");
}
