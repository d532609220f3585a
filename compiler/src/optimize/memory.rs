//! What instructions do to memory, as far as the optimizer needs to know.
//!
//! All memory is typed, so two addresses can be one only if they have one type, and if both are fields, only if they are
//! the same field of the same class.

use smallvec::SmallVec;

use super::Context;
use crate::id::Table;
use crate::ir::{Exit, Function, GlobalId, Inst, Op, Operand, Primitive, Role, SlotId, Value};
use crate::types::{Type, TypeId};

/// The slot that an address lies in, and where.
pub fn slot_of(function: &Function, address: Value) -> Option<(SlotId, u32)> {
    let (base, offset) = function.base_and_offset(address);
    if let Op::Slot(slot) = function.insts[base].op { Some((slot, offset)) } else { None }
}

/// The slots whose addresses may be kept, so that anything might reach them later.
pub fn exposed_slots(function: &Function) -> Table<SlotId, bool> {
    let mut is_exposed = Table::filled(function.slots.len(), false);
    let mut expose =
        |&address: &Value| slot_of(function, address).into_iter().for_each(|(slot, _)| is_exposed[slot] = true);
    for block in function.blocks.iter() {
        for inst in block.insts.iter().map(|&value| &function.insts[value]) {
            match inst.op {
                Op::Store => expose(&inst.args[1]),
                Op::Primitive(Primitive::DynamicField | Primitive::Unwrap) => expose(&inst.args[0]),
                Op::Follow | Op::Returned | Op::Stream | Op::Keep | Op::Index { .. } => expose(&inst.args[0]),
                Op::Call(_) | Op::Dispatch(_) if inst.ty == TypeId::ADDRESS => inst.args.iter().for_each(&mut expose),
                _ => {}
            }
        }
        block.exit.uses().iter().for_each(&mut expose);
    }
    is_exposed
}

/// Whether an instruction other than a store may write the value whose address is one of its operands.
pub fn may_write_argument(context: Context<'_>, op: Op, at: usize) -> bool {
    match op {
        Op::Load | Op::Store | Op::Field { .. } => false,
        Op::Copy | Op::Move => at == 0,
        Op::Call(callee) => {
            context.module.functions[callee].parameters[at].role != Role::Borrowed || context.module.has_pins
        }
        Op::Primitive(Primitive::Convert) => at == 0,
        Op::Primitive(Primitive::UnwrappedType) => false,
        Op::Primitive(primitive) => {
            !matches!(primitive.operands()[at], Operand::Read | Operand::Show | Operand::Compare)
        }
        _ => true,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Base {
    /// A slot that only its own instructions reach.
    Private(SlotId, u32),
    Slot(SlotId, u32),
    /// Any element of a local array.
    Indexed(SlotId),
    Global(GlobalId, u32),
    /// A scalar that does not change during the call.
    Fixed,
    Heap,
    Unknown,
}

/// Whether an address in a parameter is that of a captured scalar, which no admitted body writes, or of a borrowed one.
fn is_fixed(function: &Function, root: Value, address: Value) -> bool {
    let at = function.blocks[Function::ENTRY].parameters.iter().position(|&parameter| parameter == root);
    let is_in_var = matches!(function.insts[address].op, Op::Field { owner: TypeId::VAR | TypeId::VOID, .. });
    at.and_then(|at| function.parameters.get(at)).is_some_and(|parameter| match parameter.role {
        Role::Borrowed => !is_in_var && function.resumes.is_none(),
        _ => parameter.is_capture && address == root,
    })
}

/// What a word is to the value around it.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Field(TypeId, u32),
    Element,
    Whole,
    Unknown,
}

/// Where a word may lie.
#[derive(Clone, Copy, PartialEq)]
pub struct Location {
    base: Base,
    part: Part,
    ty: TypeId,
}

impl Location {
    fn may_be(self, other: Self) -> bool {
        let is_alike = self.ty == other.ty
            && (self.part == other.part || self.part == Part::Unknown || other.part == Part::Unknown);
        match (self.base, other.base) {
            (Base::Fixed, _) | (_, Base::Fixed) => false,
            (Base::Private(..), _) | (_, Base::Private(..)) => self.base == other.base,
            (Base::Unknown, _) | (_, Base::Unknown) | (Base::Heap, Base::Heap) => is_alike,
            (Base::Indexed(array), Base::Indexed(slot) | Base::Slot(slot, _))
            | (Base::Slot(slot, _), Base::Indexed(array)) => array == slot && is_alike,
            _ => self.base == other.base,
        }
    }
}

/// Something that an instruction found out, and that later ones may undo.
#[derive(Clone, Copy, PartialEq)]
pub enum Knowledge {
    /// What is at a location.
    Word(Location),
    /// That the container at a location is unique, and which block it is.
    Unique(Location),
    /// The length of a block of this type, or where its elements are.
    Shape(TypeId),
    /// An object's type, or that a global is ready.
    State,
}

/// What some instructions may do to memory.
#[derive(Clone, Default)]
pub struct Clobbers {
    /// Anything but private slots may change.
    is_wild: bool,
    /// A block may gain a second owner.
    shares: bool,
    stored: SmallVec<[Location; 4]>,
    unshared: SmallVec<[Location; 4]>,
    /// The types of the arrays and strings that may have grown or shrunk.
    resized: SmallVec<[TypeId; 2]>,
    slots: SmallVec<[SlotId; 2]>,
    /// Too much to list has happened.
    is_total: bool,
}

pub struct Memory<'m> {
    context: Context<'m>,
    is_exposed: Table<SlotId, bool>,
}

