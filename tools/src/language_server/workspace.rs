//! The open files, and the programs that they are part of.
//!
//! A script that is imported may use its importer's names, so it is never checked by itself. Its *programs* are the
//! scripts of its project that reach it through imports, and that nothing imports in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use abreast_compiler::interface::Library;
use abreast_compiler::source::{FileId, Loaded, Loader, SourceFile, Sources, Span};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, DocumentFormattingParams,
    Location, TextEdit, Uri,
};
use serde_json::Value;

use super::project::{PROJECT_FILE, Project, imports_of};
use super::{Environment, places};

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub file: SourceFile,
    has_crlf: bool,
    imports: Vec<PathBuf>,
    /// The folder of its project.
    folder: PathBuf,
}

/// Copies are cheap, and a change to one leaves the others alone.
#[derive(Clone)]
pub struct Workspace {
    pub environment: Environment,
    /// The folders that the editor has open.
    folders: Vec<PathBuf>,
    pub documents: BTreeMap<PathBuf, Arc<Document>>,
    /// By their folders.
    pub projects: BTreeMap<PathBuf, Arc<Project>>,
}

/// A main script, and all that it can name without declaring it.
#[derive(Clone)]
pub struct Program {
    pub main: PathBuf,
    pub library: Arc<Library>,
}

impl Workspace {
    pub fn new(environment: Environment) -> Self {
        Self { environment, folders: Vec::new(), documents: BTreeMap::new(), projects: BTreeMap::new() }
    }

    /// Takes only what it needs from the parameters of `initialize`, so that no oddity in the rest can matter.
    pub fn set_folders(&mut self, initialize: &Value) {
        let listed = initialize["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let uris = listed.chain([&initialize["rootUri"]]).filter_map(|uri| uri.as_str()?.parse().ok());
        self.folders = uris.map(|uri| places::path_of(&uri)).collect();
    }

    pub fn open(&mut self, DidOpenTextDocumentParams { text_document: opened }: DidOpenTextDocumentParams) {
        let path = places::path_of(&opened.uri);
        let marked = path.ancestors().skip(1).find(|folder| path.is_absolute() && folder.join(PROJECT_FILE).is_file());
        let folder = marked.or(self.folders.iter().map(PathBuf::as_path).find(|folder| path.starts_with(folder)));
        let folder = folder.or(path.parent()).unwrap_or(&path).to_owned();
        self.read_project(&folder);
        let (file, has_crlf) = (SourceFile::new("", &opened.text), opened.text.contains("\r\n"));
        let (uri, version, imports) = (opened.uri, opened.version, imports_of(&path, &file.text));
        self.documents.insert(path, Arc::new(Document { uri, version, file, has_crlf, imports, folder }));
    }

    pub fn change(&mut self, edit: DidChangeTextDocumentParams) {
        let path = places::path_of(&edit.text_document.uri);
        let Some(document) = self.documents.get(&path) else { return };
        let mut file = document.file.clone();
        for change in edit.content_changes {
            let replaced = change.range.map_or(0..file.text.len(), |range| {
                let [start, end] = [range.start, range.end].map(|position| places::offset(&file, position));
                start.min(end)..start.max(end)
            });
            file.text.replace_range(replaced, &change.text);
            file = SourceFile::new("", &file.text);
        }
        let (uri, imports, folder) = (document.uri.clone(), imports_of(&path, &file.text), document.folder.clone());
        let changed =
            Document { uri, version: edit.text_document.version, file, has_crlf: document.has_crlf, imports, folder };
        self.documents.insert(path, Arc::new(changed));
    }

    /// The workspace as it would be if some files had other texts.
    pub fn with_texts(&self, texts: impl IntoIterator<Item = (PathBuf, String)>) -> Overlay<'_> {
        Overlay { workspace: self, texts: texts.into_iter().collect() }
    }

    pub fn close(&mut self, closed: DidCloseTextDocumentParams) {
        self.documents.remove(&places::path_of(&closed.text_document.uri));
        self.projects.retain(|folder, _| self.documents.values().any(|document| document.folder == *folder));
    }

    /// Finds the scripts and the bindings of each project again.
    pub fn look_at_disk(&mut self) {
        for folder in self.projects.keys().cloned().collect::<Vec<_>>() {
            self.read_project(&folder);
        }
    }

