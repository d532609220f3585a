//! Which register a value gets, and which value gives one up.

use abreast_compiler::id::Table;

use super::uses::{AFTER_LOOP, Distance, NEXT_ROUND};
use super::{Allocator, Start, State};
use crate::execute::x86::flow::Flow;
use crate::execute::x86::machine::{BlockId, Function, Kind, Value};
use crate::execute::x86::registers::{Convention, Register, Registers};

/// How many partners of partners are asked for their registers.
const MOST_PARTNERS: usize = 8;

/// For each value, one that it will be copied to, and a register that some instruction wants it in.
pub fn hints(function: &Function, flow: &Flow) -> (Table<Value, Option<Value>>, Table<Value, Option<Register>>) {
    let (mut partners, mut wishes) =
        (Table::filled(function.classes.len(), None), Table::filled(function.classes.len(), None));
    for &id in flow.order.iter().filter(|&&id| flow.is_hot[id]) {
        for inst in &function.blocks[id].insts {
            match &inst.kind {
                Kind::Plain(form) | Kind::Flagged(form) if let Some(tied) = form.tied => partners[tied] = inst.result,
                Kind::Fixed(fixed) => {
                    for &(input, register) in &fixed.inputs {
                        wishes[input].get_or_insert(register);
                    }
                }
                _ => {}
            }
        }
    }
    // The copy on the way back to a loop's header is the one that matters most.
    let mut goes_back = Table::filled(function.classes.len(), false);
    for &id in flow.order.iter().filter(|&&id| flow.is_hot[id]) {
        for edge in function.blocks[id].edges.iter().filter(|edge| flow.is_hot[edge.block]) {
            for (&argument, &parameter) in edge.args.iter().zip(&function.blocks[edge.block].parameters) {
                if !goes_back[argument] {
                    partners[argument] = Some(parameter);
                    goes_back[argument] = flow.is_back_edge(id, edge.block);
                }
            }
        }
    }
    (partners, wishes)
}

impl Allocator<'_> {
    /// The best of some free registers for a value.
    pub(super) fn best_of(&self, free: Registers, value: Value) -> Option<Register> {
        let shunned = self.advice.shuns.get(&value).copied().unwrap_or_default();
        let free = free.preferring(Registers::ALL.without(shunned));
        let partners = std::iter::successors(Some(value), |&value| self.partners[value]).take(MOST_PARTNERS);
        let mut wishes = partners.filter_map(|partner| self.wishes[partner]);
        wishes.find(|&register| free.contains(register)).or_else(|| {
            // A register that the loop's header uses is free only until its next value is made.
            let of_header = self.header().map_or(Registers::NONE, |header| header.in_use);
            let free = free.preferring(Registers::ALL.without(of_header));
            // The registers that calls keep are scarce, and so are the first few, which some instructions insist on.
            free.preferring(Registers::ALL.without(Convention::SYSTEM_V.kept)).last()
        })
    }

    pub(super) fn shuns(&self, value: Value, register: Register) -> bool {
        self.advice.shuns.get(&value).is_some_and(|shunned| shunned.contains(register))
    }

    /// Frees a register for a value, if none is free already. It is none of the `locked` ones.
    pub(super) fn make_room(&mut self, value: Value, locked: Registers) -> Register {
        let open = self.usable(self.function.classes[value]).without(locked);
        self.best_of(open.without(self.state.in_use), value).unwrap_or_else(|| {
            let victim = open.iter().max_by_key(|&register| self.remoteness(register));
            let victim = victim.expect("no instruction has that many operands");
            self.evict(victim);
            victim
        })
    }

    /// How little is lost if a register gives up its value.
    pub(super) fn remoteness(&self, register: Register) -> Distance {
        let value = self.state.value_in(register);
        let distance = self.next_use[value].saturating_sub(self.position);
        let is_saved = self.state.saved.contains(register);
        // The next round would load such a value anyway.
        let is_visitor = is_saved && self.header().is_some_and(|header| header.register_of(value).is_none());
        if is_visitor && distance >= NEXT_ROUND { distance.saturating_add(AFTER_LOOP / 2) } else { distance }
    }

    pub(super) fn evict(&mut self, register: Register) {
        let value = self.state.value_in(register);
        if !self.state.saved.contains(register) {
            let slot = self.slot_of(value);
            self.store(self.function.classes[value], register, slot);
        }
        self.state.free(register);
        self.note_eviction(value);
    }

    /// Tells the next walk that the loops around this point have no room for a value.
    pub(super) fn note_eviction(&mut self, value: Value) {
        let registers = self.function.classes[value].registers();
        for header in self.flow.loops_around(self.current) {
            let mut residents =
                self.entries[header].as_ref().map_or(Vec::new(), |entry| self.residents(header, entry, registers));
            if !residents.contains(&value) {
                continue;
            }
            if self.uses.distance(header, value) < AFTER_LOOP && !self.flow.is_usual(self.current, header) {
                self.advice.starts.entry((header, value)).or_insert(Start::Saved);
                continue;
            }
            self.advice.starts.insert((header, value), Start::InMemory);
            residents.retain(|&resident| self.advice.starts.get(&(header, resident)) != Some(&Start::InMemory));
            self.advice.room.insert((header, registers), residents.len());
        }
    }

    /// The values from outside a loop that it starts with, in some of the registers.
    pub(super) fn residents(&self, header: BlockId, entry: &State, registers: Registers) -> Vec<Value> {
        let held = entry.in_use.intersection(registers).iter().map(|register| entry.value_in(register));
        held.filter(|value| !self.function.blocks[header].parameters.contains(value)).collect()
    }

    /// Where the innermost loop around this point expects its values.
    fn header(&self) -> Option<&State> {
        self.entries[self.flow.loops_around(self.current).next()?].as_ref()
    }
}
