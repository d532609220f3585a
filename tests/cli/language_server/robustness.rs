//! Nothing that an editor sends ends the server.

use serde_json::{Value, json};

use super::client::{Editor, end_of};

const SCRIPTS: [&str; 3] = [
    "import \"a.ab\" as a; // größe\r\nusing namespace math;\r\nenum E { x = 1 }\r\nprint(`é ${a::n:>3} ${E::x}`, '\\n', \"😀\");",
    "class B<T> { T v; B(T x) : v(x) { } ~B() { } T& operator[](int i) { return v; } }\n\
     class D : B<int> { D() : super(1) { } }\n[[cold]] auto f<T>(T t) -> int { return new D().v + t[0]; }",
    "coroutine int c() { switch (1) { case 1: yield 2; } }\narray<int> xs(9);\n\
     parallel_for (auto& x : xs) { try { x = [=](y) { return y; }(1); } catch (e) { /* no */ } }",
];

#[test]
fn every_prefix_of_a_script_gets_answers() {
    let mut editor = Editor::start(&[("a.ab", "int n;")]);
    for script in SCRIPTS {
        editor.open("main.ab", "");
        for prefix in script.char_indices().map(|(at, _)| &script[..at]) {
            editor.change("main.ab", json!({ "text": prefix }));
            editor.diagnostics();
            for method in ["completion", "signatureHelp", "hover", "documentSymbol"] {
                let answer = editor.ask(method, "main.ab", &end_of(prefix), json!({}));
                assert!(answer.get("code").is_none(), "{method} after {prefix:?}: {answer}");
            }
        }
        editor.change("main.ab", json!({ "text": script }));
        assert_eq!(editor.diagnostics(), [""; 0], "{script}");
    }
}

#[test]
fn a_malformed_message_gets_an_error_and_the_next_gets_an_answer() {
    let mut editor = Editor::start(&[]);
    let framed = |body: &[u8]| [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
    let cases = [
        (framed(b"{\"id\": 1, "), -32700),
        (framed(b"\"\xff\xfe\""), -32700),
        (framed(b""), -32700),
        (framed(&[b'['; 100_000]), -32700),
        (framed(b"[1, 2]"), -32600),
        (framed(br#"{"id": "x", "method": 7}"#), -32600),
        (framed(br#"{"id": "x", "method": "no/such"}"#), -32601),
        (framed(br#"{"id": "x", "method": "textDocument/hover", "params": {"position": -1}}"#), -32602),
        (b"Content-Length: many\r\n\r\n{}".to_vec(), -32700),
        (b"Content-Length: 99999999999999\r\n\r\n{}".to_vec(), -32700),
        (b"Content-Length: 3\r\n\r\n{\"too\": \"long\"}".to_vec(), -32700),
        (b"hello\r\n\r\n".to_vec(), -32700),
    ];
    for (bytes, code) in cases {
        editor.send_bytes(&bytes);
        assert_eq!(
            editor.wait_for(|message| message.get("error").is_some())["error"]["code"],
            code,
            "{:.60}",
            String::from_utf8_lossy(&bytes)
        );
        assert_eq!(editor.request("workspace/symbol", json!({ "query": "" })), json!([]));
    }
}

#[test]
fn places_that_do_not_exist_get_empty_answers() {
    let mut editor = Editor::start(&[]);
    let far = json!({ "line": u32::MAX, "character": u32::MAX });
    assert_eq!(editor.ask("hover", "closed.ab", &far, json!({})), Value::Null);
    editor.notify("textDocument/didOpen", json!({ "textDocument": 3 }));
    editor.change("closed.ab", json!({ "text": "" }));
    editor.open("main.ab", "print(\"😀\");");
    assert_eq!(editor.ask("hover", "main.ab", &far, json!({})), Value::Null);
    // This range is the wrong way round, and one of its ends is inside a character.
    editor
        .change("main.ab", json!({ "range": { "start": far, "end": { "line": 0, "character": 8 } }, "text": "\");" }));
    assert_eq!(editor.diagnostics(), [""; 0]);
}

#[test]
fn the_exit_status_says_whether_there_was_a_shutdown() {
    assert_eq!(Editor::start(&[]).quit(), Some(1));
    let mut editor = Editor::start(&[]);
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "" }))["code"], -32600);
    assert_eq!(editor.quit(), Some(0));
}

#[cfg(unix)]
#[test]
fn a_pipe_is_not_waited_for_as_bindings_or_as_an_import() {
    let mut editor = Editor::start(&[("abreast.json", r#"{ "bindings": "pipe" }"#)]);
    assert!(std::process::Command::new("mkfifo").arg(editor.folder.path().join("pipe")).status().unwrap().success());
    editor.open("main.ab", "import \"pipe\";");
    assert!(editor.diagnostics()[0].to_string().contains("it is not a file"));
    let problem =
        editor.wait_for(|message| message["params"]["uri"].as_str().is_some_and(|uri| uri.ends_with(".json")));
    assert!(problem.to_string().contains("it is not a file"), "{problem}");
}
