//! `using`, in its three forms.
//!
//! In a namespace or a class it holds for the whole scope, as any declaration there does, and its target is looked for
//! when it is first needed. In a block it holds from there on.
//!
//! Functions that come into one scope from several places are overloads of each other. Of two other things, the one
//! that is declared hides the one that a `using namespace` offers.

use super::functions::MAX_NESTING;
use crate::check::Checker;
use crate::check::calls::generics::MAX_TYPE_NAME;
use crate::check::declarations::lookup::Wanted;
use crate::diagnostic::Code;
use crate::resolve::{DeclaredUsing, Entry, ScopeId, Symbol, UsingId, duplicate};
use crate::source::Span;
use crate::syntax::ast::{self, Name, Using};
use crate::syntax::limits::MAX_USINGS;
use crate::types::{ClassId, TypeId};

#[derive(Clone)]
pub enum Target {
    BeingFound,
    /// `None` if it has a mistake.
    Found(Option<Entry>),
}

impl<'a> Checker<'a> {
    /// What a `using` names. For an alias that is a type.
    fn target(&mut self, id: UsingId) -> Target {
        if let Some(known) = self.meanings.usings.get(&id) {
            return known.clone();
        }
        let owner = self.names.usings[id].class.map_or(self.out.main, |class| self.classes[class].owner);
        self.on_behalf_of(owner, |checker| checker.find_target(id))
    }

    fn find_target(&mut self, id: UsingId) -> Target {
        let DeclaredUsing { ast, scope, .. } = self.names.usings[id];
        self.meanings.usings.insert(id, Target::BeingFound);
        self.frame.nesting += 1;
        let found = crate::stack::with_room(|| match ast {
            Using::Alias(Name { span, .. }, _)
            | Using::Name(ast::Path { span, .. })
            | Using::Namespace(ast::Path { span, .. })
                if self.frame.nesting > 2 * MAX_NESTING =>
            {
                self.error(Code::LimitExceeded, *span, "this using is reached through too many others");
                None
            }
            Using::Alias(name, ty) => {
                Some(Entry { symbol: Symbol::Type(self.aliased_type(scope, ty)), span: name.span })
            }
            Using::Name(path) => self.borrowed_entry(scope, path),
            Using::Namespace(path) => self.opened_namespace(scope, path),
        });
        self.frame.nesting -= 1;
        self.meanings.usings.insert(id, Target::Found(found.clone()));
        Target::Found(found)
    }

    fn aliased_type(&mut self, scope: ScopeId, written: &ast::Type) -> TypeId {
        if written.is_const || written.is_reference {
            let message = "an alias names a type without const or &";
            return self.error_with_hint(Code::InvalidType, written.span, message, "write those where it is used").ty;
        }
        let ty = self.resolve(scope, written);
        // Otherwise aliases that each use the last one twice would make a type that nothing could spell.
        if self.type_name(ty).len() > MAX_TYPE_NAME {
            let message = format!("this type takes more than {MAX_TYPE_NAME} characters to spell");
            return self.error(Code::LimitExceeded, written.span, message).ty;
        }
        ty
    }

    fn borrowed_entry(&mut self, scope: ScopeId, path: &ast::Path) -> Option<Entry> {
        let has_arguments = path.segments.last().is_some_and(|last| last.type_arguments.is_some());
        if path.segments.len() == 1 || has_arguments {
            let hint = "write 'using math::vec3;', 'using namespace math;' or 'using Name = type;'";
            self.error_with_hint(
                Code::InvalidDeclaration,
                path.span,
                "this using names no member of a namespace",
                hint,
            );
            return None;
        }
        self.path_entry(scope, path, Wanted::Anything)
    }

    fn opened_namespace(&mut self, scope: ScopeId, path: &ast::Path) -> Option<Entry> {
        let found = match path.as_name() {
            Some(name) => self.first_qualifier(scope, name, "")?,
            None => self.path_entry(scope, path, Wanted::Anything)?,
        };
        if !matches!(found.symbol, Symbol::Namespace(_)) {
            self.error(Code::WrongKindOfName, path.span, format!("{} is not a namespace", self.quote(path.span)));
            return None;
        }
        Some(found)
    }

    /// The type that an alias stands for, where it is used at `span`.
    pub fn alias_type(&mut self, id: UsingId, span: Span) -> TypeId {
        match self.target(id) {
            Target::Found(Some(Entry { symbol: Symbol::Type(ty), .. })) => ty,
            Target::Found(_) => TypeId::UNKNOWN,
            Target::BeingFound => {
                self.error(Code::InvalidType, span, format!("the alias {} is defined by itself", self.quote(span))).ty
            }
        }
    }

