//! Choosing among the functions of one name: the one whose arguments need the least conversion.
//!
//! Each function is tried by itself, and only the trial of the one that is chosen counts.

use std::cmp::Reverse;

use super::convert::FROM_VAR;
use crate::check::findings::Trial;
use crate::check::{Checker, any_unknown};
use crate::id::HostId;
use crate::interface::{HostType, LanguageItem};
use crate::resolve::{DeclaredId, Overloads, Source};
use crate::source::Span;
use crate::syntax::ast::{self, TypeKind};
use crate::typed::Expr;
use crate::types::{Passing, Type, TypeId};

/// A function, with the parameters that it would have in a call.
pub struct Candidate {
    pub declared: DeclaredId,
    pub type_arguments: Vec<TypeId>,
    pub parameters: Vec<(TypeId, Passing)>,
}

/// A candidate that can take the arguments.
struct Fit {
    candidate: Candidate,
    /// What converting each argument costs.
    costs: Vec<u32>,
    /// For each argument of a generic, how much of its type the parameter spells out.
    detail: Vec<usize>,
    rank: Rank,
    trial: Trial,
}

/// The lowest is the best. Each field decides only between functions that are equal in those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    cost: u32,
    is_generic: bool,
    detail: Reverse<usize>,
    type_arguments: usize,
    /// A `using` can put a function of the library's beside the script's own.
    is_library: bool,
}

impl Fit {
    /// Whether it is as good as the best in all, or in some way better.
    fn rivals(&self, best: &Self) -> bool {
        let says_more = self.detail.iter().zip(&best.detail).any(|(own, other)| own > other);
        self.rank == best.rank || (self.rank.cost == best.rank.cost && says_more)
    }

    /// An argument that is a `var`, and that this and the best would convert to different types.
    fn differs_on_var(&self, best: &Self) -> Option<usize> {
        let differs = |at: usize| self.candidate.parameters[at].0 != best.candidate.parameters[at].0;
        (0..best.costs.len()).find(|&at| best.costs[at] == FROM_VAR && differs(at))
    }
}

