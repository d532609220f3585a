//! Spells out the draws from a captured generator as arithmetic, so that each lane can have its element's stream.
//!
//! This must give the bits that the machine's generator does. Whatever is unusual bails out, and is left to that.

use super::Obstacle;
use crate::arith::{Binary, Binary::*, Unary};
use crate::interface::{HostEffect, HostFunction, Interface};
use crate::ir::{BlockId, Function, Module, Op, Parameter, Role, Site, Slot, TextId, Value};
use crate::optimize;
use crate::region::{Form, GOLDEN, MIX, Region};
use crate::types::TypeId;

const PCG_MULTIPLIER: u64 = 6_364_136_223_846_793_005;
const LOW_HALF: u64 = u32::MAX as u64;

#[derive(Clone, Copy)]
enum Draw {
    Bool,
    Int,
    Float,
}

impl Draw {
    fn of(function: &HostFunction) -> Option<Self> {
        match function.name.as_str() {
            _ if function.effect != HostEffect::Draw => None,
            "random::next_bool" => Some(Self::Bool),
            "random::next_int" => Some(Self::Int),
            "random::next_float" => Some(Self::Float),
            _ => None,
        }
    }
}

/// A copy of the task with two more parameters: the statement's draw, and the address of the generator that gave it.
/// `None` if the task draws from no stream.
pub fn spell_out(module: &Module, interface: &Interface, region: &Region) -> Result<Option<Function>, Obstacle> {
    let task = &module.functions[region.task];
    let streams: Vec<_> = task.placed().filter(|&value| task.insts[value].op == Op::Stream).collect();
    let Some(&first) = streams.first() else { return Ok(None) };
    let obstacle = |what| Err(Obstacle { what, span: task.insts[first].site.span });
    let path = |stream: Value| fixed_path(task, generator_of(task, stream));
    if matches!(region.form, Form::Reduce { .. }) {
        return obstacle("a random draw in a reduction");
    } else if path(first).is_none() || streams.iter().any(|&stream| path(stream) != path(first)) {
        return obstacle("a random draw that is not from one captured generator");
    }
    let mut function = task.clone();
    let [key, owner] = [(); 2].map(|()| {
        function.parameters.push(Parameter { role: Role::Scalar, ..task.parameters[0].clone() });
        function.add_parameter(Function::ENTRY, Op::Parameter, TypeId::INT)
    });
    let site = task.insts[first].site;
    let [state, increment] = [(); 2].map(|()| {
        let slot = function.slots.push(Slot { ty: TypeId::INT, length: 1, below: None, round: 0, offset: 0 });
        function.append(Function::ENTRY, Op::Slot(slot), &[], TypeId::INT, site)
    });
    let mut speller = Speller { function, block: Function::ENTRY, site, state, increment };
    let mut results = optimize::Replacements::default();
    for block in task.blocks.ids() {
        speller.block = block;
        for value in std::mem::take(&mut speller.function.blocks[block].insts) {
            speller.function.blocks[block].insts.push(value);
            let inst = speller.function.insts[value].clone();
            match inst.op {
                Op::Advance => speller.start(key, inst.args[0]),
                Op::Host(host)
                    if let Some(kind) = Draw::of(&interface.functions[host])
                        && streams.contains(&inst.args[0]) =>
                {
                    let difference = speller.apply(Xor, generator_of(task, inst.args[0]), owner);
                    speller.require_below(difference, 1);
                    results.set(value, speller.draw(kind, &inst.args[1..]));
                }
                _ => {}
            }
        }
    }
    results.apply(&mut speller.function);
    optimize::improve_copy(&mut speller.function, module);
    Ok(Some(speller.function))
}

/// A stream that is passed by reference is its own stream.
fn generator_of(task: &Function, mut address: Value) -> Value {
    while task.insts[address].op == Op::Stream {
        address = task.insts[address].args[0];
    }
    address
}

/// The steps from a global or an argument to an address, unless that may differ between elements.
fn fixed_path(task: &Function, mut address: Value) -> Option<(Value, Vec<Op>)> {
    let mut steps = Vec::new();
    loop {
        let inst = &task.insts[address];
        match inst.op {
            Op::Field { .. } | Op::Load | Op::Payload | Op::Deref | Op::Follow => steps.push(inst.op),
            Op::Global(_) => return Some((address, steps)),
            _ => return task.blocks[Function::ENTRY].parameters.contains(&address).then_some((address, steps)),
        }
        address = inst.args[0];
    }
}

struct Speller {
    function: Function,
    block: BlockId,
    site: Site,
    /// The slots of the element's stream.
    state: Value,
    increment: Value,
}

