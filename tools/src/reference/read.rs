//! Parses the library's files and its stubs, and pairs each public declaration with its comment.

use abreast_compiler::interface::Library;
use abreast_compiler::source::{Loaded, Loader, Sources, Span};
use abreast_compiler::syntax::ast::{self, Access, ClassDecl, FunctionDecl, FunctionKind, Item, Name, StmtKind};
use abreast_compiler::syntax::{LibraryModule, documentation, load};

use super::{Declaration, Entry, Parameter, Reference};

pub fn library() -> Reference {
    let mut bindings = abreast_stdlib::library();
    abreast_stdlib::grant_io(&mut bindings, Vec::new());
    let (library, mut reference) = (bindings.library(), Reference::default());
    for &stubs in abreast_stdlib::STUBS {
        read_file(stubs, None, library, &mut reference);
    }
    for &module in &library.interface().modules {
        read_file(module, Some(module.name), library, &mut reference);
    }
    for overload in std::mem::take(&mut reference.undocumented) {
        let has_namesake = |entry: &&mut Entry| entry.declarations.iter().any(|other| other.path == overload.path);
        match reference.entries.iter_mut().find(has_namesake) {
            Some(entry) => entry.declarations.push(overload),
            None => reference.undocumented.push(overload),
        }
    }
    reference
}

struct NoImports;

impl Loader for NoImports {
    fn load(&self, _: &str, _: &str) -> Result<Loaded, String> {
        Err("the library imports nothing".to_owned())
    }
}

fn read_file(module: LibraryModule, file: Option<&'static str>, library: &Library, reference: &mut Reference) {
    let loaded = Loaded { name: module.name.to_owned(), identity: module.name.to_owned(), text: module.text.into() };
    let (mut sources, mut errors) = (Sources::default(), Vec::new());
    let unit = load(loaded, &NoImports, library, &mut sources, &mut errors);
    debug_assert!(errors.is_empty(), "{}: {errors:?}", module.name);
    for parsed in &unit.files {
        let text = &sources.file(parsed.id).text;
        let comments = parsed.comments.iter().copied().filter(|span| text[span.range()].starts_with("///")).collect();
        Reader { file, text, comments, is_sharing: false, reference }.items(&parsed.items, "");
    }
}

struct Reader<'r> {
    /// Stubs have none.
    file: Option<&'static str>,
    text: &'r str,
    /// Those that start with `///`.
    comments: Vec<Span>,
    /// Whether the last entry describes the declaration before this one, in the same scope.
    is_sharing: bool,
    reference: &'r mut Reference,
}

/// Each `prefix` is the path of the enclosing scope with its `::`, or empty.
impl Reader<'_> {
    fn items(&mut self, items: &[Item], prefix: &str) {
        for item in items {
            match item {
                Item::Function(function) => self.function(function, prefix, false),
                Item::Class(class) => self.class(class, prefix),
                Item::Namespace(namespace) => {
                    let name = &namespace.name;
                    if !documentation(name.span, &self.comments, self.text).is_empty() {
                        self.add(name, prefix, format!("namespace {prefix}{name}"), Vec::new());
                    }
                    self.is_sharing = false;
                    self.items(&namespace.items, &format!("{prefix}{name}::"));
                    self.is_sharing = false;
                }
                Item::Statement(ast::Stmt { kind: StmtKind::Declaration(constants), .. }) => {
                    for name in constants.declarators.iter().map(|declarator| &declarator.name) {
                        self.add(name, prefix, format!("{} {prefix}{name}", constants.ty), Vec::new());
                    }
                }
                _ => {}
            }
        }
    }

    /// Its public fields are for its own comment to describe.
    fn class(&mut self, class: &ClassDecl, prefix: &str) {
        let name = &class.name;
        self.add(name, prefix, format!("class {prefix}{name}{}", angled(class.type_parameters.iter())), Vec::new());
        let was_sharing = std::mem::take(&mut self.is_sharing);
        let entries = self.reference.entries.len();
        for method in class.methods.iter().filter(|method| method.access == Access::Public) {
            self.function(method, &format!("{prefix}{name}::"), true);
        }
        self.is_sharing = was_sharing && entries == self.reference.entries.len();
    }

    fn function(&mut self, function: &FunctionDecl, prefix: &str, is_in_class: bool) {
        let has_self = function.parameters.first().is_some_and(|first| first.name.text == "self");
        let parameters = &function.parameters[usize::from(has_self)..];
        let mut signature = String::new();
        if function.is_static {
            signature += "static ";
        }
        match &function.result {
            Some(yielded) if function.is_coroutine => signature += &format!("coroutine<{yielded}> "),
            Some(result) if function.kind != FunctionKind::Constructor => signature += &format!("{result} "),
            _ => {}
        }
        if !has_self && !is_in_class {
            signature += prefix;
        }
        // A caller writes only the type arguments that do not follow from the parameters.
        let is_written = |name: &&Name| !function.parameters.iter().any(|parameter| self.mentions(parameter, name));
        let spelled: Vec<_> = parameters.iter().map(|parameter| &self.text[parameter.span.range()]).collect();
        let type_parameters = angled(function.type_parameters.iter().filter(is_written));
        signature += &format!("{}{type_parameters}({})", function.name, spelled.join(", "));
        self.add(&function.name, prefix, signature, parameters.iter().map(parameter).collect());
    }

    fn mentions(&self, parameter: &ast::Parameter, name: &Name) -> bool {
        let mut words = self.text[parameter.span.range()].split(|character: char| !character.is_alphanumeric());
        words.any(|word| word == name.text)
    }

    fn add(&mut self, name: &Name, prefix: &str, signature: String, parameters: Vec<Parameter>) {
        let place = self.file.map(|file| (file, name.span.start));
        let declaration = Declaration { path: format!("{prefix}{name}"), signature, parameters, place };
        let comment = documentation(name.span, &self.comments, self.text);
        self.is_sharing = !comment.is_empty() || (self.is_sharing && self.follows_code(name));
        match self.reference.entries.last_mut() {
            _ if !comment.is_empty() => self.reference.entries.push(Entry { comment, declarations: vec![declaration] }),
            Some(entry) if self.is_sharing => entry.declarations.push(declaration),
            _ => self.reference.undocumented.push(declaration),
        }
    }

    /// Whether the line above a declaration and its attributes is neither blank nor a comment.
    fn follows_code(&self, name: &Name) -> bool {
        let lines_above = self.text[..name.span.start as usize].rsplit('\n').skip(1);
        let above = lines_above.map(str::trim).find(|line| !line.starts_with("[["));
        above.is_some_and(|line| !line.is_empty() && !line.starts_with("//"))
    }
}

fn parameter(written: &ast::Parameter) -> Parameter {
    let bare = |ty: &ast::Type| ast::Type { is_const: false, is_reference: false, ..ty.clone() }.to_string();
    Parameter { ty: written.ty.as_ref().map(bare).unwrap_or_default(), name: written.name.text.clone() }
}

/// `<T, U>`, or nothing.
fn angled<'n>(names: impl Iterator<Item = &'n Name>) -> String {
    let names: Vec<_> = names.map(|name| &*name.text).collect();
    if names.is_empty() { String::new() } else { format!("<{}>", names.join(", ")) }
}
