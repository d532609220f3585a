//! Runs each script under this folder on every tier and at several thread counts. Its comments say what it must do:
//!
//! | | |
//! |---|---|
//! | `//> text` | the next line of standard output is this |
//! | `//~ text` | the next line of standard output contains this |
//! | `//! 1 text` | the exit status is 1, and standard error contains this |
//! | `//$ options` | more options for `abreast run` |
//!
//! A file whose name starts with `_` only serves other scripts. The examples in the manual are scripts of this kind too.
//! `ABREAST_WRAPPER` names a program to run each under, such as a memory checker or an emulator, at two settings.

mod manual;
mod reference;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const TIERS: [&str; 4] = ["interpreter", "lanes", "native", "auto"];
const SCHEDULES: [&str; 3] = ["--threads 1", "--threads 2", "--threads 3 --stress 1"];

fn settings() -> Vec<String> {
    if std::env::var_os("ABREAST_WRAPPER").is_some() {
        return vec!["--tier auto --threads 2 --stress 1".to_owned(), "--tier native --threads 1".to_owned()];
    }
    TIERS.iter().flat_map(|tier| SCHEDULES.map(|schedule| format!("--tier {tier} {schedule}"))).collect()
}

fn directives<'t>(text: &'t str, kinds: &'t str) -> impl Iterator<Item = (char, &'t str)> {
    let comments = text.lines().filter_map(|line| line.trim_start().strip_prefix("//"));
    comments.filter_map(|comment| {
        Some((comment.chars().next().filter(|&kind| kinds.contains(kind))?, comment.get(2..).unwrap_or("")))
    })
}

fn run(script: &Path, text: &str, setting: &str) -> Output {
    let wrapper = std::env::var("ABREAST_WRAPPER").unwrap_or_default();
    let mut words = wrapper.split_whitespace().chain([env!("CARGO_BIN_EXE_abreast"), "run"]);
    let options = directives(text, "$").flat_map(|(_, options)| options.split_whitespace());
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(setting.split_whitespace()).args(options).arg(script.file_name().unwrap());
    command.current_dir(script.parent().unwrap()).stdin(Stdio::null()).output().unwrap()
}

fn mismatch(text: &str, output: &Output) -> Option<String> {
    let (printed, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let endings: Vec<_> =
        directives(text, "!").map(|(_, ending)| ending.split_once(' ').unwrap_or((ending, ""))).collect();
    let status = endings.first().map_or(0, |ending| ending.0.parse().unwrap());
    if status == 2 && endings.iter().all(|ending| ending.1.is_empty()) {
        return Some("it expects a load error, but does not say which".to_owned());
    }
    if output.status.code() != Some(status) || endings.iter().any(|ending| !errors.contains(ending.1)) {
        return Some(format!("it ended with {}, saying:\n{errors}", output.status));
    }
    let fits = |((kind, wanted), line): ((char, &str), &str)| line == wanted || (kind == '~' && line.contains(wanted));
    let is_right = directives(text, ">~").count() == printed.lines().count()
        && directives(text, ">~").zip(printed.lines()).all(fits);
    (!is_right).then(|| format!("it printed:\n{printed}"))
}

fn fault(script: &Path, settings: &[String]) -> Option<String> {
    let (text, mut first) = (String::from_utf8_lossy(&std::fs::read(script).unwrap()).into_owned(), None);
    settings.iter().find_map(|setting| {
        let output = run(script, &text, setting);
        let differs = *first.get_or_insert_with(|| output.stdout.clone()) != output.stdout;
        let fault =
            mismatch(&text, &output).or(differs.then(|| "its output differs from the first setting's".to_owned()));
        fault.map(|fault| format!("{} with {setting}: {fault}", script.display()))
    })
}

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let is_wanted = |path: &PathBuf| {
        path.extension().is_some_and(|found| found == extension)
            && !path.file_name().unwrap().to_string_lossy().starts_with('_')
    };
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).filter(is_wanted).collect();
    paths.sort();
    paths
}

fn check(scripts: &[PathBuf], settings: &[String]) {
    let faults: Vec<_> = scripts.iter().filter_map(|script| fault(script, settings)).collect();
    assert!(!scripts.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

macro_rules! topics {
    ($($topic:ident)*) => {
        const TOPICS: &[&str] = &[$(stringify!($topic)),*];
        $(
            #[test]
            fn $topic() {
                check(&files(concat!("tests/scripts/", stringify!($topic)), "ab"), &settings());
            }
        )*
    };
}

topics!(additions core cycles everyday language library limits ownership parallel tiers);

#[test]
fn every_folder_is_a_topic() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scripts")).unwrap() {
        let path = entry.unwrap().path();
        assert!(!path.is_dir() || TOPICS.iter().any(|topic| path.ends_with(topic)), "{} is never run", path.display());
    }
}

#[test]
fn sixty_four_threads() {
    check(&files("tests/scripts/parallel", "ab"), &["--threads 64".to_owned(), "--threads 64 --stress 7".to_owned()]);
}