impl Checker<'_> {
    /// The function that a call means. If only one could be meant, it is chosen even if an argument does not fit, so
    /// that the argument gets the message.
    pub fn choose(&mut self, set: &Overloads, written: &[TypeId], arguments: &[Expr], span: Span) -> Option<Candidate> {
        let is_open = self.names.functions[*set.first()?].class.is_some_and(|class| self.is_open_class(class));
        if any_unknown(arguments) || written.contains(&TypeId::UNKNOWN) || is_open {
            self.check_argument_count(set, arguments.len(), span);
            return None;
        }
        let mut fits = self.fits(set, written, arguments).into_iter();
        let Some(best) = fits.next() else { return self.explain_mismatch(set, written, arguments, span) };
        for rival in fits {
            let var = rival.differs_on_var(&best);
            if var.is_some() || rival.rivals(&best) {
                let both = [best.candidate.declared, rival.candidate.declared];
                self.report_ambiguity(both, var.map(|at| arguments[at].span), span);
                // A mistake in a signature makes it fit anything.
                self.adopt(best.trial);
                self.adopt(rival.trial);
                return None;
            }
        }
        self.adopt(best.trial);
        Some(best.candidate)
    }

    /// Whether any of the functions can take the arguments.
    pub fn is_viable(&mut self, set: &Overloads, arguments: &[Expr]) -> bool {
        !self.fits(set, &[], arguments).is_empty()
    }

    /// Those of the functions that can take the arguments, the best first. Any that cannot matter may be left out.
    fn fits(&mut self, set: &Overloads, written: &[TypeId], arguments: &[Expr]) -> Vec<Fit> {
        if let [only] = set[..] {
            return self.fit(only, written, arguments).into_iter().collect();
        }
        let exact = self.exact_contenders(set, arguments);
        let fits = self.fits_among(&exact, written, arguments);
        if fits.first().is_some_and(|best| best.rank.cost == 0) {
            return fits;
        }
        let contenders = self.contenders(set, arguments);
        self.fits_among(&contenders, written, arguments)
    }

    fn fits_among(&mut self, functions: &[DeclaredId], written: &[TypeId], arguments: &[Expr]) -> Vec<Fit> {
        let mut fits = Vec::new();
        for &id in functions {
            if !self.needs_library_class(id, arguments) && !self.needs_numbers(id, arguments) {
                fits.extend(self.fit(id, written, arguments));
            }
        }
        fits.sort_by_key(|fit| fit.rank);
        fits
    }

    fn fit(&mut self, id: DeclaredId, written: &[TypeId], arguments: &[Expr]) -> Option<Fit> {
        if !self.argument_counts(id).contains(&arguments.len()) {
            return None;
        }
        let (fit, trial) = self.trial(|checker| {
            let candidate = checker.candidate(id, written, arguments)?;
            let pairs = arguments.iter().zip(&candidate.parameters);
            let costs: Option<Vec<_>> = pairs.map(|(argument, &parameter)| checker.cost(argument, parameter)).collect();
            Some((candidate, costs?))
        });
        let ((candidate, costs), detail) = (fit?, self.detail(id, arguments.len()));
        let rank = Rank {
            cost: costs.iter().sum(),
            is_generic: !candidate.type_arguments.is_empty(),
            detail: Reverse(detail.iter().sum()),
            type_arguments: candidate.type_arguments.len(),
            is_library: self.names.functions[id].is_library() && self.names.functions[id].class.is_none(),
        };
        Some(Fit { candidate, costs, detail, rank, trial })
    }

    /// How many arguments a function can take.
    pub fn argument_counts(&self, id: DeclaredId) -> std::ops::RangeInclusive<usize> {
        let declared = &self.names.functions[id];
        match declared.source {
            Source::Host(host) => {
                let count = self.interface.functions[host].parameters.len();
                count..=count
            }
            _ => super::generics::required_count(declared.parameters())..=declared.parameters().len(),
        }
    }

    /// The function's parameters for this call, if its type arguments can be found.
    pub fn candidate(&mut self, declared: DeclaredId, written: &[TypeId], arguments: &[Expr]) -> Option<Candidate> {
        if let Source::Host(host) = self.names.functions[declared].source {
            let function = &self.interface.functions[host];
            let wanted = self.fixed_type_argument(declared);
            let is_meant =
                written.len() == usize::from(function.is_generic()) && wanted.is_none_or(|ty| written == [ty]);
            let parameters = self.host_parameters(host, arguments);
            return is_meant.then(|| Candidate { declared, type_arguments: written.to_vec(), parameters });
        }
        let type_arguments = match self.is_generic(declared) {
            true => self.deduce(declared, written, arguments)?,
            false if written.is_empty() => Vec::new(),
            false => return None,
        };
        let parameters = self.shape(declared, &type_arguments).parameters.clone();
        Some(Candidate { declared, type_arguments, parameters })
    }

    /// A parameter that takes anything has the type of its argument.
    pub fn host_parameters(&mut self, host: HostId, arguments: &[Expr]) -> Vec<(TypeId, Passing)> {
        let interface = self.interface;
        let parameter = |(index, (ty, passing)): (usize, &(HostType, Passing))| {
            let own = arguments.get(index).map_or(TypeId::VAR, |argument| argument.ty.as_read());
            // What a function does to a host's object is no write to the value that shares it.
            let passing = if self.interface.is_object(ty) { Passing::ConstReference } else { *passing };
            (self.host_type(ty).unwrap_or(own), passing)
        };
        interface.functions[host].parameters.iter().enumerate().map(parameter).collect()
    }

    fn cost(&mut self, argument: &Expr, (ty, passing): (TypeId, Passing)) -> Option<u32> {
        match passing {
            Passing::Reference => self.can_bind(argument, ty).then_some(u32::from(argument.ty != ty)),
            _ => self.conversion_cost(argument, ty),
        }
    }

    /// Whether an overload of the library's is for a `uint64` or a class of its own, and its argument is none. This is
    /// told from its text, so `math::min(1, 2)` never brings `vec3` into a program, and a `var` is left to the others.
    pub fn needs_library_class(&self, id: DeclaredId, arguments: &[Expr]) -> bool {
        let declared = &self.names.functions[id];
        if let Some(marks) = declared.item().and_then(LanguageItem::admitted_classes) {
            return self.marked_class_among(arguments, marks).is_none();
        }
        let is_unmet = |(parameter, argument): (&ast::Parameter, &Expr)| {
            let Some(ast::Type { kind: TypeKind::Path(path), .. }) = &parameter.ty else { return false };
            let may_be_one = self.is_library_class(argument.ty) || matches!(self.out.types[argument.ty], Type::Enum(_));
            match self.names.library.built_in_type(&path.last_name().text) {
                Some(ty) => ty == TypeId::UINT64 && arguments.iter().all(|argument| argument.ty != ty),
                None => !may_be_one && self.names.library.writes_type(&path.last_name().text),
            }
        };
        declared.is_library() && declared.class.is_none() && declared.parameters().iter().zip(arguments).any(is_unmet)
    }

    /// Whether an overload is for a `var` that holds a number, and an argument cannot be one. Anything converts to a
    /// `var`, but `math::max("a", "b")` could only raise.
    fn needs_numbers(&self, id: DeclaredId, arguments: &[Expr]) -> bool {
        let may_be_number = |argument: &Expr| {
            let ty = &self.out.types[argument.ty.as_read()];
            matches!(ty, Type::Int | Type::Char | Type::Enum(_) | Type::Float | Type::Float32 | Type::Var)
        };
        self.names.functions[id].item() == Some(LanguageItem::AnyNumber) && !arguments.iter().all(may_be_number)
    }
}
