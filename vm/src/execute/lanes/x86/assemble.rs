//! Allocates a kernel's registers, lays out its blocks, and adds the code that leads into it and out of it.
//!
//! `r15` holds the address of the workspace and `r14` the fuel. Values are spilled to the workspace, so the code uses no
//! stack. A request goes through one routine that keeps every register, so that it costs nothing until it is made.

use abreast_compiler::vector::code::Code;
use regalloc2::{Allocation, Edit, InstOrEdit, MachineEnv, PReg, PRegSet, RegClass, RegallocOptions};

use super::encode::{Place, WORKSPACE, encode};
use super::machine::{Allocatable, Form, Function, Immediate, Inst, Kind, Source, VECTORS};
use super::opcodes::*;
use super::{Frame, Request, Requests};
use crate::execute::lanes::{Exit, FUEL};

const FUEL_REGISTER: u8 = 14;
const RAX: u8 = 0;
const RSI: u8 = 6;
const RDI: u8 = 7;
/// By the System V convention.
const KEPT_BY_CALLEE: [u8; 6] = [3, 5, 12, 13, 14, 15];
const KEPT_BY_CALLER: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];
const VZEROUPPER: [u8; 3] = [0xC5, 0xF8, 0x77];
const RETURN: u8 = 0xC3;
const LOOP_ALIGNMENT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Label {
    Block(usize),
    Constant(u32),
    Exit(Exit),
    Request,
    /// The routine for one poll whose fuel has run out. Where the code goes on is known once it is laid out.
    Refuel {
        resume_at: usize,
    },
    Offset(usize),
}

/// Some code, with the places in it that refer to labels.
#[derive(Default)]
struct Piece {
    bytes: Vec<u8>,
    /// Where the distance goes, where it is counted from, and to what.
    references: Vec<(usize, usize, Label)>,
}

impl Piece {
    fn refer(&mut self, opcode: &[u8], label: Label) {
        self.bytes.extend(opcode.iter().chain(&[0; 4]));
        self.references.push((self.bytes.len() - 4, self.bytes.len(), label));
    }

    fn jump(&mut self, label: Label) {
        self.refer(&[0xE9], label);
    }

    fn jump_if(&mut self, condition: Condition, label: Label) {
        self.refer(&[0x0F, 0x80 + condition as u8], label);
    }

    fn call(&mut self, label: Label) {
        self.refer(&[0xE8], label);
    }

    fn plain(&mut self, opcode: Opcode, reg: u8, rm: Place) {
        encode(&mut self.bytes, opcode, reg, 0, rm);
    }

    fn with_int(&mut self, opcode: Opcode, rm: Place, int: i32) {
        self.plain(opcode, 0, rm);
        self.bytes.extend(int.to_le_bytes());
    }

    fn word(&mut self, register: u8, word: u64) {
        match i32::try_from(word as i64) {
            Ok(int) => self.with_int(MOV_CONSTANT, Place::Register(register), int),
            Err(_) => {
                self.bytes.extend([0x48 | register >> 3, 0xB8 + (register & 7)].into_iter().chain(word.to_le_bytes()))
            }
        }
    }

    /// `opcode` is that of `push` or of `pop`.
    fn stack(&mut self, opcode: u8, register: u8) {
        self.bytes.extend([0x40 | register >> 3, opcode + (register & 7)]);
    }

    fn append(&mut self, other: &Self) {
        let start = self.bytes.len();
        self.bytes.extend(&other.bytes);
        for &(at, end, mut label) in &other.references {
            if let Label::Refuel { resume_at, .. } = &mut label {
                *resume_at = start + end;
            }
            self.references.push((start + at, start + end, label));
        }
    }

    fn align(&mut self) {
        while let missing @ 1.. = self.bytes.len().next_multiple_of(LOOP_ALIGNMENT) - self.bytes.len() {
            let nop: &[u8] = match missing {
                8.. => &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
                4.. => &[0x0F, 0x1F, 0x40, 0],
                _ => &[0x90],
            };
            self.bytes.extend(nop);
        }
    }
}

