//! Choosing among the functions of one name: the one whose arguments need the least conversion.

use std::cmp::Reverse;

use super::convert::FROM_VAR;
use crate::check::declarations::functions::{DeclaredId, Source};
use crate::check::{Checker, any_unknown, counted};
use crate::diagnostic::Diagnostic;
use crate::interface::HostType;
use crate::source::Span;
use crate::typed::{Expr, ExprKind};
use crate::types::{Passing, Type, TypeId};

/// A function that could take a call's arguments.
pub struct Candidate {
    pub declared: DeclaredId,
    pub type_arguments: Vec<TypeId>,
    pub parameters: Vec<(TypeId, Passing)>,
    required: usize,
    /// For each argument of a generic, how much of its type the parameter spells out.
    detail: Vec<usize>,
    costs: Vec<u32>,
}

impl Candidate {
    /// Lower is better. Of two that need the same conversions, the one that says more about its types wins.
    fn rank(&self) -> (u32, bool, Reverse<usize>, usize) {
        let (cost, detail) = (self.costs.iter().sum(), self.detail.iter().sum());
        (cost, !self.type_arguments.is_empty(), Reverse(detail), self.type_arguments.len())
    }

    /// Whether it is as good as the best in all, or in some way better.
    fn rivals(&self, best: &Self) -> bool {
        let says_more = self.detail.iter().zip(&best.detail).any(|(own, other)| own > other);
        self.rank() == best.rank() || (self.rank().0 == best.rank().0 && says_more)
    }

    fn takes(&self, count: usize) -> bool {
        (self.required..=self.parameters.len()).contains(&count)
    }
}

