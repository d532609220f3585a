//! The x86-64 instructions that generated code uses, each declared once. All have a ModRM byte.

/// The prefix and the opcode map, numbered as VEX numbers them. Map 0 is the one with no escape byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub is_vex: bool,
    pub prefix: u8,
    pub map: u8,
    pub byte: u8,
    /// REX.W or VEX.W.
    pub is_wide: bool,
    /// VEX.L: it works on 256 bits.
    pub is_long: bool,
    /// It works on 512 bits, in the EVEX encoding, with this in place of VEX.W.
    pub evex: Option<bool>,
    /// What stands in ModRM's `reg` field, if that is part of the opcode.
    pub extension: Option<u8>,
}

impl Opcode {
    /// The same on 128 bits.
    pub const fn short(self) -> Self {
        Self { is_long: false, ..self }
    }

    /// The same on 512 bits. EVEX must mostly be told whether the lanes have 64.
    pub const fn widest(self, has_long_lanes: bool) -> Self {
        Self { evex: Some(has_long_lanes), ..self }
    }

    /// The same on 64 bits, or on 32.
    pub const fn wide(self, is_wide: bool) -> Self {
        Self { is_wide, ..self }
    }

    /// An operation on a double, for a single instead if that is asked for.
    pub const fn single(self, is_single: bool) -> Self {
        match self.prefix {
            PF2 if is_single => Self { prefix: PF3, ..self },
            P66 if is_single => Self { prefix: NONE, ..self },
            _ => self,
        }
    }

    /// Whether its two operands can change places.
    pub fn commutes(self) -> bool {
        let on_floats = [VADDSS, VADDSD, VADDPS, VADDPD, VMULSS, VMULSD, VMULPS, VMULPD];
        let on_lanes = [VPADDW, VPADDD, VPADDQ, VPMULLW, VPMULLD, VPAND, VPOR, VPXOR];
        [ADD, AND, OR, XOR, IMUL].contains(&self.wide(true))
            || on_floats.iter().chain(&on_lanes).any(|&known| known == Self { evex: None, ..self })
    }

    /// The same with an immediate of one byte instead of four.
    pub fn for_byte_immediate(self) -> Option<Self> {
        let has_one = !self.is_vex && self.map == 0 && [CMP_CONSTANT.byte, IMUL_CONSTANT.byte].contains(&self.byte);
        has_one.then_some(Self { byte: self.byte + 2, ..self })
    }

