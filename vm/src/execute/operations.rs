//! The operations that every tier leaves to out-of-line code: the IR's primitives, and calls of host functions.

use abreast_compiler::interface::{HostEffect, HostId};
use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::ir::{Access, DispatchId, GlobalId, Primitive};
use abreast_compiler::source::FileId;
use abreast_compiler::types::{TypeId, VAR_PAYLOAD};
use abreast_compiler::vector::KernelId;

use crate::control::error::{Cause, Outcome, Raised, Stop};
use crate::execute::machine::Machine;
use crate::host::Call;
use crate::memory::{Address, Block, Place};
use crate::value::MapLayout;

/// The operands of an instruction, read as its types say.
#[derive(Clone, Copy)]
pub struct Operands<'o>(&'o [u64]);

impl<'o> Operands<'o> {
    pub const NONE: Self = Self(&[]);

    /// # Safety
    /// The words must be what typed code computed for the instruction that they are used for.
    pub unsafe fn new(words: &'o [u64]) -> Self {
        Self(words)
    }

    /// The one operand of something that takes an address.
    pub fn of_address(address: &'o Address) -> Self {
        address.to_word();
        // SAFETY: an address is one word, and its provenance has just been exposed.
        Self(std::slice::from_ref(unsafe { &*std::ptr::from_ref(address).cast() }))
    }

    pub fn words(self) -> &'o [u64] {
        self.0
    }

    #[inline]
    pub fn word(self, at: usize) -> u64 {
        self.0[at]
    }

    #[inline]
    pub fn address(self, at: usize) -> Address {
        // SAFETY: whoever made the operands vouched for the words, and the instruction says that this one is an address.
        unsafe { Address::from_word(self.0[at]) }
    }

    #[inline]
    pub fn block(self, at: usize) -> Block {
        // SAFETY: likewise, for a block.
        unsafe { Block::from_word(self.0[at]) }
    }

    #[inline]
    pub fn ty(self, at: usize) -> TypeId {
        TypeId(self.0[at] as u32)
    }

    /// An address, and the type after it.
    #[inline]
    pub fn wide(self, at: usize) -> Place {
        self.address(at).typed(self.ty(at + 1))
    }

    #[must_use]
    pub fn from(self, at: usize) -> Self {
        Self(&self.0[at..])
    }
}

fn access(word: u64) -> Access {
    if word == 0 { Access::Read } else { Access::Write }
}

