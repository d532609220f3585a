//! What all the threads that run one script have in common, and what each keeps to itself.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use abreast_compiler::ir::GlobalId;
use abreast_compiler::source::FileId;
use abreast_compiler::types::TypeId;
use abreast_runtime::Pool;
use crossbeam_utils::CachePadded;
use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;
use web_time::Instant;

use super::interpreter::Stack;
use super::lanes::{Lanes, Shortcuts, Vectors};
use super::{Activation, Executable, Holdings, Regions, Tier, Watcher};
use crate::control::profile::{Profiler, Recorder};
use crate::control::{DefaultFloats, Limits};
use crate::memory::{Address, Allocator, Block, Counting, Heap};
use crate::value::{Outcome, Place, Store, Tracker, Typed};

#[derive(Clone)]
pub struct Settings {
    pub pool: Arc<Pool>,
    pub tier: Tier,
    pub vectors: Vectors,
    /// Every loop that can runs on lanes at once, however short it is and whichever is faster.
    pub forces_lanes: bool,
    /// Measure each parallel loop, and each copy that a write causes.
    pub keeps_stats: bool,
    /// The host will drop the script after an uncaught error, so a failed loop's writes need not be put back for it.
    pub ends_on_error: bool,
    /// NaNs are not made standard in the memory that the host reads in place.
    pub keeps_nan_bits: bool,
    /// The debugger to compile for.
    pub watcher: Option<Watcher>,
    pub profiler: Option<Profiler>,
}

/// What a run of the top level is to do. It never gives a global a second first value.
pub enum Pending {
    Everything,
    /// Every global, and the statements of each file from an offset on.
    From(Vec<u32>),
    /// These globals alone.
    Globals(HashSet<GlobalId>),
}

/// What a thread keeps from one task to the next.
pub struct Resources {
    pub(super) store: Store,
    /// Only the calling thread's is used, since each task has its own.
    pub tracker: Tracker,
    pub(super) stack: Stack,
    pub(super) sampling_phase: u32,
    /// The bytes that out-of-line operations have gone through since one of them last looked at the limits.
    pub(super) bytes_handled: u64,
    /// How a quick call has ended, if it could not say so by its word.
    pub(super) quick_outcome: Option<Outcome<u64>>,
    pub(super) lanes: Option<Box<Lanes>>,
    pub(super) shortcuts: Shortcuts,
    /// There is one if the script is being profiled.
    pub(super) recorder: Option<Recorder>,
    pub(super) caches: Vec<Kept>,
}

/// A cache of the host's, and how many of its bytes the memory cap has counted.
pub struct Kept {
    pub value: Box<dyn Any + Send + Sync>,
    pub charged: u64,
}

impl Resources {
    /// Takes over the caches of a script that is about to be dropped. They are counted when they are next used.
    pub fn inherit_caches(&mut self, other: &mut Self) {
        for kept in other.caches.drain(..) {
            self.caches.push(Kept { charged: 0, ..kept });
        }
    }
}

/// The resources of helpers that have no task at the moment.
type Shelf = CachePadded<Mutex<Vec<Box<Resources>>>>;

pub struct Shared {
    pub executable: Arc<Executable>,
    pub settings: Settings,
    pub limits: Limits,
    pub deadline: Option<Instant>,
    pub regions: Arc<dyn Regions>,
    /// Counts entries of regions, so that a body can tell the objects that it made.
    pub clock: CachePadded<AtomicU64>,
    /// How many of the loops that are running have had an element fail. While none has, no poll need look at each.
    pub failed_runs: CachePadded<AtomicU64>,
    /// The bytes copied on behalf of each instruction, if stats are kept.
    pub copies: Mutex<HashMap<u32, u64>>,
    /// The calls that a debugger can look at, outermost first.
    pub(super) calls: Mutex<Vec<Activation>>,
    pub holdings: Holdings,
    pub(super) roll: Mutex<super::own_handles::Roll>,
    /// What host functions keep for this script, and for those that take its state.
    pub attachments: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
    pub pending: Pending,
    /// The blocks whose new fields a reload is filling in. A write would go to a copy, whose own would stay blank.
    pub unfinished: HashSet<Block>,
    /// For each type of which a reload has left a value null, what it reported.
    pub cleared: BTreeMap<TypeId, String>,
    pub heap: Arc<Heap>,
    /// One for each thread, so that no two meet at a lock, and each finds its own memory again.
    shelves: Box<[Shelf]>,
    globals: Address,
    /// The memory that `globals` leads to.
    _globals: Vec<u64>,
}

