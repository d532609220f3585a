//! The calls that go up to the host: its functions, the defaults of its structs, and the cloning of its objects.

#![expect(unsafe_op_in_unsafe_fn, reason = "these functions have the value layer's contract")]

use std::any::{self, Any};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use abreast_compiler::interface::{HostEffect, HostId, HostKind};
use abreast_compiler::ir::FuncId;
use abreast_compiler::program::Program;
use abreast_compiler::types::{ClassKind, FixedLayout, Type, TypeId};

use super::errors::BYTES_BETWEEN_CHECKS;
use super::{Codec, DECLINED, Machine, Operands, Routine};
use crate::control::Cause;
use crate::memory::{Address, Room};
use crate::value::cell::{HostObject, host_object};
use crate::value::{Outcome, ParallelRules, Parts, Place, Random, Runner, Stop, Typed, object_of};

pub trait HostFunction: Send + Sync {
    /// Gives the result's word, or 0 if it has none. `types` has the type of each operand.
    ///
    /// # Safety
    /// The operands must be what typed code computes for a call of the function as it was declared.
    unsafe fn call(&self, machine: &mut Machine<'_>, operands: Operands<'_>, types: &[TypeId]) -> Outcome<u64>;

    /// A routine for the common calls. It gives a result that is a block, and does not get the address for that.
    fn routine(&self) -> Option<Routine> {
        None
    }

    /// A way in for generated code, if the function needs next to nothing of the machine.
    fn quick_call(&self) -> Option<QuickCall> {
        None
    }
}

/// Calls a host function with `function`, the machine and the address of the operands, and gives its result's word.
///
/// It gives [`DECLINED`] to have the machine take the call over. Either it has then done nothing, or it has made the
/// call and [left the outcome](Machine::leave_outcome).
pub struct QuickCall {
    pub code: unsafe extern "C" fn(*const (), &mut Machine<'_>, *const u64) -> u64,
    pub function: *const (),
}

/// A host function may take any time, so the limits are looked at after a few dozen calls at most.
const CALL_WEIGHT: u64 = 8 << 10;

/// What the machine needs of a Rust type that scripts have a class for.
#[derive(Clone)]
pub struct RustClass {
    pub id: any::TypeId,
    pub clone: Option<fn(&dyn Any) -> HostObject>,
    pub codec: Option<Arc<dyn Codec>>,
}

/// A Rust type, and the program's class for it.
pub struct HostClass {
    pub rust: RustClass,
    pub ty: TypeId,
    pub is_object: bool,
}

impl HostClass {
    /// `number` is its place in the interface.
    pub(super) fn new(program: &Program, number: usize, rust: RustClass) -> Self {
        let declared = &program.interface.classes[number];
        let ty = program.module.types.hosted[number];
        Self { rust, ty, is_object: matches!(declared.kind, HostKind::Object) }
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) unsafe fn host_call(&mut self, function: HostId, operands: Operands<'_>) -> Outcome<u64> {
        if self.counts_steps() {
            self.counting_host_call(function, operands)
        } else {
            self.call_host(function, operands)
        }
    }

    #[inline(always)]
    pub(super) unsafe fn call_host(&mut self, function: HostId, operands: Operands<'_>) -> Outcome<u64> {
        if let Some(word) = self.call_routine(function, operands) {
            return Ok(word);
        }
        if let Some(outcome) = self.own.quick_outcome.take() {
            return outcome;
        }
        // Script code may run in such a call anyway, so the destructors of what the host has let go of may too.
        if self.has_dropped() && self.executable.program.interface.functions[function].effect == HostEffect::Reentrant {
            self.release_dropped();
        }
        self.check_abort()?;
        self.spend(CALL_WEIGHT)?;
        let (types, function) =
            (&self.executable.program.module.host_operands[function], &*self.executable.hosts[function]);
        let outcome = catch_unwind(AssertUnwindSafe(|| function.call(self, operands, types)));
        outcome.unwrap_or_else(|panic| Err(self.host_panicked(&*panic)))
    }

    #[cold]
    pub fn host_panicked(&mut self, panic: &(dyn Any + Send)) -> Stop {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        self.raise(Cause::Fatal(format!("a host function panicked: {}", message.unwrap_or("it gave no message"))))
    }

    /// Counts a quick call, and tells whether it can be made with no look at the limits and no error to raise first.
    #[inline(always)]
    pub fn may_call_quickly(&mut self) -> bool {
        self.own.bytes_handled = self.own.bytes_handled.wrapping_add(CALL_WEIGHT);
        self.own.bytes_handled < BYTES_BETWEEN_CHECKS && self.pending_abort.is_none()
    }

    /// Has the host call that comes next end in this way, since a quick call has made it already. Gives the word for that.
    pub fn leave_outcome(&mut self, outcome: Outcome<u64>) -> u64 {
        self.own.quick_outcome = Some(outcome);
        DECLINED
    }

