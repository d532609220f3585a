//! Makes sure that a body holds a state that some run of its program could have had, as far as memory safety and
//! termination rest on that:
//!
//! - Each bool, enum, tag and generator has a value of its type, and each `var` holds something that a `var` can.
//! - Each link leads to a record of the right kind and type, and each record plays one role only.
//! - No container lies inside itself, except through a handle.

use hashbrown::{HashMap, HashSet};

use super::body::{Body, Kind, Record, Saved};
use super::description::{Description, Field, Ty, Type};
use super::{Damage, require};

/// What a record is to the places that lead to it. The optimizer takes it that no record has two roles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Unused,
    Container,
    Object,
    /// A variable that lambdas share.
    Variable,
    Host,
}

struct Checker<'c> {
    body: &'c Body<'c>,
    types: &'c Description,
    /// For each type, whether any bytes are a value of it, once that is known.
    is_free: Vec<Option<bool>>,
    members: HashMap<Ty, HashSet<i64>>,
    /// These two have an item for each link, 0 included.
    roles: Vec<Role>,
    holders: Vec<u64>,
    /// The containers that the container being checked has links to.
    inner: Option<Links>,
}

/// What to do with a link from one container to another.
enum Links {
    Count,
    /// Lists those that have lost their last holder.
    Release(Vec<u64>),
}

/// Gives the role of each link.
pub fn check(body: &Body<'_>, types: &Description) -> Result<Vec<Role>, Damage> {
    let links = body.record_count() as usize + 1;
    let mut checker = Checker {
        body,
        types,
        is_free: vec![None; types.types.len()],
        members: HashMap::new(),
        roles: vec![Role::Unused; links],
        holders: vec![0; links],
        inner: None,
    };
    for &root in body.globals.iter().chain(body.held.iter().map(|held| &held.1)) {
        checker.value(root)?;
    }
    for record in (1..=body.record_count()).map(|link| body.record(link)) {
        checker.inner = (record.kind == Kind::Container).then_some(Links::Count);
        checker.contents(record)?;
    }
    checker.check_no_cycle()?;
    checker.check_tracked()?;
    Ok(checker.roles)
}

