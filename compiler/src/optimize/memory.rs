//! What instructions do to memory, and what that undoes of what earlier ones have found out.

use smallvec::SmallVec;

use super::Context;
use super::places::{Base, Location, Locator, slot_of};
use crate::ir::{Exit, Function, Inst, Op, Operand, Primitive, Role, SlotId, Value};
use crate::types::{Type, TypeId};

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

/// Something that an instruction found out, and that later ones may undo.
#[derive(Clone, PartialEq)]
pub enum Knowledge {
    /// What is at a location.
    Word(Location),
    /// That the container at a location is unique, and which block it is.
    Unique(Location),
    /// The length of the block at a location, or where its elements are. The word of a `var` may be any block.
    Shape(Option<Location>),
    /// Which entry of a map has a key. If that is a string, its bytes may change too.
    Entry { is_text: bool },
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
    stored: Vec<Location>,
    unshared: Vec<Location>,
    /// The arrays and strings that may have grown or shrunk.
    resized: Vec<Location>,
    slots: SmallVec<[SlotId; 2]>,
    /// More places may have been written than are listed. That still leaves each array's extent as it was.
    is_overfull: bool,
    /// Anything at all may have happened.
    is_total: bool,
}

pub struct Memory<'m> {
    context: Context<'m>,
    locator: Locator<'m>,
}

impl<'m> Memory<'m> {
    pub fn new(function: &Function, context: Context<'m>) -> Self {
        Self { context, locator: Locator::new(function, &context.module.types) }
    }

    pub fn types(&self) -> &'m crate::types::Types {
        &self.context.module.types
    }

    pub fn location(&self, function: &Function, address: Value, ty: TypeId) -> Location {
        self.locator.locate(&|value| &function.insts[value], address, ty)
    }

    /// What an instruction learns about memory, if it is one that only does that.
    pub fn knowledge(&self, function: &Function, value: Value) -> Option<Knowledge> {
        let inst = &function.insts[value];
        match inst.op {
            Op::Load => Some(Knowledge::Word(self.location(function, inst.args[0], inst.ty))),
            Op::Unshare | Op::UnshareBox => Some(Knowledge::Unique(self.location(function, inst.args[0], inst.ty))),
            Op::Length | Op::Element { .. } => {
                let is_typed = self.types().is_sequence(function.insts[inst.args[0]].ty);
                Some(Knowledge::Shape(
                    is_typed.then(|| self.locator.locate_block(&|value| &function.insts[value], inst.args[0])),
                ))
            }
            Op::Primitive(Primitive::FindWord | Primitive::LookupWord) => {
                let map = &self.types()[TypeId(function.constant(inst.args[2])? as u32)];
                Some(Knowledge::Entry { is_text: matches!(map, Type::Map(TypeId::STRING, _)) })
            }
            Op::TypeOf | Op::CheckGlobal(_) => Some(Knowledge::State),
            _ => None,
        }
    }

    pub fn add(&self, clobbers: &mut Clobbers, function: &Function, value: Value) {
        const MOST_LISTED: usize = 48;
        let inst = &function.insts[value];
        let list = |locations: &mut Vec<Location>, location| {
            if !locations.contains(&location) {
                locations.push(location);
            }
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
            // A kernel only stores numbers. It bails out where an array would have to be copied.
            Op::Primitive(Primitive::RunLanes) => clobbers.is_overfull = true,
            Op::Primitive(Primitive::Equal) if inst.ty == TypeId::STRING => {}
            Op::Primitive(_) if let Some(ty) = self.only_resized(function, value) => {
                list(&mut clobbers.stored, self.location(function, inst.args[0], ty));
                list(&mut clobbers.resized, self.location(function, inst.args[0], ty));
            }
            Op::Call(callee) if self.context.known[callee].is_some_and(|known| known.only_reads) => {}
            op => {
                clobbers.is_wild = true;
                let written = inst.args.iter().enumerate().filter_map(|(at, &arg)| {
                    slot_of(function, arg).filter(|_| may_write_argument(self.context, op, at))
                });
                clobbers.slots.extend(written.map(|(slot, _)| slot));
            }
        }
        if clobbers.stored.len() + clobbers.unshared.len() + clobbers.slots.len() > MOST_LISTED {
            (clobbers.stored, clobbers.unshared, clobbers.slots) = Default::default();
            clobbers.is_overfull = true;
        }
        clobbers.is_total |= clobbers.resized.len() > MOST_LISTED;
    }

    /// The type of the instruction's first operand, if all that it does is change the length of that array or string.
    fn only_resized(&self, function: &Function, value: Value) -> Option<TypeId> {
        let (inst, types) = (&function.insts[value], self.types());
        let Inst { op: place, ty, .. } = function.insts[*inst.args.first()?];
        let is_simple = match inst.op {
            // The word of a `var` is also loaded as an int.
            _ if matches!(place, Op::Field { owner: TypeId::VAR, .. }) => false,
            Op::Primitive(Primitive::Push | Primitive::Pop | Primitive::Reserve) => matches!(types[ty], Type::Array(_)),
            Op::Primitive(Primitive::Append | Primitive::Format) => {
                ty == TypeId::STRING && (types.is_scalar(inst.ty) || inst.ty == TypeId::STRING)
            }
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
            .retain(|location| !matches!(location.base(), Base::Private(..) | Base::Slot(..) | Base::Indexed(_)));
        clobbers
    }

    pub fn is_empty(&self) -> bool {
        !(self.is_total || self.is_overfull || self.is_wild || self.shares)
            && self.stored.is_empty()
            && self.unshared.is_empty()
    }

    pub fn undoes(&self, knowledge: &Knowledge) -> bool {
        let is_written = |location: &Location| {
            let is_reached = match location.base() {
                Base::Private(slot, _) => self.slots.contains(&slot),
                Base::Fixed => false,
                _ => self.is_wild,
            };
            is_reached || self.is_overfull || self.stored.iter().any(|stored| stored.may_be(location))
        };
        self.is_total
            || match knowledge {
                Knowledge::Word(location) => {
                    is_written(location) || self.unshared.iter().any(|unshared| unshared.may_be(location))
                }
                Knowledge::Unique(location) => is_written(location) || self.shares || self.is_wild,
                Knowledge::Shape(None) => self.is_wild || !self.resized.is_empty(),
                Knowledge::Shape(Some(holder)) => {
                    self.is_wild || self.resized.iter().any(|resized| resized.may_be(holder))
                }
                Knowledge::Entry { is_text } => {
                    let writes_char = || self.stored.iter().any(|stored| stored.ty() == TypeId::CHAR);
                    self.is_wild || (*is_text && (self.is_overfull || !self.resized.is_empty() || writes_char()))
                }
                Knowledge::State => self.is_wild,
            }
    }
}
