//! Turns any bytes into a well-typed program that ends. Smaller bytes and fewer of them give a simpler one.
//!
//! Each top-level statement stands in a `try`, and the program ends by showing all its state.

use crate::choose::Choose;

pub const PARALLEL_FAILED: &str = "parallel failed";

/// Each program has these in an order of its own, since the code for a field depends on its neighbours.
const FIELDS: [&str; 7] = ["int a;", "int z;", "float b;", "int32 c;", "float32 d;", "uint8 e;", "bool on;"];
const METHODS: &str = "
    P() { }
    P(int k, float x, int small, float y) : a(k), b(x), c(small), d(y), e(small & 255), on(k > 3) { }
    void bump(int k) { a += k; b *= 0.5; on = !on; }";

const PRELUDE: &str = "
class Bag { string name; array<int> items; }
class Shape { int k = 1; int area(int x) { return x + k; } void grow(int x) { } }
class Square : Shape { int side = 2; int area(int x) override { return x * side; } }
class Path : Shape {
    array<int> steps = [3, 4];
    int area(int x) override { return steps[x & 1] + steps.size(); }
    void grow(int x) override { steps[x & 1] = x; }
}
int g = 3; int other = -7; float f = 1.5; float32 scale = 0.3; string s = \"ab\"; var v = 2;
array<int> table = [3, -1, 4, 1, -5, 9, 2, 6];
array<int> xs(N); array<int> ys(N); array<int> out(N); array<int> rows(3 * N);
array<float> fs(N); array<uint8> bytes(N); array<P> ps(N);
array<array<int>> grid = [[1, 2], [3], [4, 5, 6]];
for (int i = 0; i < N; i++) { xs[i] = i * 37 % 101 - 30; ys[i] = N - 1 - i; fs[i] = i * 0.37 - 3; ps[i] = P(i % 9, i * 0.5, 7 - i, fs[i]); }
int counted(int x) { g++; return x; }
int peek(int i) { return N == 0 ? 0 : xs[(i & 1023) % N]; }
int& either(int& one, int& another, bool is_one) { if (is_one) { return one; } return another; }
void add_to(int& place, int x) { place += x; }
";

/// These join the prelude only if the program uses them.
const EXTRAS: [(&str, &str, &str); 14] = [
    ("pairs", "array<tuple<int, float>> pairs(N); map<tuple<int, bool>, int> pairs_seen;", "pairs pairs_seen"),
    ("maybe", "array<optional<int>> maybes(N); optional<string> maybe_text;", "maybes maybe_text"),
    ("Order", ORDER, "orders"),
    (
        "shorts",
        "array<int16> shorts(N); array<int8> shorts_tiny(N); array<uint64> shorts_wide(N);",
        "shorts shorts_tiny shorts_wide",
    ),
    ("rng", "random rng = random(5);", "rng.next_float()"),
    ("relay", RELAY, ""),
    ("bag", "array<Bag> bags(N); Bag bag = Bag(\"b\", [1, 2]);", "bags bag"),
    ("shapes", "array<Shape> shapes = [Shape(), Square(), Path(), Path()];", "shapes"),
    ("handle", "shared_ptr<P> handle = new P(); shared_ptr<P> handle2 = handle;", "handle handle2"),
    ("names", "map<int, int> names = {1: 10, 2: 20};", "names"),
    ("callback", "function<int(int)> callback = x => x + 1;", ""),
    ("ring", RING, "ring_held"),
    ("Knot", "class Knot { int n; array<shared_ptr<Knot>> ties; ~Knot() { emit(`untied ${n} ${ties[0].n}`); } }", ""),
    ("Loud", "class Loud { int n; ~Loud() { emit(`dropped ${n}`); } }", ""),
];

