//! Which loops run on vector lanes: what `explain` says, and what `--stats` finds.

use crate::abreast;

const DATA: &str = "
const int N = 4096;
array<int> ints = range(N); array<int> counts(N); array<uint8> bytes(N);
array<float> floats(N, 0.5); array<float> out(N); array<float32> singles(N, 0.25);
array<array<float>> grid = ints.map(i => array<float>(3));
random rng(1);
float long_callee(float x) {
    float a = x * 1.5 + 2.0;
    float b = a * a - x;
    if (b > 10.0) { b = 10.0; }
    float c = b / (a + 1.0);
    float d = c * c + b;
    if (d < 0.0) { return 0.0; }
    float e = math::sqrt(d) + a;
    float f = e * 0.25 - c;
    float g = f * f + e;
    float h = g - f * d;
    return h + g;
}
class Totals { int count; int least = math::INT_MAX; float sum; }
";

const BODIES: [&str; 19] = [
    "out[i] = floats[math::min(i + 1, N - 1)] + floats[i / 256 * 256 + (i + 255) % 256];",
    "if (i > 0) { out[i] = floats[i - 1]; }",
    "out[i] = math::is_nan(floats[i]) ? 0.0 : math::round(floats[i] * i);",
    "grid[i][1] = math::sin(floats[i]);",
    "array<float> three = [floats[i], 1.0, 2.0]; out[i] = three[0] * three[1] + three[2];",
    "array<int> seen(4); seen[ints[i] & 3] = i; counts[i] = seen[1] + seen[i & 3] / 3;",
    "for (int d : [-1, 0, 1]) { out[i] += d * floats[i]; }",
    "for (const auto& d : [[0, 1], [1, 0], [0, -1]]) { out[i] += d[0] * floats[i] + d[1]; }",
    "array<array<float>> m(3, array<float>(2)); m[ints[i] % 3][i & 1] = floats[i]; out[i] = m[1][0] - m[2][1];",
    "assert(floats[i] > 0.0, `bad at ${i}`); out[i] = floats[i] * 2.0;",
    "assert(floats[i] > 0.0); out[i] = floats[i] * 2.0;",
    "assert(floats[i] > 0.0, `${floats[i]:.2} at ${i + 1}`); out[i] = floats[i] * 2.0;",
    "out[i] = long_callee(floats[i]);",
    "counts[i] = math::wrap_mul(ints[i], 0x9E3779B97F4A7C15) % 1_000_003;",
    "counts[i] = ints[i] * ints[i] % (ints[i] + 7);",
    "out[i] = math::exp(floats[i]) + math::log(floats[i]) + math::pow(floats[i], 1.5) * math::cos(floats[i]);",
    "singles[i] = math::clamp(math::abs(singles[i]), 0.1, 0.2);",
    "bytes[i] = math::min(bytes[i] + 3, 255);",
    "out[i] = rng.next_float();",
];

const REDUCTIONS: [&str; 5] = [
    "parallel_reduce(floats, 0.0, (best, x) => x > best ? x : best, (a, b) => a > b ? a : b)",
    "parallel_reduce(singles, cast<float32>(0), (sum, x) => sum + x * x, (a, b) => a + b)",
    "parallel_reduce(ints, 0, (sum, x) => sum + rng.next_int(0, x), (a, b) => a + b)",
    "parallel_reduce(array<int>(2 * N, 1), 0, (sum, x) => sum + x, (a, b) => a + b)",
    "parallel_reduce(ints, Totals(), (Totals& t, int x) => { t.count++; t.least = math::min(t.least, x); t.sum += math::sqrt(x); }, (a, b) => a)",
];

/// What `explain` says of the loop on a script's last line.
fn explained(statement: &str) -> String {
    let text = format!("{DATA}{statement}");
    let (output, heading) = (abreast(&["explain", "-"], &text).output, format!("<stdin>:{}:", text.lines().count()));
    let paragraph = output.split("\n\n").find(|paragraph| paragraph.starts_with(&heading));
    paragraph.unwrap_or_else(|| panic!("nothing is said of {statement} in\n{output}")).to_owned()
}

