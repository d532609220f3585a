//! The generator's expressions. Most are tame, so that programs get far, and some lie at the edges of arithmetic.

use crate::choose::Choose;
use crate::generate::{Generator, Scope};

const EDGE_INTS: [&str; 9] = [
    "math::INT_MAX",
    "math::INT_MIN",
    "(math::INT_MAX - 40)",
    "2147483647",
    "(-2147483648)",
    "4294967296",
    "(1 << 50)",
    "(-(1 << 53) - 1)",
    "3037000500",
];
const EDGE_FLOATS: [&str; 7] =
    ["math::NAN", "math::INF", "(-0.0)", "1e308", "5e-324", "9.223372036854775807e18", "4503599627370497.5"];

const INTS: [&str; 26] = [
    "(# + #)",
    "(# - #)",
    "(# * #)",
    "(# / 4)",
    "(# % 8)",
    "(# / 7)",
    "(# % (# | 1))",
    "(# / (# | 1))",
    "(# / #)",
    "(# & #)",
    "(# ^ #)",
    "(# << (# & 31))",
    "(# >> (# & 63))",
    "(-#)",
    "(¿ ? # : #)",
    "math::min(#, #)",
    "math::abs(#)",
    "math::wrap_mul(#, #)",
    "math::wrap_add(#, #)",
    "cast<int>(~)",
    "cast<int>(¿)",
    "table[# & 7]",
    "table[# % 9]",
    "grid[# & 1][0]",
    "helper(#, #)",
    "peek(#)",
];
const RICH_INTS: [&str; 8] = [
    "s.size()",
    "names.get(# & 3, #)",
    "shapes[# & 3].area(#)",
    "callback(#)",
    "handle.a",
    "cast<int>(v)",
    "bag.items[# & 1]",
    "counted(#)",
];
const SINGLES: [&str; 11] = [
    "math::min(§, §)",
    "math::clamp(§, -1, 0.1)",
    "math::round(§)",
    "(§ + §)",
    "(§ - §)",
    "(§ * §)",
    "(§ / §)",
    "(-§)",
    "(§ * 0.1)",
    "cast<float32>(math::sqrt(§))",
    "(¿ ? § : §)",
];
const FLOATS: [&str; 17] = [
    "cast<float>(§)",
    "(~ * cast<float>(§))",
    "(~ + ~)",
    "(~ - ~)",
    "(~ * ~)",
    "(~ / ~)",
    "(~ - ~ * ~)",
    "(-~)",
    "cast<float>(#)",
    "math::sqrt(~)",
    "math::min(~, ~)",
    "math::round(~)",
    "math::floor(~)",
    "math::sin(~)",
    "math::exp(~)",
    "math::pow(~, ~)",
    "(¿ ? ~ : ~)",
];
const CONDITIONS: [&str; 10] = [
    "(# < #)",
    "(# == #)",
    "(# >= #)",
    "(# % 3 != 0)",
    "(~ < ~)",
    "(~ >= ~)",
    "(~ != ~)",
    "(¿ && ¿)",
    "(¿ || ¿)",
    "(!¿)",
];

impl Generator<'_> {
    pub fn int(&mut self, scope: &Scope, depth: usize) -> String {
        let template = match self.below(if depth == 0 { 32 } else { 96 }) {
            ..22 => return self.pick(&scope.ints),
            22..31 => return self.pick(&["1", "0", "2", "3", "(-1)", "7", "64", "(-100)", "255"]).to_owned(),
            31 => return self.pick(&EDGE_INTS).to_owned(),
            32..44 if !scope.is_plain => self.pick(&RICH_INTS),
            _ => self.pick(&INTS),
        };
        self.fill(template, scope, depth - 1)
    }

    pub fn float(&mut self, scope: &Scope, depth: usize) -> String {
        let template = match self.below(if depth == 0 { 16 } else { 48 }) {
            ..8 if !scope.floats.is_empty() => return format!("cast<float>({})", self.pick(&scope.floats)),
            ..12 => return format!("({} * 0.25)", self.pick(&scope.ints)),
            12..15 => return self.pick(&["0.5", "0.0", "(-1.25)", "3.0", "0.1"]).to_owned(),
            15 => return self.pick(&EDGE_FLOATS).to_owned(),
            _ => self.pick(&FLOATS),
        };
        self.fill(template, scope, depth - 1)
    }

    pub fn single(&mut self, scope: &Scope, depth: usize) -> String {
        match self.below(8) {
            0 => "scale".to_owned(),
            choice if choice == 1 || depth == 0 => format!("cast<float32>({})", self.float(scope, 0)),
            _ => {
                let template = self.pick(&SINGLES);
                self.fill(template, scope, depth - 1)
            }
        }
    }

    pub fn condition(&mut self, scope: &Scope, depth: usize) -> String {
        let template = self.pick(&CONDITIONS[..if depth == 0 { 7 } else { 10 }]);
        self.fill(template, scope, depth.saturating_sub(1))
    }
}
