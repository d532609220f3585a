use std::sync::Arc;

use abreast::{Callback, Canceller, Coroutine, ErrorKind, Limit, Limits, Pool, Reentry, Script};

use crate::{TIERS, call, engine, objects, start};

pub const WORLD: &str = r#"
enum Mood { calm, angry }
class Shape { int k = 1; }
class Disc : Shape { float r = 0.5; }
class Node { int hits; shared_ptr<Node> next; weak_ptr<Node> back; var note; Mood mood; }
coroutine string waves(array<string> names) {
    map<string, int> seen = {"gone": 0};
    int round = 0;
    auto count = (string name) => ++seen[name];
    while (true) {
        for (const auto& name : names) { count(name); yield `${name}${round}`; }
        seen.erase("gone");
        for (const auto& [name, times] : seen) { yield `${name}=${times}`; }
        round++;
    }
}
random rng = random(7);
array<float> xs(100);
array<Shape> shapes = [Shape(), Disc()];
auto ring = new Node();
ring.next = new Node();
ring.next.next = ring;
ring.next.back = ring;
auto same = ring.next;
auto wave = waves(["a", "b"]);
function<int()> counter;
{ int n = 0; counter = () => ++n; }
string step() {
    parallel_for (auto& x : xs) { x += rng.next_float(); }
    same.hits++;
    same.note = [shapes[1], same.hits];
    shapes[1].k++;
    wave.next();
    return `${xs[9]} ${ring.next.hits} ${same.back.lock() == ring} ${same.note} ${wave.value()} ${counter()}`;
}
"#;

fn steps(script: &mut Script, count: usize) -> Vec<(String, u64)> {
    (0..count).map(|_| (call(script, "step"), script.hash().unwrap())).collect()
}

#[test]
fn a_restored_script_does_the_same_again() {
    for tier in TIERS {
        let mut script = start(engine().tier(tier), WORLD);
        for _ in 0..6 {
            let (saved, hash) = (script.snapshot().unwrap(), script.hash().unwrap());
            let first = steps(&mut script, 7);
            script.restore(&saved).unwrap();
            assert_eq!(script.hash().unwrap(), hash);
            assert_eq!(steps(&mut script, 7), first);
        }
    }
}

#[test]
fn the_hash_depends_on_the_state_alone() {
    let expected = steps(&mut start(&engine(), WORLD), 20);
    for (tier, threads) in TIERS.into_iter().zip([1, 2, 8, 2]) {
        assert_eq!(steps(&mut start(engine().tier(tier).pool(Pool::new(threads)), WORLD), 20), expected);
    }
    let hash = |text: &str| start(&engine(), &format!("class B {{ int n; }} {text}")).hash().unwrap();
    assert_eq!(hash("auto a = [1]; auto b = a;"), hash("auto a = [1]; auto b = [1];"));
    assert_eq!(hash("float a = math::NAN;"), hash("float a = -math::NAN;"));
    assert_eq!(hash("float32 f = math::NAN; var a = f;"), hash("float32 f = math::NAN; var a = -f;"));
    let derived = |value| hash(&format!("class D : B {{ }} array<B> bs = [D()]; var a = {value};"));
    assert_eq!(derived("bs[0]"), derived("D()"));
    assert_ne!(derived("B()"), derived("D()"));
    assert_ne!(hash("auto a = new B(); auto b = a;"), hash("auto a = new B(); auto b = new B();"));
    assert_ne!(hash("auto a = [[1], [2, 3]];"), hash("auto a = [[1, 2], [3]];"));
    let suspended = |n| {
        hash(&format!("coroutine void f(int n) {{ int kept = n; n = 0; yield; n = kept; }} auto c = f({n}); c.next();"))
    };
    assert_ne!(suspended(1), suspended(2));
}

#[test]
fn a_snapshot_serves_any_script_of_its_program_and_no_other() {
    let program = engine().compile("world.ab", WORLD).unwrap();
    let mut first = program.start(Limits::new()).unwrap();
    steps(&mut first, 3);
    let (saved, expected) = (first.snapshot().unwrap(), steps(&mut first, 3));
    drop(first);
    let mut second = program.start(Limits::new()).unwrap();
    second.restore(&saved).unwrap();
    assert_eq!(steps(&mut second, 3), expected);
    let error = start(&engine(), WORLD).restore(&saved).unwrap_err();
    assert_eq!(error.message(), "this snapshot is of another program, or from before a reload");
}

