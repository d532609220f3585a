//! Turns any bytes into a program of the loops that a vectorizer takes on, with the cases that it could get wrong.
//!
//! Each loop is a function, which is called several times: first with small arguments and tame data, and then with
//! large ones, with arrays that overlap or share their elements, or with bounds that make it fail midway. After each
//! call the program shows everything that the loop could have written.

mod data;
mod expressions;
mod statements;

use crate::choose::Choose;
use crate::generate::PARALLEL_FAILED;
use data::{BIG_INTS, DECLARATIONS, FACTS, FAMILIES, Kind, Series, UNIT_FIELDS};
use statements::totals_in;

/// A program shows one of these for each call.
pub const FINISHED: &str = "finished";
pub const FAILED: &str = "failed";

/// `N` and `W`: how many elements or rows an array has, and how long a row is.
const SHAPES: [(usize, usize); 10] =
    [(50, 5), (101, 7), (147, 18), (168, 4), (83, 19), (150, 11), (64, 3), (33, 37), (22, 70), (21, 140)];

/// A loop that runs from `from` to `to` stays this far from both ends of its arrays, unless it is meant to fail.
const MARGIN: usize = 9;

const PARAMETERS: &str = "array<int>& left, array<int>& right, int& cell, int from, int to, int width, int k, float h";

/// The heads of counted loops, and whether they keep the margin.
const COUNTED: [(&str, bool); 12] = [
    ("int i = from; i < to; i++", true),
    ("int i = 0; i < N; i++", false),
    ("int i = from; i <= to - 1; i++", true),
    ("int i = from; i < to; i += 2", true),
    ("int i = to - 1; i >= from; i--", true),
    ("int i = 9; i < N - 9; i++", true),
    ("int i = 0; i < left.size(); i++", false),
    ("int i = from; i <= to - 1; i += 3", true),
    ("int i = 0; i < to; i++", false),
    ("int i = N - 1; i > 0; i -= 2", false),
    ("int i = from; i < to; i++", true),
    ("int i : order", false),
];

/// The heads of loops along a row, and whether they leave a column at each side.
const ALONG_ROWS: [(&str, bool); 5] = [
    ("int x = 1; x < width - 1; x++", true),
    ("int x = 0; x < W; x++", false),
    ("int x = 0; x < width; x += 2", false),
    ("int x = W - 2; x >= 1; x--", true),
    ("int x = 0; x < math::min(i, W); x++", false),
];

/// The heads of loops over elements, and the places that they give.
const RANGES: [(&str, &[(&str, Kind)]); 7] = [
    ("auto& e : left", &[("e", Kind::Int)]),
    ("auto& e : reds", &[("e", Kind::Uint8)]),
    ("auto& e : masses", &[("e", Kind::Float)]),
    ("auto& e : gains", &[("e", Kind::Single)]),
    ("auto& e : signeds", &[("e", Kind::Int32)]),
    ("auto& e : board[k & 7]", &[("e", Kind::Int)]),
    (
        "auto& e : units",
        &[("e.x", Kind::Float), ("e.hp", Kind::Int32), ("e.size", Kind::Single), ("e.team", Kind::Uint8)],
    ),
];

/// The arguments of a `parallel_reduce` after its source.
const REDUCTIONS: [&str; 7] = [
    "0, (t, i) => t + #, (a, b) => a + b",
    "0.0, (t, i) => t + ~, (a, b) => a + b",
    "cast<float32>(0), (t, i) => t + §, (a, b) => a + b",
    "0, (t, i) => ¿ ? t + 1 : t, (a, b) => a + b",
    "-1000, (int t, int i) => { int @ = #; return @ > t ? @ : t; }, (a, b) => math::max(a, b)",
    "1e9, (t, i) => math::min(t, ~), (a, b) => math::min(a, b)",
    "0, (t, i) => t + ((i & 4) == 0 ? k : -k), (a, b) => a + b",
];

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Only arithmetic, branches and loops that every vectorizer should accept.
    Plain,
    Varied,
    /// Also operations that are likely to raise in some round.
    Risky,
}

