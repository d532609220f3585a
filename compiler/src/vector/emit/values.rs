//! How each value of the round is held, and how to get it in the form that a use needs.

use super::Emitter;
use crate::ir::Value;
use crate::loops::Interval;
use crate::types::TypeId;
use crate::vector::code::{Change, Id, IntOp, Op, Type, Width};

#[derive(Clone, Copy, Debug)]
pub(super) enum Held {
    /// A uniform int, block or address. A uniform float is in lanes like any other.
    Word(Id),
    Lanes(Id),
    Mask(Id),
    /// An int or an address that is `origin + stride * n` in the kernel's round `n`.
    Line {
        origin: Id,
        stride: Id,
    },
    /// The addresses `base + stride * lane`.
    Strided {
        base: Id,
        stride: i32,
    },
    /// The addresses `base + indexes * scale`, which are valid in all lanes.
    Indexed {
        base: Id,
        indexes: Id,
        scale: u8,
    },
    /// The addresses `lanes + offset`, which are valid in the active lanes.
    Pointers {
        lanes: Id,
        offset: u32,
    },
}

pub(super) fn float_width(ty: TypeId) -> Width {
    if ty == TypeId::FLOAT32 { Width::W32 } else { Width::W64 }
}

impl Emitter<'_> {
    pub(super) fn get(&mut self, value: Value) -> Held {
        match (self.function.constant(value), self.held[value]) {
            (Some(word), _) => Held::Word(self.build.word(word as i64)),
            (None, Some(held)) => held,
            (None, None) => unreachable!("{value:?} is used before it is defined"),
        }
    }

    /// A uniform int or bool that has been computed in lanes becomes a word.
    pub(super) fn define(&mut self, value: Value, held: Held) {
        let is_word = !self.varies(value) && !self.function.is_float(value);
        self.held[value] = Some(match held {
            Held::Lanes(lanes) if is_word => Held::Word(self.build.pure(Op::First, &[lanes], Type::Word)),
            Held::Mask(mask) if is_word => Held::Word(self.build.any_lane(mask)),
            held => held,
        });
    }

    pub(super) fn varies(&self, value: Value) -> bool {
        self.analysis.divergence.varies(value)
    }

    /// What an operand can be here.
    pub(super) fn range(&self, value: Value) -> Interval {
        self.analysis.widths.at(value, self.block)
    }

    /// The type in which a value is computed.
    pub(super) fn type_for(&self, value: Value) -> Type {
        match self.function.insts[value].ty {
            ty if self.function.is_float(value) => Type::Lanes(float_width(ty)),
            _ if !self.varies(value) => Type::Word,
            _ if self.is_bool(value) => Type::Lanes(self.narrowest),
            _ => Type::Lanes(self.analysis.widths.of(value).max(self.narrowest)),
        }
    }

    pub(super) fn is_bool(&self, value: Value) -> bool {
        let inst = &self.function.insts[value];
        inst.ty == TypeId::BOOL && !inst.op.gives_address()
    }

    /// An argument for a parameter or a select.
    pub(super) fn converted_for(&mut self, target: Value, value: Value) -> Id {
        match self.type_for(target) {
            Type::Lanes(width) if self.function.is_float(target) => self.floats(value, width),
            Type::Lanes(width) if self.is_bool(target) => {
                let condition = self.condition(value);
                self.build.mask(condition, width)
            }
            ty => self.int(value, ty),
        }
    }

    /// The converse of `converted_for`.
    pub(super) fn held_like(&self, target: Value, id: Id) -> Held {
        match self.build.type_of(id) {
            Type::Word => Held::Word(id),
            Type::Lanes(_) if self.is_bool(target) => Held::Mask(id),
            Type::Lanes(_) => Held::Lanes(id),
        }
    }

    pub(super) fn held_int(&self, id: Id) -> Held {
        if self.build.type_of(id) == Type::Word { Held::Word(id) } else { Held::Lanes(id) }
    }

    /// What has been loaded from one address.
    pub(super) fn held_word(&mut self, word: Id, ty: TypeId) -> Held {
        if ty.is_float() { Held::Lanes(self.build.splat(word, float_width(ty))) } else { Held::Word(word) }
    }

    /// A uniform int, block or address.
    pub(super) fn word(&mut self, value: Value) -> Id {
        match self.get(value) {
            Held::Word(word) => word,
            other => unreachable!("{value:?} is uniform, and held as {other:?}"),
        }
    }

    /// An int as a word, or the low bits of an int or an address in lanes.
    pub(super) fn int(&mut self, value: Value, ty: Type) -> Id {
        let Type::Lanes(width) = ty else { return self.word(value) };
        match self.get(value) {
            Held::Lanes(lanes) => self.resized(lanes, width, self.analysis.widths.ranges.of(value)),
            held => self.spread(held, width),
        }
    }

    pub(super) fn resized(&mut self, lanes: Id, width: Width, range: Interval) -> Id {
        let fits = range.is_within(Interval::signed(width.min(self.build.width_of(lanes)).bits()));
        let (widen, narrow) =
            if fits { (Change::SignExtend, Change::Pack) } else { (Change::ZeroExtend, Change::Truncate) };
        self.build.resize(lanes, width, widen, narrow)
    }

    /// Each lane's own int or address.
    pub(super) fn spread(&mut self, held: Held, width: Width) -> Id {
        let ty = Type::Lanes(width);
        let (base, offsets) = match held {
            Held::Word(word) => return self.build.splat(word, width),
            Held::Lanes(lanes) => return lanes,
            Held::Mask(mask) => {
                let mask = self.build.mask(mask, width);
                return self.build.with(IntOp::And, mask, 1);
            }
            Held::Pointers { lanes, offset } => return self.build.with(IntOp::Add, lanes, offset.into()),
            Held::Line { origin, stride } => {
                let steps = match self.build.as_constant(stride) {
                    Some(stride) => self.build.pure(Op::Steps(stride), &[], ty),
                    None => {
                        let (numbers, stride) =
                            (self.build.pure(Op::Steps(1), &[], ty), self.build.splat(stride, width));
                        self.multiply((numbers, Interval::unsigned(16)), (stride, Interval::ANY))
                    }
                };
                // The first batch's lanes are invariant, and all lines with one stride have gone equally far since.
                let origin = self.build.splat(origin, width);
                (self.build.int(IntOp::Multiply, self.done, stride), self.build.int(IntOp::Add, origin, steps))
            }
            Held::Strided { base, stride } => (base, self.build.pure(Op::Steps(i64::from(stride) as u64), &[], ty)),
            Held::Indexed { base, indexes, scale } => {
                let indexes = self.build.resize(indexes, width, Change::SignExtend, Change::Truncate);
                (base, self.build.with(IntOp::ShiftLeft, indexes, scale.ilog2().into()))
            }
        };
        let base = self.build.splat(base, width);
        self.build.int(IntOp::Add, base, offsets)
    }

    /// `origin + stride * round`
    pub(super) fn on_line(&mut self, origin: Id, stride: Id, round: Id) -> Id {
        let distance = self.build.int(IntOp::Multiply, round, stride);
        self.build.int(IntOp::Add, origin, distance)
    }

    /// A bool as a word or as a mask.
    pub(super) fn condition(&mut self, value: Value) -> Id {
        let int = match self.get(value) {
            Held::Mask(mask) => return mask,
            Held::Word(word) if self.analysis.widths.ranges.of(value).is_within(Interval::BOOL) => return word,
            Held::Word(int) | Held::Lanes(int) => int,
            held => self.spread(held, Width::W64),
        };
        let is_false = self.build.with(IntOp::Equal, int, 0);
        self.build.not(is_false)
    }

    /// A float as singles or doubles. One that becomes a single is exact in that.
    pub(super) fn floats(&mut self, value: Value, width: Width) -> Id {
        if let Some(word) = self.function.constant(value) {
            return self.build.float_constant(width, f64::from_bits(word));
        }
        let held = self.get(value);
        let lanes = self.spread(held, Width::W64);
        self.build.resize(lanes, width, Change::SingleToDouble, Change::DoubleToSingle)
    }
}
