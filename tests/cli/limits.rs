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

#[test]
fn check_knows_whether_locals_fit_their_frame() {
    let program = |count: usize| {
        let classes = (1..=4).map(|level| format!("class L{level} {{ L{} a, b, c, d, e, f, g, h; }}\n", level - 1));
        let locals = (0..count).map(|local| format!("L4 x{local}; keep(x{local});\n"));
        let (classes, locals) = (classes.collect::<String>(), locals.collect::<String>());
        format!("class L0 {{ int x; }}\n{classes}void keep(L4& l) {{ print(l); }}\nvoid f() {{\n{locals}}}")
    };
    assert_eq!(abreast(&["check", "-"], &program(4)).status, 0);
    assert!(abreast(&["check", "-"], &program(20)).errors.contains("the locals of 'f' take more than"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_deep_program_loads_with_little_stack_and_address_space() {
    let script = format!("int x = 1; print({}x{}{});", "(".repeat(150), " + x".repeat(800), ")".repeat(150));
    let output = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -s 256 && ulimit -v 200000 && echo "$1" | "$0" run --threads 1 -"#])
        .args([env!("CARGO_BIN_EXE_abreast"), &script])
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"801\n", "{}", String::from_utf8_lossy(&output.stderr));
}
