//! Building optionals, enums with payloads and generators, and fields by their initializers. A tuple's parts are its
//! fields, which [`Slot::field`] gives.

use abreast_compiler::types::{ENUM_TAG, OPTIONAL_VALUE, Structure, Type, TypeId};

use super::{Call, Fallible, Slot, View};
use crate::value::{Place, Typed};

impl<'s> Slot<'s> {
    pub fn ty(&self) -> TypeId {
        self.place.ty
    }

    /// What the class of its type stands for.
    pub fn structure(&self) -> &'s Structure {
        self.call.types().structure(self.place.ty)
    }

    pub fn can_be_null(&self) -> bool {
        self.call.types().can_be_null(self.place.ty)
    }

    /// Gives an optional a blank value, and the slot of that. Any other slot stays as it is.
    pub fn into_value(mut self) -> Fallible<Self> {
        let types = self.call.types();
        while let Some(ty) = types.optional_value(self.place.ty) {
            self.reset();
            let value = self.start_payload(OPTIONAL_VALUE, ty)?;
            // SAFETY: the slot holds an optional, whose value is now there.
            unsafe { self.place.set_flag(types) };
            self.place = value;
        }
        Ok(self)
    }

    /// Makes an enum with payloads the member of this name, with a blank payload. Gives the names of its parts.
    pub fn set_member(&mut self, name: &str) -> Fallible<Vec<String>> {
        // SAFETY: the slot holds a value. From here on it stands for the enum itself, even if that is behind a handle.
        self.place = self.call.halting(|machine| unsafe { self.object(machine) })?;
        let types = self.call.types();
        let mut members = types.members(self.place.ty).unwrap_or_default().iter().enumerate();
        let (Some((tag, member)), Some(field)) =
            (members.find(|(_, own)| own.name == name), self.place.field(types, ENUM_TAG))
        else {
            return Err(format!("{} has no member '{name}'", self.type_name()).into());
        };
        self.reset();
        for part in &member.payload {
            self.start_payload(part.field, part.ty)?;
        }
        // SAFETY: the slot holds an enum, and this is its tag.
        unsafe { field.address.write(tag as u32) };
        Ok(member.payload.iter().map(|part| part.name.clone()).collect())
    }

    /// One part of the payload of the member that [`Self::set_member`] has set.
    pub fn payload(&mut self, index: usize) -> Fallible<Slot<'_>> {
        let types = self.call.types();
        // SAFETY: the slot holds a value, which nothing shares.
        let place = unsafe {
            let part = self.place.member(types).and_then(|member| member.payload.get(index));
            part.map(|part| self.place.payload(types, part.field, part.ty)).filter(|place| place.ty != TypeId::NULL)
        };
        Ok(Slot { call: self.call, place: place.ok_or("there is no such payload")? })
    }

    /// The program's enums that have this name in any namespace.
    pub fn enums_named(&self, name: &str) -> Vec<TypeId> {
        let types = self.call.types();
        let is_enum = |&ty: &TypeId| matches!(types[ty], Type::Enum(_)) || types.members(ty).is_some();
        types.ids().filter(is_enum).filter(|&ty| types.name(ty).rsplit("::").next() == Some(name)).collect()
    }

    /// Has a value of one of the types from [`Self::enums_named`] filled in, and stores that.
    pub fn fill_as_enum(&mut self, ty: TypeId, fill: impl FnOnce(Slot<'_>) -> Fallible) -> Fallible {
        let types = self.call.types();
        if !(matches!(types[ty], Type::Enum(_)) || types.members(ty).is_some()) {
            return Err("this is no enum".into());
        }
        self.fill_as(ty, fill)
    }

    /// Gives a null handle a blank object.
    pub fn start_instance(&mut self) -> Fallible {
        // SAFETY: the slot holds a value.
        Ok(self.call.halting(|machine| unsafe { self.object(machine) }.map(drop))?)
    }

    /// Gives a blank field of an instance what it has when nothing else is said: the value of its own initializer, or
    /// null if it is an optional. Tells whether it has either.
    pub fn initialize_field(&mut self, index: usize) -> Fallible<bool> {
        let (types, field) = (self.call.types(), self.field(index)?.place);
        // SAFETY: the slot holds an instance, which only this call reaches, and the code is that field's initializer.
        Ok(self.call.halting(|machine| unsafe {
            let object = self.object(machine)?;
            match types.class_of(object.ty).and_then(|class| types.own_initializer(class, index)) {
                Some(code) => machine.initialize_field(object.address, field, code).map(|()| true),
                None => Ok(types.optional_value(field.ty).is_some()),
            }
        })?)
    }

    pub fn is_generator(&self) -> bool {
        is_generator(self.call, self.place.ty)
    }

    /// Sets a `random` to what [`View::generator_state`] has given.
    pub fn set_generator_state(&mut self, state: u128) -> Fallible {
        if !self.is_generator() {
            return Err(format!("{} is no random", self.type_name()).into());
        }
        // SAFETY: a generator is two words. The second is its increment, and an even one could make a draw endless.
        unsafe {
            self.place.address.write((state >> 64) as u64);
            self.place.address.offset(8).write(state as u64 | 1);
        }
        Ok(())
    }

    /// Makes an optional or an enum blank again.
    fn reset(&mut self) {
        // SAFETY: the slot holds a value that no script has seen, of a type that has a blank one.
        self.call.machine(|machine| unsafe {
            machine.values().drop_silently(self.place);
            self.place.blank(machine.types);
        });
    }

    /// Gives a blank field a payload of the type `ty`, which is blank too.
    fn start_payload(&mut self, field: usize, ty: TypeId) -> Fallible<Place> {
        let field = self.place.field(self.call.types(), field).ok_or("there is no such payload")?;
        // SAFETY: the field is blank, and an array grows only once its element is a value.
        Ok(self.call.halting(|machine| unsafe {
            if field.ty == ty {
                return machine.blank_whole(field).map(|()| field);
            }
            let block = machine.values().new_sequence(field, 1)?;
            machine.blank_whole(block.data().typed(ty))?;
            block.set_length(1);
            Ok(block.data().typed(ty))
        })?)
    }
}

fn is_generator(call: &Call<'_>, ty: TypeId) -> bool {
    call.machine(|machine| machine.executable.program.module.generator == Some(ty))
}

impl View<'_> {
    /// All that a `random` is, if it holds one.
    pub fn generator_state(self) -> Option<u128> {
        let held = Some(self.value().held()).filter(|held| is_generator(self.call, held.ty()))?;
        // SAFETY: a generator is two words.
        let [high, low] = [0, 8].map(|offset| unsafe { held.address().offset(offset).read::<u64>() });
        Some(u128::from(high) << 64 | u128::from(low))
    }
}
