//! What the code that `#[derive(ScriptValue)]` writes calls. Such a struct or enum becomes a class or an enum of the
//! script's, with a layout of the script's, and is copied part by part each time it crosses.
//!
//! Nothing here trusts that code: each part is checked against its place as it is copied.

use std::any::{self, Any};
use std::marker::PhantomData;

pub use abreast_compiler::interface::{HostKind, HostMember, HostPart, HostType};
use abreast_compiler::types::{Type, TypeId};

use crate::host::{Bindings, Call, Contents, Fallible, FromScript, Items, Passable, Slot, View};

/// How deeply derived values may lie inside each other. Rust drops a value by recursion, on whatever stack it has.
const MAX_DEPTH: u32 = 200;
/// How many bytes' worth of time it takes to copy one value.
const VALUE_WEIGHT: u64 = 64;

/// Stands for a derived type among the host's classes, so that the class is never taken to have the type's layout.
struct Copied<T>(PhantomData<T>);

/// A type that a field of a `ScriptValue` can have.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot cross to a script",
    label = "scripts have no type for this",
    note = "use a number, a `String`, a `Vec`, an array, a map, an `Option`, a tuple, or a type that derives `ScriptValue` or `Plain`",
    note = "or mark the field `#[abreast(hidden)]`, or convert it with `#[abreast(via = OtherType)]`"
)]
pub trait ValueField: Sized {
    fn part(name: &str) -> HostPart;
    fn declare_types(bindings: &mut Bindings);
    fn write(self, fields: &mut FieldSlots<'_>) -> Fallible;
    fn read(fields: &mut FieldViews<'_>, name: &str) -> Fallible<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Passable + FromScript> ValueField for T {
    fn part(name: &str) -> HostPart {
        HostPart { name: name.to_owned(), ty: T::declare_strictly() }
    }

    fn declare_types(bindings: &mut Bindings) {
        T::declare_types(bindings);
    }

    fn write(self, fields: &mut FieldSlots<'_>) -> Fallible {
        let next = fields.next;
        fields.next += 1;
        self.fill(if fields.is_payload { fields.slot.payload(next)? } else { fields.slot.field(next)? })
    }

    fn read(fields: &mut FieldViews<'_>, name: &str) -> Fallible<Self> {
        let view = fields.0.as_mut().and_then(Iterator::next).ok_or("the value has too few fields")?;
        T::from_script(view).map_err(|error| format!("field '{name}': {error}").into())
    }
}

/// The fields of a value that is being given to a script, which are written in order.
pub struct FieldSlots<'s> {
    slot: Slot<'s>,
    is_payload: bool,
    next: usize,
}

/// The fields of a script's value, which are read in order.
pub struct FieldViews<'v>(Option<Items<'v>>);

fn key_of<T: Any>() -> String {
    format!("{} {:?}", any::type_name::<T>(), any::TypeId::of::<Copied<T>>())
}

pub fn host_type<T: Any>() -> HostType {
    HostType::Class(key_of::<T>())
}

/// Tells whether the type is new. If so, its caller goes on to declare the types of its fields.
///
/// # Panics
/// If the kind is not a record or an enum. The others have layouts, which the compiler would trust. Also if
/// the type has been declared as another kind, since a plain struct trusts the members of an enum in it.
pub fn declare<T: Any>(bindings: &mut Bindings, name: &str, kind: impl FnOnce() -> HostKind) -> bool {
    let (key, kind) = (key_of::<T>(), kind());
    if let Some(known) = bindings.interface().classes.iter().find(|class| class.key == key) {
        assert!(known.kind == kind, "'{name}' has been declared otherwise");
        return false;
    }
    assert!(matches!(kind, HostKind::Record { .. } | HostKind::Enum { .. }), "'{name}' is no record or enum");
    bindings.push_class(any::TypeId::of::<Copied<T>>(), name, key, kind);
    true
}

fn script_type<T: Any>(call: &Call<'_>) -> Fallible<TypeId> {
    call.halting(|machine| machine.spend(VALUE_WEIGHT))?;
    let class = call.machine(|machine| machine.executable.host_class::<Copied<T>>().map(|class| class.ty));
    Ok(class.ok_or_else(super::plain::undeclared::<T>)?)
}

/// Gives a script a `T`. `member` is the position of its variant, or 0 for a struct.
pub fn write<T: Any>(
    mut slot: Slot<'_>,
    member: usize,
    write_fields: impl FnOnce(&mut FieldSlots<'_>) -> Fallible,
) -> Fallible {
    slot.fill_as(script_type::<T>(slot.call)?, |mut slot| {
        let types = slot.call.types();
        if let Type::Enum(id) = types[slot.place.ty] {
            slot.set_text(types.enums[id].members.get(member).ok_or("there is no such member")?.0.as_bytes())?;
        }
        let members = types.members(slot.place.ty);
        if let Some(members) = members {
            slot.set_member(&members.get(member).ok_or("there is no such member")?.name)?;
        }
        with_stack(|| write_fields(&mut FieldSlots { slot, is_payload: members.is_some(), next: 0 }))
    })
}

/// Reads a `T`. `read_fields` is given the position of its variant, or 0 for a struct.
pub fn read<T: Any>(
    view: View<'_>,
    read_fields: impl FnOnce(usize, &mut FieldViews<'_>) -> Fallible<T>,
) -> Fallible<T> {
    let (ty, types, held) = (script_type::<T>(view.call)?, view.call.types(), view.held());
    if held.value().ty() != ty {
        return Err(view.is_not(&format!("the host's {}", types.name(ty))));
    }
    let held = held.deeper(MAX_DEPTH).ok_or_else(|| format!("values lie more than {MAX_DEPTH} deep"))?;
    let member = match types[ty] {
        Type::Enum(id) => {
            let members = &types.enums[id].members;
            let found = members.iter().position(|member| Some(member.1 as u64) == held.value().scalar());
            found.ok_or("the value is no member of its enum")?
        }
        _ if let Some(members) = types.members(ty) => {
            let (Contents::Enum(name) | Contents::Member(name, ..)) = held.contents()? else {
                return Err(view.is_not("an enum"));
            };
            members.iter().position(|member| member.name == name).ok_or("the value is no member of its enum")?
        }
        _ => 0,
    };
    with_stack(|| read_fields(member, &mut FieldViews(held.items())))
}

/// Converts a field that crosses as another type.
pub fn convert<From: TryInto<To, Error: std::fmt::Display>, To>(value: From) -> Fallible<To> {
    value.try_into().map_err(|error| error.to_string().into())
}

fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 1 << 20, work)
}
