//! The outline of a file, and the search for a declaration by its name. Both need only the syntax.

use std::collections::BTreeMap;
use std::path::Path;

use abreast_compiler::interface::Library;
use abreast_compiler::source::{Loaded, Loader, SourceFile, Span};
use abreast_compiler::syntax::ast::{ClassDecl, Declaration, FunctionDecl, FunctionKind, Item, Name, StmtKind, Using};
use lsp_types::{
    DocumentSymbol, DocumentSymbolParams, Location, OneOf, SymbolKind, WorkspaceSymbol, WorkspaceSymbolParams,
};

use super::places;
use super::workspace::Workspace;

/// An editor asks again with each letter that is typed.
const MOST_FOUND: usize = 1000;

struct NoImports;

impl Loader for NoImports {
    fn load(&self, _: &str, _: &str) -> Result<Loaded, String> {
        Err(String::new())
    }
}

fn outline(workspace: &Workspace, path: &Path, library: &Library) -> Option<Vec<DocumentSymbol>> {
    let (main, mut sources) = (workspace.with_texts([]).read(path).ok()?, library.sources());
    let unit = abreast_compiler::syntax::load(main, &NoImports, library, &mut sources, &mut Vec::new());
    Some(Outliner(&sources.files()[0]).items(&unit.files[0].items))
}

pub fn of_document(workspace: &Workspace, request: &DocumentSymbolParams) -> Option<Vec<DocumentSymbol>> {
    let (path, _, program) = workspace.find(&request.text_document.uri)?;
    outline(workspace, &path, &program.library)
}

/// The declarations whose names have the letters of the query, in order.
pub fn of_workspace(workspace: &Workspace, request: &WorkspaceSymbolParams) -> Vec<WorkspaceSymbol> {
    let query = request.query.to_lowercase();
    let is_wanted = |name: &str| {
        let mut letters = name.chars().flat_map(char::to_lowercase);
        query.chars().all(|wanted| letters.any(|letter| letter == wanted))
    };
    let mut scripts = BTreeMap::new();
    for project in workspace.projects.values() {
        scripts.extend(project.imports.keys().chain(workspace.documents.keys()).map(|path| (path, &project.library)));
    }
    let mut found = Vec::new();
    for (path, library) in scripts {
        let Some((uri, symbols)) = workspace.uri(path).zip(outline(workspace, path, library)) else { continue };
        let mut pending: Vec<_> = symbols.into_iter().rev().map(|symbol| (symbol, None)).collect();
        while let Some((DocumentSymbol { name, kind, selection_range, children, .. }, container_name)) = pending.pop() {
            pending.extend(children.into_iter().flatten().rev().map(|child| (child, Some(name.clone()))));
            if is_wanted(&name) {
                let location = OneOf::Left(Location::new(uri.clone(), selection_range));
                found.push(WorkspaceSymbol { name, kind, container_name, location, tags: None, data: None });
            }
        }
        if found.len() >= MOST_FOUND {
            break;
        }
    }
    found
}

struct Outliner<'f>(&'f SourceFile);

impl Outliner<'_> {
    fn symbol(&self, name: &Name, kind: SymbolKind, whole: Span, children: Vec<DocumentSymbol>) -> DocumentSymbol {
        #[expect(deprecated, reason = "the struct cannot be made without that field")]
        DocumentSymbol {
            name: name.text.clone(),
            kind,
            range: places::range(self.0, whole),
            selection_range: places::range(self.0, name.span),
            children: Some(children),
            detail: None,
            tags: None,
            deprecated: None,
        }
    }

    fn items(&self, items: &[Item]) -> Vec<DocumentSymbol> {
        let mut symbols = Vec::new();
        for item in items {
            match item {
                Item::Function(function) => symbols.push(self.function(function, SymbolKind::FUNCTION)),
                Item::Class(class) => symbols.push(self.class(class)),
                Item::Enum(declared) => {
                    let names = declared.members.iter().map(|member| &member.name);
                    let members = names.map(|name| self.symbol(name, SymbolKind::ENUM_MEMBER, name.span, Vec::new()));
                    symbols.push(self.symbol(&declared.name, SymbolKind::ENUM, declared.span, members.collect()));
                }
                Item::Namespace(namespace) => {
                    symbols.push(self.symbol(
                        &namespace.name,
                        SymbolKind::NAMESPACE,
                        namespace.span,
                        self.items(&namespace.items),
                    ));
                }
                Item::Statement(statement) => match &statement.kind {
                    StmtKind::Declaration(declaration) => {
                        symbols.extend(self.variables(declaration, SymbolKind::VARIABLE))
                    }
                    StmtKind::Using(using) if let Using::Alias(name, _) = &**using => {
                        symbols.push(self.symbol(name, SymbolKind::CLASS, statement.span, Vec::new()));
                    }
                    _ => {}
                },
                Item::Import(_) => {}
            }
        }
        symbols
    }

    fn class(&self, class: &ClassDecl) -> DocumentSymbol {
        let fields = class.fields.iter().flat_map(|field| self.variables(&field.declaration, SymbolKind::FIELD));
        let methods = class.methods.iter().map(|method| match method.kind {
            FunctionKind::Constructor => self.function(method, SymbolKind::CONSTRUCTOR),
            FunctionKind::Operator => self.function(method, SymbolKind::OPERATOR),
            _ => self.function(method, SymbolKind::METHOD),
        });
        let mut members: Vec<_> = fields.chain(methods).collect();
        members.sort_by_key(|member| member.range.start);
        self.symbol(&class.name, SymbolKind::CLASS, class.span, members)
    }

    fn function(&self, function: &FunctionDecl, kind: SymbolKind) -> DocumentSymbol {
        let parameters: Vec<_> = function.parameters.iter().map(ToString::to_string).collect();
        let detail = Some(format!("({})", parameters.join(", ")));
        DocumentSymbol { detail, ..self.symbol(&function.name, kind, function.span, Vec::new()) }
    }

    fn variables(&self, declaration: &Declaration, kind: SymbolKind) -> Vec<DocumentSymbol> {
        let kind = if declaration.ty.is_const { SymbolKind::CONSTANT } else { kind };
        let variables = declaration.declarators.iter().map(|declarator| DocumentSymbol {
            detail: Some(declaration.ty.to_string()),
            ..self.symbol(&declarator.name, kind, declarator.span, Vec::new())
        });
        variables.collect()
    }
}
