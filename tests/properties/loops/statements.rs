//! The statements of loop bodies: stores, folds, branches, exits and inner loops.

use super::data::Kind;
use super::expressions::{Templates, converted};
use super::{Generator, Scope, Style};
use crate::choose::Choose;

/// The name, kind and declaration of each variable that a fold may gather in. `T_` stands for a prefix.
const TOTALS: [(&str, Kind, &str); 11] = [
    ("T_sum", Kind::Int, "int T_sum = k;"),
    ("T_count", Kind::Int, "int T_count = 0;"),
    ("T_bits", Kind::Int, "int T_bits = 5;"),
    ("T_most", Kind::Int, "int T_most = -1000;"),
    ("T_least", Kind::Int, "int T_least = 1000;"),
    ("T_at", Kind::Int, "int T_at = -1;"),
    ("T_last", Kind::Int, "int T_last = 0;"),
    ("T_hash", Kind::Int, "int T_hash = 17;"),
    ("T_real", Kind::Float, "float T_real = 0.0;"),
    ("T_peak", Kind::Float, "float T_peak = -1e9;"),
    ("T_single", Kind::Single, "float32 T_single = 0.0;"),
];

/// `POSITION` is the counter of the innermost loop.
const FOLDS: Templates = [
    &[
        "T_sum += #;",
        "T_real += ~;",
        "T_single += §;",
        "T_sum -= #;",
        "if (¿) { T_count++; }",
        "T_most = math::max(T_most, #);",
        "T_least = math::min(#, T_least);",
        "int @ = #; T_most = @ > T_most ? @ : T_most;",
        "int @ = #; if (@ < T_least) { T_least = @; T_at = POSITION; }",
        "float @ = ~; if (@ >= T_peak) { T_peak = @; T_at = POSITION; }",
        "T_peak = math::max(T_peak, ~);",
        "T_bits ^= #;",
    ],
    &[
        "T_bits |= #;",
        "T_bits &= #;",
        "T_last = #;",
        "if (¿) { T_last = #; }",
        "int @ = #; T_sum += @ - T_last; T_last = @;",
        "T_count += 2; T_bits ^= T_count;",
        "T_sum += #; T_most = math::max(T_most, T_sum);",
        "T_sum += #; T_sum += #;",
        "T_sum = # - T_sum;",
        "T_hash = math::wrap_add(T_hash, math::wrap_mul(#, 6364136223846793005));",
        "T_hash = (T_hash * 31 + #) % 1000003;",
        "T_real = T_real * 0.5 + ~;",
        "float @ = ~; T_peak = @ > T_peak ? @ : T_peak;",
        "T_single = math::min(T_single, §);",
        "T_sum += (POSITION & 1) == 0 ? 3 << 61 : -(3 << 61);",
    ],
    // The first two overflow midway, though their totals would fit.
    &[
        "T_sum += (POSITION & 16) == 0 ? 1 << 59 : -(1 << 59);",
        "T_sum += (POSITION & 2) == 0 ? 1 << 62 : -(1 << 62);",
        "T_sum += # * (1 << 53);",
        "T_hash *= # | 1;",
    ],
];

/// What only a serial loop may do. `cell` is a reference, which may be to an element.
const SHARED_WRITES: [&str; 10] = [
    "total += #;",
    "energy += ~;",
    "cell += # & 15;",
    "cell = #;",
    "total = math::max(total, #);",
    "add_to(total, #);",
    "zs[# & 15] += 1;",
    "if (¿) { zs[cursor] = #; cursor = (cursor + 1) % N; }",
    "swap(left[$], right[N - 1 - $]);",
    "if (few.size() < 20 && ¿) { few.push(# & 7); }",
];

const CHECKS: [&str; 4] =
    ["assert(# != 77);", "assert($ != 43, \"too far\");", "if ($ > 25 && ¿) { throw #; }", "assert(~ < 2000.0);"];

/// Each declares `@`, whose elements are then used. If those are rows, the second text picks from one.
const LOCAL_ARRAYS: [(&str, &str, Kind); 6] = [
    ("array<int> @ = [#, #, ©, #]; @[# & 3] += #;", "", Kind::Int),
    ("array<float> @(4); for (int at@ = 0; at@ < 4; at@++) { @[at@] = ~ * at@; }", "", Kind::Float),
    ("array<int> @(4, ©); if (¿) { @[1] = #; } @[# & 3]++;", "", Kind::Int),
    ("array<array<int>> @ = [[#, ©], [©, 1], [-1, #], [0, 2]]; @[# & 3][# & 1] += #;", "[$ & 1]", Kind::Int),
    ("array<array<int>> @(4, array<int>(3, ©)); @[# & 3][$ % 37 == 36 ? 3 : $ & 1] = #;", "[1]", Kind::Int),
    ("array<array<float>> @(4, array<float>(2)); for (auto& row@ : @) { row@[k & 1] = ~; }", "[$ & 1]", Kind::Float),
];

