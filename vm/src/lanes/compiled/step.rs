//! Machine instructions whose vector registers have not been chosen yet.

/// The instruction set, by the number of its lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Avx2 = 4,
    Avx512 = 8,
}

impl Width {
    pub fn lanes(self) -> i32 {
        self as i32
    }

    /// The first of the last three vector registers, which serve the values that live in slots.
    pub fn first_spare(self) -> u8 {
        (if self == Self::Avx2 { 16 } else { 32 }) - 3
    }
}

/// A word for each lane. Each value has a slot in the frame, where it lives unless it gets a register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub usize);

impl Value {
    pub fn slot(self) -> usize {
        self.0 + 2
    }

    pub fn home(self) -> Memory {
        Memory::at(FRAME, (size_of::<super::Slot>() * self.slot()) as i32)
    }
}

/// The general registers. The first three are the code's arguments, and the last three hold nothing for long.
pub const FRAME: u8 = 7;
pub const NEXT: u8 = 6;
pub const END: u8 = 2;
pub const LOG: u8 = 8;
pub const FUEL_LEFT: u8 = 9;
pub const ADDRESS: u8 = 0;
pub const WORD: u8 = 1;
pub const ELEMENT: u8 = 10;
/// These hold the starts of hoisted lines. The code must give them back as it found them.
pub const BASES: [u8; 7] = [11, 3, 5, 12, 13, 14, 15];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Memory {
    pub base: u8,
    /// A register, and the power of two that it is multiplied by.
    pub index: Option<(u8, u8)>,
    pub offset: i32,
}

impl Memory {
    pub fn at(base: u8, offset: i32) -> Self {
        Self { base, index: None, offset }
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Value(Value),
    Memory(Memory),
    Register(u8),
}

/// How much of a vector an instruction works on, in the order of the lengths that EVEX names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Sixteen bytes, however many lanes there are.
    Block,
    Half,
    Whole,
}

/// The fields of a VEX or EVEX prefix, and the byte after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Opcode {
    pub map: u8,
    pub prefix: u8,
    /// The W bit of each prefix. EVEX sets it for all that works on words.
    pub vex_w: bool,
    pub evex_w: bool,
    pub extent: Extent,
    pub byte: u8,
}

const fn wide(map: u8, byte: u8) -> Opcode {
    Opcode { map, prefix: 1, vex_w: false, evex_w: true, extent: Extent::Whole, byte }
}

const fn block(opcode: Opcode) -> Opcode {
    Opcode { extent: Extent::Block, ..opcode }
}

const fn w0(opcode: Opcode) -> Opcode {
    Opcode { evex_w: false, ..opcode }
}

const fn w1(opcode: Opcode) -> Opcode {
    Opcode { vex_w: true, ..opcode }
}

/// The same operation on a `float32` for each lane.
pub const fn on_singles(opcode: Opcode) -> Opcode {
    Opcode { prefix: 0, extent: Extent::Half, ..w0(opcode) }
}

pub const VMOVUPD: Opcode = wide(1, 0x10);
pub const VMOVUPD_OUT: Opcode = wide(1, 0x11);
pub const VMOVUPD_BLOCK: Opcode = block(VMOVUPD);
pub const VMOVUPD_BLOCK_OUT: Opcode = block(VMOVUPD_OUT);
pub const VMOVQ: Opcode = block(w1(wide(1, 0x6E)));
pub const VMOVQ_OUT: Opcode = block(w1(wide(1, 0x7E)));
pub const VMOVD: Opcode = block(w0(wide(1, 0x6E)));
pub const VUNPCKLPD: Opcode = wide(1, 0x14);
pub const VUNPCKHPD: Opcode = wide(1, 0x15);
pub const VSQRTPD: Opcode = wide(1, 0x51);
pub const VANDPD: Opcode = wide(1, 0x54);
pub const VANDNPD: Opcode = wide(1, 0x55);
pub const VORPD: Opcode = wide(1, 0x56);
pub const VXORPD: Opcode = wide(1, 0x57);
pub const VADDPD: Opcode = wide(1, 0x58);
pub const VMULPD: Opcode = wide(1, 0x59);
pub const VCVTPD2PS: Opcode = wide(1, 0x5A);
pub const VCVTPS2PD: Opcode = Opcode { prefix: 0, ..w0(VCVTPD2PS) };
pub const VSUBPD: Opcode = wide(1, 0x5C);
pub const VMINPD: Opcode = wide(1, 0x5D);
pub const VDIVPD: Opcode = wide(1, 0x5E);
pub const VCMPPD: Opcode = wide(1, 0xC2);
pub const VPADDQ: Opcode = wide(1, 0xD4);
pub const VPMULUDQ: Opcode = wide(1, 0xF4);
pub const VPSUBQ: Opcode = wide(1, 0xFB);
pub const VTESTPD: Opcode = wide(2, 0x0F);
pub const VPTEST: Opcode = wide(2, 0x17);
pub const VPMOVSXDQ: Opcode = w0(wide(2, 0x25));
pub const VPCMPEQQ: Opcode = wide(2, 0x29);
pub const VPMOVZXBQ: Opcode = w0(wide(2, 0x32));
pub const VPMOVZXDQ: Opcode = w0(wide(2, 0x35));
pub const VPCMPGTQ: Opcode = wide(2, 0x37);
pub const VPSRLVQ: Opcode = w1(wide(2, 0x45));
pub const VPSLLVQ: Opcode = w1(wide(2, 0x47));
pub const VPBROADCASTQ: Opcode = wide(2, 0x59);
/// With EVEX this is `vrndscalepd`, and the two that move blocks are `vinserti64x2` and `vextracti64x2`.
pub const VROUNDPD: Opcode = wide(3, 0x09);
pub const VPINSRB: Opcode = block(w0(wide(3, 0x20)));
pub const VPINSRD: Opcode = block(w0(wide(3, 0x22)));
pub const VPINSRQ: Opcode = block(w1(wide(3, 0x22)));
pub const VINSERTI128: Opcode = wide(3, 0x38);
pub const VEXTRACTI128: Opcode = wide(3, 0x39);
pub const VBLENDVPD: Opcode = wide(3, 0x4B);

