//! The one place that decides sizes and offsets, and what copying or dropping a type involves.

use super::{ClassId, ClassKind, Structure, Type, TypeId, Types};
use crate::diagnostic::{Code, Diagnostic};
use crate::id::Table;

/// The largest flat instance, in bytes.
pub const MAX_SIZE: u32 = 1 << 16;
/// How deeply instances may lie inside each other.
const MAX_DEPTH: usize = 200;
/// The bytes between the start of a box or a handle's object and its fields.
pub const OBJECT_HEADER_SIZE: u32 = 24;
/// How many bytes before an object's fields its type's id lies, as a `u32`.
pub const TYPE_BEFORE_PAYLOAD: u32 = 12;
/// The offset of the second word of a `var` or a wide address.
pub const VAR_PAYLOAD: u32 = 8;

/// What holds for a type because of anything that lies inside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    /// It holds a block, so copying and dropping it is more than moving bytes.
    pub is_counted: bool,
    /// It holds, by value, an instance with a destructor. Copies of such a container share nothing.
    pub has_destructor: bool,
    /// It holds a handle, a weak handle or a captured reference.
    pub has_links: bool,
    /// It holds a host's struct with hidden fields, which a copy field by field would lose.
    pub has_hidden: bool,
}

impl Traits {
    fn or(self, other: Self) -> Self {
        Self {
            is_counted: self.is_counted || other.is_counted,
            has_destructor: self.has_destructor || other.has_destructor,
            has_links: self.has_links || other.has_links,
            has_hidden: self.has_hidden || other.has_hidden,
        }
    }
}

/// A size is always a multiple of its alignment, which is at most 8.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub size: u32,
    pub align: u32,
    pub traits: Traits,
    /// The cycle collector must know of each object of this type that lies behind a handle.
    is_tracked: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Started,
    /// With how many levels of instances it has.
    Done(usize),
}

impl Types {
    #[inline]
    pub fn layout(&self, ty: TypeId) -> &Layout {
        &self.layouts[ty]
    }

    #[inline]
    pub fn size(&self, ty: TypeId) -> u32 {
        self.layouts[ty].size
    }

    #[inline]
    pub fn traits(&self, ty: TypeId) -> Traits {
        self.layouts[ty].traits
    }

    pub fn is_tracked(&self, ty: TypeId) -> bool {
        self.layouts[ty].is_tracked
    }

    pub fn set_tracked(&mut self, ty: TypeId) {
        self.layouts[ty].is_tracked = true;
    }

    /// Every scalar, block pointer and `var` in the flat part of a value, with its offset.
    pub fn leaves(&self, ty: TypeId) -> Vec<(u32, TypeId)> {
        let Type::Object(class) = self[ty] else { return vec![(0, ty)] };
        let class = &self.classes[class];
        let inside = |field: &super::Field| {
            let start = field.offset;
            self.leaves(field.ty).into_iter().map(move |(offset, leaf)| (start + offset, leaf))
        };
        let opaque = (self.size(ty) - class.opaque_size..self.size(ty)).step_by(8).map(|offset| (offset, TypeId::INT));
        class.fields.iter().flat_map(inside).chain(opaque).collect()
    }

    /// Gives a coroutine's frame the room that its code turned out to need.
    pub fn size_frame(&mut self, frame: ClassId, size: u32) {
        let class = &mut self.classes[frame];
        class.opaque_size = size;
        self.layouts[class.object].size = size;
    }

    /// Fixes every size, offset and trait, and reports the classes that can have none.
    pub fn lay_out(&mut self) -> Vec<Diagnostic> {
        self.layouts = self.ids().map(|ty| self.own_layout(ty)).collect();
        let mut progress = Table::filled(self.classes.len(), Progress::Waiting);
        let mut errors = Vec::new();
        for class in self.classes.ids() {
            self.place_fields(class, &mut progress, &mut errors);
        }
        self.spread_traits();
        self.has_destructors = self.classes.iter().any(|class| class.hooks.destructor.is_some());
        errors
    }

    /// The layout that a type has apart from its fields and elements.
    fn own_layout(&self, ty: TypeId) -> Layout {
        let size = match self[ty] {
            Type::Void | Type::Unknown | Type::Object(_) => 0,
            Type::Bool | Type::Char | Type::Int8 | Type::Uint8 => 1,
            Type::Int16 | Type::Uint16 => 2,
            Type::Float32 | Type::Int32 | Type::Uint32 => 4,
            Type::Var | Type::WideAddress => 16,
            _ => 8,
        };
        let has_destructor = matches!(self[ty], Type::Object(class)
            if self.classes[class].kind == ClassKind::Frame
                || self.lineage(class).any(|level| self.classes[level].hooks.destructor.is_some()));
        let traits = Traits {
            is_counted: self.is_block(ty) || ty == TypeId::VAR || has_destructor,
            has_destructor,
            has_links: self.is_handle(ty) || matches!(self[ty], Type::Weak(_) | Type::Address | Type::WideAddress),
            has_hidden: matches!(self[ty], Type::Object(class) if self.classes[class].fixed.is_some_and(|fixed| fixed.hidden.is_some())),
        };
        Layout { size, align: size.clamp(1, 8), traits, is_tracked: false }
    }

