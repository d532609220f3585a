//! Gathers a whole program: the main file, what it imports, and the library modules that it mentions.
//!
//! Imports are found among the tokens, because no file can be parsed until the generic names of all are known.

use std::collections::{HashMap, HashSet};

use super::ast::{Item, StmtKind};
use super::limits::{MAX_NESTING, MAX_SOURCE_BYTES};
use super::names::DeclaredNames;
use super::parser::FileParser;
use super::token::{TokenKind, Tokens, Value};
use super::{brackets, lexer};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Loaded, Loader, SourceFile, Sources, Span};

/// Library code written in Abreast, which costs a script nothing unless it is mentioned.
#[derive(Clone, Copy, Debug)]
pub struct LibraryModule {
    pub name: &'static str,
    pub text: &'static str,
    /// The module is loaded if one of these is an identifier in a script or in another loaded module.
    /// One that has none is always loaded.
    pub triggers: &'static [&'static str],
}

impl LibraryModule {
    /// Whether all that it offers is one class with this name, outside every namespace.
    pub fn is_class(&self, name: &str) -> bool {
        let declares = |line: &str| line.strip_prefix("class ").is_some_and(|rest| rest.starts_with(name));
        self.triggers == [name] && self.text.lines().any(declares)
    }
}

/// A whole program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unit {
    /// The items of the loaded library modules, in the order in which the modules were offered.
    pub library: Vec<Item>,
    /// The main file's items. The first import of a file is replaced by that file's items, and later ones by nothing.
    pub items: Vec<Item>,
}

/// Reads and parses a program. If an error is reported, parts of the program may be missing from the result.
pub fn load(
    main: Loaded,
    loader: &dyn Loader,
    library: &[LibraryModule],
    host_classes: &str,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    let first_diagnostic = diagnostics.len();
    let mut reader = Reader::new(loader, sources, diagnostics);
    let main = reader.read_script(main);
    let host = (!host_classes.is_empty()).then(|| reader.read_module("the host's bindings", host_classes));
    let modules = reader.read_library(library).into_iter().chain(host);
    let Reader { files, first_imports, .. } = reader;

    let mut names = DeclaredNames::default();
    for (file, tokens) in &files {
        names.collect(tokens, &sources.file(*file).text);
    }
    let (parser, mut parsed) = (FileParser::new(&names), HashMap::new());
    for (file, tokens) in &files {
        parsed.insert(*file, parser.parse(tokens, &sources.file(*file).text, diagnostics));
    }
    diagnostics[first_diagnostic..].sort_by_key(|diagnostic| diagnostic.span);

    let mut unit = Unit::default();
    for module in modules {
        splice(module, &mut parsed, &first_imports, &mut unit.library);
    }
    splice(main, &mut parsed, &first_imports, &mut unit.items);
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(uncalled_main(&unit.items, &files, sources));
    }
    unit
}

/// The warning for a script that only declares things, among them a `main` that it never mentions again.
fn uncalled_main(items: &[Item], files: &[(FileId, Tokens)], sources: &Sources) -> Option<Diagnostic> {
    let mut main = None;
    for item in items {
        match item {
            Item::Function(function) if function.name.text == "main" => main = Some(function.name.span),
            Item::Statement(statement) if !matches!(statement.kind, StmtKind::Declaration(_)) => return None,
            _ => {}
        }
    }
    let main = main?;
    let mut identifiers =
        files.iter().flat_map(|(_, tokens)| &tokens.list).filter(|token| token.kind == TokenKind::Identifier);
    if identifiers.any(|token| token.span != main && sources.text(token.span) == "main") {
        return None;
    }
    let warning = Diagnostic::warning(main, "nothing calls 'main'");
    Some(warning.hint("a script runs its top-level statements, so end it with 'main();'"))
}

/// Only the files of a program, whose declarations decide how it is parsed.
pub(super) fn gather(main: Loaded, loader: &dyn Loader, library: &[LibraryModule]) -> Sources {
    let (mut sources, mut ignored) = (Sources::default(), Vec::new());
    let mut reader = Reader::new(loader, &mut sources, &mut ignored);
    reader.read_script(main);
    reader.read_library(library);
    sources
}

fn splice(
    file: FileId,
    parsed: &mut HashMap<FileId, Vec<Item>>,
    first_imports: &HashMap<Span, FileId>,
    items: &mut Vec<Item>,
) {
    for item in parsed.remove(&file).unwrap_or_default() {
        match item {
            Item::Import(import) => {
                if let Some(&imported) = first_imports.get(&import.span) {
                    splice(imported, parsed, first_imports, items);
                }
            }
            item => items.push(item),
        }
    }
}

struct Reader<'a> {
    loader: &'a dyn Loader,
    sources: &'a mut Sources,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The files that are fit to parse.
    files: Vec<(FileId, Tokens)>,
    /// The identities of the scripts that have been read.
    reached: HashSet<String>,
    /// The scripts whose imports are being read, the main file first.
    chain: Vec<Importer>,
    /// For each import that was the first to reach a file, that file.
    first_imports: HashMap<Span, FileId>,
}

