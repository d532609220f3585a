//! The REPL and `--watch`.

use std::io::{BufRead, BufReader, Write};

use crate::{abreast, abreast_in, command, folder_with};

#[test]
fn the_repl_shows_values_and_survives_errors() {
    let input = "int x = 5\nint f(int a) {\n  return a * x;\n}\nf(2)\nx++;\n{ x = 0; throw 1; }\nnope\nf(2)\nint f(int a) { return -a; }\n[f(x)]\n";
    let ended = abreast(&[], input);
    assert_eq!((ended.status, ended.output.as_str()), (1, "10\n12\n[-6]\n"));
    assert!(ended.errors.contains("error: 1") && ended.errors.contains("unknown name 'nope'"), "{}", ended.errors);
}

#[test]
fn the_repl_runs_each_entry_once() {
    let input = "int noisy() { print(\"ran\"); return 1; }\nconst int c = noisy();\nprint(\"once\");\nauto add = (int a) => a + c;\nadd(1)\nstring c = \"new\"\nc";
    assert_eq!(abreast(&[], input).output, "ran\nonce\n2\nnew\n");
    assert_eq!(abreast(&[], "print(1,\n").status, 1);
}

#[test]
fn the_repl_knows_the_generics_of_the_library_and_of_imports() {
    let folder = folder_with(&[("box.ab", b"class Box<T> { T held; }")]);
    let input = "parallel_aggregate([1, 2], monoid::Sum<int>())\nimport \"box.ab\";\nBox<int>().held\n";
    let ended = abreast_in(folder.path(), &[], input);
    assert_eq!((ended.status, ended.output.as_str()), (0, "3\n0\n"), "{}", ended.errors);
}

#[test]
fn the_repl_names_what_a_new_declaration_has_displaced() {
    let errors = abreast(&[], "int a = 1; int b = 2;\nint f() { return b; }\nf()\nint a = 5;\n").errors;
    assert_eq!(errors, "warning: 'b' is gone\nwarning: 'f' is gone\n");
}

#[test]
fn the_repl_waits_for_a_body_and_an_else() {
    let input = "if (false)\n  print(1);\n\nelse\n  print(2);\nint i = 0\nwhile (i < 3)\n{\n  i++;\n}\nint g(int q)\n{ return q; }\n\
        try { throw 1; }\ncatch (e) { print(g(i) +\n1); }\nif (true) print(5)\n1 +\n5 // six\n{1: 2}\nif (true) { print(7); }";
    let ended = abreast(&[], input);
    assert_eq!((ended.status, ended.output.as_str()), (0, "2\n4\n5\n6\n{1: 2}\n7\n"), "{}", ended.errors);
}

#[test]
fn the_repl_counts_the_lines_of_its_input() {
    let errors = abreast(&[], "1 + 1\n\nwrong\nint x = 1\nint x = 2\nnope\nelse { }\n\"open\n)").errors;
    assert!([3, 6, 7, 8, 9].iter().all(|line| errors.contains(&format!("<input>:{line}:1"))), "{errors}");
}

#[test]
fn a_broken_entry_ends_where_it_breaks() {
    let ended = abreast(&[], "1) + (2\nif (true) print(1) else\nprint(2)\n");
    assert_eq!((ended.status, ended.output.as_str()), (1, "2\n"));
}

#[test]
fn new_fields_have_their_values_before_an_entry_runs() {
    let input = "class P { int x; }\narray<P> ps(2); P p;\nclass P { int x; int hp = 100; } ps[0].x = 1; P q = p; p.hp = 7;\nprint(ps, p, q);";
    assert_eq!(abreast(&[], input).output, "[P{x: 1, hp: 100}, P{x: 0, hp: 100}]P{x: 0, hp: 7}P{x: 0, hp: 100}\n");
}

#[test]
fn watch_runs_again_when_an_import_is_saved() {
    let folder = folder_with(&[
        ("main.ab", b"import \"part.ab\"; eprint(word); while (true) { }"),
        ("part.ab", b"string word = \"one\";"),
    ]);
    let mut child = command(folder.path(), &["run", "--watch", "main.ab"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next();
    std::fs::write(folder.path().join("part.ab"), "string word = \"second\";").unwrap();
    let second = lines.find(|line| !line.starts_with("waiting"));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!([first, second].map(Option::unwrap), ["one", "second"]);
}

#[test]
fn a_reference_ends_with_its_entry() {
    let ended = abreast(&[], "auto a = [1, 2]; int i = 0;\nauto& r = a[i++]; r = 7;\nr = 8;\na\na.clear();\ni\n");
    assert_eq!(ended.output, "[7, 2]\n1\n");
    assert!(ended.errors.contains("a reference ends with the entry that declares it"), "{}", ended.errors);
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_an_entry_and_keeps_the_state() {
    let folder = folder_with(&[]);
    let mut child = command(folder.path(), &[]).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    writeln!(input, "int x = 5;\n{{ print(x++); while (true) {{ }} }}").unwrap();
    assert_eq!(output.next().unwrap().unwrap(), "5");
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    writeln!(input, "x * 2").unwrap();
    assert_eq!(output.next().unwrap().unwrap(), "10");
    drop(input);
    assert_eq!(child.wait_with_output().unwrap().stderr, b"interrupted\n");
}

#[test]
fn tab_has_the_names_that_fit_where_it_is_pressed() {
    let earlier = "class Ship { int fuel; int crew; void fly() { } }\nauto flagship = new Ship();\n";
    let cases = [
        ("flags", &["flagship"][..]),
        ("flagship.", &["crew", "fly", "fuel"]),
        ("print([1 + flagship.f", &["fly", "fuel"]),
        ("void f(int flaps) {\n  if (true) { return fla", &["flagship", "flaps"]),
        ("math::sq", &["sqrt"]),
        ("\"é\".to_up", &["to_upper"]),
        ("[1].pus", &["push"]),
        ("nothing.", &[]),
    ];
    for (typed, names) in cases {
        assert_eq!(abreast::Engine::new().complete("<input>", &format!("{earlier}{typed}")), names, "{typed}");
    }
}
