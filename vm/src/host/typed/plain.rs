//! The host's plain structs, which scripts use in place, with the layout that Rust gave them.

use std::any::{self, Any};
use std::marker::PhantomData;
use std::ptr::NonNull;

use abreast_compiler::interface::{HostField, HostKind, HostType};
use abreast_compiler::types::{Type, TypeId};

use super::values::{key_of, number_type, type_of};
use crate::execute::{Executable, Machine};
use crate::host::dynamic::{LARGEST_ALIGNMENT, layout_of, scalars_at};
use crate::host::{Bindings, Fallible, FromScript, InPlace, IntoScript, ScriptType, Slot, View};
use crate::memory::Address;
use crate::value::{Outcome, Place, Typed};

/// A struct of numbers, bools and other such structs, which scripts see as a class. Derive it.
pub trait Plain: Copy + Default + Send + Sync + 'static {
    /// Its name and the fields that scripts see.
    fn describe() -> Description<Self>;
}

/// A type that scripts can use in place as a field of a plain struct.
///
/// # Safety
/// It must have the bytes of its script type, and every value of that must be valid.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "scripts cannot use a field of type `{Self}` in place",
    label = "this is no number, bool, `Plain` struct, or `#[repr(i64)]` enum that derives `ScriptValue`",
    note = "mark the field `#[abreast(hidden)]`, or derive `ScriptValue` for the struct so that it crosses by copy",
    note = "if the host declares this type with a `Description`, mark the field `#[abreast(described)]`"
)]
pub unsafe trait PlainField: ScriptType + Copy + 'static {}

// SAFETY: its class is given the layout that Rust has given it.
#[diagnostic::do_not_recommend]
unsafe impl<T: Plain> PlainField for T {}

/// What scripts see of a plain struct. Fields that it leaves out are hidden. They go along with a copy, and have their
/// defaults in an instance that a script constructs.
pub struct Description<T> {
    pub(super) name: String,
    fields: Vec<Field<T>>,
    is_whole: bool,
}

/// One field of a `T`, as the `field!` macro gives it.
pub struct Field<T> {
    name: &'static str,
    offset: usize,
    size: usize,
    ty: HostType,
    declare_types: fn(&mut Bindings),
    owner: PhantomData<T>,
}

impl<T> Field<T> {
    /// A field by its offset, for one that `field!` cannot name, such as a lane of a SIMD type.
    ///
    /// # Safety
    /// Every `T` must have an aligned `F` at that offset, which may be given any value of its type.
    pub unsafe fn at<F: Copy + 'static>(name: &'static str, offset: usize) -> Self {
        Self { name, offset, size: size_of::<F>(), ty: type_of::<F>(), declare_types: |_| {}, owner: PhantomData }
    }

    /// # Safety
    /// As for `at`. The function only names the type.
    #[doc(hidden)]
    pub unsafe fn like<F: Copy + 'static>(name: &'static str, offset: usize, _: fn(&T) -> &F) -> Self {
        // SAFETY: the caller's claim is the same.
        unsafe { Self::at::<F>(name, offset) }
    }

    /// The same for a type that is sure to suit, and that declares itself.
    ///
    /// # Safety
    /// As for `at`.
    #[doc(hidden)]
    pub unsafe fn checked<F: PlainField>(name: &'static str, offset: usize, _: fn(&T) -> &F) -> Self {
        Self {
            name,
            offset,
            size: size_of::<F>(),
            ty: F::declare(),
            declare_types: F::declare_types,
            owner: PhantomData,
        }
    }
}

impl<T: Copy + Default + Send + Sync + 'static> Description<T> {
    /// A struct with no fields yet. The name of one of the library's vectors, such as `math::vec3`, makes it that class.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), fields: Vec::new(), is_whole: false }
    }

    /// Shows a field to scripts. If it is a struct, that must have been declared already.
    #[must_use]
    pub fn field(mut self, field: Field<T>) -> Self {
        self.fields.push(field);
        self
    }

    /// Says that the bytes between its fields are only padding.
    ///
    /// # Safety
    /// It must have no field besides those described.
    #[doc(hidden)]
    #[must_use]
    pub unsafe fn whole(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// Declares the types of its fields, as far as they can declare themselves, and gives its own layout.
    pub(super) fn declare(&self, bindings: &mut Bindings) -> HostKind {
        let name = &self.name;
        assert!(
            size_of::<T>() > 0 && align_of::<T>() <= LARGEST_ALIGNMENT,
            "'{name}' is empty, or aligned to more than {LARGEST_ALIGNMENT}"
        );
        let (default, mut fields) = (T::default(), Vec::new());
        for field in &self.fields {
            (field.declare_types)(bindings);
            let classes = &bindings.interface().classes;
            assert!(
                layout_of(&field.ty, classes).is_some_and(|(size, _)| size as usize == field.size),
                "field '{}' of '{name}' is no number, bool or declared struct: hide it, or declare its type first",
                field.name
            );
            // SAFETY: a field of that type lies at the offset.
            let default =
                unsafe { scalars_at((&raw const default).cast::<u8>().add(field.offset), &field.ty, classes) };
            let (ty, offset) = (field.ty.clone(), field.offset as u32);
            fields.push(HostField { name: field.name.to_owned(), ty, offset, default });
        }
        let mut spans: Vec<_> = self.fields.iter().map(|field| (field.offset, field.offset + field.size)).collect();
        spans.sort_unstable();
        assert!(spans.windows(2).all(|pair| pair[0].1 <= pair[1].0), "two fields of '{name}' overlap");
        let has_hidden = !self.is_whole && self.fields.iter().map(|field| field.size).sum::<usize>() < size_of::<T>();
        HostKind::Struct { size: size_of::<T>() as u32, align: align_of::<T>() as u32, fields, has_hidden }
    }
}

