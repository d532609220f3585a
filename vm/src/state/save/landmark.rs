//! Finds a lambda or a `yield` again after its source has been edited.
//!
//! Neither has a name, so each is known by its own tokens and by those around it. Old and new ones are paired as a
//! patience diff pairs lines: first by whatever only one on each side has, and then by their order between those pairs.
//! A landmark is only a hint. Whatever is paired must still fit by its types.

use std::hash::Hasher;
use std::ops::Range;

use abreast_compiler::source::{FileId, Sources, Span};
use abreast_compiler::syntax::token_spans;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

/// The most tokens of a neighbouring statement that count.
const NEIGHBOURHOOD: usize = 32;

/// Hashes of tokens: its own, those before it in its statement, and those of the statements before and after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Landmark([u32; 4]);

/// Which of the four hashes two landmarks must share, with one bit for each.
type Sign = u8;

const OWN: Sign = 1;
const LEAD: Sign = 2;
const PREVIOUS: Sign = 4;
const NEXT: Sign = 8;
const EVERYTHING: Sign = OWN | LEAD | PREVIOUS | NEXT;

/// From the surest sign to the weakest. The words before a lambda, such as `on("hit",`, count for more than its body,
/// and what a coroutine has just done for more than what is to come.
const SIGNS: [Sign; 7] =
    [OWN | LEAD | PREVIOUS, OWN | LEAD | NEXT, OWN | LEAD, LEAD | PREVIOUS, LEAD, OWN, LEAD | NEXT];

impl Landmark {
    /// One for something that has a name, and no text.
    pub fn of_name(name: &str) -> Self {
        Self([digest([name]) as u32; 4])
    }

    /// The hash of its own tokens, and of those that lead to it.
    pub fn statement(self) -> [u32; 4] {
        self.masked(OWN | LEAD)
    }

    /// Whether the pairing of two lambdas rests on more than where they stand. The words before them are no evidence
    /// if one has come or gone that has the same words.
    pub fn is_surely(self, new: Self, olds: &[Self], news: &[Self]) -> bool {
        let with_lead = |all: &[Self]| all.iter().filter(|other| self.shares(LEAD, **other)).count();
        self.shares(OWN, new) || (self.shares(LEAD, new) && with_lead(olds) == with_lead(news))
    }

    /// Whether the statement before it or the one after it is the same.
    pub fn has_a_neighbour_of(self, other: Self) -> bool {
        self.shares(PREVIOUS, other) || self.shares(NEXT, other)
    }

    fn shares(self, sign: Sign, other: Self) -> bool {
        self.masked(sign) == other.masked(sign)
    }

    fn masked(self, sign: Sign) -> [u32; 4] {
        std::array::from_fn(|at| if sign & (1 << at) != 0 { self.0[at] } else { 0 })
    }
}

fn digest<'t>(tokens: impl IntoIterator<Item = &'t str>) -> u64 {
    let mut hasher = XxHash3_64::new();
    for token in tokens {
        hasher.write(token.as_bytes());
        hasher.write(&[0]);
    }
    hasher.finish()
}

/// The tokens of a program's files, which are cut as they are needed.
pub struct Tokens<'s> {
    sources: &'s Sources,
    of_files: HashMap<FileId, Vec<Span>>,
}

