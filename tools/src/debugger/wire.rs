//! The protocol's messages as bytes: each is a header with its length, a blank line, and that much JSON.

use std::io::{BufRead, Read, Write};

use dap::events::{Event, OutputEventBody};
use dap::responses::ResponseBody;
use dap::types::OutputEventCategory;
use serde_json::{Value, json};

const LONGEST_HEADER: u64 = 1 << 10;
const LONGEST_MESSAGE: u64 = 16 << 20;

pub enum Incoming {
    Message(Value),
    /// A body that is no JSON.
    Garbled,
    /// A line that is no header of this protocol.
    Foreign,
    Ended,
}

pub fn read(input: &mut impl BufRead) -> Incoming {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if !matches!(input.by_ref().take(LONGEST_HEADER).read_until(b'\n', &mut line), Ok(1..)) {
            return Incoming::Ended;
        }
        let line = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        // After a wrong length, the rest of that body comes before the next header on its line.
        match (line.rsplit_once("content-length:"), length) {
            (Some((_, number)), _) => length = number.trim().parse().ok().filter(|&bytes| bytes <= LONGEST_MESSAGE),
            (None, Some(length)) if line.is_empty() => return read_body(input, length),
            (None, _) if line.starts_with("content-type:") => {}
            (None, _) => return Incoming::Foreign,
        }
    }
}

fn read_body(input: &mut impl BufRead, length: u64) -> Incoming {
    let mut body = Vec::new();
    match input.take(length).read_to_end(&mut body) {
        Ok(read) if read as u64 == length => serde_json::from_slice(&body).map_or(Incoming::Garbled, Incoming::Message),
        _ => Incoming::Ended,
    }
}

/// What a response must repeat of its request.
pub struct Asked {
    pub seq: i64,
    pub command: String,
}

pub type Answer = Result<ResponseBody, String>;

/// The way to the client. With none, or one that has gone, messages are dropped.
#[derive(Default)]
pub struct Client {
    output: Option<Box<dyn Write + Send>>,
    sent: i64,
    /// What it calls the first line and the first column, less one.
    pub line_shift: i64,
    pub column_shift: i64,
}

impl Client {
    pub fn new(output: Box<dyn Write + Send>) -> Self {
        Self { output: Some(output), ..Self::default() }
    }

    pub fn respond(&mut self, asked: &Asked, answer: Answer) {
        let mut message = match &answer {
            Ok(body) => json!(body),
            Err(why) => json!({ "message": why, "body": {} }),
        };
        message["request_seq"] = json!(asked.seq);
        message["command"] = json!(asked.command);
        message["success"] = json!(answer.is_ok());
        self.send("response", message);
    }

    pub fn event(&mut self, event: Event) {
        self.send("event", json!(event));
    }

    pub fn output(&mut self, category: OutputEventCategory, output: String) {
        self.event(Event::Output(OutputEventBody { category: Some(category), output, ..Default::default() }));
    }

    fn send(&mut self, kind: &str, mut message: Value) {
        let Some(output) = &mut self.output else { return };
        self.sent += 1;
        message["seq"] = json!(self.sent);
        message["type"] = json!(kind);
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        // The reader finds out that the client has gone, and ends the session.
        _ = output.write_all(framed.as_bytes()).and_then(|()| output.flush());
    }
}
