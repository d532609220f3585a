//! The debugger's responses and events, on their way to its client.

use std::io::Write;

use dap::events::{Event, OutputEventBody};
use dap::responses::ResponseBody;
use dap::types::OutputEventCategory;
use serde_json::{Value, json};

use crate::framing;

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
        framing::write(output, &message);
    }
}