impl Shared {
    /// For a script of which no global is defined yet.
    pub fn new(
        executable: Arc<Executable>,
        settings: Settings,
        limits: Limits,
        regions: Arc<dyn Regions>,
        heap: Arc<Heap>,
    ) -> Self {
        let mut globals = vec![0; executable.globals_words()];
        Self {
            shelves: (0..settings.pool.threads()).map(|_| Shelf::default()).collect(),
            executable,
            settings,
            limits,
            deadline: None,
            roll: Mutex::default(),
            regions,
            clock: CachePadded::default(),
            failed_runs: CachePadded::default(),
            copies: Mutex::default(),
            calls: Mutex::default(),
            holdings: Holdings::default(),
            attachments: Arc::default(),
            pending: Pending::Everything,
            unfinished: HashSet::new(),
            cleared: BTreeMap::new(),
            heap,
            globals: Address::in_vector(&mut globals),
            _globals: globals,
        }
    }

    /// Whether this run of the top level is to run the statement at an offset. The library's files have none.
    pub fn is_pending(&self, file: FileId, offset: u32) -> bool {
        match &self.pending {
            Pending::Everything => true,
            Pending::From(firsts) => firsts.get(file.0 as usize).is_some_and(|&first| offset >= first),
            Pending::Globals(_) => false,
        }
    }

    /// Whether this run of the top level is to give the global its first value.
    pub fn is_due(&self, global: GlobalId) -> bool {
        let is_wanted = !matches!(&self.pending, Pending::Globals(wanted) if !wanted.contains(&global));
        is_wanted && !self.is_defined(global)
    }

    /// Where the globals start.
    #[inline(always)]
    pub fn globals(&self) -> Address {
        self.globals
    }

    pub fn global(&self, global: GlobalId) -> Place {
        let global = &self.executable.program.module.globals[global];
        self.globals.offset(global.offset.into()).typed(global.ty)
    }

    fn flag(&self, global: GlobalId) -> Address {
        assert!(self.executable.program.module.globals.get(global).is_some());
        self.globals.offset(self.executable.flag_offset(global))
    }

    pub fn is_defined(&self, global: GlobalId) -> bool {
        // SAFETY: each global has a flag, which is only written while no other thread runs.
        unsafe { self.flag(global).read::<u8>() != 0 }
    }

    /// # Safety
    /// No other thread may be running the script, and a global that is said to be defined must hold a value.
    pub unsafe fn set_defined(&self, global: GlobalId, is_defined: bool) {
        // SAFETY: each global has a flag.
        unsafe { self.flag(global).write(u8::from(is_defined)) };
    }

    pub fn new_resources(&self, counting: Counting) -> Box<Resources> {
        Box::new(Resources {
            store: Store::new(Allocator::new(self.heap.clone()), counting),
            tracker: Tracker::default(),
            stack: Stack::default(),
            sampling_phase: 0,
            bytes_handled: 0,
            quick_outcome: None,
            lanes: None,
            recorder: self.settings.profiler.as_ref().map(Recorder::new),
            caches: Vec::new(),
            shortcuts: Shortcuts::new(self.executable.kernels.len()),
        })
    }

    /// Lends the work the resources for a task of the pool.
    pub(super) fn with_resources<T>(&self, work: impl FnOnce(&mut Resources) -> T) -> T {
        let (_floats, shelf) =
            (DefaultFloats::enter(), &self.shelves[abreast_runtime::thread_number() % self.shelves.len()]);
        let spare = shelf.lock().pop();
        let mut resources = spare.unwrap_or_else(|| self.new_resources(Counting::Atomic));
        let result = work(&mut resources);
        resources.store.allocator.rest();
        shelf.lock().push(resources);
        result
    }

    /// The bytes that the script's values take. `own` are the calling thread's resources.
    pub fn live_bytes(&mut self, own: &mut Resources) -> u64 {
        let spare = self.shelves.iter_mut().flat_map(|shelf| shelf.get_mut()).map(|resources| &mut **resources);
        for resources in spare.chain([own]) {
            resources.stack.shrink(&mut resources.store.allocator);
            for kept in resources.caches.drain(..) {
                resources.store.allocator.refund(kept.charged);
            }
            resources.store.allocator.settle();
        }
        self.heap.live_bytes()
    }
}
