//! Rewrites the instructions of a local array, to work on its place in the frame.

use hashbrown::HashMap;

use super::find::{LocalArray, Rows};
use crate::arith::Binary;
use crate::ir::{Block, BlockId, Edge, Exit, Function, Op, Value};
use crate::optimize::edit::{Leaves, Replacements};
use crate::optimize::split;
use crate::types::{TypeId, Types};

/// A fill of more words than this becomes a loop.
const MOST_STORES: u32 = 32;

pub struct Mover<'m> {
    pub function: &'m mut Function,
    pub types: &'m Types,
    pub leaves: &'m mut Leaves,
    /// The address of the first element, and its type.
    pub first: Value,
    pub ty: TypeId,
    pub length: u32,
}

impl Mover<'_> {
    fn int(&mut self, int: u32) -> Value {
        self.leaves.constant(self.function, int.into(), TypeId::INT)
    }

    pub fn apply(&mut self, array: &LocalArray, replacements: &mut Replacements) {
        // Nothing that is left uses these.
        for &value in &array.upkeep {
            replacements.set(value, self.first);
        }
        for (number, &push) in (0..).zip(&array.pushes) {
            let index = self.int(number);
            self.make_index(push, index, self.length);
        }
        let count = array.rows.as_ref().map_or(self.length, |rows| rows.count);
        for &value in &array.accesses {
            match self.function.insts[value].args[..] {
                // For a row, this is left only to check its index.
                [_, index] => self.make_index(value, index, count),
                _ => replacements.set(value, self.int(count)),
            }
        }
        if let Some(rows) = &array.rows {
            self.join_rows(rows, replacements);
        }
        if let Some(fill) = array.fill {
            self.fill(fill);
        }
    }

    fn make_index(&mut self, value: Value, index: Value, length: u32) {
        let inst = &mut self.function.insts[value];
        (inst.op, inst.args, inst.ty) = (Op::Index { length }, [self.first, index].as_slice().into(), self.ty);
    }

    /// Makes each element of a row one of the whole array, behind a check of its index in the row.
    fn join_rows(&mut self, rows: &Rows, replacements: &mut Replacements) {
        let (columns, mut before) = (self.length / rows.count, HashMap::new());
        let width = self.int(columns);
        for &(access, row) in &rows.accesses {
            let [_, column] = self.function.insts[access].args[..] else {
                replacements.set(access, width);
                continue;
            };
            let site = self.function.insts[access].site;
            // Nothing uses this address. It is there to raise for a column that is out of bounds.
            let check = self.function.make(Op::Index { length: columns }, &[self.first, column], self.ty, site);
            let start = self.function.make(Op::Binary(Binary::WrapMultiply), &[row, width], TypeId::INT, site);
            let index = self.function.make(Op::Binary(Binary::WrapAdd), &[start, column], TypeId::INT, site);
            self.make_index(access, index, self.length);
            before.insert(access, [check, start, index]);
        }
        for block in self.function.blocks.iter_mut() {
            let with_steps = |value: &Value| before.get(value).into_iter().flatten().copied().chain([*value]);
            block.insts = block.insts.iter().flat_map(with_steps).collect();
        }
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
