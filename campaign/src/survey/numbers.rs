//! Draws the scalars of an input.

use gcnsim_ir::{Type, Types};

use super::roles::{Role, Thresholds};
use crate::generate::Rng;

/// From the most telling to the most likely to be defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    /// Corner values and noise.
    Wild,
    /// The same integers, with floats that are neither huge nor tiny.
    Moderate,
    /// Numbers at or near those that the program compares with.
    Thresholds,
    Small,
    Zero,
}

pub(super) struct Numbers<'a> {
    pub rng: Rng,
    pub style: Style,
    pub thresholds: &'a Thresholds,
}

const FLOAT_CORNERS: [f64; 12] = [0.0, 1.0, 0.5, 2.0, 2.5, 4.0, 255.0, 65504.0, 6e-8, 1e-40, f64::INFINITY, f64::NAN];

impl Numbers<'_> {
    /// The bytes of an integer or a float, with zeros beyond its width.
    pub fn scalar(&mut self, types: &Types, ty: Type, role: Role) -> Vec<u8> {
        let width = types.bits(ty) as u32;
        if width > 128 {
            let mut bytes: Vec<u8> =
                (0..width.div_ceil(128))
                    .flat_map(|index| {
                        if index > 0 && role != Role::Data { [0; 16] } else { self.integer(128, role).to_le_bytes() }
                    })
                    .collect();
            bytes.truncate(width as usize / 8);
            return bytes;
        }
        let bits = if types.is_any_float(ty) { self.float(ty, role) } else { self.integer(width, role) };
        (bits & (u128::MAX >> (128 - width.max(1)))).to_le_bytes()[..width.div_ceil(8) as usize].to_vec()
    }

    fn noise(&mut self) -> u128 {
        (u128::from(self.rng.bits()) << 64) | u128::from(self.rng.bits())
    }

    fn integer(&mut self, width: u32, role: Role) -> u128 {
        match self.style {
            Style::Zero => 0,
            _ if width == 1 => self.rng.below(2).into(),
            Style::Thresholds if self.rng.percent(80) => {
                self.rng.pick(&self.thresholds.integers).wrapping_add_signed(self.rng.pick(&[-1, 0, 0, 1]))
            }
            // A byte offset often has to be aligned.
            Style::Moderate if role != Role::Data => (4 * self.rng.below(2)).into(),
            Style::Wild if role != Role::Data => self.rng.below(8).into(),
            Style::Small | Style::Thresholds => self.rng.between(1, 3).into(),
            _ if self.rng.percent(60) => self.noise(),
            _ => {
                let bit = self.rng.pick(&[0, 1, 5, 7, 8, 15, 16, 23, 24, 31, 32, 63, width - 1]).min(width - 1);
                let corner = (1u128 << bit) - u128::from(self.rng.percent(50));
                if self.rng.percent(35) { !corner } else { corner }
            }
        }
    }

    fn float(&mut self, ty: Type, role: Role) -> u128 {
        let unit = f64::from(self.rng.below(1 << 24)) / f64::from(1 << 24);
        let sign = self.rng.pick(&[1.0, -1.0]);
        let compared = Vec::from_iter(self.thresholds.floats.iter().filter(|it| it.0 == ty).map(|it| it.1));
        let value = match self.style {
            Style::Zero => 0.0,
            Style::Thresholds if !compared.is_empty() && self.rng.percent(50) => {
                return self.rng.pick(&compared).into();
            }
            _ if role != Role::Data => unit,
            Style::Wild if self.rng.percent(25) => return self.noise(),
            Style::Wild if self.rng.percent(35) => sign * self.rng.pick(&FLOAT_CORNERS),
            Style::Thresholds if self.rng.percent(50) => sign * self.rng.pick(&FLOAT_CORNERS[..6]),
            Style::Small => 0.25 + 3.0 * unit,
            _ => sign * unit * self.rng.pick(&[1.0, 4.0, 4.0, 100.0]),
        };
        match ty {
            Type::HALF => half::f16::from_f64(value).to_bits().into(),
            Type::BFLOAT => half::bf16::from_f64(value).to_bits().into(),
            Type::FLOAT => (value as f32).to_bits().into(),
            _ => value.to_bits().into(),
        }
    }

    /// For memory whose use is not known.
    pub fn filler(&mut self, bytes: &mut [u8]) {
        for word in bytes.chunks_mut(8).filter(|_| self.style != Style::Zero) {
            word.copy_from_slice(&self.rng.bits().to_le_bytes()[..word.len()]);
        }
    }
}
