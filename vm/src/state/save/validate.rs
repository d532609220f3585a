//! Makes sure that a description is sound. Afterwards every type's number is in range, every field lies inside its layout
//! and on no other, and no walk over the flat part of a value goes deep.

use super::description::{Description, Field, Layout, Ty, Type, Variants};
use super::{Damage, require};

/// How deeply flat values may lie inside each other.
const DEEPEST: u8 = 250;

impl Description {
    pub fn validate(&self) -> Result<(), Damage> {
        self.globals.iter().try_for_each(|global| self.find(global.ty.0.into()).map(drop))?;
        for ty in self.numbers() {
            let is_in_order = self[ty].with_arguments(|argument| (argument.0 < ty.0).then_some(argument)).is_some();
            require(is_in_order || self[ty].is_named(), "a type comes before one of its arguments")?;
            match &self[ty] {
                Type::Frame(frame) => {
                    self.find(frame.yields.0.into())?;
                    require(!frame.stops.is_empty(), "a coroutine has no start")?;
                    frame.stops.iter().try_for_each(|stop| self.validate_plain(&stop.layout))?;
                }
                &Type::Boxed(class) => require(matches!(self[class], Type::Class(_)), "a box is not of a class")?,
                Type::Optional(variants) | Type::PayloadEnum(variants) => self.validate_variants(variants)?,
                other => other.layout().map_or(Ok(()), |layout| self.validate_plain(layout))?,
            }
        }
        let mut heights = vec![None; self.types.len()];
        self.numbers().try_for_each(|ty| self.height(ty, DEEPEST, &mut heights).map(drop))
    }

    fn validate_plain(&self, layout: &Layout) -> Result<(), Damage> {
        require(!layout.fields.iter().any(|field| field.is_apart), "a field that is no payload is held apart")?;
        self.validate_layout(layout, None)
    }

    fn validate_variants(&self, Variants { tag, members, .. }: &Variants) -> Result<(), Damage> {
        require(members.len() == 1 || (tag.is_some() && !members.is_empty()), "a type's members cannot be told apart")?;
        for layout in members.iter().map(|member| &member.layout) {
            require(layout.size == members[0].layout.size, "the members of a type differ in size")?;
            require(!layout.fields.iter().any(|field| field.is_shared), "a payload is a captured variable")?;
            self.validate_layout(layout, tag.as_ref())?;
        }
        let is_tag = |tag: &Field| !tag.is_link() && matches!(self[tag.ty], Type::Bool | Type::Int32);
        require(tag.iter().all(is_tag), "a tag is neither a bool nor an int32")
    }

    fn validate_layout(&self, layout: &Layout, tag: Option<&Field>) -> Result<(), Damage> {
        let mut spans = Vec::new();
        for field in layout.fields.iter().chain(tag) {
            self.find(field.ty.0.into())?;
            let (start, size) = (u64::from(field.offset), u64::from(self.field_size(field)));
            spans.push((start, start + size));
        }
        spans.sort_unstable();
        spans.push((layout.size.into(), u64::MAX));
        require(spans.windows(2).all(|pair| pair[0].1 <= pair[1].0), "a field lies on another, or outside its class")
    }

    /// How many levels of flat values a type has, which must be at most `room`.
    fn height(&self, ty: Ty, room: u8, heights: &mut [Option<u8>]) -> Result<u8, Damage> {
        let too_deep = Damage("a class lies inside itself, or too deep inside others");
        let mut height = heights[ty.index()].unwrap_or(0);
        if heights[ty.index()].is_none() {
            for layout in self[ty].layouts() {
                require(layout.size > 0, "a class takes no bytes")?;
                for field in layout.fields.iter().filter(|field| !field.is_link()) {
                    height = height.max(1 + self.height(field.ty, room.checked_sub(1).ok_or(too_deep)?, heights)?);
                }
            }
        }
        heights[ty.index()] = Some(height);
        if height <= room { Ok(height) } else { Err(too_deep) }
    }
}
