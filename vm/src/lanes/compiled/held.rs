//! The fields of a batch's own elements. Two neighbouring words are loaded and stored together, with a transpose, and a
//! field that is stored several times or in some lanes only is *held* in a register and stored once, at the end.

use abreast_compiler::vectorize::{At, Cell, Lane, Line, Reg};
use hashbrown::HashMap;

use super::lower::{Lowerer, ends_hoisting};
use super::step::*;

#[derive(Default)]
pub struct Held {
    /// The size of the elements on each hoisted line.
    pub sizes: HashMap<Reg, u32>,
    /// The words that all lanes have loaded. The other word of a pair may really be narrow fields, or padding.
    loaded: HashMap<(Line, u32), Value>,
    stored: Vec<(Line, u32, Cell, Value)>,
}

impl Lowerer<'_> {
    /// The offset of the pair that a word belongs to, if all of that lies in the element.
    fn pair(&self, cell: Cell, line: Line, offset: u32) -> Option<u32> {
        let (size, first) = (*self.held.sizes.get(&line.base)?, offset & !15);
        (cell == Cell::Word && offset.is_multiple_of(8) && first + 16 <= size && self.stride(line).is_some())
            .then_some(first)
    }

    /// Whether a field's stores can wait: nothing can bail out after the first, and nothing else could meet the field.
    pub fn may_hold(&self, cell: Cell, line: Line, offset: u32) -> bool {
        let is_own = |lane: &Lane| matches!(*lane, Lane::Store { at: At::Line(own), offset: at, .. } if (own, at) == (line, offset));
        let is_elsewhere =
            |lane: &Lane| matches!(*lane, Lane::Store { at, .. } if !matches!(at, At::Line(other) if other == line));
        let is_apart = |lane: &Lane| match *lane {
            Lane::Store { is_logged: true, .. } => false,
            Lane::Load { at, offset: at_offset, .. } => {
                matches!(at, At::Line(other) if other == line && at_offset != offset)
            }
            _ => !is_elsewhere(lane),
        };
        cell == Cell::Word
            && self.stride(line).is_some()
            && self.code.iter().skip_while(|lane| !is_own(lane)).all(is_apart)
            // A field that is first stored after a branch is loaded before that.
            && !self.code.iter().skip_while(|lane| !ends_hoisting(lane)).any(is_elsewhere)
    }

    /// Before the first branch, has each field that will be held start from what it is now.
    pub fn hold_later_stores(&mut self, from: usize) {
        for lane in &self.code[from..] {
            if let Lane::Store { cell, at: at @ At::Line(line), offset, .. } = *lane
                && self.may_hold(cell, line, offset)
                && self.holder(line, offset).is_none()
            {
                let now = self.load_field(cell, at, offset);
                self.hold(cell, line, offset, now);
            }
        }
    }

    fn holder(&self, line: Line, offset: u32) -> Option<Value> {
        self.held.stored.iter().find(|held| (held.0, held.1) == (line, offset)).map(|held| held.3)
    }

    pub fn hold(&mut self, cell: Cell, line: Line, offset: u32, value: Value) {
        match (self.holder(line, offset), self.active) {
            (Some(held), Some(active)) => {
                self.assign(VBLENDVPD, held, Some(held), Operand::Value(value), Last::Mask(active))
            }
            (Some(held), None) => self.copy(held, value),
            (None, _) => {
                let held = self.one(VMOVUPD, value);
                self.held.stored.push((line, offset, cell, held));
            }
        }
    }

    pub fn load_field(&mut self, cell: Cell, at: At, offset: u32) -> Value {
        let (At::Line(line), Cell::Word) = (at, cell) else { return self.load(cell, at, offset as i32) };
        // A store that is not held could change what has been loaded.
        let is_steady = |lane: &Lane| match *lane {
            Lane::Store { cell, at: At::Line(line), offset, .. } => self.may_hold(cell, line, offset),
            _ => !matches!(lane, Lane::Store { .. }),
        };
        let is_kept = self.active.is_none() && self.code.iter().all(is_steady);
        if let Some(first) =
            self.pair(cell, line, offset).filter(|_| is_kept && !self.held.loaded.contains_key(&(line, offset)))
        {
            let places = self.places(line, first);
            let [even, odd] = [0, 1].map(|lane| {
                let low = self.make(VMOVUPD_BLOCK, None, places[lane], Last::Nothing);
                self.join(low, places.iter().copied().skip(lane + 2).step_by(2))
            });
            for (at, opcode) in [(first, VUNPCKLPD), (first + 8, VUNPCKHPD)] {
                let field = self.two(opcode, even, odd);
                self.held.loaded.insert((line, at), field);
            }
        }
        match self.held.loaded.get(&(line, offset)) {
            Some(&known) => self.one(VMOVUPD, known),
            None => self.load(cell, at, offset as i32),
        }
    }

    /// Stores what has been held.
    pub fn flush(&mut self) {
        self.active = None;
        for (line, offset, cell, value) in self.held.stored.clone() {
            let pair = self
                .pair(cell, line, offset)
                .and_then(|first| self.holder(line, first).zip(self.holder(line, first + 8)));
            let Some((low, high)) = pair else {
                self.store(cell, At::Line(line), offset as i32, value, false);
                continue;
            };
            if value == low {
                let places = self.places(line, offset);
                for (lane, opcode) in [VUNPCKLPD, VUNPCKHPD].into_iter().enumerate() {
                    let first = self.two(opcode, low, high);
                    self.put(VMOVUPD_BLOCK_OUT, first, places[lane]);
                    for (at, &third) in (1..).zip(places.iter().skip(lane + 2).step_by(2)) {
                        let (opcode, last) = (VEXTRACTI128, Last::Byte(at));
                        self.push(Step::Vector { opcode, first, is_result: false, second: None, third, last });
                    }
                }
            }
        }
    }
}
