//! Spells out the draws from a captured generator as arithmetic, so that each lane can have its element's stream.
//!
//! This must give the bits that the machine's generator does. Whatever is unusual bails out, and is left to that.

use super::{Cut, Source};
use crate::arith::{Binary, Binary::*, Unary};
use crate::interface::{HostId, Interface, LanguageItem};
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Function, Op, Primitive, Site, Slot, Value};
use crate::optimize;
use crate::region::{GOLDEN, MIX};
use crate::types::TypeId;
use crate::vector::{Cause, Kernel, Obstacle};

const PCG_MULTIPLIER: u64 = 6_364_136_223_846_793_005;
const LOW_HALF: u64 = u32::MAX as u64;

#[derive(Clone, Copy)]
enum Draw {
    Bool,
    Int,
    Float,
}

impl Draw {
    fn of(interface: &Interface, host: HostId) -> Option<Self> {
        match interface.item(host)? {
            LanguageItem::DrawBool => Some(Self::Bool),
            LanguageItem::DrawInt => Some(Self::Int),
            LanguageItem::DrawFloat => Some(Self::Float),
            _ => None,
        }
    }
}

/// Whether an instruction is part of a draw that can be spelled out.
pub fn is_draw(interface: &Interface, op: Op) -> bool {
    match op {
        Op::Host(host) => Draw::of(interface, host).is_some(),
        op => op == Op::Stream,
    }
}

/// Each round, which is an element or a chunk, starts its stream from the statement's draw.
pub(super) fn spell_out(cut: &mut Cut<'_>, interface: &Interface, kernel: &Kernel) -> Result<(), Obstacle> {
    let (source, order) = (&*kernel.source, Flow::new(&cut.function).order);
    let placed = order.iter().flat_map(|&block| cut.function.blocks[block].insts.iter().copied());
    let draws: Vec<_> = placed.filter(|&value| is_draw(interface, cut.function.insts[value].op)).collect();
    let Some(&first) = draws.first() else { return Ok(()) };
    let path = |draw: Value| fixed_path(source, generator_of(source, source.insts[draw].args[0]));
    let has_stream =
        |draw: Value| [draw, source.insts[draw].args[0]].iter().any(|&value| source.insts[value].op == Op::Stream);
    let copies_stream = |value: Value| {
        let inst = &cut.function.insts[value];
        !is_draw(interface, inst.op) && inst.args.iter().any(|&arg| cut.function.insts[arg].op == Op::Stream)
    };
    let passes_stream = |&block: &BlockId| {
        let block = &cut.function.blocks[block];
        block.insts.iter().any(|&value| copies_stream(value))
            || block.exit.uses().iter().any(|&used| cut.function.insts[used].op == Op::Stream)
    };
    if path(first).is_none()
        || order.iter().any(passes_stream)
        || draws.iter().any(|&draw| !has_stream(draw) || path(draw) != path(first))
    {
        return Err(Obstacle::at(source, first, Cause::Generator));
    }
    let [key, owner] = [Source::StreamKey, Source::Generator].map(|source| cut.new_parameter(TypeId::INT, source));
    let (function, site) = (&mut cut.function, source.insts[first].site);
    let [state, increment] = [(); 2].map(|()| {
        let slot = function.slots.push(Slot { ty: TypeId::INT, length: 1, below: None, round: 0, offset: 0 });
        function.append(Function::ENTRY, Op::Slot(slot), &[], TypeId::INT, site)
    });
    let mut speller = Speller { function, block: Function::ENTRY, site, state, increment };
    let mut results = optimize::Replacements::default();
    for block in order {
        speller.block = block;
        let insts = std::mem::take(&mut speller.function.blocks[block].insts);
        if block == kernel.counted.header {
            speller.start(key, kernel.counted.counter);
        }
        for value in insts {
            speller.function.blocks[block].insts.push(value);
            let inst = speller.function.insts[value].clone();
            if let Op::Host(host) = inst.op
                && let Some(kind) = Draw::of(interface, host)
            {
                let generator = generator_of(speller.function, inst.args[0]);
                let is_captured = speller.emit(Op::Binary(Equal), &[generator, owner], TypeId::BOOL);
                speller.expect(is_captured);
                results.set(value, speller.draw(kind, &inst.args[1..]));
            } else if inst.op == Op::Stream {
                results.set(value, inst.args[0]);
            }
        }
    }
    results.apply(function);
    Ok(())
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

struct Speller<'f> {
    function: &'f mut Function,
    block: BlockId,
    site: Site,
    /// The slots of the element's stream.
    state: Value,
    increment: Value,
}

impl Speller<'_> {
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
                self.require_bits(span, 31);
                let span = self.with(And, span, LOW_HALF >> 1);
                let count = self.with(WrapAdd, span, 1);
                let [low, high] = [low, high].map(|half| self.apply(WrapMultiply, half, count));
                let carry = self.with(ShiftRightLogical, low, 32);
                let product = self.apply(WrapAdd, high, carry);
                // Only a draw with no bit here could be rejected.
                let middle = self.with(And, product, LOW_HALF);
                let less = self.with(WrapSubtract, middle, 1);
                self.require_bits(less, 32);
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
        let scale = Op::Constant((1.0 / (1u64 << power) as f64).to_bits());
        let scale = self.function.append(Function::ENTRY, scale, &[], TypeId::FLOAT, self.site);
        self.float(FloatMultiply, whole, scale)
    }

    /// Bails out unless the value is from 0 up to a power of two.
    fn require_bits(&mut self, value: Value, bits: u64) {
        let (high, zero) = (self.with(ShiftRightLogical, value, bits), self.constant(0));
        let fits = self.emit(Op::Binary(Equal), &[high, zero], TypeId::BOOL);
        self.expect(fits);
    }

    fn expect(&mut self, condition: Value) {
        self.emit(Op::Primitive(Primitive::Expect), &[condition], TypeId::VOID);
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
        self.function.append(Function::ENTRY, Op::Constant(word), &[], TypeId::INT, self.site)
    }

    fn emit(&mut self, op: Op, args: &[Value], ty: TypeId) -> Value {
        self.function.append(self.block, op, args, ty, self.site)
    }
}
