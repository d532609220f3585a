//! Turns the vector IR's control flow into blocks, with the ways into a kernel, out of it, and to the machine.

use abreast_compiler::vector::code::{self, Code, Id, Merge, Node, Type};

use super::lower::{Lowering, WORKSPACE};
use super::{Request, serve};
use crate::execute::lanes::FUEL;
use crate::execute::x86::machine::{Action, Block, BlockId, Class, Edge, Exit, Form, Kind, Source, Value};
use crate::execute::x86::opcodes::*;
use crate::execute::x86::registers::{Convention, R14, RAX, RDI, RSI, Registers};

const FUEL_LEFT: Source = Source::Register(Value::of(R14));

impl Lowering<'_> {
    pub fn begin(&mut self) {
        let workspace = self.function.classes.push(Class::Word);
        self.effect(Kind::fixed(Action::Nothing, Vec::new(), vec![(workspace, RDI)], Registers::NONE));
        self.effect(Kind::Plain(Form::new(MOV_LOAD, Source::Value(workspace)).with_reg(WORKSPACE.base)));
        self.set(FUEL_LEFT, FUEL);
        self.set_exit(Code::FINISHED);
    }

    pub fn finish(&mut self) {
        let exit =
            self.fresh(Kind::Plain(Form::new(MOV_LOAD, Source::Memory(WORKSPACE.plus(self.frame.exit)))), Class::Word);
        self.effect(Kind::fixed(Action::Nothing, vec![(exit, RAX)], Vec::new(), Registers::NONE));
        self.function.end(self.current, Exit::Return, []);
    }

    fn set(&mut self, place: Source, int: i32) {
        self.effect(Kind::Plain(Form::new(MOV_CONSTANT, place).with_int(int)));
    }

    fn set_exit(&mut self, exit: code::Exit) {
        self.set(Source::Memory(WORKSPACE.plus(self.frame.exit)), exit as i32);
    }

    /// Stops the code if the flags meet the condition.
    pub fn exit_if(&mut self, condition: Condition, exit: code::Exit) {
        let (test, next) = (self.current, self.function.blocks.push(Block::default()));
        if !self.exits.contains_key(&exit) {
            self.current = self.function.blocks.push(Block { is_cold: true, ..Block::default() });
            self.exits.insert(exit, self.current);
            self.set_exit(exit);
            self.jump(self.end, []);
        }
        self.function.end(test, Exit::Branch(condition), [self.exits[&exit].into(), next.into()]);
        self.current = next;
    }

    pub fn poll(&mut self) {
        let [refuel, next] =
            [true, false].map(|is_cold| self.function.blocks.push(Block { is_cold, ..Block::default() }));
        self.effect(Kind::Plain(Form::new(DEC, FUEL_LEFT)));
        self.function.end(self.current, Exit::Branch(Condition::Equal), [refuel.into(), next.into()]);
        self.current = refuel;
        self.set(FUEL_LEFT, FUEL);
        let may_go_on = self.request(Request::Poll);
        self.effect(Kind::Plain(Form::new(CMP_CONSTANT, Source::Value(may_go_on)).with_int(0)));
        self.exit_if(Condition::Equal, Code::POLLED);
        self.jump(next, []);
        self.current = next;
    }

    /// Gives the machine's answer.
    pub fn request(&mut self, request: Request) -> Value {
        self.set(Source::Memory(WORKSPACE.plus(self.frame.request)), self.server.number(request));
        let [code, server] =
            [(serve as *const ()).expose_provenance(), std::ptr::from_ref(self.server).expose_provenance()]
                .map(|address| self.fresh(Kind::Word(address as u64), Class::Word));
        let (inputs, answer) =
            (vec![(code, RAX), (WORKSPACE.base, RDI), (server, RSI)], self.function.classes.push(Class::Word));
        let clobbers = Registers::ALL.without(Convention::SYSTEM_V.kept);
        self.effect(Kind::fixed(Action::CallAddress(RAX), inputs, vec![(answer, RAX)], clobbers));
        answer
    }

    /// Ends the current block.
    pub fn jump(&mut self, block: BlockId, values: impl IntoIterator<Item = Id>) {
        let mut args = Vec::new();
        for value in values {
            match self.code.insts[value].ty {
                Type::Word => args.push(self.word(value)),
                Type::Lanes(width) => {
                    let parts = self.in_parts_of(width, |lowering| lowering.parts(value));
                    args.extend(parts.into_iter().map(|part| self.in_register(part)));
                }
            }
        }
        self.function.end(self.current, Exit::Jump, [Edge { block, args }]);
    }

    /// Goes on in a block to which others jump.
    fn enter(&mut self, block: BlockId, parameters: impl Iterator<Item = Id> + Clone) {
        self.current = block;
        for parameter in parameters.clone() {
            let (class, count) = match self.code.insts[parameter].ty {
                Type::Word => (Class::Word, 1),
                Type::Lanes(width) if self.is_wide(width) => (Class::Wide, self.part_count(width) / 2),
                Type::Lanes(width) => (Class::Vector, self.part_count(width)),
            };
            let parts: Vec<_> = (0..count).map(|_| self.function.classes.push(class)).collect();
            let values = if class == Class::Wide { &mut self.wide_values } else { &mut self.values };
            values[parameter] = parts.iter().copied().map(Source::Value).collect();
            self.function.blocks[block].parameters.extend(parts);
        }
        for parameter in parameters {
            self.put_indexes_home(parameter);
        }
    }

    /// Lowers nodes whose results are not known afterwards.
    pub fn scope(&mut self, nodes: &[Node]) {
        let before = self.learnt.len();
        for node in nodes {
            match node {
                Node::Inst(id) => {
                    if !self.wide_instruction(*id) {
                        self.values[*id] = self.instruction(*id);
                    }
                    self.put_indexes_home(*id);
                }
                Node::Leave(values) => {
                    self.jump(*self.loop_ends.last().expect("it is in a loop"), values.iter().copied())
                }
                Node::Loop { parameters, body, results } => self.repeat(parameters, body, results),
                Node::If { condition, expected, body, results } => {
                    let holds = self.test(*condition, *expected);
                    self.branch(holds, body, results);
                }
            }
        }
        for key in self.learnt.drain(before..) {
            self.known.remove(&key);
        }
    }

    fn repeat(&mut self, parameters: &[Merge], body: &[Node], results: &[Id]) {
        let [header, end] = [(); 2].map(|()| self.function.blocks.push(Block::default()));
        self.jump(header, parameters.iter().map(|merge| merge.outer));
        self.enter(header, parameters.iter().map(|merge| merge.value));
        self.loop_ends.push(end);
        self.epoch += 1;
        self.scope(body);
        self.jump(header, parameters.iter().map(|merge| merge.inner));
        self.loop_ends.pop();
        self.enter(end, results.iter().copied());
    }

    /// Runs the body if the flags meet the condition.
    fn branch(&mut self, holds: Condition, body: &[Node], results: &[Merge]) {
        let (leaves, is_rare) = (matches!(body.last(), Some(Node::Leave(_))), self.code.is_rare(body));
        let inside = self.function.blocks.push(Block { is_cold: is_rare, ..Block::default() });
        let past = self.function.blocks.push(Block { is_aside: !leaves && !is_rare, ..Block::default() });
        if leaves || is_rare {
            self.function.end(self.current, Exit::Branch(holds), [inside.into(), past.into()]);
        } else {
            self.function.end(self.current, Exit::Branch(holds.opposite()), [past.into(), inside.into()]);
        }
        self.current = inside;
        self.scope(body);
        if leaves {
            self.current = past;
            return;
        }
        let join = self.function.blocks.push(Block::default());
        self.jump(join, results.iter().map(|merge| merge.inner));
        self.current = past;
        self.jump(join, results.iter().map(|merge| merge.outer));
        self.enter(join, results.iter().map(|merge| merge.value));
    }
}
