//! Runs a script for the playground. All that the script shows goes to the `playground` object of the calling worker.

#[cfg(feature = "machines")]
mod machines;

use abreast::{Diagnostic, Engine, Limits, LoadError, Sources, Stream, Tier};
use serde::Serialize;
use wasm_bindgen::prelude::wasm_bindgen;

/// A browser gives a module at most 4 GiB, and a tab often less.
const MEMORY_CAP: u64 = 1 << 30;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = playground)]
    fn write(bytes: &[u8], is_error: bool);
    #[wasm_bindgen(js_namespace = playground)]
    fn show_picture(name: &str, width: u32, height: u32, rgb: &[u8]);
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn milliseconds() -> f64;
}

#[derive(Serialize)]
struct Finding {
    is_error: bool,
    message: String,
    hint: Option<String>,
    /// Both count from 1, and are missing for a place inside the library.
    line: Option<u32>,
    column: Option<u32>,
}

#[derive(Serialize)]
struct Outcome {
    /// As the command's: 0, 1 after an uncaught error, or 2 if the script did not load.
    status: u8,
    findings: Vec<Finding>,
}

fn finding(diagnostic: &Diagnostic, sources: &Sources) -> Finding {
    let position = (!sources.is_library(diagnostic.span)).then(|| sources.position(diagnostic.span));
    Finding {
        is_error: diagnostic.is_error(),
        message: diagnostic.message.clone(),
        hint: diagnostic.hint.clone(),
        line: position.map(|position| position.line),
        column: position.map(|position| position.column),
    }
}

/// A page has no files, so `io::` is only what the examples need.
fn engine() -> Engine {
    let mut engine = Engine::new();
    engine
        .serial_function("io::args", Vec::<String>::new)
        .serial_function("time::now", || milliseconds() / 1000.0)
        .serial_function("io::write_png", |name: &str, width: u32, height: u32, rgb: &[u8]| {
            let needed = 3 * u128::from(width) * u128::from(height);
            if needed == 0 || needed != rgb.len() as u128 {
                return Err(format!("{width} by {height} pixels take {needed} bytes, not {}", rgb.len()));
            }
            show_picture(name, width, height, rgb);
            Ok(())
        });
    engine
}

/// Gives an `Outcome` as JSON. Without lanes, the script runs on the interpreter alone.
#[wasm_bindgen]
pub fn run(text: &str, uses_lanes: bool) -> String {
    abreast::capture_console(|stream, bytes| write(bytes, stream == Stream::Errors));
    std::panic::set_hook(Box::new(|panic| write(format!("{panic}\n").as_bytes(), true)));
    let outcome =
        match engine().tier(if uses_lanes { Tier::Auto } else { Tier::Interpreter }).compile("script.ab", text) {
            Ok(program) => {
                let mut script = program.instantiate(Limits::new().memory_cap(MEMORY_CAP));
                let error = script.run().and_then(|()| script.finish()).err();
                let diagnostics = program.warnings().iter().chain(error.as_ref().map(|error| &*error.diagnostic));
                let findings = diagnostics.map(|diagnostic| finding(diagnostic, program.sources())).collect();
                Outcome { status: error.is_some().into(), findings }
            }
            Err(LoadError::Rejected { diagnostics, sources }) => Outcome {
                status: 2,
                findings: diagnostics.iter().map(|diagnostic| finding(diagnostic, &sources)).collect(),
            },
            Err(LoadError::Unreadable { .. }) => unreachable!("no file is read"),
        };
    serde_json::to_string(&outcome).expect("it is plain data")
}