struct Importer {
    name: String,
    identity: String,
    /// The import that is being followed.
    import: Span,
}

impl<'a> Reader<'a> {
    fn new(loader: &'a dyn Loader, sources: &'a mut Sources, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        let (files, reached, chain, first_imports) = Default::default();
        Self { loader, sources, diagnostics, files, reached, chain, first_imports }
    }

    fn read_script(&mut self, script: Loaded) -> FileId {
        self.reached.insert(script.identity.clone());
        let (file, tokens) = self.tokenize(&script.name, &script.text, false);
        let imports = tokens.as_ref().map(imports).unwrap_or_default();
        self.files.extend(tokens.map(|tokens| (file, tokens)));
        for (path, import) in imports {
            self.chain.push(Importer { name: script.name.clone(), identity: script.identity.clone(), import });
            if let Err(error) = self.follow(&script.name, &path, import) {
                let outer = self.chain.iter().rev().skip(1);
                self.diagnostics.push(outer.fold(error, |error, outer| error.note(outer.import, "imported from here")));
            }
            self.chain.pop();
        }
        file
    }

    fn follow(&mut self, importer: &str, path: &str, import: Span) -> Result<(), Diagnostic> {
        let refuse = |cause: String| Diagnostic::error(import, format!("cannot import \"{path}\": {cause}"));
        let script = self.loader.load(importer, path).map_err(refuse)?;
        if let Some(start) = self.chain.iter().position(|outer| outer.identity == script.identity) {
            let cycle: Vec<&str> = self.chain[start..].iter().map(|outer| outer.name.as_str()).collect();
            return Err(refuse(format!("the imports form a cycle: {} -> {}", cycle.join(" -> "), cycle[0]))
                .hint("all files share one global scope, so remove this import"));
        }
        if !self.reached.contains(&script.identity) {
            if self.chain.len() > MAX_NESTING {
                return Err(refuse(format!("imports are nested more than {MAX_NESTING} deep")));
            }
            let file = self.read_script(script);
            self.first_imports.insert(import, file);
        }
        Ok(())
    }

    /// Reads the modules that are mentioned, then those that they mention, and so on.
    fn read_library(&mut self, library: &[LibraryModule]) -> Vec<FileId> {
        let mut loaded = vec![None; library.len()];
        let mut searched = 0;
        while let Some((file, tokens)) = self.files.get(searched) {
            searched += 1;
            let text = &self.sources.file(*file).text;
            let identifiers = tokens.list.iter().filter(|token| token.kind == TokenKind::Identifier);
            let words: HashSet<&str> = identifiers.map(|token| &text[token.span.range()]).collect();
            let is_mentioned = |module: &LibraryModule| {
                module.triggers.is_empty() || module.triggers.iter().any(|trigger| words.contains(trigger))
            };
            let wanted: Vec<usize> =
                (0..library.len()).filter(|&index| loaded[index].is_none() && is_mentioned(&library[index])).collect();
            for index in wanted {
                loaded[index] = Some(self.read_module(library[index].name, library[index].text));
            }
        }
        loaded.into_iter().flatten().collect()
    }

    fn read_module(&mut self, name: &str, text: &str) -> FileId {
        let (file, tokens) = self.tokenize(name, text, true);
        self.files.extend(tokens.map(|tokens| (file, tokens)));
        file
    }

    fn tokenize(&mut self, name: &str, text: &str, is_library: bool) -> (FileId, Option<Tokens>) {
        let is_too_large = text.len() > MAX_SOURCE_BYTES;
        let mut source = SourceFile::new(name, if is_too_large { "" } else { text });
        source.is_library = is_library;
        let file = self.sources.add(source);
        if is_too_large {
            let message = format!("this file is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
            let error = Diagnostic::error(Span { file, start: 0, end: 0 }, message);
            self.diagnostics.push(error.hint("keep large data in a file of its own, and read it with 'io::'"));
            return (file, None);
        }
        let source = self.sources.file(file);
        let tokens = lexer::lex(file, &source.text, self.diagnostics);
        (file, tokens.and_then(|tokens| brackets::pair(tokens, source, self.diagnostics)))
    }
}

/// The path of each `import "path"` outside all brackets, with the span that the parser will give it.
fn imports(tokens: &Tokens) -> Vec<(String, Span)> {
    let keywords = tokens.siblings(0).filter(|&at| tokens.kind(at) == TokenKind::Import);
    keywords
        .filter_map(|at| match tokens.value(at + 1)? {
            Value::Bytes(path) => {
                Some((String::from_utf8_lossy(path).into_owned(), tokens.get(at).span.to(tokens.get(at + 1).span)))
            }
            _ => None,
        })
        .collect()
}