#[test]
fn what_the_host_holds_is_rolled_back_too() {
    let mut script = start(&engine(), "coroutine int count() { for (int i = 0; ; i++) { yield i; } }");
    let count = script.function::<(), Coroutine<i64>>("count").unwrap();
    let older = count.call(&mut script, ()).unwrap();
    older.resume(&mut script).unwrap();
    let saved = script.snapshot().unwrap();
    let newer = count.call(&mut script, ()).unwrap();
    assert_eq!(older.resume(&mut script).unwrap(), Some(1));
    script.restore(&saved).unwrap();
    assert_eq!(older.resume(&mut script).unwrap(), Some(1));
    assert!(newer.resume(&mut script).unwrap_err().message().starts_with("this value is gone"));
}

#[test]
fn host_objects_are_cloned_or_refused() {
    let (engine, _) = objects::engine();
    let mut script = start(&engine, "Meter a = Meter(1); Meter b = a; string f() { a.add(1); return `${b.level}`; }");
    let saved = script.snapshot().unwrap();
    for _ in 0..2 {
        assert_eq!(call(&mut script, "f"), "2");
        script.restore(&saved).unwrap();
    }
    let error = start(&engine, "Sprite s = Sprite(1);").snapshot().unwrap_err();
    assert_eq!(error.message(), "host class 'Sprite' cannot be cloned: bind it with cloneable()");
}

#[test]
fn a_cycle_goes_with_its_script() {
    let (mut engine, witness) = (engine(), Arc::new(()));
    let held = Arc::downgrade(&witness);
    engine.object::<Option<Arc<()>>>("Witness").constructor(move || held.upgrade()).cloneable();
    let mut script =
        start(&engine, "class Node { shared_ptr<Node> next; Witness w; } auto n = new Node(); n.next = n;");
    let saved = script.snapshot().unwrap();
    script.restore(&saved).unwrap();
    assert_eq!(Arc::strong_count(&witness), 3);
    drop((script, saved));
    assert_eq!(Arc::strong_count(&witness), 1);
}

#[test]
fn a_hash_reads_shared_values_once_and_does_not_show_their_sharing() {
    let hash = |rounds: u32, is_shared: bool| {
        let text = "var v = 1; var apart(var x) { return from_json(to_json(x)); }
            void grow(int rounds, bool is_shared) { for (int i = 0; i < rounds; i++) { v = [v, is_shared ? v : apart(v)]; } }";
        let mut script = start(&engine(), text);
        script.function::<(i64, bool), ()>("grow").unwrap().call(&mut script, (rounds.into(), is_shared)).unwrap();
        script.hash().unwrap()
    };
    assert_eq!(hash(6, true), hash(6, false));
    assert_ne!(hash(200, true), hash(201, true));
}

#[test]
fn looking_at_a_function_value_does_not_change_the_hash() {
    let mut script = start(&engine(), "function<int()> f = () => 1;");
    let before = script.hash().unwrap();
    let _held = script.get::<Callback<(), i64>>("f").unwrap();
    assert_eq!(script.hash().unwrap(), before);
}

fn engine_with_apply() -> abreast::Engine {
    let mut engine = engine();
    engine.function("apply", |mut script: Reentry<'_>, f: Callback<(), i64>| f.call(&mut script, ()));
    engine
}

#[test]
fn a_snapshot_comes_after_the_end_of_what_the_host_has_dropped() {
    let text = "int closed; class File { ~File() { closed++; } }
        string show() { auto file = new File(); apply([file]() { return file == null ? 0 : 1; }); return `${closed}`; }";
    let mut script = start(&engine_with_apply(), text);
    call(&mut script, "show");
    let snapshot = script.snapshot().unwrap();
    let first = (call(&mut script, "show"), script.hash().unwrap());
    script.restore(&snapshot).unwrap();
    assert_eq!((call(&mut script, "show"), script.hash().unwrap()), first);
}

#[test]
fn callbacks_that_the_host_has_dropped_do_not_pile_up() {
    let text = "int sum; for (int i = 0; i < 50_000; i++) { sum += apply([i]() { return i % 2; }); }";
    let program = engine_with_apply().compile("test.ab", text).unwrap();
    assert_eq!(program.start(Limits::new().memory_cap(1 << 20)).unwrap().get::<i64>("sum").unwrap(), 25_000);
}

#[test]
fn a_restore_obeys_a_cancellation_once() {
    let (canceller, program) = (Canceller::default(), engine().compile("test.ab", WORLD).unwrap());
    let mut scripts = [(); 2].map(|()| program.start(Limits::new().cancelled_by(&canceller)).unwrap());
    let snapshot = scripts[0].snapshot().unwrap();
    canceller.cancel();
    for script in &mut scripts {
        assert_eq!(script.restore(&snapshot).unwrap_err().kind, ErrorKind::Limit(Limit::Cancelled));
        script.restore(&snapshot).unwrap();
    }
}