impl Speller {
    fn start(&mut self, key: Value, position: Value) {
        let own = self.mix_after(position, GOLDEN);
        let keyed = self.apply(Xor, key, own);
        let seed = self.mix_after(keyed, 0);
        let [state, stream] = [GOLDEN, GOLDEN.wrapping_mul(2)].map(|offset| self.mix_after(seed, offset));
        let doubled = self.apply(WrapAdd, stream, stream);
        let increment = self.with(Or, doubled, 1);
        self.emit(Op::Store, &[self.increment, increment], TypeId::INT);
        let state = self.apply(WrapAdd, state, increment);
        self.step(state);
    }

    fn draw(&mut self, kind: Draw, bounds: &[Value]) -> Value {
        let [low, high] = [(); 2].map(|()| self.output());
        match kind {
            Draw::Bool => {
                let limit = self.constant(LOW_HALF >> 1);
                self.emit(Op::Binary(Less), &[limit, high], TypeId::BOOL)
            }
            Draw::Int => {
                let (least, most) = (bounds[0], bounds[1]);
                let span = self.apply(Subtract, most, least);
                self.require_below(span, 1 << 31);
                let count = self.with(WrapAdd, span, 1);
                let [low, high] = [low, high].map(|half| self.apply(WrapMultiply, half, count));
                let carry = self.with(ShiftRightLogical, low, 32);
                let product = self.apply(WrapAdd, high, carry);
                // Only a draw with no bit here could be rejected.
                let middle = self.with(And, product, LOW_HALF);
                let less = self.with(WrapSubtract, middle, 1);
                self.require_below(less, LOW_HALF);
                let offset = self.with(ShiftRightLogical, product, 32);
                self.apply(WrapAdd, least, offset)
            }
            Draw::Float => {
                let low = self.with(ShiftRightLogical, low, 11);
                let [high, low] = [(high, 32), (low, 53)].map(|(bits, count)| self.fraction(bits, count));
                let unit = self.float(FloatAdd, high, low);
                let &[least, most] = bounds else { return unit };
                let span = self.float(FloatSubtract, most, least);
                let offset = self.float(FloatMultiply, unit, span);
                self.float(FloatAdd, least, offset)
            }
        }
    }

    /// The next 32 bits of the stream.
    fn output(&mut self) -> Value {
        let state = self.emit(Op::Load, &[self.state], TypeId::INT);
        self.step(state);
        let shuffled = self.xor_shift(state, 18);
        let shifted = self.with(ShiftRightLogical, shuffled, 27);
        let (low, high) = (self.with(And, shifted, LOW_HALF), self.with(ShiftLeft, shifted, 32));
        let (twice, rotation) = (self.apply(Or, low, high), self.with(ShiftRightLogical, state, 59));
        let rotated = self.apply(ShiftRightLogical, twice, rotation);
        self.with(And, rotated, LOW_HALF)
    }

    fn step(&mut self, state: Value) {
        let (product, increment) =
            (self.with(WrapMultiply, state, PCG_MULTIPLIER), self.emit(Op::Load, &[self.increment], TypeId::INT));
        let next = self.apply(WrapAdd, product, increment);
        self.emit(Op::Store, &[self.state, next], TypeId::INT);
    }

    fn mix_after(&mut self, word: Value, offset: u64) -> Value {
        let word = self.with(WrapAdd, word, offset);
        MIX.iter().fold(word, |word, &(shift, factor)| {
            let word = self.xor_shift(word, shift);
            self.with(WrapMultiply, word, factor)
        })
    }

    fn xor_shift(&mut self, word: Value, shift: u64) -> Value {
        let shifted = self.with(ShiftRightLogical, word, shift);
        self.apply(Xor, word, shifted)
    }

    /// An int over two to some power.
    fn fraction(&mut self, int: Value, power: u32) -> Value {
        let whole = self.emit(Op::Unary(Unary::IntToFloat), &[int], TypeId::FLOAT);
        let scale = self.emit(Op::Constant((1.0 / (1u64 << power) as f64).to_bits()), &[], TypeId::FLOAT);
        self.float(FloatMultiply, whole, scale)
    }

    /// Lane code raises nothing, so the check needs no name.
    fn require_below(&mut self, value: Value, limit: u64) {
        let limit = self.constant(limit);
        self.emit(Op::CheckRow(TextId::default()), &[value, limit], TypeId::INT);
    }

    fn with(&mut self, op: Binary, a: Value, word: u64) -> Value {
        let b = self.constant(word);
        self.apply(op, a, b)
    }

    fn apply(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), &[a, b], TypeId::INT)
    }

    fn float(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), &[a, b], TypeId::FLOAT)
    }

    fn constant(&mut self, word: u64) -> Value {
        self.emit(Op::Constant(word), &[], TypeId::INT)
    }

    fn emit(&mut self, op: Op, args: &[Value], ty: TypeId) -> Value {
        self.function.append(self.block, op, args, ty, self.site)
    }
}
