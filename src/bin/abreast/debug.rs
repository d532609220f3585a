//! `abreast debug`. Standard input and output carry the protocol, so what the script writes goes to the client as events.

use std::sync::Arc;

use abreast::{Debugger, ErrorKind, Limits, Program, Stream};
use abreast_tools::debugger::Launch;

use crate::RUN_FAILED;

/// As much as the main thread has, on which `abreast run` runs a script.
const STACK_SIZE: usize = 8 << 20;

/// The script ends with the process, as soon as the client has left.
pub fn debug() -> u8 {
    let debugger = Arc::new(Debugger::default());
    let console = debugger.clone();
    abreast::capture_console(move |stream, bytes| {
        console.output(&String::from_utf8_lossy(bytes), stream == Stream::Errors)
    });
    debugger.serve(std::io::stdin().lock(), std::io::stdout(), &|request| launch(&debugger, request));
    0
}

fn launch(debugger: &Arc<Debugger>, Launch { program, args, cwd, runs_freely }: Launch) -> Result<(), String> {
    if let Some(folder) = cwd {
        std::env::set_current_dir(&folder).map_err(|error| format!("cannot run in {}: {error}", folder.display()))?;
    }
    let mut engine = crate::new_engine();
    engine.grant_io(args);
    if !runs_freely {
        engine.debugger(debugger);
    }
    let program = engine.compile_file(program).map_err(|error| error.to_string())?;
    let debugger = debugger.clone();
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
        debugger.wait_for_client();
        debugger.exited(run(&program, &debugger));
    });
    thread.map(drop).map_err(|error| format!("cannot start a thread: {error}"))
}

/// Gives the exit status.
fn run(program: &Program, debugger: &Debugger) -> i32 {
    match program.start(Limits::new()).and_then(|mut script| script.finish()) {
        Ok(()) => 0,
        Err(error) if let ErrorKind::Exit(status) = error.kind => status,
        Err(error) => {
            debugger.output(&format!("error: {error}\n"), true);
            RUN_FAILED.into()
        }
    }
}
