//! Turns the vector IR's words into machine instructions.
//!
//! A vector becomes one or more *parts*, each a 256-bit register. Four 32-bit lanes take the low half of one, and
//! whatever is in its high half is never looked at.

use abreast_compiler::id::Table;
use abreast_compiler::vector::Plan;
use abreast_compiler::vector::code::{self, Code, Id, IntOp, Layout, Op, Type, Width};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{Frame, Server};
use crate::execute::x86::machine::{
    Action, Block, BlockId, Class, Form, Function, Immediate, Inst, Kind, Memory, Source, Value,
};
use crate::execute::x86::opcodes::*;
use crate::execute::x86::registers::{Convention, R14, R15, RAX};

pub type Parts = SmallVec<[Source; 4]>;

pub const WORKSPACE: Memory = Memory::at(Value::of(R15));

/// A kernel with no more vector constants than this keeps them in registers, since a short loop is bound by its loads.
const FEW_CONSTANTS: usize = 6;

pub struct Lowering<'l> {
    pub code: &'l Code,
    pub frame: Frame,
    pub server: &'l Server,
    pub function: Function,
    pub current: BlockId,
    /// Each value's parts, as words or 256-bit registers, or else as wide ones.
    pub values: Table<Id, Parts>,
    pub wide_values: Table<Id, Parts>,
    pub has_wide_registers: bool,
    /// While parts are wide, their lanes.
    pub wide_lanes: Option<Width>,
    /// What has been computed on every path to here, and the order in which it was. A load is known only until the
    /// next store or loop, which `epoch` counts.
    pub known: HashMap<(Form, u32), Value>,
    pub learnt: Vec<(Form, u32)>,
    pub epoch: u32,
    keeps_constants: bool,
    /// The block after each loop around this point.
    pub loop_ends: Vec<BlockId>,
    /// The block that starts the epilogue, and those that lead there for each reason to stop early.
    pub end: BlockId,
    pub exits: HashMap<code::Exit, BlockId>,
    /// Where each vector of indexes is put as soon as it is made, so that its lanes can be loaded one by one.
    pub index_homes: HashMap<Id, i32>,
}

/// The vectors that some access takes its indexes from.
pub fn index_vectors(code: &Code) -> Vec<Id> {
    let is_indexed = |inst: &&code::Inst| matches!(inst.op, Op::Load(access) | Op::Store(access) if matches!(access.layout, Layout::Indexed(_)));
    let mut vectors: Vec<_> =
        code.instructions().map(|id| &code.insts[id]).filter(is_indexed).map(|inst| inst.args[1]).collect();
    vectors.sort_unstable();
    vectors.dedup();
    vectors
}

pub fn lower(Plan { code, epilogue, register_bytes, .. }: &Plan, frame: Frame, server: &Server) -> Function {
    let is_vector_constant = |&id: &Id| code.insts[id].ty != Type::Word && code.constant(id).is_some();
    let mut function = Function::new(Convention::SYSTEM_V, &[R14, R15]);
    function.spill_area = Some(WORKSPACE.plus(frame.spills));
    let [current, end] = [(); 2].map(|()| function.blocks.push(Block::default()));
    let mut lowering = Lowering {
        code,
        frame,
        server,
        function,
        current,
        values: Table::filled(code.insts.len(), Parts::new()),
        wide_values: Table::filled(code.insts.len(), Parts::new()),
        has_wide_registers: *register_bytes == 64,
        wide_lanes: None,
        known: HashMap::new(),
        learnt: Vec::new(),
        epoch: 0,
        keeps_constants: code.instructions().filter(is_vector_constant).count() <= FEW_CONSTANTS,
        loop_ends: Vec::new(),
        end,
        exits: HashMap::new(),
        index_homes: index_vectors(code).into_iter().zip((frame.indexes..).step_by(8 * code.lanes as usize)).collect(),
    };
    lowering.begin();
    lowering.scope(&code.body);
    lowering.jump(end, []);
    (lowering.code, lowering.values) = (epilogue, Table::filled(epilogue.insts.len(), Parts::new()));
    lowering.wide_values = lowering.values.clone();
    lowering.index_homes.clear();
    lowering.current = end;
    lowering.scope(&epilogue.body);
    lowering.finish();
    lowering.function
}

