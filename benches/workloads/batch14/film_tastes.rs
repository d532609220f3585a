// Recommends films: each viewer gets the unseen titles most like those that they rated highly, by cosine similarity.
use rayon::prelude::*;
use std::collections::HashMap;

const VIEWERS: usize = 20_000;
const FILMS: usize = 3000;
const NEIGHBOURS: usize = 20;
const PICKS: usize = 5;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
}

#[derive(Clone)]
struct Rating {
    id: usize,
    stars: f64,
}

#[derive(Clone)]
struct Match {
    film: usize,
    score: f64,
}

fn best(mut matches: Vec<Match>, count: usize) -> Vec<Match> {
    matches.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.film.cmp(&b.film)));
    matches[..count.min(matches.len())].to_vec()
}

struct Catalogue {
    by_viewer: Vec<Vec<Rating>>,
    by_film: Vec<Vec<Rating>>,
}

impl Catalogue {
    fn rate(&mut self, viewer: usize, film: usize, stars: f64) {
        if self.by_viewer[viewer].iter().any(|rating| rating.id == film) {
            return;
        }
        self.by_viewer[viewer].push(Rating { id: film, stars });
        self.by_film[film].push(Rating { id: viewer, stars });
    }

    fn norm(&self, film: usize) -> f64 {
        self.by_film[film].iter().map(|rating| rating.stars * rating.stars).sum::<f64>().sqrt()
    }

    fn similar_to(&self, film: usize, norms: &[f64]) -> Vec<Match> {
        let mut dots = vec![0.0; FILMS];
        for fan in &self.by_film[film] {
            for other in &self.by_viewer[fan.id] {
                dots[other.id] += fan.stars * other.stars;
            }
        }
        let matches = (0..FILMS)
            .filter(|&other| other != film && dots[other] > 0.0)
            .map(|other| Match { film: other, score: dots[other] / (norms[film] * norms[other]) });
        best(matches.collect(), NEIGHBOURS)
    }
}

fn recommend(ratings: &[Rating], similar: &[Vec<Match>]) -> Vec<Match> {
    let mut scores: HashMap<usize, f64> = HashMap::new();
    for rating in ratings.iter().filter(|rating| rating.stars > 0.0) {
        for near in &similar[rating.id] {
            *scores.entry(near.film).or_default() += near.score * rating.stars;
        }
    }
    for rating in ratings {
        scores.remove(&rating.id);
    }
    best(scores.into_iter().map(|(film, score)| Match { film, score }).collect(), PICKS)
}

fn main() {
    // Stars are counted from the middle of the scale, so a dislike is negative.
    let mut rng = Rng(1895);
    let mut catalogue = Catalogue { by_viewer: vec![Vec::new(); VIEWERS], by_film: vec![Vec::new(); FILMS] };
    for viewer in 0..VIEWERS {
        let genre = rng.below(12);
        for _ in 0..5 + rng.below(40) {
            let film = rng.below(FILMS) * rng.below(FILMS) / FILMS;
            catalogue.rate(viewer, film, rng.below(4) as f64 + if film % 12 == genre { -0.5 } else { -1.5 });
        }
    }

    let norms: Vec<f64> = (0..FILMS).into_par_iter().map(|film| catalogue.norm(film)).collect();
    let similar: Vec<_> = (0..FILMS).into_par_iter().map(|film| catalogue.similar_to(film, &norms)).collect();
    let picks: Vec<_> = catalogue.by_viewer.par_iter().map(|ratings| recommend(ratings, &similar)).collect();

    println!("{}", picks.iter().flatten().fold(0, |sum, pick| (sum * 31 + pick.film) % 1_000_000_007));
}
