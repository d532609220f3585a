//! Picks the instruction for each value, over registers that are not assigned yet.
//!
//! This goes backwards, so an instruction can take in those that only feed it: a constant becomes an immediate, a field
//! an offset, an element and its load one instruction. What then has no reader is left out.

use super::instructions::{Instruction, List, Narrow, Offset};
use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Exit, Function, Inst, Module, Op, Primitive, Site, Value, Values};
use crate::types::{OBJECT_HEADER_SIZE, TypeId};

#[derive(Clone, Copy, PartialEq)]
pub enum Virtual {
    Value(Value),
    /// A word of a slot.
    Fixed(u32),
    /// The operand is not used.
    Unused,
}

pub type Unassigned = Instruction<Virtual>;

#[derive(Clone)]
pub struct Selected {
    pub instruction: Unassigned,
    /// The operands of a list, or the arguments of a call that are not operands.
    pub rest: Values,
    pub site: Site,
}

pub struct Selection {
    pub insts: Table<Value, Option<Selected>>,
    /// For a block that ends in a branch, the jumps that are taken if its condition is true, and if it is false.
    pub tests: Table<BlockId, Option<[Unassigned; 2]>>,
    /// Where each test that can raise was written.
    pub test_sites: Table<BlockId, Option<Site>>,
}

struct Selector<'f> {
    module: &'f Module,
    function: &'f Function,
    uses: Table<Value, u32>,
    is_needed: Table<Value, bool>,
    /// Another instruction does its work, although it raises or reads memory.
    is_absorbed: Table<Value, bool>,
    /// The last few instructions of the block before the one being selected.
    before: &'f [Value],
    rest: Values,
    site: Site,
}

/// The value whose register holds this one's word.
pub fn holder(function: &Function, mut value: Value) -> Value {
    while let Op::Unary(Unary::Reinterpret) | Op::Follow | Op::Returned = function.insts[value].op {
        value = function.insts[value].args[0];
    }
    value
}

pub fn select(module: &Module, function: &Function, flow: &Flow) -> Selection {
    let count = function.insts.len();
    let (is_needed, is_absorbed) = (Table::filled(count, false), Table::filled(count, false));
    let mut selector = Selector {
        module,
        function,
        uses: function.use_counts(),
        is_needed,
        is_absorbed,
        before: &[],
        rest: Values::new(),
        site: Site::default(),
    };
    let mut selection = Selection {
        insts: Table::filled(count, None),
        tests: Table::filled(function.blocks.len(), None),
        test_sites: Table::filled(function.blocks.len(), None),
    };
    for &id in flow.order.iter().rev() {
        let block = &function.blocks[id];
        if let Exit::Branch { condition, .. } = block.exit {
            let is_header = flow.predecessors[id].iter().any(|&from| flow.rank[from] >= flow.rank[id]);
            selector.look_back(&block.insts);
            let on_element = selector.test_element(condition);
            selection.test_sites[id] = on_element.map(|_| selector.site);
            selection.tests[id] = on_element.or_else(|| Some(selector.test(condition, is_header)));
        } else if let Some(operand) = block.exit.operand() {
            selector.reg(operand);
        }
        block.exit.visit_edges(|edge| edge.args.iter().for_each(|&arg| _ = selector.reg(arg)));
        for (at, &value) in block.insts.iter().enumerate().rev() {
            if selector.is_absorbed[value] || (is_quiet(function, value) && !selector.is_needed[value]) {
                continue;
            }
            selector.look_back(&block.insts[..at]);
            selector.site = function.insts[value].site;
            let instruction = selector.instruction(value, &function.insts[value]);
            selection.insts[value] =
                Some(Selected { instruction, rest: std::mem::take(&mut selector.rest), site: selector.site });
        }
    }
    selection
}

fn is_quiet(function: &Function, value: Value) -> bool {
    let op = function.insts[value].op;
    op.only_reads() && op != Op::Sample && !function.can_raise(value)
}

/// Where an address leads, without the instructions that compute it.
enum Address {
    Frame(u32),
    Global(u32),
    Based(Value, u32),
}

