//! Where a block expects its values, and the moves that bring them there along an edge.

use super::moves::Move;
use super::uses::{AFTER_LOOP, NEVER};
use super::{Allocator, Location, Start, State};
use crate::execute::x86::machine::{BlockId, Edge, Value};
use crate::execute::x86::registers::Registers;

impl Allocator<'_> {
    /// Emits the edge's moves, and leaves the state as it is.
    pub(super) fn follow(&mut self, edge: &Edge) {
        let to = edge.block;
        if self.flow.edge_counts[to] == 1 && edge.args.is_empty() {
            self.entries[to] = Some(self.state.clone());
            return;
        }
        let entry = self.entries[to].clone().unwrap_or_else(|| self.choose_entry(edge));
        let parameters = &self.function.blocks[to].parameters;
        let mut moves = Vec::new();
        for (&parameter, &argument) in parameters.iter().zip(&edge.args) {
            if self.uses.distance(to, parameter) != NEVER {
                self.bring(argument, parameter, &entry, &mut moves);
            }
        }
        // What is in a register on neither side stays in its slot.
        let held = [&self.state, &entry].map(|state| state.in_use.iter().map(|register| state.value_in(register)));
        let mut passing: Vec<_> = held.into_iter().flatten().collect();
        passing.sort_unstable();
        passing.dedup();
        for value in passing {
            if !parameters.contains(&value) && self.uses.distance(to, value) != NEVER {
                self.bring(value, value, &entry, &mut moves);
                let is_lost = entry.register_of(value).is_none() && self.flow.is_hot[to];
                if is_lost && self.flow.loops_left(self.current, to).next().is_none() {
                    self.note_eviction(value);
                }
            }
        }
        self.move_all(moves, entry.in_use);
        self.entries[to] = Some(entry);
    }

    /// Lists the moves by which `source` becomes the `value` of a block.
    fn bring(&mut self, source: Value, value: Value, entry: &State, moves: &mut Vec<Move>) {
        let (class, from) = (self.function.classes[value], self.location_of(source));
        if let Some(register) = entry.register_of(value) {
            moves.push(Move { class, from, to: Location::Register(register) });
        }
        if entry.is_saved(value) {
            let slot = self.slots.of(value, Some(source));
            if !(self.state.is_saved(source) && self.slot_of(source) == slot) {
                moves.push(Move { class, from, to: Location::Slot(slot) });
            }
        }
    }

    /// As far as it can, the block takes its values where this edge has them.
    fn choose_entry(&mut self, edge: &Edge) -> State {
        let (to, mut entry) = (edge.block, State::default());
        let parameters = &self.function.blocks[to].parameters;
        for register in self.state.in_use.iter() {
            let value = self.state.value_in(register);
            let start = self.advice.starts.get(&(to, value)).copied();
            if self.uses.distance(to, value) != NEVER && !parameters.contains(&value) && start != Some(Start::InMemory)
            {
                entry.put(register, value, self.state.saved.contains(register) || start == Some(Start::Saved));
            }
        }
        let mut homeless = Vec::new();
        for (&parameter, &argument) in parameters.iter().zip(&edge.args) {
            let distance = self.uses.distance(to, parameter);
            match self.state.register_of(argument) {
                _ if distance == NEVER => {}
                Some(register) if !entry.in_use.contains(register) && !self.shuns(parameter, register) => {
                    entry.put(register, parameter, false);
                }
                None if distance >= AFTER_LOOP && !self.flow.is_header(to) => {}
                _ => homeless.push(parameter),
            }
        }
        if self.flow.is_header(to) {
            let is_wanted = |&&(value, distance): &&(Value, _)| {
                distance < AFTER_LOOP
                    && entry.register_of(value).is_none()
                    && !parameters.contains(&value)
                    && self.advice.starts.get(&(to, value)) != Some(&Start::InMemory)
            };
            homeless.extend(self.uses.at_start[to].iter().filter(is_wanted).map(|live| live.0));
        }
        homeless.sort_by_key(|&value| (!parameters.contains(&value), self.uses.distance(to, value)));
        for value in homeless {
            self.house(to, value, &mut entry);
        }
        for registers in [Registers::GENERAL, Registers::VECTOR] {
            let Some(&room) = self.advice.room.get(&(to, registers)) else { continue };
            let mut residents = self.residents(to, &entry, registers);
            residents.sort_by_key(|&value| self.uses.distance(to, value));
            for register in
                residents.iter().skip(room).filter_map(|&value| entry.register_of(value)).collect::<Vec<_>>()
            {
                entry.free(register);
            }
        }
        for register in entry.in_use.iter() {
            self.wishes[entry.value_in(register)] = Some(register);
        }
        entry
    }

    /// Gives a value a register at the start of a block, unless all are taken by values that are needed sooner.
    fn house(&mut self, block: BlockId, value: Value, entry: &mut State) {
        let usable = self.usable(self.function.classes[value]);
        let parameters = &self.function.blocks[block].parameters;
        // A loop would store a parameter in every round, where it only loads another value.
        let remoteness = |value: Value| {
            let is_cheap = self.flow.is_header(block) && !parameters.contains(&value);
            self.uses.distance(block, value) + if is_cheap { AFTER_LOOP / 2 } else { 0 }
        };
        let mut loser = None;
        let register = self.best_of(usable.without(entry.in_use), value).or_else(|| {
            let victim = usable.iter().max_by_key(|&register| remoteness(entry.value_in(register)))?;
            let is_further = remoteness(entry.value_in(victim)) > remoteness(value);
            loser = Some(if is_further { entry.value_in(victim) } else { value });
            is_further.then_some(victim)
        });
        if let Some(register) = register {
            entry.put(register, value, !parameters.contains(&value));
        }
        if let Some(loser) = loser.filter(|_| self.flow.is_header(block)) {
            self.advice.starts.insert((block, loser), Start::InMemory);
        }
    }
}
