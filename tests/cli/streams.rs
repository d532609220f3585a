//! Standard input and output, and files in the forms that people save them in.

use std::io::{BufRead, BufReader, Write};

use crate::{abreast, abreast_in, command, folder_with};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn readers_of_standard_input_take_turns() {
    let code = r#"for (string line : io::lines("-")) { print(line); break; }
        for (auto record : io::csv("-")) { print(record); break; }
        for (string line : io::lines("-")) { print(line); break; }
        print(io::read_text("-"))"#;
    let ended = abreast(&["-e", code], "\u{feff}title\r\na,b\r\nthird\r\nrest");
    assert_eq!(ended.output, "title\n[\"a\", \"b\"]\nthird\nrest\n", "{}", ended.errors);
}

#[test]
fn each_prompt_shows_before_its_answer_is_awaited() {
    let code = r#"print("first?"); for (string line : io::lines("-")) { print(line, "?"); }"#;
    let mut child = command(".".as_ref(), &["-e", code]).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (prompt, answer) in [("first?", "y\n"), ("y?", "no\n"), ("no?", "")] {
        assert_eq!(output.next().unwrap().unwrap(), prompt);
        input.write_all(answer.as_bytes()).unwrap();
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn utf16_is_decoded_from_a_pipe_and_a_file() {
    let folder = folder_with(&[("a.json", &utf16("{\"é\": 1}"))]);
    assert_eq!(abreast_in(folder.path(), &["-e", "from_json(io::read_text(\"a.json\"))"], "").output, "{\"é\": 1}\n");
    for (arguments, input) in [(&["-"][..], "print(\"é\");"), (&["-e", "io::read_text(\"-\")"], "é")] {
        let mut child = command(folder.path(), arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&utf16(input)).unwrap();
        assert_eq!(child.wait_with_output().unwrap().stdout, "é\n".as_bytes());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn lost_output_is_a_failure() {
    for code in ["print(1); io::exit(0);", "print(1); eprint(2);", "print(1); try { io::flush(); } catch (e) { }"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let ended = command(".".as_ref(), &["-e", code]).stdout(full).output().unwrap();
        assert_eq!(ended.status.code(), Some(1), "{code}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_hides_its_size_is_refused() {
    let ended = abreast(&["-e", "parallel_aggregate(io::file(\"/proc/version\"), monoid::Count<char>())"], "");
    assert!(ended.status == 1 && ended.errors.contains("holds more"), "{}", ended.errors);
}

#[test]
fn text_in_utf32_is_refused_by_name() {
    let folder = crate::folder_with(&[("little", b"\xFF\xFE\0\0a\0\0\0"), ("big", b"\0\0\xFE\xFF\0\0\0a")]);
    for code in ["io::read_text(\"little\")", "io::lines(\"big\").next()", "io::csv(\"little\").next()"] {
        let ended = crate::abreast_in(folder.path(), &["-e", code], "");
        assert!(ended.status == 1 && ended.errors.contains("it is UTF-32"), "{code}: {}", ended.errors);
    }
}
