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
