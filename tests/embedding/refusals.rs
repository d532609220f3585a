//! A refusal says why elements could collide, and shows code that is admitted.

use abreast::{Diagnostic, Engine, Limits};

/// All that the loops below and the code in their hints name.
const PRELUDE: &str = "
class Unit { int hp; shared_ptr<Unit> target; array<int> items = [1]; }
class Thing { int count; void bump() { count++; } }
class Noisy { ~Noisy() { rng.next_bool(); } }
int n = 4; int k = 2; int total; float weight;
array<int> xs = [1, 2, 3, 4]; array<int> ys = xs; array<int> out(16);
array<int> order = [2, 0, 3, 1]; array<int> offsets = [0, 2, 3, 3, 4];
array<array<int>> rows = [xs, xs, xs, xs];
map<int, int> counts = {1: 1};
bits flags = bits(4);
random rng; array<random> rngs(4);
Thing thing;
auto boss = new Unit(); boss.target = new Unit();
array<shared_ptr<Unit>> units = [boss, new Unit(0, boss)];
weak_ptr<Unit> weak = boss;
array<function<int(int)>> functions = [x => x, x => x, x => x + rng.next_int(0, 1)];
void change(auto& any) { any = any; }
void clear(array<int>& values) { values.fill(0); }
int peek(array<int>& values) { return values[0]; }
void act(int result) { }
";

/// Each loop, with words from the message or a note, and the kind of code that the hint shows.
const REFUSED: &[(&str, &str, &str)] = &[
    ("parallel_for (int x : xs) { total += x; }", "any two elements", "total = parallel_reduce"),
    ("parallel_for (int x : xs) { weight += x; }", "any two elements", "weight = parallel_reduce(xs, 0.0"),
    ("parallel_for (int x : xs) { thing.count += x; }", "any two elements", "total = parallel_reduce"),
    ("parallel_for (int x : xs) { out.push(x); }", "any two elements", "out = parallel_flat_map"),
    ("parallel_for (int x : xs) { counts[x]++; }", "any two elements", "parallel_group_by"),
    ("parallel_for (int x : xs) { out[0] += x; }", "element x = 1 could write it", "out[0] = parallel_reduce"),
    (
        "parallel_for (int i = 0; i < n; i++) { out[i / 2] = i; }",
        "i = 0 could write out[0], and element i = 1",
        "before",
    ),
    ("parallel_for (int i = 0; i < 9; i++) { out[i % n]++; }", "with n = 4, element i = 0", "parallel_histogram"),
    ("parallel_for (int i = 1; i < n; i++) { xs[i] += xs[i - 1]; }", "element i = 2 could read it", "before[i - 1]"),
    ("parallel_for (int i = 0; i < n; i++) { swap(xs[i], xs[n - 1 - i]); }", "element i = 0 could write it", "before"),
    ("parallel_for (int i = 0; i < 2; i++) { out[order[i + 1]] = i; }", "which slots 'order[i + 1]'", "out[order[i]]"),
    ("parallel_for (int i = 0; i < n; i++) { int at = i; if (i > 1) { at = 0; } out[at] = i; }", "changes", "order"),
    ("parallel_for (int x = 0; x < n; x++) { for (int y = 0; y < n; y++) { rows[y][x] = 0; } }", "rows[0]", ": rows)"),
    (
        "parallel_for (int i = 0; i < n; i++) { for (int j = offsets[i]; j < offsets[i + 1]; j++) { out[j] = i; } }",
        "which slots 'offsets'",
        "out.parts(offsets)",
    ),
    ("parallel_for (auto& x : xs) { x += xs[0]; }", "another element is writing", "before = xs"),
    ("parallel_for (int x : xs) { thing.bump(); }", "any two elements", "auto own = thing"),
    ("parallel_for (int x : xs) { clear(ys); }", "any two elements", "part : ys.parts"),
    ("parallel_for (int i = 1; i < 15; i += 2) { out[i] = out[i - 1] + out[i + 1]; }", "stays clear", "before = out"),
    ("parallel_for (int i = 0; i < 7; i++) { out[2 * i + 1] = out[2 * i] + out[2 * i + 2]; }", "stays clear", "before"),
    (
        "parallel_for (int y = 1; y < 7; y += 2) { for (int x = 0; x < k; x++) {
            out[y * k + x] = out[(y - 1) * k + x] + out[(y + 1) * k + x];
        } }",
        "stays clear",
        "before = out",
    ),
    ("parallel_for (int x : xs) { peek(ys); }", "any two elements", "const array<int>& values"),
    ("parallel_for (int x : xs) { auto& same = total; }", "any two elements", "const auto& same = total"),
    ("parallel_for (int i = 0; i < n; i++) { flags[i] = true; }", "shares its word", "flags = bits("),
    ("parallel_for (int x : xs) { print(x); }", "in either order", "print(line)"),
    ("parallel_for (int x : xs) { serial(); }", "in either order", "act(result)"),
    ("parallel_for (int x : xs) { rng.seed(x); }", "any two elements", "random(x)"),
    ("parallel_for (int x : xs) { rngs[x / 2].next_bool(); }", "which generator", "rngs[i]"),
    ("parallel_for (int x : xs) { Noisy noisy; }", "how often this runs", "rng.next_float()"),
    ("parallel_transform(units, u => 1, u => u.hp++);", "given one object", "unit.hp++"),
    ("parallel_for (int i = 0; i < 2; i++) { units[i].hp++; }", "which object this is", "unit : units"),
    ("parallel_for (auto& u : units) { u.hp += u.target.hp; }", "which object this is", "auto seen"),
    ("parallel_for (int x : xs) { weak.lock().hp++; }", "which object this is", "weak.lock()"),
    ("parallel_for (int a, int b : xs, xs) { }", "is the range itself", "xs, ys"),
    ("parallel_for (int i = 0; i < 5; i++) { for (int j = 0; j < 2; j++) { out[j * 4 + i] = 0; } }", "0 to 4", "j * n"),
    ("parallel_for (int i = 0; i < 4; i++) { xs[i] += xs[3]; }", "which element 3 owns", "before = xs"),
    ("parallel_for (int i = 0; i < n; i++) { for (int j = 0; j <= k; j++) { out[i * k + j] = 0; } }", "leave", "j < k"),
];

