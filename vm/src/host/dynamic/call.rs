//! One call between the host and a script: its operands, and what the host may ask of the machine meanwhile.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use abreast_compiler::types::{TypeId, Types};
use parking_lot::{RwLockReadGuard, RwLockWriteGuard};

use crate::control::Cause;
use crate::execute::{Machine, Operands, Vectors};
use crate::memory::Address;
use crate::value::cell::Contents;
use crate::value::{Outcome, Place, Stop, Typed};

/// What conversions give. The script sees an error as one that it can catch.
pub type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A host function that takes a `&Call` can make long or large work obey the script's limits.
pub struct Call<'c> {
    /// It is borrowed for `'c`, and its own borrows last longer than that.
    machine: NonNull<Machine<'c>>,
    is_busy: Cell<bool>,
    operands: Operands<'c>,
    types: &'c [TypeId],
    program_types: &'c Types,
    next: Cell<usize>,
    /// The first memory that the host may write, which most calls have no more of.
    written: Cell<Option<(Address, Address)>>,
    /// The host has a [`View`](super::View) as a parameter, which may lead anywhere through handles.
    is_viewing: Cell<bool>,
    /// The bytes of the inner containers that the host has read.
    copied: Cell<u64>,
    loans: ManuallyDrop<RefCell<Vec<Loan>>>,
    borrow: PhantomData<&'c mut ()>,
}

/// Something that a parameter needs until the call ends.
pub(in crate::host) enum Loan {
    /// Script memory that the host may write.
    Written(Range<Address>),
    /// An aligned copy, which may have to go back.
    Copied(#[expect(dead_code, reason = "it is held to be dropped")] Box<dyn Any>),
    /// Locks on objects of the host's.
    Reading(#[expect(dead_code, reason = "it is held to be dropped")] RwLockReadGuard<'static, Contents>),
    Writing(#[expect(dead_code, reason = "it is held to be dropped")] RwLockWriteGuard<'static, Contents>),
}

impl Drop for Call<'_> {
    /// Most calls have borrowed nothing, and should pay nothing for the others.
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        fn end(loans: &RefCell<Vec<Loan>>) {
            loans.take();
        }
        if self.loans.get_mut().capacity() > 0 {
            end(&self.loans);
        }
    }
}

/// Says that the run is ending. A host function passes it on as its error.
#[derive(Debug)]
pub struct Halt(());

impl std::fmt::Display for Halt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the script's run is ending")
    }
}

impl std::error::Error for Halt {}

impl<'c> Call<'c> {
    /// `types` has the type of each operand.
    #[inline]
    pub(crate) fn new(machine: &'c mut Machine<'_>, operands: Operands<'c>, types: &'c [TypeId]) -> Self {
        let program_types = machine.types;
        let (machine, loans) = (NonNull::from(machine).cast(), ManuallyDrop::default());
        Self {
            machine,
            is_busy: Cell::new(false),
            operands,
            types,
            program_types,
            next: Cell::new(0),
            written: Cell::new(None),
            is_viewing: Cell::new(false),
            copied: Cell::new(0),
            loans,
            borrow: PhantomData,
        }
    }

    /// A call from the host, which has no operands.
    #[inline]
    pub(crate) fn inward(machine: &'c mut Machine<'_>) -> Self {
        Self::new(machine, Operands::NONE, &[])
    }

    #[inline]
    pub(crate) fn machine<T>(&self, work: impl FnOnce(&mut Machine<'_>) -> T) -> T {
        assert!(!self.is_busy.replace(true), "a call is used while the script is running on its behalf");
        // SAFETY: the machine is borrowed for as long as the call lasts, and the flag keeps this use of it the only one.
        // `work` accepts any lifetimes, so it can put nothing in that does not live long enough.
        let result = work(unsafe { &mut *self.machine.as_ptr() });
        self.is_busy.set(false);
        result
    }

    #[inline]
    pub(crate) fn types(&self) -> &'c Types {
        self.program_types
    }

