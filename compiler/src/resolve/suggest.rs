//! The name that was probably meant.

/// The nearest of the known names, if one is near.
pub fn nearest_name<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    /// This bounds the work in a file that has very many names.
    const MOST_COMPARED: usize = 2000;
    let allowed = name.len() / 3;
    let alike =
        known.take(MOST_COMPARED).filter(|known| known.len().abs_diff(name.len()) <= allowed && known.len() < 64);
    let alike = alike.filter(|known| !is_another_word(known, name));
    let distances = alike.map(|known| (strsim::osa_distance(known, name), known));
    distances.filter(|(distance, _)| (1..=allowed).contains(distance)).min().map(|(_, nearest)| nearest)
}

/// A short name with one letter changed is another word, and no slip: `max` is not a misspelled `map`. One whose letters
/// are only out of order, or in the wrong case, is a slip.
fn is_another_word(one: &str, other: &str) -> bool {
    const LONGEST_SHORT_NAME: usize = 4;
    let letters = |name: &str| {
        let mut letters = name.to_ascii_lowercase().into_bytes();
        letters.sort_unstable();
        letters
    };
    one.len() == other.len() && one.len() <= LONGEST_SHORT_NAME && letters(one) != letters(other)
}
