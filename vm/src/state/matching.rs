//! Which global, type, field and enum member of a new program stands for which of an old one's.

use std::collections::BTreeSet;

use abreast_compiler::id::Table;
use abreast_compiler::ir::{Global, GlobalId, fingerprint};
use abreast_compiler::types::{ClassId, ClassKind, EnumId, Member, Signature, Structure, Type, TypeId, Types};
use hashbrown::{HashMap, HashSet};

use super::Loss;
use crate::execute::Executable;

pub struct Matching {
    pub is_same_program: bool,
    /// For each old global, the new one of its name and type, and whether that takes its value.
    pub globals: Table<GlobalId, Option<(GlobalId, bool)>>,
    pub classes: Table<ClassId, Option<ClassMatch>>,
    enums: Table<EnumId, Option<EnumId>>,
    /// For each old type, whether a copy of its bytes is a whole value of the new one.
    pub is_verbatim: Table<TypeId, bool>,
    pub losses: BTreeSet<Loss>,
}

#[derive(Clone)]
pub struct ClassMatch {
    pub new: ClassId,
    /// For each new field, the old one whose value it takes.
    pub sources: Vec<Option<usize>>,
}

/// What identifies a class across programs. A lambda is known by its function and its text, and a coroutine's frame by
/// a fingerprint of its code.
type Key<'p> = (ClassKind, &'p str, bool, &'p str, u64);

fn keys(executable: &Executable) -> impl Iterator<Item = (ClassId, Key<'_>)> {
    let program = &executable.program;
    program.module.types.classes.entries().map(move |(id, class)| {
        let resumer = executable.resumers.get(&id).map(|&function| &program.module.functions[function]);
        let name = resumer.map(|function| &function.name).or(class.home.as_ref()).unwrap_or(&class.name);
        let text = if class.home.is_some() { program.sources.text(class.span) } else { "" };
        let code = resumer.map_or(0, |function| fingerprint(function, &program.module, &program.interface));
        let is_library = class.kind == ClassKind::Script && program.sources.is_library(class.span);
        (id, (class.kind, name.as_str(), is_library, text, code))
    })
}

/// What tells a lambda from others of its key: its constants, its captures' types, and whether it is ever a function value.
type Detail<'p> = (&'p str, Vec<String>, bool);

/// The classes of each key, in order.
fn namesakes(executable: &Executable) -> HashMap<Key<'_>, Vec<(ClassId, Option<Detail<'_>>)>> {
    let (module, mut namesakes) = (&executable.program.module, HashMap::<_, Vec<_>>::new());
    let targets = module.dispatches.iter().flat_map(|table| &table.targets);
    let in_tables: HashSet<_> = targets.map(|target| target.0).collect();
    for (id, key) in keys(executable) {
        let class = &module.types.classes[id];
        let captures = class.fields.iter().map(|field| module.types.name(field.ty));
        let detail = || (class.constants.as_str(), captures.collect(), in_tables.contains(&class.object));
        namesakes.entry(key).or_default().push((id, class.home.is_some().then(detail)));
    }
    namesakes
}

/// Namesakes that have been edited where they stand match by their places. If some have come, gone or moved, they match in
/// order among those that are alike in every detail.
fn match_classes(old: &Executable, new: &Executable) -> Table<ClassId, Option<ClassMatch>> {
    let (mut matches, all_new) = (Table::filled(old.program.module.types.classes.len(), None), namesakes(new));
    for (key, before) in namesakes(old) {
        let Some(after) = all_new.get(&key) else { continue };
        let mut details = [&before, after].map(|all| all.iter().map(|one| &one.1).collect::<Vec<_>>());
        details.iter_mut().for_each(|details| details.sort());
        let is_edited = before.len() == after.len() && details[0] != details[1];
        let mut by_detail = HashMap::<_, Vec<_>>::new();
        after.iter().rev().for_each(|(id, detail)| by_detail.entry(detail).or_default().push(*id));
        for (at, (id, detail)) in before.iter().enumerate() {
            let found = match by_detail.get_mut(detail) {
                _ if is_edited => Some(after[at].0),
                Some(alike) if alike.len() > 1 => alike.pop(),
                alike => alike.map(|alike| alike[0]),
            };
            matches[*id] = found.map(|new| ClassMatch { new, sources: Vec::new() });
        }
    }
    matches
}

impl Matching {
    pub fn same(executable: &Executable) -> Self {
        let (module, types) = (&executable.program.module, &executable.program.module.types);
        let class = |(new, class): (ClassId, &abreast_compiler::types::Class)| {
            Some(ClassMatch { new, sources: (0..class.fields.len()).map(Some).collect() })
        };
        Self {
            is_same_program: true,
            globals: module.globals.ids().map(|global| Some((global, true))).collect(),
            classes: types.classes.entries().map(class).collect(),
            enums: types.enums.ids().map(Some).collect(),
            is_verbatim: types.ids().map(|ty| is_plain(types, ty)).collect(),
            losses: BTreeSet::new(),
        }
    }

