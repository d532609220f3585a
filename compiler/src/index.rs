//! What each name in a program's text means, for editors. An ordinary load makes none of this.
//!
//! It covers broken programs as far as they parse, and generics that nothing calls. A name in a generic can mean several
//! things, one for each type that the generic is used with.

use crate::id::{Table, ids};
use crate::source::Span;
use crate::types::{TypeId, Types};

ids! {
    DefinitionId "definition";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Namespace,
    Class,
    Enum,
    /// A built-in type, an alias or a type parameter.
    Type,
    Function,
    Method,
    Global,
    Local,
    Field,
    Constant,
    EnumMember,
}

/// Something that a name can mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    /// The name in its declaration. What the host or the language declares has no text.
    pub span: Option<Span>,
    /// Its declaration on one line, without any body: `float Shape::area(float scale) const`.
    pub signature: String,
    /// For a function, each parameter as it stands in the signature.
    pub parameters: Vec<String>,
}

/// One name in a script's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub span: Span,
    pub definition: DefinitionId,
    /// The type of the variable, the field or the constant that it names, where that is known.
    pub ty: Option<TypeId>,
}

/// One that has been made for a cursor has only the completions and the overloads, and any other has only the rest.
#[derive(Clone, Debug, Default)]
pub struct Index {
    pub types: Types,
    pub definitions: Table<DefinitionId, Definition>,
    /// In the order of their spans. The name in a declaration is among them.
    pub occurrences: Vec<Occurrence>,
    /// Each method that overrides another, with that other.
    pub overrides: Vec<(DefinitionId, DefinitionId)>,
    /// All that could be named in the place of the name at the cursor, the nearest scopes first.
    pub completions: Vec<Definition>,
    /// All that a call of the name at the cursor could mean.
    pub overloads: Vec<Definition>,
}

impl Index {
    /// The meanings of the name that a span lies in. An empty span may lie at either end of it.
    pub fn at(&self, place: Span) -> &[Occurrence] {
        let end =
            self.occurrences.partition_point(|found| (found.span.file, found.span.start) <= (place.file, place.start));
        let Some(last) = self.occurrences[..end].last().filter(|last| last.span.contains(place)) else { return &[] };
        &self.occurrences[self.occurrences[..end].partition_point(|found| found.span < last.span)..end]
    }

    /// A definition, and the methods that are joined to it by overriding.
    pub fn family(&self, definition: DefinitionId) -> Vec<DefinitionId> {
        let (mut family, mut next) = (vec![definition], 0);
        while let Some(&member) = family.get(next) {
            for &(own, base) in self.overrides.iter().filter(|(own, base)| *own == member || *base == member) {
                let other = if own == member { base } else { own };
                if !family.contains(&other) {
                    family.push(other);
                }
            }
            next += 1;
        }
        family
    }

    /// The names that mean a definition, or another of its family.
    pub fn references(&self, definition: DefinitionId) -> Vec<Span> {
        let family = self.family(definition);
        let found = self.occurrences.iter().filter(|found| family.contains(&found.definition));
        let mut spans: Vec<_> = found.map(|found| found.span).collect();
        spans.dedup();
        spans
    }
}
