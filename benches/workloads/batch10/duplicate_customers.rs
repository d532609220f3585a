// Finds duplicates in a customer list: groups it by postcode, and compares names by Jaro-Winkler similarity.
use rayon::prelude::*;
use std::collections::HashMap;

const CUSTOMERS: usize = 32_000;
const POSTCODES: usize = 400;
const THRESHOLD: f64 = 0.9;
const GIVEN: [&str; 10] = ["anna", "ben", "carla", "david", "elena", "frank", "grace", "hugo", "irene", "jonas"];
const SYLLABLES: [&str; 12] = ["ber", "son", "mar", "tin", "ko", "wal", "ski", "an", "der", "li", "ro", "vich"];

struct Customer {
    id: usize,
    name: String,
    postcode: usize,
}

fn jaro_winkler(a: &[u8], b: &[u8]) -> f64 {
    let window = (a.len().max(b.len()) / 2).saturating_sub(1);
    let mut matched_a = vec![false; a.len()];
    let mut matched_b = vec![false; b.len()];
    let mut matches = 0;
    for i in 0..a.len() {
        for j in i.saturating_sub(window)..(i + window + 1).min(b.len()) {
            if !matched_b[j] && a[i] == b[j] {
                matched_a[i] = true;
                matched_b[j] = true;
                matches += 1;
                break;
            }
        }
    }
    if matches == 0 {
        return 0.0;
    }

    let mut swapped = 0;
    let mut j = 0;
    for i in 0..a.len() {
        if !matched_a[i] {
            continue;
        }
        while !matched_b[j] {
            j += 1;
        }
        if a[i] != b[j] {
            swapped += 1;
        }
        j += 1;
    }
    let m = matches as f64;
    let jaro = (m / a.len() as f64 + m / b.len() as f64 + (m - swapped as f64 / 2.0) / m) / 3.0;

    let prefix = a.iter().zip(b).take(4).take_while(|(x, y)| x == y).count();
    jaro + prefix as f64 * 0.1 * (1.0 - jaro)
}

fn duplicates_in(block: &[&Customer]) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    for (i, first) in block.iter().enumerate() {
        for second in &block[i + 1..] {
            if jaro_winkler(first.name.as_bytes(), second.name.as_bytes()) > THRESHOLD {
                found.push((first.id, second.id));
            }
        }
    }
    found
}

fn main() {
    let mut seed: usize = 31;
    let mut draw = |limit: usize| {
        seed = seed * 48271 % 2147483647;
        seed % limit
    };

    // One entry in ten is an earlier customer again, with a letter left out.
    let mut customers: Vec<Customer> = Vec::new();
    for id in 0..CUSTOMERS {
        if id > 0 && draw(10) == 0 {
            let earlier = &customers[draw(id)];
            let mut name = earlier.name.clone();
            name.remove(draw(name.len()));
            customers.push(Customer { id, name, postcode: earlier.postcode });
        } else {
            let mut name = format!("{} ", GIVEN[draw(GIVEN.len())]);
            for _ in 0..2 + draw(3) {
                name += SYLLABLES[draw(SYLLABLES.len())];
            }
            customers.push(Customer { id, name, postcode: draw(POSTCODES) });
        }
    }

    let mut blocks: HashMap<usize, Vec<&Customer>> = HashMap::new();
    for customer in &customers {
        blocks.entry(customer.postcode).or_default().push(customer);
    }
    let duplicates: Vec<_> = blocks.par_iter().flat_map_iter(|(_, block)| duplicates_in(block)).collect();
    println!("{}", duplicates.iter().map(|(first, second)| first + 3 * second).sum::<usize>());
}
