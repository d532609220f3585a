//! Turns moves that are meant to happen all at once into instructions that happen one after another.

use super::slots::Slot;
use super::{Allocator, Location};
use crate::execute::x86::machine::{Class, Form, Inst, Kind, Memory, Source, Value};
use crate::execute::x86::opcodes::*;
use crate::execute::x86::registers::{RSP, Register, Registers};

#[derive(Clone, Copy)]
pub struct Move {
    pub class: Class,
    pub from: Location,
    pub to: Location,
}

impl Allocator<'_> {
    /// No two of the moves go to one location. The registers in `kept` must hold their values afterwards.
    pub(super) fn move_all(&mut self, mut pending: Vec<Move>, mut kept: Registers) {
        for step in &pending {
            for location in [step.from, step.to] {
                if let Location::Register(register) = location {
                    kept.insert(register);
                }
            }
        }
        pending.retain(|step| step.from != step.to);
        while let Some(&first) = pending.first() {
            match pending.iter().position(|step| pending.iter().all(|other| other.from != step.to)) {
                Some(at) => self.move_one(pending.remove(at), kept),
                // Only cycles are left. Setting one value aside opens its cycle, which then runs to its end.
                None => {
                    let aside = match self.usable(first.class).without(kept).first() {
                        Some(register) => {
                            kept.insert(register);
                            Location::Register(register)
                        }
                        None => Location::Slot(self.slots.scratch()[0]),
                    };
                    self.move_one(Move { to: aside, ..first }, kept);
                    pending[0].from = aside;
                }
            }
        }
    }

    fn move_one(&mut self, Move { class, from, to }: Move, kept: Registers) {
        match (from, to) {
            (_, Location::Register(register)) => self.copy(class, from, register),
            (Location::Register(register), Location::Slot(slot)) => self.store(class, register, slot),
            (Location::Slot(_), Location::Slot(slot)) => {
                let register = self.usable(class).preferring(Registers::ALL.without(kept)).first();
                let register = register.expect("each class has registers");
                let borrowed = kept.contains(register).then(|| self.slots.scratch()[1]);
                // Whatever it holds, all of that is saved.
                let whole = if class == Class::Word { class } else { self.widest };
                if let Some(scratch) = borrowed {
                    self.store(whole, register, scratch);
                }
                self.copy(class, from, register);
                self.store(class, register, slot);
                if let Some(scratch) = borrowed {
                    self.copy(whole, Location::Slot(scratch), register);
                }
            }
        }
    }

    pub(super) fn copy(&mut self, class: Class, from: Location, to: Register) {
        let opcode = match (class, from) {
            _ if from == Location::Register(to) => return,
            (Class::Word, _) => MOV_LOAD,
            (Class::Float, Location::Slot(_)) => VMOVSD_LOAD,
            (Class::Float, Location::Register(_)) => VMOVUPS_LOAD.short(),
            (Class::Vector, _) => VMOVUPS_LOAD,
            (Class::Wide, _) => VMOVUPS_LOAD.widest(false),
        };
        self.emit(Kind::Plain(Form::new(opcode, self.source(from))), Some(to));
    }

    pub(super) fn store(&mut self, class: Class, from: Register, to: Slot) {
        let opcode = match class {
            Class::Word => MOV_STORE,
            Class::Float => VMOVSD_STORE,
            Class::Vector => VMOVUPS_STORE,
            Class::Wide => VMOVUPS_STORE.widest(false),
        };
        self.emit(Kind::Plain(Form::new(opcode, self.source(Location::Slot(to))).with_reg(Value::of(from))), None);
    }

    pub(super) fn source(&self, location: Location) -> Source {
        let on_stack = Memory::at(Value::of(RSP)).plus(self.function.stack_size);
        match location {
            Location::Register(register) => Source::Register(Value::of(register)),
            Location::Slot(slot) => Source::Memory(self.function.spill_area.unwrap_or(on_stack).plus(slot)),
        }
    }

    pub(super) fn emit(&mut self, kind: Kind, result: Option<Register>) {
        if let Some(register) = result {
            self.written.insert(register);
        }
        self.insts.push(Inst { kind, result: result.map(Value::of) });
    }
}
