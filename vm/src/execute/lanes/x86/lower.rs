//! Turns the vector IR's control flow and words into machine instructions.
//!
//! A vector becomes one or more *parts*, each a 256-bit register. Four 32-bit lanes take the low half of one, and
//! whatever is in its high half is never looked at.

use abreast_compiler::id::Table;
use abreast_compiler::vector::Plan;
use abreast_compiler::vector::code::{self, Code, Id, IntOp, Layout, Node, Op, Type, Width};
use hashbrown::HashMap;
use regalloc2::{RegClass, VReg};
use smallvec::{SmallVec, smallvec};

use super::Frame;
use super::machine::{Block, Form, Function, Immediate, Inst, Kind, Memory, Source, VECTORS};
use super::opcodes::*;

pub type Parts = SmallVec<[Source; 4]>;

/// A kernel with no more vector constants than this keeps them in registers, since a short loop is bound by its loads.
const FEW_CONSTANTS: usize = 6;

pub struct Lowering<'l> {
    pub code: &'l Code,
    function: Function,
    values: Table<Id, Parts>,
    /// What has been computed on every path to here, and the order in which it was. A load is known only until the
    /// next store or loop, which `epoch` counts.
    known: HashMap<(Kind, u32), VReg>,
    learnt: Vec<(Kind, u32)>,
    pub epoch: u32,
    is_aside: bool,
    keeps_constants: bool,
    /// For each loop around this point, the blocks that leave it.
    leavers: Vec<Vec<usize>>,
    /// Where the operands go of what the machine does for each lane.
    pub operands_at: i32,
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

pub fn lower(Plan { code, epilogue, .. }: &Plan, frame: Frame) -> Function {
    let is_vector_constant = |&id: &Id| code.insts[id].ty != Type::Word && code.constant(id).is_some();
    let mut lowering = Lowering {
        code,
        function: Function::default(),
        values: Table::filled(code.insts.len(), Parts::new()),
        known: HashMap::new(),
        learnt: Vec::new(),
        epoch: 0,
        is_aside: false,
        keeps_constants: code.instructions().filter(is_vector_constant).count() <= FEW_CONSTANTS,
        leavers: Vec::new(),
        operands_at: frame.operands,
        index_homes: index_vectors(code).into_iter().zip((frame.indexes..).step_by(8 * code.lanes as usize)).collect(),
    };
    lowering.start_block();
    lowering.scope(&code.body);
    let last = lowering.end_block(Kind::Jump, [].into_iter());
    lowering.function.epilogue = lowering.join(&[last], [].into_iter());
    (lowering.code, lowering.values) = (epilogue, Table::filled(epilogue.insts.len(), Parts::new()));
    lowering.index_homes.clear();
    lowering.nodes(&epilogue.body);
    lowering.effect(Kind::Return);
    lowering.function.remove_dead();
    lowering.function
}

