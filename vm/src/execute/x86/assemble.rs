//! Lays out a function's blocks, and writes their bytes, with the prologue, the epilogues and the constants.
//!
//! The stack holds, from the top down: the return address, the caller's registers, the spill slots and the function's
//! own bytes. There is no frame pointer.

use abreast_compiler::id::Table;

use super::allocate::Allocated;
use super::encode::{Place, encode};
use super::flow::Flow;
use super::machine::{Action, BlockId, Exit, Form, Function, Immediate, Inst, Kind, MASK, Source, Value};
use super::opcodes::*;
use super::registers::{RAX, RCX, RDX, RSP, Register, Registers};

const PAGE: i32 = 4096;
const PUSH: u8 = 0x50;
const POP: u8 = 0x58;
const RETURN: u8 = 0xC3;
const VZEROUPPER: [u8; 3] = [0xC5, 0xF8, 0x77];
/// Instructions that do nothing, in 1 to 8 bytes.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0],
    &[0x0F, 0x1F, 0x40, 0],
    &[0x0F, 0x1F, 0x44, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
    &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
    &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
];
/// A jump back to a test of at most this many instructions becomes a copy of the test.
const LONGEST_COPIED_TEST: usize = 3;

pub struct Code {
    pub bytes: Vec<u8>,
    /// Where the distance to another function goes, counted from its own end, and that function's number.
    pub calls: Vec<(usize, u32)>,
    pub spilled_bytes: usize,
}

impl Code {
    /// Of the code's start, and of its loops.
    pub const ALIGNMENT: usize = 32;
}

#[derive(Clone, Copy)]
enum Label {
    Block(BlockId),
    Constant(u32),
    Table(BlockId),
}

struct Assembler<'a> {
    allocated: &'a Allocated,
    bytes: Vec<u8>,
    /// Where a distance goes, where it is counted from, and to what.
    references: Vec<(usize, usize, Label)>,
    calls: Vec<(usize, u32)>,
    /// The caller's registers that the code overwrites.
    saved: Registers,
    /// Where the vector ones among those are kept, and how far the stack pointer moves past the others.
    vectors_at: i32,
    frame_size: i32,
}

pub fn assemble(function: &Function, flow: &Flow, allocated: &Allocated) -> Code {
    let saved = function.convention.kept.intersection(allocated.written).without(Registers::of(&[RSP]));
    let count = |class| saved.intersection(class).iter().count() as i32;
    let vectors_at = function.stack_size + if function.spill_area.is_none() { allocated.spilled_bytes } else { 0 };
    // A call needs the stack pointer at a multiple of 16.
    let pushed = 8 + 8 * count(Registers::GENERAL);
    let frame_size = ((pushed + vectors_at + 16 * count(Registers::VECTOR) + 15) & !15) - pushed;
    let mut assembler = Assembler {
        allocated,
        bytes: Vec::new(),
        references: Vec::new(),
        calls: Vec::new(),
        saved,
        vectors_at,
        frame_size,
    };
    assembler.prologue();
    let order = assembler.layout(function, flow);
    let mut starts = Table::filled(allocated.blocks.len(), 0);
    for (at, &block) in order.iter().enumerate() {
        if function.blocks.get(block).is_some() && flow.is_hot[block] && flow.is_header(block) {
            assembler.align(if allocated.has_vectors { Code::ALIGNMENT } else { Code::ALIGNMENT / 2 });
        }
        starts[block] = assembler.bytes.len();
        assembler.block(block, order.get(at + 1).copied(), flow);
    }
    assembler.finish(function, &order, &starts)
}

fn encoding(value: Value) -> u8 {
    value.register().expect("registers have been allocated").encoding()
}

