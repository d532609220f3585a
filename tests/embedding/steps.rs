//! Budgets of steps: what they count, and that nothing but the script and its state decides it.

use std::time::Duration;

use abreast::{Call, Engine, ErrorKind, Limit, Limits, Pool, Script, Tier};

use crate::{TIERS, engine};

const OUT_OF_STEPS: ErrorKind = ErrorKind::Limit(Limit::Steps);

fn counting() -> Engine {
    let mut engine = engine();
    engine.count_steps();
    engine
}

/// One for each tier, with various pools, one that runs every loop on lanes, and one with no optimizer.
fn engines() -> Vec<Engine> {
    let pools = [Pool::new(1), Pool::with_stress(3, 1), Pool::with_stress(4, 2), Pool::new(2)];
    let mut engines: Vec<_> =
        TIERS.into_iter().zip(pools).map(|(tier, pool)| counting().tier(tier).pool(pool).clone()).collect();
    engines.push(counting().tier(Tier::Auto).force_lanes().clone());
    engines.push(counting().tier(Tier::Lanes).force_lanes().pool(Pool::new(1)).clone());
    engines.push(counting().tier(Tier::Interpreter).skip_optimizer().clone());
    engines
}

/// Calls `run`, and gives how that ended and the steps that it took.
fn run(script: &mut Script, budget: u64) -> (Option<ErrorKind>, u64) {
    let (run, before) = (script.function::<(), ()>("run").unwrap(), script.steps_used());
    script.set_steps(budget).unwrap();
    (run.call(script, ()).err().map(|error| error.kind), script.steps_used() - before)
}

#[track_caller]
fn cost(text: &str) -> u64 {
    let (error, steps) = run(&mut crate::start(&counting(), text), u64::MAX);
    assert_eq!(error, None, "{text}");
    steps
}

/// Runs a script with budgets on both sides of what it needs, and has every engine agree on all that can be seen.
#[track_caller]
fn assert_deterministic(text: &str) {
    let needed = cost(text);
    let mut budgets =
        vec![0, 1, 7, needed / 7, needed / 2, needed - 1, needed, needed + needed / 3, 3 * needed, 1 << 40];
    budgets.dedup();
    let outcomes = |engine: &Engine| -> Vec<_> {
        let mut script = crate::start(engine, text);
        let start = script.snapshot().unwrap();
        let mut outcome = |budget| {
            script.restore(&start).unwrap();
            (budget, run(&mut script, budget), script.hash().unwrap())
        };
        budgets.iter().map(|&budget| outcome(budget)).collect()
    };
    let all: Vec<_> = engines().iter().map(outcomes).collect();
    for (number, other) in all.iter().enumerate() {
        assert_eq!(other, &all[0], "engine {number} on {text}");
    }
    for &(budget, (error, steps), _) in &all[0] {
        assert!(steps <= budget && (budget >= needed || error == Some(OUT_OF_STEPS)), "{budget} for {text}");
    }
    assert_eq!(all[0][budgets.len() - 1].1, (None, needed));
}

#[test]
fn a_round_is_a_step_however_the_loop_is_written() {
    for each in [
        "for (int i = 0; i < 10; i++) { n++; }",
        "for (int i = 1; i <= 28; i += 3) { n++; }",
        "for (int i = 20; i > 0; i -= two) { n++; }",
        "for (int i = 9; i >= 0; i--) { n++; }",
        "for (int i = 0; i < 99; i++) { if (i == 9) { break; } }",
        "for (int i = 0; i < 20; i++) { i++; }",
        "for (int i = 0; i < limit; i++) { limit = 10; }",
        "for (int i = 5; i < 0; i++) { n++; } for (int x : xs) { n += x; }",
        "while (n < 10) { n++; }",
        "do { n++; } while (n < 10);",
        "parallel_for (auto& x : xs) { x++; }",
    ] {
        assert_eq!(
            cost(&format!("int n; int limit = 1; array<int> xs(10); void run() {{ int two = n + 2; {each} }}")),
            10,
            "{each}"
        );
    }
}

#[test]
fn a_call_is_a_step_unless_the_function_is_small() {
    assert_eq!(cost("int n; int twice(int x) { return 2 * x; } void run() { n = twice(twice(n)); }"), 0);
    assert_eq!(cost("int n; int down(int x) { return x == 0 ? 0 : down(x - 1); } void run() { n = down(5); }"), 7);
}

