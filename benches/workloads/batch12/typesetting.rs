// Lays out a book for several screen widths, breaking each paragraph into the lines that are least ragged.
use std::collections::HashMap;

use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
}

const PARAGRAPHS: usize = 4000;
const SPACE: i64 = 4;

struct Font {
    advances: Vec<i64>,
    kerning: HashMap<(u8, u8), i64>,
}

impl Font {
    fn measure(&self, word: &str) -> i64 {
        let bytes = word.as_bytes();
        let mut width = 0;
        for (i, &byte) in bytes.iter().enumerate() {
            width += self.advances[byte as usize];
            if i > 0 {
                width += self.kerning.get(&(bytes[i - 1], byte)).unwrap_or(&0);
            }
        }
        width
    }
}

struct Layout {
    lines: Vec<String>,
    badness: i64,
}

fn lay_out(paragraph: &str, font: &Font, column: i64) -> Layout {
    let words: Vec<&str> = paragraph.split_whitespace().collect();
    let widths: Vec<i64> = words.iter().map(|word| font.measure(word)).collect();
    let n = words.len();

    // The least badness of the words from i on, and where their first line then ends.
    let mut best = vec![i64::MAX; n + 1];
    let mut ends = vec![0; n];
    best[n] = 0;
    for i in (0..n).rev() {
        let mut used = -SPACE;
        for j in i..n {
            used += SPACE + widths[j];
            if used > column && j > i {
                break;
            }
            let slack = if j == n - 1 { 0 } else { column - used };
            let badness = slack * slack + best[j + 1];
            if badness < best[i] {
                best[i] = badness;
                ends[i] = j + 1;
            }
        }
    }

    let mut lines = Vec::new();
    let mut i = 0;
    while i < n {
        lines.push(words[i..ends[i]].join(" "));
        i = ends[i];
    }
    Layout { lines, badness: best[0] }
}

fn letter(rng: &mut Rng) -> u8 {
    b'a' + rng.below(26) as u8
}

fn main() {
    let mut rng = Rng(1455);
    let mut font = Font { advances: (0..128).map(|_| 4 + rng.below(7) as i64).collect(), kerning: HashMap::new() };
    for _ in 0..120 {
        let pair = (letter(&mut rng), letter(&mut rng));
        font.kerning.insert(pair, -1 - rng.below(2) as i64);
    }

    let mut vocabulary: Vec<String> = Vec::new();
    for _ in 0..3000 {
        let length = 1 + rng.below(5) + rng.below(6);
        vocabulary.push((0..length).map(|_| letter(&mut rng) as char).collect());
    }
    let mut book = Vec::new();
    for _ in 0..PARAGRAPHS {
        let length = 20 + rng.below(160);
        let words: Vec<&str> = (0..length).map(|_| vocabulary[rng.below(vocabulary.len())].as_str()).collect();
        book.push(words.join(" ") + ".");
    }

    let mut checksum = 0;
    for column in (280..=840).step_by(80) {
        let layouts: Vec<Layout> = book.par_iter().map(|paragraph| lay_out(paragraph, &font, column)).collect();
        for layout in &layouts {
            checksum += layout.badness + (100 * layout.lines.len() + layout.lines.last().unwrap().len()) as i64;
        }
    }
    println!("{checksum}");
}