impl<'m> Memory<'m> {
    pub fn new(function: &Function, context: Context<'m>) -> Self {
        Self { context, is_exposed: exposed_slots(function) }
    }

    pub fn types(&self) -> &'m crate::types::Types {
        &self.context.module.types
    }

    pub fn location(&self, function: &Function, address: Value, ty: TypeId) -> Location {
        let (root, offset) = function.base_and_offset(address);
        let base = match function.insts[root].op {
            Op::Slot(slot) if self.is_exposed[slot] => Base::Slot(slot, offset),
            Op::Slot(slot) => Base::Private(slot, offset),
            Op::Global(global) => Base::Global(global, offset),
            Op::Index { .. } if let Some((slot, _)) = slot_of(function, function.insts[root].args[0]) => {
                Base::Indexed(slot)
            }
            Op::Element { .. } | Op::Primitive(Primitive::Push | Primitive::Pop) | Op::Payload | Op::Deref => {
                Base::Heap
            }
            Op::PlaceParameter if self.types().is_scalar(ty) && is_fixed(function, root, address) => Base::Fixed,
            _ => Base::Unknown,
        };
        let part = match function.insts[address].op {
            Op::Field { owner: TypeId::VOID, .. } => Part::Unknown,
            Op::Field { owner, offset } => Part::Field(owner, offset),
            Op::Element { .. } | Op::Index { .. } | Op::Primitive(Primitive::Push | Primitive::Pop) => Part::Element,
            Op::Slot(_) | Op::Global(_) | Op::Payload | Op::Deref => Part::Whole,
            _ => Part::Unknown,
        };
        // A box or a handle may be stored as one of a derived class, and loaded as one of its base.
        let is_convertible = matches!(self.context.module.types[ty], Type::Boxed(_) | Type::Shared(_) | Type::Weak(_));
        Location { base, part, ty: if is_convertible { TypeId::NULL } else { ty } }
    }

    /// What an instruction learns about memory, if it is one that only does that.
    pub fn knowledge(&self, function: &Function, value: Value) -> Option<Knowledge> {
        let inst = &function.insts[value];
        match inst.op {
            Op::Load => Some(Knowledge::Word(self.location(function, inst.args[0], inst.ty))),
            Op::Unshare | Op::UnshareBox => Some(Knowledge::Unique(self.location(function, inst.args[0], inst.ty))),
            Op::Length | Op::Element { .. } => {
                // The word of a `var` may be a block of any type.
                let ty = function.insts[inst.args[0]].ty;
                Some(Knowledge::Shape(if self.types().is_sequence(ty) { ty } else { TypeId::VAR }))
            }
            Op::TypeOf | Op::CheckGlobal(_) => Some(Knowledge::State),
            _ => None,
        }
    }

    pub fn add(&self, clobbers: &mut Clobbers, function: &Function, value: Value) {
        const MOST_LISTED: usize = 48;
        let inst = &function.insts[value];
        let list = |locations: &mut SmallVec<[Location; 4]>, location| {
            locations.extend((!locations.contains(&location)).then_some(location))
        };
        match inst.op {
            op if op.only_reads() => return,
            Op::Store => list(&mut clobbers.stored, self.location(function, inst.args[0], inst.ty)),
            Op::Unshare | Op::UnshareBox => {
                list(&mut clobbers.unshared, self.location(function, inst.args[0], inst.ty))
            }
            Op::Retain if self.context.module.types.is_handle(inst.ty) => {}
            Op::Retain | Op::RetainVar => clobbers.shares = true,
            Op::Release | Op::ReleaseVar => clobbers.is_wild |= self.context.module.types.has_destructors(),
            Op::Stream => {}
            Op::Primitive(_) if let Some(ty) = self.only_resized(function, value) => {
                list(&mut clobbers.stored, self.location(function, inst.args[0], ty));
                if !clobbers.resized.contains(&ty) {
                    clobbers.resized.push(ty);
                }
            }
            // A coroutine's code does not depend on its callees', so that a reload can keep it.
            Op::Call(callee)
                if function.resumes.is_none() && self.context.known[callee].is_some_and(|known| known.only_reads) => {}
            op => {
                clobbers.is_wild = true;
                let written = inst.args.iter().enumerate().filter_map(|(at, &arg)| {
                    slot_of(function, arg).filter(|_| may_write_argument(self.context, op, at))
                });
                clobbers.slots.extend(written.map(|(slot, _)| slot));
            }
        }
        if clobbers.stored.len() + clobbers.unshared.len() + clobbers.slots.len() > MOST_LISTED {
            *clobbers = Clobbers::total();
        }
    }

    /// The type of the instruction's first operand, if all that it does is change the length of that array or string.
    fn only_resized(&self, function: &Function, value: Value) -> Option<TypeId> {
        let (inst, types) = (&function.insts[value], self.types());
        let Inst { op: place, ty, .. } = function.insts[*inst.args.first()?];
        let is_simple = match inst.op {
            // The word of a `var` is also loaded as an int.
            _ if matches!(place, Op::Field { owner: TypeId::VAR, .. }) => false,
            Op::Primitive(Primitive::Push | Primitive::Pop | Primitive::Reserve) => matches!(types[ty], Type::Array(_)),
            // Appending to an empty string may share the other's block.
            Op::Primitive(Primitive::Append) => ty == TypeId::STRING && types.is_scalar(inst.ty),
            _ => false,
        };
        is_simple.then_some(ty)
    }

    pub fn add_block(&self, clobbers: &mut Clobbers, function: &Function, block: crate::ir::BlockId) {
        let block = &function.blocks[block];
        clobbers.is_total |= matches!(block.exit, Exit::Yield(..));
        for &value in block.insts.iter() {
            if clobbers.is_total {
                return;
            }
            self.add(clobbers, function, value);
        }
    }
}

