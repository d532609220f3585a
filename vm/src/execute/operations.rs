//! The IR's primitives, which every tier leaves to out-of-line code.
//!
//! # Safety
//! The operands of each function here must be what typed code has computed for its instruction.

#![expect(unsafe_op_in_unsafe_fn, reason = "the functions share one contract, which stands above")]

use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::ir::marks::MarkId;
use abreast_compiler::ir::{Access, DispatchId, GlobalId, Primitive};
use abreast_compiler::source::FileId;
use abreast_compiler::types::{TypeId, VAR_PAYLOAD};
use abreast_compiler::vector::KernelId;

use super::parts::lend;
use super::{Machine, Operands};
use crate::control::{Cause, Raised};
use crate::memory::{Address, Block};
use crate::value::{Outcome, Place, Stop, Typed, Value, derives, same_bytes};

fn access(word: u64) -> Access {
    if word == 0 { Access::Read } else { Access::Write }
}

impl Machine<'_> {
    /// Gives the primitive's word, or 0 if it has none.
    #[inline(never)]
    pub(super) unsafe fn primitive(
        &mut self,
        primitive: Primitive,
        ty: TypeId,
        operands: Operands<'_>,
    ) -> Outcome<u64> {
        self.known_primitive(primitive, ty, operands)
    }

    /// The same, for a caller that is compiled for one primitive.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn known_primitive(
        &mut self,
        primitive: Primitive,
        ty: TypeId,
        operands: Operands<'_>,
    ) -> Outcome<u64> {
        use Primitive::*;
        let (types, executable) = (self.types, self.executable);
        let (word, address) = (|at| operands.word(at), |at| operands.address(at));
        let place = |at| operands.address(at).typed(ty);
        let array = || operands.address(0).typed(executable.shapes[ty].array.unwrap_or(ty));
        let (nothing, found) = (|()| 0, |place: Place| place.address.to_word());
        // A dynamic step also says what type it found.
        let typed = |place: Place| {
            operands.address(operands.words().len() - 3).write(u64::from(place.ty.0));
            place.address.to_word()
        };
        match primitive {
            Fill => self.values().fill(place(0), word(1), address(2)).map(nothing),
            Push => self.values().insert(array(), address(0).block().length()).map(Address::to_word),
            Insert => self.values().insert(array(), word(1)).map(Address::to_word),
            Pop => self.values().remove(array(), None).map(Address::to_word),
            Remove => self.values().remove(array(), Some(word(1))).map(Address::to_word),
            Truncate => self.values().truncate(place(0), word(1)).map(nothing),
            Reserve => self.values().reserve(place(0), word(1)).map(nothing),
            Swap => self.values().swap(place(0), address(1)).map(nothing),
            CountChunks => self.count_chunks(operands.block(0), word(1) as i64),
            CountParts => self.count_parts(operands.block(0), operands.block(1)),
            Lend => Ok(lend(address(2), operands.block(0).element(word(3), self.stride(ty)), word(4)).to_word()),
            Append => self.values().append(address(0), place(1)).map(nothing),
            Format => self
                .values()
                .append_formatted(address(0), place(1), &executable.program.module.specs[word(2) as usize])
                .map(nothing),
            Order => {
                let (one, other) = (address(0).block().bytes(), address(1).block().bytes());
                self.spend_later(one.len().min(other.len()) as u64);
                Ok(one.cmp(other) as i64 as u64)
            }
            EightBytes => {
                let rest = operands.block(0).bytes().get(word(1) as usize..).unwrap_or_default();
                Ok(rest.iter().take(8).rfold(0, |word, &byte| word << 8 | u64::from(byte)))
            }
            Equal if ty == TypeId::STRING => {
                let (one, other) = (address(0).block().bytes(), address(1).block().bytes());
                self.spend(one.len().min(other.len()) as u64)?;
                Ok(same_bytes(one, other).into())
            }
            Equal => self.values().equal(place(0), place(1)).map(u64::from),
            Find => self.values().find(operands.block(0), operands.ty(2), address(1)).map(found),
            Lookup => Ok(self.values().lookup(operands.block(0), operands.ty(2), address(1)).map_or(0, found)),
            FindWord => self.values().find(operands.block(0), operands.ty(2), Address::of(&mut [word(1)])).map(found),
            LookupWord => {
                let key = &mut [word(1)];
                Ok(self.values().lookup(operands.block(0), operands.ty(2), Address::of(key)).map_or(0, found))
            }
            Found => Ok(word(0)),
            Enter => self.values().enter(place(0), address(1), address(2)).map(nothing),
            Erase => self.values().erase(place(0), address(1)).map(u64::from),
            NextEntry => Ok(executable.shapes[ty].map.next_entry(operands.block(0), word(1)).unwrap_or(u64::MAX)),
            EntryKey => Ok(found(executable.shapes[operands.ty(2)].map.key(operands.block(0), word(1)))),
            EntryValue => Ok(found(executable.shapes[operands.ty(2)].map.value(operands.block(0), word(1)))),
            EntryAt => Ok(self.task.as_ref().map_or(0, |task| task.statement.entry_at(word(0) as usize, word(1)))),
            Allocate => self.values().allocate(address(0), ty).map(Address::to_word),
            Compact => self.values().compact_map(place(0)).map(nothing),
            Deallocate => {
                self.deallocate(address(0), ty);
                Ok(0)
            }
            Enroll => {
                self.enroll(crate::memory::Block::around(address(0)));
                Ok(0)
            }
            OwnHandle => self.own_handle(address(0).typed(ty), address(1), word(2) != 0).map(nothing),
            Abandon => {
                self.abandon(address(0));
                Ok(0)
            }
            Track => {
                self.track(address(0), ty);
                Ok(0)
            }
            Become => {
                Block::around(address(0)).set_object_type(ty);
                Ok(0)
            }
            Derives => Ok(derives(types, operands.ty(0), ty).into()),
            IsHandle => Ok(types.is_handle(operands.ty(0)).into()),
            Downgrade => {
                self.values().copy_value(address(0), place(1));
                Ok(0)
            }
            Lock => {
                let block = address(1).block();
                address(0).write(if !block.has_expired() && block.try_retain() { block.to_word() } else { 0 });
                Ok(0)
            }
            Expired => Ok(address(0).block().has_expired().into()),
            Wrap => self.values().wrap(address(0), place(1)).map(nothing),
            Convert => self.values().convert(place(0), operands.wide(1)).map(nothing),
            Assign => self.values().assign(operands.wide(0), address(2)).map(nothing),
            DynamicIndex => {
                self.values().dynamic_index(operands.wide(0), address(2), word(4), access(word(5))).map(typed)
            }
            DynamicField => self
                .values()
                .dynamic_field(operands.wide(0), operands.block(2).bytes(), word(4), access(word(5)))
                .map(typed),
            Unwrap => self.values().unwrap(operands.wide(0), word(3), access(word(4))).map(typed),
            UnwrappedType => Ok(Value::new(types, operands.wide(0)).unwrapped_type().0.into()),
            Operate => {
                self.values().operate(address(0), operands.block(1).bytes(), [address(2), address(3)]).map(nothing)
            }
            OperateOnOne => {
                self.values().operate_on_one(address(0), operands.block(1).bytes(), address(2)).map(nothing)
            }
            Truth => self.values().truth(address(0)).map(u64::from),
            Throw => Err(self.raise(Cause::Thrown([address(0).read(), address(0).offset(VAR_PAYLOAD.into()).read()]))),
            Fail => Err(self.fail(String::from_utf8_lossy(address(0).block().bytes()))),
            Catch => self.catch(address(0)).map(nothing),
            Dismiss => self.take_caught().map(|raised| self.discard(raised)).map(nothing),
            Responds | Require => {
                match (self.executable.tables[DispatchId(word(1) as u32)].get(operands.ty(0)), primitive) {
                    (None, Require) => Err(self.no_target(DispatchId(word(1) as u32), operands.ty(0))),
                    (target, _) => Ok(target.is_some().into()),
                }
            }
            IsPending => Ok(self.shared.is_pending(FileId(word(0) as u32), word(1) as u32).into()),
            IsDue => Ok(self.shared.is_due(GlobalId(word(0) as u32)).into()),
            Mark | MarkPlace => {
                self.mark(MarkId(word(0) as u32), (primitive == MarkPlace).then(|| operands.wide(1)));
                Ok(0)
            }
            LeastDistance => Ok(executable.kernels[KernelId(word(0) as u32)].least_distance.load(Relaxed) as u64),
            RunLanes => Ok(self.run_lanes(address(0), KernelId(word(1) as u32))),
            Expect => unreachable!("only the vectorizer sees it"),
            Watch => {
                self.watch(operands.wide(0), word(2), address(3));
                Ok(0)
            }
            OpenLease => Ok(self.values().open_lease(word(0))),
            PinBlock => self.values().pin(word(0), place(1), access(word(2))).map(Block::to_word),
            Claim => {
                self.values().claim(address(0), types.size(ty).into());
                Ok(0)
            }
            MergeLease => {
                self.values().merge_lease(word(0), word(1));
                Ok(0)
            }
            LoosenLease => {
                self.values().loosen_lease(address(0).read());
                Ok(0)
            }
            CloseLease => {
                let lease = address(0).read();
                address(0).write(0u64);
                self.values().close_lease(lease);
                Ok(0)
            }
        }
    }

    #[cold]
    pub(super) fn no_target(&mut self, table: DispatchId, ty: TypeId) -> Stop {
        let (what, note) = (&self.executable.program.module.dispatches[table].what, self.note_on_cleared_var(ty));
        self.fail(format!("{} {what}{note}", self.types.name(ty)))
    }

    /// The pending error, if it can be caught.
    fn take_caught(&mut self) -> Outcome<Box<Raised>> {
        self.check_abort()?;
        self.error.take_if(|raised| raised.can_be_caught()).ok_or(Stop)
    }

    /// Constructs a `var` of the pending error, or goes on raising it.
    unsafe fn catch(&mut self, var: Address) -> Outcome {
        let raised = self.take_caught()?;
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
    unsafe fn engine_error(&mut self, var: Address, ty: TypeId, raised: &Raised) -> Outcome {
        let program = &self.executable.program;
        let span = raised.frames(program).next().map(|frame| frame.span).unwrap_or_default();
        let (position, empty) = (program.sources.position(span), Block::empty().to_word());
        let mut fields = [empty, empty, position.line.into(), position.column.into()];
        let (error, message) = (Address::of(&mut fields).typed(ty), self.error_text(raised));
        let texts = [(0, message.as_str()), (8, &program.sources.file(span.file).name)];
        let filled = texts
            .into_iter()
            .try_for_each(|(offset, text)| self.values().new_string(error.address.offset(offset), text.as_bytes()));
        filled.inspect_err(|_| self.values().drop_value(error))?;
        self.values().wrap(var, error)
    }

    /// Makes a container unique for typed code that cannot raise here.
    #[cold]
    pub(super) unsafe fn unshare_or_abort(&mut self, place: Place) -> Block {
        let pending = self.error.take();
        let block = self.values().unshare(place).unwrap_or(Block::empty());
        if let Some(raised) = std::mem::replace(&mut self.error, pending) {
            self.abort(raised);
        }
        block
    }
}
