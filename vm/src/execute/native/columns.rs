//! What generated code needs to know about a type that it meets only at run time: one number for each type.

use abreast_compiler::ir::{Access, DispatchId, TextId};
use abreast_compiler::types::{OBJECT_HEADER_SIZE, Type, TypeId};

use crate::execute::executable::Executable;
use crate::memory::{Allocator, buffers};
use crate::value::{Sharing, derives, field_named};

/// Each gives 0 for a type that it does not apply to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Column {
    /// A [`Counted`].
    Counted,
    /// A [`Holder`].
    Holder,
    /// A [`Copied`].
    Copied,
    /// The size class of an object that can be freed with nothing else to do.
    FlatSize,
    /// 1 if it is this object type, or derives from it.
    Derives(TypeId),
    /// 1 if the table has a function for it.
    Responds(DispatchId),
    /// The type of an array's or a string's elements, or of a map's values.
    Element,
    /// The size of an array's or a string's elements.
    ArrayStride,
    /// The size of an entry, for a map with this type of key.
    MapStride(TypeId),
    /// The type of the field with this name, if it allows the access, and where it lies.
    FieldType(TextId, Access),
    FieldOffset(TextId),
}

/// What copying or dropping a `var` that holds the type does.
pub enum Counted {
    Never,
    /// It changes the count of a block that is not pinned.
    Shared,
    Otherwise,
}

/// How a place of the type leads to an object. Adding 1 for a place in a `var` gives more than `BoxInVar` exactly if
/// there is a block to go through.
pub enum Holder {
    None,
    BoxInVar,
    Box,
    Handle,
    Optional,
}

/// How a value of the type is copied into a `var`, or out of one.
pub enum Copied {
    Otherwise,
    Word,
    Byte,
    /// As the same block with one more count, unless it is pinned or null.
    Block,
}

impl Column {
    pub fn of(self, executable: &Executable, ty: TypeId) -> u32 {
        let module = &executable.program.module;
        let (types, shape) = (&module.types, &executable.shapes[ty]);
        let is_shared = matches!(shape.sharing, Sharing::Lazy | Sharing::Handle);
        match self {
            Self::Counted if shape.is_scalar => Counted::Never as u32,
            Self::Counted if is_shared => Counted::Shared as u32,
            Self::Counted => Counted::Otherwise as u32,
            Self::Holder => match types[ty] {
                _ if types.optional_value(ty).is_some() => Holder::Optional as u32,
                Type::Object(_) => Holder::BoxInVar as u32,
                Type::Boxed(_) => Holder::Box as u32,
                Type::Shared(_) => Holder::Handle as u32,
                _ => Holder::None as u32,
            },
            Self::Copied => match types[ty] {
                Type::Int | Type::Float | Type::Enum(_) => Copied::Word as u32,
                Type::Bool | Type::Char => Copied::Byte as u32,
                _ if is_shared && (types.is_sequence(ty) || types.is_handle(ty)) => Copied::Block as u32,
                _ => Copied::Otherwise as u32,
            },
            Self::FlatSize => {
                let size = Allocator::block_size((OBJECT_HEADER_SIZE + shape.size).into());
                if shape.is_flat && size <= buffers::LARGEST { size as u32 } else { 0 }
            }
            Self::Derives(base) => derives(types, ty, base).into(),
            Self::Responds(table) => executable.tables[table].get(ty).is_some().into(),
            Self::Element => types.element_of(ty).map_or(0, |element| element.0),
            Self::ArrayStride if matches!(types[ty], Type::Array(_) | Type::String) => shape.stride,
            Self::MapStride(key) if matches!(types[ty], Type::Map(own, _) if own == key) => shape.map.stride,
            Self::ArrayStride | Self::MapStride(_) => 0,
            Self::FieldType(name, access) => field_named(types, ty, &module.texts[name])
                .filter(|field| field.is_public && !(field.is_const && access == Access::Write))
                .map_or(0, |field| field.ty.0),
            Self::FieldOffset(name) => field_named(types, ty, &module.texts[name]).map_or(0, |field| field.offset),
        }
    }
}
