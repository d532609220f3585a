//! Brings an instruction's operands to where it needs them, and finds room for its results.

use super::moves::Move;
use super::uses::{AFTER_LOOP, NEVER, NEXT_ROUND};
use super::{Allocator, Location};
use crate::execute::x86::machine::{Class, Fixed, Form, Inst, Kind, Source, Value};
use crate::execute::x86::registers::{Register, Registers};

impl Allocator<'_> {
    pub(super) fn without_inputs(&mut self, inst: &Inst) {
        let register = inst.result.map(|result| self.make_room(result, Registers::NONE));
        self.finish(inst, inst.kind.clone(), register);
    }

    pub(super) fn plain(&mut self, inst: &Inst, mut form: Form) {
        let mut locked = Registers::NONE;
        for register in inst.inputs().into_iter().filter_map(|input| self.register_of(input)) {
            locked.insert(register);
        }
        for operand in form.registers_mut() {
            let register = self.register_of(*operand).unwrap_or_else(|| self.load(*operand, locked));
            locked.insert(register);
            *operand = Value::of(register);
        }
        self.pass(inst);
        if let (Some(tied), Source::Value(other)) = (form.tied, form.rm)
            && form.opcode.commutes()
            && !self.dies_in_register(tied)
            && self.dies_in_register(other)
        {
            (form.tied, form.rm) = (Some(other), Source::Value(tied));
        }
        if let Source::Value(value) = form.rm {
            if self.register_of(value).is_none() && self.is_worth_loading(value) {
                locked.insert(self.load(value, locked));
            }
            let location = self.location_of(value);
            form.rm = self.source(location);
        }
        let register = inst.result.map(|result| match form.tied.take() {
            Some(tied) => self.start_as(result, tied, locked),
            None => {
                self.free_dead();
                self.make_room(result, Registers::NONE)
            }
        });
        let kind = match inst.kind {
            Kind::Set(_, holds) => Kind::Set(form, holds),
            Kind::Mask(_, spread) => Kind::Mask(form, spread),
            _ => Kind::Plain(form),
        };
        self.finish(inst, kind, register);
    }

    fn finish(&mut self, inst: &Inst, kind: Kind, register: Option<Register>) {
        self.emit(kind, register);
        if let Some((result, register)) = inst.result.zip(register) {
            self.put(register, result, false);
        }
        self.free_dead();
    }

    fn load(&mut self, value: Value, locked: Registers) -> Register {
        let (register, slot) = (self.make_room(value, locked), self.slot_of(value));
        self.copy(self.function.classes[value], Location::Slot(slot), register);
        self.put(register, value, true);
        register
    }

    /// An instruction could read the value from its slot, but this round uses it again, and there is room.
    fn is_worth_loading(&self, value: Value) -> bool {
        let free = self.usable(self.function.classes[value]).without(self.state.in_use);
        self.next_use[value] < self.position + NEXT_ROUND && free.iter().count() > 2
    }

    fn dies_in_register(&self, value: Value) -> bool {
        self.next_use[value] == NEVER && self.state.register_of(value).is_some()
    }

    /// A register for a result that holds a copy of `tied`. The other operands are in the `locked` ones.
    fn start_as(&mut self, result: Value, tied: Value, mut locked: Registers) -> Register {
        let from = self.location_of(tied);
        if let Some(own) = self.state.register_of(tied) {
            if self.next_use[tied] == NEVER {
                return own;
            }
            // If it is the one to be evicted, the result takes its register with no copy.
            locked.remove(own);
        }
        let register = self.make_room(result, locked);
        self.copy(self.function.classes[result], from, register);
        register
    }

    pub(super) fn fixed(&mut self, inst: &Inst, fixed: &Fixed) {
        let mut moves = Vec::new();
        let mut overwritten = fixed.clobbers.without(self.function.reserved);
        for &(input, register) in &fixed.inputs {
            let class = self.function.classes[input];
            moves.push(Move { class, from: self.location_of(input), to: Location::Register(register) });
            overwritten.insert(register);
        }
        for &(_, register) in &fixed.outputs {
            overwritten.insert(register);
        }
        self.pass(inst);
        self.free_dead();
        for class in [Class::Word, self.widest] {
            self.clear(self.usable(class), overwritten, &mut moves);
        }
        self.move_all(moves, self.state.in_use);
        self.written = self.written.union(overwritten);
        self.emit(inst.kind.clone(), None);
        for &(output, register) in &fixed.outputs {
            self.put(register, output, false);
        }
        self.free_dead();
    }

    /// Of the values in some registers, those that are needed soonest keep one that is not overwritten.
    fn clear(&mut self, registers: Registers, overwritten: Registers, moves: &mut Vec<Move>) {
        let (held, safe) = (registers.intersection(self.state.in_use), registers.without(overwritten));
        if held.intersection(overwritten) == Registers::NONE {
            return;
        }
        let mut ranking: Vec<_> = held.iter().collect();
        ranking.sort_by_key(|&register| self.remoteness(register));
        let (mut room, mut movers) = (safe.iter().count(), Vec::new());
        for register in ranking {
            let is_safe = safe.contains(register);
            let is_wanted = is_safe || self.remoteness(register) < AFTER_LOOP;
            if room == 0 || !is_wanted {
                self.evict(register);
                continue;
            }
            room -= 1;
            if !is_safe {
                movers.push(register);
            }
        }
        for from in movers {
            let (value, is_saved) = (self.state.value_in(from), self.state.saved.contains(from));
            if self.flow.is_hot[self.current] {
                let shunned = self.advice.shuns.entry(value).or_default();
                *shunned = shunned.union(overwritten);
            }
            let to = self.best_of(safe.without(self.state.in_use), value).expect("room has been made");
            let class = self.function.classes[value];
            moves.push(Move { class, from: Location::Register(from), to: Location::Register(to) });
            self.state.free(from);
            self.put(to, value, is_saved);
        }
    }
}
