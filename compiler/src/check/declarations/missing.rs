//! What to say about a name that nothing declares.

use crate::check::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::interface::INTERNAL_NAMESPACE;
use crate::resolve::{ScopeId, nearest_name};
use crate::syntax::ast::Name;

impl Checker<'_> {
    /// `what` is the sort of thing that was needed.
    pub fn report_missing(&mut self, scope: ScopeId, name: &Name, what: &str) {
        let error = Code::UnknownName.error(name.span, format!("unknown {what} '{name}'"));
        let is_namespace = what == "name" && self.find_qualifier(scope, name, "").is_some();
        let error = match (self.namespace_with(scope, &name.text), name.text.as_str()) {
            _ if is_namespace => error.hint(format!("it is a namespace: write {name}:: before one of its members")),
            (Some("array" | "string" | "map" | "char"), _) => error.hint(format!("call it as a method: x.{name}()")),
            (Some("io"), "exit") => error.hint("write io::exit(0)"),
            (Some(home), _) => error.hint(format!("write {home}::{name}")),
            (_, "io" | "time") => error.hint("the host has not granted files and clocks: see Engine::grant_io"),
            (_, "self") => error.hint("a method's own object is this, and its fields need no prefix"),
            (_, "len") => error.hint("write x.size()"),
            (_, "double") => error.hint("write float, which has 64 bits"),
            (_, "long" | "unsigned" | "size_t" | "int64") => error.hint("write int, which has 64 bits"),
            (_, "uint64_t" | "u64") => error.hint("write uint64"),
            (_, "pair") => error.hint("write tuple<A, B>, and make one with (a, b)"),
            (_, "None" | "nullopt") => error.hint("write null"),
            (_, "Option") => error.hint("write optional<T>"),
            (_, "vector" | "list") => error.hint("write array<T>"),
            (_, "nullptr" | "NULL" | "nil") => error.hint("write null"),
            (_, "std") => error.hint("the library's names need no prefix: string, array<T>, map<K, V>, print"),
            _ if what == "name"
                && let Some(owner) = self.enum_with(&name.text) =>
            {
                error.hint(format!("write {owner}::{name}"))
            }
            (_, "T") if what == "type" => error.hint("declare it after the name, as in 'T larger<T>(T a, T b)'"),
            _ => {
                let declared = self.names.around(scope).flat_map(|scope| self.names.names_in(scope));
                self.suggest(error, &name.text, self.frame.names().chain(declared.map(|name| name as &str)))
            }
        };
        self.report(error);
    }

    /// An enum that has a member of this name.
    fn enum_with(&self, member: &str) -> Option<&str> {
        let mut enums = self.out.types.enums.iter().filter(|_| self.wants_hints());
        enums.find(|it| it.members.iter().any(|(name, _)| name == member)).map(|it| it.name.as_str())
    }

    /// The nearest namespace in sight that declares a name.
    fn namespace_with(&self, scope: ScopeId, name: &str) -> Option<&str> {
        self.names.around(scope).filter(|_| self.wants_hints()).find_map(|around| {
            let homes = self.names.scopes[around].namespaces.iter().filter(|(_, inner)| self.names.has(inner.0, name));
            homes.map(|(&home, _)| home).filter(|&home| home != INTERNAL_NAMESPACE).min()
        })
    }

    /// Adds a hint that names the nearest of the known names, if one is near.
    pub fn suggest<'n>(&self, error: Diagnostic, name: &str, known: impl Iterator<Item = &'n str>) -> Diagnostic {
        match self.wants_hints().then(|| nearest_name(name, known)).flatten() {
            Some(nearest) => error.hint(format!("did you mean '{nearest}'?")),
            None => error,
        }
    }

    /// This bounds the work in a file that has very many names and as many mistakes.
    fn wants_hints(&self) -> bool {
        const MOST_HINTS: usize = 100;
        self.findings.diagnostics.len() <= MOST_HINTS
    }
}
