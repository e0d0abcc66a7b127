//! CDNA's conversions to and from floats of 8, 6 and 4 bits, and those that round stochastically.

use super::Element::{self, *};
use super::{Format, Format::*, Row, Table, Traits, Type, sized};
use crate::processor::Features;

/// Its sources are the values, then the seed, then the scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    pub from: Element,
    pub to: Element,
    /// The values that it converts.
    pub count: usize,
    /// The sources that hold them. With two, the results take turns.
    pub inputs: usize,
    pub is_stochastic: bool,
    /// By the exponent of an f32: it multiplies when widening, and divides when narrowing.
    pub is_scaled: bool,
}

impl Conversion {
    /// The bits that it reads of each input.
    pub fn input_bits(self) -> usize {
        self.from.bits() * self.count / self.inputs
    }

    pub fn result_bits(self) -> usize {
        self.to.bits() * self.count
    }
}

pub(super) fn add(t: &mut Table) {
    let plain = |from, to, count| Conversion { from, to, count, inputs: 1, is_stochastic: false, is_scaled: false };
    let scaled = |from, to, count| Conversion { is_scaled: true, ..plain(from, to, count) };
    let apart = |conversion| Conversion { inputs: 2, ..conversion };
    let seeded = |conversion| Conversion { is_stochastic: true, ..conversion };
    let mut gfx942 = |format, number, conversion| t.conversion(format, number, Features::GFX940_INSTS, conversion);
    for (n, byte) in (0..).zip([Fp8, Bf8]) {
        gfx942(Vop1, 84 + n, plain(byte, F32, 1));
        gfx942(Vop1, 86 + n, plain(byte, F32, 2));
        gfx942(Vop3, 674 + n, apart(plain(F32, byte, 2)));
        gfx942(Vop3, 676 + n, seeded(plain(F32, byte, 1)));
    }
    let mut gfx950 = |number, conversion| t.conversion(Vop3, number, Features::GFX950_INSTS, conversion);
    for (n, byte) in (0..).zip([Fp8, Bf8]) {
        gfx950(565 + n, apart(scaled(F32, byte, 2)));
        gfx950(571 + n, scaled(byte, F32, 1));
        gfx950(586 + n, scaled(byte, F16, 1));
        for (wide, first) in [(F16, 576), (Bf16, 580)] {
            gfx950(first + n, scaled(wide, byte, 2));
        }
        for (wide, stochastic, widening) in [(F32, 567, 569), (F16, 578, 584), (Bf16, 582, 617)] {
            gfx950(stochastic + n, seeded(scaled(wide, byte, 1)));
            gfx950(widening + n, scaled(byte, wide, 2));
        }
    }
    gfx950(573, apart(scaled(F32, Fp4, 2)));
    gfx950(574, seeded(scaled(F32, Fp4, 2)));
    gfx950(575, scaled(Fp4, F32, 2));
    for (n, half) in (0..).zip([F16, Bf16]) {
        gfx950(588 + n, scaled(half, Fp4, 2));
        gfx950(590 + n, seeded(scaled(half, Fp4, 2)));
        gfx950(592 + n, scaled(Fp4, half, 2));
        gfx950(678 + n, seeded(plain(F32, half, 1)));
    }
    for (n, six) in (0..).zip([Fp6, Bf6]) {
        gfx950(594 + n, apart(scaled(F32, six, 32)));
        gfx950(596 + n, seeded(scaled(F32, six, 32)));
        gfx950(598 + n, scaled(six, F32, 32));
        for (n, half) in (2 * n..).zip([F16, Bf16]) {
            gfx950(600 + n, scaled(half, six, 32));
            gfx950(604 + n, seeded(scaled(half, six, 32)));
            gfx950(608 + n, scaled(six, half, 32));
        }
    }
}

fn holding(element: Element, bits: usize) -> Type {
    match (element, bits) {
        (F32, 32) => Type::F32,
        (F32, 64) => Type::F32x2,
        (F16, 16) => Type::F16,
        (F16, 32) => Type::F16x2,
        (Bf16, 16) => Type::Bf16,
        (Bf16, 32) => Type::Bf16x2,
        _ => sized(bits.div_ceil(8) as u8),
    }
}

impl Table {
    fn conversion(&mut self, format: Format, number: u16, needs: Features, conversion: Conversion) {
        let Conversion { from, to, count, inputs, is_stochastic, is_scaled } = conversion;
        let scale = if is_scaled { "scalef32_" } else { "" };
        let rounding = if is_stochastic { "sr_" } else { "" };
        let packing = match (count, inputs) {
            (1, _) => "",
            (2, _) => "pk_",
            (_, 1) => "pk32_",
            _ => "2xpk16_",
        };
        let name = format!("v_cvt_{scale}{rounding}{packing}{}_{}", to.name(), from.name());
        let mut sources = vec![holding(from, conversion.input_bits()); inputs];
        sources.extend(is_stochastic.then_some(Type::B32));
        sources.extend(is_scaled.then_some(Type::F32));
        let row: &mut Row = self.cdna(format, name, number, needs);
        row.types(holding(to, conversion.result_bits()), &sources).with(Traits::PICKS_BYTES);
        row.traits.set(Traits::READS_DST, conversion.result_bits() < 32);
        row.conversion = Some(conversion);
    }
}
