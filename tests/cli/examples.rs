//! The scripts in `examples/`.

use crate::{Ended, abreast_in, folder_with};

fn example(name: &str, data: &[u8], arguments: &[&str]) -> (Ended, tempfile::TempDir) {
    let (folder, script) =
        (folder_with(&[("dätä.txt", data)]), format!("{}/examples/{name}.ab", env!("CARGO_MANIFEST_DIR")));
    (abreast_in(folder.path(), &[&["run", &script], arguments].concat(), ""), folder)
}

#[test]
fn pictures_are_the_same_at_every_thread_count() {
    for name in ["mandelbrot", "path_tracer"] {
        let [one, three] = ["1", "3"].map(|threads| {
            let (ended, folder) = example(name, b"", &["--threads", threads, "--", "out.png", "48"]);
            assert_eq!((ended.status, ended.errors.as_str()), (0, ""));
            std::fs::read(folder.path().join("out.png")).unwrap()
        });
        assert!(one.starts_with(b"\x89PNG") && one == three);
    }
}

#[test]
fn the_flock_lines_up() {
    let [one, many] = ["1", "64"].map(|threads| example("flock", b"", &["--threads", threads]).0.output);
    let alignments: Vec<f64> = one.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(one == many && alignments[0] < alignments[alignments.len() - 1], "{one}");
}

#[test]
fn file_jobs_do_not_care_how_the_file_was_saved() {
    let log = "::1 - - [1/Jan/2027:00:00:00 +0000] \"GET /a b HTTP/1.1\" 200 5 \"-\" \"x\"\n::1 - - [t] \"GET /\\\"q HTTP/1.1\" 404 0\n::1 - - [t] \"-\" 200 1\n";
    let jobs = [
        ("largest_group", "1,2|30\n4,5\n", "30\n"),
        ("largest_group", "-1, -2\n  \n,,\n-7,,\n\t\n", "-3\n"),
        ("top_words", "Bee, zèbre bee.\nant zèbre BEE\n", "3 bee\n2 zèbre\n1 ant\n"),
        ("status_counts", log, "200 2\n404 1\n"),
    ];
    for (name, text, expected) in jobs {
        for data in [text, text.trim_end(), &format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let (ended, _) = example(name, data.as_bytes(), &["--", "dätä.txt"]);
            assert_eq!(ended.output, expected, "{name}: {}", ended.errors);
        }
    }
}

#[test]
fn a_bad_file_is_named() {
    let data = format!("{}1x3,4", "12,".repeat(100));
    for (path, complaint) in
        [("dätä.txt", "dätä.txt, at byte 301: malformed number: it holds 'x'"), ("none", "\"none\""), ("-", "pipe")]
    {
        let (ended, _) = example("largest_group", data.as_bytes(), &["--", path]);
        assert!(ended.status == 1 && ended.errors.contains(complaint), "{}", ended.errors);
    }
}