/// Only AVX-512 has these.
pub const VPTESTMQ: Opcode = wide(2, 0x27);
pub const VPMOVM2Q: Opcode = Opcode { prefix: 2, ..wide(2, 0x38) };
pub const VPMOVQ2M: Opcode = Opcode { prefix: 2, ..wide(2, 0x39) };
pub const VPTERNLOGQ: Opcode = wide(3, 0x25);

/// An instruction on general registers: its bytes, and whether it works on all 64 bits.
#[derive(Clone, Copy)]
pub struct Plain(pub &'static [u8], pub bool);

pub const MOV: Plain = Plain(&[0x8B], true);
pub const MOV_32: Plain = Plain(&[0x8B], false);
pub const MOV_8: Plain = Plain(&[0x0F, 0xB6], false);
pub const MOV_OUT: Plain = Plain(&[0x89], true);
pub const MOV_OUT_32: Plain = Plain(&[0x89], false);
pub const MOV_OUT_8: Plain = Plain(&[0x88], false);
pub const ADD: Plain = Plain(&[0x03], true);
pub const CMP: Plain = Plain(&[0x3B], true);
pub const LEA: Plain = Plain(&[0x8D], true);
/// These take a constant. In the last two, the register's field picks the operation.
pub const IMUL_BY: Plain = Plain(&[0x69], true);
pub const MOV_CONSTANT: Plain = Plain(&[0xC7], true);
pub const WITH_CONSTANT: Plain = Plain(&[0x81], true);
pub const ADD_FIELD: u8 = 0;
pub const SUB_FIELD: u8 = 5;
pub const CMP_FIELD: u8 = 7;

#[derive(Clone, Copy)]
pub enum Condition {
    Below = 2,
    NotBelow = 3,
    Zero = 4,
    NotZero = 5,
    Above = 7,
    Negative = 8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Label {
    Batch,
    Done,
    Bail,
    /// Two places before the lane instruction of this number: where a loop goes back to, and before that, where a skip ends.
    Before(usize),
    After(usize),
}

/// What follows a vector instruction's operands.
#[derive(Clone, Copy)]
pub enum Last {
    Nothing,
    Byte(u8),
    Mask(Value),
}

#[derive(Clone, Copy)]
pub enum Step {
    /// `first` is the result, unless the instruction only stores or tests it.
    Vector {
        opcode: Opcode,
        first: Value,
        is_result: bool,
        second: Option<Value>,
        third: Operand,
        last: Last,
    },
    Plain {
        plain: Plain,
        register: u8,
        operand: Operand,
        constant: Option<i32>,
    },
    Jump(Option<Condition>, Label),
    Label(Label),
}

impl Step {
    pub fn result(&self) -> Option<Value> {
        if let Self::Vector { first, is_result: true, .. } = *self { Some(first) } else { None }
    }

    pub fn sources(&self) -> impl Iterator<Item = Value> + use<> {
        let sources = match *self {
            Self::Vector { first, is_result, second, third, last, .. } => [
                (!is_result).then_some(first),
                second,
                if let Operand::Value(value) = third { Some(value) } else { None },
                if let Last::Mask(mask) = last { Some(mask) } else { None },
            ],
            _ => [None; 4],
        };
        sources.into_iter().flatten()
    }
}
