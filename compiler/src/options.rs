//! What a program is compiled for.

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Off, the program is a reference for testing the optimizer.
    pub optimizes: bool,
    /// Loops get gates, through which they can run on vector lanes.
    pub vectorizes: bool,
    /// More text will follow, so a reference at the top level ends with its last use.
    pub is_interactive: bool,
    /// The code takes steps, so that a host can give it a budget.
    pub counts_steps: bool,
    /// For tests: a parallel statement ends the run if two of its elements touch one address, and one writes it.
    pub checks_races: bool,
    /// A failed `assert` of a comparison tells both of its values.
    pub is_for_tests: bool,
    /// The program has marks for a debugger, and is not optimized.
    pub is_debugged: bool,
    /// The program has checkpoints for a profiler.
    pub is_profiled: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            optimizes: true,
            vectorizes: true,
            is_interactive: false,
            counts_steps: false,
            checks_races: false,
            is_for_tests: false,
            is_debugged: false,
            is_profiled: false,
        }
    }
}
