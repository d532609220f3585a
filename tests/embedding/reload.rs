use abreast::{Limits, Script};

use crate::snapshots::WORLD;
use crate::{TIERS, call, engine, start};

#[track_caller]
fn reload(script: &mut Script, text: &str) -> Vec<String> {
    script.reload(&engine().compile("test.ab", text).unwrap()).unwrap().iter().map(ToString::to_string).collect()
}

#[test]
fn an_unchanged_program_loses_nothing_and_takes_no_more_memory() {
    for tier in TIERS {
        let program = engine().tier(tier).compile("test.ab", WORLD).unwrap();
        let [mut reloaded, mut plain] = [(); 2].map(|()| program.start(Limits::new()).unwrap());
        for _ in 0..12 {
            assert_eq!(reloaded.reload(&program).unwrap(), []);
            assert_eq!(call(&mut reloaded, "step"), call(&mut plain, "step"));
        }
        reloaded.reload(&program).unwrap();
        let bytes = reloaded.live_bytes();
        (0..1000).for_each(|_| drop(reloaded.reload(&program).unwrap()));
        assert_eq!(reloaded.live_bytes(), bytes);
    }
}

#[test]
fn state_outlasts_new_types_globals_and_fields_around_it() {
    let edited = WORLD
        .replace("enum Mood { calm,", "class Extra { string s; } array<Extra> extras(2); enum Mood { bored, calm,");
    let edited = edited.replace("class Node { int hits;", "class Node { string name = `n`; int hits;");
    let [mut reloaded, mut plain] = [(); 2].map(|()| start(&engine(), WORLD));
    for text in [&edited, WORLD].repeat(4) {
        assert_eq!(call(&mut reloaded, "step"), call(&mut plain, "step"));
        assert_eq!(reload(&mut reloaded, text), [""; 0]);
    }
}

