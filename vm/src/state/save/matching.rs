//! Which type of a new program stands for which of a saved one's.
//!
//! Enums and classes are paired by their names, lambdas by their landmarks, and coroutines by their functions. Any other
//! type has a counterpart if its arguments do, and if the new program has a type of that structure.

use std::hash::Hash;
use std::mem::discriminant;

use abreast_compiler::types::{TypeId, Types};
use hashbrown::{HashMap, HashSet};

use super::description::{Description, Field, Frame, Lambda, Layout, Member, Ty, Type};
use super::landmark::align;

pub struct Matching<'d> {
    pub old: &'d Description,
    pub new: &'d Description,
    /// For each old type. That of a class is the class, whether or not its values are boxed.
    partners: Vec<Option<Ty>>,
    /// The new types that are known by their structure. Of several that are `void`, it has the first.
    structural: HashMap<Type, Ty>,
    /// For each old enum, the new value of each member that is left.
    members: HashMap<Ty, HashMap<i64, i64>>,
    /// The old lambdas whose partners may be others altogether.
    pub guessed: HashSet<Ty>,
}

/// Groups the old and the new types that have one key.
fn namesakes<'d, Key: Hash + Eq>(
    both: [&'d Description; 2],
    key: impl Fn(&'d Type) -> Option<Key>,
) -> impl Iterator<Item = [Vec<Ty>; 2]> {
    let mut groups: HashMap<Key, [Vec<Ty>; 2]> = HashMap::new();
    for (side, description) in both.into_iter().enumerate() {
        for (key, ty) in description.numbers().filter_map(|ty| Some((key(&description[ty])?, ty))) {
            groups.entry(key).or_default()[side].push(ty);
        }
    }
    groups.into_values()
}

fn as_lambda(ty: &Type) -> Option<&Lambda> {
    if let Type::Lambda(lambda) = ty { Some(lambda) } else { None }
}

pub fn as_frame(ty: &Type) -> Option<&Frame> {
    if let Type::Frame(frame) = ty { Some(frame) } else { None }
}

impl<'d> Matching<'d> {
    /// `types` are the new program's.
    pub fn new(old: &'d Description, new: &'d Description, types: &Types) -> Self {
        let structural = new.numbers().rev().filter_map(|ty| Some((new[ty].with_arguments(Some)?, ty)));
        let mut matching = Self {
            old,
            new,
            partners: vec![None; old.types.len()],
            structural: structural.collect(),
            members: HashMap::new(),
            guessed: HashSet::new(),
        };
        matching.pair_by_name();
        matching.pair_lambdas();
        // A type that turns out not to fit takes with it those that are made of it.
        let mut unfit = HashSet::new();
        loop {
            matching.pair_by_structure(&unfit);
            let known = unfit.len();
            unfit.extend(old.numbers().filter(|&ty| !matching.can_be_carried(ty, types)));
            if unfit.len() == known {
                break;
            }
        }
        matching.pair_frames();
        matching
    }

    /// The new type of an object behind a handle, or in a box.
    #[inline]
    pub fn partner(&self, ty: Ty) -> Option<Ty> {
        self.partners[ty.index()]
    }

    /// The new type of a variable.
    pub fn counterpart(&self, ty: Ty) -> Option<Ty> {
        let partner = self.partner(if let Type::Boxed(class) = self.old[ty] { class } else { ty })?;
        let is_class = matches!(self.new[partner], Type::Class(_));
        Some(is_class.then(|| self.structural.get(&Type::Boxed(partner)).copied()).flatten().unwrap_or(partner))
    }

    /// Each type of an old program that is running, in order, and its new type.
    pub fn counterparts(&self) -> impl Iterator<Item = (TypeId, Option<TypeId>)> {
        (0..self.old.types.len() as u32).map(|old| (TypeId(old), self.counterpart(Ty(old)).map(|new| TypeId(new.0))))
    }

    pub fn fits(&self, old: &Field, new: &Field) -> bool {
        self.counterpart(old.ty) == Some(new.ty)
    }

    /// The new value of an enum's member.
    pub fn member(&self, ty: Ty, value: i64) -> Option<i64> {
        self.members.get(&ty)?.get(&value).copied()
    }

    /// The positions of the new program's top-level statements that the old one did not have.
    pub fn new_statements(&self) -> Vec<usize> {
        let mut left: HashMap<u32, usize> = HashMap::new();
        self.old.statements.iter().for_each(|&statement| *left.entry(statement).or_default() += 1);
        let mut found = Vec::new();
        for (at, statement) in self.new.statements.iter().enumerate() {
            match left.get_mut(statement).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => found.push(at),
            }
        }
        found
    }

    fn pair_by_name(&mut self) {
        let name = |ty: &'d Type| match ty {
            Type::Enum(found) => Some((&found.name, discriminant(ty), None)),
            Type::PayloadEnum(found) => Some((&found.name, discriminant(ty), None)),
            Type::Class(class) => Some((&class.name, discriminant(ty), Some(class.origin))),
            _ => None,
        };
        for (old, new) in namesakes([self.old, self.new], name).flat_map(|[olds, news]| olds.into_iter().zip(news)) {
            self.partners[old.index()] = Some(new);
            if let (Type::Enum(before), Type::Enum(after)) = (&self.old[old], &self.new[new]) {
                let values: HashMap<_, _> = after.members.iter().map(|(name, value)| (name, *value)).collect();
                // Of two names for one value, the first that is left decides.
                let kept = before.members.iter().rev().filter_map(|(name, value)| Some((*value, *values.get(name)?)));
                self.members.insert(old, kept.collect());
            }
        }
    }

    fn pair_lambdas(&mut self) {
        let both = [self.old, self.new];
        for mut group in namesakes(both, |ty| as_lambda(ty).map(|lambda| &lambda.home)) {
            let [olds, news] = [0, 1].map(|side| {
                let lambda = |ty: &Ty| as_lambda(&both[side][*ty]);
                group[side].sort_by_key(|ty| lambda(ty).map(|lambda| lambda.rank));
                group[side].iter().filter_map(lambda).map(|lambda| lambda.landmark).collect::<Vec<_>>()
            });
            for ((old, landmark), new) in group[0].iter().zip(&olds).zip(align(&olds, &news)) {
                self.partners[old.index()] = new.map(|new| group[1][new]);
                if new.is_some_and(|new| !landmark.is_surely(news[new], &olds, &news)) {
                    self.guessed.insert(*old);
                }
            }
        }
        // A statement may have moved to another function, or its function may have a new name.
        let taken: HashSet<_> = self.partners.iter().flatten().copied().collect();
        for [olds, news] in namesakes(both, |ty| as_lambda(ty).map(|lambda| lambda.landmark.statement())) {
            if let (&[old], &[new]) = (&olds[..], &news[..])
                && !taken.contains(&new)
            {
                self.partners[old.index()].get_or_insert(new);
            }
        }
    }

    /// Each type comes after its arguments, so one pass is enough.
    fn pair_by_structure(&mut self, unfit: &HashSet<Ty>) {
        for ty in self.old.numbers() {
            let structure = match &self.old[ty] {
                _ if unfit.contains(&ty) => None,
                named if named.is_named() => continue,
                Type::Reference(_) => None,
                handle @ (Type::Shared(_) | Type::Weak(_)) => handle.with_arguments(|object| self.partner(object)),
                other => other.with_arguments(|argument| self.counterpart(argument)),
            };
            self.partners[ty.index()] = structure.and_then(|structure| self.structural.get(&structure).copied());
        }
    }

    /// A lambda needs all that it now captures, and the keys of a map must stay apart.
    fn can_be_carried(&self, ty: Ty, types: &Types) -> bool {
        match (&self.old[ty], self.partner(ty).map(|new| &self.new[new])) {
            (Type::Lambda(old), Some(Type::Lambda(new))) => {
                // A variable may hold the lambda itself, which a copy of it inside the lambda could not.
                let may_hold_itself = |field: &Field| {
                    let was_shared = old.layout.fields.iter().any(|own| own.name == field.name && own.is_shared);
                    let parts = || types.reachable(TypeId(field.ty.0), false).into_iter();
                    was_shared && !field.is_shared && parts().any(|part| Some(Ty(part.0)) == self.partner(ty))
                };
                self.has_all(&old.layout.fields, &new.layout.fields) && !new.layout.fields.iter().any(may_hold_itself)
            }
            (&Type::Map(key, _), Some(_)) => self.keeps_apart(key),
            _ => true,
        }
    }

    fn has_all(&self, old: &[Field], new: &[Field]) -> bool {
        new.iter().all(|wanted| old.iter().any(|own| own.name == wanted.name && self.fits(own, wanted)))
    }

    fn is_alike(&self, old: &Layout, new: &Layout) -> bool {
        old.fields.len() == new.fields.len() && self.has_all(&old.fields, &new.fields)
    }

    fn keeps_apart(&self, key: Ty) -> bool {
        let (mut pending, mut seen) = (vec![key], HashSet::<Ty>::from_iter([key]));
        while let Some(ty) = pending.pop() {
            let Some(partner) = self.counterpart(ty) else { return false };
            let parts = match (&self.old[ty], self.old[ty].layout().zip(self.new[partner].layout())) {
                (Type::Enum(found), _) => {
                    let before: HashSet<_> = found.members.iter().map(|member| member.1).collect();
                    let after: HashSet<_> = before.iter().filter_map(|&value| self.member(ty, value)).collect();
                    // An entry whose whole key is gone is dropped.
                    let kept = before.iter().filter(|&&value| ty != key || self.member(ty, value).is_some());
                    if kept.count() != after.len() {
                        return false;
                    }
                    Vec::new()
                }
                (old, _) if let Some((old, new)) = old.variants().zip(self.new[partner].variants()) => {
                    let stays = |own: &Member| {
                        new.members
                            .iter()
                            .any(|other| other.name == own.name && self.is_alike(&own.layout, &other.layout))
                    };
                    if !old.members.iter().all(stays) {
                        return false;
                    }
                    old.members.iter().flat_map(|member| &member.layout.fields).map(|field| field.ty).collect()
                }
                (_, Some((old, new))) if !self.is_alike(old, new) => return false,
                (_, Some((old, _))) => old.fields.iter().map(|field| field.ty).collect(),
                (&Type::Array(element), _) => vec![element],
                _ => Vec::new(),
            };
            pending.extend(parts.into_iter().filter(|&part| seen.insert(part)));
        }
        true
    }

    /// Of overloads, each goes with the one that has its parameters. If just one is left on each side, those are paired.
    fn pair_frames(&mut self) {
        let (old, new) = (self.old, self.new);
        for [olds, mut news] in namesakes([old, new], |ty| as_frame(ty).map(|frame| &frame.function)) {
            let mut left = Vec::new();
            for ty in olds {
                let is_alike = |other: &Ty| {
                    as_frame(&old[ty]).zip(as_frame(&new[*other])).is_some_and(|(before, after)| {
                        let [olds, news] = [before, after].map(|frame| &frame.stops[0].layout.fields);
                        self.counterpart(before.yields) == Some(after.yields)
                            && olds.len() == news.len()
                            && olds.iter().zip(news).all(|(old, new)| self.fits(old, new))
                    })
                };
                match news.iter().position(is_alike) {
                    Some(at) => self.partners[ty.index()] = Some(news.remove(at)),
                    None => left.push(ty),
                }
            }
            if let (&[ty], &[other]) = (&left[..], &news[..]) {
                self.partners[ty.index()] = Some(other);
            }
        }
    }
}
