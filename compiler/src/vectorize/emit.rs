//! Chooses lane instructions for what a block computes. Each value gets a register of its own, for now.

use hashbrown::{HashMap, HashSet};

use super::body::Body;
use super::folds::Folds;
use super::variance::{Kind, Variance};
use super::{At, Cell, Input, Lane, LaneCode, Line, Obstacle, Reg};
use crate::arith::Binary;
use crate::id::Table;
use crate::ir::{BlockId, Function, Module, Op, Value};
use crate::types::TypeId;

/// Until they are allocated, columns are numbered from here.
pub const FIRST_COLUMN: u16 = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Held {
    Scalar(Reg),
    Line(Line),
    Column(Reg),
}

pub struct Emitter<'e> {
    module: &'e Module,
    pub body: &'e Body,
    pub variance: &'e Variance<'e>,
    pub folds: &'e Folds,
    pub code: LaneCode,
    pub block: BlockId,
    pub uses: Table<Value, u32>,
    pub held: HashMap<Value, Held>,
    /// For a value that is used after its loop, the column in which each lane keeps its last one.
    kept: HashMap<Value, Reg>,
    /// The values that are used after a loop around them has ended.
    pub lasting: HashSet<Value>,
    inputs: HashMap<Input, Reg>,
    /// The scalars and lines that this block has made readable as columns.
    pub spread: HashMap<Held, Reg>,
    pub totals: Vec<Reg>,
    /// The instructions that are left to their one user.
    pub deferred: HashSet<Value>,
    pub is_too_large: bool,
}

pub fn emit(module: &Module, body: &Body, variance: &Variance<'_>, folds: &Folds) -> Result<LaneCode, Obstacle> {
    let mut emitter = Emitter {
        module,
        body,
        variance,
        folds,
        code: LaneCode::default(),
        block: Function::ENTRY,
        uses: body.function.use_counts(),
        held: HashMap::new(),
        kept: HashMap::new(),
        lasting: HashSet::new(),
        inputs: HashMap::new(),
        spread: HashMap::new(),
        totals: Vec::new(),
        deferred: HashSet::new(),
        is_too_large: false,
    };
    emitter.prepare()?;
    emitter.blocks();
    if emitter.is_too_large { Err(body.whole("its size")) } else { Ok(emitter.code) }
}

fn is_fusible(op: Op) -> Option<Binary> {
    use Binary::*;
    if let Op::Binary(op @ (FloatAdd | FloatSubtract | FloatMultiply)) = op { Some(op) } else { None }
}

