//! Breaks a script that loads in one place, wherever that is, and requires a load error on that line.

use std::path::Path;

use abreast::{Engine, Files, LoadError, Loaded, SourceFile, Span};
use abreast_compiler::interface::Library;
use abreast_compiler::syntax::ast::{self, ExprKind, Initializer, Item, StmtKind, TypeKind};
use proptest::prelude::*;
use proptest::sample::Index;

const MISSING_NAME: &str = "missing_name";
const MISSING_TYPE: &str = "MissingType";
const ILL_TYPED: &str = "(\"text\" - 1)";

/// A span of a script, and the text that is sure to be a mistake there.
type Mistake = (Span, &'static str);

/// Collects a mistake for each use of a name, each type and each argument.
#[derive(Default)]
struct Mistakes(Vec<Mistake>);

impl Mistakes {
    fn items(&mut self, items: &[Item]) {
        for item in items {
            match item {
                Item::Statement(statement) => self.statement(statement),
                Item::Function(function) => self.function(function),
                Item::Namespace(namespace) => self.items(&namespace.items),
                Item::Enum(declared) => self.exprs(declared.members.iter().flat_map(|member| &member.value)),
                Item::Class(class) => self.class(class),
                Item::Import(_) => {}
            }
        }
    }

    fn class(&mut self, class: &ast::ClassDecl) {
        if let Some(base) = &class.base {
            // What a class inherits from its type parameter may have any name.
            if class.type_parameters.iter().any(|parameter| parameter.text == base.segments[0].name.text) {
                return;
            }
            self.path(base, MISSING_TYPE);
        }
        class.fields.iter().for_each(|field| self.declaration(&field.declaration));
        class.methods.iter().for_each(|method| self.function(method));
    }

    fn function(&mut self, function: &ast::FunctionDecl) {
        for initializer in &function.initializers {
            self.path(&initializer.target, MISSING_NAME);
            self.arguments(&initializer.arguments);
        }
        self.callable(&function.parameters, function.result.as_ref(), &function.body);
    }

    fn callable(&mut self, parameters: &[ast::Parameter], result: Option<&ast::Type>, body: &ast::Block) {
        self.types(parameters.iter().flat_map(|parameter| &parameter.ty).chain(result));
        self.arguments(parameters.iter().flat_map(|parameter| &parameter.default));
        self.blocks([body]);
    }

    fn path(&mut self, path: &ast::Path, mistake: &'static str) {
        self.0.push((path.segments[0].name.span, mistake));
        self.types(path.segments.iter().flat_map(|segment| segment.type_arguments.iter().flatten()));
    }

    fn types<'t>(&mut self, types: impl IntoIterator<Item = &'t ast::Type>) {
        for ty in types {
            match &ty.kind {
                TypeKind::Auto => {}
                TypeKind::Path(path) => self.path(path, MISSING_TYPE),
                TypeKind::Signature { result, parameters } => {
                    self.types([&**result]);
                    self.types(parameters);
                }
            }
        }
    }

    fn declaration(&mut self, declaration: &ast::Declaration) {
        self.types([&declaration.ty]);
        for initializer in declaration.declarators.iter().flat_map(|declarator| &declarator.initializer) {
            match initializer {
                Initializer::Value(value) => self.arguments([value]),
                Initializer::Arguments(arguments) => self.arguments(arguments),
            }
        }
    }

    fn blocks<'t>(&mut self, blocks: impl IntoIterator<Item = &'t ast::Block>) {
        blocks.into_iter().flat_map(|block| &block.statements).for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &ast::Stmt) {
        match &statement.kind {
            StmtKind::Break | StmtKind::Continue | StmtKind::Using(_) | StmtKind::Error => {}
            StmtKind::Function(lambda) => self.callable(&lambda.parameters, lambda.result.as_ref(), &lambda.body),
            StmtKind::Expr(expr) | StmtKind::YieldFrom(expr) | StmtKind::Unpack(_, expr) => self.exprs([expr]),
            StmtKind::Return(value) | StmtKind::Yield(value) | StmtKind::Throw(value) => self.exprs(value),
            StmtKind::Declaration(declaration) => self.declaration(declaration),
            StmtKind::Block(block) => self.blocks([block]),
            StmtKind::Try { body, handler, .. } => self.blocks([body, handler]),
            StmtKind::If { arms, otherwise } => {
                self.exprs(arms.iter().map(|arm| &arm.condition));
                self.blocks(arms.iter().map(|arm| &arm.body).chain(otherwise));
            }
            StmtKind::While { condition, body, .. } | StmtKind::DoWhile { body, condition } => {
                self.exprs([condition]);
                self.blocks([body]);
            }
            StmtKind::For(header) | StmtKind::ParallelFor(header) => {
                if let Some(init) = &header.init {
                    self.statement(init);
                }
                self.exprs(header.condition.iter().chain(&header.steps));
                self.blocks([&header.body]);
            }
            StmtKind::RangeFor(header) | StmtKind::ParallelRangeFor(header) => {
                self.types(header.bindings.iter().map(|binding| &binding.ty));
                self.exprs(&header.ranges);
                self.blocks([&header.body]);
            }
            StmtKind::Switch { subject, cases } => {
                self.exprs([subject]);
                for label in cases.iter().flat_map(|case| &case.labels) {
                    if let ast::CaseLabel::Value(value) = label {
                        self.exprs([value]);
                    }
                }
                self.blocks(cases.iter().map(|case| &case.body));
            }
        }
    }

    fn arguments<'t>(&mut self, arguments: impl IntoIterator<Item = &'t ast::Expr>) {
        for argument in arguments {
            self.0.push((argument.span, ILL_TYPED));
            self.expr(argument);
        }
    }

    fn exprs<'t>(&mut self, exprs: impl IntoIterator<Item = &'t ast::Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &ast::Expr) {
        use ExprKind::*;
        match &expr.kind {
            Int(_) | Unsigned(_) | Float(_) | Bool(_) | Char(_) | String(_) | Null | This | Host(_) | Error => {}
            Path(path) => self.path(path, MISSING_NAME),
            Array(items) | Tuple(items) => self.arguments(items),
            Map(pairs) => self.arguments(pairs.iter().flat_map(|(key, value)| [key, value])),
            Unary { operand, .. } | Is { value: operand, .. } => self.expr(operand),
            Binary { left: a, right: b, .. }
            | Assign { target: a, value: b, .. }
            | Index { object: a, index: b, .. } => {
                self.exprs([&**a, b]);
            }
            Conditional { condition, then, otherwise } => self.exprs([&**condition, then, otherwise]),
            Template(parts) => {
                for part in parts {
                    if let ast::TemplatePart::Value(value, _) = part {
                        self.expr(value);
                    }
                }
            }
            Member { object, type_arguments, .. } => {
                self.expr(object);
                self.types(type_arguments.iter().flatten());
            }
            Call { callee, arguments } => {
                self.expr(callee);
                self.arguments(arguments);
            }
            New { class, arguments } => {
                self.path(class, MISSING_TYPE);
                self.arguments(arguments);
            }
            Lambda(lambda) => {
                self.0.extend(lambda.captures.iter().map(|capture| (capture.name.span, MISSING_NAME)));
                self.callable(&lambda.parameters, lambda.result.as_ref(), &lambda.body);
            }
        }
    }
}

