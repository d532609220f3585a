//! Questions about a name that has been written: hover, its definition, its references, and renaming it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use abreast_compiler::index::{DefinitionId, Kind};
use abreast_compiler::source::{SourceFile, Span};
use abreast_compiler::syntax::KEYWORDS;
use abreast_compiler::{Findings, Indexed, Options, Rejected};
use lsp_server::ErrorCode;
use lsp_types::{
    GotoDefinitionParams, Hover, HoverContents, HoverParams, Location, MarkupContent, MarkupKind, Range,
    ReferenceParams, RenameParams, TextDocumentPositionParams, TextEdit, WorkspaceEdit,
};

use super::comments::describe;
use super::completion::is_in_name;
use super::workspace::{Overlay, Program, Workspace, file_id};
use super::{Answer, Refusal, places};

/// The index of each program that has been asked about since the last change, by its main script.
#[derive(Default)]
pub struct Indexes(HashMap<PathBuf, Rc<Indexed>>);

/// A name in a document, and all that it means.
struct Subject {
    found: Rc<Indexed>,
    span: Span,
    definitions: Vec<DefinitionId>,
}

/// The starts of some names, by the files that they are in.
type Places = BTreeMap<PathBuf, (SourceFile, BTreeSet<u32>)>;

fn index(texts: &Overlay<'_>, program: &Program) -> Option<Indexed> {
    Some(abreast_compiler::index(texts.read(&program.main).ok()?, texts, &program.library, |_| None))
}

fn count_errors(texts: &Overlay<'_>, program: &Program) -> Option<usize> {
    let (Ok(Findings { diagnostics, .. }) | Err(Rejected { diagnostics, .. })) =
        abreast_compiler::check(texts.read(&program.main).ok()?, texts, &program.library, Options::default());
    Some(diagnostics.iter().filter(|found| found.is_error()).count())
}

/// The names in one program that mean what the name at a byte of a file does. `Self` means a class, and is not its name.
fn namesakes(found: &Indexed, path: &Path, start: u32) -> Vec<Span> {
    let Some(file) = file_id(&found.sources, path) else { return Vec::new() };
    let meanings = found.index.at(Span { file, start, end: start + 1 });
    let mut spans = Vec::new();
    for definition in meanings.iter().map(|occurrence| occurrence.definition) {
        let name = &found.index.definitions[definition].name;
        spans.extend(found.index.references(definition).into_iter().filter(|&span| found.sources.text(span) == name));
    }
    spans.sort_unstable();
    spans.dedup();
    spans
}

impl Indexes {
    fn of(&mut self, workspace: &Workspace, program: &Program) -> Option<Rc<Indexed>> {
        if !self.0.contains_key(&program.main) {
            self.0.insert(program.main.clone(), Rc::new(index(&workspace.with_texts([]), program)?));
        }
        self.0.get(&program.main).cloned()
    }

    fn subject(&mut self, workspace: &Workspace, place: &TextDocumentPositionParams) -> Option<Subject> {
        let (path, document, program) = workspace.find(&place.text_document.uri)?;
        let (found, offset) = (self.of(workspace, &program)?, places::offset(&document.file, place.position) as u32);
        let meanings = found.index.at(Span { file: file_id(&found.sources, &path)?, start: offset, end: offset });
        let mut definitions: Vec<_> = meanings.iter().map(|occurrence| occurrence.definition).collect();
        definitions.dedup();
        Some(Subject { span: meanings.first()?.span, definitions, found })
    }

