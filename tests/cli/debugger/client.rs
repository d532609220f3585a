//! A client of the Debug Adapter Protocol, as small as the tests allow.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Child;

use serde_json::{Value, json};

use crate::{command, folder_with};

pub struct Client {
    input: Box<dyn BufRead>,
    pub output: Box<dyn Write>,
    sent: i64,
    events: VecDeque<Value>,
    /// All that the script has printed so far.
    pub printed: String,
    /// The script that breakpoints are set in.
    pub path: PathBuf,
    adapter: Option<(Child, tempfile::TempDir)>,
}

impl Client {
    fn over(input: impl Read + 'static, output: impl Write + 'static, path: PathBuf) -> Self {
        let (input, output) = (Box::new(BufReader::new(input)), Box::new(output));
        let mut client =
            Self { input, output, sent: 0, events: VecDeque::new(), printed: String::new(), path, adapter: None };
        client.ask("initialize", json!({ "adapterID": "abreast" }));
        client.event("initialized");
        client
    }

    /// Starts `abreast debug` beside these files. The first is the main one.
    pub fn start(files: &[(&str, &[u8])]) -> Self {
        let folder = folder_with(files);
        let mut child = command(folder.path(), &["debug"]).spawn().unwrap();
        let path = folder.path().join(files[0].0);
        let mut client = Self::over(child.stdout.take().unwrap(), child.stdin.take().unwrap(), path);
        client.adapter = Some((child, folder));
        client
    }

    /// Runs a script with breakpoints on these lines, each with a condition unless that is empty.
    pub fn launch(text: &str, breakpoints: &[(u32, &str)]) -> Self {
        let mut client = Self::start(&[("main.ab", text.as_bytes())]);
        client.ask("launch", json!({ "program": client.path }));
        client.set_breakpoints(breakpoints);
        client.ask("configurationDone", Value::Null);
        client
    }

    pub fn connect(port: u16, path: &str) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        Self::over(stream.try_clone().unwrap(), stream, path.into())
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.input.read_line(&mut header).unwrap() > 0, "the debugger has ended");
        }
        let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.input.read_exact(&mut body).unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap();
        if message["event"] == "output" {
            self.printed += message["body"]["output"].as_str().unwrap();
        }
        message
    }

    /// Gives the body of the response, or its message if the request failed.
    pub fn try_to(&mut self, command: &str, arguments: Value) -> Result<Value, String> {
        self.sent += 1;
        let text =
            json!({ "seq": self.sent, "type": "request", "command": command, "arguments": arguments }).to_string();
        self.output.write_all(format!("Content-Length: {}\r\n\r\n{text}", text.len()).as_bytes()).unwrap();
        loop {
            let message = self.receive();
            if message["type"] == "event" {
                self.events.push_back(message);
                continue;
            }
            assert_eq!((&message["request_seq"], &message["command"]), (&json!(self.sent), &json!(command)));
            let is_success = message["success"] == true;
            return if is_success {
                Ok(message["body"].clone())
            } else {
                Err(message["message"].as_str().unwrap().to_owned())
            };
        }
    }

    #[track_caller]
    pub fn ask(&mut self, command: &str, arguments: Value) -> Value {
        self.try_to(command, arguments).unwrap()
    }

    /// The body of the next event of this kind. No stop or end may come before it.
    #[track_caller]
    pub fn event(&mut self, kind: &str) -> Value {
        loop {
            let event = self.events.pop_front().unwrap_or_else(|| self.receive());
            if event["event"] == kind {
                return event["body"].clone();
            }
            assert!(
                event["event"] != "stopped" && event["event"] != "exited",
                "{event} came before '{kind}':\n{}",
                self.printed
            );
        }
    }

    pub fn set_breakpoints(&mut self, lines: &[(u32, &str)]) -> Value {
        let breakpoints: Vec<_> =
            lines.iter().map(|(line, condition)| json!({ "line": line, "condition": condition })).collect();
        self.ask("setBreakpoints", json!({ "source": { "path": self.path }, "breakpoints": breakpoints }))["breakpoints"].take()
    }

    pub fn frames(&mut self) -> Vec<Value> {
        self.ask("stackTrace", json!({ "threadId": 1 }))["stackFrames"].as_array().unwrap().clone()
    }

    /// Waits for a stop, and gives its line.
    #[track_caller]
    pub fn stop(&mut self) -> i64 {
        self.event("stopped");
        self.frames()[0]["line"].as_i64().unwrap()
    }

    /// Goes on by a request such as `next`.
    pub fn go(&mut self, command: &str) -> &mut Self {
        self.ask(command, json!({ "threadId": 1 }));
        self
    }

    #[track_caller]
    pub fn exit_status(&mut self) -> i64 {
        self.event("exited")["exitCode"].as_i64().unwrap()
    }

    /// The parts of a scope or a value, each as `name = value`.
    pub fn parts(&mut self, holder: &Value) -> String {
        let variables = self.ask("variables", json!({ "variablesReference": holder["variablesReference"] }));
        let show = |part: &Value| format!("{} = {}", part["name"].as_str().unwrap(), part["value"].as_str().unwrap());
        variables["variables"].as_array().unwrap().iter().map(show).collect::<Vec<_>>().join("; ")
    }

    /// The locals of a frame, counting from the innermost.
    pub fn locals(&mut self, frame: usize) -> String {
        let id = self.frames()[frame]["id"].clone();
        let scopes = self.ask("scopes", json!({ "frameId": id }));
        self.parts(&scopes["scopes"][0])
    }

    /// The value of an expression in the innermost frame, or what is wrong with it.
    pub fn evaluate(&mut self, expression: &str) -> String {
        let answer = self.try_to("evaluate", json!({ "expression": expression }));
        answer.map_or_else(|why| format!("! {why}"), |body| body["result"].as_str().unwrap().to_owned())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // The debugger ends when its input does.
        self.output = Box::new(std::io::sink());
        self.input = Box::new(std::io::empty());
        if let Some((child, _)) = &mut self.adapter {
            let status = child.wait().unwrap();
            assert!(status.success() || std::thread::panicking(), "the debugger ended with {status}");
        }
    }
}
