//! Lambdas and suspended coroutines whose own code is edited.

use abreast::{Callback, Coroutine, Limits, Script};

use crate::reload::{reload, shown_after};
use crate::{TIERS, call, engine, start};

#[test]
fn a_held_lambda_takes_its_new_body() {
    let text = |hit: &str, heal: &str| {
        format!(
            "map<string, function<int(int)>> on;
            void setup() {{ int calls = 0; int bonus = 100; {hit} {heal} }} setup();
            string show() {{ return `${{on[`hit`](1)}} ${{on[`heal`](1)}}`; }}"
        )
    };
    let (hit, heal) =
        ("on[`hit`] = [&](int x) { return x + ++calls; };", "on[`heal`] = [=](int x) { return x + bonus; };");
    for (new_hit, new_heal, shown) in [
        (hit.replace("{ return", "{ // a comment\n return"), heal.into(), "3 101"),
        (hit.replace("x +", "10 * x +"), heal.replace("x +", "-"), "12 -100"),
        (heal.into(), hit.replace("x +", "10 * x +"), "12 101"),
        (format!("on[`new`] = x => x; {}", hit.replace("x +", "5 +")), heal.into(), "7 101"),
        (hit.replace("[&]", "[=]").replace("++", ""), heal.replace("[=]", "[&]").replace("bonus", "++bonus"), "2 102"),
    ] {
        let mut script = start(&engine(), &text(hit, heal));
        assert_eq!(call(&mut script, "show"), "2 101");
        assert_eq!(reload(&mut script, &text(&new_hit, &new_heal)), [""; 0], "{new_hit} {new_heal}");
        assert_eq!(call(&mut script, "show"), shown, "{new_hit} {new_heal}");
    }
}

#[test]
fn a_lambda_follows_its_statement_to_another_function() {
    let text = |name| format!("function<int()> f; void {name}() {{ int k = 4; f = [k]() {{ return k; }}; }}");
    let show = "string show() { return `${f()}`; }";
    assert_eq!(shown_after(&format!("{} setup();", text("setup")), &format!("{} {show}", text("prepare"))), "4");
}

#[test]
fn what_the_host_holds_takes_its_new_code_too() {
    let text = |k| {
        format!(
            "function<int(int)> rule() {{ return x => x * {k}; }} coroutine int count() {{ for (int i = 0; ; i++) {{ yield i * {k}; }} }}"
        )
    };
    let mut script = start(&engine(), &text(1));
    let rule = script.function::<(), Callback<i64, i64>>("rule").unwrap().call(&mut script, ()).unwrap();
    let count = script.function::<(), Coroutine<i64>>("count").unwrap().call(&mut script, ()).unwrap();
    count.resume(&mut script).unwrap();
    assert_eq!(reload(&mut script, &text(10)), [""; 0]);
    assert_eq!((rule.call(&mut script, 3).unwrap(), count.resume(&mut script).unwrap()), (30, Some(10)));
}

#[test]
fn using_what_a_reload_has_cleared_says_so() {
    let text = |body| {
        format!(
            "function<int()> f; function<void()> unset; void setup() {{ int a = 1; int b = 2;\nf = [=]() {{ return {body}; }}; }} setup();
            string show() {{ return `${{f()}}`; }} string other() {{ unset(); return ``; }}"
        )
    };
    let loss = "the lambda that was at test.ab:2:5 is now null, since it is gone, or needs what it has not captured";
    for tier in TIERS {
        let mut script = start(engine().tier(tier), &text("a"));
        let losses = script.reload(&engine().tier(tier).compile("test.ab", &text("a + b")).unwrap()).unwrap();
        assert_eq!(losses.iter().map(ToString::to_string).collect::<Vec<_>>(), [loss]);
        let bytes = script.save().unwrap();
        script.load(&bytes).unwrap();
        let mut error =
            |name| script.function::<(), String>(name).unwrap().call(&mut script, ()).unwrap_err().message().to_owned();
        assert_eq!(error("show"), format!("cannot use null: it is not set, or a reload has cleared it ({loss})"));
        assert_eq!(error("other"), "cannot use null: the handle, function or coroutine is not set");
    }
}

#[test]
fn a_variable_that_holds_its_own_lambda_is_not_copied_into_that() {
    let text =
        |mode| format!("var g; void setup() {{ var v; v = [{mode}]() {{ return v == null; }}; g = v; }} setup();");
    let mut script = start(&engine(), &text("&"));
    assert_eq!(reload(&mut script, &text("=")).len(), 1);
    script.hash().unwrap();
}

const STORY: &str = "
class Foe { int hp = 5; }
void note(int beat) { }
coroutine string story(string who, int waves) {
    int total = 0;
    Foe foe;
    who += `!`;
    for (const auto& [name, count] : {`bat`: 2, `rat`: 3}) {
        for (int i = 0; i < count; i++) {
            total += waves;
            note(1);
            yield `${who} ${name}${i} ${total}`;
        }
        note(2);
        yield `rest ${foe.hp}`;
    }
}
auto told = story(`ann`, 10);
string show() { told.next(); return told.value(); }
";

