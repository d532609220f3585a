//! Formatting keeps the tree, the tokens and the comments of any script, and a second run changes nothing.
//!
//! Each script is also tried with random white space and comments between its tokens.

use std::path::Path;
use std::sync::LazyLock;

use abreast::{Loaded, Loader, SourceFile, Sources};
use abreast_compiler::syntax::{Reading, load};
use abreast_tools::built_in_names;
use abreast_tools::format::format;
use abreast_vm::host::Bindings;
use proptest::prelude::*;

use crate::{generate, loops, runner};

/// What may come between two tokens, where the author put nothing or something else.
const GAPS: [&str; 10] =
    [" ", "\t ", "\n", "\n", "\n\n\n", " // note\n", "\n// note\n", "/* note */", "\n/* a */ ", "/*\n * a\n */"];

static LIBRARY: LazyLock<Bindings> = LazyLock::new(abreast_stdlib::library);

struct NoImports;

impl Loader for NoImports {
    fn load(&self, _: &str, path: &str) -> Result<Loaded, String> {
        Ok(Loaded { name: path.to_owned(), identity: path.to_owned(), text: String::new() })
    }
}

/// The syntax tree, printed without its spans.
fn tree(text: &str) -> String {
    let main = Loaded { name: String::new(), identity: String::new(), text: text.to_owned() };
    let unit = load(main, &NoImports, LIBRARY.library(), &mut Sources::default(), &mut Vec::new());
    let printed = format!("{:?}", unit.files[0].items);
    printed.split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect()
}

/// Each token, after the text between it and the one before. The last has no token.
fn tokens(text: &str) -> Option<Vec<(String, String)>> {
    let file = SourceFile::new("", text);
    let (mut tokens, mut end) = (Vec::new(), 0);
    for lexeme in Reading::of(&file, built_in_names()).ok()?.lexemes {
        let range = lexeme.span.range();
        tokens.push((file.text[end..range.start].to_owned(), file.text[range.clone()].to_owned()));
        end = range.end;
    }
    tokens.push((file.text[end..].to_owned(), String::new()));
    Some(tokens)
}

/// Each token, after the comments before it without their white space.
fn contents(text: &str) -> Option<Vec<(String, String)>> {
    Some(tokens(text)?.into_iter().map(|(gap, token)| (gap.split_whitespace().collect(), token)).collect())
}

/// Gives the script formatted.
#[track_caller]
fn check(text: &str) -> String {
    let formatted = format("", text).unwrap_or_else(|_| panic!("this does not parse:\n{text}"));
    assert!(contents(&formatted) == contents(text), "the tokens or comments differ in\n{formatted}\nfrom\n{text}");
    let again = format("", &formatted).unwrap();
    let difference = formatted.lines().zip(again.lines()).find(|(first, second)| first != second);
    assert!(again == formatted, "a second run changes {difference:?} in\n{formatted}");
    formatted
}

/// Replaces the gap before each token for which the choice is small.
fn disturbed(tokens: &[(String, String)], mut choices: impl Iterator<Item = u8>) -> String {
    let mut text = String::new();
    for (gap, token) in tokens {
        // The halves of `>>` and of `?.` stay together, and a comment must not join a `/`.
        let is_fixed = gap.is_empty() && (text.is_empty() || text.ends_with(['>', '?', '/']));
        let replacement = choices.next().and_then(|choice| GAPS.get(usize::from(choice))).filter(|_| !is_fixed);
        text += replacement.map_or(gap.clone(), |new| format!(" {new}")).as_str();
        text += token;
    }
    text
}

#[test]
fn formatting_keeps_every_script_in_the_repository() {
    let is_source =
        |entry: &walkdir::DirEntry| !["target", "node_modules", ".git"].iter().any(|name| entry.file_name() == *name);
    let entries = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR"))).into_iter().filter_entry(is_source);
    let mut checked = 0;
    for entry in entries.map(Result::unwrap).filter(|entry| entry.path().extension().is_some_and(|end| end == "ab")) {
        // Some scripts are there for their syntax errors or their encodings.
        let Ok(text) = std::fs::read_to_string(entry.path()) else { continue };
        let Some(tokens) = tokens(&text) else { continue };
        assert!(tree(&check(&text)) == tree(&text), "the tree of {} has changed", entry.path().display());
        let choices = (text.len()..).map(|number| (number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58) as u8);
        check(&disturbed(&tokens, choices));
        checked += 1;
    }
    assert!(checked > 400, "only {checked} scripts were found");
}

#[test]
fn formatting_keeps_generated_scripts() {
    let choices = proptest::collection::vec(any::<u8>(), 150..400);
    let outcome = runner(40).run(&choices, |choices| {
        for template in [generate::program(&choices), loops::program(&choices)] {
            let text = template.replace("PARALLEL_FOR", "parallel_for");
            let tokens = tokens(&text).expect("a generated script parses");
            let on_one_line: Vec<&str> = text.lines().filter(|line| !line.contains("//")).collect();
            for text in [disturbed(&tokens, choices.iter().copied().cycle()), on_one_line.join(" ")] {
                prop_assert!(tree(&check(&text)) == tree(&text), "the tree has changed:\n{text}");
            }
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
