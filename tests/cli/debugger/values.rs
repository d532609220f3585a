//! What the debugger shows of values, and that it never looks at one that is gone.

use serde_json::json;

use super::client::Client;

const WORLD: &str = "enum Mood { calm, angry }
class Unit {
    string name; float32 speed; Mood mood; shared_ptr<Unit> friend;
    string to_string() const { print(\"ran\"); return name; }
    void hit(int damage) {
        speed -= damage;
    }
}
namespace rules { const int LIMIT = 3; }
auto ann = new Unit(\"Ann\", 0.1, Mood::angry, null);
ann.friend = ann;
map<string, var> notes = {\"a\": [1, 2], \"b\": 'x'};
auto big = range(100000);
ann.hit(2);
";

#[test]
fn expressions_look_at_values_and_run_no_code() {
    let mut client = Client::launch(WORLD, &[(6, "mood == Mood::angry && speed == 0.1")]);
    assert_eq!(client.stop(), 6);
    let cases = [
        ("this.friend.friend.name[0]", "'A'"),
        ("friend == ann && !(ann == null)", "true"),
        ("notes", "{\"a\": [1, 2], \"b\": 'x'}"),
        ("notes[\"a\"][1] * damage + rules::LIMIT - LIMIT / 2.0", "5.5"),
        ("big.size() > 5 && notes.contains(\"b\") ? big[99999] : 0", "99999"),
        ("big[-1]", "! this array<int> has no element [-1]"),
        ("1 / 0", "! Division by zero"),
        ("ann.age", "! shared_ptr<Unit> has no field 'age'"),
    ];
    for (expression, value) in cases {
        assert_eq!(client.evaluate(expression), value, "{expression}");
    }
    assert!(client.evaluate("damage = 1").starts_with("! the debugger can work out only"));
    assert!(client.evaluate("ann").starts_with("Unit{name: \"Ann\", speed: 0.1, mood: angry, friend: Unit{name"));

    let big = client.ask("evaluate", json!({ "expression": "big" }));
    let page =
        client.ask("variables", json!({ "variablesReference": big["variablesReference"], "start": 500, "count": 1 }));
    assert_eq!((&big["indexedVariables"], &page["variables"][0]["name"]), (&json!(100000), &json!("[500]")));
    let notes = client.ask("evaluate", json!({ "expression": "notes" }));
    assert_eq!(client.parts(&notes), "[\"a\"] = [1, 2]; [\"b\"] = 'x'");
    assert_eq!((client.go("continue").exit_status(), client.printed.as_str()), (0, ""));
}

#[test]
fn a_reference_is_shown_until_its_place_may_go() {
    let text = "void f() {\n array<string> xs = [\"a\"];\n auto& first = xs[0];\n const auto& old = xs[0];\n first += \"b\";\n xs.clear();\n print(xs);\n}\nf();";
    let mut client = Client::launch(text, &[(5, ""), (7, "")]);
    assert_eq!((client.stop(), client.locals(0).as_str()), (5, "xs = [\"a\"]; first = \"a\"; old = \"a\""));
    assert_eq!(
        (client.go("continue").stop(), client.locals(0).as_str()),
        (7, "xs = []; first = <past its last use>; old = \"a\"")
    );
}

#[test]
fn coroutines_lambdas_and_destructors_show_their_own_variables() {
    let text = "class Loud { int id; ~Loud() {\n print(id); } }
        coroutine int count(string label) {\n int n = 1;\n yield n;\n yield n + 1;\n}
        auto counter() { int calls = 4; return (int by) =>\n calls += by; }
        void f() { string early = \"here\"; Loud loud(7); string late = \"gone\"; }
        for (int n : count(\"c\")) { counter()(n); }\nf();";
    let mut client = Client::launch(text, &[(6, ""), (9, "by == 2"), (2, "")]);
    assert_eq!((client.stop(), client.locals(0).as_str()), (6, "label = \"c\"; n = 1"));
    assert_eq!((client.go("continue").stop(), client.locals(0).as_str()), (9, "by = 2; calls = 4"));
    client.go("continue").stop();
    assert_eq!([client.locals(0), client.locals(1)], ["this = Loud{id: 7}", "early = \"here\""]);
}

#[test]
fn patterns_show_the_parts_that_they_bind() {
    let text = "enum Event { tick, hit(int id, float damage) }\nvoid f(Event e, optional<Event> next) {
        auto pair = (1, \"a\"); auto [number, _] = pair;
        switch (e) { case Event::tick: return; case Event::hit(id, damage):\n print(id); }\n}\nf(Event::hit(7, 2.5), null);";
    let mut client = Client::launch(text, &[(5, "e != Event::tick && (next?.id ?? pair[0]) == 1")]);
    assert_eq!(client.stop(), 5);
    assert_eq!(client.locals(0), "e = hit(7, 2.5); next = null; pair = (1, \"a\"); number = 1; id = 7; damage = 2.5");
}

#[test]
fn an_expression_means_what_it_would_in_the_script() {
    let text = "namespace a { int n = 1; }
        namespace b { int n = 2; void f(float32 single, float full) {\n print(n, single, full); } }\nb::f(0.1, 0.1);";
    let mut client = Client::launch(text, &[(3, "")]);
    assert_eq!(client.stop(), 3);
    assert_eq!(["n", "single == full", "single == 0.1"].map(|text| client.evaluate(text)), ["2", "false", "true"]);
}
