//! A program made ready to run: its constants, its host functions, and tables laid out for speed. Scripts share it.

use std::any::{self, Any};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use abreast_compiler::id::{Id, Table};
use abreast_compiler::interface::{HostId, HostKind};
use abreast_compiler::ir::{self, DispatchId, DispatchKind, FuncId, TextId};
use abreast_compiler::program::Program;
use abreast_compiler::region::RegionId;
use abreast_compiler::types::{Class, ClassId, ClassKind, Type, TypeId, Types};
use abreast_compiler::vector::KernelId;

use crate::execute::lanes::KernelState;
use crate::execute::tier::NativeCode;
use crate::host::{Bindings, HostFunction, RustClass};
use crate::memory::{Block, Constant};
use crate::region::RegionCode;

pub struct Executable {
    pub program: Program,
    pub(crate) hosts: Table<HostId, Arc<HostFunction>>,
    pub(crate) texts: Table<TextId, Constant>,
    pub(crate) shapes: Table<TypeId, Shape>,
    pub(crate) tables: Table<DispatchId, DenseTable>,
    pub(crate) regions: Table<RegionId, RegionCode>,
    pub(crate) native: NativeCode,
    pub(crate) kernels: Table<KernelId, KernelState>,
    /// Where the bytes start that say which globals are defined.
    pub(crate) flags_offset: u64,
    /// A script could tell when an object dies, so a parallel loop must put that off until after its join.
    pub(crate) deaths_are_visible: bool,
    /// Which types can hold places of which others, as far as an entry check has needed to know.
    pub(crate) holds: parking_lot::Mutex<hashbrown::HashMap<(TypeId, TypeId), bool>>,
    /// Showing a value, or comparing two, can run script code.
    pub(crate) has_display_methods: bool,
    pub(crate) has_equals_methods: bool,
    /// The type of some `shared_ptr`. An object knows its own type, so any of them serves to let go of one.
    pub(crate) any_handle: Option<TypeId>,
    /// The function that resumes each class of coroutine frame.
    pub(crate) resumers: hashbrown::HashMap<ClassId, FuncId>,
    /// One for each class of the interface.
    pub(crate) host_classes: Vec<HostClass>,
    /// No other executable of this process has the same.
    pub(crate) serial: u64,
}

/// A Rust type, and the program's class for it.
pub(crate) struct HostClass {
    pub rust: any::TypeId,
    pub ty: TypeId,
    pub is_object: bool,
    pub clone: Option<fn(&dyn Any) -> crate::host::Shared>,
}

/// How a block of some type is counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// Copies share it until one is written.
    Lazy,
    /// Each copy has its own, because its instances have destructors.
    Eager,
    Handle,
    Weak,
}

/// What copying and dropping need to know about a type.
pub(crate) struct Shape {
    pub size: u32,
    /// For a flat instance, this is about the box that holds it in a `var`.
    pub sharing: Sharing,
    /// The blocks and `var`s in the flat part of a value.
    pub counted: Vec<(u32, TypeId)>,
    /// An instance in the flat part has a destructor.
    pub is_destructed: bool,
    /// For an array or a map, its elements or its keys hold blocks.
    pub has_counted_parts: bool,
    /// The type of an array of these, if the program has one.
    pub array: Option<TypeId>,
    /// The least room for an array's elements, which is more if Rust needs them aligned to more than a word.
    pub least_room: u64,
}

pub(crate) struct DenseTable {
    pub least: u32,
    /// For each type from the least on.
    pub functions: Vec<Option<FuncId>>,
    /// In a parallel body, its functions are judged when they are called.
    pub is_guarded: bool,
}

impl DenseTable {
    fn new(table: &ir::Dispatch) -> Self {
        let [least, most] =
            [table.targets.first(), table.targets.last()].map(|target| target.map_or(0, |target| target.0.0));
        Self {
            least,
            functions: (least..=most).map(|ty| table.target(TypeId(ty))).collect(),
            is_guarded: table.kind != DispatchKind::Override,
        }
    }

    #[inline(always)]
    pub fn get(&self, ty: TypeId) -> Option<FuncId> {
        *self.functions.get(ty.0.wrapping_sub(self.least) as usize)?
    }
}

