// Parses the subtitle files of a film archive, retimes them, strips their tags and writes them out again.
use rayon::prelude::*;
use std::fmt::Write;

const FILES: usize = 600;
const WORDS: [&str; 8] = ["where", "were", "you", "<i>last</i>", "night", "never", "<b>that</b>", "captain"];

struct Cue {
    start: usize,
    end: usize,
    text: String,
}

fn stamp(ms: usize) -> String {
    format!("{:02}:{:02}:{:02},{:03}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000)
}

fn parse_stamp(text: &str) -> usize {
    let mut fields = text.split([':', ',']);
    let mut next = || fields.next().unwrap().parse::<usize>().unwrap();
    ((next() * 60 + next()) * 60 + next()) * 1000 + next()
}

fn write(cues: &[Cue]) -> String {
    let mut file = String::new();
    for (i, cue) in cues.iter().enumerate() {
        write!(file, "{}\n{} --> {}\n{}\n\n", i + 1, stamp(cue.start), stamp(cue.end), cue.text).unwrap();
    }
    file
}

fn parse(file: &str) -> Vec<Cue> {
    let mut cues = Vec::new();
    for block in file.trim().split("\n\n") {
        let mut lines = block.lines();
        let (start, end) = lines.nth(1).unwrap().split_once(" --> ").unwrap();
        cues.push(Cue { start: parse_stamp(start), end: parse_stamp(end), text: lines.next().unwrap().to_string() });
    }
    cues
}

fn make_file(id: usize) -> String {
    let mut seed = id * 7919 + 9;
    let mut below = |limit: usize| {
        seed = seed * 48271 % 2147483647;
        seed % limit
    };
    let mut cues = Vec::new();
    let mut clock = 0;
    for _ in 0..300 + id % 200 {
        let start = clock + 100 + below(4000);
        clock = start + 600 + below(3000);
        let mut text = WORDS[below(WORDS.len())].to_string();
        for _ in 0..below(9) {
            text.push(' ');
            text += WORDS[below(WORDS.len())];
        }
        cues.push(Cue { start, end: clock, text });
    }
    write(&cues)
}

fn strip_tags(text: &str) -> String {
    let mut plain = String::new();
    let mut is_in_tag = false;
    for c in text.chars() {
        if c == '<' || c == '>' {
            is_in_tag = c == '<';
        } else if !is_in_tag {
            plain.push(c);
        }
    }
    plain
}

fn convert(file: &str) -> String {
    let mut cues = parse(file);
    let mut next_start = usize::MAX;
    for cue in cues.iter_mut().rev() {
        cue.text = strip_tags(&cue.text);
        cue.start = cue.start * 24 / 25;
        // Leave time to read the cue, if the next one allows that.
        cue.end = (cue.end * 24 / 25).max(cue.start + 60 * cue.text.len()).min(next_start.saturating_sub(40));
        next_start = cue.start;
    }
    write(&cues)
}

fn digest(file: &str) -> u64 {
    file.bytes().fold(0u32, |sum, c| sum.wrapping_mul(31).wrapping_add(c as u32)) as u64
}

fn main() {
    let files: Vec<String> = (0..FILES).into_par_iter().map(make_file).collect();
    let converted: Vec<String> = files.par_iter().map(|file| convert(file)).collect();
    let size: usize = converted.iter().map(String::len).sum();
    println!("{size} {}", converted.par_iter().map(|file| digest(file)).sum::<u64>());
}
