//! Comparing and appending strings.
//!
//! Every string has room for two words, so generated code reads a *short* one, which fits in those, with no branch on
//! its length. Longer ones are mostly left to the machine.

use abreast_compiler::ir::{self, Op};
use abreast_compiler::types::TypeId;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use super::runtime_calls::{Frequency, Ways};
use crate::execute::Routine;
use crate::execute::native::appends;
use crate::execute::native::glue::TRUSTED;
use crate::memory::offsets::{DATA, LENGTH};
use crate::value::{SHORT_TEXT, short_words};

/// The machine compares longer strings than this faster, and looks at the limits meanwhile.
const MOST_COMPARED: i64 = 128;

/// For each length, the bits of the two words that belong to a string.
static MASKS: [[u64; 2]; SHORT_TEXT + 1] = {
    let (mut masks, mut length) = ([[0; 2]; _], 1);
    while length <= SHORT_TEXT {
        let bits = u128::MAX >> (8 * (SHORT_TEXT - length));
        masks[length] = [bits as u64, (bits >> 64) as u64];
        length += 1;
    }
    masks
};

/// A short string, as generated code holds it.
#[derive(Clone, Copy)]
pub enum Short<'t> {
    Constant(&'t [u8]),
    /// Its bytes are the bits of `words` that `masks` has, and the other bits are 0.
    Loaded {
        length: Value,
        words: [Value; 2],
        masks: [Value; 2],
    },
}

