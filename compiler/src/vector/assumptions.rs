//! What a kernel takes for granted, and checks. It starts out hopeful, and each failure makes it less so.
//!
//! Small ints are what make narrow lanes possible, and overflow checks needless. For the words that a loop is handed,
//! the assumption is what has been seen, rounded up. For an int that it loads, converts or carries, it is a guess.

use hashbrown::{HashMap, HashSet};

use super::{Kernel, KernelId, MOST_ROUNDS, Reason};
use crate::ir::Site;
use crate::loops::Interval;

/// The sizes to which a word is rounded up, in bits. They are few, since each step costs a new kernel.
const WORD_BITS: [u32; 7] = [5, 8, 12, 16, 24, 30, 46];
/// The guesses at any other int, in bits with the sign.
const GUESSED_BITS: [u32; 3] = [25, 32, 48];
/// After this many revisions nothing is assumed any more.
const MOST_REVISIONS: u32 = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Assumptions {
    /// Empty until the words have been seen.
    words: Vec<Interval>,
    /// How many guesses have failed at each place. Unrolling may have made several instructions of one.
    failures: HashMap<Site, usize>,
    /// The instructions whose checks must stay where they are, and count only for the lanes that reach them.
    exact: HashSet<Site>,
    /// Where lanes have met arrays of different lengths.
    ragged: HashSet<Site>,
    /// The inner loops that have proved too short for lanes of their own.
    pub short_loops: Vec<KernelId>,
    revisions: u32,
}

impl Assumptions {
    /// Until it has seen some words, it takes them to be like the sizes of an image.
    pub fn new() -> Self {
        Self {
            words: Vec::new(),
            failures: HashMap::new(),
            exact: HashSet::new(),
            ragged: HashSet::new(),
            short_loops: Vec::new(),
            revisions: 0,
        }
    }

    /// Widens the assumptions to hold for these words.
    pub fn observe(&mut self, kernel: &Kernel, words: &[u64]) {
        let mut seen: Vec<_> = words.iter().map(|&word| rounded(word as i64)).collect();
        let counter = kernel.counter_word;
        seen[counter] = seen[counter].union(seen[Kernel::BOUND_WORD]);
        // A task sees only a part of its statement's elements.
        if kernel.region.is_some() {
            seen[counter] = seen[counter].union(Interval::unsigned(24));
        }
        for (new, old) in seen.iter_mut().zip(&self.words) {
            *new = new.union(*old);
        }
        self.words = seen;
    }

    /// Gives up the assumption that made a kernel stop. Tells whether another kernel could do better.
    pub fn revise(&mut self, reason: Reason) -> bool {
        let is_new = match reason {
            Reason::Word => true,
            Reason::Size(site) => {
                *self.failures.entry(site).or_default() += 1;
                true
            }
            Reason::Eager(site) => self.exact.insert(site),
            Reason::Ragged(site) => self.ragged.insert(site),
            Reason::LogIsFull => !std::mem::take(&mut self.short_loops).is_empty(),
            _ => false,
        };
        let may_help = is_new && !self.is_spent();
        self.revisions += u32::from(may_help);
        may_help
    }

    fn is_spent(&self) -> bool {
        self.revisions >= MOST_REVISIONS
    }

    pub(super) fn word(&self, at: usize) -> Interval {
        if self.is_spent() { Interval::ANY } else { self.words.get(at).copied().unwrap_or(Interval::unsigned(12)) }
    }

    /// All the values of a word that gains a step in each round.
    pub(super) fn induction(&self, kernel: &Kernel, at: usize, step: i64) -> Interval {
        // Only the ends of such a line are checked, so it must not wrap around between them.
        if step.unsigned_abs() > (1 << 61) / MOST_ROUNDS {
            return Interval::ANY;
        }
        let first = self.word(at);
        let travel =
            if at == kernel.counter_word { 0 } else { i128::from(step) * i128::from(self.most_rounds(kernel)) };
        let all = Interval::new(first.low + travel.min(0), first.high + travel.max(0));
        if all.is_within(Interval::signed(61)) { all } else { Interval::ANY }
    }

    pub(super) fn most_rounds(&self, kernel: &Kernel) -> u64 {
        (self.word(kernel.counter_word).magnitude() as u64 + 1) / kernel.counted.step.unsigned_abs()
    }

    pub(super) fn guess(&self, site: Site) -> Interval {
        let failures = self.failures.get(&site).copied().unwrap_or(0);
        match GUESSED_BITS.get(failures) {
            Some(&bits) if !self.is_spent() => Interval::signed(bits),
            _ => Interval::ANY,
        }
    }

    /// Whether an int at some place has proved larger than it was taken to be.
    pub(super) fn has_failed(&self, site: Site) -> bool {
        self.is_spent() || self.failures.contains_key(&site)
    }

    pub(super) fn is_exact(&self, site: Site) -> bool {
        self.exact.contains(&site)
    }

    /// Whether the arrays that come from some place, one for each lane, are taken to have one length.
    pub(super) fn has_one_length(&self, site: Site) -> bool {
        !self.is_spent() && !self.ragged.contains(&site)
    }
}

impl Default for Assumptions {
    fn default() -> Self {
        Self::new()
    }
}

fn rounded(int: i64) -> Interval {
    let sized = |bits: &u32| if int < 0 { Interval::signed(bits + 1) } else { Interval::unsigned(*bits) };
    WORD_BITS.iter().map(sized).find(|interval| interval.contains(int.into())).unwrap_or(Interval::ANY)
}
