//! The one alias analysis: whether two addresses can be of the same place. The optimizer, the loop guards and the
//! vectorizer all ask it.
//!
//! It rests on three facts:
//!
//! - All memory is typed. Two places are one only if they have one type, and if both are fields, only if they are the
//!   same field of the same class.
//! - An array is written only while one place holds it. So a write to `a[i]` cannot be seen through `b[j]` unless `a`
//!   and `b` can be the same place, and likewise for `grid.cells[i]` and `grid.costs[j]`. A lent part counts as a place
//!   that could be its array's.
//! - Nothing that a function reads of a borrowed argument changes during the call.

use smallvec::SmallVec;

use crate::id::Table;
use crate::ir::{Function, GlobalId, Inst, Op, Primitive, Role, SlotId, Value};
use crate::types::{Type, TypeId, Types};

/// Through how many arrays the way to a place is followed.
const DEEPEST: usize = 4;

/// The slot that an address lies in, and where.
#[inline]
pub fn slot_of(function: &Function, address: Value) -> Option<(SlotId, u32)> {
    let (base, offset) = function.base_and_offset(address);
    if let Op::Slot(slot) = function.insts[base].op { Some((slot, offset)) } else { None }
}

/// The slots whose addresses may be kept, so that anything might reach them later.
pub fn exposed_slots(function: &Function) -> Table<SlotId, bool> {
    let mut is_exposed = Table::filled(function.slots.len(), false);
    if function.slots.is_empty() {
        return is_exposed;
    }
    let mut expose = |addresses: &[Value]| {
        for (slot, _) in addresses.iter().filter_map(|&address| slot_of(function, address)) {
            is_exposed[slot] = true;
        }
    };
    for block in function.blocks.iter() {
        for inst in block.insts.iter().map(|&value| &function.insts[value]) {
            match inst.op {
                Op::Store => expose(&inst.args[1..]),
                Op::Primitive(Primitive::DynamicField | Primitive::Unwrap) => expose(&inst.args[..1]),
                Op::Primitive(Primitive::Lend) => expose(&inst.args[1..3]),
                Op::Primitive(Primitive::OwnHandle) => expose(&inst.args[1..2]),
                Op::Follow | Op::Returned | Op::Stream | Op::Keep | Op::Index { .. } => expose(&inst.args[..1]),
                Op::Call(_) | Op::Dispatch(_) if inst.ty == TypeId::ADDRESS => expose(&inst.args),
                _ => {}
            }
        }
        block.exit.visit_uses(|used| expose(&[used]));
    }
    is_exposed
}

/// What a place lies in.
#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    /// A slot that only its own instructions reach.
    Private(SlotId, u32),
    Slot(SlotId, u32),
    /// Any element of a local array.
    Indexed(SlotId),
    Global(GlobalId, u32),
    /// A scalar that does not change during the call.
    Fixed,
    Heap,
    /// Anything but a private slot.
    Unknown,
    Anywhere,
}

/// What a place is to the value around it.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Field(TypeId, u32),
    Element,
    Whole,
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
struct Step {
    base: Base,
    part: Part,
    ty: TypeId,
}

impl Step {
    fn may_be(self, other: Self) -> bool {
        let is_alike = self.ty == other.ty
            && (self.part == other.part || self.part == Part::Unknown || other.part == Part::Unknown);
        match (self.base, other.base) {
            (Base::Fixed, _) | (_, Base::Fixed) => false,
            (Base::Anywhere, _) | (_, Base::Anywhere) => is_alike,
            (Base::Private(..), _) | (_, Base::Private(..)) => self.base == other.base,
            (Base::Unknown, _) | (_, Base::Unknown) | (Base::Heap, Base::Heap) => is_alike,
            (Base::Indexed(array), Base::Indexed(slot) | Base::Slot(slot, _))
            | (Base::Slot(slot, _), Base::Indexed(array)) => array == slot && is_alike,
            _ => self.base == other.base,
        }
    }
}

/// A place, then the one that holds the array that it is in, and so on, as far as they are known.
#[derive(PartialEq)]
pub struct Location(SmallVec<[Step; DEEPEST]>);

/// The derived method would copy the steps one by one.
impl Clone for Location {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl Location {
    pub fn base(&self) -> Base {
        self.0[0].base
    }

    pub fn ty(&self) -> TypeId {
        self.0[0].ty
    }

    pub fn may_be(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(one, other)| one.may_be(*other))
    }
}

/// Finds the locations of one function's addresses. Each method takes what gives the instruction for a value.
pub struct Locator<'l> {
    types: &'l Types,
    is_exposed: Table<SlotId, bool>,
    /// The parameters that are borrowed, and those that are captured, which no admitted body writes if they are scalars.
    borrowed: Vec<Value>,
    captured: Vec<Value>,
}

