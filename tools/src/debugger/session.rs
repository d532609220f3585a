//! What the reader and the scripts' threads share.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::thread::ThreadId;

use dap::requests::Command;
use parking_lot::{Condvar, Mutex};

use super::breakpoints::Breakpoints;
use super::files::Files;
use super::wire::{Asked, Client};

/// A debugged script runs on one thread, so that is all that the client is told of.
pub const THREAD: i64 = 1;

#[derive(Default)]
pub struct Shared {
    pub session: Mutex<Session>,
    /// A client has finished its configuration. Until then, a statement costs no more than a look at this.
    has_client: AtomicBool,
    client_arrived: Condvar,
    /// Held by the script that is stopped. A script on another thread waits for its turn to stop.
    pub turn: Mutex<()>,
}

#[derive(Default)]
pub struct Session {
    pub client: Client,
    /// They are known from when they were compiled, whichever client comes.
    pub files: Files,
    pub breakpoints: Breakpoints,
    pub stops_at_uncaught_errors: bool,
    pub stops_at_all_errors: bool,
    pub stride: Stride,
    /// Takes requests to the script that is stopped. Dropping it lets that go on.
    pub stopped: Option<Sender<(Asked, Command)>>,
}

/// How far a script is to run before it stops, if no breakpoint comes first.
#[derive(Clone, Copy, Default)]
pub enum Stride {
    #[default]
    Onward,
    Entry,
    Pause,
    /// A step from a call at this depth on this thread.
    Step(Step, usize, ThreadId),
}

#[derive(Clone, Copy)]
pub enum Step {
    In,
    Over,
    Out,
}

impl Shared {
    pub fn has_client(&self) -> bool {
        self.has_client.load(Relaxed)
    }

    /// The caller holds the lock on the session.
    pub fn admit_client(&self) {
        self.has_client.store(true, Relaxed);
        self.client_arrived.notify_all();
    }

    pub fn wait_for_client(&self) {
        self.client_arrived.wait_while(&mut self.session.lock(), |_| !self.has_client());
    }

    /// Forgets all that the client has asked for, and lets a stopped script go on.
    pub fn dismiss_client(&self) {
        let mut session = self.session.lock();
        self.has_client.store(false, Relaxed);
        *session = Session { files: std::mem::take(&mut session.files), ..Session::default() };
    }
}