impl<'s> Tokens<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        Self { sources, of_files: HashMap::new() }
    }

    fn of(&mut self, file: FileId) -> &[Span] {
        self.of_files.entry(file).or_insert_with(|| token_spans(file, &self.sources.file(file).text))
    }

    /// The tokens of a span's file: those before it, its own, and those after it.
    fn around(&mut self, span: Span) -> [&[Span]; 3] {
        let all = self.of(span.file);
        let (before, rest) = all.split_at(all.partition_point(|token| token.start < span.start));
        let (own, after) = rest.split_at(rest.partition_point(|token| token.start < span.end));
        [before, own, after]
    }

    /// A hash of all the script's own files.
    pub fn version(&mut self) -> u64 {
        let sources = self.sources;
        let files = (0..sources.files().len() as u32).flat_map(|file| self.of(FileId(file)).to_vec());
        digest(files.map(|token| sources.text(token)))
    }

    /// A hash of the tokens in a span, less those in some others, which are sorted.
    pub fn hash_without(&mut self, span: Span, holes: &[Span]) -> u32 {
        let (sources, [_, own, _]) = (self.sources, self.around(span));
        let holes = &holes[holes.partition_point(|hole| *hole < span)..];
        let (mut holes, mut covered_to) = (holes.iter().take_while(|hole| hole.file == span.file).peekable(), 0);
        let is_outside = |token: &&Span| {
            while let Some(hole) = holes.next_if(|hole| hole.start <= token.start) {
                covered_to = hole.end.max(covered_to);
            }
            token.start >= covered_to
        };
        digest(own.iter().filter(is_outside).map(|&token| sources.text(token))) as u32
    }

    pub fn landmark(&mut self, span: Span) -> Landmark {
        let (sources, [before, own, after]) = (self.sources, self.around(span));
        let text = |token: &Span| sources.text(*token);
        let is_inside = |token: &&str| !matches!(*token, ";" | "{" | "}");
        let lead = || before.iter().rev().map(text).take_while(is_inside).take(NEIGHBOURHOOD);
        let neighbour = |tokens: &mut dyn Iterator<Item = &'s str>| {
            digest(tokens.skip_while(|token| !is_inside(token)).take_while(is_inside).take(NEIGHBOURHOOD))
        };
        let previous = neighbour(&mut before.iter().rev().skip(lead().count()).map(text));
        let next = neighbour(&mut after.iter().map(text));
        Landmark([digest(own.iter().map(text)), digest(lead()), previous, next].map(|hash| hash as u32))
    }
}

/// For each old landmark, the position of the new one that stands for it. Both lists are in the order of the source.
pub fn align(old: &[Landmark], new: &[Landmark]) -> Vec<Option<usize>> {
    let mut pairs = Pairs { old, new, partners: vec![None; old.len()], is_taken: vec![false; new.len()] };
    let mut gaps = vec![(0..old.len(), 0..new.len())];
    while let Some((olds, news)) = gaps.pop() {
        let mut has_paired = pairs.pair_by(EVERYTHING, &olds, &news);
        for sign in SIGNS {
            has_paired |= pairs.pair_by(sign, &olds, &news);
        }
        if has_paired {
            gaps.extend(pairs.gaps(olds, news));
        } else if olds.len() == news.len() {
            olds.zip(news).for_each(|(old, new)| _ = pairs.pair(old, new));
        }
    }
    pairs.partners
}

struct Pairs<'l> {
    old: &'l [Landmark],
    new: &'l [Landmark],
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs<'_> {
    /// Tells whether both were still free.
    fn pair(&mut self, old: usize, new: usize) -> bool {
        let is_free = self.partners[old].is_none() && !self.is_taken[new];
        if is_free {
            (self.partners[old], self.is_taken[new]) = (Some(new), true);
        }
        is_free
    }

    /// Pairs those that alone have some value of a sign. Those that are alike in everything pair in order.
    fn pair_by(&mut self, sign: Sign, olds: &Range<usize>, news: &Range<usize>) -> bool {
        let mut groups: HashMap<_, (Vec<usize>, Vec<usize>)> = HashMap::new();
        for old in olds.clone() {
            groups.entry(self.old[old].masked(sign)).or_default().0.push(old);
        }
        for new in news.clone() {
            groups.entry(self.new[new].masked(sign)).or_default().1.push(new);
        }
        let mut has_paired = false;
        for (olds, news) in groups.into_values() {
            if sign == EVERYTHING || (olds.len(), news.len()) == (1, 1) {
                olds.into_iter().zip(news).for_each(|(old, new)| has_paired |= self.pair(old, new));
            }
        }
        has_paired
    }

    /// Each run of old ones that are still free, with the run of free new ones that follows the same pair.
    fn gaps(&self, olds: Range<usize>, news: Range<usize>) -> Vec<(Range<usize>, Range<usize>)> {
        let (mut gaps, mut start, mut new_start) = (Vec::new(), olds.start, news.start);
        while start < olds.end {
            let end = (start..olds.end).find(|&old| self.partners[old].is_some()).unwrap_or(olds.end);
            let new_end = (new_start..news.end).find(|&new| self.is_taken[new]).unwrap_or(news.end);
            if start < end && new_start < new_end {
                gaps.push((start..end, new_start..new_end));
            }
            let Some(&Some(partner)) = self.partners.get(end) else { break };
            (start, new_start) = (end + 1, partner + 1);
        }
        gaps
    }
}
