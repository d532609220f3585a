//! What a name or a path means, as seen from a scope.

use crate::check::Checker;
use crate::diagnostic::Code;
use crate::interface::INTERNAL_NAMESPACE;
use crate::resolve::{Entry, LIBRARY, ScopeId, Symbol};
use crate::syntax::ast::{Name, Path, Segment};
use crate::types::{ClassId, Type, TypeId};

/// What must stand where a name is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Anything,
    /// Other things of the same name are passed over.
    Type,
}

impl Wanted {
    pub fn admits(self, entry: &Entry) -> bool {
        self == Self::Anything || entry.symbol.is_type()
    }
}

impl Checker<'_> {
    pub fn member(&mut self, scope: ScopeId, name: &str) -> Option<Symbol> {
        self.member_entry(scope, name).map(|entry| entry.symbol)
    }

    /// What a name means in one scope itself: what that declares, inherits, or brings in with `using a::name`.
    pub fn member_entry(&mut self, scope: ScopeId, name: &str) -> Option<Entry> {
        match self.names.scopes[scope].class {
            Some(class) => {
                self.complete(class);
                self.class_member(class, name)
            }
            None => {
                let own = self.names.entry(scope, name);
                self.with_borrowed(own, scope, name)
            }
        }
    }

    /// The overloads of a base that a class does not override stay visible.
    fn class_member(&mut self, class: ClassId, name: &str) -> Option<Entry> {
        let mut found: Option<Entry> = None;
        let mut next = Some(class);
        while let Some(level) = next {
            next = self.out.types.classes[level].base;
            let Some(entry) = self.names.entry(self.classes[level].scope, name) else { continue };
            match (&mut found, &entry.symbol) {
                (None, Symbol::Functions(_)) => found = Some(entry),
                (None, _) => return Some(entry),
                (Some(Entry { symbol: Symbol::Functions(own), .. }), Symbol::Functions(inherited)) => {
                    *own = self.with_inherited(own, inherited);
                }
                (Some(_), _) => {}
            }
        }
        found
    }

    /// What an unqualified name means.
    pub fn lookup(&mut self, scope: ScopeId, name: &str, wanted: Wanted) -> Option<Entry> {
        // What the `using namespace`s on the way out have offered.
        let mut offered = None;
        let mut next = Some(scope);
        while let Some(scope) = next {
            next = self.names.scopes[scope].parent;
            // A class's own scope holds no types, so looking for one need not work out its members.
            if wanted == Wanted::Type && self.names.scopes[scope].class.is_some() {
                continue;
            }
            let declared = self.member_entry(scope, name).filter(|entry| wanted.admits(entry));
            let opened = self.opened_entry(scope, name, wanted);
            let is_declared = declared.is_some();
            let here = self.either(declared, opened);
            // A script's own names hide the library's, wherever that has been opened.
            let yields = is_declared && offered.as_ref().is_some_and(|entry: &Entry| entry.span.file.is_library());
            offered = match yields && scope != LIBRARY {
                true => self.either(here, offered),
                false => self.either(offered, here),
            };
            if is_declared {
                break;
            }
        }
        offered
    }

    /// What a path means, leaving its last segment's type arguments to the caller. Reports a name that is missing.
    pub fn resolve_path(&mut self, scope: ScopeId, path: &Path, wanted: Wanted) -> Option<Symbol> {
        self.path_entry(scope, path, wanted).map(|entry| entry.symbol)
    }

    pub fn path_entry(&mut self, scope: ScopeId, path: &Path, wanted: Wanted) -> Option<Entry> {
        let (first, rest) = path.segments.split_first()?;
        let Some(second) = rest.first() else {
            self.offer_scope(&first.name, scope);
            if wanted == Wanted::Anything && self.may_be_inherited(&first.name.text) {
                return None;
            }
            let found = self.lookup(scope, &first.name.text, wanted);
            if found.is_none() {
                self.report_missing(scope, &first.name, if wanted == Wanted::Type { "type" } else { "name" });
            }
            return self.accept(&first.name, found?);
        };
        let mut entry = self.first_qualifier(scope, &first.name, &second.name.text)?;
        for (qualifier, segment) in path.segments.iter().zip(rest) {
            let inner = self.inside_symbol(scope, &entry.symbol, qualifier, &segment.name)?;
            entry = self.accept(&segment.name, inner)?;
        }
        Some(entry)
    }

    /// Takes what has been found as the meaning of a name in the text, unless it is ambiguous.
    fn accept(&mut self, name: &Name, entry: Entry) -> Option<Entry> {
        if let Symbol::Ambiguous(other) = entry.symbol {
            let error = Code::AmbiguousName.error(name.span, format!("two of the namespaces in use declare '{name}'"));
            self.report(
                error
                    .note(entry.span, "one is here")
                    .note(other, "the other is here")
                    .hint("write it with its namespace"),
            );
            return None;
        }
        self.record(name, &entry);
        Some(entry)
    }

    /// The namespace or type that starts a path. Of several namespaces with the name, one that has `member` wins.
    pub fn first_qualifier(&mut self, scope: ScopeId, name: &Name, member: &str) -> Option<Entry> {
        self.offer_scope(name, scope);
        if name.text == "super" {
            let base = self.frame.class.and_then(|class| self.out.types.classes[class].base);
            if base.is_none() && !self.may_be_inherited(&name.text) {
                self.error(Code::UnknownName, name.span, "'super' stands only in a class that has a base");
            }
            return base
                .map(|base| Entry { symbol: Symbol::Type(self.out.types.classes[base].value), span: name.span });
        }
        let Some(found) = self.find_qualifier(scope, name, member) else {
            self.report_missing(scope, name, "namespace or type");
            return None;
        };
        self.accept(name, found)
    }

    pub fn find_qualifier(&mut self, scope: ScopeId, name: &Name, member: &str) -> Option<Entry> {
        let is_internal = name.text == INTERNAL_NAMESPACE && !self.sources.is_library(name.span);
        let mut nearest_namespace = None;
        for around in self.names.around(scope).collect::<Vec<_>>() {
            if self.names.scopes[around].class.is_some() || (is_internal && around == LIBRARY) {
                continue;
            }
            for place in [around].into_iter().chain(self.opened_namespaces(around)) {
                let (own, entry) = (self.namespace_entry(place, &name.text), self.member_entry(place, &name.text));
                for candidate in own.into_iter().chain(entry) {
                    match candidate.symbol {
                        Symbol::Namespace(inner) if self.names.has(inner, member) => return Some(candidate),
                        Symbol::Namespace(_) => _ = nearest_namespace.get_or_insert(candidate),
                        _ if candidate.symbol.is_type() => return nearest_namespace.or(Some(candidate)),
                        _ => {}
                    }
                }
            }
        }
        nearest_namespace
    }

    pub fn namespace_entry(&self, scope: ScopeId, name: &str) -> Option<Entry> {
        let &(namespace, span) = self.names.scopes[scope].namespaces.get(name)?;
        Some(Entry { symbol: Symbol::Namespace(namespace), span })
    }

    /// What `name` means after `spelled::`, which is `outer`. Reports a name that is missing.
    fn inside_symbol(&mut self, from: ScopeId, outer: &Symbol, spelled: &Segment, name: &Name) -> Option<Entry> {
        let (scope, found) = match *outer {
            Symbol::Namespace(scope) => (Some(scope), self.inside_namespace(scope, &name.text)),
            _ => match self.symbol_type(from, outer, spelled) {
                TypeId::UNKNOWN => return None,
                ty => self.inside_type(ty, &name.text),
            },
        };
        self.offer_inside(name, scope);
        if found.is_none() {
            let error = Code::UnknownMember.error(name.span, format!("'{}' has no member '{name}'", spelled.name));
            self.report(self.suggest(error, &name.text, scope.iter().flat_map(|&scope| self.names.names_in(scope))));
        }
        found
    }

    fn inside_namespace(&mut self, scope: ScopeId, name: &str) -> Option<Entry> {
        let declared = self.member_entry(scope, name).or_else(|| self.namespace_entry(scope, name));
        declared.or_else(|| self.opened_entry(scope, name, Wanted::Anything))
    }

    /// The scope of a type's members, and the one with that name.
    fn inside_type(&mut self, ty: TypeId, name: &str) -> (Option<ScopeId>, Option<Entry>) {
        if let Type::Enum(id) = self.out.types[ty] {
            return self.enum_member(id, name);
        }
        let Some(class) = self.out.types.class_of(ty) else { return (None, None) };
        let scope = self.classes[class].scope;
        (Some(scope), self.member_entry(scope, name).or_else(|| self.alias_in_class(class, name)))
    }
}