impl<'t> Translator<'t, '_> {
    /// The bytes of a constant that is a short string.
    pub(super) fn short_constant(&self, constant: Option<Op>) -> Option<&'t [u8]> {
        match constant? {
            Op::Empty => Some(&[][..]),
            Op::Text(text) => Some(&self.executable.program.module.texts[text][..]),
            _ => None,
        }
        .filter(|text| text.len() <= SHORT_TEXT)
    }

    /// Reads a string, and goes to `long` unless it is short.
    pub(super) fn short(&mut self, block: Value, long: Block) -> Short<'t> {
        let length = self.read(block, LENGTH);
        let is_long = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, length, SHORT_TEXT as i64);
        self.leave_if(is_long, long);
        let (table, distance) = (self.constant(Self::address_of(&MASKS)), self.times(length, 16));
        let (row, data) = (self.ins().iadd(table, distance), self.read(block, DATA));
        let masks = [0, 8].map(|offset| self.read(row, offset));
        let words = [0, 1].map(|at| {
            let word = self.read(data, 8 * at as i32);
            self.ins().band(word, masks[at])
        });
        Short::Loaded { length, words, masks }
    }

    /// Its length, and its bytes with zeros after them.
    pub(super) fn short_parts(&mut self, text: Short<'_>) -> (Value, [Value; 2]) {
        match text {
            Short::Constant(bytes) => {
                (self.constant(bytes.len() as i64), short_words(bytes).map(|word| self.constant(word as i64)))
            }
            Short::Loaded { length, words, .. } => (length, words),
        }
    }

    /// A word that is 0 exactly if a string of any length equals a short one.
    pub(super) fn difference(&mut self, block: Value, text: Short<'_>) -> Value {
        let (own_length, data, (length, words)) =
            (self.read(block, LENGTH), self.read(block, DATA), self.short_parts(text));
        let mut difference = self.ins().bxor(own_length, length);
        for at in 0..2 {
            let offset = 8 * at as i32;
            let own = match text {
                Short::Constant(bytes) if bytes.len() <= 8 * at => break,
                Short::Constant(bytes) if bytes.len() == 8 * at + 1 => self.ins().uload8(I64, TRUSTED, data, offset),
                Short::Constant(bytes) => {
                    let word = self.read(data, offset);
                    self.ins().band_imm_u(word, MASKS[bytes.len()][at] as i64)
                }
                Short::Loaded { masks, .. } => {
                    let word = self.read(data, offset);
                    self.ins().band(word, masks[at])
                }
            };
            let differing = self.ins().bxor(own, words[at]);
            difference = self.ins().bor(difference, differing);
        }
        difference
    }

    /// Whether a string equals a short one, as 0 or 1.
    pub(super) fn equals_short(&mut self, block: Value, text: Short<'_>) -> Value {
        let (difference, zero) = (self.difference(block, text), self.constant(0));
        self.compare(IntCC::Equal, difference, zero)
    }

    /// Whether two strings are equal. Only very long ones of one length take the slow way.
    pub(super) fn blocks_equal(&mut self, [one, other]: [Value; 2], ways: Ways) -> Value {
        let long = self.cold_block();
        let text = self.short(one, long);
        let (are_equal, known) = (self.equals_short(other, text), self.new_block());
        self.jump(known, &[]);
        self.aside(long, |translator| {
            let lengths = [one, other].map(|block| translator.read(block, LENGTH));
            let (differ, no) = (translator.ins().icmp(IntCC::NotEqual, lengths[0], lengths[1]), translator.constant(0));
            translator.finish_if(differ, ways, no);
            let is_very_long = translator.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, lengths[0], MOST_COMPARED);
            translator.leave_if(is_very_long, ways.slow);
            translator.compare_words([one, other], lengths[0], ways);
        });
        self.builder.switch_to_block(known);
        are_equal
    }

    /// Finishes with whether two long strings of this length are equal. Paths and numbered names mostly differ at their
    /// ends, so it goes backward, by words of which the first may overlap the next.
    fn compare_words(&mut self, blocks: [Value; 2], length: Value, ways: Ways) {
        let (texts, round) = (blocks.map(|block| self.read(block, DATA)), self.new_block());
        let end = self.builder.append_block_param(round, I64);
        self.jump(round, &[length]);
        self.builder.switch_to_block(round);
        let (before, [no, yes]) = (self.plus(end, -8), [0, 1].map(|int| self.constant(int)));
        let start = self.ins().smax(before, no);
        let [one, other] = texts.map(|text| {
            let address = self.ins().iadd(text, start);
            self.read(address, 0)
        });
        let differ = self.ins().icmp(IntCC::NotEqual, one, other);
        self.finish_if(differ, ways, no);
        let is_first = self.ins().icmp_imm_u(IntCC::Equal, start, 0);
        self.finish_if(is_first, ways, yes);
        self.jump(round, &[start]);
    }

    /// The blocks at an instruction's first two operands, and the bytes of each that is a short constant.
    fn two_texts(&mut self, value: ir::Value) -> ([Value; 2], [Option<&'t [u8]>; 2]) {
        let blocks = [0, 1].map(|at| {
            let address = self.operand(value, at);
            self.read(address, 0)
        });
        (blocks, [0, 1].map(|at| self.short_constant(self.constant_at(value, at, 0))))
    }

    pub(super) fn texts_equal(&mut self, value: ir::Value) -> Value {
        match self.two_texts(value) {
            ([block, _], [_, Some(bytes)]) | ([_, block], [Some(bytes), _]) => {
                self.equals_short(block, Short::Constant(bytes))
            }
            (blocks, _) => self
                .with_fast_path(value, Frequency::Occasional, |translator, ways| translator.blocks_equal(blocks, ways)),
        }
    }

    pub(super) fn order(&mut self, value: ir::Value) -> Value {
        let unclamped = match self.two_texts(value) {
            ([block, _], [_, Some(&[byte])]) => self.order_with_byte(block, byte),
            ([_, block], [Some(&[byte]), _]) => {
                let reversed = self.order_with_byte(block, byte);
                self.ins().ineg(reversed)
            }
            (blocks, _) => self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
                let texts = blocks.map(|block| translator.short(block, ways.slow));
                translator.order_of_short(texts)
            }),
        };
        let [least, most] = [-1, 1].map(|int| self.constant(int));
        let raised = self.ins().smax(unclamped, least);
        self.ins().smin(raised, most)
    }

    /// A number whose sign orders a string against one of a single byte.
    fn order_with_byte(&mut self, block: Value, byte: u8) -> Value {
        let (length, data) = (self.read(block, LENGTH), self.read(block, DATA));
        let first = self.ins().uload8(I64, TRUSTED, data, 0);
        let (by_byte, by_length) = (self.plus(first, -i64::from(byte)), self.plus(length, -1));
        let unless_empty = self.ins().select(by_byte, by_byte, by_length);
        self.ins().select(length, unless_empty, by_length)
    }

    /// The same for two short strings: the difference of the first bytes that differ, or else of the lengths.
    fn order_of_short(&mut self, texts: [Short<'_>; 2]) -> Value {
        let [(one_length, one), (other_length, other)] = texts.map(|text| self.short_parts(text));
        let first_differ = self.ins().icmp(IntCC::NotEqual, one[0], other[0]);
        let words = [one, other].map(|words| self.ins().select(first_differ, words[0], words[1]));
        let differing = self.ins().bxor(words[0], words[1]);
        let bit = self.ins().ctz(differing);
        let shift = self.ins().band_imm_u(bit, 56);
        let bytes = words.map(|word| {
            let shifted = self.ins().ushr(word, shift);
            self.ins().band_imm_u(shifted, 0xFF)
        });
        let (by_byte, by_length) = (self.ins().isub(bytes[0], bytes[1]), self.ins().isub(one_length, other_length));
        self.ins().select(differing, by_byte, by_length)
    }

    pub(super) fn format(&mut self, value: ir::Value) -> Value {
        let inst = &self.function.insts[value];
        let spec = self.function.constant(inst.args[2]).map(|at| &self.executable.program.module.specs[at as usize]);
        let (routine, spec): (Routine, _) = match (inst.ty, spec.filter(|spec| spec.zero || spec.width == 0)) {
            (TypeId::INT, Some(spec)) => (appends::formatted_int, spec),
            (TypeId::FLOAT, Some(spec)) => (appends::formatted_float, spec),
            _ => return self.perform(value, Frequency::Common),
        };
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let [string, source] = [0, 1].map(|at| translator.operand(value, at));
            let (word, spec) = (translator.read(source, 0), translator.constant(Self::address_of(spec)));
            translator.call_routine(routine, &[string, word, spec], ways.slow)
        })
    }

    pub(super) fn append(&mut self, value: ir::Value) -> Value {
        let ty = self.function.insts[value].ty;
        let routine = match ty {
            TypeId::STRING => appends::text,
            TypeId::INT => appends::int,
            TypeId::CHAR => appends::char,
            TypeId::VAR => appends::var,
            _ => return self.perform(value, Frequency::Common),
        };
        self.with_fast_path(value, Frequency::Occasional, |translator, ways| {
            let [string, source] = [0, 1].map(|at| translator.operand(value, at));
            if ty != TypeId::CHAR {
                let word = if ty == TypeId::VAR { source } else { translator.read(source, 0) };
                return translator.call_routine(routine, &[string, word], ways.slow);
            }
            let (byte, full) = (translator.ins().uload8(I64, TRUSTED, source, 0), translator.cold_block());
            let (room, appended) = (translator.grow_by_one(value, full), translator.new_block());
            translator.ins().istore8(TRUSTED, byte, room, 0);
            translator.jump(appended, &[]);
            translator.aside(full, |translator| {
                translator.call_routine(routine, &[string, byte], ways.slow);
                translator.jump(appended, &[]);
            });
            translator.builder.switch_to_block(appended);
            byte
        })
    }
}
