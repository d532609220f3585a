//! The messages of the debugger and of the language server as bytes: headers that give a length, an empty line, and that
//! much JSON. After anything else, reading goes on from the next header that can be found.

use std::io::{BufRead, Read, Write};

use serde_json::Value;

/// Twice the largest script, which leaves room for its escapes.
const LONGEST_BODY: u64 = 128 << 20;
const LONGEST_LINE: u64 = 1 << 20;

pub struct Frame {
    /// Its JSON, or why it has none.
    pub body: Result<Value, String>,
    /// A line came before it that is no header of these protocols.
    pub has_foreign_header: bool,
}

/// The next frame, or nothing at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Frame> {
    let (mut length, mut has_header, mut has_foreign_header) = (None, false, false);
    loop {
        let mut bytes = Vec::new();
        input.take(LONGEST_LINE).read_until(b'\n', &mut bytes).ok().filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(&bytes).trim().to_ascii_lowercase();
        // What is left of a malformed message may stand before the header, since a body ends with no new line.
        match line.rsplit_once("content-length:") {
            Some((_, value)) => length = value.trim().parse().ok().filter(|&length| length <= LONGEST_BODY),
            None if line.is_empty() && has_header => break,
            None => has_foreign_header |= !line.is_empty() && !line.starts_with("content-type:"),
        }
        has_header |= !line.is_empty();
    }
    let Some(length) = length else {
        return Some(Frame { body: Err("the message has no valid Content-Length".to_owned()), has_foreign_header });
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok().filter(|&read| read as u64 == length)?;
    Some(Frame { body: serde_json::from_slice(&body).map_err(|error| error.to_string()), has_foreign_header })
}

/// A client that has gone cannot be told so. Its input ends too, and that ends the session.
pub fn write(output: &mut dyn Write, message: &Value) {
    let body = message.to_string();
    let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    _ = output.write_all(framed.as_bytes()).and_then(|()| output.flush());
}