    /// `cmovcc` or `setcc` for a condition.
    pub const fn on(self, condition: Condition) -> Self {
        Self { byte: self.byte + condition as u8, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Condition {
    pub fn opposite(self) -> Self {
        use Condition::*;
        match self {
            Overflow => NoOverflow,
            NoOverflow => Overflow,
            Sign => NoSign,
            NoSign => Sign,
            Parity => NoParity,
            NoParity => Parity,
            Below => AboveOrEqual,
            AboveOrEqual => Below,
            Equal => NotEqual,
            NotEqual => Equal,
            BelowOrEqual => Above,
            Above => BelowOrEqual,
            Less => GreaterOrEqual,
            GreaterOrEqual => Less,
            LessOrEqual => Greater,
            Greater => LessOrEqual,
        }
    }
}

const NONE: u8 = 0;
const P66: u8 = 1;
const PF3: u8 = 2;
const PF2: u8 = 3;
const LOCK: u8 = 4;

const fn legacy(map: u8, byte: u8) -> Opcode {
    Opcode { is_vex: false, prefix: NONE, map, byte, is_wide: true, is_long: false, evex: None, extension: None }
}

const fn vex(prefix: u8, map: u8, byte: u8) -> Opcode {
    Opcode { is_vex: true, prefix, map, byte, is_wide: false, is_long: true, evex: None, extension: None }
}

impl Opcode {
    const fn prefixed(self, prefix: u8) -> Self {
        Self { prefix, ..self }
    }

    const fn extended(self, extension: u8) -> Self {
        Self { extension: Some(extension), ..self }
    }
}

/// A name is the mnemonic, and after an underscore, whatever tells its forms apart.
macro_rules! opcodes {
    ($($name:ident = $opcode:expr;)*) => {
        $(pub const $name: Opcode = $opcode;)*
        #[cfg(test)]
        pub const ALL: &[(&str, Opcode)] = &[$((stringify!($name), $name)),*];
    };
}

opcodes! {
    MOV_LOAD = legacy(0, 0x8B);
    MOV_LOAD32 = legacy(0, 0x8B).wide(false);
    MOV_STORE = legacy(0, 0x89);
    MOV_STORE32 = legacy(0, 0x89).wide(false);
    MOV_STORE8 = legacy(0, 0x88).wide(false);
    MOV_STORE16 = legacy(0, 0x89).wide(false).prefixed(P66);
    MOV_CONSTANT = legacy(0, 0xC7).extended(0);
    MOV_CONSTANT8 = legacy(0, 0xC6).wide(false).extended(0);
    MOVSX = legacy(1, 0xBE);
    MOVSX_16 = legacy(1, 0xBF);
    MOVZX_16 = legacy(1, 0xB7);
    MOVSXD = legacy(0, 0x63);
    MOVZX = legacy(1, 0xB6);
    LEA = legacy(0, 0x8D);
    ADD = legacy(0, 0x03);
    SUB = legacy(0, 0x2B);
    AND = legacy(0, 0x23);
    OR = legacy(0, 0x0B);
    XOR = legacy(0, 0x33);
    CMP = legacy(0, 0x3B);
    IMUL = legacy(1, 0xAF);
    TEST = legacy(0, 0x85);
    ADD_CONSTANT = legacy(0, 0x81).extended(0);
    SUB_CONSTANT = legacy(0, 0x81).extended(5);
    TEST_CONSTANT = legacy(0, 0xF7).extended(0);
    AND_CONSTANT = legacy(0, 0x81).extended(4);
    OR_CONSTANT = legacy(0, 0x81).extended(1);
    XOR_CONSTANT = legacy(0, 0x81).extended(6);
    CMP_CONSTANT = legacy(0, 0x81).extended(7);
    IMUL_CONSTANT = legacy(0, 0x69);
    SHL = legacy(0, 0xC1).extended(4);
    SHR = legacy(0, 0xC1).extended(5);
    SAR = legacy(0, 0xC1).extended(7);
    ROL = legacy(0, 0xC1).extended(0);
    ROR = legacy(0, 0xC1).extended(1);
    NOT = legacy(0, 0xF7).extended(2);
    NEG = legacy(0, 0xF7).extended(3);
    MUL = legacy(0, 0xF7).extended(4);
    IMUL_WHOLE = legacy(0, 0xF7).extended(5);
    DIV = legacy(0, 0xF7).extended(6);
    POPCNT = legacy(1, 0xB8).prefixed(PF3);
    TZCNT = legacy(1, 0xBC).prefixed(PF3);
    LZCNT = legacy(1, 0xBD).prefixed(PF3);
    XADD = legacy(1, 0xC1).prefixed(LOCK);
    JMP = legacy(0, 0xFF).extended(4).wide(false);
    IDIV = legacy(0, 0xF7).extended(7);
    DEC = legacy(0, 0xFF).extended(1);
    CALL = legacy(0, 0xFF).extended(2).wide(false);
    CMOVO = legacy(1, 0x40);
    SETO = legacy(1, 0x90).extended(0);
    ANDN = vex(NONE, 2, 0xF2).short().wide(true);
    SHLX = vex(P66, 2, 0xF7).short().wide(true);
    SHRX = vex(PF2, 2, 0xF7).short().wide(true);
    SARX = vex(PF3, 2, 0xF7).short().wide(true);

    VMOVSD_LOAD = vex(PF2, 1, 0x10).short();
    VMOVSD_STORE = vex(PF2, 1, 0x11).short();
    VSUBSD = vex(PF2, 1, 0x5C).short();
    VDIVSD = vex(PF2, 1, 0x5E).short();
    VMINSD = vex(PF2, 1, 0x5D).short();
    VMAXSD = vex(PF2, 1, 0x5F).short();
    VSQRTSD = vex(PF2, 1, 0x51).short();
    VCMPSD = vex(PF2, 1, 0xC2).short();
    VUCOMISD = vex(P66, 1, 0x2E).short();
    VROUNDSS = vex(P66, 3, 0x0A).short();
    VROUNDSD = vex(P66, 3, 0x0B).short();
    VCVTSD2SS = vex(PF2, 1, 0x5A).short();
    VCVTSS2SD = vex(PF3, 1, 0x5A).short();
    VCVTSI2SD = vex(PF2, 1, 0x2A).short().wide(true);
    VCVTTSD2SI = vex(PF2, 1, 0x2C).short().wide(true);

    VMOVUPS_LOAD = vex(NONE, 1, 0x10);
    VMOVUPS_STORE = vex(NONE, 1, 0x11);
    VMOVHPS = vex(NONE, 1, 0x17).short();
    VMOVQ_STORE = vex(P66, 1, 0xD6).short();
    VMOVQ_FROM_WORD = vex(P66, 1, 0x6E).short().wide(true);
    VMOVQ_TO_WORD = vex(P66, 1, 0x7E).short().wide(true);
    VMOVD = vex(P66, 1, 0x7E).short();
    VPEXTRB = vex(P66, 3, 0x14).short();
    VPEXTRW = vex(P66, 3, 0x15).short();
    VPEXTRD = vex(P66, 3, 0x16).short();
    VPEXTRQ = vex(P66, 3, 0x16).short().wide(true);
    VEXTRACTI128 = vex(P66, 3, 0x39);
    VINSERTI128 = vex(P66, 3, 0x38);
    VPBROADCASTB = vex(P66, 2, 0x78);
    VPBROADCASTW = vex(P66, 2, 0x79);
    VPBROADCASTD = vex(P66, 2, 0x58);
    VPBROADCASTQ = vex(P66, 2, 0x59);
    VPBLENDD = vex(P66, 3, 0x02);
    VPBLENDVB = vex(P66, 3, 0x4C);
    VBLENDVPS = vex(P66, 3, 0x4A);
    VBLENDVPD = vex(P66, 3, 0x4B);
    VPERMQ = vex(P66, 3, 0x00).wide(true);
    VPERMD = vex(P66, 2, 0x36);
    VPSHUFB = vex(P66, 2, 0x00);
    VPSHUFD = vex(P66, 1, 0x70);
    VSHUFPS = vex(NONE, 1, 0xC6);
    VUNPCKLPS = vex(NONE, 1, 0x14);
    VUNPCKHPS = vex(NONE, 1, 0x15);
    VUNPCKLPD = vex(P66, 1, 0x14);
    VUNPCKHPD = vex(P66, 1, 0x15);
    VPACKSSDW = vex(P66, 1, 0x6B);
    VPACKUSDW = vex(P66, 2, 0x2B);
    VPACKUSWB = vex(P66, 1, 0x67);
    VPMOVSXWD = vex(P66, 2, 0x23);
    VPMOVSXDQ = vex(P66, 2, 0x25);
    VPMOVZXBW = vex(P66, 2, 0x30);
    VPMOVZXBD = vex(P66, 2, 0x31);
    VPMOVZXBQ = vex(P66, 2, 0x32);
    VPMOVZXWD = vex(P66, 2, 0x33);
    VPMOVZXDQ = vex(P66, 2, 0x35);
    VPTEST = vex(P66, 2, 0x17);
    VTESTPS = vex(P66, 2, 0x0E);
    VTESTPD = vex(P66, 2, 0x0F);

    VPADDB = vex(P66, 1, 0xFC);
    VPADDW = vex(P66, 1, 0xFD);
    VPADDD = vex(P66, 1, 0xFE);
    VPADDQ = vex(P66, 1, 0xD4);
    VPSUBW = vex(P66, 1, 0xF9);
    VPSUBD = vex(P66, 1, 0xFA);
    VPSUBQ = vex(P66, 1, 0xFB);
    VPMULLW = vex(P66, 1, 0xD5);
    VPMULLD = vex(P66, 2, 0x40);
    VPMULHUW = vex(P66, 1, 0xE4);
    VPMULDQ = vex(P66, 2, 0x28);
    VPMULUDQ = vex(P66, 1, 0xF4);
    VPSADBW = vex(P66, 1, 0xF6);
    VPAND = vex(P66, 1, 0xDB);
    VPANDN = vex(P66, 1, 0xDF);
    VPOR = vex(P66, 1, 0xEB);
    VPXOR = vex(P66, 1, 0xEF);
    VPSLLW = vex(P66, 1, 0x71).extended(6);
    VPSLLD = vex(P66, 1, 0x72).extended(6);
    VPSLLQ = vex(P66, 1, 0x73).extended(6);
    VPSRLW = vex(P66, 1, 0x71).extended(2);
    VPSRLD = vex(P66, 1, 0x72).extended(2);
    VPSRLQ = vex(P66, 1, 0x73).extended(2);
    VPSRAW = vex(P66, 1, 0x71).extended(4);
    VPSRAD = vex(P66, 1, 0x72).extended(4);
    VPSLLVD = vex(P66, 2, 0x47);
    VPSLLVQ = vex(P66, 2, 0x47).wide(true);
    VPSRLVD = vex(P66, 2, 0x45);
    VPSRLVQ = vex(P66, 2, 0x45).wide(true);
    VPSRAVD = vex(P66, 2, 0x46);
    VPMINSW = vex(P66, 1, 0xEA);
    VPMINSD = vex(P66, 2, 0x39);
    VPMAXSW = vex(P66, 1, 0xEE);
    VPMAXSD = vex(P66, 2, 0x3D);
    VPCMPEQW = vex(P66, 1, 0x75);
    VPCMPEQD = vex(P66, 1, 0x76);
    VPCMPEQQ = vex(P66, 2, 0x29);
    VPCMPGTW = vex(P66, 1, 0x65);
    VPCMPGTD = vex(P66, 1, 0x66);
    VPCMPGTQ = vex(P66, 2, 0x37);

    VADDPS = vex(NONE, 1, 0x58);
    VADDPD = vex(P66, 1, 0x58);
    VADDSS = vex(PF3, 1, 0x58).short();
    VADDSD = vex(PF2, 1, 0x58).short();
    VSUBPS = vex(NONE, 1, 0x5C);
    VSUBPD = vex(P66, 1, 0x5C);
    VMULPS = vex(NONE, 1, 0x59);
    VMULPD = vex(P66, 1, 0x59);
    VMULSS = vex(PF3, 1, 0x59).short();
    VMULSD = vex(PF2, 1, 0x59).short();
    VDIVPS = vex(NONE, 1, 0x5E);
    VDIVPD = vex(P66, 1, 0x5E);
    VMINPS = vex(NONE, 1, 0x5D);
    VMINPD = vex(P66, 1, 0x5D);
    VMAXPS = vex(NONE, 1, 0x5F);
    VMAXPD = vex(P66, 1, 0x5F);
    VCMPPS = vex(NONE, 1, 0xC2);
    VCMPPD = vex(P66, 1, 0xC2);
    VSQRTPS = vex(NONE, 1, 0x51);
    VSQRTPD = vex(P66, 1, 0x51);
    VROUNDPS = vex(P66, 3, 0x08);
    VROUNDPD = vex(P66, 3, 0x09);
    VCVTDQ2PS = vex(NONE, 1, 0x5B);
    VCVTDQ2PD = vex(PF3, 1, 0xE6);
    VCVTTPS2DQ = vex(PF3, 1, 0x5B);
    VCVTTPD2DQ = vex(P66, 1, 0xE6);
    VCVTPS2PD = vex(NONE, 1, 0x5A);
    VCVTPD2PS = vex(P66, 1, 0x5A);

    VPTERNLOGD = vex(P66, 3, 0x25).widest(false);
    VPTESTMD = vex(P66, 2, 0x27).widest(false);
    VPMOVM2W = vex(PF3, 2, 0x28).widest(true);
    VPMOVM2D = vex(PF3, 2, 0x38).widest(false);
    VPMOVM2Q = vex(PF3, 2, 0x38).widest(true);
    VPMOVDW = vex(PF3, 2, 0x33).widest(false);
    VPMOVQD = vex(PF3, 2, 0x35).widest(false);
    VINSERTI64X4 = vex(P66, 3, 0x3A).widest(true);
    VEXTRACTI64X4 = vex(P66, 3, 0x3B).widest(true);
    KORTESTW = vex(NONE, 1, 0x98).short();
}