/// Two enums with payloads: a flat one, and one that holds blocks.
const ORDER: &str = "
enum Order { rest, walk(int steps), turn(float angle, int steps) }
enum OrderNote { none, word(string text), list(array<OrderNote> rest, optional<int> mark) }
array<Order> orders(N);
int weigh(Order order) {
    switch (order) {
        case Order::rest: return 1;
        case Order::walk(steps):
        case Order::turn(_, steps): return steps;
    }
}";

/// Objects that lie on cycles: through a handle, a lambda, a `var` or a coroutine.
const RING: &str = "
class Ring {
    int n; shared_ptr<Ring> next; function<int()> ask; var extra; coroutine<int> task;
    coroutine int count() { array<int> seen; while (true) { seen.push(n); yield seen.size(); } }
}
shared_ptr<Ring> ring(int n) {
    auto made = new Ring();
    made.n = n;
    made.next = new Ring();
    switch (n & 3) {
        case 0: made.next.next = made;
        case 1: made.next.ask = () => made.n;
        case 2: made.next.extra = [made];
        default: made.task = made.count();
    }
    return made;
}
shared_ptr<Ring> ring_held = ring(0);";

/// A thin function around a larger one, each with locals that stay in memory.
const RELAY: &str = "
void note(Bag& bag, int x) { string tag = `<${x}>`; for (char c : tag) { bag.items.push(c + x % 3); } bag.name += tag; }
void relay(Bag& bag, int x) { array<int> kept = [x, 2]; note(bag, x); bag.items.append(kept); }";

const COROUTINE: &str = "coroutine int steps(int n) { array<int> seen; for (int i = 0; i < n; i++) { seen.push(i); yield seen.size() * n; } }\n";

/// What the code at some point may use.
#[derive(Clone, Default)]
pub struct Scope {
    pub ints: Vec<String>,
    pub floats: Vec<String>,
    pub int_places: Vec<String>,
    pub float_places: Vec<String>,
    /// Only numbers, so that a body can run on lanes.
    pub is_plain: bool,
    is_body: bool,
    is_looping: bool,
}

pub struct Generator<'c> {
    choices: std::slice::Iter<'c, u8>,
    names: usize,
}

/// The text has `PARALLEL_FOR` for the keyword of each loop that could also be written as a serial one.
pub fn program(choices: &[u8]) -> String {
    let mut generator = Generator { choices: choices.iter(), names: 0 };
    let size = generator.pick(&[5, 70, 1, 0, 33, 70, 67, 300]);
    let mut fields = FIELDS.to_vec();
    let fields: String = (1..=FIELDS.len()).rev().map(|left| fields.remove(generator.below(left))).collect();
    let strings = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let pure = Scope { ints: strings(&["p", "q"]), is_plain: true, is_body: true, ..Scope::default() };
    let helper = generator.block(&Scope { int_places: strings(&["p"]), ..pure.clone() }, 1);
    let mut body = format!("int helper(int p, int q) {{ {helper} return {}; }}\n", generator.int(&pure, 1));
    // It may not call itself, or the program might not end.
    body = format!("int helper({}", body["int helper(".len()..].replace("helper(", "math::max("));
    let (ints, floats) = (strings(&["g", "other"]), strings(&["f"]));
    let top = Scope { int_places: ints, float_places: floats, ..Scope::default() };
    let top = Scope { ints: top.int_places.clone(), floats: top.float_places.clone(), ..top };
    while generator.choices.len() > 0 {
        body += &match generator.below(3) {
            0 => format!("try {{ {} }} catch (e) {{ emit(`${{e}}`); }}\n", generator.block(&top, 2)),
            _ => format!("try {{ {} }} catch (e) {{ emit(`{PARALLEL_FAILED}: ${{e}}`); }}\n", generator.parallel(&top)),
        };
    }
    let extras = || EXTRAS.iter().filter(|extra| body.contains(extra.0));
    let declarations: String = extras().map(|extra| format!("{}\n", extra.1)).collect();
    let shown = extras().flat_map(|extra| extra.2.split_whitespace());
    let shown = "g other f s v table xs ys out rows fs bytes ps grid".split(' ').chain(shown);
    let shown: String = shown.map(|name| format!("${{{name}}} ")).collect();
    let coroutine = if body.contains("steps(") { COROUTINE } else { "" };
    format!(
        "const int N = {size}; class P {{ {fields}{METHODS} }}{PRELUDE}{declarations}{coroutine}{body}emit(`{shown}`);\n"
    )
}