impl Checker<'_> {
    fn is_free(&mut self, ty: Ty) -> bool {
        use Type::*;
        if let Some(known) = self.is_free[ty.index()] {
            return known;
        }
        let is_free = match &self.types[ty] {
            Void | Null | Reference(_) | Frame(_) | Char | Float | Float32 => true,
            Int | Int8 | Int16 | Int32 | Uint8 | Uint16 | Uint32 | Uint64 => true,
            other => other
                .layout()
                .is_some_and(|layout| layout.fields.iter().all(|field| !field.is_shared && self.is_free(field.ty))),
        };
        *self.is_free[ty.index()].insert(is_free)
    }

    fn contents(&mut self, record: Record) -> Result<(), Damage> {
        let (body, types) = (self.body, self.types);
        match (record.kind, &types[record.contents.ty]) {
            (Kind::Host, _) | (Kind::Container, Type::String) => Ok(()),
            (Kind::Container, &Type::Array(ty)) => {
                let (count, size) = (if self.is_free(ty) { 0 } else { record.count as usize }, types.size(ty) as usize);
                (0..count).try_for_each(|index| self.value(Saved { at: record.contents.at + index * size, ty }))
            }
            (Kind::Container, &Type::Map(key, value)) => {
                body.entries(record, key, value).try_for_each(|(key, value)| self.value(key).and(self.value(value)))
            }
            (_, Type::Frame(frame)) => {
                let (value, locals) = body.frame_parts(record, frame.yields);
                value.map_or(Ok(()), |value| self.value(value))?;
                let stop = usize::try_from(record.count).ok().and_then(|stop| frame.stops.get(stop));
                stop.map_or(Ok(()), |stop| self.fields(locals, &stop.layout.fields))
            }
            _ => self.value(record.contents),
        }
    }

    fn fields(&mut self, start: Saved, fields: &[Field]) -> Result<(), Damage> {
        for field in fields {
            let saved = start.field(field);
            if field.is_shared {
                require(self.body.word(saved.at) != 0, "a captured variable is missing")?;
                self.link(saved, Role::Variable, |ty, _| ty == field.ty)?;
            } else if field.is_apart {
                self.link(saved, Role::Container, |_, found| *found == Type::Array(field.ty))?;
                let link = self.body.word(saved.at);
                require(link == 0 || self.body.record(link).count == 1, "a payload is not one value")?;
            } else if !self.is_free(field.ty) {
                self.value(saved)?;
            }
        }
        Ok(())
    }

    fn value(&mut self, saved: Saved) -> Result<(), Damage> {
        let (body, types) = (self.body, self.types);
        match &types[saved.ty] {
            Type::Bool => require(body.bytes[saved.at] <= 1, "a bool is neither true nor false"),
            // A generator with an even step could give 0 for ever, and a draw would then never end.
            Type::Random => require(body.word(saved.at + 8) % 2 == 1, "a generator has an even step"),
            Type::Enum(found) => {
                let members = self.members.entry(saved.ty);
                let members = members.or_insert_with(|| found.members.iter().map(|member| member.1).collect());
                let is_member = members.is_empty() || members.contains(&(body.word(saved.at) as i64));
                require(is_member, "a value of an enum is none of its members")
            }
            Type::Optional(variants) | Type::PayloadEnum(variants) => {
                let member = body.member(saved, variants).ok_or(Damage("a tag is that of no member"))?;
                self.fields(saved, &member.layout.fields)
            }
            Type::Var => self.var(saved),
            Type::String | Type::Array(_) | Type::Map(..) => self.link(saved, Role::Container, |ty, _| ty == saved.ty),
            Type::Boxed(_) => {
                require(body.word(saved.at) != 0, "an instance is missing")?;
                self.link(saved, Role::Container, |_, found| matches!(found, Type::Class(_)))
            }
            &(Type::Shared(object) | Type::Weak(object)) => self.link(saved, Role::Object, |ty, found| {
                matches!((&types[object], found), (Type::Class(_), Type::Class(_)))
                    || (ty == object && (*found == Type::HostObject || found.is_boxed_in_var()))
            }),
            Type::Function(_) => self.link(saved, Role::Object, |_, found| matches!(found, Type::Lambda(_))),
            Type::Coroutine(_) => self.link(saved, Role::Object, |_, found| matches!(found, Type::Frame(_))),
            Type::HostObject => {
                require(body.word(saved.at) != 0, "an object of the host's is missing")?;
                self.link(saved, Role::Host, |_, _| true)
            }
            other => other.layout().map_or(Ok(()), |layout| self.fields(saved, &layout.fields)),
        }
    }

    fn var(&mut self, var: Saved) -> Result<(), Damage> {
        use Type::*;
        self.types.find(self.body.word(var.at))?;
        let held = self.body.held_by(var);
        match &self.types[held.ty] {
            Void | Var | Reference(_) | Frame(_) | HostObject | Optional(_) | Int8 | Int16 | Int32 | Uint8 | Uint16
            | Uint32 => Err(Damage("a var holds what no var can")),
            flat if flat.is_boxed_in_var() => {
                require(self.body.word(held.at) != 0, "an instance is missing")?;
                self.link(held, Role::Container, |ty, _| ty == held.ty)
            }
            _ => self.value(held),
        }
    }

    /// Checks the link in a place, unless it is 0.
    fn link(&mut self, place: Saved, role: Role, suits: impl FnOnce(Ty, &Type) -> bool) -> Result<(), Damage> {
        let link = self.body.word(place.at);
        if link == 0 {
            return Ok(());
        }
        require(link <= self.body.record_count(), "a link leads to no record")?;
        let (record, known) = (self.body.record(link), std::mem::replace(&mut self.roles[link as usize], role));
        let kind = match role {
            Role::Container => Kind::Container,
            Role::Host => Kind::Host,
            _ => Kind::Object,
        };
        let ty = record.contents.ty;
        require(record.kind == kind && suits(ty, &self.types[ty]), "a link leads to a record of another type")?;
        require(known == role || known == Role::Unused, "a captured variable is also an object")?;
        let holders = &mut self.holders[link as usize];
        match &mut self.inner {
            Some(Links::Count) if kind == Kind::Container => *holders += 1,
            Some(Links::Release(free)) if kind == Kind::Container => {
                *holders -= 1;
                if *holders == 0 {
                    free.push(link);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes away, one by one, the containers that no other holds. Any that are left lie on a cycle.
    fn check_no_cycle(&mut self) -> Result<(), Damage> {
        let body = self.body;
        let containers = (1..=body.record_count()).filter(|&link| body.record(link).kind == Kind::Container);
        self.inner = Some(Links::Release(containers.filter(|&link| self.holders[link as usize] == 0).collect()));
        while let Some(Links::Release(free)) = &mut self.inner
            && let Some(link) = free.pop()
        {
            self.contents(body.record(link))?;
        }
        require(self.holders.iter().all(|&holders| holders == 0), "a container lies inside itself")
    }

    fn check_tracked(&self) -> Result<(), Damage> {
        let mut is_listed = vec![false; self.roles.len()];
        for link in self.body.tracked.iter().map(|&word| u64::from_le_bytes(word)).filter(|&link| link != 0) {
            let is_object = link <= self.body.record_count() && self.body.record(link).kind == Kind::Object;
            require(is_object, "the collector tracks what is not an object")?;
            require(!std::mem::replace(&mut is_listed[link as usize], true), "the collector tracks an object twice")?;
        }
        Ok(())
    }
}
