//! Both sides of each limit on a program's text and on JSON.

use crate::abreast;

/// A program of one size works, and one that is larger is refused in these words.
fn check(program: impl Fn(usize) -> String, [fitting, excessive]: [usize; 2], complaint: &str) {
    let run = |size| abreast(&["-", "--memory-cap", "64M"], &program(size));
    let [fits, exceeds] = [fitting, excessive].map(run);
    assert_eq!(fits.status, 0, "{:.500}", fits.errors);
    assert!(matches!(exceeds.status, 1 | 2) && exceeds.errors.contains(complaint), "{:.500}", exceeds.errors);
}

#[test]
fn source_size() {
    check(|bytes| format!("//{}", " ".repeat(bytes - 2)), [64 << 20, (64 << 20) + 1], "64 MiB");
}

#[test]
fn nesting() {
    check(|depth| format!("{}{}", "{".repeat(depth), "}".repeat(depth)), [199, 100_000], "200");
}

#[test]
fn chain_length() {
    check(|terms| format!("int x = 1; print(x{});", " + x".repeat(terms)), [990, 1_000_000], "1000");
}

#[test]
fn generic_depth() {
    let nested = |depth| format!("{}int{} x;", "array<".repeat(depth), ">".repeat(depth));
    check(nested, [100, 5000], "200");
    let endless = abreast(&["-"], "void f<T>(T x) { f([x]); } f(1);");
    assert!(endless.status == 2 && endless.errors.contains("generic"), "{:.500}", endless.errors);
}

#[test]
fn json_depth() {
    check(
        |depth| format!("var v = from_json(\"[\".repeat({depth}) + \"]\".repeat({depth}));"),
        [1000, 1001],
        "1000 deep",
    );
}