/// The same for what shows only in the data.
const REFUSED_WHEN_RUN: &[(&str, &str, &str)] = &[
    ("parallel_for (int i : [1, 2, 1]) { out[i] = 1; }", "elements 0 and 2", "seen.keys()"),
    ("units.push(boss); parallel_for (auto& u : units) { u.hp++; }", "elements 0 and 2", "units[i].hp"),
    ("parallel_for (auto& u : units) { u.hp += boss.hp; }", "that element could write", "*boss"),
    (
        "void add(array<int>& to) { parallel_for (auto& x : to) { x += units[0].items[0]; } } add(boss.items);",
        "whose handles lead",
        "units[0].items",
    ),
    ("parallel_for (int x : xs) { functions[x % 3](x); }", "cannot see before the loop", "functions[k]"),
];

fn engine() -> Engine {
    let mut engine = crate::engine();
    engine.serial_function("serial", || ());
    engine
}

fn findings(code: &str) -> Vec<Diagnostic> {
    let found = engine().check("refused.ab", &format!("{PRELUDE}{code}")).unwrap().diagnostics;
    found.into_iter().filter(|found| found.message.starts_with("parallel_")).collect()
}

#[track_caller]
fn assert_helps(refusal: &Diagnostic, (code, reason, rewrite): (&str, &str, &str)) {
    let mut texts = refusal.notes.iter().map(|note| &note.message).chain([&refusal.message]);
    assert!(texts.any(|text| text.contains(reason)), "{code}\n{refusal:#?}");
    let (_, shown) = refusal.hint.as_ref().unwrap().split_once(", as in: ").unwrap();
    assert!(shown.contains(rewrite), "{code}\n{shown}");
    let program = engine()
        .compile("rewritten.ab", &format!("{PRELUDE}{shown}"))
        .unwrap_or_else(|error| panic!("{shown}\n{error}"));
    program.start(Limits::new()).unwrap_or_else(|error| panic!("{shown}\n{error}"));
}

#[test]
fn each_refusal_gives_a_reason_and_code_that_runs() {
    for &case in REFUSED {
        assert_helps(findings(case.0).first().unwrap_or_else(|| panic!("{} is admitted", case.0)), case);
    }
    for &case in REFUSED_WHEN_RUN {
        let program = engine().compile("refused.ab", &format!("{PRELUDE}{}", case.0)).unwrap();
        assert_helps(&program.start(Limits::new()).unwrap_err().diagnostic, case);
    }
}

#[test]
fn check_reports_each_fault_of_a_body_once() {
    let found = findings("parallel_for (int i = 1; i < n; i++) { xs[i] += xs[i - 1]; total++; total--; out.push(i); }");
    let messages: Vec<_> = found.iter().map(|found| found.message.split(" at ").next().unwrap()).collect();
    let expected = [
        "parallel_for: body touches 'xs' beyond the slot it writes, xs[i]",
        "parallel_for: body writes enclosing state 'total'",
        "parallel_for: body writes enclosing state 'out'",
    ];
    assert_eq!(messages, expected);
}
