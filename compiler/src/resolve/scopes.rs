//! Scopes, and the symbols in them.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use hashbrown::HashMap;

use super::{DeclaredEnumId, DeclaredId, Names, TemplateId, UsingId, VariableId};
use crate::diagnostic::{Code, Diagnostic};
use crate::id::ids;
use crate::interface::{Former, Intrinsic, NamespaceId};
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::types::{ClassId, TypeId};

ids! {
    ScopeId "scope";
}

pub const LIBRARY: ScopeId = ScopeId(0);
/// The main file's scope, which is the one global scope of all that it imports without `as`.
pub const SCRIPT: ScopeId = ScopeId(1);

#[derive(Clone, PartialEq)]
pub enum Symbol {
    Namespace(ScopeId),
    Type(TypeId),
    Class(TemplateId),
    Enum(DeclaredEnumId),
    /// `using Name = type;`
    Alias(UsingId),
    TypeFormer(Former),
    Variable(VariableId),
    Constant(u64, TypeId),
    Functions(Overloads),
    Intrinsic(Intrinsic),
    /// A field, by the class that declares it and its place among all the fields.
    Field(ClassId, usize),
    /// A member of an enum with payloads, by its place among them.
    Member(ClassId, usize),
    /// The `members` in `E::members()`, for this plain enum.
    ListOfMembers(TypeId),
    /// A reference at the top level, which only the top level may use.
    TopLevelReference,
    /// Two namespaces that `using namespace` has opened both have the name. This is where the second declares it.
    Ambiguous(Span),
}

impl Symbol {
    pub fn is_type(&self) -> bool {
        matches!(self, Self::Type(_) | Self::Class(_) | Self::Enum(_) | Self::Alias(_) | Self::TypeFormer(_))
    }
}

/// A symbol, and the name in its first declaration.
#[derive(Clone)]
pub struct Entry {
    pub symbol: Symbol,
    pub span: Span,
}

/// The functions of one name. Copies are cheap, and only a copy is equal, so a set can be the key of a cache.
#[derive(Clone, Default)]
pub struct Overloads(Rc<Vec<DeclaredId>>);

impl Overloads {
    pub fn push(&mut self, function: DeclaredId) {
        Rc::make_mut(&mut self.0).push(function);
    }
}

impl std::ops::Deref for Overloads {
    type Target = [DeclaredId];

    fn deref(&self) -> &[DeclaredId] {
        &self.0
    }
}

impl FromIterator<DeclaredId> for Overloads {
    fn from_iter<I: IntoIterator<Item = DeclaredId>>(functions: I) -> Self {
        Self(Rc::new(functions.into_iter().collect()))
    }
}

impl PartialEq for Overloads {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Overloads {}

impl Hash for Overloads {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.0).hash(state);
    }
}

#[derive(Clone, Default)]
pub struct Scope<'a> {
    pub parent: Option<ScopeId>,
    /// Such as `geo::`, to go before its members' names.
    pub prefix: String,
    /// A class's scope also holds what its bases hold.
    pub class: Option<ClassId>,
    /// What a generic's type parameters stand for, if this scope is theirs.
    pub type_arguments: Vec<TypeId>,
    pub symbols: HashMap<&'a str, Entry>,
    /// Kept apart from `symbols`, since a type such as `string` has a namespace of methods.
    pub namespaces: HashMap<&'a str, (ScopeId, Span)>,
    /// Each `using a::name;`, by that name.
    pub borrowed: HashMap<&'a str, Vec<UsingId>>,
    /// Each `using namespace`.
    pub opened: Vec<UsingId>,
    /// The library's table for it. `symbols` has only the part of that which the program has named.
    pub library: Option<NamespaceId>,
}

pub fn duplicate(name: &Name, first: Span) -> Diagnostic {
    Code::DuplicateName
        .error(name.span, format!("'{name}' is already declared"))
        .note(first, "first declared here")
        .hint("give one of them another name")
}

impl<'a> Names<'a> {
    pub fn new_scope(&mut self, parent: ScopeId) -> ScopeId {
        let prefix = self.scopes[parent].prefix.clone();
        self.scopes.push(Scope { parent: Some(parent), prefix, ..Scope::default() })
    }

    /// Opens a namespace, or opens it again.
    pub(super) fn open_namespace(&mut self, parent: ScopeId, name: &'a Name) -> ScopeId {
        match self.scopes[parent].namespaces.get(name.text.as_str()) {
            Some(&(known, _)) if self.scopes[known].parent == Some(parent) => return known,
            // It is a module, to which only its own files can add.
            Some(&(_, first)) => self.errors.push(duplicate(name, first)),
            None => {}
        }
        let scope = self.new_scope(parent);
        self.scopes[scope].prefix += &format!("{name}::");
        self.scopes[parent].namespaces.entry(&name.text).or_insert((scope, name.span));
        scope
    }

    /// Functions of one name become overloads. Any other second declaration is an error.
    pub fn define(&mut self, scope: ScopeId, name: &'a Name, symbol: Symbol) -> Result<(), Diagnostic> {
        match (self.scopes[scope].symbols.get_mut(name.text.as_str()), symbol) {
            (Some(Entry { symbol: Symbol::Functions(known), .. }), Symbol::Functions(more)) => {
                more.iter().for_each(|&function| known.push(function));
            }
            (Some(first), _) => return Err(duplicate(name, first.span)),
            (None, symbol) => _ = self.scopes[scope].symbols.insert(&name.text, Entry { symbol, span: name.span }),
        }
        Ok(())
    }

    /// What a scope itself declares a name as.
    pub fn entry(&mut self, scope: ScopeId, name: &str) -> Option<Entry> {
        let here = &self.scopes[scope];
        match here.symbols.get(name) {
            Some(known) => Some(known.clone()),
            None => self.enter_from_library(scope, here.library?, name),
        }
    }

    /// Whether a scope has anything of that name. Unlike [`Self::entry`], this parses nothing.
    pub fn has(&self, scope: ScopeId, name: &str) -> bool {
        let here = &self.scopes[scope];
        here.symbols.contains_key(name)
            || here.namespaces.contains_key(name)
            || here.borrowed.contains_key(name)
            || here.library.is_some_and(|table| self.library.namespaces[table].members.contains_key(name))
    }

    /// The names in a scope itself, other than those of its namespaces, in no order.
    pub fn names_in(&self, scope: ScopeId) -> impl Iterator<Item = &'a str> {
        let (here, library) = (&self.scopes[scope], self.library);
        let waiting = here.library.into_iter().flat_map(move |table| library.namespaces[table].members.keys());
        let waiting = waiting.map(|name| &**name).filter(|name| !here.symbols.contains_key(name));
        here.symbols.keys().chain(here.borrowed.keys()).copied().chain(waiting)
    }

    /// A scope, the one around it, and so on to the library's.
    pub fn around(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }
}
