//! Finds every instruction that deals with a local array, or that the array is used in some other way.

use hashbrown::HashMap;

use super::LARGEST;
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Function, Op, Primitive, SlotId, Value};
use crate::optimize::places::slot_of;
use crate::types::{Type, Types};

/// Where an instruction stands.
type Point = (BlockId, usize);

pub struct Finder<'f> {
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
pub struct LocalArray {
    pub length: u32,
    pub fill: Option<Value>,
    pub pushes: Vec<Value>,
    /// Its elements' addresses, and its length.
    pub accesses: Vec<Value>,
    /// Those that only handle its block.
    pub upkeep: Vec<Value>,
    /// If it has these, its length, its fill and its pushes are those of all of them together.
    pub rows: Option<Rows>,
}

pub struct Rows {
    pub count: u32,
    /// The accesses to elements and lengths of rows, each with the index of its row.
    pub accesses: Vec<(Value, Value)>,
}

impl<'f> Finder<'f> {
    pub fn new(function: &'f Function, types: &Types) -> Self {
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

    pub fn find(&self, slot: SlotId) -> Option<LocalArray> {
        let (writers, readers) = self.users_of(slot)?;
        let mut array = self.construction(&writers)?;
        self.follow(*writers.last()?, &readers, &mut array)?;
        Some(array)
    }

    pub fn find_with_rows(&self, slot: SlotId) -> Option<LocalArray> {
        let mut array = self.find(slot).filter(|array| array.length > 0)?;
        let rows = match array.fill {
            Some(fill) => vec![self.row_of_fill(fill)?],
            None => array.pushes.iter().map(|&push| self.pushed_row(push)).collect::<Option<_>>()?,
        };
        let (count, width) = (array.length, rows[0].length);
        if width == 0 || rows.iter().any(|row| row.length != width) {
            return None;
        }
        // What made the rows now makes the whole: the one row's fill, or the pushes of each row in turn.
        array.upkeep.extend(array.fill.take().into_iter().chain(array.pushes.drain(..)));
        for row in rows {
            array.fill = row.fill;
            array.pushes.extend(row.pushes);
            array.upkeep.extend(row.upkeep);
        }
        let mut accesses = Vec::new();
        for &address in &array.accesses {
            if let [_, index] = self.function.insts[address].args[..] {
                let found = self.accesses_to_row(address, &mut array.upkeep)?;
                accesses.extend(found.into_iter().map(|access| (access, index)));
            }
        }
        Some(LocalArray { length: count * width, rows: Some(Rows { count, accesses }), ..array })
    }

    /// The instructions that use a value of an array's type, unless an exit does too.
    fn users(&self, value: Value) -> Option<&[Value]> {
        (!self.is_passed[value]).then(|| self.block_users.get(&value).map_or(&[][..], Vec::as_slice))
    }

    /// The row that a fill repeats, if that is itself a fill.
    fn row_of_fill(&self, fill: Value) -> Option<LocalArray> {
        let (slot, _) = slot_of(self.function, self.function.insts[fill].args[2])?;
        self.row(slot, fill).filter(|row| row.fill.is_some())
    }

    /// The row that is moved to a new element, if that is itself made by pushes.
    fn pushed_row(&self, push: Value) -> Option<LocalArray> {
        let insts = &self.function.insts;
        let &[store] = self.users(push)? else { return None };
        let (Op::Store, &[_, block]) = (insts[store].op, &insts[store].args[..]) else { return None };
        let Op::Load = insts[block].op else { return None };
        let (slot, _) = slot_of(self.function, insts[block].args[0])?;
        let mut row = self.row(slot, store).filter(|row| row.fill.is_none())?;
        row.upkeep.push(store);
        Some(row)
    }

    /// An array that is made once for each time that `taker` runs, and has no other use.
    fn row(&self, slot: SlotId, taker: Value) -> Option<LocalArray> {
        let (mut writers, readers) = self.users_of(slot)?;
        writers.retain(|&writer| writer != taker);
        let (mut row, made) = (self.construction(&writers)?, *writers.last()?);
        if !self.precedes(made, taker) || self.loop_of[self.points[made].0] != self.loop_of[self.points[taker].0] {
            return None;
        }
        for block in readers {
            row.upkeep.push(block);
            for &user in self.users(block)? {
                match self.function.insts[user].op {
                    Op::Release => row.upkeep.push(user),
                    _ if user == taker && self.precedes(made, block) => {}
                    _ => return None,
                }
            }
        }
        Some(row)
    }

    /// What indexes or measures the row at an address, if nothing else is done with it.
    fn accesses_to_row(&self, address: Value, upkeep: &mut Vec<Value>) -> Option<Vec<Value>> {
        let (op, mut accesses) = (|value: Value| self.function.insts[value].op, Vec::new());
        for &block in self.users(address)? {
            let users = self.users(block).filter(|_| matches!(op(block), Op::Load | Op::Unshare))?;
            if !users.iter().all(|&user| matches!(op(user), Op::Element { .. } | Op::Length)) {
                return None;
            }
            upkeep.push(block);
            accesses.extend(users);
        }
        Some(accesses)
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
            array.upkeep.push(block);
            for &user in self.users(block)? {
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