/// Passes by value a struct of another crate's that the host has described.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Described<T>(pub T);

impl<T: Copy + Send + Sync + 'static> ScriptType for Described<T> {
    fn declare() -> HostType {
        HostType::Class(key_of::<T>())
    }
}

impl<T: Copy + Send + Sync + 'static> IntoScript for Described<T> {
    fn into_script(self, mut slot: Slot<'_>) -> Fallible {
        let ty = slot.call.machine(|machine| plain_type::<T>(machine.executable));
        let (ty, mut value) = (ty.ok_or_else(undeclared::<T>)?, self.0);
        let value = Address::from_pointer(&raw mut value).typed(ty);
        if slot.place.ty == ty {
            // SAFETY: the slot's class has this type's layout, and needs no drop.
            unsafe { slot.place.address.copy_from(value.address, size_of::<T>() as u64) };
            return Ok(());
        }
        // SAFETY: the value is alive, and is read as the class that has its layout.
        unsafe { slot.set(|machine, var| machine.values().wrap(var, value)) }
    }
}

impl<T: Copy + Send + Sync + 'static> FromScript for Described<T> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        let (place, ty) =
            view.call.machine(|machine| (view.value().held().place(), plain_type::<T>(machine.executable)));
        if Some(place.ty) != ty {
            return Err(view.is_not(any::type_name::<T>()));
        }
        // SAFETY: the class has this type's layout, and each of its values began as one of Rust's.
        let mut copy = unsafe { place.address.pointer().cast::<T>().read_unaligned() };
        let first = Address::from_pointer(&raw mut copy).typed(place.ty);
        // SAFETY: the copy has the same layout.
        unsafe { view.call.standardize_nans(InPlace { first, count: 1 }) };
        Ok(Self(copy))
    }
}

pub(super) fn undeclared<T>() -> String {
    format!("the host has not declared {}", any::type_name::<T>())
}

impl<T: Plain> ScriptType for T {
    fn declare() -> HostType {
        Described::<T>::declare()
    }

    fn declare_types(bindings: &mut Bindings) {
        if bindings.classes.iter().all(|class| class.id != any::TypeId::of::<T>()) {
            bindings.describe(&T::describe());
        }
    }
}

impl<T: Plain> IntoScript for T {
    fn into_script(self, slot: Slot<'_>) -> Fallible {
        Described(self).into_script(slot)
    }

    fn all_into_script(items: Vec<Self>, slot: Slot<'_>) -> Fallible {
        slot.set_plain_items(items)
    }
}

impl<T: Plain> FromScript for T {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        Described::from_script(view).map(|described| described.0)
    }
}

/// The type whose values have the bytes of a `T`.
#[inline]
fn plain_type<T: Any>(executable: &Executable) -> Option<TypeId> {
    let number = number_type(any::TypeId::of::<T>()).and_then(|number| number.plain());
    number.or_else(|| executable.host_class::<T>().filter(|class| !class.is_object).map(|class| class.ty))
}

/// Whether a type is an array whose elements are `T`s, byte for byte.
#[inline]
pub fn is_array_of<T: Any>(executable: &Executable, ty: TypeId) -> bool {
    matches!(executable.program.module.types[ty], Type::Array(element) if Some(element) == plain_type::<T>(executable))
}

/// The elements of an array of `T`s.
///
/// # Safety
/// The place must hold a value of its type.
pub unsafe fn plain_slice<T: Any>(machine: &mut Machine<'_>, array: Place) -> Outcome<NonNull<[T]>> {
    if !is_array_of::<T>(machine.executable, array.ty) {
        return Err(machine.fail(format!("{} is no slice of {}", machine.types.name(array.ty), any::type_name::<T>())));
    }
    // SAFETY: the place holds an array.
    let (data, length) = unsafe { (array.address.block().data(), array.address.block().length()) };
    machine.spend(length * size_of::<T>() as u64)?;
    // A block of such elements is aligned for them, and the empty one is not.
    let data = NonNull::new(data.pointer().cast()).filter(|_| length > 0);
    Ok(NonNull::slice_from_raw_parts(data.unwrap_or(NonNull::dangling()), length as usize))
}

impl Slot<'_> {
    /// Fills in an array of numbers or plain structs.
    pub(super) fn set_plain_items<T: IntoScript + Copy + 'static>(mut self, items: Vec<T>) -> Fallible {
        if self.set_plain_array(&items)? {
            return Ok(());
        }
        self.open(false)?;
        items.into_iter().try_for_each(|item| item.into_script(self.push()?))
    }

    /// Fills a blank array of just these elements in one copy, and tells whether it is one.
    fn set_plain_array<T: Copy + 'static>(&mut self, items: &[T]) -> Fallible<bool> {
        let place = self.place;
        // SAFETY: the slot holds a value. If that is a blank array of `T`s, its new block has room for the items.
        Ok(self.call.halting(|machine| unsafe {
            let is_blank = is_array_of::<T>(machine.executable, place.ty) && place.address.block().capacity() == 0;
            if is_blank && !items.is_empty() {
                let block = machine.values().new_sequence(place, items.len() as u64)?;
                block.data().pointer().cast::<T>().copy_from_nonoverlapping(items.as_ptr(), items.len());
                block.set_length(items.len() as u64);
            }
            Ok(is_blank)
        })?)
    }
}
