//! The debugger, which speaks the Debug Adapter Protocol.
//!
//! Two threads take part. The *reader* answers the client's requests (`requests`). The script's own thread decides at
//! each statement whether to stop (`stopping`). Only that thread may look at the script's values, so while it is stopped
//! the reader hands it the requests about them (`inspect`). All that the two share is one `Session`.

mod breakpoints;
mod evaluate;
mod files;
mod inspect;
mod requests;
mod session;
mod stopping;
mod values;
mod wire;

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;

use abreast_vm::host::debug::Observer;
use dap::events::{Event, ExitedEventBody};
use dap::types::OutputEventCategory;
use parking_lot::Mutex;
use serde::Deserialize;

use self::requests::Role;
use self::session::Shared;

/// Lets an editor stop scripts and look into them. It does nothing until an engine has been given it, and a client has
/// attached. Dropping it lets the scripts go on, and closes its port.
#[derive(Default)]
pub struct Debugger {
    shared: Arc<Shared>,
    listener: Option<Listener>,
}

struct Listener {
    port: u16,
    /// The client that is being served.
    client: Arc<Mutex<Option<TcpStream>>>,
    /// The listening thread ends once it finds that this has been dropped.
    is_open: Arc<()>,
}

/// What a client asks to have run.
#[derive(Clone, Debug, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    #[serde(default)]
    pub args: Vec<String>,
    pub cwd: Option<PathBuf>,
    /// The client only wants to see the output.
    #[serde(default, rename = "noDebug")]
    pub runs_freely: bool,
}

impl Debugger {
    /// Serves one client after another, on a thread of its own. Only programs on this machine can connect, but any of
    /// them can, and can then read all of the scripts' state. With a `port` of 0 the system picks one.
    pub fn listen(port: u16) -> std::io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let listener = Listener { port: socket.local_addr()?.port(), client: Arc::default(), is_open: Arc::default() };
        let shared = Arc::<Shared>::default();
        let (served, client, is_open) = (shared.clone(), listener.client.clone(), Arc::downgrade(&listener.is_open));
        let serve = move || {
            for stream in socket.incoming().take_while(|_| is_open.strong_count() > 0).flatten() {
                // A client that cannot be served is hung up on.
                _ = serve_socket(&served, stream, &client);
                *client.lock() = None;
            }
        };
        std::thread::Builder::new().name("abreast-debugger".into()).spawn(serve)?;
        Ok(Self { shared, listener: Some(listener) })
    }

    /// The port at which it listens.
    pub fn port(&self) -> Option<u16> {
        self.listener.as_ref().map(|listener| listener.port)
    }

    /// Whether a client has attached and set its breakpoints.
    pub fn is_attached(&self) -> bool {
        self.shared.has_client()
    }

    /// Waits until [`Self::is_attached`], so that a client can stop the first statements too.
    pub fn wait_for_client(&self) {
        self.shared.wait_for_client();
    }

    #[doc(hidden)]
    pub fn observer(&self) -> Arc<dyn Observer> {
        self.shared.clone()
    }
}

/// # For a program that runs a script on a client's behalf
impl Debugger {
    /// Serves one client until it leaves. `launch` is to start the script on another thread, or to say why it cannot.
    pub fn serve(
        &self,
        input: impl BufRead,
        output: impl Write + Send + 'static,
        launch: &dyn Fn(Launch) -> Result<(), String>,
    ) {
        requests::serve(&self.shared, input, Box::new(output), Role::Launcher(launch));
    }

    /// Shows the client what the script has written.
    pub fn output(&self, text: &str, is_error: bool) {
        let category = if is_error { OutputEventCategory::Stderr } else { OutputEventCategory::Stdout };
        self.shared.session.lock().client.output(category, text.to_owned());
    }

    /// Tells the client that the script has ended.
    pub fn exited(&self, status: i32) {
        let client = &mut self.shared.session.lock().client;
        client.event(Event::Exited(ExitedEventBody { exit_code: status.into() }));
        client.event(Event::Terminated(Some(Default::default())));
    }
}

fn serve_socket(shared: &Shared, stream: TcpStream, client: &Mutex<Option<TcpStream>>) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    *client.lock() = Some(stream.try_clone()?);
    requests::serve(shared, BufReader::new(stream.try_clone()?), Box::new(stream), Role::Host);
    Ok(())
}

impl Drop for Debugger {
    fn drop(&mut self) {
        let Some(Listener { port, client, is_open }) = self.listener.take() else { return };
        drop(is_open);
        if let Some(client) = client.lock().take() {
            _ = client.shutdown(Shutdown::Both);
        }
        // Only a connection wakes the listening thread.
        _ = TcpStream::connect((Ipv4Addr::LOCALHOST, port));
    }
}
