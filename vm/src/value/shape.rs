//! What is worked out once about each type of a program, so that copying and dropping need not look into it again.

use std::sync::OnceLock;

use abreast_compiler::id::Table;
use abreast_compiler::ir::Module;
use abreast_compiler::ir::coroutine::Frame;
use abreast_compiler::types::{ClassKind, OBJECT_HEADER_SIZE, Structure, Type, TypeId, Types};
use hashbrown::HashSet;

use super::nans::FloatFields;
use super::{MapLayout, Place, Typed, word_of};
use crate::memory::Block;

/// Thousands of objects of this size fit in any memory cap.
const SMALL_OBJECT: u32 = 128;

pub struct Shapes {
    all: Table<TypeId, Shape>,
    /// A script could tell when an object dies, so a parallel loop must put that off until after its join.
    pub deaths_are_visible: bool,
    /// Showing a value, or comparing two, can run script code.
    pub has_display_methods: bool,
    pub has_equals_methods: bool,
    /// The type of some `shared_ptr`. An object knows its own type, so any of them serves to let go of one.
    pub any_handle: Option<TypeId>,
    /// The same, of all the handles that keep their objects alive.
    pub any_strong_handle: Option<TypeId>,
    /// The program can make cycles.
    pub has_tracked: bool,
    /// Some tracked objects are large, or may hold large containers.
    pub tracked_sizes_vary: bool,
    /// Each class of lambda, with each function type that it can be called as.
    callables: HashSet<(TypeId, TypeId)>,
}

impl Shapes {
    pub fn new(module: &Module) -> Self {
        let types = &module.types;
        let has_destructors =
            types.classes.iter().any(|class| class.kind == ClassKind::Script && class.hooks.destructor.is_some());
        let has_weak_handles = types.ids().any(|ty| matches!(types[ty], Type::Weak(_)));
        let callables = module.callables.iter().flat_map(|&(function, table)| {
            module.dispatches[table].targets.iter().map(move |target| (target.0, function))
        });
        let mut all: Table<TypeId, Shape> = types.ids().map(|ty| Shape::new(types, ty)).collect();
        for frame in module.functions.iter().filter_map(|function| function.resumes.as_ref()) {
            let mut locals =
                frame.stops.iter().flat_map(|stop| &stop.locals).map(|local| local.ty).chain([frame.yields]);
            let holds_containers = locals.any(|ty| all[ty].holds_containers);
            let shape = &mut all[types.classes[frame.class].object];
            (shape.frame, shape.holds_containers) = (Some(Box::new(frame.clone())), holds_containers);
        }
        let deaths_are_visible = has_destructors || has_weak_handles || types.cell.is_some();
        for ty in types.ids() {
            all[ty].is_watched = deaths_are_visible && types.traits(ty).has_links;
        }
        let tracked = || all.iter().filter(|shape| shape.is_tracked);
        Self {
            has_tracked: tracked().next().is_some(),
            tracked_sizes_vary: tracked()
                .any(|shape| !shape.has_fixed_weight() || shape.flat_weight() > SMALL_OBJECT.into()),
            any_strong_handle: types.ids().find(|&ty| types.is_handle(ty)),
            all,
            deaths_are_visible,
            has_display_methods: types.classes.iter().any(|class| class.hooks.display.is_some()),
            has_equals_methods: types.classes.iter().any(|class| class.hooks.equals.is_some()),
            any_handle: types.ids().find(|&ty| matches!(types[ty], Type::Shared(_))),
            callables: callables.collect(),
        }
    }

    #[inline]
    pub fn float_fields(&self, types: &Types, ty: TypeId) -> &FloatFields {
        self[ty].float_fields.get_or_init(|| FloatFields::new(types, ty))
    }

    /// The scalars and strings of a type whose values are equal just if those all are.
    #[inline]
    pub fn plain_leaves(&self, types: &Types, ty: TypeId) -> Option<&[(u32, TypeId)]> {
        self[ty].plain_leaves.get_or_init(|| is_plain(types, ty).then(|| types.leaves(ty))).as_deref()
    }

