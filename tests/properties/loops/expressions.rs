//! The expressions of loop bodies, made from templates with holes.

use super::data::{BIG_INTS, Kind, Series};
use super::{Generator, Scope, Style};
use crate::choose::Choose;

/// The templates for plain bodies, those that varied bodies add, and those that may well raise.
pub type Templates = [&'static [&'static str]; 3];

const INTS: Templates = [
    &[
        "(# + #)",
        "(# - #)",
        "(# * ©)",
        "(# + # + #)",
        "((# & 255) * #)",
        "(# / ©)",
        "(# % ©)",
        "(# >> ±)",
        "(# << ±)",
        "(# & ©)",
        "(# ^ #)",
        "(# | #)",
        "(-#)",
        "(¿ ? # : #)",
        "math::min(#, #)",
        "math::max(#, #)",
        "math::abs(#)",
        "math::clamp(#, 0, 255)",
        "((# * k + 128) >> 8)",
    ],
    &[
        "(# * #)",
        "(# / (# | 1))",
        "(# % (# | 1))",
        "(# / (k | 1))",
        "(# % (k | 1))",
        "(# >> (# & 63))",
        "((# & 15) << (# & 15))",
        "(# ^ -1)",
        "cast<int>(¿)",
        "math::popcount(#)",
        "(math::wrap_mul(#, 2654435761) & 0xFFFFFFFF)",
        "(math::wrap_mul(#, 40503) & 0xFFFF)",
        "(math::wrap_mul(#, 6364136223846793005) >> 48)",
        "(math::wrap_mul(#, 6364136223846793005) % ©)",
        "(math::wrap_mul(#, 2862933555777941757) / 1000000007 % 1000)",
        "math::shift_right_logical(math::wrap_sub(#, #), 50)",
        "(math::wrap_add(#, 2147483647) & 0xFFFFFFFF)",
        "(# * 48271 % 2147483647)",
        "cast<int>(math::clamp(~, -1e5, 1e5))",
        "cast<int>(math::round(math::clamp(§, -300, 300)))",
        "cast<int>(math::floor(# * 0.3))",
        "noise(#, #)",
        "grade(#, #)",
    ],
    &[
        "(# / #)",
        "(# % ($ - 41))",
        "(# << #)",
        "cast<int>(~)",
        "cast<uint8>(#)",
        "cast<int32>(# * #)",
        "math::wrap_mul(#, #)",
        "($ * 144115188075855872 >> 50)",
        "ys[#]",
        "ys[$ * 3]",
        "ragged[$][0]",
    ],
];

const FLOATS: Templates = [
    &[
        "(~ + ~)",
        "(~ - ~)",
        "(~ * ~)",
        "(~ * 0.3 + ~)",
        "(~ / 3.0)",
        "(~ / (math::abs(~) + 0.5))",
        "(-~)",
        "cast<float>(#)",
        "math::sqrt(math::abs(~))",
        "math::min(~, ~)",
        "math::max(~, ~)",
        "(¿ ? ~ : ~)",
    ],
    &[
        "cast<float>(§)",
        "math::round(~)",
        "math::floor(~)",
        "math::ceil(~)",
        "math::trunc(~)",
        "math::fmod(~, 1.5)",
        "math::lerp(~, ~, 0.25)",
        "smooth(~)",
        "math::sin(~)",
        "math::cos(~)",
        "math::sin($ * math::PI)",
        "math::tan(~)",
        "math::exp(-math::abs(~))",
        "math::log(math::abs(~) + 0.1)",
        "math::log2(math::abs(~) + 1.0)",
        "math::log10(math::abs(~) + 1.0)",
        "math::pow(~, 2.0)",
        "math::pow(math::abs(~), 0.4)",
        "math::pow(math::sin(~), # & 7)",
        "math::atan2(~, ~)",
        "math::atan(~)",
        "math::tanh(~)",
        "math::hypot(~, ~)",
        "math::cbrt(~)",
    ],
    &["(~ / ~)", "math::sqrt(~)", "math::log(~)", "math::exp(~ * 90.0)", "math::pow(~, ~)", "math::cos(~ * 1e8)"],
];

