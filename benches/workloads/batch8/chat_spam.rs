// Finds spam in a game's chat: messages that are nearly the same, by MinHash signatures of their runs of five letters.
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

const MESSAGES: usize = 150_000;
const SHINGLE: usize = 5;
const BANDS: usize = 12;
const BAND: usize = 4;
const WORDS: &str = "gold cheap buy now raid tonight need healer tank for the dungeon anyone selling sword shield \
    potion guild join our best price fast delivery level boss quest help please where is trade rare mount free visit \
    thanks good game";

fn write_message(words: &[&str], id: usize) -> String {
    let mut seed = if id % 5 == 0 { id / 5 % 400 } else { 1000 + id };
    let mut text = String::new();
    for _ in 0..16 {
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF;
        text += words[(seed >> 10) % words.len()];
        text.push(' ');
    }
    format!("{text}player{id}")
}

fn sign(text: &str, salts: &[u64]) -> Vec<u32> {
    let mut signature = vec![u32::MAX; salts.len()];
    for shingle in text.as_bytes().windows(SHINGLE) {
        let mut hash =
            shingle.iter().fold(14695981039346656037u64, |hash, &c| (hash ^ c as u64).wrapping_mul(1099511628211));
        hash ^= hash >> 29;
        for (least, &salt) in signature.iter_mut().zip(salts) {
            *least = (*least).min((hash.wrapping_mul(salt) >> 32) as u32);
        }
    }
    signature
}

fn agreement(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).filter(|(a, b)| a == b).count()
}

fn repeats(signatures: &[Vec<u32>], band: usize) -> Vec<usize> {
    let mut firsts = HashMap::new();
    let mut found = Vec::new();
    for (id, signature) in signatures.iter().enumerate() {
        let key = signature[band * BAND..(band + 1) * BAND]
            .iter()
            .fold(0u64, |key, &least| key.wrapping_mul(1099511628211).wrapping_add(least as u64));
        let first = *firsts.entry(key).or_insert(id);
        if first != id && agreement(&signatures[first], signature) * 4 >= signature.len() * 3 {
            found.push(id);
        }
    }
    found
}

fn main() {
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    let salts: Vec<u64> = (0..BANDS * BAND).map(|i| (2 * i as u64 + 1).wrapping_mul(0x9E3779B97F4A7C15)).collect();
    let messages: Vec<String> = (0..MESSAGES).into_par_iter().map(|id| write_message(&words, id)).collect();
    let signatures: Vec<Vec<u32>> = messages.par_iter().map(|text| sign(text, &salts)).collect();
    let spam: HashSet<usize> = (0..BANDS).into_par_iter().flat_map_iter(|band| repeats(&signatures, band)).collect();
    println!("{}", spam.iter().sum::<usize>() + spam.len());
}