impl<'l> Locator<'l> {
    pub fn new(function: &Function, types: &'l Types) -> Self {
        let (mut borrowed, mut captured) = (Vec::new(), Vec::new());
        for (&value, parameter) in function.blocks[Function::ENTRY].parameters.iter().zip(&function.parameters) {
            match parameter.role {
                Role::Borrowed if function.resumes.is_none() => borrowed.push(value),
                _ if parameter.is_capture => captured.push(value),
                _ => {}
            }
        }
        Self { types, is_exposed: exposed_slots(function), borrowed, captured }
    }

    pub fn locate<'i>(&self, inst_of: &impl Fn(Value) -> &'i Inst, mut address: Value, ty: TypeId) -> Location {
        let is_captured = self.captured.contains(&address);
        let (first, mut root) = self.step(inst_of, address, ty);
        let mut steps = SmallVec::<[Step; DEEPEST]>::from_slice(&[first]);
        while steps.len() < DEEPEST
            && let Inst { op: Op::Element { .. }, args, .. } = inst_of(root)
            && let Some(holder) = self.holder(inst_of, args[0])
        {
            let step;
            (step, root) = self.step(inst_of, holder, inst_of(args[0]).ty);
            steps.push(step);
            address = holder;
        }
        let is_in_var = matches!(inst_of(address).op, Op::Field { owner: TypeId::VAR | TypeId::VOID, .. });
        if self.types.is_scalar(ty) && (is_captured || (self.borrowed.contains(&root) && !is_in_var)) {
            steps[0].base = Base::Fixed;
        }
        Location(steps)
    }

    /// The place that holds an array or a string, or one that could be any of its type.
    pub fn locate_block<'i>(&self, inst_of: &impl Fn(Value) -> &'i Inst, block: Value) -> Location {
        let ty = inst_of(block).ty;
        match self.holder(inst_of, block) {
            Some(address) => self.locate(inst_of, address, ty),
            None => Location(SmallVec::from_slice(&[Step { base: Base::Anywhere, part: Part::Unknown, ty }])),
        }
    }

    /// The address that a sequence's block has been read from. The word of a `var` has no type of its own to go by.
    fn holder<'i>(&self, inst_of: &impl Fn(Value) -> &'i Inst, block: Value) -> Option<Value> {
        let Inst { op: Op::Load | Op::Unshare, args, ty, .. } = inst_of(block) else { return None };
        let is_in_var = matches!(inst_of(args[0]).op, Op::Field { owner: TypeId::VAR, .. });
        (self.types.is_sequence(*ty) && !is_in_var).then_some(args[0])
    }

    /// Also gives the address that the place's chain of fields starts from.
    fn step<'i>(&self, inst_of: &impl Fn(Value) -> &'i Inst, address: Value, ty: TypeId) -> (Step, Value) {
        let root_of = |mut address: Value| {
            let mut total = 0;
            while let Inst { op: Op::Field { offset, .. }, args, .. } = inst_of(address) {
                (address, total) = (args[0], total + offset);
            }
            (address, total)
        };
        let (root, offset) = root_of(address);
        let base = match inst_of(root).op {
            Op::Slot(slot) if self.is_exposed.get(slot) == Some(&true) => Base::Slot(slot, offset),
            Op::Slot(slot) => Base::Private(slot, offset),
            Op::Global(global) => Base::Global(global, offset),
            Op::Index { .. } if let Op::Slot(slot) = inst_of(root_of(inst_of(root).args[0]).0).op => {
                Base::Indexed(slot)
            }
            Op::Element { .. } | Op::Primitive(Primitive::Push | Primitive::Pop) | Op::Payload | Op::Deref => {
                Base::Heap
            }
            Op::Primitive(Primitive::FindWord | Primitive::LookupWord | Primitive::Found) => Base::Heap,
            _ => Base::Unknown,
        };
        let part = match inst_of(address).op {
            Op::Field { owner: TypeId::VOID, .. } => Part::Unknown,
            Op::Field { owner, offset } => Part::Field(owner, offset),
            Op::Element { .. } | Op::Index { .. } | Op::Primitive(Primitive::Push | Primitive::Pop) => Part::Element,
            Op::Primitive(Primitive::FindWord | Primitive::LookupWord | Primitive::Found) => Part::Element,
            Op::Slot(_) | Op::Global(_) | Op::Payload | Op::Deref => Part::Whole,
            _ => Part::Unknown,
        };
        // A box or a handle may be stored as one of a derived class, and loaded as one of its base.
        let is_convertible = matches!(self.types[ty], Type::Boxed(_) | Type::Shared(_) | Type::Weak(_));
        (Step { base, part, ty: if is_convertible { TypeId::NULL } else { ty } }, root)
    }
}