const SINGLES: Templates = [
    &[
        "(§ + §)",
        "(§ - §)",
        "(§ * §)",
        "(§ * 0.1 + §)",
        "(§ / (math::abs(§) + 1))",
        "(-§)",
        "math::min(§, §)",
        "math::max(§, 0.0)",
        "math::clamp(§, -1.0, 1.0)",
        "(¿ ? § : §)",
    ],
    &[
        "cast<float32>(#)",
        "cast<float32>(~)",
        "(§ * #)",
        "math::floor(§)",
        "math::round(§)",
        "math::fmod(§, 0.7)",
        "cast<float32>(math::sqrt(math::abs(§)))",
        "cast<float32>(math::sin(§))",
    ],
    &["(§ / §)", "(§ * 1e30)", "(§ * 1e-40)"],
];

const CONDITIONS: Templates = [
    &["(# < #)", "(# > ©)", "((# & 1) == 0)", "(# >= #)", "(# % 3 != 0)", "(~ < ~)", "(§ > 0.5)", "(# == #)"],
    &[
        "(¿ && ¿)",
        "(¿ || ¿)",
        "(!¿)",
        "(¿ != ¿)",
        "(k > 2)",
        "($ == 37)",
        "($ < 30)",
        "(~ >= ~)",
        "(~ != ~)",
        "(§ <= §)",
        "math::is_nan(math::sqrt(~))",
        "math::is_inf(1.0 / ~)",
        "($ * 2 < N && ys[$ * 2] > 9)",
        "($ >= few.size() || few[$] > 1)",
        "(!ragged[$].empty() && ragged[$].back() > 4)",
        "(ys[$] != 0 && # / ys[$] > 1)",
    ],
    &[],
];

const CONSTANTS: [&str; 14] =
    ["3", "2", "7", "255", "16", "10", "(-5)", "1", "(-1)", "100", "(-8)", "256", "1000", "65535"];

