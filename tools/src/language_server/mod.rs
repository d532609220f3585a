//! The language server: diagnostics, hover, completion, signature help, navigation, renaming, symbols, formatting, and a
//! hint on how each loop will run.
//!
//! It keeps only the texts of the open files. Each answer comes from the compiler's own front end, run on those texts
//! and on the files that they import, so an editor sees just what a load would. Checking and compiling happen on a second
//! thread, so typing never waits for them. No message and no text, however broken, ends the server.

mod background;
mod comments;
mod completion;
mod navigation;
mod places;
mod project;
mod symbols;
mod transport;
mod workspace;

use std::io::{BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc;

pub use abreast_compiler::interface::Library;
use abreast_compiler::vector::Target;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::background::Job;
use self::navigation::Indexes;
use self::transport::Client;
use self::workspace::Workspace;

/// What the server needs from the program that runs it.
#[derive(Clone, Copy)]
pub struct Environment {
    /// All that scripts can name, with the host's exported bindings if a project has any.
    pub library: fn(bindings: Option<&str>) -> Result<Library, String>,
    pub read: fn(&Path) -> std::io::Result<String>,
    /// The vectors that the hints on loops are for.
    pub target: Target,
}

/// Why a request has no result.
struct Refusal(ErrorCode, String);

type Answer<T> = Result<T, Refusal>;

/// Serves one client until it says `exit` or its input ends. Tells whether it had asked for a shutdown before that.
pub fn serve(mut input: impl BufRead, output: impl Write + Send + 'static, environment: Environment) -> bool {
    /// Dropping a deep syntax tree takes more stack than a thread has by default.
    const STACK: usize = 16 << 20;
    let client = Client::new(output);
    std::thread::scope(|scope| {
        let (jobs, waiting) = mpsc::channel();
        let worker = std::thread::Builder::new().stack_size(STACK);
        if worker.spawn_scoped(scope, || background::work(waiting, &client)).is_err() {
            return false;
        }
        let workspace = Workspace::new(environment);
        let mut server = Server { client: &client, jobs, workspace, indexes: Indexes::default(), stage: Stage::New };
        while let Some(message) = transport::read(&mut input) {
            match message {
                Ok(Message::Request(request)) => server.request(request),
                Ok(Message::Notification(exit)) if exit.method == notification::Exit::METHOD => break,
                Ok(Message::Notification(notification)) => server.notification(notification),
                Ok(Message::Response(_)) => {}
                Err(malformed) => client.refuse_message(malformed),
            }
        }
        server.stage == Stage::ShutDown
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Running,
    ShutDown,
}

struct Server<'s> {
    client: &'s Client,
    jobs: mpsc::Sender<Job>,
    workspace: Workspace,
    indexes: Indexes,
    stage: Stage,
}

fn parameters<T: DeserializeOwned>(given: Value) -> Answer<T> {
    serde_json::from_value(given).map_err(|error| Refusal(ErrorCode::InvalidParams, error.to_string()))
}

/// A fault in the compiler costs one answer, and no more.
fn response(id: RequestId, answer: impl FnOnce() -> Answer<Value>) -> Response {
    let failed = |_| Err(Refusal(ErrorCode::InternalError, "the server has failed on this request".to_owned()));
    match catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(failed) {
        Ok(result) => Response::new_ok(id, result),
        Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
    }
}

impl Server<'_> {
    fn request(&mut self, Request { id, method, params }: Request) {
        if method == request::InlayHintRequest::METHOD && self.stage == Stage::Running {
            _ = self.jobs.send(Job::Hints(self.workspace.clone(), id, params));
        } else {
            self.client.send(response(id, || self.answer(&method, params)));
        }
    }

    fn answer(&mut self, method: &str, given: Value) -> Answer<Value> {
        let refuse = |code, message: &str| Err(Refusal(code, message.to_owned()));
        let Self { workspace, indexes, .. } = self;
        Ok(match (self.stage, method) {
            (Stage::New, request::Initialize::METHOD) => {
                workspace.set_folders(&given);
                self.stage = Stage::Running;
                introduction()
            }
            (Stage::New, _) => return refuse(ErrorCode::ServerNotInitialized, "the first request must be initialize"),
            (Stage::ShutDown, _) => return refuse(ErrorCode::InvalidRequest, "the server has been shut down"),
            (_, request::Shutdown::METHOD) => {
                self.stage = Stage::ShutDown;
                Value::Null
            }
            (_, request::Completion::METHOD) => json!(completion::complete(workspace, &parameters(given)?)),
            (_, request::SignatureHelpRequest::METHOD) => json!(completion::signatures(workspace, &parameters(given)?)),
            (_, request::HoverRequest::METHOD) => json!(indexes.hover(workspace, &parameters(given)?)),
            (_, request::GotoDefinition::METHOD) => json!(indexes.definitions(workspace, &parameters(given)?)),
            (_, request::References::METHOD) => json!(indexes.references(workspace, &parameters(given)?)),
            (_, request::PrepareRenameRequest::METHOD) => {
                json!(indexes.prepare_rename(workspace, &parameters(given)?)?)
            }
            (_, request::Rename::METHOD) => {
                // Files may have changed on the disk with no word from the editor.
                workspace.look_at_disk();
                *indexes = Indexes::default();
                json!(indexes.rename(workspace, &parameters(given)?)?)
            }
            (_, request::DocumentSymbolRequest::METHOD) => json!(symbols::of_document(workspace, &parameters(given)?)),
            (_, request::WorkspaceSymbolRequest::METHOD) => {
                json!(symbols::of_workspace(workspace, &parameters(given)?))
            }
            (_, request::Formatting::METHOD) => json!(workspace.format(&parameters(given)?)),
            _ => return refuse(ErrorCode::MethodNotFound, &format!("the server has no method '{method}'")),
        })
    }

    fn notification(&mut self, Notification { method, params }: Notification) {
        if self.stage != Stage::Running {
            return;
        }
        let outcome = match method.as_str() {
            notification::DidOpenTextDocument::METHOD => parameters(params).map(|opened| self.workspace.open(opened)),
            notification::DidChangeTextDocument::METHOD => parameters(params).map(|edit| self.workspace.change(edit)),
            notification::DidCloseTextDocument::METHOD => parameters(params).map(|closed| self.workspace.close(closed)),
            notification::DidSaveTextDocument::METHOD | notification::DidChangeWatchedFiles::METHOD => {
                self.workspace.look_at_disk();
                Ok(())
            }
            _ => return,
        };
        match outcome {
            Ok(()) => {
                self.indexes = Indexes::default();
                _ = self.jobs.send(Job::Diagnose(self.workspace.clone()));
            }
            Err(Refusal(_, why)) => self.client.log(format!("'{method}' is ignored: {why}")),
        }
    }
}

fn introduction() -> Value {
    json!({
        "serverInfo": { "name": "abreast", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL, "save": true },
            "completionProvider": { "triggerCharacters": [".", ":"] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "renameProvider": { "prepareProvider": true },
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "documentFormattingProvider": true,
            "inlayHintProvider": true,
        },
    })
}
