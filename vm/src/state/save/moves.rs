//! How a saved instance becomes one of a new class: where each new field gets its value, and what is lost.

use abreast_compiler::ir::FuncId;
use abreast_compiler::ir::coroutine::First;
use abreast_compiler::types::{self, TypeId, Types};

use super::description::{Field, Ty, Type};
use super::matching::Matching;

/// One field or local of the new program.
pub struct Move<'d> {
    pub offset: u32,
    /// The type of the variable, which lies behind a handle if it is shared.
    pub ty: TypeId,
    pub is_shared: bool,
    pub from: Start<'d>,
}

#[derive(Clone, Copy)]
pub enum Start<'d> {
    Saved(&'d Field),
    First(First),
    /// It is blank until the function has given it its value.
    Initializer(FuncId),
}

pub struct Moves<'d> {
    pub moves: Vec<Move<'d>>,
    pub losses: Vec<String>,
    /// It is a struct of the host's whose hidden fields must be given their defaults first.
    pub needs_defaults: bool,
}

/// Why a value that is still declared does not keep its value.
pub fn retyped(matching: &Matching<'_>, what: &str, before: Ty, after: Ty) -> String {
    let (before, after) = (matching.old.name(before), matching.new.name(after));
    if before == after {
        format!("{what} starts afresh: its type {before} has changed too much")
    } else {
        format!("{what} starts afresh: it was {before} and is now {after}")
    }
}

/// Whether a blank value of a type lacks a host's object, which only a constructor can make.
fn needs_host_object(types: &Types, ty: TypeId) -> bool {
    match types[ty] {
        types::Type::Shared(object) => Some(object) == types.cell,
        _ if types.optional_value(ty).is_some() || types.members(ty).is_some() => false,
        types::Type::Object(class) | types::Type::Boxed(class) if types.cell.is_some() => {
            types.classes[class].fields.iter().any(|field| needs_host_object(types, field.ty))
        }
        _ => false,
    }
}

/// The initializer of a field, which a base has for its own.
fn initializer(types: &Types, object: TypeId, field: usize) -> Option<FuncId> {
    let mut levels = types.lineage(types.class_of(object)?);
    levels.find_map(|level| types.classes[level].fields.get(field)?.initializer)
}

impl<'d> Moves<'d> {
    /// `types` are the new program's.
    pub fn between(matching: &Matching<'d>, types: &Types, from: Ty, to: Ty) -> Self {
        let (old, new) = (&matching.old[from], &matching.new[to]);
        let [olds, news] = [old, new].map(|ty| ty.layout().map_or(&[][..], |layout| &layout.fields));
        let has_hidden = |ty: &Type| matches!(ty, Type::Class(class) if class.has_hidden);
        let name = matching.old.name(from);
        let mut plan = Self { moves: Vec::new(), losses: Vec::new(), needs_defaults: has_hidden(new) };
        if has_hidden(old) {
            plan.losses.push(format!("the fields of the host's {name} that scripts cannot see have their defaults"));
        }
        if let (Type::Lambda(old), Type::Lambda(new)) = (old, new)
            && matching.guessed.contains(&from)
        {
            plan.losses.push(format!("the lambda that was at {} now runs the one at {}", old.place, new.place));
        }
        if matching.partner(from) != Some(to) {
            plan.losses.push(format!("the class {name} is gone, so only its base's fields are kept"));
        }
        for (number, field) in news.iter().enumerate() {
            let (namesake, ty) = (olds.iter().find(|own| own.name == field.name), TypeId(field.ty.0));
            let from = match namesake.filter(|own| matching.fits(own, field)) {
                Some(own) => Start::Saved(own),
                None => initializer(types, TypeId(to.0), number).map_or(Start::First(First::Blank), Start::Initializer),
            };
            if let Some(own) = namesake.filter(|_| !matches!(from, Start::Saved(_))) {
                plan.losses.push(retyped(matching, &format!("field '{name}::{}'", own.name), own.ty, field.ty));
            }
            if matches!(from, Start::First(_)) && needs_host_object(types, ty) {
                plan.losses.push(format!("a {name} is unusable where it has gained a host's object"));
            }
            // The host has given such a field its default.
            if !(plan.needs_defaults && matches!(from, Start::First(_))) {
                plan.moves.push(Move { offset: field.offset, ty, is_shared: field.is_shared, from });
            }
        }
        let is_in = |fields: &[Field], field: &Field| fields.iter().any(|other| other.name == field.name);
        for gone in olds.iter().filter(|own| !is_in(news, own)) {
            let heirs: Vec<_> = news.iter().filter(|field| matching.fits(gone, field) && !is_in(olds, field)).collect();
            plan.losses.push(match (old, &heirs[..]) {
                (Type::Lambda(lambda), _) => {
                    format!("the lambda that was at {} no longer captures '{}'", lambda.place, gone.name)
                }
                (_, [heir]) => {
                    format!(
                        "field '{name}::{}' is gone, and the new field '{}' does not get its value",
                        gone.name, heir.name
                    )
                }
                _ => format!("field '{name}::{}' is gone", gone.name),
            });
        }
        plan
    }
}

/// For each saved type, whether a copy of its bytes is a whole value of its partner. `keeps_hidden` says whether the
/// hidden fields of a host's struct are in the bytes, and suit the new struct.
pub fn verbatim_types(matching: &Matching<'_>, keeps_hidden: &dyn Fn(Ty, Ty) -> bool) -> Vec<bool> {
    let mut finder = Verbatim { matching, keeps_hidden, known: vec![None; matching.old.types.len()] };
    matching.old.numbers().map(|ty| finder.holds(ty)).collect()
}

struct Verbatim<'v> {
    matching: &'v Matching<'v>,
    keeps_hidden: &'v dyn Fn(Ty, Ty) -> bool,
    known: Vec<Option<bool>>,
}

impl Verbatim<'_> {
    fn holds(&mut self, ty: Ty) -> bool {
        let holds =
            self.known[ty.index()].unwrap_or_else(|| self.matching.partner(ty).is_some_and(|new| self.find(ty, new)));
        *self.known[ty.index()].insert(holds)
    }

    fn find(&mut self, ty: Ty, partner: Ty) -> bool {
        use Type::*;
        let matching = self.matching;
        let (old, new) = match (&matching.old[ty], &matching.new[partner]) {
            (Null | Bool | Char | Float | Float32 | Random, _) => return true,
            (Int | Int8 | Int16 | Int32 | Uint8 | Uint16 | Uint32 | Uint64, _) => return true,
            (Enum(found), _) => {
                let is_kept = |member: &(_, i64)| matching.member(ty, member.1) == Some(member.1);
                return !found.members.is_empty() && found.members.iter().all(is_kept);
            }
            (Class(old), Class(new)) if (old.has_hidden || new.has_hidden) && !(self.keeps_hidden)(ty, partner) => {
                return false;
            }
            // Its moves report it.
            (Lambda(_), _) if matching.guessed.contains(&ty) => return false,
            (old, new) if let Some(both) = old.layout().zip(new.layout()) => both,
            _ => return false,
        };
        let mut stays = |(old, new): (&Field, &Field)| {
            (&old.name, old.offset, old.is_shared, new.is_shared) == (&new.name, new.offset, false, false)
                && matching.partner(old.ty) == Some(new.ty)
                && self.holds(old.ty)
        };
        (old.size, old.fields.len()) == (new.size, new.fields.len())
            && old.fields.iter().zip(&new.fields).all(&mut stays)
    }
}
