//! Gathers a whole program: the main file and what it imports.
//!
//! Imports are found among the tokens, because no file can be parsed until the generic names of all are known.

use hashbrown::HashMap;

use super::ast::{File, Item};
use super::damage::Damage;
use super::limits::{MAX_NESTING, MAX_SOURCE_BYTES, MAX_TOKENS};
use super::names::{DeclaredNames, KnownNames};
use super::parser::FileParser;
use super::token::{TokenKind, Tokens, Value};
use super::{brackets, lexer};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Loaded, Loader, SourceFile, Sources, Span};

/// The scripts of one program.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// In the order of their ids, so the main file is the first. Their imports form no cycle.
    pub files: Vec<File>,
    pub damage: Damage,
}

/// Reads and parses a program into empty `sources`. `library` has the names that the scripts do not declare themselves.
pub fn load(
    main: Loaded,
    loader: &dyn Loader,
    library: &dyn KnownNames,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    let mut reader = Reader::new(loader, sources);
    reader.read_script(main);
    let Reader { files: mut all_tokens, imported, mut errors, lacks_file, token_count, .. } = reader;
    if token_count > MAX_TOKENS {
        all_tokens.fill_with(|| None);
    }
    let names = declared_names(&all_tokens, sources, library);
    let (parser, mut unit) = (FileParser::new(&names), Unit::default());
    unit.damage.is_total = lacks_file;
    for (number, (tokens, source)) in all_tokens.iter().zip(sources.files()).enumerate() {
        let mut file = File { id: FileId(number as u32), ..File::default() };
        if let Some(tokens) = tokens {
            let parsed = parser.parse(tokens, &source.text);
            (file.items, file.comments) = (parsed.items, tokens.comments.clone());
            errors.extend(parsed.errors);
            parsed.skipped.iter().for_each(|&span| unit.damage.skip(sources.text(span)));
        }
        unit.damage.is_total |= tokens.as_ref().is_none_or(|tokens| tokens.is_garbled);
        for item in &mut file.items {
            if let Item::Import(import) = item {
                import.file = imported.get(&import.span).copied();
            }
        }
        unit.files.push(file);
    }
    errors.sort_by_key(|error| error.span);
    unit.damage.errors = errors.iter().map(|error| error.span).collect();
    diagnostics.extend(errors);
    unit
}

/// The tokens of a program's files, which are added to `sources`.
pub(super) fn gather(main: Loaded, loader: &dyn Loader, sources: &mut Sources) -> Vec<Option<Tokens>> {
    let mut reader = Reader::new(loader, sources);
    reader.read_script(main);
    reader.files
}

pub(super) fn declared_names<'t>(
    files: &[Option<Tokens>],
    sources: &'t Sources,
    library: &'t dyn KnownNames,
) -> DeclaredNames<'t> {
    let mut names = DeclaredNames::new(library);
    for (tokens, source) in files.iter().zip(sources.files()) {
        if let Some(tokens) = tokens {
            names.collect(tokens, &source.text);
        }
    }
    names
}

struct Reader<'a> {
    loader: &'a dyn Loader,
    sources: &'a mut Sources,
    errors: Vec<Diagnostic>,
    /// The tokens of each file, if it is fit to parse.
    files: Vec<Option<Tokens>>,
    /// The files that have been read, by their identities.
    reached: HashMap<String, FileId>,
    /// The scripts whose imports are being read, the main file first.
    chain: Vec<Importer>,
    /// The file that each import leads to.
    imported: HashMap<Span, FileId>,
    /// Some import has failed.
    lacks_file: bool,
    /// How many tokens have been read, in all the files.
    token_count: usize,
}

struct Importer {
    name: String,
    identity: String,
    /// The import that is being followed.
    import: Span,
}

impl<'a> Reader<'a> {
    fn new(loader: &'a dyn Loader, sources: &'a mut Sources) -> Self {
        let (errors, files, reached, chain, imported) = Default::default();
        Self { loader, sources, errors, files, reached, chain, imported, lacks_file: false, token_count: 0 }
    }

    fn read_script(&mut self, script: Loaded) -> FileId {
        let Loaded { name, identity, text } = script;
        let (file, tokens) = self.tokenize(&name, text);
        self.reached.insert(identity.clone(), file);
        let imports = tokens.as_ref().map(imports).unwrap_or_default();
        self.files.push(tokens);
        for (path, import) in imports {
            if self.token_count > MAX_TOKENS {
                break;
            }
            self.chain.push(Importer { name: name.clone(), identity: identity.clone(), import });
            match self.follow(&name, &path, import) {
                Ok(imported) => _ = self.imported.insert(import, imported),
                Err(error) => {
                    let outer = self.chain.iter().rev().skip(1);
                    self.errors.push(outer.fold(error, |error, outer| error.note(outer.import, "imported from here")));
                    self.lacks_file = true;
                }
            }
            self.chain.pop();
        }
        file
    }

    fn follow(&mut self, importer: &str, path: &str, import: Span) -> Result<FileId, Diagnostic> {
        let refuse = |cause: String| Code::FailedImport.error(import, format!("cannot import \"{path}\": {cause}"));
        let script = self.loader.load(importer, path).map_err(refuse)?;
        if let Some(start) = self.chain.iter().position(|outer| outer.identity == script.identity) {
            let cycle: Vec<&str> = self.chain[start..].iter().map(|outer| outer.name.as_str()).collect();
            return Err(refuse(format!("the imports form a cycle: {} -> {}", cycle.join(" -> "), cycle[0])).hint(
                "move what both files need into a third; files that are imported without 'as' see each other anyway",
            ));
        }
        match self.reached.get(&script.identity) {
            Some(&file) => Ok(file),
            None if self.chain.len() > MAX_NESTING => {
                Err(refuse(format!("imports are nested more than {MAX_NESTING} deep")))
            }
            None => Ok(self.read_script(script)),
        }
    }

    fn tokenize(&mut self, name: &str, text: String) -> (FileId, Option<Tokens>) {
        let is_too_large = text.len() > MAX_SOURCE_BYTES;
        let file = self.sources.add(SourceFile::new(name, if is_too_large { "" } else { &text }));
        drop(text);
        if is_too_large {
            let message = format!("this file is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
            let error = Code::LimitExceeded.error(Span { file, start: 0, end: 0 }, message);
            self.errors.push(error.hint("keep large data in a file of its own, and read it with 'io::'"));
            return (file, None);
        }
        let text = &self.sources.file(file).text;
        let tokens = lexer::lex(file, text, 0, &mut self.errors);
        self.token_count += tokens.as_ref().map_or(0, |tokens| tokens.list.len());
        if self.token_count > MAX_TOKENS {
            self.errors.push(lexer::too_many_tokens(Span { file, start: 0, end: 0 }));
            return (file, None);
        }
        (file, tokens.and_then(|tokens| brackets::pair(tokens, text, &mut self.errors)))
    }
}

/// The path of each `import "path"` outside all brackets, with the span that the parser will give it.
pub(super) fn imports(tokens: &Tokens) -> Vec<(String, Span)> {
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
