//! The library's doc comments, for the language server and for the manual's reference page.
//!
//! A comment that starts with `///` describes the declaration below it, and those that follow with no blank line or
//! comment between. It also describes each overload of theirs that has no comment of its own. What is written in Rust, or
//! built into the compiler, has no declaration in Abreast, so a *stub* with an empty body stands for it.

mod page;
mod read;

use std::sync::LazyLock;

use abreast_compiler::index::{Definition, Kind};
use abreast_compiler::source::Sources;

/// All the library's documentation.
#[derive(Default)]
pub struct Reference {
    pub entries: Vec<Entry>,
    /// The public declarations that no comment describes.
    pub undocumented: Vec<Declaration>,
}

/// One comment, with all that it describes.
pub struct Entry {
    pub comment: String,
    pub declarations: Vec<Declaration>,
}

pub struct Declaration {
    /// Such as `string::find`.
    pub path: String,
    /// As a caller sees it, so a method has no `self`.
    pub signature: String,
    pub parameters: Vec<Parameter>,
    /// The library's file that it stands in, and the first byte of its name. A stub has no place that a script can lead to.
    pub place: Option<(&'static str, u32)>,
}

pub struct Parameter {
    /// With no `const` or `&`.
    pub ty: String,
    pub name: String,
}

impl Reference {
    /// The library is read when this is first called.
    pub fn get() -> &'static Self {
        static REFERENCE: LazyLock<Reference> = LazyLock::new(read::library);
        &REFERENCE
    }

    /// Each declaration that has a comment, with that comment.
    pub fn declarations(&self) -> impl Iterator<Item = (&Declaration, &str)> {
        self.entries.iter().flat_map(|entry| entry.declarations.iter().map(|declared| (declared, &*entry.comment)))
    }

    /// What the library says of a definition that no script has declared.
    pub fn find(&self, definition: &Definition, sources: &Sources) -> Option<(&Declaration, &str)> {
        if let Some(span) = definition.span {
            let place = Some((&*sources.file(span.file).name, span.start));
            return self.declarations().find(|(declared, _)| declared.place == place);
        }
        let path = path_in(&definition.signature);
        let stubs = self.declarations().filter(|(stub, _)| stub.place.is_none());
        let namesakes = stubs.filter(|(stub, _)| match definition.kind {
            // The signature of a constant does not have its namespace.
            Kind::Constant => stub.path.rsplit("::").next() == Some(&definition.name),
            _ => stub.path == path,
        });
        // Of several overloads, take one with the same types, or else one with as many parameters.
        namesakes.min_by_key(|(stub, _)| {
            let has_other_types = stub.parameters.iter().map(|parameter| &parameter.ty).ne(&definition.parameters);
            (has_other_types, stub.parameters.len() != definition.parameters.len())
        })
    }
}

/// The `array::insert` of `void array<int>::insert(int, int)`.
fn path_in(signature: &str) -> String {
    let (mut path, mut depth) = (String::new(), 0);
    for character in signature.chars() {
        match character {
            '<' => depth += 1,
            '>' => depth -= 1,
            _ if depth > 0 => {}
            '(' => break,
            ' ' => path.clear(),
            _ => path.push(character),
        }
    }
    path
}
