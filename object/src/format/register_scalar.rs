//! Where one scalar of a shader's argument or result lies in registers.

use gcnsim_isa::Register;
use half::f16;

/// What a scalar's register holds besides its bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Widening {
    /// Zeros in an argument, and anything in a result.
    #[default]
    None,
    /// Copies of its sign.
    Sign,
    /// It is a half, and the register holds the float of the same value.
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterScalar {
    /// Its first bit in the value, as that lies in memory.
    pub bit_offset: u64,
    /// At most 128.
    pub bits: u32,
    /// SGPRs or VGPRs: one for every 32 bits, rounded up.
    pub registers: Register,
    /// Its first bit in the first register: 16 for the second of two packed halves.
    pub shift: u32,
    pub widening: Widening,
}

impl RegisterScalar {
    fn mask(&self) -> u128 {
        u128::MAX.unbounded_shr(128 - self.bits)
    }

    /// Its bits, where `dword` gives the content of one register.
    pub fn read(&self, dword: impl Fn(Register) -> u32) -> u128 {
        let dwords = self.registers.dwords().zip((0..128).step_by(32));
        let held = dwords.fold(0, |held, (register, shift)| held | (u128::from(dword(register)) << shift));
        match self.widening {
            Widening::Float => f16::from_f32(f32::from_bits(held as u32)).to_bits().into(),
            Widening::None | Widening::Sign => (held >> self.shift) & self.mask(),
        }
    }

    /// What it adds to each of its registers, for a value with these bytes. Bytes past their end are zeros.
    pub fn write(&self, value: &[u8]) -> impl Iterator<Item = (Register, u32)> + use<> {
        let bit = |index: u64| value.get((index / 8) as usize).map_or(0, |byte| (byte >> (index % 8)) & 1);
        let indices = self.bit_offset..self.bit_offset + u64::from(self.bits);
        let bits = indices.rev().fold(0, |bits, index| (bits << 1) | u128::from(bit(index)));
        let held = match self.widening {
            Widening::Float => f16::from_bits(bits as u16).to_f32().to_bits().into(),
            Widening::Sign if bits >> (self.bits - 1) == 1 => bits | !self.mask(),
            Widening::None | Widening::Sign => bits << self.shift,
        };
        self.registers
            .dwords()
            .zip((0..128).step_by(32))
            .map(move |(register, shift)| (register, (held >> shift) as u32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scalar_is_widened_into_its_registers_and_read_back() {
        let value = [0x80, 0x00, 0x00, 0x3c, 0x01, 0x02, 0x03, 0x84];
        for (bit_offset, bits, shift, widening, expected, read_back) in [
            (0, 8, 0, Widening::None, vec![0x80], 0x80),
            (0, 8, 0, Widening::Sign, vec![0xffff_ff80], 0x80),
            (7, 1, 0, Widening::None, vec![1], 1),
            (16, 16, 16, Widening::None, vec![0x3c00_0000], 0x3c00),
            (16, 16, 0, Widening::Float, vec![0x3f80_0000], 0x3c00),
            (16, 48, 0, Widening::Sign, vec![0x0201_3c00, 0xffff_8403], 0x8403_0201_3c00),
        ] {
            let registers = Register::vgprs(0, expected.len() as u8);
            let scalar = RegisterScalar { bit_offset, bits, registers, shift, widening };
            assert_eq!(scalar.write(&value).map(|(_, dword)| dword).collect::<Vec<_>>(), expected);
            assert_eq!(scalar.read(|register| expected[usize::from(register.first)]), read_back);
        }
    }
}
