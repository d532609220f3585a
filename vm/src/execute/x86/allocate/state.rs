//! Which value is in which register at one point. A live value that is in none is in its spill slot.

use crate::execute::x86::machine::Value;
use crate::execute::x86::registers::{Register, Registers};

#[derive(Clone, Default)]
pub struct State {
    /// An entry means something only while its register is in use.
    values: [Value; Register::COUNT],
    pub in_use: Registers,
    /// The registers whose values are in their spill slots as well.
    pub saved: Registers,
}

impl State {
    pub fn register_of(&self, value: Value) -> Option<Register> {
        self.in_use.iter().find(|&register| self.value_in(register) == value)
    }

    pub fn value_in(&self, register: Register) -> Value {
        self.values[usize::from(register.0)]
    }

    pub fn is_saved(&self, value: Value) -> bool {
        value.register().is_none() && self.register_of(value).is_none_or(|register| self.saved.contains(register))
    }

    pub fn put(&mut self, register: Register, value: Value, is_saved: bool) {
        self.values[usize::from(register.0)] = value;
        self.in_use.insert(register);
        if is_saved { self.saved.insert(register) } else { self.saved.remove(register) }
    }

    pub fn free(&mut self, register: Register) {
        self.in_use.remove(register);
        self.saved.remove(register);
    }
}