impl Shape {
    fn new(types: &Types, ty: TypeId) -> Self {
        let traits = types.traits(ty);
        let sharing = match types[ty] {
            Type::Weak(_) => Sharing::Weak,
            _ if types.is_handle(ty) => Sharing::Handle,
            _ if traits.has_destructor => Sharing::Eager,
            _ => Sharing::Lazy,
        };
        let leaves = if traits.is_counted { types.leaves(ty) } else { Vec::new() };
        let counted = leaves.into_iter().filter(|leaf| types.traits(leaf.1).is_counted).collect();
        Self {
            size: types.size(ty),
            sharing,
            counted,
            has_counted_parts: types.element_of(ty).is_some()
                && types.parts(ty).into_iter().any(|part| types.traits(part).is_counted),
            least_room: match types.element_of(ty).and_then(|element| types.classes[types.class_of(element)?].fixed) {
                Some(fixed) if fixed.align > 8 => Block::ALIGNED_ROOM,
                _ => 0,
            },
            array: types.find(&Type::Array(ty)),
            is_destructed: traits.has_destructor && is_destructed(types, ty),
        }
    }
}

fn is_destructed(types: &Types, ty: TypeId) -> bool {
    let Type::Object(class) = types[ty] else { return false };
    types.lineage(class).any(|level| types.classes[level].hooks.destructor.is_some())
        || types.classes[class]
            .fields
            .iter()
            .any(|field| types.traits(field.ty).has_destructor && is_destructed(types, field.ty))
}

impl Executable {
    /// `bindings` are those whose interface the program was compiled against.
    pub fn new(program: Program, bindings: &Bindings) -> Self {
        assert!(
            Arc::ptr_eq(&program.interface, bindings.interface()),
            "the program was compiled against other bindings"
        );
        let (module, types) = (&program.module, &program.module.types);
        let has_destructors =
            types.classes.iter().any(|class| class.kind == ClassKind::Script && class.hooks.destructor.is_some());
        static MADE: AtomicU64 = AtomicU64::new(0);
        let host_class =
            |(number, (declared, class)): (usize, (&abreast_compiler::interface::HostClass, &RustClass))| {
                let is_its = |own: &&Class| {
                    own.host == Some(number) || (own.kind == ClassKind::Opaque && own.name == declared.name)
                };
                let ty = types.classes.iter().find(is_its).map_or(TypeId::UNKNOWN, |own| own.value);
                HostClass {
                    rust: class.rust,
                    ty,
                    is_object: matches!(declared.kind, HostKind::Object),
                    clone: class.clone,
                }
            };
        Self {
            host_classes: program
                .interface
                .classes
                .iter()
                .zip(bindings.classes())
                .enumerate()
                .map(host_class)
                .collect(),
            serial: MADE.fetch_add(1, Ordering::Relaxed) + 1,
            hosts: bindings.functions().clone(),
            texts: module.texts.iter().map(|text| Constant::new(text)).collect(),
            shapes: types.ids().map(|ty| Shape::new(types, ty)).collect(),
            tables: module.dispatches.iter().map(DenseTable::new).collect(),
            regions: module.regions.ids().map(|region| RegionCode::new(&program, region)).collect(),
            native: NativeCode::new(&program),
            kernels: program.loops.kernels.iter().map(KernelState::new).collect(),
            flags_offset: module.globals_size().next_multiple_of(8).into(),
            deaths_are_visible: has_destructors
                || types.cell.is_some()
                || types.ids().any(|ty| matches!(types[ty], Type::Weak(_))),
            has_display_methods: types.classes.iter().any(|class| class.hooks.display.is_some()),
            has_equals_methods: types.classes.iter().any(|class| class.hooks.equals.is_some()),
            any_handle: types.ids().find(|&ty| matches!(types[ty], Type::Shared(_))),
            holds: Default::default(),
            resumers: module
                .functions
                .entries()
                .filter_map(|(id, function)| Some((function.resumes.as_ref()?.class, id)))
                .collect(),
            program,
        }
    }

    #[inline]
    pub(crate) fn host_class<T: Any>(&self) -> Option<&HostClass> {
        self.host_classes.iter().find(|class| class.rust == any::TypeId::of::<T>())
    }

    /// The type whose values have the bytes of a `T`.
    #[inline]
    pub(crate) fn plain_type<T: Any>(&self) -> Option<TypeId> {
        let number = crate::host::number_type(any::TypeId::of::<T>()).and_then(|number| number.plain());
        number.or_else(|| self.host_class::<T>().filter(|class| !class.is_object).map(|class| class.ty))
    }

    /// How many words the globals take, with a byte after them for each that says whether it is defined.
    pub(crate) fn globals_words(&self) -> usize {
        (self.flags_offset as usize + self.program.module.globals.len()).div_ceil(8)
    }

    pub(crate) fn flag_offset(&self, global: ir::GlobalId) -> u64 {
        self.flags_offset + global.index() as u64
    }
}