    /// A script may ask for it in every round.
    pub fn name(&self, types: &Types, ty: TypeId) -> &str {
        self[ty].name.get_or_init(|| types.name(ty))
    }

    pub fn is_callable_as(&self, lambda: TypeId, function: TypeId) -> bool {
        self.callables.contains(&(lambda, function))
    }

    /// The places of the blocks in the flat part of a value, those that its `var`s hold included. Some may be null.
    #[inline(always)]
    pub unsafe fn blocks_in(&self, place: Place) -> impl Iterator<Item = Place> {
        self[place.ty].counted.iter().filter_map(move |&(offset, ty)| {
            let address = place.address.offset(offset.into());
            if ty != TypeId::VAR {
                return Some(address.typed(ty));
            }
            Some(word_of(address)).filter(|word| !self[word.ty].is_scalar)
        })
    }

    /// Whether a reference leads into a container of the value. Any deeper one has pinned all those around it.
    pub unsafe fn is_pinned(&self, place: Place) -> bool {
        self.blocks_in(place).any(|leaf| {
            let (block, is_container) =
                (leaf.address.block(), matches!(self[leaf.ty].sharing, Sharing::Lazy | Sharing::Eager));
            is_container && !block.is_null() && block.pins() > 0
        })
    }
}

impl std::ops::Index<TypeId> for Shapes {
    type Output = Shape;

    #[inline(always)]
    fn index(&self, ty: TypeId) -> &Shape {
        &self.all[ty]
    }
}

/// How a block of some type is counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Copies share it until one is written.
    Lazy,
    /// Each copy has its own, because its instances have destructors.
    Eager,
    Handle,
    Weak,
}

/// What lies in a block of some type, as far as dropping it goes.
#[derive(Clone, Copy)]
pub enum Contents {
    /// Elements or entries that hold no block.
    Flat,
    Elements(TypeId),
    Entries,
    Object,
}

/// What copying and dropping need to know about a type.
pub struct Shape {
    pub size: u32,
    pub is_scalar: bool,
    /// The size of an array's or a string's elements, or of a map's values.
    pub stride: u32,
    /// For a flat instance, this is about the box that holds it in a `var`.
    pub sharing: Sharing,
    pub contents: Contents,
    /// A parallel body may have to put off the release of a block of this type.
    pub is_watched: bool,
    /// For an object: no code runs when it dies, and for a flat one, it holds nothing either.
    pub ends_quietly: bool,
    #[cfg(feature = "native")]
    pub is_flat: bool,
    /// For a map, where its entries' parts lie.
    pub map: MapLayout,
    /// The blocks and `var`s in the flat part of a value.
    pub counted: Vec<(u32, TypeId)>,
    /// Those of them that may lead to a handle's object.
    pub linked: Vec<(u32, TypeId)>,
    /// Those and the scalars too, once something has needed them.
    pub leaves: OnceLock<Vec<(u32, TypeId)>>,
    float_fields: OnceLock<FloatFields>,
    plain_leaves: OnceLock<Option<Vec<(u32, TypeId)>>>,
    name: OnceLock<String>,
    /// Some of the leaves are containers, or `var`s.
    holds_containers: bool,
    /// For a coroutine's frame, what lies in it.
    pub frame: Option<Box<Frame>>,
    /// The cycle collector must know of each object of this type that lies behind a handle.
    pub is_tracked: bool,
    /// An instance in the flat part has a destructor.
    pub is_destructed: bool,
    /// For an array or a map, its elements or its keys hold blocks.
    pub has_counted_parts: bool,
    /// The type of an array of these, if the program has one.
    pub array: Option<TypeId>,
    /// The least room for an array's elements, which is more if Rust needs them aligned to more than a word.
    pub least_room: u64,
}

