//! Imports, and comments.

use abreast_compiler::syntax::ast::{Item, StmtKind};
use abreast_compiler::syntax::documentation;

use crate::{load_files, show};

fn expressions(items: &[Item]) -> Vec<String> {
    let shown = items.iter().filter_map(|item| match item {
        Item::Statement(statement) => match &statement.kind {
            StmtKind::Expr(expr) => Some(show::expr(expr)),
            _ => None,
        },
        _ => None,
    });
    shown.collect()
}

#[test]
fn a_file_is_read_once() {
    let outcome = load_files(&[("main", "import \"a\"; import \"b\" as b;"), ("a", "import \"b\"; 4;"), ("b", "3;")]);
    assert_eq!(outcome.errors(), [""; 0]);
    let files: Vec<_> = outcome.unit.files.iter().map(|file| expressions(&file.items)).collect();
    assert_eq!(files, [&[][..], &["4"], &["3"]]);
}

#[test]
fn comments_are_kept_and_those_above_a_declaration_document_it() {
    let text = "// Far.\n\n// One,\n/// two.\nint a; // Beside.\nint b;\n/** Three,\n * four. */\nint c;";
    let file = &load_files(&[("main", text)]).unit.files[0];
    assert_eq!(file.comments.len(), 5);
    let document = |item: &Item| match item {
        Item::Statement(statement) => documentation(statement.span, &file.comments, text),
        other => panic!("not a statement: {other:?}"),
    };
    assert_eq!(file.items.iter().map(document).collect::<Vec<_>>(), ["One,\ntwo.", "", "Three,\nfour."]);
}

#[test]
fn generics_are_known_across_files() {
    let outcome = load_files(&[("main", "import \"a\"; T pick<T>(T a) { }"), ("a", "pick<b>(c);")]);
    assert_eq!(expressions(&outcome.unit.files[1].items), ["pick<b>(c)"]);
}

#[test]
fn a_failed_import_names_its_cause_and_chain() {
    let files = [("main", "import \"a\";"), ("a", "import \"b\";"), ("b", "import \"a\";\nimport \"c\";")];
    let outcome = load_files(&files);
    let [cycle, missing] = &outcome.diagnostics[..] else { panic!("{:?}", outcome.errors()) };
    assert_eq!(cycle.message, "cannot import \"a\": the imports form a cycle: a -> b -> a");
    assert_eq!(missing.message, "cannot import \"c\": no such file");
    let chain: Vec<_> = missing.notes.iter().map(|note| &outcome.sources.file(note.span.file).name).collect();
    assert_eq!(chain, ["a", "main"]);
}
