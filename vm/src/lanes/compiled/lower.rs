//! Lane code to machine steps: values, masks and control.
//!
//! Every value is a vector here, even one that is the same in all lanes, and a mask has all ones in its lanes.

use abreast_compiler::arith::Binary;
use abreast_compiler::vectorize::{At, Input, Lane, LaneCode, Line, Mask, Reg};
use hashbrown::{HashMap, HashSet};

use super::held::Held;
use super::single::Singles;
use super::step::*;
use super::{FUEL, FUEL_BETWEEN_POLLS, Initial, LOG_START};

/// A block with no more vector instructions than this is run even for no lanes, which is cheaper than a wrong guess.
const SHORT_BLOCK: usize = 6;

pub struct Lowered {
    pub width: Width,
    pub hoisted: Vec<Lane>,
    pub steps: Vec<Step>,
    pub initial: Vec<(Value, Initial)>,
    pub values: usize,
    /// The scalars that are kept in the [`BASES`].
    pub bases: Vec<Value>,
}

pub struct Lowerer<'c> {
    pub code: &'c [Lane],
    pub out: Lowered,
    /// The value that each register of the lane code has now.
    current: HashMap<Reg, Value>,
    initial: HashMap<Initial, Value>,
    masks: HashMap<u16, Value>,
    /// The scalars whose words are known, and the bases of the hoisted lines.
    pub known: HashMap<Reg, u64>,
    pub constants: HashMap<Value, u64>,
    pub hoisted_lines: HashSet<Reg>,
    /// `None` stands for all lanes.
    pub active: Option<Value>,
    rest: Option<Value>,
    /// A mask that this block has found to have lanes.
    proven: Option<Value>,
    /// The address that [`ELEMENT`] holds.
    pub element: Option<Value>,
    pub held: Held,
    pub singles: Singles,
    /// The first step after a store that is not logged, from which on a batch cannot be taken back.
    committed: Option<usize>,
}

pub fn lower(code: &LaneCode, width: Width) -> Option<Lowered> {
    let constant = |&(register, input): &(Reg, Input)| {
        if let Input::Constant(word) = input { Some((register, word)) } else { None }
    };
    let mut lowerer = Lowerer {
        code: &code.instructions,
        out: Lowered {
            width,
            hoisted: Vec::new(),
            steps: Vec::new(),
            initial: Vec::new(),
            values: 0,
            bases: Vec::new(),
        },
        current: HashMap::new(),
        initial: HashMap::new(),
        masks: HashMap::new(),
        known: code.inputs.iter().filter_map(constant).collect(),
        constants: HashMap::new(),
        hoisted_lines: HashSet::from_iter([LaneCode::POSITION]),
        active: None,
        rest: None,
        proven: None,
        element: None,
        held: Held::default(),
        singles: Singles::default(),
        committed: None,
    };
    lowerer.push(Step::Label(Label::Batch));
    if code.instructions.iter().any(|lane| matches!(lane, Lane::Store { is_logged: true, .. })) {
        lowerer.plain(MOV, LOG, Operand::Memory(Memory::at(FRAME, LOG_START)));
    }
    lowerer.body()?;
    lowerer.flush();
    lowerer.end_batch();
    let past_return = lowerer.committed.map_or(&[][..], |first| &lowerer.out.steps[first..]);
    let may_store_twice = past_return.iter().any(|step| matches!(step, Step::Jump(_, Label::Bail)));
    debug_assert!(!may_store_twice, "`Lane::can_bail` must name every instruction whose machine code can");
    (!may_store_twice).then_some(lowerer.out)
}

/// After any of these, a scalar instruction may rely on a test that not every lane passes.
pub fn ends_hoisting(lane: &Lane) -> bool {
    use Lane::*;
    matches!(lane, Pick { .. } | RequireBelow { .. } | Test { .. } | ScalarTest { .. } | Send(_))
}