    pub fn new(old: &Executable, new: &Executable, keeps: &dyn Fn(&Global) -> bool) -> Self {
        let (before, after) = (&old.program.module, &new.program.module);
        let enums = after.types.enums.entries().map(|(id, found)| (&found.name, id)).collect::<HashMap<_, _>>();
        let mut matching = Self {
            is_same_program: false,
            globals: Table::default(),
            classes: match_classes(old, new),
            enums: before.types.enums.iter().map(|found| enums.get(&found.name).copied()).collect(),
            is_verbatim: Table::default(),
            losses: BTreeSet::new(),
        };
        matching.part_host_structs(old, new);
        matching.match_fields(&before.types, &after.types);
        matching.is_verbatim =
            before.types.ids().map(|ty| matching.keeps_bytes(&before.types, &after.types, ty)).collect();
        let named = after.globals.entries().map(|(id, global)| (&global.name, id)).collect::<HashMap<_, _>>();
        for global in before.globals.iter() {
            let found = named.get(&global.name).map(|&id| (id, &after.globals[id]));
            let fitting = found.filter(|(_, new)| matching.fits(&before.types, &after.types, global.ty, new.ty));
            if let Some((_, new)) = found.filter(|(_, new)| fitting.is_none() && keeps(new)) {
                matching.losses.insert(retyped(
                    "global",
                    &global.name,
                    before.types.name(global.ty),
                    after.types.name(new.ty),
                ));
            }
            matching.globals.push(fitting.map(|(id, new)| (id, keeps(new))));
        }
        matching
    }

    /// The bytes of a host's struct are only sure to be valid for the Rust type that they came from.
    fn part_host_structs(&mut self, old: &Executable, new: &Executable) {
        let rust_type = |executable: &Executable, id: ClassId| {
            let class = &executable.program.module.types.classes[id];
            class.fixed.and(class.host).map(|number| executable.host_classes[number].rust.id)
        };
        for id in old.program.module.types.classes.ids() {
            self.classes[id].take_if(|found| {
                let wanted = rust_type(new, found.new);
                wanted.is_some() && wanted != rust_type(old, id)
            });
        }
    }

    /// A class of the compiler's or the host's matches only if all its fields do, which may unmatch others in turn.
    fn match_fields(&mut self, old: &Types, new: &Types) {
        let mut has_unmatched = true;
        while std::mem::take(&mut has_unmatched) {
            for (id, before) in old.classes.entries() {
                let Some(ClassMatch { new: other, .. }) = self.classes[id] else { continue };
                let after = &new.classes[other];
                let source = |field: &abreast_compiler::types::Field| {
                    before.fields.iter().position(|own| own.name == field.name && self.fits(old, new, own.ty, field.ty))
                };
                let sources: Vec<_> = after.fields.iter().map(source).collect();
                let is_rigid = before.kind != ClassKind::Script || before.fixed.is_some() || after.fixed.is_some();
                let is_whole = sources.len() == before.fields.len()
                    && !sources.contains(&None)
                    && before.opaque_size == after.opaque_size;
                let is_fixed_alike = before.fixed.is_none() || old.size(before.object) == new.size(after.object);
                let is_kept = match (&before.structure, &after.structure) {
                    (&Structure::Optional(one), &Structure::Optional(other)) => self.fits(old, new, one, other),
                    (Structure::Enum(_), Structure::Enum(_)) => true,
                    (Structure::Tuple, Structure::Tuple) => is_whole,
                    (one, other) => one == other && (!is_rigid || (is_whole && is_fixed_alike)),
                };
                self.classes[id] = is_kept.then_some(ClassMatch { new: other, sources });
                has_unmatched |= self.classes[id].is_none();
            }
        }
    }

    /// Whether a value of an old type can become one of a new type.
    pub fn fits(&self, old: &Types, new: &Types, before: TypeId, after: TypeId) -> bool {
        use Type::*;
        let fits = |before, after| self.fits(old, new, before, after);
        match (&old[before], &new[after]) {
            (&(Object(one) | Boxed(one)), &(Object(other) | Boxed(other))) => {
                self.classes[one].as_ref().is_some_and(|found| found.new == other)
            }
            (&Enum(one), &Enum(other)) => self.enums[one] == Some(other),
            (&Array(one), &Array(other))
            | (&Shared(one), &Shared(other))
            | (&Weak(one), &Weak(other))
            | (&Coroutine(one), &Coroutine(other)) => fits(one, other),
            (&Map(key, value), &Map(new_key, new_value)) => {
                fits(key, new_key) && fits(value, new_value) && self.keeps_keys_apart(old, new, key)
            }
            (Function(Signature { parameters, result }), Function(other)) => {
                let mut pairs = parameters.iter().zip(&other.parameters);
                parameters.len() == other.parameters.len()
                    && fits(*result, other.result)
                    && pairs.all(|(one, other)| one.1 == other.1 && fits(one.0, other.0))
            }
            _ => before <= TypeId::STRING && before == after,
        }
    }

