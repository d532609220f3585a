//! The reader: takes one client's requests in turn, and answers those that need no look at a script's values.

use std::io::{BufRead, Write};

use dap::events::Event;
use dap::requests::{Command, InitializeArguments, Request, SetBreakpointsArguments};
use dap::responses::{self, ResponseBody};
use dap::types::{Capabilities, ExceptionBreakpointsFilter, Thread};
use serde_json::{Value, json};

use super::Launch;
use super::session::{Session, Shared, Stride, THREAD};
use super::wire::{Answer, Asked, Client};
use crate::framing;

const UNCAUGHT_ERRORS: &str = "uncaught";
const ALL_ERRORS: &str = "all";

/// What the process is to the client.
#[derive(Clone, Copy)]
pub enum Role<'l> {
    /// It runs a script when it is asked to.
    Launcher(&'l dyn Fn(Launch) -> Result<(), String>),
    /// It runs its own scripts, which the client may only watch.
    Host,
}

pub fn serve(shared: &Shared, mut input: impl BufRead, output: Box<dyn Write + Send>, role: Role<'_>) {
    {
        let mut session = shared.session.lock();
        session.client = Client::new(output);
        session.stops_at_uncaught_errors = true;
    }
    let mut reader = Reader { shared, role, has_started: false, is_configured: false, has_ended: false };
    while !reader.has_ended
        && let Some(frame) = framing::read(&mut input)
    {
        // A web page can send a request to a port of this machine, but only under the headers of HTTP.
        if frame.has_foreign_header && matches!(role, Role::Host) {
            break;
        }
        if let Ok(message) = frame.body {
            reader.take(message);
        }
    }
    shared.dismiss_client();
}

struct Reader<'r> {
    shared: &'r Shared,
    role: Role<'r>,
    /// The client has launched or attached.
    has_started: bool,
    is_configured: bool,
    has_ended: bool,
}

impl Reader<'_> {
    fn take(&mut self, mut message: Value) {
        let (Some(seq), Some(command)) = (message["seq"].as_i64(), message["command"].as_str()) else { return };
        let asked = Asked { seq, command: command.to_owned() };
        if message["type"] != "request" {
            return;
        }
        if message["arguments"].is_null() {
            message["arguments"] = json!({});
        }
        let arguments = message["arguments"].clone();
        match serde_json::from_value::<Request>(message).map(|request| request.command) {
            Ok(command @ (Command::Launch(_) | Command::Attach(_))) => {
                // Compiling tells the session of the program, so this must not hold the lock.
                let answer = self.start(&command, arguments);
                self.respond(&mut self.shared.session.lock(), &asked, answer);
            }
            Ok(command) => self.handle(&mut self.shared.session.lock(), asked, command),
            Err(error) => self.shared.session.lock().client.respond(&asked, Err(format!("bad request: {error}"))),
        }
    }

    fn respond(&self, session: &mut Session, asked: &Asked, answer: Answer) {
        let is_first = matches!(answer, Ok(ResponseBody::Initialize(_)));
        session.client.respond(asked, answer);
        if is_first {
            session.client.event(Event::Initialized);
        }
        if self.has_started && self.is_configured {
            self.shared.admit_client();
        }
    }

    fn start(&mut self, command: &Command, arguments: Value) -> Answer {
        let stops_on_entry = arguments["stopOnEntry"] == true;
        let body = match (command, self.role) {
            _ if self.has_started => return Err("a script is being debugged already".to_owned()),
            (Command::Launch(_), Role::Launcher(launch)) => {
                launch(serde_json::from_value(arguments).map_err(|error| format!("cannot launch: {error}"))?)?;
                ResponseBody::Launch
            }
            (Command::Attach(_), Role::Host) => ResponseBody::Attach,
            (_, Role::Launcher(_)) => return Err("to attach to a host, connect to its own port".to_owned()),
            (_, Role::Host) => return Err("a host runs its own scripts, so attach to it".to_owned()),
        };
        if stops_on_entry {
            self.shared.session.lock().stride = Stride::Entry;
        }
        self.has_started = true;
        Ok(body)
    }

    fn handle(&mut self, session: &mut Session, asked: Asked, command: Command) {
        let answer = match command {
            Command::Initialize(arguments) => Ok(initialize(&mut session.client, &arguments)),
            Command::SetBreakpoints(arguments) => Ok(set_breakpoints(session, arguments)),
            Command::SetExceptionBreakpoints(arguments) => {
                session.stops_at_uncaught_errors = arguments.filters.iter().any(|filter| filter == UNCAUGHT_ERRORS);
                session.stops_at_all_errors = arguments.filters.iter().any(|filter| filter == ALL_ERRORS);
                Ok(ResponseBody::SetExceptionBreakpoints(Default::default()))
            }
            Command::ConfigurationDone => {
                self.is_configured = true;
                Ok(ResponseBody::ConfigurationDone)
            }
            Command::Threads => {
                let threads = vec![Thread { id: THREAD, name: "script".to_owned() }];
                Ok(ResponseBody::Threads(responses::ThreadsResponse { threads }))
            }
            Command::Pause(_) => {
                if session.stopped.is_none() {
                    session.stride = Stride::Pause;
                }
                Ok(ResponseBody::Pause)
            }
            Command::Source(arguments) => match session.files.text(arguments.source_reference) {
                Some(text) => {
                    Ok(ResponseBody::Source(responses::SourceResponse { content: text.to_owned(), mime_type: None }))
                }
                None => Err("there is no such source".to_owned()),
            },
            Command::Disconnect(_) => {
                self.has_ended = true;
                Ok(ResponseBody::Disconnect)
            }
            command => return hand_to_script(session, asked, command),
        };
        self.respond(session, &asked, answer);
    }
}

