//! Loads and stores. A hoisted line's addresses have been checked for every lane. Any others are replaced, in the lanes
//! that are not active, by that of a spare slot, so no access needs a branch.

use abreast_compiler::arith::Binary;
use abreast_compiler::vectorize::{At, Cell, Line};

use super::lower::Lowerer;
use super::step::*;
use super::{Initial, LOG_LIMIT, LOGGED_CELLS};
use crate::heap::offsets::{DATA, LENGTH};

/// Where to find each lane's address.
#[derive(Clone, Copy)]
enum Way {
    /// Lane 0's place, and the distance to the next.
    Stride(Memory, i32),
    /// A slot with all of them.
    Slot(Value),
}

/// The words of a block's header are read as any others.
fn plain_cell(cell: Cell, offset: i32) -> (Cell, i32) {
    match cell {
        Cell::Length => (Cell::Word, offset + LENGTH),
        Cell::Data => (Cell::Word, offset + DATA),
        _ => (cell, offset),
    }
}

impl Lowerer<'_> {
    pub fn stride(&self, line: Line) -> Option<i32> {
        let stride = self.known.get(&line.stride).filter(|_| self.hoisted_lines.contains(&line.base))?;
        i16::try_from(*stride as i64).ok().map(i32::from)
    }

    fn is_contiguous(&self, cell: Cell, line: Line) -> bool {
        cell == Cell::Word && self.stride(line) == Some(8)
    }

    /// With `may_touch_all`, the lanes that are not active may use their own addresses.
    fn way(&mut self, at: At, offset: i32, may_touch_all: bool) -> Way {
        if let At::Line(line) = at
            && let Some(stride) = self.stride(line).filter(|_| may_touch_all)
        {
            let start = self.initial(Initial::Scalar(line.base));
            let bases = &mut self.out.bases;
            let number =
                bases.iter().position(|&known| known == start).unwrap_or_else(|| (bases.len(), bases.push(start)).0);
            let base = BASES.get(number).copied().unwrap_or_else(|| {
                self.plain(MOV, ELEMENT, Operand::Memory(start.home()));
                self.element = None;
                ELEMENT
            });
            if let 1 | 2 | 4 | 8 = stride {
                return Way::Stride(Memory { base, index: Some((NEXT, stride.ilog2() as u8)), offset }, stride);
            }
            self.push(Step::Plain {
                plain: IMUL_BY,
                register: ADDRESS,
                operand: Operand::Register(NEXT),
                constant: Some(stride),
            });
            return Way::Stride(Memory { base, index: Some((ADDRESS, 0)), offset }, stride);
        }
        let bases = match at {
            At::Line(line) => self.line(line),
            At::Column(column) => self.read(column),
        };
        let (addresses, spare) = (self.with(VPADDQ, bases, offset as u64), self.initial(Initial::Spare));
        let addresses = self.active.map_or(addresses, |active| self.blend(spare, addresses, active));
        Way::Slot(self.spill(addresses))
    }

    /// A slot that holds a value's words.
    pub fn spill(&mut self, value: Value) -> Value {
        let slot = self.fresh();
        self.put(VMOVUPD_OUT, value, Operand::Memory(slot.home()));
        slot
    }

    fn lane(&mut self, way: Way, lane: i32) -> Operand {
        Operand::Memory(match way {
            Way::Stride(first, stride) => first.plus(lane * stride),
            Way::Slot(slot) => {
                self.plain(MOV, ADDRESS, Operand::Memory(slot.home().plus(8 * lane)));
                Memory::at(ADDRESS, 0)
            }
        })
    }

    pub fn load(&mut self, cell: Cell, at: At, offset: i32) -> Value {
        let (cell, offset) = plain_cell(cell, offset);
        let way = self.way(at, offset, true);
        self.gather(cell, way)
    }

    /// The places of the lanes on a hoisted line.
    pub fn places(&mut self, line: Line, offset: u32) -> Vec<Operand> {
        let way = self.way(At::Line(line), offset as i32, true);
        (0..self.lanes()).map(|lane| self.lane(way, lane)).collect()
    }

    pub fn load_for_all(&mut self, word: Memory) -> Value {
        self.make(VPBROADCASTQ, None, Operand::Memory(word), Last::Nothing)
    }

    /// Puts blocks of sixteen bytes side by side.
    pub fn join(&mut self, first: Value, others: impl IntoIterator<Item = Operand>) -> Value {
        let insert = |joined, (at, block)| self.make(VINSERTI128, Some(joined), block, Last::Byte(at));
        (1..).zip(others).fold(first, insert)
    }

    pub fn load_uniform(&mut self, cell: Cell, address: Value, offset: i32) -> Value {
        let (cell, offset) = plain_cell(cell, offset);
        if self.element.replace(address) != Some(address) {
            self.put(VMOVQ_OUT, address, Operand::Register(ELEMENT));
        }
        self.gather(cell, Way::Stride(Memory::at(ELEMENT, offset), 0))
    }

    fn gather(&mut self, cell: Cell, way: Way) -> Value {
        let (size, insert, widen) = match cell {
            Cell::Byte => (1, VPINSRB, VPMOVZXBQ),
            Cell::Int32 => (4, VPINSRD, VPMOVSXDQ),
            Cell::Uint32 => (4, VPINSRD, VPMOVZXDQ),
            Cell::Float32 => (4, VPINSRD, VCVTPS2PD),
            _ => (8, VPINSRQ, VMOVUPD),
        };
        let packed = match way {
            Way::Stride(first, 4) if cell == Cell::Float32 => {
                self.make(on_singles(VMOVUPD), None, Operand::Memory(first), Last::Nothing)
            }
            Way::Stride(first, stride) if stride == size => {
                return self.make(widen, None, Operand::Memory(first), Last::Nothing);
            }
            Way::Stride(first, 0) if size == 8 => self.load_for_all(first),
            _ => self.pack(way, size, insert),
        };
        match cell {
            Cell::Float32 => self.widen(packed),
            _ if size == 8 => packed,
            _ => self.one(widen, packed),
        }
    }

    /// Loads each lane's cell, and leaves no gaps between them.
    fn pack(&mut self, way: Way, size: i32, insert: Opcode) -> Value {
        let (zero, lanes) = (self.constant(0), self.lanes());
        let in_block = lanes.min(16 / size);
        let mut block = |first: i32| {
            (0..in_block).fold(zero, |packed, at| {
                let source = self.lane(way, first + at);
                match (at, size) {
                    (0, 8) => self.make(VMOVQ, None, source, Last::Nothing),
                    (0, 4) => self.make(VMOVD, None, source, Last::Nothing),
                    _ => self.make(insert, Some(packed), source, Last::Byte(at as u8)),
                }
            })
        };
        let first = block(0);
        let others: Vec<_> = (1..lanes / in_block).map(|number| Operand::Value(block(number * in_block))).collect();
        self.join(first, others)
    }

    pub fn store(&mut self, cell: Cell, at: At, offset: i32, value: Value, is_logged: bool) {
        if let At::Line(line) = at
            && self.is_contiguous(cell, line)
            && !is_logged
        {
            // The other lanes' words are this batch's own too, so they can be put back as they are.
            let way = self.way(at, offset, true);
            let place = self.lane(way, 0);
            let value = self.active.map_or(value, |active| {
                let old = self.make(VMOVUPD, None, place, Last::Nothing);
                self.blend(old, value, active)
            });
            return self.put(VMOVUPD_OUT, value, place);
        }
        let (kept, read, write) = match cell {
            Cell::Byte => (Cell::Byte, MOV_8, MOV_OUT_8),
            Cell::Int32 | Cell::Uint32 | Cell::Float32 => (Cell::Uint32, MOV_32, MOV_OUT_32),
            _ => (Cell::Word, MOV, MOV_OUT),
        };
        let (packed, size) = if cell == Cell::Float32 { (self.one(VCVTPD2PS, value), 4) } else { (value, 8) };
        if is_logged {
            self.plain(CMP, LOG, Operand::Memory(Memory::at(FRAME, LOG_LIMIT)));
            self.jump(Condition::Above, Label::Bail);
        }
        let (words, way) = (self.spill(packed), self.way(at, offset, self.active.is_none()));
        for lane in 0..self.lanes() {
            let place = self.lane(way, lane);
            if is_logged {
                self.log(kept, read, place);
            }
            self.plain(read, WORD, Operand::Memory(words.home().plus(size * lane)));
            self.plain(write, WORD, place);
        }
    }

    fn log(&mut self, cell: Cell, read: Plain, place: Operand) {
        let field = |number: i32| Operand::Memory(Memory::at(LOG, 8 * number));
        for (number, plain) in [(0, LEA), (1, read)] {
            self.plain(plain, WORD, place);
            self.plain(MOV_OUT, WORD, field(number));
        }
        let number = LOGGED_CELLS.iter().position(|&known| known == cell).map(|number| number as i32);
        self.push(Step::Plain { plain: MOV_CONSTANT, register: 0, operand: field(2), constant: number });
        self.with_constant(ADD_FIELD, LOG, 24);
    }

    /// The addresses of elements of a block that is the same in all lanes.
    pub fn element(
        &mut self,
        block: Value,
        index: Value,
        size: u32,
        is_checked: bool,
        is_uniform: bool,
    ) -> Option<Value> {
        if !is_uniform {
            if is_checked {
                let length = self.load_uniform(Cell::Length, block, 0);
                self.require_below(index, length);
            }
            let (data, size) = (self.load_uniform(Cell::Data, block, 0), self.constant(size.into()));
            let distance = self.binary(Binary::WrapMultiply, index, size)?;
            return Some(self.two(VPADDQ, data, distance));
        }
        self.put(VMOVQ_OUT, block, Operand::Register(ADDRESS));
        self.put(VMOVQ_OUT, index, Operand::Register(ELEMENT));
        if is_checked {
            self.plain(CMP, ELEMENT, Operand::Memory(Memory::at(ADDRESS, LENGTH)));
            self.jump(Condition::NotBelow, Label::Bail);
        }
        self.push(Step::Plain {
            plain: IMUL_BY,
            register: ELEMENT,
            operand: Operand::Register(ELEMENT),
            constant: Some(size as i32),
        });
        self.plain(ADD, ELEMENT, Operand::Memory(Memory::at(ADDRESS, DATA)));
        let word = self.make(VMOVQ, None, Operand::Register(ELEMENT), Last::Nothing);
        self.element = Some(self.one(VPBROADCASTQ, word));
        self.element
    }
}