impl Lowering<'_> {
    // Instructions and registers.

    fn push(&mut self, kind: Kind, result: Option<Value>) {
        self.function.blocks[self.current].insts.push(Inst { kind, result });
    }

    pub fn effect(&mut self, kind: Kind) {
        self.push(kind, None);
    }

    pub fn fresh(&mut self, kind: Kind, class: Class) -> Value {
        let result = self.function.classes.push(class);
        self.push(kind, Some(result));
        result
    }

    /// An instruction's result, which may be there already.
    pub fn compute(&mut self, form: Form, class: Class) -> Value {
        let loads = matches!(form.rm, Source::Memory(_)) && form.opcode != LEA;
        let key = (form, if loads { self.epoch } else { 0 });
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let result = self.fresh(Kind::Plain(form), class);
        self.known.insert(key, result);
        self.learnt.push(key);
        result
    }

    /// A constant that is not kept is loaded anew for each use, so that it never takes a register for long.
    pub fn in_register(&mut self, source: Source) -> Value {
        match source {
            Source::Value(register) | Source::Register(register) => register,
            Source::Constant(number) if self.function.constants[number as usize].len() == 64 => {
                self.fresh(Kind::Plain(Form::new(VMOVUPS_LOAD.widest(false), source)), Class::Wide)
            }
            _ => self.fresh(Kind::Plain(Form::new(VMOVUPS_LOAD, source)), Class::Vector),
        }
    }

    pub fn constant(&mut self, bytes: [u8; 32]) -> Source {
        self.function.constant(&bytes)
    }

    /// A part whose lanes a function gives.
    pub fn lanes_of(&mut self, width: Width, lane: impl Fn(u64) -> u64) -> Source {
        let size = width.bytes() as usize;
        let bytes = (0..self.part_bytes() as usize).map(|at| lane((at / size) as u64).to_le_bytes()[at % size]);
        self.function.constant(&bytes.collect::<Vec<_>>())
    }

    pub fn part_bytes(&self) -> u32 {
        if self.wide_lanes.is_some() { 64 } else { 32 }
    }

    pub fn part_count(&self, width: Width) -> usize {
        (self.code.lanes * width.bytes()).div_ceil(self.part_bytes()) as usize
    }

    pub fn parts(&mut self, id: Id) -> Parts {
        let inst = &self.code.insts[id];
        let (width, count) = (inst.ty.width(), self.part_count(inst.ty.width()) as u64);
        let in_part = u64::from(self.part_bytes() / width.bytes());
        let own = if self.wide_lanes.is_some() { &self.wide_values[id] } else { &self.values[id] };
        match inst.op {
            _ if !own.is_empty() => own.clone(),
            Op::Constant(word) => {
                smallvec![self.lanes_of(width, |_| word); count as usize]
            }
            Op::Steps(step) => {
                (0..count).map(|part| self.lanes_of(width, |lane| (part * in_part + lane).wrapping_mul(step))).collect()
            }
            _ if self.wide_lanes.is_some() => self.joined(id),
            _ => self.split(id),
        }
    }

    /// A constant's parts, if it is to stay in a register.
    pub fn kept_constant(&mut self, id: Id, width: Width) -> Parts {
        if !self.keeps_constants || !self.loop_ends.is_empty() {
            return Parts::new();
        }
        let constant = self.parts(id)[0];
        smallvec![Source::Value(self.in_register(constant)); self.part_count(width)]
    }

    pub fn word(&mut self, id: Id) -> Value {
        match self.code.insts[id].op {
            Op::Constant(word) => self.fresh(Kind::Word(word), Class::Word),
            _ => self.in_register(self.values[id][0]),
        }
    }

    fn small_constant(&self, id: Id) -> Option<i32> {
        (self.code.constant(id)? as i64).try_into().ok()
    }

    /// A word as an operand that does its last additions itself.
    pub fn address(&mut self, id: Id) -> Memory {
        let inst = &self.code.insts[id];
        let is_small = |offset: &i32| offset.unsigned_abs() < 1 << 28;
        match (inst.op, &inst.args[..]) {
            (Op::Workspace, _) => WORKSPACE,
            (Op::Int(IntOp::Add), &[base, last]) if let Some(offset) = self.small_constant(last).filter(is_small) => {
                self.address(base).plus(offset)
            }
            (Op::Int(IntOp::Add), &[one, other]) if self.code.constant(other).is_none() => {
                let (base, scaled) = if self.scaled(one).1 > 1 { (other, one) } else { (one, other) };
                let (index, scale) = self.scaled(scaled);
                Memory { base: self.word(base), index: Some((self.word(index), scale)), offset: 0 }
            }
            _ => Memory { base: self.word(id), index: None, offset: 0 },
        }
    }

    fn scaled(&self, id: Id) -> (Id, u8) {
        let inst = &self.code.insts[id];
        match inst.args.last().and_then(|&factor| self.code.constant(factor)) {
            Some(scale @ (1 | 2 | 4 | 8)) if inst.op == Op::Int(IntOp::Multiply) => (inst.args[0], scale as u8),
            _ => (id, 1),
        }
    }

    pub fn instruction(&mut self, id: Id) -> Parts {
        let inst = &self.code.insts[id];
        match (inst.op, inst.ty) {
            (Op::Constant(_), Type::Lanes(width)) => return self.kept_constant(id, width),
            (Op::Constant(_) | Op::Steps(_), _) => {}
            (Op::Table(words), _) => {
                let address = Kind::Word(words.as_ptr().expose_provenance() as u64);
                return smallvec![Source::Value(self.fresh(address, Class::Word))];
            }
            (Op::Poll, _) => self.poll(),
            (Op::ExitIf(expected, exit), _) => {
                let holds = self.test(inst.args[0], expected);
                self.exit_if(holds, exit);
            }
            (Op::Store(access), _) => self.store(access, &inst.args),
            (Op::Load(access), ty) => return self.load(access, &inst.args, ty),
            (_, Type::Word) => return smallvec![Source::Value(self.word_instruction(id))],
            (_, Type::Lanes(width)) => return self.vector_instruction(id, width),
        }
        Parts::new()
    }

    // Words.

    /// Sets the flags by a word that is 0 or 1, and gives the condition under which it is as expected.
    pub fn test(&mut self, id: Id, expected: bool) -> Condition {
        let (form, holds) = self.comparison(id);
        self.effect(Kind::Plain(form));
        if expected { holds } else { holds.opposite() }
    }

    /// What sets the flags for a word that is 0 or 1, and the condition that then says 1.
    fn comparison(&mut self, id: Id) -> (Form, Condition) {
        let inst = &self.code.insts[id];
        let (condition, reversed) = match inst.op {
            Op::Any => {
                let (one, other) = (inst.args[0], inst.args[1]);
                let is_wide = self.is_wide(self.code.insts[one].ty.width());
                let test = if is_wide { self.test_wide_lanes(one, other) } else { self.test_lanes(one, other) };
                return (test, Condition::NotEqual);
            }
            Op::Int(IntOp::Equal) => (Condition::Equal, Condition::Equal),
            Op::Int(IntOp::Less) => (Condition::Less, Condition::Greater),
            Op::Int(IntOp::Below) => (Condition::Below, Condition::Above),
            _ => return (self.compare_with(id, 0), Condition::NotEqual),
        };
        match [0, 1].map(|at| self.small_constant(inst.args[at])) {
            [_, Some(right)] => (self.compare_with(inst.args[0], right), condition),
            [Some(left), _] => (self.compare_with(inst.args[1], left), reversed),
            _ => (self.compare(inst.args[0], inst.args[1]), condition),
        }
    }

    fn compare_with(&mut self, id: Id, int: i32) -> Form {
        Form { immediate: Immediate::Int(int), ..Form::new(CMP_CONSTANT, Source::Value(self.word(id))) }
    }

    fn compare(&mut self, left: Id, right: Id) -> Form {
        Form { reg: Some(self.word(left)), ..Form::new(CMP, Source::Value(self.word(right))) }
    }

    fn choose(&mut self, (test, holds): (Form, Condition), yes: Id, no: Id) -> Value {
        let (yes, no) = (self.word(yes), self.word(no));
        // The moves that the allocator puts in between leave the flags alone.
        self.effect(Kind::Plain(test));
        self.fresh(Kind::Plain(Form { tied: Some(no), ..Form::new(CMOVO.on(holds), Source::Value(yes)) }), Class::Word)
    }

    fn word_instruction(&mut self, id: Id) -> Value {
        use IntOp::*;
        let inst = &self.code.insts[id];
        let form = match (inst.op, &inst.args[..]) {
            (Op::Workspace | Op::Int(Add), _) if !self.is_large_sum(id) => {
                Form::new(LEA, Source::Memory(self.address(id)))
            }
            (Op::Int(Add), &[a, b]) => {
                Form::new(LEA, Source::Memory(Memory { base: self.word(a), index: Some((self.word(b), 1)), offset: 0 }))
            }
            (Op::Any | Op::Int(Equal | Less | Below), _) => {
                let (form, holds) = self.comparison(id);
                return self.fresh(Kind::Set(form, holds), Class::Word);
            }
            (Op::Select, &[condition, yes, no]) => {
                let test = self.comparison(condition);
                return self.choose(test, yes, no);
            }
            (Op::Int(op @ (Min | Max)), &[a, b]) => {
                let test = (self.compare(a, b), if op == Min { Condition::Less } else { Condition::Greater });
                return self.choose(test, a, b);
            }
            (Op::Int(Divide), &[a, b]) => {
                let (operands, quotient) = ([self.word(a), self.word(b)], self.function.classes.push(Class::Word));
                let action = Action::Divide { is_signed: true, is_wide: true };
                self.effect(Kind::arithmetic(action, operands, (quotient, RAX)));
                return quotient;
            }
            (Op::First, &[lanes]) => {
                let (part, width) = (self.parts(lanes)[0], self.code.insts[lanes].ty.width());
                let word = self.lane_as_word(part, width, 0);
                if width == Width::W64 { return word } else { Form::new(MOVSXD, Source::Value(word)) }
            }
            (Op::Int(op), &[a, b]) => self.word_form(op, a, b),
            (op, _) => unreachable!("{op:?} gives no word"),
        };
        self.compute(form, Class::Word)
    }

    /// Whether it adds a constant that is too large for an address.
    fn is_large_sum(&self, id: Id) -> bool {
        let constant = self.code.insts[id].args.last().and_then(|&last| self.code.constant(last));
        constant.is_some_and(|word| (word as i64).unsigned_abs() >= 1 << 28)
    }

    fn word_form(&mut self, op: IntOp, a: Id, b: Id) -> Form {
        use IntOp::*;
        let (left, constant) = (self.word(a), self.small_constant(b));
        let in_place = |opcode, immediate| Form { tied: Some(left), immediate, ..Form::new(opcode, Source::Result) };
        match (op, constant) {
            (Multiply, Some(int)) => {
                return Form { immediate: Immediate::Int(int), ..Form::new(IMUL_CONSTANT, Source::Value(left)) };
            }
            (And, Some(int)) => return in_place(AND_CONSTANT, Immediate::Int(int)),
            (Or, Some(int)) => return in_place(OR_CONSTANT, Immediate::Int(int)),
            (Xor, Some(int)) => return in_place(XOR_CONSTANT, Immediate::Int(int)),
            (ShiftLeft, Some(count)) => return in_place(SHL, Immediate::Byte(count as u8)),
            (ShiftRightLogical, Some(count)) => return in_place(SHR, Immediate::Byte(count as u8)),
            (ShiftRight, Some(count)) => return in_place(SAR, Immediate::Byte(count as u8)),
            _ => {}
        }
        let right = self.word(b);
        let tied = |opcode| Form { tied: Some(left), ..Form::new(opcode, Source::Value(right)) };
        let shift = |opcode| Form { vvvv: Some(right), ..Form::new(opcode, Source::Value(left)) };
        match op {
            Subtract => tied(SUB),
            Multiply => tied(IMUL),
            And => tied(AND),
            Or => tied(OR),
            Xor => tied(XOR),
            AndNot => Form { vvvv: Some(left), ..Form::new(ANDN, Source::Value(right)) },
            ShiftLeft => shift(SHLX),
            ShiftRightLogical => shift(SHRX),
            ShiftRight => shift(SARX),
            _ => unreachable!("words have no {op:?}"),
        }
    }
}