    /// An alias that a class or one of its bases declares. Those lie in the scope around that of its other members.
    pub fn alias_in_class(&mut self, class: ClassId, name: &str) -> Option<Entry> {
        let around =
            self.out.types.lineage(class).filter_map(|level| self.names.scopes[self.classes[level].scope].parent);
        let mut entries = around.filter_map(|scope| self.names.scopes[scope].symbols.get(name));
        entries.find(|entry| matches!(entry.symbol, Symbol::Alias(_))).cloned()
    }

    /// The first of two meanings of a name, or the overloads of both if they are functions.
    pub fn either(&mut self, first: Option<Entry>, second: Option<Entry>) -> Option<Entry> {
        match (&first, &second) {
            (
                Some(Entry { symbol: Symbol::Functions(one), span }),
                Some(Entry { symbol: Symbol::Functions(other), .. }),
            ) => Some(Entry { symbol: Symbol::Functions(self.joined(one, other)), span: *span }),
            _ => first.or(second),
        }
    }

    /// What a scope declares a name as, with what its `using a::name`s add.
    pub fn with_borrowed(&mut self, mut found: Option<Entry>, scope: ScopeId, name: &str) -> Option<Entry> {
        for id in self.names.scopes[scope].borrowed.get(name).cloned().unwrap_or_default() {
            // The first name in `using a::a;` is not the one that this brings in.
            let Target::Found(target) = self.target(id) else { break };
            found = self.either(found, target);
        }
        found
    }

    /// The namespaces that a scope opens. A `using namespace` itself sees only those before it.
    pub fn opened_namespaces(&mut self, scope: ScopeId) -> Vec<ScopeId> {
        let mut opened = Vec::new();
        for id in self.names.scopes[scope].opened.clone() {
            let Target::Found(target) = self.target(id) else { break };
            if let Some(Entry { symbol: Symbol::Namespace(namespace), .. }) = target {
                // `math::sqrt` still reaches the library where a script has a `math` of its own.
                let librarys = self.names.library_namespace(&self.names.scopes[namespace].prefix);
                let is_public =
                    self.names.scopes[namespace].prefix.trim_end_matches(':') != crate::interface::INTERNAL_NAMESPACE;
                opened.push(namespace);
                opened.extend(
                    librarys.filter(|&other| other != namespace && is_public && other != crate::resolve::LIBRARY),
                );
            }
        }
        opened
    }

    /// What the namespaces that a scope opens declare a name as.
    pub fn opened_entry(&mut self, scope: ScopeId, name: &str, wanted: Wanted) -> Option<Entry> {
        let mut found: Option<Entry> = None;
        for namespace in self.opened_namespaces(scope) {
            let Some(next) = self.member_entry(namespace, name).filter(|entry| wanted.admits(entry)) else { continue };
            found = match found {
                Some(known) if known.span.file.is_library() && !next.span.file.is_library() => {
                    self.either(Some(next), Some(known))
                }
                Some(known) if known.span.file.is_library() == next.span.file.is_library() && clash(&known, &next) => {
                    return Some(Entry { symbol: Symbol::Ambiguous(next.span), ..known });
                }
                known => self.either(known, Some(next)),
            };
        }
        found
    }

    /// Finds the mistakes in a `using`, whether or not anything needs it.
    pub fn check_using(&mut self, id: UsingId) {
        let DeclaredUsing { ast, scope, .. } = self.names.usings[id];
        let (Target::Found(Some(target)), Using::Name(path)) = (self.target(id), ast) else { return };
        let name = path.last_name();
        if let Some(visible) = self.member_entry(scope, &name.text).filter(|visible| clash(visible, &target)) {
            self.report(duplicate(name, visible.span));
        }
    }

    /// A `using` in a block. It gets a new scope, since the lambdas before it keep the old one and are checked later.
    pub fn using_statement(&mut self, ast: &'a Using, span: Span) {
        let (earlier, count) = (self.frame.scope, self.frame.count_using());
        if count > MAX_USINGS {
            self.error(Code::LimitExceeded, span, format!("a block can have at most {MAX_USINGS} usings"));
            return;
        }
        let scope = if count == 1 {
            self.names.new_scope(earlier)
        } else {
            self.names.scopes.push(self.names.scopes[earlier].clone())
        };
        self.frame.scope = scope;
        let id = self.names.usings.push(DeclaredUsing { ast, scope, class: None });
        if let Err(error) = self.names.add_using(scope, id) {
            self.report(error);
        }
        self.find_target(id);
        self.check_using(id);
        // A local would hide it without a word.
        if let Using::Name(path) = ast
            && let Some(local) = self.frame.find(&path.last_name().text)
        {
            self.report(duplicate(path.last_name(), self.frame.locals[local].span));
        }
    }
}

/// Whether two things cannot share a name in one scope.
fn clash(one: &Entry, other: &Entry) -> bool {
    !matches!((&one.symbol, &other.symbol), (Symbol::Functions(_), Symbol::Functions(_))) && one.symbol != other.symbol
}