fn told_twice() -> Script {
    let mut script = start(&engine(), STORY);
    assert_eq!([call(&mut script, "show"), call(&mut script, "show")], ["ann! bat0 10", "ann! bat1 20"]);
    script
}

#[test]
fn a_coroutine_goes_on_from_its_yield_in_the_new_code() {
    for (from, to, next) in [
        ("int hp = 5;", "string name = `x`; int hp = 5; int rage = hp * 2;", ["rest 5", "ann! rat0 30"]),
        ("total += waves;", "total += 2 * waves;", ["rest 5", "ann! rat0 40"]),
        ("${name}${i} ${total}", "${total}", ["rest 5", "ann! 30"]),
        ("note(2);", "yield `extra`; note(2);", ["extra", "rest 5"]),
        ("int total = 0;", "yield `intro`; int total = 0;", ["rest 5", "ann! rat0 30"]),
        ("note(1);", "yield `before`; note(1);", ["rest 5", "before"]),
        ("i < count", "i <= count", ["ann! bat2 30", "rest 5"]),
        ("const auto& [", "auto [", ["rest 5", "ann! rat0 30"]),
        ("Foe foe;", "Foe foe; auto unused = range(waves); note(unused.size());", ["rest 5", "ann! rat0 30"]),
        ("Foe foe;", "Foe foe; int before = total; note(before);", ["rest 5", "ann! rat0 30"]),
    ] {
        let mut script = told_twice();
        assert_eq!(reload(&mut script, &STORY.replace(from, to)), [""; 0], "{to}");
        assert_eq!([call(&mut script, "show"), call(&mut script, "show")], next, "{to}");
    }
    let mut script = told_twice();
    let with_local = STORY.replace("Foe foe;", "Foe foe; string mark = `+`; int rests = 7;");
    assert_eq!(reload(&mut script, &with_local.replace("`rest ", "`rest ${mark}${++rests} ")), [""; 0]);
    assert_eq!(call(&mut script, "show"), "rest +8 5");
    let losses =
        ["the local 'mark' of a coroutine 'story' is gone", "the local 'rests' of a coroutine 'story' is gone"];
    assert_eq!(reload(&mut script, STORY), losses);
}

#[test]
fn a_coroutine_that_cannot_go_on_starts_again_from_its_arguments() {
    for (from, to, why, first) in [
        ("yield `${who} ${name}${i} ${total}`;", "", "that yield is gone", "rest 5"),
        ("int total = 0;", "float total = 0;", "its local 'total' has another type", "ann! bat0 10.0"),
        (
            "total += waves;",
            "int more = waves + 1; total += more; while (more < 0) { more++; } auto f = () => more;",
            "its new local 'more' has no value",
            "ann! bat0 11",
        ),
        (
            "for (int i = 0; i < count; i++)",
            "for (int i : [0, 1])",
            "the loops around that yield have changed",
            "ann! bat0 10",
        ),
    ] {
        let mut script = told_twice();
        let loss = format!("a coroutine 'story' that was waiting at test.ab:12:13 starts again, since {why}");
        assert_eq!(reload(&mut script, &STORY.replace(from, to)), [loss]);
        assert_eq!(call(&mut script, "show"), first);
    }
    let mut script = told_twice();
    let with_parameter = STORY.replace("int waves)", "int waves, int more = 0)");
    assert_eq!(
        reload(&mut script, &with_parameter),
        ["a coroutine 'story' is now null, since it has no argument for 'more'"]
    );
}

#[test]
fn a_lambda_in_a_coroutine_still_shares_its_variable() {
    let text = |step| {
        format!(
            "class Clock {{ coroutine int run() {{ int n = 0; auto bump = () => n += {step}; while (true) {{ bump(); yield n; }} }} }}
            auto clock = new Clock(); auto c = clock.run(); c.next(); string show() {{ c.next(); return `${{c.value()}}`; }}"
        )
    };
    assert_eq!(shown_after(&text(1), &text(10)), "11");
}

#[test]
fn an_initializer_cannot_resume_a_coroutine_whose_local_it_is_for() {
    let text = |field| {
        format!(
            "class P {{ {field} }} coroutine int co() {{ P p; yield 1; yield 2; }}
            auto k = co(); k.next(); string finish() {{ return `${{k.next()}}`; }}"
        )
    };
    let mut script = start(&engine(), &text(""));
    let error = script.reload(&engine().compile("test.ab", &text("string b = finish();")).unwrap()).unwrap_err();
    assert_eq!(error.message(), "a coroutine cannot be resumed while it is running");
    assert_eq!(call(&mut script, "finish"), "true");
}