    /// Does just what generated code does first for such a call.
    #[inline(always)]
    unsafe fn call_routine(&mut self, function: HostId, operands: Operands<'_>) -> Option<u64> {
        let (routine, gives_block) = self.executable.routines[function]?;
        let argument = |at: usize| operands.words().get(at + usize::from(gives_block)).copied().unwrap_or(0);
        let word =
            Some(routine(self.allocator(), argument(0), argument(1), argument(2))).filter(|&word| word != DECLINED)?;
        if gives_block {
            operands.address(0).write(word);
        }
        Some(word)
    }

    /// Constructs a value with every number zero, every container empty and every handle null.
    pub unsafe fn blank_whole(&mut self, place: Place) -> Outcome {
        let types = self.types;
        if types.class_of(place.ty).is_none() {
            place.blank(types);
            return Ok(());
        }
        place.address.fill(0, types.size(place.ty).into());
        let mut pending = vec![place];
        while let Some(inner) = pending.pop() {
            match types[inner.ty] {
                Type::Object(class)
                    if let Some(FixedLayout { hidden: Some(default), .. }) = types.classes[class].fixed =>
                {
                    let operands = [inner.address.to_word()];
                    self.executable.hosts[default].call(self, Operands::new(&operands), &[inner.ty])?;
                }
                Type::Object(class) if types.classes[class].kind == ClassKind::Opaque => {
                    inner.address.pointer().cast::<Random>().write_unaligned(Random::new(0));
                }
                Type::Object(_) if types.optional_value(inner.ty).is_some() => inner.blank(types),
                Type::Object(_) if let Some(members) = types.members(inner.ty) => {
                    inner.blank(types);
                    let parts = members.iter().take(1).flat_map(|first| &first.payload);
                    pending.extend(parts.filter_map(|part| inner.field(types, part.field)));
                }
                Type::Object(class) => pending.extend(
                    types.classes[class]
                        .fields
                        .iter()
                        .map(|field| inner.address.offset(field.offset.into()).typed(field.ty)),
                ),
                Type::Boxed(class) => {
                    let ty = types.classes[class].object;
                    let object = self
                        .values()
                        .allocate(inner.address, ty)
                        .inspect_err(|_| self.values().drop_silently(place))?;
                    object.fill(0, types.size(ty).into());
                    pending.push(object.typed(ty));
                }
                _ => inner.blank(types),
            }
        }
        Ok(())
    }

    /// A new object like the one in a cell, unless its class cannot be cloned.
    pub unsafe fn clone_host_object(&self, cell: Address) -> Result<HostObject, String> {
        let object = host_object(cell).try_read_recursive().ok_or("a host object is in use")?;
        let class = self.executable.host_classes.iter().find(|class| class.rust.id == (*object).type_id());
        let name = class.map(|class| self.types.name(class.ty)).unwrap_or_default();
        let clone = class.and_then(|class| class.rust.clone);
        let clone = clone.ok_or_else(|| format!("host class '{name}' cannot be cloned: bind it with cloneable()"))?;
        catch_unwind(AssertUnwindSafe(|| clone(&*object))).map_err(|_| format!("cloning a '{name}' panicked"))
    }

    /// Gives a reduction's accumulator objects of its own, as far as they can be cloned.
    pub unsafe fn clone_host_objects(&mut self, accumulator: Place) -> Outcome {
        let (types, mut pending) = (self.types, vec![accumulator]);
        while let Some(place) = pending.pop() {
            match types[place.ty] {
                Type::Shared(cell) if Some(cell) == types.cell && !place.address.block().is_null() => {
                    let (old, made_at) = (place.address.block(), self.entered_at());
                    if let Ok(object) = self.clone_host_object(old.payload()) {
                        self.values().new_cell(place.address, object, made_at)?;
                        self.values().release(old, place.ty);
                    }
                }
                _ if !types.traits(place.ty).has_links => {}
                Type::Boxed(_) => pending.push(object_of(self.values().unshare(place)?)),
                _ => {
                    if types.is_container(place.ty) {
                        self.values().unshare(place)?;
                    }
                    let mut parts = Parts::of(types, place);
                    pending.extend(std::iter::from_fn(|| parts.as_mut()?.next(types)));
                }
            }
        }
        Ok(())
    }
}

impl Machine<'_> {
    /// Gives a field of an object the value of its initializer.
    ///
    /// # Safety
    /// The field must hold a value that no script has seen, and the object must stay where it is.
    pub unsafe fn initialize_field(&mut self, object: Address, field: Place, initializer: FuncId) -> Outcome {
        let types = self.types;
        if types.is_scalar(field.ty) {
            field.set_scalar(types, self.call_method(initializer, &[object.to_word()])?);
            return Ok(());
        }
        let mut room = Room::new(types.size(field.ty));
        let value = room.address();
        self.call_method(initializer, &[value.to_word(), object.to_word()])?;
        self.silently(|machine| machine.values().replace(field, value))
    }
}
