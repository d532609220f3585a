use abreast::{Description, Limits, Script, field};

use crate::snapshots::WORLD;
use crate::{TIERS, call, engine, start};

#[track_caller]
pub fn reload(script: &mut Script, text: &str) -> Vec<String> {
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
    for (text, lost) in
        [(&*edited, &[][..]), (WORLD, &["field 'Node::name' is gone", "global 'extras' is gone"])].repeat(4)
    {
        assert_eq!(call(&mut reloaded, "step"), call(&mut plain, "step"));
        assert_eq!(reload(&mut reloaded, text), lost);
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
        "field 'Unit::old' is gone, and the new field 'shield' does not get its value",
        "field 'Unit::x' starts afresh: it was float and is now string",
        "global 'counts' is gone",
        "global 'fine' is gone",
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

/// What `show` gives after a reload that loses nothing.
#[track_caller]
pub fn shown_after(before: &str, after: &str) -> String {
    let mut script = start(&engine(), before);
    assert_eq!(reload(&mut script, after), [""; 0], "{after}");
    call(&mut script, "show")
}

#[test]
fn a_kept_coroutine_finds_its_constants_when_an_initializer_resumes_it() {
    let base = "const array<int> T = [5]; coroutine int ids() { while (true) { yield T[0]; } } coroutine<int> k;";
    let before = format!("{base} k = ids(); class P {{ }} P p;");
    let after = "class P { int id = k.next() ? k.value() : 0; } P p; string show() { return `${p.id}`; }";
    assert_eq!(shown_after(&before, &format!("{base} {after}")), "5");

    let early = "coroutine<int> k; bool is_on = k.next(); const array<int> T = [5];
        coroutine int ids() { while (true) { yield T[0]; } }";
    let error = start(&engine(), &before).reload(&engine().compile("test.ab", early).unwrap()).unwrap_err();
    assert!(error.message().starts_with("global 'T' is used before its declaration has run"), "{error}");
}

#[test]
fn a_reference_at_the_top_level_is_not_bound_again() {
    let text = "class P { int hp; } array<P> ps; P& spawn() { ps.push(P()); return ps[ps.size() - 1]; }
        auto& hero = spawn(); const array<int> HP = [9]; auto& hp = hero.hp; hp = HP[0];
        string show() { return `${ps} ${HP}`; }";
    assert_eq!(shown_after(text, &text.replace("[9]", "[8]")), "[P{hp: 9}] [8]");

    let program = engine().compile("test.ab", "auto xs = [1]; auto& x = xs[0]; const int TWICE = x * 2;").unwrap();
    let error = program.start(Limits::new()).unwrap().reload(&program).unwrap_err();
    assert_eq!(
        error.message(),
        "a reload cannot give 'TWICE' its value, since it does not bind the reference 'x' again"
    );
}

#[test]
fn a_pattern_after_a_reference_is_worked_out_again() {
    let text = "auto xs = [1]; auto& x = xs[0]; const auto [LOW, HIGH] = (`a`, 5); auto [n] = (x, 0);";
    let text = &(text.replace("[n]", "[n, _]") + "x++; string show() { return `${LOW} ${HIGH} ${n} ${xs}`; }");
    assert_eq!(shown_after(text, &text.replace('5', "6")), "a 6 1 [2]");
    let added = text.replace("x++;", "x++; auto [p, q] = (HIGH + 1, xs);").replace("${n}", "${p} ${q}");
    assert_eq!(shown_after(text, &added), "a 5 6 [2] [2]");

    let uses_it = engine().compile("test.ab", &text.replace("[n, _]", "[n, m]")).unwrap();
    assert_eq!(
        start(&engine(), text).reload(&uses_it).unwrap_err().message(),
        "a reload cannot give 'm' its value, since it does not bind the reference 'x' again"
    );
}

#[test]
fn a_reference_may_be_the_first_statement_and_a_class_the_last() {
    // Just before the reference, the top level initializes the static fields of the library's class.
    let text = "auto& x = Last::count; x += 4; auto digits = monoid::Integer();
        string show() { return `${Last::count}`; } class Last { static int count = 1; }";
    assert_eq!(shown_after(text, text), "5");
}

#[test]
fn a_lambda_is_told_from_others_of_its_text() {
    let text = "function<int(int)> f = x => x * 2; string show() { return `${f(4)}`; }";
    assert_eq!(shown_after(text, &format!("auto ys = [1].map(x => x * 2); {text}")), "8");

    let text = "function<string()> of<T>(T v) { return [v]() { return `${v}`; }; }
        function<string()> a = of(1); function<string()> b = of(true); string show() { return a() + b(); }";
    assert_eq!(shown_after(text, &format!("function<string()> c = of(2.5); {text}")), "1true");

    let text = "function<string()> of<T>() { return () => `${T()}`; }
        auto a = of<int>(); auto b = of<bool>(); string show() { return a() + b(); }";
    assert_eq!(shown_after(text, &format!("auto c = of<float>(); {text}")), "0false");

    let level = |n: &i32| format!("if (level == {n}) {{ const int k = {n}0; return x => x * k; }}");
    let text = |levels: &[i32]| {
        format!(
            "function<int(int)> pick(int level) {{ {} return null; }}
            auto f = pick(2); auto g = pick(3); string show() {{ return `${{f(1)}} ${{g(1)}}`; }}",
            levels.iter().map(level).collect::<String>()
        )
    };
    assert_eq!(shown_after(&text(&[2, 3]), &text(&[1, 2, 3])), "20 30");
    assert_eq!(shown_after(&text(&[2, 3]), &text(&[3, 2])), "20 30");
    let mut script = start(&engine(), &text(&[2, 3]));
    assert_eq!(reload(&mut script, &text(&[3, 4])).len(), 1);
    assert_eq!(script.get::<abreast::Callback<i64, i64>>("g").unwrap().call(&mut script, 1).unwrap(), 30);
}

#[test]
fn a_coroutine_outlasts_edits_to_the_rest_of_its_program() {
    let text = "random rng; class N { int n; } auto h = new N(); int gold = 0; int reward() { return 10; }
        coroutine int waves() { while (true) { gold++; rng.next_bool(); yield reward() + gold + h.n++; } }
        auto k = waves(); k.next(); string show() { k.next(); return `${k.value()}`; }";
    for edited in [
        text.replace("return 10;", "h.n += 0; return 10;"),
        format!("{text} void f(array<int> xs) {{ parallel_for (auto& x : xs) {{ x++; }} }}"),
    ] {
        assert_eq!(shown_after(text, &edited), "13");
    }
}

#[test]
fn a_new_field_comes_after_those_that_it_reads() {
    let text = |unit, squad, rules| {
        format!(
            "class U {{ {unit} }} class Squad {{ array<U> us; {squad} }} class Rules {{ {rules} }}
            Squad s = Squad([U(), U()]); Rules rules; string show() {{ return `${{s}}`; }}"
        )
    };
    let after = text("int hp = rules.hp;", "int total = us[0].hp + us[1].hp;", "int hp = 10;")
        .replace("Squad([U(), U()])", "Squad()");
    assert_eq!(shown_after(&text("", "", ""), &after), "Squad{us: [U{hp: 10}, U{hp: 10}], total: 20}");
    let waiting = format!("const array<int> HP = [10]; {}", after.replace("hp = 10", "hp = HP[0]"));
    assert_eq!(shown_after(&text("", "", ""), &waiting), "Squad{us: [U{hp: 10}, U{hp: 10}], total: 20}");
}

#[test]
fn a_generic_class_initializes_a_new_field_that_its_constructors_set() {
    let after = "class Box<T> { int cap = 5; Box() : cap(6) { } } Box<int> a; string show() { return `${a.cap}`; }";
    assert_eq!(shown_after("class Box<T> { } Box<int> a;", after), "5");
    start(&engine(), "class Box<T> { T v = 0; Box(T x) : v(x) { } } auto a = Box<string>(`fine`);");
}

#[test]
fn copies_that_gain_a_destructor_each_run_it() {
    let after = "int deaths; class P { int x; ~P() { deaths++; } } array<P> ps; array<P> qs;
        string show() { ps.clear(); qs.clear(); return `${deaths}`; }";
    assert_eq!(shown_after("class P { int x; } array<P> ps(2); array<P> qs = ps;", after), "4");
}

#[test]
fn a_var_loses_an_object_that_no_code_puts_in_one() {
    let mut script = start(&engine(), "class P { } var v = P(); var w = [1];");
    let losses = reload(&mut script, "class P { } var v; var w; array<int> xs; string show() { return `${v} ${w}`; }");
    assert_eq!(losses, ["a var that held a P is now null, since no code puts one in a var"]);
    assert_eq!(call(&mut script, "show"), "null [1]");
}

#[test]
fn a_new_host_object_that_nothing_initializes_is_reported() {
    let engine = crate::objects::engine().0;
    for class in ["class A { Meter m; A() : m(3) { } }", "class A : Meter { A() : super(3) { } }"] {
        let program = engine.compile("test.ab", &format!("{class} A a;")).unwrap();
        let losses = start(&engine, "class A { } A a;").reload(&program).unwrap();
        assert!(matches!(&losses[..], [loss] if loss.to_string().contains("gained a host's object")), "{losses:?}");
    }
}

#[test]
fn hidden_fields_are_kept_only_for_the_same_rust_type() {
    #[derive(Clone, Copy, Default)]
    struct Open {
        id: i64,
        _hidden: u64,
    }
    #[derive(Clone, Copy, Default)]
    struct Guarded {
        id: i64,
        _hidden: Option<&'static u8>,
    }
    let text = "Token token; token.id = 7; string show() { return `${token.id}`; }";
    let [mut before, mut after] = [engine(), engine()];
    before.describe(&Description::<Open>::new("Token").field(field!(Open, id)));
    after.describe(&Description::<Guarded>::new("Token").field(field!(Guarded, id)));
    let mut script = start(&before, text);
    assert_eq!(script.reload(&before.compile("test.ab", text).unwrap()).unwrap(), []);
    assert_eq!(call(&mut script, "show"), "7");
    let losses = script.reload(&after.compile("test.ab", text).unwrap()).unwrap();
    assert_eq!(losses[0].to_string(), "the fields of the host's Token that scripts cannot see have their defaults");
    assert_eq!(call(&mut script, "show"), "7");
}

#[test]
fn a_new_statement_is_reported_and_an_old_one_is_not() {
    let text = "array<function<int()>> all; all.push(() => 1);\nstring show() { return `${all.size()} ${all[0]()}`; }";
    let mut script = start(&engine(), text);
    let edited = format!("{}\nall.insert(1, () => 5);", text.replace("=> 1", "=> /* more */ 2"));
    assert_eq!(reload(&mut script, &edited), ["the new top-level statement at test.ab:3:1 did not run"]);
    assert_eq!(call(&mut script, "show"), "1 2");
}

#[test]
fn a_constant_that_loses_state_is_reported() {
    let mut script = start(&engine(), "class P { int n; } const auto p = new P(); int level = 3; const int GONE = 1;");
    let losses = reload(&mut script, "class P { int n; } const auto p = new P(); const array<int> level = [3];");
    assert_eq!(
        losses,
        ["global 'level' starts afresh: it is now a constant", "global 'p' is a constant, so it has a new object"]
    );
}

#[test]
fn on_reload_runs_last_and_can_fail_the_reload() {
    let text = |more| {
        format!(
            "array<string> log; {more} namespace ui {{ void on_reload() {{ log.push(`ui`); }} }}
            string show() {{ return `${{log}}`; }}"
        )
    };
    let mut script = start(&engine(), &text(""));
    assert_eq!(reload(&mut script, &text("string fresh = `new`; void on_reload() { log.push(fresh); }")), [""; 0]);
    assert_eq!(call(&mut script, "show"), r#"["new", "ui"]"#);
    for (hook, message) in [
        ("void on_reload() { log.clear(); throw `no`; }", "no"),
        ("void on_reload(int times) { }", "'on_reload' must be declared as void on_reload()"),
    ] {
        assert_eq!(script.reload(&engine().compile("test.ab", &text(hook)).unwrap()).unwrap_err().message(), message);
        assert_eq!(call(&mut script, "show"), r#"["new", "ui"]"#);
    }
}

#[test]
fn a_half_written_file_never_becomes_the_program() {
    use std::io::Write;
    let (folder, engine) = (tempfile::tempdir().unwrap(), engine());
    let (path, head, tail) = (folder.path().join("game.ab"), "int gold = 1; ", "int wood = 2; wood = 7;");
    std::fs::write(&path, [head, tail].concat()).unwrap();
    let mut script = engine.compile_file(&path).unwrap().start(Limits::new()).unwrap();

    // The reader waits until the file has been left alone. On a busy machine, the writer may be slower even than that.
    let is_waited_for = |_| {
        let mut file = std::fs::File::create(&path).unwrap();
        file.write_all(head.as_bytes()).unwrap();
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| engine.compile_file(&path).unwrap());
            std::thread::sleep(std::time::Duration::from_millis(30));
            file.write_all(tail.as_bytes()).unwrap();
            reader.join().unwrap().names().contains("wood")
        })
    };
    assert!((0..20).any(is_waited_for));

    std::fs::write(&path, "").unwrap();
    let error = script.reload(&engine.compile_file(&path).unwrap()).unwrap_err();
    assert!(error.message().ends_with("game.ab' has become empty, so it may be half written"), "{error}");
    assert_eq!(script.get::<i64>("wood").unwrap(), 7);
}
