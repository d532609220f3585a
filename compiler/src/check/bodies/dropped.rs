//! Calls whose result is dropped.
//!
//! A library call that only computes its result is a mistake there, as in `s.trim();`. One that can raise may be made
//! to see whether it does, as in `try { from_json(text); }`, so it gets at most a warning.

use hashbrown::HashSet;

use crate::check::Checker;
use crate::diagnostic::Code;
use crate::id::FuncId;
use crate::interface::HostEffect;
use crate::source::Span;
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Callee, Expr, ExprKind};
use crate::types::{Passing, Type, TypeId};

/// A call that does nothing but give a result or raise. Which of those is known once every body has been checked.
pub struct DroppedCall {
    caller: FuncId,
    call: Expr,
    name: Span,
    is_in_try: bool,
}

impl Checker<'_> {
    /// `name` is that of the called function.
    pub fn check_dropped(&mut self, call: &Expr, name: Span) {
        if call.ty == TypeId::VOID {
            return;
        }
        if let ExprKind::Call(callee, ..) = call.kind
            && matches!(self.out.types[call.ty], Type::Coroutine(_))
            && self.starts_coroutine(callee)
        {
            let message = format!("the coroutine that {} gives is dropped before it has started", self.quote(name));
            self.error_with_hint(
                Code::LostResult,
                name,
                message,
                "keep it and call next(), or walk it with a for loop",
            );
        } else if self.only_computes(call) {
            let is_in_try = self.frame.try_depth > 0;
            self.findings.dropped_calls.push(DroppedCall {
                caller: self.frame.id,
                call: call.clone(),
                name,
                is_in_try,
            });
        }
    }

    fn starts_coroutine(&self, callee: Callee) -> bool {
        let declared = match callee {
            Callee::Function(function) => self.instances[function].declared.as_ref().map(|declared| declared.0),
            Callee::Dispatch(table) => self.tables.overridden(table),
            Callee::Host(_) => None,
        };
        declared.and_then(|id| self.names.functions[id].ast()).is_some_and(|ast| ast.is_coroutine)
    }

    fn only_computes(&self, call: &Expr) -> bool {
        let is_callable = |ty| self.is_lambda(ty) || matches!(self.out.types[ty], Type::Function(_) | Type::Var);
        match &call.kind {
            ExprKind::Call(Callee::Host(host), ..) => matches!(
                self.interface.functions[*host].effect,
                HostEffect::Pure | HostEffect::Fallible | HostEffect::ChecksSize
            ),
            ExprKind::Call(Callee::Function(function), arguments, _) => {
                let class =
                    self.instances[*function].declared.as_ref().and_then(|(id, _)| self.names.functions[*id].class);
                let is_hosts = class.is_some_and(|class| self.out.types.classes[class].host.is_some());
                let function = &self.out.functions[*function];
                let mut parameters = function.parameters.iter().map(|&id| &function.locals[id]);
                self.sources.is_library(function.span)
                    && !is_hosts
                    && !arguments.iter().any(|argument| is_callable(argument.ty))
                    && parameters.all(|parameter| parameter.passing != Passing::Reference || parameter.is_const)
            }
            ExprKind::Builtin(builtin, _) => builtin.written() == 0 && *builtin != Builtin::Yielded,
            ExprKind::Constant(_) | ExprKind::Unary(..) | ExprKind::Binary(..) => true,
            _ => false,
        }
    }

    pub fn report_dropped_calls(&mut self) {
        const HINT: &str = "it gives a new value: assign that, or use it";
        for DroppedCall { caller, call, name, is_in_try } in std::mem::take(&mut self.findings.dropped_calls) {
            let dropped = format!("the result of {} is dropped", self.quote(name));
            let diagnostic = if !self.can_raise(&call) {
                Code::LostResult.error(name, format!("{dropped}, and it does nothing else"))
            } else if !is_in_try {
                Code::LostResult.warning(name, format!("{dropped}, so all that it can do is raise"))
            } else {
                continue;
            };
            self.findings.diagnostics.push((caller, diagnostic.hint(HINT)));
        }
    }

    /// Whether the call itself rejects some arguments. What the arguments do is not its concern.
    fn can_raise(&self, call: &Expr) -> bool {
        match &call.kind {
            ExprKind::Unary(operation, _) => operation.can_raise(),
            ExprKind::Binary(operation, _, right) => operation.can_raise(right.as_constant()),
            ExprKind::Builtin(builtin, _) => *builtin == Builtin::Fill,
            ExprKind::Call(Callee::Function(function), ..) => self.rejects_arguments(*function),
            ExprKind::Call(Callee::Host(host), arguments, _) => match self.interface.functions[*host].effect {
                HostEffect::ChecksSize => !arguments.get(1).is_some_and(is_good_size),
                effect => effect == HostEffect::Fallible,
            },
            _ => false,
        }
    }

    /// Whether a library function, or one that it calls, has a `builtin::fail`. One that has not been checked may.
    fn rejects_arguments(&self, function: FuncId) -> bool {
        let (mut pending, mut seen, mut fails) = (vec![function], HashSet::new(), false);
        while let Some(function) = pending.pop() {
            let Some(body) = &self.out.functions[function].body else { return true };
            walk(body, &mut |node| {
                let Node::Expr(expr) = node else { return };
                match expr.kind {
                    ExprKind::Builtin(Builtin::Fail, _) => fails = true,
                    ExprKind::Call(Callee::Function(callee), ..) if seen.insert(callee) => pending.push(callee),
                    _ => {}
                }
            });
        }
        fails
    }
}

/// Whether an argument is sure to be a string that is not empty, or an int that is not negative.
fn is_good_size(argument: &Expr) -> bool {
    match &argument.kind {
        ExprKind::Text(text) => !text.is_empty(),
        ExprKind::Constant(word) => *word as i64 >= 0,
        ExprKind::Join(parts) => parts.iter().any(|(part, _)| part.ty == TypeId::CHAR),
        _ => false,
    }
}
