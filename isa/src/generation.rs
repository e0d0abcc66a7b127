//! What sets one processor's instruction set apart from another's.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
}

impl Generation {
    pub const ALL: [Generation; 4] = [Self::Gfx6, Self::Gfx7, Self::Gfx8, Self::Gfx9];

    /// The 9 of gfx9.
    pub fn number(self) -> u32 {
        self as u32 + 6
    }
}

impl std::fmt::Display for Generation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "gfx{}", self.number())
    }
}

bitflags::bitflags! {
    /// What only some processors of a generation have.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Features: u16 {
        /// `v_fma_f32` runs at full rate.
        const FAST_FMA = 1 << 0;
        /// `v_mul_lo` and `v_mul_hi` run at half rate, not quarter.
        const FAST_MUL = 1 << 1;
        /// Memory accesses can be replayed after a page fault, and `xnack_mask` exists.
        const XNACK = 1 << 2;
        const SRAM_ECC = 1 << 3;
        const MAD_MIX = 1 << 4;
        const FMA_MIX = 1 << 5;
        /// The `v_dot*` family, `v_fmac_f32` and `v_xnor_b32`.
        const DOT = 1 << 6;
        /// `d16` formats and images put two components in a register, not one.
        const PACKED_D16 = 1 << 7;
        /// A kernel must always ask for 96 SGPRs.
        const SGPR_INIT_BUG = 1 << 8;
    }
}
