//! Each mistake gives one error, in the right place, that says what to write.

use crate::{items, load_text};

/// A script, where its one error is, and a part of the message or hint.
const MISTAKES: &[(&str, &str, &str)] = &[
    ("int a = 1\nint b = 2;", "1:10", "expected ';', found 'int'"),
    ("void f() { g() }", "1:15", "expected ';', found '}'"),
    ("f()", "1:4", "found the end of the file"),
    ("int a = ;", "1:9", "expected an expression, found ';'"),
    ("f(1 2);", "1:5", "expected ',' or ')', found '2'"),
    ("f(1, g(2);", "1:2", "this '(' is never closed"),
    ("f(xs[1);", "1:5", "this '[' is never closed"),
    ("f(1));", "1:5", "this ')' closes nothing"),
    ("void f() {", "1:10", "this '{' is never closed"),
    ("f(); }", "1:6", "this '}' closes nothing"),
    ("f(\"é);\ng();", "1:3", "this string is never closed"),
    ("f(); /* g();", "1:6", "this comment is never closed"),
    ("f(`a${b`);", "1:3", "this template string is never closed"),
    ("f(`${}`);", "1:6", "expected an expression"),
    ("f(`${x:q}`);", "1:7", "invalid format spec 'q'"),
    ("x = 017;", "1:5", "write '17'"),
    ("x = 18446744073709551616;", "1:5", "too large for an int"),
    ("x = 1 * -9223372036854775809;", "1:10", "too large for an int"),
    ("x = 0x1_0000_0000_0000_0000;", "1:5", "too large for an int"),
    ("x = 1e999;", "1:5", "too large for a float"),
    ("x = 1.5f;", "1:5", "write '1.5'"),
    ("x = 'é';", "1:5", "exactly one byte"),
    (r#"x = "\q";"#, "1:6", "unknown escape"),
    (r#"x = "\u{d800}";"#, "1:6", "no surrogate"),
    ("x = a @ b;", "1:7", "unexpected character '@'"),
    ("if (a and b) { }", "1:7", "write '&&'"),
    ("if (not a) { }", "1:9", "write '!'"),
    ("if a { }", "1:4", "put parentheses"),
    ("struct P { int x; };", "1:1", "write 'class'"),
    ("let x = 1;", "1:1", "write 'auto x"),
    ("const x = 1;", "1:9", "const auto x"),
    ("function f(a) { }", "1:1", "start with the result type"),
    ("#include <vector>\nf();", "1:1", "import"),
    ("P* p = new P();", "1:1", "shared_ptr<T>"),
    ("void f(P* p) { }", "1:9", "shared_ptr<T>"),
    ("int xs[3];", "1:7", "array<T> x(n)"),
    ("array<int> xs = {1, 2};", "1:19", "'[1, 2]'"),
    ("array<int xs;", "1:11", "expected '>'"),
    ("f(Unknown<int>());", "1:16", "no generic class or function"),
    ("x = (int)y;", "1:10", "cast<T>(x)"),
    ("int new = 1;", "1:5", "is a keyword"),
    ("int f(int a);", "1:13", "no prototypes"),
    ("void f() { T g<T>() { } }", "1:14", "cannot be generic"),
    ("class A : public B { }", "1:11", "write the base class alone"),
    ("class A { virtual void f() { } }", "1:11", "there is no 'virtual'"),
    ("class A { f() { } }", "1:11", "has no result type"),
    ("class A { void operator=(A a) { } }", "1:16", "cannot be defined"),
    ("for (auto x in xs) { }", "1:13", "for (auto x : xs)"),
    ("for (x in xs) { }", "1:11", "for (auto x : xs)"),
    ("if (key in m) { }", "1:9", "xs.contains(x)"),
    ("int? x;", "1:1", "optional<T>"),
    ("array<int>? xs = f(a ? b : c);", "1:1", "optional<T>"),
    ("void f(int? x) { }", "1:11", "optional<T>"),
    ("include \"a.ab\";", "1:1", "import"),
    ("parallel_for (auto x : xs, ys) { }", "1:14", "one loop variable for each array"),
    ("switch (x) { f(); }", "1:14", "expected 'case' or 'default'"),
    ("try { } catch (int e) { }", "1:16", "write 'catch (e)'"),
    ("if (a); { } else { }", "1:13", "this 'else' has no 'if'"),
    ("namespace n { import \"a.ab\"; }", "1:15", "top level"),
];

#[test]
fn each_mistake_gives_one_useful_error() {
    let is_wrong = |(text, place, part): &(&str, &str, &str)| {
        let errors = load_text(text).errors();
        let is_right = matches!(&errors[..], [only] if only.starts_with(&format!("{place} ")) && only.contains(part));
        (!is_right).then(|| format!("{text}: {errors:?}"))
    };
    let wrong: Vec<String> = MISTAKES.iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn parsing_goes_on_after_an_error() {
    let text = "int a = ;\nclass C {\n int 3;\n void f() { g(1; h(+); }\n}\nif (1 +) { } else { }\nint b = 08\nint c;";
    let outcome = load_text(text);
    let places: Vec<_> =
        outcome.diagnostics.iter().map(|error| outcome.sources.position(error.span).to_string()).collect();
    assert_eq!(places, ["1:9", "3:6", "4:14", "4:21", "6:8", "7:9", "7:11"]);
    assert_eq!(outcome.unit.files[0].items.len(), 5);
}

#[test]
fn indentation_finds_the_unclosed_brace() {
    let outcome = load_text("void f() {\n  if (a) {\n    g();\n}\nvoid h() { }\n");
    assert_eq!(outcome.sources.position(outcome.diagnostics[0].notes[0].span).to_string(), "2:10");
}

#[test]
fn foreign_keywords_are_free_as_names() {
    items("class fn { } fn let; int and = 1; let = fn(); and = and + 1;");
}

#[test]
fn what_follows_an_unclosed_brace_or_string_is_still_in_the_tree() {
    for broken in ["if (a) {", "print(\"a);", "g(a, [1,"] {
        let outcome = load_text(&format!("void f() {{\n    {broken}\n\nvoid h() {{ }}\nclass C {{ }}\n"));
        assert!(!outcome.errors().is_empty());
        assert_eq!(outcome.unit.files[0].items.len(), 3, "{broken}");
    }
}
