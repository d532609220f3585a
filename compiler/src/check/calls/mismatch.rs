//! What to say about a call that no function fits, or that several do.

use super::overloads::Candidate;
use crate::check::{Checker, counted};
use crate::diagnostic::{Code, Diagnostic};
use crate::resolve::{DeclaredId, Source};
use crate::source::Span;
use crate::syntax::ast::{Parameter, TypeKind};
use crate::syntax::spelling::listed;
use crate::typed::{Expr, ExprKind};
use crate::types::TypeId;

impl Checker<'_> {
    /// `var` is the argument on which the choice would depend, if there is one.
    pub fn report_ambiguity(&mut self, both: [DeclaredId; 2], var: Option<Span>, span: Span) {
        let name = self.declared_name(both[0]);
        let error = match var {
            Some(var) => Code::AmbiguousCall
                .error(var, format!("which '{name}' is meant depends on what this var holds"))
                .hint("say which type it is with cast<T>(x)"),
            None => Code::AmbiguousCall
                .error(span, format!("the call of '{name}' fits two overloads equally well"))
                .hint("convert an argument so that one fits exactly"),
        };
        self.report_with_overloads(error, &both);
    }

    /// What can be said of a call whatever the types of its arguments.
    pub fn check_argument_count(&mut self, set: &[DeclaredId], count: usize, span: Span) {
        if !set.iter().any(|&id| self.argument_counts(id).contains(&count)) {
            let given = counted(count.saturating_sub(self.hidden_parameters(set[0])), "argument");
            let error = Code::ArgumentCount.error(span, format!("no '{}' takes {given}", self.declared_name(set[0])));
            self.report_with_overloads(error, set);
        }
    }

    /// Reports a call that no function fits, or gives the only one that takes as many arguments as it has.
    pub fn explain_mismatch(
        &mut self,
        set: &[DeclaredId],
        written: &[TypeId],
        arguments: &[Expr],
        span: Span,
    ) -> Option<Candidate> {
        let mut meant: Vec<_> = set.iter().copied().filter(|&id| !self.needs_library_class(id, arguments)).collect();
        if meant.is_empty() {
            meant = set.to_vec();
        }
        let mut with_count = Vec::new();
        for &id in &meant {
            // Two are enough to know that no single one is meant.
            if with_count.len() < 2 && self.argument_counts(id).contains(&arguments.len()) {
                with_count.extend(self.candidate(id, written, arguments));
            }
        }
        if with_count.len() == 1 {
            return with_count.pop();
        }
        let (name, counts) = (self.declared_name(meant[0]), self.argument_counts(meant[0]));
        let hidden = self.hidden_parameters(meant[0]).min(arguments.len());
        let error = if meant.len() == 1 && !counts.contains(&arguments.len()) {
            let [least, most] = [counts.start(), counts.end()].map(|count| count.saturating_sub(hidden));
            let least = if least < most { format!("{least} to ") } else { String::new() };
            let message =
                format!("'{name}' takes {least}{}, not {}", counted(most, "argument"), arguments.len() - hidden);
            Code::ArgumentCount.error(span, message)
        } else {
            let types = listed(arguments[hidden..].iter().map(|argument| self.describe(argument)));
            let spelled = self.spelled_type_arguments(written);
            Code::NoMatchingOverload.error(span, format!("no '{name}{spelled}' takes ({types})"))
        };
        self.report_with_overloads(error, &meant);
        None
    }

    /// A library method's first parameter is its object, which the script does not see as an argument.
    pub fn hidden_parameters(&self, id: DeclaredId) -> usize {
        let declared = &self.names.functions[id];
        let is_method = match (declared.source, declared.parameters().first()) {
            (Source::Host(host), _) => self.interface.is_method(&self.interface.functions[host]),
            (_, Some(Parameter { ty: Some(ty), .. })) if declared.is_library() && declared.class.is_none() => {
                let namespace = self.names.scopes[declared.scope].prefix.trim_end_matches(':');
                matches!(&ty.kind, TypeKind::Path(path) if path.last_name().text == namespace)
            }
            _ => false,
        };
        usize::from(is_method)
    }

    /// The parameters that a script sees, as their declaration spells them.
    pub fn spelled_parameters(&mut self, id: DeclaredId) -> Vec<String> {
        let (declared, hidden) = (self.names.functions[id], self.hidden_parameters(id));
        if let Source::Host(host) = declared.source {
            let types = self.host_parameters(host, &[]).into_iter().skip(hidden);
            return types.map(|(ty, _)| self.type_name(ty)).collect();
        }
        let spell = |parameter: &Parameter| match self.sources.text(parameter.span) {
            // The host's classes have no text, and their parameters have no names to speak of.
            "" => parameter.ty.as_ref().map(ToString::to_string).unwrap_or_default(),
            text => text.to_owned(),
        };
        declared.parameters().iter().skip(hidden).map(spell).collect()
    }

    fn spelled_type_arguments(&self, types: &[TypeId]) -> String {
        if types.is_empty() {
            String::new()
        } else {
            format!("<{}>", listed(types.iter().map(|&ty| self.type_name(ty))))
        }
    }

    /// The type that a call must spell to mean this overload of a host function.
    pub fn fixed_type_argument(&mut self, id: DeclaredId) -> Option<TypeId> {
        let Source::Host(host) = self.names.functions[id].source else { return None };
        self.host_type(self.interface.functions[host].type_argument.as_ref()?)
    }

    /// The script's own functions become notes, and the library's are listed in the hint.
    fn report_with_overloads(&mut self, mut error: Diagnostic, set: &[DeclaredId]) {
        const MOST_SHOWN: usize = 6;
        let mut library = Vec::new();
        for &id in set.iter().take(MOST_SHOWN) {
            if self.names.functions[id].is_library() {
                let fixed = self.fixed_type_argument(id);
                library.push(format!(
                    "{}({})",
                    self.spelled_type_arguments(fixed.as_slice()),
                    listed(self.spelled_parameters(id))
                ));
            } else {
                error = error.note(self.declared_span(id), "declared here");
            }
        }
        if !library.is_empty() && error.hint.is_none() {
            error = error.hint(format!("it takes {}", library.join(" or ")));
        }
        self.report(error);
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