impl Clobbers {
    pub fn total() -> Self {
        Self { is_total: true, ..Self::default() }
    }

    /// What a call of the function does to its caller's memory.
    pub fn of_function(function: &Function, context: Context<'_>) -> Self {
        let (memory, mut clobbers) = (Memory::new(function, context), Self::default());
        function.blocks.ids().for_each(|block| memory.add_block(&mut clobbers, function, block));
        clobbers
            .stored
            .retain(|location| !matches!(location.base, Base::Private(..) | Base::Slot(..) | Base::Indexed(_)));
        clobbers
    }

    pub fn is_empty(&self) -> bool {
        !self.is_total && !self.is_wild && !self.shares && self.stored.is_empty() && self.unshared.is_empty()
    }

    pub fn undoes(&self, knowledge: Knowledge) -> bool {
        let is_written = |location: Location| {
            let is_reached = match location.base {
                Base::Private(slot, _) => self.slots.contains(&slot),
                Base::Fixed => false,
                _ => self.is_wild,
            };
            is_reached || self.stored.iter().any(|stored| stored.may_be(location))
        };
        self.is_total
            || match knowledge {
                Knowledge::Word(location) => {
                    is_written(location) || self.unshared.iter().any(|unshared| unshared.may_be(location))
                }
                Knowledge::Unique(location) => is_written(location) || self.shares || self.is_wild,
                Knowledge::Shape(TypeId::VAR) => self.is_wild || !self.resized.is_empty(),
                Knowledge::Shape(ty) => self.is_wild || self.resized.contains(&ty),
                Knowledge::State => self.is_wild,
            }
    }
}
