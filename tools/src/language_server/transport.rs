//! Messages in and out. Reading goes on after one that is malformed, from the next header that it can find.

use std::io::{BufRead, Write};
use std::sync::{Mutex, PoisonError};

use lsp_server::{ErrorCode, Message, Notification};
use lsp_types::{LogMessageParams, MessageType, notification};
use serde_json::{Value, json};

use crate::framing;

/// Something that is no message, with the id of the request that it was meant to be, or null.
pub struct Malformed {
    id: Value,
    code: ErrorCode,
    why: String,
}

/// The next message, or nothing at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, Malformed>> {
    let unreadable = |why: String| Malformed { id: Value::Null, code: ErrorCode::ParseError, why };
    Some(framing::read(input)?.body.map_err(unreadable).and_then(message))
}

fn message(value: Value) -> Result<Message, Malformed> {
    let id = value.get("id").filter(|id| id.is_number() || id.is_string()).cloned().unwrap_or_default();
    let has_method = value.get("method").is_some();
    match serde_json::from_value(value) {
        // With an id and a method that is no string, it would pass for a response.
        Ok(Message::Response(_)) if has_method => {
            Err(Malformed { id, code: ErrorCode::InvalidRequest, why: "the method is no string".to_owned() })
        }
        parsed => parsed.map_err(|error| Malformed { id, code: ErrorCode::InvalidRequest, why: error.to_string() }),
    }
}

/// The way to the client, which both of the server's threads write to.
pub struct Client(Mutex<Box<dyn Write + Send>>);

impl Client {
    pub fn new(output: impl Write + Send + 'static) -> Self {
        Self(Mutex::new(Box::new(output)))
    }

    fn write(&self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        framing::write(&mut **self.0.lock().unwrap_or_else(PoisonError::into_inner), &message);
    }

    pub fn send(&self, message: impl Into<Message>) {
        self.write(json!(Into::<Message>::into(message)));
    }

    pub fn notify<N: notification::Notification>(&self, parameters: N::Params) {
        self.send(Notification::new(N::METHOD.to_owned(), parameters));
    }

    pub fn log(&self, message: String) {
        self.notify::<notification::LogMessage>(LogMessageParams { typ: MessageType::WARNING, message });
    }

    /// A [`Message`] cannot have a null id, which the answer to an unreadable request needs.
    pub fn refuse_message(&self, Malformed { id, code, why }: Malformed) {
        self.write(json!({ "id": id, "error": { "code": code as i32, "message": why } }));
    }
}
