//! Fails each allocation in turn, and cancels at each poll. Nothing may leak, and the script must work afterwards.

use abreast::{Canceller, Engine, Error, ErrorKind, Limit, Limits, Pool, Program, Script, Tier};

const SCRIPT: &str = r#"
class Loud { string name; ~Loud() { name += "!"; } }
class Shape { array<int> sides = [1]; }
class Square : Shape { string label = "square"; }
class Node { shared_ptr<Node> next; weak_ptr<Node> back; map<string, var> notes; }
coroutine string words(int n) { array<string> seen; for (int i = 0; i < n; i++) { seen.push(`w${i}`); yield seen.join("-"); } }
class Ring { shared_ptr<Ring> next; array<Loud> louds; coroutine<string> task; coroutine string run() { string name = "r" + louds.size(); yield name; } }
shared_ptr<Ring> ring() { auto made = new Ring(); made.next = made; made.louds.resize(1); made.task = made.run(); made.task.next(); return made; }
array<array<int>> kept = [[1], [2]];
string work() {
    array<Loud> louds = [Loud("a"), Loud("b")];
    auto copy = louds;
    array<Shape> shapes = [Shape(), Square()];
    auto others = shapes;
    others[1].sides.push(4);
    auto first = new Node();
    first.next = new Node();
    first.next.back = first;
    for (string word : words(3)) { first.notes[word] = from_json("[1, {\"a\": \"b\"}]"); }
    array<string> names(12);
    parallel_for (int i = 0; i < 12; i++) { names[i] = "n" + i; }
    ring();
    parallel_for (int i = 0; i < 2; i++) { auto own = new Node(); own.next = own; own.notes["n"] = [i]; }
    collect_cycles();
    int captured = 1;
    function<int(int)> f = x => x + captured;
    auto before = kept;
    kept[0][0] = 1;
    string caught;
    try { parallel_for (int i = 0; i < 12; i++) { names[i] += 10 / (i - 6); } } catch (e) { caught = e.message; }
    auto groups = parallel_group_by(names, name => name.size());
    return `${parallel_sort(names)} ${groups} ${f(2)} ${others} ${to_json(first.notes)} ${caught} ${copy.size()} ${before}`;
}
"#;

fn programs() -> impl Iterator<Item = Program> {
    [(Tier::Interpreter, 1), (Tier::Native, 1), (Tier::Auto, 3)].into_iter().map(|(tier, threads)| {
        Engine::new().tier(tier).pool(Pool::with_stress(threads, 1)).compile("sweep.ab", SCRIPT).unwrap()
    })
}

fn work(script: &mut Script) -> Result<String, Error> {
    script.function::<(), String>("work")?.call(script, ())
}

/// Goes on until a run gets through, and gives how many did not.
fn sweep(program: &Program, limit: Limit, limits: impl Fn(u64) -> Limits) -> u64 {
    let expected = work(&mut program.start(Limits::new()).unwrap()).unwrap();
    (0..)
        .find(|&number| {
            let mut script = program.instantiate(limits(number));
            let has_started = script.run().is_ok();
            let outcome = if has_started { work(&mut script).map(drop) } else { script.run() };
            if let Err(error) = &outcome {
                assert_eq!(error.kind, ErrorKind::Limit(limit), "at {number}: {error}");
            }
            let is_through = has_started && outcome.is_ok();
            if !is_through {
                assert_eq!(work(&mut script).unwrap(), expected, "at {number}");
            }
            assert_eq!(script.leaked_bytes(), 0, "at {number}");
            is_through
        })
        .unwrap()
}

#[test]
fn each_allocation_can_fail() {
    for program in programs() {
        assert!(sweep(&program, Limit::Memory, |number| Limits::new().fail_allocation(number)) > 100);
    }
}

#[test]
fn each_poll_can_cancel() {
    for program in programs() {
        let limits = |polls| {
            let canceller = Canceller::default();
            canceller.cancel_after_polls(polls);
            Limits::new().cancelled_by(&canceller)
        };
        assert!(sweep(&program, Limit::Cancelled, limits) > 10);
    }
}