    fn keeps_keys_apart(&self, old: &Types, new: &Types, key: TypeId) -> bool {
        old.reachable(key, false).into_iter().all(|ty| match old[ty] {
            Type::Enum(id) => {
                let before: BTreeSet<_> = old.enums[id].members.iter().map(|member| member.1).collect();
                let after: BTreeSet<_> = before.iter().filter_map(|&value| self.member(old, new, id, value)).collect();
                // An entry whose whole key is gone is dropped.
                let kept = before.iter().filter(|&&value| ty != key || self.member(old, new, id, value).is_some());
                kept.count() == after.len()
            }
            Type::Object(class) if let Some(before) = old.members(ty) => {
                self.classes[class].as_ref().is_some_and(|found| {
                    let after = new.members(new.classes[found.new].object).unwrap_or_default();
                    before.iter().all(|one| after.iter().any(|other| self.is_same_member(old, new, one, other)))
                })
            }
            Type::Object(class) => self.classes[class].as_ref().is_some_and(|found| {
                let (before, after) = (&old.classes[class].fields, &new.classes[found.new].fields);
                before.len() == after.len()
                    && before.iter().all(|one| {
                        after.iter().any(|other| one.name == other.name && self.fits(old, new, one.ty, other.ty))
                    })
            }),
            _ => true,
        })
    }

    fn is_same_member(&self, old: &Types, new: &Types, before: &Member, after: &Member) -> bool {
        let mut pairs = before.payload.iter().zip(&after.payload);
        before.name == after.name
            && before.payload.len() == after.payload.len()
            && pairs.all(|(one, other)| one.name == other.name && self.fits(old, new, one.ty, other.ty))
    }

    /// The new type for what a `var` or the host holds. An instance's is that of a variable of its class.
    pub fn counterpart(&self, old: &Types, new: &Types, ty: TypeId) -> Option<TypeId> {
        match old.class_of(ty) {
            _ if self.is_same_program || ty <= TypeId::STRING => Some(ty),
            Some(class) => Some(new.classes[self.classes[class].as_ref()?.new].value),
            None => new.ids().find(|&other| self.fits(old, new, ty, other)),
        }
    }

    /// The new value of an enum's member.
    pub fn member(&self, old: &Types, new: &Types, id: EnumId, value: i64) -> Option<i64> {
        let name = &old.enums[id].members.iter().find(|member| member.1 == value)?.0;
        Some(new.enums[self.enums[id]?].members.iter().find(|member| member.0 == *name)?.1)
    }

    fn keeps_bytes(&self, old: &Types, new: &Types, ty: TypeId) -> bool {
        let is_kept = |ty: TypeId| match old[ty] {
            Type::Enum(id) => {
                old.enums[id].members.iter().all(|member| self.member(old, new, id, member.1) == Some(member.1))
            }
            Type::Object(class) => self.classes[class].as_ref().is_some_and(|found| {
                let (before, after) = (&old.classes[class], &new.classes[found.new]);
                let stays = |(field, source): (&abreast_compiler::types::Field, &Option<usize>)| {
                    source.is_some_and(|source| before.fields[source].offset == field.offset)
                };
                let (members, new_members) =
                    (old.members(ty).unwrap_or_default(), new.members(after.object).unwrap_or_default());
                let fields = |member: &Member| member.payload.iter().map(|part| part.field).collect::<Vec<_>>();
                let is_in_place =
                    |(one, other)| self.is_same_member(old, new, one, other) && fields(one) == fields(other);
                members.len() <= new_members.len()
                    && members.iter().zip(new_members).all(is_in_place)
                    && old.size(ty) == new.size(after.object)
                    && (before.value == before.object) == (after.value == after.object)
                    && after.fields.iter().zip(&found.sources).all(stays)
            }),
            _ => true,
        };
        is_plain(old, ty) && is_kept(ty) && old.reachable(ty, false).into_iter().all(is_kept)
    }
}

fn is_plain(types: &Types, ty: TypeId) -> bool {
    !types.traits(ty).is_counted && !types.traits(ty).has_links
}

pub fn retyped(what: &str, name: &str, before: String, after: String) -> Loss {
    let change = if before == after {
        format!("its type {before} has changed too much")
    } else {
        format!("it was {before} and is now {after}")
    };
    Loss(format!("{what} '{name}' starts afresh: {change}"))
}