    pub fn hover(&mut self, workspace: &Workspace, request: &HoverParams) -> Option<Hover> {
        /// A name in a generic has a meaning for each type that the generic is used with.
        const MOST_MEANINGS: usize = 5;
        let Subject { found, span, definitions } = self.subject(workspace, &request.text_document_position_params)?;
        let markdown = |&id: &DefinitionId| {
            let described = describe(&found, &found.index.definitions[id]);
            format!("```abreast\n{}\n```\n{}", described.signature, described.comment.unwrap_or_default())
        };
        let mut parts: Vec<_> = definitions.iter().take(MOST_MEANINGS).map(markdown).collect();
        let types: BTreeSet<_> = found.index.at(span).iter().filter_map(|occurrence| occurrence.ty).collect();
        let names: Vec<_> = types.into_iter().take(MOST_MEANINGS).map(|ty| found.index.types.name(ty)).collect();
        if names.iter().any(|name| !parts[0].contains(name)) {
            parts.push(format!("Here it is `{}`.", names.join("` or `")));
        }
        let value = parts.join("\n\n").trim_end().to_owned();
        let range = Some(places::range(found.sources.file(span.file), span));
        Some(Hover { contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }), range })
    }

    pub fn definitions(&mut self, workspace: &Workspace, request: &GotoDefinitionParams) -> Option<Vec<Location>> {
        let Subject { found, definitions, .. } = self.subject(workspace, &request.text_document_position_params)?;
        let spans = definitions.into_iter().filter_map(|id| found.index.definitions[id].span);
        Some(spans.filter_map(|span| workspace.location(&found.sources, span)).collect())
    }

    /// A name that is sure to be in every program that can use the subject, which is its declaration if a script has that,
    /// and those programs.
    fn anchor(
        workspace: &Workspace,
        place: &TextDocumentPositionParams,
        subject: &Subject,
    ) -> Option<(PathBuf, u32, Vec<Program>)> {
        let declared =
            subject.found.index.definitions[subject.definitions[0]].span.filter(|span| !span.file.is_library());
        let span = declared.unwrap_or(subject.span);
        let path = PathBuf::from(&subject.found.sources.file(span.file).name);
        let (_, document, own) = workspace.find(&place.text_document.uri)?;
        let mut programs = workspace.programs(&path, document);
        if programs.iter().all(|program| program.main != own.main) {
            programs.push(own);
        }
        Some((path, span.start, programs))
    }

    fn places(&mut self, workspace: &Workspace, path: &Path, start: u32, programs: &[Program]) -> Places {
        let mut all = Places::new();
        for found in programs.iter().filter_map(|program| self.of(workspace, program)) {
            for span in namesakes(&found, path, start) {
                let file = found.sources.file(span.file);
                all.entry(file.name.clone().into())
                    .or_insert_with(|| (file.clone(), BTreeSet::new()))
                    .1
                    .insert(span.start);
            }
        }
        all
    }

    pub fn references(&mut self, workspace: &Workspace, request: &ReferenceParams) -> Option<Vec<Location>> {
        let subject = self.subject(workspace, &request.text_document_position)?;
        let definition = &subject.found.index.definitions[subject.definitions[0]];
        let (declared_in, declared_at, programs) = Self::anchor(workspace, &request.text_document_position, &subject)?;
        let is_declared = definition.span.is_some_and(|span| !span.file.is_library());
        let mut locations = Vec::new();
        for (path, (file, mut starts)) in self.places(workspace, &declared_in, declared_at, &programs) {
            if is_declared && path == declared_in && !request.context.include_declaration {
                starts.remove(&declared_at);
            }
            let uri = workspace.uri(&path)?;
            locations.extend(
                starts.into_iter().map(|start| Location::new(uri.clone(), name_range(&file, start, &definition.name))),
            );
        }
        Some(locations)
    }

    fn renamable(&mut self, workspace: &Workspace, place: &TextDocumentPositionParams) -> Answer<Subject> {
        let subject = self.subject(workspace, place).ok_or_else(|| refusal("there is no name here".to_owned()))?;
        let (name, index) = (subject.found.sources.text(subject.span), &subject.found.index);
        let is_scripts = |id: DefinitionId| index.definitions[id].span.is_some_and(|span| !span.file.is_library());
        if !subject.definitions.iter().flat_map(|&id| index.family(id)).all(is_scripts) {
            return Err(refusal(format!("'{name}' is a name of the library's or of the host's")));
        }
        let definition = &index.definitions[subject.definitions[0]];
        let is_called_by_language = name == "to_string" && matches!(definition.kind, Kind::Method);
        if !name.chars().all(is_in_name) || definition.name != name || is_called_by_language {
            return Err(refusal(format!("'{name}' is a name that the language gives")));
        }
        Ok(subject)
    }

    pub fn prepare_rename(&mut self, workspace: &Workspace, place: &TextDocumentPositionParams) -> Answer<Range> {
        let Subject { found, span, .. } = self.renamable(workspace, place)?;
        Ok(places::range(found.sources.file(span.file), span))
    }

    /// The renamed programs are indexed too, and the edit is refused if any name would then mean something else.
    pub fn rename(&mut self, workspace: &Workspace, request: &RenameParams) -> Answer<Option<WorkspaceEdit>> {
        let (place, new) = (&request.text_document_position, &request.new_name);
        if !new.starts_with(|first: char| first == '_' || first.is_alphabetic())
            || !new.chars().all(is_in_name)
            || KEYWORDS.contains(&&**new)
        {
            return Err(refusal(format!("'{new}' cannot be a name")));
        }
        let subject = self.renamable(workspace, place)?;
        let old = subject.found.sources.text(subject.span);
        let Some((anchor, anchor_start, programs)) = Self::anchor(workspace, place, &subject) else { return Ok(None) };
        let all = self.places(workspace, &anchor, anchor_start, &programs);

        let renamed = workspace.with_texts(
            all.iter().map(|(path, (file, starts))| (path.clone(), replaced(&file.text, starts, old, new))),
        );
        let earlier_names = all.get(&anchor).map_or(0, |(_, starts)| starts.range(..anchor_start).count());
        let moved_start = (anchor_start as usize + earlier_names * new.len() - earlier_names * old.len()) as u32;
        for program in &programs {
            let Some((before, after)) = self.of(workspace, program).zip(index(&renamed, program)) else { continue };
            if !before.unit.damage.is_none() {
                return Err(refusal("a syntax error may hide some uses of this name, so mend that first".to_owned()));
            }
            let is_alike = namesakes(&before, &anchor, anchor_start).len()
                == namesakes(&after, &anchor, moved_start).len()
                && before.index.occurrences.len() == after.index.occurrences.len();
            if !is_alike {
                return Err(refusal(format!("'{new}' already means something else where '{old}' is used")));
            }
        }
        // An edited file may be part of programs that the declaration is not in.
        let Some((_, document, _)) = workspace.find(&place.text_document.uri) else { return Ok(None) };
        let edited = all.keys().flat_map(|path| workspace.programs(path, document));
        for (main, program) in edited.map(|program| (program.main.clone(), program)).collect::<BTreeMap<_, _>>() {
            if count_errors(&renamed, &program) > count_errors(&workspace.with_texts([]), &program) {
                return Err(refusal(format!("this would break {}", main.display())));
            }
        }

        let edits = all.iter().filter_map(|(path, (file, starts))| {
            let edits = starts.iter().map(|&start| TextEdit::new(name_range(file, start, old), new.clone()));
            Some((workspace.uri(path)?, edits.collect()))
        });
        Ok(Some(WorkspaceEdit::new(edits.collect())))
    }
}

fn refusal(why: String) -> Refusal {
    Refusal(ErrorCode::RequestFailed, why)
}

fn name_range(file: &SourceFile, start: u32, name: &str) -> Range {
    places::range(file, Span { start, end: start + name.len() as u32, ..Span::default() })
}

fn replaced(text: &str, starts: &BTreeSet<u32>, old: &str, new: &str) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for start in starts.iter().map(|&start| start as usize) {
        result.extend([&text[copied..start], new]);
        copied = start + old.len();
    }
    result + &text[copied..]
}
