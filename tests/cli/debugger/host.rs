//! A debugger that attaches to a host.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use abreast::{Debugger, Engine, Limits};
use serde_json::json;

use super::client::Client;

#[test]
fn clients_attach_to_a_running_game_and_leave_it_running() {
    let debugger = Debugger::listen(0).unwrap();
    let text = "int frame = 0;\nvoid tick(array<int>& scores) {\n    frame++;\n}";
    let program = Engine::new().debugger(&debugger).compile("scripts/game.ab", text).unwrap();
    let is_over = Arc::new(AtomicBool::new(false));
    let must_end = is_over.clone();
    let game = std::thread::spawn(move || {
        let mut script = program.start(Limits::new()).unwrap();
        let tick = script.function::<&mut [i64], ()>("tick").unwrap();
        while !must_end.load(Ordering::Relaxed) {
            tick.call(&mut script, &mut [3, 4]).unwrap();
        }
    });
    for _ in 0..2 {
        let mut client = Client::connect(debugger.port().unwrap(), "/project/assets/scripts/game.ab");
        assert!(client.try_to("launch", json!({ "program": "other.ab" })).is_err());
        client.ask("attach", json!({}));
        assert_eq!(client.set_breakpoints(&[(3, "")])[0]["verified"], true);
        client.ask("configurationDone", json!({}));
        assert_eq!((client.stop(), client.locals(0).as_str()), (3, "scores = [3, 4]"));
        let frame: i64 = client.evaluate("frame").parse().unwrap();
        client.go("continue").stop();
        assert!(debugger.is_attached() && client.evaluate("frame") == (frame + 1).to_string());
    }
    is_over.store(true, Ordering::Relaxed);
    game.join().unwrap();
}

#[test]
fn a_web_request_gets_no_answer() {
    let debugger = Debugger::listen(0).unwrap();
    let mut stream = TcpStream::connect(("127.0.0.1", debugger.port().unwrap())).unwrap();
    let body = r#"{"seq":1,"type":"request","command":"threads"}"#;
    stream.write_all(format!("POST / HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
    let mut answer = Vec::new();
    _ = stream.read_to_end(&mut answer);
    assert_eq!(answer, b"");
}
