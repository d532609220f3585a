//! Scripts as assets. The loader reads a script's imports through the asset server, so saving one reloads the script.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use abreast::{Engine, LoadError, Loaded, Loader, Program};
use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetLoader, AssetPath, LoadContext};
use bevy_reflect::TypePath;

use crate::running::log_findings;
use crate::settle::SettledFiles;

/// A compiled script, from a file whose name ends in `.ab`.
///
/// A script with mistakes is an asset too, because Bevy would not watch the imports of one that failed to load.
#[derive(Asset, TypePath)]
pub struct ScriptAsset {
    pub(crate) compiled: Arc<Compiled>,
}

/// One version of a script.
pub(crate) struct Compiled {
    pub name: String,
    pub program: Result<Program, LoadError>,
}

impl ScriptAsset {
    /// The program, or why there is none.
    pub fn program(&self) -> Result<&Program, &LoadError> {
        self.compiled.program.as_ref()
    }
}

#[derive(TypePath)]
pub(crate) struct ScriptLoader {
    pub engine: Engine,
    pub files: SettledFiles,
}

impl AssetLoader for ScriptLoader {
    type Asset = ScriptAsset;
    type Settings = ();
    type Error = std::io::Error;

    /// The compiler cannot wait for a file. So it notes those that it lacks, and runs again once they have been read.
    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> std::io::Result<ScriptAsset> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let name = context.path().to_string();
        let text = self.files.whole_text(&name, bytes).await?;
        let (imports, mut engine) = (Imports::default(), self.engine.clone());
        engine.loader(imports.clone());
        let program = loop {
            let program = engine.compile(&name, &text);
            let lacking = imports.with(|files| std::mem::take(&mut files.lacking));
            if lacking.is_empty() {
                break program;
            }
            for path in lacking {
                let text = match context.read_asset_bytes(path.clone()).await {
                    Ok(bytes) => self.files.whole_text(&path, bytes).await.map_err(|error| error.to_string()),
                    Err(error) => Err(error.to_string()),
                };
                imports.with(|files| files.read.insert(path, text));
            }
        };
        match &program {
            Ok(program) => log_findings(program),
            Err(error) => log::error!("{name} was not loaded: {error}"),
        }
        Ok(ScriptAsset { compiled: Arc::new(Compiled { name, program }) })
    }

    fn extensions(&self) -> &[&str] {
        &["ab"]
    }
}

/// Serves the imports of one script. Clones have the same files.
#[derive(Clone, Default)]
struct Imports(Arc<Mutex<ImportedFiles>>);

#[derive(Default)]
struct ImportedFiles {
    /// The text at each asset path, or why it could not be read.
    read: HashMap<String, Result<String, String>>,
    lacking: BTreeSet<String>,
}

impl Imports {
    fn with<T>(&self, work: impl FnOnce(&mut ImportedFiles) -> T) -> T {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Loader for Imports {
    fn load(&self, importer: &str, path: &str) -> Result<Loaded, String> {
        let importer = AssetPath::try_parse(importer).map_err(|error| error.to_string())?;
        let imported = importer.resolve_embed_str(path).map_err(|error| error.to_string())?;
        if imported.is_unapproved() || imported.source() != importer.source() || imported.label().is_some() {
            return Err("a script can import only files of its own asset source".to_owned());
        }
        let name = imported.to_string();
        // This is how the path is read, and a name such as `a:/../b` might not come through it unchanged.
        if AssetPath::try_parse(&name).ok() != Some(imported) {
            return Err("this is no valid asset path".to_owned());
        }
        let text = self.with(|files| match files.read.get(&name) {
            Some(text) => text.clone(),
            None => {
                files.lacking.insert(name.clone());
                Err("the file has not been read yet".to_owned())
            }
        })?;
        Ok(Loaded { identity: name.clone(), name, text })
    }
}