    fn place_fields(&mut self, id: ClassId, progress: &mut Table<ClassId, Progress>, errors: &mut Vec<Diagnostic>) {
        if progress[id] != Progress::Waiting {
            return;
        }
        progress[id] = Progress::Started;
        if let Some(fixed) = self.classes[id].fixed {
            let layout = &mut self.layouts[self.classes[id].object];
            (layout.size, layout.align, progress[id]) = (fixed.size, fixed.align.min(8), Progress::Done(1));
            return;
        }
        let opaque_size = self.classes[id].opaque_size;
        let is_opaque = matches!(self.classes[id].kind, ClassKind::Opaque | ClassKind::Frame | ClassKind::Cell);
        let (mut size, mut align, mut depth) = (0u32, if is_opaque { 8 } else { 1 }, 1);
        for index in 0..self.classes[id].fields.len() {
            let ty = self.classes[id].fields[index].ty;
            if let Some(inner) = self.class_of(ty) {
                self.place_fields(inner, progress, errors);
                if let Progress::Done(inner) = progress[inner] {
                    depth = depth.max(inner + 1);
                } else {
                    errors.push(self.contains_itself(inner, id, index));
                }
            }
            let layout = self.layouts[ty];
            size = size.next_multiple_of(layout.align);
            self.classes[id].fields[index].offset = size;
            size = (size + layout.size).min(MAX_SIZE + 1);
            align = align.max(layout.align);
        }
        if size > MAX_SIZE {
            let class = &self.classes[id];
            let message = format!("an instance of '{}' takes more than {MAX_SIZE} bytes", class.name);
            errors.push(Code::LimitExceeded.error(class.span, message).hint("keep bulk data in an array"));
            size = 0;
        }
        if depth == MAX_DEPTH + 1 {
            let class = &self.classes[id];
            let message = format!("instances lie more than {MAX_DEPTH} deep in '{}'", class.name);
            errors.push(Code::LimitExceeded.error(class.span, message).hint("hold an inner one in a shared_ptr"));
        }
        // Even an empty instance takes a byte, so that two places never have one address.
        let size = (size + opaque_size).max(1).next_multiple_of(align);
        let layout = &mut self.layouts[self.classes[id].object];
        (layout.size, layout.align) = (size, align);
        progress[id] = Progress::Done(depth);
    }

    /// The error for a class that has turned up again in a field of `holder`, which lies inside it.
    fn contains_itself(&self, class: ClassId, holder: ClassId, field: usize) -> Diagnostic {
        let (class, holder) = (&self.classes[class], &self.classes[holder]);
        // A tuple or an optional is not declared anywhere.
        let culprit = if class.span.file.is_library() { holder } else { class };
        let (name, span) = (&culprit.name, if holder.span.file.is_library() { class.span } else { holder.span });
        let message = match (&culprit.structure, &holder.structure) {
            (Structure::Enum(_), _) => format!("enum '{name}' contains itself"),
            (_, Structure::Instance) => {
                format!("class '{name}' contains itself through field '{}'", holder.fields[field].name)
            }
            _ => format!("class '{name}' contains itself through {}", holder.name),
        };
        Code::InvalidType.error(span, message).hint(format!("hold it in an array<{name}> or a shared_ptr<{name}>"))
    }

    /// Passes each type's traits on to the types that hold it, until nothing changes.
    fn spread_traits(&mut self) {
        let mut holders: Table<TypeId, Vec<TypeId>> = Table::filled(self.layouts.len(), Vec::new());
        for ty in self.ids() {
            match self[ty] {
                // A box can be viewed as a box of any of its bases, so a tree's boxes share their traits.
                Type::Boxed(class) => {
                    let root = self.family(ty);
                    holders[self.classes[class].object].push(root);
                    holders[root].push(ty);
                }
                _ => self.parts(ty).into_iter().for_each(|part| holders[part].push(ty)),
            }
        }
        let mut changed: Vec<TypeId> = self.ids().collect();
        while let Some(part) = changed.pop() {
            for &holder in &holders[part] {
                let traits = self.traits(holder).or(self.traits(part));
                if traits != self.traits(holder) {
                    self.layouts[holder].traits = traits;
                    changed.push(holder);
                }
            }
        }
    }
}
