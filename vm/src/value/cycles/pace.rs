//! When to collect. These counts are part of a script's state, like its globals.
//!
//! Most cycles die young, so the *young* objects are examined every [`YOUNG`] that are made, which takes a few dozen
//! microseconds however many others there are. The *old* ones are examined only when their weight has doubled, or when
//! many times their number have been made since. An object's *weight* is its logical size, with its containers.

const YOUNG: u64 = 2048;
/// A cycle may hold large containers, so the last few objects are weighed each time that so many more have been made.
const WINDOWS: [u64; 3] = [WIDEST_WINDOW as u64, 32, 4];
pub const WIDEST_WINDOW: usize = 256;
/// With the widest window, one in so many of all the young objects is weighed too.
pub const SAMPLE_SPACING: usize = 61;
/// A window of this weight has the young objects collected at once.
pub const HEAVY: u64 = 256 << 10;
/// How many of the newest objects stay young if they survive.
pub const RECENT: usize = 64;
/// While young collections find nothing, more and more of them in a row only promote, up to this many.
const MOST_SKIPPED: u64 = 15;
/// The old objects are examined at the latest when this many times their number have been made, and some more.
const TURNOVER: u64 = 16;
/// So many old objects are examined in under a millisecond.
const FEW_OLD: u64 = 16_384;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pace {
    /// How many entries at the end of the table are young.
    pub(super) young: u64,
    pub(super) made_since_young: u64,
    made_since_full: u64,
    /// What `made_since_young` was at the last look, and what it will be at the next.
    last_look: u64,
    next_look: u64,
    /// How many young collections were last to be skipped, and how many still are.
    patience: u64,
    to_skip: u64,
    /// These include the old objects that have died since they were last counted.
    old_count: u64,
    old_weight: u64,
    /// Half the weight at which the old objects are examined. It is mostly what survived the last full collection.
    live_weight: u64,
}

impl Pace {
    pub const WORDS: usize = 10;

    pub fn to_words(mut self) -> [u64; Self::WORDS] {
        self.fields().map(|field| *field)
    }

    pub fn from_words(words: [u64; Self::WORDS]) -> Self {
        let mut pace = Self::default();
        pace.fields().into_iter().zip(words).for_each(|(field, word)| *field = word);
        pace
    }

    fn fields(&mut self) -> [&mut u64; Self::WORDS] {
        let Self {
            young,
            made_since_young,
            made_since_full,
            last_look,
            next_look,
            patience,
            to_skip,
            old_count,
            old_weight,
            live_weight,
        } = self;
        [
            young,
            made_since_young,
            made_since_full,
            last_look,
            next_look,
            patience,
            to_skip,
            old_count,
            old_weight,
            live_weight,
        ]
    }

    /// The old objects may double in weight, unless most of that is text and numbers. Those may well be shared, and cost
    /// a search nothing. `searched` gives the weight without them.
    pub(super) fn after_full_collection(count: u64, weight: u64, searched: impl FnOnce() -> u64) -> Self {
        let is_light = weight <= HEAVY.saturating_add(count.saturating_mul(HEAVY / WIDEST_WINDOW as u64));
        let growth =
            if is_light { weight } else { searched().saturating_mul(TURNOVER).saturating_add(HEAVY).min(weight) };
        Self { old_count: count, old_weight: weight, live_weight: weight.midpoint(growth), ..Self::default() }
    }

    /// How many objects have been made since the last full collection, more or less.
    pub(super) fn made(&self) -> u64 {
        self.made_since_full.wrapping_add(self.made_since_young)
    }

    #[inline]
    pub(super) fn count_made(&mut self, count: u64) {
        self.young = self.young.wrapping_add(count);
        self.made_since_young = self.made_since_young.wrapping_add(count);
    }

    #[inline]
    pub(super) fn is_due(&self) -> bool {
        self.made_since_young > self.next_look
    }

    /// How many of the newest objects are to be weighed now. It is `None` if it is time for a young collection anyway.
    pub(super) fn look(&mut self, sizes_vary: bool) -> Option<usize> {
        let (made, before) = (self.made_since_young, self.last_look);
        if made >= YOUNG {
            return None;
        }
        let step = if sizes_vary { WINDOWS[WINDOWS.len() - 1] } else { YOUNG };
        (self.last_look, self.next_look) = (made, (made / step + 1) * step - 1);
        let window = WINDOWS.into_iter().find(|window| made / window > before / window);
        Some(window.map_or(0, |window| window.max(made.saturating_sub(before)) as usize))
    }

    /// Whether this young collection is to examine anything.
    pub(super) fn examines_young(&mut self) -> bool {
        let is_skipped = self.to_skip > 0;
        self.to_skip = self.to_skip.saturating_sub(1);
        !is_skipped
    }

    pub(super) fn note_finding(&mut self, has_found: bool) {
        self.patience = if has_found { 0 } else { 2 * self.patience.min(MOST_SKIPPED / 2) + 1 };
        self.to_skip = self.patience;
    }

    pub(super) fn end_young(&mut self, promoted: u64, promoted_weight: u64, still_young: u64) {
        // Objects that counting has freed are no reason to hold up a frame.
        let makes_cycles = self.patience == 0;
        let counted = if makes_cycles || self.old_count <= FEW_OLD { self.made_since_young } else { promoted };
        self.made_since_full = self.made_since_full.saturating_add(counted);
        (self.young, self.made_since_young, self.last_look, self.next_look) = (still_young, 0, 0, 0);
        self.old_count = self.old_count.saturating_add(promoted);
        self.old_weight = self.old_weight.saturating_add(promoted_weight);
    }

    pub(super) fn is_old_overdue(&self) -> bool {
        self.made_since_full / TURNOVER >= self.old_count.saturating_add(YOUNG / 2)
    }

    fn old_limit(&self) -> u64 {
        self.live_weight.saturating_mul(2).max(HEAVY)
    }

    pub(super) fn has_old_grown(&self) -> bool {
        self.old_weight >= self.old_limit()
    }

    /// Tells whether the old objects are so near their limit that they would soon have to be counted again.
    pub(super) fn recount_old(&mut self, count: u64, weight: u64) -> bool {
        (self.old_count, self.old_weight) = (count, weight);
        weight >= self.old_limit() / 4 * 3
    }
}