impl Emitter<'_> {
    fn prepare(&mut self) -> Result<(), Obstacle> {
        let (body, base, stride) = (self.body, self.input(Input::Parameter(0)), self.constant(1));
        self.held.insert(body.position, Held::Line(Line { base, stride }));
        for (number, &parameter) in body.function.blocks[Function::ENTRY].parameters.iter().enumerate() {
            if self.uses[parameter] > 0 {
                let register = self.input(Input::Parameter(number));
                self.held.insert(parameter, Held::Scalar(register));
            }
        }
        self.totals = self.folds.totals.iter().map(|_| self.new_scalar()).collect();
        for &id in &body.order {
            let block = &body.function.blocks[id];
            let operands = block.insts.iter().flat_map(|&value| body.function.insts[value].args.iter().copied());
            for (source, _) in operands.chain(block.exit.uses()).map(|used| body.source(used)) {
                if let Op::Slot(_) = body.function.insts[source].op {
                    return Err(body.whole("a local that must stay in memory"));
                }
                let is_moved = self.variance.kinds[source] == Kind::Varying
                    && matches!(body.function.insts[source].op, Op::Parameter | Op::PlaceParameter);
                self.lasting.extend(body.loops_left(body.home[source], id).next().map(|_| source));
                if self.variance.is_left_behind(source, id) && !is_moved && !self.kept.contains_key(&source) {
                    let column = self.new_column();
                    self.kept.insert(source, column);
                }
            }
        }
        Ok(())
    }

    pub fn push(&mut self, lane: Lane) {
        self.is_too_large |= self.code.instructions.len() >= usize::from(FIRST_COLUMN);
        self.code.instructions.push(lane);
    }

    pub fn new_scalar(&mut self) -> Reg {
        self.is_too_large |= self.code.scalars + 1 >= FIRST_COLUMN;
        self.code.scalars += u16::from(!self.is_too_large);
        Reg(self.code.scalars - 1)
    }

    pub fn new_column(&mut self) -> Reg {
        self.is_too_large |= self.code.columns + 1 >= FIRST_COLUMN;
        self.code.columns += u16::from(!self.is_too_large);
        Reg(FIRST_COLUMN - 1 + self.code.columns)
    }

    fn new_line(&mut self) -> Line {
        Line { base: self.new_scalar(), stride: self.new_scalar() }
    }

    fn input(&mut self, input: Input) -> Reg {
        self.inputs.get(&input).copied().unwrap_or_else(|| {
            let register = self.new_scalar();
            self.code.inputs.push((register, input));
            self.inputs.insert(input, register);
            register
        })
    }

    pub fn constant(&mut self, word: u64) -> Reg {
        self.input(Input::Constant(word))
    }

    /// Where a value that no other stands for is, as the block that defines it sees that.
    pub fn home(&mut self, value: Value) -> Held {
        let input = match self.body.function.insts[value].op {
            _ if let Some(&held) = self.held.get(&value) => return held,
            Op::Constant(word) => Input::Constant(word),
            Op::Global(global) => Input::Global(global),
            Op::Text(text) => Input::Text(text),
            Op::Empty => Input::Empty,
            // It is a block's parameter, which the first edge to it has come to.
            _ => {
                let is_uniform = self.variance.kinds[value] == Kind::Uniform;
                let held = if is_uniform { Held::Scalar(self.new_scalar()) } else { Held::Column(self.new_column()) };
                self.held.insert(value, held);
                return held;
            }
        };
        Held::Scalar(self.input(input))
    }

    /// An operand, less a constant that must be added to it.
    pub fn displaced(&mut self, value: Value) -> (Held, u32) {
        let (source, offset) = self.body.source(value);
        let kept = self.kept.get(&source).filter(|_| self.variance.is_left_behind(source, self.block)).copied();
        (kept.map_or_else(|| self.home(source), Held::Column), offset)
    }

    pub fn operand(&mut self, value: Value) -> Held {
        let (held, offset) = self.displaced(value);
        if offset == 0 {
            return held;
        }
        let offset = Held::Scalar(self.constant(offset.into()));
        self.binary(Binary::WrapAdd, held, offset)
    }

    /// A register that can be read as a column.
    pub fn register(&mut self, held: Held) -> Reg {
        let (register, lane) = match held {
            _ if let Some(&known) = self.spread.get(&held) => return known,
            Held::Column(column) => return column,
            Held::Scalar(scalar) if self.code.inputs.iter().any(|input| input.0 == scalar) => return scalar,
            Held::Scalar(scalar) => (scalar, Lane::Splat(scalar)),
            Held::Line(from) => {
                let to = self.new_column();
                (to, Lane::Spread { to, from })
            }
        };
        self.push(lane);
        self.spread.insert(held, register);
        register
    }

    pub fn read(&mut self, value: Value) -> Reg {
        let held = self.operand(value);
        self.register(held)
    }

    fn at(&mut self, held: Held) -> At {
        match held {
            Held::Scalar(base) => At::Line(Line { base, stride: self.constant(0) }),
            Held::Line(line) => At::Line(line),
            Held::Column(column) => At::Column(column),
        }
    }

    /// Has each lane keep a value that it needs after the loop.
    pub fn keep(&mut self, value: Value) {
        if let Some(&to) = self.kept.get(&value) {
            let from = self.read(value);
            self.push(Lane::Move { to, from, is_spent: false, is_first: false });
        }
    }

    /// Leaves each float operation whose only user is another to that one, which does both.
    pub fn plan_fusion(&mut self) {
        let (function, mut users) = (&self.body.function, HashSet::new());
        for &value in &function.blocks[self.block].insts {
            let can_fuse = |value: Value| {
                is_fusible(function.insts[value].op).is_some()
                    && self.variance.kinds[value] == Kind::Varying
                    && !self.folds.versions.contains_key(&value)
            };
            let is_free = |&&inner: &&Value| {
                can_fuse(inner)
                    && self.uses[inner] == 1
                    && self.body.home[inner] == self.block
                    && !users.contains(&inner)
            };
            if let Some(&inner) = function.insts[value].args.iter().find(is_free).filter(|_| can_fuse(value)) {
                self.deferred.insert(inner);
                users.insert(value);
            }
        }
    }

    pub fn instruction(&mut self, value: Value) {
        let inst = &self.body.function.insts[value];
        let arg = |at: usize| inst.args[at];
        let result = match inst.op {
            _ if self.deferred.contains(&value) => return,
            Op::Binary(op) if let Some(&total) = self.folds.versions.get(&value) => {
                let is_reversed = self.folds.versions.contains_key(&arg(1));
                let from = self.read(arg(usize::from(!is_reversed)));
                let is_reversed = is_reversed && !op.commutes();
                return self.push(Lane::Fold { op, total: self.totals[total], from, is_reversed });
            }
            Op::Binary(second) if inst.args.iter().any(|inner| self.deferred.contains(inner)) => {
                self.fused(second, arg(0), arg(1))
            }
            Op::CheckGlobal(global) => return self.push(Lane::RequireGlobal(global)),
            Op::CheckRow(_) => {
                let (value, limit) = (self.read(arg(0)), self.read(arg(1)));
                return self.push(Lane::RequireBelow { value, limit });
            }
            Op::Deref => {
                let (value, limit) = (self.constant(0), self.read(arg(0)));
                return self.push(Lane::RequireBelow { value, limit });
            }
            Op::Store => {
                let ((address, offset), from) = (self.displaced(arg(0)), self.read(arg(1)));
                let (at, cell) = (self.at(address), self.cell(inst.ty));
                return self.push(Lane::Store { cell, at, offset, from, is_logged: true });
            }
            _ if self.body.source(value).0 != value => return,
            Op::Unary(op) => match self.operand(arg(0)) {
                Held::Scalar(a) => self.emit_scalar(|to| Lane::ScalarUnary { op, to, a }),
                held => {
                    let a = self.register(held);
                    self.emit_column(|to| Lane::Unary { op, to, a })
                }
            },
            Op::Binary(op) => {
                let (a, b) = (self.operand(arg(0)), self.operand(arg(1)));
                self.binary(op, a, b)
            }
            Op::Select => {
                let [condition, then, otherwise] = [0, 1, 2].map(|at| self.operand(arg(at)));
                let zero = Held::Scalar(self.constant(0));
                let mask = self.binary(Binary::WrapSubtract, zero, condition);
                let difference = self.binary(Binary::Xor, then, otherwise);
                let change = self.binary(Binary::And, difference, mask);
                self.binary(Binary::Xor, otherwise, change)
            }
            Op::Load | Op::Length => {
                let (address, offset) = self.displaced(arg(0));
                self.load(if inst.op == Op::Load { self.cell(inst.ty) } else { Cell::Length }, address, offset)
            }
            Op::Element { checked } => {
                let (block, index) = (self.operand(arg(0)), self.operand(arg(1)));
                self.element(block, index, self.module.types.size(inst.ty), checked)
            }
            _ => return,
        };
        self.held.insert(value, result);
        self.keep(value);
    }

    fn emit_scalar(&mut self, lane: impl FnOnce(Reg) -> Lane) -> Held {
        let to = self.new_scalar();
        self.push(lane(to));
        Held::Scalar(to)
    }

    fn emit_column(&mut self, lane: impl FnOnce(Reg) -> Lane) -> Held {
        let to = self.new_column();
        self.push(lane(to));
        Held::Column(to)
    }

    fn cell(&self, ty: TypeId) -> Cell {
        match (ty, self.module.types.size(ty)) {
            (_, 8) => Cell::Word,
            (_, 1) => Cell::Byte,
            (TypeId::INT32, _) => Cell::Int32,
            (TypeId::UINT32, _) => Cell::Uint32,
            _ => Cell::Float32,
        }
    }

    fn binary(&mut self, op: Binary, a: Held, b: Held) -> Held {
        use Binary::*;
        let (a, b) = match (op, a, b) {
            (_, Held::Scalar(a), Held::Scalar(b)) => return self.emit_scalar(|to| Lane::ScalarBinary { op, to, a, b }),
            (Multiply | WrapMultiply, Held::Scalar(_), _) => (b, a),
            _ => (a, b),
        };
        let is_linear = matches!(op, Add | Subtract | WrapAdd | WrapSubtract)
            || matches!((op, b), (Multiply | WrapMultiply, Held::Scalar(_)));
        if is_linear && let (At::Line(a), At::Line(b)) = (self.at(a), self.at(b)) {
            let to = self.new_line();
            self.push(Lane::Linear { op, to, a, b });
            return Held::Line(to);
        }
        let (a, b) = (self.register(a), self.register(b));
        self.emit_column(|to| Lane::Binary { op, to, a, b })
    }

    fn fused(&mut self, second: Binary, left: Value, right: Value) -> Held {
        let is_right = !self.deferred.contains(&left);
        let (inner, other) = if is_right { (right, left) } else { (left, right) };
        let inner = &self.body.function.insts[inner];
        let [a, b, c] = [inner.args[0], inner.args[1], other].map(|value| self.read(value));
        let first = is_fusible(inner.op).expect("only such an operation is left to another");
        self.emit_column(|to| Lane::Fused { first, second, is_reversed: is_right && !second.commutes(), to, a, b, c })
    }

    fn load(&mut self, cell: Cell, address: Held, offset: u32) -> Held {
        if let Held::Scalar(address) = address {
            return self.emit_scalar(|to| Lane::ScalarLoad { cell, to, address, offset });
        }
        let at = self.at(address);
        self.emit_column(|to| Lane::Load { cell, to, at, offset, may_borrow: false })
    }

    fn element(&mut self, block: Held, index: Held, size: u32, is_checked: bool) -> Held {
        if let (Held::Scalar(block), At::Line(line)) = (block, self.at(index)) {
            let to = self.new_line();
            self.push(Lane::Element { to, block, index: line, size, is_checked });
            return if let Held::Scalar(_) = index { Held::Scalar(to.base) } else { Held::Line(to) };
        }
        if is_checked {
            let length = self.load(Cell::Length, block, 0);
            let (value, limit) = (self.register(index), self.register(length));
            self.push(Lane::RequireBelow { value, limit });
        }
        let (data, size) = (self.load(Cell::Data, block, 0), Held::Scalar(self.constant(size.into())));
        let distance = self.binary(Binary::WrapMultiply, index, size);
        self.binary(Binary::WrapAdd, data, distance)
    }
}