impl Choose for Generator<'_> {
    fn choice(&mut self) -> Option<u8> {
        self.choices.next().copied()
    }
}

impl Generator<'_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    /// Fills a template's holes: `#` with an int, `~` with a float, `§` with a `float32` and `¿` with a condition. `@` is one fresh name.
    pub fn fill(&mut self, template: &str, scope: &Scope, depth: usize) -> String {
        let name = self.name();
        let fill = |hole| match hole {
            '#' => self.int(scope, depth),
            '~' => self.float(scope, depth),
            '§' => self.single(scope, depth + 1),
            '¿' => self.condition(scope, depth),
            '@' => name.clone(),
            _ => hole.to_string(),
        };
        template.chars().map(fill).collect()
    }

    fn block(&mut self, scope: &Scope, depth: usize) -> String {
        let mut scope = scope.clone();
        (0..=self.below(3)).map(|_| self.statement(&mut scope, depth) + " ").collect()
    }

    fn statement(&mut self, scope: &mut Scope, depth: usize) -> String {
        let name = self.name();
        match self.below(if depth == 0 { 10 } else { 16 }) {
            0..=2 if !scope.int_places.is_empty() => {
                let (place, operator) = (self.pick(&scope.int_places), self.pick(&["=", "+=", "-=", "^=", "*="]));
                format!("{place} {operator} {};", self.int(scope, 2))
            }
            3 if !scope.float_places.is_empty() => {
                let (place, operator) = (self.pick(&scope.float_places), self.pick(&["=", "+=", "*="]));
                format!("{place} {operator} {};", self.float(scope, 2))
            }
            4 => {
                let value = self.float(scope, 2);
                [&mut scope.floats, &mut scope.float_places].into_iter().for_each(|names| names.push(name.clone()));
                format!("float {name} = {value};")
            }
            5 if scope.is_looping => {
                format!("if ({}) {{ {}; }}", self.condition(scope, 1), self.pick(&["break", "continue"]))
            }
            6 | 7 if !scope.is_plain => self.rich_statement(scope),
            8 if self.below(8) == 1 => self.fill("if (# % 17 == 3) { throw #; }", scope, 1),
            ..10 => {
                let value = self.int(scope, 2);
                [&mut scope.ints, &mut scope.int_places].into_iter().for_each(|names| names.push(name.clone()));
                format!("int {name} = {value};")
            }
            10 | 11 => {
                let (condition, then) = (self.condition(scope, 2), self.block(scope, depth - 1));
                format!("if ({condition}) {{ {then}}} else {{ {}}}", self.block(scope, depth - 1))
            }
            12 | 13 => {
                let (bound, mut inner) = (self.int(scope, 1), Scope { is_looping: true, ..scope.clone() });
                inner.ints.push(name.clone());
                let head = match self.below(3) {
                    0 => format!("int {name} : table"),
                    _ => format!("int {name} = 0; {name} < ({bound} & 7); {name}++"),
                };
                format!("for ({head}) {{ {}}}", self.block(&inner, depth - 1))
            }
            14 => {
                let (subject, [a, b, c]) = (self.int(scope, 1), [(); 3].map(|()| self.block(scope, depth - 1)));
                format!("switch ({subject} % 4) {{ case 0: {{ {a}}} case 1: case -1: {{ {b}}} default: {{ {c}}} }}")
            }
            _ => format!("try {{ {}}} catch (e{name}) {{ {}}}", self.block(scope, depth - 1), self.block(scope, 0)),
        }
    }

    /// In a body, those that write shared state make it racy.
    fn rich_statement(&mut self, scope: &Scope) -> String {
        const OWN: [&str; 20] = [
            "auto @ = (#, (s, ~)); auto& [a@, [b@, _]] = @; a@ ^= #; b@ += 'x'; auto [c@, d@] = @; emit_int(c@ + d@[0].size());",
            "tuple<int, int> @ = (#, #); emit_int(@ < (#, #) ? @[0] : @ == (1, 1) ? 7 : @[1]);",
            "optional<int> @; if (¿) { @ = #; } if (¿) { @ ??= #; } emit_int(¿ ? *@ : @ ?? #);",
            "optional<array<int>> @; if (¿) { @ = [#, #]; } emit_int(@?[#] ?? #);",
            "emit_int([(#, #), (#, 1)].map([a@, b@] => a@ ^ b@)[1]);",
            "optional<Bag> @; if (¿) { @ = Bag(s, [#]); } if (auto b@ = @) { b@.items.push(#); emit_int(b@.items.size() + @.items[0]); }",
            "auto @ = OrderNote::list([OrderNote::word(s)], #); switch (@) { case OrderNote::list(r@, m@): @ = r@[0]; emit_int(*m@ + r@.size()); default: break; }",
            "auto @ = ring(#); @.next.n = #; emit_int(@.n + @.next.n);",
            "for (int k@ = 0; k@ < (# & 63); k@++) { auto @ = ring(k@); emit_int(@.n); }",
            "function<int(int)> @; @ = (int k) => k < 1 ? 1 : k + @(k - 1); emit_int(@(# & 3));",
            "Shape @ = shapes[# & 3]; int t@ = 0; for (int k@ = 0; k@ < 3; k@++) { t@ += @.area(k@); } emit_int(t@);",
            "auto @ = xs; auto c@ = grid[# & 1]; string t@ = s; emit_int(@[# & 3] + c@[0] + t@.size());",
            "Bag @; for (int k@ = 0; k@ < 2; k@++) { relay(@, #); } emit_int(@.items[2] + @.items.back() + @.name.size());",
            "array<int> @ = table; @[# & 7] = #; @.push(#); emit_int(@[# & 7] + @.size());",
            "string @ = s + #; @ += 'x'; emit_int(@.size());",
            "auto @ = grid; auto& r@ = @[1]; r@.push(#); const auto& c@ = @[2]; emit_int(c@[0] + @[1].size());",
            "P @ = P(#, ~, 1, ~); P c@ = @; c@.bump(#); emit_int(@.a + c@.a);",
            "var @ = #; @ = @ + ~; var w@ = [@, s]; emit_int(w@.size());",
            "auto @ = new P(); auto w@ = @; w@.a = #; emit_int(@.a);",
            "int @ = #; auto l@ = (int x) => x + @; @ += #; emit_int(l@(#));",
        ];
        const SHARED: [&str; 32] = [
            "pairs_seen[(# & 3, ¿)] += #; for (const auto& [[a@, _], b@] : pairs_seen) { other ^= a@ + b@; }",
            "if (¿) { maybe_text = null; } maybe_text ??= s; g = maybe_text?.size() ?? #; v = maybe_text?.find(\"b\");",
            "{ var @ = Order::turn(~, #); other = @ is Order::turn ? weigh(@) : 0; }",
            "{ auto @ = ring(#); if (¿) { @.next.next = ring_held; ring_held = @; } }",
            "{ auto @ = ring(3); @.task.next(); ring_held.extra = @; g = @.task.value() + #; }",
            "{ weak_ptr<Ring> @ = ring(#); collect_cycles(); other = @.expired() ? 1 : 2; }",
            "{ int k@ = #; auto @ = new Knot(k@, []); @.ties = [new Knot(1, [@])]; @ = null; collect_cycles(); }",
            "for (auto& @ : shapes) { for (int k@ = 0; k@ < (# & 3); k@++) { @.grow(k@); } }",
            "{ auto& @ = table[# & 7]; const auto& c@ = table; @ = #; g = c@[# & 7]; }",
            "{ P @ = P(#, ~, 1, ~); const P& c@ = @; @.a = #; other = c@.a; }",
            "{ auto @ = grid[# & 1]; grid[# & 1][0] = #; if (¿) { grid[0] = [#]; } g = @[0] + @.size(); }",
            "{ string @ = bag.name; Bag c@ = bag; if (¿) { relay(bag, #); } s = @ + c@.items.size(); }",
            "add_to(table[# & 7], #);",
            "add_to(other, counted(#));",
            "{ const auto& @ = table; table[# & 7] = #; g = @[# & 7]; }",
            "{ auto& @ = grid[# & 1]; auto c@ = grid; @.push(#); other = c@[0].size() + c@[1].size(); }",
            "{ auto& @ = grid[2]; if (¿) { grid.push([#]); } @[0] = #; }",
            "for (auto& @ : table) { @ = @ % 100 + table[# & 7] % 10; }",
            "swap(table[# & 7], table[# & 7]);",
            "swap(xs, ys);",
            "ys = xs;",
            "s = `${#}:${~}`;",
            "if (¿) { v = #; } else { v = ~; }",
            "v = v + #;",
            "handle2.a += #; if (¿) { handle = new P(); }",
            "names[# & 3] += #; names.erase(# & 3);",
            "{ Bag @ = bag; @.items.push(#); bag.name += @.items.size(); if (¿) { bag = @; } }",
            "shapes[# & 3] = shapes[# & 3]; shapes[0].k = #;",
            "{ int @ = #; callback = [@](int x) -> int { return x ^ @; }; }",
            "for (int @ : steps(# & 3)) { other += @; if (¿) { break; } }",
            "{ Loud @ = Loud(#); array<Loud> a@ = [@]; a@[0].n = #; }",
            "xs[#] = #;",
        ];
        let template = if scope.is_body == (self.below(6) == 1) { self.pick(&SHARED) } else { self.pick(&OWN) };
        let sink = scope.int_places.last().map_or("math::abs".to_owned(), |place| format!("{place} ^= "));
        self.fill(&template.replace("emit_int", &sink), scope, 1)
    }

    fn parallel(&mut self, top: &Scope) -> String {
        // A loop's head, then its ints, its floats, the int places that it owns, and the float ones.
        const LOOPS: [[&str; 5]; 10] = [
            ["PARALLEL_FOR (int i = 0; i < N; i++)", "i ys[i]", "fs[i]", "out[i]", ""],
            ["PARALLEL_FOR (auto& y : ys)", "y", "", "y", ""],
            ["PARALLEL_FOR (auto& p : ps)", "p.a p.c p.e cast<int>(p.on)", "p.b p.d", "p.a p.c p.e", "p.b p.d"],
            ["PARALLEL_FOR (int i = N - 1; i >= 0; i -= 2)", "i xs[N-1-i] out[i]", "", "out[i] bytes[i]", "fs[i]"],
            ["PARALLEL_FOR (int i = 0; i < N; i++)", "i rows[i*3+1]", "", "rows[i*3] rows[i*3+1] rows[i*3+2]", ""],
            ["parallel_for (auto& x, float z, int y : out, fs, ys)", "x y", "z", "x", ""],
            ["PARALLEL_FOR (int y : ys)", "y", "", "out[y]", ""],
            [
                "PARALLEL_FOR (int i = 1; i < N; i++)",
                "i xs[i-1] xs[i+1] ps[i-1].a ps[i].e",
                "ps[i].d",
                "ps[i].c",
                "ps[i].b",
            ],
            ["PARALLEL_FOR (auto& x : xs)", "x", "", "x", ""],
            ["PARALLEL_FOR (int i = 1; i < N; i++)", "i out[i-1] ps[i-1].a", "", "out[i] ps[i].a", ""],
        ];
        const CALLS: [&str; 14] = [
            "parallel_for (auto& [a, b], int x : pairs, xs) { a ^= #; if (¿) { b += ~; } }",
            "parallel_for (auto& one, int x : maybes, xs) { if (¿) { one = (one ?? x) ^ #; } else if (¿) { one = null; } }",
            "maybes = parallel_transform(xs, x => ¿ ? optional<int>(#) : null); out = parallel_transform(maybes, one => one ?? g);",
            "parallel_for (auto& one, int x : orders, xs) { one = ¿ ? Order::walk(weigh(one) ^ #) : ¿ ? Order::turn(~, x) : one; }",
            "parallel_for (auto& a, auto& b, int x : shorts, shorts_tiny, xs) { a += # % 999; if (¿) { b = a % 200; } }",
            "parallel_for (auto& h, int x : shorts_wide, xs) { h = (h ^ cast<uint64>(#)) * 0x9E3779B97F4A7C15 % (cast<uint64>(#) | 1); }",
            "out = parallel_transform(xs, x => #);",
            "g = parallel_reduce(xs, 0, (t, x) => t + #, (a, b) => a + b);",
            "f = parallel_reduce(xs, 0.0, (t, x) => ¿ ? t + ~ : t, (a, b) => a + b);",
            "g = parallel_reduce(xs, 0, (t, x) => # - t, (a, b) => a ^ b);",
            "emit(to_string(parallel_reduce(xs, P(), (P& t, int x) => { t.a = math::max(t.a, #); if (¿) { t.b += ~; } }, (a, b) => b)));",
            "parallel_for (auto& p, int x : ps, xs) { P @ = p; @.bump(#); if (¿) { p = @; } p.b += p.c + p.d; }",
            "fs = parallel_tabulate(N, x => ~);",
            "parallel_for (auto& one, int x : bags, xs) { one.items.push(#); one.name += #; }",
        ];
        // Only a body in which little can fail keeps its element's fields in registers.
        const SHORT_BODIES: [&str; 7] = [
            "int @ = #; either(p.a, p.z, ¿) = @; if (¿) { p.a = #; }",
            "p.a = # ^ #;",
            "p.b = ~ + ~;",
            "p.a ^= #; p.b += ~;",
            "if (¿) { p.b = ~; } else { p.a = #; }",
            "p.b -= ~; if (¿) { p.b *= ~; p.a = #; }",
            "p.d = §; p.a |= #; p.on = ¿;",
        ];
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let scope = Scope { ints: top.ints.clone(), floats: top.floats.clone(), is_body: true, ..Scope::default() };
        let mut scope = Scope { is_plain: self.below(3) < 2, ..scope };
        if self.below(8) == 7 {
            scope.ints.extend(words("rng.next_int(-5,90) rng.next_int(g,1<<31) cast<int>(rng.next_bool())"));
            scope.floats.extend(words("rng.next_float() rng.next_float(f,2.0)"));
        }
        if self.below(6) == 5 {
            (scope.ints, scope.floats) = (words("p.a p.c p.e cast<int>(p.on)"), words("p.b p.d"));
            let template = self.pick(&SHORT_BODIES);
            return format!("PARALLEL_FOR (auto& p : ps) {{ {} }}", self.fill(template, &scope, 0));
        }
        if self.below(4) == 3 {
            scope.ints.extend(words("x x x"));
            let template = self.pick(&CALLS);
            return self.fill(template, &scope, 2);
        }
        let [head, ints, floats, int_places, float_places] = self.pick(&LOOPS);
        scope.ints.extend([words(ints), words(ints)].concat());
        scope.floats.extend(words(floats));
        (scope.int_places, scope.float_places) = (words(int_places), words(float_places));
        let (place, body) = (self.pick(&scope.int_places), self.block(&scope, 2));
        format!("{head} {{ {body}{place} ^= {} & 63; }}", self.int(&scope, 1))
    }
}
