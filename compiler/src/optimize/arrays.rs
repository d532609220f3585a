//! Moves small local arrays of a fixed size into the frame, where they cost no allocation.
//!
//! An array qualifies if it is made in one place, by a fill of constant length or by a run of pushes, and is afterwards
//! only indexed, measured, moved to another local and dropped. Each of those steps comes after the one before on every
//! path, so every use sees the array that was made last, and one piece of the frame can serve them all.

use hashbrown::HashMap;

use super::edit::{Leaves, Replacements};
use super::frame::room_for;
use super::places::slot_of;
use super::split;
use crate::arith::Binary;
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{Block, BlockId, Edge, Exit, Function, Inst, Op, Primitive, Slot, SlotId, Value};
use crate::types::{Type, TypeId, Types};

/// In bytes: the largest array that is moved, and how much of a frame they may take together.
const LARGEST: u32 = 2048;
pub const MOST_ROOM: u32 = 4096;
/// A fill of more words than this becomes a loop.
const MOST_STORES: u32 = 32;

/// Where an instruction stands.
type Point = (BlockId, usize);

struct Finder<'f> {
    function: &'f Function,
    flow: Flow,
    points: Table<Value, Point>,
    /// The header of the innermost loop around each block.
    loop_of: Table<BlockId, Option<BlockId>>,
    /// The instructions that use each slot's address, and those that use each array's block.
    slot_users: HashMap<SlotId, Vec<Value>>,
    block_users: HashMap<Value, Vec<Value>>,
    /// The values that an exit uses.
    is_passed: Table<Value, bool>,
    is_slot_passed: Table<SlotId, bool>,
}

/// All the instructions that deal with one array.
#[derive(Default)]
struct LocalArray {
    length: u32,
    fill: Option<Value>,
    pushes: Vec<Value>,
    /// Its elements' addresses, and its length.
    accesses: Vec<Value>,
    /// Those that only handle its block.
    upkeep: Vec<Value>,
}

/// Tells whether any array was moved.
pub fn localize(function: &mut Function, types: &Types) -> bool {
    let mut candidates: Vec<_> = function.placed().filter_map(|value| made_in(function, types, value)).collect();
    candidates.sort_unstable();
    candidates.dedup();
    if candidates.is_empty() {
        return false;
    }
    let finder = Finder::new(function, types);
    let found: Vec<_> = candidates.into_iter().filter_map(|(slot, ty)| Some((finder.find(slot)?, ty))).collect();
    let own = function.slots.iter().filter(|slot| slot.round == Slot::APART);
    let mut room: u32 = own.map(|slot| room_for(slot, types)).sum();
    let (mut leaves, mut replacements, mut is_changed) = (Leaves::new(function), Replacements::default(), false);
    for (array, ty) in found {
        let slot = Slot { ty, length: array.length, below: None, round: Slot::APART, offset: 0 };
        let size = room_for(&slot, types);
        if size <= LARGEST && room + size <= MOST_ROOM {
            room += size;
            let slot = function.slots.push(slot);
            let first = leaves.get(function, Op::Slot(slot), ty);
            Mover { function, types, leaves: &mut leaves, first, ty, length: array.length }
                .apply(&array, &mut replacements);
            is_changed = true;
        }
    }
    replacements.apply(function);
    is_changed
}

/// The slot and the element type, if the instruction fills or extends a local array of flat values.
fn made_in(function: &Function, types: &Types, value: Value) -> Option<(SlotId, TypeId)> {
    let Inst { op: Op::Primitive(Primitive::Fill | Primitive::Push), args, .. } = &function.insts[value] else {
        return None;
    };
    let (slot, _) = slot_of(function, args[0])?;
    let Type::Array(element) = types[function.slots[slot].ty] else { return None };
    let traits = types.traits(element);
    let is_flat =
        !traits.is_counted && !traits.has_links && !traits.has_hidden && types.size(element) <= split::LARGEST;
    is_flat.then_some((slot, element))
}

