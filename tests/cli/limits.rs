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

#[test]
fn defaults_that_need_each_other() {
    let chain = |depth| {
        let links = (1..depth).map(|at| format!("int f{at}(int x = f{}()) {{ return x; }}\n", at - 1));
        format!("f{}();\nint f0() {{ return 0; }}\n{}", depth - 1, links.rev().collect::<String>())
    };
    check(chain, [90, 5000], "100 deep");
    for endless in
        ["int f<T>(T g, int x = f(() => 1) + 1) { return x; } f(1);", "class A<T> { int x = A<A<T>>().x; } A<int> a;"]
    {
        assert_eq!(abreast(&["-"], endless).status, 2);
    }
}

#[test]
fn instances_inside_instances() {
    let wrappers = |doublings| {
        let rest = (1..=doublings).map(|at| format!("auto w{at}(auto g) {{ return w{0}(w{0}(g)); }}\n", at - 1));
        format!("auto w0(auto g) {{ return [g]() {{ }}; }}\n{}w{doublings}(1)();", rest.collect::<String>())
    };
    check(wrappers, [7, 11], "200 deep");
}

#[test]
fn declarations_that_double_each_other() {
    let doubling = |first: &str, next: fn(usize) -> String| [first.to_owned(), (1..60).map(next).collect()].concat();
    let strings = doubling("const string a0 = \"x\";", |at| format!("const string a{at} = a{0} + a{0};", at - 1));
    assert!(abreast(&["-", "--memory-cap", "64M"], &strings).errors.contains("memory"));
    let maps = doubling("auto a0 = 1;", |at| format!("auto a{at} = {{a{0}: a{0}}};", at - 1));
    assert!(abreast(&["-"], &maps).errors.contains("key cannot be"));
}