fn environment() -> MachineEnv {
    let set = |class, numbers: &mut dyn Iterator<Item = usize>| {
        numbers.map(|number| PReg::new(number, class)).collect::<PRegSet>()
    };
    let words = set(RegClass::Int, &mut (0..usize::from(FUEL_REGISTER)).filter(|&number| number != 4));
    MachineEnv {
        preferred_regs_by_class: [words, set(VECTORS, &mut (0..16)), PRegSet::empty()],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

/// Gives the code, and how many bytes it spills from `frame.spills` on.
pub fn assemble(function: &Function, frame: Frame, requests: &Requests) -> Option<(Vec<u8>, usize)> {
    let allocatable = Allocatable::new(function);
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
    let output = regalloc2::run(&allocatable, &environment(), &options);
    debug_assert!(output.is_ok(), "{:?}", output.as_ref().err());
    let output = output.ok()?;
    let write_block = |number: usize| {
        let mut writer = Writer { piece: Piece::default(), frame, requests };
        for step in output.block_insts_and_edits(&allocatable, regalloc2::Block::new(number)) {
            match step {
                InstOrEdit::Inst(inst) => {
                    writer.instruction(allocatable.insts[inst.index()].0, output.inst_allocs(inst))
                }
                InstOrEdit::Edit(&Edit::Move { from, to }) => writer.copy(from, to),
            }
        }
        writer.piece
    };
    let pieces: Vec<_> = (0..function.blocks.len()).map(write_block).collect();
    Some((lay_out(function, &pieces, frame, requests), 8 * output.num_spillslots))
}

fn lay_out(function: &Function, pieces: &[Piece], frame: Frame, requests: &Requests) -> Vec<u8> {
    let blocks = &function.blocks;
    let is_skipped =
        |number: usize| number > 0 && pieces[number].bytes.is_empty() && blocks[number].successors.len() == 1;
    // Every loop has a branch, so this ends.
    let landing = |mut number: usize| {
        while is_skipped(number) {
            number = blocks[number].successors[0].index();
        }
        number
    };
    let mut order: Vec<_> = (0..blocks.len()).filter(|&number| !is_skipped(number)).collect();
    order.sort_by_key(|&number| blocks[number].is_aside);

    let (mut code, mut labels) = (Piece::default(), hashbrown::HashMap::new());
    KEPT_BY_CALLEE.into_iter().for_each(|register| code.stack(0x50, register));
    code.plain(MOV_LOAD, WORKSPACE, Place::Register(RDI));
    code.with_int(MOV_CONSTANT, Place::Register(FUEL_REGISTER), FUEL);
    code.with_int(MOV_CONSTANT, Place::in_workspace(frame.exit), Code::FINISHED as i32);
    for (at, &number) in order.iter().enumerate() {
        let (block, next) = (&blocks[number], order.get(at + 1).copied());
        if block.starts_loop {
            code.align();
        }
        labels.insert(Label::Block(number), code.bytes.len());
        code.append(&pieces[number]);
        let mut targets: Vec<_> = block.successors.iter().map(|block| landing(block.index())).collect();
        match block.insts.last().map(|inst| inst.kind) {
            Some(Kind::Branch(_, holds)) if Some(targets[0]) == next => {
                code.jump_if(holds.opposite(), Label::Block(targets.remove(1)))
            }
            Some(Kind::Branch(_, holds)) => code.jump_if(holds, Label::Block(targets.remove(0))),
            Some(Kind::Return) => {
                code.plain(MOV_LOAD, RAX, Place::in_workspace(frame.exit));
                code.bytes.extend(VZEROUPPER);
                KEPT_BY_CALLEE.into_iter().rev().for_each(|register| code.stack(0x58, register));
                code.bytes.push(RETURN);
            }
            _ => {}
        }
        if let Some(&target) = targets.first().filter(|&&target| Some(target) != next) {
            code.jump(Label::Block(target));
        }
    }
    // Each routine may refer to further ones.
    let mut next = 0;
    while let Some(&(_, _, label)) = code.references.get(next) {
        next += 1;
        if let Label::Offset(offset) = label {
            labels.insert(label, offset);
        } else if !labels.contains_key(&label) && !matches!(label, Label::Constant(_)) {
            labels.insert(label, code.bytes.len());
            write_routine(&mut code, label, landing(function.epilogue), frame, requests);
        }
    }
    code.align();
    for (constant, number) in function.constants.iter().zip(0..) {
        labels.insert(Label::Constant(number), code.bytes.len());
        code.bytes.extend(constant);
    }
    for &(at, end, label) in &code.references {
        code.bytes[at..at + 4].copy_from_slice(&(labels[&label] as i32 - end as i32).to_le_bytes());
    }
    code.bytes
}

fn write_routine(code: &mut Piece, label: Label, epilogue: usize, frame: Frame, requests: &Requests) {
    match label {
        Label::Exit(exit) => {
            code.with_int(MOV_CONSTANT, Place::in_workspace(frame.exit), exit as i32);
            code.jump(Label::Block(epilogue));
        }
        Label::Refuel { resume_at } => {
            code.with_int(MOV_CONSTANT, Place::Register(FUEL_REGISTER), FUEL);
            code.with_int(MOV_CONSTANT, Place::in_workspace(frame.request), requests.number(Request::Poll));
            code.call(Label::Request);
            code.jump_if(Condition::NotEqual, Label::Offset(resume_at));
            code.jump(Label::Exit(Code::POLLED));
        }
        // Its return address aligns the stack. It leaves the flags saying whether the answer was 0.
        Label::Request => {
            let move_all = |code: &mut Piece, word: Opcode, vector: Opcode| {
                (0..16).for_each(|number| {
                    code.plain(vector, number, Place::in_workspace(frame.saved + 32 * i32::from(number)))
                });
                for register in KEPT_BY_CALLER {
                    code.plain(word, register, Place::in_workspace(frame.saved + 512 + 8 * i32::from(register)));
                }
            };
            move_all(code, MOV_STORE, VMOVUPS_STORE);
            code.bytes.extend(VZEROUPPER);
            code.plain(MOV_LOAD, RDI, Place::Register(WORKSPACE));
            code.word(RSI, std::ptr::from_ref(requests).expose_provenance() as u64);
            code.plain(
                CALL,
                0,
                Place::Memory { base: RSI, index: None, offset: std::mem::offset_of!(Requests, serve) as i32 },
            );
            code.with_int(CMP_CONSTANT, Place::Register(RAX), 0);
            move_all(code, MOV_LOAD, VMOVUPS_LOAD);
            code.bytes.push(RETURN);
        }
        Label::Block(_) | Label::Constant(_) | Label::Offset(_) => unreachable!("these are not routines"),
    }
}

/// Writes one block, but for the jumps at its end.
struct Writer<'w> {
    piece: Piece,
    frame: Frame,
    requests: &'w Requests,
}

impl Writer<'_> {
    fn place(&self, allocation: Allocation) -> Place {
        match allocation.as_reg() {
            Some(register) => Place::Register(register.hw_enc() as u8),
            None => Place::in_workspace(self.frame.spills + 8 * allocation.index() as i32),
        }
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let (register, other, opcodes) = match (to.as_reg(), from.as_reg()) {
            (Some(register), _) => (register, from, [MOV_LOAD, VMOVUPS_LOAD]),
            (_, Some(register)) => (register, to, [MOV_STORE, VMOVUPS_STORE]),
            _ => unreachable!("the allocator copies through a register"),
        };
        self.piece.plain(opcodes[usize::from(register.class() == VECTORS)], register.hw_enc() as u8, self.place(other));
    }

    fn instruction(&mut self, inst: &Inst, allocations: &[Allocation]) {
        let result =
            inst.result.and(allocations.last()).and_then(|result| result.as_reg()).map(|result| result.hw_enc() as u8);
        match (inst.kind, result) {
            (Kind::Plain(form), _) => self.form(form, allocations, result),
            (Kind::Branch(form, _), _) => self.form(form, allocations, None),
            (Kind::ExitIf(form, holds, exit), _) => {
                self.form(form, allocations, None);
                self.piece.jump_if(holds, Label::Exit(exit));
            }
            (Kind::Set(form, holds), Some(result)) => {
                self.form(form, allocations, None);
                self.piece.plain(SETO.on(holds), 0, Place::Register(result));
                self.piece.plain(MOVZX, result, Place::Register(result));
            }
            (Kind::Word(word), Some(result)) => self.piece.word(result, word),
            (Kind::Divide(..), _) => {
                const CQO: [u8; 2] = [0x48, 0x99];
                self.piece.bytes.extend(CQO);
                self.piece.plain(IDIV, 0, self.place(allocations[0]));
            }
            (Kind::Poll, _) => {
                self.piece.plain(DEC, 0, Place::Register(FUEL_REGISTER));
                self.piece.jump_if(Condition::Equal, Label::Refuel { resume_at: 0 });
            }
            (Kind::Request(scalar), _) => {
                self.piece.with_int(
                    MOV_CONSTANT,
                    Place::in_workspace(self.frame.request),
                    self.requests.number(Request::EachLane(scalar)),
                );
                self.piece.call(Label::Request);
            }
            _ => {}
        }
    }

    /// The allocations are in the order of `Form::uses`.
    fn form(&mut self, form: Form, allocations: &[Allocation], mut result: Option<u8>) {
        let mut allocations = allocations.iter().copied();
        let mut next_if = |is_there: bool| is_there.then(|| allocations.next()).flatten();
        let mut register_if =
            |is_there| next_if(is_there).and_then(Allocation::as_reg).map(|register| register.hw_enc() as u8);
        let [_, reg, vvvv] = [form.tied, form.reg, form.vvvv].map(|register| register_if(register.is_some()));
        let mask = register_if(matches!(form.immediate, Immediate::Register(_)));
        let rm = match form.rm {
            Source::Memory(memory) => {
                let base = register_if(memory.base.is_some()).unwrap_or(WORKSPACE);
                let index = register_if(memory.index.is_some()).zip(memory.index.map(|index| index.1));
                Place::Memory { base, index, offset: memory.offset }
            }
            Source::Value(_) | Source::Register(_) => {
                next_if(true).map_or(Place::Near, |allocation| self.place(allocation))
            }
            Source::Constant(_) => Place::Near,
            Source::Result => Place::Register(result.take().unwrap_or(0)),
        };
        let (reg, vvvv) =
            if form.opcode.extension.is_some() { (None, vvvv.or(result)) } else { (reg.or(result), vvvv) };
        let bytes = &mut self.piece.bytes;
        encode(bytes, form.opcode, reg.unwrap_or(0), vvvv.unwrap_or(0), rm);
        let distance_at = bytes.len().saturating_sub(4);
        match form.immediate {
            Immediate::None => {}
            Immediate::Byte(byte) => bytes.push(byte),
            Immediate::Int(int) => bytes.extend(int.to_le_bytes()),
            Immediate::Register(_) => bytes.push(mask.unwrap_or(0) << 4),
        }
        if let Source::Constant(number) = form.rm {
            self.piece.references.push((distance_at, bytes.len(), Label::Constant(number)));
        }
    }
}
