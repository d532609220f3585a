//! Both sides of every limit, and input that is no script at all.

use abreast_compiler::syntax::limits::{MAX_ERRORS, MAX_EXPRESSION_DEPTH, MAX_NESTING, MAX_SOURCE_BYTES, MAX_TOKENS};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{items, load_text};

/// A script is `start`, `open` many times, `middle`, `close` as many times, and `end`.
type Shape = [&'static str; 5];

const NESTINGS: &[Shape] = &[
    ["x = ", "(", "1", ")", ";"],
    ["x = ", "[", "1", "]", ";"],
    ["x = ", "f(", "1", ")", ";"],
    ["x = ", "`${", "1", "}`", ";"],
    ["x = ", "a => ", "1", "", ";"],
    ["x = ", "a ? ", "1", " : 2", ";"],
    ["", "auto f = [] {", "x;", "};", ""],
    ["", "{", "x;", "}", ""],
    ["", "if (a) ", "x;", "", ""],
    ["", "namespace n {", "x;", "}", ""],
    ["", "array<", "int", ">", " x;"],
];

const CHAINS: &[Shape] =
    &[["", "1 + ", "1", "", ";"], ["", "a = ", "1", "", ";"], ["", "", "a", ".b", ";"], ["", "!", "a", "", ";"]];

fn script([start, open, middle, close, end]: &Shape, count: usize) -> String {
    format!("{start}{}{middle}{}{end}", open.repeat(count), close.repeat(count))
}

/// The compiler's thread has a stack of this size.
fn on_big_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(64 << 20).spawn(test).unwrap().join().unwrap();
}

#[track_caller]
fn assert_refused(text: &str, reason: &str) {
    let errors = load_text(text).errors();
    assert!(matches!(&errors[..], [only] if only.contains(reason)), "{text:.40}: {errors:?}");
}

#[test]
fn nesting_is_bounded() {
    on_big_stack(|| {
        for shape in NESTINGS {
            items(&script(shape, MAX_NESTING));
            assert_refused(&script(shape, MAX_NESTING + 1), "nested more than 200");
            assert_refused(&script(shape, 20_000), "nested more than 200");
        }
    });
}

#[test]
fn flat_chains_are_bounded() {
    for shape in CHAINS {
        items(&script(shape, MAX_EXPRESSION_DEPTH - 1));
        assert_refused(&script(shape, MAX_EXPRESSION_DEPTH), "more than 1000 operations deep");
        assert_refused(&script(shape, 20_000), "more than 1000 operations deep");
    }
}

#[test]
fn chains_inside_chains_add_up() {
    let chain = " + 1".repeat(600);
    assert_refused(&format!("f([] {{ return 1{chain}; }}){chain};"), "operations deep");
    items(&format!("f(1{chain}, 1{chain});"));
}

#[test]
fn width_is_not_depth() {
    items(&format!("if (a) {{ }}{}", " else if (a) { }".repeat(5_000)));
    items(&format!("f([{}]);", "a < b, ".repeat(5_000)));
}

/// Each of these would take 2 to the 60th steps if a rule that failed were tried again by the rule around it.
#[test]
fn a_deep_error_is_met_once() {
    on_big_stack(|| {
        let shapes = [
            ["", "a => a => a + ", "", "", ";"],
            ["", "if (a) if (b) x; else while (c) ", "+", "", ";"],
            ["", "array<int> x = [] {", "", "} + ;", ""],
        ];
        for shape in &shapes {
            assert!(load_text(&script(shape, 60)).errors()[0].contains("expected an expression"));
        }
    });
}

#[test]
fn size_and_errors_are_bounded() {
    assert_refused(&" ".repeat(MAX_SOURCE_BYTES + 1), "limit of 64 MiB");
    for mistake in ["@", ")", "x = ;", "f()\n"] {
        assert_eq!(load_text(&mistake.repeat(1_000)).diagnostics.len(), MAX_ERRORS, "{mistake}");
    }
}

const FRAGMENTS: &str = "( ) [ ] { } () {} < > >> , ; ; : :: . -> => ? = + - * & ~ ` ${ \" ' \\ /* é 1 0x 1e a a int array \
    auto const class enum namespace import if else for parallel_for switch case try catch new operator coroutine static";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_panics(characters in prop::collection::vec(any::<char>(), 0..30)) {
        load_text(&String::from_iter(characters)).errors();
    }

    #[test]
    fn no_run_of_tokens_panics_or_fails_silently(
        fragments in prop::collection::vec(prop::sample::select(FRAGMENTS.split(' ').collect::<Vec<_>>()), 0..12),
        gap in prop::sample::select(&["", " ", "\n"][..]),
    ) {
        let outcome = load_text(&fragments.join(gap));
        let has_gap = format!("{:?}", outcome.unit.files).contains("Error");
        prop_assert!(!outcome.errors().is_empty() || !has_gap);
    }
}

#[test]
fn a_program_with_too_many_tokens_is_refused_unparsed() {
    assert_refused(&"x;".repeat(MAX_TOKENS / 2), "more than 4000000 tokens");
    let half = "x;".repeat(MAX_TOKENS / 4);
    let outcome =
        crate::load_files(&[("main", "import \"a\"; import \"b\"; import \"c\";"), ("a", &half), ("b", &half)]);
    assert!(matches!(&outcome.errors()[..], [only] if only.contains("4000000 tokens")), "{:?}", outcome.errors());
    assert!(outcome.unit.files.iter().all(|file| file.items.is_empty()));
}
