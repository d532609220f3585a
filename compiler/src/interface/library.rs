//! The table of all that a script can name without declaring it: the language's own names, the host's and the library's.
//!
//! It is made once for an engine, and never changes. Making it parses nothing. Each declaration of the library is parsed,
//! and each class of the host's is built, by the first program that needs it, and later programs share that tree.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::classes::tree;
use super::{Attributes, BuiltIn, HostId, HostKind, Interface, Intrinsic, LanguageItem};
use crate::diagnostic::{Code, Diagnostic};
use crate::id::{Table, ids};
use crate::source::{FileId, LibraryFile, Sources, Span};
use crate::syntax::KnownNames;
use crate::syntax::ast::{Item, Stmt, StmtKind};
use crate::syntax::outline::{Line, Outlined, outline};
use crate::types::TypeId;

ids! {
    /// The outermost namespace is the first, and each other comes after the one that it lies in.
    NamespaceId "namespace";
}

/// What is in this namespace serves the library, and no script can name it.
pub const INTERNAL_NAMESPACE: &str = "builtin";

type Key = Cow<'static, str>;

/// One thing that a name is declared as. Each number is a place in a list of the interface's or of the library's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declaration {
    BuiltIn(BuiltIn),
    HostFunction(HostId),
    HostConstant(usize),
    HostClass(usize),
    Written(usize),
}

#[derive(Default)]
pub struct Namespace {
    pub name: Key,
    pub parent: NamespaceId,
    pub members: HashMap<Key, SmallVec<[Declaration; 1]>>,
    inner: HashMap<Key, NamespaceId>,
}

/// An [`Interface`], ready for scripts to be compiled against it.
pub struct Library {
    interface: Arc<Interface>,
    /// The first stands for the host's classes, which have no text.
    files: Arc<[LibraryFile]>,
    pub(crate) namespaces: Table<NamespaceId, Namespace>,
    /// The part of the library that is written in Abreast.
    pub(crate) written: Vec<Outlined>,
    /// Where the functions that the compiler calls are declared.
    items: HashMap<LanguageItem, (NamespaceId, &'static str)>,
    host_classes: Vec<OnceLock<Item>>,
    /// What is wrong with the host's declarations. No script loads while there is any.
    pub(crate) errors: Vec<Diagnostic>,
}

impl Library {
    pub fn new(interface: Arc<Interface>) -> Self {
        let file = |name, text| LibraryFile { name, text, counted: OnceLock::new() };
        let modules = interface.modules.iter().map(|module| file(module.name, module.text));
        let mut library = Self {
            files: [file("the host's bindings", "")].into_iter().chain(modules).collect(),
            namespaces: [Namespace::default()].into_iter().collect(),
            written: Vec::new(),
            items: HashMap::new(),
            host_classes: interface.classes.iter().map(|_| OnceLock::new()).collect(),
            errors: Vec::new(),
            interface: interface.clone(),
        };
        for &(path, built_in) in BuiltIn::ALL {
            library.declare_path(path, Declaration::BuiltIn(built_in));
        }
        library.declare_host(&interface);
        for (number, module) in interface.modules.iter().enumerate() {
            library.declare_module(FileId::of_library(1 + number), module.text);
        }
        library
    }

    pub fn interface(&self) -> &Arc<Interface> {
        &self.interface
    }

    /// The sources of a program that has no script yet.
    pub fn sources(&self) -> Sources {
        Sources::with_library(self.files.clone())
    }

    fn declare_host(&mut self, interface: &Interface) {
        for (number, class) in interface.classes.iter().enumerate() {
            self.declare_path(&class.name, Declaration::HostClass(number));
        }
        for (number, constant) in interface.constants.iter().enumerate() {
            self.declare_path(&constant.name, Declaration::HostConstant(number));
        }
        for (id, function) in interface.functions.entries().filter(|(_, function)| function.member.is_none()) {
            self.declare_path(&function.name, Declaration::HostFunction(id));
        }
        if let Some(message) = interface.undeclared_type() {
            self.complain(message);
        }
    }

    fn declare_path(&mut self, path: &str, declaration: Declaration) {
        let (mut namespace, mut name) = (NamespaceId::default(), path);
        while let Some(at) = name.as_bytes().windows(2).position(|pair| pair == b"::") {
            (namespace, name) = (self.open(namespace, &name[..at]), &name[at + 2..]);
        }
        let known = self.namespaces[namespace].members.entry(Key::Owned(name.to_owned())).or_default();
        known.retain(|earlier| !matches!(*earlier, Declaration::BuiltIn(built_in) if built_in.can_be_hidden()));
        let is_function = matches!(declaration, Declaration::HostFunction(_));
        let is_free = match known.first() {
            None => true,
            Some(Declaration::HostFunction(_)) => is_function,
            // A function that is named like an opaque class constructs it.
            Some(&Declaration::HostClass(class)) => {
                is_function && matches!(self.interface.classes[class].kind, HostKind::Opaque { .. })
            }
            Some(_) => false,
        };
        if is_free {
            known.push(declaration);
        } else {
            self.complain(format!("the host declares '{path}', which is already declared"));
        }
    }

    fn complain(&mut self, message: String) {
        self.errors.push(Code::InvalidBindings.error(Span::default(), message));
    }

