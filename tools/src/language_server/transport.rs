//! Messages in and out. Reading goes on after one that is malformed, from the next header that it can find.

use std::io::{BufRead, Read, Write};
use std::sync::{Mutex, PoisonError};

use lsp_server::{ErrorCode, Message, Notification};
use lsp_types::{LogMessageParams, MessageType, notification};
use serde_json::{Value, json};

/// Twice the largest script, which leaves room for its escapes.
const LONGEST_MESSAGE: u64 = 128 << 20;
const LONGEST_LINE: u64 = 1 << 20;

/// Something that is no message, with the id of the request that it was meant to be, or null.
pub struct Malformed {
    id: Value,
    code: ErrorCode,
    why: String,
}

/// The next message, or nothing at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, Malformed>> {
    let unreadable = |why: String| Malformed { id: Value::Null, code: ErrorCode::ParseError, why };
    let Some(length) = read_headers(input)? else {
        return Some(Err(unreadable("the message has no valid Content-Length".to_owned())));
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok().filter(|&read| read as u64 == length)?;
    Some(serde_json::from_slice(&body).map_err(|error| unreadable(error.to_string())).and_then(message))
}

/// Reads up to an empty line, and gives the length of the body if a header has said it.
fn read_headers(input: &mut impl BufRead) -> Option<Option<u64>> {
    let (mut length, mut has_header) = (None, false);
    loop {
        let mut bytes = Vec::new();
        input.take(LONGEST_LINE).read_until(b'\n', &mut bytes).ok().filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        if has_header && line.trim().is_empty() {
            return Some(length);
        }
        has_header |= !line.trim().is_empty();
        // What is left of a malformed message may stand before the header, since a body ends with no new line.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok().filter(|&length| length <= LONGEST_MESSAGE);
        }
    }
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

    /// A client that has gone cannot be told so. Its input ends too, which ends the server.
    fn write(&self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) {
        let output = &mut **self.0.lock().unwrap_or_else(PoisonError::into_inner);
        _ = write(output).and_then(|()| output.flush());
    }

    pub fn send(&self, message: impl Into<Message>) {
        self.write(|mut output| message.into().write(&mut output));
    }

    pub fn notify<N: notification::Notification>(&self, parameters: N::Params) {
        self.send(Notification::new(N::METHOD.to_owned(), parameters));
    }

    pub fn log(&self, message: String) {
        self.notify::<notification::LogMessage>(LogMessageParams { typ: MessageType::WARNING, message });
    }

    /// A [`Message`] cannot have a null id, which the answer to an unreadable request needs.
    pub fn refuse_message(&self, Malformed { id, code, why }: Malformed) {
        let body = json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code as i32, "message": why } }).to_string();
        self.write(|output| write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()));
    }
}
