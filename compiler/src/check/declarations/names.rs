//! Scopes, and what a name or a path means in one.
//!
//! The library's scope lies around the script's, so a script's names hide the library's and never disturb its code.

use hashbrown::HashMap;

use super::classes::TemplateId;
use super::declare::VariableId;
use super::functions::DeclaredId;
use crate::check::Checker;
use crate::check::calls::builtins::Special;
use crate::diagnostic::Diagnostic;
use crate::id::ids;
use crate::source::Span;
use crate::syntax::ast::{self, Name, Path};
use crate::types::{ClassId, Type, TypeId};

ids! {
    ScopeId "scope";
}

pub const LIBRARY: ScopeId = ScopeId(0);
pub const SCRIPT: ScopeId = ScopeId(1);

#[derive(Clone)]
pub enum Symbol {
    Namespace(ScopeId),
    Type(TypeId),
    Class(TemplateId),
    /// `array`, `map` and the other types that take arguments.
    TypeFormer(Former),
    Variable(VariableId),
    Constant(u64, TypeId),
    Functions(Vec<DeclaredId>),
    Special(Special),
    /// A field, by the class that declares it and its place among all the fields.
    Field(ClassId, usize),
    /// A reference at the top level, which only the top level may use.
    TopLevelReference,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Former {
    Array,
    Map,
    Shared,
    Weak,
    Function,
    Coroutine,
}

#[derive(Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// Such as `geo::`, to go before its members' names.
    pub prefix: String,
    /// A class's scope also holds what its bases hold.
    pub class: Option<ClassId>,
    /// What a generic's type parameters stand for, if this scope is theirs.
    pub type_arguments: Vec<TypeId>,
    pub symbols: HashMap<String, (Symbol, Span)>,
    /// Kept apart from `symbols`, since a type such as `string` has a namespace of methods.
    pub namespaces: HashMap<String, ScopeId>,
}

impl Symbol {
    pub fn is_type(&self) -> bool {
        matches!(self, Self::Type(_) | Self::Class(_) | Self::TypeFormer(_))
    }
}

