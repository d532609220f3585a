//! The REPL and `--watch`.

use std::io::{BufRead, BufReader};

use crate::{abreast, command, folder_with};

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
    assert_eq!(abreast(&[], "print(1,\n").status, 2);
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