impl<'f> Finder<'f> {
    fn new(function: &'f Function, types: &Types) -> Self {
        let mut finder = Self {
            function,
            flow: Flow::new(function),
            points: Table::filled(function.insts.len(), Point::default()),
            loop_of: Table::filled(function.blocks.len(), None),
            slot_users: HashMap::new(),
            block_users: HashMap::new(),
            is_passed: Table::filled(function.insts.len(), false),
            is_slot_passed: Table::filled(function.slots.len(), false),
        };
        for found in finder.flow.loops().iter().rev() {
            for &block in &found.blocks {
                finder.loop_of[block] = Some(found.header);
            }
        }
        for &id in &finder.flow.order {
            for (at, &value) in function.blocks[id].insts.iter().enumerate() {
                finder.points[value] = (id, at);
                for &operand in &function.insts[value].args {
                    if let Some((slot, _)) = slot_of(function, operand) {
                        finder.slot_users.entry(slot).or_default().push(value);
                    } else if let Type::Array(_) = types[function.insts[operand].ty] {
                        finder.block_users.entry(operand).or_default().push(value);
                    }
                }
            }
            for value in function.blocks[id].exit.uses() {
                finder.is_passed[value] = true;
                if let Some((slot, _)) = slot_of(function, value) {
                    finder.is_slot_passed[slot] = true;
                }
            }
        }
        finder
    }

    /// Whether `first` has run on every path to `second`.
    fn precedes(&self, first: Value, second: Value) -> bool {
        let ((above, before), (block, at)) = (self.points[first], self.points[second]);
        if above == block { before < at } else { self.flow.dominates(above, block) }
    }

    /// A slot's writers in flow order, and the instructions that read its block.
    fn users_of(&self, slot: SlotId) -> Option<(Vec<Value>, Vec<Value>)> {
        let op = |value: &Value| self.function.insts[*value].op;
        let users = self.slot_users.get(&slot).filter(|_| !self.is_slot_passed[slot])?;
        let users = users.iter().copied().filter(|value| !matches!(op(value), Op::Field { .. }));
        Some(users.partition(|value| !matches!(op(value), Op::Load | Op::Unshare)))
    }

    fn find(&self, slot: SlotId) -> Option<LocalArray> {
        let (writers, readers) = self.users_of(slot)?;
        let mut array = self.construction(&writers)?;
        self.follow(*writers.last()?, &readers, &mut array)?;
        Some(array)
    }

    fn construction(&self, writers: &[Value]) -> Option<LocalArray> {
        let (function, &first) = (self.function, writers.first()?);
        let (start, mut array) = (&function.insts[first], LocalArray::default());
        let small = |count: Value| function.constant(count).filter(|&count| count <= LARGEST.into());
        match start.op {
            Op::Primitive(Primitive::Fill) if writers.len() == 1 => {
                (array.length, array.fill) = (small(start.args[1])? as u32, Some(first));
                return Some(array).filter(|array| array.length > 0);
            }
            Op::Store if function.insts[start.args[1]].op == Op::Empty => array.upkeep.push(first),
            _ => return None,
        }
        // Each runs just once for each array, if no loop is around it that is not around the start.
        let loop_of = |value: Value| self.loop_of[self.points[value].0];
        for pair in writers.windows(2) {
            let (before, value) = (pair[0], pair[1]);
            let inst = &function.insts[value];
            match inst.op {
                _ if !self.precedes(before, value) || loop_of(value) != loop_of(first) => return None,
                Op::Primitive(Primitive::Push) => array.pushes.push(value),
                Op::Primitive(Primitive::Reserve) if small(inst.args[1]).is_some() => array.upkeep.push(value),
                _ => return None,
            }
        }
        array.length = array.pushes.len() as u32;
        Some(array).filter(|array| array.length <= LARGEST)
    }

    /// Adds the readers of a slot that holds the whole array once `made` has run, and all that they lead to.
    fn follow(&self, made: Value, readers: &[Value], array: &mut LocalArray) -> Option<()> {
        for &block in readers {
            if self.is_passed[block] {
                return None;
            }
            array.upkeep.push(block);
            for &user in self.block_users.get(&block).into_iter().flatten() {
                let inst = &self.function.insts[user];
                match inst.op {
                    Op::Release => array.upkeep.push(user),
                    _ if !self.precedes(made, block) => return None,
                    Op::Element { .. } | Op::Length => array.accesses.push(user),
                    Op::Store if let Op::Slot(next) = self.function.insts[inst.args[0]].op => {
                        let (_, readers) = self.users_of(next).filter(|(writers, _)| *writers == [user])?;
                        array.upkeep.push(user);
                        self.follow(user, &readers, array)?;
                    }
                    _ => return None,
                }
            }
        }
        Some(())
    }
}

