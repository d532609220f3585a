//! Builds the playground into `dist`, which any web server can serve, and then serves that to this machine alone.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use tiny_http::{Header, Response, Server};

const TARGET: &str = "wasm32-unknown-unknown";
/// The examples that need no file to read, the first of which the page starts with.
const EXAMPLES: [&str; 3] = ["mandelbrot.ab", "flock.ab", "path_tracer.ab"];

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Build the page, and do not serve it
    #[arg(long)]
    build_only: bool,
    /// Take this module, which has been built already
    #[arg(long)]
    module: Option<PathBuf>,
}

fn main() -> Result<()> {
    let (options, root) = (Options::parse(), Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/..")));
    let module = options.module.map_or_else(|| build_module(root), Ok)?;
    let site = root.join("dist");
    build_site(root, &module, &site)?;
    if options.build_only { Ok(()) } else { serve(&site, options.port) }
}

fn build_module(root: &Path) -> Result<PathBuf> {
    let arguments = ["build", "--release", "--package", "abreast-web", "--target", TARGET, "--target-dir", "target"];
    let status = Command::new(env!("CARGO")).args(arguments).current_dir(root).status()?;
    ensure!(status.success(), "the module did not build; if its target is missing, run `rustup target add {TARGET}`");
    Ok(root.join("target").join(TARGET).join("release/abreast_web.wasm"))
}

fn build_site(root: &Path, module: &Path, site: &Path) -> Result<()> {
    let mut generator = wasm_bindgen_cli_support::Bindgen::new();
    generator.input_path(module).web(true)?.omit_default_module_path(false).generate(site)?;
    for entry in std::fs::read_dir(root.join("site"))? {
        let entry = entry?;
        std::fs::copy(entry.path(), site.join(entry.file_name()))?;
    }
    let mut examples = Vec::new();
    for name in EXAMPLES {
        let text = std::fs::read_to_string(root.join("../../examples").join(name)).context(name)?;
        examples.push(serde_json::json!({ "name": name, "text": text }));
    }
    Ok(std::fs::write(site.join("examples.json"), serde_json::to_string(&examples)?)?)
}

fn serve(site: &Path, port: u16) -> Result<()> {
    let server = Server::http(("127.0.0.1", port)).map_err(|error| anyhow!("cannot listen on port {port}: {error}"))?;
    println!("The playground is at http://{}/", server.server_addr());
    for request in server.incoming_requests() {
        let name = match request.url().trim_start_matches('/') {
            "" => "index.html",
            name => name,
        };
        // Only a name that the folder lists is served, so no request can lead out of it.
        let entry = std::fs::read_dir(site)?.flatten().find(|entry| entry.file_name() == name);
        let response = match entry {
            Some(entry) => Response::from_data(std::fs::read(entry.path())?).with_header(content_type(name)),
            None => Response::from_string("There is no such file.").with_status_code(404),
        };
        // A browser that has gone away is no reason to stop.
        _ = request.respond(response);
    }
    Ok(())
}

fn content_type(name: &str) -> Header {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        _ => "application/json",
    };
    Header::from_bytes("Content-Type", kind).expect("both are ASCII")
}
