//! How soon the language server answers after an edit, beside one `abreast check` of the same project.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::table::Table;
use crate::trial::{self, Trial};
use crate::{Result, compile, programs};

const LINES: usize = 10_000;

struct Server {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = json!("2.0");
        let (body, input) = (message.to_string(), self.process.stdin.as_mut().ok_or("the server has no input")?);
        Ok(input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?)
    }

    fn receive(&mut self) -> Result<Value> {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") && self.output.read_line(&mut header)? > 0 {}
        let length = header.trim().strip_prefix("Content-Length: ").ok_or("the server has ended")?;
        let mut body = vec![0; length.parse()?];
        self.output.read_exact(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }
}

pub fn report(runs: usize) -> Result<()> {
    let (abreast, text) = (programs::abreast()?, compile::program(LINES));
    let path = programs::generated_script("editing", &text)?;
    let mut check = Command::new(&abreast);
    check.arg("check").arg(&path);
    let checking = trial::fastest(&mut [Trial { command: check, expected: None, times_itself: false }], runs)?[0];

    let mut process = Command::new(&abreast).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let output = BufReader::new(process.stdout.take().ok_or("the server has no output")?);
    let mut server = Server { process, output };
    let uri = format!("file://{}", path.display()).replace(' ', "%20");
    server.send(json!({ "id": 0, "method": "initialize", "params": { "capabilities": {} } }))?;
    let document = json!({ "uri": uri, "languageId": "abreast", "version": 0, "text": text });
    server.send(json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }))?;
    while server.receive()?["params"]["version"] != 0 {}

    // Each edit adds a line that has no error, so the whole of `check` has to run. Completion is asked for in it at once.
    let (mut completing, mut diagnosing) = (f64::INFINITY, f64::INFINITY);
    for version in 1..=runs {
        let at = |character: u32| json!({ "line": LINES + version - 1, "character": character });
        let change = json!({ "range": { "start": at(0), "end": at(0) }, "text": "squad_0[0].hurt(1);\n" });
        let edit = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] });
        let place = json!({ "textDocument": { "uri": uri }, "position": at(11) });
        let start = Instant::now();
        server.send(json!({ "method": "textDocument/didChange", "params": edit }))?;
        server.send(json!({ "id": version, "method": "textDocument/completion", "params": place }))?;
        for _ in 0..2 {
            let (message, time) = (server.receive()?, start.elapsed().as_secs_f64() * 1000.0);
            if message["result"].to_string().contains("is_alive") {
                completing = completing.min(time);
            } else if message["params"]["version"] == version && message["params"]["diagnostics"] == json!([]) {
                diagnosing = diagnosing.min(time);
            } else {
                return Err(format!("the server has sent {message}").into());
            }
        }
    }
    server.send(json!({ "method": "exit" }))?;
    server.process.wait()?;

    let table = Table::start(&format!("{LINES} lines"), &["ms".into(), "ratio".into()]);
    for (name, time) in [("abreast check", checking), ("completion", completing), ("diagnostics", diagnosing)] {
        table.row(name, &[format!("{time:.2}"), format!("{:.2}", time / checking)]);
    }
    Ok(())
}
