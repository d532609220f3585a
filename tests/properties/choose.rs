//! Reads a generator's decisions from bytes. When they run out, each decision takes its first option.

pub trait Choose {
    fn choice(&mut self) -> Option<u8>;

    fn below(&mut self, count: usize) -> usize {
        self.choice().map_or(0, |choice| usize::from(choice) % count)
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }
}

/// Decisions and nothing else.
pub struct Choices<'c>(pub std::slice::Iter<'c, u8>);

impl Choose for Choices<'_> {
    fn choice(&mut self) -> Option<u8> {
        self.0.next().copied()
    }
}
