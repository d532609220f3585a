//! The debugger, over its real protocol: where it stops.

mod client;
mod host;
mod values;

use serde_json::json;

use self::client::Client;

const SUM: &str = "int twice(int n) {
    int doubled = n * 2;
    return doubled;
}

int total = 0;
for (int i = 0; i < 3; i++) {
    if (i == 1) {
        continue;
    }
    total += twice(i);
}
print(total);
";

#[test]
fn steps_go_in_over_and_out() {
    let mut client = Client::launch(SUM, &[(5, "")]);
    assert_eq!(client.stop(), 6);
    let steps =
        ["next", "next", "next", "stepIn", "next", "stepOut", "next", "next", "next", "next", "next", "next", "next"];
    assert_eq!(steps.map(|step| client.go(step).stop()), [7, 8, 11, 2, 3, 7, 8, 9, 7, 8, 11, 7, 13]);
    assert_eq!((client.go("next").exit_status(), client.printed.as_str()), (0, "4\n"));
}

#[test]
fn a_stop_shows_each_call_with_its_variables() {
    let mut client = Client::launch(SUM, &[(3, "n == 2")]);
    assert_eq!(client.event("stopped")["reason"], "breakpoint");
    let frames = client.frames();
    assert_eq!((&frames[0]["name"], &frames[1]["line"]), (&json!("twice"), &json!(11)));
    assert_eq!(frames[0]["source"]["path"], json!(client.path));
    assert_eq!([client.locals(0), client.locals(1)], ["n = 2; doubled = 4", "i = 2"]);
    let scopes = client.ask("scopes", json!({ "frameId": frames[0]["id"] }));
    assert_eq!(client.parts(&scopes["scopes"][1]), "total = 0");
    assert_eq!(client.go("continue").exit_status(), 0);
}

#[test]
fn a_parallel_body_stops_at_its_elements_in_order() {
    let text = "void run(int scale) {\n auto xs = range(5000);\n parallel_for (auto& x : xs) { x *= scale; }\n\
        print(parallel_reduce(xs, 0, (sum, x) =>\n sum + x,\n (a, b) => a + b));\n}\nrun(2);";
    let mut client = Client::launch(text, &[(3, "x % 2000 == scale"), (5, "x % 4000 == 2")]);
    for (line, x) in [(3, 2), (3, 2002), (3, 4002), (5, 2), (5, 4002), (5, 8002)] {
        assert_eq!((client.stop(), client.evaluate("x")), (line, x.to_string()));
        client.go("continue");
    }
    assert_eq!((client.exit_status(), client.printed.as_str()), (0, "24995000\n"));
}

#[test]
fn a_line_stops_once_for_each_visit() {
    let text = "int a = 0; a++; a++;\nfor (int x : [1, 2]) { a += x; a++; }\nint f(int n) { if (n > 0) { f(n - 1); } return n; }\nf(1);";
    let mut client = Client::launch(text, &[(1, ""), (2, ""), (3, "")]);
    for line in [1, 2, 2, 3, 3] {
        assert_eq!(client.stop(), line);
        client.go("continue");
    }
    assert_eq!(client.exit_status(), 0);
}

#[test]
fn an_uncaught_error_stops_where_it_is_raised() {
    let text = "int at(array<int> xs, int i) {\n string why = \"kept\";\n return xs[i];\n}\ntry { at([], 0); } catch (e) { }\nat([7], 3);";
    let mut client = Client::launch(text, &[]);
    assert_eq!((client.stop(), client.locals(0).as_str()), (3, "xs = [7]; i = 3; why = \"kept\""));
    let error = client.ask("exceptionInfo", json!({ "threadId": 1 }));
    assert_eq!(error["description"], "Array index 3 out of bounds for array of size 1");
    assert_eq!(client.go("continue").exit_status(), 1);
    assert!(client.printed.starts_with("error: Array index 3"), "{}", client.printed);
}

