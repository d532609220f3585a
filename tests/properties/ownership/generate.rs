//! One loop, written twice: with `parallel_for`, and with `for`.
//!
//! A loop mostly keeps to one form of index, and now and then strays from it. Each access reaches its index and its array
//! by a route of its own. A program declares only what it uses, so that it is quick to compile.

use crate::choose::Choose;

const HEADERS: &[&str] = &[
    "int i = 0; i < n; i++",
    "int i = 0; i < W; i++",
    "int i = 1; i <= 5; i++",
    "int i = 0; i < 9; i += 3",
    "int i = 0; i < 9; i += W",
    "int i = 8; i >= 0; i -= W",
    "int i : range(1, n)",
    "int i : range(7, 0, -W)",
    "int i : order",
];

/// Each gives `j` its values, and ends with `}`.
const INNER_LOOPS: &[&str] = &[
    "for (int j = 0; j < W; j++) {",
    "for (int j = 0; j < W; j++) {",
    "for (int j = 0; j < 2; j++) {",
    "for (int j = 1; j <= W; j++) {",
    "for (int j = W - 1; j >= 0; j--) {",
    "for (int j : range(3)) {",
    "int j = -1; while (j < 1) { j++;",
    "LOOP (int j = 0; j < W; j++) {",
];

/// The same for loops in which `j` is itself an index.
const WALKS: &[&str] = &[
    "for (int j = i; j < math::min(i + W, 9); j++) {",
    "for (int j = i * W; j < (i + 1) * W; j++) {",
    "for (int j = i * W; j <= (i + 1) * W; j++) {",
    "for (int j = (i + 1) * W - 1; j >= i * W; j--) {",
    "for (int j = i; j < 20; j += n) {",
    "for (int j = i; j < 20; j += W) {",
    "for (int j = i; j < 20; j += n) { if (i == 1) { j++; }",
    "for (int j : range(i * W, i * W + 3)) {",
    "int j = i * W - 1; for (int round = 0; round < 3; round++) { j++;",
    "int j = i; for (int round = 0; round < 3; round++) { j += n;",
    "int j = i; for (int round = 0; round < 3; round++) { j += n; j -= round;",
    "int j = i; for (int round = 0; round < 2; round++) { if (round > 0) { j = p; }",
];
const WALKED_INDEXES: &[&str] = &["j", "j", "j", "j * 2 + 1", "j + 1", "i", "j * n + i"];

const INDEXES: &[&str] = &[
    "i",
    "i",
    "20 - i",
    "i + j",
    "i * W + j",
    "j + W * i",
    "(i * 2 + j % 2) * W + j",
    "(9 - i) * W + j",
    "(i + j) * 2",
    "j * W + i",
    "j * n + i",
    "i + n",
    "order[i]",
    "order[i] * W + j",
    "order[i] * n + i",
    "i * W + i",
    "i / W * W + i % W",
    "i / W * W + i % 2",
    "(i << 2) + j",
    "i << 2 | j",
    "(j << 3) + i",
    "(j > 0 ? i * W + 1 : i * W)",
    "(j > 0 ? i + n : i)",
    "(i > 2 ? i - 1 : i)",
    "i / 2 + j",
    "p * W + j",
    "p",
];
const SHIFTS: &[&str] = &[" + 1", " + W", " + n", " + j", " - 1"];
const TERMS: &[&str] = &["i", "i", "j", "j", "W", "n", "p", "1", "2", "order[i]", "cells[p]"];
const OPERATORS: &[&str] = &["+", "+", "+", "*", "*", "-", "/ 2 +", "% 3 +"];

/// Where the array `cells` is.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    Global,
    Local,
    /// A `T&` parameter, beside a second one that may lead to the same array.
    Parameter,
    /// The same, where the first is a part of the array.
    Part,
    Instance,
    Handle,
    Subclass,
    /// Its slots are instances, of which an access names one field.
    Fields,
    /// Its slots are arrays.
    Rows,
    /// Its slots are handles, and the loop walks it.
    Objects,
}