fn statements() -> impl Iterator<Item = String> {
    let loops = BODIES.iter().map(|body| format!("parallel_for (int i = 0; i < N; i++) {{ {body} }}"));
    loops.chain(REDUCTIONS.iter().map(|reduction| format!("print({reduction});")))
}

#[test]
fn everyday_bodies_run_wholly_on_lanes() {
    for statement in statements() {
        let said = explained(&statement);
        assert!(said.contains("lanes:    yes") && !said.contains("scalar:"), "{statement}\n{said}");
        let stats =
            abreast(&["-", "--stats", "--tier", "lanes", "--threads", "1"], &format!("{DATA}{statement}")).errors;
        assert!(stats.contains("tier lanes"), "{statement}\n{stats}");
    }
}

#[test]
fn serial_loops_run_on_lanes_unless_a_round_needs_an_earlier_one() {
    let said = |body: &str| explained(&format!("int total = 0; for (int i = 1; i < N; i++) {{ {body} }}"));
    assert!(said("out[i] += 2.0 * floats[i - 1];").contains("lanes:    yes"));
    assert!(explained("for (int i = 0; i + 2 < ints.size(); i++) { counts[i] = ints[i + 2]; }").contains("yes"));
    assert!(said("if (floats[i] > 0.3) { total += ints[i]; }").contains("lanes:    yes"));
    assert!(said("if (ints[i] == 77) { break; }").contains("scalar:   each batch that reaches a way out of the loop"));
    assert!(said("out[i] = math::cbrt(floats[i]) + math::sin(i);").contains("one lane at a time"));
    let carried = said("out[i] = out[i - 1] + 1.0;");
    assert!(
        carried.contains("no, because of a write to a place that another round may use") && carried.contains("advice:")
    );
    assert!(said("total = total * 3 % 1000;").contains("no, because of a value that each round computes"));
}

#[test]
fn the_reason_given_is_the_one_that_a_user_can_act_on() {
    let waiting =
        explained("coroutine int count() { for (int i = 0; i < N; i++) { yield i; } } for (int i : count()) { }");
    assert!(waiting.contains("no, because of a loop that yields"), "{waiting}");
    let map = explained("map<int, int> m; for (auto [key, value] : m) { counts[0] += value; }");
    assert!(map.contains("no, because of a map"), "{map}");
    let parts = explained("parallel_for (auto& part : out.chunks(512)) { for (auto& x : part) { x += 1.0; } }");
    assert!(
        parts.contains("a part of an array") && parts.contains("advice:   nothing, if most of the work"),
        "{parts}"
    );
    let sort =
        explained("for (auto& count : counts) { array<int> three = [count, 2, 1]; three.sort(); count = three[1]; }");
    assert!(sort.contains("a call of a host or library function"), "{sort}");
    let handles = explained("array<shared_ptr<Totals>> all; parallel_for (auto& totals : all) { totals.count++; }");
    assert!(handles.contains("writes:   the object") && handles.contains("hold the same object"), "{handles}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn rows_of_pixels_take_the_inner_level_and_narrow_lanes() {
    let text = "void blur(const array<uint8>& photo, array<uint8>& out, int width) {
        parallel_for (int y = 0; y < photo.size() / width; y++) {
            for (int x = 1; x < width; x++) { out[y * width + x] = (photo[y * width + x - 1] + photo[y * width + x]) / 2; }
        }
    }";
    let said = abreast(&["explain", "-"], text).output;
    assert!(said.contains("an inner loop that runs better on lanes"), "{said}");
    assert!(said.contains("in 16 bits") || !abreast::Vectors::default().has_avx2(), "{said}");
}

#[test]
fn the_parallel_workloads_have_a_level_on_lanes() {
    for group in ["parallel", "kernels"] {
        for entry in std::fs::read_dir(format!("{}/benches/workloads/{group}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|extension| extension == "ab") {
                let said = abreast(&["explain", path.to_str().unwrap()], "").output;
                let is_on_lanes =
                    |paragraph: &str| paragraph.contains("lanes:    yes") || paragraph.contains("runs better on lanes");
                assert!(
                    said.split("\n\n").any(|paragraph| paragraph.contains(": parallel_") && is_on_lanes(paragraph)),
                    "{said}"
                );
            }
        }
    }
}