impl Lowerer<'_> {
    fn body(&mut self) -> Option<()> {
        let (code, mut zeroings) = (self.code, Vec::new());
        let is_total = |register| code.iter().any(|lane| matches!(*lane, Lane::Keep { from, .. } if from == register));
        let mut is_hoisting = true;
        for (at, lane) in code.iter().enumerate() {
            self.push(Step::Label(Label::After(at)));
            self.empty_masks(&zeroings, Label::After(at));
            self.push(Step::Label(Label::Before(at)));
            self.empty_masks(&zeroings, Label::Before(at));
            self.note_stride(lane);
            use Lane::*;
            match *lane {
                Linear { to, .. } | Element { to, .. } if is_hoisting => {
                    if let Element { size, .. } = *lane {
                        self.held.sizes.insert(to.base, size);
                    }
                    self.hoisted_lines.extend((self.known.get(&to.stride) != Some(&0)).then_some(to.base));
                    self.out.hoisted.push(*lane);
                }
                ScalarUnary { .. } | ScalarBinary { .. } | ScalarLoad { .. } | RequireGlobal(_) if is_hoisting => {
                    self.out.hoisted.push(*lane)
                }
                Pick { to, .. } if is_total(to) => self.out.hoisted.push(is_hoisting.then_some(*lane)?),
                _ => {
                    if is_hoisting && ends_hoisting(lane) {
                        (is_hoisting, zeroings) = (false, self.zeroings());
                        self.hold_later_stores(at);
                        self.empty_masks(&zeroings, Label::Before(at));
                    }
                    self.instruction(at, lane)?;
                }
            }
        }
        self.push(Step::Label(Label::After(code.len())));
        Some(())
    }

    fn end_batch(&mut self) {
        let lines: Vec<_> = self
            .out
            .initial
            .iter()
            .filter_map(|&(value, initial)| if let Initial::Line(line) = initial { Some((value, line)) } else { None })
            .collect();
        for (value, line) in lines {
            let step = self.initial(Initial::LineStep(line));
            self.assign(VPADDQ, value, Some(value), Operand::Value(step), Last::Nothing);
        }
        self.with_constant(ADD_FIELD, NEXT, self.lanes());
        if self.loops().next().is_some() {
            self.with_constant(CMP_FIELD, FUEL_LEFT, FUEL - FUEL_BETWEEN_POLLS);
            self.jump(Condition::Below, Label::Done);
        }
        self.plain(CMP, NEXT, Operand::Register(END));
        self.jump(Condition::Below, Label::Batch);
    }

    fn loops(&self) -> impl Iterator<Item = std::ops::RangeInclusive<usize>> {
        let round = |(at, lane): (usize, &Lane)| {
            if let Lane::Repeat { start, .. } = *lane { Some(start.into()..=at) } else { None }
        };
        self.code.iter().enumerate().filter_map(round)
    }

    /// Each mask, from its first `Send` to its `Enter`.
    fn waits(&self) -> impl Iterator<Item = (Mask, usize, usize)> {
        self.code.iter().enumerate().filter_map(|(entered, lane)| {
            let &Lane::Enter { waiting, .. } = lane else { return None };
            let sent = self.code.iter().position(|lane| matches!(lane, Lane::Send(mask) if mask.0 == waiting.0))?;
            Some((waiting, sent, entered))
        })
    }

    /// Where masks are emptied: at the last place before the first `Send` that is passed once for each `Enter`. That is
    /// needless if the `Send` itself is such a place.
    fn zeroings(&self) -> Vec<(Label, Mask)> {
        let place = |(mask, sent, entered): (Mask, usize, usize)| {
            let is_skipper = |&at: &usize| matches!(self.code[at], Lane::Enter { skip, .. } if usize::from(skip) > sent && self.is_skippable(at, skip.into()));
            let outer = self.loops().filter(|round| round.contains(&sent) && !round.contains(&entered));
            let before_loop = outer.map(|round| *round.start()).min().map(Label::After);
            Some((before_loop.or((0..sent).find(is_skipper).map(Label::Before))?, mask))
        };
        self.waits().filter_map(place).collect()
    }

    fn empty_masks(&mut self, zeroings: &[(Label, Mask)], here: Label) {
        for &(_, mask) in zeroings.iter().filter(|zeroing| zeroing.0 == here) {
            let mask = self.mask(mask);
            self.clear(mask);
        }
    }

    fn note_stride(&mut self, lane: &Lane) {
        let known = |register| self.known.get(&register).copied();
        let (to, stride) = match *lane {
            Lane::Element { to, index, size, .. } => {
                (to, known(index.stride).map(|stride| stride.wrapping_mul(size.into())))
            }
            Lane::Linear { op, to, a, b } => {
                let (op, other) = match op {
                    Binary::Add | Binary::WrapAdd => (Binary::WrapAdd, b.stride),
                    Binary::Subtract | Binary::WrapSubtract => (Binary::WrapSubtract, b.stride),
                    _ => (Binary::WrapMultiply, b.base),
                };
                (to, known(a.stride).zip(known(other)).and_then(|(a, b)| op.apply(a, b).ok()))
            }
            _ => return,
        };
        self.known.extend(stride.map(|stride| (to.stride, stride)));
    }

    fn instruction(&mut self, at: usize, lane: &Lane) -> Option<()> {
        let (to, result) = match *lane {
            Lane::ScalarUnary { op, to, a } | Lane::Unary { op, to, a } => {
                let a = self.read(a);
                (to, self.unary(op, a)?)
            }
            Lane::ScalarBinary { op, to, a, b } | Lane::Binary { op, to, a, b } => {
                let (a, b) = (self.read(a), self.read(b));
                (to, self.binary(op, a, b)?)
            }
            Lane::Linear { op, to, a, b } => {
                let (a, b) = (self.line(a), self.line(b));
                (to.base, self.binary(op, a, b)?)
            }
            Lane::Fused { first, second, is_reversed, to, a, b, c } => {
                let [a, b, c] = [a, b, c].map(|register| self.read(register));
                let inner = self.binary(first, a, b)?;
                (to, if is_reversed { self.binary(second, c, inner) } else { self.binary(second, inner, c) }?)
            }
            // A column may be moved into later, so it must not be the line's own value.
            Lane::Spread { to, from } => {
                let line = self.line(from);
                (to, self.one(VMOVUPD, line))
            }
            Lane::ScalarLoad { cell, to, address, offset } => {
                let address = self.read(address);
                (to, self.load_uniform(cell, address, offset as i32))
            }
            Lane::Load { cell, to, at, offset, .. } => (to, self.load_field(cell, at, offset)),
            Lane::Element { to, block, index, size, is_checked } => {
                let (block, is_uniform, index) =
                    (self.read(block), self.known.get(&index.stride) == Some(&0), self.line(index));
                (to.base, self.element(block, index, size, is_checked, is_uniform)?)
            }
            _ => return self.effect(at, lane),
        };
        self.current.insert(to, result);
        Some(())
    }

    fn effect(&mut self, at: usize, lane: &Lane) -> Option<()> {
        match *lane {
            Lane::Splat(_) => {}
            Lane::RequireBelow { value, limit } => {
                let (value, limit) = (self.read(value), self.read(limit));
                self.require_below(value, limit);
            }
            Lane::Store { cell, at, offset, from, is_logged } => {
                let from = self.read(from);
                match at {
                    At::Line(line) if self.may_hold(cell, line, offset) => self.hold(cell, line, offset, from),
                    _ => self.store(cell, at, offset as i32, from, is_logged),
                }
                self.committed = self.committed.or((!is_logged).then_some(self.out.steps.len()));
            }
            Lane::Keep { address, offset, from } => {
                let (address, from) = (self.read(address), self.read(from));
                self.put(VMOVQ_OUT, address, Operand::Register(ADDRESS));
                self.put(VMOVQ_OUT, from, Operand::Memory(Memory::at(ADDRESS, offset as i32)));
            }
            Lane::Fold { op, total, from, is_reversed } => self.fold(op, total, from, is_reversed)?,
            Lane::Pick { to, from } => {
                let (from, to) = (self.read(from), self.variable(to));
                if self.active != self.proven {
                    self.skip_if_idle(Label::After(at + 1));
                }
                self.copy(to, from);
                self.element = None;
            }
            Lane::Move { to, from, is_first, .. } => {
                if is_first {
                    self.current.remove(&to);
                }
                let (from, to) = (self.read(from), self.variable(to));
                match self.active.filter(|_| !is_first) {
                    Some(active) => self.assign(VBLENDVPD, to, Some(to), Operand::Value(from), Last::Mask(active)),
                    None => self.copy(to, from),
                }
            }
            Lane::Enter { waiting, skip } => self.enter(at, waiting, skip.into()),
            Lane::Test { op, a, b, expected } | Lane::ScalarTest { op, a, b, expected } => {
                let (a, b) = (self.read(a), self.read(b));
                let ((holds, is_negated), active) = (self.compare(op, a, b), self.active);
                let ones = self.constant(u64::MAX);
                let yes = active.map_or(holds, |active| self.two(VANDPD, holds, active));
                let no = self.two(VANDNPD, holds, active.unwrap_or(ones));
                (self.active, self.rest) =
                    if expected != is_negated { (Some(yes), Some(no)) } else { (Some(no), Some(yes)) };
            }
            Lane::Send(mask) => {
                let sent = self.active.unwrap_or_else(|| self.constant(u64::MAX));
                let senders = self.code.iter().filter(|lane| matches!(lane, Lane::Send(other) if other.0 == mask.0));
                match self.masks.get(&mask.0).copied() {
                    Some(waiting) => self.assign(VORPD, waiting, Some(waiting), Operand::Value(sent), Last::Nothing),
                    None if senders.count() == 1 => _ = self.masks.insert(mask.0, sent),
                    None => {
                        let waiting = self.mask(mask);
                        self.copy(waiting, sent);
                    }
                }
                self.active = self.rest.take();
            }
            Lane::Repeat { waiting, start } => {
                self.active = Some(self.mask(waiting));
                self.with_constant(SUB_FIELD, FUEL_LEFT, 1);
                self.jump(Condition::Negative, Label::Bail);
                self.test_active();
                self.jump(Condition::NotZero, Label::Before(start.into()));
            }
            Lane::Bail => self.push(Step::Jump(None, Label::Bail)),
            _ => return None,
        }
        Some(())
    }

    fn enter(&mut self, at: usize, waiting: Mask, skip: usize) {
        let (mask, is_header) = (self.mask(waiting), self.loops().any(|round| *round.start() == at));
        let has_others = self.waits().any(|(_, sent, entered)| sent < at && at < entered)
            || self.loops().any(|round| round.contains(&at))
            || matches!(self.code[at + 1..skip].last(), Some(Lane::Bail));
        (self.active, self.element) = (has_others.then_some(mask), None);
        if is_header {
            self.active = Some(self.one(VMOVUPD, mask));
            self.clear(mask);
        }
        self.proven = self.active.filter(|_| self.is_skippable(at, skip));
        if self.proven.is_some() {
            self.skip_if_idle(Label::After(skip));
        }
    }

    fn is_skippable(&self, at: usize, skip: usize) -> bool {
        let block = &self.code[at + 1..skip];
        let cost = |lane: &Lane| match *lane {
            Lane::Send(_) | Lane::Splat(_) => 0,
            Lane::Move { is_first, .. } => usize::from(!is_first),
            Lane::Pick { .. } | Lane::Test { .. } | Lane::ScalarTest { .. } | Lane::Fused { .. } => 1,
            Lane::Binary { op, .. } | Lane::ScalarBinary { op, .. } if op != Binary::FloatDivide => 1,
            Lane::Unary { op, .. } if op != abreast_compiler::arith::Unary::Sqrt => 1,
            Lane::Store { cell, at: At::Line(line), offset, .. } if self.may_hold(cell, line, offset) => 1,
            _ => SHORT_BLOCK + 1,
        };
        block.iter().map(cost).sum::<usize>() > SHORT_BLOCK
    }

    fn fold(&mut self, op: Binary, total: Reg, from: Reg, is_reversed: bool) -> Option<()> {
        let (total, from, active) = (self.read(total), self.read(from), self.active);
        let (mut running, items, masks) = (total, self.spill(from), active.map(|active| self.spill(active)));
        for lane in 0..self.lanes() {
            let mut pick = |slot: Value| self.load_for_all(slot.home().plus(8 * lane));
            let (item, mask) = (pick(items), masks.map(&mut pick));
            self.active = mask;
            let next = if is_reversed { self.binary(op, item, running) } else { self.binary(op, running, item) }?;
            running = mask.map_or(next, |mask| self.blend(running, next, mask));
        }
        self.active = active;
        self.copy(total, running);
        Some(())
    }

    fn test_active(&mut self) {
        self.active.into_iter().for_each(|active| self.put(VTESTPD, active, Operand::Value(active)));
    }

    fn skip_if_idle(&mut self, label: Label) {
        if self.active.is_some() {
            self.test_active();
            self.jump(Condition::Zero, label);
        }
    }

    // Values.

    pub fn lanes(&self) -> i32 {
        self.out.width.lanes()
    }

    pub fn fresh(&mut self) -> Value {
        self.out.values += 1;
        Value(self.out.values - 1)
    }

    pub fn initial(&mut self, initial: Initial) -> Value {
        self.initial.get(&initial).copied().unwrap_or_else(|| {
            let value = self.fresh();
            self.initial.insert(initial, value);
            self.out.initial.push((value, initial));
            value
        })
    }

    pub fn constant(&mut self, word: u64) -> Value {
        let value = self.initial(Initial::Constant(word));
        self.constants.insert(value, word);
        value
    }

    /// A register that no step has defined is an input, or has been hoisted.
    pub fn read(&mut self, register: Reg) -> Value {
        match (self.current.get(&register), self.known.get(&register)) {
            (Some(&value), _) => value,
            (None, Some(&word)) => self.constant(word),
            (None, None) => self.initial(Initial::Scalar(register)),
        }
    }

    pub fn line(&mut self, line: Line) -> Value {
        if self.hoisted_lines.contains(&line.base) { self.initial(Initial::Line(line)) } else { self.read(line.base) }
    }

    /// A register that several steps write. What a column held before it became one is dead by now.
    fn variable(&mut self, register: Reg) -> Value {
        self.current.get(&register).copied().unwrap_or_else(|| {
            let value = self.fresh();
            *self.current.entry(register).or_insert(value)
        })
    }

    fn mask(&mut self, Mask(mask): Mask) -> Value {
        let value = self.masks.get(&mask).copied().unwrap_or_else(|| self.fresh());
        *self.masks.entry(mask).or_insert(value)
    }

    // Steps.

    pub fn push(&mut self, step: Step) {
        self.out.steps.push(step);
    }

    pub fn assign(&mut self, opcode: Opcode, first: Value, second: Option<Value>, third: Operand, last: Last) {
        self.singles.forget(first);
        self.push(Step::Vector { opcode, first, is_result: true, second, third, last });
    }

    pub fn make(&mut self, opcode: Opcode, second: Option<Value>, third: Operand, last: Last) -> Value {
        let result = self.fresh();
        self.assign(opcode, result, second, third, last);
        result
    }

    pub fn one(&mut self, opcode: Opcode, a: Value) -> Value {
        self.make(opcode, None, Operand::Value(a), Last::Nothing)
    }

    pub fn two(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.make(opcode, Some(a), Operand::Value(b), Last::Nothing)
    }

    pub fn with(&mut self, opcode: Opcode, a: Value, word: u64) -> Value {
        let b = self.constant(word);
        self.two(opcode, a, b)
    }

    pub fn blend(&mut self, old: Value, new: Value, mask: Value) -> Value {
        self.make(VBLENDVPD, Some(old), Operand::Value(new), Last::Mask(mask))
    }

    pub fn copy(&mut self, to: Value, from: Value) {
        self.assign(VMOVUPD, to, None, Operand::Value(from), Last::Nothing);
    }

    fn clear(&mut self, mask: Value) {
        let zero = self.constant(0);
        self.copy(mask, zero);
    }

    /// An instruction that stores or tests a value.
    pub fn put(&mut self, opcode: Opcode, first: Value, third: Operand) {
        self.push(Step::Vector { opcode, first, is_result: false, second: None, third, last: Last::Nothing });
    }

    pub fn plain(&mut self, plain: Plain, register: u8, operand: Operand) {
        self.push(Step::Plain { plain, register, operand, constant: None });
    }

    pub fn with_constant(&mut self, field: u8, register: u8, constant: i32) {
        self.push(Step::Plain {
            plain: WITH_CONSTANT,
            register: field,
            operand: Operand::Register(register),
            constant: Some(constant),
        });
    }

    pub fn jump(&mut self, condition: Condition, label: Label) {
        self.push(Step::Jump(Some(condition), label));
    }
}