impl Checker<'_> {
    pub fn new_scope(&mut self, parent: ScopeId) -> ScopeId {
        let prefix = self.scopes[parent].prefix.clone();
        self.scopes.push(Scope { parent: Some(parent), prefix, ..Scope::default() })
    }

    /// Opens a namespace, or opens it again.
    pub fn namespace(&mut self, parent: ScopeId, name: &str) -> ScopeId {
        if let Some(&scope) = self.scopes[parent].namespaces.get(name) {
            return scope;
        }
        let scope = self.new_scope(parent);
        self.scopes[scope].prefix += &format!("{name}::");
        self.scopes[parent].namespaces.insert(name.to_owned(), scope);
        scope
    }

    pub fn define(&mut self, scope: ScopeId, name: &Name, symbol: Symbol) {
        match (self.scopes[scope].symbols.get_mut(&name.text), symbol) {
            (Some((Symbol::Functions(known), _)), Symbol::Functions(more)) => known.extend(more),
            (Some(&mut (_, first)), _) => self.report_duplicate(name, first),
            (None, symbol) => _ = self.scopes[scope].symbols.insert(name.text.clone(), (symbol, name.span)),
        }
    }

    /// What a name means in one scope itself. Overloads of a base that a class does not override stay visible.
    pub fn member(&mut self, scope: ScopeId, name: &str) -> Option<Symbol> {
        let Some(class) = self.scopes[scope].class else {
            return self.scopes[scope].symbols.get(name).map(|entry| entry.0.clone());
        };
        self.complete(class);
        let levels = self.out.types.lineage(class).map(|level| &self.scopes[self.classes[level].scope]);
        let mut found = levels.filter_map(|level| level.symbols.get(name)).map(|entry| entry.0.clone());
        let first = found.next()?;
        let Symbol::Functions(mut overloads) = first else { return Some(first) };
        for symbol in found.collect::<Vec<_>>() {
            let Symbol::Functions(inherited) = symbol else { continue };
            for method in inherited {
                if !overloads.iter().any(|&own| self.same_parameters(own, method)) {
                    overloads.push(method);
                }
            }
        }
        Some(Symbol::Functions(overloads))
    }

    fn scopes_around(&self, scope: ScopeId) -> Vec<ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent).collect()
    }

    /// What an unqualified name means. Where a type must stand, other things of that name are passed over.
    pub fn lookup(&mut self, scope: ScopeId, name: &str, wants_type: bool) -> Option<Symbol> {
        let mut next = Some(scope);
        while let Some(scope) = next {
            // A class holds no types, so looking for one need not work out its members.
            let is_searched = !wants_type || self.scopes[scope].class.is_none();
            if is_searched && let Some(symbol) = self.member(scope, name).filter(|s| !wants_type || s.is_type()) {
                return Some(symbol);
            }
            next = self.scopes[scope].parent;
        }
        None
    }

    /// The library's functions of one name, such as `array::sort`.
    pub fn library_functions(&mut self, namespace: &str, name: &str) -> Option<Vec<DeclaredId>> {
        let scope = *self.scopes[LIBRARY].namespaces.get(namespace)?;
        if let Symbol::Functions(set) = self.member(scope, name)? { Some(set) } else { None }
    }

    /// What a path means, leaving its last segment's type arguments to the caller. Reports a name that is missing.
    pub fn resolve_path(&mut self, scope: ScopeId, path: &Path, wants_type: bool) -> Option<Symbol> {
        let (first, rest) = path.segments.split_first()?;
        let Some(second) = rest.first() else {
            let found = self.lookup(scope, &first.name.text, wants_type);
            if found.is_none() {
                self.report_missing(scope, &first.name, if wants_type { "type" } else { "name" });
            }
            return found;
        };
        let mut symbol = self.first_qualifier(scope, &first.name, &second.name.text)?;
        for (qualifier, segment) in path.segments.iter().zip(rest) {
            symbol = self.inside_symbol(scope, &symbol, qualifier, &segment.name)?;
        }
        Some(symbol)
    }

    /// The namespace or type that starts a path. Of several namespaces with the name, one that has `member` wins.
    fn first_qualifier(&mut self, scope: ScopeId, name: &Name, member: &str) -> Option<Symbol> {
        if name.text == "super" {
            let base = self.frame.class.and_then(|class| self.out.types.classes[class].base);
            if base.is_none() {
                self.error(name.span, "'super' stands only in a class that has a base");
            }
            return base.map(|base| Symbol::Type(self.out.types.classes[base].value));
        }
        let mut fallback = None;
        for around in self.scopes_around(scope) {
            let here = &self.scopes[around];
            let is_hidden = name.text == "builtin" && around == LIBRARY && !self.sources.is_library(name.span);
            if let Some(&namespace) = here.namespaces.get(&name.text).filter(|_| !is_hidden) {
                let inside = &self.scopes[namespace];
                if inside.symbols.contains_key(member) || inside.namespaces.contains_key(member) {
                    return Some(Symbol::Namespace(namespace));
                }
                fallback.get_or_insert(Symbol::Namespace(namespace));
            }
            if let Some((symbol, _)) = here.symbols.get(&name.text).filter(|entry| entry.0.is_type()) {
                return fallback.or(Some(symbol.clone()));
            }
        }
        if fallback.is_none() {
            self.report_missing(scope, name, "namespace or type");
        }
        fallback
    }

    fn inside_symbol(&mut self, from: ScopeId, outer: &Symbol, spelled: &ast::Segment, name: &Name) -> Option<Symbol> {
        let ty = match outer {
            Symbol::Namespace(_) => TypeId::VOID,
            _ => self.symbol_type(from, outer, spelled),
        };
        let scope = match (outer, &self.out.types[ty]) {
            (Symbol::Namespace(scope), _) => Some(*scope),
            (_, Type::Unknown) => return None,
            (_, &Type::Enum(id)) => match self.out.types.enums[id].members.iter().find(|m| m.0 == name.text) {
                Some(member) => return Some(Symbol::Constant(member.1 as u64, ty)),
                None => None,
            },
            _ => self.out.types.class_of(ty).map(|class| self.classes[class].scope),
        };
        let found = scope.and_then(|scope| {
            let namespace = self.scopes[scope].namespaces.get(&name.text).copied();
            self.member(scope, &name.text).or(namespace.map(Symbol::Namespace))
        });
        if found.is_none() {
            let error = Diagnostic::error(name.span, format!("'{}' has no member '{}'", spelled.name.text, name.text));
            let known = scope.iter().flat_map(|&scope| self.scopes[scope].symbols.keys()).map(String::as_str);
            self.report(self.suggest(error, &name.text, known));
        }
        found
    }

    fn report_missing(&mut self, scope: ScopeId, name: &Name, what: &str) {
        let error = Diagnostic::error(name.span, format!("unknown {what} '{}'", name.text));
        let namespaces = self.scopes[LIBRARY].namespaces.iter();
        let homes = namespaces.filter(|&(_, &inside)| self.scopes[inside].symbols.contains_key(&name.text));
        let home = homes.map(|home| home.0.as_str()).filter(|&home| home != "builtin").min();
        let error = match (home, name.text.as_str()) {
            (Some("array" | "string" | "map" | "char"), _) => {
                error.hint(format!("call it as a method: x.{}()", name.text))
            }
            (Some("io"), "exit") => error.hint("write io::exit(0)"),
            (Some(home), _) => error.hint(format!("write {home}::{}", name.text)),
            (_, "io" | "time") => error.hint("the host has not granted files and clocks: see Engine::grant_io"),
            (_, "double") => error.hint("write float, which has 64 bits"),
            (_, "long" | "unsigned" | "size_t" | "int64") => error.hint("write int, which has 64 bits"),
            (_, "vector" | "list") => error.hint("write array<T>"),
            (_, "nullptr" | "NULL" | "nil") => error.hint("write null"),
            (_, "std") => error.hint("the library's names need no prefix: string, array<T>, map<K, V>, print"),
            _ => {
                let scopes = self.scopes_around(scope);
                let known = scopes.iter().flat_map(|&scope| self.scopes[scope].symbols.keys()).map(String::as_str);
                self.suggest(error, &name.text, self.frame.names().chain(known))
            }
        };
        self.report(error);
    }

    /// Adds a hint that names the nearest of the known names, if one is near.
    pub fn suggest<'n>(&self, error: Diagnostic, name: &str, known: impl Iterator<Item = &'n str>) -> Diagnostic {
        /// These bound the work in a file that has very many names and as many mistakes.
        const MOST_COMPARED: usize = 2000;
        const MOST_HINTS: usize = 100;
        if self.diagnostics.len() > MOST_HINTS {
            return error;
        }
        let allowed = name.len() / 3;
        let alike =
            known.take(MOST_COMPARED).filter(|known| known.len().abs_diff(name.len()) <= allowed && known.len() < 64);
        let alike = alike.filter(|known| !is_another_word(known, name));
        let distances = alike.map(|known| (strsim::osa_distance(known, name), known));
        match distances.filter(|&(distance, _)| (1..=allowed).contains(&distance)).min() {
            Some((_, nearest)) => error.hint(format!("did you mean '{nearest}'?")),
            None => error,
        }
    }
}

/// A short name with one letter changed is another word, and no slip: `max` is not a misspelled `map`. One whose letters
/// are only out of order, or in the wrong case, is a slip.
fn is_another_word(one: &str, other: &str) -> bool {
    const LONGEST_SHORT_NAME: usize = 4;
    let letters = |name: &str| {
        let mut letters = name.to_ascii_lowercase().into_bytes();
        letters.sort_unstable();
        letters
    };
    one.len() == other.len() && one.len() <= LONGEST_SHORT_NAME && letters(one) != letters(other)
}