impl<'f> Selector<'f> {
    /// Finds which of the instructions before the one being selected it could take in.
    fn look_back(&mut self, before: &'f [Value]) {
        const WINDOW: usize = 12;
        self.before = &before[before.len().saturating_sub(WINDOW)..];
    }

    /// Those of them from the last one that raises or writes.
    fn quiet(&self) -> &'f [Value] {
        &self.before[self.before.iter().rposition(|&earlier| !is_quiet(self.function, earlier)).unwrap_or(0)..]
    }

    fn reg(&mut self, value: Value) -> Virtual {
        let value = holder(self.function, value);
        self.is_needed[value] = true;
        Virtual::Value(value)
    }

    fn list(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| _ = self.reg(value));
        self.rest = values.iter().map(|&value| holder(self.function, value)).collect();
    }

    /// The first `N` arguments of a call, as operands.
    fn arguments<const N: usize>(&mut self, values: &[Value]) -> [Virtual; N] {
        self.list(values.get(N..).unwrap_or_default());
        std::array::from_fn(|at| values.get(at).map_or(Virtual::Unused, |&value| self.reg(value)))
    }

    fn address(&self, value: Value) -> Address {
        let (base, offset) = self.function.base_and_offset(value);
        let inst = &self.function.insts[base];
        match inst.op {
            Op::Slot(slot) => Address::Frame(
                (self.function.parameters.len() as u32 * 8 + offset).saturating_add(self.function.slots[slot].offset),
            ),
            Op::Global(global) => Address::Global(self.module.globals[global].offset.saturating_add(offset)),
            Op::Payload => Address::Based(inst.args[0], OBJECT_HEADER_SIZE + offset),
            _ => Address::Based(base, offset),
        }
    }

    /// A register and an offset from it.
    fn based(&mut self, value: Value) -> (Virtual, u32) {
        let (base, offset) = if let Address::Based(base, offset) = self.address(value) {
            (base, offset)
        } else {
            self.function.base_and_offset(value)
        };
        (self.reg(base), offset)
    }

    /// The operands of an instruction that has one reader, and with nothing in between that could tell it was put off.
    fn sole(&self, value: Value, op: impl Fn(Op) -> bool) -> Option<&'f [Value]> {
        let inst = &self.function.insts[value];
        (op(inst.op) && self.uses[value] == 1 && (inst.op.is_pure() || self.quiet().contains(&value)))
            .then_some(&inst.args)
    }

    /// The block, index, stride and offset of an address in an element that nothing else uses.
    fn element(&mut self, mut address: Value) -> Option<(Virtual, Virtual, u32, u32)> {
        let offset = self.function.base_and_offset(address).1;
        while let Some(&[outer]) = self.sole(address, |op| matches!(op, Op::Field { .. })) {
            address = outer;
        }
        let &[block, index] = self.sole(address, |op| matches!(op, Op::Element { .. }))? else { return None };
        (self.is_absorbed[address], self.site) = (true, self.function.insts[address].site);
        Some((self.reg(block), self.reg(index), self.module.types.size(self.function.insts[address].ty), offset))
    }

    /// The same for the store of an update. Its load has checked the index, and is left as the element's one use.
    fn element_again(&mut self, address: Value) -> Option<(Virtual, Virtual, u32, u32)> {
        let Inst { op: Op::Element { .. }, args, ty, .. } = &self.function.insts[address] else { return None };
        if self.uses[address] != 2 {
            return None;
        }
        self.uses[address] = 1;
        Some((self.reg(args[0]), self.reg(args[1]), self.module.types.size(*ty), 0))
    }

    fn product(&mut self, value: Value) -> Option<(Virtual, Virtual)> {
        let &[left, right] =
            self.sole(value, |op| op == Op::Binary(Binary::FloatMultiply)).filter(|_| self.quiet().contains(&value))?
        else {
            return None;
        };
        Some((self.reg(left), self.reg(right)))
    }

    fn narrow(ty: TypeId) -> Narrow {
        match ty {
            TypeId::INT32 => Narrow::Int32,
            TypeId::UINT32 => Narrow::Uint32,
            TypeId::INT16 => Narrow::Int16,
            TypeId::UINT16 => Narrow::Uint16,
            TypeId::INT8 => Narrow::Int8,
            _ => Narrow::Float32,
        }
    }

    fn load(&mut self, to: Virtual, address: Value, ty: TypeId) -> Unassigned {
        use Instruction::*;
        let size = self.module.types.size(ty);
        match (self.address(address), size) {
            (Address::Frame(offset), 8) => return Move { to, from: Virtual::Fixed(offset / 8) },
            (Address::Global(offset), 8) => return LoadGlobal { to, offset },
            _ if ty == TypeId::INT8 => {}
            (_, 1 | 8) if let Some((block, index, stride, offset)) = self.element(address) => {
                return if size == 8 {
                    Get { to, block, index, stride, offset }
                } else {
                    GetByte { to, block, index, stride, offset }
                };
            }
            _ => {}
        }
        let (base, offset) = self.based(address);
        match size {
            8 => Load { to, base, offset },
            1 if ty != TypeId::INT8 => LoadByte { to, base, offset },
            _ => LoadNarrow { to, base, narrow: Self::narrow(ty), offset },
        }
    }

    fn store(&mut self, address: Value, stored: Value, ty: TypeId) -> Unassigned {
        use Instruction::*;
        let size = self.module.types.size(ty);
        match (self.address(address), size) {
            (Address::Frame(offset), 8) if let Some(word) = self.function.constant(stored) => {
                return Constant { to: Virtual::Fixed(offset / 8), word };
            }
            (Address::Frame(offset), 8) => return Move { to: Virtual::Fixed(offset / 8), from: self.reg(stored) },
            (Address::Global(offset), 8) => return StoreGlobal { value: self.reg(stored), offset },
            (Address::Based(..), 8) if let Some(update) = self.update(address, stored) => return update,
            (_, 1 | 8)
                if let Some((block, index, stride, offset)) =
                    self.element(address).or_else(|| self.element_again(address)) =>
            {
                let value = self.reg(stored);
                return if size == 8 {
                    Set { block, index, value, stride, offset }
                } else {
                    SetByte { block, index, value, stride, offset }
                };
            }
            _ => {}
        }
        let ((base, offset), value) = (self.based(address), self.reg(stored));
        match size {
            8 => Store { base, value, offset },
            1 => StoreByte { base, value, offset },
            _ => StoreNarrow { base, value, narrow: Self::narrow(ty), offset },
        }
    }

    /// `x += y` on a float in memory.
    fn update(&mut self, address: Value, stored: Value) -> Option<Unassigned> {
        let &[old, change] =
            self.sole(stored, |op| matches!(op, Op::Binary(Binary::FloatAdd | Binary::FloatSubtract)))?
        else {
            return None;
        };
        self.sole(old, |op| op == Op::Load).filter(|from| from[0] == address)?;
        let adds = self.function.insts[stored].op == Op::Binary(Binary::FloatAdd);
        let is_product = self.function.insts[change].op == Op::Binary(Binary::FloatMultiply) && self.uses[change] == 1;
        let factors = &self.function.insts[change].args;
        // The load and the store are one instruction now, so they count as one use.
        self.uses[address] -= u32::from(adds || is_product);
        let is_small =
            self.module.types.size(self.function.insts[self.function.base_and_offset(address).0].ty) <= u16::MAX.into();
        if adds
            && is_small
            && let Some((block, index, stride, offset)) = self.element(address)
        {
            let (stride, offset) = (stride as u16, offset as u16);
            return Some(if is_product {
                let (left, right) = (self.reg(factors[0]), self.reg(factors[1]));
                Instruction::FloatMultiplyAddToElement { block, index, left, right, stride, offset }
            } else {
                Instruction::FloatAddToElement { block, index, value: self.reg(change), stride, offset }
            });
        }
        let (base, offset) = (adds || is_product).then(|| self.based(address))?;
        Some(match (is_product, adds) {
            (true, true) => Instruction::FloatMultiplyAddTo {
                base,
                left: self.reg(factors[0]),
                right: self.reg(factors[1]),
                offset,
            },
            (true, false) => Instruction::FloatMultiplySubtractFrom {
                base,
                left: self.reg(factors[0]),
                right: self.reg(factors[1]),
                offset,
            },
            (false, _) => Instruction::FloatAddTo { base, value: self.reg(change), offset },
        })
    }

    fn binary(&mut self, to: Virtual, operation: Binary, a: Value, b: Value) -> Unassigned {
        use crate::arith::Binary as B;
        use Instruction::*;
        match operation {
            B::FloatAdd if let Some((left, right)) = self.product(b) => {
                return FloatMultiplyAdd { to, left, right, other: self.reg(a) };
            }
            B::FloatAdd if let Some((left, right)) = self.product(a) => {
                return FloatMultiplyAdd { to, left, right, other: self.reg(b) };
            }
            B::FloatSubtract if let Some((left, right)) = self.product(b) => {
                return FloatMultiplySubtract { to, left, right, other: self.reg(a) };
            }
            _ => {}
        }
        let left = self.reg(a);
        match (operation, self.function.constant(b).map(|word| word as i64)) {
            (B::Add, Some(right)) => return AddConstant { to, left, right },
            (B::Subtract, Some(right)) => return SubtractConstant { to, left, right },
            (B::Multiply, Some(right)) => return MultiplyConstant { to, left, right },
            (B::Divide, Some(right)) => return DivideConstant { to, left, right },
            (B::Remainder, Some(right)) => return RemainderConstant { to, left, right },
            (B::WrapAdd, Some(right)) => return WrapAddConstant { to, left, right },
            (B::WrapSubtract, Some(right)) => return WrapAddConstant { to, left, right: right.wrapping_neg() },
            (B::And, Some(right)) => return AndConstant { to, left, right },
            (B::ShiftLeft, Some(right)) => return ShiftLeftConstant { to, left, right },
            (B::ShiftRight, Some(right)) => return ShiftRightConstant { to, left, right },
            (B::FloatAdd, Some(word)) => return FloatAddConstant { to, left, right: f64::from_bits(word as u64) },
            (B::FloatSubtract, Some(word)) => {
                return FloatAddConstant { to, left, right: -f64::from_bits(word as u64) };
            }
            (B::FloatMultiply, Some(word)) => {
                return FloatMultiplyConstant { to, left, right: f64::from_bits(word as u64) };
            }
            _ => {}
        }
        let right = self.reg(b);
        macro_rules! own {
            ($($name:ident)*) => {
                match operation {
                    $(B::$name => $name { to, left, right },)*
                    _ => Instruction::Binary { to, left, right, operation },
                }
            };
        }
        own!(Add Subtract Multiply Divide Remainder WrapAdd WrapSubtract WrapMultiply And Or Xor ShiftLeft ShiftRight
            Min Max Less LessEqual Equal NotEqual FloatAdd FloatSubtract FloatMultiply FloatDivide FloatLess
            FloatLessEqual SingleAdd SingleSubtract SingleMultiply SingleDivide)
    }

    fn test_element(&mut self, condition: Value) -> Option<[Unassigned; 2]> {
        let &[address] = self.sole(condition, |op| op == Op::Load)? else { return None };
        self.sole(address, |op| matches!(op, Op::Element { .. }))?;
        let ((block, index, ..), target) = (self.element(address)?, Offset(0));
        Some([
            Instruction::JumpIfElement { block, index, target },
            Instruction::JumpUnlessElement { block, index, target },
        ])
    }

    fn unary(&mut self, to: Virtual, operation: Unary, from: Value) -> Unassigned {
        let from = self.reg(from);
        macro_rules! own {
            ($($name:ident)*) => {
                match operation {
                    $(Unary::$name => Instruction::$name { to, from },)*
                    _ => Instruction::Unary { to, from, operation },
                }
            };
        }
        own!(Not Abs Sqrt SingleSqrt FloatNegate IntToFloat FloatToInt FloatToFloat32)
    }

    /// A loop's test keeps its bound in a register, so that the step before it can be fused with it.
    fn test(&mut self, condition: Value, is_header: bool) -> [Unassigned; 2] {
        use crate::arith::Binary as B;
        use Instruction::*;
        let (inst, target) = (&self.function.insts[condition], Offset(0));
        let operation = if let Op::Binary(operation) = inst.op { Some(operation) } else { None };
        let Some(operation) = operation
            .filter(|operation| operation.is_comparison() && !matches!(operation, B::FloatEqual | B::FloatNotEqual))
        else {
            let condition = self.reg(condition);
            return [JumpIf { condition, target }, JumpUnless { condition, target }];
        };
        let [a, b] = [0, 1].map(|at| {
            self.function
                .constant(inst.args[at])
                .map(|word| word as i64)
                .filter(|&int| !is_header && int != i64::MIN && int != i64::MAX)
        });
        let below = |left, right: i64| {
            [JumpLessConstant { left, target, right }, JumpGreaterConstant { left, target, right: right - 1 }]
        };
        let flipped = |[yes, no]: [Unassigned; 2]| [no, yes];
        match (operation, a, b) {
            (B::Less | B::LessEqual, _, Some(right)) => {
                below(self.reg(inst.args[0]), right + i64::from(operation == B::LessEqual))
            }
            (B::Less | B::LessEqual, Some(left), _) => {
                flipped(below(self.reg(inst.args[1]), left + i64::from(operation == B::Less)))
            }
            (B::Equal | B::NotEqual, _, Some(right)) => {
                let left = self.reg(inst.args[0]);
                let jumps = [JumpEqualConstant { left, target, right }, JumpNotEqualConstant { left, target, right }];
                if operation == B::Equal { jumps } else { flipped(jumps) }
            }
            _ => {
                let (left, right) = (self.reg(inst.args[0]), self.reg(inst.args[1]));
                match operation {
                    B::Less => [JumpLess { left, right, target }, JumpLessEqual { left: right, right: left, target }],
                    B::LessEqual => {
                        [JumpLessEqual { left, right, target }, JumpLess { left: right, right: left, target }]
                    }
                    B::Equal => [JumpEqual { left, right, target }, JumpNotEqual { left, right, target }],
                    B::NotEqual => [JumpNotEqual { left, right, target }, JumpEqual { left, right, target }],
                    B::FloatLess => [JumpFloatLess { left, right, target }, JumpFloatNotLess { left, right, target }],
                    _ => [JumpFloatLessEqual { left, right, target }, JumpFloatNotLessEqual { left, right, target }],
                }
            }
        }
    }

    fn instruction(&mut self, value: Value, inst: &'f Inst) -> Unassigned {
        use Instruction as I;
        let (to, ty, args) = (Virtual::Value(value), inst.ty, inst.args.as_slice());
        let size = self.module.types.size(ty);
        match inst.op {
            Op::Constant(word) => I::Constant { to, word },
            Op::Text(text) => I::Text { to, text },
            Op::Empty => I::Empty { to },
            Op::Unary(operation) => self.unary(to, operation, args[0]),
            Op::Binary(operation) => self.binary(to, operation, args[0], args[1]),
            Op::Select => {
                I::Select { to, condition: self.reg(args[0]), then: self.reg(args[1]), otherwise: self.reg(args[2]) }
            }
            Op::Index { length } => {
                I::Index { to, base: self.reg(args[0]), index: self.reg(args[1]), length, stride: size }
            }
            Op::Slot(_) | Op::Global(_) | Op::Field { .. } | Op::Payload => match self.address(value) {
                Address::Frame(offset) => I::FrameAddress { to, offset },
                Address::Global(offset) => I::GlobalAddress { to, offset },
                Address::Based(base, offset) => I::WrapAddConstant { to, left: self.reg(base), right: offset.into() },
            },
            Op::Element { .. } => I::Element { to, block: self.reg(args[0]), index: self.reg(args[1]), stride: size },
            Op::Deref
                if let Some(&[address]) = self.sole(args[0], |op| op == Op::Load)
                    && let Address::Based(base, offset) = self.address(address) =>
            {
                I::LoadObject { to, base: self.reg(base), offset }
            }
            Op::Deref => I::Deref { to, handle: self.reg(args[0]) },
            Op::Stream => I::Stream { to, generator: self.reg(args[0]) },
            Op::Load => self.load(to, args[0], ty),
            Op::Store => self.store(args[0], args[1], ty),
            Op::Unshare | Op::UnshareBox => {
                let (base, offset) = self.based(args[0]);
                if inst.op == Op::Unshare {
                    I::Unshare { to, base, offset, ty }
                } else {
                    I::UnshareBox { to, base, offset, ty }
                }
            }
            Op::Length => I::Length { to, block: self.reg(args[0]) },
            Op::TypeOf => I::TypeOf { to, object: self.reg(args[0]) },
            Op::Retain => I::Retain { to, block: self.reg(args[0]), ty },
            Op::Release => I::Release { block: self.reg(args[0]), ty },
            Op::RetainVar => I::RetainVar { to, held: self.reg(args[0]), word: self.reg(args[1]) },
            Op::ReleaseVar => I::ReleaseVar { held: self.reg(args[0]), word: self.reg(args[1]) },
            Op::CheckGlobal(global) => I::CheckGlobal { global },
            Op::DefineGlobal(global) => I::DefineGlobal { global },
            Op::CheckRow(name) => I::CheckRow { offset: self.reg(args[0]), length: self.reg(args[1]), name },
            Op::Poll => I::Poll {},
            Op::Step if self.function.constant(args[0]) == Some(1) => I::OneStep {},
            Op::Step => I::Step { count: self.reg(args[0]) },
            Op::NextShare => I::NextShare {},
            Op::Sample => I::Sample {},
            Op::Advance => I::Advance { position: self.reg(args[0]) },
            Op::Copy => I::CopyValue { target: self.reg(args[0]), source: self.reg(args[1]), ty },
            Op::Move => I::MoveValue { target: self.reg(args[0]), source: self.reg(args[1]), size },
            Op::Replace => I::Replace { target: self.reg(args[0]), source: self.reg(args[1]), ty },
            Op::Drop => I::Drop { target: self.reg(args[0]), ty },
            Op::Call(function) => {
                let [first, second, third] = self.arguments(args);
                I::Call { to, first, second, third, frame: 0, function }
            }
            Op::Dispatch(table) if let Some(&[object]) = self.sole(args[0], |op| op == Op::TypeOf) => {
                let [first, second] = self.arguments(&args[1..]);
                I::DispatchOn { to, object: self.reg(object), first, second, frame: 0, table }
            }
            Op::Dispatch(table) => {
                let [held, first, second] = self.arguments(args);
                I::Dispatch { to, held, first, second, frame: 0, table }
            }
            Op::Primitive(Primitive::Push) => I::Push { to, array: self.reg(args[0]), stride: size, ty },
            Op::Primitive(Primitive::Allocate) => I::Allocate { to, owner: self.reg(args[0]), ty },
            Op::Primitive(_) | Op::Host(_) | Op::Parallel(_) => {
                self.list(args);
                match inst.op {
                    Op::Primitive(primitive) => I::Primitive { to, primitive, count: 0, ty, start: 0 },
                    Op::Host(function) => I::Host { to, function, operands: List::default() },
                    Op::Parallel(region) => I::Parallel { region, operands: List::default() },
                    _ => I::Unwind {},
                }
            }
            Op::Parameter | Op::PlaceParameter | Op::Follow | Op::Returned | Op::Hold | Op::Unhold | Op::Lease => {
                unreachable!("{:?} is never selected", inst.op)
            }
            Op::Keep | Op::KeepLoan | Op::Pin(_) | Op::EndLease | Op::Touch | Op::Note(_) | Op::Mark(_) => {
                unreachable!("loans are gone by now")
            }
        }
    }
}
