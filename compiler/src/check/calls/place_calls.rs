//! Calls on a `var` whose result is a place, because the method may return a `T&`.
//!
//! Every function in a table gives a value. So such a call goes through a function that first tries the classes whose
//! method gives a place, and otherwise keeps the table's value in a temporary of the caller's:
//!
//! ```text
//! var& list(var& object, var& spare) {
//!     if (object holds a Store) { return list_of_store(object); }
//!     spare = object.list();
//!     return spare;
//! }
//! ```

use hashbrown::HashSet;

use super::tables::glue;
use crate::arith::Binary;
use crate::check::Checker;
use crate::check::bodies::assign::assign;
use crate::id::{DispatchId, FuncId};
use crate::resolve::passing_of;
use crate::syntax::ast::Name;
use crate::typed::{Builtin, Callee, Expr, ExprKind, Stmt};
use crate::types::{Passing, TypeId};

#[derive(Default)]
pub struct PlaceCalls {
    /// The names of the methods that return a reference, in so many classes.
    names: HashSet<String>,
    classes_seen: usize,
    choosers: Vec<Chooser>,
}

/// The function that stands before one table.
struct Chooser {
    table: DispatchId,
    name: Name,
    function: FuncId,
    /// How many of the table's targets have been looked at.
    targets_seen: usize,
    /// For each class whose method gives a place, the function that calls it.
    cases: Vec<(TypeId, FuncId)>,
}

impl Checker<'_> {
    pub fn may_return_reference(&mut self, method: &str) -> bool {
        let known = &mut self.tables.place_calls;
        for template in self.names.templates.iter().skip(known.classes_seen) {
            for method in &template.ast.methods {
                if method.result.as_ref().is_some_and(|result| passing_of(result) == Passing::Reference) {
                    known.names.insert(method.name.text.clone());
                }
            }
        }
        known.classes_seen = self.names.templates.len();
        known.names.contains(method)
    }

    /// `arguments` are those for the table.
    pub fn place_call(&mut self, table: DispatchId, name: &Name, mut arguments: Vec<Expr>) -> Expr {
        let known = self.tables.place_calls.choosers.iter().find(|chooser| chooser.table == table);
        let function = match known {
            Some(chooser) => chooser.function,
            None => self.new_chooser(table, name),
        };
        arguments.push(Expr::constant(0, TypeId::VAR, name.span));
        Expr::new(ExprKind::Call(Callee::Function(self.need(function)), arguments, name.span), TypeId::VAR, name.span)
    }

    fn new_chooser(&mut self, table: DispatchId, name: &Name) -> FuncId {
        let (mut parameters, span) = (self.out.dispatches[table].parameters.clone(), name.span);
        parameters.push((TypeId::VAR, Passing::Reference));
        let mut store = None;
        let function = self.synthesize(glue(span), &parameters, |_, mut arguments| {
            let spare = arguments.remove(parameters.len() - 1);
            let call = Expr::new(ExprKind::Call(Callee::Dispatch(table), arguments, span), TypeId::VAR, span);
            store = Some(Stmt::Expr(assign(spare.clone(), call)));
            spare
        });
        let made = &mut self.out.functions[function];
        made.returns_reference = true;
        if let (Some(body), Some(store)) = (&mut made.body, store) {
            body.insert(0, store);
        }
        let chooser = Chooser { table, name: name.clone(), function, targets_seen: 0, cases: Vec::new() };
        self.tables.place_calls.choosers.push(chooser);
        function
    }

    /// Tries the classes that the tables have gained.
    pub fn extend_place_calls(&mut self) {
        for at in 0..self.tables.place_calls.choosers.len() {
            let chooser = &mut self.tables.place_calls.choosers[at];
            let (table, name) = (chooser.table, chooser.name.clone());
            let new = self.out.dispatches[table].targets[chooser.targets_seen..].to_vec();
            chooser.targets_seen += new.len();
            for (ty, _) in new {
                if let Some(function) = self.place_case(table, &name, ty) {
                    self.tables.place_calls.choosers[at].cases.push((ty, function));
                }
            }
        }
    }

    /// The function that gives the place which a class's method does, if it does.
    fn place_case(&mut self, table: DispatchId, name: &Name, ty: TypeId) -> Option<FuncId> {
        self.methods(ty, &name.text)?;
        let (parameters, mut is_place) = (self.out.dispatches[table].parameters.clone(), false);
        let function = self.synthesize(glue(name.span), &parameters, |checker, mut arguments| {
            let object = checker.whole(arguments.remove(0).wrap(ExprKind::Narrow, ty));
            let call = checker.method_call(object, name, &[], arguments);
            is_place = checker.out.is_place(&call);
            call
        });
        if !is_place {
            return None;
        }
        let made = &mut self.out.functions[function];
        self.tables.note_dynamic(made.result);
        (made.result, made.returns_reference) = (TypeId::VAR, true);
        Some(function)
    }

    /// Puts the cases that have no mistake into their functions.
    pub fn finish_place_calls(&mut self) {
        if self.tables.place_calls.choosers.is_empty() {
            return;
        }
        let is_broken = self.broken_functions();
        for Chooser { name: Name { span, .. }, function, cases, .. } in
            std::mem::take(&mut self.tables.place_calls.choosers)
        {
            let mut arguments: Vec<_> = self.out.functions[function]
                .parameters
                .iter()
                .map(|&local| Expr::new(ExprKind::Local(local), TypeId::VAR, span))
                .collect();
            arguments.pop();
            let mut arms = Vec::new();
            for (ty, case) in cases.into_iter().filter(|case| !is_broken[case.1]) {
                let held = Expr::builtin(Builtin::HeldType, vec![arguments[0].clone()], TypeId::INT, span);
                let is_held =
                    self.binary(Binary::Equal, held, Expr::constant(ty.0.into(), TypeId::INT, span), TypeId::BOOL);
                let call =
                    Expr::new(ExprKind::Call(Callee::Function(case), arguments.clone(), span), TypeId::VAR, span);
                arms.push((is_held, vec![Stmt::returning(call)]));
                self.instances[function].needs.push(case);
            }
            if let Some(body) = &mut self.out.functions[function].body {
                body.insert(0, Stmt::If(arms, Vec::new()));
            }
        }
    }
}