struct Mover<'m> {
    function: &'m mut Function,
    types: &'m Types,
    leaves: &'m mut Leaves,
    /// The address of the first element, and its type.
    first: Value,
    ty: TypeId,
    length: u32,
}

impl Mover<'_> {
    fn int(&mut self, int: u32) -> Value {
        self.leaves.constant(self.function, int.into(), TypeId::INT)
    }

    fn apply(&mut self, array: &LocalArray, replacements: &mut Replacements) {
        // Nothing that is left uses these.
        for &value in &array.upkeep {
            replacements.set(value, self.first);
        }
        for (number, &push) in (0..).zip(&array.pushes) {
            let index = self.int(number);
            self.make_index(push, index);
        }
        for &value in &array.accesses {
            match self.function.insts[value].args[..] {
                [_, index] => self.make_index(value, index),
                _ => replacements.set(value, self.int(self.length)),
            }
        }
        if let Some(fill) = array.fill {
            self.fill(fill);
        }
    }

    fn make_index(&mut self, value: Value, index: Value) {
        let inst = &mut self.function.insts[value];
        (inst.op, inst.args) = (Op::Index { length: self.length }, [self.first, index].as_slice().into());
    }

    fn fill(&mut self, fill: Value) {
        let position = |(id, block): (BlockId, &Block)| Some((id, block.insts.iter().position(|&own| own == fill)?));
        let Some((block, at)) = self.function.blocks.entries().find_map(position) else { return };
        let rest = self.function.blocks[block].insts.split_off(at + 1);
        self.function.blocks[block].insts.pop();
        if self.length * self.types.size(self.ty).div_ceil(8) <= MOST_STORES {
            for number in 0..self.length {
                let index = self.int(number);
                self.fill_one(fill, block, index);
            }
            return self.function.blocks[block].insts.extend(rest);
        }
        let (site, [zero, one, length]) =
            (self.function.insts[fill].site, [0, 1, self.length].map(|int| self.int(int)));
        let (exit, on_error) =
            (std::mem::take(&mut self.function.blocks[block].exit), self.function.blocks[block].on_error);
        let [header, body] = [(); 2].map(|()| self.function.blocks.push(Block { on_error, ..Block::default() }));
        let after = self.function.blocks.push(Block { insts: rest, exit, on_error, ..Block::default() });
        let index = self.function.add_parameter(header, Op::Parameter, TypeId::INT);
        let condition = self.function.append(header, Op::Binary(Binary::Less), &[index, length], TypeId::BOOL, site);
        self.fill_one(fill, body, index);
        let next = self.function.append(body, Op::Binary(Binary::WrapAdd), &[index, one], TypeId::INT, site);
        self.function.append(body, Op::Poll, &[], TypeId::VOID, site);
        let to_header = |index: Value| Exit::Jump(Edge { block: header, args: [index].as_slice().into() });
        self.function.blocks[block].exit = to_header(zero);
        self.function.blocks[header].exit = Exit::Branch { condition, then: body.into(), otherwise: after.into() };
        self.function.blocks[body].exit = to_header(next);
    }

    fn fill_one(&mut self, fill: Value, block: BlockId, index: Value) {
        let (source, site) = (self.function.insts[fill].args[2], self.function.insts[fill].site);
        let element =
            self.function.append(block, Op::Index { length: self.length }, &[self.first, index], self.ty, site);
        split::copy(self.function, self.types, block, site, [element, source], self.ty);
    }
}

/// Makes a field of each element of a local array whose index is a constant in bounds. Tells whether there was any.
pub fn resolve_indexes(function: &mut Function, types: &Types) -> bool {
    let mut is_changed = false;
    for value in function.placed().collect::<Vec<_>>() {
        if let Inst { op: Op::Index { length }, ref args, ty, .. } = function.insts[value]
            && let Some(index) = function.constant(args[1]).filter(|&index| index < length.into())
        {
            let inst = &mut function.insts[value];
            inst.op = Op::Field { owner: TypeId::VOID, offset: index as u32 * types.size(ty) };
            inst.args.truncate(1);
            is_changed = true;
        }
    }
    is_changed
}
