//! `abreast test`.

use crate::{abreast_in, folder_with};

#[test]
fn each_test_starts_from_a_fresh_state() {
    let text = b"int count = 0;\nvoid test_a() { assert(++count == 1); }\nvoid test_b() { assert(++count == 1); }
        namespace inner { void test_c() { assert(count == 0); } }\nvoid helper() { throw 1; }";
    let folder = folder_with(&[("a.ab", text)]);
    let ended = abreast_in(folder.path(), &["test", "a.ab"], "");
    assert!(ended.status == 0 && ended.output.ends_with("\n3 passed, 0 failed\n"), "{}{}", ended.output, ended.errors);
    let ended = abreast_in(folder.path(), &["test", "--filter", "_b"], "");
    assert_eq!(ended.output, "ok   a.ab: test_b\n1 passed, 0 failed\n");
}

#[test]
fn a_failure_does_not_stop_the_others() {
    let text = b"void test_a() { throw \"bad\"; }\nvoid test_b() { while (true) { } }\nvoid test_c() { io::exit(0); }
        bool test_d() { return false; }\nvoid test_e() { }";
    let folder = folder_with(&[("a.ab", text)]);
    let ended = abreast_in(folder.path(), &["test", "--timeout", "1"], "");
    assert!(ended.status == 1 && ended.output.ends_with("ok   a.ab: test_e\n1 passed, 4 failed\n"), "{}", ended.output);
    for complaint in ["error: bad", "a.ab:1:17", "deadline", "exited with status 0", "as in 'void test_d()'"] {
        assert!(ended.errors.contains(complaint), "{complaint}: {}", ended.errors);
    }
}

#[test]
fn a_folder_is_searched_for_files_with_tests() {
    let folder = folder_with(&[("part.ab", b"print(declared_elsewhere);"), ("notes.txt", b"void test_no() { }")]);
    assert!(abreast_in(folder.path(), &["test"], "").errors.contains("found no tests"));
    for (inner, text) in [("deep", "void test_a() { }"), (".hidden", "void test_b() { }"), ("wrong", "void test_c(")] {
        std::fs::create_dir(folder.path().join(inner)).unwrap();
        std::fs::write(folder.path().join(inner).join("a.ab"), text).unwrap();
    }
    let ended = abreast_in(folder.path(), &["test"], "");
    assert!(ended.status == 2 && ended.output.ends_with(": test_a\n1 passed, 0 failed, 1 file did not load\n"));
    assert!(abreast_in(folder.path(), &["test", "missing"], "").errors.contains("cannot read missing"));
}

#[test]
fn tests_run_in_their_order_and_only_in_their_own_file() {
    let folder = folder_with(&[
        ("a.ab", b"import \"b.ab\"; void test_z() { } void test_y() { }"),
        ("b.ab", b"void test_x() { }"),
    ]);
    let ended = abreast_in(folder.path(), &["test"], "");
    assert_eq!(ended.output, "ok   a.ab: test_z\nok   a.ab: test_y\nok   b.ab: test_x\n3 passed, 0 failed\n");
}

#[test]
fn a_failed_comparison_shows_both_values() {
    let cases = [
        ("assert(next() + 1 == next() * 5);", "2 == 10 is false"),
        ("assert(`a${next()}` >= \"b\", `why ${next()}`);", "why 2: \"a1\" >= \"b\" is false"),
        ("array<float> xs = [1.5]; assert(xs == []);", "[1.5] == [] is false"),
        ("float32 x = 0.1; assert(x != 0.1);", "0.1 != 0.1 is false"),
        ("assert(new Point(1) == null);", "Point{x: 1} == null is false"),
        ("var v = 'a'; assert(v == 'a'); assert('b' < 'a');", "'b' < 'a' is false"),
        ("parallel_for (int i : range(9)) { assert(Point(i) != Point(4)); }", "Point{x: 4} != Point{x: 4} is false"),
    ];
    let tests = cases.iter().enumerate().map(|(number, (code, _))| format!("void test_{number}() {{ {code} }}\n"));
    let text =
        "class Point { int x; } int count; int next() { return ++count; }\n".to_owned() + &tests.collect::<String>();
    let folder = folder_with(&[("a.ab", text.as_bytes())]);
    let errors = abreast_in(folder.path(), &["test"], "").errors;
    let messages: Vec<_> = errors.lines().filter_map(|line| line.strip_prefix("error: assertion failed: ")).collect();
    assert_eq!(messages, cases.map(|(_, message)| message), "{errors}");
}
