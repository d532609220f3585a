//! Completion and signature help, which are asked for in the middle of a statement that does not parse yet.
//!
//! So the text is *mended* first, as its author is likely to go on, and the checker says what it meets at the cursor:
//!
//! ```text
//! print(unit.|        becomes        print(unit.cursor);
//! ```

use abreast_compiler::Indexed;
use abreast_compiler::index::{Definition, Kind};
use abreast_compiler::source::Span;
use abreast_compiler::syntax::{KEYWORDS, open_brackets};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionParams, Documentation, ParameterInformation, ParameterLabel,
    SignatureHelp, SignatureHelpParams, SignatureInformation, TextDocumentPositionParams,
};

use super::comments::describe;
use super::places;
use super::workspace::{Workspace, file_id};

/// Stands for the name that is about to be typed.
const PLACEHOLDER: &str = "cursor";

pub fn is_in_name(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

/// The text of a document, before and after a position.
fn halves<'w>(workspace: &'w Workspace, place: &TextDocumentPositionParams) -> Option<(&'w str, &'w str)> {
    let file = &workspace.documents.get(&places::path_of(&place.text_document.uri))?.file;
    Some(file.text.split_at(places::offset(file, place.position)))
}

/// What might follow the cursor, the most likely first.
fn endings(before: &str, after: &str) -> Vec<String> {
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    let mut closers = String::new();
    for bracket in open_brackets(before).iter().rev().take_while(|bracket| bracket.offset >= line_start) {
        closers += &bracket.ending;
    }
    let rest_of_line = after.split('\n').next().unwrap_or("").trim();
    let is_cut_short = !closers.is_empty() && (rest_of_line.is_empty() || rest_of_line.starts_with("//"));
    // The last is for a type that starts a member or a parameter.
    let [as_it_is, ended, named] = [String::new(), format!("{closers};"), format!(" {PLACEHOLDER}")];
    if is_cut_short { vec![ended, as_it_is] } else { vec![as_it_is, ended, format!("{named};"), named] }
}

/// The index of the first mended text for which it `is_of_use`. The cursor is a byte of `before`.
fn index_mended(
    workspace: &Workspace,
    place: &TextDocumentPositionParams,
    (before, after): (&str, &str),
    cursor: usize,
    is_of_use: impl Fn(&Indexed) -> bool,
) -> Option<Indexed> {
    let (path, _, program) = workspace.find(&place.text_document.uri)?;
    let index = |ending: String| {
        let texts = workspace.with_texts([(path.clone(), format!("{before}{ending}{after}"))]);
        let span =
            |sources: &_| Some(Span { file: file_id(sources, &path)?, start: cursor as u32, end: cursor as u32 });
        Some(abreast_compiler::index(texts.read(&program.main).ok()?, &texts, &program.library, span))
    };
    endings(before, after).into_iter().filter_map(index).find(is_of_use)
}

pub fn complete(workspace: &Workspace, request: &CompletionParams) -> Option<Vec<CompletionItem>> {
    let (before, after) = halves(workspace, &request.text_document_position)?;
    let (before, after) = (before.trim_end_matches(is_in_name), after.trim_start_matches(is_in_name));
    let is_member = [".", "::", "->"].iter().any(|mark| before.trim_end().ends_with(mark));
    // Typing the first half of `::` asks too.
    if before.ends_with(':')
        && !is_member
        && request.context.as_ref().is_some_and(|why| why.trigger_character.is_some())
    {
        return None;
    }
    let with_name = format!("{before}{PLACEHOLDER}");
    let has_any = |found: &Indexed| !found.index.completions.is_empty();
    let found =
        index_mended(workspace, &request.text_document_position, (&with_name, after), before.len() + 1, has_any)?;
    let item = |definition: &Definition| {
        let described = describe(&found, definition);
        CompletionItem {
            label: definition.name.clone(),
            kind: Some(item_kind(definition.kind)),
            detail: Some(described.signature),
            documentation: described.comment.map(Documentation::String),
            ..CompletionItem::default()
        }
    };
    let mut items: Vec<_> = found.index.completions.iter().map(item).collect();
    let keyword = |word: &&str| CompletionItem {
        label: (*word).to_owned(),
        kind: Some(CompletionItemKind::KEYWORD),
        ..Default::default()
    };
    items.extend(KEYWORDS.iter().filter(|_| !is_member).map(keyword));
    // The nearest scopes come first.
    for (rank, item) in items.iter_mut().enumerate() {
        item.sort_text = Some(format!("{rank:06}"));
    }
    Some(items)
}

fn item_kind(kind: Kind) -> CompletionItemKind {
    match kind {
        Kind::Namespace => CompletionItemKind::MODULE,
        Kind::Class | Kind::Type => CompletionItemKind::CLASS,
        Kind::Enum => CompletionItemKind::ENUM,
        Kind::Function => CompletionItemKind::FUNCTION,
        Kind::Method => CompletionItemKind::METHOD,
        Kind::Global | Kind::Local => CompletionItemKind::VARIABLE,
        Kind::Field => CompletionItemKind::FIELD,
        Kind::Constant => CompletionItemKind::CONSTANT,
        Kind::EnumMember => CompletionItemKind::ENUM_MEMBER,
    }
}

/// The text up to the end of the name that a `(` after it would call, which may have type arguments between.
fn up_to_callee(text: &str) -> Option<&str> {
    let (mut rest, mut depth) = (text.trim_end(), 0);
    while depth > 0 || rest.ends_with('>') {
        let last = rest.chars().next_back().filter(|last| !matches!(last, ';' | '{' | '\n'))?;
        depth += i32::from(last == '>') - i32::from(last == '<');
        rest = &rest[..rest.len() - last.len_utf8()];
    }
    let name = &rest[rest.trim_end_matches(is_in_name).len()..];
    (!name.is_empty() && !KEYWORDS.contains(&name)).then_some(rest)
}

pub fn signatures(workspace: &Workspace, request: &SignatureHelpParams) -> Option<SignatureHelp> {
    let place = &request.text_document_position_params;
    let (before, after) = halves(workspace, place)?;
    let open = open_brackets(before);
    let mut calls = open.iter().rev().take_while(|bracket| !before[bracket.offset..].starts_with('{'));
    let (name_end, argument) = calls.find_map(|bracket| {
        let callee = up_to_callee(&before[..bracket.offset]).filter(|_| before[bracket.offset..].starts_with('('))?;
        Some((callee.len(), bracket.commas))
    })?;
    // An operator or a `.` is still waiting for what comes after it.
    let is_waiting =
        before.trim_end().ends_with(|last| "+-*/%<>=!&|.:?".contains(last)) && !after.starts_with(is_in_name);
    let before = format!("{before}{}", if is_waiting { PLACEHOLDER } else { "" });
    let found = index_mended(workspace, place, (&before, after), name_end, |found| !found.index.overloads.is_empty())?;
    let signature = |definition: &Definition| {
        let parameter =
            |text: &String| ParameterInformation { label: ParameterLabel::Simple(text.clone()), documentation: None };
        let described = describe(&found, definition);
        SignatureInformation {
            label: described.signature,
            documentation: described.comment.map(Documentation::String),
            parameters: Some(described.parameters.iter().map(parameter).collect()),
            active_parameter: None,
        }
    };
    let active = found.index.overloads.iter().position(|overload| overload.parameters.len() > argument);
    Some(SignatureHelp {
        signatures: found.index.overloads.iter().map(signature).collect(),
        active_signature: Some(active.unwrap_or(0) as u32),
        active_parameter: Some(argument as u32),
    })
}
