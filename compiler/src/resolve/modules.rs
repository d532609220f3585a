//! Modules: which file sees which.
//!
//! A *module* is a scope with a file at its root: the main file, or one that is imported with `as`. It holds the
//! declarations of that file and of all that the file reaches by plain imports. Each file is declared only once, in the
//! module that is its *home*, and that is where its code looks for names. Any other module that reaches the file gets a
//! copy of its table, so the two share its globals and its classes.
//!
//! ```text
//! main.ab:  import "shop.ab" as shop;   import "util.ab";   // util's home is main
//! shop.ab:  import "tax.ab" as duty;    import "util.ab";   // shop sees util's names too, but not main's
//! ```
//!
//! What a module declares is known to the host by the shortest way to it from the main file: `shop::duty::rate` here.
//! A reload is told which file has declared each such name, so that it can follow a module whose way has changed.

use std::collections::VecDeque;

use super::declarations::Addition;
use super::imported::paths_from_main;
use super::{LIBRARY, Names, SCRIPT, ScopeId, Step, StepKind, Symbol, passing_of};
use crate::source::ImportedFile;
use crate::syntax::ast::{self, File, Item, Name, StmtKind};
use crate::types::Passing;

/// Files go by their numbers here.
const MAIN: usize = 0;

/// One line of a file's table of declarations.
enum Line<'a> {
    Open(&'a Name),
    Close,
    Add(Addition<'a>),
}

struct Linker<'n, 'a> {
    names: &'n mut Names<'a>,
    files: &'a [File],
    /// For each file, the one at the root of its home.
    homes: Vec<usize>,
    /// For each file at the root of a module, the scope of that.
    modules: Vec<Option<ScopeId>>,
    /// For each file that has been declared, its table.
    tables: Vec<Option<Vec<Line<'a>>>>,
}

pub fn declare<'a>(names: &mut Names<'a>, files: &'a [File]) {
    let tables = files.iter().map(|_| None).collect();
    let mut linker = Linker { names, files, homes: find_homes(files), modules: vec![None; files.len()], tables };
    let views = linker.make_modules();
    linker.declare_file(MAIN);
    for (root, view) in views {
        for file in view {
            linker.share(file, root);
        }
    }
    let imported = paths_from_main(files).into_iter().enumerate().filter(|&(file, _)| file != MAIN);
    linker.names.imported = imported.map(|(file, path)| linker.describe(file, path)).collect();
}

/// The files that one imports, each with its name if it is imported with `as`.
fn imports(file: &File) -> impl Iterator<Item = (usize, Option<&Name>)> {
    file.items.iter().filter_map(|item| match item {
        Item::Import(import) => Some((import.file?.0 as usize, import.alias.as_ref())),
        _ => None,
    })
}

/// `root`, and all that it reaches by plain imports.
fn view_of(files: &[File], root: usize) -> Vec<usize> {
    let (mut view, mut seen, mut next) = (vec![root], hashbrown::HashSet::new(), 0);
    while let Some(&file) = view.get(next) {
        let plain = imports(&files[file]).filter(|(_, alias)| alias.is_none());
        view.extend(plain.map(|(imported, _)| imported).filter(|&imported| seen.insert(imported)));
        next += 1;
    }
    view
}

/// What the main file reaches by plain imports is at home there, in the one global scope. Any other file is at home
/// with its importers, if they import it plainly and all have one home. Otherwise it is the root of its own.
fn find_homes(files: &[File]) -> Vec<usize> {
    let (mut homes, mut importers) = (vec![None; files.len()], vec![0; files.len()]);
    view_of(files, MAIN).into_iter().for_each(|file| homes[file] = Some(MAIN));
    files.iter().flat_map(imports).for_each(|(imported, _)| importers[imported] += 1);
    // A file is ready once all its importers have had their say.
    let mut ready = vec![MAIN];
    while let Some(file) = ready.pop() {
        for (imported, alias) in imports(&files[file]) {
            let offered = if alias.is_some() { Some(imported) } else { homes[file] };
            homes[imported] = match homes[imported] {
                Some(MAIN) => Some(MAIN),
                earlier if earlier.is_none() || earlier == offered => offered,
                _ => Some(imported),
            };
            importers[imported] -= 1;
            if importers[imported] == 0 {
                ready.push(imported);
            }
        }
    }
    homes.into_iter().map(|home| home.unwrap_or(MAIN)).collect()
}

