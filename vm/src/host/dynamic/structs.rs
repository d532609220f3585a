//! Plain structs whose layouts are known only at run time, and values that cross as their bytes.

use std::any;
use std::collections::BTreeSet;
use std::mem::MaybeUninit;

use abreast_compiler::interface::{self, HostClass, HostEffect, HostField, HostKind, HostType, Member, MemberKind};
use abreast_compiler::types::Type;

use super::declared::has_possible_layout;
use super::{
    Bindings, Fallible, Halt, InPlace, LARGEST_ALIGNMENT, Slot, View, exact_type, host_function, layout_of, scalars_at,
};
use crate::execute::RustClass;

/// The layout of a struct of numbers, bools and other such structs. Bytes that no field covers are hidden from scripts.
pub struct StructLayout {
    pub name: String,
    pub size: u32,
    pub align: u32,
    /// The name, the type and the offset of each.
    pub fields: Vec<(String, HostType, u32)>,
}

/// Numbers or plain structs that lie one after another. A lone struct counts as one.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    pub data: *mut u8,
    pub count: usize,
}

impl StructLayout {
    /// The class, with no defaults yet, if a host could have such a struct.
    fn class(&self, earlier: &[HostClass]) -> Result<HostClass, String> {
        let &Self { ref name, size, align, .. } = self;
        if earlier.iter().any(|class| class.name == *name || class.key == *name) {
            return Err(format!("'{name}' has been declared already"));
        }
        let (mut fields, mut names, mut covered) = (Vec::new(), BTreeSet::new(), 0);
        for (field, ty, offset) in &self.fields {
            let Some((own_size, _)) = layout_of(ty, earlier) else {
                return Err(format!("field '{field}' of '{name}' is no number, bool or declared struct"));
            };
            if !names.insert(field) {
                return Err(format!("'{name}' has two fields that are named '{field}'"));
            }
            covered += u64::from(own_size);
            fields.push(HostField { name: field.clone(), ty: ty.clone(), offset: *offset, default: Vec::new() });
        }
        let kind = HostKind::Struct { size, align, fields, has_hidden: covered < size.into() };
        let class = HostClass { name: name.clone(), key: name.clone(), kind };
        if align as usize > LARGEST_ALIGNMENT || !has_possible_layout(&class, earlier) {
            return Err(format!(
                "'{name}' has no possible layout: its alignment must be a power of two up to {LARGEST_ALIGNMENT} that \
                 divides its size, and each field must be aligned, inside the struct and apart from the others"
            ));
        }
        Ok(class)
    }
}

impl Bindings {
    /// Gives scripts a class for a plain struct. [`HostType::Class`] means it by its name. A new instance is a copy of
    /// `default`, or all zeros if there is none.
    ///
    /// # Safety
    /// `default` must lead to a struct of this layout, whose fields hold values of their types.
    pub unsafe fn describe_dynamic(&mut self, layout: &StructLayout, default: Option<*const u8>) -> Result<(), String> {
        let classes = &self.interface.classes;
        let HostClass { name, key, mut kind } = layout.class(classes)?;
        let mut bytes = vec![MaybeUninit::new(0u8); layout.size as usize];
        if let Some(default) = default {
            // SAFETY: the caller vouches for so many bytes.
            unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping(default.cast(), bytes.len()) };
        }
        if let HostKind::Struct { fields, .. } = &mut kind {
            for HostField { ty, offset, default, .. } in fields {
                // SAFETY: a field of that type lies at the offset.
                *default = unsafe { scalars_at(bytes[*offset as usize..].as_ptr().cast(), ty, classes) };
            }
        }
        let declaration = interface::HostFunction {
            member: Some(Member { class: key.clone(), kind: MemberKind::Default }),
            ..interface::HostFunction::new("default", Vec::new(), HostType::Class(key.clone()), HostEffect::Pure)
        };
        let construct = host_function(move |call| {
            // SAFETY: the operand is room for the struct.
            unsafe { call.next_address().pointer().copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len()) };
            Ok(0)
        });
        // No Rust type stands for it.
        self.push_class(any::TypeId::of::<RustClass>(), &name, key, kind);
        self.add(declaration, construct);
        Ok(())
    }
}

impl View<'_> {
    /// Where the elements of an array lie, or a lone struct, which may be misaligned. `None` unless it has just this type.
    pub fn elements(self, ty: &HostType) -> Result<Option<Elements>, Halt> {
        let value = self.value().held();
        if Some(value.ty()) != self.call.machine(|machine| exact_type(machine.executable, ty)) {
            return Ok(None);
        }
        self.held().count_copy()?;
        if let Some(array) = value.as_sequence() {
            self.call.halting(|machine| machine.spend(array.length() * array.stride()))?;
        }
        // SAFETY: the value is alive.
        let (values, first) = unsafe {
            let values = InPlace::of(self.call, value.place());
            (values, self.call.with_standard_nans(values))
        };
        Ok(Some(Elements { data: self.call.halting(|_| first)?.pointer(), count: values.count as usize }))
    }
}

impl Slot<'_> {
    /// Copies in a plain struct, or the elements of a blank array of numbers or such structs.
    ///
    /// # Safety
    /// `ty` must be such a type, and the elements must be values with the layout that it has in this script.
    pub unsafe fn set_elements(&mut self, ty: &HostType, Elements { data, count }: Elements) -> Fallible {
        let Some(own) = self.call.machine(|machine| exact_type(machine.executable, ty)) else {
            let given = self.call.machine(|machine| machine.executable.program.interface.type_text(ty));
            return Err(format!("expected {}, but found {given}", self.type_name()).into());
        };
        self.fill_as(own, |Slot { call, place }| {
            let types = call.types();
            // SAFETY: the place holds a value of this type, which needs no drop, and a new block has room for them all.
            unsafe {
                let Type::Array(element) = types[own] else {
                    place.address.pointer().copy_from_nonoverlapping(data, types.size(own) as usize);
                    return Ok(());
                };
                if count > 0 {
                    let block = call.halting(|machine| machine.values().new_sequence(place, count as u64))?;
                    block.data().pointer().copy_from_nonoverlapping(data, count * types.size(element) as usize);
                    block.set_length(count as u64);
                }
            }
            Ok(())
        })
    }
}
