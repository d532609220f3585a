//! What messages look like.

use insta::assert_snapshot;

use crate::abreast;

const RACY: &str = "int total = 0;
void count(int x) { total += x; }
parallel_for (int x : [1, 2]) { count(x); }
";

#[test]
fn several_load_errors_come_at_once() {
    assert_snapshot!(abreast(&["-"], "int größe = \"a\";\narray<int> xs;\nxs.push_back(1);\nprnit(xs);\n").errors);
}

#[test]
fn an_uncaught_error_has_its_stack() {
    assert_snapshot!(abreast(&["-"], "int down(int n) { return n == 0 ? [1][1] : down(n - 1); }\ndown(3);\n").errors);
}

#[test]
fn a_refusal_shows_the_chain_of_calls() {
    let ended = abreast(&["check", "-"], RACY);
    assert_eq!(ended.status, 2);
    assert_snapshot!(ended.errors);
}

#[test]
fn findings_as_json() {
    assert_snapshot!(abreast(&["check", "--format", "json", "-"], RACY).output);
}

#[test]
fn explain() {
    let text = "array<float> xs(9); array<string> names(9); float k = 2;
parallel_for (auto& x : xs) { x *= k; }
parallel_for (int i = 0; i < 9; i++) { names[i] = `${xs[i]}`; }
print(parallel_tabulate(9, i => xs[i] * k));
void order(int scale) { print(parallel_sort([2, 1], (a, b) => a * scale < b)); }
";
    // Every machine has these vectors, so the widths are the same everywhere.
    let folder = crate::folder_with(&[("loops.ab", text.as_bytes())]);
    let mut command = crate::command(folder.path(), &["explain", "loops.ab"]);
    let said = command.env("ABREAST_VECTORS", "baseline").output().unwrap().stdout;
    assert_snapshot!(String::from_utf8(said).unwrap());
}

#[test]
fn disasm() {
    let text = "int sum(const array<int>& xs) {\n    int total = 0;\n    for (int x : xs) { total += x * 2; }\n    return total;\n}\n";
    assert_snapshot!(abreast(&["disasm", "-"], text).output);
}

#[test]
fn disasm_ir() {
    let text = "int clamp(int x) {
    int clamped = x < 0 ? 0 : x > 255 ? 255 : x;
    return clamped + 1;
}
float32 reach(float32 x, float32 y, bool is_far) {
    float32 length = math::sqrt(x * x + y * y);
    return length * (is_far ? x : y);
}
";
    assert_snapshot!(abreast(&["disasm", "--ir", "-"], text).output);
}

#[test]
fn small_arrays_short_loops_and_assertions_leave_only_arithmetic() {
    let text = "const array<int> SIGNS = [1, -1];
float mix(float a, float b) {
    array<float> parts = [a, b];
    array<float> sum(1);
    for (int i = 0; i < parts.size(); i++) { sum[0] += parts[i] * SIGNS[i]; }
    assert(a > 0.0, `${a} is not positive`);
    return sum[0];
}
";
    let output = abreast(&["disasm", "--ir", "-"], text).output;
    assert_snapshot!(output[output.find("function mix").unwrap()..]);
}

#[test]
fn callees_of_callees_are_inlined_into_loops() {
    let steps = "x = x * 1.5 + math::sqrt(x + 2.0) / (x * x + 1.0);\n".repeat(13);
    let text = format!(
        "float first(float x) {{ {steps} return x; }}
float second(float x) {{ {steps} return first(x); }}
float third(float x) {{ {steps} return second(x); }}
print(`${{first(1.0)}} ${{second(1.0)}} ${{third(1.0)}}`);
float serial(int count) {{
    float sum = 0.0;
    for (int i = 0; i < count; i++) {{ sum += third(i); }}
    return sum;
}}
print(serial(100));
auto table = parallel_tabulate(100, i => third(i));
print(parallel_reduce(table, 0.0, (sum, x) => sum + third(x), (a, b) => a + b));
"
    );
    let output = abreast(&["disasm", "--ir", "-"], &text).output;
    let is_loop = |function: &&str| function.contains("function serial") || function.contains("Advance");
    let loops: Vec<_> = output.split("\n\n").filter(is_loop).collect();
    assert!(loops.len() >= 3 && loops.iter().all(|function| !function.contains("Call[")), "{output}");
}
