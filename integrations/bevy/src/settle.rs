//! Reading an asset that an editor may be in the middle of writing.
//!
//! The first part of a script is often a program too, and a reload of that would drop the rest of the state. An asset has
//! no time stamp, so one that has changed since it was last read is read again until it has stayed the same for a moment.

use std::collections::HashMap;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use abreast::Files;
use bevy_asset::io::{ErasedAssetReader, Reader};
use bevy_asset::{AssetPath, AssetServer, AssetServerMode};

/// How long an asset must have been left alone, and how often to wait for that.
const QUIET: Duration = Duration::from_millis(250);
const MOST_WAITS: usize = 20;

pub(crate) struct SettledFiles {
    server: AssetServer,
    /// The bytes at each asset path, as they were last read.
    known: Mutex<HashMap<String, Vec<u8>>>,
}

impl SettledFiles {
    pub fn new(server: AssetServer) -> Self {
        Self { server, known: Mutex::default() }
    }

    /// The text of a whole version of an asset, given the bytes that have just been read. It may block its thread.
    pub async fn whole_text(&self, path: &str, mut bytes: Vec<u8>) -> io::Result<String> {
        let mut earlier = self.known().get(path).cloned();
        for _ in 0..MOST_WAITS {
            if earlier.is_none_or(|earlier| earlier == bytes) {
                let text = Files::decode(&bytes[..]);
                self.known().insert(path.to_owned(), bytes);
                return text;
            }
            std::thread::sleep(QUIET);
            earlier = Some(std::mem::replace(&mut bytes, self.read(path).await?));
        }
        Err(io::Error::other("it is still being written"))
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, Vec<u8>>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let path = AssetPath::try_parse(path).map_err(io::Error::other)?;
        let source = self.server.get_source(path.source()).map_err(io::Error::other)?;
        let files: &dyn ErasedAssetReader = match self.server.mode() {
            AssetServerMode::Unprocessed => source.reader(),
            AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other)?,
        };
        let mut bytes = Vec::new();
        files.read(path.path()).await.map_err(io::Error::other)?.read_to_end(&mut bytes).await?;
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use bevy_app::{App, TaskPoolPlugin};
    use bevy_asset::io::memory::{Dir, MemoryAssetReader};
    use bevy_asset::io::{AssetSourceBuilder, AssetSourceId};
    use bevy_asset::{AssetApp, AssetPlugin};

    use super::*;

    #[test]
    fn a_changed_asset_is_read_until_it_stays_the_same() {
        let (root, mut app) = (Dir::default(), App::new());
        root.insert_asset_text(Path::new("main.ab"), "int at; int gold = 2;");
        let source = AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
        app.register_asset_source(AssetSourceId::Default, source);
        app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()));
        let files = SettledFiles::new(app.world().resource::<AssetServer>().clone());
        let text = |first_read: &str| bevy_tasks::block_on(files.whole_text("main.ab", first_read.into())).unwrap();

        assert_eq!(text("int at; int gold = 1;"), "int at; int gold = 1;");
        assert_eq!(text("int at;"), "int at; int gold = 2;");
    }
}
