//! The bytes of one instruction, once its registers are known.

use super::opcodes::Opcode;
use super::registers::RSP;

/// The bytes of each prefix, outside VEX.
const PREFIXES: [&[u8]; 5] = [&[], &[0x66], &[0xF3], &[0xF2], &[0xF0]];

/// ModRM's `rm` operand.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Register(u8),
    Memory {
        base: u8,
        index: Option<(u8, u8)>,
        offset: i32,
    },
    /// At a distance from the instruction's end, which is filled in later.
    Near,
}

impl Place {
    pub fn on_stack(offset: i32) -> Self {
        Self::Memory { base: RSP.encoding(), index: None, offset }
    }
}

/// Appends all but the immediate. If the place is near, the last four bytes are for its distance.
pub fn encode(out: &mut Vec<u8>, opcode: Opcode, reg: u8, vvvv: u8, rm: Place) {
    let reg = opcode.extension.unwrap_or(reg);
    let (index, base) = match rm {
        Place::Register(register) => (0, register),
        Place::Memory { base, index, .. } => (index.map_or(0, |index| index.0), base),
        Place::Near => (0, 0),
    };
    let high_bits = (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3;
    let wide = u8::from(opcode.is_wide);
    if let Some(wide) = opcode.evex {
        const ALL_512_BITS: u8 = 0x48;
        let operands = u8::from(wide) << 7 | (!vvvv & 15) << 3 | 4 | opcode.prefix;
        out.extend([0x62, (!high_bits & 7) << 5 | 0x10 | opcode.map, operands, ALL_512_BITS]);
    } else if opcode.is_vex {
        let last = (!vvvv & 15) << 3 | u8::from(opcode.is_long) << 2 | opcode.prefix;
        if opcode.map == 1 && high_bits & 3 == 0 && !opcode.is_wide {
            out.extend([0xC5, (!high_bits & 4) << 5 | last]);
        } else {
            out.extend([0xC4, (!high_bits & 7) << 5 | opcode.map, wide << 7 | last]);
        }
    } else {
        out.extend(PREFIXES[usize::from(opcode.prefix)]);
        out.push(0x40 | wide << 3 | high_bits);
        if opcode.map == 1 {
            out.push(0x0F);
        }
    }
    out.push(opcode.byte);
    let mod_rm = |mode: u8, rm: u8| mode << 6 | (reg & 7) << 3 | rm & 7;
    // In `rm` this says that a SIB byte follows, and in that byte, that there is no index.
    const SIB: u8 = 4;
    match rm {
        Place::Register(register) => out.push(mod_rm(3, register)),
        Place::Near => out.extend([mod_rm(0, 5), 0, 0, 0, 0]),
        Place::Memory { base, index, offset } => {
            let (mode, offset_size) = match i8::try_from(offset) {
                Ok(0) if base & 7 != 5 => (0, 0),
                // EVEX would multiply an offset of one byte by the operand's size.
                Ok(_) if opcode.evex.is_none() => (1, 1),
                _ => (2, 4),
            };
            match index {
                None if base & 7 != SIB => out.push(mod_rm(mode, base)),
                _ => {
                    let (index, scale) = index.unwrap_or((SIB, 1));
                    out.extend([mod_rm(mode, SIB), (scale.ilog2() as u8) << 6 | (index & 7) << 3 | base & 7]);
                }
            }
            out.extend(&offset.to_le_bytes()[..offset_size]);
        }
    }
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind};

    use super::super::opcodes::{ALL, VPADDD};
    use super::*;

    fn decoded(opcode: Opcode, reg: u8, vvvv: u8, rm: Place) -> Instruction {
        let mut bytes = Vec::new();
        encode(&mut bytes, opcode, reg, vvvv, rm);
        bytes.extend([0; 4]);
        Decoder::new(64, &bytes, DecoderOptions::NONE).decode()
    }

    #[test]
    fn each_opcode_is_the_instruction_that_it_is_named_for() {
        for &(name, opcode) in ALL {
            let forms = [Place::Register(1), Place::on_stack(64)].map(|rm| decoded(opcode, 2, 0, rm));
            let found = forms.iter().find(|form| !form.is_invalid()).map(|form| format!("{:?}", form.mnemonic()));
            assert_eq!(found.map(|found| found.to_uppercase()).as_deref(), name.split('_').next(), "{name}");
        }
    }

    #[test]
    fn every_register_and_address_is_the_one_that_was_meant() {
        let indexes =
            (0..16).filter(|&index| index != 4).flat_map(|index| [1, 2, 4, 8].map(|scale| Some((index, scale))));
        for (index, base) in indexes.chain([None]).flat_map(|index| (0..16).map(move |base| (index, base))) {
            for (offset, opcode) in [0, -128, 127, 128, i32::MIN]
                .into_iter()
                .flat_map(|offset| [(offset, VPADDD), (offset, VPADDD.widest(false))])
            {
                let found = decoded(opcode, base, 15 - base, Place::Memory { base, index, offset });
                let registers = [found.op0_register(), found.op1_register(), found.memory_base()]
                    .map(|register| register.number() as u8);
                assert_eq!((registers, found.op2_kind()), ([base, 15 - base, base], OpKind::Memory));
                let scaled = (found.memory_index().number() as u8, found.memory_index_scale() as u8);
                assert_eq!(
                    (found.memory_index().is_gpr().then_some(scaled), found.memory_displacement64() as i32),
                    (index, offset)
                );
            }
        }
    }
}