    pub(crate) fn halting<T>(&self, work: impl FnOnce(&mut Machine<'_>) -> Outcome<T>) -> Result<T, Halt> {
        self.machine(work).map_err(|_| Halt(()))
    }

    /// Raises the host's error, unless one of the machine's own is on its way.
    #[cold]
    pub(crate) fn fail(&self, error: impl std::fmt::Display) -> Stop {
        let message = error.to_string();
        self.machine(|machine| if machine.has_error() { Stop } else { machine.fail(message) })
    }

    #[inline]
    pub(crate) fn operand_count(&self) -> usize {
        self.operands.words().len()
    }

    #[inline]
    fn take(&self, count: usize) -> usize {
        self.next.replace(self.next.get() + count)
    }

    #[inline]
    pub(crate) fn next_type(&self) -> TypeId {
        self.types[self.next.get()]
    }

    #[inline]
    pub(crate) fn next_word(&self) -> u64 {
        self.operands.word(self.take(1))
    }

    #[inline]
    pub(crate) fn next_address(&self) -> Address {
        self.operands.address(self.take(1))
    }

    /// The function is taken to go through all of it.
    ///
    /// # Safety
    /// The next operand must be a string that is held for the call.
    #[inline]
    pub(crate) unsafe fn next_text(&self) -> Outcome<&[u8]> {
        // SAFETY: the caller vouches for the operand.
        let text = unsafe { self.next_address().block().bytes() };
        self.machine(|machine| machine.spend(text.len() as u64))?;
        Ok(text)
    }

    #[inline]
    pub(crate) fn next_place(&self) -> Place {
        let ty = self.next_type();
        self.next_address().typed(ty)
    }

    #[inline]
    pub(crate) fn next_wide(&self) -> Place {
        self.operands.wide(self.take(2))
    }

    pub(in crate::host) fn keep(&self, loan: Loan) {
        self.loans.borrow_mut().push(loan);
    }

    /// Claims script memory for a `&mut`. Two references may be one place, but two of those may not.
    #[inline]
    pub(in crate::host) fn claim(&self, start: Address, bytes: u64) -> Outcome {
        match self.written.get() {
            Some((first, end)) => return self.claim_more(first..end, start..start.offset(bytes)),
            None => self.written.set(Some((start, start.offset(bytes)))),
        }
        Ok(())
    }

    fn claim_more(&self, first: Range<Address>, claimed: Range<Address>) -> Outcome {
        let overlaps = |other: &Range<Address>| other.start < claimed.end && claimed.start < other.end;
        if overlaps(&first)
            || self.loans.borrow().iter().any(|loan| matches!(loan, Loan::Written(other) if overlaps(other)))
        {
            return Err(self.fail("a host function cannot write one place through two arguments"));
        }
        self.keep(Loan::Written(claimed));
        Ok(())
    }

    /// Whether the host holds a `&mut` into the script's memory.
    pub(in crate::host) fn is_writing(&self) -> bool {
        self.written.get().is_some()
    }

    pub(in crate::host) fn start_viewing(&self) {
        self.is_viewing.set(true);
    }

    pub(in crate::host) fn is_viewing(&self) -> bool {
        self.is_viewing.get()
    }

    /// Fails if the script has been cancelled or has passed its deadline.
    pub fn poll(&self) -> Result<(), Halt> {
        self.halting(|machine| machine.poll())
    }

    /// Fails unless the script could have so many more bytes. A function asks before it builds a large result.
    pub fn expect_bytes(&self, bytes: u64) -> Result<(), Halt> {
        self.halting(|machine| {
            machine.expect_bytes(bytes)?;
            // What the cap allows, the system may still refuse.
            let is_there = usize::try_from(bytes)
                .is_ok_and(|bytes| bytes < 1 << 24 || Vec::<u8>::new().try_reserve_exact(bytes).is_ok());
            if is_there { Ok(()) } else { Err(machine.out_of_memory()) }
        })
    }

    /// Rows that share one block cost a script little, but the host's copy of each is its own. So that is limited too.
    pub(super) fn count_copied(&self, bytes: u64) -> Result<(), Halt> {
        const TIMES_THE_CAP: u64 = 4;
        self.copied.set(self.copied.get().saturating_add(bytes));
        self.halting(|machine| match machine.shared.limits.memory_cap {
            Some(cap) if self.copied.get() / TIMES_THE_CAP > cap => Err(machine.out_of_memory()),
            _ => Ok(()),
        })
    }

    /// Ends the run with a status. Nothing catches that, and no destructor runs.
    pub fn exit(&self, status: i32) -> Halt {
        self.machine(|machine| machine.raise(Cause::Exit(status)));
        Halt(())
    }

    /// Does something now. In a parallel body it is done after the loop, in element order, up to a failing element.
    pub fn in_element_order(&self, work: impl FnOnce() + Send + 'static) {
        self.in_element_order_holding(0, work);
    }

    /// The same for work that owns so many bytes on the heap. They count against the memory cap while it waits.
    pub fn in_element_order_holding(&self, bytes: u64, work: impl FnOnce() + Send + 'static) {
        self.machine(|machine| machine.after_loops(bytes, Box::new(work)));
    }

    /// The script's own `T`, for what the host keeps on its behalf, such as open files. It starts as the default, goes
    /// along through reloads and snapshots, and is dropped with the last script or snapshot that has it.
    pub fn attachment<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        self.machine(|machine| {
            let mut all = machine.shared.attachments.lock();
            if let Some(known) = all.iter().find_map(|known| known.clone().downcast().ok()) {
                return known;
            }
            let new = Arc::<T>::default();
            all.push(new.clone());
            new
        })
    }

    /// What the calling script was given by [`Limits::tag`](crate::Limits::tag).
    #[doc(hidden)]
    pub fn tag(&self) -> usize {
        self.machine(|machine| machine.shared.limits.tag)
    }

    /// Whether the call comes from a parallel body, however many threads run that.
    pub fn is_in_parallel_body(&self) -> bool {
        self.machine(|machine| machine.task().is_some())
    }

    /// The vector instructions that kernels may use.
    pub fn vectors(&self) -> Vectors {
        self.machine(|machine| machine.shared.settings.vectors)
    }

    /// How many threads a parallel loop may use, the calling one included.
    pub fn thread_count(&self) -> usize {
        self.machine(|machine| machine.shared.settings.pool.threads())
    }
}
