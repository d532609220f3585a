//! The processor's registers, and the conventions by which calls use them.

/// The 16 general registers come first, and then the 16 vector registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub u8);

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R8: Register = Register(8);
pub const R9: Register = Register(9);
pub const R10: Register = Register(10);
pub const R11: Register = Register(11);
pub const R12: Register = Register(12);
pub const R13: Register = Register(13);
pub const R14: Register = Register(14);
pub const R15: Register = Register(15);

impl Register {
    pub const COUNT: usize = 32;

    pub const fn vector(number: u8) -> Self {
        Self(16 + number)
    }

    /// Its number in an instruction's bytes.
    pub fn encoding(self) -> u8 {
        self.0 % 16
    }
}

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Registers(u32);

impl Registers {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
    pub const GENERAL: Self = Self(0xFFFF);
    pub const VECTOR: Self = Self(0xFFFF_0000);

    pub const fn of(list: &[Register]) -> Self {
        match list {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << first.0 | Self::of(rest).0),
        }
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.0);
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// These, or if some of them are among the preferred ones, only those.
    pub fn preferring(self, preferred: Self) -> Self {
        if self.0 & preferred.0 == 0 { self } else { self.intersection(preferred) }
    }

    pub fn first(self) -> Option<Register> {
        (self.0 != 0).then(|| Register(self.0.trailing_zeros() as u8))
    }

    pub fn last(self) -> Option<Register> {
        self.0.checked_ilog2().map(|number| Register(number as u8))
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || self.first().inspect(|&register| self.remove(register)))
    }
}

/// How a function takes its arguments, and which registers it leaves as it found them. The first result is in `rax` or
/// `xmm0`, and a second word in `rdx`.
#[derive(Clone, Copy)]
pub struct Convention {
    pub words: &'static [Register],
    /// How many vector registers take floats.
    pub floats: u8,
    /// An argument of one class uses up a register of the other too.
    pub is_positional: bool,
    /// How many bytes the caller must leave free above the return address.
    pub shadow: i32,
    pub kept: Registers,
}

impl Convention {
    pub const SYSTEM_V: Self = Self {
        words: &[RDI, RSI, RDX, RCX, R8, R9],
        floats: 8,
        is_positional: false,
        shadow: 0,
        kept: Registers::of(&[RBX, RBP, R12, R13, R14, R15]),
    };

    pub const WINDOWS: Self = Self {
        words: &[RCX, RDX, R8, R9],
        floats: 4,
        is_positional: true,
        shadow: 32,
        kept: Self::SYSTEM_V.kept.union(Registers::of(&[RSI, RDI])).union(Registers(u32::MAX << Register::vector(6).0)),
    };

    /// Between generated functions. A caller saves only what it still needs, so a function that returns at once saves nothing.
    pub const SCRIPT: Self = Self {
        words: &[RAX, RBX, RDI, RSI, RDX, RCX, R8, R9, R12, R13, R14],
        floats: 16,
        is_positional: false,
        shadow: 0,
        kept: Registers::NONE,
    };

    /// For a rare call, which must not make the code around it save anything.
    pub const KEEPS_ALL: Self = Self { words: &[], floats: 0, is_positional: false, shadow: 0, kept: Registers::ALL };
}