fn hand_to_script(session: &mut Session, asked: Asked, command: Command) {
    let resumes = matches!(command, Command::Continue(_) | Command::Next(_) | Command::StepIn(_) | Command::StepOut(_));
    let Some(script) = session.stopped.clone() else {
        return session.client.respond(&asked, Err("no script is stopped".to_owned()));
    };
    // The script reads no request after one that lets it go on, so no other may follow that.
    if resumes {
        session.stopped = None;
    }
    _ = script.send((asked, command));
}

fn initialize(client: &mut Client, arguments: &InitializeArguments) -> ResponseBody {
    client.line_shift = if arguments.lines_start_at1 == Some(false) { -1 } else { 0 };
    client.column_shift = if arguments.columns_start_at1 == Some(false) { -1 } else { 0 };
    let filter = |filter: &str, label: &str| ExceptionBreakpointsFilter {
        filter: filter.to_owned(),
        label: label.to_owned(),
        default: Some(filter == UNCAUGHT_ERRORS),
        ..Default::default()
    };
    ResponseBody::Initialize(Capabilities {
        supports_configuration_done_request: Some(true),
        supports_conditional_breakpoints: Some(true),
        supports_evaluate_for_hovers: Some(true),
        supports_exception_info_request: Some(true),
        exception_breakpoint_filters: Some(vec![
            filter(UNCAUGHT_ERRORS, "Uncaught errors"),
            filter(ALL_ERRORS, "All errors"),
        ]),
        ..Default::default()
    })
}

fn set_breakpoints(session: &mut Session, arguments: SetBreakpointsArguments) -> ResponseBody {
    let (wanted, line_shift) = (arguments.breakpoints.unwrap_or_default(), session.client.line_shift);
    let set = session.breakpoints.set(&arguments.source, wanted, line_shift, &mut session.files);
    let breakpoints = set.iter().map(|breakpoint| breakpoint.describe(line_shift)).collect();
    ResponseBody::SetBreakpoints(responses::SetBreakpointsResponse { breakpoints })
}