impl Machine<'_> {
    /// Gives the primitive's word, or 0 if it has none.
    pub fn primitive(&mut self, primitive: Primitive, ty: TypeId, operands: Operands<'_>) -> Outcome<u64> {
        use Primitive::*;
        let (types, executable) = (self.types, self.executable);
        let (word, address) = (|at| operands.word(at), |at| operands.address(at));
        let place = |at| operands.address(at).typed(ty);
        let array = || operands.address(0).typed(executable.shapes[ty].array.unwrap_or(ty));
        let nothing = |()| 0;
        // A dynamic step also says what type it found.
        let typed = |place: Place| {
            operands.address(operands.words().len() - 3).write(u64::from(place.ty.0));
            place.address.to_word()
        };
        match primitive {
            Fill => self.fill(place(0), word(1), address(2)).map(nothing),
            Push => self.insert(array(), address(0).block().length()).map(Address::to_word),
            Insert => self.insert(array(), word(1)).map(Address::to_word),
            Pop => self.remove(array(), None).map(Address::to_word),
            Remove => self.remove(array(), Some(word(1))).map(Address::to_word),
            Truncate => self.truncate(place(0), word(1)).map(nothing),
            Reserve => self.reserve(place(0), word(1)).map(nothing),
            Swap => self.swap(place(0), address(1)).map(nothing),
            Append => self.append(address(0), place(1)).map(nothing),
            Format => self
                .append_formatted(address(0), place(1), &self.executable.program.module.specs[word(2) as usize])
                .map(nothing),
            Order => Ok(address(0).block().bytes().cmp(address(1).block().bytes()) as i64 as u64),
            EightBytes => {
                let rest = operands.block(0).bytes().get(word(1) as usize..).unwrap_or_default();
                Ok(rest.iter().take(8).rfold(0, |word, &byte| word << 8 | u64::from(byte)))
            }
            Equal if ty == TypeId::STRING => {
                let (one, other) = (address(0).block().bytes(), address(1).block().bytes());
                self.spend(one.len().min(other.len()) as u64)?;
                Ok((one == other).into())
            }
            Equal => self.equal(place(0), place(1)).map(u64::from),
            Find | Lookup | Enter | Erase | NextEntry | EntryKey | EntryValue => {
                self.map_primitive(primitive, ty, operands)
            }
            Allocate => self.allocate(address(0), ty).map(Address::to_word),
            Deallocate => {
                address(0).block().free_object(&mut self.own.allocator, types.size(ty));
                Ok(0)
            }
            Become => {
                Block::around(address(0)).set_object_type(ty);
                Ok(0)
            }
            Derives => Ok(self.derives(operands.ty(0), ty).into()),
            Downgrade => {
                self.copy_value(address(0), place(1));
                Ok(0)
            }
            Lock => {
                let block = address(1).block();
                address(0).write(if !block.is_null() && block.try_retain() { block.to_word() } else { 0 });
                Ok(0)
            }
            Expired => Ok((address(0).block().is_null() || address(0).block().count() == 0).into()),
            Wrap => self.wrap(address(0), place(1)).map(nothing),
            Convert => self.convert(place(0), operands.wide(1)).map(nothing),
            Assign => self.assign(operands.wide(0), address(2)).map(nothing),
            DynamicIndex => self.dynamic_index(operands.wide(0), address(2), word(4), access(word(5))).map(typed),
            DynamicField => {
                self.dynamic_field(operands.wide(0), operands.block(2).bytes(), word(4), access(word(5))).map(typed)
            }
            Unwrap => self.unwrap(operands.wide(0), word(3), access(word(4))).map(typed),
            UnwrappedType => Ok(self.unwrapped_type(operands.wide(0)).0.into()),
            Operate => self.operate(address(0), operands.block(1).bytes(), [address(2), address(3)]).map(nothing),
            OperateOnOne => self.operate_on_one(address(0), operands.block(1).bytes(), address(2)).map(nothing),
            Truth => self.truth(address(0)).map(u64::from),
            Throw => Err(self.raise(Cause::Thrown([address(0).read(), address(0).offset(VAR_PAYLOAD.into()).read()]))),
            Fail => Err(self.fail(String::from_utf8_lossy(address(0).block().bytes()))),
            Catch => self.catch(address(0)).map(nothing),
            Responds | Require => {
                match (self.executable.tables[DispatchId(word(1) as u32)].get(operands.ty(0)), primitive) {
                    (None, Require) => Err(self.no_target(DispatchId(word(1) as u32), operands.ty(0))),
                    (target, _) => Ok(target.is_some().into()),
                }
            }
            IsPending => Ok(self.shared.is_pending(FileId(word(0) as u32), word(1) as u32).into()),
            IsDue => Ok(self.is_due(GlobalId(word(0) as u32)).into()),
            LeastDistance => Ok(executable.kernels[KernelId(word(0) as u32)].least_distance.load(Relaxed) as u64),
            RunLanes => Ok(self.run_lanes(address(0), KernelId(word(1) as u32))),
            Expect => unreachable!("only the vectorizer sees it"),
            OpenLease => Ok(self.open_lease(word(0))),
            PinBlock => self.pin(word(0), place(1), access(word(2))).map(Block::to_word),
            MergeLease => {
                self.merge_lease(word(0), word(1));
                Ok(0)
            }
            LoosenLease => {
                self.loosen_lease(address(0).read());
                Ok(0)
            }
            CloseLease => {
                let lease = address(0).read();
                address(0).write(0u64);
                self.close_lease(lease);
                Ok(0)
            }
        }
    }

    #[cold]
    pub fn no_target(&mut self, table: DispatchId, ty: TypeId) -> Stop {
        self.fail(format!("{} {}", self.types.name(ty), self.executable.program.module.dispatches[table].what))
    }

    /// Constructs a `var` of the pending error, or goes on raising it.
    fn catch(&mut self, var: Address) -> Outcome {
        self.check_abort()?;
        let raised = self.error.take_if(|raised| raised.can_be_caught()).ok_or(Stop)?;
        match (&raised.cause, self.executable.program.module.error_type) {
            (&Cause::Thrown([held, word]), _) => {
                var.write(held);
                var.offset(VAR_PAYLOAD.into()).write(word);
                Ok(())
            }
            (_, Some(ty)) => self.engine_error(var, ty, &raised),
            (_, None) => Err(self.resume(raised)),
        }
    }

    /// The fields of an `Error` are its message, its file, its line and its column.
    fn engine_error(&mut self, var: Address, ty: TypeId, raised: &Raised) -> Outcome {
        let program = &self.executable.program;
        let span = raised.frames(program).next().map(|frame| frame.span).unwrap_or_default();
        let (position, empty) = (program.sources.position(span), Block::empty().to_word());
        let mut fields = [empty, empty, position.line.into(), position.column.into()];
        let (error, message) = (Address::of(&mut fields).typed(ty), self.error_text(raised));
        let texts = [(0, message.as_str()), (8, &program.sources.file(span.file).name)];
        let filled = texts
            .into_iter()
            .try_for_each(|(offset, text)| self.new_string(error.address.offset(offset), text.as_bytes()));
        filled.inspect_err(|_| self.drop_value(error))?;
        self.wrap(var, error)
    }

    #[inline(always)]
    pub fn map_primitive(&mut self, primitive: Primitive, ty: TypeId, operands: Operands<'_>) -> Outcome<u64> {
        use Primitive::*;
        let (word, address) = (|at| operands.word(at), |at| operands.address(at));
        let (types, found) = (self.types, |place: Place| place.address.to_word());
        match primitive {
            Find => self.find(operands.block(0), operands.ty(2), address(1)).map(found),
            Lookup => Ok(self.lookup(operands.block(0), operands.ty(2), address(1)).map_or(0, found)),
            Enter => self.enter(address(0).typed(ty), address(1), address(2)).map(|()| 0),
            Erase => self.erase(address(0).typed(ty), address(1)).map(u64::from),
            NextEntry => Ok(MapLayout::new(types, ty).next_entry(operands.block(0), word(1)).unwrap_or(u64::MAX)),
            EntryKey => Ok(found(MapLayout::new(types, operands.ty(2)).key(operands.block(0), word(1)))),
            EntryValue => Ok(found(MapLayout::new(types, operands.ty(2)).value(operands.block(0), word(1)))),
            _ => unreachable!("{primitive:?} is not about maps"),
        }
    }

    #[inline(always)]
    pub fn host_call(&mut self, function: HostId, operands: Operands<'_>) -> Outcome<u64> {
        // Script code may run in such a call anyway, so the destructors of what the host has let go of may too.
        if self.has_dropped() && self.executable.program.interface.functions[function].effect == HostEffect::Reentrant {
            self.release_dropped();
        }
        self.check_abort()?;
        /// A host function may take any time, so the limits are looked at after a few dozen calls at most.
        const CALL_WEIGHT: u64 = 8 << 10;
        self.spend(CALL_WEIGHT)?;
        let (types, function) =
            (&self.executable.program.module.host_operands[function], &*self.executable.hosts[function]);
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| function(&Call::new(self, operands, types))));
        outcome.unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(self
                .raise(Cause::Fatal(format!("a host function panicked: {}", message.unwrap_or("it gave no message")))))
        })
    }
}
