//! One call of a host function: its operands, and what it may ask of the machine.

use std::cell::{Cell, RefCell};

use crate::error::{Cause, Outcome};
use crate::heap::{Address, Place};
use crate::machine::Machine;
use crate::slow::Operands;

/// A host function that takes a `&Call` can make long or large work obey the script's limits.
pub struct Call<'c> {
    machine: &'c dyn AsMachine,
    operands: Operands<'c>,
    next: Cell<usize>,
    /// The addresses that have been lent to be written.
    written: RefCell<smallvec::SmallVec<[Address; 2]>>,
}

/// Hides how long the machine's own borrows last.
trait AsMachine {
    fn with(&self, work: &mut dyn FnMut(&mut Machine<'_>));
}

impl AsMachine for RefCell<&mut Machine<'_>> {
    fn with(&self, work: &mut dyn FnMut(&mut Machine<'_>)) {
        work(&mut self.borrow_mut());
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
    pub(crate) fn new(machine: &'c RefCell<&mut Machine<'_>>, operands: Operands<'c>) -> Self {
        Self { machine, operands, next: Cell::new(0), written: RefCell::default() }
    }

    pub(crate) fn machine<T>(&self, work: impl FnOnce(&mut Machine<'_>) -> T) -> T {
        let (mut work, mut result) = (Some(work), None);
        self.machine.with(&mut |machine| result = work.take().map(|work| work(machine)));
        result.expect("the machine does the work once")
    }

    pub(crate) fn halting<T>(&self, work: impl FnOnce(&mut Machine<'_>) -> Outcome<T>) -> Result<T, Halt> {
        self.machine(work).map_err(|_| Halt(()))
    }

    fn take(&self, count: usize) -> usize {
        self.next.replace(self.next.get() + count)
    }

    pub(crate) fn next_word(&self) -> u64 {
        self.operands.word(self.take(1))
    }

    pub(crate) fn next_address(&self) -> Address {
        self.operands.address(self.take(1))
    }

    pub(crate) fn next_wide(&self) -> Place {
        self.operands.wide(self.take(2))
    }

    /// The next operand, to be written. Two references may be one place, but two `&mut`s may not.
    pub(crate) fn next_exclusive(&self) -> Outcome<Address> {
        let address = self.next_address();
        if self.written.borrow().contains(&address) {
            return Err(
                self.machine(|machine| machine.fail("a host function cannot write one place through two arguments"))
            );
        }
        self.written.borrow_mut().push(address);
        Ok(address)
    }

    /// Fails if the script has been cancelled or has passed its deadline.
    pub fn poll(&self) -> Result<(), Halt> {
        self.halting(|machine| machine.poll())
    }

    /// Fails unless the script could have so many more bytes. A function asks before it builds a large result.
    pub fn expect_bytes(&self, bytes: u64) -> Result<(), Halt> {
        self.halting(|machine| {
            if !machine.own.allocator.charge(bytes) {
                return Err(machine.out_of_memory());
            }
            machine.own.allocator.refund(bytes);
            // What the cap allows, the system may still refuse.
            let is_there = usize::try_from(bytes)
                .is_ok_and(|bytes| bytes < 1 << 24 || Vec::<u8>::new().try_reserve_exact(bytes).is_ok());
            if is_there { Ok(()) } else { Err(machine.out_of_memory()) }
        })
    }

    /// Ends the run with a status. Nothing catches that, and no destructor runs.
    pub fn exit(&self, status: i32) -> Halt {
        self.machine(|machine| machine.raise(Cause::Exit(status)));
        Halt(())
    }

    /// Does something now. In a parallel body it is done after the loop, in element order, up to a failing element.
    pub fn in_element_order(&self, work: impl FnOnce() + Send + 'static) {
        self.machine(|machine| machine.after_loops(Box::new(work)));
    }

    /// How many threads a parallel loop may use, the calling one included.
    pub fn thread_count(&self) -> usize {
        self.machine(|machine| machine.shared.settings.pool.threads())
    }
}
