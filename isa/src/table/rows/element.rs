//! The number formats that matrix instructions multiply and conversions pack.

/// What `Fp8` and `Bf8` stand for depends on `Features::OCP_FP8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    F64,
    F32,
    /// An f32 of which 10 bits of fraction count.
    Xf32,
    F16,
    Bf16,
    /// E4M3.
    Fp8,
    /// E5M2.
    Bf8,
    /// E2M3.
    Fp6,
    /// E3M2.
    Bf6,
    /// E2M1.
    Fp4,
    I8,
    I32,
}

impl Element {
    /// What `cbsz` and `blgp` choose among in an `f8f6f4` instruction.
    pub const CHOICES: [Element; 5] = [Self::Fp8, Self::Bf8, Self::Fp6, Self::Bf6, Self::Fp4];

    #[inline]
    pub const fn bits(self) -> usize {
        match self {
            Self::F64 => 64,
            Self::F32 | Self::Xf32 | Self::I32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::Fp8 | Self::Bf8 | Self::I8 => 8,
            Self::Fp6 | Self::Bf6 => 6,
            Self::Fp4 => 4,
        }
    }

    /// As mnemonics spell it.
    pub fn name(self) -> &'static str {
        ["f64", "f32", "xf32", "f16", "bf16", "fp8", "bf8", "fp6", "bf6", "fp4", "i8", "i32"][self as usize]
    }
}