#[test]
fn the_library_charges_by_size() {
    for work in [
        "auto sorted = parallel_sort(xs); n = sorted.size();",
        "n = array<int>(xs.size()).size();",
        "xs.insert(0, 1);",
        "n = (text + text).size();",
        "n = text.find(`y`);",
        "n = text.to_upper().size();",
        "n = `${xs}`.size();",
        "n = to_json(xs).size();",
        "n = xs == array<int>(xs) ? 1 : 0;",
        "var both = text; both = both + both; n = both.size();",
    ] {
        let of_size = |size| {
            cost(&format!("int n; array<int> xs({size}); string text = `x`.repeat({size}); void run() {{ {work} }}"))
        };
        assert!(of_size(6400) >= of_size(64) + 90, "{work}");
    }
    let glance =
        "n = text.substr(5, 2).size() + text.find(`x`, 9) + (text.starts_with(`x`) && text.ends_with(`x`) ? 1 : 0);";
    assert_eq!(cost(&format!("int n; string text = `x`.repeat(6400); void run() {{ {glance} }}")), 0);
}

#[test]
fn a_host_function_says_what_it_costs() {
    let mut engine = counting();
    engine.function("plan", |call: &Call<'_>, _: &[i64], steps: i64| call.take_steps(steps as u64));
    engine.function("scan", |_: &[i64]| ());
    let mut script = crate::start(&engine, "array<int> xs(800); void run() { plan(xs, 30); scan(xs); }");
    assert_eq!(run(&mut script, 130), (None, 130));
    assert_eq!(run(&mut script, 129), (Some(OUT_OF_STEPS), 129));
    assert_eq!(run(&mut script, 29), (Some(OUT_OF_STEPS), 29));
}

#[test]
fn every_runaway_is_stopped() {
    let doubling: String = (0..60).map(|level| format!("void f{level}() {{ f{0}(); f{0}(); }}", level + 1)).collect();
    let declarations = format!(
        "int n = 5; array<int> xs(100); class Box {{ int n = 5; void grow() {{ n++; }} }} auto box = new Box();
        {doubling} void f60() {{ n++; }} void bump(int& x) {{ x++; }}
        class Bomb {{ int n; ~Bomb() {{ if (n > 0) {{ Bomb a = Bomb(n - 1); Bomb b = Bomb(n - 1); }} }} }}
        coroutine void spin() {{ while (true) {{ yield; }} }}"
    );
    let without_bomb = declarations.replace("~Bomb()", "void defuse()");
    for runaway in [
        "while (true) { try { while (true) { } } catch (e) { } }",
        "f0();",
        "for (int i = 0; i < n; i++) { n++; }",
        "for (int i = 0; i < n; i++) { bump(n); }",
        "int m = 5; int& r = m; for (int i = 0; i < m; i++) { r++; }",
        "int m = 5; auto f = [&]() { m++; }; for (int i = 0; i < m; i++) { f(); }",
        "for (int i = 0; i < 5; i++) { int& r = i; r = 0; }",
        "for (int i = 0; i < box.n; i++) { box.grow(); }",
        "var v = box; for (int i = 0; i < box.n; i++) { v.n += 1; }",
        "for (int i = 0; i < xs.size(); i++) { xs.push(i); }",
        "int stride = n - 5; for (int i = 0; i < 5; i += stride) { }",
        "for (int i = -9223372036854775807; i <= 9223372036854775806; i++) { }",
        "auto c = spin(); while (c.next()) { }",
        "var v = 1; for (int i = 0; i < 60; i++) { v = [v, v]; } n = `${v}`.size();",
        "var v = 1; for (int i = 0; i < 60; i++) { v = [v, v]; } n = v == v ? 1 : 0;",
        "parallel_for (auto& x : xs) { while (x >= 0) { x ^= 1; } }",
        "Bomb bomb = Bomb(60);",
    ] {
        let declarations = if runaway.contains("Bomb") { &declarations } else { &without_bomb };
        let mut script = crate::start(counting().force_lanes(), &format!("{declarations} void run() {{ {runaway} }}"));
        assert_eq!(run(&mut script, 5000).0, Some(OUT_OF_STEPS), "{runaway}");
    }
}

#[test]
fn serial_loops_stop_at_the_same_step_everywhere() {
    assert_deterministic(
        "array<int> xs(600); array<float> grid(40 * 30); int total; string text;
        int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        void run() {
            int i = 0;
            while (i < xs.size()) { xs[i] += i; i++; }
            for (int k = 0; k < xs.size(); k++) { int x = xs[k] + 1; while (x % 3 != 0) { x++; } xs[k] = x; }
            for (int y = 0; y < 30; y++) { for (int x = 0; x < y; x++) { grid[y * 40 + x] += x * 0.5; } }
            for (int k = 0; k < 900; k++) { if (k == xs.size()) { break; } total += xs[k]; }
            try { for (int k = 0; k < 700; k++) { xs[k]++; } } catch (e) { total += fib(10); }
            for (int x : xs) { text += `${x} `; }
        }",
    );
}

#[test]
fn parallel_loops_stop_at_the_same_step_everywhere() {
    let start = "auto xs = range(200); array<int> out(200); int total;
        int collatz(int n) { int k = 0; while (n > 1) { n = n % 2 == 0 ? n / 2 : 3 * n + 1; k++; } return k; }";
    for work in [
        "parallel_for (auto& x : xs) { x = collatz(x); }",
        "parallel_for (int i = 0; i < 200; i++) { out[i] = 1; out[i] = collatz(i); }",
        "try { parallel_for (int i = 0; i < 200; i++) { out[i] = collatz(i) / (i - 120); } } catch (e) { total = collatz(27); }",
        "try { parallel_for (auto& x : xs) { x = collatz(x) / (x - 120); } } catch (e) { total = collatz(27); }",
        "out = parallel_transform(xs, x => collatz(x)); total = parallel_reduce(xs, 0, (a, x) => a + collatz(x), (a, b) => a + b);",
        "total = parallel_reduce(xs, ``, (a, x) => a + `${collatz(x)}`, (a, b) => a + b).size();",
        "auto rows = array<array<int>>(6, xs); parallel_for (auto& row : rows) { parallel_for (auto& x : row) { x = collatz(x); } } out = rows[5];",
        "total = parallel_group_by(xs, x => `${x % 17}`).size();",
    ] {
        assert_deterministic(&format!("{start} void run() {{ {work} }}"));
    }
}

#[test]
fn a_destructor_that_runs_out_stops_at_the_same_step_everywhere() {
    assert_deterministic(
        "int deaths; int after; class Slow { ~Slow() { int k = 0; while (k < 5000) { k++; deaths++; } } }
        void note() { after++; } void run() { for (int i = 0; i < 3; i++) { { Slow slow; } note(); } }",
    );
}

#[test]
fn start_up_has_limits_of_its_own() {
    let program =
        counting().compile("a.ab", "int n; void run() { while (n % 500 != 499) { n++; } n++; } run();").unwrap();
    assert_eq!(program.start(Limits::new().steps(100)).unwrap_err().kind, OUT_OF_STEPS);
    let mut script = program.start(Limits::new().steps(100).start_up_steps(1000)).unwrap();
    let run = script.function::<(), ()>("run").unwrap();
    assert_eq!(run.call(&mut script, ()).unwrap_err().kind, OUT_OF_STEPS);
    assert_eq!((script.get::<i64>("n").unwrap(), script.steps_used()), (600, 599));

    let slow = engine().compile("a.ab", "int n; while (n < 100000) { n++; }").unwrap();
    let limits = Limits::new().timeout(Duration::ZERO);
    assert_eq!(slow.start(limits.clone()).unwrap_err().kind, ErrorKind::Limit(Limit::Deadline));
    slow.start(limits.start_up_timeout(Duration::MAX)).unwrap();
}

#[test]
fn only_a_program_that_asks_counts_steps() {
    let program = engine().compile("a.ab", "int n; while (n < 10) { n++; }").unwrap();
    assert!(!program.dump_ir().to_lowercase().contains("step"));
    let error = program.start(Limits::new().steps(100)).unwrap_err();
    assert_eq!(error.message(), "a budget of steps needs a program that counts them: call Engine::count_steps");
    assert_eq!(program.start(Limits::new()).unwrap().set_steps(5).unwrap_err().kind, ErrorKind::Usage);
}

#[test]
fn loops_that_count_steps_still_run_on_lanes() {
    let text = "array<int> xs(4096, 27); parallel_for (auto& x : xs) { while (x > 1) { x = x % 2 == 0 ? x / 2 : 3 * x + 1; } }";
    let program = counting().pool(Pool::new(1)).force_lanes().keep_stats().compile("a.ab", text).unwrap();
    let script = program.start(Limits::new().steps(1 << 20)).unwrap();
    assert_eq!(script.steps_used(), 4096 / 8 + 4096 * 112);
    assert!(script.stats().regions[0].on_lanes > 2048, "{}", program.explain());
}

#[test]
fn long_keys_walks_and_collections_are_paid_for() {
    let with_key = |length| {
        format!(
            "string s = `a`.repeat({length}); map<string, int> m = {{s: 1}}; void run() {{ assert(m.contains(s)); }}"
        )
    };
    assert_eq!(cost(&with_key(6400)) - cost(&with_key(1)), 100);
    let nodes =
        "class N { shared_ptr<N> self; } auto all = range(500).map(i => new N()); void run() { collect_cycles(); }";
    assert!(cost(nodes) >= 500);
    let doubled =
        "var v = [1]; for (int i = 0; i < 60; i++) { v = [v, v]; } string text; void run() { text = to_json(v); }";
    assert_eq!(run(&mut crate::start(&counting(), doubled), 1000), (Some(OUT_OF_STEPS), 1000));
}

#[cfg(feature = "regex")]
#[test]
fn a_search_pays_for_what_it_reads_past_its_match() {
    let steps = |pattern: &str| {
        let text = format!("int count = regex(`{pattern}`).find_all(`A`.repeat(3000)).size();");
        let program = crate::engine().count_steps().compile("search.ab", &text).unwrap();
        program.start(Limits::new()).unwrap().steps_used()
    };
    assert!(steps(".*[^A-Z]|[A-Z]") > 20 * steps("[A-Z]"));
}