    /// The folder of a stray file may be anything, so those inside it are left alone.
    fn read_project(&mut self, folder: &Path) {
        let is_deep = self.folders.iter().any(|open| open == folder) || folder.join(PROJECT_FILE).is_file();
        let project = Project::read(folder, is_deep, self.projects.get(folder).map(Arc::as_ref), self.environment);
        self.projects.insert(folder.to_owned(), Arc::new(project));
    }

    /// The programs that a script is part of, among those of an open document's project. Those that are open come first.
    pub fn programs(&self, script: &Path, document: &Document) -> Vec<Program> {
        let Some(project) = self.projects.get(&document.folder) else { return Vec::new() };
        let on_disk = project.imports.iter().filter(|(path, _)| !self.documents.contains_key(*path));
        let mut importers = BTreeMap::<&Path, Vec<&Path>>::new();
        for (importer, imports) in on_disk.chain(self.documents.iter().map(|(path, open)| (path, &open.imports))) {
            imports.iter().for_each(|imported| importers.entry(imported).or_default().push(importer));
        }
        let (mut pending, mut seen, mut mains) = (vec![script], BTreeSet::from([script]), Vec::new());
        while let Some(file) = pending.pop() {
            match importers.get(file) {
                Some(all) => pending.extend(all.iter().copied().filter(|&importer| seen.insert(importer))),
                None => mains.push(file),
            }
        }
        // It lies in a cycle of imports, which checking it will report.
        if mains.is_empty() {
            mains.push(script);
        }
        mains.sort_by_key(|&main| (!self.documents.contains_key(main), main));
        mains.into_iter().map(|main| Program { main: main.to_owned(), library: project.library.clone() }).collect()
    }

    /// An open document, with its path and the program in which questions about it are answered.
    pub fn find(&self, uri: &Uri) -> Option<(PathBuf, &Document, Program)> {
        let path = places::path_of(uri);
        let document = self.documents.get(&path)?;
        let program = self.programs(&path, document).into_iter().next()?;
        Some((path, document, program))
    }

    /// The editor's own URI for a file that it has open, since it may have reached that through a link.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        self.documents.get(path).map(|document| document.uri.clone()).or_else(|| places::uri_of(path))
    }

    pub fn location(&self, sources: &Sources, span: Span) -> Option<Location> {
        let file = sources.file(span.file);
        let uri = if file.is_library {
            places::uri_of(&places::library_copy(file)?)
        } else {
            self.uri(Path::new(&file.name))
        };
        Some(Location::new(uri?, places::range(file, span)))
    }

    /// A file with a syntax error gets no edit.
    pub fn format(&self, request: &DocumentFormattingParams) -> Option<Vec<TextEdit>> {
        let Document { file, has_crlf, .. } = &**self.documents.get(&places::path_of(&request.text_document.uri))?;
        let formatted = crate::format::format("", &file.text).ok()?;
        if formatted == file.text {
            return Some(Vec::new());
        }
        let whole = places::range(file, Span { end: file.text.len() as u32, ..Span::default() });
        Some(vec![TextEdit::new(whole, if *has_crlf { formatted.replace('\n', "\r\n") } else { formatted })])
    }
}

/// The id that a file has in a program.
pub fn file_id(sources: &Sources, path: &Path) -> Option<FileId> {
    sources.files().iter().position(|file| Path::new(&file.name) == path).map(|number| FileId(number as u32))
}

/// Serves the compiler the editor's texts in the place of those on the disk. Each file is named by its identity.
pub struct Overlay<'w> {
    workspace: &'w Workspace,
    texts: BTreeMap<PathBuf, String>,
}

impl Overlay<'_> {
    pub fn read(&self, path: &Path) -> Result<Loaded, String> {
        let open = || Some(&self.workspace.documents.get(path)?.file.text);
        let text = match self.texts.get(path).or_else(open) {
            Some(text) => text.clone(),
            None => (self.workspace.environment.read)(path).map_err(|error| error.to_string())?,
        };
        let name = path.to_string_lossy().into_owned();
        Ok(Loaded { identity: name.clone(), name, text })
    }
}

impl Loader for Overlay<'_> {
    fn load(&self, importer: &str, path: &str) -> Result<Loaded, String> {
        self.read(&places::identity(&Path::new(importer).with_file_name(path)))
    }
}
