//! The state of one function while its body is checked: its locals, its scopes and what surrounds a statement.

use hashbrown::HashMap;

use crate::check::Checker;
use crate::check::declarations::names::ScopeId;
use crate::diagnostic::Diagnostic;
use crate::id::Table;
use crate::ir::FuncId;
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::typed::{Expr, ExprKind, Local, LocalId};
use crate::types::{ClassId, Passing, TypeId};

/// A statement that `break`, `continue` or `return` must know about.
#[derive(Clone, Copy, PartialEq)]
pub enum Enclosing {
    Loop,
    Switch,
    Parallel,
}

#[derive(Default)]
pub struct Frame {
    pub id: FuncId,
    pub scope: ScopeId,
    /// The class whose private members the code may use.
    pub class: Option<ClassId>,
    pub locals: Table<LocalId, Local>,
    /// The value of each `const` local that has a constant one.
    pub constants: HashMap<LocalId, Expr>,
    /// What each name means, innermost last, with the depth of the block that declared it.
    visible: HashMap<String, Vec<(LocalId, usize)>>,
    blocks: Vec<Vec<String>>,
    /// `None` until the first `return` decides it.
    pub result: Option<TypeId>,
    pub returns_reference: bool,
    pub yields: Option<TypeId>,
    pub enclosing: Vec<Enclosing>,
    /// What each `catch` around the statement caught.
    pub caught: Vec<LocalId>,
    /// How many `try` blocks lie around the statement.
    pub try_depth: usize,
    /// The called name in the latest statement that drops the result of a call.
    pub dropped_call: Option<Span>,
    /// While fields are being initialized, how many have their values.
    pub ready_fields: Option<usize>,
}

impl Frame {
    pub fn new(id: FuncId, scope: ScopeId, class: Option<ClassId>) -> Self {
        Self { id, scope, class, blocks: vec![Vec::new()], ..Self::default() }
    }

    pub fn find(&self, name: &str) -> Option<LocalId> {
        self.visible.get(name)?.last().map(|&(local, _)| local)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().flatten().map(String::as_str)
    }

    /// A local that no name leads to.
    pub fn hidden(&mut self, ty: TypeId, passing: Passing, span: Span) -> LocalId {
        self.locals.push(Local {
            name: String::new(),
            span,
            ty,
            passing,
            is_const: passing == Passing::ConstReference,
            is_wide: false,
            is_written: false,
            is_returned: false,
            is_captured: false,
            is_cell: false,
            stands_for_copy: false,
            is_share: false,
        })
    }

    pub fn read(&self, local: LocalId, span: Span) -> Expr {
        Expr::new(ExprKind::Local(local), self.locals[local].ty, span)
    }
}

impl Checker<'_> {
    /// Lets a name lead to a local until the current block ends.
    pub fn name_local(&mut self, local: LocalId, name: &Name) {
        let frame = &mut self.frame;
        frame.locals[local].name.clone_from(&name.text);
        let depth = frame.blocks.len();
        frame.blocks[depth - 1].push(name.text.clone());
        let meanings = frame.visible.entry_ref(&name.text).or_default();
        let rival = meanings.last().filter(|meaning| meaning.1 == depth).map(|meaning| frame.locals[meaning.0].span);
        meanings.push((local, depth));
        if let Some(first) = rival {
            self.report_duplicate(name, first);
        }
    }

    pub fn report_duplicate(&mut self, name: &Name, first: Span) {
        let error = Diagnostic::error(name.span, format!("'{}' is already declared", name.text));
        self.report(error.note(first, "first declared here").hint("give one of them another name"));
    }

    pub fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.blocks.push(Vec::new());
        let result = check(self);
        for name in self.frame.blocks.pop().unwrap_or_default() {
            self.frame.visible.get_mut(&name).and_then(Vec::pop);
        }
        result
    }

    pub fn inside<T>(&mut self, enclosing: Enclosing, check: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.enclosing.push(enclosing);
        let result = self.in_block(check);
        self.frame.enclosing.pop();
        result
    }

    /// Runs `check` with another function's frame, and gives that frame back.
    pub fn in_frame<T>(&mut self, frame: Frame, check: impl FnOnce(&mut Self) -> T) -> (T, Frame) {
        let outer = std::mem::replace(&mut self.frame, frame);
        let was_converting = std::mem::take(&mut self.is_converting);
        self.nesting += 1;
        let result = check(self);
        self.nesting -= 1;
        self.is_converting = was_converting;
        (result, std::mem::replace(&mut self.frame, outer))
    }

    /// Evaluates `value` once, for `body` to read as often as it likes.
    pub fn with(&mut self, value: Expr, body: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        let local = self.frame.hidden(value.ty, Passing::ConstReference, value.span);
        let body = body(self, self.frame.read(local, value.span));
        let (ty, span) = (body.ty, body.span);
        Expr::new(ExprKind::With(local, Box::new(value), Box::new(body)), ty, span)
    }
}
