//! A client that talks to `abreast lsp` through its standard streams.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::{command, folder_with};

pub struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    pub folder: tempfile::TempDir,
    /// The notifications that came while an answer was awaited.
    unread: Vec<Value>,
    count: i64,
}

/// A text without its `@`, and the position of that.
pub fn marked(text: &str) -> (String, Value) {
    let (before, after) = text.split_once('@').unwrap();
    (format!("{before}{after}"), end_of(before))
}

pub fn end_of(text: &str) -> Value {
    let line = text.rsplit('\n').next().unwrap();
    json!({ "line": text.matches('\n').count(), "character": line.encode_utf16().count() })
}

/// `line:column-column`, counted from 0.
pub fn shown(range: &Value) -> String {
    format!("{}:{}-{}", range["start"]["line"], range["start"]["character"], range["end"]["character"])
}

impl Editor {
    /// Starts a server in a new folder with these files.
    pub fn start(files: &[(&str, &str)]) -> Self {
        let folder = folder_with(&files.iter().map(|(name, text)| (*name, text.as_bytes())).collect::<Vec<_>>());
        let mut server = command(folder.path(), &["lsp"]);
        let mut server = server
            .env("XDG_CACHE_HOME", folder.path().join(".cache"))
            .stderr(std::process::Stdio::inherit())
            .spawn()
            .unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { server, output, folder, unread: Vec::new(), count: 0 };
        editor.request("initialize", json!({ "rootUri": editor.uri(""), "capabilities": {} }));
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        let path = self.folder.path().join(name).display().to_string().replace('\\', "/");
        let escape =
            |byte: u8| if byte.is_ascii_graphic() { char::from(byte).to_string() } else { format!("%{byte:02X}") };
        format!("file:///{}", path.trim_start_matches('/').bytes().map(escape).collect::<String>())
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.output.read_line(&mut header).unwrap() > 0, "the server has ended");
        }
        let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap();
        assert!(!message.to_string().contains("has failed on this"), "{message}");
        message
    }

    /// The first message that passes a test, among those that have come and those to come.
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        while !self.unread.iter().any(&is_wanted) {
            let message = self.receive();
            self.unread.push(message);
        }
        self.unread.remove(self.unread.iter().position(is_wanted).unwrap())
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": parameters }).to_string());
    }

    /// The result, or else the error.
    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.count += 1;
        let id = self.count;
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": parameters }).to_string());
        let response = self.wait_for(|message| message["id"] == id);
        response.get("error").unwrap_or(&response["result"]).clone()
    }

    /// A request about a position in a file. `more` has its other parameters.
    pub fn ask(&mut self, method: &str, name: &str, position: &Value, mut more: Value) -> Value {
        (more["textDocument"], more["position"]) = (json!({ "uri": self.uri(name) }), position.clone());
        self.request(&format!("textDocument/{method}"), more)
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.unread.clear();
        self.count += 1;
        let document = json!({ "uri": self.uri(name), "languageId": "abreast", "version": self.count, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Opens a text in which `@` marks a position, and asks about that.
    pub fn ask_at(&mut self, method: &str, text: &str, more: Value) -> Value {
        let (text, position) = marked(text);
        self.open("main.ab", &text);
        self.ask(method, "main.ab", &position, more)
    }

    pub fn change(&mut self, name: &str, change: Value) {
        self.count += 1;
        let document = json!({ "uri": self.uri(name), "version": self.count });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }));
    }

    /// Those for the file that has just been opened or changed.
    pub fn diagnostics(&mut self) -> Vec<Value> {
        let version = self.count;
        let published = self.wait_for(|message| message["params"]["version"] == version);
        published["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// Gives the server's exit status.
    pub fn quit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        std::io::copy(&mut self.output, &mut std::io::sink()).unwrap();
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
