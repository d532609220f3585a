//! Imports and library modules.

use abreast_compiler::syntax::LibraryModule;
use abreast_compiler::syntax::ast::{Item, StmtKind};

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
fn a_file_is_spliced_in_where_it_is_first_reached() {
    let files = [("main", "1; import \"a\"; 5; import \"b\"; 6;"), ("a", "2; import \"b\"; 4;"), ("b", "3;")];
    let outcome = load_files(&files, &[]);
    assert_eq!(outcome.errors(), [""; 0]);
    assert_eq!(expressions(&outcome.unit.items), ["1", "2", "3", "4", "5", "6"]);
}

#[test]
fn generics_are_known_across_files() {
    let outcome = load_files(&[("main", "import \"a\"; T pick<T>(T a) { }"), ("a", "pick<b>(c);")], &[]);
    assert_eq!(expressions(&outcome.unit.items), ["pick<b>(c)"]);
}

#[test]
fn a_failed_import_names_its_cause_and_chain() {
    let files = [("main", "import \"a\";"), ("a", "import \"b\";"), ("b", "import \"a\";\nimport \"c\";")];
    let outcome = load_files(&files, &[]);
    let [cycle, missing] = &outcome.diagnostics[..] else { panic!("{:?}", outcome.errors()) };
    assert_eq!(cycle.message, "cannot import \"a\": the imports form a cycle: a -> b -> a");
    assert_eq!(missing.message, "cannot import \"c\": no such file");
    let chain: Vec<_> = missing.notes.iter().map(|note| &outcome.sources.file(note.span.file).name).collect();
    assert_eq!(chain, ["a", "main"]);
}

#[test]
fn only_mentioned_modules_are_loaded() {
    let library = [
        LibraryModule { name: "base", text: "1;", triggers: &["low"] },
        LibraryModule { name: "unused", text: "not parsed (", triggers: &["never"] },
        LibraryModule { name: "top", text: "low;", triggers: &["other", "high"] },
    ];
    let outcome = load_files(&[("main", "high(\"never\"); // never")], &library);
    assert_eq!(outcome.errors(), [""; 0]);
    assert_eq!(expressions(&outcome.unit.library), ["1", "low"]);
    let kinds: Vec<_> = outcome.sources.files().iter().map(|file| file.is_library).collect();
    assert_eq!(kinds, [false, true, true]);
}