impl<'a> Linker<'_, 'a> {
    /// Gives each module its scope, those nearest to the main file first, and lists the files that each sees.
    fn make_modules(&mut self) -> Vec<(usize, Vec<usize>)> {
        self.modules[MAIN] = Some(SCRIPT);
        let (mut pending, mut views) = (VecDeque::from([(MAIN, SCRIPT)]), Vec::new());
        while let Some((root, scope)) = pending.pop_front() {
            let view = view_of(self.files, root);
            for (imported, alias) in view.iter().flat_map(|&file| imports(&self.files[file])) {
                let is_root = alias.is_some() || self.homes[imported] == imported;
                if is_root && self.modules[imported].is_none() {
                    let module = self.names.new_scope(LIBRARY);
                    let own_part = alias.map(|alias| format!("{alias}::")).unwrap_or_default();
                    self.names.scopes[module].prefix = format!("{}{own_part}", self.names.scopes[scope].prefix);
                    self.modules[imported] = Some(module);
                    pending.push_back((imported, module));
                }
            }
            views.push((root, view));
        }
        views
    }

    fn module(&self, root: usize) -> ScopeId {
        self.modules[root].unwrap_or(SCRIPT)
    }

    fn declare_file(&mut self, file: usize) {
        if self.tables[file].is_none() {
            let (module, mut table) = (self.module(self.homes[file]), Vec::new());
            self.declare_items(&self.files[file].items, module, module, &mut table);
            self.tables[file] = Some(table);
        }
    }

    fn declare_items(&mut self, items: &'a [Item], scope: ScopeId, module: ScopeId, table: &mut Vec<Line<'a>>) {
        for item in items {
            match item {
                Item::Namespace(namespace) => {
                    let inner = self.names.open_namespace(scope, &namespace.name);
                    self.names.namespace_names.push((&namespace.name, scope));
                    table.push(Line::Open(&namespace.name));
                    self.declare_items(&namespace.items, inner, module, table);
                    table.push(Line::Close);
                }
                Item::Import(ast::Import { file: Some(file), alias, .. }) => {
                    self.declare_file(file.0 as usize);
                    if let Some(alias) = alias {
                        self.names.namespace_names.push((alias, scope));
                        let addition = Addition::Module(alias, self.module(file.0 as usize));
                        self.names.add(scope, addition.clone());
                        table.push(Line::Add(addition));
                    }
                }
                Item::Statement(statement) if is_run(statement) => {
                    self.names.top_level.push(Step { kind: StepKind::Run(statement), scope, module });
                }
                _ => {}
            }
            self.names.declare(scope, item, &mut |names, addition| {
                let kind = match addition {
                    // A pattern's statement defines all its names together.
                    Addition::Symbol(_, Symbol::Variable(variable)) => {
                        names.variables[variable].declarator.map(|_| StepKind::Define(variable))
                    }
                    Addition::Symbol(_, Symbol::Class(template)) => Some(StepKind::Initialize(template)),
                    _ => None,
                };
                names.top_level.extend(kind.map(|kind| Step { kind, scope, module }));
                names.add(scope, addition.clone());
                table.push(Line::Add(addition));
            });
        }
    }

    fn describe(&self, file: usize, path: String) -> ImportedFile {
        let (mut namespaces, mut names) = (Vec::new(), Vec::new());
        for line in self.tables[file].iter().flatten() {
            match line {
                Line::Open(name) => namespaces.push(format!("{name}::")),
                Line::Close => _ = namespaces.pop(),
                Line::Add(Addition::Symbol(name, _)) => names.push(namespaces.concat() + &name.text),
                Line::Add(Addition::Using(_) | Addition::Module(..)) => {}
            }
        }
        ImportedFile { path, prefix: self.names.scopes[self.module(self.homes[file])].prefix.clone(), names }
    }

    /// Copies a file's table into a module that sees it, unless that is its home.
    fn share(&mut self, file: usize, root: usize) {
        let mut open = vec![self.module(root)];
        for line in self.tables[file].iter().filter(|_| self.homes[file] != root).flatten() {
            let scope = open[open.len() - 1];
            match line {
                Line::Open(name) => open.push(self.names.open_namespace(scope, name)),
                Line::Close => _ = open.pop(),
                Line::Add(addition) => self.names.add(scope, addition.clone()),
            }
        }
    }
}

/// Whether the top level runs a statement as a function would. A reference there is a local of the top level's.
fn is_run(statement: &ast::Stmt) -> bool {
    match &statement.kind {
        StmtKind::Using(_) => false,
        StmtKind::Declaration(declaration) => passing_of(&declaration.ty) == Passing::Reference,
        _ => true,
    }
}