impl Shape {
    /// Whether every value of the type has the same logical size.
    #[inline]
    pub fn has_fixed_weight(&self) -> bool {
        !self.holds_containers
    }

    /// The logical size of an object of the type, without its containers.
    #[inline]
    pub fn flat_weight(&self) -> u64 {
        /// The real size of a coroutine's frame depends on the optimizer.
        const FRAME: u64 = 128;
        if self.frame.is_some() { FRAME } else { (OBJECT_HEADER_SIZE + self.size).into() }
    }

    fn new(types: &Types, ty: TypeId) -> Self {
        let traits = types.traits(ty);
        let sharing = match types[ty] {
            Type::Weak(_) => Sharing::Weak,
            _ if types.is_handle(ty) => Sharing::Handle,
            _ if traits.has_destructor => Sharing::Eager,
            _ => Sharing::Lazy,
        };
        let leaves = if traits.is_counted { types.leaves(ty) } else { Vec::new() };
        let counted: Vec<_> = leaves.into_iter().filter(|leaf| types.traits(leaf.1).is_counted).collect();
        let has_counted_parts =
            types.element_of(ty).is_some() && types.parts(ty).into_iter().any(|part| types.traits(part).is_counted);
        let is_destructed = traits.has_destructor && is_destructed(types, ty);
        let ends_quietly = matches!(types[ty], Type::Object(_)) && !is_destructed && Some(ty) != types.cell;
        Self {
            contents: match types[ty] {
                Type::Array(element) if has_counted_parts => Contents::Elements(element),
                Type::Map(..) if has_counted_parts => Contents::Entries,
                Type::String | Type::Array(_) | Type::Map(..) => Contents::Flat,
                _ => Contents::Object,
            },
            is_watched: false,
            ends_quietly,
            #[cfg(feature = "native")]
            is_flat: ends_quietly && !traits.is_counted,
            map: MapLayout::new(types, ty),
            size: types.size(ty),
            is_scalar: types.is_scalar(ty),
            stride: types.element_of(ty).map_or(0, |element| types.size(element)),
            sharing,
            linked: counted.iter().copied().filter(|leaf| types.traits(leaf.1).has_links).collect(),
            leaves: OnceLock::new(),
            float_fields: OnceLock::new(),
            plain_leaves: OnceLock::new(),
            name: OnceLock::new(),
            holds_containers: counted.iter().any(|leaf| leaf.1 == TypeId::VAR || types.is_container(leaf.1)),
            frame: None,
            is_tracked: types.is_tracked(ty),
            counted,
            has_counted_parts,
            least_room: match types.element_of(ty).and_then(|element| types.classes[types.class_of(element)?].fixed) {
                Some(fixed) if fixed.align > 8 => Block::ALIGNED_ROOM,
                _ => 0,
            },
            array: types.find(&Type::Array(ty)),
            is_destructed,
        }
    }
}

fn is_plain(types: &Types, ty: TypeId) -> bool {
    let Type::Object(class) = types[ty] else { return ty == TypeId::STRING || types.is_scalar(ty) };
    let class = &types.classes[class];
    matches!(types.structure(ty), Structure::Instance | Structure::Tuple)
        && class.hooks.equals.is_none()
        && class.opaque_size == 0
        && class.fields.iter().all(|field| is_plain(types, field.ty))
}

fn is_destructed(types: &Types, ty: TypeId) -> bool {
    let Type::Object(class) = types[ty] else { return false };
    types.lineage(class).any(|level| types.classes[level].hooks.destructor.is_some())
        || types.classes[class]
            .fields
            .iter()
            .any(|field| types.traits(field.ty).has_destructor && is_destructed(types, field.ty))
}

/// Whether one object type is another or derives from it.
pub fn derives(types: &Types, ty: TypeId, base: TypeId) -> bool {
    types.class_of(ty).zip(types.class_of(base)).is_some_and(|(class, base)| types.derives(class, base))
}
