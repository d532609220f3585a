//! Syntax in, scopes out: the modules and namespaces of a program, and what each name in them is declared as.
//!
//! Nothing here knows the type of anything. A name whose meaning depends on types, such as a member that a class
//! inherits or the target of a `using`, is left to the checker, which adds the scopes of classes and generics.
//!
//! The library's scope lies around each module's, so a script's names hide the library's and never disturb its code.

mod declarations;
mod free_names;
mod imported;
mod library;
mod modules;
mod scopes;
mod suggest;

use std::cell::OnceCell;

pub use self::declarations::{
    Declared, DeclaredEnum, DeclaredEnumId, DeclaredId, DeclaredUsing, Source, Step, StepKind, Template, TemplateId,
    UsingId, Variable, VariableId, passing_of,
};
pub use self::free_names::{free_names, mentions, this_name};
pub use self::scopes::{Entry, LIBRARY, Overloads, SCRIPT, Scope, ScopeId, Symbol, duplicate};
pub use self::suggest::nearest_name;
use crate::diagnostic::Diagnostic;
use crate::id::Table;
use crate::interface::Library;
use crate::source::ImportedFile;
use crate::syntax::ast::Name;
use crate::syntax::{FileParser, Unit};

/// The scopes of a program and the declarations in them. Those of the library are entered when they are first named.
pub struct Names<'a> {
    pub library: &'a Library,
    pub scopes: Table<ScopeId, Scope<'a>>,
    pub functions: Table<DeclaredId, Declared<'a>>,
    pub templates: Table<TemplateId, Template<'a>>,
    pub variables: Table<VariableId, Variable<'a>>,
    pub enums: Table<DeclaredEnumId, DeclaredEnum<'a>>,
    pub usings: Table<UsingId, DeclaredUsing<'a>>,
    /// What the top level does, in order. A file takes its turn where it is first imported.
    pub top_level: Vec<Step<'a>>,
    /// The name in each `namespace` and after each `as`, with the scope that it stands in.
    pub namespace_names: Vec<(&'a Name, ScopeId)>,
    /// One for each file but the main one.
    pub imported: Vec<ImportedFile>,
    pub errors: Vec<Diagnostic>,
    /// For the declarations of the library that no earlier program has needed.
    parser: OnceCell<FileParser<'a>>,
}

pub fn resolve<'a>(unit: &'a Unit, library: &'a Library) -> Names<'a> {
    let mut names = Names {
        library,
        scopes: Table::default(),
        functions: Table::default(),
        templates: Table::default(),
        variables: Table::default(),
        enums: Table::default(),
        usings: Table::default(),
        top_level: Vec::new(),
        namespace_names: Vec::new(),
        imported: Vec::new(),
        errors: Vec::new(),
        parser: OnceCell::new(),
    };
    names.add_library_scopes();
    modules::declare(&mut names, &unit.files);
    names
}
