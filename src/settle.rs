//! Reading a script that an editor may be in the middle of writing.
//!
//! The first part of a file is often a program too, and a reload of that would drop all the rest of the state. So a file
//! that has changed since this process last read it is read only once it has stayed the same for a moment. A first read
//! waits for nothing, so that a program starts at once.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

/// How long a file must have been left alone, and how long to wait for that.
const QUIET: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(5);

/// Each file as it was when it was last read. Hosts make new engines and loaders at will, so none of those can keep this.
static READ: Mutex<BTreeMap<PathBuf, Stamp>> = Mutex::new(BTreeMap::new());

/// When a file was last written, and its length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp(SystemTime, u64);

impl Stamp {
    /// `None` unless there is a regular file, which a pipe is not.
    pub fn of(path: &Path) -> Option<Self> {
        let found = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file)?;
        Some(Self(found.modified().ok()?, found.len()))
    }

    pub fn is_in_future(self) -> bool {
        self.0.elapsed().is_err()
    }

    /// How much longer the file must stay as it is. Its clock may be ahead of ours.
    pub fn time_to_settle(self) -> Duration {
        match self.0.elapsed() {
            Ok(age) => QUIET.saturating_sub(age),
            Err(_) => QUIET,
        }
    }
}

/// Gives what `read` has made of a whole version of the file, whose one name is `identity`.
pub fn read_whole<T>(identity: &Path, read: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let (known, started) = (READ.lock().get(identity).copied(), Instant::now());
    while started.elapsed() < PATIENCE {
        let Some(stamp) = Stamp::of(identity) else { return read() };
        if known.is_some_and(|known| known != stamp) {
            std::thread::sleep(stamp.time_to_settle());
        }
        let outcome = read();
        if Stamp::of(identity) == Some(stamp) {
            READ.lock().insert(identity.to_owned(), stamp);
            return outcome;
        }
    }
    Err(io::Error::other("it is still being written"))
}