#[test]
fn values_are_kept_by_name_and_type() {
    let mut script = start(
        &engine(),
        "enum Kind { a, b, c } class Unit { int hp = 9; float x; Kind kind; int old; }
        const int RATE = 1; array<Unit> units = [Unit(1, 2, Kind::b, 3), Unit(4, 5, Kind::c, 6)];
        map<Kind, int> counts = {Kind::a: 1}; map<Kind, int> fine; int runs = 0; runs++; int level = 2;
        string show() { return \"old\"; }",
    );
    let show = script.function::<(), String>("show").unwrap();
    let losses = reload(
        &mut script,
        "enum Kind { c, a } class Tag { string text = \"t\"; } class Unit { Kind kind; string x = \"?\"; int hp; Tag tag; int shield = hp * RATE + bonus; }
        const int RATE = 10; array<Unit> units; int runs = 0; runs++; string level = \"top\"; int bonus = runs + 100;
        string show() { return `${units} ${runs} ${level}`; }",
    );
    let units = r#"[Unit{kind: c, x: "?", hp: 1, tag: Tag{text: "t"}, shield: 111}, Unit{kind: c, x: "?", hp: 4, tag: Tag{text: "t"}, shield: 141}]"#;
    assert_eq!(show.call(&mut script, ()).unwrap(), format!("{units} 1 top"));
    let expected = [
        "a member of the enum Kind is gone, so its values are now the first",
        "field 'Unit::x' starts afresh: it was float and is now string",
        "global 'level' starts afresh: it was int and is now string",
    ];
    assert_eq!(losses, expected);
}

#[test]
fn keys_follow_their_enum_and_a_class_may_gain_a_derived_one() {
    let show = "string show() { return `${counts[Kind::b]} ${all} ${any}`; }";
    let mut script = start(
        &engine(),
        &format!(
            "enum Kind {{ a, b }} class S {{ int k; }} auto counts = {{Kind::a: 1, Kind::b: 2}}; auto all = [S(3)]; var any = S(4); {show}"
        ),
    );
    for classes in ["class S { int k; } class T : S { }", "class S { int k; }"] {
        let text =
            format!("enum Kind {{ z, b, a }} {classes} map<Kind, int> counts; array<S> all; var any = S(); {show}");
        assert_eq!(reload(&mut script, &text), [""; 0]);
        assert_eq!(call(&mut script, "show"), "2 [S{k: 3}] S{k: 4}");
    }
}

#[test]
fn code_that_is_held_follows_its_callees_but_not_its_own_changes() {
    let text = |rule, step, bonus| {
        format!(
            "int rule(int x) {{ return x * {rule}; }}
            coroutine int count() {{ for (int i = 1; ; i += {step}) {{ yield rule(i); }} }}
            auto counting = count(); function<int(int)> named = rule; function<int(int)> lambda = x => rule(x) + {bonus};
            string show() {{ return `${{counting && counting.next() ? counting.value() : 0}} ${{named(1)}} ${{lambda ? lambda(1) : 0}}`; }}"
        )
    };
    let mut script = start(&engine(), &text(1, 1, 1));
    assert_eq!(call(&mut script, "show"), "1 1 2");
    assert_eq!(reload(&mut script, &text(10, 1, 1)), [""; 0]);
    assert_eq!(call(&mut script, "show"), "20 10 11");
    let losses = reload(&mut script, &text(10, 2, 2));
    assert!(
        losses.len() == 2 && losses[0].contains("coroutine 'count'") && losses[1].contains("test.ab:3:"),
        "{losses:?}"
    );
    assert_eq!(call(&mut script, "show"), "0 10 0");
}

#[test]
fn a_failing_initializer_changes_nothing() {
    let mut script = start(&engine(), WORLD);
    call(&mut script, "step");
    let hash = script.hash().unwrap();
    for edited in [
        format!("{WORLD} int spoil() {{ step(); throw 1; }} int fresh = spoil();"),
        WORLD.replace("int hits;", "int hits; int bad = 1 / (hits - 1);"),
    ] {
        assert!(script.reload(&engine().compile("test.ab", &edited).unwrap()).is_err());
        assert_eq!(script.hash().unwrap(), hash);
    }
}

#[test]
fn new_fields_and_new_globals_may_use_each_other() {
    let mut script = start(&engine(), "class P { int x; } array<P> ps(2); int ids;");
    let text = "class P { int x; int id = first + ids++; } array<P> ps(2); int ids; array<P> copy = ps;
        string word = `${5}0`; int first = word.to_int(); string show() { return `${copy}`; }";
    assert_eq!(reload(&mut script, text), [""; 0]);
    assert_eq!(call(&mut script, "show"), "[P{x: 0, id: 50}, P{x: 0, id: 51}]");
}

#[test]
fn an_initializer_may_not_write_what_is_gaining_fields() {
    let mut script = start(&engine(), "class P { int x; } array<P> ps(2);");
    for write in ["ps[0].x++;", "kept = ps; ps[0].x++;", "ps.pop();"] {
        let text =
            format!("class P {{ int x; int hp = f(); }} array<P> ps; array<P> kept; int f() {{ {write} return 1; }}");
        let error = script.reload(&engine().compile("test.ab", &text).unwrap()).unwrap_err();
        assert!(error.to_string().contains("while that is being given its new fields"), "{error}");
    }
}

#[test]
fn only_the_globals_that_a_new_field_needs_come_before_it() {
    let mut script = start(&engine(), "class P { int x; } P p;");
    let text = "class P { int x; int b = 5; int c = late; int d = c + 1; } P p; P proto = p; int late = p.b * 2;
        class Other { P q = proto; ~Other() { proto.x++; } } string show() { return `${proto}`; }";
    assert_eq!(reload(&mut script, text), [""; 0]);
    assert_eq!(call(&mut script, "show"), "P{x: 0, b: 5, c: 10, d: 11}");
}

#[test]
fn a_coroutine_whose_local_gains_a_field_is_left_behind() {
    let text = |field| {
        format!(
            "class P {{ {field} }} void touch(P& p) {{ }} coroutine int co() {{ P p; yield 1; touch(p); }}
            auto k = co(); k.next(); string finish() {{ return `${{k && k.next()}}`; }}"
        )
    };
    let mut script = start(&engine(), &text("string a;"));
    let losses = reload(&mut script, &text("string b = finish();"));
    assert!(losses.len() == 1 && losses[0].contains("coroutine 'co'"), "{losses:?}");
    assert_eq!(call(&mut script, "finish"), "false");
}

#[test]
fn lambdas_with_one_text_stay_in_their_namespaces() {
    let space = |name, k| format!("namespace {name} {{ int k = {k}; function<int()> f = () => k; }}");
    let (a, b, show) = (space("a", 1), space("b", 2), "string show() { return `${a::f()} ${b::f()}`; }");
    let mut script = start(&engine(), &format!("{a} {b} {show}"));
    assert_eq!(reload(&mut script, &format!("{b} {a} {show}")), [""; 0]);
    assert_eq!(call(&mut script, "show"), "1 2");
}

#[test]
fn what_can_no_longer_be_used_is_reported() {
    let rest = "int foo(int x) { return x; } string show() { return `${g == null} ${m}`; }";
    let mut script = start(
        &engine(),
        &format!("enum E {{ a, b }} auto m = {{E::a: 1, E::b: 2}}; function<int(int)> g = foo; {rest}"),
    );
    let text = format!("enum E {{ a = 0, b = 0 }} map<E, int> m; function<int(int)> g; auto named = foo; {rest}");
    assert_eq!(reload(&mut script, &text).len(), 2);
    assert_eq!(call(&mut script, "show"), "true {}");
}

#[test]
fn a_map_loses_only_the_entries_of_a_removed_member() {
    let rest = "map<S, string> m; string show() { return `${m} ${m[S::c]}`; }";
    let mut script =
        start(&engine(), &format!("enum S {{ a, b, c }} {rest} m = {{S::a: `1`, S::b: `${{2}}`, S::c: `3`}};"));
    let losses = reload(&mut script, &format!("enum S {{ a, c }} {rest}"));
    assert_eq!(losses, ["a member of the enum S is gone, and so are its map entries"]);
    assert_eq!(call(&mut script, "show"), r#"{a: "1", c: "3"} 3"#);
}