impl Generator<'_> {
    /// One of the templates that the scope's style allows.
    pub fn template(&mut self, [plain, varied, risky]: Templates, scope: &Scope) -> &'static str {
        let templates = match self.below(12) {
            10.. if scope.style == Style::Risky && !risky.is_empty() => risky,
            5.. if scope.style != Style::Plain && !varied.is_empty() => varied,
            _ => plain,
        };
        self.pick(templates)
    }

    /// Fills a template's holes: `#` with an int, `~` with a float, `§` with a `float32` and `¿` with a condition,
    /// each at most `depth` deep. `©` is a constant, `±` one from 1 to 9, `$` the round's index and `@` a fresh name.
    pub fn fill(&mut self, template: &str, scope: &Scope, depth: usize) -> String {
        let name = if template.contains('@') { self.name() } else { String::new() };
        let fill = |hole| match hole {
            '#' => self.expression(Kind::Int, scope, depth),
            '~' => self.expression(Kind::Float, scope, depth),
            '§' => self.expression(Kind::Single, scope, depth),
            '¿' => self.expression(Kind::Bool, scope, depth),
            '©' => self.pick(&CONSTANTS).to_owned(),
            '±' => (1 + self.below(9)).to_string(),
            '$' => scope.index.clone(),
            '@' => name.clone(),
            _ => hole.to_string(),
        };
        template.chars().map(fill).collect()
    }

    /// `kind` is one that arithmetic is done in: `Int`, `Float`, `Single` or `Bool`.
    pub fn expression(&mut self, kind: Kind, scope: &Scope, depth: usize) -> String {
        if depth == 0 || self.below(5) == 0 {
            return self.leaf(kind, scope);
        }
        let templates = match kind {
            Kind::Float => FLOATS,
            Kind::Single => SINGLES,
            Kind::Bool => CONDITIONS,
            _ => INTS,
        };
        let template = self.template(templates, scope);
        self.fill(template, scope, depth - 1)
    }

    fn leaf(&mut self, kind: Kind, scope: &Scope) -> String {
        let (value, own) = match self.below(16) {
            ..8 => {
                // A second try makes it likelier that the element needs no conversion.
                let first = self.pick(&scope.reads);
                let series = if first.kind.computed() == kind { first } else { self.pick(&scope.reads) };
                (self.read(series, scope), series.kind)
            }
            8..12 => self.pick(&scope.values),
            12 | 13 => scope.values.last().unwrap().clone(),
            14 if scope.draws => {
                let draws = [("rng.next_float()", Kind::Float), ("rng.next_int(-5, 90)", Kind::Int)];
                let (draw, kind) = self.pick(&[draws[0], draws[1], ("rng.next_bool()", Kind::Bool)]);
                (draw.to_owned(), kind)
            }
            _ if scope.style == Style::Risky && self.below(8) == 7 => (self.pick(&BIG_INTS).to_owned(), Kind::Int),
            _ => (self.pick(&CONSTANTS).to_owned(), Kind::Int),
        };
        // Most ints in a body of floats are counters and parameters, as they are in real programs.
        if kind == Kind::Int && matches!(own, Kind::Float | Kind::Single) && self.below(6) < 5 {
            let ints: Vec<_> = scope.values.iter().filter(|(_, kind)| *kind == Kind::Int).collect();
            return self.pick(&ints).0.clone();
        }
        converted(&value, own, kind)
    }

    /// An element of `series`. Of one that the loop writes, this is mostly the round's own.
    fn read(&mut self, series: Series, scope: &Scope) -> String {
        let is_written = scope.writes.contains(&series);
        if self.below(2) == 0 || is_written && !scope.has_dependences {
            return series.at(&scope.index, &scope.column);
        }
        let (i, distance) = (&scope.index, 1 + self.below(9));
        let column = match self.below(4) {
            1 if scope.has_side_columns => format!("{} - 1", scope.column),
            2 if scope.has_side_columns => format!("{} + 1", scope.column),
            _ => scope.column.clone(),
        };
        let guarded = |test: String, row: String| {
            format!("({test} ? {} : {})", series.at(&row, &column), series.at("0", &column))
        };
        let row = match self.below(14) {
            0..=2 if scope.has_margin => format!("{i} - {distance}"),
            3..=5 if scope.has_margin => format!("{i} + {distance}"),
            0 | 1 | 6 => return guarded(format!("{i} >= {distance}"), format!("{i} - {distance}")),
            3 | 4 | 7 => return guarded(format!("{i} + {distance} < N"), format!("{i} + {distance}")),
            8..=10 if !scope.inner_indexes.is_empty() => self.pick(&scope.inner_indexes),
            _ => self.other_row(scope),
        };
        series.at(&row, &column)
    }

    /// An index in bounds that is not the round's own.
    pub fn other_row(&mut self, scope: &Scope) -> String {
        let rows = ["N - 1 - $", "order[$]", "$ / 2", "k & 15", "# & 15", "($ + ±) % N", "math::clamp(#, 0, N - 1)"];
        let template = self.pick(&rows);
        self.fill(template, scope, 0)
    }
}

/// `value` as a `to`, by a conversion that only a NaN makes raise.
pub fn converted(value: &str, from: Kind, to: Kind) -> String {
    match (from.computed(), to) {
        (_, Kind::Int) if from == Kind::Char => format!("cast<int>({value})"),
        _ if from == Kind::Char => converted(&format!("cast<int>({value})"), Kind::Int, to),
        (from, to) if from == to => value.to_owned(),
        (Kind::Bool, Kind::Int) => format!("({value} ? 3 : 0)"),
        (Kind::Bool, _) => converted(&format!("cast<int>({value})"), Kind::Int, to),
        (Kind::Int, Kind::Bool) => format!("(({value} & 2) == 0)"),
        (_, Kind::Bool) => format!("({value} > 0.7)"),
        (_, Kind::Int) => format!("cast<int>(math::clamp({value} * 8, -9000, 9000))"),
        (_, Kind::Float) => format!("cast<float>({value})"),
        _ => format!("cast<float32>({value})"),
    }
}