#[test]
fn caught_errors_stop_if_the_client_asks() {
    let mut client = Client::start(&[("main.ab", b"try {\n throw [1, 2];\n} catch (e) {\n io::exit(e[1]);\n}")]);
    client.ask("setExceptionBreakpoints", json!({ "filters": ["all"] }));
    client.ask("configurationDone", json!({}));
    client.ask("launch", json!({ "program": "main.ab" }));
    assert_eq!(client.event("stopped")["text"], "[1, 2]");
    assert_eq!((client.go("next").stop(), client.locals(0).as_str()), (4, "e = [1, 2]"));
    assert_eq!(client.go("continue").exit_status(), 2);
}

#[test]
fn breakpoints_wait_for_the_program_and_positions_count_as_the_client_does() {
    let files: [(&str, &[u8]); 2] = [
        ("größe.ab", "// é\r\n\r\n/*😀*/ print(io::args(), io::read_text(\"-\"));\r\n".as_bytes()),
        ("main.ab", "import \"größe.ab\";".as_bytes()),
    ];
    let mut client = Client::start(&files);
    let set = client.set_breakpoints(&[(1, ""), (4, ""), (3, "1 +")]);
    assert!(set[0]["verified"] == false && set[2]["message"].as_str().unwrap().contains("the condition is wrong"));
    client.ask("launch", json!({ "program": "main.ab", "args": ["x"] }));
    let moved = client.event("breakpoint");
    assert_eq!(moved["breakpoint"], json!({ "id": set[0]["id"], "verified": true, "line": 3 }));
    client.ask("configurationDone", json!({}));
    assert_eq!((client.stop(), &client.frames()[0]["column"]), (3, &json!(8)));
    assert_eq!((client.go("continue").exit_status(), client.printed.as_str()), (0, "[\"x\"]\n"));
}

#[test]
fn an_endless_loop_can_be_paused_and_left() {
    let mut client = Client::start(&[("main.ab", b"print(1);\nwhile (true) { }")]);
    client.ask("launch", json!({ "program": "main.ab", "stopOnEntry": true }));
    client.ask("configurationDone", json!({}));
    assert_eq!(client.event("stopped")["reason"], "entry");
    client.go("continue").event("output");
    assert_eq!(client.go("pause").stop(), 2);
    client.go("continue").ask("disconnect", json!({}));
}

#[test]
fn no_message_ends_the_debugger() {
    let mut client = Client::start(&[("main.ab", b"print(1);\nprint(2);"), ("wrong.ab", b"print(x);")]);
    let garbage: [&[u8]; 5] = [
        b"\xFF\xFE nonsense\r\n\r\n",
        b"Content-Length: 3\r\n\r\n{{{",
        b"Content-Length: 2\r\n\r\n[]",
        b"Content-Length: 99999999999999999999\r\n\r\n",
        b"Content-Length: 1\r\n\r\n{\"too\": \"long\"}",
    ];
    client.output.write_all(&garbage.concat()).unwrap();
    assert!(client.try_to("launch", json!({ "program": "wrong.ab" })).unwrap_err().contains("unknown name 'x'"));
    for (command, arguments) in
        [("launch", json!({})), ("dance", json!(1)), ("next", json!({ "threadId": 1 })), ("attach", json!({}))]
    {
        assert!(client.try_to(command, arguments).is_err(), "{command}");
    }
    client.ask("launch", json!({ "program": "main.ab" }));
    client.set_breakpoints(&[(2, "nope > 1"), (0, "false"), (u32::MAX, "")]);
    client.ask("configurationDone", json!({}));
    assert!(client.stop() == 2 && client.printed.contains("condition failed: unknown name 'nope'"));
    assert!(client.try_to("scopes", json!({ "frameId": i64::MIN })).is_err());
    assert!(client.try_to("variables", json!({ "variablesReference": 77 })).is_err());
    assert_eq!(client.go("continue").exit_status(), 0);
}
