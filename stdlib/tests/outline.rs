//! The compiler finds the library's declarations by their layout, and parses only those that a script needs.

#[test]
fn each_declaration_is_outlined_and_parses() {
    let mut bindings = abreast_stdlib::library();
    abreast_stdlib::grant_io(&mut bindings, Vec::new());
    assert_eq!(bindings.library().faults(), [""; 0]);
}
