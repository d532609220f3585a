//! The state of one function while its body is checked: its locals, its scopes and what surrounds a statement.

use hashbrown::{HashMap, HashSet};

use crate::check::Checker;
use crate::check::findings::Trial;
use crate::id::{FuncId, Table};
use crate::resolve::{ScopeId, duplicate};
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
    pub visible: Visible,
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
    /// The same for the latest that returns it, as a lambda whose body is a call does even if that gives nothing.
    pub returned_call: Option<Span>,
    /// The objects before a `?.` that are known not to be null, since the rest of their chain is being checked.
    pub tested: Vec<(Span, Expr)>,
    /// While fields are being initialized, how many have their values.
    pub ready_fields: Option<usize>,
    /// Inside a `by_component`, the type of its vectors and the field that they stand for.
    pub component: Option<(TypeId, usize)>,
    /// The divisions of constant ints that dropped a fraction.
    pub inexact_divisions: HashSet<Span>,
    /// What the trial that is under way has found.
    pub trial: Option<Trial>,
    /// A converting constructor's argument is being matched, which may not use another.
    pub is_converting: bool,
    /// How many bodies and declarations wait for the one being checked.
    pub nesting: usize,
}

/// The locals that can be named.
#[derive(Default)]
pub struct Visible {
    /// What each name means, innermost last, with the depth of the block that declared it.
    meanings: HashMap<String, Vec<(LocalId, usize)>>,
    /// In the order of their declarations.
    locals: Vec<LocalId>,
    /// How many blocks are open.
    depth: usize,
    /// How many `using`s the innermost block has had.
    usings: usize,
}

impl Frame {
    pub fn new(id: FuncId, scope: ScopeId, class: Option<ClassId>) -> Self {
        Self { id, scope, class, ..Self::default() }
    }

    pub fn find(&self, name: &str) -> Option<LocalId> {
        self.visible.meanings.get(name)?.last().map(|&(local, _)| local)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.visible.locals.iter().map(|&local| self.locals[local].name.as_str())
    }

    /// Counts a `using`, and tells how many its block has now had.
    pub fn count_using(&mut self) -> usize {
        self.visible.usings += 1;
        self.visible.usings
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
        let Frame { locals, visible, .. } = &mut self.frame;
        locals[local].name.clone_from(&name.text);
        visible.locals.push(local);
        let meanings = visible.meanings.entry_ref(&name.text).or_default();
        let rival = meanings.last().filter(|meaning| meaning.1 == visible.depth).map(|meaning| locals[meaning.0].span);
        meanings.push((local, visible.depth));
        if let Some(first) = rival {
            self.report(duplicate(name, first));
        }
        self.record_local(name, local);
    }

    pub fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let Frame { scope, visible, .. } = &mut self.frame;
        let (outer_scope, outer_locals, outer_usings) =
            (*scope, visible.locals.len(), std::mem::take(&mut visible.usings));
        visible.depth += 1;
        let result = check(self);
        let Frame { scope, visible, locals, .. } = &mut self.frame;
        for local in visible.locals.drain(outer_locals..) {
            visible.meanings.get_mut(&locals[local].name).and_then(Vec::pop);
        }
        (*scope, visible.usings) = (outer_scope, outer_usings);
        visible.depth -= 1;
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
        let frame = Frame { nesting: self.frame.nesting + 1, ..frame };
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = check(self);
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
