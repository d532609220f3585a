//! The library's part of a program's scopes. A name of the library's is entered when the program first asks for it.

use super::{Declared, DeclaredEnum, Entry, LIBRARY, Names, Overloads, Scope, ScopeId, Source, Symbol, Template};
use crate::id::Id;
use crate::interface::{Attributes, BuiltIn, Declaration, HostKind, LanguageItem, Library, NamespaceId};
use crate::syntax::ast::{FunctionDecl, Item};
use crate::types::TypeId;

/// The main file's scope comes between the library's outermost and its others.
fn scope_of(namespace: NamespaceId) -> ScopeId {
    if namespace == NamespaceId::default() { LIBRARY } else { ScopeId::new(namespace.index() + 1) }
}

impl<'a> Names<'a> {
    pub(super) fn add_library_scopes(&mut self) {
        self.scopes.push(Scope { library: Some(NamespaceId::default()), ..Scope::default() });
        self.new_scope(LIBRARY);
        for (id, namespace) in self.library.namespaces.entries().skip(1) {
            let parent = scope_of(namespace.parent);
            let scope = self.new_scope(parent);
            self.scopes[scope].prefix += &format!("{}::", namespace.name);
            self.scopes[scope].library = Some(id);
            self.scopes[parent].namespaces.insert(&namespace.name, (scope, Library::nowhere()));
        }
    }

    /// The library's namespace with a path such as `math`.
    pub fn library_namespace(&self, path: &str) -> Option<ScopeId> {
        let inner = |outer: ScopeId, name| Some(self.scopes[outer].namespaces.get(name)?.0);
        path.split_terminator("::").try_fold(LIBRARY, inner)
    }

    /// The library's namespace that a path such as `math::PI` lies in, and its last name.
    pub fn library_home<'p>(&self, path: &'p str) -> Option<(ScopeId, &'p str)> {
        let (namespaces, name) = path.rsplit_once("::").unwrap_or(("", path));
        Some((self.library_namespace(namespaces)?, name))
    }

    /// The overloads of a function that the compiler calls, unless the host has left the library out.
    pub fn item(&mut self, item: LanguageItem) -> Option<Overloads> {
        let (namespace, name) = self.library.item(item)?;
        if let Symbol::Functions(set) = self.entry(scope_of(namespace), name)?.symbol { Some(set) } else { None }
    }

    /// The methods that the library has written once for all the classes that are marked as `item`.
    pub fn shared_methods(&mut self, item: LanguageItem) -> Vec<&'a FunctionDecl> {
        item.shared_methods().iter().filter_map(|&holder| self.methods_of(holder)).flatten().collect()
    }

    fn methods_of(&mut self, class: LanguageItem) -> Option<&'a [FunctionDecl]> {
        let (namespace, name) = self.library.item(class)?;
        let Symbol::Class(template) = self.entry(scope_of(namespace), name)?.symbol else { return None };
        Some(&self.templates[template].ast.methods)
    }

    /// The host's declarations come first in the table, and hide whatever of the library's they cannot overload.
    pub(super) fn enter_from_library(&mut self, scope: ScopeId, table: NamespaceId, name: &str) -> Option<Entry> {
        let (library, interface) = (self.library, self.library.interface());
        let (name, declarations) = library.namespaces[table].members.get_key_value(name)?;
        let mut functions = Overloads::default();
        for &declaration in declarations {
            let symbol = match declaration {
                Declaration::BuiltIn(BuiltIn::Type(ty)) => Symbol::Type(ty),
                Declaration::BuiltIn(BuiltIn::Former(former)) => Symbol::TypeFormer(former),
                Declaration::BuiltIn(BuiltIn::Intrinsic(intrinsic)) => Symbol::Intrinsic(intrinsic),
                Declaration::HostConstant(number) => {
                    let constant = &interface.constants[number];
                    Symbol::Constant(constant.word, constant.ty.plain().unwrap_or(TypeId::INT))
                }
                Declaration::HostFunction(host) => {
                    functions.push(self.functions.push(Declared::new(Source::Host(host), scope, None)));
                    continue;
                }
                Declaration::HostClass(number)
                    if !matches!(interface.classes[number].kind, HostKind::Opaque { .. }) =>
                {
                    let Some(symbol) = self.host_class(number, scope, declarations) else { continue };
                    symbol
                }
                // The checker makes the opaque classes, and takes the functions of their names as their constructors.
                Declaration::HostClass(_) | Declaration::BuiltIn(BuiltIn::Cell) | Declaration::Written(_) => continue,
            };
            return Some(
                self.scopes[scope].symbols.entry(name).or_insert(Entry { symbol, span: Library::nowhere() }).clone(),
            );
        }
        let is_hosts = !functions.is_empty();
        if is_hosts {
            self.scopes[scope]
                .symbols
                .insert(name, Entry { symbol: Symbol::Functions(functions), span: Library::nowhere() });
        }
        for item in self.parse(declarations).into_iter().filter(|item| !is_hosts || matches!(item, Item::Function(_))) {
            self.declare(scope, item, &mut |names, addition| names.add(scope, addition));
        }
        self.scopes[scope].symbols.get(&**name).cloned()
    }

    fn host_class(&mut self, number: usize, scope: ScopeId, declarations: &[Declaration]) -> Option<Symbol> {
        let library = self.library;
        let template = match library.host_class(number) {
            Item::Enum(ast) => return Some(Symbol::Enum(self.enums.push(DeclaredEnum { ast, scope }))),
            // No value of Rust's lies in such a class, so nothing sets it apart from a script's.
            Item::Class(ast) if matches!(library.interface().classes[number].kind, HostKind::Record { .. }) => {
                Template { ast, scope, host: None }
            }
            Item::Class(ast) => {
                Template { ast: self.vector_among(declarations).unwrap_or(ast), scope, host: Some(number) }
            }
            _ => return None,
        };
        Some(Symbol::Class(self.templates.push(template)))
    }

    /// The items of those of the declarations that are written in Abreast.
    fn parse(&mut self, declarations: &[Declaration]) -> Vec<&'a Item> {
        let mut all = Vec::new();
        for &declaration in declarations {
            if let Declaration::Written(number) = declaration {
                let (items, errors) = self.library.written[number].parse(&self.parser);
                all.extend(items);
                self.errors.extend(errors.iter().cloned());
            }
        }
        all
    }

    /// The library's class, if a struct of the host's with its name only lends it a layout.
    fn vector_among(&mut self, declarations: &[Declaration]) -> Option<&'a crate::syntax::ast::ClassDecl> {
        self.parse(declarations).into_iter().find_map(|item| match item {
            Item::Class(class)
                if matches!(
                    Attributes::of(&class.attributes).item,
                    Some(LanguageItem::Vector | LanguageItem::IntVector | LanguageItem::FloatVector)
                ) =>
            {
                Some(class)
            }
            _ => None,
        })
    }
}