impl Checker<'_> {
    /// The function's parameters for this call, if its type arguments can be found.
    fn candidate(&mut self, declared: DeclaredId, written: &[TypeId], arguments: &[Expr]) -> Option<Candidate> {
        let (type_arguments, parameters, required) = if let Source::Host(host) = self.declared[declared].source {
            let host = &self.interface.functions[host];
            if written.len() != usize::from(host.result == HostType::Any) {
                return None;
            }
            let mut parameters = Vec::new();
            for (index, (ty, passing)) in host.parameters.iter().enumerate() {
                let own = arguments.get(index).map_or(TypeId::VAR, |argument| argument.ty.as_read());
                // What a function does to a host's object is no write to the value that shares it.
                let passing = if self.interface.is_object(ty) { Passing::ConstReference } else { *passing };
                parameters.push((self.host_type(ty).unwrap_or(own), passing));
            }
            (written.to_vec(), parameters, host.parameters.len())
        } else {
            let type_arguments = match self.is_generic(declared) {
                true => self.deduce(declared, written, arguments)?,
                false if written.is_empty() => Vec::new(),
                false => return None,
            };
            let shape = self.shape(declared, &type_arguments);
            (type_arguments, shape.parameters.clone(), shape.required)
        };
        let detail = self.detail(declared, arguments.len());
        Some(Candidate { declared, type_arguments, parameters, required, detail, costs: Vec::new() })
    }

    /// Those of the functions that can take the arguments, the best first.
    pub fn viable(&mut self, set: &[DeclaredId], written: &[TypeId], arguments: &[Expr]) -> Vec<Candidate> {
        let mut viable = Vec::new();
        for &declared in set {
            let candidate = self.candidate(declared, written, arguments);
            let Some(candidate) = candidate.filter(|candidate| candidate.takes(arguments.len())) else { continue };
            if self.hides_mismatch(set, &candidate, arguments) {
                continue;
            }
            let pairs = arguments.iter().zip(&candidate.parameters);
            if let Some(costs) = pairs.map(|(argument, &parameter)| self.cost(argument, parameter)).collect() {
                viable.push(Candidate { costs, ..candidate });
            }
        }
        viable.sort_by_key(Candidate::rank);
        viable
    }

    /// Beside its overloads for numbers, the library has some for a `var` that holds one. Anything converts to a `var`,
    /// but `math::max("a", "b")` could only raise. Those for vectors leave a `var` to them.
    fn hides_mismatch(&self, set: &[DeclaredId], candidate: &Candidate, arguments: &[Expr]) -> bool {
        let declared = &self.declared[candidate.declared];
        let is_library = declared.ast().is_some_and(|ast| self.sources.is_library(ast.span));
        if !is_library || declared.class.is_some() || set.len() == 1 || !candidate.type_arguments.is_empty() {
            return false;
        }
        let declared_in_math = self.declared_name(candidate.declared).starts_with("math::");
        arguments.iter().zip(&candidate.parameters).any(|(argument, &(wanted, _))| {
            let ty = argument.ty.as_read();
            let is_number = ty.is_float() || matches!(self.out.types[ty], Type::Int | Type::Char | Type::Enum(_));
            if ty == TypeId::VAR {
                self.is_library_class(wanted) && declared_in_math
            } else {
                wanted == TypeId::VAR && !is_number
            }
        })
    }

    fn cost(&mut self, argument: &Expr, (ty, passing): (TypeId, Passing)) -> Option<u32> {
        match passing {
            Passing::Reference => self.can_bind(argument, ty).then_some(u32::from(argument.ty != ty)),
            _ => self.conversion_cost(argument, ty),
        }
    }

    /// The function that a call means. If only one could be meant, it is chosen even if an argument does not fit, so
    /// that the argument gets the message.
    pub fn choose(
        &mut self,
        set: &[DeclaredId],
        written: &[TypeId],
        arguments: &[Expr],
        span: Span,
    ) -> Option<Candidate> {
        let is_open = |&id: &DeclaredId| self.declared[id].class.is_some_and(|class| self.is_open_class(class));
        if any_unknown(arguments) || written.contains(&TypeId::UNKNOWN) || set.iter().any(is_open) {
            self.check_argument_count(set, arguments.len(), span);
            return None;
        }
        let mut viable = self.viable(set, written, arguments).into_iter();
        let Some(best) = viable.next() else { return self.explain_mismatch(set, written, arguments, span) };
        for rival in viable {
            let name = self.declared_name(best.declared);
            let differs = |at: usize| best.costs[at] == FROM_VAR && rival.parameters[at].0 != best.parameters[at].0;
            let error = if let Some(at) = (0..arguments.len()).find(|&at| differs(at)) {
                Diagnostic::error(arguments[at].span, format!("which '{name}' is meant depends on what this var holds"))
                    .hint("say which type it is with cast<T>(x)")
            } else if rival.rivals(&best) {
                Diagnostic::error(span, format!("the call of '{name}' fits two overloads equally well"))
                    .hint("convert an argument so that one fits exactly")
            } else {
                continue;
            };
            let error = self.list_overloads(error, &[best.declared, rival.declared]);
            self.report(error);
            return None;
        }
        Some(best)
    }

    /// What can be said of a call whatever the types of its arguments.
    fn check_argument_count(&mut self, set: &[DeclaredId], count: usize, span: Span) {
        let takes = |&id: &DeclaredId| match self.declared[id].source {
            Source::Host(host) => self.interface.functions[host].parameters.len() == count,
            _ => {
                let parameters = self.declared[id].parameters();
                parameters.get(count..).is_some_and(|rest| rest.iter().all(|omitted| omitted.default.is_some()))
            }
        };
        if let Some(&first) = set.first().filter(|_| !set.iter().any(takes)) {
            let given = counted(count.saturating_sub(self.hidden_parameters(first)), "argument");
            let error = Diagnostic::error(span, format!("no '{}' takes {given}", self.declared_name(first)));
            let error = self.list_overloads(error, set);
            self.report(error);
        }
    }

    fn explain_mismatch(
        &mut self,
        set: &[DeclaredId],
        written: &[TypeId],
        arguments: &[Expr],
        span: Span,
    ) -> Option<Candidate> {
        let name = self.declared_name(*set.first()?);
        let mut candidates: Vec<_> = set.iter().filter_map(|&id| self.candidate(id, written, arguments)).collect();
        let hidden = self.hidden_parameters(set[0]).min(arguments.len());
        let message = match candidates.as_slice() {
            [only] if set.len() == 1 && !only.takes(arguments.len()) => {
                let [least, most] = [only.required, only.parameters.len()].map(|count| count.saturating_sub(hidden));
                let least = if least < most { format!("{least} to ") } else { String::new() };
                format!("'{name}' takes {least}{}, not {}", counted(most, "argument"), arguments.len() - hidden)
            }
            _ if candidates.iter().filter(|candidate| candidate.takes(arguments.len())).count() == 1 => {
                candidates.retain(|candidate| candidate.takes(arguments.len()));
                return candidates.pop();
            }
            _ => {
                let types: Vec<_> = arguments[hidden..].iter().map(|argument| self.describe(argument)).collect();
                format!("no '{name}' takes ({})", types.join(", "))
            }
        };
        let error = self.list_overloads(Diagnostic::error(span, message), set);
        self.report(error);
        None
    }

    /// A library method's first parameter is its object, which the script does not see as an argument.
    fn hidden_parameters(&self, id: DeclaredId) -> usize {
        let declared = &self.declared[id];
        let is_method = match declared.source {
            Source::Host(host) => self.interface.is_method(&self.interface.functions[host]),
            _ => {
                declared.parameters().first().is_some_and(|p| p.name.text == "self" && self.sources.is_library(p.span))
            }
        };
        usize::from(is_method)
    }

    fn list_overloads(&mut self, mut error: Diagnostic, set: &[DeclaredId]) -> Diagnostic {
        const MOST_SHOWN: usize = 6;
        let mut library = Vec::new();
        for &id in set.iter().take(MOST_SHOWN) {
            let (span, hidden) = (self.declared_span(id), self.hidden_parameters(id));
            if let Source::Host(_) = self.declared[id].source {
                let candidate = self.candidate(id, &[], &[]);
                let types = candidate.iter().flat_map(|host| &host.parameters).map(|&(ty, _)| (ty, Passing::Value));
                library.push(format!("({})", self.out.types.parameter_list(types.skip(hidden))));
            } else if self.sources.is_library(span) {
                let spelled = self.declared[id].parameters().iter().skip(hidden).map(|p| self.sources.text(p.span));
                library.push(format!("({})", spelled.collect::<Vec<_>>().join(", ")));
            } else {
                error = error.note(span, "declared here");
            }
        }
        if library.is_empty() || error.hint.is_some() {
            error
        } else {
            error.hint(format!("it takes {}", library.join(" or ")))
        }
    }

    /// An expression's type, for messages.
    pub fn describe(&self, expr: &Expr) -> String {
        match expr.kind {
            ExprKind::List(_) if self.is_unsettled(expr.ty) => "an empty array".into(),
            ExprKind::Pairs(_) if self.is_unsettled(expr.ty) => "an empty map".into(),
            _ => self.type_name(expr.ty),
        }
    }
}
