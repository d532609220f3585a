//! A program made ready to run: its constants, its host functions, and tables laid out for speed. Scripts share it.

use std::any::{self, Any};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use abreast_compiler::id::{Id, Table};
use abreast_compiler::interface::{HostId, HostType};
use abreast_compiler::ir::{self, DispatchId, DispatchKind, FuncId, Op, TextId};
use abreast_compiler::program::Program;
use abreast_compiler::region::RegionId;
use abreast_compiler::types::{ClassId, TypeId};
use abreast_compiler::vector::KernelId;
use parking_lot::Mutex;

use super::Routine;
use super::host_calls::{HostClass, HostFunction, RustClass};
use super::lanes::KernelState;
use super::tier::NativeCode;
use crate::memory::Constant;
use crate::value::Shapes;
use crate::value::graph::Graph;
use crate::value::nans::FloatFields;

pub struct Executable {
    pub program: Program,
    pub(crate) hosts: Table<HostId, Arc<dyn HostFunction>>,
    /// The routine of each host function that has one, and whether its result is a block.
    pub(crate) routines: Table<HostId, Option<(Routine, bool)>>,
    pub(crate) texts: Table<TextId, Constant>,
    /// Those of the programs that have lent this one their values.
    older_texts: Mutex<Vec<Arc<[Constant]>>>,
    pub(crate) shapes: Shapes,
    pub(crate) tables: Table<DispatchId, DenseTable>,
    pub(crate) regions: Table<RegionId, RegionCode>,
    pub(crate) native: NativeCode,
    pub(crate) kernels: Table<KernelId, KernelState>,
    /// Where the bytes start that say which globals are defined.
    pub(crate) flags_offset: u64,
    /// The function that resumes each class of coroutine frame.
    pub(crate) resumers: hashbrown::HashMap<ClassId, FuncId>,
    /// One for each class of the interface.
    pub(crate) host_classes: Vec<HostClass>,
    /// For each function and parameter that has been lent something, the floats of it that a call may write.
    written_floats: Mutex<hashbrown::HashMap<(FuncId, usize), Arc<FloatFields>>>,
    /// No other executable of this process has the same.
    pub(crate) serial: u64,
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

/// What is worked out once about a region.
pub struct RegionCode {
    /// An element can fail in a way that a script could catch.
    pub can_raise: bool,
    pub has_task_of_chunks: bool,
    /// The kernel that runs its units on lanes.
    pub kernel: Option<KernelId>,
}

impl RegionCode {
    pub fn new(program: &Program, region: RegionId) -> Self {
        let element = &program.module.functions[program.module.regions[region].element];
        Self {
            has_task_of_chunks: program.module.regions[region].form.has_task_of_chunks(&program.module.types),
            kernel: program.loops.of_regions.get(&region).copied(),
            can_raise: element.placed().any(|value| element.can_raise(value) && element.insts[value].op != Op::Poll),
        }
    }
}

impl Executable {
    /// Keeps alive every constant string that the values of another program may hold.
    pub fn keep_constants_of(&self, other: &Self) {
        let mut kept = other.older_texts.lock().clone();
        kept.push(other.texts.iter().cloned().collect());
        self.older_texts.lock().append(&mut kept);
    }

    /// # Safety
    /// The program must be as the compiler made it, for the interface that these functions and classes stand for.
    pub unsafe fn new(program: Program, hosts: Table<HostId, Arc<dyn HostFunction>>, classes: &[RustClass]) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let module = &program.module;
        let routine = |(id, host): (HostId, &Arc<dyn HostFunction>)| {
            let gives_block = matches!(program.interface.functions[id].result, HostType::String | HostType::Array(_));
            // Only the closure says how many steps a call takes.
            Some((host.routine()?, gives_block)).filter(|_| !module.counts_steps)
        };
        Self {
            host_classes: (0..)
                .zip(classes)
                .map(|(number, rust)| HostClass::new(&program, number, rust.clone()))
                .collect(),
            serial: MADE.fetch_add(1, Ordering::Relaxed) + 1,
            routines: hosts.entries().map(routine).collect(),
            hosts,
            texts: module.texts.iter().map(|text| Constant::new(text)).collect(),
            older_texts: Mutex::default(),
            written_floats: Mutex::default(),
            shapes: Shapes::new(module),
            tables: module.dispatches.iter().map(DenseTable::new).collect(),
            regions: module.regions.ids().map(|region| RegionCode::new(&program, region)).collect(),
            native: NativeCode::new(&program),
            kernels: program.loops.kernels.iter().map(KernelState::new).collect(),
            flags_offset: module.globals_size().next_multiple_of(8).into(),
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
        self.host_classes.iter().find(|class| class.rust.id == any::TypeId::of::<T>())
    }

    /// `flat` is the type of the parameter, or for an array, of its elements.
    pub(crate) fn written_floats(&self, function: FuncId, parameter: usize, flat: TypeId) -> Arc<FloatFields> {
        let find = || {
            let types = &self.program.module.types;
            let written = self.program.effects.written_bytes(types, function, parameter);
            let is_written =
                |offset| written.as_ref().is_none_or(|all| all.iter().any(|bytes| bytes.contains(&offset)));
            Arc::new(FloatFields::among(types, flat, is_written))
        };
        self.written_floats.lock().entry((function, parameter)).or_insert_with(find).clone()
    }

    pub(crate) fn graph(&self) -> Graph<'_> {
        Graph { types: &self.program.module.types, shapes: &self.shapes }
    }

    /// How many words the globals take, with a byte after them for each that says whether it is defined.
    pub(crate) fn globals_words(&self) -> usize {
        (self.flags_offset as usize + self.program.module.globals.len()).div_ceil(8)
    }

    pub(crate) fn flag_offset(&self, global: ir::GlobalId) -> u64 {
        self.flags_offset + global.index() as u64
    }
}