/// What the code at some point may use.
#[derive(Clone)]
struct Scope {
    style: Style,
    is_parallel: bool,
    /// Whether it is in an inner loop.
    is_nested: bool,
    /// The round's own row and column, and the counter of the innermost loop.
    index: String,
    column: String,
    position: String,
    /// Whether the rows within `MARGIN` of the round's exist, and the columns beside its own.
    has_margin: bool,
    has_side_columns: bool,
    /// The variables of inner loops that are indexes in bounds.
    inner_indexes: Vec<String>,
    values: Vec<(String, Kind)>,
    reads: Vec<Series>,
    writes: Vec<Series>,
    /// The places that a loop over elements gives.
    elements: Vec<(String, Kind)>,
    /// Whether a round may touch what another one writes.
    has_dependences: bool,
    /// Whether effects may be stores. If not, there are totals.
    stores: bool,
    /// The prefix of the totals that folds gather in.
    totals: Option<String>,
    exits: Vec<&'static str>,
    draws: bool,
}

struct Generator<'c> {
    choices: std::slice::Iter<'c, u8>,
    names: usize,
}

impl Choose for Generator<'_> {
    fn choice(&mut self) -> Option<u8> {
        self.choices.next().copied()
    }
}

/// The text has `PARALLEL_FOR` for the keyword of each loop that could also be written as a serial one.
pub fn program(choices: &[u8]) -> String {
    let mut generator = Generator { choices: choices.iter(), names: 0 };
    let (rows, width) = generator.pick(&SHAPES);
    let mut fields = UNIT_FIELDS.to_vec();
    let fields: Vec<_> = (1..=fields.len()).rev().map(|left| fields.remove(generator.below(left))).collect();
    let mut body = generator.function_and_calls(rows);
    while generator.choices.len() > 150 {
        body += &generator.function_and_calls(rows);
    }

    let mut text = format!("const int N = {rows}; const int W = {width}; int total; int cursor; float energy;\n");
    if body.contains("units") {
        text += &format!("class Unit {{ {} }}\n", fields.join(" "));
    }
    for (_, declaration) in DECLARATIONS.iter().filter(|(sign, _)| body.contains(sign)) {
        text += &format!("{declaration}\n");
    }
    for array in data::arrays().iter().filter(|array| names(&body, array.name)) {
        text += &format!("{} {1}; void fill_{1}() {{ {2} }}\n", array.ty, array.name, array.fill);
    }
    text + &body
}

fn names(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
}

