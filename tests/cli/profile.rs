//! The profiler. Each script here spends nearly all its time in one place, so no test depends on how fast it runs.

use abreast::{Engine, Limits, Profiler};

use crate::{abreast_in, folder_with};

const PLANTED: &str = "bool is_known(const array<int>& seen, int id) {
    for (int i = 0; i < seen.size(); i++) { if (seen[i] * 3 % 1000003 == id) { return true; } }
    return false;
}
int register_all(int count) {
    array<int> seen;
    for (int id = 0; id < count; id++) {
        if (!is_known(seen, -id - 1)) { seen.push(id); }
    }
    return seen.size();
}
auto xs = range(1000);
parallel_for (auto& x : xs) { x *= 2; }
float start = time::now(); do { register_all(1500); } while (time::now() - start < 0.5);
";

/// The stack that has the most time, and the first row of each table.
fn profile(text: &str, options: &[&str]) -> (String, Vec<String>) {
    let folder = folder_with(&[("a.ab", text.as_bytes())]);
    let errors = abreast_in(folder.path(), &[&["run", "--profile", "a.ab"], options].concat(), "").errors;
    let folded = std::fs::read_to_string(folder.path().join("profile.folded")).unwrap();
    let stacks = folded.lines().map(|line| line.rsplit_once(' ').unwrap());
    let (costliest, _) = stacks.max_by_key(|(_, time)| time.parse::<u64>().unwrap()).expect(&errors);
    let first_rows = errors.split("  total  ").skip(1).map(|table| table.lines().nth(1).unwrap());
    (costliest.to_owned(), first_rows.map(|row| row.rsplit("%  ").next().unwrap().to_owned()).collect())
}

#[test]
fn a_quadratic_loop_comes_first_on_every_tier() {
    for tier in ["auto", "interpreter", "lanes", "native"] {
        let (stack, first_rows) = profile(PLANTED, &["--tier", tier]);
        assert_eq!(first_rows, ["is_known in a.ab", "a.ab:2 in is_known"], "on {tier}");
        assert_eq!(stack, "top level (a.ab:14);register_all (a.ab:8);is_known (a.ab:2)", "on {tier}");
    }
}

#[test]
fn the_tasks_of_a_parallel_loop_count_for_the_calls_around_it() {
    let text = "int steps(int n) {\n int count = 0; while (n != 1) { n = n % 2 == 0 ? n / 2 : 3 * n + 1; count++; } return count;\n}
        void tick(array<int>& out) { parallel_for (int i = 0; i < out.size(); i++) {\n out[i] = steps(i + 100000); } }
        array<int> out(2000);\n float start = time::now(); do { tick(out); } while (time::now() - start < 0.5);";
    let (stack, _) = profile(text, &["--threads", "2", "--tier", "interpreter"]);
    assert_eq!(stack, "top level (a.ab:7);tick (a.ab:4);parallel_for body (a.ab:5);steps (a.ab:2)");
}

#[test]
fn a_loop_that_a_timeout_ends_is_found() {
    let folder = folder_with(&[("a.ab", b"void spin() {\n while (true) { }\n}\nspin();")]);
    // On a busy machine the deadline may pass before the first sample, so it is put off until there is one.
    let is_found = |seconds: &str| {
        let errors = abreast_in(folder.path(), &["run", "--profile", "a.ab", "--timeout", seconds], "").errors;
        errors.contains("%  a.ab:2 in spin")
    };
    assert!(["0.1", "1", "10", "100"].into_iter().any(is_found));
}

#[test]
fn a_host_sees_the_line_that_calls_its_slow_function() {
    let (profiler, mut engine) = (Profiler::new(), Engine::new());
    engine.profiler(&profiler).function("wait", || std::thread::sleep(std::time::Duration::from_millis(20)));
    let program = engine.compile("game.ab", "int frame;\nvoid tick() {\n frame++;\n wait();\n}").unwrap();
    let mut script = program.start(Limits::new()).unwrap();
    let tick = script.function::<(), ()>("tick").unwrap();
    let costliest = loop {
        tick.call(&mut script, ()).unwrap();
        script.reload(&program).unwrap();
        if let Some(spent) = profiler.take().lines().into_iter().next() {
            break spent.location;
        }
    };
    assert_eq!((costliest.function.as_str(), costliest.line), ("tick", 4));
    assert!(profiler.take().total().is_zero());
}