impl Assembler<'_> {
    /// The block that has the next code after a jump to this one. Every cycle has some.
    fn landing(&self, mut id: BlockId) -> BlockId {
        while let block = &self.allocated.blocks[id]
            && block.exit == Exit::Jump
            && block.insts.is_empty()
        {
            id = block.edges[0].block;
        }
        id
    }

    /// An edge's own moves follow its branch if they lead on to the next block or around a loop.
    fn layout(&self, function: &Function, flow: &Flow) -> Vec<BlockId> {
        let (mut main, mut aside) = (Vec::new(), Vec::new());
        for (at, &id) in flow.order.iter().enumerate() {
            let is_aside = !flow.is_hot[id] || function.blocks[id].is_aside;
            let (mut near, mut far) = (vec![id], Vec::new());
            for (edge, original) in self.allocated.blocks[id].edges.iter().zip(&function.blocks[id].edges).rev() {
                let is_next = flow.order.get(at + 1) == Some(&original.block) && flow.is_hot[original.block];
                if edge.block == original.block {
                    continue;
                } else if flow.is_back_edge(id, original.block) {
                    near.insert(1, edge.block);
                } else {
                    (if is_next { &mut near } else { &mut far }).push(edge.block);
                }
            }
            (if is_aside { &mut aside } else { &mut main }).extend(near);
            aside.extend(far);
        }
        main.extend(aside);
        main.retain(|&id| id == Function::ENTRY || self.landing(id) == id);
        main
    }

    fn block(&mut self, id: BlockId, next: Option<BlockId>, flow: &Flow) {
        let block = &self.allocated.blocks[id];
        for inst in &block.insts {
            self.instruction(inst);
        }
        let targets: Vec<_> = block.edges.iter().map(|edge| self.landing(edge.block)).collect();
        match block.exit {
            Exit::Jump if Some(targets[0]) != next && self.is_short_test(targets[0], flow) => {
                self.block(targets[0], next, flow)
            }
            Exit::Jump => self.jump(targets[0], next),
            Exit::Branch(holds) => {
                // With neither way next, the likelier gets the first jump.
                let (condition, taken, other) = match next == Some(targets[1]) {
                    true => (holds, targets[0], targets[1]),
                    false => (holds.opposite(), targets[1], targets[0]),
                };
                self.refer(&[0x0F, 0x80 + condition as u8], Label::Block(taken));
                self.jump(other, next);
            }
            Exit::Table => {}
            Exit::Return => self.epilogue(),
        }
    }

    fn is_short_test(&self, id: BlockId, flow: &Flow) -> bool {
        let block = &self.allocated.blocks[id];
        matches!(block.exit, Exit::Branch(_)) && flow.is_header(id) && block.insts.len() <= LONGEST_COPIED_TEST
    }

    fn jump(&mut self, target: BlockId, next: Option<BlockId>) {
        if Some(target) != next {
            self.refer(&[0xE9], Label::Block(target));
        }
    }

    fn refer(&mut self, opcode: &[u8], label: Label) {
        self.bytes.extend(opcode.iter().chain(&[0; 4]));
        self.references.push((self.bytes.len() - 4, self.bytes.len(), label));
    }

    fn align(&mut self, alignment: usize) {
        while let missing @ 1.. = self.bytes.len().next_multiple_of(alignment) - self.bytes.len() {
            self.bytes.extend(NOPS[missing.min(NOPS.len()) - 1]);
        }
    }

    /// Appends the constants and the tables, and fills in the distances.
    fn finish(mut self, function: &Function, order: &[BlockId], starts: &Table<BlockId, usize>) -> Code {
        self.align(Code::ALIGNMENT);
        let mut constants = Vec::new();
        for constant in &function.constants {
            self.align(constant.len());
            constants.push(self.bytes.len());
            self.bytes.extend(constant);
        }
        let mut tables = Table::filled(starts.len(), 0);
        for &id in order.iter().filter(|&&id| self.allocated.blocks[id].exit == Exit::Table) {
            tables[id] = self.bytes.len();
            for edge in &self.allocated.blocks[id].edges {
                self.references.push((self.bytes.len(), tables[id], Label::Block(self.landing(edge.block))));
                self.bytes.extend([0; 4]);
            }
        }
        for &(at, from, label) in &self.references {
            let target = match label {
                Label::Block(id) => starts[id],
                Label::Constant(number) => constants[number as usize],
                Label::Table(id) => tables[id],
            };
            self.bytes[at..at + 4].copy_from_slice(&(target as i32 - from as i32).to_le_bytes());
        }
        Code { bytes: self.bytes, calls: self.calls, spilled_bytes: self.allocated.spilled_bytes as usize }
    }

    fn prologue(&mut self) {
        for register in self.saved.intersection(Registers::GENERAL).iter() {
            self.with_register(PUSH, register, false);
        }
        // A stack grows by one guard page at a time.
        for page in 1..=self.frame_size / PAGE {
            encode(&mut self.bytes, TEST, 0, 0, Place::on_stack(-page * PAGE));
        }
        self.move_stack_pointer(-self.frame_size);
        self.move_vectors(VMOVUPS_STORE);
    }

    fn epilogue(&mut self) {
        self.clear_high_halves();
        self.move_vectors(VMOVUPS_LOAD);
        self.move_stack_pointer(self.frame_size);
        let pushed: Vec<_> = self.saved.intersection(Registers::GENERAL).iter().collect();
        for &register in pushed.iter().rev() {
            self.with_register(POP, register, false);
        }
        self.bytes.push(RETURN);
    }

    fn move_stack_pointer(&mut self, bytes: i32) {
        encode(&mut self.bytes, LEA, RSP.encoding(), 0, Place::on_stack(bytes));
    }

    fn move_vectors(&mut self, opcode: Opcode) {
        for (register, offset) in self.saved.intersection(Registers::VECTOR).iter().zip((self.vectors_at..).step_by(16))
        {
            encode(&mut self.bytes, opcode.short(), register.encoding(), 0, Place::on_stack(offset));
        }
    }

    /// Code that was compiled without AVX is slow while the registers' high halves are in use.
    fn clear_high_halves(&mut self) {
        if self.allocated.has_vectors {
            self.bytes.extend(VZEROUPPER);
        }
    }

    /// An instruction whose first byte holds its register.
    fn with_register(&mut self, opcode: u8, register: Register, is_wide: bool) {
        self.bytes
            .extend([0x40 | u8::from(is_wide) << 3 | register.encoding() >> 3, opcode + (register.encoding() & 7)]);
    }

    fn instruction(&mut self, inst: &Inst) {
        let result = inst.result.and_then(Value::register).unwrap_or(RAX);
        let (number, itself) = (result.encoding(), Place::Register(result.encoding()));
        match inst.kind {
            Kind::Plain(form) | Kind::Flagged(form) => self.form(form, inst.result.map(encoding)),
            Kind::Set(form, holds) => {
                self.form(form, None);
                encode(&mut self.bytes, SETO.on(holds), 0, 0, itself);
                encode(&mut self.bytes, MOVZX, number, 0, itself);
            }
            Kind::Mask(form, spread) => {
                self.form(form, Some(encoding(MASK)));
                encode(&mut self.bytes, spread, number, 0, Place::Register(encoding(MASK)));
            }
            Kind::Word(word) => self.word(result, word),
            Kind::Zeros => encode(&mut self.bytes, VPXOR.short(), number, number, itself),
            Kind::Fixed(ref fixed) => self.action(fixed.action),
        }
    }

    fn word(&mut self, register: Register, word: u64) {
        const MOV_IMMEDIATE: u8 = 0xB8;
        if let Ok(small) = u32::try_from(word) {
            self.with_register(MOV_IMMEDIATE, register, false);
            self.bytes.extend(small.to_le_bytes());
        } else if let Ok(negative) = i32::try_from(word as i64) {
            self.form(Form::new(MOV_CONSTANT, Source::Result).with_int(negative), Some(register.encoding()));
        } else {
            self.with_register(MOV_IMMEDIATE, register, true);
            self.bytes.extend(word.to_le_bytes());
        }
    }

    fn action(&mut self, action: Action) {
        let (opcode, operand) = match action {
            Action::Nothing => return,
            Action::Call(function) => {
                self.clear_high_halves();
                self.bytes.extend([0xE8, 0, 0, 0, 0]);
                return self.calls.push((self.bytes.len() - 4, function));
            }
            Action::CallAddress(register) => {
                self.clear_high_halves();
                (CALL, register)
            }
            Action::Divide { is_signed: true, is_wide } => {
                // This fills `rdx` with the dividend's sign.
                self.bytes.extend([0x40 | u8::from(is_wide) << 3, 0x99]);
                (IDIV.wide(is_wide), RCX)
            }
            Action::Divide { is_signed: false, is_wide } => {
                self.word(RDX, 0);
                (DIV.wide(is_wide), RCX)
            }
            Action::Multiply { is_signed } => (if is_signed { IMUL_WHOLE } else { MUL }, RDX),
        };
        encode(&mut self.bytes, opcode, 0, 0, Place::Register(operand.encoding()));
    }

    fn form(&mut self, mut form: Form, mut result: Option<u8>) {
        if let Immediate::Int(int) = form.immediate
            && let (Ok(byte), Some(opcode)) = (i8::try_from(int), form.opcode.for_byte_immediate())
        {
            form = Form { opcode, ..form }.with_byte(byte as u8);
        }
        let (rm, label) = match form.rm {
            Source::Memory(memory) => {
                let index = memory.index.map(|(index, scale)| (encoding(index), scale));
                (Place::Memory { base: encoding(memory.base), index, offset: memory.offset }, None)
            }
            Source::Value(value) | Source::Register(value) => (Place::Register(encoding(value)), None),
            Source::Constant(number) => (Place::Near, Some(Label::Constant(number))),
            Source::Table(block) => (Place::Near, Some(Label::Table(block))),
            Source::Result => (Place::Register(result.take().unwrap_or(0)), None),
        };
        let [reg, vvvv] = [form.reg, form.vvvv].map(|operand| operand.map(encoding));
        let (reg, vvvv) =
            if form.opcode.extension.is_some() { (None, vvvv.or(result)) } else { (reg.or(result), vvvv) };
        encode(&mut self.bytes, form.opcode, reg.unwrap_or(0), vvvv.unwrap_or(0), rm);
        let distance_end = self.bytes.len();
        match form.immediate {
            Immediate::None => {}
            Immediate::Byte(byte) => self.bytes.push(byte),
            Immediate::Int(int) => self.bytes.extend(int.to_le_bytes()),
            Immediate::Register(mask) => self.bytes.push(encoding(mask) << 4),
        }
        if let Some(label) = label {
            self.references.push((distance_end - 4, self.bytes.len(), label));
        }
    }
}