const HOMES: [Home; 10] = {
    use Home::*;
    [Global, Local, Parameter, Part, Instance, Handle, Subclass, Fields, Rows, Objects]
};

struct Generator<'c> {
    choices: std::slice::Iter<'c, u8>,
    home: Home,
    /// What comes before the functions with the loops, before a loop, and before an access.
    declarations: String,
    before_loop: String,
    before_access: String,
    names: usize,
}

impl Choose for Generator<'_> {
    fn choice(&mut self) -> Option<u8> {
        self.choices.next().copied()
    }
}

impl Generator<'_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn random_index(&mut self, depth: usize) -> String {
        if depth == 0 || self.below(4) == 0 {
            let has_ints = matches!(self.home, Home::Global);
            return Some(self.pick(TERMS)).filter(|term| has_ints || !term.starts_with("cells")).unwrap_or("j").into();
        }
        format!("({} {} {})", self.random_index(depth - 1), self.pick(OPERATORS), self.random_index(depth - 1))
    }

    /// Another spelling of an index.
    fn spelled(&mut self, index: &str) -> String {
        let name = self.name();
        let (declared, before_loop, before_access) = (&mut String::new(), &mut String::new(), &mut String::new());
        let (target, code, spelled) = match self.below(12) {
            0 => (&mut *before_access, format!("int {name} = {index};"), name),
            1 => (&mut *before_access, format!("int {name} = 0; {name} += {index};"), name),
            2 => (&mut *before_access, format!("int {name} = {index}; if (i == 2) {{ {name}--; }}"), name),
            3 => (&mut *before_access, format!("auto {name} = [&]() {{ return {index}; }};"), format!("{name}()")),
            4 => (
                &mut *before_loop,
                format!("auto {name} = [=](int i, int j) {{ return {index}; }};"),
                format!("{name}(i, j)"),
            ),
            5 => (&mut *declared, format!("int {name}(int i, int j) {{ return {index}; }}"), format!("{name}(i, j)")),
            6 => {
                let other = if self.below(2) == 0 { index.to_owned() } else { format!("{index}{}", self.pick(SHIFTS)) };
                let body = format!("if (j == 1) {{ return {other}; }} return {index};");
                (&mut *declared, format!("int {name}(int i, int j) {{ {body} }}"), format!("{name}(i, j)"))
            }
            7 => (&mut *declared, format!("class {name} {{ int a; int b; }}"), format!("{name}(j, {index}).b")),
            _ => return index.to_owned(),
        };
        *target = code + " ";
        self.declarations += declared;
        self.before_loop += before_loop;
        self.before_access += before_access;
        spelled
    }

    /// A place that is an int.
    fn slot(&mut self, at: &str) -> String {
        match (self.home, self.below(3)) {
            (Home::Parameter | Home::Part, 0) => format!("other[{at}]"),
            (Home::Instance | Home::Handle | Home::Subclass, 0) => format!("grid.at({at})"),
            (Home::Instance | Home::Handle | Home::Subclass, _) => format!("grid.cells[{at}]"),
            (Home::Fields, field) => format!("cells[{at}].{}", ["a", "a", "b"][field]),
            (Home::Rows, column) => format!("cells[{at}][{}]", column % 2),
            _ => format!("cells[{at}]"),
        }
    }

    /// A statement that adds to a slot, or adds that to `total`.
    fn access(&mut self, index: &str, writes: bool) -> String {
        let at = self.spelled(index);
        let (name, route) = (self.name(), self.below(8));
        let has_grid = matches!(self.home, Home::Instance | Home::Handle | Home::Subclass);
        let takes_array = matches!(self.home, Home::Global | Home::Local | Home::Parameter | Home::Part);
        let statement = match (route, writes) {
            (0 | 1, true) if has_grid => format!("grid.add({at}, total);"),
            (0 | 1, false) if has_grid => format!("total += grid.get({at}) % 7;"),
            (0, true) if takes_array => {
                self.declarations += &format!("void {name}(array<int>& to, int at, int by) {{ to[at] += by; }} ");
                format!("{name}(cells, {at}, total);")
            }
            (0, false) if takes_array => {
                self.declarations += &format!("int {name}(const array<int>& from, int at) {{ return from[at]; }} ");
                format!("total += {name}(cells, {at}) % 7;")
            }
            (1, true) if takes_array => format!("auto& {name} = cells; {name}[{at}] += total;"),
            (2, true) => {
                let slot = self.slot("at");
                self.before_loop += &format!("auto {name} = [&](int at, int by) {{ {slot} += by; }}; ");
                format!("{name}({at}, total);")
            }
            (3, true) => format!("int& {name} = {}; {name} += total;", self.slot(&at)),
            (4, true) => format!("int {name} = total; swap({name}, {});", self.slot(&at)),
            (_, true) => format!("{} += total;", self.slot(&at)),
            (_, false) => format!("total += {} % 7;", self.slot(&at)),
        };
        std::mem::take(&mut self.before_access) + &statement + " "
    }

    fn indexed_loop(&mut self) -> String {
        let is_walk = self.below(5) == 0;
        let (inner_loops, indexes) = if is_walk { (WALKS, WALKED_INDEXES) } else { (INNER_LOOPS, INDEXES) };
        let (header, inner) = (self.pick(HEADERS), self.pick(inner_loops));
        let usual = if self.below(6) == 0 { self.random_index(3) } else { self.pick(indexes).to_owned() };
        let mut body = String::new();
        for number in 0..=self.below(3) {
            let index = match self.below(12) {
                0 => self.pick(indexes).to_owned(),
                1 => format!("{usual}{}", self.pick(SHIFTS)),
                2 if number > 0 => self.pick(&["p", "p * W + j", "j"]).to_owned(),
                _ => usual.clone(),
            };
            let writes = number == 0 || self.below(2) == 0;
            body += &self.access(&index, writes);
        }
        format!("LOOP ({header}) {{ {inner} int total = i + j + 1; {body}}} }}")
    }

    /// A loop whose elements are the handles in `cells`.
    fn object_loop(&mut self) -> String {
        const READ: &[&str] = &["c", "c", "c.next", "c.next.next", "cells[p]", "first", "others[1]"];
        let mut body = String::new();
        for _ in 0..=self.below(2) {
            let (written, read) = (self.pick(&["c", "c", "c", "c", "c.next", "first"]), self.pick(READ));
            let (to, from) = (self.pick(&["a", "a", "b"]), self.pick(&["a", "b", "b"]));
            body += &format!("{written}.{to} += {read}.{from} + 1; ");
        }
        let repeat = self.pick(&["", "", "", "cells[2] = cells[5];"]);
        let first = self.pick(&["cells[1]", "new Cell(5, 6)"]);
        self.before_loop += &format!("{repeat} auto first = {first}; auto others = [first, cells[3]]; ");
        format!("LOOP (auto& c : cells) {{ {body}}}")
    }

    /// A loop over the parts of `cells`.
    fn part_loop(&mut self) -> String {
        let cut = self.pick(&["chunks(W)", "chunks(7)", "parts([2, 5, 5, 30])", "parts([0, 9, 4])"]);
        let read = self.pick(&["part[0]", "part[0]", "part.size()", "n", "cells[p]", "other[p]", "other[40]"]);
        let read =
            if matches!(self.home, Home::Parameter | Home::Part) { read } else { &read.replace("other", "cells") };
        let inner = self.pick(&["for", "LOOP"]);
        format!(
            "LOOP (auto& part : cells.{cut}) {{ if (!part.empty()) {{ int by = {read}; {inner} (auto& x : part) {{ x += by; }} }} }}"
        )
    }
}