    fn declare_module(&mut self, file: FileId, text: &'static str) {
        let mut namespace = NamespaceId::default();
        for line in outline(file, text) {
            match line {
                Line::Open(name) => namespace = self.open(namespace, name),
                Line::Close => namespace = self.namespaces[namespace].parent,
                Line::Declaration(outlined) => {
                    let mut attributes = outlined.attributes.split(',');
                    let marked = attributes.find_map(|one| one.trim_ascii().strip_prefix("item(")?.strip_suffix(')'));
                    if let Some(item) = marked.and_then(LanguageItem::named) {
                        self.items.insert(item, (namespace, outlined.name));
                    }
                    let known = self.namespaces[namespace].members.entry(outlined.name.into()).or_default();
                    known.push(Declaration::Written(self.written.len()));
                    self.written.push(outlined);
                }
            }
        }
    }

    fn open(&mut self, parent: NamespaceId, name: &str) -> NamespaceId {
        if let Some(&known) = self.namespaces[parent].inner.get(name) {
            return known;
        }
        let name = Key::Owned(name.to_owned());
        let id = self.namespaces.push(Namespace { name: name.clone(), parent, ..Namespace::default() });
        self.namespaces[parent].inner.insert(name, id);
        id
    }

    /// The namespace and the name of a function that is a language item.
    pub(crate) fn item(&self, item: LanguageItem) -> Option<(NamespaceId, &'static str)> {
        self.items.get(&item).copied()
    }

    /// The span of whatever the host or the language has declared.
    pub(crate) fn nowhere() -> Span {
        Span { file: FileId::of_library(0), start: 0, end: 0 }
    }

    pub(crate) fn host_class(&self, number: usize) -> &Item {
        let build = || tree(&self.interface, &self.interface.classes[number], Self::nowhere());
        self.host_classes[number].get_or_init(build)
    }

    pub(crate) fn built_in_type(&self, name: &str) -> Option<TypeId> {
        match self.namespaces[NamespaceId::default()].members.get(name)?.first()? {
            Declaration::BuiltIn(BuiltIn::Type(ty)) => Some(*ty),
            _ => None,
        }
    }

    /// Whether the library has written a class or an enum of this name, in any namespace.
    pub(crate) fn writes_type(&self, name: &str) -> bool {
        let all = self.namespaces.iter().filter_map(|namespace| namespace.members.get(name));
        all.flatten().any(|found| matches!(*found, Declaration::Written(number) if self.written[number].is_type))
    }

    /// Whether a name is declared as something that passes a test, in any namespace that scripts can name.
    fn declares(&self, name: &str, test: impl Fn(Declaration) -> bool) -> bool {
        let public = self.namespaces.iter().filter(|namespace| namespace.name != INTERNAL_NAMESPACE);
        public.filter_map(|namespace| namespace.members.get(name)).flatten().any(|&declaration| test(declaration))
    }
}

/// What the parser of a script needs to know.
impl KnownNames for Library {
    fn is_generic(&self, name: &str) -> bool {
        self.declares(name, |declaration| match declaration {
            Declaration::BuiltIn(built_in) => {
                matches!(built_in, BuiltIn::Former(_) | BuiltIn::Intrinsic(Intrinsic::Cast))
            }
            Declaration::HostFunction(id) => self.interface.functions[id].is_generic(),
            Declaration::Written(number) => self.written[number].is_generic,
            Declaration::HostConstant(_) | Declaration::HostClass(_) => false,
        })
    }

    fn is_type(&self, name: &str) -> bool {
        self.declares(name, |declaration| match declaration {
            Declaration::BuiltIn(BuiltIn::Type(_)) | Declaration::HostClass(_) => true,
            Declaration::Written(number) => self.written[number].is_type,
            _ => false,
        })
    }

    fn is_variable(&self, name: &str) -> bool {
        let has_field = |kind: &HostKind| match kind {
            HostKind::Struct { fields, .. } => fields.iter().any(|field| field.name == name),
            HostKind::Record { fields } => fields.iter().any(|field| field.name == name),
            _ => false,
        };
        self.interface.classes.iter().any(|class| has_field(&class.kind))
    }
}

impl Library {
    /// What is wrong with the library's own files: each syntax error, and each declaration that the outline has misread.
    /// This parses all of them, so it is for the library's tests.
    pub fn faults(&self) -> Vec<String> {
        let (parser, sources, mut faults) = (OnceCell::new(), self.sources(), Vec::new());
        for outlined in &self.written {
            let (items, errors) = outlined.parse(&parser);
            let (name, attributes) = match &items[..] {
                [Item::Function(function)] => (&function.name, function.attributes.iter().collect()),
                [Item::Class(class)] => (
                    &class.name,
                    class.methods.iter().flat_map(|method| &method.attributes).chain(&class.attributes).collect(),
                ),
                [Item::Enum(declared)] => (&declared.name, Vec::new()),
                [Item::Statement(Stmt { kind: StmtKind::Declaration(declared), .. })]
                    if declared.declarators.len() == 1 =>
                {
                    (&declared.declarators[0].name, Vec::new())
                }
                _ => {
                    faults.push(format!("'{}' is not one declaration: {errors:?}", outlined.name));
                    continue;
                }
            };
            if name.text != outlined.name {
                faults.push(format!("'{name}' is outlined as '{}'", outlined.name));
            }
            let attributes: Vec<_> = attributes.into_iter().cloned().collect();
            for error in errors.iter().cloned().chain(Attributes::errors(&attributes)) {
                faults.push(format!(
                    "{}:{}: {}",
                    sources.file(error.span.file).name,
                    sources.position(error.span),
                    error.message
                ));
            }
        }
        faults
    }
}