#[test]
fn a_coroutine_in_a_loop_over_destructors_starts_again() {
    let text =
        "class D { int n; ~D() { } } coroutine int each() { auto all = [D(1), D(2)]; for (D d : all) { yield d.n; } }
        auto c = each(); c.next(); string show() { c.next(); return `${c.value()}`; }";
    let mut script = engine().compile("test.ab", text).unwrap().start(Limits::new()).unwrap();
    assert!(script.save().unwrap_err().message().starts_with("the coroutine 'each' "));
    let losses = reload(&mut script, text);
    assert!(
        matches!(&losses[..], [loss] if loss.ends_with("starts again, since it holds a reference there")),
        "{losses:?}"
    );
    assert_eq!(call(&mut script, "show"), "1");
}

/// The reports of a reload, after `before` has run.
fn reports(before: &str, after: &str) -> Vec<String> {
    reload(&mut start(&engine(), before), after)
}

#[test]
fn a_lambda_that_is_paired_by_its_position_alone_is_reported() {
    let text = |second: &str| {
        format!(
            "function<int()> a; function<int()> b; function<int()> c; void setup() {{ a = () => 1; {second} }} setup();"
        )
    };
    let found = reports(&text("b = () => 2;"), &text("c = () => 3;"));
    assert!(matches!(&found[..], [only] if only.contains("now runs the one at")), "{found:?}");
}

#[test]
fn a_coroutine_does_not_go_on_with_locals_that_would_be_wrong() {
    let text = |body: &str| format!("int seen; coroutine void walk() {{ {body} }} auto it = walk(); it.next();");
    let (xs, ys) = ("for (int x : [1, 2])", "for (int y : [10, 20])");
    let [nested, swapped] =
        [(xs, ys), (ys, xs)].map(|(outer, inner)| format!("{outer} {{ {inner} {{ yield; seen = x + y; }} }}"));
    let waits = "while (true) { yield; }";
    for (before, after, reason) in [
        (&*nested, &*swapped, "the loops around that yield have changed"),
        (waits, "int d = 0; d = 4; while (true) { yield; seen = 100 / d; }", "its new local 'd' has no value"),
        (waits, "array<int> d; d.push(1); while (true) { yield; seen = d[0]; }", "its new local 'd' has no value"),
    ] {
        let found = reports(&text(before), &text(after));
        assert!(matches!(&found[..], [only] if only.ends_with(reason)), "{after}: {found:?}");
    }
    assert_eq!(reports(&text(waits), &text("int d = 0; while (true) { yield; seen = ++d; }")), [""; 0]);
}

#[test]
fn state_that_lies_deep_in_a_constant_is_reported() {
    let text = "class P { int hp; } const array<shared_ptr<P>> players = [new P()]; const array<int> PRIMES = [2, 3];
        function<int()> counter() { int n = 0; return () => ++n; } const auto next_id = counter();";
    let expected = ["next_id", "players"].map(|name| format!("global '{name}' is a constant, so it has a new object"));
    let mut found = reports(text, text);
    found.sort();
    assert_eq!(found, expected);
}

#[test]
fn a_pairing_that_could_be_wrong_is_reported() {
    let handlers = |lambdas| format!("array<function<int()>> all; void setup() {{ {lambdas} }} setup();");
    let quest = |steps| format!("int n; coroutine void quest() {{ {steps} }} auto held = quest(); held.next();");
    for (before, after, report) in [
        (handlers("all.push(() => 1);"), handlers("all.push(() => 9); all.push(() => 2);"), Some("now runs the one")),
        (handlers("all.push(() => 1);"), handlers("all.push(() => 9); all.push(() => 1);"), None),
        (handlers("all.push(() => 1); all.push(() => 2);"), handlers("all.push(() => 3); all.push(() => 4);"), None),
        (quest("n = 1; yield; n = 2;"), quest("n = 1; n = 2; n = 3; yield; n = 4;"), Some("both sides is new")),
        (quest("n = 1; yield; n = 2;"), quest("n = 1; yield; n = 3;"), None),
    ] {
        let reports = reload(&mut start(&engine(), &before), &after);
        assert_eq!(reports.len(), usize::from(report.is_some()), "{after}: {reports:?}");
        assert!(report.is_none_or(|report| reports[0].contains(report)), "{reports:?}");
    }
}

#[test]
fn a_constant_is_reported_if_its_value_leads_to_state() {
    let classes =
        "class Count { int n; } class Base { } class Holder : Base { shared_ptr<Count> count = new Count(); }";
    for (constant, has_state) in [
        ("const var held = new Count();", true),
        ("const var held = {`a`: [1, new Count()]};", true),
        ("const Base held = Holder();", true),
        ("const optional<Base> held = Holder();", true),
        ("const var held = {`a`: [1, Count()]};", false),
        ("const Base held = Base();", false),
    ] {
        let mut script = start(&engine(), &format!("{classes} {constant}"));
        let reports = reload(&mut script, &format!("{classes} {constant} void added() {{ }}"));
        assert_eq!(reports.len(), usize::from(has_state), "{constant}: {reports:?}");
    }
}
