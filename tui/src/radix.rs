//! The ways to show a dword.

use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Radix {
    Hex,
    Integer,
    Float,
    /// Two of them, the low one first.
    Half,
}

fn float(value: f32) -> String {
    const LONGEST: usize = 10;
    Some(format!("{value:?}")).filter(|text| text.len() <= LONGEST).unwrap_or_else(|| format!("{value:.3e}"))
}

impl Radix {
    pub(crate) const ALL: [Radix; 4] = [Radix::Hex, Radix::Integer, Radix::Float, Radix::Half];

    pub(crate) fn name(self) -> &'static str {
        ["hex", "integer", "float", "half"][self as usize]
    }

    pub(crate) fn next(self) -> Radix {
        Radix::ALL[(self as usize + 1) % Radix::ALL.len()]
    }

    pub(crate) fn show(self, bits: u32) -> String {
        match self {
            Radix::Hex => format!("{bits:x}"),
            Radix::Integer => (bits as i32).to_string(),
            Radix::Float => float(f32::from_bits(bits)),
            Radix::Half => [bits, bits >> 16].map(|half| float(f16::from_bits(half as u16).into())).join(","),
        }
    }
}
