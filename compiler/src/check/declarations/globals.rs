//! Globals and static fields, and the top-level statements that give them their values.

use hashbrown::HashMap;

use super::functions::Synthetic;
use super::usings::Target;
use crate::arith::Binary;
use crate::check::bodies::frame::Visible;
use crate::check::{Checker, unknown};
use crate::diagnostic::Code;
use crate::id::{GlobalId, Table};
use crate::resolve::{
    DeclaredEnumId, SCRIPT, ScopeId, Step, StepKind, Symbol, UsingId, Variable, VariableId, passing_of,
};
use crate::source::Span;
use crate::syntax::ast::{self, Name, StmtKind};
use crate::typed::{Builtin, Callee, Expr, ExprKind, Global, Purpose, Stmt, is_plain_data};
use crate::types::{EnumId, Passing, TypeId};

/// What has been worked out about the declarations that are neither functions nor classes.
#[derive(Default)]
pub struct Meanings {
    /// Each is made when its type is first needed.
    pub globals: HashMap<VariableId, GlobalId>,
    /// The value of each `const` that has a constant initializer.
    pub constants: HashMap<VariableId, Expr>,
    pub enums: HashMap<DeclaredEnumId, TypeId>,
    pub enum_scopes: Table<EnumId, ScopeId>,
    pub usings: HashMap<UsingId, Target>,
}

impl<'a> Checker<'a> {
    pub fn define(&mut self, scope: ScopeId, name: &'a Name, symbol: Symbol) {
        if let Err(error) = self.names.define(scope, name, symbol) {
            self.report(error);
        }
    }

    /// A use of a global.
    pub fn variable(&mut self, id: VariableId, span: Span) -> Expr {
        let Variable { ty, name, scope, member, .. } = self.names.variables[id];
        if let Some((class, access)) = member {
            self.check_access(class, access, &name.text, span);
        }
        if !self.meanings.globals.contains_key(&id) {
            let owner = member.map_or(self.out.main, |(class, _)| self.classes[class].owner);
            let Some(ty) = self.on_behalf_of(owner, |checker| checker.resolve_or_auto(scope, ty)) else {
                let message = format!("the type of '{name}' is not known before its declaration");
                return self.error_with_hint(
                    Code::CannotInfer,
                    span,
                    message,
                    "declare it earlier, or write its type instead of auto",
                );
            };
            self.make_global(id, ty);
            if let Some(constant) = self.on_behalf_of(owner, |checker| checker.early_constant(id, ty)) {
                self.meanings.constants.insert(id, constant);
            }
        }
        match (self.meanings.constants.get(&id), self.meanings.globals.get(&id)) {
            (Some(constant), _) => Expr { span, ..constant.clone() },
            (None, Some(&global)) => Expr::new(ExprKind::Global(global), self.out.globals[global].ty, span),
            (None, None) => unknown(span),
        }
    }

    /// The expression, if it is a constant scalar or string. Strings that double each other are left to the run.
    pub fn as_known(&self, expr: &Expr) -> Option<Expr> {
        let is_scalar = expr.as_constant().is_some() && self.out.types.is_scalar(expr.ty);
        const LONGEST_JOINED: usize = 4096;
        let longest = LONGEST_JOINED.max(expr.span.range().len());
        (is_scalar || matches!(&expr.kind, ExprKind::Text(text) if text.len() <= longest)).then(|| expr.clone())
    }

    fn make_global(&mut self, id: VariableId, ty: TypeId) -> GlobalId {
        let variable = self.names.variables[id];
        *self.meanings.globals.entry(id).or_insert_with(|| {
            let name = format!("{}{}", self.names.scopes[variable.scope].prefix, variable.name);
            self.out.globals.push(Global { name, ty, offset: 0, is_const: variable.ty.is_const, span: variable.span() })
        })
    }

    /// A global, and its first value.
    fn define_variable(&mut self, id: VariableId) -> (GlobalId, Expr) {
        let Variable { ty: written, name, declarator, scope, .. } = self.names.variables[id];
        let known = self.meanings.globals.get(&id).map(|&global| self.out.globals[global].ty);
        let declared = known.or_else(|| self.resolve_or_auto(scope, written));
        if let Some(ty) = declared {
            self.make_global(id, ty);
        }
        let value = declarator.map_or(unknown(name.span), |declarator| self.initial_value(declared, declarator));
        if let Some(constant) = self.as_known(&value).filter(|_| written.is_const) {
            self.meanings.constants.insert(id, constant);
        }
        (self.make_global(id, declared.unwrap_or(value.ty)), value)
    }