impl Generator<'_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn scope(&mut self, is_parallel: bool) -> Scope {
        let family = self.pick(&FAMILIES);
        let mut series = |count: usize| -> Vec<Series> {
            let one = |_| {
                let family = if self.below(5) == 4 { self.pick(&FAMILIES) } else { family };
                self.pick(family)
            };
            (0..count).map(one).collect()
        };
        let (writes, reads) = (series(2), series(3));
        let style = self.pick(&[
            Style::Plain,
            Style::Varied,
            Style::Plain,
            Style::Varied,
            Style::Risky,
            Style::Plain,
            Style::Risky,
        ]);
        let mut values = vec![("k", Kind::Int), ("h", Kind::Float)];
        if !is_parallel && self.below(4) == 3 {
            values.extend([("cell", Kind::Int), ("total", Kind::Int)]);
        }
        if style != Style::Plain && self.below(4) == 3 {
            values.push(self.pick(&FACTS).1);
        }
        Scope {
            style,
            is_parallel,
            is_nested: false,
            index: "i".into(),
            column: "1".into(),
            position: "i".into(),
            has_margin: false,
            has_side_columns: true,
            inner_indexes: Vec::new(),
            values: values.into_iter().map(|(name, kind)| (name.to_owned(), kind)).collect(),
            reads,
            writes,
            elements: Vec::new(),
            has_dependences: !is_parallel && self.below(3) == 2,
            stores: true,
            totals: None,
            exits: if is_parallel { vec!["return;"] } else { vec!["continue;", "break;", "return;", "continue;"] },
            draws: style != Style::Plain && self.below(5) == 4,
        }
    }

    fn function_and_calls(&mut self, rows: usize) -> String {
        let (name, form) = (self.name(), self.below(16));
        let mut scope = self.scope(form >= 9);
        if !scope.is_parallel && self.below(2) == 1 {
            (scope.totals, scope.stores) = (Some("my_".into()), self.below(2) == 0);
        }
        let failed = if scope.is_parallel { PARALLEL_FAILED } else { FAILED };
        let caught = format!("catch (error) {{ emit(`{failed}: ${{error}}`); }}");
        let mut code = match form {
            0..=6 | 9..=12 => self.counted_loop(scope),
            7 | 8 | 13 => self.range_loop(scope),
            _ => self.reduction(scope),
        };

        // With a handler in the same function, the totals are seen as the failing round left them.
        let (totals, declarations) = totals_in(&code, "my_");
        if !totals.is_empty() {
            if self.below(3) == 2 {
                code = format!("try {{ {code} }} {caught}");
            }
            let shown: String = totals.iter().map(|(total, _)| format!("${{{total}}} ")).collect();
            code = format!("{declarations}\n    {code}\n    emit(`{shown}`);");
        }

        for (name, _, declaration) in FACTS {
            if code.contains(name) {
                code = format!("{declaration}\n    {code}");
            }
        }

        let mut arrays = data::arrays();
        arrays.retain(|array| names(&code, array.name) || ["xs", "ys", "few"].contains(&array.name));
        let shown: String = arrays.iter().map(|array| format!(" emit(`{0} ${{{0}}}`);", array.name)).collect();
        let draw = if code.contains("rng") { " ${rng.next_float()}" } else { "" };
        let fills: String = arrays.iter().map(|array| format!("fill_{}(); ", array.name)).collect();
        let mut text = format!("void {name}({PARAMETERS}) {{\n    {code}\n}}\n");
        text += &format!("void show_{name}() {{ emit(`${{total}} ${{cursor}} ${{energy}}{draw}`);{shown} }}\n");
        text += &format!("{fills}total = 0; energy = 0.0;\n");
        for number in 0..4 + self.below(4) {
            let call = self.call(&name, number, rows, &arrays);
            text += &format!("try {{ {call} emit(\"{FINISHED}\"); }} {caught} show_{name}();\n");
        }
        text
    }

    /// The first two calls are tame, and most later ones are harsh in one way.
    fn call(&mut self, function: &str, number: usize, rows: usize, arrays: &[data::Array]) -> String {
        let (mut from, mut to) = (MARGIN as i64, (rows - MARGIN) as i64);
        if number > 0 {
            from += self.pick(&[0, 1, 0, 3]);
            to = to.min(from + self.pick(&[150, 150, 150, 0, 1, 3, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65]));
        }
        let mut references = "xs, ys, total".to_owned();
        let mut k = self.pick(&["3", "1", "0", "(-2)", "12", "100"]);
        let mut h = self.pick(&["0.5", "(-1.25)", "0.0", "3.1"]);
        let (mut before, mut after) = (String::new(), String::new());
        let row = MARGIN + self.below(rows - 2 * MARGIN);
        // The later arrays are likelier, since the first are there even if the loop has no use for them.
        let array = &arrays[self.below(arrays.len()).max(self.below(arrays.len()))];
        match if number < 2 { 0 } else { self.below(12) } {
            0 => {}
            1..=3 => k = self.pick(&BIG_INTS),
            4..=6 => {
                let big = self.pick(&BIG_INTS);
                before = array.upset.replace("ROW", &row.to_string()).replace("BIG", big) + " ";
            }
            7 => h = self.pick(&["math::NAN", "math::INF", "(-0.0)", "1e300", "5e-324", "4503599627370497.5"]),
            8 => (from, to) = self.pick(&[(from, rows as i64 + 3), (0, to), (-1, to), (to, from)]),
            9 => {
                before = format!("auto kept = {}; ", array.name);
                after = " emit(`${kept}`);".into();
            }
            _ => {
                let overlaps =
                    ["xs, xs, total", "xs, ys, xs[ROW]", "ys, xs, xs[ROW]", "ys, ys, ys[ROW]", "few, xs, cursor"];
                references = self.pick(&overlaps).replace("ROW", &row.to_string());
            }
        }
        format!("{before}{function}({references}, {from}, {to}, W, {k}, {h});{after}")
    }

    fn counted_loop(&mut self, mut scope: Scope) -> String {
        let (head, has_margin) = self.pick(&COUNTED);
        let is_parallel = scope.is_parallel;
        scope.has_margin = has_margin;
        scope.values.push(("i".into(), Kind::Int));
        if !scope.writes[0].has_rows() || self.below(8) == 7 {
            return for_loop(is_parallel, head, &self.block(&scope, 2));
        }
        let (along, has_side_columns) = self.pick(&ALONG_ROWS);
        let mut inner = Scope { column: "x".into(), position: "x".into(), has_side_columns, is_nested: true, ..scope };
        inner.values.push(("x".into(), Kind::Int));
        inner.exits.extend(["continue;", "break;"]);
        let body = self.block(&inner, 1);
        if !is_parallel && !along.contains("(i") && self.below(5) == 4 {
            // Down the columns, where neighbouring rounds are a row apart.
            return for_loop(false, along, &for_loop(false, head, &body));
        }
        for_loop(is_parallel, head, &for_loop(false, along, &body))
    }

    fn range_loop(&mut self, mut scope: Scope) -> String {
        let (head, elements) = self.pick(&RANGES);
        scope.elements = elements.iter().map(|&(place, kind)| (place.to_owned(), kind)).collect();
        scope.values.extend(scope.elements.iter().chain(&scope.elements).cloned());
        if scope.is_parallel {
            // No element may read the others, whichever name the array goes by.
            let array = head.trim_start_matches("auto& e : ").split('[').next().unwrap();
            scope.reads.retain(|series| !series.place.starts_with(array) && series.place != "xs[ROW]");
            scope.reads.push(Series { place: "zs[ROW]", kind: Kind::Int });
            scope.writes.clear();
        }
        let (element, kind) = elements[0];
        let index = format!("int i = {} & 15; ", expressions::converted(element, kind, Kind::Int));
        let body = self.block(&scope, 2);
        let index = if names(&body, "i") { index.as_str() } else { "" };
        for_loop(scope.is_parallel, head, &format!("{index}{body}"))
    }

    fn reduction(&mut self, mut scope: Scope) -> String {
        scope.values.push(("i".into(), Kind::Int));
        scope = Scope { writes: Vec::new(), stores: false, totals: Some("t.".into()), ..scope };
        let source = self.pick(&["order", "range(N)", "range(math::max(to, 0))"]);
        let rest = if self.below(2) == 0 {
            let template = self.pick(&REDUCTIONS);
            self.fill(template, &scope, 3)
        } else {
            format!("Totals(), (Totals& t, int i) => {{ {} }}, (a, b) => merged(a, b)", self.block(&scope, 2))
        };
        format!("emit(to_string(parallel_reduce({source}, {rest})));")
    }
}

fn for_loop(is_parallel: bool, head: &str, body: &str) -> String {
    let keyword = match is_parallel {
        // That ends one element here, but would end all of a serial loop.
        true if body.contains("return;") => "parallel_for",
        true => "PARALLEL_FOR",
        false => "for",
    };
    format!("{keyword} ({head}) {{ {body} }}")
}
