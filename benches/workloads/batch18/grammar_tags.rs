// Tags each word of many sentences with its part of speech, by looking it up and taking the cheapest Viterbi path.
use rayon::prelude::*;
use std::collections::HashMap;

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const TAGS: usize = 12;
const SYLLABLES: [&str; 16] =
    ["ka", "lo", "min", "te", "ra", "su", "ven", "di", "por", "an", "el", "ti", "mo", "ish", "ur", "ne"];

fn make_word(rng: &mut Rng) -> String {
    (0..1 + rng.below(3)).map(|_| SYLLABLES[rng.below(16)]).collect()
}

fn make_sentence(id: usize) -> String {
    let mut rng = Rng(1 + id * 7919);
    (0..4 + rng.below(24)).map(|_| make_word(&mut rng)).collect::<Vec<_>>().join(" ")
}

type Costs = [u32; TAGS];

struct Model {
    transitions: [Costs; TAGS],
    lexicon: HashMap<String, Costs>,
    unknown: Costs,
}

impl Model {
    fn tag(&self, sentence: &str) -> Vec<usize> {
        let words: Vec<&str> = sentence.split_whitespace().collect();
        let mut came_from = vec![[0; TAGS]; words.len()];
        let mut costs = [0; TAGS];
        for (word, sources) in words.iter().zip(&mut came_from) {
            let emissions = self.lexicon.get(*word).unwrap_or(&self.unknown);
            costs = std::array::from_fn(|to| {
                let mut best = u32::MAX;
                for from in 0..TAGS {
                    let cost = costs[from] + self.transitions[to][from];
                    if cost < best {
                        (best, sources[to]) = (cost, from);
                    }
                }
                best + emissions[to]
            });
        }
        let mut path = vec![0; words.len()];
        let mut state = (0..TAGS).min_by_key(|&tag| costs[tag]).unwrap();
        for at in (0..words.len()).rev() {
            path[at] = state;
            state = came_from[at][state];
        }
        path
    }
}

fn make_costs(rng: &mut Rng, limit: usize) -> Costs {
    std::array::from_fn(|_| rng.below(limit) as u32)
}

fn main() {
    let mut rng = Rng(12);
    let transitions = std::array::from_fn(|_| make_costs(&mut rng, 400));
    let lexicon = (0..12000).map(|_| (make_word(&mut rng), make_costs(&mut rng, 900))).collect();
    let model = Model { transitions, lexicon, unknown: make_costs(&mut rng, 200) };

    let sentences: Vec<String> = (0..80000).into_par_iter().map(make_sentence).collect();
    let tags: Vec<usize> = sentences.par_iter().flat_map_iter(|sentence| model.tag(sentence)).collect();
    let counts = tags
        .par_iter()
        .fold(
            || [0; TAGS],
            |mut counts, &tag| {
                counts[tag] += 1;
                counts
            },
        )
        .reduce(|| [0; TAGS], |a, b| std::array::from_fn(|tag| a[tag] + b[tag]));
    println!("{counts:?}");
}