const GRID: &str = "class Grid {
    array<int> cells = range(64);
    int get(int at) const { return cells[at]; }
    void add(int at, int by) { cells[at] += by; }
    int& at(int at) { return cells[at]; }
} ";

/// The variables `error`, `serial_error`, `is_like_twin`, `is_unchanged` and `is_in_place` say how the loop has fared.
pub fn program(choices: &[u8]) -> String {
    let (declarations, before_loop, before_access) = Default::default();
    let mut generator =
        Generator { choices: choices.iter(), home: Home::Global, declarations, before_loop, before_access, names: 0 };
    let home = HOMES[generator.below(HOMES.len())];
    generator.home = home;
    let (width, pivot) = (generator.pick(&["3", "3", "4", "2"]), generator.pick(&["9", "9", "1", "0"]));
    let order =
        generator.pick(&["[3, 0, 5, 1, 4, 2, 7, 6, 8]", "[3, 0, 5, 1, 4, 2, 7, 6, 8]", "[3, 0, 5, 3, 4, 2, 7, 6, 8]"]);
    let other = generator.pick(&["cells", "spare"]);
    let stray = generator.pick(&["at", "at", "at + 1", "at / 2"]);
    let cuts = matches!(home, Home::Global | Home::Parameter | Home::Part) && generator.below(6) == 0;
    let statement = match home {
        Home::Objects => generator.object_loop(),
        _ if cuts => generator.part_loop(),
        _ => generator.indexed_loop(),
    };
    let guarded = format!("{}try {{ {statement} }} catch (e) {{ ERROR = `${{e}}`; }}", generator.before_loop);

    // What the script declares, what comes before the loop, and how the state is shown.
    let (classes, setup, state) = match home {
        Home::Global => ("array<int> cells;".to_owned(), "cells = range(64);", "cells"),
        Home::Local | Home::Parameter | Home::Part => {
            (String::new(), "auto cells = range(64); auto spare = cells;", "[cells, spare]")
        }
        Home::Instance => (GRID.to_owned(), "Grid grid;", "grid.cells"),
        Home::Handle => (GRID.to_owned(), "auto grid = new Grid();", "grid.cells"),
        Home::Subclass => {
            let derived =
                format!("class Other : Grid {{ void add(int at, int by) override {{ cells[{stray}] += by; }} }}");
            (format!("{GRID}{derived}"), "Grid grid = Other();", "grid.cells")
        }
        Home::Fields => ("class Cell { int a; int b; }".to_owned(), "array<Cell> cells(64, Cell(1, 2));", "cells"),
        Home::Rows => {
            (String::new(), "array<array<int>> cells; for (int x : range(64)) { cells.push([x, 2]); }", "cells")
        }
        Home::Objects => (
            "class Cell { int a; int b; shared_ptr<Cell> next; }".to_owned(),
            "array<shared_ptr<Cell>> cells; for (int x : range(10)) { cells.push(new Cell(x, 2)); }
             for (int x : range(10)) { cells[x].next = cells[(x + 1) % 10]; }",
            "values(cells)",
        ),
    };
    let values = match home {
        Home::Objects => {
            "array<int> values(const auto& cells) { array<int> all; for (auto c : cells) { all.push(c.a * 1000 + c.b); } return all; }"
        }
        _ => "",
    };
    let (function, run) = match home {
        Home::Parameter => (true, format!("NAME_in(cells, {other});")),
        Home::Part => (true, format!("for (auto& part : cells.parts([1, 60])) {{ NAME_in(part, {other}); }}")),
        _ => (false, guarded.clone()),
    };
    let inner = if function {
        format!("void NAME_in(array<int>& cells, array<int>& other) {{ {guarded} }}\n")
    } else {
        String::new()
    };
    let template = format!("{inner}auto NAME() {{ {setup} {run} return {state}; }}\n");
    let version =
        |name, keyword, error| template.replace("NAME", name).replace("LOOP", keyword).replace("ERROR", error);
    let (tried, twin) = (version("tried", "parallel_for", "error"), version("twin", "for", "serial_error"));
    let is_in_place = home == Home::Objects || cuts;
    format!(
        "int W = {width}; int n = 6; int p = {pivot}; array<int> order = {order}; string error; string serial_error;
{classes} {values} {}
{tried}{twin}auto untouched() {{ {setup} {} return {state}; }}
auto result = tried();
bool is_like_twin = result == twin();
bool is_unchanged = result == untouched();
bool is_in_place = {is_in_place};",
        generator.declarations,
        if home == Home::Objects { &generator.before_loop } else { "" },
    )
}
