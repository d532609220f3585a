//! Every int operator on every pair of edge values, with either operand a constant, on each tier and vector width.

use abreast::{Engine, Limits, Pool, Tier, Vectors};

const EDGES: [&str; 16] = [
    "0",
    "1",
    "(-1)",
    "2",
    "3",
    "(-7)",
    "63",
    "64",
    "2147483648",
    "(-2147483649)",
    "3037000500",
    "(1 << 50)",
    "((1 << 53) + 1)",
    "(1 << 62)",
    "math::INT_MAX",
    "math::INT_MIN",
];
const OPERATORS: [&str; 10] = [
    "A + B",
    "A - B",
    "A * B",
    "A / B",
    "A % B",
    "A << B",
    "A >> B",
    "math::wrap_mul(A, B)",
    "math::min(A, B)",
    "cast<int>(A < B)",
];

#[test]
fn operators_agree_at_the_edges() {
    for operator in OPERATORS {
        let forms = EDGES.iter().flat_map(|&edge| [(edge, "x"), ("x", edge)]).chain([("x", "y")]);
        let show =
            |(a, b)| format!("show((int x, int y) => {});", operator.replace('B', "#").replace('A', a).replace('#', b));
        let text = format!(
            "auto edges = [{}]; string shown;
            void show(const auto& f) {{
                for (int x : edges) {{ for (int y : edges) {{
                    auto xs = array<int>(64, x);
                    try {{ shown += parallel_transform(xs, own => f(own, y)); }} catch (e) {{ shown += e.message; }}
                }} }}
            }}
            {}",
            EDGES.join(", "),
            forms.map(show).collect::<String>()
        );
        let run = |engine: &mut Engine| {
            let program = engine.pool(Pool::new(1)).compile("operators.ab", &text).unwrap();
            program.start(Limits::new()).unwrap().get::<String>("shown").unwrap()
        };
        let expected = run(Engine::new().tier(Tier::Interpreter).skip_optimizer());
        for tier in [Tier::Interpreter, Tier::Lanes, Tier::Native] {
            assert!(run(Engine::new().tier(tier)) == expected, "{operator} on {tier:?}");
        }
        for vectors in Vectors::available() {
            assert!(run(Engine::new().vectors(vectors).force_lanes()) == expected, "{operator} with {vectors:?}");
        }
    }
}