    /// Has the top level initialize a static field: at once if its value is constant, else where its class stands.
    pub fn define_static(&mut self, id: VariableId) {
        let variable = &self.names.variables[id];
        let Some((class, _)) = variable.member else { return };
        let span = variable.span();
        let what =
            Synthetic { name: "static field", span, purpose: Purpose::Glue, scope: variable.scope, class: Some(class) };
        let (mut global, mut is_constant) = (Default::default(), false);
        let function = self.synthesize(what, &[], |checker, _| {
            let value;
            (global, value) = checker.define_variable(id);
            is_constant = is_plain_data(&value);
            value
        });
        let call = ExprKind::Call(Callee::Function(self.need(function)), Vec::new(), span);
        let define = Stmt::Define(global, Expr::new(call, self.out.globals[global].ty, span));
        let position = self.classes[class].template.and_then(|template| self.classes.positions.get(&template).copied());
        let body = self.out.functions[self.out.main]
            .body
            .iter_mut()
            .flatten()
            .nth(position.filter(|_| !is_constant).unwrap_or(0));
        if let Some(Stmt::Block(statements)) = body {
            statements.push(define);
        }
    }

    pub fn check_top_level(&mut self) {
        for declared in self.names.enums.ids() {
            if self.names.enums[declared].ast.type_parameters.is_empty() {
                self.enum_type(declared);
            }
        }
        for using in self.names.usings.ids().filter(|&id| self.names.usings[id].class.is_none()).collect::<Vec<_>>() {
            self.check_using(using);
        }
        // The static fields that have constant values are initialized first, in this block.
        let mut body = vec![Stmt::Block(Vec::new())];
        self.frame.result = Some(TypeId::VOID);
        // A reference at the top level is a local, which only its own module sees.
        let (mut current, mut others) = (SCRIPT, HashMap::<ScopeId, Visible>::new());
        for Step { kind, scope, module } in std::mem::take(&mut self.names.top_level) {
            if module != current {
                let visible = others.remove(&module).unwrap_or_default();
                others.insert(current, std::mem::replace(&mut self.frame.visible, visible));
                current = module;
            }
            self.frame.scope = scope;
            match kind {
                StepKind::Run(statement) => self.top_level_statement(statement, &mut body),
                StepKind::Define(variable) => {
                    let (global, value) = self.define_variable(variable);
                    body.push(Stmt::Define(global, value));
                }
                StepKind::Initialize(template) => {
                    self.classes.positions.insert(template, body.len());
                    body.push(Stmt::Block(Vec::new()));
                }
            }
        }
        let main = &mut self.out.functions[self.out.main];
        (main.locals, main.body) = (std::mem::take(&mut self.frame.locals), Some(body));
        self.frame.visible = Visible::default();
    }

    /// Gives the globals of a pattern their values. A reload evaluates the whole again only if one of them is new.
    fn define_parts(&mut self, pattern: &'a ast::Pattern, value: &'a ast::Expr) -> Stmt {
        let (span, value, mut body) = (pattern.span(), self.value(value), Vec::new());
        let mut is_due = None;
        for (name, part) in self.copied_parts(pattern, value, &mut body) {
            let Some(Symbol::Variable(id)) = self.member(self.frame.scope, &name.text) else { continue };
            let global = self.make_global(id, part.ty);
            body.push(Stmt::Define(global, part));
            let number = Expr::constant(global.0.into(), TypeId::INT, span);
            let own = Expr::builtin(Builtin::IsDue, vec![number], TypeId::BOOL, span);
            is_due = Some(match is_due {
                Some(earlier) => self.binary(Binary::Or, earlier, own, TypeId::BOOL),
                None => own,
            });
        }
        Stmt::If(vec![(is_due.unwrap_or_else(|| is_pending(span)), body)], Vec::new())
    }

    /// A reload runs the top level again, so each statement first asks whether it is still to run.
    fn top_level_statement(&mut self, statement: &'a ast::Stmt, body: &mut Vec<Stmt>) {
        match &statement.kind {
            StmtKind::Unpack(binding, value) if passing_of(&binding.ty) != Passing::Reference => {
                return body.push(self.define_parts(&binding.pattern, value));
            }
            // Lowering decides when a reference is bound, since later statements use it.
            StmtKind::Declaration(_) | StmtKind::Unpack(..) => return self.statement(statement, body),
            _ => {}
        }
        let (span, mut own) = (statement.span, Vec::new());
        self.statement(statement, &mut own);
        body.push(Stmt::If(vec![(is_pending(span), own)], Vec::new()));
    }
}

/// Whether the top-level statement with this span is still to run.
fn is_pending(span: Span) -> Expr {
    let place = [span.file.0, span.start].map(|word| Expr::constant(word.into(), TypeId::INT, span));
    Expr::builtin(Builtin::IsPending, place.into(), TypeId::BOOL, span)
}