/// The head of an inner loop, and whether its variable is an index in bounds.
const INNER_LOOPS: [(&str, bool); 12] = [
    ("int @ = 0; @ < ±; @++", true),
    ("int @ = 0; @ < (k & 15); @++", true),
    ("int @ = 0; @ < ($ & 7); @++", true),
    ("int @ = 0; @ < N; @++", true),
    ("int @ = $ + 1; @ < N; @++", true),
    ("int @ = # & 15; @ >= 0; @--", true),
    ("int @ = ys[$] & 7; @ <= 17; @ += 3", true),
    ("int @ = # & 1023; @ > 0; @ >>= 1", false),
    ("int @ : [-1, 0, 1]", false),
    ("int @ : [#, #]", false),
    ("int @ : ragged[$]", true),
    ("int @ : few", false),
];

/// The totals with this prefix that `text` uses, and their declarations.
pub fn totals_in(text: &str, prefix: &str) -> (Vec<(String, Kind)>, String) {
    let (mut totals, mut declarations) = (Vec::new(), String::new());
    for (name, kind, declaration) in TOTALS {
        let name = name.replace("T_", prefix);
        if text.contains(&name) {
            totals.push((name, kind));
            declarations += &format!("{} ", declaration.replace("T_", prefix));
        }
    }
    (totals, declarations)
}