impl Lowering<'_> {
    // Instructions and registers.

    fn register(&mut self, class: RegClass) -> VReg {
        self.function.registers += 1;
        VReg::new(self.function.registers - 1, class)
    }

    fn push(&mut self, kind: Kind, result: Option<VReg>) {
        let current = self.function.blocks.len() - 1;
        self.function.blocks[current].insts.push(Inst { kind, result });
    }

    pub fn effect(&mut self, kind: Kind) {
        self.push(kind, None);
    }

    fn fresh(&mut self, kind: Kind, class: RegClass) -> VReg {
        let result = self.register(class);
        self.push(kind, Some(result));
        result
    }

    /// An instruction's result, which may be there already.
    pub fn compute(&mut self, form: Form, class: RegClass) -> VReg {
        let loads = matches!(form.rm, Source::Memory(_)) && form.opcode != LEA;
        let key = (Kind::Plain(form), if loads { self.epoch } else { 0 });
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let result = self.fresh(key.0, class);
        self.known.insert(key, result);
        self.learnt.push(key);
        result
    }

    /// A constant that is not kept is loaded anew for each use, so that it never takes a register for long.
    pub fn in_register(&mut self, source: Source) -> VReg {
        match source {
            Source::Value(register) | Source::Register(register) => register,
            _ => self.fresh(Kind::Plain(Form::new(VMOVUPS_LOAD, source)), VECTORS),
        }
    }

    pub fn constant(&mut self, bytes: [u8; 32]) -> Source {
        let constants = &mut self.function.constants;
        let number = constants.iter().position(|known| *known == bytes).unwrap_or_else(|| {
            constants.push(bytes);
            constants.len() - 1
        });
        Source::Constant(number as u32)
    }

    /// A part whose lanes a function gives.
    pub fn lanes_of(&mut self, width: Width, lane: impl Fn(u64) -> u64) -> Source {
        let size = width.bytes() as usize;
        self.constant(std::array::from_fn(|at| lane((at / size) as u64).to_le_bytes()[at % size]))
    }

    pub fn part_count(&self, width: Width) -> usize {
        (self.code.lanes * width.bytes()).div_ceil(32) as usize
    }

    pub fn parts(&mut self, id: Id) -> Parts {
        let inst = &self.code.insts[id];
        let (width, count) = (inst.ty.width(), self.part_count(inst.ty.width()) as u64);
        let first_of = |part: u64| part * u64::from(32 / width.bytes());
        match inst.op {
            Op::Constant(word) if self.values[id].is_empty() => {
                smallvec![self.lanes_of(width, |_| word); count as usize]
            }
            Op::Steps(step) => {
                (0..count).map(|part| self.lanes_of(width, |lane| (first_of(part) + lane).wrapping_mul(step))).collect()
            }
            _ => self.values[id].clone(),
        }
    }

    pub fn word(&mut self, id: Id) -> VReg {
        match self.code.insts[id].op {
            Op::Constant(word) => self.fresh(Kind::Word(word), RegClass::Int),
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
            (Op::Workspace, _) => Memory { base: None, index: None, offset: 0 },
            (Op::Int(IntOp::Add), &[base, last]) if let Some(offset) = self.small_constant(last).filter(is_small) => {
                self.address(base).plus(offset)
            }
            (Op::Int(IntOp::Add), &[one, other]) if self.code.constant(other).is_none() => {
                let (base, scaled) = if self.scaled(one).1 > 1 { (other, one) } else { (one, other) };
                let (index, scale) = self.scaled(scaled);
                Memory { base: Some(self.word(base)), index: Some((self.word(index), scale)), offset: 0 }
            }
            _ => Memory { base: Some(self.word(id)), index: None, offset: 0 },
        }
    }

    fn scaled(&self, id: Id) -> (Id, u8) {
        let inst = &self.code.insts[id];
        match inst.args.last().and_then(|&factor| self.code.constant(factor)) {
            Some(scale @ (1 | 2 | 4 | 8)) if inst.op == Op::Int(IntOp::Multiply) => (inst.args[0], scale as u8),
            _ => (id, 1),
        }
    }

    // Control flow.

    fn start_block(&mut self) -> usize {
        self.function.blocks.push(Block { is_aside: self.is_aside, ..Block::default() });
        self.function.blocks.len() - 1
    }

    /// Ends the current block, and gives its number. Its successors are linked afterwards.
    fn end_block(&mut self, kind: Kind, values: impl Iterator<Item = Id>) -> usize {
        let mut args = Vec::new();
        for value in values {
            match self.code.insts[value].ty {
                Type::Word => args.push(self.word(value)),
                Type::Lanes(_) => args.extend(self.parts(value).into_iter().map(|part| self.in_register(part))),
            }
        }
        self.effect(kind);
        let current = self.function.blocks.len() - 1;
        self.function.blocks[current].args = args;
        current
    }

    fn link(&mut self, from: usize, to: usize) {
        self.function.blocks[from].successors.push(regalloc2::Block::new(to));
    }

    /// Starts a block to which some others jump.
    fn join(&mut self, sources: &[usize], parameters: impl Iterator<Item = Id>) -> usize {
        let block = self.start_block();
        sources.iter().for_each(|&from| self.link(from, block));
        let parameters: Vec<_> = parameters.collect();
        for &parameter in &parameters {
            let (class, count) = match self.code.insts[parameter].ty {
                Type::Word => (RegClass::Int, 1),
                Type::Lanes(width) => (VECTORS, self.part_count(width)),
            };
            let registers: Vec<_> = (0..count).map(|_| self.register(class)).collect();
            self.values[parameter] = registers.iter().copied().map(Source::Value).collect();
            self.function.blocks[block].parameters.extend(registers);
        }
        parameters.into_iter().for_each(|parameter| self.put_indexes_home(parameter));
        block
    }

    /// Lowers nodes whose results are not known afterwards.
    fn scope(&mut self, nodes: &[Node]) {
        let before = self.learnt.len();
        self.nodes(nodes);
        self.learnt.drain(before..).for_each(|key| _ = self.known.remove(&key));
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Inst(id) => {
                    self.values[*id] = self.instruction(*id);
                    self.put_indexes_home(*id);
                }
                Node::Leave(values) => {
                    let block = self.end_block(Kind::Jump, values.iter().copied());
                    self.leavers.last_mut().expect("it is in a loop").push(block);
                }
                Node::Loop { parameters, body, results } => {
                    let before = self.end_block(Kind::Jump, parameters.iter().map(|merge| merge.outer));
                    let header = self.join(&[before], parameters.iter().map(|merge| merge.value));
                    self.function.blocks[header].starts_loop = true;
                    self.leavers.push(Vec::new());
                    self.epoch += 1;
                    self.scope(body);
                    let latch = self.end_block(Kind::Jump, parameters.iter().map(|merge| merge.inner));
                    self.link(latch, header);
                    let leavers = self.leavers.pop().unwrap_or_default();
                    self.join(&leavers, results.iter().copied());
                }
                Node::If { condition, expected, body, results } => {
                    let (form, holds) = self.comparison(*condition);
                    let test = self.end_block(
                        Kind::Branch(form, if *expected { holds } else { holds.opposite() }),
                        [].into_iter(),
                    );
                    let leaves = matches!(body.last(), Some(Node::Leave(_)));
                    let was_aside = self.is_aside;
                    let is_rare = leaves || self.code.is_rare(body);
                    self.is_aside |= is_rare;
                    self.join(&[test], [].into_iter());
                    self.scope(body);
                    let inner = (!leaves).then(|| self.end_block(Kind::Jump, results.iter().map(|merge| merge.inner)));
                    self.is_aside = was_aside || !is_rare;
                    self.join(&[test], [].into_iter());
                    self.is_aside = was_aside;
                    if let Some(inner) = inner {
                        let outer = self.end_block(Kind::Jump, results.iter().map(|merge| merge.outer));
                        self.join(&[inner, outer], results.iter().map(|merge| merge.value));
                    }
                }
            }
        }
    }

    fn instruction(&mut self, id: Id) -> Parts {
        let inst = &self.code.insts[id];
        match (inst.op, inst.ty) {
            (Op::Constant(_), Type::Lanes(width)) if self.keeps_constants && self.leavers.is_empty() => {
                let constant = self.parts(id)[0];
                return smallvec![Source::Value(self.in_register(constant)); self.part_count(width)];
            }
            (Op::Constant(_) | Op::Steps(_), _) => {}
            (Op::Table(words), _) => {
                let address = Kind::Word(words.as_ptr().expose_provenance() as u64);
                return smallvec![Source::Value(self.fresh(address, RegClass::Int))];
            }
            (Op::Poll, _) => self.effect(Kind::Poll),
            (Op::ExitIf(expected, exit), _) => {
                let (form, holds) = self.comparison(inst.args[0]);
                self.effect(Kind::ExitIf(form, if expected { holds } else { holds.opposite() }, exit));
            }
            (Op::Store(access), _) => self.store(access, &inst.args),
            (Op::Load(access), ty) => return self.load(access, &inst.args, ty),
            (_, Type::Word) => return smallvec![Source::Value(self.word_instruction(id))],
            (_, Type::Lanes(width)) => return self.vector_instruction(id, width),
        }
        Parts::new()
    }

    // Words.

    /// What sets the flags for a word that is 0 or 1, and the condition that then says 1.
    fn comparison(&mut self, id: Id) -> (Form, Condition) {
        let inst = &self.code.insts[id];
        let (condition, reversed) = match inst.op {
            Op::Any => return (self.test_lanes(inst.args[0], inst.args[1]), Condition::NotEqual),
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

    fn choose(&mut self, (test, holds): (Form, Condition), yes: Id, no: Id) -> VReg {
        let (yes, no) = (self.word(yes), self.word(no));
        // The moves that the allocator puts in between leave the flags alone.
        self.effect(Kind::Plain(test));
        self.fresh(
            Kind::Plain(Form { tied: Some(no), ..Form::new(CMOVO.on(holds), Source::Value(yes)) }),
            RegClass::Int,
        )
    }

    fn word_instruction(&mut self, id: Id) -> VReg {
        use IntOp::*;
        let inst = &self.code.insts[id];
        let form = match (inst.op, &inst.args[..]) {
            (Op::Workspace | Op::Int(Add), _) if !self.is_large_sum(id) => {
                Form::new(LEA, Source::Memory(self.address(id)))
            }
            (Op::Int(Add), &[a, b]) => Form::new(
                LEA,
                Source::Memory(Memory { base: Some(self.word(a)), index: Some((self.word(b), 1)), offset: 0 }),
            ),
            (Op::Any | Op::Int(Equal | Less | Below), _) => {
                let (form, holds) = self.comparison(id);
                return self.fresh(Kind::Set(form, holds), RegClass::Int);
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
                let kind = Kind::Divide(self.word(a), self.word(b), self.register(RegClass::Int));
                return self.fresh(kind, RegClass::Int);
            }
            (Op::First, &[lanes]) => {
                let (part, width) = (self.parts(lanes)[0], self.code.insts[lanes].ty.width());
                let word = self.lane_as_word(part, width, 0);
                if width == Width::W64 { return word } else { Form::new(MOVSXD, Source::Value(word)) }
            }
            (Op::Int(op), &[a, b]) => self.word_form(op, a, b),
            (op, _) => unreachable!("{op:?} gives no word"),
        };
        self.compute(form, RegClass::Int)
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
