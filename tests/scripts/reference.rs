//! The library's reference: it is current, it leaves nothing out, and its stubs are true to the functions in Rust.

use std::path::Path;

use abreast::Engine;
use abreast_compiler::interface::{HostEffect, HostType};
use abreast_tools::reference::Reference;

#[test]
fn the_page_is_current() {
    let (path, page) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference.md"), Reference::get().page());
    if std::env::var_os("ABREAST_REWRITE").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap().lines().eq(page.lines()),
        "docs/reference.md is out of date. Run: ABREAST_REWRITE=1 cargo test --features cli --test scripts reference"
    );
}

#[test]
fn every_public_declaration_has_a_comment() {
    // Scripts get these from a function or through an operator, and have no need to name them.
    const UNLISTED: &[&str] = &[
        "bits::store_element",
        "deque::elements_in_place",
        "io::File",
        "monoid::Both",
        "monoid::Lines",
        "monoid::Mapped",
        "monoid::Split",
    ];
    let is_internal = |path: &str| path.starts_with("builtin") || UNLISTED.contains(&path);
    let is_method_of_monoid = |path: &str| path.starts_with("monoid::") && path.matches("::").count() == 2;
    let paths = Reference::get().undocumented.iter().map(|declared| &*declared.path);
    let missing: Vec<_> = paths.filter(|path| !is_internal(path) && !is_method_of_monoid(path)).collect();
    assert!(missing.is_empty(), "these need a comment that starts with ///: {missing:?}");
}

#[test]
fn every_function_in_rust_has_a_true_stub() {
    let mut engine = Engine::new();
    let interface = engine.grant_io(Vec::new()).library().interface();
    let mut faults = Vec::new();
    for function in interface.functions.iter().filter(|function| !function.name.starts_with("builtin::")) {
        let parameters = &function.parameters[usize::from(interface.is_method(function))..];
        let spell = |ty: &HostType| match ty {
            HostType::Formatted => "auto".to_owned(),
            _ => interface.type_text(&ty.clone().widened()),
        };
        let types: Vec<_> = parameters.iter().map(|(ty, _)| spell(ty)).collect();
        let result = if function.is_generic() { "T".to_owned() } else { spell(&function.result) };
        let is_serial = matches!(function.effect, HostEffect::Serial | HostEffect::Reentrant);
        let has_stub = Reference::get().declarations().any(|(stub, comment)| {
            stub.path == function.name
                && stub.signature.starts_with(&format!("{result} "))
                && stub.parameters.iter().map(|parameter| &parameter.ty).eq(&types)
                && comment.contains("*serial*") == is_serial
        });
        if !has_stub {
            faults.push(format!("{result} {}({}), serial: {is_serial}", function.name, types.join(", ")));
        }
    }
    for constant in &interface.constants {
        if !Reference::get().declarations().any(|(stub, _)| stub.path == constant.name) {
            faults.push(constant.name.clone());
        }
    }
    assert!(faults.is_empty(), "stdlib/stubs lacks these:\n{}", faults.join("\n"));
}

#[test]
fn every_stub_stands_for_something() {
    let mut engine = Engine::new();
    engine.grant_io(Vec::new());
    let is_stub = |place: Option<_>, signature: &str| place.is_none() && !signature.starts_with("namespace ");
    for (stub, _) in Reference::get().declarations().filter(|(stub, _)| is_stub(stub.place, &stub.signature)) {
        let typed = match stub.path.split_once("::") {
            Some(("array", name)) => format!("[1].{name}"),
            Some(("map", name)) => format!("map<int, int>().{name}"),
            Some(("string", name)) => format!("\"\".{name}"),
            _ => stub.path.clone(),
        };
        let name = stub.path.rsplit("::").next().unwrap();
        assert!(engine.complete("a.ab", &format!("auto x = {typed}")).iter().any(|known| known == name), "{typed}");
    }
}
