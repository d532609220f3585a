// Mines shopping baskets for the pairs and triples of products that are often bought together.
use rayon::prelude::*;
use std::collections::HashMap;
use std::hash::Hash;

const BASKETS: usize = 15_000;
const PRODUCTS: i64 = 300;
const MIN_SUPPORT: i64 = 50;

fn draw(seed: &mut i64, limit: i64) -> i64 {
    *seed = *seed * 48271 % 2147483647;
    *seed % limit
}

// Low numbers are the best sellers, and some products bring the next one with them.
fn make_basket(seed: &mut i64) -> Vec<i64> {
    let mut basket = Vec::new();
    for _ in 0..3 + draw(seed, 18) {
        let limit = 1 + draw(seed, PRODUCTS);
        let product = draw(seed, limit);
        if !basket.contains(&product) {
            basket.push(product);
        }
        if product % 7 == 0 && !basket.contains(&(product + 1)) {
            basket.push(product + 1);
        }
    }
    basket.sort();
    basket
}

fn merged<K: Eq + Hash>(mut left: HashMap<K, i64>, right: HashMap<K, i64>) -> HashMap<K, i64> {
    for (key, count) in right {
        *left.entry(key).or_default() += count;
    }
    left
}

fn main() {
    let mut seed = 77;
    let baskets: Vec<Vec<i64>> = (0..BASKETS).map(|_| make_basket(&mut seed)).collect();

    let mut pairs = baskets
        .par_iter()
        .fold(HashMap::new, |mut counts, basket| {
            for (i, &a) in basket.iter().enumerate() {
                for &b in &basket[i + 1..] {
                    *counts.entry((a, b)).or_default() += 1;
                }
            }
            counts
        })
        .reduce(HashMap::new, merged);
    pairs.retain(|_, count| *count >= MIN_SUPPORT);

    // A triple can be frequent only if each of its pairs is.
    let mut triples = baskets
        .par_iter()
        .fold(HashMap::new, |mut counts, basket| {
            for (i, &a) in basket.iter().enumerate() {
                for (j, &b) in basket.iter().enumerate().skip(i + 1) {
                    if !pairs.contains_key(&(a, b)) {
                        continue;
                    }
                    for &c in &basket[j + 1..] {
                        if pairs.contains_key(&(a, c)) && pairs.contains_key(&(b, c)) {
                            *counts.entry((a, b, c)).or_default() += 1;
                        }
                    }
                }
            }
            counts
        })
        .reduce(HashMap::new, merged);
    triples.retain(|_, count| *count >= MIN_SUPPORT);

    // Each rule "a and b, so c" counts with its confidence in thousandths.
    let mut checksum = pairs.len() as i64;
    for ((a, b, c), count) in triples {
        checksum += (a + b + c) * (1000 * count / pairs[&(a, b)]);
    }
    println!("{checksum}");
}