impl Generator<'_> {
    /// A few statements, the last of which has an effect.
    pub fn block(&mut self, scope: &Scope, depth: usize) -> String {
        let mut scope = scope.clone();
        let count = self.pick(&[0, 1, 0, 1, 2, 3]).min(depth + 1);
        let statements: String = (0..count).map(|_| self.statement(&mut scope, depth) + " ").collect();
        statements + &self.effect(&scope)
    }

    fn statement(&mut self, scope: &mut Scope, depth: usize) -> String {
        let is_plain = scope.style == Style::Plain;
        match self.below(if depth == 0 { 10 } else { 16 }) {
            0..=2 => {
                let (name, kind) = (self.name(), self.pick(&scope.reads).kind.computed());
                let ty = match kind {
                    Kind::Float => "float",
                    Kind::Single => "float32",
                    Kind::Bool => "bool",
                    _ => "int",
                };
                let mut text = format!("{ty} {name} = {};", self.expression(kind, scope, 2));
                scope.values.push((name.clone(), kind));
                if self.below(3) == 2 {
                    text += &format!(
                        " if ({}) {{ {name} = {}; }}",
                        self.fill("¿", scope, 1),
                        self.expression(kind, scope, 1)
                    );
                }
                text
            }
            3 | 4 if !is_plain && !scope.exits.is_empty() => {
                // An exit that is taken at once would leave most of the loop untested.
                let test = self.pick(&["$ > 20 && ¿", "# % 29 == 7", "¿", "$ == 42"]);
                format!("if ({}) {{ {} }}", self.fill(test, scope, 1), self.pick(&scope.exits))
            }
            5 if !is_plain && !scope.is_parallel => {
                let template = self.pick(&SHARED_WRITES);
                self.fill(template, scope, 1)
            }
            6 if !is_plain => {
                let (name, (template, column, kind)) = (self.name(), self.pick(&LOCAL_ARRAYS));
                let text = self.fill(&template.replace('@', &name), scope, 1);
                let index = self.pick(&["1", "$ & 3", "k & 3"]);
                scope.values.push((format!("{name}[{index}]{column}").replace('$', &scope.index), kind));
                text
            }
            7 | 8 if scope.style == Style::Risky => {
                let template = self.pick(&CHECKS);
                self.fill(template, scope, 1)
            }
            7 if !is_plain => self.fill("assert($ >= 0);", scope, 0),
            3..10 => self.effect(scope),
            10 => format!("if ({}) {{ {} }}", self.fill("¿", scope, 2), self.block(scope, depth - 1)),
            11 => {
                let (test, then) = (self.fill("¿", scope, 2), self.block(scope, depth - 1));
                format!("if ({test}) {{ {then} }} else {{ {} }}", self.block(scope, depth - 1))
            }
            12 if !is_plain => {
                let (subject, [a, b, c]) = (self.fill("# % 4", scope, 1), [(); 3].map(|()| self.block(scope, 0)));
                format!("switch ({subject}) {{ case 0: {{ {a} }} case 1: case -1: {{ {b} }} default: {{ {c} }} }}")
            }
            _ => self.inner_loop(scope, depth),
        }
    }

    /// A loop that gathers in totals of its own, which are then passed on, or goes on with the effects around it.
    fn inner_loop(&mut self, scope: &Scope, depth: usize) -> String {
        let name = self.name();
        let (mut head, mut is_index) = self.pick(&INNER_LOOPS);
        if head.contains("< N") && scope.is_nested {
            (head, is_index) = INNER_LOOPS[0];
        }
        let head = self.fill(&head.replace('@', &name), scope, 0);
        let mut inner = Scope { position: name.clone(), is_nested: true, ..scope.clone() };
        inner.exits.extend(["break;", "continue;"]);
        inner.values.push((name.clone(), Kind::Int));
        if is_index {
            inner.inner_indexes.push(name.clone());
        }
        let prefix = format!("{name}_");
        if self.below(3) < 2 {
            inner = Scope { totals: Some(prefix.clone()), stores: false, ..inner };
        }
        let body = self.block(&inner, depth - 1);
        let (totals, declarations) = totals_in(&body, &prefix);
        let uses: String = totals.iter().map(|(total, kind)| self.pass_on(total, *kind, scope) + " ").collect();
        format!("{declarations}for ({head}) {{ {body} }} {uses}")
    }

    /// A store or a step of a fold.
    fn effect(&mut self, scope: &Scope) -> String {
        match &scope.totals {
            Some(prefix) if !scope.stores || self.below(2) == 1 => {
                let template = self.template(FOLDS, scope).replace("T_", prefix).replace("POSITION", &scope.position);
                self.fill(&template, scope, 2)
            }
            _ => {
                let (place, kind) = self.place(scope);
                let value = self.expression(kind.computed(), scope, 2);
                self.store(&place, kind, &value, scope)
            }
        }
    }

    /// Makes `value` count in what the program shows.
    fn pass_on(&mut self, value: &str, kind: Kind, scope: &Scope) -> String {
        match (&scope.totals, kind) {
            (Some(prefix), Kind::Int) => format!("{prefix}bits ^= {value};"),
            (Some(prefix), _) => format!("{prefix}real += {value};"),
            (None, _) => {
                let (place, own) = self.place(scope);
                self.store(&place, own, &converted(value, kind, own.computed()), scope)
            }
        }
    }

    /// A place that this round may write.
    fn place(&mut self, scope: &Scope) -> (String, Kind) {
        if !scope.elements.is_empty() && (scope.writes.is_empty() || self.below(4) < 3) {
            return self.pick(&scope.elements);
        }
        let series = self.pick(&scope.writes);
        let row = match self.below(8) {
            5 if scope.has_dependences && scope.has_margin => self.fill("$ + ±", scope, 0),
            6 if scope.has_dependences && scope.has_margin => self.fill("$ - ±", scope, 0),
            7 if !scope.is_parallel => self.other_row(scope),
            _ => scope.index.clone(),
        };
        (series.at(&row, &scope.column), series.kind)
    }

    /// Stores `value` so that it fits, and does not grow much from round to round, unless the style is risky.
    fn store(&mut self, place: &str, kind: Kind, value: &str, scope: &Scope) -> String {
        let templates: Templates = match kind {
            Kind::Int if scope.has_dependences => [&["P = V % 5000;", "P += V & 255;"], &["P = V / 3;"], &["P += V;"]],
            Kind::Int => [&["P = V;", "P += V;"], &["P ^= V;", "P -= V;"], &["P *= V;"]],
            Kind::Uint8 => [&["P = V & 255;", "P = math::clamp(V, 0, 255);"], &["P ^= V & 127;"], &["P += V & 7;"]],
            Kind::Int8 => [&["P = V % 128;", "P = math::clamp(V, -128, 127);"], &["P ^= V & 63;"], &["P += V & 7;"]],
            Kind::Int16 => [&["P = V % 30000;", "P = (V & 0xFFFF) - 0x8000;"], &["P ^= V & 0xFFF;"], &["P = V;"]],
            Kind::Uint16 => [&["P = V & 0xFFFF;", "P = math::clamp(V, 0, 65535);"], &["P ^= V & 0xFFF;"], &["P = V;"]],
            Kind::Int32 => [&["P = V % 100000;", "P += V & 63;"], &["P = (V & 0xFFFFFFFF) - 0x80000000;"], &["P = V;"]],
            Kind::Uint32 => [&["P = V & 0xFFFFFFFF;"], &["P ^= V & 0xFFFF;"], &["P = V;"]],
            Kind::Char => [&["P = cast<char>(V & 255);"], &[], &["P = cast<char>(V);"]],
            Kind::Bool => [&["P = V;"], &["P = P != V;"], &[]],
            Kind::Float | Kind::Single if scope.has_dependences => {
                [&["P = math::clamp(V, -50, 50);"], &["P = V * 0.01;"], &["P += V;"]]
            }
            Kind::Float | Kind::Single => [&["P = V;", "P += V;"], &["P -= V;"], &["P *= V;"]],
        };
        let (before, after) = self.template(templates, scope).split_once('V').unwrap();
        format!("{}{value}{after}", before.replace('P', place))
    }
}
