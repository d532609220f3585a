//! The cycle collector, as a host meets it: in snapshots, hashes and reloads, and when a script is dropped.

use std::sync::Arc;

use abreast::{Engine, Limits, Object, Pool, Script, Tier};

const GAME: &str = r#"
array<int> ended;
class Node { int number; shared_ptr<Node> next; function<int()> ask; ~Node() { ended.push(number); } }
weak_ptr<Node> last;
array<shared_ptr<Node>> kept(50);
int made = 0;
shared_ptr<Node> ring(int number) { auto node = new Node(number, null, null); node.next = node; node.ask = () => node.number; return node; }
int tick(int count) {
    for (int i = 0; i < count; i++) { last = ring(made++); if (i % 7 == 0) { kept[made % 50] = last.lock(); } }
    return last.expired() ? -1 : ended.size();
}
"#;

fn start(engine: &Engine, text: &str) -> Script {
    engine.compile("game.ab", text).unwrap().start(Limits::new()).unwrap()
}

/// What each tick has seen, the order of the destructors, and the hash at the end.
fn play(script: &mut Script, ticks: usize) -> (Vec<i64>, Vec<i64>, u64) {
    let tick = script.function::<i64, i64>("tick").unwrap();
    let seen = (0..ticks).map(|_| tick.call(script, 300).unwrap()).collect();
    (seen, script.get("ended").unwrap(), script.hash().unwrap())
}

#[test]
fn a_restored_script_collects_just_as_the_original_did() {
    let mut script = start(&Engine::new(), GAME);
    let (.., hash) = play(&mut script, 5);
    let snapshot = script.snapshot().unwrap();
    let original = play(&mut script, 8);
    assert!(original.1.len() > 2000);
    script.restore(&snapshot).unwrap();
    assert_eq!(script.hash().unwrap(), hash);
    assert_eq!(play(&mut script, 8), original);
}

#[test]
fn every_tier_collects_at_the_same_moments() {
    let played =
        [Tier::Interpreter, Tier::Native, Tier::Auto].map(|tier| play(&mut start(Engine::new().tier(tier), GAME), 8));
    assert!(played.iter().all(|other| *other == played[0]));
    let unoptimized = play(&mut start(Engine::new().skip_optimizer(), GAME), 8);
    assert_eq!(unoptimized, played[0]);
}

#[test]
fn what_parallel_bodies_leave_does_not_depend_on_the_schedule() {
    let text = "class Node { int number; shared_ptr<Node> next; }
        shared_ptr<Node> ring(int number) { auto node = new Node(number, null); node.next = node; return node; }
        array<shared_ptr<Node>> kept(300);
        for (int round = 0; round < 10; round++) {
            try { parallel_for (int i = 0; i < 300; i++) { ring(i); kept[i] = ring(100 / (i - 200)); } } catch (e) { }
        }";
    let pools = [Pool::new(1), Pool::new(4), Pool::with_stress(3, 1)];
    let hashes = pools.map(|pool| start(Engine::new().pool(pool), text).hash().unwrap());
    assert_eq!(hashes, [hashes[0]; 3]);
}

#[test]
fn the_pace_is_part_of_the_hash() {
    let text = "class Node { shared_ptr<Node> next; } void make() { auto node = new Node(); }";
    let mut script = start(&Engine::new(), text);
    let before = script.hash().unwrap();
    script.function::<(), ()>("make").unwrap().call(&mut script, ()).unwrap();
    assert_ne!(script.hash().unwrap(), before);
}

#[test]
fn a_reload_keeps_the_destructors_that_are_still_to_run() {
    let (engine, edited) =
        (Engine::new(), GAME.replace("int number; shared_ptr", "int number; string name = \"new\"; shared_ptr"));
    let edited = edited.replace("Node(number, null", "Node(number, \"\", null");
    let mut script = start(&engine, GAME);
    play(&mut script, 1);
    assert_eq!(script.reload(&engine.compile("game.ab", &edited).unwrap()).unwrap(), []);
    script.set("kept", Vec::<Option<i64>>::new()).unwrap();
    script.collect_cycles().unwrap();
    let mut ended: Vec<i64> = script.get("ended").unwrap();
    ended.sort_unstable();
    assert_eq!(ended, (0..300).collect::<Vec<_>>());
    assert_eq!(script.leaked_bytes(), 0);
}

#[test]
fn a_reload_that_makes_cycles_possible_collects_the_objects_from_before() {
    let engine = Engine::new();
    let mut script =
        start(&engine, "class Node { string name; } auto node = new Node(); weak_ptr<Node> watched = node;");
    let text =
        "class Node { string name; shared_ptr<Node> next; } auto node = new Node(); weak_ptr<Node> watched = node;
        bool is_collected() { node.next = node; node = null; collect_cycles(); return watched.expired(); }";
    script.reload(&engine.compile("game.ab", text).unwrap()).unwrap();
    assert!(script.function::<(), bool>("is_collected").unwrap().call(&mut script, ()).unwrap());
}

#[test]
fn nothing_outlives_its_script() {
    struct Token(#[expect(dead_code, reason = "only its count matters")] Arc<()>);
    let (count, mut engine) = (Arc::new(()), Engine::new());
    let source = Arc::downgrade(&count);
    engine.object::<Token>("Token");
    engine.function("token", move || Object::new(Token(source.upgrade().unwrap())));
    let text = "class Node { shared_ptr<Node> next; array<Token> tokens; }
        shared_ptr<Node> ring() { auto node = new Node(null, [token()]); node.next = node; return node; }
        auto kept = ring();
        ring();";
    let mut script = start(&engine, text);
    assert_eq!(Arc::strong_count(&count), 3);
    script.run().unwrap();
    assert_eq!(Arc::strong_count(&count), 3);
    script.collect_cycles().unwrap();
    assert_eq!(Arc::strong_count(&count), 2);
    drop(script);
    assert_eq!(Arc::strong_count(&count), 1);
}

#[test]
fn only_a_program_whose_types_can_form_a_cycle_pays_for_the_collector() {
    let tracks = |text: &str| Engine::new().compile("a.ab", text).unwrap().dump_ir().contains("Track");
    assert!(!tracks(
        "class Leaf { weak_ptr<Tree> up; } class Tree { array<Tree> rest; shared_ptr<Leaf> leaf; } auto tree = new Tree();"
    ));
    assert!(!tracks("int n = 0; function<int()> make() { int count = 0; return () => count++; } auto next = make();"));
    assert!(tracks("class Node { shared_ptr<Node> next; } auto node = new Node();"));
}