/// The script tests that load, each with every way to break it.
fn scripts(engine: &Engine) -> Vec<(SourceFile, Vec<Mistake>)> {
    let (library, mut paths) = (Library::new(abreast_stdlib::library().interface().clone()), Vec::new());
    for topic in ["core", "language", "library", "parallel"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts").join(topic);
        paths.extend(std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ab") && engine.check_file(path).is_ok());
    paths.sort();
    let mut scripts = Vec::new();
    for path in paths {
        let (name, text) = (path.display().to_string(), std::fs::read_to_string(path).unwrap());
        let main = Loaded { identity: name.clone(), name, text };
        let (mut sources, mut mistakes) = (library.sources(), Mistakes::default());
        let unit = abreast_compiler::syntax::load(main, &Files, &library, &mut sources, &mut Vec::new());
        mistakes.items(&unit.files[0].items);
        if !mistakes.0.is_empty() {
            scripts.push((sources.file(unit.files[0].id).clone(), mistakes.0));
        }
    }
    scripts
}

fn check(engine: &Engine, script: &SourceFile, (span, mistake): Mistake) -> Result<(), String> {
    let mut text = script.text.clone();
    text.replace_range(span.range(), mistake);
    let position = script.position(span.start);
    let outcome = match engine.check(&script.name, &text) {
        Err(LoadError::Rejected { diagnostics, sources })
            if diagnostics.iter().any(|found| {
                let is_there = found.span.file == span.file && sources.position(found.span).line == position.line;
                is_there && found.is_error() && !found.message.starts_with("internal error")
            }) =>
        {
            return Ok(());
        }
        Err(elsewhere) => elsewhere.to_string(),
        Ok(_) => "it loads".to_owned(),
    };
    Err(format!("with {mistake} at {}:{position}, {outcome}", script.name))
}

#[test]
fn each_mistake_is_a_load_error_on_its_line() {
    let mut engine = Engine::new();
    engine.grant_io(Vec::new());
    let scripts = scripts(&engine);
    let outcome = crate::runner(2000).run(&any::<(Index, Index)>(), |(script, mistake)| {
        let (script, mistakes) = script.get(&scripts);
        check(&engine, script, *mistake.get(mistakes)).map_err(TestCaseError::fail)
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
