//! Makes the [`Index`] from what has been recorded, once checking is over.

use hashbrown::{HashMap, HashSet};

use super::{Meaning, Offer, Place, Recorder};
use crate::check::Checker;
use crate::check::calls::builtins::METHOD_NAMES;
use crate::index::{Definition, DefinitionId, Index, Occurrence};
use crate::interface::INTERNAL_NAMESPACE;
use crate::resolve::{DeclaredId, Entry, Overloads, ScopeId, Symbol};
use crate::source::Span;
use crate::syntax::ast::{Access, FunctionKind};
use crate::types::{ClassId, TypeId};

/// What tells one definition from another.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Written(Span),
    Signature(String),
}

#[derive(Default)]
struct Builder {
    index: Index,
    known: HashMap<Identity, DefinitionId>,
}

impl Checker<'_> {
    pub fn finish_index(&mut self) -> Option<Index> {
        let Recorder { cursor, mut uses, mut choices, overrides, offer, enclosing } = self.recorder.take()?;
        let mut builder = Builder::default();
        if let Some((span, meaning)) = cursor.and_then(|cursor| uses.iter().find(|(span, _)| span.contains(cursor))) {
            builder.index.overloads = self.describe_calls(self.sources.text(*span), meaning);
        }
        if cursor.is_some() {
            builder.index.completions = offer.map(|offer| self.completions(offer, enclosing)).unwrap_or_default();
            return Some(builder.index);
        }
        choices.sort_unstable_by_key(|(callee, _)| (callee.file, callee.end));
        uses = uses.into_iter().flat_map(|(span, meaning)| self.as_chosen(span, meaning, &choices)).collect();
        // The declarations come first, since they say the most about each definition.
        for (span, meaning) in self.declarations().into_iter().chain(uses) {
            let definition = self.definition_id(&mut builder, self.sources.text(span), &meaning);
            let ty = self.type_of_meaning(&meaning).filter(|&ty| ty != TypeId::UNKNOWN);
            builder.index.occurrences.push(Occurrence { span, definition, ty });
        }
        builder.index.occurrences.sort_unstable();
        builder.index.occurrences.dedup();
        for (own, base) in overrides {
            let [own, base] = [own, base].map(|id| self.definition_id(&mut builder, "", &self.function_meaning(id)));
            builder.index.overrides.push((own, base));
        }

        Some(Index { types: self.out.types.clone(), ..builder.index })
    }

    fn definition_id(&mut self, builder: &mut Builder, name: &str, meaning: &Meaning) -> DefinitionId {
        let span = self.span_of_meaning(meaning);
        if let Some(&known) = span.and_then(|span| builder.known.get(&Identity::Written(span))) {
            return known;
        }
        let definition = self.describe_meaning(name, meaning);
        let identity = span.map_or_else(|| Identity::Signature(definition.signature.clone()), Identity::Written);
        *builder.known.entry(identity).or_insert_with(|| builder.index.definitions.push(definition))
    }

    pub(super) fn function_meaning(&self, function: DeclaredId) -> Meaning {
        Meaning::Declared(Entry {
            symbol: Symbol::Functions(Overloads::from_iter([function])),
            span: self.declared_span(function),
        })
    }

    /// The name of several overloads means those that its call has chosen, or if it has chosen none, the first.
    fn as_chosen(&self, span: Span, meaning: Meaning, choices: &[(Span, DeclaredId)]) -> Vec<(Span, Meaning)> {
        let Meaning::Declared(Entry { symbol: Symbol::Functions(set), .. }) = &meaning else {
            return vec![(span, meaning)];
        };
        // A callee ends with its name, or with type arguments after that.
        let later =
            &choices[choices.partition_point(|(callee, _)| (callee.file, callee.end) < (span.file, span.end))..];
        let own = later.iter().take_while(|(callee, _)| callee.contains(span) && callee.end == later[0].0.end);
        let mut chosen: Vec<_> = own.map(|&(_, id)| id).filter(|id| set.len() > 1 && set.contains(id)).collect();
        chosen.sort_unstable();
        chosen.dedup();
        if chosen.is_empty() {
            chosen.push(set[0]);
        }
        chosen.into_iter().map(|id| (span, self.function_meaning(id))).collect()
    }

    /// The name in each of the scripts' declarations, other than those of locals.
    fn declarations(&self) -> Vec<(Span, Meaning)> {
        let mut found = Vec::new();
        for scope in self.names.scopes.iter() {
            let entries = scope
                .symbols
                .values()
                .filter(|entry| !matches!(entry.symbol, Symbol::Functions(_) | Symbol::TopLevelReference));
            found.extend(entries.map(|entry| (entry.span, Meaning::Declared(entry.clone()))));
        }
        for &(name, parent) in &self.names.namespace_names {
            found.extend(self.namespace_entry(parent, &name.text).map(|entry| (name.span, Meaning::Declared(entry))));
        }
        for (id, declared) in self.names.functions.entries() {
            let Some(ast) = declared.ast() else { continue };
            let class = declared.class.and_then(|class| self.classes[class].template).map(|template| {
                Meaning::Declared(Entry {
                    symbol: Symbol::Class(template),
                    span: self.names.templates[template].ast.name.span,
                })
            });
            let span = ast.name.span;
            match (ast.kind, class) {
                (FunctionKind::Constructor, Some(class)) => found.push((span, class)),
                // The name after the `~`.
                (FunctionKind::Destructor, Some(class)) => {
                    found
                        .push((Span { start: span.end.saturating_sub(ast.name.text.len() as u32 - 1), ..span }, class));
                }
                _ => found.push((span, self.function_meaning(id))),
            }
        }
        found.retain(|(span, _)| !span.file.is_library());
        found
    }

    fn completions(&mut self, Offer { place, class }: Offer, enclosing: Vec<(String, Meaning)>) -> Vec<Definition> {
        let mut found = Vec::new();
        match place {
            Place::Around(locals, scope) => {
                found.extend(enclosing.into_iter().chain(locals).rev());
                for around in self.names.around(scope).collect::<Vec<_>>() {
                    for scope in [around].into_iter().chain(self.opened_namespaces(around)) {
                        found.extend(self.contents(scope));
                    }
                }
            }
            Place::Inside(scope) => found = self.contents(scope),
            Place::MemberOf(owner) => {
                let scopes = self.class_behind(owner).map(|class| self.classes[class].scope).into_iter();
                for scope in scopes.chain(self.method_namespace(owner)).collect::<Vec<_>>() {
                    found.extend(self.contents(scope));
                }
                let built_in = METHOD_NAMES.iter().filter(|name| self.builtin_method(owner, name).is_some());
                found.extend(built_in.map(|&name| (name.to_owned(), Meaning::BuiltInMethod(owner))));
            }
        }
        let mut seen = HashSet::new();
        let is_word = |name: &str| name.chars().all(|character| character == '_' || character.is_alphanumeric());
        found
            .retain(|(name, meaning)| is_word(name) && self.is_accessible(meaning, class) && seen.insert(name.clone()));
        found.iter().map(|(name, meaning)| self.describe_meaning(name, meaning)).collect()
    }

    /// All that a scope has, or inherits, in the order of the names.
    fn contents(&mut self, scope: ScopeId) -> Vec<(String, Meaning)> {
        let mut levels = vec![scope];
        let mut found = Vec::new();
        if let Some(class) = self.names.scopes[scope].class {
            self.complete(class);
            levels = self.out.types.lineage(class).map(|level| self.classes[level].scope).collect();
            for &accessor in &self.classes[self.out.types.root_of(class)].accessors {
                let getter = self.names.functions[accessor].ast().filter(|ast| ast.kind == FunctionKind::Getter);
                found.extend(getter.map(|ast| (ast.name.text.clone(), self.function_meaning(accessor))));
            }
        }
        for name in levels.iter().flat_map(|&level| self.names.names_in(level)).collect::<Vec<_>>() {
            found.extend(self.member_entry(scope, name).map(|entry| (name.to_owned(), Meaning::Declared(entry))));
        }
        for &name in self.names.scopes[scope].namespaces.keys().filter(|&&name| name != INTERNAL_NAMESPACE) {
            found.extend(self.namespace_entry(scope, name).map(|entry| (name.to_owned(), Meaning::Declared(entry))));
        }
        found.sort_by(|one, other| one.0.cmp(&other.0));
        found
    }

    fn is_accessible(&self, meaning: &Meaning, from: Option<ClassId>) -> bool {
        let Meaning::Declared(Entry { symbol, .. }) = meaning else { return true };
        let allows =
            |owner: Option<ClassId>, access: Access| owner.is_none_or(|owner| self.may_access(from, owner, access));
        match *symbol {
            Symbol::Field(owner, index) => allows(Some(owner), self.own_field(owner, index).access),
            Symbol::Variable(id) => {
                self.names.variables[id].member.is_none_or(|(owner, access)| allows(Some(owner), access))
            }
            Symbol::Functions(ref set) => set.iter().any(|&id| {
                let declared = &self.names.functions[id];
                declared.ast().is_none_or(|ast| allows(declared.class, ast.access))
            }),
            _ => true,
        }
    }
}
