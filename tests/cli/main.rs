//! The command, as a user runs it.

mod debugger;
mod diagnostics;
mod examples;
mod format;
mod interactive;
mod lanes;
mod language_server;
mod limits;
mod profile;
mod streams;
mod test_runner;

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

struct Ended {
    status: i32,
    output: String,
    errors: String,
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_abreast"));
    command.current_dir(folder).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn abreast_in(folder: &Path, arguments: &[&str], input: &str) -> Ended {
    let mut child = command(folder, arguments).spawn().unwrap();
    // The command may end without reading it all.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let ended = child.wait_with_output().unwrap();
    let [output, errors] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ended { status: ended.status.code().unwrap(), output, errors }
}

fn abreast(arguments: &[&str], input: &str) -> Ended {
    abreast_in(Path::new(env!("CARGO_MANIFEST_DIR")), arguments, input)
}

fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, bytes).unwrap();
    }
    folder
}

#[test]
fn a_file_runs_however_it_was_saved() {
    let folder =
        folder_with(&[("größe.ab", "\u{feff}#!/usr/bin/env abreast\r\nprint(`a\r\n${io::args()}`);".as_bytes())]);
    for arguments in [
        &["run", "größe.ab", "--", "-x", "é"][..],
        &["--threads", "2", "größe.ab", "-x", "é"],
        &["größe.ab", "--", "-x", "é"],
    ] {
        assert_eq!(abreast_in(folder.path(), arguments, "").output, "a\n[\"-x\", \"é\"]\n");
    }
}

#[test]
fn every_word_after_the_file_is_the_scripts() {
    let folder = folder_with(&[("tool.ab", b"print(io::args().join(\" \"));")]);
    for words in ["--help", "run --threads 0", "-e x -- --version", "- check"] {
        let arguments: Vec<_> = ["tool.ab"].into_iter().chain(words.split(' ')).collect();
        assert_eq!(abreast_in(folder.path(), &arguments, "").output, format!("{words}\n"));
    }
}

#[test]
fn a_line_of_code_runs() {
    let cases = [
        (&["-e", "-1 + 3"][..], "2\n"),
        (&["-e", "print(1)"], "1\n"),
        (&["-e", "int x = 2;\r\nprint(x) // doubled"], "2\n"),
        (&["--threads", "1", "-e", "io::args()", "check", "-b"], "[\"check\", \"-b\"]\n"),
        (&["-e", "io::args()", "--", "-b"], "[\"-b\"]\n"),
    ];
    for (arguments, output) in cases {
        let ended = abreast(arguments, "");
        assert_eq!((ended.output.as_str(), ended.errors.as_str()), (output, ""), "{arguments:?}");
    }
}

#[test]
fn a_hint_is_given_only_where_it_helps() {
    let errors = |code| abreast(&["-e", code], "").errors;
    assert!(errors("[1].mpa(x => x);").contains("did you mean 'map'?"));
    assert!(!errors("[1].mad(x => x);").contains("did you mean"));
    assert!(errors("int hash = 1; while (true) { hash = hash * 31 + 7; }").contains("math::wrap_mul"));
    assert_eq!(errors("int main() { return 0; } int status = main();"), "");
}

#[test]
fn the_status_says_what_went_wrong() {
    let folder = folder_with(&[("latin.ab", b"print(\"\xE9\");")]);
    let cases = [
        (&["-"][..], "print(1); throw 2;", 1, "error: 2"),
        (&["-"], "print(", 2, "never closed"),
        (&["-"], "io::exit(7);", 7, ""),
        (&["missing.ab"], "", 2, "cannot read missing.ab"),
        (&["latin.ab"], "", 2, "UTF-8"),
        (&["-", "--threads", "0"], "", 2, "--threads"),
        (&["-", "--memory-cap", "lots"], "", 2, "followed by K, M or G"),
        (&["-", "--timeout", "0.05"], "while (true) { }", 1, "deadline"),
    ];
    for (arguments, input, status, complaint) in cases {
        let ended = abreast_in(folder.path(), arguments, input);
        assert!(ended.status == status && ended.errors.contains(complaint), "{arguments:?}: {}", ended.errors);
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = folder_with(&[("yes.ab", b"while (true) { print(1); }")]);
    let mut child = command(folder.path(), &["yes.ab"]).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
}

#[test]
fn stats_name_the_tier_and_the_lines_that_copy() {
    let text = "auto xs = range(1000);\nauto ys = xs;\nparallel_for (auto& y : ys) { y *= 2; }";
    for (tier, shown) in [("lanes", "tier lanes"), ("interpreter", "tier interpreter"), ("native", "tier native")] {
        let errors = abreast(&["-", "--stats", "--tier", tier], text).errors;
        assert!(errors.contains("runs 1, elements 1000") && errors.contains(shown), "{errors}");
        assert!(errors.contains("<stdin>:3:25: writes copied 8000 bytes"), "{errors}");
    }
}

#[test]
fn check_reads_a_hosts_bindings() {
    let mut engine = abreast::Engine::new();
    let bindings = engine.function("slope", |x: f64| x).export_bindings();
    let folder = folder_with(&[("host.json", bindings.as_bytes()), ("a.ab", b"print(slope(1.0));")]);
    assert_eq!(abreast_in(folder.path(), &["check", "a.ab"], "").status, 2);
    assert_eq!(abreast_in(folder.path(), &["check", "--bindings", "host.json", "a.ab"], "").status, 0);
}
