//! The shapes of expressions and the values of literals.

use abreast_compiler::syntax::ast::{Expr, ExprKind, StmtKind};

use crate::{show, statement};

#[track_caller]
fn parse(text: &str) -> Expr {
    match statement(&format!("T pick<T>(T a) {{ }} class Made<T> {{ }} return {text};")) {
        StmtKind::Return(Some(value)) => value,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_shapes(cases: &[(&str, &str)]) {
    for (text, shape) in cases {
        assert_eq!(show::expr(&parse(text)), *shape, "for {text}");
    }
}

#[test]
fn operators_group_as_in_c() {
    assert_shapes(&[
        ("a - b - c * d % e", "((a - b) - ((c * d) % e))"),
        ("a || b && c | d ^ e & f == g < h << i + j", "(a || (b && (c | (d ^ (e & (f == (g < (h << (i + j)))))))))"),
        ("a = b += c >>= d >> 1", "(a = (b += (c >>= (d >> 1))))"),
        ("a ? b : c ? d : e = f", "(a ? b : (c ? d : (e = f)))"),
        ("a ?? b ?? c || d ? e : f", "((a ?? (b ?? (c || d))) ? e : f)"),
        ("(a + b) * -c->d[1]++", "((a + b) * (Negate (PostIncrement c.d[1])))"),
        ("a -1 - -2", "((a - 1) - -2)"),
        ("!*h", "(Not (Dereference h))"),
    ]);
}

#[test]
fn less_than_opens_type_arguments_only_after_a_generic() {
    assert_shapes(&[
        ("a < b > (c)", "((a < b) > c)"),
        ("pick < b > (c)", "pick<b>(c)"),
        ("f(pick < b, c > d)", "f((pick < b), (c > d))"),
        ("map < 3", "(map < 3)"),
        ("x.pick<int>(1)", "x.pick<int>(1)"),
        ("Made<array<int>>::count", "Made<array<int>>::count"),
        ("array<function<int(const T& t, int)>>(2)", "array<function<int(const T&, int)>>(2)"),
        ("new n::Box<int>(1).x", "(new n::Box<int>(1)).x"),
    ]);
}

#[test]
fn lambdas_containers_and_templates() {
    assert_shapes(&[
        ("a => b => a + b", "&[](a) &[](b) (a + b)"),
        ("f((a, const T& b) => { }, () => 1)", "f(&[](a, const T& b) {0}, &[]() 1)"),
        ("[=, &y, x, this](int a) -> int { return a; }(1)", "=[&y, =x, &this](int a) -> int {1}(1)"),
        ("[x, y,][0]", "[x, y][0]"),
        ("{1: [], 2: {},}", "{1: [], 2: {}}"),
        ("`a${b}\\${${c ? m::d : e:*>5}`", r#"`"a", b, "${", (c ? m::d : e) in 5 '*'`"#),
        ("`${{1: `${x::<3}`}[1]}`", "`{1: `x in 3 ':'`}[1]`"),
    ]);
}

#[test]
fn literals_have_their_values() {
    let cases = [
        ("-9223372036854775808", ExprKind::Int(i64::MIN)),
        ("9_223_372_036_854_775_807", ExprKind::Int(i64::MAX)),
        ("0xFFFF_ffff_FFFF_ffff", ExprKind::Int(-1)),
        ("0b101", ExprKind::Int(5)),
        (".5", ExprKind::Float(0.5)),
        ("2e3", ExprKind::Float(2000.0)),
        ("-1.5e-1", ExprKind::Float(-0.15)),
        (r"'\''", ExprKind::Char(b'\'')),
        (r#""é\xff\u{e9}\0\n""#, ExprKind::String(b"\xc3\xa9\xff\xc3\xa9\0\n".to_vec())),
    ];
    for (text, kind) in cases {
        assert_eq!(parse(text).kind, kind, "for {text}");
    }
}

#[test]
fn spans_cover_parentheses_and_operators() {
    let StmtKind::Expr(Expr { kind: ExprKind::Binary { operator_span, .. }, span }) = statement(" (a) >> f(b);") else {
        panic!("not a binary expression")
    };
    assert_eq!((span.range(), operator_span.range()), (1..12, 5..7));
}
