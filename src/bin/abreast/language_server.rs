//! `abreast lsp`.

use std::path::Path;

use abreast::{Engine, Files, Vectors};
use abreast_tools::language_server::{Environment, Library, serve};

use crate::RUN_FAILED;

pub fn run() -> u8 {
    let environment = Environment { library, read, target: Vectors::default().target() };
    let has_shut_down = serve(std::io::stdin().lock(), std::io::stdout(), environment);
    if has_shut_down { 0 } else { RUN_FAILED }
}

fn library(bindings: Option<&str>) -> Result<Library, String> {
    let mut engine = Engine::new();
    engine.grant_io(Vec::new());
    if let Some(json) = bindings {
        engine.declare_bindings(json).map_err(|error| error.to_string())?;
    }
    Ok(Library::new(engine.library().interface().clone()))
}

fn read(path: &Path) -> std::io::Result<String> {
    // Reading a pipe or a device that a half-typed path happens to name might never end.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("it is not a file"));
    }
    Files::decode(std::fs::File::open(path)?)
}
