//! Runs the initializer of a `const` array while compiling, if it only computes flat values and pushes them.
//!
//! It runs the IR as that was lowered, calls of constructors included. Anything that could raise, could see other state
//! or takes long makes it give up.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::ir::{BlockId, Edge, Exit, Function, GlobalId, Inst, Module, Op, Primitive, SlotId, Value};
use crate::types::{TypeId, Types};

const MOST_INSTRUCTIONS: u32 = 20_000;
const MOST_CALLS_DEEP: u32 = 8;

/// The scalars that are known to lie in a piece of memory, by their offsets.
#[derive(Default)]
pub struct Image(BTreeMap<u32, (TypeId, u64)>);

impl Image {
    pub fn read(&self, offset: u32, ty: TypeId) -> Option<u64> {
        self.0.get(&offset).filter(|cell| cell.0 == ty).map(|cell| cell.1)
    }

    /// Forgets each scalar that has one of these bytes.
    fn clear(&mut self, types: &Types, offset: u32, size: u32) {
        let near = offset.saturating_sub(7)..offset + size;
        self.0.extract_if(near, |&at, cell| at + types.size(cell.0) > offset).for_each(drop);
    }
}

pub struct Table {
    pub length: u32,
    pub elements: Image,
}

#[derive(Clone, Copy)]
enum Datum {
    Word(u64),
    /// The number of an image, and an offset.
    Address(usize, u32),
    /// The address of the global itself.
    Array,
    Nothing,
}

/// The first image is that of the array's elements.
const ELEMENTS: usize = 0;

struct Evaluator<'m> {
    module: &'m Module,
    global: GlobalId,
    images: Vec<Image>,
    length: u32,
    instructions: u32,
}

#[derive(Default)]
struct Frame {
    values: HashMap<Value, Datum>,
    slots: HashMap<SlotId, usize>,
    depth: u32,
}

/// `start` is the block of the top level at which the global's initializer begins.
pub fn evaluate(module: &Module, global: GlobalId, start: BlockId) -> Option<Table> {
    let mut evaluator = Evaluator { module, global, images: vec![Image::default()], length: 0, instructions: 0 };
    evaluator.run(&module.functions[module.main], start, Frame::default())?;
    Some(Table { length: evaluator.length, elements: evaluator.images.swap_remove(ELEMENTS) })
}

impl Evaluator<'_> {
    /// Runs to the end of a call, or of the initializer.
    fn run(&mut self, function: &Function, mut id: BlockId, mut frame: Frame) -> Option<Datum> {
        loop {
            let block = &function.blocks[id];
            self.instructions += 1 + block.insts.len() as u32;
            if self.instructions > MOST_INSTRUCTIONS {
                return None;
            }
            for &value in block.insts.iter().filter(|&&value| !function.insts[value].op.is_leaf()) {
                let inst = &function.insts[value];
                if inst.op == Op::DefineGlobal(self.global) {
                    return Some(Datum::Nothing);
                }
                let operands = self.operands(function, &mut frame, &inst.args)?;
                let result = self.perform(inst, &operands, frame.depth)?;
                frame.values.insert(value, result);
            }
            let Edge { block: next, args } = match &block.exit {
                Exit::Jump(edge) => edge,
                Exit::Branch { condition, then, otherwise } => match self.operand(function, &mut frame, *condition)? {
                    Datum::Word(0) => otherwise,
                    Datum::Word(_) => then,
                    _ => return None,
                },
                Exit::Return(Some(value)) if frame.depth > 0 => return self.operand(function, &mut frame, *value),
                Exit::Return(None) if frame.depth > 0 => return Some(Datum::Nothing),
                _ => return None,
            };
            let arguments = self.operands(function, &mut frame, args)?;
            frame.values.extend(function.blocks[*next].parameters.iter().copied().zip(arguments));
            id = *next;
        }
    }

    fn operands(&mut self, function: &Function, frame: &mut Frame, values: &[Value]) -> Option<Vec<Datum>> {
        values.iter().map(|&value| self.operand(function, frame, value)).collect()
    }

    fn operand(&mut self, function: &Function, frame: &mut Frame, value: Value) -> Option<Datum> {
        match function.insts[value].op {
            Op::Constant(word) => Some(Datum::Word(word)),
            Op::Empty => Some(Datum::Nothing),
            Op::Global(global) => (global == self.global && frame.depth == 0).then_some(Datum::Array),
            Op::Slot(slot) => {
                let image = frame.slots.entry(slot).or_insert_with(|| {
                    self.images.push(Image::default());
                    self.images.len() - 1
                });
                Some(Datum::Address(*image, 0))
            }
            _ => frame.values.get(&value).copied(),
        }
    }

    fn perform(&mut self, inst: &Inst, operands: &[Datum], depth: u32) -> Option<Datum> {
        use Datum::*;
        let (types, ty) = (&self.module.types, inst.ty);
        Some(match (inst.op, operands) {
            (Op::Unary(operation), &[Word(operand)]) => Word(operation.apply(operand).ok()?),
            (Op::Binary(operation), &[Word(left), Word(right)]) => Word(operation.apply(left, right).ok()?),
            (Op::Select, &[Word(condition), then, otherwise]) => [otherwise, then][usize::from(condition != 0)],
            (Op::Field { offset, .. }, &[Address(image, base)]) => Address(image, base + offset),
            (Op::Load, &[Address(image, offset)]) => Word(self.images[image].read(offset, ty)?),
            (Op::Store, &[Address(image, offset), Word(word)]) if types.is_scalar(ty) => {
                self.images[image].clear(types, offset, types.size(ty));
                self.images[image].0.insert(offset, (ty, word));
                Nothing
            }
            (Op::Copy | Op::Move | Op::Replace, &[Address(to, start), Address(from, offset)]) if is_flat(types, ty) => {
                let cells = self.images[from].0.range(offset..offset + types.size(ty));
                let cells: Vec<_> = cells.map(|(&at, &cell)| (at - offset + start, cell)).collect();
                self.images[to].clear(types, start, types.size(ty));
                self.images[to].0.extend(cells);
                Nothing
            }
            (Op::Drop, _) if is_flat(types, ty) => Nothing,
            (Op::Poll | Op::Step, _) | (Op::Primitive(Primitive::Reserve), [Array, _]) => Nothing,
            (Op::Store, [Array, Nothing]) if self.length == 0 => Nothing,
            (Op::Primitive(Primitive::Push), [Array]) if is_flat(types, ty) => {
                self.length += 1;
                Address(ELEMENTS, self.length.checked_mul(types.size(ty))? - types.size(ty))
            }
            (Op::Call(callee), _) if depth < MOST_CALLS_DEEP && !operands.iter().any(|it| matches!(it, Array)) => {
                let callee = &self.module.functions[callee];
                let parameters = callee.blocks.get(Function::ENTRY)?.parameters.iter().copied();
                let values = parameters.zip(operands.iter().copied()).collect();
                self.run(callee, Function::ENTRY, Frame { values, slots: HashMap::new(), depth: depth + 1 })?
            }
            _ => return None,
        })
    }
}

fn is_flat(types: &Types, ty: TypeId) -> bool {
    let traits = types.traits(ty);
    !traits.is_counted && !traits.has_destructor && !traits.has_links
}
