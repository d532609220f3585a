//! How machine code calls a kernel without the machine's help, once that has nothing left to decide.
//!
//! A gate takes its shortcut if the rounds that are left are few enough to need no poll. If the kernel stops early, the
//! gate asks the machine after all, which closes the shortcut until the kernel has proved itself again.

use abreast_compiler::id::Id;
use abreast_compiler::vector::KernelId;

/// The address of code that takes a workspace and gives an exit, by the System V convention.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Entry(pub usize);

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Shortcut {
    /// 0 while it is closed.
    pub most_rounds: u64,
    /// The thread's record of the kernel keeps this code alive.
    pub entry: Entry,
    pub workspace: usize,
}

/// One thread's shortcuts, one for each kernel. They never move.
pub struct Shortcuts {
    all: Box<[Shortcut]>,
    workspace: usize,
}

impl Shortcuts {
    pub fn new(kernels: usize) -> Self {
        Self { all: vec![Shortcut::default(); kernels].into(), workspace: 0 }
    }

    #[cfg(feature = "native")]
    pub fn first(&self) -> *const Shortcut {
        self.all.as_ptr()
    }

    pub(super) fn open(&mut self, kernel: KernelId, entry: Entry, most_rounds: u64) {
        self.all[kernel.index()] = Shortcut { most_rounds, entry, workspace: self.workspace };
    }

    #[inline]
    pub(super) fn close(&mut self, kernel: KernelId) {
        self.all[kernel.index()].most_rounds = 0;
    }

    /// A workspace that has moved closes them all.
    #[inline]
    pub(super) fn set_workspace(&mut self, workspace: *mut u8) {
        if std::mem::replace(&mut self.workspace, workspace.expose_provenance()) != workspace.addr() {
            self.all.fill(Shortcut::default());
        }
    }
}
