//! The types that lie in the host's memory just as they lie in a script's: numbers, plain enums, and structs of those.

use abreast_compiler::interface::{HostClass, HostKind, HostType};

/// The most that a struct's alignment may be.
pub const LARGEST_ALIGNMENT: usize = 64;

fn kind_of<'c>(key: &str, classes: &'c [HostClass]) -> Option<&'c HostKind> {
    classes.iter().find(|class| class.key == key || class.name == key).map(|class| &class.kind)
}

/// The size and the alignment of such a type, or `None` for any other.
pub fn layout_of(ty: &HostType, classes: &[HostClass]) -> Option<(u32, u32)> {
    match ty {
        HostType::Bool | HostType::Int8 | HostType::Uint8 => Some((1, 1)),
        HostType::Int16 | HostType::Uint16 => Some((2, 2)),
        HostType::Int32 | HostType::Uint32 | HostType::Float32 => Some((4, 4)),
        HostType::Int | HostType::Uint64 | HostType::Float => Some((8, 8)),
        HostType::Class(key) => match kind_of(key, classes)? {
            HostKind::Struct { size, align, .. } => Some((*size, *align)),
            HostKind::Enum { members } if members.iter().all(|member| member.payload.is_empty()) => Some((8, 8)),
            _ => None,
        },
        _ => None,
    }
}

/// The words of the scalars that scripts see in a value, in order.
///
/// # Safety
/// The type must have a layout, and a value of it must be at the pointer.
pub unsafe fn scalars_at(value: *const u8, ty: &HostType, classes: &[HostClass]) -> Vec<u64> {
    if let HostType::Class(key) = ty
        && let Some(HostKind::Struct { fields, .. }) = kind_of(key, classes)
    {
        // SAFETY: each field lies at its offset.
        let scalars =
            fields.iter().map(|field| unsafe { scalars_at(value.add(field.offset as usize), &field.ty, classes) });
        return scalars.flatten().collect();
    }
    // SAFETY: each arm reads the bytes that `layout_of` gives for its type.
    let word = unsafe {
        match ty {
            HostType::Bool | HostType::Uint8 => value.read().into(),
            HostType::Int8 => i64::from(value.cast::<i8>().read()) as u64,
            HostType::Int16 => i64::from(value.cast::<i16>().read_unaligned()) as u64,
            HostType::Uint16 => value.cast::<u16>().read_unaligned().into(),
            HostType::Int32 => i64::from(value.cast::<i32>().read_unaligned()) as u64,
            HostType::Uint32 => value.cast::<u32>().read_unaligned().into(),
            HostType::Float32 => f64::from(value.cast::<f32>().read_unaligned()).to_bits(),
            _ => value.cast::<u64>().read_unaligned(),
        }
    };
    vec![word]
}
